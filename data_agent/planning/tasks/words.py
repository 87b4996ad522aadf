"""The linked words of one clause. A task takes those that it understands, and none may be left."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import takewhile
from typing import Any

import pandas as pd

from data_agent.core.plan import Clarification
from data_agent.language import Language, say
from data_agent.language.text import HAN
from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.readings import chart_of
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.link import Lattice, Span, link
from data_agent.planning.link.calendars import only_for_questions
from data_agent.planning.link.lexicon import is_small
from data_agent.planning.link.spans import SOFT, overlaps
from data_agent.planning.link.text import fold
from data_agent.planning.parse import MOST_CHOICES, explain
from data_agent.planning.scope import Scope, read_scope
from data_agent.planning.tasks.phrases import is_word
from data_agent.tables.dataset import Dataset
from data_agent.tables.roles import make_dataset

DATA = ("column", "value", "metric", "event")
SCOPE_PARTS = ("filters", "periods", "groups", "grain", "measures", "columns", "derive")
# A loose match to a header is no reason to give up a task's own word.
_CLOSE_MATCH = 0.85
_MOST_RECENT = 16
_TESTING = ("is", "of", "compare", "between", "value", "number", "period", "missing", "table")
_MAY_BE_DATA = ("filler", "unknown", "size")


class Unclear(Exception):
    """Raised wherever a request turns out to need a question back."""

    def __init__(self, clarification: Clarification, left: Iterable[Span] = ()) -> None:
        self.clarification, self.left = clarification, list(left)  # the words that found no place

    @classmethod
    def because(cls, key: str, language: Language, choices: Iterable[str] = (), **values: Any) -> "Unclear":
        reason = say(f"tasks.{key}", language, **values)
        return cls(Clarification(reason=reason, choices=list(choices)[:MOST_CHOICES], language=language))


@cache
def no_table() -> Dataset:
    """For linking a request that can be understood without looking at any data."""
    return make_dataset(pd.DataFrame({"_": pd.Series([], dtype=float)}), "")


def link_words(
    text: str, dataset: Dataset, terms: Mapping[str, str] | None, keywords: Mapping[str, tuple[str, ...]]
) -> Lattice:
    """Several verbs look at the same words before one reads them, so the last few linkings are kept."""
    recent: dict[object, Lattice] = dataset.memo("recent linkings", dict)
    key = (text, tuple((terms or {}).items()), id(keywords))  # each set of keywords is made once
    lattice = recent.get(key) or _departures(
        link(text, None if dataset is no_table() else dataset, terms, keywords)
    )
    if len(recent) >= _MOST_RECENT:
        recent.clear()
    recent[key] = lattice
    return lattice


def _departures(lattice: Lattice) -> Lattice:
    """In "why do people in Sales leave", nothing is being left out."""
    for word in (word for word in lattice.words if word.kind == "not" and is_word(word.text, "departing")):
        others = [sense for sense in lattice.senses if (sense.start, sense.end) != (word.start, word.end)]
        events = [s for s in lattice.senses if s not in others and s.kind == "event"]
        meant = next(iter(events), replace(word, kind="unknown", tag="leaving", other=None, score=0))
        lattice = Lattice(lattice.text, [meant if w is word else w for w in lattice.words], [*others, meant])
    return lattice


def is_one_of(span: Span, *names: str) -> bool:
    """Names are the linker's kinds, or task tags. "format" stands for "format.pdf" too."""
    if span.kind == "keyword":
        return span.tag in names or span.tag.partition(".")[0] in names
    return span.is_a(*names)


def is_soft(span: Span) -> bool:
    return span.kind in SOFT or span.is_a("keyword.plain")


def variant(span: Span) -> str:
    """The "pdf" of a keyword tagged "format.pdf"."""
    return span.tag.partition(".")[2]


def names_data(span: Span | None) -> bool:
    if span is None or span.kind not in DATA or span.weak:
        return False
    return span.score >= _CLOSE_MATCH


def _is_a_loose_label(span: Span) -> bool:
    return span.kind == "value" and span.how not in ("written", "inflected")


def blank_out(text: str, spans: Iterable[Span]) -> str:
    for span in spans:
        text = text[: span.start] + " " * (span.end - span.start) + text[span.end :]
    return " ".join(text.split())


def rewritten(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """With new words from each start to each end. Of two changes that overlap, the later one is made."""
    limit = len(text)
    for start, end, words in sorted(changes, reverse=True):
        if end <= limit:
            text, limit = text[:start] + words + text[end:], start
    return text


class Words:
    def __init__(
        self,
        text: str,
        dataset: Dataset,
        language: Language,
        keywords: Mapping[str, tuple[str, ...]],
        terms: Mapping[str, str] | None = None,
        cues_win: bool = False,
    ) -> None:
        """With `cues_win`, the first word that is both a column's name and a task's is the task's."""
        self.text, self.dataset, self.language = text, dataset, language
        self._lattice = link_words(text, dataset, terms, keywords)
        self.spans = list(self._lattice.words)
        self._taken: list[Span] = []
        self._kept: set[int] = set()
        if len(self.spans) > 1 and self.spans[0].is_a("place") and self.spans[1].is_a("keyword", "comma"):
            del self.spans[0]  # "First clean the data"
        for at, span in enumerate(self.spans):
            other = span.other
            if other and span.is_a("keyword.plain") and names_data(other) and not _is_a_loose_label(other):
                self.spans[at] = other
            elif (
                other and span.kind in DATA and other.kind == "keyword" and other.tag != "plain" and cues_win
            ):
                self.spans[at], cues_win = replace(other, other=span), False

    @property
    def linked(self) -> list[Span]:
        """All of them, taken or not."""
        return self._lattice.words

    def find(self, *names: str) -> list[Span]:
        return [span for span in self.spans if is_one_of(span, *names)]

    def has(self, *names: str) -> bool:
        return bool(self.find(*names))

    def drop(self, *spans: Span | None) -> None:
        dropped = {id(span) for span in spans} - self._kept
        self._taken += [span for span in self.spans if id(span) in dropped]
        self.spans = [span for span in self.spans if id(span) not in dropped]

    def keep(self, span: Span, meant: Span) -> None:
        """With this meaning, and for the grammar: no task can take it."""
        self.spans[self.spans.index(span)] = meant
        self._kept.add(id(meant))

    def take(self, *names: str) -> list[Span]:
        found = self.find(*names)
        self.drop(*found)
        return found

    def take_variant(self, name: str) -> str | None:
        """The one option of this kind that was named, such as a format or a method."""
        found = [span for span in self.take(name) if variant(span)]
        if len({variant(span) for span in found}) > 1:
            raise self.unclear("one_at_a_time", first=found[0].text, second=found[-1].text)
        return variant(found[0]) if found else None

    def take_columns(self) -> list[str]:
        return list(dict.fromkeys(self.column_of(span) for span in self.take("column")))

    def take_excepted(self) -> list[str]:
        """The columns of "except age and income". In "except region West" or "except churned", rows are."""
        table = facts_of(self.dataset)
        for marker in self.find("not"):
            after = [span for span in self._outward(marker, 1) if span.kind not in ("filler", "in")]
            listed = list(
                takewhile(lambda s: s.is_a("column", "and", "comma", "besides") or _is_noun(s), after)
            )
            columns = [span for span in listed if span.kind == "column"]
            is_tested = not self.has("besides") and any(s.is_a(*_TESTING) for s in after[len(listed) :][:1])
            are_rows = is_tested or any(table.facts[span.column].distinct == 2 for span in columns)
            if columns and (any(map(_is_noun, listed)) or (marker.is_a("not.exclude") and not are_rows)):
                self.drop(marker, *listed, *self.find("details"))
                return [self.column_of(span) for span in columns]
        return []

    def prefer_columns(self) -> None:
        """In "age with spend" and 单价和数量, these are columns to study, not a condition or a count."""
        for at, span in enumerate(self.spans):
            if (
                span.kind == "function"
                and span.other
                and span.other.kind == "column"
                and names_data(span.other)
            ):
                if not self.beside(span, 1, "table") and not self.beside(span, -1, "table"):
                    self.spans[at] = span.other
            elif (
                span.kind == "table" and span.other and span.how != "written" and self._is_measure(span.other)
            ):
                self.spans[at] = span.other  # "sales"
            elif span.kind == "has" and not self.has("compare", "bound", "missing", "value", "number"):
                self.spans[at] = replace(span, kind="filler")

    def _is_measure(self, span: Span) -> bool:
        return (
            span.kind == "column" and names_data(span) and self.dataset.column(span.column).role == "measure"
        )

    def reread(self, span: Span, kind: str) -> None:
        """Give the words another of their meanings, if they have one of this kind."""
        self.spans[self.spans.index(span)] = next((s for s in self.senses_of(span) if s.kind == kind), span)

    def senses_of(self, span: Span) -> list[Span]:
        return [sense for sense in self._lattice.senses if (sense.start, sense.end) == (span.start, span.end)]

    def column_of(self, span: Span) -> str:
        rivals = span.rivals
        if len(rivals) > 1 and span.options[0].score < 1:
            choices = (self.text[: span.start] + name + self.text[span.end :] for name in rivals)
            raise self.unclear("which_column", choices, word=span.text)
        return span.column

    def _outward(self, span: Span, step: int) -> Iterator[Span]:
        at = next(at for at, other in enumerate(self.spans) if other is span)
        return iter(self.spans[at + 1 :] if step > 0 else self.spans[:at][::-1])

    def beside(self, span: Span, step: int, *names: str, past: tuple[str, ...] = ()) -> Span | None:
        """The next word that matters after (`step` 1) or before (-1) a span, if it is one of `names`."""
        for other in self._outward(span, step):
            if is_one_of(other, *names):
                return other
            if not is_soft(other) and not is_one_of(other, *past):
                break
        return None

    def take_text(self, start: int, end: int | None = None) -> str:
        """The user's own wording, such as a new name, whatever it was linked to."""
        end = len(self.text) if end is None else end
        self.drop(*(span for span in self.spans if start <= span.start < end))
        return self.text[start:end].strip(" \t\n.,:;!?。，：；！？").strip("\"'`“”‘’「」《》")

    def rest(self) -> str:
        """The text without the task's own words, to be read as a plain question."""
        return blank_out(self.text, [*self._taken, *(span for span in self.spans if span.kind == "keyword")])

    def _remaining(self) -> Lattice:
        """For the grammar, to which the task's own words mean nothing."""
        words = [
            replace(s, kind="filler", tag="", other=None) if s.kind == "keyword" else s for s in self.spans
        ]
        as_linked = [word for word in words if word in self._lattice.words]
        gone = [word for word in self._lattice.words if word not in as_linked]
        senses = [s for s in self._lattice.senses if not overlaps(s, gone)]
        senses = [
            *(s for s in senses if s.kind != "keyword"),
            *(word for word in words if word not in as_linked),
        ]
        return Lattice(self.text, words, senses)

    def phrases(self, kind: str) -> list[Edge]:
        """What the grammar can make of any stretch of the remaining words."""
        return chart_of(self._remaining(), facts_of(self.dataset), self.language, {}).of(kind)

    def read(self, *parts: str, passing: tuple[str, ...] = ()) -> Scope:
        """What remains, as the `parts` that the task can honour. Anything else is asked about."""
        if word := only_for_questions(self._lattice.words):
            reason = say("calendar.only_questions", self.language, words=word.text)
            raise Unclear(Clarification(reason=reason, language=self.language))
        reading = read_scope(self._remaining(), self.dataset, self.language)
        left = [span for span in reading.leftover if not span.is_a(*passing)]
        if self.dataset is no_table():
            # A word that is usually harmless, such as "store", may be a label in the real table.
            left += [span for span in self.spans if span.is_a(*_MAY_BE_DATA) and not _is_grammar(span)]
        if left:
            raise self.lacking(left)
        for part in SCOPE_PARTS:
            if getattr(reading, part) and part not in parts:
                raise self.unclear(f"cannot_use_{part}", text=self.text)
        return reading

    def lacking(self, left: list[Span]) -> Unclear:
        key = "unknown" if any(span.kind == "unknown" for span in left) else "unplaced"
        reason = explain(key, left, self.dataset, self.language)
        return Unclear(Clarification(reason=reason, language=self.language), left)

    def unclear(self, key: str, choices: Iterable[str] = (), **values: Any) -> Unclear:
        return Unclear.because(key, self.language, choices, **values)


def _is_noun(span: Span) -> bool:
    """The last word of "the rating column"."""
    return is_word(span.text, "column")


def _is_grammar(span: Span) -> bool:
    text = fold(span.text)
    return not any(map(str.isalnum, text)) or is_small(" ".join(text) if HAN.match(text) else text)
