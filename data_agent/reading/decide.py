"""From a Grid to the cells of its records, and a Reading that says what they mean."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.reading import limits, notes, totals
from data_agent.reading.cells import Cells, spread
from data_agent.reading.column_types import decide_columns
from data_agent.reading.decisions import ColumnReading, Doubt, Layout, Reading, RowKind, SetAside
from data_agent.reading.grid import Grid
from data_agent.reading.header import Kind, column_kind, find_layout
from data_agent.reading.options import ReadOptions
from data_agent.reading.values import clock_seconds, convert_values, count_losses
from data_agent.reading.words import is_id_name, is_named, listed, name_words
from data_agent.tables.dataset import ROW

_SHOWN_ROWS = 20


@dataclass
class _Body:
    """The columns below the header that have a name or a value."""

    positions: list[int]
    names: list[str]
    columns: list[Cells]
    kinds: list[Kind]
    first_row: int  # in the file, from 1

    def describe(self, kind: RowKind, rows: np.ndarray) -> SetAside:
        texts = [_row_text(row) for row in notes.row_cells(self.columns, rows[:_SHOWN_ROWS])]
        return SetAside(kind=kind, count=len(rows), rows=(rows + self.first_row).tolist(), texts=texts)


def decide(grid: Grid, options: ReadOptions, pool: Executor) -> tuple[Reading, list[Cells]]:
    """The cells are those of `Reading.columns`. The grid is emptied, to free its memory."""
    layout = _layout(grid, options)
    body = _body(grid, layout, pool)
    separator = grid.dialect.separator if grid.dialect else None
    sizes = notes.row_sizes(body.columns)
    is_record, set_aside = _without_notes(grid, layout, body, sizes, options)
    if not is_record.any():
        raise DataAgentError("reading.header_only", name=grid.name)

    def read(rows: np.ndarray) -> tuple[list[Cells], list[ColumnReading], list[Doubt]]:
        columns = body.columns if rows.all() else list(pool.map(lambda cells: cells.keep(rows), body.columns))
        return columns, *decide_columns(body.names, columns, separator, options, pool)

    labels = [
        at for at, kind in enumerate(body.kinds) if kind in ("text", "date") or is_id_name(body.names[at])
    ]
    suspects = totals.find_suspects(body.columns, labels, is_record & (not options.keep_totals))
    unsuspected = is_record.copy()
    unsuspected[suspects.rows] = not unsuspected.sum() > len(suspects.rows)
    columns, readings, doubts = read(unsuspected)
    if unsuspected.sum() < is_record.sum():
        figures = [
            _figures(body.columns[at], columns[at], reading, unsuspected, suspects.rows)
            for at, reading in enumerate(readings)
            if reading.type in ("integer", "number")
        ]
        verdict = totals.judge(suspects, figures, is_record)
        is_record[verdict.totals] = False
        if len(verdict.totals) < len(suspects.rows):
            columns, readings, doubts = read(is_record)
        set_aside.append(body.describe("total", np.array(verdict.totals, int)))
        doubts += _total_doubts(body, verdict)
    readings = list(pool.map(count_losses, columns, readings))
    _check_forced_types(readings, columns, options)
    readings = _name_new_columns(
        _join_clocks(readings, columns) if options.join_date_time else readings, body
    )
    kept = [
        at
        for at, cells in enumerate(columns)
        if cells.filled.any() or _given_name(layout, body.positions[at])
    ]
    return Reading(
        sheet=grid.sheet,
        sheets=grid.sheets,
        dialect=grid.dialect,
        layout=layout,
        columns=[readings[at] for at in kept],
        set_aside=[rows for rows in set_aside if rows.count],
        doubts=doubts + _overflow_doubts(grid, layout, body, is_record),
        zones={column.name: column.time.zone for column in readings if column.time and column.time.zone},
    ), [columns[at] for at in kept]


def _layout(grid: Grid, options: ReadOptions) -> Layout:
    if grid.names is not None:
        return Layout(names=[name.strip() for name in grid.names])
    if options.header_row is None:
        return find_layout(grid.head, grid.merged_rows, None, options.header_rows)
    start = options.header_row - 1
    if not grid.columns or start >= len(grid.columns[0]) or start > 100_000:
        raise DataAgentError("reading.no_such_row", name=grid.name, row=options.header_row)
    later = zip(
        *(
            column.slice(len(grid.head), max(0, start + 100 - len(grid.head))).to_pylist()
            for column in grid.columns
        ),
        strict=True,
    )
    grid.head += [[cell or "" for cell in row] for row in later]
    return find_layout(grid.head, grid.merged_rows, start, options.header_rows)


def _given_name(layout: Layout, position: int) -> str:
    return layout.names[position] if position < len(layout.names) else ""


def _body(grid: Grid, layout: Layout, pool: Executor) -> _Body:
    def encode(position: int) -> Cells | None:
        column, grid.columns[position] = grid.columns[position].slice(layout.first_record), None
        if column.null_count == len(column) and not _given_name(layout, position):
            return None
        cells = Cells.of(column)
        if cells.is_text and (pc.max(pc.binary_length(cells.written)).as_py() or 0) > limits.CELL_BYTES:
            raise limits.cell_too_long(grid.name)
        return cells if cells.filled.any() or _given_name(layout, position) else None

    if not grid.columns or len(grid.columns[0]) <= layout.first_record:
        raise DataAgentError("reading.header_only" if any(layout.names) else "reading.empty", name=grid.name)
    found = {
        at: cells for at, cells in enumerate(pool.map(encode, range(len(grid.columns)))) if cells is not None
    }
    if not found:
        raise DataAgentError("reading.empty", name=grid.name)
    kinds = [_kind(cells) for cells in found.values()]
    names = [_given_name(layout, position) for position in found]
    if not names[0] and kinds[0] == "date":
        names[0] = "date"
    names = [name or f"column_{number}" for number, name in enumerate(names, 1)]
    return _Body(list(found), unique_names(names), list(found.values()), kinds, layout.first_record + 1)


def _kind(cells: Cells) -> Kind:
    if cells.plain is not None:
        return "number" if cells.filled.any() else "empty"
    if not cells.is_text:
        return "date" if pa.types.is_timestamp(cells.written.type) else "text"
    return column_kind([cell or "" for cell in cells.at(spread(len(cells), 30)).to_pylist()])


def unique_names(names: list[str]) -> list[str]:
    """sales, sales and Sales become sales, sales_2 and Sales_3, since SQL engines ignore case."""
    given = {name.casefold() for name in names}
    taken, repeats, unique = {ROW}, Counter[str](), []
    for name in names:
        candidate = name
        while candidate.casefold() in taken or (candidate != name and candidate.casefold() in given):
            repeats[name.casefold()] += 1
            candidate = f"{name}_{repeats[name.casefold()] + 1}"
        taken.add(candidate.casefold())
        unique.append(candidate)
    return unique


def _row_text(row: list[str]) -> str:
    text = " | ".join(" ".join(cell.split()) for cell in row if cell.strip())
    return text if len(text) <= 200 else text[:199] + "…"


def _without_notes(
    grid: Grid, layout: Layout, body: _Body, sizes: np.ndarray, options: ReadOptions
) -> tuple[np.ndarray, list[SetAside]]:
    """Which rows may be records, and what the others are."""
    if grid.names is not None:
        return np.ones(len(sizes), bool), []
    headers = [[*grid.head[row], *[""] * len(grid.columns)] for row in layout.header]
    repeats = notes.repeated_headers(body.columns, [[row[at] for at in body.positions] for row in headers])
    blank = int((sizes == 0).sum())
    sizes = np.where(repeats, 0, sizes)
    is_note = (
        np.zeros(len(sizes), bool)
        if options.keep_notes
        else notes.find_notes(body.columns, body.kinds, sizes)
    )
    return (sizes > 0) & ~is_note, [
        *_rows_above(grid, layout),
        SetAside(kind="blank", count=blank),
        body.describe("header", np.flatnonzero(repeats)),
        body.describe("note", np.flatnonzero(is_note)),
    ]


def _rows_above(grid: Grid, layout: Layout) -> Iterator[SetAside]:
    top = min([*layout.header, layout.first_record])
    spans: dict[RowKind, range] = {"title": range(top), "metadata": range(top, layout.first_record)}
    for kind, span in spans.items():
        texts = {
            row + 1: text for row in span if row not in layout.header and (text := _row_text(grid.head[row]))
        }
        yield SetAside(
            kind=kind, count=len(texts), rows=list(texts), texts=list(texts.values())[:_SHOWN_ROWS]
        )


def _figures(
    every: Cells, records: Cells, reading: ColumnReading, is_record: np.ndarray, suspects: np.ndarray
) -> np.ndarray:
    figures = np.full(len(every), np.nan)
    figures[is_record] = records.by_row(convert_values(records, reading))
    # A total often has a currency sign that its parts lack.
    claimed = Cells(every.at(suspects))
    if reading.number and not reading.number.units:
        style = reading.number.model_copy(update={"units": ["$", "£", "€", "¥"]})
        reading = reading.model_copy(update={"number": style})
    figures[suspects] = convert_values(claimed, reading)
    return figures


def _total_doubts(body: _Body, verdict: totals.Verdict) -> list[Doubt]:
    cases = (
        ("total_unbalanced", verdict.unbalanced, {"keep_totals": True}),
        ("total_kept", verdict.kept, {}),
    )
    return [
        Doubt(
            message=Message.of(f"reading.doubt_{key}", row=shown.rows[0], text=shown.texts[0]),
            override=override,
        )
        for key, rows, override in cases
        if rows and (shown := body.describe("total", np.array(rows[:1])))
    ]


def _overflow_doubts(grid: Grid, layout: Layout, body: _Body, is_record: np.ndarray) -> list[Doubt]:
    """A few rows longer than the header mean a separator inside a cell, which shifts the cells after it."""
    if not grid.dialect or not layout.header:
        return []
    width = max(len(grid.head[row]) for row in layout.header)
    beyond = [
        cells.by_row(cells.filled)
        for at, cells in zip(body.positions, body.columns, strict=True)
        if at >= width
    ]
    rows = np.flatnonzero(np.logical_or.reduce(beyond) & is_record) if beyond else []
    if not len(rows) or len(rows) == is_record.sum():
        return []
    return [
        Doubt(
            message=Message.of(
                "reading.doubt_long_rows", count=f"{len(rows):,}", row=int(rows[0]) + body.first_row
            )
        )
    ]


def _check_forced_types(readings: list[ColumnReading], columns: list[Cells], options: ReadOptions) -> None:
    for reading, cells in zip(readings, columns, strict=True):
        forced = options.types.get(reading.name)
        is_lost = reading.strays and reading.strays.count == cells.count(cells.filled)
        if forced and (is_lost or forced != reading.type):
            raise DataAgentError("reading.cannot_be", column=reading.name, type=forced)


def _join_clocks(readings: list[ColumnReading], columns: list[Cells]) -> list[ColumnReading]:
    """Pair each column of days with the time of day that shares its name's other words: start_date, start_time."""

    def stem(name: str) -> list[str]:
        generic = listed("date_names") | listed("clock_names") | {"day", "of"}
        return [word for word in name_words(name) if word not in generic]

    def is_clock(at: int) -> bool:
        cells, name = columns[at], readings[at].name
        is_candidate = readings[at].type == "text" and cells.is_text and cells.filled.any()
        if not is_candidate or not (is_named(name, "clock_names") or name.startswith("column_")):
            return False
        return cells.count(~np.isnan(clock_seconds(cells))) >= 0.95 * cells.count(cells.filled)

    joined = list(readings)
    for at, reading in enumerate(readings):
        if reading.type != "datetime":
            continue
        for other in range(max(0, at - 1), min(at + 4, len(readings))):
            own, theirs = stem(reading.name), stem(readings[other].name)
            if (own == theirs or (other == at + 1 and not theirs)) and is_clock(other):
                days = convert_values(columns[at], reading)
                if (np.isnat(days) | (days == days.astype("datetime64[D]"))).all():
                    joined[at] = reading.model_copy(update={"clock_column": readings[other].name})
                break
    return joined


def _name_new_columns(readings: list[ColumnReading], body: _Body) -> list[ColumnReading]:
    """Give each reading its place in the file, and a column for its currencies if it has several."""
    mixed = [reading.name for reading in readings if reading.number and len(reading.number.units) > 1]
    added = unique_names([*body.names, *(f"{name} currency" for name in mixed)])[len(body.names) :]
    unit_columns = dict(zip(mixed, added, strict=True))
    return [
        reading.model_copy(update={"position": position, "unit_column": unit_columns.get(reading.name)})
        for reading, position in zip(readings, body.positions, strict=True)
    ]
