"""Signs that a pattern comes from how a table was recorded, and not from what it records."""

import pandas as pd

from data_agent.analysis.study.cases import in_memory, seconds
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.glossary.families import listed
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import sample
from data_agent.tables.time.dates import SECONDS

_LOGGING_TIMES = 4  # a day, as at the end of each shift
_MOST = 0.8
_IN_STEP = 2 / 3  # of the moves; an age is rounded, and read on different days


def has_logging_times(metric: StudiedMetric) -> bool:
    """Whether most rows are stamped with the same few minutes of the day."""
    minutes = pd.Series(seconds(in_memory(metric.table), metric.date) % SECONDS["day"] // 60)
    return bool(minutes.value_counts(normalize=True).head(_LOGGING_TIMES).sum() > _MOST)


def measures_demand(metric: StudiedMetric) -> bool:
    """Whether more rows mean more business, as more orders do and more shift reports do not."""
    has_records = listed(metric.dataset.card.row_concept, "records") and not metric.is_watched
    return metric.is_takings or metric.is_a("quantity") or has_records


def is_an_age(metric: StudiedMetric) -> bool:
    """Whether each member's figure goes up by one for each day, month or year that passes."""
    column = metric.own_column
    if column is None or metric.additive:
        return False
    rows = sample(metric.table).dropna(subset=[metric.date, column.name]).sort_values(metric.date)
    values = rows[column.name].astype(float)
    if (values % 1).any():
        return False
    if metric.is_by_year:
        clocks = [rows[metric.date].astype(float)]
    else:
        dates = rows[metric.date].dt
        clocks = [
            dates.year,
            dates.year * 12 + dates.month,
            (rows[metric.date] - rows[metric.date].min()).dt.days,
        ]
    names = (column.name for column in metric.table.with_role("id", "category", "text"))
    members = (rows[name] for name in names if rows.duplicated([name, metric.date]).mean() < 1 - _MOST)
    for member in [pd.Series(0, rows.index), *members]:
        moves = pd.concat([values, *clocks], axis=1, ignore_index=True).groupby(member, observed=True).diff()
        for clock in moves.columns[1:]:
            passed = moves[moves[clock] > 0]
            if len(passed) > 2 and (passed[0] == passed[clock]).mean() > _IN_STEP:
                return True
    return False


def are_plans(dataset: Dataset, start: str, end: str) -> bool:
    """Whether most of the ends lie after the last start, when the table was drawn up."""
    starts, ends = (pd.Series(seconds(in_memory(dataset), name)).dropna() for name in (start, end))
    return bool((ends > starts.max() + SECONDS["day"]).mean() > 0.5)
