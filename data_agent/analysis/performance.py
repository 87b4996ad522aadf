"""How a period went: its figures against a like period, and which segments gained and lost."""

import math
from collections.abc import Sequence
from functools import partial

from data_agent.analysis.periods.breakdown import (
    contribution_table,
    parts_sentence,
)
from data_agent.analysis.periods.contributions import (
    PeriodComparison,
    cube_columns,
    price_volume_mix,
)
from data_agent.analysis.periods.movers import movers
from data_agent.analysis.periods.review_periods import like_span_notes, require_rows, review_spans
from data_agent.analysis.periods.scorecard import kpi_table, scorecard, with_companions
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.measures import mixed_units
from data_agent.analysis.study.metric import StudiedMetric, direction, growth
from data_agent.analysis.study.requested import study_metric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.study.subjects import usual_date
from data_agent.analysis.wording.phrases import span_name
from data_agent.analysis.wording.plotting import plotted
from data_agent.core.chart import Chart
from data_agent.core.results import Finding, Kpi, Outcome
from data_agent.language import Language, join_sentences, say
from data_agent.language.formats import format_share
from data_agent.tables.dataset import Dataset
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.wording.describe import describe_part


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    dated = bool(usual_date(dataset) or request.period or request.date)
    return study_metric(dataset, request, language, partial(_study, request=request), dated=dated)


def _study(metric: StudiedMetric, request: AnalysisRequest) -> Outcome:
    language = metric.language
    now, then = review_spans(metric, request) if metric.date else (None, None)
    if now:
        require_rows(metric, now)
    kpis = scorecard(with_companions(metric), now, then)
    columns = [name for name in request.by if name != metric.date] or cube_columns(metric.dataset)
    comparison = PeriodComparison(metric, then, now, tuple(columns)) if now and then else None
    notes = like_span_notes(metric, now, then) if now else []
    if comparison is None or math.isnan(comparison.change):
        when = span_name(now, language) if now else say("performance.all_rows", language)
        what = metric.say("performance.what_alone", now=when)
        text = metric.say("performance.alone", now=when, after=metric.show(metric.value(now)))
        return Outcome(
            summary=what,
            understood_as=what,
            answer=join_sentences([text, _against_whole(metric, now, None)], language),
            table=kpi_table(kpis, language),
            kpis=kpis,
            charts=[history_chart(metric)] if metric.date else [],
            findings=[Finding(kind="summary", title=what, text=text, facts={"columns": metric.columns})],
            notes=notes,
        )

    summary = period_summary(comparison, kpis)
    moved = movers(comparison)
    parts = parts_sentence(comparison, price_volume_mix(comparison))
    story = [summary.text, _against_whole(metric, now, then), parts, *(finding.text for finding in moved)]
    what = metric.say("performance.what", **comparison.words)
    return Outcome(
        summary=what,
        understood_as=what,
        answer=join_sentences(story, language),
        table=summary.evidence,
        details=[contribution_table(comparison, [name]) for name in comparison.columns],
        charts=[_periods_chart(comparison), *(finding.chart for finding in moved if finding.chart)],
        findings=[summary.model_copy(update={"chart": _periods_chart(comparison)}), *moved],
        kpis=kpis,
        notes=notes,
        methods=[say("performance.method", language)],
        limits=[say("change.not_cause", language)],
        facts=summary.facts,
    )


def period_summary(comparison: PeriodComparison, kpis: Sequence[Kpi]) -> Finding:
    metric, words = comparison.metric, comparison.words
    return Finding(
        kind="summary",
        title=metric.say("change.title", **words),
        text=metric.say("change.moved", **words),
        facts={
            "direction": direction(comparison.change),
            "before": comparison.before,
            "after": comparison.after,
        }
        | {"growth": growth(comparison.before, comparison.after), "columns": metric.columns},
        weight=1,
        evidence=kpi_table(kpis, metric.language),
        method=say("performance.method", metric.language),
        rows=rows_query([metric.during(comparison.now)]),
    )


def history_chart(metric: StudiedMetric) -> Chart:
    series = metric.series(metric.grain)
    unit, span = say(f"trend.{series.grain}", metric.language), metric.extent
    return metric.time_chart(metric.say("performance.history", unit=unit, span=span), series)


def _periods_chart(comparison: PeriodComparison) -> Chart:
    """The months of two like years laid over each other. Other periods are shown within the history."""
    metric, now, then = comparison.metric, comparison.now, comparison.then
    months = (now.end - now.start).total_seconds() / SECONDS["month"]
    if metric.grain != "month" or not 2 < months < 12.5 or now.start.month != then.start.month:
        return history_chart(metric)
    complete, lines = metric.series("month").complete, []
    for span in (then, now):
        values = complete[span.holds(complete.index)]
        names = [describe_part("month", start.month, metric.language) for start in values.index]
        lines.append(plotted(values.set_axis(names), span_name(span, metric.language)))
    title = metric.say("change.title", **comparison.words)
    return metric.chart("line", title, lines, [metric.date], x_style="ordered")


def _against_whole(metric: StudiedMetric, now: TimeSpan | None, then: TimeSpan | None) -> str:
    """For a filtered part of a table: its share of the whole, and how the whole moved."""
    whole = metric.table
    while whole.calendar and set(metric.columns) <= set(whole.calendar.names):
        whole = whole.calendar
    mixed = mixed_units(whole, metric.known) if metric.known else metric.column and metric.column.unit_column
    if whole.rows == metric.dataset.rows or mixed:
        return ""
    everything = metric.on(whole)
    total, part = everything.value(now), metric.value(now)
    if metric.additive and 0 <= part <= total and total:
        size = metric.say("performance.share_of_whole", share=format_share(part / total))
    else:
        size = metric.say("performance.whole_was", value=metric.show(total))
    before = everything.value(then) if then else math.nan
    if math.isnan(total - before):
        return metric.say("performance.whole", size=size)
    return metric.say("performance.whole_moved", size=size, moved=metric.moved(before, total))
