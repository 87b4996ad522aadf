"""Facts about a table's columns, gathered in as few scans as the engine allows, and only once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.tables.backends.sampling import sample_frame
from data_agent.tables.backends.statistics import QUARTILES, column_statistics, commonest_first, count_labels
from data_agent.tables.backends.statistics import scan as scan
from data_agent.tables.backends.traits import traits
from data_agent.tables.dataset import Dataset, collect, count_rows

# Above this many rows, outlier fences and the distinct values of measures come from a sample.
EXACT_ROWS = 5_000_000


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
    def holds_fractions(self) -> bool:
        """Of numbers: there are some, and all lie from 0 to 1."""
        return self.max is not None and 0 <= self.min <= self.max <= 1

    @property
    def missing_share(self) -> float:
        return self.missing / max(self.present + self.missing, 1)


def sample(dataset: Dataset) -> pd.DataFrame:
    return dataset.memo("sample", lambda: sample_frame(dataset.frame, dataset.rows))


def profile(dataset: Dataset) -> dict[str, ColumnProfile]:
    return dataset.memo("profile", lambda: _profile(dataset))


def labels(dataset: Dataset, column: str) -> dict[Any, int]:
    """A column's distinct values and their row counts, commonest first. Gaps are left out."""
    described = dataset.column(column)
    if traits(dataset).has_costly_jobs and described.is_text_category:
        return dataset.memo("category labels", lambda: _category_labels(dataset))[column]
    return dataset.holder(column).memo(("labels", column), lambda: count_labels(dataset.frame, column))


def _category_labels(dataset: Dataset) -> dict[str, dict[Any, int]]:
    names = [column.name for column in dataset.columns if column.is_text_category]
    numbered = dataset.frame.select(nw.col(name).alias(f"c{at}") for at, name in enumerate(names))
    cells = numbered.unpivot(numbered.columns, variable_name="column", value_name="label").drop_nulls()
    counted = collect(cells.group_by("column", "label").agg(nw.len())).set_index("label")
    return {
        name: commonest_first(counted.loc[counted["column"] == f"c{at}", "len"])
        for at, name in enumerate(names)
    }


def quartiles(dataset: Dataset, names: Sequence[str]) -> dict[str, tuple[Any, Any, Any]]:
    """Q1, the median and Q3 of numeric columns; None for a column with no values."""
    known = _known_quartiles(dataset)
    missing = [name for name in names if name not in known]
    _keep_quartiles(dataset, column_statistics(dataset.frame, dict.fromkeys(QUARTILES, missing)))
    return {name: known[name] for name in names}


def _known_quartiles(dataset: Dataset) -> dict[str, tuple[Any, Any, Any]]:
    return dataset.memo("quartiles", dict)


def _keep_quartiles(dataset: Dataset, found: Mapping[tuple[str, str], Any]) -> None:
    for name in (name for name, statistic in found if statistic == "median"):
        _known_quartiles(dataset)[name] = (found[name, "q1"], found[name, "median"], found[name, "q3"])


def _profile(dataset: Dataset) -> dict[str, ColumnProfile]:
    engine = traits(dataset)
    ordered = [column.name for column in dataset.columns if column.type not in ("text", "boolean")]
    measures = [column.name for column in dataset.with_role("measure")]
    sampled = set(measures) if dataset.rows > EXACT_ROWS else set()
    labelled = [c.name for c in dataset.columns if engine.lists_labels_to_count and c.is_text_category]
    counted = [name for name in dataset.names if name not in sampled and name not in labelled]
    apart = counted if dataset.rows > engine.most_rows_counted_together else []
    together = [] if apart else counted
    wanted = {"count": dataset.names, "distinct": together, "min": ordered, "max": ordered, "sum": measures}
    if engine.sorts_to_count:
        numbers = [c.name for c in dataset.with_role("measure") if c.is_numeric and c.name not in sampled]
        wanted |= dict.fromkeys(QUARTILES, numbers)
    found = column_statistics(dataset.frame, wanted)
    _keep_quartiles(dataset, found)
    for name in apart:
        found[name, "distinct"] = count_rows(dataset.frame.select(name).drop_nulls().unique())
    found |= {(name, "distinct"): len(labels(dataset, name)) for name in labelled}
    found |= {(name, "distinct"): sample(dataset)[name].nunique() for name in sampled}
    return {
        name: ColumnProfile(
            present=int(found[name, "count"]),
            missing=dataset.rows - int(found[name, "count"]),
            distinct=int(found[name, "distinct"]),
            min=found.get((name, "min")),
            max=found.get((name, "max")),
            total=float(found[name, "sum"] or 0) if (name, "sum") in found else None,
            distinct_is_exact=name not in sampled,
        )
        for name in dataset.names
    }
