"""Bars, lines, pies and heatmaps from the rows of a query's result."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from data_agent.charts.fold import MOST_COLORS, MOST_LINE_POINTS, MOST_PANELS, Marks, label_of, thinned
from data_agent.charts.switch import MOST_SLICES
from data_agent.charts.values import Values, choose_values, source_columns, unit_group
from data_agent.charts.wording import capitalized, grouped_title
from data_agent.core.chart import Chart, ChartKind, ChartStyle, Point, Series
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_period
from data_agent.tables.dataset import Dataset
from data_agent.tables.describe import describe_group
from data_agent.tables.output import plain
from data_agent.tables.query import Group, Query
from data_agent.tables.result import QueryResult

MOST_BARS = 30
_MOST_ASKED_BARS = 60
_MOST_HEAT_ROWS = 24
_MOST_ORDERED_BARS = 400


@dataclass(frozen=True)
class _Roles:
    """Which of the result's groups go where. Several on x make one label."""

    x: list[Group]
    color: Group | None
    facet: Group | None

    @property
    def groups(self) -> list[Group]:
        return list({group.label: group for group in (*self.x, self.color, self.facet) if group}.values())


def grouped_chart(result: QueryResult, style: ChartStyle, language: Language, most_bars: int) -> Chart | None:
    dataset, query = result.dataset, result.query
    groups = _groups_of(dataset, query, result, style)
    values = choose_values(result, [group.label for group in groups], language)
    if values is None:
        return None
    chart = Chart(
        kind="bar",
        title=grouped_title(values.title, groups, language),
        series=[],
        columns=source_columns(query, groups, values),
        aggregate=values.aggregate,
        y_label=capitalized(values.title) if len(values.names) == 1 or values.comparable else "",
        y_style=values.style,
        percent_labels=style.percent_labels,
    )
    if not groups and len(result.frame) > 1:
        return None
    if not groups:
        heights = [plain(result.frame[column].iloc[0]) for column in values.names]
        kind = "pie" if style.kind == "pie" and all((y or 0) >= 0 for y in heights) else "bar"
        return chart.model_copy(
            update={"kind": kind, "series": [Series(x=[*values.names.values()], y=heights)]}
        )
    if style.kind == "scatter" and len(values.names) > 1:
        return _one_point_each(chart, result, groups, values, language)

    unit = unit_group(result)
    placed = style.model_copy(update={"facet": unit.label}) if unit and not style.facet else style
    roles = _assign(dataset, query, result.frame, groups, placed)
    x = roles.x[0]
    order = _order(dataset, result.frame, x) if len(roles.x) == 1 else None
    ranked = bool(query.sort) and query.sort[0].column not in [group.label for group in groups]
    fitting = style.model_copy(update={"kind": None}) if style.kind == "pie" and x == unit else style
    kind: ChartKind = _kind(
        fitting, result.frame, roles, values, order == "time" and not (ranked and query.limit)
    )
    if order and kind == "bar" and ranked and len(result.frame) <= _MOST_ASKED_BARS:
        order = None
    notes = []
    if order == "time" and kind in ("line", "area") and result.total_rows > MOST_LINE_POINTS:
        result = thinned(result, x, next(iter(values.names)))
        if len(result.frame) < result.total_rows:
            notes.append(say("charts.thinned", language, count=f"{result.total_rows:,}"))
    elif len(result.frame) < result.total_rows and (order or len(groups) > 1):
        counts = {"shown": f"{len(result.frame):,}", "count": f"{result.total_rows:,}"}
        notes.append(say("charts.first_rows", language, **counts))
    marks = Marks(result, values, _tidy(result, roles, values, order, language), language, notes)
    if roles.facet:
        marks.fold("facet", roles.facet, MOST_PANELS)
    if roles.color and roles.color != x:
        marks.fold("color", roles.color, _MOST_HEAT_ROWS if kind == "heatmap" else MOST_COLORS)
    if kind == "pie":
        marks.rename("x", lambda point: _name(point, result.styles.get(x.label), language))
    if order is None or kind == "pie":
        bars = _MOST_ASKED_BARS if query.limit else most_bars
        if not query.sort and kind in ("bar", "pie", "waterfall") and order is None:
            bars = MOST_BARS if marks.rank(by_number=kind == "bar") else bars
        marks.fold(
            "x", x if len(roles.x) == 1 else None, MOST_SLICES if kind == "pie" else bars, not query.sort
        )
    elif kind in ("line", "area", "scatter"):
        marks.place_in_order(x, numeric=order != "labels")
    if kind in ("bar", "heatmap") and marks.rows["x"].nunique() > _MOST_ORDERED_BARS:
        kind = "line"
        marks.place_in_order(x, numeric=order != "labels")

    partial = [plain(start) for start in result.partial] if order == "time" and x.grain else []
    if partial:
        periods = join_words((format_period(start, x.grain, language) for start in partial), language)
        marks.notes.append(say("charts.partial", language, periods=periods))
    series = _series(marks, roles, kind, language)
    additive = values.additive and len(values.names) == 1
    changes = {
        "kind": kind,
        "series": _bridge(series[0], language) if kind == "waterfall" else series,
        "x_label": "" if x.grain else " · ".join(describe_group(group, language) for group in roles.x),
        "x_style": "ordered" if order == "labels" else _x_style(result, x, order),
        "legend_title": describe_group(roles.color, language) if roles.color else "",
        "stack": additive and kind in ("bar", "area") if style.stack is None else style.stack,
        "partial": partial,
        "separate_scales": not values.comparable or (unit is not None and roles.facet == unit),
        "note": join_sentences(marks.notes, language),
    }
    return chart.model_copy(update=changes)


def _groups_of(dataset: Dataset, query: Query, result: QueryResult, style: ChartStyle) -> list[Group]:
    frame = result.frame
    if query.groups or query.measures:
        return [group for group in query.groups if group.label in frame]
    # Records: the columns that are not measures name them.
    measures = {column.name for column in dataset.with_role("measure")} | {f.name for f in query.derive}
    names = [name for name in frame.columns if name not in measures][:2] or list(frame.columns[:-1][:1])
    return [Group(column=name) for name in dict.fromkeys([*names, style.color, style.facet]) if name in frame]


def _order(dataset: Dataset, frame: pd.DataFrame, group: Group) -> str | None:
    """ "time", "numbers" or "labels" (weekdays, ranges) if the group's values have an order of their own."""
    column = next((column for column in dataset.columns if column.name == group.column), None)
    if group.bins or group.width or group.edges or group.part in ("weekday", "month", "quarter", "weekend"):
        return "labels"
    if pd.api.types.is_datetime64_any_dtype(frame[group.label]):
        return "time"
    if frame[group.label].dtype.kind in "iuf" and not (column and column.role == "id"):
        return "time" if group.part == "year" or (column and column.meaning == "year") else "numbers"
    return None


def _assign(
    dataset: Dataset, query: Query, frame: pd.DataFrame, groups: list[Group], style: ChartStyle
) -> _Roles:
    def named(name: str | None) -> Group | None:
        return next((group for group in groups if name in (group.label, group.column)), None)

    color, facet = named(style.color), named(style.facet)
    free = [group for group in groups if group not in (color, facet)]
    if not free:
        return _Roles(
            [color or groups[0]], color if facet else None, facet if color and color != facet else None
        )
    free.sort(key=lambda group: _order(dataset, frame, group) != "time")
    over_time = _order(dataset, frame, free[0]) == "time" and not (query.limit and not query.per)
    is_list = bool(query.limit) or any(frame[group.label].is_unique for group in free)
    if is_list and not over_time and style.kind not in ("heatmap", "line") and style.stack is None:
        return _Roles(free, color, facet)
    x = [free.pop(0)]
    color = color or (free.pop(0) if free else None)
    facet = facet or (free.pop(0) if free else None)
    return _Roles([*x, *free], color, facet)


def _kind(
    style: ChartStyle, frame: pd.DataFrame, roles: _Roles, values: Values, over_time: bool
) -> ChartKind:
    places = frame[roles.x[0].label].nunique()
    colors = frame[roles.color.label].nunique() if roles.color else 1
    unfit = {
        "pie": (frame[list(values.names)] < 0).any(axis=None),
        "waterfall": len(roles.groups) > len(roles.x) or len(values.names) > 1 or not values.additive,
        "histogram": True,
        "box": True,
    }
    if style.kind and not unfit.get(style.kind, False):
        return style.kind
    if over_time and places > 3 and not style.stack:
        return "line"
    return "heatmap" if min(places, colors) > MOST_COLORS and style == ChartStyle() else "bar"


def _tidy(
    result: QueryResult, roles: _Roles, values: Values, order: str | None, language: Language
) -> pd.DataFrame:
    """A row per mark: its x, colour and panel, what each was in the result, and the values."""
    labelled = result.labelled(language)

    def names(group: Group | None) -> list[str]:
        if group is None:
            return [""] * len(labelled)
        codes, distinct = pd.factorize(labelled[group.label], use_na_sentinel=False)
        worded = [_name(value, result.styles.get(group.label), language) for value in distinct]
        return [worded[code] for code in codes]

    points: list[Any] = [" · ".join(parts) for parts in zip(*map(names, roles.x), strict=True)]
    if order in ("time", "numbers"):
        points = list(map(plain, result.frame[roles.x[0].label]))
    elif result.row_level:  # two records with one name still get a bar each
        places = pd.Series(zip(points, names(roles.color), names(roles.facet), strict=True))
        repeats = places.groupby(places).cumcount()
        points = [
            f"{name} ({count + 1})" if count else name for name, count in zip(points, repeats, strict=True)
        ]
    rows = pd.DataFrame(
        {"x": pd.Series(points, dtype=object), "color": names(roles.color), "facet": names(roles.facet)}
    )
    for at, column in enumerate(values.names):
        rows[at] = pd.to_numeric(result.frame[column], errors="coerce").to_numpy(float, na_value=float("nan"))
    for role, group in (("x", roles.x[0]), ("color", roles.color), ("facet", roles.facet)):
        rows[f"raw_{role}"] = result.frame[group.label].astype(object).to_numpy() if group else None
    return rows


def _name(value: Any, style: str | None, language: Language) -> str:
    if isinstance(value, pd.Timestamp) or (style and isinstance(value, str) and value[:4].isdigit()):
        return label_of(value, language, style)
    return label_of(value, language)


def _x_style(result: QueryResult, x: Group, order: str | None) -> str | None:
    if order is None:
        return None
    return result.styles.get(x.label) or ("label" if result.frame[x.label].dtype.kind in "iu" else None)


def _series(marks: Marks, roles: _Roles, kind: ChartKind, language: Language) -> list[Series]:
    values, series = marks.values, []
    several = len(values.names) > 1
    for at, (column, measure) in enumerate(values.names.items()):
        for (facet, color), rows in marks.by_series():
            names, panels = [color], [facet]
            if several:
                (names if values.comparable and (not roles.color or values.estimate) else panels).append(
                    measure
                )
            if kind == "pie":  # each slice has a colour of its own, so colours become panels
                names, panels = [], [*panels, *names]
            series.append(
                Series(
                    name=" · ".join(filter(None, names)),
                    facet=" · ".join(filter(None, panels)) or None,
                    x=rows["x"].tolist(),
                    y=list(map(plain, rows[at])),
                    role="estimate" if column == values.estimate else "data",
                )
            )
    return series


def _bridge(parts: Series, language: Language) -> list[Series]:
    """The parts as steps up to their total."""
    total = sum(y or 0 for y in parts.y)
    return [Series(x=[*parts.x, say("charts.total", language)], y=[*parts.y, total])]


def _one_point_each(
    chart: Chart, result: QueryResult, groups: list[Group], values: Values, language: Language
) -> Chart:
    """Two measures against each other, with a point for each group."""
    (x, x_name), (y, y_name) = list(values.names.items())[:2]
    rows = result.labelled(language).dropna(subset=[x, y])
    shown = rows.head(MOST_LINE_POINTS)
    points: list[Point] = list(map(plain, shown[x]))
    labels = [label_of(value, language) for value in shown[groups[0].label]]
    note = say("charts.first_rows", language, shown=f"{len(shown):,}", count=f"{len(rows):,}")
    changes = {
        "kind": "scatter",
        "title": grouped_title(say("charts.against", language, x=x_name, y=y_name), groups, language),
        "series": [Series(x=points, y=list(map(plain, shown[y])), labels=labels)],
        "x_label": capitalized(x_name),
        "y_label": capitalized(y_name),
        "x_style": result.styles.get(x),
        "y_style": result.styles.get(y),
        "note": note if len(shown) < len(rows) else "",
    }
    return chart.model_copy(update=changes)
