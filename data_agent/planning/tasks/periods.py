"""The periods that an analysis is about, or compares."""

from typing import Any

from data_agent.planning.link.periods import in_year
from data_agent.planning.scope import Scope
from data_agent.planning.tasks.calls import Fields
from data_agent.planning.tasks.kinds import KindRule
from data_agent.planning.tasks.words import Words
from data_agent.tables.time.periods import Grain, Period
from data_agent.tables.time.timeline import timeline

_DATE_PARTS: tuple[Grain, ...] = ("year", "quarter", "month")


def period_fields(analysis: KindRule, scope: Scope, words: Words) -> Fields:
    periods = scope.periods
    if len(periods) > analysis.periods and (analysis.periods == 2 or analysis.kind == "forecast"):
        raise words.unclear("too_many_periods")
    if analysis.periods == 2:
        return _compared(analysis, scope)
    if analysis.periods == len(periods) == 1:
        return {"period": periods[0]}
    if analysis.kind == "difference" and len(periods) == 2:
        return {"filters": scope.all_filters, "by": [scope.date], "part": _part_between(scope, words)}
    return {"filters": scope.all_filters}


def in_the_same_year(period: Period, earlier: Period) -> Period:
    """After "March 2024", "April" is in 2024 too."""
    is_named = (period.month or period.quarter) and not period.unit
    return (in_year(period, int(earlier.start[:4])) if is_named and earlier.start else None) or period


def _compared(analysis: KindRule, scope: Scope) -> Fields:
    spans, comparisons = scope.find("period"), scope.find("versus", "than")
    named: list[Any] = [*scope.periods, None, None]
    period, baseline = named[:2]
    if len(spans) == 1 and spans[0].other and spans[0].other.kind == "ends" and analysis.kind == "change":
        baseline, period = spans[0].other.value  # "from 2024 to 2025"
    elif len(spans) == 1 and any(word.end <= spans[0].start for word in comparisons):
        period, baseline = _the_one_after(period), period
    elif baseline and period.start and baseline.start and not comparisons:
        baseline, period = sorted([period, baseline], key=lambda fixed: fixed.start)
    for prior in scope.find("prior")[:1]:
        baseline = "year_before" if prior.tag == "year" else "period_before"
        if period is None and prior.tag not in ("year", "period"):  # "month on month"
            period = {"unit": prior.tag}
    return {"period": period, "baseline": baseline}


def _the_one_after(baseline: Period) -> Period | None:
    """In "lower than last year", what is lower is this year."""
    if baseline.start and (baseline.start[5:], str(baseline.end)[5:]) == ("01-01", "12-31"):
        return Period(unit="year", anchor="this")
    return (
        Period(unit=baseline.unit, anchor="this", year_start=baseline.year_start) if baseline.unit else None
    )


def _part_between(scope: Scope, words: Words) -> str:
    """The part of the date that tells two whole years, quarters or months apart."""
    first, second = map(timeline(words.dataset, scope.date or "").resolve, scope.periods)
    for unit in _DATE_PARTS:
        differ = getattr(first.start, unit) != getattr(second.start, unit)
        if differ and first.is_one(unit) and second.is_one(unit):
            return unit
    raise words.unclear("which_groups")
