"""The part of the open search that follows the metrics over time."""

import pandas as pd

from data_agent.analysis.anomalies import anomaly_findings
from data_agent.analysis.periods.scorecard import counted, is_log_of_readings
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.search.divergence import divergence_findings
from data_agent.analysis.search.overview import period_movers
from data_agent.analysis.search.scope import SearchScope, has_thin_end, scaled
from data_agent.analysis.seasonality import season_findings
from data_agent.analysis.stats.significance import ChanceBar
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.recording import is_an_age
from data_agent.analysis.study.rows_behind import within
from data_agent.analysis.study.subjects import hits_of
from data_agent.analysis.trend import trend_findings
from data_agent.core.results import Finding
from data_agent.glossary import is_a
from data_agent.glossary.headers import read_header
from data_agent.tables.profile import sample
from data_agent.tables.query.spec import Measure
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

_FEWEST_COUNTED = 10
_FEWEST_FOR_A_RATE = 50
_PAUSED = 0.01  # of the level on the other side of a step
_LUMPS = 10
_LEADING_TREND = 0.1
_LAUNCH = 3  # times the level before
_FEWEST_FOR_CYCLES = 500
_WORKING_HOURS = 7
_QUIET = 0.15  # of the busy hours' level


def time_findings(
    whole: SearchScope, history: SearchScope, span: TimeSpan | None, request: AnalysisRequest, bar: ChanceBar
) -> list[Finding]:
    """With a period, only what bears on it, and its winner and loser."""
    found = [within(finding, history.filters) for finding in _over_time(history, bar)]
    if span is None:
        return found
    found = [finding for finding in found if _touches(finding, span)]
    told_of = [finding.facts.get("segment") for finding in found]
    movers = [mover for mover in period_movers(whole, request) if mover.facts["segment"] not in told_of]
    return found + [within(mover, whole.filters) for mover in movers]


def _over_time(scope: SearchScope, bar: ChanceBar) -> list[Finding]:
    if not scope.followed or _is_lumpy(scope.followed[0]) or _is_to_date(scope.followed[0]):
        return []
    if SECONDS[scope.followed[0].grain] >= SECONDS["day"] and has_thin_end(scope.followed[0]):
        return []
    first, shared = scope.followed[0], ChanceBar(bar.alpha / len(scope.followed))
    # Among things that happen, one hour against another is only the time of day.
    has_course = SECONDS[first.grain] >= SECONDS["day"] or is_log_of_readings(first)
    found = _courses(scope, bar, shared) if has_course else []
    cyclic = [metric for metric in scope.followed if metric is first or metric.counts_rows]
    found += scope.weighted(cyclic, [season_findings(metric, shared) for metric in cyclic])
    bar.comparisons += shared.comparisons
    events = anomaly_findings(first.dataset, first.date, _watched(scope.followed), first.language)
    events = [event for event in events if _is_eventful(event, scope)]
    for event in [event for event in events if not any(_within(event, other) for other in found)]:
        # Only a turn for the worse in the leading metric calls for action.
        is_worse = first.is_worse(event.facts["actual"] - event.facts["expected"])
        if not (is_worse and first.is_managed and first.name in event.title):
            event = event.model_copy(update={"recommendation": ""})
        found += scaled([event], 1 if event.facts["columns"] else scope.importance(counted(first)))
    return scaled(
        (finding for finding in found if not _is_trivial(finding, first, scope.main)),
        scope.playbook.in_time,
    )


def _courses(scope: SearchScope, bar: ChanceBar, shared: ChanceBar) -> list[Finding]:
    """Segments that broke away, trends and steps."""
    breaks = divergence_findings(scope.followed, bar, scope.asked_segments)
    trends = [_trends(metric, shared) for metric in scope.followed]
    # Where the leading metric is heading is told early, however slow its pace.
    trends[0] = [
        moved.model_copy(update={"weight": max(moved.weight, _LEADING_TREND * (moved.kind == "trend"))})
        for moved in trends[0]
        if not any(_explains(found, moved) for found in breaks[0])
    ]
    return [*scope.weighted(scope.followed, breaks), *scope.weighted(scope.followed, trends)]


def _trends(metric: StudiedMetric, bar: ChanceBar) -> list[Finding]:
    """The test weighs each period alike, so a few near-empty ones would pass for a new level of a rate."""
    series = metric.series(metric.grain)

    def is_thin(moved: Finding) -> bool:
        if moved.kind != "change":
            return False
        rows = series.rows[moved.facts["start"] : moved.facts["end"]]
        is_a_gap = not moved.facts["ongoing"] and (rows == 0).mean() > 0.5  # months that were never exported
        low, high = sorted(abs(moved.facts[side]) for side in ("before", "after"))
        # A price or a cost per result of nothing is that of days on which nothing ran.
        is_a_pause = not (metric.additive or metric.is_rate) and low <= _PAUSED * high
        return bool(is_a_gap or is_a_pause or (metric.is_flag and rows.sum() < _FEWEST_FOR_A_RATE))

    found = [moved for moved in trend_findings(metric, series, bar) if not is_thin(moved)]
    return [] if any(moved.facts["direction"] == "up" for moved in found) and is_an_age(metric) else found


def _watched(followed: list[StudiedMetric]) -> list[Measure]:
    """A rate is watched as a count of its rows, and with it the next average, such as a log's latency."""
    first = followed[0]
    if not (first.known and (hits := hits_of(first.known))):
        return [first.measure]
    return [Measure(where=hits), *[m.measure for m in followed[1:] if m.own_column and not m.additive][:1]]


def _is_eventful(event: Finding, scope: SearchScope) -> bool:
    """Not a day with an amount where most have none, nor a change in the number of nameless records."""
    if event.facts["columns"]:
        return bool(event.facts["expected"]) or scope.followed[0].measure.function != "sum"
    if scope.main.counts_rows:
        return bool(event.facts["expected"] >= 1)  # where there usually are none, rows come in batches
    return scope.main.is_rate or scope.dataset.card.row_concept is not None


def _is_to_date(metric: StudiedMetric) -> bool:
    """Profit for the year so far is low in every first quarter, which is no season and no fall."""
    named = read_header(metric.measure.column or "").measure
    is_earned = named is not None and is_a(named.concept.key, "revenue", "profit", "cost")
    return is_earned and metric.measure.function == "last"


def _is_lumpy(metric: StudiedMetric) -> bool:
    """Whether a few rows make half the total, so that its course only shows the days on which they fell."""
    if metric.measure.function != "sum":
        return False
    amounts = sample(metric.dataset)[metric.measure.column].astype(float).abs()
    return len(amounts) > 10 * _LUMPS and bool(amounts.nlargest(_LUMPS).sum() > amounts.sum() / 2)


def _is_trivial(finding: Finding, metric: StudiedMetric, main: StudiedMetric) -> bool:
    """Nothing happens when the shop is shut, all things grow from launch, and 0 rows to 2 is no trend."""
    facts = finding.facts
    is_count = facts.get("columns") == []
    if finding.kind == "seasonality":
        low, high = sorted(abs(facts[name]) for name in ("average", "average_otherwise"))
        is_shut = low <= 0.001 * high and not {"peak_months", "low_months"} & set(facts)
        is_working_day = len(facts.get("peak_hours", ())) >= _WORKING_HOURS and low < _QUIET * high
        is_weekend = facts.get("low_weekdays") == [6, 7] and facts["columns"] != main.columns
        return (
            is_shut or is_working_day or is_weekend or (is_count and metric.dataset.rows < _FEWEST_FOR_CYCLES)
        )
    if "before" not in facts:
        return False
    if (
        finding.kind == "change"
        and "segment" not in facts
        and facts["after"] > _LAUNCH * abs(facts["before"])
    ):
        line = timeline(metric.dataset, metric.date).covered
        return bool(pd.Timestamp(facts["start"]).tz_localize(None) < line.start + (line.end - line.start) / 5)
    return is_count and max(facts["before"], facts["after"]) < _FEWEST_COUNTED


def _touches(finding: Finding, span: TimeSpan) -> bool:
    """False for what was over before the period, and for a step that by then was old news."""
    facts = finding.facts
    if "start" not in facts:
        return True
    is_step = facts.get("ongoing") and "segment" not in facts
    start, end = (pd.Timestamp(facts[name]).tz_localize(None) for name in ("start", "end"))
    return bool(start >= span.before().start if is_step else end >= span.start)


def _explains(segment: Finding, shift: Finding) -> bool:
    """Whether one segment's break is most of a step in the whole."""
    same = all(segment.facts[name] == shift.facts.get(name) for name in ("start", "direction"))
    return same and segment.weight > 0.6 * shift.weight


def _within(event: Finding, other: Finding) -> bool:
    """Whether an anomaly is part of a spell that is already told."""
    facts = other.facts
    if (
        facts.get("ongoing") is not False
        or "segment" in facts
        or facts["direction"] != event.facts["direction"]
    ):
        return False
    return bool(facts["start"] <= event.facts["start"][: len(facts["start"])] <= facts["end"])
