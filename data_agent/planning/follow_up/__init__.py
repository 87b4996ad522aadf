"""A request that does not stand alone patches the last Selection, in ways that compete with a new reading."""

from collections.abc import Iterator
from dataclasses import replace

from data_agent.planning.follow_up.amounts import asks_for_rows, with_earlier_amounts
from data_agent.planning.follow_up.reference import REFERRED
from data_agent.planning.follow_up.rows import (
    compared_with_the_last,
    with_column_changed,
    with_date_changed,
    with_earlier_rows,
    with_test_changed,
)
from data_agent.planning.follow_up.shape import with_earlier_shape
from data_agent.planning.grammar.chart import Evidence
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.selection import Selection

_MARKS = ("again", "only", "not.exclude")


def beginnings(draft: Draft, previous: Selection | None) -> Iterator[Draft]:
    """The request's own parts alone, and laid over the last reading in each way that makes sense."""
    if previous is None:
        yield draft
        return
    traits, may_be_new = _traits(draft)
    afresh = draft.but(
        *(f"new:{trait}" for trait in traits),
        prior=0 if may_be_new else -3 - 3 * ("again.instead" in traits),
    )
    # "Of those" is never about the whole table.
    those = (word for word in draft.chart.context.asking[:1] if word.is_a("again.those") and previous.where)
    if not any(word.value == REFERRED for word in draft.chart.context.words):
        yield replace(afresh, evidence=afresh.evidence + Evidence(doubts=tuple((word, "") for word in those)))
    following = replace(compared_with_the_last(draft, previous), follows=previous).but(
        *(f"follow:{trait}" for trait in traits), prior=-1.0 * may_be_new
    )
    yield from with_test_changed(following, previous)
    yield from with_column_changed(following, previous)
    yield from with_date_changed(following, previous)
    if previous.order and previous.order.limit and draft.pending("limit"):
        following = following.but("follow:another limit", prior=2.5)
    for with_rows in with_earlier_rows(following, previous):
        if asks_for_rows(with_rows) and not (with_rows.selection.amounts or previous.lists_rows):
            yield with_rows.but("follow:rows", prior=6)
        for with_amounts in with_earlier_amounts(with_rows, previous, traits):
            yield from with_earlier_shape(with_amounts, with_amounts.follows or previous, traits)


def _traits(draft: Draft) -> tuple[list[str], bool]:
    """What the ranker weighs, and whether the request could as well be a new one."""
    context, said = draft.chart.context, draft.selection
    opens = context.asking[0] if context.asking else None
    marks = [f"{word.kind}.{word.tag}" for word in context.asking if word.is_a(*_MARKS)]
    marks += ["and"] * bool(opens and opens.kind == "and")
    marks += ["it"] * any(edge.is_a("again.it") for edge in draft.chart.edges)
    asks = "terse" not in draft.signs
    has_subject = bool(said.amounts or said.shown or draft.said("mention.rows", "key"))
    slots = f"{int(has_subject)}{int(bool(said.groups))}{int(bool(said.where))}{int(asks)}"
    is_marked = bool(set(marks) - {"it", "not.exclude", *["again.particle"] * asks})
    traits = ["any", f"slots:{slots}", f"slots:{slots}:{is_marked}", *dict.fromkeys(marks)]
    return traits, has_subject and bool(said.where or said.groups) and not is_marked
