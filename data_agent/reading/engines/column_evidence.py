"""One decision for each column of a table that is only ever seen a block at a time.

The ordinary reader decides each block by itself. For each way in which a column was read, one block's
values are kept as a witness. The reader then decides once more, on the witnesses together, each weighted
by the rows that it stands for.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from concurrent.futures import Executor

import numpy as np
import pyarrow as pa

from data_agent.reading.decide import name_unit_columns
from data_agent.reading.decisions import ColumnReading, Doubt, TableReading
from data_agent.reading.options import DateOrder, ReadOptions
from data_agent.reading.types.cells import Cells
from data_agent.reading.types.column_types import decide_columns
from data_agent.reading.types.conventions import column_decimal
from data_agent.reading.types.date_orders import limit_orders, possible_orders
from data_agent.reading.words import unique_names

Way = tuple[str, Hashable]  # a column's key, and how one block read it


def column_keys(reading: TableReading) -> list[str]:
    """What a column is known by in every block and file: its name, or its place if it has none."""
    given = dict(enumerate(reading.layout.names))
    return [c.name.casefold() if given.get(c.position) else f"\0{c.position}" for c in reading.columns]


def conversion(column: ColumnReading) -> str:
    """Equal for two readings that give the same column from the same cells."""
    fields = {"name", "type", "number", "time", "trim", "clock_column", "unit_column"}
    # In other types, a placeholder is no value whether or not it is listed.
    return column.model_dump_json(include=fields | {"missing"} if column.type == "text" else fields)


class ColumnEvidence:
    def __init__(self) -> None:
        self._first: dict[str, ColumnReading] = {}
        self._values: dict[Way, tuple[pa.Array, np.ndarray]] = {}
        self._placeholders: dict[str, set[str]] = defaultdict(set)
        self._clocks: dict[str, set[str | None]] = defaultdict(set)
        self._orders: dict[str, list[DateOrder]] = {}  # that every block allows

    def add(self, reading: TableReading, columns: list[Cells]) -> list[Way]:
        ways = []
        for key, column, cells in zip(column_keys(reading), reading.columns, columns, strict=True):
            self._first.setdefault(key, column)
            self._placeholders[key].update(column.missing)
            if column.type == "datetime":
                self._clocks[key].add(column.clock_column)
                if cells.is_text and (own := possible_orders(cells)):
                    self._orders[key] = [order for order in self._orders.get(key, own) if order in own]
            ways.append((key, _way(column, cells)))
            if ways[-1] not in self._values:
                self._values[ways[-1]] = cells.written, cells.counts
        return ways

    def decide(
        self, rows: Counter[Way], separator: str | None, options: ReadOptions, pool: Executor
    ) -> tuple[dict[str, ColumnReading], list[Doubt]]:
        """The readings by column key. `rows` is how many rows were read in each way."""
        keys = [key for key in self._first if any(way[0] == key for way in rows)]
        names = unique_names([self._first[key].name for key in keys])
        columns = [self._pooled(key, rows) for key in keys]
        readings, doubts = decide_columns(names, columns, separator, options, pool)
        settled = []
        for key, reading in zip(keys, readings, strict=True):
            clocks = self._clocks[key] if reading.type == "datetime" else set()
            clock = next(iter(clocks)) if len(clocks) == 1 else None
            settled.append(
                reading.model_copy(update={"position": self._first[key].position, "clock_column": clock})
            )
        return dict(zip(keys, name_unit_columns(settled), strict=True)), doubts

    def _pooled(self, key: str, rows: Counter[Way]) -> Cells:
        values: list[pa.Array] = []
        weights = []
        for way in (way for way in rows if way[0] == key):
            written, counts = self._values[way]
            values.append(written)
            weights.append(np.ceil(counts * (rows[way] / counts.sum())))
        if placeholders := sorted(self._placeholders[key]):
            values.append(pa.array(placeholders, pa.string()))
            weights.append(np.ones(len(placeholders)))
        cells = weighted_cells(values, np.concatenate(weights))
        if orders := self._orders.get(key):
            limit_orders(cells, orders)
        return cells


def weighted_cells(values: Sequence[pa.Array], counts: np.ndarray) -> Cells:
    """A column known only by its values, and by how many rows hold each."""
    if len({array.type for array in values}) > 1:
        values = [array.cast(pa.string()) for array in values]
    encoded = pa.concat_arrays(values).dictionary_encode(null_encoding="encode")
    cells = Cells(encoded.dictionary, np.arange(len(encoded.dictionary)))
    cells.memo("counts", lambda: np.bincount(encoded.indices.to_numpy(), counts).astype(np.int64))
    return cells


def _way(column: ColumnReading, cells: Cells) -> Hashable:
    """A block that proves its date order or decimal mark is a better witness than one that guessed it."""
    proof: Hashable = None
    if column.time and cells.is_text:
        proof = tuple(possible_orders(cells))
    elif column.number:
        proof = column_decimal(cells)
    how = column.model_dump_json(include={"type", "number", "time", "trim", "exact"})
    return how, proof, bool(cells.filled.any())
