"""Put files or sheets with the same columns one below another."""

from collections import defaultdict
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.reading.decisions import ColumnReading, TableReading
from data_agent.reading.explain import listing, rows_set_aside
from data_agent.reading.formats.files import joint_digest, table_name
from data_agent.reading.formats.grid import Grid
from data_agent.reading.options import ReadOptions
from data_agent.reading.reshape.overlap import without_overlap
from data_agent.reading.table import build_dataset, decide_on_threads, read_table
from data_agent.reading.types.cells import Cells
from data_agent.reading.types.values import convert
from data_agent.reading.words import unique_names
from data_agent.tables.dataset import Dataset, Source


class Part(NamedTuple):
    grid: Grid
    name: str
    source: Source


class _Records(NamedTuple):
    """A part without its titles, notes and totals."""

    part: Part
    reading: TableReading
    cells: list[Cells]

    def by_name(self) -> dict[str, tuple[ColumnReading, Cells]]:
        pairs = zip(self.reading.columns, self.cells, strict=True)
        return {column.name.casefold(): (column, cells) for column, cells in pairs}


def stack_alike(parts: list[Part], options: ReadOptions) -> list[Dataset]:
    """Values are decided on the whole stack, so that one month's 13/01 settles another's 02/03."""
    groups: dict[object, list[_Records]] = defaultdict(list)
    empty = []
    for number, part in enumerate(parts):
        grid = replace(part.grid, columns=list(part.grid.columns))
        try:
            records = _Records(part, *decide_on_threads(grid, options.model_copy(update={"types": {}})))
            groups[frozenset(records.by_name()) if options.stack else number].append(records)
        except DataAgentError as error:
            # One month with no sales should not stop the others.
            empty.append(part.name)
            if error.message.key != "reading.header_only" or len(empty) == len(parts):
                raise
    known = {column.name for group in groups.values() for column in group[0].reading.columns}
    if unknown := (options.types.keys() | options.roles.keys()) - known:
        raise DataAgentError("reading.no_column", name=min(unknown), choices=listing(sorted(known), 40))
    remarks = [Message.of("reading.skipped_empty", names=listing(empty))] if empty else []
    return [_table(group, remarks, options) for group in groups.values()]


def _table(group: list[_Records], remarks: list[Message], options: ReadOptions) -> Dataset:
    part, reading, cells = group[0]
    names = [column.name for column in reading.columns]
    types = {name: kind for name, kind in options.types.items() if name in names}
    roles = {name: role for name, role in options.roles.items() if name in names}
    options = options.model_copy(update={"types": types, "roles": roles})
    if len(group) == 1:
        source = part.source.model_copy(update={"assumptions": remarks})
        if types:
            return read_table(part.grid, part.name, source, options)
        return build_dataset(reading, cells, part.name, source, options)

    labels = unique_names([records.part.name for records in group])
    heights = [len(records.cells[0]) for records in group]
    found = [records.by_name() for records in group]
    readings = [records.reading for records in group]
    columns = [_pile([own[name.casefold()] for own in found], readings) for name in names]
    columns.append(pa.chunked_array([pa.array(labels).take(np.repeat(np.arange(len(group)), heights))]))
    names = unique_names([*names, "sheet" if part.grid.sheet == part.name else "file"])
    sizes = listing((f"{label} ({height:,})" for label, height in zip(labels, heights, strict=True)), 12)
    said = [Message.of("reading.stacked", parts=sizes, column=names[-1]), *remarks]
    said += [
        message for own, label in zip(readings, labels, strict=True) for message in rows_set_aside(own, label)
    ]
    source = _source(group, said)
    name = shared_name(labels) or (
        table_name(source.name) if source.sha256 == part.source.sha256 else labels[0]
    )
    grid = Grid(name, columns, names=names, dialect=reading.dialect, sheets=reading.sheets)
    settled = {"keep_totals": True, "types": {**types, names[-1]: "text"}}
    stacked = read_table(grid, name, source, options.model_copy(update=settled))
    return without_overlap(stacked, names[-1], options)


def _source(group: list[_Records], assumptions: list[Message]) -> Source:
    digests = list(dict.fromkeys(records.part.source.sha256 for records in group))
    doubts = [doubt for records in group for doubt in records.reading.doubts]
    return Source(
        name=listing(dict.fromkeys(records.part.source.name for records in group)),
        sha256=joint_digest(digests),
        assumptions=assumptions,
        # Those about a column's values are raised again if the whole stack does not settle them.
        doubts=[doubt.message for doubt in doubts if "column" not in doubt.message.values],
    )


def stack_column(table: Dataset) -> str | None:
    """The column that says which file or sheet each row came from."""
    said = (message for message in table.source.assumptions if message.key == "reading.stacked")
    return next((message.values["column"] for message in said), None)


def shared_name(labels: list[str]) -> str:
    """sales_2024_01 and sales_2024_02 are sales."""
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*labels, strict=False))
    name = "".join(letters[0] for letters in same).rstrip("0123456789 _-.")
    return name if len(name) > 2 or not name.isascii() else ""


def _pile(parts: list[tuple[ColumnReading, Cells]], readings: list[TableReading]) -> pa.ChunkedArray:
    """One column as written, unless the parts write their values differently: then each as it was read."""
    settled = [
        column
        for (column, _), reading in zip(parts, readings, strict=True)
        if not any(doubt.message.values.get("column") == column.name for doubt in reading.doubts)
    ]
    orders = {column.time.order for column in settled if column.time and column.time.order}
    marks = {column.number.decimal for column in settled if column.number}
    written = [cells.written.take(cells.by_row(None)) for _, cells in parts]
    if len({array.type for array in written}) == 1 and len(orders) < 2 and len(marks) < 2:
        return pa.chunked_array(written)
    # Converting would lose stray text and currency signs.
    is_plain = not any(column.strays or (column.number and column.number.units) for column, _ in parts)
    types = {column.type for column, _ in parts}
    if is_plain and types in ({"datetime"}, {"boolean"}, {"integer"}, {"number"}, {"integer", "number"}):
        kind = pa.float64() if types & {"integer", "number"} else None
        converted = (pa.array(convert(cells, column), from_pandas=True) for column, cells in parts)
        return pa.chunked_array([array.cast(kind) if kind else array for array in converted])
    return pa.chunked_array([array.cast(pa.string()) for array in written])
