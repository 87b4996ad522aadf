"""Why a measure changed between two periods: where the change sits, and what it is made of."""

import math
from functools import partial

import pandas as pd

from data_agent.analysis.periods.breakdown import evidence, parts_sentence, stands_out, where_sentence
from data_agent.analysis.periods.contributions import (
    Driver,
    PeriodComparison,
    cube_columns,
    price_volume_mix,
)
from data_agent.analysis.periods.review_periods import (
    change_spans,
    like_span_notes,
    require_rows,
    review_spans,
)
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.metric import StudiedMetric, direction, growth
from data_agent.analysis.study.requested import study_metric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.study.subjects import chosen_method, undated_groups
from data_agent.analysis.wording.phrases import span_name
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_sentences, say
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    return study_metric(dataset, request, language, partial(_study, request=request))


def _study(metric: StudiedMetric, request: AnalysisRequest) -> Outcome:
    dataset, language = metric.dataset, metric.language
    by_parts = chosen_method(request, ["price_volume_mix"]) is not None
    now, then = (review_spans if by_parts else change_spans)(metric, request)
    require_rows(metric, now)
    if now is None or then is None:
        raise DataAgentError(
            "change.no_baseline", span=timeline(dataset, metric.date).covered.dates(language)
        )
    asked = undated_groups(dataset, request)
    comparison = PeriodComparison(metric, then, now, tuple(asked or cube_columns(dataset)))
    asked = [name for name in asked if name in comparison.columns]
    if math.isnan(comparison.change):
        empty = now if math.isnan(comparison.after) else then
        raise DataAgentError("change.no_values", name=metric.name, span=span_name(empty, language))

    way, words = direction(comparison.change), comparison.words
    headline = metric.say("change.moved", **words)
    if request.expected and request.expected != way:
        headline = metric.say(f"change.not_{request.expected}", **words)
    # Where the question's premise is false, the segment that did move that way is what the asker saw.
    driver = comparison.outlier({"up": 1, "down": -1}[request.expected or ("up" if way == "up" else "down")])
    where = where_sentence(comparison, driver)
    parts = price_volume_mix(comparison)
    made_of = parts_sentence(comparison, parts)
    story = [made_of, where] if by_parts else [where, made_of]
    answer = join_sentences([headline, *story, _same_last_year(comparison), _one_day(comparison)], language)

    is_marked = driver is not None and stands_out(comparison, driver)
    lead = tuple(asked[:2]) or (tuple(driver.segment) if driver and is_marked else comparison.columns[:1])
    tables, charts = evidence(comparison, lead, parts, headline, by_parts)

    segment = dict(driver.segment) if driver and is_marked else {}
    facts = {"direction": way, "before": comparison.before, "after": comparison.after}
    facts |= {
        "change": comparison.change,
        "growth": growth(comparison.before, comparison.after),
        "segment": segment,
        "columns": metric.columns,
    }
    method = say("change.method_mean" if comparison.is_mean else "change.method", language)
    finding = Finding(
        kind="change",
        title=metric.say("change.title", **words),
        text=join_sentences([headline, where], language),
        facts=facts,
        weight=min(abs(comparison.change / (comparison.before or comparison.change or 1)), 1),
        chart=charts[0],
        evidence=tables[0],
        method=method,
        recommendation=_advice(comparison, driver) if driver and is_marked else "",
        rows=rows_query([*segment_filters(segment), metric.during(now)]),
    )
    notes = like_span_notes(metric, now, then)
    if lead and not comparison.adds_up(comparison.by(lead)):
        notes.append(metric.say("change.not_additive"))
    if metric.additive and not now.partial and abs(_days(now) / _days(then) - 1) > 0.05:
        daily = metric.moved(comparison.before / _days(then), comparison.after / _days(now))
        notes.append(
            metric.say("change.lengths", **words | {"moved": daily}, new=_days(now), old=_days(then))
        )
    what = metric.say("change.what", **words)
    return Outcome(
        summary=what,
        understood_as=what,
        answer=answer,
        table=tables[0],
        details=tables[1:],
        charts=charts,
        findings=[finding],
        notes=notes,
        methods=[method, *([say("change.method_parts", language)] if parts else [])],
        limits=[say("change.not_cause", language)],
        facts=facts | {"parts": parts, "premise_holds": request.expected in (None, way)},
    )


def _days(span: TimeSpan) -> float:
    return (span.end - span.start) / pd.Timedelta(days=1)


def _advice(comparison: PeriodComparison, driver: Driver) -> str:
    metric = comparison.metric
    segment = metric.segment_name(driver.segment)
    return metric.say("change.advice", segment=segment, gap=metric.signed(driver.excess))


def _same_last_year(comparison: PeriodComparison) -> str:
    """Says so if the same two periods moved much the same way a year before."""
    metric, rate = comparison.metric, growth(comparison.before, comparison.after)
    then, now = comparison.then.moved("year", -1), comparison.now.moved("year", -1)
    first = timeline(metric.dataset, metric.date).reach.start
    if not rate or abs(rate) < 0.1 or now.end > comparison.then.start or min(then.start, now.start) < first:
        return ""
    earlier = PeriodComparison(metric, then, now)
    if (growth(earlier.before, earlier.after) or 0) / rate < 0.6:
        return ""
    return metric.say("change.seasonal", **earlier.words)


def _one_day(comparison: PeriodComparison) -> str:
    """Says so if one exceptional day, in the higher period, makes up much of the change."""
    metric = comparison.metric
    higher = comparison.now if comparison.change > 0 else comparison.then
    daily = timeline(metric.dataset, metric.date).grain in ("day", "hour", "minute", "second")
    if not (metric.additive and daily and comparison.change and _days(higher) >= 7):
        return ""
    days = metric.series("day").values
    days = days[higher.holds(days.index)].dropna()
    if len(days) < 7:
        return ""
    usual, (best, second) = days.median(), days.nlargest(2)
    if usual <= 0 or best < 2 * second or best - usual < 0.3 * abs(comparison.change):
        return ""
    day = span_name(TimeSpan(days.idxmax(), days.idxmax() + pd.Timedelta(days=1)), metric.language)
    return metric.say("change.one_day", day=day, value=metric.show(best), usual=metric.show(usual))
