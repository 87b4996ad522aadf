"""Rows that occur more than once, and whether an id proves that they should not."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import narwhals as nw
import pandas as pd

from data_agent.glossary.headers import read_header
from data_agent.reading.keys import record_key
from data_agent.tables.backends.lazy import stored
from data_agent.tables.backends.rows import first_rows, only_rows, sharing_values, without_rows
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import ROW, Column, Dataset, Frame, collect, count_rows
from data_agent.tables.profile import sample, scan

# An id is still "otherwise unique" when so few of its values are on rows that differ.
_TOLERATED_CLASHES = 0.005
_MANY_COPIES = 0.2  # of the rows
# A customer or product can rightly recur, so its id proves a repeat only in what is plainly a list of them.
_DESCRIPTIONS = ("name", "email", "phone", "address", "signup", "birth", "age", "gender")
_TRANSACTED = ("amount", "revenue", "quantity", "refund")
_STANDING_AMOUNTS = ("salary", "price", "balance")
_FEWEST_TO_JUDGE = 30  # rows
_SCALE_POINTS = 11  # 0 to 10
_TOGETHER = 4  # rows that agree in the other columns may be this much likelier to agree in one more


@dataclass(frozen=True)
class Repeats:
    identical: int = 0  # rows that are a copy of an earlier one
    key: str | None = None  # the id that is meant to be unique
    clashes: int = 0  # rows that have an earlier row's key but other values
    copies: Frame | None = field(default=None, repr=False)  # the ROW of each identical row
    proven: Frame | None = field(default=None, repr=False)  # those of them that the key proves
    by_chance: bool = False  # the values are so coarse that different records are bound to look alike

    @property
    def suspect(self) -> int:
        """The identical rows that count against the table."""
        return 0 if self.by_chance else self.identical


def find_repeats(dataset: Dataset) -> Repeats:
    if dataset.rows < 2 or len(dataset.columns) < 2:
        return Repeats()
    key = record_key(dataset) or _entity_key(dataset)
    if key and _plainly_recurs(dataset, key.name):
        key = None
    # Copies agree in every column, so a few varied columns rule most rows out cheaply.
    suspects = sharing_values(dataset.frame, [key.name] if key else _most_varied(dataset))
    copies = stored(later_rows(suspects, dataset.names))
    identical = count_rows(copies)
    if key is None:
        return Repeats(identical, copies=copies, by_chance=identical > 0 and _alike_by_chance(dataset))

    keyed = suspects.select(ROW, key.name).filter(~nw.col(key.name).is_null())
    found = scan(keyed, {"rows": nw.len(), "keys": nw.col(key.name).n_unique()})
    proven = stored(only_rows(keyed, copies).select(ROW)) if identical else copies
    provable = count_rows(proven)
    clashes = int(found["rows"] - found["keys"] - provable) if found["rows"] else 0
    if clashes > _TOLERATED_CLASHES * (dataset.rows - identical):
        return Repeats(identical, copies=copies)
    # Where differing rows share an id more often than copies do, they may all be lines of one order.
    is_proved = clashes < provable and not _lists_each_unit(dataset, key, only_rows(keyed, proven))
    return Repeats(identical, key.name, clashes, copies, proven if is_proved else None)


def _alike_by_chance(dataset: Dataset) -> bool:
    """Whether every column is a short scale, or rows that differ in one column are common enough to
    explain those that differ in none. Rows that were entered twice have no such near misses."""
    rows = sample(dataset.original).drop(columns=ROW)
    if dataset.with_role("id") or len(rows.columns) < 2 or len(rows) < _FEWEST_TO_JUDGE:
        return False
    variety = rows.nunique()
    if variety.max() <= min(_SCALE_POINTS, len(rows) / 5):
        return True
    finest, same = variety.idxmax(), _equal_pairs(rows)
    agree = _equal_pairs(rows[[finest]]) / (len(rows) * (len(rows) - 1) / 2)
    near_misses = _equal_pairs(rows.drop(columns=finest)) - same
    expected = near_misses * agree / (1 - agree) if agree < 1 else 0
    return bool(max(same, 1) <= _TOGETHER * expected + 3 * expected**0.5)


def _equal_pairs(rows: pd.DataFrame) -> int:
    sizes = pd.util.hash_pandas_object(rows, index=False).value_counts()
    return int((sizes * (sizes - 1)).sum()) // 2


def _lists_each_unit(dataset: Dataset, key: Column, copies: Frame) -> bool:
    """Whether an order's identical rows may be its seats: nothing gives a quantity, and a fare is
    named, or many orders have two or three rows while others have one."""
    headers = [read_header(column.name) for column in dataset.with_role("measure")]
    if not read_header(key.name).names("order", "booking", "invoice") or any(
        column.meaning == "quantity" for column in dataset.columns
    ):
        return False
    found = scan(copies, {"rows": nw.len(), "keys": nw.col(key.name).n_unique()})
    is_usual = _MANY_COPIES * dataset.rows <= found["rows"] and 3 <= found["keys"] < found["rows"]
    has_single_rows = found["rows"] + found["keys"] < dataset.rows
    return (is_usual and has_single_rows) or any(header.names("fare") for header in headers)


def later_rows(frame: Frame, names: Sequence[str]) -> Frame:
    """The ROW of each record that has an earlier one's values in these columns."""
    return without_rows(frame.select(ROW), first_rows(frame, names))


def _entity_key(dataset: Dataset) -> Column | None:
    """The first id of a plain list of customers or products, in which nothing is bought or happens."""
    ids = dataset.with_role("id")
    happens = any(
        column.meaning in _TRANSACTED or (column.role == "date" and column.meaning in ("date", None))
        for column in dataset.columns
    )
    # Beside a joining date, an amount describes whoever joined.
    has_joined = any(column.meaning == "signup" for column in dataset.columns)
    happens |= not has_joined and any(map(_may_be_paid_twice, dataset.with_role("measure")))
    is_described = any(column.meaning in _DESCRIPTIONS for column in dataset.columns)
    return ids[0] if ids and is_described and not happens else None


def _may_be_paid_twice(column: Column) -> bool:
    """A charge may, and so may a number that nothing explains. A salary or a total to date may not."""
    if column.nature == "balance" or "total" in read_header(column.name).marks:
        return False
    return column.meaning is None or (is_money(column) and column.meaning not in _STANDING_AMOUNTS)


def _plainly_recurs(dataset: Dataset, key: str) -> bool:
    """Whether a glance shows differing rows under one id, which spares comparing most of the table."""
    for rows in (collect(dataset.frame.head(2000)), sample(dataset.original)):
        if key not in rows or (keys := rows[key]).is_unique:
            continue
        shared = rows[keys.duplicated(keep=False) & keys.notna()].drop(columns=ROW).drop_duplicates()
        if len(shared) - shared[key].nunique() > 0.03 * keys.count() + 10:
            return True
    return False


def _most_varied(dataset: Dataset) -> list[str]:
    rows = sample(dataset.original).head(1000)
    names = [name for name in dataset.names[:50] if name in rows]
    return sorted(names, key=lambda name: -rows[name].nunique())[:4]
