"""Rates: of each event, and of the favourable answers to each question."""

from collections.abc import Iterator

from data_agent.glossary import is_a
from data_agent.glossary.families import listed
from data_agent.meaning.card import Event, Metric, Name
from data_agent.meaning.columns import places_on_a_scale
from data_agent.meaning.context import Candidate, CardContext
from data_agent.meaning.evidence import known
from data_agent.meaning.happenings import SURE, Happening, one_of
from data_agent.meaning.names import worded
from data_agent.tables.formulas.expression import quotient

_TARGETS = ("y", "target", "label", "class", "outcome", "result", "response")


def outcome_claim(context: CardContext, happening: Happening) -> float:
    """An event is an outcome where this is at least 1."""
    evidence, event = context.evidence, happening.event
    concept, column = known(event.concept), context.columns[event.columns[0]]
    if not event.when or context.row.is_series or evidence.is_idle(evidence.dataset.column(column.name)):
        return 0
    # Tables made for study end in what they are to explain.
    is_last = (
        column.name == evidence.dataset.names[-1] and column.role != "date" and evidence.dataset.rows >= 50
    )
    is_titled = not happening.is_absence and (evidence.titled(concept) or evidence.is_in_title(column.name))
    if concept is None:
        is_target = column.name.lower() in _TARGETS
        is_an_end = is_target or is_a(column.concept, "status", "outcome")
        # The last of many flags is only the last.
        flags = {h.event.columns[0] for h in context.happenings if h.event.when}
        is_last = is_last and (is_an_end or len(flags) <= 3) and len(context.columns) > 5
        signs = 1.4 * is_last + 1.5 * is_titled + 1.5 * is_an_end + 0.6 * is_target
        return 0 if happening.is_absence else 0.4 + signs
    if happening.strength < SURE:
        return 0
    score = concept.lead * happening.strength * min(0.65 + 0.35 * evidence.topic.support(concept), 1)
    score *= evidence.topic.standing(concept.field)
    signs = 0.6 * is_last * bool(concept.good) + 0.9 * is_titled - 0.4 * happening.is_absence
    return score + signs + 0.3 * (score > 0)


def rate_metrics(context: CardContext, standard: list[Candidate]) -> Iterator[Candidate]:
    """An event whose rate has a standard definition gets no second one."""
    defined = [candidate.metric for candidate in standard if candidate.metric.style == "share"]
    seen = set()
    for happening in context.happenings:
        event, claim = happening.event, outcome_claim(context, happening)
        is_flag = len(event.columns) == 1 and context.evidence.facts[event.columns[0]].distinct <= 2
        is_wanted = claim >= 1 or (is_flag and not happening.is_absence)
        # A flag, a status and a date may all show one event.
        if not event.when or not is_wanted or (event.concept and event.concept in seen):
            continue
        seen.add(event.concept)
        own = _rate(context, event, _rate_name(event))
        same = (m for m in defined if m.measures[0].where == event.when or m.name.en == own.name.en)
        yield Candidate(next(same, own), claim)


def favourable_metrics(context: CardContext) -> Iterator[Candidate]:
    """Answers such as "not offered" are on no scale, and in neither part of the share."""
    rated = {name for h in context.happenings if h.event.concept == "satisfied" for name in h.event.columns}
    for column in context.columns.values():
        scale, places = places_on_a_scale(context.evidence, column)
        is_opinion = bool(column.order) or is_a(column.concept, "rating")
        if not scale or not is_opinion or not listed(scale.key, "opinions") or column.name in rated:
            continue
        middle = scale.order.index("fair") if "fair" in scale.order else len(scale.order) // 2
        if good := [label for label, place in places.items() if place > middle]:
            name = worded("favourable", name=column.short)
            when, among = one_of(column.name, [*good]), one_of(column.name, [*places])
            event = Event(name=name, when=[when], among=[among], good="high", columns=[column.name])
            is_overall = "overall" in context.evidence.headers[column.name].marks or is_a(
                column.concept, "satisfaction"
            )
            words = ["CSAT", "satisfaction rate", "满意率"] * is_a(column.concept, "satisfaction")
            yield Candidate(
                _rate(context, event, name).model_copy(update={"words": words}), 1.7 + 0.5 * is_overall
            )


def _rate(context: CardContext, event: Event, name: Name) -> Metric:
    label, said, concept = context.count([]).label, event.name.en.replace("`", ""), known(event.concept)
    part = context.count(event.when, f"{label} ({said})")
    whole = context.count(event.among, f"{label} ({said} or not)" if event.among else None)
    nouns = concept.nouns if concept else ()
    return Metric(
        name=name,
        measures=[part, whole],
        formula=quotient(part.label, whole.label),
        key=event.concept,
        words=[f"{noun} rate" if noun.isascii() else f"{noun}率" for noun in nouns],
        columns=event.columns,
        style="share",
        good=event.good,
    )


def _rate_name(event: Event) -> Name:
    """In Chinese only an outcome has a rate, and anything else a share."""
    rate = worded("rate_of", name=event.name)
    return rate if event.good else Name(en=rate.en, zh=worded("share_of", name=event.name).zh)
