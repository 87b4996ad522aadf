"""What was decided in reading a table, as plain data that another engine can apply."""

from collections.abc import Iterable
from typing import Any, Literal

from data_agent.core.spec import Spec
from data_agent.language import Message
from data_agent.reading.options import DateOrder, DecimalMark
from data_agent.tables.dataset import ColumnType, Dataset

Serial = Literal["s", "ms", "us", "ns", "spreadsheet", "digits", "roc"]
SHOWN_ROWS = 20  # of those set aside, whose text is kept
RowKind = Literal["title", "metadata", "blank", "header", "note", "total", "part", "heading", "table"]


class Dialect(Spec):
    encoding: str = "utf-8"
    separator: str = ","  # a space stands for any run of spaces
    quote: str = '"'
    escape: str | None = None
    padded: bool = False  # spaces come between a separator and an opening quote


class Layout(Spec):
    """Where the table is. Rows are counted from 0, blank ones included."""

    header: list[int] = []
    first_record: int = 0
    names: list[str] = []  # by position; "" where the file gives none
    units: list[str] = []  # by position, from a row of units
    restored: list[str] = []  # the names that the file had garbled


class NumberFormat(Spec):
    decimal: DecimalMark = "."
    units: list[str] = []  # currencies, "%" or a unit written beside the digits; anything else is stray
    abbreviated: bool = False  # K, M and B multiply
    multiplied: bool = False  # some cells carry their own scale, as 1.2万 does
    scaled: dict[str, int] = {}  # other units, and the power of ten that turns each into the first
    clock: bool = False  # lengths of time written as 1:30:00, read in the first of `units`
    short_clock: Literal["h", "min"] = "min"  # what the 45 of 45:00 counts
    triangles: bool = False  # ▲ before a number makes it negative
    debit_credit: bool = False  # DR after a number makes it negative
    few_percent: bool = False  # a margin among amounts does not make the column one of shares
    bare_percent: bool = False  # 12 among 11% and 13% is 12%


class TimeFormat(Spec):
    order: DateOrder | None = None  # of dates like 01/02/03
    serial: Serial | None = None  # times written as numbers
    zone: str | None = None  # the clock that zoned and epoch times are put on
    past: bool = False  # no short year is in the future, so 45 is 1945
    year_zero: int | None = None  # what short years count from, where it is the same for all of them
    mixed_zones: bool = False  # no one zone gives all the offsets


class Strays(Spec):
    """Cells that do not fit their column's type and so are read as missing."""

    count: int
    texts: dict[str, int]  # the commonest, with their counts
    records: list[int]  # the first few, counted from 1


class ColumnReading(Spec):
    """`values.convert` applies one of these to any batch of the column's cells."""

    name: str
    position: int
    type: ColumnType
    number: NumberFormat | None = None
    time: TimeFormat | None = None
    missing: list[str] = []  # texts that mean no value
    trim: bool = False  # every cell is padded with spaces
    exact: bool = False  # digits kept as text: leading zeros, long ids
    filled_down: bool = False  # a group's label was written only on its first row
    clock_column: str | None = None  # its time of day is added to this date
    unit_column: str | None = None  # a new column for this one's currencies, where they vary
    strays: Strays | None = None
    infinite: int = 0


class SetAside(Spec):
    kind: RowKind
    count: int
    rows: list[int] = []  # counted from 1, as a spreadsheet shows them; blank rows are only counted
    texts: list[str] = []  # of the first few


class Doubt(Spec):
    message: Message
    override: dict[str, Any] = {}  # the `ReadOptions` that give the other reading


def zones_of(columns: Iterable[ColumnReading]) -> dict[str, str]:
    return {column.name: column.time.zone for column in columns if column.time and column.time.zone}


class TableReading(Spec):
    sheet: str | None = None
    sheets: list[str] = []  # all that can be chosen
    dialect: Dialect | None = None
    layout: Layout = Layout()
    columns: list[ColumnReading] = []
    set_aside: list[SetAside] = []
    doubts: list[Doubt] = []
    zones: dict[str, str] = {}  # by column: the zone whose clock its times are on

    @classmethod
    def of(cls, dataset: Dataset) -> "TableReading":
        decisions = dataset.source.decisions
        return cls.model_validate({key: decisions[key] for key in cls.model_fields if key in decisions})
