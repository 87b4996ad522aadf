"""Operations on sets of rows. A pandas form is kept only where it is at least twice as fast."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.tables.backends.frames import frame_of
from data_agent.tables.backends.lazy import concat, stored
from data_agent.tables.backends.threads import threads
from data_agent.tables.dataset import ROW, Frame, collect


def without_rows(frame: Frame, rows: Any) -> Frame:
    """`rows` is a frame with a ROW column, on the same engine."""
    if isinstance(frame, nw.DataFrame):
        native, kept = frame.to_native(), np.isin(frame[ROW], rows[ROW], invert=True, kind="table")
        with threads(len(native)) as pool:
            columns = list(pool.map(lambda values: values[kept], [native[name].array for name in native]))
        return nw.from_native(frame_of(native.columns, columns))
    return frame.join(rows.select(ROW), on=ROW, how="anti")


def only_rows(frame: Frame, rows: Any) -> Frame:
    return frame.join(rows.select(ROW), on=ROW, how="semi")


def rows_among(frame: Frame, name: str, values: Sequence[Any]) -> Frame:
    """pandas would make a Python string of each of a categorical's labels to look these up."""
    if isinstance(frame, nw.DataFrame) and (column := frame.to_native()[name]).dtype == "category":
        is_wanted = np.append(column.cat.categories.isin(values), False)  # a gap's code is -1
        return nw.from_native(frame.to_native()[is_wanted.take(column.array.codes)])
    return frame.filter(nw.col(name).is_in(values))


def leading_rows(frame: Frame, count: int) -> pd.DataFrame:
    """The first rows of a table as read, in order."""
    leading = frame.head(count) if isinstance(frame, nw.DataFrame) else frame.filter(nw.col(ROW) <= count)
    return collect(leading.sort(ROW))


def renumbered(frame: Frame, order: Sequence[str] = (ROW,)) -> Frame:
    """With ROW counting from 1 again, in the order of these columns."""
    placed = frame.with_row_index("__place__", order_by=list(order))
    numbered = placed.with_columns((nw.col("__place__") + 1).cast(nw.Int64).alias(ROW)).drop("__place__")
    return numbered.sort(ROW) if isinstance(numbered, nw.DataFrame) else numbered


def sharing_values(frame: Frame, names: Sequence[str]) -> Frame:
    """The rows whose values in these columns, gaps included, also occur in another row."""
    if isinstance(frame, nw.DataFrame):
        native = frame.to_native()
        numeric = [name for name in names if native[name].dtype.kind in "iufM"]
        if len(names) == len(numeric) == 1 and _only_rises(native[numeric[0]]):
            return frame.head(0)
        if numeric:
            # Sorting hashes rules most rows out far sooner than a hash table of them all could.
            hashes = pd.util.hash_pandas_object(native[numeric], index=False)
            ordered = np.sort(hashes.to_numpy())
            native = native[hashes.isin(ordered[1:][ordered[1:] == ordered[:-1]])]
        return nw.from_native(native[native.duplicated(list(names), keep=False)])
    # A window would sort whole rows; grouping holds only the columns compared.
    keys = {f"__key{at}__": nw.col(name) for at, name in enumerate(names)}
    shared = stored(frame.select(**keys).group_by(*keys).agg(nw.len()).filter(nw.col("len") > 1))
    sharing = frame.with_columns(**keys).join(shared, on=list(keys), how="semi").drop(*keys)  # type: ignore[arg-type]
    # A join never matches gaps, so rows with one are all kept as possible repeats.
    gaps = frame.filter(nw.any_horizontal(nw.col(*names).is_null(), ignore_nulls=True))
    return concat([sharing, gaps])


def _only_rises(column: pd.Series) -> bool:
    """As most ids do. A gap compares as false."""
    return isinstance(column.dtype, np.dtype) and bool((column.values[1:] > column.values[:-1]).all())


def first_rows(frame: Frame, names: Sequence[str]) -> Frame:
    """The ROW of the first record with each combination of values. Gaps equal each other."""
    if isinstance(frame, nw.DataFrame):
        native = frame.to_native()
        return nw.from_native(native.loc[~native.duplicated(list(names)), [ROW]])
    return frame.group_by(names).agg(nw.col(ROW).min()).select(ROW)


def relabelled(frame: Frame, mappings: Mapping[str, Mapping[str, str]]) -> Frame:
    """Replace labels, by column. A categorical has its few categories replaced, not its many rows."""
    if isinstance(frame, nw.LazyFrame):
        return frame.with_columns(_replaced(name, mapping).alias(name) for name, mapping in mappings.items())
    native = frame.to_native().copy(deep=False)
    for name, mapping in mappings.items():
        old = native[name].astype("category").cat
        new_codes, labels = pd.factorize(old.categories.map(lambda x, m=mapping: m.get(x, x)), sort=True)
        # The code of a gap is -1, which picks the entry added at the end.
        codes = np.append(new_codes, -1).astype(old.codes.dtype)[old.codes.to_numpy()]
        native[name] = pd.Categorical.from_codes(codes, labels, validate=False)
    return nw.from_native(native)


def _replaced(name: str, mapping: Mapping[str, str]) -> nw.Expr:
    """Narwhals has no `replace_strict` for Spark Connect."""
    olds = defaultdict(list)
    for old, new in mapping.items():
        olds[new].append(old)
    choices = [nw.when(nw.col(name).is_in(old)).then(nw.lit(new)) for new, old in olds.items()]
    return nw.coalesce(*choices, nw.col(name))
