"""What happens to rows: shown by flags, statuses and dates, or proved by comparing values."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from data_agent.glossary import is_a, senses, tokens
from data_agent.glossary.families import listed
from data_agent.language import vocabulary
from data_agent.meaning.card import ColumnCard, Event, Name
from data_agent.meaning.evidence import TableEvidence, known
from data_agent.meaning.happenings import Happening, event_of, filled, is_denial, one_of, with_absence
from data_agent.meaning.names import short_name
from data_agent.meaning.statuses import of_statuses
from data_agent.tables.dataset import Column
from data_agent.tables.profile import labels
from data_agent.tables.query.spec import Condition, Filter, Value

Columns = dict[str, ColumnCard]
_SLIPS = 0.03


def find_events(evidence: TableEvidence, columns: Columns) -> list[Happening]:
    """The surest first, so that the first event of each concept is the one to use."""
    found = [*_late_by_dates(evidence, columns)]
    for column in evidence.dataset.columns:
        card = columns[column.name]
        if column.name in evidence.times:
            found += _of_date(evidence, card)
        elif answers := _answers(evidence, column):
            found += _of_flag(evidence, card, *answers)
        elif column.role == "measure":
            found += _of_number(evidence, card, columns)
        elif column.is_text_category:
            found += of_statuses(evidence, card)
    found = _without_outvoted(evidence, found)
    found.sort(key=lambda happening: (not happening.event.when, -happening.strength))
    dates = {h.event.concept: h.event.date for h in reversed(found) if h.event.concept and h.event.date}
    return [
        replace(h, event=h.event.model_copy(update={"date": date or _date_that_goes_with(evidence, h)}))
        for h in found
        for date in [h.event.date or dates.get(h.event.concept or "")]
    ]


def _date_that_goes_with(evidence: TableEvidence, happening: Happening) -> str | None:
    """The date that is filled just where it happened, whatever that is called."""
    test = happening.event.when[0] if len(happening.event.when) == 1 else None
    if not isinstance(test, Condition) or test.op not in ("==", "in") or test.negate:
        return None
    for name, times in evidence.times.items():
        if evidence.facts[name].missing:
            happened = evidence.rows[test.column].isin([*test.values, test.value]).to_numpy(dtype=bool)
            if (happened == np.isnat(times)).sum() < _SLIPS * happened.sum():
                return name
    return None


def _without_outvoted(evidence: TableEvidence, found: list[Happening]) -> list[Happening]:
    """Where a status says that deals were lost, a closing date does not say that they were won."""
    stated = {
        h.event.concept
        for h in found
        if h.event.columns[0] not in evidence.times and h.strength > 0.9 and not h.is_absence
    }
    belied = {
        h.event.columns[0]
        for h in found
        if h.is_absence and h.event.concept in stated and listed(h.event.concept, "decisions")
        if h.event.columns[0] in evidence.times and len(h.event.columns) == 1
    }
    return [
        replace(h, event=h.event.model_copy(update={"when": []})) if h.event.columns[0] in belied else h
        for h in found
        if not (h.is_absence and h.event.columns[0] in belied)
    ]


def _answers(evidence: TableEvidence, column: Column) -> tuple[list[Value], list[Value]] | None:
    """A flag's spellings of yes, and of no."""
    facts = evidence.facts[column.name]
    if column.type == "boolean":
        return [True], [False]
    if column.is_numeric:
        is_binary = facts.distinct == 2 and (facts.min, facts.max) == (0, 1)
        return ([1], [0]) if is_binary and column.nature != "flow" else None
    if column.role != "category" or not 0 < facts.distinct <= 6:
        return None
    header = evidence.headers[column.name]
    if facts.distinct == 1 and facts.missing and header.event and not header.others(header.event):
        return [*labels(evidence.dataset, column.name)], []  # a mark, of any spelling, or none
    sides: dict[str | None, list[Value]] = defaultdict(list)
    for label in labels(evidence.dataset, column.name):
        keys = {sense.concept.key for sense in senses(tokens(str(label)))}
        sides[
            "yes" if "yes" in keys or label == "1" else "no" if "no" in keys or label == "0" else None
        ].append(label)
    is_flag = sides["yes"] and (len(sides[None]) <= 1 if sides["no"] else not sides[None] and facts.missing)
    return (sides["yes"], sides["no"]) if is_flag else None


def _of_flag(evidence: TableEvidence, card: ColumnCard, yes: list[Value], no: list[Value]) -> list[Happening]:
    header = evidence.headers[card.name]
    match = header.event if header.event and header.event.concept.key != "date" else None
    rest = header.others(match)
    # "Late" is the event, and "late last year" or "late fee waived" is something else.
    things = {
        word for m in header.named if m.concept.kind == "entity" for word in header.words[m.start : m.end]
    }
    rest = tuple(word for word in rest if word not in things and not is_denial(word))
    rest = () if "".join(rest) in vocabulary("card")["happens"] else rest
    is_own = match is not None and len(rest) <= ("question" in header.marks) and "earlier" not in header.marks
    # That a witness was present is no attendance, where nothing else in the table is of that field.
    # Nor is a review that was left a leaver.
    is_of_others = match is not None and len(things) > (not listed(match.concept.key, "endings"))
    is_own = is_own and not (match and is_of_others and evidence.topic.support(match.concept) < 0.5)
    others = evidence.facts[card.name].distinct > len(yes) + len(no)
    recorded: list[Filter] = (
        [one_of(card.name, yes + no)] if others else filled(evidence, card.name) * bool(no)
    )
    happened: list[Filter] = [one_of(card.name, yes)]
    did_not: list[Filter] = [one_of(card.name, no) if no else one_of(card.name, yes, negate=True)]
    if match and is_own:
        if any(map(is_denial, header.words[: match.start])):
            happened, did_not = did_not, happened
        event = event_of(match.concept, happened, [card.name], recorded)
        return with_absence(Happening(event, 0.8 if rest else 1, recorded), did_not)
    event = Event(name=_flag_name(card), when=happened, among=recorded, columns=[card.name])
    return with_absence(Happening(event, 0.5, recorded), did_not)


def _flag_name(card: ColumnCard) -> Name:
    def bare(text: str) -> str:
        for start in ("is ", "has ", "was ", "是否"):
            text = text.removeprefix(start)
        return text.removesuffix(" flag") or text

    return Name(en=bare(card.short.en), zh=bare(card.short.zh))


def _of_date(evidence: TableEvidence, card: ColumnCard) -> list[Happening]:
    header, facts, concept = evidence.headers[card.name], evidence.facts[card.name], known(card.concept)
    if concept and concept.key != "date":
        event = event_of(concept, [], [card.name], [])
    else:
        name = short_name(card.name, header, None)
        bare = Name(en=name.en.removesuffix(" date") or name.en, zh=name.zh.removesuffix("日期") or name.zh)
        event = Event(name=bare, concept=card.concept, columns=[card.name])
    event = event.model_copy(update={"date": card.name})
    is_optional = not (listed(card.concept, "plans") or listed(card.concept, "background"))
    if not (is_optional and facts.present and facts.missing) or (
        card.concept == "date" and not header.others(header.event)
    ):
        return [Happening(event, 0.5 if header.marks & {"earlier"} or header.others(header.event) else 0.6)]
    # A few gaps are as likely to be slips as things that have not happened.
    strength = 0.9 if facts.missing_share > 0.02 and "earlier" not in header.marks else 0.4
    event = event.model_copy(update={"when": filled(evidence, card.name)})
    happening = Happening(event, strength)
    return with_absence(happening, [Condition(column=card.name, op="missing")])


def _late_by_dates(evidence: TableEvidence, columns: Columns) -> list[Happening]:
    dates = [columns[name] for name in evidence.times]
    pairs = []
    for plan in (date for date in dates if listed(date.concept, "plans")):
        for done in (date for date in dates if listed(date.concept, "fulfilments")):
            planned_event = [key for key in plan.qualifiers if listed(key, "fulfilments")]
            if done.concept in planned_event or not planned_event:
                rank = vocabulary("card")["fulfilments"]
                place = next(at for at, key in enumerate(rank) if is_a(done.concept, key))
                pairs.append(
                    (
                        not planned_event,
                        place,
                        "earlier" in evidence.headers[done.name].marks,
                        done.name,
                        plan.name,
                    )
                )
    late = known("late")
    if not pairs or not late:
        return []
    *_, done_name, plan_name = min(pairs)
    recorded = filled(evidence, done_name, plan_name)
    after = Condition(column=done_name, op=">", other_column=plan_name)
    event = event_of(late, [after], [plan_name, done_name], recorded)
    is_deal = is_a(columns[plan_name].concept, "expected_close")  # a hope, and no promise
    happening = Happening(event, 0.5 if is_deal else 0.85, recorded)
    return with_absence(happening, [after.model_copy(update={"op": "<="})])


def _of_number(evidence: TableEvidence, card: ColumnCard, columns: Columns) -> list[Happening]:
    facts, header, values = (
        evidence.facts[card.name],
        evidence.headers[card.name],
        evidence.numbers(card.name),
    )
    if is_a(card.concept, "quantity") and any(is_a(other.concept, "price") for other in columns.values()):
        is_reversal = (facts.min or 0) < 0 and (values < 0).mean() < 0.3
        has_status = any(
            is_a(other.concept, "transaction_type", "money_direction") for other in columns.values()
        )
        below: list[Filter] = [Condition(column=card.name, op="<", value=0)]
        events = [
            event_of(c, below, [card.name], []) for key in ("cancelled", "returned") if (c := known(key))
        ]
        return [Happening(event, 0.6) for event in events if is_reversal and not has_status]
    key = next((e for m, e in vocabulary("card")["above_zero"].items() if is_a(card.concept, m)), None)
    concept = known(key)
    if not concept or not 0.2 < (values <= 0).mean() < 1 or header.marks & {"averaged", "planned", "earlier"}:
        return []
    if concept.key == "late" and card.aggregate == "sum":  # a month's delays make no one row late
        return []
    recorded = filled(evidence, card.name) if concept.key == "late" else []
    above = Condition(column=card.name, op=">", value=0)
    happening = Happening(event_of(concept, [above], [card.name], recorded), 0.75, recorded)
    return with_absence(happening, [*recorded, above.model_copy(update={"negate": True})])
