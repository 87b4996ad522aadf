"""Stages for conditions on a thing's history: new in a period, in one but not another, or open on a day."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from data_agent.glossary import mentions, tokens
from data_agent.glossary.families import listed
from data_agent.language import vocabulary
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.selection import Amount, Having, Where
from data_agent.planning.grammar.traits import free_words
from data_agent.planning.link import Span
from data_agent.planning.link.lexicon import is_in_class
from data_agent.tables.query.conditions import tests_in
from data_agent.tables.query.spec import Condition, Group
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

_AS_OF = ("as of", "截至", "截止")


def apply_histories(draft: Draft) -> Iterator[Draft]:
    """Customers who are new in May have no earlier rows, and those of May but not June have none in June."""
    selection, amounts = draft.selection, draft.chart.amounts
    party, is_counted = party_of(draft), any(a.function == "distinct" for a in selection.amounts)
    shape: dict[str, Any] = {}
    if party and not (selection.groups or selection.having or selection.amounts[1:]):
        shape = {"groups": (Group(column=party),), "shown": ()}
        shape["amounts"] = () if is_counted else (amounts.rows,)
        shape["summary"] = "count" if is_counted else None
    is_again = any(is_a_bound(Where(tuple(h.amount.measures[0].where))) for h in selection.having if h.amount)
    for name, kept, never in _histories(draft, is_again) if shape or is_again else ():
        none = Having(amounts.restricted(amounts.rows, never), Condition(column="", value=0))
        yield draft.but(f"history:{name}", prior=4, where=kept, having=(none,), **shape)
    yield draft


def _histories(draft: Draft, is_again: bool) -> Iterator[tuple[str, tuple[Where, ...], Where]]:
    """Each with the rows to look at, and those that a thing must lack."""
    wheres = draft.selection.where
    for kept, denied in product(wheres, wheres):
        is_lacked = denied.test and denied.test.negate and are_apart(draft, kept, denied.opposite())
        if is_lacked and (either := Where.any_of([kept, denied.opposite()])):
            rest = (where for where in wheres if where not in (kept, denied))
            yield "but not", (*rest, either), denied.opposite()
    span, others = _period_and_the_rest(draft)
    is_new = is_again or any(is_in_class(word, "newly") for word in free_words(draft))
    # In the table's first period all would seem new, and beside a label they would be new only to that.
    if is_new and span and not others and span.start > timeline(draft.chart.table.dataset, draft.date).first:
        yield "new", (_before(draft.date, span.end),), _before(draft.date, span.start)


def apply_standing(draft: Draft) -> Iterator[Draft]:
    """What was open on a day had begun by then, and had not yet ended."""
    span, others = _period_and_the_rest(draft)
    selection, end = draft.selection, _end_if_standing(draft, span) if span else None
    if span is None or end is None or any(amount.formula for amount in selection.amounts):
        yield draft
        return
    going_on = Where.any_of([Where.of(end, "missing"), Where.of(end, ">=", value=_day(span.end))])
    states = [part.value for part in draft.said("where.event", "where.value") if _is_lasting(part.head)]
    where = (*(each for each in others if each not in states), _before(draft.date, span.end), going_on)
    amounts = tuple(map(_of_all_rows, selection.amounts))
    yield draft.but("history:standing", prior=2, using=draft.cues("ending"), where=where, amounts=amounts)


def _end_if_standing(draft: Draft, span: TimeSpan) -> str | None:
    """The column that says when each row ended, if the request is about what stood at a time."""
    table, words = draft.chart.table, draft.chart.context.asking
    if earlier := [where.column for where in draft.selection.where if is_a_bound(where) and not where.test]:
        return earlier[0]
    is_as_of = any(word.text.lower().startswith(_AS_OF) for word in words if word.kind == "period")
    is_lasting = any(map(_is_lasting, words))
    if draft.said("date") or not (is_as_of or (is_lasting and (draft.cues("ending") or span.is_one("day")))):
        return None
    ends = [duration.end for duration in table.card.durations if duration.start == draft.date]
    leaving = [event.date for event in table.card.events if listed(event.concept, "endings")]
    # With no such word, only what can be cancelled stands: a subscription, and not a sale that ships later.
    kinds = ("ended", "expired", *vocabulary("card")["fulfilments"]) if is_lasting else ()
    closing = (name for kind in kinds for name in ends if kind in table.concept_of(name))
    return next((name for name in ends if name in leaving), None) or next(closing, None)


def _period_and_the_rest(draft: Draft) -> tuple[TimeSpan | None, list[Where]]:
    """The one period of its date, and the other conditions less those made here for an earlier period."""
    table, wheres = draft.chart.table, draft.selection.where
    dated = [where for where in wheres if where.test and where.periods and where.column == draft.date]
    if len(dated) != 1 or not table.is_date(draft.date):
        return None, []
    others = [where for where in wheres if where not in dated and not is_a_bound(where)]
    return timeline(table.dataset, draft.date).resolve(dated[0].periods[0]), others


def is_a_bound(where: Where) -> bool:
    """A request's own dates are periods, so a comparison with a written date was made here."""
    return any(test.op in ("<", ">=") and isinstance(test.value, str) for test in tests_in(where.filters))


def _before(name: str, time: pd.Timestamp) -> Where:
    return Where.of(name, "<", value=_day(time))


def _day(time: pd.Timestamp) -> str:
    return time.date().isoformat()


def _is_lasting(word: Span) -> bool:
    meant = (sense.concept.key for mention in mentions(tokens(word.text)) for sense in mention.senses)
    return not word.participle and any(listed(key, "lasting") for key in meant)


def _of_all_rows(amount: Amount) -> Amount:
    """A count of those who are active now is no count of those who were then."""
    plain = amount.measures[0].model_copy(update={"where": [], "name": None})
    return replace(amount, measures=(plain,)) if amount.is_count else amount


def party_of(draft: Draft) -> str | None:
    """The column of the things that it counts or lists, if each has several rows, as customers do."""
    table, selection = draft.chart.table, draft.selection
    counted = (amount.column for amount in selection.amounts if amount.function == "distinct")
    for name in filter(None, (*counted, *selection.shown[:1])):
        entity = table.card.entity_of(name)
        if entity and not entity.is_row and not listed(entity.concept, "records"):
            return name
    return None


def are_apart(draft: Draft, first: Where, second: Where) -> bool:
    """Whether no row can pass both, so that to deny one beside the other says nothing of a row."""
    table = draft.chart.table
    if first.column is None or first.column != second.column:
        return False
    if first.labels and second.labels:
        return first.shares_no_label(second)
    if not (len(first.periods) == len(second.periods) == 1 and table.is_date(first.column)):
        return False
    one, other = (timeline(table.dataset, first.column).resolve(each.periods[0]) for each in (first, second))
    return any(
        end and start and end <= start for end, start in ((one.end, other.start), (other.end, one.start))
    )
