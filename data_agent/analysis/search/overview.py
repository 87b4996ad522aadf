"""The frame around the findings: a headline, summary statistics, and what the data cannot tell."""

import math
from dataclasses import replace
from datetime import timedelta
from typing import Any

from data_agent.analysis.basic import describe_numbers
from data_agent.analysis.performance import history_chart, period_summary
from data_agent.analysis.periods.contributions import PeriodComparison, cube_columns
from data_agent.analysis.periods.movers import movers
from data_agent.analysis.periods.remarks import mix_remark, profit_remark
from data_agent.analysis.periods.review_periods import SHORTEST_YEAR_TO_DATE, review_spans
from data_agent.analysis.periods.scorecard import counted, is_log_of_readings, kpi_table, scorecard
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.search.caveats import giant_in_change, giant_in_total, long_move, pulled_average
from data_agent.analysis.search.scope import SearchScope, has_thin_end
from data_agent.analysis.seasonality import testable_parts
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query, within
from data_agent.analysis.study.subjects import ROW_LIMIT
from data_agent.analysis.timeseries.unfinished import hold_same_parts
from data_agent.analysis.wording.tables import result_table
from data_agent.core.results import Finding, Kpi, Table
from data_agent.glossary import lineage
from data_agent.language import join_sentences, say
from data_agent.meaning.usage import measure_columns
from data_agent.tables.output import plain
from data_agent.tables.profile import profile
from data_agent.tables.query.spec import Measure
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import days_with_rows, timeline

_DESCRIBED = 12
_FEW_ROWS = 100
_LONG_RUN = 3  # years
_SKEWED = 1.15
_NEARLY_ALL = 0.98
_FEWEST_COMPARED = 10
_BRIEF = timedelta(weeks=4)  # too short for the time of year to matter


def summarise(
    scope: SearchScope, studied: SearchScope, request: AnalysisRequest
) -> tuple[Finding, list[Kpi]]:
    """The leading metric over `studied`. Where time matters, a comparison of two periods comes before it."""
    main, language = studied.main, scope.main.language
    comparison = _comparison(scope, request)
    if comparison is None:
        kpis = scorecard(studied.metrics)
        value = main.value()
        return Finding(
            kind="summary",
            title=main.say("findings.summary_title", value=main.show(value))
            if math.isfinite(value)
            else main.label,
            text=join_sentences([overall(studied), long_move(studied)], language),
            facts={"rows": studied.dataset.rows, "columns": main.columns, "value": plain(value)},
            weight=1,
            evidence=kpi_table(kpis, language),
            method=say("findings.totals_method", language),
            rows=rows_query(studied.filters),
        ), kpis
    kpis = scorecard(scope.metrics, comparison.now, comparison.then)
    summary = within(period_summary(comparison, kpis), scope.filters)
    carded = [metric for metric in scope.metrics if any(kpi.label == metric.label for kpi in kpis)]
    texts = [summary.text, giant_in_change(comparison)]
    texts += [profit_remark(comparison, carded), mix_remark(comparison, scope.segments)]
    is_told = studied is not scope or not main.additive
    texts.append(extent(studied) if is_told else overall(studied, again=True))
    return summary.model_copy(
        update={"text": join_sentences(texts, language), "chart": history_chart(comparison.metric)}
    ), kpis


def _comparison(scope: SearchScope, request: AnalysisRequest) -> PeriodComparison | None:
    """Unasked, only a year or most of one is compared, and only with the same part of the year before."""
    lead, opens = scope.followed[0] if scope.followed else None, scope.playbook.opens
    is_asked = bool(request.period or request.baseline or request.grain)
    if lead is None or lead.measure != scope.main.measure:
        return None
    if opens == "overall" and not (is_asked or _is_one_figure_a_year(lead)):
        return None
    now, then = review_spans(lead, request)
    if now is None or then is None:
        return None
    is_yearly = then.start == now.moved("year", -1).start and now.end - now.start >= SHORTEST_YEAR_TO_DATE
    if not is_asked and opens != "latest" and not (is_yearly and _is_representative(lead, now, then)):
        return None
    if not is_asked and opens == "long_run":
        first = timeline(lead.dataset, lead.date).reach.start
        years = now.start.year - first.year - (now.moved("year", first.year - now.start.year).start < first)
        earliest = now.moved("year", -years)
        then = earliest if years >= _LONG_RUN and math.isfinite(lead.value(earliest)) else then
    if not is_asked and not hold_same_parts(lead.dataset, lead.date, (now.start.year, then.start.year)):
        return None
    if _too_thin(lead, now, then) or (not is_asked and lead.additive and lead.value(now) == 0):
        return None  # a total of nothing, from rows that are there, has yet to be entered
    comparison = PeriodComparison(lead, then, now)
    return None if math.isnan(comparison.change) else comparison


def _is_one_figure_a_year(metric: StudiedMetric) -> bool:
    """As a line of a financial statement is. Its average over the years would tell nothing."""
    is_yearly = timeline(metric.dataset, metric.date).grain == "year"
    return is_yearly and profile(metric.dataset)[metric.date].distinct == metric.dataset.rows


def _is_representative(metric: StudiedMetric, now: TimeSpan, then: TimeSpan) -> bool:
    """False where either period is the thin end of a table whose rows mostly lie elsewhere."""
    line, rows = timeline(metric.dataset, metric.date).covered, metric.of(Measure())
    usual = (now.end - now.start) / (line.end - line.start) * metric.dataset.rows
    return min(rows.value(now), rows.value(then)) >= 0.3 * usual


def _size(scope: SearchScope) -> dict[str, str]:
    """How many records there are, and the dates that they cover."""
    main, card = scope.main, scope.dataset.card
    count = counted(main)
    things = next((e for e in card.entities if e.key == count.measure.column), None)
    one, many = (things.one, things.many) if things else (card.row, card.rows)
    number = count.value()
    # A metric may go by a later date, such as a deal's close, which not every row has.
    dated = replace(main, date=card.date) if main.known and main.known.date and card.date else main
    nouns = {"one": one.say(main.language), "rows": many.say(main.language)}
    size = main.say("findings.things" if things else "findings.records", count=f"{number:,.0f}", **nouns)
    span = _all_dates(dated) if dated.date else ""
    key = "findings.when" if "–" in span else "findings.when_within"
    return {"size": size, "when": main.say(key, span=span) if span else ""}


def _all_dates(metric: StudiedMetric) -> str:
    """A figure over all rows includes the strays, so their dates are given too."""
    days = days_with_rows(metric.dataset, metric.date)
    every = metric.dates_name(days["first"].iloc[0], days["last"].iloc[-1])
    line = timeline(metric.dataset, metric.date)
    has_strays = days["first"].iloc[0] < line.first or days["last"].iloc[-1] > line.last
    return (
        metric.say("findings.with_strays", every=every, most=metric.extent) if has_strays else metric.extent
    )


def extent(scope: SearchScope) -> str:
    return scope.main.say("findings.extent", **_size(scope))


def overall(scope: SearchScope, *, again: bool = False) -> str:
    """The leading metric over all the rows, and what it rests on."""
    main, value = scope.main, scope.main.value()
    if main.measure == counted(main).measure or not math.isfinite(value):
        return extent(scope)
    words, function = {**_size(scope), "value": main.show(value)}, main.measure.function
    qualified, covers = "" if again else pulled_average(main) or giant_in_total(main), extent(scope)
    if function == "mean":
        known = main.of(Measure(column=main.measure.column)).value()
        if main.is_flag:
            return main.say(
                "findings.overall_cases", hits=f"{value * known:,.0f}", all=f"{known:,.0f}", **words
            )
        if known < _NEARLY_ALL * counted(main).value():
            qualified = qualified or main.say("findings.overall_value", **words)
            covers = main.say("findings.overall_known", known=f"{known:,.0f}", **words)
    if qualified:
        return join_sentences([qualified, covers, _median(main, value)], main.language)
    if main.additive and main.known and any(part.where for part in main.known.measures):
        return join_sentences([main.say("findings.overall_part", **words), extent(scope)], main.language)
    if function == "increase":
        return main.say("findings.overall_increase", column=main.called(main.columns[0]), **words)
    shape = "latest" if function == "last" else "total" if main.additive else "level"
    text = main.say("findings.overall_again" if again else f"findings.overall_{shape}", **words)
    return join_sentences([text, _median(main, value)], main.language)


def _median(metric: StudiedMetric, mean: float) -> str:
    """Said where a few large values carry the average away from the usual one."""
    if metric.measure.function != "mean" or metric.dataset.rows > ROW_LIMIT:
        return ""
    median = metric.of(Measure(function="median", column=metric.measure.column)).value()
    return (
        metric.say("findings.overall_median", value=metric.show(median))
        if mean > _SKEWED * median > 0
        else ""
    )


def period_movers(scope: SearchScope, request: AnalysisRequest) -> list[Finding]:
    """The requested period's winner and loser. They are arithmetic, and not tested against chance."""
    lead = scope.followed[0] if scope.followed else None
    now, then = review_spans(lead, request) if lead else (None, None)
    if not (lead and now and then) or _too_thin(lead, now, then):
        return []
    comparison = PeriodComparison(lead, then, now, tuple(scope.asked_segments or cube_columns(scope.dataset)))
    return [] if math.isnan(comparison.change) else movers(comparison)


def _too_thin(metric: StudiedMetric, now: TimeSpan, then: TimeSpan) -> bool:
    """Whether the comparison would rest on a handful of records. A ledger's few rows are whole figures."""
    counts = [metric.of(Measure()).value(span) for span in (now, then)]
    return min(counts) < _FEWEST_COMPARED and not (counts[0] == counts[1] or is_log_of_readings(metric))


def statistics(scope: SearchScope) -> tuple[list[dict[str, Any]], list[Table]]:
    """Each measure's summary statistics, and the table that shows them."""
    dataset, language = scope.dataset, scope.main.language
    facts = profile(dataset)
    # Where the main measure's unit was fixed by a filter, it is fixed for the others that share it.
    pooled = [c for c in measure_columns(dataset) if not c.unit_column or facts[c.unit_column].distinct < 2]
    pooled.sort(key=lambda column: column.name not in scope.main.columns)
    names = [column.name for column in pooled if facts[column.name].present][:_DESCRIBED]
    numbers = describe_numbers(dataset, names)
    sources = dict.fromkeys(("min", "max"), *names[:1])
    title = say("statistics.basic_numbers", language)
    if dataset.rows > ROW_LIMIT:
        title = say("engines.sampled_quartiles", language, title=title, sample=f"{ROW_LIMIT:,}")
    table = result_table(numbers, language, title=title, sources=sources)
    return numbers, [table] if numbers else []


def limits(scope: SearchScope, has_claims: bool) -> list[str]:
    main, dataset = scope.main, scope.dataset
    held = {key for column in dataset.card.columns.values() for key in lineage(column.concept)}
    lead = scope.followed[0] if scope.followed else None
    is_sales = main.is_takings and main.is_a("revenue")
    line = timeline(dataset, lead.date) if lead else None
    is_brief = line is not None and line.reach.end - line.reach.start < _BRIEF
    applies = {
        "cause": has_claims,
        "no_date": not main.date,
        "coverage": bool(main.date) and (lead is None or has_thin_end(lead)),
        "brief": is_brief,
        "seasons": lead is not None
        and not is_brief
        and lead.grain != "year"
        and not {"month", "quarter"} & {*testable_parts(lead)},
        "joined": lead is not None and lead.measure != main.measure,
        "profit": is_sales and not held & {"profit", "cost"},
        "target": is_sales and "target" not in held,
        "few_rows": dataset.rows < _FEW_ROWS,
        "respondents": bool(scope.questions) and main.counts_rows,
        "columns": len(dataset.with_role("measure")) > _DESCRIBED,
    }
    return [
        main.say(f"findings.limit_{name}", count=dataset.rows) for name, holds in applies.items() if holds
    ]
