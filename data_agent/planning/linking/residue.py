"""Judge the words that link to nothing. Each may be a lost condition, unless known to be harmless."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from data_agent.language.text import HAN
from data_agent.planning.linking.headers import header_index
from data_agent.planning.linking.lexicon import prose, similar_keys
from data_agent.planning.linking.shape import Shape, shape_of
from data_agent.planning.linking.spans import SOFT, Span
from data_agent.planning.linking.text import Token, key_of, phrase_key
from data_agent.tables.dataset import Dataset

# Jieba's tags for pronouns, particles, prepositions, conjunctions, adverbs, classifiers and the like.
_GRAMMAR_TAGS = ("r", "u", "y", "e", "o", "p", "c", "d", "q", "k", "zg")
_ASKING = ("ask", "function.count", "sort", "chart", "keyword")
_RESTRICTING = ("only", "not.exclude", "besides", "compare", "bound", "between", "each")


def _is_telling(text: str) -> bool:
    return any(word in text for word in prose("telling"))


def unlinked(tokens: Sequence[Token], part_of_speech: str, ends_word: bool) -> Span:
    """A word with no meaning of its own. A Chinese character cut from its word has no part of speech."""
    text = "".join(token.text for token in tokens)
    if key_of([text]) in prose("drawing"):
        return Span("unknown", "drawing")
    if tokens[0].kind == "mark":
        return Span("unknown" if text in "^≠≈|" else "filler")
    if tokens[0].kind == "han" and not _is_telling(text):
        light = len(text) == 1 and (part_of_speech in ("v", "m") or (not part_of_speech and ends_word))
        if light or part_of_speech.startswith(_GRAMMAR_TAGS):
            return Span("filler")
    return Span("unknown", part_of_speech)


def _clauses(spans: list[Span], *breaks: str) -> Iterator[list[Span]]:
    clause: list[Span] = []
    for span in spans:
        clause.append(span)
        if span.kind in breaks and span.text != "、":
            yield clause
            clause = []
    if clause:
        yield clause


def _aside(span: Span) -> Span:
    if span.kind in SOFT or span.is_a("comma", "stop"):
        return span
    return replace(span, kind="aside", tag="word", other=None)


def _is_background(clause: list[Span], is_register: bool) -> bool:
    """As in 最近我在找工作, before the question itself. Where sums are at stake, it must be about people."""
    text = "".join(span.text for span in clause)
    if not HAN.search(text) or not any(span.is_a("unknown", "degree", "relative") for span in clause):
        return False
    personal = any(word in text for word in prose("personal"))
    restricts = any(span.is_a(*_RESTRICTING) for span in clause)
    return (personal or is_register) and not restricts


def _in_background(span: Span, following: Span | None, dated: bool) -> Span:
    modifies = following is not None and following.is_a("table", "column")
    if span.kind == "unknown" and modifies and _is_telling(span.text):
        return span
    negates = span.kind == "not" and following is not None and following.kind == "value"
    is_label = span.kind == "value" and (
        not span.weak or len(span.text) * 2 >= len(span.value) or span.value.startswith(span.text)
    )
    if negates or is_label or span.kind == "table" or (span.kind == "period" and dated):
        return span
    return replace(span, weak=True, other=None) if span.kind == "column" else _aside(span)


def judge_residue(spans: list[Span], dataset: Dataset | None) -> list[Span]:
    """Mark as `aside` what is said around the question. The answer says which words those were."""
    spans = [
        replace(span, kind="filler", other=None) if _explains_codes(sentence) else span
        for sentence in _clauses(spans, "stop")
        for span in sentence
    ]
    if any(span.is_a("chart", "channel", "axis", "versus", "relation", "distribution") for span in spans):
        spans = [replace(span, kind="filler") if span.is_a("unknown.drawing") else span for span in spans]
    if dataset is None:
        return spans
    shape = shape_of(dataset)
    clauses = list(_clauses(spans, "stop", "comma"))
    asking = [clause for clause in clauses if any(span.is_a(*_ASKING) for span in clause)] or clauses[-1:]
    dated = not shape.is_register and shape.date is not None
    spans, record = [], _record_named(spans, shape)
    for clause in clauses:
        if clause not in asking and _is_background(clause, shape.is_register):
            pairs = zip(clause, [*clause[1:], None], strict=True)
            clause = [_in_background(span, following, dated) for span, following in pairs]
            clause = [_aside(s) if record and s.kind == "value" and s not in record else s for s in clause]
        spans += clause
    return _around_one_record(_common_nouns(spans, shape), shape)


def _common_nouns(spans: list[Span], shape: Shape) -> list[Span]:
    """ "Product" is harmless in passing, but not in "which product". "Films" may be what the rows are."""
    row_noun = header_index(shape.dataset).row_noun
    named = any(row_noun in {thing, *similar_keys(thing)} for thing in prose("things"))
    anonymous = not named and (shape.is_register or not any(map(shape.is_flow, shape.position)))
    asking = (
        ("each", "by.split") if shape.is_register else ("each", "by", "ask.which", "function.count", "top")
    )
    judged = []
    for previous, span in zip([Span("stop"), *spans], spans, strict=False):
        key = phrase_key(span.text) if span.is_a("unknown", "filler.neutral") else ""
        if span.kind == "unknown" and key in prose("things") and anonymous:
            span = replace(span, kind="table", tag="row")
        elif span.kind == "filler" and (
            (key in prose("dimensions") and previous.is_a(*asking))
            or (key in prose("statuses") and not shape.is_register)
        ):
            span = replace(span, kind="unknown", tag="")
        judged.append(span)
    return judged


def _explains_codes(sentence: list[Span]) -> bool:
    """As in "1 stands for yes"."""
    return any(a.is_a("number") and a.value == 1 and b.kind == "meaning" for a, b in pairwise(sentence))


def _record_named(spans: list[Span], shape: Shape) -> list[Span]:
    names = [name for name in shape.labels if shape.is_unique(name)]
    return [span for span in spans if span.kind == "value" and span.column in names and not span.weak]


def _around_one_record(spans: list[Span], shape: Shape) -> list[Span]:
    """Once one record is named, a stray verb cannot change which rows are meant."""
    named = _record_named(spans, shape)
    if not named or not any(span.is_a("column", "ask.when", "ask.where", "ask.who") for span in spans):
        return spans
    compares = ("than", "compare", "not.exclude", "besides", "function", "most")
    if len({span.value for span in named}) > 1 or any(span.is_a(*compares) for span in spans):
        return spans
    kept = []
    for span, following in zip(spans, [*spans[1:], None], strict=True):
        modifies = following is not None and following.kind == "column"
        name = span.tag in ("nr", "ns", "nt", "nz")
        timeless = span.kind == "period" and span.value.unit and shape.is_register
        stray = (
            (span.kind == "unknown" and not modifies and not name)
            or timeless
            or span.is_a("degree", "relative")
        )
        stray = stray or (span.kind == "not" and span.start > named[-1].start)
        kept.append(_aside(span) if stray and HAN.match(span.text) else span)
    return kept
