"""Put files or sheets with the same columns one below another."""

import hashlib
import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.reading.decide import decide, unique_names
from data_agent.reading.decisions import Reading
from data_agent.reading.explain import listing, rows_set_aside
from data_agent.reading.grid import Grid
from data_agent.reading.options import ReadOptions
from data_agent.reading.table import read_table
from data_agent.reading.values import convert
from data_agent.tables.dataset import Dataset, Source


class Part(NamedTuple):
    grid: Grid
    name: str
    source: Source


class _Records(NamedTuple):
    """A part without its titles, notes and totals."""

    part: Part
    reading: Reading
    columns: dict[str, pa.Array]  # as written, by name in lower case
    typed: dict[str, pa.Array]


def stack_alike(parts: list[Part], options: ReadOptions) -> list[Dataset]:
    """Values are decided on the whole stack, so that one month's 13/01 settles another's 02/03."""
    groups: dict[object, list[Part]] = defaultdict(list)
    records: dict[int, _Records] = {}
    for number, part in enumerate(parts):
        try:
            records[id(part)] = _records(part, options)
        except DataAgentError as error:
            # One month with no sales should not stop the others.
            if error.message.key != "reading.header_only" or (number == len(parts) - 1 and not records):
                raise
            continue
        groups[frozenset(records[id(part)].columns) if options.stack else number].append(part)
    known = {column.name for found in records.values() for column in found.reading.columns}
    if unknown := (options.types.keys() | options.roles.keys()) - known:
        raise DataAgentError("reading.no_column", name=min(unknown), choices=listing(sorted(known), 40))
    empty = [part.name for part in parts if id(part) not in records]
    remarks = [Message.of("reading.skipped_empty", names=listing(empty))] if empty else []
    return [_stack([records[id(part)] for part in group], remarks, options) for group in groups.values()]


def _records(part: Part, options: ReadOptions) -> _Records:
    grid = Grid(**{**vars(part.grid), "columns": list(part.grid.columns)})
    with ThreadPoolExecutor(1) as pool:
        reading, columns = decide(
            grid, options.model_copy(update={"types": {}, "join_date_time": False}), pool
        )
    written, typed = {}, {}
    for column, cells in zip(reading.columns, columns, strict=True):
        key = column.name.casefold()
        written[key] = cells.written.take(cells.by_row(None))
        if column.type != "text":
            typed[key] = pa.array(convert(cells, column), from_pandas=True)
    return _Records(part, reading, written, typed)


def _stack(group: list[_Records], remarks: list[Message], options: ReadOptions) -> Dataset:
    first = group[0]
    names = [column.name for column in first.reading.columns]
    own = {
        by: {name: value for name, value in getattr(options, by).items() if name in names}
        for by in ("types", "roles")
    }
    options = options.model_copy(update=own)
    if len(group) == 1:
        return read_table(
            first.part.grid,
            first.part.name,
            first.part.source.model_copy(update={"assumptions": remarks}),
            options,
        )
    labels = unique_names([found.part.name for found in group])
    heights = [len(found.columns[names[0].casefold()]) for found in group]
    columns = [_pile(group, name.casefold()) for name in names]
    columns.append(pa.chunked_array([pa.array(labels).take(np.repeat(np.arange(len(group)), heights))]))
    names = unique_names([*names, "sheet" if first.part.grid.sheet == first.part.name else "file"])
    parts = listing((f"{label} ({height:,})" for label, height in zip(labels, heights, strict=True)), 12)
    said = [Message.of("reading.stacked", parts=parts, column=names[-1]), *remarks]
    for label, found in zip(labels, group, strict=True):
        said += rows_set_aside(found.reading, label)
    digests = list(dict.fromkeys(found.part.source.sha256 for found in group))
    source = Source(
        name=listing(dict.fromkeys(found.part.source.name for found in group)),
        sha256=digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest(),
        assumptions=said,
        doubts=[
            doubt.message
            for found in group
            for doubt in found.reading.doubts
            if not doubt.override.keys() & {"decimal", "date_order"}
        ],
    )
    name = os.path.commonprefix(labels).rstrip("0123456789").rstrip(" _-.")
    name = (
        name
        if len(name) > 2
        else first.part.source.name.partition(".")[0]
        if len(digests) == 1
        else labels[0]
    )
    grid = Grid(name, columns, names=names, dialect=first.reading.dialect)
    settled = {"keep_totals": True, "types": {**options.types, names[-1]: "text"}}
    return read_table(grid, name, source, options.model_copy(update=settled))


def _pile(group: list[_Records], key: str) -> pa.ChunkedArray:
    """As written, unless the parts write their values differently: then each as it was read."""
    readings = [
        next(column for column in found.reading.columns if column.name.casefold() == key) for found in group
    ]
    doubted = [
        any(doubt.message.values.get("column") == column.name for doubt in found.reading.doubts)
        for found, column in zip(group, readings, strict=True)
    ]
    settled = [column for column, in_doubt in zip(readings, doubted, strict=True) if not in_doubt]
    orders = {column.time.order for column in settled if column.time and column.time.order}
    marks = {column.number.decimal for column in settled if column.number}
    arrays = [found.columns[key] for found in group]
    is_typed = all(key in found.typed for found in group)
    if len({array.type for array in arrays}) == 1 and len(orders) < 2 and len(marks) < 2:
        return pa.chunked_array(arrays)
    if is_typed and not any(column.strays or (column.number and column.number.units) for column in readings):
        typed = [found.typed[key] for found in group]
        typed = (
            [array.cast(pa.float64()) if array.type == pa.int64() else array for array in typed]
            if len({array.type for array in typed}) > 1
            else typed
        )
        if len({array.type for array in typed}) == 1:
            return pa.chunked_array(typed)
    return pa.chunked_array([array.cast(pa.string()) for array in arrays])
