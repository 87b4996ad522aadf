"""How a frame holds its rows: their order, their types, and whether they are here or on an engine."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.tables.backends.lazy import engine_frame
from data_agent.tables.dataset import MAX_LOCAL_ROWS, ROW, Column, Frame, collect


def with_row_numbers(frame: pd.DataFrame | Frame) -> Frame:
    if isinstance(frame, nw.LazyFrame):
        frame = engine_frame(frame)
        schema = frame.collect_schema()
        casts = [nw.col(name).cast(nw.Datetime()) for name in schema if schema[name] == nw.Date]
        casts += [nw.col(name).cast(nw.Float64) for name in schema if schema[name].is_decimal()]
        frame = frame.with_columns(casts) if casts else frame
        if ROW in schema:
            return frame
        return frame.with_columns(nw.lit(1).alias(ROW)).with_columns(
            nw.col(ROW).cum_count().over(order_by=ROW)
        )
    native = (frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()).reset_index(drop=True)
    for name in native.columns[native.dtypes == np.dtype(object)]:
        typed = native[name].convert_dtypes()
        native[name] = typed if typed.dtype.kind in "biufM" else native[name].astype("str")
    if ROW not in native:
        native = pd.concat([native, pd.Series(np.arange(1, len(native) + 1), name=ROW)], axis=1)
    native.columns = _headings(*native.columns).view()
    return nw.from_native(native, eager_only=True)


def frame_of(names: Sequence[str], columns: Sequence[Any]) -> pd.DataFrame:
    """Of arrays, which are not copied."""
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = _headings(*names).view()
    return frame


@lru_cache(maxsize=256)
def _headings(*names: str) -> pd.Index:
    """pandas would hold them in Arrow, and convert them back for each new frame that it looks one up in."""
    return pd.Index(names, dtype=object)


def with_added(frame: Frame, values: Sequence[nw.Expr]) -> Frame:
    """`with_columns`. In memory that takes every column apart, which on a wide table costs the most."""
    if not isinstance(frame, nw.DataFrame) or not frame.columns:
        return frame.with_columns(values)
    native, added = frame.to_native(), frame.select(values).to_native()
    is_spread = added.index.equals(native.index)  # single values alone make one row
    if not is_spread or any(name in native for name in added):
        return frame.with_columns(values)
    wider = pd.concat([native, added], axis=1, ignore_index=True)
    wider.columns = _headings(*native.columns, *added.columns).view()
    return nw.from_native(wider, eager_only=True)


def evaluated(frame: Frame, expression: nw.Expr) -> pd.Series:
    """An expression of a frame's columns, for each of its rows. The frame is in memory."""
    values = frame.select(value=expression).to_native()
    is_spread = len(values) == len(frame.to_native())
    return (values if is_spread else frame.with_columns(value=expression).to_native())["value"]


def dtype_of(frame: Frame, name: str) -> nw.dtypes.DType:
    """In memory, one column's type costs far less than the whole schema."""
    return frame[name].dtype if isinstance(frame, nw.DataFrame) else frame.collect_schema()[name]


def bytes_held(frame: Frame) -> int:
    """In this process's memory."""
    return int(frame.to_native().memory_usage().sum()) if isinstance(frame, nw.DataFrame) else 0


def distinct_texts(frame: Frame, name: str) -> pa.Array:
    if isinstance(frame, nw.DataFrame):
        column = frame.to_native()[name]
        values = pa.array(column.unique() if column.dtype == "category" else column)
    else:
        values = frame.select(name).unique().collect(backend="pyarrow").to_native()[0]
    return pc.unique(pc.cast(values, pa.large_string())).drop_null()


def compact(frame: Frame, columns: Sequence[Column]) -> Frame:
    """On pandas, hold the text of categories as categoricals."""
    if not isinstance(frame, nw.DataFrame):
        return frame
    schema = frame.schema
    repeated = [c.name for c in columns if c.role == "category" and schema[c.name] == nw.String]
    return (
        nw.from_native(frame.to_native().astype(dict.fromkeys(repeated, "category"))) if repeated else frame
    )


def in_file_order(frame: Frame) -> Frame:
    return frame if isinstance(frame, nw.DataFrame) else frame.sort(ROW)


def sorts_as_held(frame: Frame, names: Sequence[str]) -> bool:
    """Whether these columns can be sorted with no cast, which saves time in memory."""

    def is_in_order(column: pd.Series) -> bool:
        if not isinstance(column.dtype, pd.CategoricalDtype):
            return column.dtype != object
        return column.cat.categories.dtype == "str" and column.cat.categories.is_monotonic_increasing

    return isinstance(frame, nw.DataFrame) and all(is_in_order(frame.to_native()[name]) for name in names)


def fetched(frame: Frame) -> Frame | None:
    """The frame in memory; nothing if it is on an engine and too long to fetch."""
    if isinstance(frame, nw.DataFrame):
        return frame
    rows = collect(frame.head(MAX_LOCAL_ROWS + 1))
    return nw.from_native(rows, eager_only=True) if len(rows) <= MAX_LOCAL_ROWS else None


def as_flags(frame: Frame, name: str) -> Frame:
    """With a gap in it, pandas would hold a column of booleans as plain objects."""
    if isinstance(frame, nw.DataFrame):
        return nw.from_native(frame.to_native().astype({name: "boolean"}))
    return frame


def as_integers(frame: Frame, name: str) -> Frame:
    """Of whole numbers. pandas keeps them as floats where there is a gap, or one too large to be exact."""
    if isinstance(frame, nw.DataFrame) and (frame[name].null_count() or frame[name].abs().max() >= 2**53):
        return frame
    return frame.with_columns(nw.col(name).cast(nw.Int64))


def write_parquet(frame: Frame, path: Path) -> list[Path]:
    """The files written, with the rows in order and without ROW. A lazy engine streams them."""
    if isinstance(frame, nw.DataFrame):
        frame.drop(ROW).to_native().to_parquet(path, index=False, compression=None, row_group_size=250_000)
    else:
        frame.sort(ROW).drop(ROW).sink_parquet(str(path))
    return sorted(path.glob("*.parquet")) if path.is_dir() else [path]
