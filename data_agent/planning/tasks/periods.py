"""The periods that an analysis is about, or compares."""

from typing import Any

from data_agent.planning.link.periods import in_year_of, is_named_part, months_of
from data_agent.planning.scope import Scope
from data_agent.planning.tasks.calls import Fields
from data_agent.planning.tasks.kinds import KindRule
from data_agent.planning.tasks.words import Words
from data_agent.tables.query.conditions import tests_in
from data_agent.tables.query.spec import Condition, Filter
from data_agent.tables.time.periods import Grain, Period
from data_agent.tables.time.timeline import timeline

_DATE_PARTS: tuple[Grain, ...] = ("year", "quarter", "month")


def period_fields(analysis: KindRule, scope: Scope, words: Words) -> Fields:
    periods = scope.periods
    if len(periods) > analysis.periods and (analysis.periods == 2 or analysis.kind == "forecast"):
        raise words.unclear("too_many_periods")
    if analysis.periods == 2 and periods:
        return _compared(analysis, scope) | {
            "filters": [_on_both_sides(f, scope, words) for f in scope.filters]
        }
    if analysis.is_timed:
        _refuse_a_hole(scope, words)
    if analysis.periods == 2:
        return _compared(analysis, scope)
    if analysis.periods == len(periods) == 1:
        return {"period": periods[0]}
    if analysis.kind == "difference" and len(periods) == 2 and _are_the_sides(scope, words):
        return {"filters": scope.all_filters, "by": [scope.date], "part": _part_between(scope, words)}
    return {"filters": scope.all_filters}


def following_on(period: Period, earlier: Period) -> Period:
    """After "March 2024", "April" is in 2024 too."""
    is_open = is_named_part(period) and not period.unit and earlier.start
    return (in_year_of(period, earlier) if is_open else None) or period


def left_out(filters: list[Filter]) -> list[tuple[str, Period]]:
    """The periods that these exclude, each with its date column."""
    return [(test.column, test.period) for test in tests_in(filters) if test.period and test.negate]


def _refuse_a_hole(scope: Scope, words: Words) -> None:
    """A series can start later or end sooner, but a period missing from its middle would count as zero."""
    for date, period in left_out(scope.filters):
        line = timeline(words.dataset, date)
        hole, kept = line.resolve(period), [*map(line.resolve, scope.periods)] or [line.extent]
        if min(span.start for span in kept) < hole.start and hole.end < max(span.end for span in kept):
            raise words.unclear("hole_in_time", period=hole.describe(words.language))


def _on_both_sides(item: Filter, scope: Scope, words: Words) -> Filter:
    """A year without its December is compared with another year without its own."""
    for date, period in left_out([item]):
        line, (_, months) = timeline(words.dataset, date), months_of(period)
        are_years = all(line.resolve(each).is_one("year") for each in scope.periods)
        if not (are_years and months and isinstance(item, Condition)):
            raise words.unclear("uneven_periods", period=line.resolve(period).describe(words.language))
        return Condition(column=date, op="in", part="month", values=list(months), negate=True)
    return item


def _are_the_sides(scope: Scope, words: Words) -> bool:
    """In "between North and East in 2023 and 2024", the years only say which rows."""
    has_others = scope.groups or any(len(where.labels) > 1 for where in scope.selection.where)
    return not (has_others and any(words.beside(span, -1, "in") for span in words.find("period")))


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
