"""The rows that an analysis works on: one for each case, or a sample of them in memory."""

from collections.abc import Mapping, Sequence

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.tables.backends.frames import evaluated
from data_agent.tables.backends.sampling import SAMPLE_ROWS, sample_frame
from data_agent.tables.dataset import ROW, Column, Dataset, Frame, count_rows
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.execution import arrays
from data_agent.tables.query.spec import Filter, Group, Measure
from data_agent.tables.roles import segments
from data_agent.tables.time.dates import local_time

# The chance that noise yields any one finding that nobody asked for.
UNASKED_ALPHA = 0.002
_MOST_SPLIT_LABELS = 12


def unfiltered(dataset: Dataset) -> Dataset:
    """The table that a filter narrowed. Its layout is judged there, where every label still appears."""
    wider = dataset.calendar
    return (
        unfiltered(wider) if wider and wider.names == dataset.names and wider.rows > dataset.rows else dataset
    )


def with_numbers(dataset: Dataset, numbers: Mapping[str, nw.Expr]) -> Dataset:
    frame = dataset.frame.with_columns(value.cast(nw.Float64).alias(name) for name, value in numbers.items())
    added = (Column(name=name, type="number", role="measure", nature="flow") for name in numbers)
    return _view(dataset, frame, dataset.rows, *added)


def one_row_each(dataset: Dataset, key: str, clock: str | None) -> Dataset:
    """The latest row of each case, by `clock` and then by its place. Rows with no key are left out."""
    frame = dataset.frame.filter(~nw.col(key).is_null())
    if clock:
        time = local_time(dataset, clock)
        frame = frame.with_columns(__latest__=time).with_columns(nw.col("__latest__").max().over(key))
        latest = (time == nw.col("__latest__")).fill_null(False) | nw.col("__latest__").is_null()
        frame = frame.filter(latest).drop("__latest__")
    frame = frame.with_columns(__last__=nw.col(ROW).max().over(key))
    frame = frame.filter(nw.col(ROW) == nw.col("__last__")).drop("__last__")
    return _view(dataset, frame, count_rows(frame))


def finest_date(dataset: Dataset) -> str | None:
    """The time that tells a log's rows apart best."""
    dates = dataset.date_names
    return max(dates, key=lambda name: profile(dataset)[name].distinct, default=None)


def cases_of(dataset: Dataset) -> Dataset:
    """An event log as one row for each thing that it follows. Any other table as it is."""
    key = dataset.card.counts
    return dataset.memo("cases", lambda: one_row_each(dataset, key, finest_date(dataset))) if key else dataset


def in_memory(dataset: Dataset, limit: int = SAMPLE_ROWS) -> Dataset:
    """About `limit` of the rows, the same ones on every engine."""

    def draw() -> Dataset:
        rows = sample(dataset) if limit == SAMPLE_ROWS else sample_frame(dataset.frame, dataset.rows, limit)
        return _view(dataset, nw.from_native(rows.reset_index(drop=True), eager_only=True), len(rows))

    return dataset.memo(("in memory", limit), draw)


def local_rows(local: Dataset) -> pd.DataFrame:
    return local.frame.to_native()


def passing(local: Dataset, filters: Sequence[Filter]) -> np.ndarray:
    kept = arrays.passing(local, filters)
    return np.ones(local.rows, bool) if kept is None else kept


def floats(values: pd.Series) -> np.ndarray:
    """With NaN for gaps and infinities."""
    numbers = (values if values.dtype.kind in "biuf" else values.astype("Float64")).to_numpy(
        float, na_value=np.nan
    )
    return np.where(np.isfinite(numbers), numbers, np.nan)


def seconds(local: Dataset, name: str) -> np.ndarray:
    """A date column as seconds since 1970 on the file's clock, with NaN for gaps."""
    times = evaluated(local.frame, local_time(local, name)).to_numpy("datetime64[us]")
    return np.where(np.isnat(times), np.nan, times.astype(np.int64) / 1e6)


def split_columns(dataset: Dataset, without: Sequence[str]) -> list[str]:
    """Columns with few enough labels to show side by side."""
    few = (c.name for c in segments(dataset) if profile(dataset)[c.name].distinct <= _MOST_SPLIT_LABELS)
    return [name for name in few if name not in without]


def sums(dataset: Dataset, groups: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """Totals over every row, indexed by the groups' labels. Gaps count as nothing."""
    measures = [Measure(function="sum", column=name, name=f"__sum {at}__") for at, name in enumerate(columns)]
    cells = aggregate(dataset, [Group(column=name) for name in groups], measures)
    cells = cells.astype(dict.fromkeys(groups, object)).set_index(list(groups)) if groups else cells
    return cells.astype(float).fillna(0).set_axis(list(columns), axis=1)


def _view(dataset: Dataset, frame: Frame, rows: int, *added: Column) -> Dataset:
    columns = tuple({column.name: column for column in (*dataset.columns, *added)}.values())
    return dataset.child(frame=frame, rows=rows, columns=columns, calendar=dataset)
