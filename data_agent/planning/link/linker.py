"""Propose every meaning that each stretch of a request could have, and keep those that could fit."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from data_agent.glossary import senses
from data_agent.planning.link.calendars import with_calendars
from data_agent.planning.link.columns import column_index
from data_agent.planning.link.date_words import date_span
from data_agent.planning.link.dates import join_periods
from data_agent.planning.link.lexicon import operations, spelling, spelling_of, unit_sizes, word_class
from data_agent.planning.link.meanings import meaning_index
from data_agent.planning.link.numerals import find_numbers
from data_agent.planning.link.placing import is_misplaced, is_strained
from data_agent.planning.link.sentence import Sentence
from data_agent.planning.link.spans import SOFT, Found, Option, Span, overlaps
from data_agent.planning.link.text import fold, key_of, phrase_key
from data_agent.planning.link.typos import mend
from data_agent.planning.link.values import value_mentions
from data_agent.tables.dataset import Dataset

MOST_CHARACTERS = 1000
_LONGEST_PHRASE = 8
_DEEPEST_TERM = 3
_QUOTED = re.compile(r"""(?<![a-z0-9])(['"`])(.{1,120}?)\1(?![a-z0-9])|[「《『](.{1,120}?)[」》』]""")
# What each token of a span scores, on a scale where a column's exact name is 1 and an unknown word is 0.
_SCORES = {
    "quoted": 1.5, "term": 1.1, "keyword": 0.97, "date": 0.97, "operation": 0.95, "number": 0.93,
    "small": 0.82, "article": 0.6, "unit": 0.58, "light": 0.51, "cut": 0.5, "stranded": -1.2,
}  # fmt: skip
# One phrase beats two that cover the same words, and a Chinese word is best kept whole.
_PHRASE_BONUS, _CUT_WORD = 0.3, -0.1
_PLAIN = 0.84  # the least score of a meaning that needs no stretch
_PLAUSIBLE = 1.0  # how far below the best linking of the whole request a meaning may lead
_GRAMMAR_TAGS = ("u", "y", "p", "c", "e", "o", "r", "q", "f", "d", "x")

Meanings = dict[tuple[int, int], list[Span]]


@dataclass(frozen=True)
class Lattice:
    text: str
    words: list[Span]  # the likeliest meaning of each stretch, in order
    senses: list[Span]  # those, and every other meaning that could fit; they overlap


def link(
    request: str,
    dataset: Dataset | None,
    terms: Mapping[str, str] | None = None,
    keywords: Mapping[str, Sequence[str]] | None = None,
    year_start: int = 1,
) -> Lattice:
    """`keywords` are the caller's own phrases, by tag. `year_start` is that of the question before."""
    if len(request) > MOST_CHARACTERS:
        whole = [Span("unknown", "long", text=request[:40], end=len(request), score=0)]
        return Lattice(request, whole, whole)
    own = _keyword_spellings(tuple((tag, tuple(listed)) for tag, listed in (keywords or {}).items()))
    sentence = Sentence.of(request.encode(errors="replace").decode(), segmented=dataset is not None)
    return _Linker(sentence, dataset, terms or {}, own, _DEEPEST_TERM, year_start).lattice()


@lru_cache(maxsize=16)
def _keyword_spellings(keywords: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[str, str]:
    return {spelling_of(phrase): tag for tag, listed in keywords for phrase in listed}


@dataclass
class _Linker:
    sentence: Sentence
    dataset: Dataset | None
    terms: Mapping[str, str]
    keywords: Mapping[str, str]
    depth: int  # of terms defined by other terms
    year_start: int = 1

    def lattice(self) -> Lattice:
        """Slower and looser matching is tried only on the words that plain matching leaves."""
        meanings = self._meanings(frozenset())
        typed = self.sentence.tokens
        if doubtful := self._unexplained(meanings, 0.7):
            meanings = self._meanings(doubtful)
            self.sentence.tokens = mend(typed, self._unexplained(meanings, 0.3), self.dataset, self.keywords)
            if self.sentence.tokens != typed:
                meanings = self._meanings(doubtful)
        path, plausible = self._paths(meanings)
        placed = {
            (start, end): [
                self._placed(span, start, end, typed[start:end] != self.sentence.tokens[start:end])
                for span in meanings[start, end]
                if span.kind != "unknown" or span is meanings[start, end][0] or meanings[start, end][0].weak
            ]
            for start, end in plausible
        }
        words = [_with_second(placed[place]) for place in path]
        join_periods(words, self.dataset)
        joined = [word for word in words if word.kind == "period" or word.is_a("unknown.date")]
        others = [span for spans in placed.values() for span in spans]
        return Lattice(self.sentence.request, words, [*joined, *_beside(others, joined)])

    def _unexplained(self, meanings: Meanings, below: float) -> frozenset[int]:
        def is_unexplained(span: Span, start: int, end: int) -> bool:
            code = span.kind == "number" and len(self.sentence.text(start, end)) > 4
            slight = (
                span.score < below and span.kind not in SOFT and not span.is_a("unknown.verb", "unknown.noun")
            )
            stray = span.score < 0.7 and self.sentence.tokens[start].kind == "han" and end - start == 1
            clipped = span.how == "abbreviation" and span.score < 0.7
            return slight or stray or clipped or (below > 0.5 and (code or span.is_a("quoted", "unknown")))

        places = (place for place in self._paths(meanings)[0] if is_unexplained(meanings[place][0], *place))
        return frozenset(at for start, end in places for at in range(start, end))

    def _paths(self, meanings: Meanings) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """The stretches of the best linking, and those of any that comes close."""
        size, gains = len(self.sentence.tokens), {}
        for (start, end), (best, *_) in sorted(meanings.items()):
            bonus = _PHRASE_BONUS * (end - start - 1) if best.score > _SCORES["cut"] else 0
            gains[start, end] = best.score * (end - start) + bonus + _CUT_WORD * self.sentence.cuts(start)
        before: dict[int, tuple[float, int]] = {0: (0.0, 0)}
        for (start, end), gain in gains.items():
            if end not in before or before[start][0] + gain > before[end][0]:
                before[end] = (before[start][0] + gain, start)
        after = {size: 0.0}
        for (start, end), gain in reversed(gains.items()):
            after[start] = max(after.get(start, -1e9), after[end] + gain)
        path, end = [], size
        while end:
            path.append((before[end][1], end))
            end = before[end][1]
        least = before[size][0] - _PLAUSIBLE
        return path[::-1], [
            (s, e) for (s, e), gain in gains.items() if before[s][0] + gain + after[e] >= least
        ]

    def _placed(self, span: Span, start: int, end: int, mended: bool) -> Span:
        first, last = self.sentence.tokens[start], self.sentence.tokens[end - 1]
        how = "typo" if mended else "cut" if self.sentence.cuts(start, end) and end - start == 1 else span.how
        return replace(span, text=self.sentence.text(start, end), start=first.start, end=last.end, how=how)

    def _meanings(self, doubtful: frozenset[int]) -> Meanings:
        named: list[Found] = []
        if self.dataset:
            named += column_index(self.dataset).mentions(self.sentence, doubtful)
            named += value_mentions(self.dataset, self.sentence, doubtful)
            meant = meaning_index(self.dataset).mentions(self.sentence)
            named += (found for found in meant if not self._averages_rows(*found))
        meanings: Meanings = defaultdict(list)
        found = [*self._phrases(), *self._numbers(), *named, *self._quotations(named), *self._unknown()]
        for start, end, span in with_calendars(found, self.sentence, self.dataset, self.year_start):
            meanings[start, end].append(span)
        return {
            place: self._contenders(spans, self.sentence.text(*place)) for place, spans in meanings.items()
        }

    def _contenders(self, spans: list[Span], text: str) -> list[Span]:
        """Best first, less the far-fetched meanings of words that have a plain one."""
        spans = sorted(spans, key=lambda span: -span.score)
        # A file is as often named after one of its columns as after its rows.
        names_its_column = any(
            s.kind == "column" and s.score > (0.75 if self._is_a_figure(s.column) or s.tag else 0.9)
            for s in spans
        )
        names_its_column = names_its_column or any(s.kind == "metric" and s.score > 0.8 for s in spans)
        spans = [
            span for span in spans if not (names_its_column and span.kind == "table" and span.how == "title")
        ]
        best = spans[0]
        names_rows = any(span.kind == "table" and span.score >= _PLAIN for span in spans)

        names_a_column = any(span.kind == "column" and span.score >= _PLAIN for span in spans)
        picks_rows = any(
            s.score >= _PLAIN and (s.kind == "value" or (s.kind == "event" and s.value.when)) for s in spans
        )
        is_done = text.lower().endswith("ed")
        is_a_name = text.istitle() and not self.sentence.request.startswith(text) and " " not in text
        is_a_label = any(span.kind == "value" and span.how != "part" for span in spans)

        def is_far_fetched(span: Span) -> bool:
            if span.how == "near" or (span.how == "narrower" and span.kind == "column"):
                return is_a_label or (best.score >= _PLAIN and not best.is_a(*SOFT))
            if (
                span.kind == "column" and span.how == "verb" and picks_rows
            ):  # "open" tickets, not when they opened
                return not (self._is_a_figure(span.column) or is_done)
            if span.kind == "table" and picks_rows:  # "refunds" are not all of orders_and_refunds.csv
                return span.how in ("title", "other", "unnamed", "narrower", "party")
            if span.kind == "table" and span.score < 0 and is_a_label:  # "outages" are one kind of ticket
                return True
            if span.kind == "table":
                return (
                    span.how in ("any", "other", "unnamed")
                    and best.kind == "column"
                    and best.score > (0.99 if span.score > 0 else _PLAIN)
                )
            if span.kind == "metric":  # another name for one amount is no match for the header of a second
                headed = (
                    s.column for s in spans if s.kind == "column" and s.how == "written" and s.score > 0.98
                )
                return span.value.additive and any(
                    self._adds_up(n) and n not in span.value.columns for n in headed
                )
            if span.kind == "difference":  # "Delta" may be a firm
                return is_a_name and any(other.kind == "value" for other in spans)
            if span.kind == "size":
                return best.kind == "every"
            if not span.is_a("column", "value") or span.how == "written" or span is best:
                return False
            if best.kind == "function" and span.how in ("part", "aside"):  # "average" is not the avg_price
                return True
            if span.kind == "value" and span.how in ("part", "implied") and names_a_column:
                return True
            if names_rows:  # "orders" are the rows, and not the order_type
                return span.how in ("part", "aside") or span.kind == "value"
            is_a_period = (
                best.is_a("every", "days", "day_part") and span.kind == "value" and span.how != "part"
            )
            return best.score >= _PLAIN and span.score < 0.66 and not (best.is_a(*SOFT) or is_a_period)

        return [span for span in spans if not is_far_fetched(span)] or spans[:1]

    def _averages_rows(self, start: int, end: int, span: Span) -> bool:
        """ "Average orders" is how many there are, and "average order" how large one is."""
        first, *rest = self.sentence.words(start, end)
        is_a_mean = any(word.is_a("function.mean") for word in operations().get(first, ()))
        return (
            span.kind == "metric" and is_a_mean and bool(self.dataset and rest == [self.dataset.card.rows.en])
        )

    def _adds_up(self, name: str) -> bool:
        return self.dataset is not None and self.dataset.column(name).nature == "flow"

    def _is_a_figure(self, name: str) -> bool:
        return self.dataset is not None and self.dataset.column(name).role == "measure"

    def _unknown(self) -> Iterator[Found]:
        """Each word as one with no meaning here. Its tag says what kind of word it is, if known."""
        tokens, chinese = self.sentence.tokens, self.sentence.chinese
        for start, end in dict.fromkeys([*chinese, *((at, at + 1) for at in range(len(tokens)))]):
            words, speech = tuple(self.sentence.words(start, end)), chinese.get((start, end), "")
            parts = {sense.part for sense in senses(words)}
            tag = "noun" if parts - {"verb", "header"} else "verb" if "verb" in parts else speech
            stranded = tokens[start].kind == "han" and (start, end) not in chinese
            is_grammar = (
                speech.startswith(_GRAMMAR_TAGS) and not parts and key_of(words) not in word_class("telling")
            )
            is_mark = tokens[start].kind == "mark" and words[0] not in "^≠≈|"
            kind = "filler" if is_mark or is_grammar else "unknown"
            yield start, end, Span(kind, tag * (kind == "unknown"), score=_SCORES["stranded"] * stranded)

    def _phrases(self) -> Iterator[Found]:
        taught, size = (
            {phrase_key(term): meaning for term, meaning in self.terms.items()},
            len(self.sentence.tokens),
        )
        for start in range(size):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, size) + 1):
                words = self.sentence.words(start, end)
                if len(words) > 1 and "-" in (words[0], words[-1]):
                    continue
                spelt, key = spelling(words) or "-", key_of(word for word in words if word != "-")
                for at, meaning in enumerate(operations().get(spelt, ())):
                    score = self._operation_score(start, end, meaning, at)
                    if score:
                        yield start, end, replace(meaning, score=score, how="second" if at else "written")
                if tag := self.keywords.get(spelt) or self.keywords.get(
                    spelt[:4] + spelt[4:].removesuffix("s")
                ):
                    yield start, end, Span("keyword", tag, score=_SCORES["keyword"])
                if key in word_class("light"):
                    yield start, end, Span("filler", "neutral", score=_SCORES["light"])
                if key in unit_sizes():
                    yield start, end, Span("size", value=unit_sizes()[key], score=_SCORES["unit"])
                if key in taught and self.depth and (meant := self._meant(key, taught[key])):
                    yield start, end, Span("term", value=meant, score=_SCORES["term"])

    def _operation_score(self, start: int, end: int, meaning: Span, place: int) -> float:
        if is_misplaced(self.sentence, start, end, meaning, self.dataset):
            return 0
        if is_strained(self.sentence, start, end, meaning):
            return _SCORES["cut"]
        # In "version number of X", "number" ends a header before it starts a count.
        counts = (
            meaning.is_a("function.count") and not meaning.value and self.sentence.text(start, end).isascii()
        )
        is_small = meaning.kind in SOFT or (counts and end - start == 2)
        return min(_SCORES["small" if is_small else "operation"], _SCORES["small"] - 0.01 if place else 1)

    def _meant(self, key: str, meaning: str) -> Lattice | None:
        """What a taught term stands for, if this table has all that it needs."""
        others = {term: text for term, text in self.terms.items() if phrase_key(term) != key}

        def expand() -> Lattice | None:
            sentence = Sentence.of(meaning[:MOST_CHARACTERS], segmented=True)
            meant = _Linker(sentence, self.dataset, others, {}, self.depth - 1).lattice()
            return None if any(word.kind == "unknown" for word in meant.words) else meant

        return (
            self.dataset.memo(("term", meaning, self.depth, *others.items()), expand)
            if self.dataset
            else None
        )

    def _numbers(self) -> Iterator[Found]:
        tokens = self.sentence.tokens
        for start, end, span in find_numbers(tokens):
            earlier = (word for token in tokens[:start] for word in operations().get(token.text, ()))
            is_exact = span.tag == "ordinal" or (
                span.tag == "times" and any(w.kind == "only" for w in earlier)
            )
            if span.value != 1 or is_exact or any(t.kind == "number" for t in tokens[start:end]):
                yield start, end, replace(span, score=_SCORES["number"])
            elif not start or tokens[start - 1].text != "the":
                # "One" and 一个 are more often articles. The number stays as their other meaning.
                yield start, end, Span("filler", score=_SCORES["article"])
                yield start, end, replace(span, score=_SCORES["unit"], how="article")
        for at, token in enumerate(tokens):
            if token.kind == "date" and (period := date_span(token.text)):
                yield at, at + 1, replace(period, score=_SCORES["date"])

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
            yield start, end, Span("quoted", value=text, score=_SCORES["quoted"])
            spans = [span for *place, span in named if place == [start + 1, end - 1]]
            exact = [span for span in spans if span.is_a("value", "column") and span.how == "written"]
            for span in exact:
                options = tuple(replace(o, score=1.0) for o in span.options if o.how == "written")
                yield start, end, replace(span, options=options, score=_SCORES["quoted"] + 0.1)
            # A survey's long question is known by a few of its words.
            asking = [
                name for name in (self.dataset.names if self.dataset else ()) if fold(text) in fold(name)
            ]
            if len(asking) == 1 and len(inside) > 3 and not exact:
                yield start, end, Span("column", options=(Option(asking[0]),), score=_SCORES["quoted"] + 0.1)


def _with_second(ranked: list[Span]) -> Span:
    first = ranked[0]
    return replace(
        first, other=next((s for s in ranked if not s.is_a(first.kind, "unknown", "term", *SOFT)), None)
    )


def _beside(spans: list[Span], periods: list[Span]) -> Iterator[Span]:
    """The words that make up a period could still be read apart: "between 2000 and 2100"."""
    for span in spans:
        if not overlaps(span, periods):
            yield span
        elif span.kind != "period" and not (span.kind == "value" and span.how != "written"):
            yield replace(span, how="apart")
