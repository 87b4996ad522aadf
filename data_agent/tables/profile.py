"""Facts about a table's columns, gathered in as few scans as the engine allows, and only once."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import narwhals as nw
import pandas as pd

from data_agent.tables.dataset import ROW, Column, Dataset, Frame, collect

Key = TypeVar("Key", bound=Hashable)

# Above this many rows, quartiles and the distinct values of measures and free text come from a sample.
EXACT_ROWS = 5_000_000
SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class ColumnProfile:
    """`min` and `max` are given for numbers and dates, `total` and `mean` for measures."""

    present: int
    missing: int
    distinct: int  # not counting gaps
    min: Any = None
    max: Any = None
    total: float | None = None
    distinct_is_exact: bool = True  # otherwise it is a lower bound

    @property
    def mean(self) -> float | None:
        return self.total / self.present if self.total is not None and self.present else None

    @property
    def missing_share(self) -> float:
        return self.missing / max(self.present + self.missing, 1)


def scan(frame: Frame, aggregates: Mapping[Key, nw.Expr]) -> dict[Key, Any]:
    """Compute many single values in one pass, as Python values with None for a gap."""
    if not aggregates:
        return {}
    named = [expression.alias(f"v{at}") for at, expression in enumerate(aggregates.values())]
    row = collect(frame.select(named)).astype(object).iloc[0]
    return {key: None if pd.isna(value) else value for key, value in zip(aggregates, row, strict=True)}


def sample_frame(frame: Frame, rows: int, size: int = SAMPLE_ROWS) -> pd.DataFrame:
    """About `size` rows in file order, the same ones on every engine. A small table is given whole."""
    if rows > size:
        # Multiplying by the golden ratio spreads the picks evenly, in step with no cycle in the data.
        frame = frame.filter((nw.col(ROW).cast(nw.Int64) * 2654435761) % 2**32 < 2**32 * size // rows)
    return collect(frame if isinstance(frame, nw.DataFrame) else frame.sort(ROW))


def sample(dataset: Dataset) -> pd.DataFrame:
    return dataset.memo("sample", lambda: sample_frame(dataset.frame, dataset.rows))


def profile(dataset: Dataset) -> dict[str, ColumnProfile]:
    return dataset.memo("profile", lambda: _profile(dataset))


def labels(dataset: Dataset, column: str) -> dict[Any, int]:
    """A column's distinct values and their row counts, commonest first. Gaps are left out."""
    described = dataset.column(column)
    if dataset.engine != "pandas" and _is_text_category(described):
        return dataset.memo("category labels", lambda: _category_labels(dataset))[column]
    return dataset.memo(("labels", column), lambda: count_labels(dataset.frame, column))


def count_labels(frame: Frame, column: str) -> dict[Any, int]:
    if isinstance(frame, nw.DataFrame):
        # Counting a categorical's codes is several times faster than grouping by it.
        return _commonest_first(frame.to_native()[column].value_counts(sort=False))
    counted = collect(frame.select(label=nw.col(column)).drop_nulls().group_by("label").agg(nw.len()))
    return _commonest_first(counted.set_index("label")["len"])


def _commonest_first(counts: pd.Series) -> dict[Any, int]:
    pairs = zip(counts.index.tolist(), counts.tolist(), strict=True)
    return dict(sorted((pair for pair in pairs if pair[1]), key=lambda pair: (-pair[1], pair[0])))


def _is_text_category(column: Column) -> bool:
    return column.role == "category" and column.type == "text"


def _category_labels(dataset: Dataset) -> dict[str, dict[Any, int]]:
    names = [column.name for column in dataset.columns if _is_text_category(column)]
    numbered = dataset.frame.select(nw.col(name).alias(f"c{at}") for at, name in enumerate(names))
    cells = numbered.unpivot(numbered.columns, variable_name="column", value_name="label").drop_nulls()
    counted = collect(cells.group_by("column", "label").agg(nw.len())).set_index("label")
    return {
        name: _commonest_first(counted.loc[counted["column"] == f"c{at}", "len"])
        for at, name in enumerate(names)
    }


def column_statistics(frame: Frame, wanted: Mapping[str, Sequence[str]]) -> dict[tuple[str, str], Any]:
    """By (column, statistic). `wanted` lists columns under Narwhals' name for a statistic, or "q1" or "q3"."""
    keys = [(name, statistic) for statistic, names in wanted.items() for name in names]
    if isinstance(frame, nw.LazyFrame):
        return scan(frame, {(name, statistic): _ask(nw.col(name), statistic) for name, statistic in keys})
    # With no scan to share, asking each series spares a wide table thousands of one-cell frames.
    series = {name: frame[name] for name in {name for name, _ in keys}}
    values = {(name, statistic): _ask(series[name], statistic) for name, statistic in keys}
    return {key: None if pd.isna(value) else nw.to_py_scalar(value) for key, value in values.items()}


def _ask(values: nw.Expr | nw.Series[Any], statistic: str) -> Any:
    if statistic in ("q1", "q3"):
        return values.quantile(0.25 if statistic == "q1" else 0.75, "linear")
    return getattr(values, statistic)()


def _profile(dataset: Dataset) -> dict[str, ColumnProfile]:
    ordered = [column.name for column in dataset.columns if column.type not in ("text", "boolean")]
    measures = [column.name for column in dataset.with_role("measure")]
    found = column_statistics(
        dataset.frame, {"count": dataset.names, "min": ordered, "max": ordered, "sum": measures}
    )
    large = dataset.rows > EXACT_ROWS
    sampled = {column.name for column in dataset.with_role("measure", "text")} if large else set()
    distinct = {name: sample(dataset)[name].nunique() for name in sampled}
    counted = [name for name in dataset.names if name not in sampled]
    # Each exact count holds its values in memory, so a large table takes its ids one at a time.
    apart = [column.name for column in dataset.with_role("id")] if large else []
    for batch in [[name for name in counted if name not in apart], *([name] for name in apart)]:
        with_gaps = column_statistics(dataset.frame, {"n_unique": batch})
        distinct |= {
            name: (with_gaps[name, "n_unique"] or 0) - (found[name, "count"] < dataset.rows) for name in batch
        }
    return {
        name: ColumnProfile(
            present=int(found[name, "count"]),
            missing=dataset.rows - int(found[name, "count"]),
            distinct=int(distinct[name]) if found[name, "count"] else 0,
            min=found.get((name, "min")),
            max=found.get((name, "max")),
            total=float(found[name, "sum"] or 0) if (name, "sum") in found else None,
            distinct_is_exact=name not in sampled,
        )
        for name in dataset.names
    }
