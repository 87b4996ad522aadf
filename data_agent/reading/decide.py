"""From a Grid to the cells of its records, and a TableReading that says what they mean."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from data_agent.core.errors import DataAgentError
from data_agent.language import Message
from data_agent.reading.decisions import ColumnReading, Doubt, Layout, SetAside, TableReading, zones_of
from data_agent.reading.doubts import overflow_doubts, slipped_header, total_doubts, unread_doubts
from data_agent.reading.formats.grid import Grid
from data_agent.reading.layout import nesting, notes, totals
from data_agent.reading.layout.body import Body, find_records, given_name, read_body
from data_agent.reading.layout.garbled import with_names_restored
from data_agent.reading.layout.header import find_layout
from data_agent.reading.options import ReadOptions
from data_agent.reading.types.cells import Cells
from data_agent.reading.types.clocks import join_clocks
from data_agent.reading.types.column_types import decide_columns
from data_agent.reading.types.values import convert_values, count_losses
from data_agent.reading.words import is_id_name, unique_names
from data_agent.tables.dataset import NUMERIC_TYPES

Judge = Callable[[nesting.TotalsEvidence], totals.Verdict]


def decide(
    grid: Grid, options: ReadOptions, pool: Executor, judge: Judge = nesting.judge, *, nests: bool = False
) -> tuple[TableReading, list[Cells]]:
    """The cells are those of `TableReading.columns`. The grid is emptied, to free its memory.

    A grid that is only part of a table cannot prove its totals, and brings a `judge` that sees the rest.
    It `nests` if the whole table's rows do.
    """
    layout = grid.layout or with_names_restored(_layout(grid, options))
    body = read_body(grid, layout, pool)
    separator = grid.dialect.separator if grid.dialect else None
    sizes = notes.row_sizes(body.columns)
    is_record, set_aside = find_records(grid, layout, body, sizes, options)
    if not is_record.any():
        raise DataAgentError("reading.header_only", name=grid.name)

    def read(rows: np.ndarray) -> tuple[list[Cells], list[ColumnReading], list[Doubt]]:
        columns = body.columns if rows.all() else list(pool.map(lambda cells: cells.keep(rows), body.columns))
        return columns, *decide_columns(body.names, columns, separator, options, pool)

    suspects = totals.find_suspects(
        body.names, body.columns, _label_columns(body), is_record & (not options.keep_totals)
    )
    unsuspected = is_record.copy()
    unsuspected[suspects.rows] = not unsuspected.sum() > len(suspects.rows)
    columns, readings, doubts = read(unsuspected)
    is_summary = grid.names is None and grid.layout is None and len(sizes) <= nesting.LONGEST_SUMMARY
    is_searched = not options.keep_totals and (is_summary or nests)
    shows_nesting = not (options.keep_totals or is_searched) and nesting.shows_nesting(
        body.columns, body.kinds
    )
    if is_searched or shows_nesting or unsuspected.sum() < is_record.sum():
        evidence = nesting.TotalsEvidence(
            suspects,
            is_record.copy(),
            _figures_by_name(body, columns, readings, unsuspected, suspects.rows),
            {name: cells for name, cells in body.of_kind("text").items() if cells.is_text},
            body.of_kind("date"),
            nesting.is_outline(body.columns, body.kinds),
            is_summary,
            shows_nesting or nests,
        )
        verdict = judge(evidence)
        is_record[verdict.totals] = is_record[verdict.parts] = False
        headings = (
            nesting.section_headings(sizes, is_record, verdict.totals)
            if evidence.may_nest
            else totals.NO_ROWS
        )
        is_record[headings] = options.keep_notes
        if (is_record != unsuspected).any():
            columns, readings, doubts = read(is_record)
        set_aside += [body.describe("total", verdict.totals), body.describe("part", verdict.parts)]
        set_aside.append(body.describe("heading", headings[~is_record[headings]]))
        doubts += total_doubts(body.describe, verdict)
    if is_summary and options.fill_labels is not False:
        columns, readings, unsure = _with_outline_filled(columns, readings, body, set_aside, options)
        doubts += unsure
    readings = _finished(readings, columns, body.positions, options, pool)
    kept = [
        at for at, cells in enumerate(columns) if cells.filled.any() or given_name(layout, body.positions[at])
    ]
    if not kept or not is_record.any():
        raise DataAgentError("reading.no_records", name=grid.name)
    return TableReading(
        sheet=grid.sheet,
        sheets=grid.sheets,
        dialect=grid.dialect,
        layout=layout,
        columns=[readings[at] for at in kept],
        set_aside=[rows for rows in set_aside if rows.count],
        doubts=[
            *grid.doubts,
            *doubts,
            *slipped_header(readings, columns),
            *overflow_doubts(grid, layout, body, is_record),
            *unread_doubts(grid, set_aside),
        ],
        zones=zones_of(readings),
    ), [columns[at] for at in kept]


def _label_columns(body: Body) -> list[int]:
    return [
        at for at, kind in enumerate(body.kinds) if kind in ("text", "date") or is_id_name(body.names[at])
    ]


def _figures_by_name(
    body: Body, columns: list[Cells], readings: list[ColumnReading], read: np.ndarray, suspects: np.ndarray
) -> dict[str, np.ndarray]:
    return {
        body.names[at]: _figures(body.columns[at], columns[at], reading, read, suspects)
        for at, reading in enumerate(readings)
        if reading.type in NUMERIC_TYPES
    }


def _with_outline_filled(
    columns: list[Cells],
    readings: list[ColumnReading],
    body: Body,
    set_aside: list[SetAside],
    options: ReadOptions,
) -> tuple[list[Cells], list[ColumnReading], list[Doubt]]:
    """A pivot table names each group on its first row only. Without proof that this is one, it is asked."""
    if not (depth := nesting.outline_depth(columns, body.kinds)):
        return columns, readings, []
    has_subtotals = any(rows.kind == "total" and rows.count > 1 for rows in set_aside)
    if options.fill_labels or has_subtotals or nesting.is_crossed(columns[: depth + 1]):
        filled = [reading.model_copy(update={"filled_down": True}) for reading in readings[:depth]]
        return [*nesting.filled_down(columns[:depth]), *columns[depth:]], [*filled, *readings[depth:]], []
    message = Message.of("reading.doubt_blanks", column=readings[0].name)
    return columns, readings, [Doubt(message=message, override={"fill_labels": True})]


def _finished(
    readings: list[ColumnReading],
    columns: list[Cells],
    positions: list[int],
    options: ReadOptions,
    pool: Executor,
) -> list[ColumnReading]:
    """With each column's losses, its place in the file, and the columns that give its time or unit."""
    readings = list(pool.map(count_losses, columns, readings))
    _check_forced_types(readings, columns, options)
    readings = [
        reading.model_copy(update={"position": position})
        for reading, position in zip(readings, positions, strict=True)
    ]
    return name_unit_columns(join_clocks(readings, columns) if options.join_date_time else readings)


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
    if len(suspects):
        figures[suspects] = convert_values(claimed, reading)
    return figures


def _check_forced_types(readings: list[ColumnReading], columns: list[Cells], options: ReadOptions) -> None:
    for reading, cells in zip(readings, columns, strict=True):
        forced = options.types.get(reading.name)
        is_lost = reading.strays and reading.strays.count == cells.count(cells.filled)
        if forced and (is_lost or forced != reading.type):
            raise DataAgentError("reading.cannot_be", column=reading.name, type=forced)


def name_unit_columns(readings: list[ColumnReading]) -> list[ColumnReading]:
    """Give each reading a column for its currencies, if it has several."""
    names = [reading.name for reading in readings]
    mixed = [reading.name for reading in readings if reading.number and len(reading.number.units) > 1]
    added = unique_names([*names, *(f"{name} currency" for name in mixed)])[len(names) :]
    unit_columns = dict(zip(mixed, added, strict=True))
    return [
        reading.model_copy(update={"unit_column": unit_columns.get(reading.name)}) for reading in readings
    ]
