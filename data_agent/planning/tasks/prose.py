"""Make a wordy request plain, by removing only words that describe what other words already name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import PurePath

from data_agent.language import join_sentences, join_words, say
from data_agent.planning.linking import Span
from data_agent.planning.linking.shape import shape_of
from data_agent.planning.linking.spans import SOFT
from data_agent.planning.linking.text import header_words, phrase_key
from data_agent.planning.tasks.clauses import Clause
from data_agent.planning.tasks.loose_names import LooseName, picks_one, spelled_out
from data_agent.planning.tasks.phrases import is_word, keywords, section
from data_agent.planning.tasks.words import DATA, Words, blank_out, is_one_of, names_data, rewritten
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
_RESTRICTING = ("value", "number", "period", "only", "not", "besides", "compare", "function")
_EXACT = 0.95


@dataclass(frozen=True)
class Plainer:
    clause: Clause
    says: str  # which words were passed over


def plainer(clause: Clause) -> Plainer:
    named = _with_headers(clause)
    plain = _without_descriptions(named.clause)
    return Plainer(plain.clause, join_sentences([named.says, plain.says], clause.language))


def _with_headers(clause: Clause) -> Plainer:
    """Each column that is named loosely is given its header, and the reply says how it was read."""
    spans, text = _words(clause).spans, clause.text
    glossed = [(span.start, span.end) for span in _glosses(spans)]
    exact = [(span.start, span.end) for span in spans if _is_named(span)]

    def is_loose(name: LooseName) -> bool:
        return not any(start < name.end and name.start < end for start, end in glossed) and not any(
            start <= name.start and name.end <= end for start, end in exact
        )

    guessed = list(filter(is_loose, spelled_out(spans, clause.dataset)))
    guessed += _counted_rows(spans, clause.dataset)
    names = [*guessed, *filter(is_loose, _echoes(spans))]
    if not names:
        return Plainer(clause, "")
    says = (
        say(
            "tasks.read_as",
            clause.language,
            words=say("tasks.quoted", clause.language, text=text[name.start : name.end]),
            column=name.wording.replace('"', "") if name.column else say("tasks.rows", clause.language),
        )
        for name in guessed
    )
    headed = rewritten(text, {(name.start, name.end, name.wording) for name in names})
    return Plainer(clause.reworded(headed), join_sentences(dict.fromkeys(says), clause.language))


def _without_descriptions(clause: Clause) -> Plainer:
    spans = [
        span.other if span.other and span.other.kind == "column" and span.is_a("axis") else span
        for span in _words(clause).spans
    ]
    described = [*_glosses(spans), *_column_phrases(spans), *_table_phrases(spans), *_name_endings(spans)]
    passed = list(_row_nouns(spans, clause.dataset))
    padding = [s for s in spans if is_one_of(s, "heading") or (is_one_of(s, "padding") and not _is_data(s))]
    return _without(clause, [*described, *padding], passed)


def without_remarks(clause: Clause) -> Plainer:
    """Without words that would be misread, such as the 0.05 of "if p is below 0.05..." as a condition."""
    if clause.language != "en":
        return Plainer(clause, "")
    clause = _with_plain_table_name(clause)
    spans = _words(clause).spans
    rows = [(span.start, span.end, "rows") for span in _mistaken_for_columns(spans, clause.dataset)]
    if changes := [*rows, *_both_sides(spans)]:
        clause = clause.reworded(rewritten(clause.text, changes))
        spans = _words(clause).spans
    remarks = [span for span in spans if is_one_of(span, "remark") and not _is_data(span)]
    return _without(clause, remarks, list(_guidance(spans, clause.text)))


def _with_plain_table_name(clause: Clause) -> Clause:
    """In "the mean in sales.csv", the file's name neither ends a sentence nor asks for an export."""
    stem = re.escape(PurePath(clause.dataset.name).stem)
    lead = rf"(?i)\b({'|'.join(section('signs')['source'])}) (?:the )?"
    file = rf"""["'`]?{stem}\.(?:csv|tsv|xlsx?|json|parquet)\b["'`]?(?: file| dataset)?"""
    text = re.sub(lead + file, r"\1 the dataset", clause.text)
    return clause if text == clause.text else clause.reworded(text)


def _both_sides(spans: list[Span]) -> Iterator[tuple[int, int, str]]:
    """As in "between members and non-members", which is a split by one column and leaves no row out."""
    solid = [span for span in spans if span.kind != "dash"]
    for at in range(len(solid) - 4):
        lead, one, joint, negation, other = solid[at : at + 5]
        is_pair = one.kind == other.kind == "column" and one.column == other.column
        if is_pair and lead.is_a("between", "in") and joint.is_a("and", "versus") and negation.kind == "not":
            yield lead.start, other.end, f'by "{one.column}"'


def _is_data(span: Span) -> bool:
    return span.other is not None and names_data(span.other)


def _mistaken_for_columns(spans: list[Span], dataset: Dataset) -> Iterator[Span]:
    """Where a request also names a measure, "storms" are the rows, although one column is storm_category."""
    for at, span in enumerate(spans):
        other = span.other
        if not (is_one_of(span, "entity") and other and other.kind == "column") or names_data(other):
            continue
        column = dataset.column(other.column)
        counts_them = column.nature == "flow" or header_words(column.name)[-1][:4] == span.text.lower()[:4]
        beside = [*spans[max(at - 1, 0) : at], *spans[at + 1 : at + 2]]
        stands_alone = not any(near.is_a("unknown", "column", "function.mean") for near in beside)
        if column.role == "measure" and stands_alone and not counts_them and any(map(names_data, spans)):
            yield span


def _words(clause: Clause) -> Words:
    known = keywords(("derive", "gaps", "layout"), ("prose", "references"))
    words = Words(clause.text, clause.dataset, clause.language, known, clause.terms)
    # Beside a chart's words, "class" is taken to be about the drawing, though it may name a column.
    words.spans = [replace(s, kind="unknown") if s.is_a("filler.drawing") else s for s in words.spans]
    return words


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


def _is_amount(span: Span) -> bool:
    return span.kind == "column" and names_data(span)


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


def _echoes(spans: list[Span]) -> Iterator[LooseName]:
    """After "the air pressure (BARO)", "the pressure" is that column too."""
    meanings: dict[str, set[str]] = defaultdict(set)
    for at, span in enumerate(spans):
        closes = at > 2 and span.kind == "close" and spans[at - 2].kind == "open"
        if closes and _is_named(spans[at - 1]) and spans[at - 3].kind == "unknown":
            described = [part for part in _description(spans[: at - 2]) if part.kind == "unknown"][::-1]
            for first in range(len(described)):
                meanings[phrase_key(" ".join(p.text for p in described[first:]))].add(spans[at - 1].column)
        if span.kind == "unknown" and not picks_one(spans[:at]):
            run = list(takewhile(lambda part: part.kind == "unknown", spans[at:]))
            columns = meanings.get(phrase_key(" ".join(part.text for part in run)), set())
            if len(columns) == 1:
                yield LooseName(span.start, run[-1].end, next(iter(columns)))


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


def _entities(spans: list[Span], dataset: Dataset) -> Iterator[tuple[int, Span, Span]]:
    """Each common name for a row that is no column or label here, with its place and the word before it."""
    key = shape_of(dataset).key
    if key and len(header_words(key)) > 1:  # with an order_id, the rows are orders
        return
    for at, span in enumerate(spans):
        is_data = span.other is not None and span.other.is_a(*DATA, "table") and not span.other.weak
        if not is_data and span.text.lower() in section("prose")["entity"]:
            before = (near for near in spans[:at][::-1] if near.kind not in ("filler", "all"))
            yield at, span, next(before, Span("stop"))


def _counted_rows(spans: list[Span], dataset: Dataset) -> Iterator[LooseName]:
    """As in "how many patients have no age". In a table with dates, one patient may have many rows."""
    for at, span, before in _entities(spans, dataset):
        is_share = any(near.kind == "share" for near in spans[max(at - 4, 0) : at]) and before.kind == "of"
        is_count = before.is_a("function.count") and shape_of(dataset).date is None
        if (is_share or is_count) and any(map(names_data, spans[at:])):
            yield LooseName(span.start, span.end, None)


def _row_nouns(spans: list[Span], dataset: Dataset) -> Iterator[Span]:
    """In "the mean age of the passengers", where nothing in the table says what else a row could be."""
    for at, span, before in _entities(spans, dataset):
        after = next((near for near in spans[at + 1 :] if near.kind not in ("filler", "of")), Span("stop"))
        # Counted, or told apart as in "by country", they are not simply the rows.
        if before.kind == "by" and spans[at - 1].kind == "all" and is_word(before.text, "across"):
            yield from (before, span)
        elif before.kind == "number" and spans[at - 2].is_a("compare.=="):  # "grade = 2 students"
            yield span
        elif before.is_a("function.count", "each", "by", "ask.which", "unknown", "top", "number"):
            continue
        elif after.kind == "column" or is_one_of(before, *SOFT, "padding", "table", "value"):
            yield span
        elif before.kind == "or" and is_one_of(spans[at - 2], "entity", "table"):  # "the film or book"
            yield from (before, span)


def _name_endings(spans: list[Span]) -> Iterator[Span]:
    """The "price" of "High price", and the "degrees" of "180 degrees"."""
    for before, span in pairwise(spans):
        ends_a_name = is_one_of(span, "ending") and _is_amount(before) and not names_data(span.other)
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
                is_one_of(part, "statistic") for part in sentence[:6]
            )
            on_the_test = opens or any(is_one_of(part, "level") for part in sentence)
            restricts = any(part.is_a(*_RESTRICTING) for part in sentence)
            comments = is_one_of(sentence[0], "commentary") and not restricts
            if first and (comments or (on_the_test and not any(map(_is_named, sentence)))):
                begin, end = sentence[0].start, sentence[-1].end
                yield Span("aside", text=text[begin:end], start=begin, end=end)
