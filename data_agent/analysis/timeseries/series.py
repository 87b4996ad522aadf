"""A measure over time, at regular steps, with its gaps and partial periods known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from data_agent.analysis.study.measures import MetricMeasure, measured
from data_agent.analysis.timeseries.unfinished import studied_timeline
from data_agent.core.errors import DataAgentError
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Group, Measure
from data_agent.tables.time.dates import FREQUENCY, SECONDS, floor
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.timeline import timeline

# The periods in each grain's natural cycle.
SEASON: dict[Grain, int] = {"quarter": 4, "month": 12, "week": 52, "day": 7, "hour": 24}
MAX_PERIODS = 500_000
_DENSE = 0.15  # lone rows in fewer of the periods than this are rare events, not readings
_TIME, _VALUE, _ROWS, _KNOWN = "__time__", "__value__", "__size__", "__known__"


@dataclass(frozen=True)
class TimeSeries:
    """`values` is indexed by period start. An empty period is 0 for a total of events, otherwise NaN."""

    date: str
    measure: Measure
    grain: Grain
    values: pd.Series
    rows: pd.Series  # behind each value
    partial: tuple[pd.Timestamp, ...] = ()  # the first or last period, where the data covers only part of it
    is_rate: bool = False  # the share of rows that `measure` counts

    @property
    def complete(self) -> pd.Series:
        return self._complete.copy(deep=False)

    @cached_property
    def _complete(self) -> pd.Series:
        return self.values.drop(list(self.partial)) if self.partial else self.values

    @property
    def additive(self) -> bool:
        """Whether a longer period's value is the sum of its parts."""
        return is_additive(self.measure) and not self.is_rate


def is_additive(measure: Measure) -> bool:
    if isinstance(measure, MetricMeasure) and measure.formula:
        return measure.metric.additive
    return measure.function in ("sum", "count", "increase")


def as_rate(counts: TimeSeries) -> TimeSeries:
    """A count of some of the rows, as a share of them all. Any other series is given back as it is."""
    if counts.measure.column or not counts.measure.where:
        return counts
    shares = counts.values / counts.rows.where(counts.rows > 0)
    return TimeSeries(counts.date, counts.measure, counts.grain, shares, counts.rows, counts.partial, True)


def time_series(dataset: Dataset, date: str, measure: Measure, grain: Grain) -> TimeSeries:
    """Over the whole timeline, so that a segment that stops selling ends in zeros."""
    key = "series", date, measure.model_dump_json(), grain
    return dataset.memo(key, lambda: _time_series(dataset, date, measure, grain))


def _time_series(dataset: Dataset, date: str, measure: Measure, grain: Grain) -> TimeSeries:
    measures = [measure.model_copy(update={"name": _VALUE}), Measure(name=_ROWS)]
    if measure.column:
        measures.append(Measure(column=measure.column, name=_KNOWN))
    cells = measured(dataset, [Group(column=date, grain=grain, name=_TIME)], measures)
    dated = cells[_TIME].notna().to_numpy()
    if not dated.any():
        raise DataAgentError("statistics.no_values", column=date)

    span, times = studied_timeline(dataset, date), cells[_TIME].array[dated]
    if dataset.column(date).type == "integer":  # years
        times = (np.asarray(times, int) - 1970).astype("datetime64[Y]").astype("datetime64[us]")
    first, last = floor(span.first, grain), floor(span.last, grain)
    index = periods_between(first, last, grain)
    partial = tuple(start for start in dict.fromkeys([first, last]) if not span.is_complete(start, grain))
    # With one row a period the table is a list of readings, and a missing one is unknown, not zero.
    single = (cells[_ROWS].to_numpy()[dated] == 1).mean() > 0.9
    readings = (
        measure.column is not None
        and single
        and not any(entity.is_row for entity in dataset.card.entities)  # orders, which a day may lack
        and (len(times) > _DENSE * len(index) or SECONDS[grain] < SECONDS["day"])
    )
    empty_is_zero = (is_additive(measure) or measure.function == "distinct") and not readings

    places = pd.DatetimeIndex(times).get_indexer(index)  # -1 for an empty period

    def by_period(name: str, empty: float) -> np.ndarray:
        return np.append(cells[name].to_numpy(float, na_value=np.nan)[dated], empty)[places]

    rows, values = by_period(_ROWS, 0).astype(int), by_period(_VALUE, np.nan)
    if measure.column and measure.function != "count":
        values[by_period(_KNOWN, 0) == 0] = np.nan
    values[np.isinf(values)] = np.nan
    if empty_is_zero:
        values[rows == 0] = 0
    figures = pd.Series(values, index, name=_VALUE), pd.Series(rows, index, name=_ROWS)
    return TimeSeries(date, measure, grain, *figures, partial)


def periods_between(first: pd.Timestamp, last: pd.Timestamp, grain: Grain) -> pd.DatetimeIndex:
    """The start of each, where `first` is one."""
    if (last - first).total_seconds() / SECONDS[grain] > MAX_PERIODS:
        raise DataAgentError("statistics.too_many_periods", limit=f"{MAX_PERIODS:,}")
    return pd.date_range(first, last, freq=FREQUENCY[grain])


def years_covered(values: pd.Series) -> float:
    return (values.index[-1] - values.index[0]).total_seconds() / SECONDS["year"]


def count_periods(dataset: Dataset, date: str, grain: Grain) -> float:
    span = timeline(dataset, date)
    return (span.last - span.first).total_seconds() / SECONDS[grain] + 1


def choose_grain(dataset: Dataset, date: str, periods: int = 12) -> Grain:
    """The coarsest of month, week, day... that gives this many periods, but no finer than the data."""
    own = timeline(dataset, date).grain
    usable = [grain for grain in SECONDS if SECONDS[own] <= SECONDS[grain] <= SECONDS["month"]]
    return next((grain for grain in usable if count_periods(dataset, date, grain) >= periods), own)
