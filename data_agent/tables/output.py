"""pandas values as strict JSON, as labels and as result tables."""

import math
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from data_agent.core.results import Table
from data_agent.language import Language, say
from data_agent.language.formats import format_cell

_FEW_NUMBERS = 16


def plain(value: Any) -> Any:
    """Gaps and infinities become None, times ISO 8601, and NumPy scalars Python's own."""
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return value.total_seconds() if isinstance(value, timedelta) else str(value)


def make_table(frame: pd.DataFrame, **fields: Any) -> Table:
    columns = [[plain(value) for value in column.tolist()] for _, column in frame.items()]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Table(columns=[str(name) for name in frame.columns], rows=rows, **fields)


def label_of(value: Any, language: Language, style: str | None = None) -> str:
    """A group's name in a legend or on an axis."""
    cell = plain(value)
    if cell is None:
        return say("common.missing", language)
    return format_cell(cell, style or ("time" if isinstance(value, pd.Timestamp) else "label"), language)


def stack_tables(by: Sequence[str], tables: Sequence[tuple[Sequence[Any], Table]]) -> Table:
    """Each group's table under the last, with the group's labels in leading columns named `by`."""
    parts = [table for _, table in tables]
    names = list(dict.fromkeys(name for table in parts for name in table.columns if name not in by))
    rows = [
        [*labels, *map(dict(zip(table.columns, row, strict=True)).get, names)]
        for labels, table in tables
        for row in table.rows
    ]
    total = sum(table.total_rows or len(table.rows) for table in parts)
    styles = {name: style for table in parts for name, style in table.styles.items()}
    sources = {name: source for table in parts for name, source in table.sources.items()}
    return Table(
        columns=[*by, *names],
        rows=rows,
        title=parts[0].title,
        styles=styles | dict.fromkeys(by, "label"),
        sources=sources | {name: name for name in by},
        row_level=any(table.row_level for table in parts),
        total_rows=total if total > len(rows) else None,
    )


def in_one_row(tables: Sequence[Table]) -> Table | None:
    """Several one-row results side by side, if their numbers are few enough to take in at once."""
    if len(tables) < 2 or any(len(table.rows) != 1 or table.row_level for table in tables):
        return None
    cells: dict[str, Any] = {}
    shown: list[tuple[str, Any]] = []
    styles: dict[str, str] = {}
    sources: dict[str, str] = {}
    for place, table in enumerate(tables, 1):
        row = list(zip(table.columns, table.rows[0], strict=True))
        own = {
            name: value
            for name, value in row
            if isinstance(value, str) or not any(name == old and _is_same(value, was) for old, was in shown)
        }
        shown += row
        # A heading that is taken would hide which result the cells around it belong to.
        clashes = any(not _is_same(cells.get(name, value), value) for name, value in own.items())
        headings = {name: f"{name} ({place})" if clashes else name for name in own}
        cells |= {headings[name]: value for name, value in own.items()}
        styles |= {headings[name]: style for name, style in table.styles.items() if name in own}
        sources |= {headings[name]: source for name, source in table.sources.items() if name in own}
    if sum(type(value) in (int, float) for value in cells.values()) > _FEW_NUMBERS:
        return None
    return Table(columns=list(cells), rows=[list(cells.values())], styles=styles, sources=sources)


def _is_same(first: Any, second: Any) -> bool:
    are_floats = isinstance(first, float) and isinstance(second, float)
    return math.isclose(first, second) if are_floats else bool(first == second)
