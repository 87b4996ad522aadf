"""A TableReading in words: what was assumed, and what was set aside."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from data_agent.language import Message
from data_agent.language.text import shorten
from data_agent.reading.decisions import ColumnReading, TableReading, TimeFormat
from data_agent.reading.types.days import ROC_ZERO
from data_agent.reading.words import listed
from data_agent.tables.dataset import Source

_SEPARATOR_KEYS = {"\t": "tabs", " ": "spaces"}
# The assumptions that can move a count, a total or an average.
_ALTERING = (
    "aside_total", "aside_part", "totals_in_part", "overlap", "overlap_copy", "filled_down", "filled_orders",
    "merged_lists", "debit_credit", "triangles", "missing_answers", "scaled", "strays_number",
    "strays_datetime", "strays_boolean", "infinite",
)  # fmt: skip
_LEAVING_OUT = ("reading.aside_", "reading.missing", "reading.skipped_", "reading.unpivot_dropped")


def listing(items: Iterable[object], most: int = 5) -> str:
    texts = [shorten(str(item), 60) for item in items]
    return ", ".join(texts[:most] + ["…"] * (len(texts) > most))


def assumptions(reading: TableReading) -> list[Message]:
    return [*_about_file(reading), *_about_rows(reading), *_about_values(reading), *_losses(reading)]


def changes(source: Source) -> list[Message]:
    """All that makes the table differ from the file: the alterations first, then rows and cells left out."""
    left_out = [said for said in source.assumptions if said.key.startswith(_LEAVING_OUT)]
    return [*alterations(source), *(said for said in left_out if said not in alterations(source))]


def alterations(source: Source) -> list[Message]:
    """What reading did that makes a figure differ from the same sum over the file's cells."""
    return [said for said in source.assumptions if said.key.removeprefix("reading.") in _ALTERING]


def rows_set_aside(reading: TableReading, part: str) -> list[Message]:
    """For one of several stacked files."""
    return [
        Message.of(
            "reading.totals_in_part" if rows.kind in ("total", "part") else "reading.aside_in_part",
            part=part,
            count=f"{rows.count:,}",
            texts=_quoted(rows.texts),
        )
        for rows in reading.set_aside
        if rows.texts
    ]


def _quoted(texts: Iterable[str]) -> str:
    return listing((f"“{text[:57]}…”" if len(text) > 58 else f"“{text}”" for text in texts), 3)


def _about_file(reading: TableReading) -> Iterator[Message]:
    if reading.sheet and len(reading.sheets) > 1:
        others = listing((sheet for sheet in reading.sheets if sheet != reading.sheet), 10)
        yield Message.of("reading.sheet", sheet=reading.sheet, others=others)
    if dialect := reading.dialect:
        if dialect.encoding != "utf-8":
            yield Message.of("reading.encoding", encoding=dialect.encoding.upper())
        if dialect.separator != "," and len(reading.columns) > 1:
            yield Message.of(
                f"reading.{_SEPARATOR_KEYS.get(dialect.separator, 'separator')}", mark=dialect.separator
            )
    layout = reading.layout
    if not layout.names:
        yield Message.of("reading.no_header")
    elif len(layout.header) > 1:
        yield Message.of("reading.joined_header", first=layout.header[0] + 1, last=layout.header[-1] + 1)
    if layout.restored:
        yield Message.of("reading.restored", columns=listing(layout.restored))
    given = dict(enumerate(layout.names))
    if layout.names and (
        renamed := [column.name for column in reading.columns if column.name != given.get(column.position)]
    ):
        yield Message.of("reading.renamed", columns=listing(renamed))


def _about_rows(reading: TableReading) -> Iterator[Message]:
    for rows in reading.set_aside:
        yield Message.of(
            f"reading.aside_{rows.kind}",
            count=f"{rows.count:,}",
            rows=listing(rows.rows[:6]),
            texts=_quoted(rows.texts),
        )


def _about_values(reading: TableReading) -> Iterator[Message]:
    """Columns that were read alike share a sentence."""
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in reading.columns:
        for decision in _decisions(column):
            alike[decision].append(column.name)
    for (key, detail), names in alike.items():
        yield Message.of(f"reading.{key}", columns=listing(names), detail=detail)


def _decisions(column: ColumnReading) -> Iterator[tuple[str, str]]:
    if number := column.number:
        made = {
            ("decimal_comma", ""): number.decimal == ",",
            ("percent", ""): number.units == ["%"],
            ("currencies", column.unit_column or ""): column.unit_column,
            ("debit_credit", ""): number.debit_credit,
            ("triangles", ""): number.triangles,
            ("abbreviated", ""): number.abbreviated,
        }
        yield from filter(made.get, made)
    if column.time:
        yield from _time_decisions(column.time)
    if column.clock_column:
        yield "joined_clock", column.clock_column
    if column.filled_down:
        yield "filled_down", ""
    if column.exact:
        yield "exact", ""
    answers = [text for text in column.missing if text.lower() in listed("answers")]
    if answers:
        yield "missing_answers", _quoted(answers)
    if others := [text for text in column.missing if text not in answers]:
        yield "missing", _quoted(others)


def _time_decisions(time: TimeFormat) -> Iterator[tuple[str, str]]:
    if time.year_zero == ROC_ZERO or time.serial == "roc":
        yield "roc", ""
        return
    if time.order:
        yield f"order_{time.order}", ""
    if time.serial in ("digits", "spreadsheet"):
        yield f"serial_{time.serial}", ""
    elif time.serial:
        yield "serial_epoch", time.zone or "UTC"
    elif time.zone and (time.mixed_zones or time.zone != "UTC"):
        yield "mixed_zones" if time.mixed_zones else "zone", time.zone


def _losses(reading: TableReading) -> Iterator[Message]:
    """Cells that hold something, and that statistics leave out or take in another unit."""
    for column in reading.columns:
        if column.number and (column.number.scaled or column.number.clock):
            yield Message.of("reading.scaled", column=column.name, unit=column.number.units[0])
        if strays := column.strays:
            kind = column.type if column.type in ("datetime", "boolean") else "number"
            yield Message.of(
                f"reading.strays_{kind}",
                column=column.name,
                count=f"{strays.count:,}",
                texts=_quoted(strays.texts),
            )
        if column.infinite:
            yield Message.of("reading.infinite", column=column.name, count=f"{column.infinite:,}")
