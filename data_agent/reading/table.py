"""A Grid to a Dataset: decide, apply, and say what was done."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from data_agent.language import Message
from data_agent.reading.decide import decide
from data_agent.reading.decisions import ColumnReading, TableReading
from data_agent.reading.explain import assumptions
from data_agent.reading.formats.grid import Grid
from data_agent.reading.options import ReadOptions
from data_agent.reading.types.cells import Cells
from data_agent.reading.types.values import convert, convert_units
from data_agent.tables.backends.threads import threads
from data_agent.tables.dataset import Dataset, Frame, Source
from data_agent.tables.roles import make_dataset


def read_table(grid: Grid, name: str, source: Source, options: ReadOptions) -> Dataset:
    return build_dataset(*decide_on_threads(grid, options), name, source, options)


def decide_on_threads(grid: Grid, options: ReadOptions) -> tuple[TableReading, list[Cells]]:
    with threads(len(grid.columns[0]) if grid.columns else 0) as pool:
        return decide(grid, options, pool)


def build_dataset(
    reading: TableReading, columns: list[Cells], name: str, source: Source, options: ReadOptions
) -> Dataset:
    """`columns` is emptied, to free its memory."""
    _release(len(columns[0]))
    frame = apply(reading, columns)
    columns.clear()
    _release(len(frame))
    return dataset_of(frame, reading, name, source, options)


def dataset_of(
    frame: pd.DataFrame | Frame, reading: TableReading, name: str, source: Source, options: ReadOptions
) -> Dataset:
    """`frame` holds the records as `reading` converts them."""
    described = {
        "assumptions": [*source.assumptions, *assumptions(reading)],
        "doubts": [*source.doubts, *(doubt.message for doubt in reading.doubts)],
        "decisions": reading.model_dump(mode="json"),
    }
    return make_dataset(frame, name, source.model_copy(update=described), units_of(reading), options.roles)


def with_rows(
    dataset: Dataset,
    frame: Frame,
    options: ReadOptions,
    said: Sequence[Message] = (),
    doubts: Sequence[Message] = (),
) -> Dataset:
    """The table with other rows or columns, described afresh, and with what was done added to its source."""
    source = dataset.source
    told = {"assumptions": [*source.assumptions, *said], "doubts": [*source.doubts, *doubts]}
    units = {column.name: column.unit for column in dataset.columns if column.unit}
    roles = {name: role for name, role in options.roles.items() if name in frame.columns}
    return make_dataset(frame, dataset.name, source.model_copy(update=told), units, roles)


def _release(rows: int) -> None:
    """Arrow keeps the memory that it frees, and NumPy cannot use it. Taking it back again costs time."""
    if rows > 2_000_000:
        pa.default_memory_pool().release_unused()


def apply(reading: TableReading, columns: list[Cells]) -> pd.DataFrame:
    """The records in `columns`, which match `reading.columns`: the whole table or any batch of it."""
    cells = {column.name: own for column, own in zip(reading.columns, columns, strict=True)}
    clocks = [cells.get(column.clock_column or "") for column in reading.columns]
    with threads(len(columns[0])) as pool:
        series = list(pool.map(convert, columns, reading.columns, clocks))
    converted = {}
    for column, rows in zip(reading.columns, series, strict=True):
        converted[column.name] = rows
        if column.unit_column:
            converted[column.unit_column] = convert_units(cells[column.name])
    return pd.DataFrame(converted, copy=False)


def units_of(reading: TableReading) -> dict[str, str]:
    stated = dict(enumerate(reading.layout.units))

    def unit(column: ColumnReading) -> str | None:
        if not column.number or column.time or column.unit_column or column.number.few_percent:
            return None
        return next(iter(column.number.units), stated.get(column.position))

    return {column.name: found for column in reading.columns if (found := unit(column))}
