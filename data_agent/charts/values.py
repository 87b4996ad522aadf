"""Which of a result's numeric columns a chart shows."""

from dataclasses import dataclass

import pandas as pd

from data_agent.language import Language, join_words
from data_agent.language.text import distinct
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import BEFORE, Group, Query, Window
from data_agent.tables.wording.describe import describe_measure

_MOST_MEASURES = 6
_COMPARABLE_RATIO = 12  # past this, the smaller measure's marks would be slivers


@dataclass(frozen=True)
class Values:
    names: dict[str, str]  # result column: what it is called
    title: str
    aggregate: str | None
    style: str | None
    additive: bool = False  # the values of several groups can be added up
    comparable: bool = True  # the columns can share an axis
    estimate: str | None = None  # the column drawn as a dashed line


def choose_values(result: QueryResult, groups: list[str], language: Language) -> Values | None:
    """What was computed last is what was asked for: a window, else a formula, else the measures."""
    query, frame = result.query, result.frame
    numeric = [name for name in frame.columns if name not in groups and frame[name].dtype.kind in "iuf"]
    first = query.measures[0] if query.measures else None
    if windows := [window for window in query.windows if window.label in numeric and window.kind != "rank"]:
        return _of_window(result, windows[-1], numeric, language)
    if formulas := [formula.name for formula in query.formulas if formula.name in numeric]:
        return Values({formulas[-1]: formulas[-1]}, formulas[-1], None, result.styles.get(formulas[-1]))
    if result.spans and first and {first.label, first.label + BEFORE} <= set(numeric):
        before, now = (span.describe(language) for span in result.spans)
        names = {first.label + BEFORE: before, first.label: now}
        title = describe_measure(first, language, result.dataset)
        return Values(names, title, first.function, result.styles.get(first.label), _adds_up(result))
    shown = _shown(result, numeric)
    return _side_by_side(result, shown[:_MOST_MEASURES], language) if shown else None


def _aggregate(query: Query) -> str | None:
    return query.measures[0].function if query.measures else None


def _adds_up(result: QueryResult) -> bool:
    functions = {measure.function for measure in result.query.measures}
    return bool(functions) and functions <= {"sum", "count"} and unit_group(result) is None


def _of_window(result: QueryResult, window: Window, numeric: list[str], language: Language) -> Values:
    called, aggregate = result.titles(language), _aggregate(result.query)
    of, name = called.get(window.of, window.of), called[window.label]
    if window.kind == "moving_average" and window.of in numeric:
        names = {window.of: of, window.label: name}
        return Values(names, of, aggregate, result.styles.get(window.of), estimate=window.label)
    additive = window.kind == "share" and not window.within
    return Values({window.label: name}, name, aggregate, result.styles.get(window.label), additive)


def _shown(result: QueryResult, numeric: list[str]) -> list[str]:
    """The measures. Of listed rows, the figure that they are sorted by, or else all of them."""
    query = result.query
    if measures := {measure.label for measure in query.measures}:
        return [name for name in numeric if name in measures]
    labels = {column.name for column in result.dataset.columns if column.role != "measure"}
    shown = [name for name in numeric if name not in labels] or numeric
    sorted_by = [sort.column for sort in query.sort if sort.column in shown]
    return sorted_by[:1] if sorted_by and not query.select else shown


def _side_by_side(result: QueryResult, shown: list[str], language: Language) -> Values:
    called = result.titles(language)
    names = {name: called.get(name, name) for name in shown}
    sizes = [0 if pd.isna(size := result.frame[name].abs().max()) else size for name in names]
    styles = {result.styles.get(name) for name in names}
    comparable = len(styles) == 1 and max(sizes) <= _COMPARABLE_RATIO * min(sizes)
    title, style = join_words(names.values(), language), styles.pop() if len(styles) == 1 else None
    return Values(names, title, _aggregate(result.query), style, _adds_up(result), bool(comparable))


def unit_group(result: QueryResult) -> Group | None:
    """The group that keeps currencies or units apart. Nothing may be added up or stacked across it."""
    measured = (m.column for m in result.query.measures if m.column and not m.is_count)
    units = {result.dataset.column(name).unit_column for name in measured}
    split = (group for group in result.query.groups if group.column in units and group.label in result.frame)
    return next((group for group in split if result.frame[group.label].nunique(dropna=False) > 1), None)


def source_columns(query: Query, groups: list[Group], values: Values) -> list[str]:
    """The dataset's columns on any axis, colour or panel. A count shows no column's values."""
    measured = [measure.column for measure in query.measures if measure.function != "count"]
    measured = measured if query.measures else [*values.names]
    return distinct([*(group.column for group in groups), *measured])
