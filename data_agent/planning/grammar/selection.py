"""The types that a reading is made of: one for figures, one for conditions, and the Selection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from data_agent.core.chart import ChartStyle
from data_agent.glossary.concepts import Direction
from data_agent.meaning.card import Event
from data_agent.planning.link.zones import Clock
from data_agent.tables.formulas.expression import expression_columns, spelt_out, with_names_replaced
from data_agent.tables.query.conditions import negated, tested_columns, tests_in, with_tests_changed
from data_agent.tables.query.spec import (
    AnyOf,
    Comparison,
    Condition,
    Filter,
    Formula,
    Function,
    Group,
    Measure,
    Operator,
    has_value,
)
from data_agent.tables.time.periods import Period

UNDATED = ""  # stands for the date column until a reading has chosen one
FACETS = ("kind", "columns", "amounts", "rows", "groups", "shape", "listing")
NO_STYLE = ChartStyle()


@dataclass(frozen=True)
class Amount:
    """A figure for any set of rows: one measure, or a formula over the labels of several."""

    measures: tuple[Measure, ...]
    formula: Formula | None = None
    derive: tuple[Formula, ...] = ()
    good: Direction | None = None
    date: str | None = None
    is_money: bool = False
    is_bare: bool = False  # no word said how to aggregate it
    sign: str = ""  # of the arithmetic that its name spells out

    @property
    def label(self) -> str:
        return self.formula.name if self.formula else self.measures[0].label

    @property
    def column(self) -> str | None:
        """The one column, perhaps derived, whose values it aggregates."""
        return None if self.formula else self.measures[0].column

    @property
    def function(self) -> Function | Literal["formula"]:
        return "formula" if self.formula else self.measures[0].function

    @property
    def is_count(self) -> bool:
        return self.function in ("count", "distinct")

    @property
    def is_share(self) -> bool:
        return self.formula is not None and self.formula.style == "share"

    @property
    def parts(self) -> tuple[Measure, ...]:
        """Of a share: the part and the whole. Any other amount has none."""
        return self.measures if self.is_share and len(self.measures) == 2 else ()

    @property
    def own_tests(self) -> list[Filter]:
        """What a share asks of its part and not of its whole."""
        return [item for item in self.parts[0].where if item not in self.parts[1].where] if self.parts else []

    @property
    def adds_up(self) -> bool:
        if self.formula:
            return "/" not in with_names_replaced(self.formula.expression, lambda _: "x")
        return self.function in ("sum", "count", "distinct", "last", "increase")

    @cached_property
    def key(self) -> str:
        spelt = [m.model_dump_json(exclude={"name"}, exclude_defaults=True) for m in self.measures]
        if not self.formula:
            return "".join(spelt)
        labels = (measure.label for measure in self.measures)
        return spelt_out(self.formula.expression, dict(zip(labels, spelt, strict=True)))


@dataclass(frozen=True)
class Where:
    """A condition on rows."""

    filters: tuple[Filter, ...]
    derive: tuple[Formula, ...] = ()
    date: str | None = None  # says when the event that it tests for happened
    among: tuple[Filter, ...] = ()  # the rows that a rate of it is taken of

    @classmethod
    def of(cls, column: str, op: Operator = "==", **fields: Any) -> "Where":
        return cls((Condition(column=column, op=op, **fields),))

    @classmethod
    def one_of(cls, column: str, labels: Iterable[Any], **fields: Any) -> "Where":
        values = list(dict.fromkeys(labels))
        return (
            cls.of(column, "in", values=values, **fields)
            if len(values) > 1
            else cls.of(column, value=values[0], **fields)
        )

    @classmethod
    def of_event(cls, event: Event) -> "Where":
        return cls(tuple(event.when), date=event.date, among=tuple(event.among))

    @classmethod
    def filled(cls, column: str) -> "Where":
        return cls((has_value(column),))

    @classmethod
    def any_of(cls, ways: Sequence["Where"]) -> "Where | None":
        """None where one of them is itself too involved to be a branch."""
        first = ways[0].test
        if first and all(
            way.labels and way.test and way.test.part == first.part and way.column == first.column
            for way in ways
        ):
            return cls.one_of(first.column, [label for way in ways for label in way.labels], part=first.part)
        branches: list[list[Condition]] = []
        for way in ways:
            tests = [item for item in way.filters if isinstance(item, Condition)]
            if len(tests) == len(way.filters):
                branches.append(tests)
            elif len(way.filters) == 1 and isinstance(way.filters[0], AnyOf):
                branches += way.filters[0].any_of
            else:
                return None
        return cls((AnyOf(any_of=branches),), tuple(formula for way in ways for formula in way.derive))

    @property
    def test(self) -> Condition | None:
        return self.filters[0] if len(self.filters) == 1 and isinstance(self.filters[0], Condition) else None

    @cached_property
    def column(self) -> str | None:
        """The one column that it tests."""
        names = {test.column for test in tests_in(self.filters)}
        return names.pop() if len(names) == 1 else None

    @property
    def labels(self) -> list[Any]:
        """The values that it keeps, if that is all it does."""
        test = self.test
        if test is None or test.negate or test.against or test.among or test.other_column:
            return []
        return test.values if test.op == "in" else [test.value] if test.op == "==" else []

    @cached_property
    def periods(self) -> list[Period]:
        return [test.period for test in tests_in(self.filters) if test.period and not test.negate]

    @cached_property
    def key(self) -> str:
        return "".join(item.model_dump_json(exclude_defaults=True) for item in self.filters)

    def shares_no_label(self, other: "Where") -> bool:
        """Of two that each keep some labels of one column."""
        is_alike = self.column == other.column and self.labels and other.labels
        return bool(is_alike) and set(self.labels).isdisjoint(other.labels)

    def opposite(self) -> "Where":
        return Where(tuple(negated(self.filters)), self.derive)

    def changed(self, change: Any) -> "Where":
        """With each of its tests put through `change`."""
        return replace(self, filters=tuple(with_tests_changed(self.filters, change)))


@dataclass(frozen=True)
class Having:
    """A condition on a figure. With no `amount`, it is on the one that the reading is about."""

    amount: Amount | None
    test: Condition  # its column is filled in when the reading is lowered
    other: Amount | None = None
    suffix: str = ""  # tests the figure's change between two periods or sides

    @cached_property
    def key(self) -> str:
        amounts = (amount.key for amount in (self.amount, self.other) if amount)
        return "".join([*amounts, self.test.model_dump_json(exclude_defaults=True), self.suffix])


@dataclass(frozen=True)
class Order:
    """By a figure, or else by a column of the rows or of the groups."""

    descending: bool
    amount: Amount | None = None
    column: str | None = None
    suffix: str = ""
    limit: int | None = None
    share: float | None = None
    is_place: bool = False  # "the second highest"
    is_reversed: bool = False  # what the limit keeps is then shown the other way round

    @property
    def key(self) -> tuple[Any, ...]:
        by = self.amount.key if self.amount else self.column
        return self.descending, by, self.suffix, self.limit, self.share, self.is_place, self.is_reversed


@dataclass(frozen=True)
class Running:
    """A column computed across the groups, from the first figure."""

    kind: Literal["share", "running_total", "growth", "change", "rank", "moving_average"]
    year_on_year: bool = False
    size: int = 3
    within: bool = False  # a share inside each of the outer groups


@dataclass(frozen=True)
class Selection:
    """With no amounts and no groups, it lists rows."""

    amounts: tuple[Amount, ...] = ()
    shown: tuple[str, ...] = ()
    derive: tuple[Formula, ...] = ()  # for what is shown, sorted or grouped by
    groups: tuple[Group, ...] = ()
    within: tuple[Group, ...] = ()  # outer groups, inside each of which the others are ranked or summarised
    where: tuple[Where, ...] = ()
    having: tuple[Having, ...] = ()
    periods: Comparison | None = None
    sides: tuple[Where, ...] = ()  # two sets of rows to compare, or one against the rest
    as_ratio: bool = False
    verdict: Having | None = None
    order: Order | None = None
    summary: Function | None = None  # aggregates the groups' figures once more
    running: tuple[Running, ...] = ()
    sample: int | None = None
    pivot: bool = False
    distinct: bool = False
    exists: bool = False
    chart: ChartStyle = NO_STYLE
    draws: bool = False
    year_start: int = 1  # of the years and quarters that it groups by and compares
    clock: Clock | None = None

    @property
    def tests(self) -> list[Having]:
        return [*self.having, *filter(None, [self.verdict])]

    @property
    def lists_rows(self) -> bool:
        return not (self.amounts or self.groups)

    @cached_property
    def columns(self) -> set[str]:
        """All that it reads, derived ones included."""
        amounts = [*self.amounts, *(a for test in self.tests for a in (test.amount, test.other) if a)]
        measures, wheres = [m for amount in amounts for m in amount.measures], (*self.where, *self.sides)
        filters = [
            *(item for w in wheres for item in w.filters),
            *(item for m in measures for item in m.where),
        ]
        derives = [self.derive, *(amount.derive for amount in amounts), *(where.derive for where in wheres)]
        inner = [test.among for test in tests_in(filters) if isinstance(test, Condition) and test.among]
        names = [
            *self.shown,
            *tested_columns([*filters, *(item for query in inner for item in query.filters)]),
            *(
                each.column
                for each in (*measures, *self.groups, *self.within, self.order, self.periods)
                if each
            ),
            *(measure.column for query in inner for measure in query.measures),
            *(
                name
                for derive in derives
                for formula in derive
                for name in expression_columns(formula.expression)
            ),
        ]
        return set(filter(None, names))

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """The same for any two that ask for the same thing."""
        keyed = (self.amounts, self.having, self.sides)
        return (
            *(tuple(item.key for item in items) for items in keyed),
            frozenset(where.key for where in self.where),
            frozenset(self.shown),
            frozenset(map(group_key, self.groups)),
            frozenset(map(group_key, self.within)),
            self.periods and self.periods.model_dump_json(),
            self.verdict and self.verdict.key,
            self.order and self.order.key,
            (self.as_ratio, self.summary, self.running, self.sample, self.pivot, self.exists, self.chart),
            (self.year_start, self.clock),
        )

    @property
    def facets(self) -> tuple[int, ...]:
        """One number for each of FACETS."""
        amounts, having, sides, where, shown, groups, *rest = self.key
        columns = tuple(measure.column for amount in self.amounts for measure in amount.measures)
        return tuple(
            map(hash, (self.lists_rows, columns, amounts, where, groups, (having, sides, *rest), shown))
        )


def group_key(group: Group) -> tuple[Any, ...]:
    return group.column, group.grain, group.part, group.bins, group.width
