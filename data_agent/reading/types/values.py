"""Apply a ColumnReading to cells. Nothing is decided here, so any batch of a column converts alike."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.language import vocabulary
from data_agent.reading.decisions import ColumnReading, Strays, TimeFormat
from data_agent.reading.types import numbers, times
from data_agent.reading.types.cells import Cells, mask, matches, per_distinct
from data_agent.tables.dataset import LARGEST_NUMBER

_SHOWN_STRAYS = 20


def is_one_of(values: pa.Array, texts: Iterable[str]) -> np.ndarray:
    return mask(pc.is_in(values, pa.array(list(texts), pa.string())))


def truth_values(values: pa.Array) -> bool:
    """Whether these are a yes and a no. One alone could be Norway, or the F of a sex."""
    found = set(pc.utf8_lower(values).to_pylist())
    return found <= {"true", "false"} or any(found == set(pair) for pair in vocabulary("reading")["yes_no"])


def convert_values(cells: Cells, reading: ColumnReading) -> np.ndarray:
    """For each value of a column that is not text: a float or a time, NaN or NaT where there is none."""
    if reading.type == "boolean":
        if not cells.is_text:
            flags = cells.written.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            return np.where((flags == 0) | (flags == 1), flags, np.nan)
        pairs = [*vocabulary("reading")["yes_no"], ["1", "0"]]
        truths = {word: float(word == pair[0]) for pair in pairs for word in pair}
        return per_distinct(cells.values, lambda text: truths.get(text.lower(), np.nan))
    values = numbers.parse_numbers(cells, reading.number) if reading.number else None
    if reading.type == "datetime" or values is None:
        values = times.parse_times(cells, reading.time or TimeFormat(), values)
    elif (is_infinite := np.abs(values) > LARGEST_NUMBER).any():
        values = np.where(is_infinite, np.nan, values)
    if reading.missing and cells.is_text:
        gap = np.datetime64("NaT") if reading.type == "datetime" else np.nan
        values = np.where(is_one_of(cells.values, reading.missing), gap, values)
    return values


def convert(cells: Cells, reading: ColumnReading, clocks: Cells | None = None) -> pd.Series:
    """The column's rows. `clocks` is the cells of `reading.clock_column`."""
    if reading.type == "text":
        return _text(cells, reading)
    values = convert_values(cells, reading)
    if reading.type == "integer" and not np.isnan(values).any():
        values = values.astype(np.int64)
    rows = cells.by_row(values)
    if reading.type == "boolean":
        gaps = np.isnan(rows)
        return pd.Series(pd.arrays.BooleanArray(rows == 1, gaps) if gaps.any() else rows == 1)
    if clocks is not None:
        rows = rows + clocks.by_row(times.as_duration(np.nan_to_num(clock_seconds(clocks))))
    return pd.Series(rows, copy=not rows.flags.writeable)


def clock_seconds(cells: Cells) -> np.ndarray:
    """For each value of a time-of-day column, the seconds since midnight or NaN."""
    with_colons = pc.replace_substring_regex(cells.values, r"^(\d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3")
    return cells.memo("clock", lambda: times.read_clocks(with_colons)[0])


def convert_units(cells: Cells) -> pd.Series:
    """The rows of `ColumnReading.unit_column`."""
    return pd.Series(pd.Categorical(numbers.take_apart(cells).units()).take(cells.by_row(None)))


def _text(cells: Cells, reading: ColumnReading) -> pd.Series:
    texts = (cells.values if reading.trim else cells.written).cast(pa.string())
    is_gap = ~cells.filled
    if reading.missing:
        is_gap |= is_one_of(cells.values.cast(pa.string()), reading.missing)
    if is_gap.sum() > texts.null_count:
        texts = pc.if_else(is_gap, pa.scalar(None, pa.string()), texts)
    if (
        pc.string_is_ascii(texts).false_count
        and (is_split := matches(texts, r"[\p{Mn}\x{1161}-\x{11c2}]")).any()
    ):
        # macOS writes é as e and an accent, which looks the same and would not match.
        composed = [unicodedata.normalize("NFC", text) for text in texts.filter(is_split).to_pylist()]
        texts = pc.replace_with_mask(texts, pa.array(is_split), pa.array(composed, pa.string()))
    if cells.codes is None or 2 * len(texts) > len(cells):
        is_in_order = cells.codes is None or np.array_equal(cells.codes, np.arange(len(texts)))
        return pd.Series(pd.array(texts if is_in_order else texts.take(cells.codes), dtype="str"))
    # One sort numbers the labels and finds those that trimming made equal. Gaps rank last.
    is_label = mask(texts.is_valid())
    codes = np.where(is_label, pc.rank(texts, tiebreaker="dense").to_numpy().astype(np.int64) - 1, -1)
    places = np.empty(codes.max(initial=-1) + 1, np.int64)
    places[codes[is_label]] = np.flatnonzero(is_label)
    labels = texts.take(places)
    kind = pd.CategoricalDtype(pd.Index(pd.array(labels, dtype="str")))
    smallest = np.min_scalar_type(-len(labels) - 1)
    return pd.Series(
        pd.Categorical.from_codes(cells.by_row(codes.astype(smallest)), dtype=kind, validate=False)
    )


def count_losses(cells: Cells, reading: ColumnReading) -> ColumnReading:
    """The reading, with the cells that it leaves without a value: stray text and infinities."""
    if reading.type == "text":
        return reading
    lost = cells.filled & np.isnan(convert_values(cells, reading))
    if not lost.any():
        return reading
    infinite = np.zeros(len(lost), bool)
    if reading.number:
        parsed = numbers.parse_numbers(cells, reading.number)
        infinite = np.abs(parsed) > LARGEST_NUMBER
        lost &= ~infinite & (parsed != 0 if cells.is_text else ~np.isnan(parsed) & (parsed != 0))
    if cells.is_text:
        lost &= ~is_one_of(cells.values, reading.missing)
    strays = None
    if lost.any():
        rows = np.flatnonzero(cells.by_row(lost))
        counted = pc.value_counts(cells.at(rows).cast(pa.string()))
        commonest = counted.take(pc.array_sort_indices(counted.field("counts"), "descending")[:_SHOWN_STRAYS])
        texts = {entry["values"][:200]: entry["counts"] for entry in commonest.to_pylist()}
        strays = Strays(count=len(rows), texts=texts, records=(rows[:_SHOWN_STRAYS] + 1).tolist())
    return reading.model_copy(update={"strays": strays, "infinite": cells.count(infinite)})
