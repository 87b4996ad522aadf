"""A Dataset: rows on some engine, with what each column means and where it came from."""

import re
import threading
import uuid
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import narwhals as nw
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.core.spec import Spec
from data_agent.core.stopping import check_wanted
from data_agent.language import Message
from data_agent.language.text import list_choices

if TYPE_CHECKING:
    from data_agent.meaning.card import Card

# Lazy engines have no row order, so every frame carries each record's position, counted from 1.
ROW = "__row__"
MAX_LOCAL_ROWS = 3_000_000  # of a result that leaves a larger-than-memory engine
LARGEST_NUMBER = 1e100  # sums of its squares and cubes still fit; programs write larger values for infinity
_EXTENSIONS = re.compile(r"(\.[A-Za-z]{2,7})+$")

ColumnType = Literal["integer", "number", "text", "boolean", "datetime"]
NUMERIC_TYPES = ("integer", "number")
Role = Literal["id", "date", "measure", "category", "text"]
# Flows are summed, levels (prices, rates, ages) averaged, balances take the last value,
# and running counters are differenced.
Nature = Literal["flow", "level", "balance", "counter"]
Engine = Literal["pandas", "duckdb", "spark"]

Frame = nw.DataFrame[Any] | nw.LazyFrame[Any]

T = TypeVar("T")


class Column(Spec):
    name: str
    type: ColumnType
    role: Role
    nature: Nature | None = None  # of a measure
    meaning: str | None = None  # a family in vocabulary/columns.toml: "revenue", "customer", "year"...
    unit: str | None = None  # "$", "%" (held as fractions), "kg"
    unit_column: str | None = None  # holds this measure's currency or unit, where that varies by row
    side_column: str | None = None  # says debit or credit, where `unit_column` holds a currency
    once_per: str | None = None  # the id on each of whose rows this amount is repeated
    total_labels: tuple[str, ...] = ()  # its labels whose rows are the sum of the others: "World"

    @property
    def is_numeric(self) -> bool:
        return self.type in NUMERIC_TYPES

    @property
    def is_text_category(self) -> bool:
        return self.role == "category" and self.type == "text"


class Source(Spec):
    """Where a table came from, and each decision made in reading it."""

    name: str = ""
    sha256: str = ""
    sample: str | None = None
    seconds: float = 0
    assumptions: list[Message] = []
    doubts: list[Message] = []  # truly ambiguous readings, said beside each answer
    decisions: dict[str, Any] = {}
    corrections: dict[str, Any] = {}  # the user's, as `meaning.corrections` defines them

    def titles(self, table: str) -> list[str]:
        """What a table is called: its own name, its file's, and the first line above its header."""
        names = dict.fromkeys(_EXTENSIONS.sub("", name) for name in (table, self.name) if name)
        aside = self.decisions.get("set_aside", [])
        return [*names, *(text for rows in aside if rows["kind"] == "title" for text in rows["texts"][:1])]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Never changed in place: cleaning or filtering makes another, with this one as `parent`.

    On pandas, repeated text is categorical and gaps are nulls. Times are on the file's local clock.
    """

    name: str
    frame: Frame = field(repr=False)
    columns: tuple[Column, ...] = field(repr=False)
    rows: int
    source: Source = field(default_factory=Source, repr=False)
    parent: "Dataset | None" = field(default=None, repr=False)
    id: str = field(default_factory=lambda: uuid.uuid4().hex, repr=False)
    # For a segment of a table: that table, whose dates decide what "last month" means.
    calendar: "Dataset | None" = field(default=None, repr=False)
    _memos: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _locks: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def date_names(self) -> list[str]:
        """Of the columns that hold dates or times, whatever role they were given."""
        return [column.name for column in self.columns if column.type == "datetime"]

    @property
    def schema(self) -> nw.Schema:
        return self.memo("schema", self.frame.collect_schema)

    @property
    def engine(self) -> Engine:
        if isinstance(self.frame, nw.DataFrame):
            return "pandas"
        return "duckdb" if self.frame.implementation.is_duckdb() else "spark"

    @property
    def in_memory(self) -> bool:
        return self.engine == "pandas"

    @property
    def original(self) -> "Dataset":
        return self.parent.original if self.parent else self

    @property
    def card(self) -> "Card":
        """What the table means."""
        from data_agent.meaning.describe import card_of

        return card_of(self)

    def column(self, name: str) -> Column:
        if name not in self._by_name:
            choices = list_choices(self.names)
            raise DataAgentError("common.no_column", name=name, table=self.name, choices=choices)
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def with_role(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for this table, even when parallel steps ask at the same time."""
        check_wanted()
        if key in self._memos:
            return self._memos[key]
        with self._locks.setdefault(key, threading.RLock()):
            if key not in self._memos:
                self._memos[key] = compute()
            return self._memos[key]

    def child(self, **changes: Any) -> "Dataset":
        """A new table made from this one."""
        return replace(self, parent=self, id=uuid.uuid4().hex, **changes)

    def extends(self, narrower: "Dataset") -> "Dataset":
        """Note that this is that table with more columns, so that the two share their scans."""
        if narrower.columns == self.columns[: len(narrower.columns)]:
            self._memos["extends"] = narrower
        return self

    def holder(self, *names: str) -> "Dataset":
        """The earliest table with these rows and these of their columns: the place to remember a scan."""
        narrower: Dataset | None = self._memos.get("extends")
        return narrower.holder(*names) if narrower and all(n in narrower._by_name for n in names) else self

    def to_pandas(self) -> pd.DataFrame:
        """Every row, in the file's order, with the time zones that the file gave."""
        ordered = self.frame if self.in_memory else self.frame.sort(ROW)
        frame = collect(ordered).drop(columns=ROW).reset_index(drop=True)
        frame.columns = frame.columns.astype("str")
        for name, zone in self.source.decisions.get("zones", {}).items():
            if name in frame and pd.api.types.is_datetime64_dtype(frame[name]):
                # When clocks go back, an hour comes twice: first in summer time.
                summer = ~frame[name].duplicated().to_numpy()
                frame[name] = frame[name].dt.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
        return frame


def collect(frame: Frame) -> pd.DataFrame:
    """Bring a frame into pandas. Keep it small first: the engine may hold more than memory does."""
    check_wanted()
    if isinstance(frame, nw.DataFrame):
        return frame.to_pandas()
    return frame.collect(backend="pyarrow").to_pandas()


def count_rows(frame: Frame) -> int:
    return len(frame) if isinstance(frame, nw.DataFrame) else int(collect(frame.select(nw.len())).iloc[0, 0])


def column_type(dtype: nw.dtypes.DType) -> ColumnType:
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "number"
    if dtype in (nw.Datetime, nw.Date):
        return "datetime"
    return "boolean" if dtype == nw.Boolean else "text"
