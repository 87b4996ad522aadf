"""Cut a request into clauses, each of which asks for one thing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from data_agent.language import Language
from data_agent.language.text import HAN
from data_agent.planning.link import Span
from data_agent.planning.link.spans import SOFT, overlaps
from data_agent.planning.tasks.phrases import holds, is_word, keywords, section
from data_agent.planning.tasks.words import DATA, Words, is_one_of, link_words, names_data
from data_agent.tables.dataset import Dataset

_LINKING_CUES = ("do", "then", "if", "afterwards")
# These say what is worked on or how, and so never start a clause.
_OBJECTS = (
    "repeats", "gaps", "spellings", "outliers", "format", "every_row", "ahead", "usual", "rising",
    "price_volume", "log", "then", "afterwards", "really",
)  # fmt: skip
_TOPICS = ("trend", "time", "seasonality", "anomalies", "outliers", "correlation", "shape", "distribution")
_ASKING = ("ask", "function.count", "chart.any")
_QUESTION = ("function", "chart", "top", "most", "sort", "share", "time", "distribution", "relation", "by")


@dataclass(frozen=True)
class Clause:
    text: str
    dataset: Dataset
    language: Language
    terms: Mapping[str, str] = field(default_factory=dict)
    cues_win: bool = False  # see `Words`

    @cached_property
    def spans(self) -> list[Span]:
        spans = link_words(self.text, self.dataset, self.terms, keywords(tuple(section("cues")), ())).words
        wins = self.cues_win or _is_a_command(spans)
        shadowed = next(filter(_shadows_cue, spans), None) if wins else None
        return [
            replace(span.other, other=span) if span is shadowed and span.other else span for span in spans
        ]

    @cached_property
    def cues(self) -> frozenset[str]:
        tags = {span.tag.partition(".")[0] for span in self.spans if span.kind == "keyword"}
        return frozenset(tags.difference(_LINKING_CUES))

    @property
    def columns(self) -> set[str]:
        return {span.column for span in self.spans if span.kind == "column" and not span.weak}

    @property
    def hides_cue(self) -> bool:
        return any(map(_shadows_cue, self.spans))

    @property
    def cue_may_be_data(self) -> bool:
        spans = self.spans[_is_a_command(self.spans) :]
        others = (span.other for span in spans if span.kind == "keyword" and span.tag not in _LINKING_CUES)
        return any(
            other and other.kind in DATA and (other.kind == "value" or not other.weak) for other in others
        )

    @property
    def asks_whether(self) -> bool:
        opens = is_word(self.text.partition(" ")[0], "auxiliary")
        return opens or self.has("ask.whether") or holds(self.text, "yes_or_no")

    @property
    def refers_back(self) -> bool:
        return self.words(()).has("it", "again.that")

    @property
    def goes_on(self) -> bool:
        """Whether it keeps the last request's rows, as "and why did profit fall there?" does."""
        said = [span for span in self.spans if span.kind != "stop"]
        marked = bool(said) and (said[0].kind == "and" or is_word(said[-1].text, "there"))
        return marked or self.has("again.same", "again.those")

    def unexplained(self, cues: tuple[str, ...] = (), *sections: str) -> int:
        """How many of its cues mean nothing to a verb that knows these. With none, to a plain question."""
        if not self.cues:
            return 0
        words = (
            self.words(cues, *sections).spans
            if cues
            else link_words(self.text, self.dataset, self.terms, keywords((), ())).words
        )
        meant = (
            [w for w in words if w.kind == "keyword" or names_data(w)]
            if cues
            else [w for w in words if w.kind != "unknown" and not w.weak]
        )
        found = (
            span for span in self.spans if span.kind == "keyword" and span.tag.partition(".")[0] in self.cues
        )
        if cues:
            return sum(not overlaps(span, meant) for span in found)
        return sum(overlaps(span, (w for w in words if w not in meant)) for span in found)

    def has(self, *names: str) -> bool:
        return any(is_one_of(span, *names) for span in self.spans)

    def words(self, cues: tuple[str, ...], *sections: str) -> Words:
        """Linked afresh with one task's words, so that another task's count as not understood."""
        wanted = [tag for tag in section("cues") if tag.partition(".")[0] in (*cues, *_LINKING_CUES)]
        known = keywords(tuple(wanted), ("topics", "common", *sections))
        is_command = _is_a_command(self.spans) and names_data(self.spans[0].other)
        return Words(self.text, self.dataset, self.language, known, self.terms, self.cues_win or is_command)

    def reworded(self, text: str) -> "Clause":
        return replace(self, text=text.strip())


def _is_a_command(spans: list[Span]) -> bool:
    """In "export the data", the first word is a verb even if the table has a label "Export"."""
    if len(spans) < 2 or not (spans[0].kind == "keyword" or _shadows_cue(spans[0])):
        return False
    looks_ahead = any(span.is_a("keyword.ahead") for span in spans)
    return looks_ahead or is_word(spans[1].text.partition(" ")[0], "object")


def _shadows_cue(span: Span) -> bool:
    return span.kind in DATA and span.other is not None and span.other.kind == "keyword"


def _is_job(span: Span) -> bool:
    return (span.kind == "keyword" and not is_one_of(span, *_OBJECTS)) or span.is_a(*_ASKING)


def _has_job(spans: list[Span]) -> bool:
    if all(span.kind in SOFT or span.is_a("keyword.do") for span in spans):  # "identify and remove..."
        return False
    return any(_is_job(span) or span.is_a(*_QUESTION) or is_one_of(span, "outliers") for span in spans)


def _is_whole(spans: list[Span]) -> bool:
    return _has_job(spans) or any(span.is_a("column", "metric") and " " in span.text for span in spans)


def _opens(segment: list[Span], after: Span) -> bool:
    """Whether a new request starts here. English puts its verb first; Chinese puts it anywhere."""
    if after.is_a("stop", "keyword.then"):
        return _has_job(segment) or is_one_of(segment[0], "afterwards")
    if any(HAN.match(span.text) for span in segment):
        # 按月看销售额 is a whole question with no verb of its own; 按月 alone is not.
        is_whole = segment[0].kind == "by" and sum(span.is_a("column", "unit") for span in segment) > 1
        return is_whole or any(_is_job(span) for span in segment)
    if is_word(segment[0].text, "auxiliary") and any(span.kind == "keyword" for span in segment):
        return True
    head = next((span for span in segment if span.kind not in SOFT and span.kind != "again"), None)
    return head is not None and _is_job(head)


def _lists_topics(before: list[Span], segment: list[Span]) -> bool:
    """As in "trend and seasonality of revenue", where both are about revenue."""
    solid = [[span for span in spans if span.kind not in SOFT] for spans in (before, segment)]
    return all(solid) and is_one_of(solid[0][-1], *_TOPICS) and is_one_of(solid[1][0], *_TOPICS)


def split(request: Clause) -> list[tuple[int, int]]:
    """Where each clause starts and ends. The first and last reach the ends of the text."""
    segments: list[tuple[Span, list[Span]]] = [(Span("stop"), [])]
    for span in request.spans:
        if span.is_a("stop", "comma", "and", "keyword.then"):
            kept = (
                segments[-1][0] if not segments[-1][1] and segments[-1][0].is_a("stop", "keyword") else span
            )
            segments.append((kept, []))
        else:
            segments[-1][1].append(span)
    clauses: list[list[Span]] = []
    for after, segment in segments:
        if not segment:
            continue
        if clauses and not (
            _is_whole(clauses[-1]) and _opens(segment, after) and not _lists_topics(clauses[-1], segment)
        ):
            clauses[-1] += segment
        else:
            clauses.append(segment)
    starts = [0, *(clause[0].start for clause in clauses[1:])]
    return list(zip(starts, [*(clause[-1].end for clause in clauses[:-1]), len(request.text)], strict=True))
