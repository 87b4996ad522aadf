"""Which kind of chart suits a grouped result, and which group goes on which axis."""

from dataclasses import dataclass, replace

import pandas as pd

from data_agent.charts.fold import MOST_COLORS
from data_agent.charts.values import Values, unit_group
from data_agent.core.chart import ChartKind, ChartStyle
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import Group, Query

MOST_ASKED_BARS = 60
_MOST_ORDERED_BARS = 400


@dataclass(frozen=True)
class Arrangement:
    """Which of the result's groups go where. Several on x make one label."""

    x: list[Group]
    color: Group | None
    facet: Group | None
    order: str | None = None  # of x, as `_order` gives it
    kind: ChartKind = "bar"

    @property
    def groups(self) -> list[Group]:
        return list({group.label: group for group in (*self.x, self.color, self.facet) if group}.values())


def arrange(result: QueryResult, groups: list[Group], values: Values, style: ChartStyle) -> Arrangement:
    dataset, query, frame = result.dataset, result.query, result.frame
    unit = unit_group(result)
    if unit and not style.facet:
        style = style.model_copy(update={"facet": unit.label})
    roles = _assign(dataset, query, frame, groups, style)
    x = roles.x[0]
    if style.kind == "pie" and x == unit:
        style = style.model_copy(update={"kind": None})
    order = _order(dataset, frame, x) if len(roles.x) == 1 else None
    ranked = bool(query.sort) and query.sort[0].column not in [group.label for group in groups]
    kind = _kind(style, frame, roles, values, order == "time" and not (ranked and query.limit))
    if kind == "pie" or (kind == "bar" and ranked and len(frame) <= MOST_ASKED_BARS):
        order = None
    elif order and kind in ("bar", "heatmap", "waterfall") and frame[x.label].nunique() > _MOST_ORDERED_BARS:
        kind = "line"
    return replace(roles, order=order, kind=kind)


def groups_of(result: QueryResult, style: ChartStyle) -> list[Group]:
    dataset, query, frame = result.dataset, result.query, result.frame
    if query.groups or query.measures:
        return [group for group in query.groups if group.label in frame]
    # Records: the columns that are not measures name them.
    measures = {column.name for column in dataset.with_role("measure")} | {f.name for f in query.derive}
    names = [name for name in frame.columns if name not in measures][:2] or list(frame.columns[:-1][:1])
    return [Group(column=name) for name in dict.fromkeys([*names, style.color, style.facet]) if name in frame]


def _order(dataset: Dataset, frame: pd.DataFrame, group: Group) -> str | None:
    """If its values have an order of their own: "time", "numbers", or "labels" such as weekdays."""
    column = next((column for column in dataset.columns if column.name == group.column), None)
    if group.is_ranged or group.part in ("weekday", "month", "quarter", "weekend"):
        return "labels"
    if pd.api.types.is_datetime64_any_dtype(frame[group.label]):
        return "time" if group.first_month == 1 else "labels"
    if frame[group.label].dtype.kind in "iuf" and not (column and column.role == "id"):
        return "time" if group.part == "year" or (column and column.meaning == "year") else "numbers"
    return None


def _assign(
    dataset: Dataset, query: Query, frame: pd.DataFrame, groups: list[Group], style: ChartStyle
) -> Arrangement:
    def named(name: str | None) -> Group | None:
        return next((group for group in groups if name in (group.label, group.column)), None)

    color, facet = named(style.color), named(style.facet)
    free = [group for group in groups if group not in (color, facet)]
    if not free:
        return Arrangement(
            [color or groups[0]], color if facet else None, facet if color and color != facet else None
        )
    free.sort(key=lambda group: _order(dataset, frame, group) != "time")
    over_time = _order(dataset, frame, free[0]) == "time" and not (query.limit and not query.per)
    is_list = bool(query.limit) or any(frame[group.label].is_unique for group in free)
    if is_list and not over_time and style.kind not in ("heatmap", "line") and style.stack is None:
        return Arrangement(free, color, facet)
    x = [free.pop(0)]
    color = color or (free.pop(0) if free else None)
    facet = facet or (free.pop(0) if free else None)
    return Arrangement([*x, *free], color, facet)


def _kind(
    style: ChartStyle, frame: pd.DataFrame, roles: Arrangement, values: Values, over_time: bool
) -> ChartKind:
    places = frame[roles.x[0].label].nunique()
    colors = frame[roles.color.label].nunique() if roles.color else 1
    unfit = {
        "pie": style.kind == "pie" and (frame[list(values.names)] < 0).any(axis=None),
        "waterfall": len(roles.groups) > len(roles.x) or len(values.names) > 1 or not values.additive,
        "histogram": True,
        "box": True,
    }
    if style.kind and not unfit.get(style.kind, False):
        return style.kind
    if over_time and places > 3 and not style.stack:
        return "line"
    return "heatmap" if min(places, colors) > MOST_COLORS and style == ChartStyle() else "bar"
