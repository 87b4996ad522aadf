"""Typed tables that an engine scans where they are. The reader decides on their ends and a sample."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pyarrow as pa

from data_agent.core.errors import DataAgentError
from data_agent.reading.decide import decide
from data_agent.reading.decisions import ColumnReading, TableReading, TimeFormat
from data_agent.reading.engines.column_evidence import weighted_cells
from data_agent.reading.engines.outline import NO_ROWS, NO_SUSPECTS
from data_agent.reading.formats.frames import read_arrow
from data_agent.reading.layout.body import row_text
from data_agent.reading.layout.nesting import LAST_ROWS, TotalsEvidence
from data_agent.reading.layout.notes import row_cells
from data_agent.reading.layout.totals import BARE, MEAN, Suspects, Verdict, label_strengths
from data_agent.reading.options import ReadOptions
from data_agent.reading.types.cells import Cells
from data_agent.reading.types.column_types import decide_columns
from data_agent.reading.types.values import convert, count_losses, is_one_of
from data_agent.reading.words import listed
from data_agent.tables.backends.sampling import in_sample
from data_agent.tables.backends.statistics import scan
from data_agent.tables.dataset import LARGEST_NUMBER, NUMERIC_TYPES, ROW, Frame, column_type, count_rows

MOST_PARSED_VALUES = 1_000_000
MOST_TOTALS = 500
_FIRST_ROWS = 100


class Glance(NamedTuple):
    reading: TableReading
    rows: int
    suspects: Suspects  # that may be totals, by ROW
    texts: list[str]  # of each suspect
    has_every_suspect: bool  # with the labels that were seen
    shows_nesting: bool


def glance(frame: Any, name: str, options: ReadOptions, zones: Mapping[str, str]) -> Glance:
    """`zones` gives the clock that each zoned column has been put on."""
    rows = count_rows(frame)
    is_seen = in_sample(rows) | (nw.col(ROW) <= _FIRST_ROWS) | (nw.col(ROW) > rows - LAST_ROWS)
    table, is_complete = frame.filter(is_seen).collect().to_native(), True
    if not options.keep_totals and (tests := _called_totals(table)):
        unseen = frame.filter(nw.any_horizontal(tests, ignore_nulls=True) & ~is_seen)
        more = unseen.head(MOST_TOTALS + 1).collect().to_native()
        if is_complete := len(more) <= MOST_TOTALS:
            table = pa.concat_tables([table, more], promote_options="permissive")
    table, found, nests = table.sort_by(ROW), NO_SUSPECTS, False

    def keep_all(evidence: TotalsEvidence) -> Verdict:
        nonlocal found, nests
        suspects, nests = evidence.suspects, evidence.shows_nesting
        found = suspects.only((suspects.labels >= MEAN) | np.isin(suspects.rows, [0, len(table) - 1]))
        return Verdict(NO_ROWS, NO_ROWS, NO_ROWS)

    with ThreadPoolExecutor(1) as pool:
        reading, cells = decide(read_arrow(name, table.drop_columns(ROW)), options, pool, keep_all)
    columns = [
        column.model_copy(update={"time": TimeFormat(zone=zones[column.name])})
        if column.name in zones and column.time
        else column
        for column in reading.columns
    ]
    columns = _with_unseen_gaps(frame, columns, options) if len(table) < rows else columns
    return Glance(
        reading.model_copy(update={"columns": columns, "zones": {**reading.zones, **zones}}),
        rows,
        found._replace(rows=table[ROW].to_numpy()[found.rows]),
        list(map(row_text, row_cells(cells, found.rows))),
        is_complete and len(found.rows) <= 2 * MOST_TOTALS,
        nests,
    )


def _with_unseen_gaps(frame: Any, columns: list[ColumnReading], options: ReadOptions) -> list[ColumnReading]:
    """Add the placeholders, such as N/A, that only rows outside the sample hold."""
    stored, schema = [name for name in frame.columns if name != ROW], frame.collect_schema()
    wanted = {
        (column.name, text): (nw.col(stored[column.position]) == text).cast(nw.Int64).max()
        for column in columns
        if column.type == "text"
        and column.name not in options.types
        and schema[stored[column.position]] == nw.String
        for text in (listed("missing_in_text") if options.missing is None else options.missing)
    }
    found = [key for key, is_there in scan(frame, wanted).items() if is_there]
    return [
        c.model_copy(
            update={"missing": sorted({*c.missing, *(text for name, text in found if name == c.name)})}
        )
        for c in columns
    ]


def _called_totals(table: pa.Table) -> list[nw.Expr]:
    """Tests for the rows that have one of the usual labels of a total, or another found in `table`."""
    words = listed("sure_totals") | {"total"}
    usual = {spelt(word) for word in words for spelt in (str.lower, str.upper, str.title, str.capitalize)}
    tests = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            labels = column.unique().cast(pa.string())
            strengths = label_strengths(Cells(labels))
            seen = [] if strengths is None else labels.filter(strengths >= BARE).to_pylist()
            tests.append(nw.col(name).is_in(sorted({*usual, *seen})))
    return tests


def needs_parsing(column: ColumnReading, dtype: Any) -> bool:
    """Whether more than a cast lies between the stored values and the column as read."""
    types = {column.type, column_type(dtype)}
    return column.type != "text" and len(types) > 1 and not types.issubset(NUMERIC_TYPES)


def named_as_read(frame: Frame, reading: TableReading) -> Frame:
    stored = [name for name in frame.columns if name != ROW]
    return frame.select(
        *(nw.col(stored[column.position]).alias(column.name) for column in reading.columns), ROW
    )


def parse_column(
    frame: Any, reading: TableReading, name: str, options: ReadOptions, send: Callable[[pa.Table], Frame]
) -> tuple[Frame, TableReading]:
    """Decide on all of a column's distinct values, convert them here, and `send` them back for a join."""
    counted = frame.select(written=nw.col(name)).drop_nulls().group_by("written").agg(nw.len())
    values = counted.head(MOST_PARSED_VALUES + 1).collect().to_native().sort_by("written")
    if len(values) > MOST_PARSED_VALUES:
        raise DataAgentError("engines.too_many_to_parse", column=name, limit=f"{MOST_PARSED_VALUES:,}")
    written = read_arrow(name, values.select(["written"])).columns[0]
    cells = weighted_cells(written.chunks, values["len"].to_numpy())
    seen = next(column for column in reading.columns if column.name == name)
    own = {"types": {name: options.types[name]} if name in options.types else {}}
    with ThreadPoolExecutor(1) as pool:
        (column,), doubts = decide_columns([name], [cells], None, options.model_copy(update=own), pool)
    if column.number and len(column.number.units) > 1:
        raise DataAgentError("engines.mixed_currencies", column=name)
    column = count_losses(cells, column.model_copy(update={"position": seen.position}))
    converted = convert(cells, column)
    if column.strays:  # counted by value so far
        lost = (
            cells.filled
            & converted.isna().to_numpy()
            & ~is_one_of(cells.values.cast(pa.string()), column.missing)
        )
        counts = dict(
            zip(map(str, cells.values.filter(lost).to_pylist()), cells.counts[lost].tolist(), strict=True)
        )
        texts = {text: counts[text] for text in column.strays.texts if text in counts}
        strays = column.strays.model_copy(update={"count": cells.count(lost), "texts": texts, "records": []})
        column = column.model_copy(update={"strays": strays})
    lookup = send(pa.table({name: values["written"], "__read__": pa.array(converted, from_pandas=True)}))
    joined = frame.join(lookup, on=name, how="left").with_columns(nw.col("__read__").alias(name))
    settled = {
        "columns": [column if other is seen else other for other in reading.columns],
        "doubts": [*(d for d in reading.doubts if d.message.values.get("column") != name), *doubts],
    }
    return joined.select(frame.columns), reading.model_copy(update=settled)


def as_read(frame: Frame, reading: TableReading) -> tuple[Frame, TableReading]:
    """Give the columns the types and gaps that they would have in memory."""
    schema = frame.collect_schema()
    frame = frame.with_columns(_cast(column, schema[column.name]) for column in reading.columns)
    schema = frame.collect_schema()
    gaps = {c.name: test for c in reading.columns if (test := _is_gap(c, schema[c.name])) is not None}
    infinite = {
        name: nw.col(name).abs().is_between(LARGEST_NUMBER, float("inf"))
        for name in gaps
        if schema[name].is_float()
    }
    tests = {("gaps", name): test for name, test in gaps.items()}
    tests |= {("infinite", name): test for name, test in infinite.items()}
    # One scan now spares every later query the tests that find nothing.
    found = scan(frame, {key: test.cast(nw.Int64).sum() for key, test in tests.items()})
    mended = [
        nw.col(name).cast(nw.Float64)
        if schema[name].is_integer()
        else nw.when(~test).then(nw.col(name)).alias(name)
        for name, test in gaps.items()
        if found["gaps", name]
    ]
    columns = [
        column.model_copy(update={"infinite": int(found.get(("infinite", column.name)) or 0)})
        for column in reading.columns
    ]
    return frame.with_columns(mended) if mended else frame, reading.model_copy(update={"columns": columns})


def _cast(column: ColumnReading, dtype: Any) -> nw.Expr:
    values = nw.col(column.name)
    if column.type == "text":
        return values.cast(nw.String).str.strip_chars() if column.trim else values.cast(nw.String)
    if column.type == "datetime":
        return values.cast(nw.Datetime("us"))
    if column.type == "boolean":
        return values
    if dtype == nw.Float32:
        return values.cast(nw.String).cast(nw.Float64)  # by way of text, so that 0.1 stays 0.1
    is_whole = dtype.is_integer() or (dtype.is_decimal() and not dtype.scale)
    return values.cast(nw.Int64 if is_whole and column.type == "integer" else nw.Float64)


def _is_gap(column: ColumnReading, dtype: Any) -> nw.Expr | None:
    values = nw.col(column.name)
    if dtype == nw.String:
        # An anchored pattern gives up at the first letter, where trimming would copy every text.
        return values.str.contains(rf"^\s*({'|'.join(map(re.escape, column.missing))})?\s*$")
    if dtype.is_integer():
        return values.is_null()
    return ~values.is_finite() | (values.abs() > LARGEST_NUMBER) if dtype.is_float() else None
