"""Read a source of any size with the ordinary reader, a block at a time, into Parquet for DuckDB.

Each block is decided, converted and written in one pass. A block is read again only if the whole table
overturns what it decided: a supplier called Total is a record, or a later 13/01 puts the day first.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from data_agent.core.errors import DataAgentError
from data_agent.core.scratch import scratch_folder
from data_agent.language import Message
from data_agent.reading.decide import decide
from data_agent.reading.decisions import ColumnReading, Layout, SetAside, TableReading
from data_agent.reading.engines import duck
from data_agent.reading.engines.blocks import Blocks, digest
from data_agent.reading.engines.column_evidence import ColumnEvidence, Way, column_keys, conversion
from data_agent.reading.engines.merge import merged_reading
from data_agent.reading.engines.nested_blocks import judge_nested
from data_agent.reading.engines.outline import NO_ROWS, NO_SUSPECTS, Outline, judge_together
from data_agent.reading.explain import listing
from data_agent.reading.formats.files import table_name
from data_agent.reading.formats.grid import Grid
from data_agent.reading.layout.nesting import LONGEST_SUMMARY, TotalsEvidence
from data_agent.reading.layout.totals import Verdict
from data_agent.reading.options import ReadOptions
from data_agent.reading.reshape.overlap import without_overlap
from data_agent.reading.table import apply, dataset_of
from data_agent.reading.types.cells import Cells
from data_agent.reading.types.values import count_losses
from data_agent.reading.words import unique_names
from data_agent.tables.dataset import NUMERIC_TYPES, Dataset, Source

_ROW_GROUP = 122_880  # DuckDB's own, and the unit that it scans in parallel
_LABEL = "__label__"


@dataclass
class _Piece:
    """What is remembered of one block."""

    number: int
    offset: int  # rows of the file above it
    path: Path
    reading: TableReading = field(default_factory=TableReading)
    records: int = 0
    ways: list[Way] = field(default_factory=list)
    outline: Outline | None = None
    verdict: Verdict | None = None  # until there is one, every suspect is taken for a total


class _File:
    def __init__(
        self,
        blocks: Blocks,
        label: str | None,
        column_evidence: ColumnEvidence,
        options: ReadOptions,
        pool: Executor,
    ) -> None:
        self.blocks, self.label, self.column_evidence, self.options, self.pool = (
            blocks,
            label,
            column_evidence,
            options,
            pool,
        )
        self.pieces: list[_Piece] = []
        self._folder = scratch_folder()
        self._head: list[list[str]] = []
        self._layout: Layout | None = None
        self._is_summary = self._nests = self._shows_nesting = False

    def read(self) -> None:
        offset, has_ended = 0, False
        for number, block in enumerate(self.blocks):
            grid, piece = block(), _Piece(number, offset, self._folder / f"{number}.parquet")
            height = len(grid.columns[0]) if grid.columns else 0
            offset += height
            if has_ended:
                piece.reading = TableReading(set_aside=[SetAside(kind="table", count=height)])
            else:
                self._take(piece, grid)
                has_ended = any(rows.kind == "table" for rows in piece.reading.set_aside)
            self.pieces.append(piece)
        self._is_summary &= offset <= LONGEST_SUMMARY + (
            self.pieces[0].reading.layout.first_record if self.pieces else 0
        )
        self._nests = self._is_summary or self._shows_nesting
        if self._nests:
            self._judge_nesting()
        else:
            self._judge_totals()

    def conform(self, final: dict[str, ColumnReading]) -> None:
        """Convert again the blocks that were read another way."""
        wanted = set(map(conversion, final.values()))
        odd = [p for p in self.pieces if p.records and set(map(conversion, p.reading.columns)) != wanted]
        for piece, grid in self._again(odd):
            reading, columns, _ = self._decide(piece, grid)
            known = dict(zip(column_keys(reading), columns, strict=True))
            columns = [known.get(key) or Cells(pa.nulls(piece.records, pa.string())) for key in final]
            readings = list(map(count_losses, columns, final.values()))
            piece.reading = reading.model_copy(update={"columns": readings})
            self._write(piece, columns)

    def _judge_totals(self) -> None:
        outlined = [(piece, piece.outline) for piece in self.pieces if piece.outline]
        if not any(len(outline.lines) for _, outline in outlined):
            return
        overturned = []
        verdicts = judge_together([outline for _, outline in outlined])
        for (piece, outline), verdict in zip(outlined, verdicts, strict=True):
            piece.verdict, piece.outline = verdict, None
            if len(verdict.totals) < len(outline.lines) or len(verdict.unbalanced):
                overturned.append(piece)
        for piece, grid in self._again(overturned):
            self._take(piece, grid)

    def _judge_nesting(self) -> None:
        filled = [piece for piece in self.pieces if piece.records]
        seen = [
            (piece, asked) for piece, grid in self._again(filled) if (asked := self._decide(piece, grid)[2])
        ]
        verdicts = judge_nested([asked for _, asked in seen], is_summary=self._is_summary) if seen else []
        overturned = []
        for (piece, asked), verdict in zip(seen, verdicts, strict=True):
            piece.verdict, piece.outline = verdict, None
            if len(asked.suspects.rows) or any(map(len, verdict)):
                overturned.append(piece)
        for piece, grid in self._again(overturned):
            self._take(piece, grid)

    def _again(self, pieces: list[_Piece]) -> Iterator[tuple[_Piece, Grid]]:
        waiting = {piece.number: piece for piece in pieces}
        for number, block in enumerate(self.blocks if waiting else ()):
            if number in waiting:
                yield waiting.pop(number), block()
            if not waiting:
                return

    def _take(self, piece: _Piece, grid: Grid) -> None:
        try:
            piece.reading, columns, asked = self._decide(piece, grid)
        except DataAgentError as error:
            if error.message.key not in ("reading.header_only", "reading.empty"):
                raise
            return  # blank rows to the end of a sheet, or a month with no sales
        piece.records, piece.ways = len(columns[0]), self.column_evidence.add(piece.reading, columns)
        table = self._write(piece, columns)
        if piece.verdict is None:
            keyed = zip(column_keys(piece.reading), piece.reading.columns, strict=True)
            numbers = {key: column.name for key, column in keyed if column.type in NUMERIC_TYPES}
            if asked:
                suspects, figures, is_record = asked.suspects, [*asked.figures.values()], asked.is_record
                self._is_summary |= asked.is_summary
                self._shows_nesting |= asked.shows_nesting
            else:
                suspects, is_record = NO_SUSPECTS, np.ones(piece.records, bool)
                figures = [table[name].to_numpy() for name in numbers.values()]
            piece.outline = Outline.of(suspects, dict(zip(numbers, figures, strict=True)), is_record)

    def _decide(self, piece: _Piece, grid: Grid) -> tuple[TableReading, list[Cells], TotalsEvidence | None]:
        """The block's reading and cells, and the question that it raised about totals, if any."""
        asked = None

        def judge(evidence: TotalsEvidence) -> Verdict:
            nonlocal asked
            asked = evidence
            return piece.verdict or Verdict(evidence.suspects.rows, NO_ROWS, NO_ROWS)

        if piece.number and self._layout:
            grid.head, grid.layout, grid.offset = self._head, self._layout, piece.offset
        reading, columns = decide(grid, self.options, self.pool, judge, nests=self._nests)
        self._head, self._layout = grid.head, reading.layout.model_copy(update={"first_record": 0})
        return reading, columns, asked

    def _write(self, piece: _Piece, columns: list[Cells]) -> pa.Table:
        from pyarrow import parquet

        table = pa.Table.from_pandas(apply(piece.reading, columns), preserve_index=False)
        if self.label:
            table = table.append_column(_LABEL, pa.repeat(self.label, len(table)))
        repeated = [f.name for f in table.schema if pa.types.is_dictionary(f.type) or f.name == _LABEL]
        try:
            parquet.write_table(
                table, piece.path, _ROW_GROUP, compression="lz4", use_dictionary=repeated, store_schema=False
            )
        except OSError as error:
            raise DataAgentError("engines.disk", cause=str(error)) from error
        return table


def read_blocks(
    sources: Sequence[Blocks], name: str, options: ReadOptions, remarks: Sequence[Message] = ()
) -> Dataset:
    """One table on DuckDB. Several sources are stacked, with a column that says where each row is from."""
    labels = unique_names([table_name(source.name) for source in sources])
    column_evidence = ColumnEvidence()
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool, ThreadPoolExecutor(1) as hasher:
        sha256 = hasher.submit(digest, [path for source in sources for path in source.files])
        files = [
            _File(source, label if len(sources) > 1 else None, column_evidence, options, pool)
            for source, label in zip(sources, labels, strict=True)
        ]
        rows = Counter[Way]()
        for file in files:
            file.read()
            for piece in file.pieces:
                rows.update(dict.fromkeys(piece.ways, piece.records))
        pieces = [piece for file in files for piece in file.pieces]
        filled = [piece for piece in pieces if piece.records]
        if not filled:
            raise DataAgentError("reading.header_only", name=sources[0].name)
        dialect = filled[0].reading.dialect
        final, doubts = column_evidence.decide(rows, dialect.separator if dialect else None, options, pool)
        for file in files:
            file.conform(final)
    del column_evidence
    pa.default_memory_pool().release_unused()
    reading = merged_reading([(piece.reading, piece.records) for piece in pieces], [*final.values()], doubts)
    frame = duck.scan_parquet([piece.path for piece in filled])
    said = list(remarks)
    if len(files) > 1:
        label = unique_names([*frame.columns, "file"])[-1]
        parts = listing((f"{f.label} ({sum(piece.records for piece in f.pieces):,})" for f in files), 12)
        frame = frame.rename({_LABEL: label})
        said.append(Message.of("reading.stacked", parts=parts, column=label))
    source = Source(name=listing(source.name for source in sources), sha256=sha256.result(), assumptions=said)
    table = dataset_of(frame, reading, name, source, options)
    return without_overlap(table, label, options) if len(files) > 1 else table
