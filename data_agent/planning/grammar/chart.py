"""The chart: every phrase that a stretch of the request could be, each with the evidence for it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from data_agent.planning.grammar.amounts import Amounts
from data_agent.planning.grammar.context import Context
from data_agent.planning.link import Span
from data_agent.planning.link.spans import Slot, is_named, may_match, slots_of

T = TypeVar("T")
_MOST_PER_PLACE = 8  # phrases of one kind over the same words
_MOST_EDGES = 1500
_LONGEST_GAP = 3


@dataclass(frozen=True, slots=True)
class Evidence:
    """`notes` are what the ranker weighs. `prior` is where it starts from before it has learned anything."""

    notes: tuple[str, ...] = ()
    prior: float = 0.0
    # Words that were passed over or guessed at, and could change the answer; each with the guess, if any.
    doubts: tuple[tuple[Span, str], ...] = ()

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.notes + other.notes, self.prior + other.prior, self.doubts + other.doubts)


def noted(*notes: str, prior: float = 0.0) -> Evidence:
    return Evidence(notes, prior)


@dataclass(frozen=True, slots=True, eq=False)
class Edge:
    """A meaning of the characters from `start` to `end`. `head` is the word that it is mainly about."""

    start: int
    end: int
    kind: str
    value: Any
    head: Span
    evidence: Evidence
    score: float
    tag: str = ""

    def is_a(self, *names: str) -> bool:
        return is_named(self.kind, self.tag, names)


@dataclass(frozen=True, slots=True)
class Made:
    """What a rule makes of the phrases that it matched."""

    kind: str
    value: Any
    evidence: Evidence = Evidence()
    tag: str = ""


class Phrases(dict[str, Edge]):
    """The edges that filled a pattern's named slots. `gaps` are the small words between them."""

    gaps: tuple[Span, ...] = ()

    def between(self, *names: str) -> bool:
        return any(word.is_a(*names) for word in self.gaps)


Rule = Callable[["ParseChart", Phrases], Iterable[Made]]


class Rules(list[tuple[str, Rule]]):
    """Rules in the order that they apply. A pattern is a row of slots, as in `link.spans.rewrite`."""

    def __call__(self, *patterns: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self.extend((pattern, rule) for pattern in patterns)
            return rule

        return register


@dataclass
class ParseChart:
    context: Context
    amounts: Amounts
    weights: Mapping[str, float]
    edges: list[Edge] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.table = self.amounts.table
        self._from: dict[int, list[Edge]] = defaultdict(list)
        self._kinds: set[str] = set()
        self._memos: dict[object, Any] = {}

    def memo(self, make: "Callable[[ParseChart], T]") -> T:
        """What is worked out once for all the readings of a request."""
        if make not in self._memos:
            self._memos[make] = make(self)
        return self._memos[make]

    def weigh(self, evidence: Evidence) -> float:
        weight = self.weights.get
        return evidence.prior + sum(weight(note, 0.0) for note in evidence.notes)

    def add(self, start: int, end: int, made: Made, head: Span) -> None:
        if len(self.edges) < _MOST_EDGES or made.kind in ("skip", "gap"):
            edge = Edge(
                start, end, made.kind, made.value, head, made.evidence, self.weigh(made.evidence), made.tag
            )
            self.edges.append(edge)
            self._from[start].append(edge)
            self._kinds.add(made.kind)

    def of(self, *names: str) -> list[Edge]:
        """The best few at each place."""
        by_place = defaultdict(list)
        for edge in self.edges:
            if edge.is_a(*names):
                by_place[edge.start, edge.end, edge.kind].append(edge)
        return [
            e for edges in by_place.values() for e in sorted(edges, key=lambda e: -e.score)[:_MOST_PER_PLACE]
        ]

    def apply(self, rules: Rules) -> None:
        for pattern, rule in rules:
            slots = slots_of(pattern)
            if may_match(slots, self._kinds):
                self._apply(
                    slots, rule, f"{rule.__name__.strip('_')}({' '.join(kinds[0] for _, kinds, _ in slots)})"
                )

    def _apply(self, slots: tuple[Slot, ...], rule: Rule, name: str) -> None:
        fillers = [self.of(*kinds) for _, kinds, _ in slots]
        for row, gaps in [*self._rows(slots, fillers, (), ())]:
            edges = [edge for edge in row if edge]
            phrases = Phrases(
                {slot[0]: edge for slot, edge in zip(slots, row, strict=True) if edge and slot[0]}
            )
            phrases.gaps = tuple(gap.head for gap in gaps)
            solid = [gap for gap in gaps if not gap.head.is_a("filler.")]
            joined = noted(name, *(f"{name}~{gap.head.kind}" for gap in solid), prior=-0.3 * len(solid))
            for made in rule(self, phrases):
                evidence = sum((edge.evidence for edge in (*edges, *gaps)), joined + made.evidence)
                head = phrases.get("x", edges[0]).head
                self.add(edges[0].start, edges[-1].end, Made(made.kind, made.value, evidence, made.tag), head)

    def _rows(
        self,
        slots: tuple[Slot, ...],
        fillers: list[list[Edge]],
        row: tuple[Edge | None, ...],
        gaps: tuple[Edge, ...],
    ) -> Iterator[tuple[tuple[Edge | None, ...], tuple[Edge, ...]]]:
        if len(row) == len(slots):
            yield row, gaps
            return
        last = next(filter(None, reversed(row)), None)
        reach = self._reach(last.end) if last else None
        for edge in fillers[len(row)]:
            if reach is None or edge.start in reach:
                yield from self._rows(
                    slots, fillers, (*row, edge), gaps + (reach[edge.start] if reach else ())
                )
        if slots[len(row)][2]:
            yield from self._rows(slots, fillers, (*row, None), gaps)

    def _reach(self, end: int) -> dict[int, tuple[Edge, ...]]:
        """Where the next phrase may start, with the small words that lie before it."""
        at = self.context.next_start(end)
        reach: dict[int, tuple[Edge, ...]] = {at: ()}
        while len(reach) <= _LONGEST_GAP and (
            gap := next((e for e in self._from[at] if e.kind == "gap"), None)
        ):
            reach[self.context.next_start(gap.end)] = (*reach[at], gap)
            at = self.context.next_start(gap.end)
        return reach
