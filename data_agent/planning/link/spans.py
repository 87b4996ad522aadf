"""A Span is a stretch of the request with a meaning. `rewrite` joins spans into larger ones."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

# Patterns pass over these unless they ask for them.
SOFT = frozenset({"filler", "aside", "of", "in", "is", "has", "all", "altogether"})
# Options that score this close to the best are rivals, and context must choose among them.
CLOSE = 0.03


@dataclass(frozen=True)
class Option:
    """A column that a span may name, or whose `labels` it may name."""

    column: str
    score: float = 1.0
    labels: tuple[Any, ...] = ()
    how: str = "written"  # or the looser way in which the words fit: "synonym", "verb", "part"


@dataclass(frozen=True)
class Span:
    """`kind` is column, value, metric, event, table, number, period, quoted, unknown or an operation."""

    kind: str
    tag: str = ""
    value: Any = None
    text: str = ""
    start: int = 0
    end: int = 0
    options: tuple[Option, ...] = ()  # best first
    other: "Span | None" = None  # a second meaning of the same words: a column called "Average"
    score: float = 1.0  # 1 for a header as it is written, and 0 for a word with no meaning
    how: str = "written"

    @property
    def weak(self) -> bool:
        """Whether the words may well mean nothing here."""
        return self.score < 0.72

    @property
    def column(self) -> str:
        return self.options[0].column if self.options else ""

    @property
    def columns(self) -> list[str]:
        return [option.column for option in self.options]

    @property
    def plural(self) -> bool:
        return self.text.lower().endswith("s") and not self.text.lower().endswith(("ss", "us", "'s"))

    @property
    def participle(self) -> bool:
        return self.text.lower().endswith("ed")

    @property
    def rivals(self) -> list[str]:
        return [o.column for o in self.options if o.score >= self.options[0].score - CLOSE]

    def is_a(self, *names: str) -> bool:
        return is_named(self.kind, self.tag, names)


class Match(dict[str, Span]):
    """The spans that filled a pattern's named slots, and the spans on either side of the match."""

    def __init__(self, slots: dict[str, Span], spans: Sequence[Span], start: int, end: int) -> None:
        super().__init__(slots)
        self._spans, self._start, self._end = spans, start, end

    @property
    def covered(self) -> Sequence[Span]:
        return self._spans[self._start : self._end]

    @property
    def before(self) -> list[Span]:
        """Nearest first."""
        return list(reversed(self._spans[: self._start]))

    @property
    def after(self) -> list[Span]:
        return list(self._spans[self._end :])

    def follows(self, *names: str) -> bool:
        return _first_is(self.before, names)

    def precedes(self, *names: str) -> bool:
        return _first_is(self.after, names)

    def make(self, kind: str, value: Any = None, tag: str = "", **fields: Any) -> Span:
        """One span over the whole match."""
        first, last = self.covered[0], self.covered[-1]
        text, end = "", first.start
        for span in self.covered:
            if span.start >= end:  # the spans that a term stands for share its words
                text, end = text + " " * (span.start > end) + span.text, span.end
        return Span(kind, tag, value, text, first.start, last.end, **fields)


def _first_is(spans: list[Span], names: Sequence[str]) -> bool:
    for span in spans:
        if span.is_a(*names):
            return True
        if span.kind not in SOFT:
            break
    return False


# A meaning of the tokens from a start up to an end.
Found = tuple[int, int, Span]
Build = Callable[[Match], Span | list[Span] | None]
Slot = tuple[str, tuple[str, ...], bool]


@cache
def slots_of(pattern: str) -> tuple[Slot, ...]:
    slots = []
    for part in pattern.split():
        name, _, kinds = part.rstrip("?").partition(":") if ":" in part else ("", "", part.rstrip("?"))
        slots.append((name, tuple(kinds.split("|")), part.endswith("?")))
    return tuple(slots)


def may_match(slots: tuple[Slot, ...], present: Container[str]) -> bool:
    """Whether each slot that must be filled has one of its kinds present."""
    needed = (kinds for _, kinds, optional in slots if not optional)
    return all(any(kind.partition(".")[0] in present for kind in kinds) for kinds in needed)


def _fill(span: Span, kinds: tuple[str, ...]) -> Span | None:
    if span.is_a(*kinds):
        return span
    if span.other and span.other.kind not in ("column", "value") and span.other.is_a(*kinds):
        return span.other
    return None


def _matches(
    spans: list[Span], slots: tuple[Slot, ...], start: int, at: int, filled: dict[str, Span]
) -> Iterator[Match]:
    if not slots:
        yield Match(filled, spans, start, at)
        return
    name, kinds, optional = slots[0]
    for position in range(at, len(spans)):
        if found := _fill(spans[position], kinds):
            yield from _matches(spans, slots[1:], start, position + 1, {**filled, name: found})
            break
        if spans[position].kind not in SOFT or at == start:
            break
    if optional:
        yield from _matches(spans, slots[1:], start, at, filled)


def rewrite(spans: list[Span], pattern: str, build: Build) -> None:
    """Replace each match with what `build` makes of it; None leaves it alone.

    A pattern is a row of slots: "name:kind|kind.tag", with "?" after one that may be empty.
    """
    slots = slots_of(pattern)
    present = {span.kind for span in spans} | {span.other.kind for span in spans if span.other}
    if not may_match(slots, present):
        return
    at = 0
    while at < len(spans):
        step = 1
        for match in _matches(spans, slots, at, at, {}):
            if match.covered and (built := build(match)) is not None:
                made, size = built if isinstance(built, list) else [built], len(match.covered)
                spans[at : at + size] = made
                # What has just been joined may join again, as in a list of three.
                step = 0 if len(made) < size else 1
                break
        at += step


class Stretch(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


def is_named(kind: str, tag: str, names: Container[str]) -> bool:
    """Names are "kind" or "kind.tag". "kind." is the kind with no tag."""
    return kind in names or f"{kind}.{tag}" in names


def overlaps(stretch: Stretch, others: Iterable[Stretch]) -> bool:
    return any(other.start < stretch.end and stretch.start < other.end for other in others)
