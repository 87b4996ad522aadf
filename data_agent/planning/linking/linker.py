"""Propose every meaning that each stretch of a request could have, and keep the best set that fits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from data_agent.planning.linking.dates import date_span, join_periods
from data_agent.planning.linking.headers import TABLE, Mention, header_index
from data_agent.planning.linking.lexicon import (
    default_terms,
    is_small,
    operations,
    prose,
    spelling,
    spelling_of,
    synonyms,
)
from data_agent.planning.linking.numerals import find_numbers
from data_agent.planning.linking.residue import set_aside_chatter, unlinked
from data_agent.planning.linking.shape import shape_of
from data_agent.planning.linking.spans import SOFT, Option, Span
from data_agent.planning.linking.text import chinese_words, fold, key_of, phrase_key, tokenize
from data_agent.planning.linking.typos import mend
from data_agent.planning.linking.values import Found, value_index
from data_agent.tables.dataset import Dataset

MOST_CHARACTERS = 1000
_LONGEST_PHRASE = 8
_DEEPEST_TERM = 3
_QUOTED = re.compile(r"""(?<![a-z0-9])(['"`])(.{1,120}?)\1(?![a-z0-9])|[「《『](.{1,120}?)[」》』]""")
# Scores are for each token. One phrase beats two that cover the same words.
_PHRASE_BONUS = 0.3
_CUT_WORD, _STRANDED_CHARACTER = -0.1, -1.2


def link(
    request: str,
    dataset: Dataset | None,
    terms: Mapping[str, str] | None = None,
    keywords: Mapping[str, Sequence[str]] | None = None,
) -> list[Span]:
    """The request as spans, in order. `keywords` are the caller's own phrases, by tag."""
    if len(request) > MOST_CHARACTERS:
        return [Span("unknown", "long", text=request[:40], end=len(request))]
    text = request.encode(errors="replace").decode()
    spans = _Linker(text, dataset, terms or {}, keywords or {}, _DEEPEST_TERM).spans()
    join_periods(spans, dataset)
    return set_aside_chatter(spans, dataset)


@lru_cache(maxsize=16)
def _keyword_spellings(keywords: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[str, str]:
    return {spelling_of(phrase): tag for tag, listed in keywords for phrase in listed}


def _introduces(mention: Mention, values: list[Found]) -> bool:
    """Whether a label of the column follows closely, as in "departing from Oslo"."""
    near = (span for start, _, span, _ in values if 0 <= start - mention.end <= 3)
    return any(option.column == mention.option.column for span in near for option in span.options)


class _Linker:
    def __init__(
        self,
        request: str,
        dataset: Dataset | None,
        terms: Mapping[str, str],
        keywords: Mapping[str, Sequence[str]],
        depth: int,
    ) -> None:
        self.request, self.dataset, self.terms, self.depth = request, dataset, terms, depth
        self.keywords = _keyword_spellings(tuple((tag, tuple(listed)) for tag, listed in keywords.items()))
        self.tokens = tokenize(request)
        token_at = {token.start: at for at, token in enumerate(self.tokens)}
        self.chinese = {
            (token_at[start], token_at[start] + end - start): tag
            for start, end, tag in (chinese_words(fold(request)) if dataset else [])
        }
        self.inside_words = {at for start, end in self.chinese for at in range(start + 1, end)}

    def spans(self) -> list[Span]:
        chosen = self._choose(frozenset())
        doubtful = frozenset(
            at for start, end, span in chosen if self._in_doubt(span) for at in range(start, end)
        )
        if doubtful:
            chosen = self._choose(doubtful)
            unknown = frozenset(at for s, e, span in chosen if span.kind == "unknown" for at in range(s, e))
            mended = mend(self.tokens, unknown, self.dataset, self.keywords)
            if mended != self.tokens:
                self.tokens = mended
                chosen = self._choose(doubtful)
        return [part for _, _, span in chosen for part in (span.value if span.kind == "term" else [span])]

    def _in_doubt(self, span: Span) -> bool:
        return span.is_a("unknown", "quoted") or (span.kind == "number" and len(span.text) > 4)

    def _text(self, start: int, end: int) -> str:
        return self.request[self.tokens[start].start : self.tokens[end - 1].end]

    def _choose(self, doubtful: frozenset[int]) -> list[tuple[int, int, Span]]:
        meanings: dict[tuple[int, int], list[tuple[float, Span]]] = defaultdict(list)
        for start, end, span, score in self._candidates(doubtful):
            meanings[start, end].append((score, span))
        # best[n] is the highest total for the first n tokens, and where its last span starts.
        best = {0: (0.0, 0)}
        for start, end in sorted(meanings):
            score = max(score for score, _ in meanings[start, end])
            total = best[start][0] + score * (end - start) + _PHRASE_BONUS * (end - start - 1) * (score > 0.5)
            total += _CUT_WORD * (start in self.inside_words)
            if end not in best or total > best[end][0]:
                best[end] = (total, start)
        chosen, end = [], len(self.tokens)
        while end:
            start = best[end][1]
            chosen.append((start, end, self._settle(start, end, meanings[start, end])))
            end = start
        return chosen[::-1]

    def _settle(self, start: int, end: int, meanings: list[tuple[float, Span]]) -> Span:
        ranked = [span for _, span in sorted(meanings, key=lambda meaning: -meaning[0])]
        offsets = {"start": self.tokens[start].start, "end": self.tokens[end - 1].end}

        def placed(span: Span) -> Span:
            return replace(span, text=self._text(start, end), **offsets)  # type: ignore[arg-type]

        first = ranked[0]
        if first.kind == "term":
            return replace(first, value=[placed(part) for part in first.value])
        others = [span for span in ranked if span.kind not in {first.kind, "unknown", "term", *SOFT}]
        second = first.other or next(iter(others), None)
        if first.kind == "column" and any(span.is_a("filler.neutral", "unknown.drawing") for span in ranked):
            first = replace(
                first, weak=first.options[0].score < (0.85 if self.tokens[start].kind == "han" else 0.97)
            )
        return placed(replace(first, other=second and placed(second)))

    def _candidates(self, doubtful: frozenset[int]) -> Iterator[Found]:
        yield from self._phrases()
        yield from self._numbers()
        yield from self._unlinked()
        if self.dataset is None:
            yield from self._quotations([], [])
            return
        index = value_index(self.dataset)
        values = [
            *index.written(self.request, self.tokens),
            *index.guessed(self.request, self.tokens, doubtful),
        ]
        values = [found for found in values if not found[2].weak or self._whole_words(*found[:2])]
        mentions = header_index(self.dataset).mentions(self.tokens, doubtful)
        named = list(self._columns(self.dataset, [m for m in mentions if m.sure or _introduces(m, values)]))
        yield from named
        yield from self._marked_names(self.dataset)
        yield from (self._weigh_value(found, named) for found in values)
        yield from self._quotations(values, named)

    def _marked_names(self, dataset: Dataset) -> Iterator[Found]:
        """A header with marks in it, written out exactly: "<b>tier</b>", "price ($)", "a, b"."""
        folded = fold(self.request)
        starts = {token.start: at for at, token in enumerate(self.tokens)}
        ends = {token.end: at + 1 for at, token in enumerate(self.tokens)}
        for spelt, name in header_index(dataset).marked.items():
            at = folded.find(spelt)
            while at >= 0:
                if at in starts and at + len(spelt) in ends:
                    yield starts[at], ends[at + len(spelt)], Span("column", options=(Option(name),)), 1.01
                at = folded.find(spelt, at + 1)

    def _unlinked(self) -> Iterator[Found]:
        for start, end in [*self.chinese, *((at, at + 1) for at in range(len(self.tokens)))]:
            stranded = self.tokens[start].kind == "han" and (start, end) not in self.chinese
            part_of_speech = self.chinese.get((start, end), "")
            span = unlinked(self.tokens[start:end], part_of_speech, ends_word=end not in self.inside_words)
            yield start, end, span, _STRANDED_CHARACTER if stranded else 0.0

    def _whole_words(self, start: int, end: int) -> bool:
        edges = (self.tokens[start].text, self.tokens[end - 1].text)
        return self.inside_words.isdisjoint((start, end)) and not any(map(is_small, edges))

    def _phrases(self) -> Iterator[Found]:
        taught = {phrase_key(term): (meaning, 0.9) for term, meaning in default_terms().items()}
        taught |= {phrase_key(term): (meaning, 1.1) for term, meaning in self.terms.items()}
        for start, first in enumerate(self.tokens):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(self.tokens)) + 1):
                words = [token.text for token in self.tokens[start:end]]
                if len(words) > 1 and "-" in (first.text, words[-1]):
                    continue
                spelt, key = spelling(words) or "-", key_of(word for word in words if word != "-")
                if meaning := operations().get(spelt):
                    # The 上 of 上次 is part of a word before it is an operation.
                    inside = end - start == 1 and not self.inside_words.isdisjoint((start, end))
                    # "version number of X" is a header before it is a count.
                    slight = meaning.kind in SOFT or spelt in ("number of", "numbers of")
                    yield start, end, meaning, 0.5 if inside else 0.82 if slight else 0.95
                if tag := self.keywords.get(spelt) or (
                    len(spelt) > 4 and self.keywords.get(spelt.removesuffix("s"))
                ):
                    yield start, end, Span("keyword", tag), 0.97
                if key in prose("rows"):
                    yield start, end, Span("table", "row", weak=True), 0.52
                if key in prose("neutral"):
                    yield start, end, Span("filler", "neutral"), 0.51
                if key in taught and self.depth and (parts := self._expand(key, taught[key][0])):
                    yield start, end, Span("term", value=parts), taught[key][1]

    def _expand(self, key: str, meaning: str) -> list[Span]:
        """The spans that a term stands for, if this table has all that it needs."""
        others = {term: text for term, text in self.terms.items() if phrase_key(term) != key}

        def expand() -> list[Span]:
            parts = _Linker(meaning[:MOST_CHARACTERS], self.dataset, others, {}, self.depth - 1).spans()
            if any(part.kind == "unknown" for part in parts):
                return []
            is_formula = any(part.is_a("operator", "dash") for part in parts)
            return [Span("open", "term"), *parts, Span("close", "term")] if is_formula else parts

        return (
            self.dataset.memo(("term", meaning, self.depth, *others.items()), expand) if self.dataset else []
        )

    def _numbers(self) -> Iterator[Found]:
        for start, end, span in find_numbers(self.tokens):
            # "one" and 一个 are more often articles. They stay as the span's other meaning.
            article = span.value == 1 and span.tag != "ordinal" and self.tokens[start].kind != "number"
            if article and start and self.tokens[start - 1].text == "the":
                continue
            yield start, end, span, 0.53 if article else 0.93
            if article:
                yield start, end, Span("filler"), 0.6
        for at, token in enumerate(self.tokens):
            if token.kind == "date" and (period := date_span(token.text)):
                yield at, at + 1, period, 0.97

    def _columns(self, dataset: Dataset, mentions: list[Mention]) -> Iterator[Found]:
        shape = shape_of(dataset)
        by_place: dict[tuple[int, int], dict[str, Mention]] = defaultdict(dict)
        for mention in sorted(mentions, key=lambda mention: mention.option.score):
            by_place[mention.start, mention.end][mention.option.column] = mention
        for (start, end), found in by_place.items():
            if table := found.pop(TABLE, None):
                key = (Option(shape.key),) if shape.key else ()
                span = Span("table", options=key) if table.names_rows else Span("filler", "topic")
                yield start, end, span, table.option.score
            ranked = sorted(found.values(), key=lambda m: (-m.option.score, shape.position[m.option.column]))
            if not ranked:
                continue
            best = ranked[0].option
            small = all(is_small(token.text) for token in self.tokens[start:end])
            cuts = len(self.inside_words & {start, end})
            if best.score < 0.9 and (cuts == 2 or (cuts and end - start == 1)):
                continue
            # "first" alone is a place in an order before it is a first name.
            operation = spelling(token.text for token in self.tokens[start:end]) in operations()
            score = min(best.score, 0.94) if operation and best.score < 0.985 else best.score
            edges = fold(self._text(start, end)).split()
            ragged = any(word.isascii() and is_small(word) for word in (edges[0], edges[-1]))
            ragged = ragged and key_of(token.text for token in self.tokens[start:end]) not in synonyms()
            if (small or ragged) and best.score < 0.99:
                continue
            if ranked[0].names_rows and shape.names_rows(best.column):
                yield start, end, Span("table", options=(best,)), score
            else:
                options = tuple(mention.option for mention in ranked)
                span = Span(
                    "column",
                    "things" if ranked[0].names_rows else "",
                    options=options,
                    weak=best.score < 0.7 and self.tokens[start].kind == "han",
                )
                # A column called "A" or "On" is meant only where it is written so.
                yield start, end, span, 0.1 if small and self._text(start, end) != best.column else score

    def _weigh_value(self, found: Found, named: list[Found]) -> Found:
        """A label that is also an everyday word needs a sign that it is meant as a label."""
        start, end, span, _ = found
        words, text = [token.text for token in self.tokens[start:end]], self._text(start, end)
        chinese = self.tokens[start].kind == "han"
        numeric = all(token.kind in ("number", "mark", "date") for token in self.tokens[start:end])
        everyday = (
            spelling(words) in operations() or all(map(is_small, words)) or len(text) < (2 if chinese else 3)
        )
        if not everyday and not numeric and key_of(words) not in prose("neutral"):
            return found
        columns = {option.column for option in span.options}
        beside = any(
            (0 <= start - last <= 1 or first == end) and near.kind == "column" and near.column in columns
            for first, last, near, _ in named
        )
        as_written = text == span.value and not text.islower() and start > 0 and not chinese and not numeric
        if not span.tag and (as_written or (beside and not all(map(is_small, words)))):
            return start, end, span, 0.98
        if spelling(words) in operations() or (numeric and len(words) == 1):
            return start, end, span, 0.3
        return start, end, span, 0.3 if span.tag and not chinese else 0.7

    def _quotations(self, values: list[Found], named: list[Found]) -> Iterator[Found]:
        for match in _QUOTED.finditer(fold(self.request)):
            inside = [
                at for at, token in enumerate(self.tokens) if match.start() <= token.start < match.end()
            ]
            if len(inside) < 3:
                continue
            start, end = inside[0], inside[-1] + 1
            text = self.request[match.start() + 1 : match.end() - 1]
            exact = [f[2] for f in values if f[:2] == (start + 1, end - 1) and not f[2].weak]
            exact += [
                f[2] for f in named if f[:2] == (start + 1, end - 1) and f[2].kind == "column" and f[3] > 0.95
            ]
            taught = phrase_key(text) in map(phrase_key, self.terms)
            if not taught and not re.fullmatch(r"[12]\d{3}([-/]\d\d?){0,2}", text):
                yield start, end, Span("quoted", value=text), 1.5
                if exact:
                    yield start, end, exact[0], 1.6
