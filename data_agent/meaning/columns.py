"""Each column's part of the card."""

import re
from collections import Counter
from itertools import pairwise

from data_agent.glossary import Concept, is_a, senses, tokens
from data_agent.glossary.families import listed
from data_agent.glossary.headers import ConceptMatch, Header
from data_agent.language import vocabulary
from data_agent.meaning.card import Aggregate, ColumnCard, TimeUnit
from data_agent.meaning.evidence import TableEvidence, known
from data_agent.meaning.names import name_of, same_in_both, short_name
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Column, Nature
from data_agent.tables.titles import is_bare

_AGGREGATES: dict[Nature | None, Aggregate] = {"level": "mean", "balance": "last", "counter": "increase"}
_MOST_LABELS = 30
_LEADING_NUMBER = re.compile(r"\D{0,12}?(\d[\d,]*(?:\.\d+)?)\s*([kK万]?)")
_SCALES = {"": 1, "k": 1e3, "K": 1e3, "万": 1e4}
_BELOW = re.compile(r"(?i)^\s*(<|≤|under|less than|below|up to)|以下|以内")


def describe_columns(evidence: TableEvidence, columns: list[Column]) -> dict[str, ColumnCard]:
    cards = [_describe(evidence, column) for column in columns]
    # A name that two columns would share tells neither apart.
    en, zh = Counter(card.short.en for card in cards), Counter(card.short.zh for card in cards)
    for at, card in enumerate(cards):
        short = same_in_both(card.name) if en[card.short.en] > 1 else card.short
        short = short.model_copy(update={"zh": card.name}) if zh[short.zh] > 1 else short
        cards[at] = card if short == card.short else card.model_copy(update={"short": short})
    return {card.name: card for card in cards}


def subject_of(column: Column, header: Header) -> ConceptMatch | None:
    """Which of the things that its header names is the one that a column holds."""
    if column.role == "date" or column.meaning == "flag":
        return header.event or (header.label if column.meaning == "flag" else None)
    if column.role == "measure":
        return header.measure
    rivals = [match for match in (header.label, header.measure, header.event) if match]
    rivals = [m for m in rivals if m is header.label or len("".join(header.words[m.start : m.end])) > 1]
    if column.role == "id" or not rivals or (header.label and header.is_qualified(header.label)):
        return header.label
    return max(rivals, key=lambda match: (match.place, match is header.label))


def _describe(evidence: TableEvidence, column: Column) -> ColumnCard:
    header = evidence.headers[column.name]
    subject = subject_of(column, header)
    concept = subject.concept if subject else None
    labels = _labels(evidence, column)
    short = short_name(column.name, header, subject)
    if _key(concept) == "value" and column.role == "measure" and is_bare(column) and evidence.stated:
        concept, short = evidence.stated, name_of(evidence.stated)
    elif (
        concept
        and concept.unit == "money"
        and concept.aggregate == "sum"
        and column.nature
        and not is_money(column)
    ):
        concept = None  # its values belie it
    elif (
        concept
        and concept.aggregate == "mean"
        and column.meaning == "count"
        and "counted" not in header.marks
    ):
        concept = None
    elif is_a(_key(concept), "coordinate") and subject and column.meaning != subject.meaning:
        concept = None  # the "long" of "long gun"
    elif _key(concept) == "discount" and column.nature == "flow":
        concept = known("discount_amount")
    elif _key(concept) in ("amount", "value") and column.meaning == "price":
        concept = known("unit_price")
    elif not header.words and "converted" in header.marks:  # headed only "$"
        concept = known("amount")
    elif column.role == "date" and "planned" in header.marks and not listed(_key(concept), "plans"):
        concept = known("scheduled")
    elif (column.role, column.meaning) == ("id", "order") and not (concept and concept.kind == "entity"):
        concept = known("order")
    elif labels and _key(concept) in (None, "region", "location"):  # whose labels may say what kind of place
        shown = _concept_of_values(labels)
        concept = shown if not concept or is_a(_key(shown), "country", "state") else concept
    elif column.meaning in ("year", "rating") and not is_a(_key(concept), column.meaning, "score"):
        concept = known(column.meaning)
    elif _key(concept) == "state" and labels and _key(_concept_of_values(labels)) != "state":
        concept = known("status") if any(map(_is_a_state_of_affairs, labels)) else concept
    named = [match.concept.key for match in (*header.named, header.event) if match]
    key = _key(concept)
    return ColumnCard(
        name=column.name,
        role=column.role,
        short=short,
        concept=key,
        qualifiers=[other for other in dict.fromkeys(named) if other not in (key, "date", "identifier")],
        unit=column.unit or (time_unit(column.name) if concept and concept.unit == "time" else None),
        money=is_money(column),
        aggregate=_aggregate(column, any(other.total_labels for other in evidence.dataset.columns)),
        good=concept.good if concept else None,
        entity=column.once_per,
        order=_order(labels, concept),
        total_labels=list(column.total_labels),
    )


def _key(concept: Concept | None) -> str | None:
    return concept.key if concept else None


def _aggregate(column: Column, has_totals: bool) -> Aggregate | None:
    if column.nature != "flow":
        return _AGGREGATES.get(column.nature)
    return "sum_once" if column.once_per else "sum_within" if column.unit_column or has_totals else "sum"


def time_unit(header: str) -> TimeUnit | None:
    """The word "min" is minutes only where it comes last."""
    spelt = {word: unit for unit, words in vocabulary("card")["time_units"].items() for word in words}
    words = (*tokens(header), "$")
    pairs = (first + second for first, second in pairwise(words))
    return next((spelt[word] for word in (*pairs, *words) if word in spelt), None)


def _labels(evidence: TableEvidence, column: Column) -> list[str]:
    is_few = column.is_text_category and evidence.facts[column.name].distinct <= _MOST_LABELS
    return evidence.labels(column.name) if is_few else []


def _values_of(label: str) -> list[Concept]:
    words = tokens(label[:60])
    found = senses(words) or senses(tuple(word for word in words if not word.isdigit()))
    return [sense.concept for sense in found if sense.concept.kind == "value"]


def _is_a_state_of_affairs(label: str) -> bool:
    return len(label) > 3 and any(sense.part == "state" for sense in senses(tokens(label[:60])))


def _concept_of_values(labels: list[str]) -> Concept | None:
    holders = Counter(key for label in labels for key in dict.fromkeys(v.of for v in _values_of(label)))
    key, count = holders.most_common(1)[0] if holders else (None, 0)
    return known(key) if count >= max(2, 0.6 * len(labels)) and key != "answer" else None


def places_on_a_scale(evidence: TableEvidence, column: ColumnCard) -> tuple[Concept | None, dict[str, int]]:
    return _on_a_scale(_labels(evidence, evidence.dataset.column(column.name)), known(column.concept))


def _on_a_scale(labels: list[str], concept: Concept | None) -> tuple[Concept | None, dict[str, int]]:
    """The glossary's scale that holds most of the labels, and their places on it."""
    values = {label: _values_of(label) for label in labels}
    holders = dict.fromkeys((concept, *(known(value.of) for found in values.values() for value in found)))
    scales = [
        (
            scale,
            {
                label: scale.order.index(v.key)
                for label in labels
                for v in values[label]
                if v.key in scale.order
            },
        )
        for scale in holders
        if scale and scale.order
    ]
    best = max(scales, key=lambda pair: len(pair[1]), default=None)
    return best if best and len(best[1]) > 1 else (None, {})


def _order(labels: list[str], concept: Concept | None) -> list[str]:
    """By the glossary's scale that holds nearly all of them, or by the number that each begins with."""
    if len(labels) < 2:
        return []
    _, places = _on_a_scale(labels, concept)
    if len(places) >= 0.75 * len(labels):
        return sorted(places, key=places.__getitem__)
    starts = {label: found for label in labels if (found := _LEADING_NUMBER.match(label))}
    is_banded = any(re.search(r"\d\s*[kK万]?\s*(-|–|~|to|至)\s*\D?\d", label) for label in labels)
    if len(starts) < max(2, len(labels) - 1) or not (is_banded or is_a(_key(concept), "period")):
        return []
    if len({re.sub(r"[\W\d]|to|至", "", label)[-3:] for label in starts if not _BELOW.search(label)}) > 2:
        return []  # "6-12 months" is before "1-2 years"

    def place(label: str) -> tuple[float, bool]:
        return float(starts[label][1].replace(",", "")) * _SCALES[starts[label][2]], not _BELOW.search(label)

    has_years = any(re.search(r"\d\D+\d{4}\b", label) for label in starts) and not is_banded  # "Q4-2024"
    return [] if has_years else sorted(starts, key=place)
