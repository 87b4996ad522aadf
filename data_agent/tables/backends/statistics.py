"""Single figures about columns: in one scan on a lazy engine, and column by column in memory."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.tables.backends.frames import evaluated
from data_agent.tables.backends.threads import threads
from data_agent.tables.dataset import MAX_LOCAL_ROWS, Frame, collect

Key = TypeVar("Key", bound=Hashable)

_FEW_CATEGORIES = 16  # up to this many, a pass for each is quicker than widening the codes to count them
QUARTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}


def scan(frame: Frame, aggregates: Mapping[Key, nw.Expr]) -> dict[Key, Any]:
    """Compute many single values in one pass, as Python values with None for a gap."""
    if not aggregates:
        return {}
    named = [expression.alias(f"v{at}") for at, expression in enumerate(aggregates.values())]
    row = collect(frame.select(named)).astype(object).iloc[0]
    return {key: None if pd.isna(value) else value for key, value in zip(aggregates, row, strict=True)}


def count_passing(frame: Frame, tests: Mapping[str, nw.Expr]) -> dict[str, int]:
    """How many rows pass each test, in one scan."""
    counts = scan(frame, {name: test.fill_null(False).cast(nw.Int64).sum() for name, test in tests.items()})
    return {name: int(count or 0) for name, count in counts.items()}


def outside(name: str, low: Any, high: Any) -> nw.Expr:
    return ((nw.col(name) < low) | (nw.col(name) > high)).fill_null(False)


def count_outside(frame: Frame, bounds: Mapping[str, tuple[float, float]]) -> dict[str, int]:
    """How many of each column's values are below the first of its bounds or above the second."""
    if isinstance(frame, nw.LazyFrame):
        return count_passing(frame, {name: outside(name, *ends) for name, ends in bounds.items()})

    def count(name: str, low: float, high: float) -> int:
        values = frame.to_native()[name].to_numpy(float, na_value=np.nan)
        return int(np.count_nonzero(values < low) + np.count_nonzero(values > high))

    return {name: count(name, *ends) for name, ends in bounds.items()}


def count_days(frame: Frame, time: nw.Expr) -> pd.DataFrame:
    """Each `day` with any rows, in order: how many `rows`, and its `first` and `last` time."""
    if isinstance(frame, nw.LazyFrame):
        ends = {"first": nw.col("time").min(), "last": nw.col("time").max()}
        by_day = (
            frame.select(time=time, day=time.dt.truncate("1d")).group_by("day").agg(rows=nw.len(), **ends)
        )
        return collect(by_day).dropna().sort_values("day", ignore_index=True)
    column = evaluated(frame, time).dropna().to_numpy()
    times = np.sort(column.view(np.int64)).view(column.dtype)  # as integers they sort several times faster
    days = times.astype("datetime64[D]")
    starts = np.flatnonzero(np.append(len(days) > 0, days[1:] != days[:-1]))
    rows = np.diff(starts, append=len(days))
    first, last = times[starts], times[starts + rows - 1]
    return pd.DataFrame({"day": days[starts].astype(times.dtype), "rows": rows, "first": first, "last": last})


def count_labels(frame: Frame, column: str) -> dict[Any, int]:
    if isinstance(frame, nw.DataFrame):
        values = frame.to_native()[column]
        if not isinstance(values.dtype, pd.CategoricalDtype):
            return commonest_first(values.value_counts(sort=False))
        return commonest_first(pd.Series(_category_counts(values), values.dtype.categories))
    groups = frame.select(label=nw.col(column)).drop_nulls().group_by("label").agg(nw.len())
    counted = collect(groups.head(MAX_LOCAL_ROWS + 1))
    if len(counted) > MAX_LOCAL_ROWS:
        raise DataAgentError("query.too_many_groups", limit=f"{MAX_LOCAL_ROWS:,}")
    return commonest_first(counted.set_index("label")["len"])


def _category_counts(column: pd.Series) -> np.ndarray:
    """Several times faster than grouping by the column."""
    codes, size = column.array.codes, len(column.dtype.categories)
    if size <= _FEW_CATEGORIES:
        return np.array([np.count_nonzero(codes == code) for code in range(size)], np.intp)
    return np.bincount(codes + 1, minlength=size + 1)[1:]


def commonest_first(counts: pd.Series) -> dict[Any, int]:
    pairs = zip(counts.index.tolist(), counts.tolist(), strict=True)
    return dict(sorted((pair for pair in pairs if pair[1]), key=lambda pair: (-pair[1], pair[0])))


def column_statistics(frame: Frame, wanted: Mapping[str, Sequence[str]]) -> dict[tuple[str, str], Any]:
    """By (column, statistic), leaving gaps out.

    `wanted` lists columns under count, distinct, min, max, sum, mean, std, q1, median or q3.
    """
    keys = [(name, statistic) for statistic, names in wanted.items() for name in names]
    if isinstance(frame, nw.LazyFrame):
        return scan(frame, {(name, statistic): _expression(name, statistic) for name, statistic in keys})
    # With no scan to share, going column by column spares a wide table thousands of one-cell frames.
    statistics = defaultdict(list)
    for name, statistic in keys:
        statistics[name].append(statistic)
    native = frame.to_native()
    with threads(len(native)) as pool:
        found = list(pool.map(_in_memory, [native[name] for name in statistics], statistics.values()))
    return {
        (name, statistic): value
        for name, values in zip(statistics, found, strict=True)
        for statistic, value in values.items()
    }


def _expression(name: str, statistic: str) -> nw.Expr:
    values = nw.col(name)
    if statistic in QUARTILES:
        return values.quantile(QUARTILES[statistic], "linear")
    if statistic == "distinct":
        return (values.n_unique() - values.is_null().cast(nw.Int64).max()).fill_null(0)
    return getattr(values, statistic)()


def _without_gaps(numbers: pd.Series) -> np.ndarray:
    values = numbers.values
    if not isinstance(values, np.ndarray):
        return values.dropna().to_numpy()
    return values[~gaps] if values.dtype.kind == "f" and (gaps := np.isnan(values)).any() else values


def _in_memory(column: pd.Series, statistics: Sequence[str]) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype) and set(statistics) <= {"count", "distinct"}:
        counts = _category_counts(column)
        return {s: int(counts.sum() if s == "count" else np.count_nonzero(counts)) for s in statistics}
    if column.dtype.kind not in "iuf":
        found = {s: getattr(column, "nunique" if s == "distinct" else s)() for s in statistics}
        return {statistic: None if pd.isna(value) else value for statistic, value in found.items()}
    if list(statistics) == ["count"]:
        return {"count": int(column.count())}
    values = _without_gaps(column)
    if not len(values):
        return {statistic: 0 if statistic in ("count", "distinct") else None for statistic in statistics}
    if {"distinct", *QUARTILES} & set(statistics):
        # Sorting numbers is quicker than hashing them, and leaves the quartiles little to do.
        values = np.sort(values)

    def compute(statistic: str) -> Any:
        if statistic == "count":
            return len(values)
        if statistic == "distinct":
            return 1 + int(np.count_nonzero(values[1:] != values[:-1]))
        if statistic in QUARTILES:
            below, fraction = divmod(QUARTILES[statistic] * (len(values) - 1), 1)
            neighbours = values[int(below) : int(below) + 2].astype(float)
            return float(neighbours[0] + fraction * (neighbours[-1] - neighbours[0]))
        if statistic == "std":
            return float(values.std(ddof=1)) if len(values) > 1 else None
        return (values.sum(dtype=float) if statistic == "sum" else getattr(values, statistic)()).item()

    return {statistic: compute(statistic) for statistic in statistics}
