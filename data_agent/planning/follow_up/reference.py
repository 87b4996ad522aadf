"""Words that point at a row of the last answer: "that region", "the worst one", 第一名."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from data_agent.planning.grammar.selection import Order, Selection, Where
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.link import Lattice, Span
from data_agent.planning.link.lexicon import is_in_class
from data_agent.planning.link.periods import in_year
from data_agent.planning.link.spans import overlaps
from data_agent.planning.lower import among
from data_agent.tables.query.spec import Group
from data_agent.tables.time.periods import Period
from data_agent.tables.time.timeline import timeline

REFERRED = "referred"
_POINTERS = ("again.it", "relative.this")
_ENDS = ("most", "top", "place.first", "place.last", "number.ordinal")
_SCALES = (None, "quality", "size", "extreme")
_SPLITS = ("by.split", "unit", "every", "time", "part", "details", "table.row")


@dataclass(frozen=True)
class _Reference:
    words: Sequence[Span]
    narrowed: Selection  # the last reading, of only the rows that are pointed at


def resolved(lattice: Lattice, previous: Selection, table: TableFacts) -> tuple[Lattice, Selection]:
    """The request with a pronoun for those words, and the reading that it then follows."""
    if day := _another_day(lattice.words, previous, table):
        return _with(lattice, day), previous
    found = next(_references(lattice.words, previous, table), None)
    if found is None:
        return lattice, previous
    start, end = found.words[0].start, found.words[-1].end
    return _with(lattice, Span("again", "it", REFERRED, lattice.text[start:end], start, end)), found.narrowed


def _with(lattice: Lattice, word: Span) -> Lattice:
    def replaced(spans: list[Span]) -> list[Span]:
        return sorted([*(span for span in spans if not overlaps(span, [word])), word], key=lambda s: s.start)

    return Lattice(lattice.text, replaced(lattice.words), replaced(lattice.senses))


def _another_day(words: Sequence[Span], previous: Selection, table: TableFacts) -> Span | None:
    """After "on 22 November", "the 23rd" is in that month."""
    ordinals = [word for word in words if word.is_a("number.ordinal") and word.text[0].isdigit()]
    dated = (where for where in previous.where if where.periods and table.is_date(where.column or ""))
    spans = [timeline(table.dataset, str(where.column)).resolve(where.periods[0]) for where in dated]
    if len(ordinals) != 1 or len(spans) != 1 or not spans[0].is_one("day") or previous.order:
        return None
    day = in_year(
        Period(month=spans[0].start.month, day=min(max(ordinals[0].value, 1), 31)), spans[0].start.year
    )
    return (
        replace(ordinals[0], kind="period", tag="", value=day)
        if day and 0 < ordinals[0].value <= 31
        else None
    )


def _references(words: Sequence[Span], previous: Selection, table: TableFacts) -> Iterator[_Reference]:
    solid = [word for word in words if not word.is_a("of", "filler.") or _is_one(word)]
    if len(previous.sides) == 2:
        yield from _both_sides(solid, previous)
    if len(previous.groups) != 1 or not previous.amounts or previous.summary or previous.within:
        return
    group, is_cut = previous.groups[0], bool(previous.order and previous.order.limit)
    for at, word in enumerate(solid):
        first, second = [*solid[at + 1 : at + 3], Span("stop"), Span("stop")][:2]
        if word.is_a(*_POINTERS) and is_cut and _names(first, group):
            yield _Reference((word, first), _narrowed(previous, previous.order))
        if is_in_class(word, "one_thing") and previous.order and previous.order.limit == 1:
            yield _Reference((word,), _narrowed(previous, previous.order))
        before = solid[at - 1] if at else Span("start")
        if (
            word.is_a("again.it")
            and word.value == "place"
            and is_cut
            and "is" not in (before.kind, first.kind)
        ):
            yield _Reference((word,), _narrowed(previous, previous.order))
        if not word.is_a(*_ENDS) or (word.kind == "most" and word.value not in _SCALES):
            continue
        if first.is_a(*_POINTERS) and (_names(second, group) or second.is_a("column.things", "table")):
            phrase = [word, first, second]
        elif _is_one(first) or (first.is_a(*_POINTERS) and not first.text.isascii()):
            phrase = [word, first]
        elif is_in_class(word, "winners"):
            phrase = [word]
        else:
            continue
        if before.kind == "column" and table.is_measure(before.column) and not word.text.isascii():
            if before.column != previous.amounts[0].column:
                continue  # 利润最高的那个 ranks anew
            phrase.insert(0, before)
        rest = [each for each in solid if each not in phrase]
        if before.is_a("in") or any(_asks_about_it(each, group, table) for each in rest):
            yield _Reference(phrase, _narrowed(previous, _end(word, previous)))


def _is_one(word: Span) -> bool:
    return word.text.lower() == "one"


def _names(word: Span, group: Group) -> bool:
    return (word.kind == "column" and group.column in word.columns) or (
        word.kind == "unit" and word.tag == group.grain
    )


def _asks_about_it(word: Span, group: Group, table: TableFacts) -> bool:
    """Without such a word, as in "which is the worst one by profit", the ranking itself is asked for."""
    is_a_split = word.kind == "column" and not (word.weak or table.is_measure(word.column))
    return (is_a_split or word.is_a(*_SPLITS)) and not _names(word, group)


def _end(word: Span, previous: Selection) -> Order:
    order = previous.order or Order(True, previous.amounts[0])
    if word.kind == "number":
        return replace(order, limit=word.value, is_place=word.value > 1)
    if word.kind == "place":
        shown = order.limit if word.tag == "last" else None
        descending = order.descending != (word.tag == "last" and not shown)
        return replace(order, descending=descending, limit=shown or 1, is_place=bool(shown))
    is_flipped = word.value == "quality" and previous.amounts[0].good == "low"
    amount = order.amount or previous.amounts[0]
    return Order((word.tag == "high") != is_flipped, amount, suffix=order.suffix, limit=1)


def _narrowed(previous: Selection, order: Order | None) -> Selection:
    where = (*previous.where, among(replace(previous, order=order)))
    return Selection(previous.amounts, where=where, year_start=previous.year_start, clock=previous.clock)


def _both_sides(solid: Sequence[Span], previous: Selection) -> Iterator[_Reference]:
    """After "is East above West", "those two" are East and West, side by side."""
    first, second = previous.sides
    if not (first.column and first.column == second.column and first.labels and second.labels):
        return
    both = Where.one_of(first.column, [*first.labels, *second.labels])
    narrowed = Selection(previous.amounts, where=(*previous.where, both))
    for pointer, number in pairwise(solid):
        if pointer.is_a("again.it", "again.those") and number.kind == "number" and number.value == 2:
            yield _Reference((pointer, number), replace(narrowed, groups=(Group(column=first.column),)))
