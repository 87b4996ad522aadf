"""Which of the last reading's conditions a follow-up keeps, replaces or moves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from data_agent.planning.grammar.chart import Evidence
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.selection import UNDATED, Selection, Where
from data_agent.planning.grammar.thresholds import in_own_units
from data_agent.planning.link.labels import label_index
from data_agent.planning.link.lexicon import is_in_class
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.time.periods import Period
from data_agent.tables.time.timeline import timeline

_FAR = 20  # times the last limit


def with_earlier_rows(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """A new condition on a column replaces the old one on it. The others are kept."""
    said, sort_of = draft.selection, draft.chart.table.sort_of
    if draft.chart.context.has("again.clear"):
        yield draft
        return
    if draft.chart.context.has("again.also"):
        draft = draft.but(where=tuple(_with_earlier_labels(where, previous) for where in said.where))
        said = draft.selection
    new = [*said.where, *(part.value for part in draft.pending("part"))]
    of_amounts = {
        name
        for amount in said.amounts
        for measure in amount.measures
        for name in tested_columns(measure.where)
    }
    regrouped = {group.column for group in said.groups if not group.grain}
    narrows = draft.chart.context.has("again.those") or bool(draft.pending("part"))
    is_of_all_time = any(is_in_class(word, "always") for word in draft.chart.context.words)

    def is_replaced(old: Where) -> bool:
        if _is_one_group(draft, old) or (old.periods and is_of_all_time):
            return True
        if old.column in of_amounts or (old.column in regrouped and len(old.labels) == 1):
            return True
        return any(
            _replaces(draft, where, old) and not (narrows and _narrows(where, old)) for where in new
        ) or bool(old.periods and draft.pending("ends"))

    kept = [old for old in previous.where if not is_replaced(old)]
    yield _one_period_on(
        draft.but(
            f"follow:replaced:{len(kept) < len(previous.where)}",
            prior=1.0 * (len(kept) < len(previous.where)) - 3 * _tests_another_column(draft, kept, narrows),
            where=(*kept, *said.where),
        )
    )
    if (
        said.where
        and len(kept) == len(previous.where)
        and not narrows
        and not draft.chart.context.has("only")
    ):
        for old in (old for old in kept if bool(old.periods) == bool(said.where[0].periods)):
            others = (where for where in kept if where is not old)
            yield draft.but(
                f"follow:swapped:{draft.said('where', 'listed')[0].tag}",
                f"follow:swapped:{sort_of(old.column)}:{sort_of(said.where[0].column)}",
                prior=-2.5 + 4 * (sort_of(old.column) == sort_of(said.where[0].column) == "flag"),
                where=(*others, *said.where),
            )


def _with_earlier_labels(where: Where, previous: Selection) -> Where:
    """After London and Leeds, "add York" is all three."""
    alike = [old for old in previous.where if old.column == where.column and old.labels and where.labels]
    return (Where.any_of([*alike, where]) or where) if alike else where


def compared_with_the_last(draft: Draft, previous: Selection) -> Draft:
    """After "March 2024", the "last month" of "compare with last month" is February 2024."""
    table = draft.chart.table
    dated = next((w for w in previous.where if w.periods and table.is_date(w.column or "")), None)
    if dated is None or not draft.chart.context.has("versus", "contrast", "than"):
        return draft
    span = timeline(table.dataset, str(dated.column)).resolve(dated.periods[0])

    def counted_from_it(where: Any) -> Any:
        period = where.periods[0] if isinstance(where, Where) and len(where.periods) == 1 else None
        if period is None or not period.unit or period != Period(unit=period.unit, anchor="last"):
            return where
        return Where.of(UNDATED, "during", period=span.moved(period.unit, -1).as_period())

    moved = {id(part): replace(part, value=counted_from_it(part.value)) for part in draft.parts}
    return replace(
        draft.but(where=tuple(map(counted_from_it, draft.selection.where))),
        parts=[*moved.values()],
        unused=tuple(moved[id(part)] for part in draft.unused),
    )


def with_test_changed(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """After "how many scored over 680 in maths", "and 700?" and "and reading?" each change that test."""
    numbers, columns = draft.pending("limit"), draft.said("amount")
    tests = [
        (where, where.test)
        for where in previous.where
        if where.test and isinstance(where.test.value, int | float) and not where.test.part
    ]
    is_counted = all(amount.is_count for amount in previous.amounts)
    if len(draft.parts) != 1 or len(tests) != 1 or not (numbers or (columns and is_counted)):
        return
    where, test = tests[0]
    if numbers:
        changed = test.model_copy(update={"value": in_own_units(draft.chart, test.column, numbers[0].value)})
        # After "over 2 hours" of a column of minutes, "and 3?" may be of either.
        if changed.value and not 1 / _FAR < abs(float(changed.value) / (float(test.value or 0) or 1)) < _FAR:
            draft = replace(draft, evidence=draft.evidence + Evidence(doubts=((numbers[0].head, ""),)))
    else:
        changed = test.model_copy(update={"column": columns[0].value.column})
    if changed != test and changed.column and draft.chart.table.spans(changed.column, changed.value):
        kept = tuple(Where((changed,)) if each is where else each for each in previous.where)
        yield replace(draft, selection=replace(previous, where=kept)).but(
            "follow:test changed", prior=1 + 3 * bool(numbers), using=numbers
        )


def with_column_changed(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """After "how many rated the food excellent", "and the service?" asks for the same label there."""
    if len(draft.parts) != 1 or not draft.said("mention.label"):
        return
    name, index = draft.parts[0].value.column, label_index(draft.chart.table.dataset)
    held = index.labels(name).to_pylist() if name in index.sizes else []
    for old in (
        w for w in previous.where if w.labels and w.column != name and all(map(held.__contains__, w.labels))
    ):
        kept = tuple(Where.one_of(name, old.labels) if each is old else each for each in previous.where)
        yield replace(draft, selection=replace(previous, where=kept)).but("follow:column changed", prior=5)


def with_date_changed(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """After "how many joined in 2015", "and left?" asks the same of the date of leaving."""
    table, said = draft.chart.table, [part for part in draft.parts if not part.is_a("mention.rows")]
    if (
        len(said) != 1
        or not said[0].is_a("date", "where.event")
        or draft.chart.context.has("only", "again.those")
    ):
        return
    new = said[0].value if said[0].kind == "date" else said[0].value.date
    timed = [
        *(w for w in previous.where if w.periods),
        *(g for g in previous.groups if g.grain),
        previous.periods,
    ]
    olds = {each.column for each in timed if each}
    old = olds.pop() if len(olds) == 1 else None
    if not new or not old or new == old or not table.is_date(new):
        return

    def moved(item: Any) -> Any:
        return item.model_copy(update={"column": new}) if item and item.column == old else item

    own = {Where.of_event(event).key for event in table.card.events if event.date == old and event.when}
    kept = (
        where for where in previous.where if where.key not in own and (where.periods or where.column != old)
    )
    selection = replace(
        previous,
        where=(*(where.changed(moved) for where in kept), *draft.selection.where),
        groups=tuple(map(moved, previous.groups)),
        periods=moved(previous.periods),
    )
    # "And cancelled?" after the orders of March may as well ask which of those were.
    is_a_swap = said[0].kind == "date" or old != table.date or table.rows_are_people
    yield replace(draft, selection=selection).but(
        "follow:date changed", prior=5 * is_a_swap, using=draft.pending("date")
    )


def _is_one_group(draft: Draft, old: Where) -> bool:
    """After "in 2024", "by year" is of all the years."""
    table, groups = draft.chart.table, draft.selection.groups
    return len(old.periods) == 1 and table.is_one_group(old.column or "", old.periods[0], groups)


def _tests_another_column(draft: Draft, kept: list[Where], narrows: bool) -> bool:
    """After "under 30", "and over 50?" is about the same column."""
    is_bare = any("check_alone(check)" in part.evidence.notes for part in draft.said("where"))
    return is_bare and not narrows and any(old.test and old.test.op in ("<", "<=", ">", ">=") for old in kept)


def _replaces(draft: Draft, new: Where, old: Where) -> bool:
    if new.column == UNDATED and new.test and new.test.part:
        return old.test is not None and old.test.part == new.test.part
    if new.periods and new.column == UNDATED:
        return bool(old.periods) or old.column in draft.chart.table.years
    return (
        new.column is not None
        and new.column == old.column
        and not (new.test and new.test.negate and not old.labels)
    )


def _narrows(new: Where, old: Where) -> bool:
    return bool(new.periods) or not (new.labels and len(old.labels) == 1)


def _one_period_on(draft: Draft) -> Draft:
    """As in "and the month before?"."""
    cues = [cue for cue in draft.cues("prior") if cue.head.value in ("earlier", "later")]
    dated = [where for where in draft.selection.where if where.periods and where.test and where.column]
    if not (cues and dated) or draft.chart.context.has("versus", "contrast", "than", "growth"):
        return draft
    span = timeline(draft.chart.table.dataset, str(dated[0].column)).resolve(dated[0].periods[0])
    unit: Any = cues[0].head.tag
    moved = Where.of(
        str(dated[0].column),
        "during",
        period=span.moved(unit, 1 if cues[0].head.value == "later" else -1).as_period(),
    )
    return draft.but(
        using=cues, where=tuple(moved if where is dated[0] else where for where in draft.selection.where)
    )
