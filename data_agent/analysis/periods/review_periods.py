"""Which two periods to compare, where the request names one or neither."""

import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.timeseries.unfinished import studied_timeline
from data_agent.analysis.wording.phrases import span_name
from data_agent.core.errors import DataAgentError
from data_agent.language import say
from data_agent.tables.time.dates import SECONDS, floor
from data_agent.tables.time.periods import Grain, Period
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import Timeline, is_outside, timeline

SHORTEST_YEAR_TO_DATE = pd.Timedelta(days=89)
_UNITS: tuple[Grain, ...] = ("year", "quarter", "month", "week", "day", "hour")


def _covered(line: Timeline, span: TimeSpan) -> bool:
    return line.reach.start <= span.start and line.overlaps(span)


def _line(metric: StudiedMetric, request: AnalysisRequest) -> Timeline:
    """A period that only looks partial is compared as it stands when it is asked for."""
    as_dated, line = timeline(metric.dataset, metric.date), studied_timeline(metric.dataset, metric.date)
    if not request.period:
        return line
    if line.unfinished and as_dated.resolve(request.period).start >= line.unfinished:
        return as_dated
    spans = as_dated.compare(request.period, request.baseline or "period_before")
    return as_dated if any(as_dated.overlaps(span) and not line.overlaps(span) for span in spans) else line


def _latest(line: Timeline, units: tuple[Grain, ...]) -> tuple[TimeSpan, TimeSpan] | None:
    """The last complete period and the one before, in the first of `units` for which there are two."""
    for unit in units:
        if SECONDS[unit] < SECONDS[line.grain]:
            continue
        period = Period(unit=unit)
        if unit == "week" and SECONDS[line.grain] <= SECONDS["day"]:
            # A short history cannot spare the days since its last whole week.
            back = int(not line.is_complete(floor(line.last, "day"), "day"))
            period = Period(unit="day", anchor="trailing", count=7, back=back)
        now = line.resolve(period)
        if not now.partial and _covered(line, now.before()):
            return now, now.before()
    return None


def review_spans(metric: StudiedMetric, request: AnalysisRequest) -> tuple[TimeSpan | None, TimeSpan | None]:
    """For "how did it go": the year so far against the year before, or the longest pair there is."""
    line = _line(metric, request)
    if request.period or request.baseline:
        period = request.period or Period(
            unit=request.grain or max("month", line.grain, key=SECONDS.__getitem__)
        )
        asked = line.resolve(period)
        yearly = asked.end - asked.start >= pd.Timedelta(days=28) and _covered(line, asked.moved("year", -1))
        within_a_year = asked.moved("year", -1).end <= asked.start
        return _asked(line, period, request.baseline or ("year_before" if yearly and within_a_year else None))
    if request.grain is None:
        # A balance belongs to one moment, not to a year.
        stock = metric.measure.function == "last" and SECONDS[line.grain] <= SECONDS["month"]
        for period in (
            ()
            if stock or (line.grain == "year" and line.unfinished)
            else (Period(unit="year", anchor="this"), Period(unit="month", count=12))
        ):
            if SECONDS[line.grain] <= SECONDS[period.unit or "year"]:
                whole = line.resolve(period)
                now, then = line.compare(period, "year_before")
                if _covered(line, whole.moved("year", -1)) and now.end - now.start >= SHORTEST_YEAR_TO_DATE:
                    return now, then
        month = line.resolve(Period(unit="month"))
        if SECONDS[line.grain] <= SECONDS["month"] and _covered(line, month.moved("year", -1)):
            return month, month.moved("year", -1)
    return _latest(line, (request.grain,) if request.grain else _UNITS) or (None, None)


def change_spans(metric: StudiedMetric, request: AnalysisRequest) -> tuple[TimeSpan | None, TimeSpan | None]:
    """For "why did it change": the last complete month, or like unit, against the one before."""
    line = _line(metric, request)
    unit = request.grain or max("month", line.grain, key=SECONDS.__getitem__)
    if request.period or request.baseline:
        return _asked(line, request.period or Period(unit=unit), request.baseline)
    if line.grain == "week":  # a month holds four weekly totals or five
        unit = request.grain or "week"
    return _latest(line, _UNITS[_UNITS.index(unit) :] if unit in _UNITS else ()) or (None, None)


def _asked(
    line: Timeline, period: Period, baseline: Period | str | None
) -> tuple[TimeSpan | None, TimeSpan | None]:
    now, then = line.compare(period, baseline or "period_before")
    if isinstance(baseline, Period) and then.start > now.start and not baseline.start and not baseline.unit:
        # "January against December" means the December before, if the data has it.
        earlier = line.compare(period, baseline.model_copy(update={"years_back": baseline.years_back + 1}))
        now, then = earlier if line.overlaps(earlier[1]) else (now, then)
    return now, then if line.overlaps(then) else None


def like_span_notes(metric: StudiedMetric, now: TimeSpan, then: TimeSpan | None) -> list[str]:
    if not now.partial:
        return []
    if then is None or not then.partial:
        return [say("performance.partial", metric.language, now=span_name(now, metric.language))]
    names = {"now": span_name(now, metric.language), "then": span_name(then, metric.language)}
    return [say("performance.like_spans", metric.language, **names)]


def require_rows(metric: StudiedMetric, now: TimeSpan | None) -> None:
    line = timeline(metric.dataset, metric.date)
    if now and is_outside(metric.dataset, metric.date, now):
        spans = {"asked": span_name(now, metric.language), "span": line.covered.dates(metric.language)}
        raise DataAgentError("change.outside", **spans)
