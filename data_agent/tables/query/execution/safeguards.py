"""Rewrite a Query so that it cannot give a misleading number."""

from collections.abc import Sequence
from typing import TypeVar

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.language.similar import most_alike
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.conditions import with_tests_changed
from data_agent.tables.query.lists import listed_items
from data_agent.tables.query.spec import Condition, Filter, Group, Query, Test, Value, has_value
from data_agent.tables.query.subset import subset
from data_agent.tables.sides import sides_of

T = TypeVar("T", bound=Test)
_MAX_LABELS = 10_000  # past this a label is matched exactly, as an id is


def refuse_meaningless(dataset: Dataset, query: Query) -> None:
    for measure in query.measures:
        if measure.column and measure.function == "sum" and not query.summarize:
            column = dataset.column(measure.column)
            if column.role == "id" or column.meaning == "year":
                raise DataAgentError("query.not_an_amount", column=column.name)


def split_by_unit(dataset: Dataset, query: Query) -> tuple[Query, list[Message]]:
    """Amounts in several currencies or units are totalled, ranked and shared out within each."""
    aggregates, notes = bool(query.groups or query.measures), []
    for name, unit in _amounts_in_units(dataset, query):
        if unit in query.per or _fixed_by(dataset, query.filters, unit):
            continue
        if aggregates and _each_in_one_unit(dataset, query, name, unit):
            continue
        if [group.column for group in query.groups] != [unit]:
            query = _within(query, unit)
            notes.append(Message.of("query.split_by_unit", column=name, unit=unit))
    return query, notes


def _amounts_in_units(dataset: Dataset, query: Query) -> list[tuple[str, str]]:
    """Each amount that the query adds up or ranks by, with each column that holds its unit or side."""
    if query.groups or query.measures:
        amounts = [m for m in query.measures if not m.is_count]
        names = [m.column for m in amounts if m.column and not _picks_one_unit(dataset, m.where, m.column)]
    else:
        names = [sort.column for sort in query.sort[:1] if query.limit and sort.column in dataset.names]
    pairs = ((c.name, unit) for c in map(dataset.column, names) for unit in (c.unit_column, c.side_column))
    return [(name, unit) for name, unit in pairs if unit and unit in dataset.names]


def _within(query: Query, unit: str) -> Query:
    known = next((group.label for group in query.groups if group.column == unit), None)
    label, needs_group = known or unit, (query.groups or query.measures) and not known
    changes = {
        "per": [*query.per, label],
        "groups": [*query.groups, Group(column=unit)] if needs_group else query.groups,
        "windows": [
            window.model_copy(update={"within": [*window.within, label]}) for window in query.windows
        ],
        "select": list(dict.fromkeys([*query.select, label])) if query.select else [],
    }
    return query.model_copy(update=changes)


def _each_in_one_unit(dataset: Dataset, query: Query, column: str, unit: str) -> bool:
    """Measures that each pick their own rows, as the two sides of a ratio do, may mix no units at all."""
    picks = [measure.where for measure in query.measures if measure.column == column]
    if all(picks):
        return all(len(labels(subset(dataset, [*query.filters, *pick]), unit)) < 2 for pick in picks)
    # A unit whose rows have no such amount adds nothing to it.
    filled = has_value(column)
    has_gaps = column in dataset.names and profile(dataset)[column].missing > 0
    return has_gaps and len(labels(subset(dataset, [filled]), unit)) < 2


def _picks_one_unit(dataset: Dataset, filters: Sequence[Filter], amount: str) -> bool:
    column = dataset.column(amount)
    return all(_fixed_by(dataset, filters, unit) for unit in (column.unit_column, column.side_column) if unit)


def _fixed_by(dataset: Dataset, filters: Sequence[Filter], column: str) -> bool:
    """Whether they leave an amount in one unit, or on one side of a ledger."""
    tests = [
        item for item in filters if isinstance(item, Condition) and item.column == column and not item.negate
    ]
    sides = sides_of(labels(dataset, column)) if tests else {}
    kinds = ({sides.get(value, value) for value in test.values} for test in tests if test.op == "in")
    return any(test.op == "==" for test in tests) or any(len(kind) == 1 for kind in kinds)


def match_labels(dataset: Dataset, query: Query) -> tuple[Query, list[Message]]:
    """Spell each category as the data does, and say which ones it lacks."""
    notes: list[Message] = []

    def spelt(column: str, value: Value) -> Value:
        items = (item for items in listed_items(dataset, column).values() for item in items)
        known = {**labels(dataset, column), **dict.fromkeys(items, 0)}
        if value in known or len(known) > _MAX_LABELS:
            return value
        folded = {str(label).strip().casefold(): label for label in known}
        sought = str(value).strip().casefold()
        if sought in folded:
            return folded[sought]
        near = [folded[label] for label in most_alike(sought, list(folded), 0.6, 3)] or list(known)[:8]
        notes.append(
            Message.of("query.no_label", column=column, value=value, choices=", ".join(map(str, near)))
        )
        return value

    def matched(test: T) -> T:
        column = dataset.column(test.column)
        if not column.is_text_category or test.op not in ("==", "!=", "in"):
            return test
        value = None if test.value is None else spelt(column.name, test.value)
        return test.model_copy(
            update={"value": value, "values": [spelt(column.name, v) for v in test.values]}
        )

    measures = [
        measure.model_copy(update={"where": with_tests_changed(measure.where, matched)})
        for measure in query.measures
    ]
    return query.model_copy(
        update={"filters": with_tests_changed(query.filters, matched), "measures": measures}
    ), notes
