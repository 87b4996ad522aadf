"""Propose every meaning that each stretch of a request could have, and keep the best set that fits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from data_agent.planning.linking.dates import date_span, join_periods
from data_agent.planning.linking.headers import header_index
from data_agent.planning.linking.lexicon import default_terms, operations, prose, spelling, spelling_of
from data_agent.planning.linking.numerals import find_numbers
from data_agent.planning.linking.residue import judge_residue, unlinked
from data_agent.planning.linking.shape import shape_of
from data_agent.planning.linking.spans import SOFT, Option, Span
from data_agent.planning.linking.text import fold, key_of, phrase_key
from data_agent.planning.linking.typos import mend
from data_agent.planning.linking.values import Found, value_index
from data_agent.planning.linking.weights import Sentence, column_candidates, label_candidates
from data_agent.tables.dataset import Dataset

MOST_CHARACTERS = 1000
_LONGEST_PHRASE = 8
_DEEPEST_TERM = 3
_QUOTED = re.compile(r"""(?<![a-z0-9])(['"`])(.{1,120}?)\1(?![a-z0-9])|[「《『](.{1,120}?)[」》』]""")

# What each token of a span scores, on a scale where a column's exact name is 1 and an unknown word is 0.
_QUOTATION, _TAUGHT_TERM, _KEYWORD, _DATE, _OPERATION, _NUMBER, _USUAL_TERM = (
    1.5,
    1.1,
    0.97,
    0.97,
    0.95,
    0.93,
    0.9,
)
_SMALL_WORD, _ARTICLE, _ROW_NOUN, _NEUTRAL, _PART_OF_WORD = 0.82, 0.6, 0.52, 0.51, 0.5
# One phrase beats two that cover the same words, and a Chinese word is best kept whole.
_PHRASE_BONUS, _CUT_WORD, _STRANDED_CHARACTER = 0.3, -0.1, -1.2

Chosen = list[tuple[int, int, Span]]


def link(
    request: str,
    dataset: Dataset | None,
    terms: Mapping[str, str] | None = None,
    keywords: Mapping[str, Sequence[str]] | None = None,
) -> list[Span]:
    """The request as spans, in order. `keywords` are the caller's own phrases, by tag."""
    if len(request) > MOST_CHARACTERS:
        return [Span("unknown", "long", text=request[:40], end=len(request))]
    sentence = Sentence.of(request.encode(errors="replace").decode(), segmented=dataset is not None)
    own = _keyword_spellings(tuple((tag, tuple(listed)) for tag, listed in (keywords or {}).items()))
    spans = _Linker(sentence, dataset, terms or {}, own, _DEEPEST_TERM).spans()
    join_periods(spans, dataset)
    return judge_residue(spans, dataset)


@lru_cache(maxsize=16)
def _keyword_spellings(keywords: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[str, str]:
    return {spelling_of(phrase): tag for tag, listed in keywords for phrase in listed}


def _places(chosen: Chosen, *kinds: str) -> frozenset[int]:
    return frozenset(at for start, end, span in chosen if span.is_a(*kinds) for at in range(start, end))


@dataclass
class _Linker:
    sentence: Sentence
    dataset: Dataset | None
    terms: Mapping[str, str]
    keywords: Mapping[str, str]
    depth: int  # of terms defined by other terms

    def spans(self) -> list[Span]:
        """Slower and looser matching is tried only on the words that plain matching leaves."""
        chosen = self._choose(frozenset())
        long_numbers = [found for found in chosen if len(found[2].text) > 4]  # they may be codes
        if doubtful := _places(chosen, "unknown", "quoted") | _places(long_numbers, "number"):
            chosen = self._choose(doubtful)
            mended = mend(self.sentence.tokens, _places(chosen, "unknown"), self.dataset, self.keywords)
            if mended != self.sentence.tokens:
                self.sentence.tokens = mended
                chosen = self._choose(doubtful)
        return [part for _, _, span in chosen for part in (span.value if span.kind == "term" else [span])]

    def _choose(self, doubtful: frozenset[int]) -> Chosen:
        meanings: dict[tuple[int, int], list[tuple[float, Span]]] = defaultdict(list)
        for start, end, span, score in self._candidates(doubtful):
            meanings[start, end].append((score, span))
        # best[n] is the highest total for the first n tokens, and where its last span starts.
        best = {0: (0.0, 0)}
        for start, end in sorted(meanings):
            score = max(score for score, _ in meanings[start, end])
            bonus = _PHRASE_BONUS * (end - start - 1) if score > _PART_OF_WORD else 0
            total = best[start][0] + score * (end - start) + bonus + _CUT_WORD * self.sentence.cuts(start)
            if end not in best or total > best[end][0]:
                best[end] = (total, start)
        chosen, end = [], len(self.sentence.tokens)
        while end:
            start = best[end][1]
            ranked = [span for _, span in sorted(meanings[start, end], key=lambda meaning: -meaning[0])]
            chosen.append((start, end, self._settle(start, end, ranked)))
            end = start
        return chosen[::-1]

    def _settle(self, start: int, end: int, ranked: list[Span]) -> Span:
        """The best meaning in its place, with the next best of another kind as its `other`."""
        tokens, text, first = self.sentence.tokens, self.sentence.text(start, end), ranked[0]

        def placed(span: Span) -> Span:
            return replace(span, text=text, start=tokens[start].start, end=tokens[end - 1].end)

        if first.kind == "term":
            return replace(first, value=[placed(part) for part in first.value])
        if first.kind == "column" and any(span.is_a("filler.neutral", "unknown.drawing") for span in ranked):
            first = replace(
                first, weak=first.options[0].score < (0.85 if tokens[start].kind == "han" else 0.97)
            )
        second = first.other or next(
            (s for s in ranked if not s.is_a(first.kind, "unknown", "term", *SOFT)), None
        )
        return placed(replace(first, other=second and placed(second)))

    def _candidates(self, doubtful: frozenset[int]) -> Iterator[Found]:
        sentence, named = self.sentence, []
        yield from self._phrases()
        yield from self._numbers()
        yield from self._unlinked()
        if self.dataset:
            index, words = value_index(self.dataset), (sentence.request, sentence.tokens)
            values = [*index.written(*words), *index.guessed(*words, doubtful)]
            mentions = header_index(self.dataset).mentions(sentence.tokens, doubtful)
            columns = [*column_candidates(sentence, shape_of(self.dataset), mentions, values)]
            named = [
                *label_candidates(sentence, values, columns),
                *columns,
                *self._marked_names(self.dataset),
            ]
        yield from named
        yield from self._quotations(named)

    def _marked_names(self, dataset: Dataset) -> Iterator[Found]:
        """A header with marks in it, written out exactly: "<b>tier</b>", "price ($)", "a, b"."""
        folded = fold(self.sentence.request)
        starts = {token.start: at for at, token in enumerate(self.sentence.tokens)}
        ends = {token.end: at + 1 for at, token in enumerate(self.sentence.tokens)}
        for spelt, name in header_index(dataset).marked.items():
            for match in re.finditer(re.escape(spelt), folded) if spelt in folded else ():
                if match.start() in starts and match.end() in ends:
                    yield (
                        starts[match.start()],
                        ends[match.end()],
                        Span("column", options=(Option(name),)),
                        1.01,
                    )

    def _unlinked(self) -> Iterator[Found]:
        tokens, chinese = self.sentence.tokens, self.sentence.chinese
        for start, end in [*chinese, *((at, at + 1) for at in range(len(tokens)))]:
            stranded = tokens[start].kind == "han" and (start, end) not in chinese
            span = unlinked(
                tokens[start:end], chinese.get((start, end), ""), ends_word=not self.sentence.cuts(end)
            )
            yield start, end, span, _STRANDED_CHARACTER if stranded else 0.0

    def _phrases(self) -> Iterator[Found]:
        taught = {key: (meaning, _USUAL_TERM) for key, meaning in default_terms().items()}
        taught |= {phrase_key(term): (meaning, _TAUGHT_TERM) for term, meaning in self.terms.items()}
        size = len(self.sentence.tokens)
        for start in range(size):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, size) + 1):
                words = self.sentence.words(start, end)
                if len(words) > 1 and "-" in (words[0], words[-1]):
                    continue
                spelt, key = spelling(words) or "-", key_of(word for word in words if word != "-")
                if meaning := operations().get(spelt):
                    yield start, end, meaning, self._operation_score(start, end, meaning)
                if tag := self.keywords.get(spelt) or self.keywords.get(
                    spelt[:4] + spelt[4:].removesuffix("s")
                ):
                    yield start, end, Span("keyword", tag), _KEYWORD
                if key in prose("rows"):
                    yield start, end, Span("table", "row", weak=True), _ROW_NOUN
                if key in prose("neutral"):
                    yield start, end, Span("filler", "neutral"), _NEUTRAL
                if key in taught and self.depth and (parts := self._expand(key, taught[key][0])):
                    yield start, end, Span("term", value=parts), taught[key][1]

    def _operation_score(self, start: int, end: int, meaning: Span) -> float:
        if end - start == 1 and self.sentence.cuts(start, end):  # the 上 of 上次
            return _PART_OF_WORD
        previous = operations().get(self.sentence.tokens[start - 1].text) if start else None
        if (
            meaning.kind == "sort" and previous and previous.is_a("each", "most", "top")
        ):  # "per order by region"
            return _PART_OF_WORD
        # In "version number of X", "number" ends a header before it starts a count.
        counts = (
            meaning.is_a("function.count")
            and not meaning.value
            and self.sentence.tokens[start].kind == "word"
        )
        return _SMALL_WORD if meaning.kind in SOFT or (counts and end - start == 2) else _OPERATION

    def _expand(self, key: str, meaning: str) -> list[Span]:
        """The spans that a term stands for, if this table has all that it needs."""
        others = {term: text for term, text in self.terms.items() if phrase_key(term) != key}

        def expand() -> list[Span]:
            sentence = Sentence.of(meaning[:MOST_CHARACTERS], segmented=True)
            parts = _Linker(sentence, self.dataset, others, {}, self.depth - 1).spans()
            if any(part.kind == "unknown" for part in parts) or len(parts) > _LONGEST_PHRASE**2:
                return []
            is_formula = any(part.is_a("operator", "dash") for part in parts)
            return [Span("open", "term"), *parts, Span("close", "term")] if is_formula else parts

        return (
            self.dataset.memo(("term", meaning, self.depth, *others.items()), expand) if self.dataset else []
        )

    def _numbers(self) -> Iterator[Found]:
        tokens = self.sentence.tokens
        for start, end, span in find_numbers(tokens):
            if span.value != 1 or span.tag == "ordinal" or any(t.kind == "number" for t in tokens[start:end]):
                yield start, end, span, _NUMBER
            elif not start or tokens[start - 1].text != "the":
                # "One" and 一个 are more often articles. The number stays as their other meaning.
                yield start, end, Span("filler"), _ARTICLE
                yield start, end, span, _ROW_NOUN
        for at, token in enumerate(tokens):
            if token.kind == "date" and (period := date_span(token.text)):
                yield at, at + 1, period, _DATE

    def _quotations(self, named: list[Found]) -> Iterator[Found]:
        """What is quoted is one span: a label or a column if it is exactly that, and otherwise text."""
        request, tokens = self.sentence.request, self.sentence.tokens
        for match in _QUOTED.finditer(fold(request)):
            inside = [at for at, token in enumerate(tokens) if match.start() <= token.start < match.end()]
            text = request[match.start() + 1 : match.end() - 1]
            is_term = phrase_key(text) in map(phrase_key, self.terms)
            if len(inside) < 3 or is_term or re.fullmatch(r"[12]\d{3}([-/]\d\d?){0,2}", text):
                continue
            start, end = inside[0], inside[-1] + 1
            yield start, end, Span("quoted", value=text), _QUOTATION
            for first, last, span, score in named:
                exact = (
                    not span.weak if span.kind == "value" else span.kind == "column" and score > _OPERATION
                )
                if exact and (first, last) == (start + 1, end - 1):
                    yield start, end, span, _QUOTATION + 0.1
                    break
