"""What each engine is bad at. Other code asks about the trait, and never about the engine's name."""

import math
from dataclasses import dataclass

from data_agent.tables.dataset import Dataset, Engine

MOST_JOINED_ROWS = 50_000_000  # in memory


@dataclass(frozen=True)
class Traits:
    sorts_to_count: bool = False  # so that counting distinct numbers gives their quartiles for nothing
    lists_labels_to_count: bool = True  # since the list is wanted anyway, and a count costs as much
    has_epoch: bool = False  # to count the time between dates from, and not through the calendar
    has_costly_jobs: bool = False  # so that several small questions are best asked as one
    shifts_bare_times: bool = False  # it takes a datetime in a list to be on this machine's clock
    holds_quantiles_in_memory: bool = False  # where ranking is as exact, and spills to disk
    # Each distinct count holds its values in memory. An engine that reads by column can take them in turn.
    most_rows_counted_together: float = math.inf
    most_values_in_a_query: float = math.inf  # that a replacement may list
    most_joined_rows: float = math.inf  # that a join may multiply its rows to


_TRAITS: dict[Engine, Traits] = {
    "pandas": Traits(
        sorts_to_count=True, lists_labels_to_count=False, has_epoch=True, most_joined_rows=MOST_JOINED_ROWS
    ),
    "duckdb": Traits(
        holds_quantiles_in_memory=True, most_rows_counted_together=500_000, most_values_in_a_query=20_000
    ),
    "spark": Traits(has_costly_jobs=True, shifts_bare_times=True, most_values_in_a_query=20_000),
}


def traits(dataset: Dataset) -> Traits:
    return _TRAITS[dataset.engine]


def has_arrays(dataset: Dataset) -> bool:
    """Whether it has rows that NumPy can reach, for work that takes ten times as long as an expression."""
    return dataset.in_memory and dataset.rows > 0


def can_replace_values(dataset: Dataset) -> bool:
    """Narwhals has no `replace_strict` for Spark Connect."""
    return not dataset.frame.implementation.is_pyspark_connect()
