"""What comes next, with 80% ranges and the method's record on this very series."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.groups import for_each_group, side_by_side
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.subjects import date_column, studied_measures, studied_splits
from data_agent.analysis.timeseries.horizon import Horizon, find_horizon
from data_agent.analysis.timeseries.projection import MIN_HISTORY, Projection, project
from data_agent.analysis.timeseries.series import TimeSeries, as_rate, time_series, years_covered
from data_agent.analysis.timeseries.watching import metric_of
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import heading
from data_agent.core.chart import Chart
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import Language, in_both, join_sentences, say
from data_agent.language.formats import format_period, format_range, format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.query.spec import Measure
from data_agent.tables.time.dates import FREQUENCY, shift
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.spans import TimeSpan

_MOST_HISTORY = 1500  # periods; older ones say little about the next
_MOST_STEPS = 1000
_HISTORY_PER_STEP = 1.5
_MOST_GAPS = 0.4

Estimate = tuple[float, float, float]  # forecast, lower, upper


@dataclass(frozen=True)
class _Forecast:
    series: TimeSeries
    history: pd.Series
    future: pd.DatetimeIndex
    projection: Projection
    filled: int  # gaps in the history

    def over(self, span: TimeSpan) -> Estimate:
        """Periods that are already complete count at their actual values."""
        known = self.history[span.holds(self.history.index)]
        weights = span.holds(self.future).astype(float)
        if self.series.measure.function == "last":
            known, weights = known[:0], weights * (weights.cumsum() == weights.sum())
        value, margin = self.projection.combined(weights)
        parts = 1 if self.series.additive else len(known) + weights.sum()
        ends = (known.sum() + np.array([value, value - margin, value + margin])) / parts
        if self.history.min() >= 0:
            # What has been counted so far, in a partial period too, cannot be undone.
            values = self.series.values
            so_far = values[span.holds(values.index)].sum()
            ends = ends.clip(so_far if self.series.additive else 0, 1 if self.series.is_rate else None)
        return float(ends[0]), float(ends[1]), float(ends[2])

    def periods(self, within: TimeSpan | None = None) -> list[TimeSpan]:
        spans = [TimeSpan(start, shift(start, self.series.grain, 1)) for start in self.future]
        return [span for span in spans if not within or within.start <= span.start < within.end]


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    date, outcomes = date_column(dataset, request), {}
    by = studied_splits(dataset, request)
    dataset, measures = studied_measures(dataset, request)
    for measure in measures:
        horizon = find_horizon(dataset, date, measure, request)
        tell = partial(_tell, date=date, measure=measure, horizon=horizon, language=language)
        outcomes[measure.column or measure.label] = for_each_group(dataset, by, language, tell)
    return side_by_side(outcomes, language)


def _forecast(series: TimeSeries, end: pd.Timestamp) -> _Forecast:
    values = series.complete[-_MOST_HISTORY:]
    # Zeros before a product's first sale are not part of its history.
    started = series.rows[values.index].cumsum() > 0
    values = values[started].loc[values.first_valid_index() : values.last_valid_index()]
    # Days of the week on which nothing is ever recorded, as on a stock market, stay out of the forecast.
    open_days = (
        set(values.dropna().index.day_of_week)
        if series.grain == "day" and len(values) >= 21
        else set(range(7))
    )
    values = values[values.index.day_of_week.isin(open_days)]
    known, unit = int(values.count()), in_both(lambda language: say(f"query.grain_{series.grain}", language))
    if known < MIN_HISTORY:
        raise DataAgentError("forecast.too_short", count=known, least=MIN_HISTORY, unit=unit)
    if known < (1 - _MOST_GAPS) * len(values):
        raise DataAgentError("forecast.too_gappy", count=len(values) - known, periods=len(values))
    furthest = min(int(known / _HISTORY_PER_STEP), _MOST_STEPS)
    reach = pd.date_range(values.index[-1], periods=2 * furthest + 8, freq=FREQUENCY[series.grain])[1:]
    future = reach[(reach < end) & reach.day_of_week.isin(open_days)]
    if len(future) > furthest:
        raise DataAgentError("forecast.too_far", count=known, furthest=furthest, unit=unit)
    if future.empty:
        raise DataAgentError("forecast.closed")
    history = values.interpolate()
    projection = project(history.to_numpy(), history.index.append(future), series.grain)
    return _Forecast(series, history, future, projection, len(values) - known)


def _tell(dataset: Dataset, date: str, measure: Measure, horizon: Horizon, language: Language) -> Outcome:
    series = as_rate(time_series(dataset, date, measure, horizon.grain))
    forecast = _forecast(series, horizon.spans[-1].end)
    spans = [span for span in horizon.spans if forecast.periods(span)]
    whole = TimeSpan(spans[0].start, spans[-1].end)
    metric, record = metric_of(dataset, series, language), forecast.projection
    words, style = metric.name, metric.style

    def shown(value: float) -> str:
        whole = metric.measure.is_count or abs(value) >= 100
        return metric.show(round(value) if whole else value)

    def estimate(key: str, span: TimeSpan, period: str) -> str:
        value, low, high = map(shown, forecast.over(span))
        return say(f"forecast.{key}", language, what=words, period=period, value=value, low=low, high=high)

    first, last = (format_period(span.start, horizon.shown, language) for span in (spans[0], spans[-1]))
    name = whole.describe(language) if horizon.named else format_range(first, last, language)
    summed = len(spans) == 1 or series.additive
    lead = estimate("lead", whole, name) if summed else estimate("lead", spans[-1], last)
    parts = [lead, _against_last_year(forecast, whole, metric) if summed else ""]
    parts.append(estimate("first", spans[0], first) if len(spans) > 1 else "")
    beaten = "record" if record.error < record.naive_error or not record.naive_error else "record_poor"
    errors = {
        "error": format_share(record.error),
        "naive": format_share(record.naive_error),
        "tests": record.tests,
    }
    parts.append(say(f"forecast.{beaten}", language, **errors))

    notes = [say("forecast.filled", language, count=forecast.filled)] if forecast.filled else []
    for span in forecast.periods():
        if span.start in series.partial:
            notes.append(estimate("partial", span, format_period(span.start, series.grain, language)))
    if (
        not record.seasonal
        and (whole.end - forecast.history.index[0]).days > 60
        and years_covered(forecast.history) < 1.5
    ):
        notes.append(say("forecast.no_season", language))
    value, low, high = forecast.over(whole if summed else spans[-1])
    facts = {
        "forecast": value,
        "lower": low,
        "upper": high,
        "error": record.error,
        "naive_error": record.naive_error,
    }
    what = say("forecast.what", language, what=words, period=name)
    method = say(
        "forecast.method",
        language,
        model=say(f"forecast.{record.model}", language),
        count=len(forecast.history),
    )
    finer = forecast.periods(whole) if horizon.named else []
    return Outcome(
        summary=what,
        understood_as=what,
        answer=join_sentences(parts, language),
        table=_table(forecast, spans, whole.unit if horizon.named else horizon.shown, style),
        details=[_table(forecast, finer, series.grain, style)] if 1 < len(finer) <= 36 else [],
        charts=[_chart(forecast, metric)],
        findings=[Finding(kind="forecast", text=lead, title=what, facts=facts, method=method)],
        notes=notes,
        methods=[method],
        limits=[say("forecast.limit", language)],
        facts=facts,
    )


def _against_last_year(forecast: _Forecast, span: TimeSpan, metric: StudiedMetric) -> str:
    before, history = span.moved("year", -1), forecast.history
    covered = history.index[0] <= before.start and before.end <= forecast.future[0]
    if not (covered and forecast.series.additive and forecast.series.grain in ("month", "quarter", "year")):
        return ""
    actual = float(history[before.holds(history.index)].sum())
    if actual <= 0:
        return ""
    growth = format_share(forecast.over(span)[0] / actual - 1, signed=True)
    return metric.say("forecast.last_year", growth=growth, actual=metric.show(actual))


def _table(forecast: _Forecast, spans: list[TimeSpan], grain: Grain | None, style: str | None) -> Table:
    names = ["forecast", "lower", "upper"]
    date = forecast.series.date if forecast.series.date not in names else "period"
    return Table(
        columns=[date, *names],
        rows=[[plain(span.start), *forecast.over(span)] for span in spans],
        styles={date: grain or "time", **(dict.fromkeys(names, style) if style else {})},
    )


def _chart(forecast: _Forecast, metric: StudiedMetric) -> Chart:
    series, past = forecast.series, forecast.history[-max(4 * len(forecast.future), 60) :]
    # The dashed line starts from the last actual value, so that the two lines join.
    estimates = [(float(past.iloc[-1]),) * 3, *map(forecast.over, forecast.periods())]
    values, lower, upper = map(list, zip(*estimates, strict=True))
    ahead = pd.Series(values, past.index[-1:].append(forecast.future))
    lines = [
        plotted(series.values[past.index], heading("actual", metric.language)),
        plotted(ahead, heading("forecast", metric.language), lower=lower, upper=upper, role="estimate"),
    ]
    title, note = metric.say("forecast.chart"), metric.say("forecast.band")
    return metric.chart("line", title, lines, [series.date], x_style=series.grain, note=note)
