"""Which periods a forecast is asked for."""

from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.timeseries.series import choose_grain, count_periods, is_additive
from data_agent.analysis.timeseries.unfinished import studied_timeline
from data_agent.core.errors import DataAgentError
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Measure
from data_agent.tables.time.dates import SECONDS, floor, shift
from data_agent.tables.time.periods import Grain, Period
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import Timeline

_USUAL: dict[Grain, int] = {"year": 3, "quarter": 4, "month": 6, "week": 8, "day": 14}
_USUAL_WITHIN_DAY = 24
_TWO_YEARS = 24


@dataclass(frozen=True)
class Horizon:
    grain: Grain  # of the series that is modelled
    shown: Grain  # of the rows asked for; months are modelled and added up where quarters or years are asked
    spans: list[TimeSpan]
    named: bool  # one period was asked for by name


def find_horizon(dataset: Dataset, date: str, measure: Measure, request: AnalysisRequest) -> Horizon:
    line = studied_timeline(dataset, date)
    rolls_up = is_additive(measure) or measure.function in ("mean", "last")
    span = _future_span(line, request.period) if request.period and not request.horizon else None
    shown = request.grain or (request.period.unit if request.period and request.horizon else None)
    if span and not shown:
        whole = [g for g in SECONDS if floor(span.start, g) == span.start and floor(span.end, g) == span.end]
        shown = whole[0] if whole else "second"
    shown = shown or choose_grain(dataset, date)
    if SECONDS[shown] < SECONDS[line.grain]:
        raise DataAgentError("forecast.too_fine", column=date)

    grain = shown
    if rolls_up and SECONDS[line.grain] <= SECONDS["month"] < SECONDS[shown] and line.grain != "week":
        grain = "month"
    # A few months are too few to learn from, but their days are not.
    short = count_periods(dataset, date, "month") < _TWO_YEARS / 2
    if (
        rolls_up
        and short
        and SECONDS[line.grain] <= SECONDS["day"] < SECONDS[grain]
        and count_periods(dataset, date, grain) < 12
    ):
        grain = "day"

    if span and not request.grain:
        return Horizon(grain, shown, [span], True)
    start = floor(span.start, shown) if span else shift(floor(line.last, shown), shown, 1)
    usual = min(_USUAL.get(shown, _USUAL_WITHIN_DAY), max(int(count_periods(dataset, date, shown) / 3), 1))
    count = request.horizon or (round((span.end - start).total_seconds() / SECONDS[shown]) if span else usual)
    starts = [shift(start, shown, step) for step in range(min(max(count, 1), 1000) + 1)]
    return Horizon(grain, shown, [TimeSpan(*ends) for ends in pairwise(starts)], False)


def _future_span(line: Timeline, period: Period) -> TimeSpan:
    """Relative periods look ahead here: a named month is the next such, and a unit the next one."""
    if period.month or period.quarter:
        unit, month = period.named_unit, period.first_month
        start = pd.Timestamp(line.last.year, month, 1) + pd.Timedelta(days=(period.day or 1) - 1)
        next_year = (
            period.anchor != "this" if period.unit == "year" else shift(start, unit, 1) <= line.reach.end
        )
        start = shift(start, "year", int(next_year))
        span = TimeSpan(start, shift(start, unit, 1))
    elif period.unit:
        start = shift(
            floor(line.last, period.unit, period.year_start), period.unit, int(period.anchor != "this")
        )
        span = TimeSpan(start, shift(start, period.unit, period.count))
    else:
        span = line.resolve(period)
        span = span if period.start else TimeSpan(floor(line.covered.end, "day"), span.end)
    if span.end <= line.reach.end:
        raise DataAgentError("forecast.already_known", last=line.last.date().isoformat())
    return span
