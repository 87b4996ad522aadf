"""The rows that one bar, point, slice or cell of a chart stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pandas as pd

from data_agent.charts.plot import Plot
from data_agent.core.chart import Chart, Series
from data_agent.language import Language
from data_agent.language.text import distinct
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.evaluate import aggregate, run_query
from data_agent.tables.query.grouping import range_around
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import Condition, Filter, Group, Measure, Query
from data_agent.tables.time.periods import Grain, Period
from data_agent.tables.time.spans import period_from
from data_agent.ui.builder import queries
from data_agent.ui.builder.question import BuiltQuestion

_FINER: dict[Grain | None, Grain] = {"year": "month", "quarter": "month", "month": "day", "week": "day"}
_GRAINS = ("year", "quarter", "month", "week", "day", "hour")


@dataclass(frozen=True)
class Mark:
    names: frozenset[str]  # its place along the axis, its colour and its panel, as they are drawn
    value: Any
    bounds: tuple[Filter, ...] = ()  # a histogram's range, a scatter's point, or the series' own rows


def marks_in(plot: Plot) -> dict[str, Mark]:
    """By what a reader would call each."""
    found = {}
    for series in plot.data:
        for at, (x, y) in enumerate(zip(series.x, series.y, strict=False)):
            parts = distinct((series.facet, series.name, *series.labels[at : at + 1], plot.label(x)))
            if y is not None:
                found[" · ".join(parts)] = Mark(frozenset([*parts, str(x)]), y, _own_rows(series, at))
    return found


def _own_rows(series: Series, at: int) -> tuple[Filter, ...]:
    return tuple(Query.model_validate({"filters": series.rows[at]}).filters) if series.rows else ()


def bounds_at(chart: Chart, name: str, x: Any, y: Any, at: int) -> tuple[Filter, ...]:
    """Of the point at place `at` in the series called `name`."""
    if own := [s for s in chart.series if s.rows and (s.name == name or len(chart.series) == 1)]:
        return _own_rows(own[0], at)
    if chart.kind == "histogram":
        column, (low, high) = chart.x_label, chart.series[0].x[at : at + 2]
        return Condition(column=column, op=">=", value=low), Condition(column=column, op="<", value=high)
    if chart.kind == "scatter" and _is_of_values(chart):
        return Condition(column=chart.x_label, value=x), Condition(column=chart.y_label, value=y)
    return ()


def _is_of_values(chart: Chart) -> bool:
    """Whether it draws a column's own values, and not a figure for each group."""
    return chart.kind in ("histogram", "box") or (chart.kind == "scatter" and chart.aggregate is None)


def groups_drawn(question: BuiltQuestion, plot: Plot, table: Dataset) -> list[Group] | None:
    """None where a mark stands for no rows: a forecast, an effect, a step of a funnel or a correlation."""
    chart, asks = plot.chart, question.asks
    if question.kind == "forecast":
        return None
    if any(series.rows for series in chart.series):
        return []
    if _is_of_values(chart):
        return _splits_of_values(chart, table)
    if isinstance(asks, Query):
        return None if asks.summarize else asks.groups or None
    columns = [table.column(name) for name in chart.columns if name in table.names]
    grain = chart.x_style if chart.x_style in _GRAINS else None
    dates = [c.name for c in columns if grain and c.type == "datetime"]
    if len(dates) > 1:  # nothing says which of them it is drawn by
        return None
    drawn = Mark(frozenset(name for mark in marks_in(plot).values() for name in mark.names), None)
    labels = [c.name for c in columns if c.role == "category" and _is_drawn(c.name, drawn, table, plot)]
    room = 1 + (len(plot.names) > 1) + (len(plot.panels) > 1) - len(dates)
    if len(labels) > room:  # an outcome and what it is split by may both be Yes or No
        labels = [name for name in labels if name in (chart.x_label, chart.legend_title)]
    steps = [Group.model_validate({"column": name, "grain": grain}) for name in dates]
    return [*steps, *(Group(column=name) for name in labels)] or None


def _splits_of_values(chart: Chart, table: Dataset) -> list[Group] | None:
    axes = {"histogram": [chart.x_label], "box": [chart.y_label]}.get(
        chart.kind, [chart.x_label, chart.y_label]
    )
    if not set(chart.columns) <= set(table.names) or chart.columns[: len(axes)] != axes:
        return None  # the values were computed, as durations and residuals are
    if chart.kind == "scatter":
        return [] if table.column(chart.x_label).is_numeric else None
    splits = [Group(column=name) for name in chart.columns[1:]]
    return splits if splits or chart.kind == "histogram" else None


def _is_drawn(column: str, drawn: Mark, table: Dataset, plot: Plot) -> bool:
    counting = Query(groups=[Group(column=column)], measures=[Measure()])
    result = table.memo(("labels to drill", column), lambda: run_query(table, counting, max_rows=None))
    return bool(_is_named(result, result.query.groups, drawn, plot.language).any())


def filters_at(
    mark: Mark, groups: list[Group], question: BuiltQuestion, table: Dataset, language: Language
) -> list[Filter]:
    """Empty for a mark that is not exactly one group, such as "Other"."""
    if not groups:
        return [*mark.bounds]
    asks = question.asks
    counting = Query(derive=asks.derive, filters=asks.filters, groups=groups, measures=[Measure()])
    own = asks if isinstance(asks, Query) and asks.groups == groups else counting
    result = run_query(table, own, max_rows=None)
    groups = [group for group in result.query.groups if group.label in result.frame]
    rows = result.frame[_is_named(result, groups, mark, language)]
    if len(rows) > 1:  # two splits share labels, as origins and destinations do
        rows = rows[rows.eq(mark.value).any(axis=1)]
    if len(rows) != 1:
        return []
    found = (_filters(result, group, rows[group.label].iloc[0]) for group in groups)
    return [*mark.bounds, *chain.from_iterable(found)]


def _is_named(result: QueryResult, groups: list[Group], mark: Mark, language: Language) -> pd.Series:
    labelled, is_named = result.labelled(language), pd.Series(True, result.frame.index)
    names = mark.names | {part for name in mark.names for part in name.split(" · ")}
    for group in groups:
        style = result.styles.get(group.label)
        values = labelled[group.label]
        found = [
            value
            for value in values.unique()
            if names & {str(plain(value)), label_of(value, language), label_of(value, language, style)}
        ]
        is_named &= values.isin(found).to_numpy()
    return is_named


def _filters(result: QueryResult, group: Group, value: Any) -> Sequence[Filter]:
    if pd.isna(value):
        return segment_filters({group.column: None})
    if group.is_ranged:  # its label is rounded, so one of its values says which range it is
        least = Measure(function="min", column=group.column, name="__least__")
        ranges = aggregate(result.dataset, [group], [least]).set_index(group.label)
        return range_around(result.dataset, group, ranges[least.label][value])
    if group.grain and isinstance(value, pd.Timestamp):
        period = period_from(value, group.grain, group.first_month)
        return [Condition(column=group.column, op="during", period=period)]
    return [Condition(column=group.column, part=group.part, value=plain(value))]


def rows_at(filters: list[Filter], question: BuiltQuestion) -> Query:
    """An analysis that has a period of its own may draw the history around it too."""
    clock = question.asks.model_dump(include={"time_zone", "times_are_utc"})
    query = Query(derive=question.asks.derive, filters=[*question.filters, *filters], **clock)
    date, period = (None, None) if question.has_own_period else question.period
    during = [Condition(column=date, op="during", period=period)] if date and period else []
    return query.model_copy(update={"filters": [*query.filters, *during]})


def narrowed(filters: list[Filter], question: BuiltQuestion, table: Dataset) -> BuiltQuestion:
    """The same question of those rows alone. A query is split one level further, so as to show something."""
    tested = [item.column for item in filters if isinstance(item, Condition)]
    dated = next((item for item in filters if isinstance(item, Condition) and item.period), None)
    kept = [item for item in question.filters if not _is_choice_among(item, tested)]
    changed = question.with_filters([*kept, *(item for item in filters if item is not dated)])
    if dated:
        changed = _during(changed, dated.column, dated.period)
    if not isinstance(changed.asks, Query):
        return changed.changed(by=[name for name in changed.asks.by if name not in tested])
    if not (changed.asks.measures or changed.asks.groups):
        return BuiltQuestion(changed.asks)  # a list of rows stays one
    finer = [
        g.model_copy(update={"grain": _FINER[g.grain]}) for g in changed.asks.groups if g.grain in _FINER
    ]
    used = {*tested, *(item.column for item in kept if isinstance(item, Condition))}
    unused = [Group(column=c.name) for c in table.with_role("category") if c.name not in used]
    whole = changed.asks.model_copy(update={"having": []})
    return BuiltQuestion(queries.with_groups(queries.with_top(whole, None), finer or unused[:1]))


def _is_choice_among(item: Filter, columns: list[str]) -> bool:
    return (
        isinstance(item, Condition) and item.column in columns and item.op in ("in", "==") and not item.part
    )


def _during(question: BuiltQuestion, date: str, period: Period | None) -> BuiltQuestion:
    """A period that filters stays: the week that was clicked may reach beyond it."""
    if question.period[1] and not question.has_own_period:
        return question.changed(
            filters=[Condition(column=date, op="during", period=period), *question.asks.filters]
        )
    return question.with_period(date, period)
