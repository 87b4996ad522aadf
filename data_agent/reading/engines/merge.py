"""The readings of a table's blocks as the reading of the table."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from data_agent.reading.decisions import (
    ColumnReading,
    Doubt,
    RowKind,
    SetAside,
    Strays,
    TableReading,
    zones_of,
)

_SHOWN = 20
_LONG_ROWS = "reading.doubt_long_rows"

Block = tuple[TableReading, int]  # with its number of records


def merged_reading(
    blocks: Sequence[Block], columns: list[ColumnReading], doubts: list[Doubt]
) -> TableReading:
    """`columns` and `doubts` are what was decided on the whole table."""
    readings = [reading for reading, _ in blocks]
    first = next(reading for reading, records in blocks if records)
    dialects = [reading.dialect for reading in readings if reading.dialect]
    settled = {
        # Blocks of plain ASCII pass for UTF-8.
        "dialect": next((dialect for dialect in dialects if dialect.encoding != "utf-8"), first.dialect),
        "columns": [_with_losses(column, blocks) for column in columns],
        "set_aside": _set_aside(readings),
        "doubts": [*doubts, *_doubts_on_rows(readings)],
        "zones": zones_of(columns),
    }
    return first.model_copy(update=settled)


def _with_losses(column: ColumnReading, blocks: Sequence[Block]) -> ColumnReading:
    count = infinite = above = 0
    texts = Counter[str]()
    records: list[int] = []
    for reading, height in blocks:
        for own in (own for own in reading.columns if own.name == column.name):
            infinite += own.infinite
            if own.strays:
                count += own.strays.count
                texts.update(own.strays.texts)
                records += [above + record for record in own.strays.records]
        above += height
    strays = Strays(count=count, texts=dict(texts.most_common(_SHOWN)), records=records[:_SHOWN])
    return column.model_copy(update={"strays": strays if count else None, "infinite": infinite})


def _set_aside(readings: list[TableReading]) -> list[SetAside]:
    by_kind: dict[RowKind, list[SetAside]] = {kind: [] for kind in get_args(RowKind)}
    for rows in (rows for reading in readings for rows in reading.set_aside):
        by_kind[rows.kind].append(rows)
    return [
        SetAside(
            kind=kind,
            count=sum(rows.count for rows in found),
            rows=[row for rows in found for row in rows.rows],
            texts=[text for rows in found for text in rows.texts][:_SHOWN],
        )
        for kind, found in by_kind.items()
        if found
    ]


def _is_on_rows(doubt: Doubt) -> bool:
    """Those on a column's values are raised again for the whole table."""
    return "row" in doubt.message.values or doubt.message.key == "reading.doubt_slipped"


def _doubts_on_rows(readings: list[TableReading]) -> list[Doubt]:
    """The first of each kind."""
    doubts = [doubt for reading in readings for doubt in reading.doubts if _is_on_rows(doubt)]
    firsts = {doubt.message.key: doubt for doubt in reversed(doubts)}
    if long := [doubt.message for doubt in doubts if doubt.message.key == _LONG_ROWS]:
        count = sum(int(message.values["count"].replace(",", "")) for message in long)
        values = {**long[0].values, "count": f"{count:,}"}
        firsts[_LONG_ROWS] = Doubt(message=long[0].model_copy(update={"values": values}))
    return list(firsts.values())
