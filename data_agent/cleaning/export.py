"""Write a table as CSV or xlsx, so that a spreadsheet shows text as text and never runs it."""

import io
import re
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from data_agent.core.errors import DataAgentError
from data_agent.core.scratch import temporary_folder
from data_agent.core.stopping import check_wanted
from data_agent.language.text import display_width

MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
MOST_ROWS = {"csv": 10_000_000, "xlsx": 1_048_575}
_ROWS_AT_ONCE = 200_000
_XLSX_COLUMNS = 16_384
_XLSX_CHARACTERS = 32_767
_XLSX_TITLE = 31
# Excel keeps 15 digits of a number.
_LARGEST_EXACT = 10**15
_ARROW_USES_EXPONENTS = 10**10
# With no letter, a cell can call no function and reach no other cell or program: +44 20 7946 0000.
# Nor can it with the word that puts an extension after a phone number.
_FORMULA = r"^\s*[=@]|^[\t\r]|^\s*[+-]"
_HARMLESS = r"^ *[+-][\d.,%() /-]*(?:\d ?(?i:ext\.? ?|x)\d+)?$"


def check_size(rows: int, file_format: str) -> None:
    if rows > MOST_ROWS[file_format]:
        raise DataAgentError(
            f"cleaning.too_long_for_{file_format}", rows=f"{rows:,}", limit=f"{MOST_ROWS[file_format]:,}"
        )


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would be run as a formula gets a leading apostrophe."""
    check_size(len(frame), "csv")
    columns = [_csv_column(frame.iloc[:, at]) for at in range(frame.shape[1])]
    names = _defused(pd.Series(frame.columns, dtype="str")).tolist()
    header = pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
    if len(columns) == 1 and columns[0].null_count:  # or a gap would be a blank line, which readers skip
        return header + _csv_rows(pa.table([columns[0].cast(pa.string()).fill_null("")], names), "needed")
    try:
        return header + _csv_rows(pa.table(columns, names), "none")
    except pa.ArrowInvalid:  # some text needs quotes, and Arrow then gives them to all text
        return header + _csv_rows(pa.table(columns, names), "needed")


def _csv_rows(table: pa.Table, quoting: str) -> bytes:
    content = io.BytesIO()
    options = csv.WriteOptions(include_header=False, eol="\r\n", quoting_style=quoting)
    for rows in table.to_batches(_ROWS_AT_ONCE):
        check_wanted()
        csv.write_csv(rows, content, options)
    return content.getvalue()


def count_guarded(frame: pd.DataFrame) -> int:
    """How many cells `to_csv` gives an apostrophe."""
    columns = [pd.Series(frame.columns), *(values for _, values in frame.items() if values.dtype.kind == "O")]
    count = 0
    for counts in (values.value_counts(sort=False) for values in columns):
        texts = pd.Series([label if isinstance(label, str) else "" for label in counts.index], dtype="str")
        count += int(counts.to_numpy()[_would_run(texts)].sum())
    return count


def _would_run(text: pd.Series) -> pd.Series:
    return text.str.contains(_FORMULA, na=False) & ~text.str.contains(_HARMLESS, na=False)


def _defused(text: pd.Series) -> pd.Series:
    risky = _would_run(text)
    return text.mask(risky, "'" + text) if risky.any() else text


def _csv_column(values: pd.Series) -> pa.Array:
    check_wanted()
    if values.dtype == object:
        is_text = values.map(lambda value: isinstance(value, str)).astype(bool)
        values = values.mask(is_text, _defused(values.where(is_text).astype("str"))).astype("str")
    elif values.dtype.kind == "f":
        # Whole numbers are held as floats only because of their gaps.
        numbers = values.dropna().to_numpy(dtype=float)
        if (np.abs(numbers) < _LARGEST_EXACT).all() and (numbers == numbers.round()).all():
            values = values.astype("Int64")
        elif (np.abs(numbers) >= _ARROW_USES_EXPONENTS).any():
            values = values.astype("str")
    elif values.dtype.kind not in "iu":
        codes, distinct = pd.factorize(values)
        texts = pd.Series(distinct).astype("str")
        values = (_defused(texts) if values.dtype.kind == "O" else texts).array.take(codes, allow_fill=True)
    return pa.array(values)


def to_xlsx(sheets: dict[str, pd.DataFrame]) -> bytes:
    """A worksheet for each frame, by its title."""
    import xlsxwriter

    for frame in sheets.values():
        check_size(len(frame), "xlsx")
        if frame.shape[1] > _XLSX_COLUMNS:
            raise DataAgentError("cleaning.too_wide_for_xlsx", limit=f"{_XLSX_COLUMNS:,}")
    content = _Output()
    with temporary_folder() as folder:
        options = {"constant_memory": True, "remove_timezone": True, "tmpdir": str(folder)}
        workbook = xlsxwriter.Workbook(content, options)
        for title, frame in sheets.items():
            _write_sheet(workbook, title, frame)
        workbook.close()  # not on the way out of an error, since packing takes long
    return content.getvalue()


class _Output(io.BytesIO):
    def write(self, block: Any) -> int:
        check_wanted()
        return super().write(block)


def _write_sheet(workbook: Any, title: str, frame: pd.DataFrame) -> None:
    sheet = workbook.add_worksheet(re.sub(r"[][:*?/\\]", " ", title)[:_XLSX_TITLE].strip("' ") or None)
    heading = workbook.add_format({"bold": True, "bottom": 1})
    day = workbook.add_format({"num_format": "yyyy-mm-dd"})
    moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    for at, name in enumerate(frame.columns):
        shown = [str(name), *map(str, frame.iloc[:100, at])]
        sheet.set_column(at, at, min(3 + max(map(display_width, shown)), 50))
        sheet.write_string(0, at, str(name), heading)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)

    for row, record in enumerate(frame.itertuples(index=False, name=None), 1):
        check_wanted()
        for at, value in enumerate(record):
            if value is None or value is pd.NA or value != value:
                continue
            if isinstance(value, bool | np.bool_):
                sheet.write_boolean(row, at, bool(value))
            elif (isinstance(value, float | np.floating) and np.isfinite(value)) or (
                isinstance(value, int | np.integer) and abs(int(value)) < _LARGEST_EXACT
            ):
                sheet.write_number(row, at, value)
            elif isinstance(value, datetime) and value.year > 1900:
                sheet.write_datetime(row, at, value, moment if value.time() != datetime.min.time() else day)
            elif len(text := str(value)) > _XLSX_CHARACTERS:
                raise DataAgentError(
                    "cleaning.cell_too_long", name=frame.columns[at], limit=f"{_XLSX_CHARACTERS:,}"
                )
            elif text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for its own markup, and write it unescaped.
                sheet.write_rich_string(row, at, text[:1], text[1:2], text[2:])
            else:
                sheet.write_string(row, at, text)
