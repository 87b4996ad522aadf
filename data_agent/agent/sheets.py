"""A workbook's other sheets, each as a table that a request can name."""

import re
from collections.abc import Iterator
from contextlib import suppress

from data_agent.core.errors import DataAgentError
from data_agent.language import vocabulary
from data_agent.reading.decisions import TableReading
from data_agent.reading.load import load, origin_of, relabel
from data_agent.reading.reshape.stack import stack_column
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import labels

MOST_SHEETS = 12  # each takes a reading of its own; the rest open when asked for
_WORKBOOK = re.compile(r"\.(xls[xmb]?|ods)$", re.IGNORECASE)
_UNNAMED = re.compile(r"(sheet|data|工作表|数据)\s*\d*", re.IGNORECASE)
_FOR_EVERY_SHEET = ("date_order", "decimal", "time_zone", "missing", "engine")


def with_other_sheets(tables: list[Dataset]) -> list[Dataset]:
    """The tables, named after their sheets where the workbook has more, and then those further tables."""
    named, others = [], []
    for table in tables:
        found = list(_other_sheets(table))
        sheet = TableReading.of(table).sheet if found else None
        named.append(relabel(table, sheet) if sheet and not _UNNAMED.fullmatch(sheet) else table)
        others += found
    return [*named, *others]


def read_sheet(table: Dataset, sheet: str) -> Dataset:
    """Another sheet of this table's workbook. Corrections to its columns and rows do not carry over."""
    if (origin := origin_of(table)) is None:
        raise DataAgentError("reading.needs_file", name=table.name)
    files = [file for file in origin.sources if getattr(file, "name", "") == table.source.name]
    options = {name: value for name, value in origin.overrides.items() if name in _FOR_EVERY_SHEET}
    return relabel(load(files or list(origin.sources), **options, sheet=sheet), sheet)


def _other_sheets(table: Dataset) -> Iterator[Dataset]:
    origin = origin_of(table)
    if not origin or origin.overrides.get("sheet") or not _WORKBOOK.search(table.source.name):
        return
    reading, stacked = TableReading.of(table), stack_column(table)
    read = labels(table, stacked) if stacked else [reading.sheet]
    notes = vocabulary("reading")["notes_sheets"]
    unread = [name for name in reading.sheets if name not in read and name.strip().casefold() not in notes]
    for name in unread[:MOST_SHEETS] if stacked in (None, "sheet") else ():
        with suppress(DataAgentError):  # a cover or an empty sheet holds no table
            if len((other := read_sheet(table, name)).columns) > 1:
                yield other
