"""Judge the words that link to nothing. A word counts as a lost condition unless it is known to be harmless."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from data_agent.planning.linking.lexicon import prose
from data_agent.planning.linking.shape import shape_of
from data_agent.planning.linking.spans import SOFT, Span
from data_agent.planning.linking.text import HAN, Token, key_of
from data_agent.tables.dataset import Dataset

# Jieba's tags for pronouns, particles, prepositions, conjunctions, adverbs, classifiers and the like.
_GRAMMAR_TAGS = frozenset("r rr rz u uj ul uz ug uv ud y e o p c d q f k zg".split())
_ASKING = ("ask", "function.count", "sort", "chart", "keyword")
_RESTRICTING = ("only", "not.exclude", "besides", "compare", "bound", "between", "text", "each")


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
        if light or part_of_speech in _GRAMMAR_TAGS:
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
    return span if span.kind in SOFT or span.kind in ("comma", "stop") else replace(span, kind="aside", tag="word" * (span.kind == "unknown"), other=None)


def _is_background(clause: list[Span]) -> bool:
    """As in 最近我在找工作, before the question itself."""
    text = "".join(span.text for span in clause)
    wordy = len(text) > 10 and sum(span.kind == "unknown" for span in clause) > 1
    chatty = wordy or any(word in text for word in prose("personal"))
    return bool(HAN.search(text)) and chatty and not any(span.is_a(*_RESTRICTING) for span in clause)


def _in_background(span: Span, following: Span | None) -> Span:
    modifies = following is not None and following.is_a("table", "column", "of")
    if span.kind == "unknown" and modifies and _is_telling(span.text):
        return span
    if span.kind == "table" or (span.kind == "value" and not span.weak):
        return span
    return replace(span, weak=True, other=None) if span.kind == "column" else _aside(span)


def set_aside_chatter(spans: list[Span], dataset: Dataset | None) -> list[Span]:
    """Mark as `aside` what is said around the question. The answer says which words those were."""
    spans = [
        _aside(span) if _explains_codes(sentence) else span
        for sentence in _clauses(spans, "stop")
        for span in sentence
    ]
    clauses = list(_clauses(spans, "stop", "comma"))
    asking = [clause for clause in clauses if any(span.is_a(*_ASKING) for span in clause)] or clauses[-1:]
    spans = []
    for clause in clauses:
        if clause not in asking and _is_background(clause):
            clause = [_in_background(*pair) for pair in zip(clause, [*clause[1:], None], strict=True)]
        spans += clause
    if any(span.is_a("chart", "channel", "axis") for span in spans):
        spans = [replace(span, kind="filler") if span.is_a("unknown.drawing") else span for span in spans]
    return _around_one_record(spans, dataset) if dataset else spans


def _explains_codes(sentence: list[Span]) -> bool:
    """As in "1 stands for yes"."""
    pairs = zip(sentence, sentence[1:], strict=False)
    return any(a.is_a("number") and a.value == 1 and b.kind == "meaning" for a, b in pairs)


def _around_one_record(spans: list[Span], dataset: Dataset) -> list[Span]:
    """Once one record is named, a stray verb cannot change which rows are meant."""
    shape = shape_of(dataset)
    named = [s for s in spans if s.kind == "value" and s.column in shape.labels and shape.is_unique(s.column)]
    if not named or not any(span.is_a("column", "ask.when", "ask.where", "ask.who") for span in spans):
        return spans
    kept = []
    for span, following in zip(spans, [*spans[1:], None], strict=True):
        modifies = following is not None and following.kind == "column"
        name = span.tag in ("nr", "ns", "nt", "nz") or not HAN.match(span.text)
        kept.append(_aside(span) if span.kind == "unknown" and not modifies and not name else span)
    return kept
