"""The typed Query. Its parts apply in the order of `Query`'s fields.

A field marked SkipJsonSchema is written by the built-in planner only. A model does the same in several calls.
"""

from typing import Literal, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from data_agent.core.spec import Spec
from data_agent.tables.time.periods import FISCAL_GRAINS, Grain, Period

# What a Comparison or a Contrast puts after the label of each figure.
BEFORE, CHANGE, GROWTH, RATIO = " (before)", " (change)", " (growth)", " (ratio)"

Value = bool | int | float | str
# Weekdays run from 1 (Monday) to 7.
DatePart = Literal["year", "quarter", "month", "day", "weekday", "weekend", "hour"]
Function = Literal[
    "count", "distinct", "sum", "mean", "median", "min", "max", "std", "var", "percentile",
    "first", "last", "increase",
]  # fmt: skip
Operator = Literal[
    "==", "!=", ">", ">=", "<", "<=", "between", "in", "contains", "starts_with", "ends_with",
    "missing", "during",
]  # fmt: skip


class Test(Spec):
    """A test of one column. A gap fails every test, and so passes "!=" and any negated one."""

    column: str
    op: Operator = "=="
    value: Value | None = None
    values: list[Value] = Field([], description="For `in`, or the two included ends of `between`.")
    period: Period | None = Field(None, description="For `during`.")
    part: DatePart | None = Field(None, description="Test this part of a date.")
    other_column: str | None = Field(None, description="Compare with this column, not a value.")
    negate: bool = False

    @property
    def excludes(self) -> bool:
        """Whether it keeps the rows that do not match. A negated "!=" keeps those that do."""
        return self.negate != (self.op == "!=")

    def opposite(self) -> Self:
        return self.model_copy(update={"negate": not self.negate})


class Benchmark(Spec):
    """An aggregate to compare with, over the whole table or the rows that pass `where`."""

    function: Function
    column: str | None = Field(None, description="Defaults to the tested column.")
    percentile: float | None = Field(None, ge=0, le=100)
    where: list[Test] = []


class Condition(Test):
    against: Benchmark | None = Field(None, description='For "above average" and the like.')
    # In place of `values`: the groups that this query keeps, as in "the region with the most orders".
    among: SkipJsonSchema["Query | None"] = None

    def plain(self) -> Test:
        return Test(**self.model_dump(exclude={"against", "among"}))


class AnyOf(Spec):
    """Passes if all the conditions of any one inner list do."""

    any_of: list[list[Condition]] = Field(min_length=1)


Filter = Condition | AnyOf


def has_value(column: str) -> Condition:
    return Condition(column=column, op="missing", negate=True)


class Formula(Spec):
    name: str
    expression: str = Field(description="Such as quantity * `unit price` * (1 - discount).")
    style: SkipJsonSchema[Literal["share", "number"] | None] = None


class Group(Spec):
    column: str
    grain: Grain | None = None
    part: DatePart | None = None
    bins: int | None = Field(None, ge=1, le=1000, description="About this many equal ranges.")
    width: float | None = Field(None, gt=0, description="Ranges of this width.")
    edges: list[float] = Field([], description="Ranges split at these values.")
    name: str | None = None
    year_start: int = Field(1, ge=1, le=12, description="A fiscal year's first month. Ask; never guess.")

    @property
    def first_month(self) -> int:
        """Of its years, where that makes a difference."""
        return self.year_start if self.grain in FISCAL_GRAINS else 1

    @property
    def is_ranged(self) -> bool:
        return bool(self.bins or self.width or self.edges)

    def in_years_from(self, month: int) -> "Group":
        moves = self.year_start == 1 and self.grain in FISCAL_GRAINS
        return self.model_copy(update={"year_start": month}) if moves else self

    @property
    def label(self) -> str:
        """Its column in the result."""
        return self.name or (f"{self.column} ({self.part})" if self.part else self.column)


class Measure(Spec):
    """`count` with no column counts rows. `first`, `last` and `increase` go by the main date."""

    function: Function = "count"
    column: str | None = None
    percentile: float | None = Field(None, ge=0, le=100)
    where: list[Filter] = Field([], description="Aggregate only these of the rows.")
    name: str | None = None

    @property
    def is_count(self) -> bool:
        """Of rows or of distinct values, and so not in its column's unit."""
        return self.function in ("count", "distinct")

    @property
    def label(self) -> str:
        """Its column in the result: "sum of revenue", "count"."""
        function = f"p{self.percentile or 0:g}" if self.function == "percentile" else self.function
        return self.name or (f"{function} of {self.column}" if self.column else function)


class Comparison(Spec):
    """Give each measure as "X (before)", "X", "X (change)" and "X (growth)". Cite them so."""

    column: str = Field(description="A date column.")
    current: Period
    previous: Period | Literal["period_before", "year_before"] = "period_before"


class Contrast(Spec):
    """Give each figure as a Comparison does, for two sets of rows. `second` is all the rest if empty."""

    first: list[Filter]
    second: list[Filter] = []
    as_ratio: bool = False  # also give "X (ratio)"


class Window(Spec):
    """A column computed across the result's rows."""

    kind: Literal["share", "running_total", "growth", "change", "rank", "moving_average"]
    of: str = Field(description="A result column.")
    year_on_year: bool = Field(False, description="Compare with a year before, not the period before.")
    within: list[str] = Field([], description="Groups inside which shares and ranks are taken.")
    size: int = Field(3, ge=2, le=1000, description="Of a moving average.")
    name: str | None = None

    @property
    def label(self) -> str:
        return self.name or f"{self.of} ({self.kind.replace('_', ' ')})"


class Sort(Spec):
    column: str
    descending: bool = False


class Query(Spec):
    """With no groups and no measures, it lists rows."""

    time_zone: str | None = Field(None, description="Convert times to it: Asia/Tokyo.")
    times_are_utc: bool = Field(False, description="The user says so of times that have no zone.")
    derive: list[Formula] = Field([], max_length=100, description="New columns for each row.")
    filters: list[Filter] = Field([], description="All must pass.")
    groups: list[Group] = []
    measures: list[Measure] = []
    compare: Comparison | None = None
    contrast: SkipJsonSchema[Contrast | None] = None
    formulas: list[Formula] = Field([], max_length=100, description="New columns from the result's columns.")
    windows: list[Window] = []
    having: list[Filter] = Field([], description="Conditions on the result's columns.")
    sort: list[Sort] = []
    limit: int | None = Field(None, ge=1, le=10**12)
    limit_share: float | None = Field(None, gt=0, le=1, description="Keep this fraction of the rows.")
    place: SkipJsonSchema[bool] = False  # keep only the last row within the limit: "the second highest"
    ties: bool = Field(False, description="Also keep rows that tie with the last one kept.")
    per: list[str] = Field([], description="Limit and summarize within each value of these columns.")
    arrange: list[Sort] = Field([], description="Put the rows that the limit kept in this order.")
    sample: int | None = Field(None, ge=1, description="This many rows at random.")
    seed: int = Field(0, ge=0)
    summarize: list[Measure] = Field([], description="Aggregate the result's rows once more.")
    select: list[str] = Field([], description="The columns to show; all by default.")
    distinct: bool = False
    pivot: str | None = Field(None, description="Lay this group's values across the top.")
    exists: bool = Field(False, description="Answer only whether any row is left.")
    verdict: SkipJsonSchema[Condition | None] = None  # a test of the one result row, which answers yes or no

    @property
    def row_filters(self) -> list[Filter]:
        """Every condition on the table's rows: the query's own, its sides' and its measures'."""
        sides = [*self.contrast.first, *self.contrast.second] if self.contrast else []
        return [*self.filters, *sides, *(item for measure in self.measures for item in measure.where)]
