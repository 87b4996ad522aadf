"""The events that the labels of a status stand for."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from data_agent.glossary import Concept, Sense, is_a, lineage, mentions, tokens
from data_agent.glossary.families import listed
from data_agent.glossary.phrases import longest
from data_agent.language import vocabulary
from data_agent.meaning.card import ColumnCard, Event
from data_agent.meaning.evidence import TableEvidence, known
from data_agent.meaning.happenings import SURE, Happening, event_of, filled, is_denial, one_of, with_absence
from data_agent.meaning.names import same_in_both
from data_agent.tables.profile import labels
from data_agent.tables.query.spec import Filter, Value

Members = dict[str, list[Value]]  # the labels of each event
_MOST_STATUSES = 25
_RARE = 0.02  # a status that so few rows have is seldom what a table is about
_UNSURE = SURE - 0.05


def of_statuses(evidence: TableEvidence, card: ColumnCard) -> Iterator[Happening]:
    if not 1 < evidence.facts[card.name].distinct <= _MOST_STATUSES:
        return
    header = evidence.headers[card.name]
    if "question" in header.marks and len(header.words) > 6:  # "I agree" is an answer, and no approval
        return
    named = header.event.concept if header.event and header.event.concept.key == card.concept else None
    is_outcome = is_a(card.concept, "status", "outcome")
    is_status = (
        is_outcome
        or card.concept in ("log_event", "log_level")
        or bool(named and (named.good or not header.others(header.event)))
    )
    counts = labels(evidence.dataset, card.name)
    every = list(counts)
    meant = {label: _meanings(evidence, card, str(label), is_status=is_status) for label in every}
    if not is_status and (
        sum(map(bool, meant.values())) < 0.7 * len(every) or is_a(card.concept, "reason", "level")
    ):
        return
    members: Members = defaultdict(list)
    for label, keys in meant.items():
        for key in dict.fromkeys(broader for own in keys for broader in lineage(own)):
            members[key].append(label)
    if (
        is_outcome and not members and len(every) == 2
    ):  # in words that the glossary lacks: the rarer is the news
        recorded = filled(evidence, card.name)
        event = Event(
            name=same_in_both(str(every[1])),
            when=[one_of(card.name, every[1:])],
            among=recorded,
            columns=[card.name],
        )
        yield Happening(event, 0.5, recorded)
    # Where every row went wrong in one way or another, neither way has an opposite or a rate.
    is_all_bad = all(
        any((c := known(key)) and c.good == "low" for key in keys[:1]) for keys in meant.values()
    )
    for key, own in members.items():
        if is_all_bad:
            yield _of_labels(evidence, card, key, own, members, _UNSURE)[0]
            continue
        is_first = any(is_a(meant[label][0], key) for label in own)
        strength = (0.95 if is_status else 0.75) - 0.1 * (not is_first) - 0.3 * is_a(card.concept, "reason")
        if sum(counts[label] for label in own) < _RARE * evidence.dataset.rows:
            strength = min(strength, SURE)
        later = vocabulary("card")["implied_by"].get(key, [])
        reached = list(dict.fromkeys([*own, *(label for stage in later for label in members.get(stage, []))]))
        if reached != own:
            # A claim that is paid was approved, though its status no longer says so.
            yield replace(_of_labels(evidence, card, key, reached, members, strength)[0], is_implied=True)
            yield _of_labels(evidence, card, key, own, members, _UNSURE)[0]
        else:
            yield from _of_labels(evidence, card, key, own, members, strength)


def _of_labels(
    evidence: TableEvidence, card: ColumnCard, key: str, own: list[Value], members: Members, strength: float
) -> list[Happening]:
    concept, count, recorded = known(key), evidence.facts[card.name].distinct, filled(evidence, card.name)
    assert concept
    later = vocabulary("card")["implied_by"].get(concept.opposite, [])
    opposed = (label for other in (concept.opposite, *later) for label in members.get(other or "", []))
    against = [label for label in dict.fromkeys(opposed) if label not in own]
    is_decision = listed(key, "decisions")
    is_partly_decided = is_decision and bool(against) and len(own + against) < count
    among: list[Filter] = [one_of(card.name, own + against)] if is_partly_decided else recorded
    happening = Happening(event_of(concept, [one_of(card.name, own)], [card.name], among), strength, recorded)
    if against or len(own) == count or (is_decision and count > len(own) + 1):
        return [happening]
    # "Completed" is no failure for not being "succeeded". Only two labels make a sure opposite.
    alike = [label for other, held in members.items() if _is_as_good(other, concept) for label in held]
    rest = one_of(card.name, list(dict.fromkeys(own + alike)), negate=True)
    _, absence = with_absence(happening, [*recorded, rest])
    return [happening, absence if count == 2 else replace(absence, strength=_UNSURE)]


def _is_as_good(key: str, concept: Concept) -> bool:
    other = known(key)
    return concept.good == "high" and other is not None and other.good == "high"


def _meanings(evidence: TableEvidence, card: ColumnCard, label: str, *, is_status: bool) -> list[str]:
    """The events that a label says happened, the likeliest first. "Not paid" says that the opposite did.

    Only under a status does a noun or a verb count, or a part of the label.
    """
    words, topic, heading = tokens(label[:80]), evidence.topic, known(card.concept)
    parts = ("state", "noun", "verb") if is_status else ("state",)

    def events(found: tuple[Sense, ...]) -> list[Sense]:
        fitting = [
            s for s in found if s.concept.kind == "event" and s.concept.key != "date" and s.part in parts
        ]
        fitting = [sense for sense in fitting if sense.part == "state"] or fitting
        # Under "loan status", "current" is no current employee.
        own_field = heading.field if heading and heading.field != "general" else None
        return [
            sense for sense in fitting if own_field and sense.concept.field in (own_field, "general")
        ] or fitting

    found = [mention for mention in mentions(words) if events(mention.senses)]
    whole = [mention for mention in found if mention.end - mention.start == len(words)]
    keys: list[str] = []
    for mention in whole or [
        m for m in longest(found) if is_status and len("".join(words[m.start : m.end])) > 1
    ]:
        states = events(mention.senses)
        first = topic.best(states, words[mention.start : mention.end])
        if topic.support(first.concept) < 0.6 and not (is_status and whole):
            continue  # "Bad" is a loan in default only among loans
        likely = [first, *(sense for sense in states if topic.support(sense.concept) >= 0.6)]
        is_denied = any(map(is_denial, words[: mention.start]))
        keys += filter(None, (sense.concept.opposite if is_denied else sense.concept.key for sense in likely))
    return list(dict.fromkeys(keys))
