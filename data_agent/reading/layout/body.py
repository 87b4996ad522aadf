"""The columns below the header, and which of their rows are records."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.core.errors import DataAgentError
from data_agent.language.text import shorten
from data_agent.reading import limits
from data_agent.reading.decisions import SHOWN_ROWS, Layout, RowKind, SetAside
from data_agent.reading.formats.grid import Grid
from data_agent.reading.layout import notes
from data_agent.reading.layout.cell_kinds import Kind, column_kind
from data_agent.reading.options import ReadOptions
from data_agent.reading.types.cells import Cells, spread
from data_agent.reading.types.wrappers import unwrapped
from data_agent.reading.words import unique_names


@dataclass
class Body:
    """The columns below the header that have a name or a value."""

    positions: list[int]
    names: list[str]
    columns: list[Cells]
    kinds: list[Kind]
    first_row: int  # in the file, from 1

    def of_kind(self, kind: Kind) -> dict[str, Cells]:
        return {self.names[at]: self.columns[at] for at, own in enumerate(self.kinds) if own == kind}

    def describe(self, kind: RowKind, rows: np.ndarray) -> SetAside:
        texts = [row_text(row) for row in notes.row_cells(self.columns, rows[:SHOWN_ROWS])]
        return SetAside(kind=kind, count=len(rows), rows=(rows + self.first_row).tolist(), texts=texts)


def read_body(grid: Grid, layout: Layout, pool: Executor) -> Body:
    def encode(position: int) -> Cells | None:
        column, grid.columns[position] = grid.columns[position].slice(layout.first_record), None
        if column.null_count == len(column) and not given_name(layout, position):
            return None
        cells = unwrapped(Cells.of(column))
        if cells.is_text and (pc.max(pc.binary_length(cells.written)).as_py() or 0) > limits.CELL_BYTES:
            raise limits.cell_too_long(grid.name)
        return cells if cells.filled.any() or given_name(layout, position) else None

    if not grid.columns or len(grid.columns[0]) <= layout.first_record:
        raise DataAgentError("reading.header_only" if any(layout.names) else "reading.empty", name=grid.name)
    found = {
        at: cells for at, cells in enumerate(pool.map(encode, range(len(grid.columns)))) if cells is not None
    }
    if not found:
        raise DataAgentError("reading.empty", name=grid.name)
    kinds = [_kind(cells) for cells in found.values()]
    names = [given_name(layout, position) for position in found]
    if not names[0] and kinds[0] == "date":
        names[0] = "date"
    names = [name or f"column_{number}" for number, name in enumerate(names, 1)]
    first_row = grid.offset + layout.first_record + 1
    return Body(list(found), unique_names(names), list(found.values()), kinds, first_row)


def given_name(layout: Layout, position: int) -> str:
    return layout.names[position] if position < len(layout.names) else ""


def _kind(cells: Cells) -> Kind:
    if cells.plain is not None:
        return "number" if cells.filled.any() else "empty"
    if not cells.is_text:
        return "date" if pa.types.is_timestamp(cells.written.type) else "text"
    return column_kind([cell or "" for cell in cells.at(spread(len(cells), 30)).to_pylist()])


def row_text(row: list[str]) -> str:
    text = " | ".join(" ".join(cell.split()) for cell in row if cell.strip())
    return shorten(text, 200)


def find_records(
    grid: Grid, layout: Layout, body: Body, sizes: np.ndarray, options: ReadOptions
) -> tuple[np.ndarray, list[SetAside]]:
    """Which rows may be records, and what the others are."""
    if grid.names is not None:
        return np.ones(len(sizes), bool), []
    headers = [[*grid.head[row], *[""] * len(grid.columns)] for row in layout.header]
    repeats = notes.repeated_headers(body.columns, [[row[at] for at in body.positions] for row in headers])
    blank = int((sizes == 0).sum())
    sizes = np.where(repeats, 0, sizes)
    is_note, is_other = np.zeros((2, len(sizes)), bool)
    if not options.keep_notes:
        start = notes.next_table(body.columns, sizes)
        is_other[start:] = sizes[start:] > 0
        sizes[start:] = 0
        is_note = notes.find_notes(body.columns, body.kinds, sizes)
    return (sizes > 0) & ~is_note, [
        body.describe("table", np.flatnonzero(is_other)),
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
            row + 1: text for row in span if row not in layout.header and (text := row_text(grid.head[row]))
        }
        yield SetAside(kind=kind, count=len(texts), rows=list(texts), texts=list(texts.values())[:SHOWN_ROWS])
