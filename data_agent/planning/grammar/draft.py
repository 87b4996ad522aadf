"""A Selection in the making, with the parts of the request that it has yet to use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from data_agent.planning.grammar.chart import Edge, Evidence, ParseChart
from data_agent.planning.grammar.selection import Amount, Selection, Where, group_key
from data_agent.tables.query.spec import Group

# A reading that leaves one of these roles unfilled says nothing that was asked.
MUST_BE_USED = ("part", "whole", "side", "per", "counted", "key", "ends", "nested")
_LOOSE = ("cue", "limit", "unit", "date", *MUST_BE_USED)


@dataclass(frozen=True, slots=True)
class Draft:
    chart: ParseChart
    parts: Sequence[Edge]  # in the order of the request
    selection: Selection
    unused: tuple[Edge, ...]
    evidence: Evidence = field(default_factory=Evidence)
    follows: Selection | None = None  # the earlier reading that this one changes
    date: str = ""  # the column that its periods go by
    is_judged: bool = False  # its yes or no, or its either-or, has an answer
    is_nested: bool = False

    @classmethod
    def of(cls, chart: ParseChart, parts: Sequence[Edge]) -> "Draft":
        is_tally = bool({"count", "多少", "share"} & set(chart.context.signs))
        parts = [_as_counted(part, parts, is_tally) for part in parts]

        def values(*roles: str) -> list[Any]:
            return [part.value for part in parts if part.kind in roles]

        shown: list[Amount] = values("shown")
        selection = Selection(
            amounts=once_each(values("amount", "count")),
            shown=tuple(dict.fromkeys(str(amount.column) for amount in shown)),
            derive=tuple(formula for amount in values("shown", "key") for formula in amount.derive),
            groups=distinct_groups(values("group")),
            within=distinct_groups(values("within")),
            where=once_each(values("where", "listed")),
            having=once_each(values("having")),
        )
        return cls(chart, parts, selection, tuple(part for part in parts if part.kind in _LOOSE))

    @property
    def signs(self) -> tuple[str, ...]:
        return self.chart.context.signs

    @property
    def asks_how_many(self) -> bool:
        return "count" in self.signs and not {"share", "mean", "rank", "test", "sides"} & set(self.signs)

    @property
    def only_counts_rows(self) -> bool:
        return [amount.key for amount in self.selection.amounts] == [self.chart.amounts.rows.key]

    def said(self, *roles: str) -> list[Edge]:
        return [part for part in self.parts if part.is_a(*roles)]

    def has_free(self, *names: str) -> bool:
        """Whether such a word is left that is no part of a phrase, as the "than" of "more than 5" is."""
        phrases = [part for part in self.parts if part.kind != "cue"]
        words = (word for word in self.chart.context.asking if word.is_a(*names))
        return any(not any(part.start <= word.start < part.end for part in phrases) for word in words)

    def pending(self, *roles: str) -> list[Edge]:
        return [part for part in self.unused if part.kind in roles]

    def cues(self, *names: str) -> list[Edge]:
        """Unused cues, by the kind or "kind.tag" of their word."""
        return [
            e for e in self.unused if e.kind == "cue" and (e.tag in names or e.tag.partition(".")[0] in names)
        ]

    def but(self, *notes: str, prior: float = 0, using: Iterable[Edge] = (), **changes: Any) -> "Draft":
        used = list(using)
        return Draft(
            self.chart,
            self.parts,
            replace(self.selection, **changes) if changes else self.selection,
            tuple(part for part in self.unused if part not in used) if used else self.unused,
            Evidence(self.evidence.notes + notes, self.evidence.prior + prior, self.evidence.doubts),
            self.follows,
            self.date,
            self.is_judged,
            self.is_nested,
        )

    def in_context(self, note: str) -> list[str]:
        """The note alone, and with each sign that the request shows."""
        return [note, *(f"{note}&{sign}" for sign in self.signs)]


def _as_counted(part: Edge, parts: Sequence[Edge], is_tally: bool) -> Edge:
    """In "how many customers spent over 50", what is counted is the groups that pass."""
    if part.kind != "count" or part.value.function != "distinct":
        return part
    roles = {other.kind for other in parts}
    is_tested = "having" in roles and not roles & {"group", "counted"}
    return (
        replace(part, kind="counted" if is_tally else "group", value=Group(column=part.value.column))
        if is_tested
        else part
    )


Stage = Callable[[Draft], Iterator[Draft]]


def once_each(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple({item.key: item for item in items}.values())


def distinct_groups(groups: Iterable[Group]) -> tuple[Group, ...]:
    """One time group at most: "monthly ... by order date" is by month of that date."""
    listed = list({group_key(group): group for group in groups}.values())
    grained = next((group for group in listed if group.grain), None)
    return tuple(
        g for g in listed if g is grained or not grained or not (g.grain or (g.column == "" and not g.part))
    )


def all_of(wheres: Iterable[Where]) -> Where:
    listed = list(wheres)
    filters = tuple(item for where in listed for item in where.filters)
    return Where(filters, tuple(formula for where in listed for formula in where.derive))
