"""Make a wordy request plain, by removing only words that describe what other words already name."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from data_agent.language import join_words, say
from data_agent.planning.linking import Span
from data_agent.planning.linking.shape import shape_of
from data_agent.planning.linking.spans import SOFT
from data_agent.planning.linking.text import header_words
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.phrases import is_word, keywords, section
from data_agent.planning.tasks.words import DATA, Words, blank_out, is_one_of, names_data
from data_agent.tables.dataset import Dataset

_LONGEST_DESCRIPTION = 4
_DESCRIBING = (
    "unknown",
    "column",
    "filler.neutral",
    "filler.topic",
    "table",
    "dash",
    "entity",
    "ending",
    "heading",
    "aside",
)
_EXACT = 0.95


@dataclass(frozen=True)
class Plainer:
    clause: Clause
    says: str  # which words were passed over


def plainer(clause: Clause) -> Plainer:
    spans = [
        span.other if span.other and span.other.kind == "column" and span.is_a("axis") else span
        for span in _words(clause).spans
    ]
    described = [*_glosses(spans), *_column_phrases(spans), *_table_phrases(spans), *_name_endings(spans)]
    passed = list(_row_nouns(spans, clause.dataset))
    padding = [span for span in spans if is_one_of(span, "padding", "heading")]
    return _without(clause, [*described, *padding], passed)


def without_guidance(clause: Clause) -> Plainer:
    """Left in, the 0.05 of "if p is below 0.05..." would be read as a condition on the rows."""
    several_sentences = any(span.kind == "stop" for span in clause.spans[:-1])
    passed = list(_guidance(_words(clause).spans, clause.text)) if several_sentences else []
    return _without(clause, [], passed)


def _words(clause: Clause) -> Words:
    known = keywords(("derive", "gaps", "layout"), ("prose", "references"))
    return Words(clause.text, clause.dataset, clause.language, known, clause.terms)


def _without(clause: Clause, redundant: list[Span], passed: list[Span]) -> Plainer:
    """The reply names the words in `passed`, since their author may have meant something by them."""
    if not redundant and not passed:
        return Plainer(clause, "")
    quoted = (
        say("tasks.quoted", clause.language, text=span.text[:120]) for span in passed if span.kind != "by"
    )
    says = say("tasks.passed_over", clause.language, words=join_words(dict.fromkeys(quoted), clause.language))
    return Plainer(clause.reworded(blank_out(clause.text, [*redundant, *passed])), says if passed else "")


def _is_named(span: Span) -> bool:
    return span.kind == "column" and span.options[0].score >= _EXACT


def _description(before: list[Span]) -> list[Span]:
    """The noun phrase that ends here. After an article, even "maximum" is part of a name."""
    near = before[::-1][: _LONGEST_DESCRIPTION + 1]
    phrase = list(takewhile(lambda span: is_one_of(span, *_DESCRIBING), near))
    named = list(takewhile(lambda span: is_one_of(span, *_DESCRIBING, "function.max", "function.min"), near))
    return named if len(named) < len(near) and is_word(near[len(named)].text, "article") else phrase


def _glosses(spans: list[Span]) -> Iterator[Span]:
    """In "the air pressure (BARO)", the brackets say which column is meant."""
    for at in range(1, len(spans) - 2):
        opening, named, closing = spans[at : at + 3]
        named = named.other if named.other and named.kind != "column" else named
        if opening.kind == "open" and closing.kind == "close" and _is_named(named):
            description = _description(spans[:at])
            # "The mean fare (Fare)" still asks for the mean.
            asked = not any(span.kind == "function" for span in spans[: at - len(description)])
            yield from (
                span
                for span in description
                if not (span.kind == "function" and asked and not _has_task(spans))
            )
            yield from (opening, closing)


def _has_task(spans: list[Span]) -> bool:
    return any(span.is_a("relation", "distribution") for span in spans)


def _column_phrases(spans: list[Span]) -> Iterator[Span]:
    """In "the trading volume column", every word belongs to the column's name."""
    describing: set[str] = set()
    for at, span in enumerate(spans):
        phrase = _description(spans[:at]) if is_one_of(span, "heading") else []
        if any(map(_is_named, phrase)):
            describing |= {
                part.text.lower().removesuffix("s") for part in phrase if is_one_of(part, "unknown", "ending")
            }
    for at, span in enumerate(spans):
        neighbours = [near for near in spans[max(at - 2, 0) : at + 2] if near is not span]
        if (
            is_one_of(span, "unknown", "ending")
            and span.text.lower().removesuffix("s") in describing
            and any(map(_is_named, neighbours))
        ):
            yield span
            yield from (near for near in neighbours if near.kind == "dash" and near.end == span.start)


def _table_phrases(spans: list[Span]) -> Iterator[Span]:
    """In a request, "the weather dataset" is the table, whatever its file is called."""
    for at, span in enumerate(spans):
        before = spans[max(at - 2, 0) : at]
        if (
            is_one_of(span, "dataset")
            and len(before) == 2
            and is_word(before[0].text, "article")
            and before[1].kind == "unknown"
        ):
            yield before[1]


def _row_nouns(spans: list[Span], dataset: Dataset) -> Iterator[Span]:
    """In "the mean age of the passengers", where nothing in the table says what else a row could be."""
    key = shape_of(dataset).key
    if key and len(header_words(key)) > 1:  # with an order_id, the rows are orders
        return
    for at, span in enumerate(spans):
        is_data = span.other is not None and span.other.is_a(*DATA, "table") and not span.other.weak
        if is_data or span.text.lower() not in section("prose")["entity"]:
            continue
        before = next((near for near in spans[:at][::-1] if near.kind not in ("filler", "all")), Span("stop"))
        after = next((near for near in spans[at + 1 :] if near.kind not in ("filler", "of")), Span("stop"))
        # Counted, or told apart as in "by country", they are not simply the rows.
        if before.kind == "by" and spans[at - 1].kind == "all" and is_word(before.text, "across"):
            yield from (before, span)
        elif before.is_a("function.count", "each", "by", "ask.which", "unknown", "top", "number"):
            continue
        elif after.kind == "column" or is_one_of(before, *SOFT, "padding", "table", "value"):
            yield span
        elif before.kind == "or" and is_one_of(spans[at - 2], "entity", "table"):  # "the film or book"
            yield from (before, span)


def _name_endings(spans: list[Span]) -> Iterator[Span]:
    """The "price" of "High price", and the "degrees" of "180 degrees"."""
    for before, span in pairwise(spans):
        ends_a_name = is_one_of(span, "ending") and _is_named(before) and not names_data(span.other)
        if ends_a_name or (is_one_of(span, "measured_in") and before.kind == "number"):
            yield span


def _guidance(spans: list[Span], text: str) -> Iterator[Span]:
    """A sentence on how to read the result, such as "If p is below 0.05, conclude that it is not normal"."""
    start = 0
    for at, span in enumerate(spans):
        if span.kind == "stop" or at == len(spans) - 1:
            sentence, first = spans[start : at + 1], start
            start = at + 1
            opens = sentence[0].is_a("in.where") and any(
                is_one_of(part, "statistic") for part in sentence[:4]
            )
            if (
                first
                and (opens or any(is_one_of(part, "level") for part in sentence))
                and not any(map(_is_named, sentence))
            ):
                begin, end = sentence[0].start, sentence[-1].end
                yield Span("aside", text=text[begin:end], start=begin, end=end)
