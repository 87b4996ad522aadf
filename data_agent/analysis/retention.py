"""How many customers come back, what they bring, and how each cohort holds up."""

import math
from dataclasses import replace
from functools import partial

import narwhals as nw
import pandas as pd

from data_agent.analysis.concentration import item_totals
from data_agent.analysis.periods.scorecard import has_loose_lines, order_measure
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.search.descriptions import BACKGROUND
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.requested import study_metric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.study.subjects import chosen_method
from data_agent.analysis.timeseries.series import count_periods, periods_between
from data_agent.analysis.wording.phrases import span_name
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.chart import Chart, Series
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Kpi, Outcome, Table
from data_agent.glossary import is_a
from data_agent.language import Language, join_sentences, say
from data_agent.language.formats import format_period, format_share
from data_agent.language.text import list_choices
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import profile
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Condition, Group, Measure, has_value
from data_agent.tables.query.subset import subset
from data_agent.tables.records import customer_column
from data_agent.tables.roles import main_date
from data_agent.tables.time.dates import local_time
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.timeline import timeline

_FIRST = "__first__"
_MOST_CUSTOMERS = 2_000_000  # searched unasked
_MOST_COHORTS = 36
_MOST_AGES = 12


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    named = [name for name in [*request.by, *request.columns] if dataset.column(name).type != "datetime"]
    customers = (name for name in named if dataset.column(name).meaning == "customer")
    customer = (
        dataset.column(request.key).name if request.key else next(customers, None) or customer_column(dataset)
    )
    customer = customer or next((name for name in named if dataset.column(name).role != "measure"), None)
    if customer is None:
        raise DataAgentError("retention.no_customer", table=dataset.name, choices=list_choices(dataset.names))
    found = profile(dataset)[customer]
    if found.distinct == found.present and dataset.calendar is None:
        raise DataAgentError("retention.one_row_each", column=customer)
    amounts = [name for name in request.columns if dataset.column(name).role == "measure"]
    by = [name for name in request.by if name in named and name != customer]
    dated = main_date(dataset) is not None or bool(request.date or request.period)
    study = partial(_study, customer=customer, request=request)
    return study_metric(
        dataset, request.model_copy(update={"columns": amounts}), language, study, by=by, dated=dated
    )


def repeat_findings(metric: StudiedMetric) -> list[Finding]:
    customer = customer_column(metric.table)
    are_sales = metric.is_a("revenue") or is_a(metric.dataset.card.row_concept, "order", "order_line")
    if customer is None or not (metric.is_takings and are_sales) or has_loose_lines(metric, customer):
        return []
    found = profile(metric.table)[customer]
    return (
        [_repeat_finding(metric, customer)]
        if 20 <= found.distinct < min(found.present, _MOST_CUSTOMERS)
        else []
    )


def _repeat_finding(metric: StudiedMetric, customer: str) -> Finding:
    language, orders = metric.language, order_measure(metric.dataset)
    summed = metric if metric.measure.function == "sum" else metric.of(Measure())
    each = item_totals(summed, customer)
    if orders.column:
        each = each.assign(rows=item_totals(metric.of(orders), customer)["total"])
    each = each[each.index.notna()].astype(float)
    if each.empty:
        raise DataAgentError("statistics.no_values", column=customer)
    back, total = each["rows"] > 1, each["total"].sum()
    rate, share = float(back.mean()), float(each.loc[back, "total"].sum() / total) if total > 0 else math.nan
    words = {"rate": format_share(rate), "back": f"{back.sum():,}", "all": f"{len(each):,}"}
    words |= {"share": format_share(share)}
    kind = "bought" if metric.is_takings else "seen"
    bands = each.groupby(each["rows"].clip(1, 5).astype(int))["total"].agg(["size", "sum"])
    bands = bands.rename(lambda orders: "5+" if orders == 5 else str(orders))
    title, label = metric.say(f"retention.title_{kind}", **words), say(f"retention.times_{kind}", language)
    customers = say("retention.customers", language)
    bars = [plotted(bands["size"], customers)]
    return Finding(
        kind="retention",
        title=title,
        text=summed.say(f"retention.{kind}", **words),
        facts={"repeat_rate": rate, "customers": len(each), "repeat_customers": int(back.sum())}
        | {"repeat_customers_share": plain(share), "columns": [customer]},
        weight=BACKGROUND * 2,
        chart=metric.of(Measure()).chart(
            "bar", title, bars, [customer], x_label=label, y_label=customers, x_style="ordered"
        ),
        evidence=table_of(
            [(label, None), (customers, None), (summed.heading, None)], list(bands.itertuples())
        ),
        method=say("retention.method", language),
        rows=rows_query(
            [has_value(customer)],
            groups=[Group(column=customer)],
            measures=[orders],
            having=[Condition(column=orders.label, op=">", value=1)],
        ),
    )


def _study(metric: StudiedMetric, customer: str, request: AnalysisRequest) -> Outcome:
    language, when = metric.language, say("performance.all_rows", metric.language)
    dated = bool(metric.date) and metric.dataset.column(metric.date).type == "datetime"
    whole = metric = replace(metric, dataset=_with_first_date(metric, customer)) if dated else metric
    if request.period:
        span = timeline(metric.dataset, metric.date).resolve(request.period)
        metric, when = (
            replace(metric, dataset=subset(metric.dataset, [metric.during(span)])),
            span_name(span, language),
        )
    finding = _repeat_finding(metric, customer)
    facts, texts = dict(finding.facts), [finding.text]
    figures = {key: facts[key] for key in ("customers", "repeat_customers", "repeat_rate")}
    if metric.measure.function == "sum":
        figures["repeat_customers_share"] = facts["repeat_customers_share"]
    if dated and metric.measure.function == "sum":
        later = Condition(column=metric.date, op=">", other_column=_FIRST)
        known = has_value(customer)
        returning, total = (
            metric.of(metric.measure.model_copy(update={"where": where})).value()
            for where in ([later, known], [known])
        )
        if total > 0:
            figures["returning_share"] = facts["returning_share"] = returning / total
            texts.append(
                metric.say(
                    "retention.returning", value=metric.show(returning), share=format_share(returning / total)
                )
            )
    headings = [
        (metric.say(f"retention.{key}"), None if key.endswith("customers") else "share") for key in figures
    ]
    tables = [table_of(headings, [list(figures.values())], say("retention.overview", language))]
    charts = list(filter(None, [finding.chart]))
    if dated:
        grain = request.grain or _cohort_grain(whole)
        sizes, kept = _cohorts(whole, customer, grain)
        if kept.shape[1]:
            next_time = kept[1].dropna()
            facts["next_period_retention"] = float((next_time * sizes).sum() / sizes[next_time.index].sum())
            unit, rate = say(f"trend.{grain}", language), format_share(facts["next_period_retention"])
            first = chosen_method(request, ["cohort", "repeat"]) == "cohort"
            texts.insert(0 if first else len(texts), say("retention.next", language, unit=unit, rate=rate))
            tables.insert(0 if first else 1, _cohort_table(sizes, kept, grain, language))
            charts.insert(0 if first else 1, _cohort_chart(metric, customer, kept, grain))
    what = say("retention.what", language, column=customer, when=when)
    missing = profile(metric.table)[customer].missing
    return Outcome(
        summary=what,
        understood_as=what,
        answer=join_sentences(texts, language),
        table=tables[0],
        details=[*tables[1:], *filter(None, [finding.evidence])],
        charts=charts,
        findings=[finding],
        kpis=[Kpi(label=say("retention.repeat_rate", language), value=facts["repeat_rate"], style="share")],
        notes=[say("retention.unnamed", language, count=f"{missing:,}", column=customer)] if missing else [],
        methods=[finding.method],
        limits=[say("retention.window", language)],
        facts=facts,
    )


def _with_first_date(metric: StudiedMetric, customer: str) -> Dataset:
    dataset = metric.dataset
    frame = dataset.frame.with_columns(local_time(dataset, metric.date).alias(_FIRST))
    frame = frame.with_columns(
        nw.col(_FIRST).min().over(customer), local_time(dataset, metric.date).alias(metric.date)
    )
    first = Column(name=_FIRST, type="datetime", role="text")
    return replace(dataset, frame=frame, columns=(*dataset.columns, first), calendar=dataset)


def _cohort_grain(metric: StudiedMetric) -> Grain:
    """The finest that keeps the grid readable."""
    grains: tuple[Grain, ...] = ("day", "week", "month", "quarter")
    usable = (
        grains[grains.index(own) :]
        if (own := timeline(metric.dataset, metric.date).grain) in grains
        else grains
    )
    return next(
        (grain for grain in usable if count_periods(metric.dataset, metric.date, grain) <= 25), "year"
    )


def _cohorts(metric: StudiedMetric, customer: str, grain: Grain) -> tuple[pd.Series, pd.DataFrame]:
    """Each cohort's size, and the share of it active 1, 2, 3... periods on. Periods not yet over are NaN."""
    groups = [Group(column=_FIRST, grain=grain), Group(column=metric.date, grain=grain, name="__time")]
    cells = aggregate(
        metric.dataset, groups, [Measure(function="distinct", column=customer, name="__active")]
    )
    cells, line = cells.dropna(), timeline(metric.dataset, metric.date)
    active = cells.set_index([_FIRST, "__time"])["__active"].to_dict()
    starts = periods_between(cells[_FIRST].min(), line.last, grain)
    complete = len(starts) - (not line.is_complete(starts[-1], grain))
    cohorts = [(at, start) for at, start in enumerate(starts) if active.get((start, start))][-_MOST_COHORTS:]
    sizes = pd.Series({start: active[start, start] for _, start in cohorts})
    kept = {
        start: {
            age: active.get((start, starts[at + age]), 0) / sizes[start]
            for age in range(1, min(complete - at, _MOST_AGES + 1))
        }
        for at, start in cohorts
    }
    return sizes, pd.DataFrame(list(kept.values()), list(kept))


def _cohort_table(sizes: pd.Series, kept: pd.DataFrame, grain: Grain, language: Language) -> Table:
    headings = [(say("retention.cohort", language), grain), (say("retention.customers", language), None)]
    ages = [(f"+{age}", "share") for age in kept]
    rows = [(start, sizes[start], *shares) for start, *shares in kept.itertuples()]
    return table_of(
        [*headings, *ages], rows, say("retention.grid", language, unit=say(f"trend.{grain}", language))
    )


def _cohort_chart(metric: StudiedMetric, customer: str, kept: pd.DataFrame, grain: Grain) -> Chart:
    language, unit = metric.language, say(f"trend.{grain}", metric.language)
    rows = [
        Series(name=format_period(start, grain, language), x=[f"+{age}" for age in kept], y=plain(shares))
        for start, *shares in kept.dropna(how="all").itertuples()
    ]
    labels = {
        "x_label": say("retention.later", language, unit=unit),
        "y_label": say("retention.cohort", language),
    }
    counted = metric.of(Measure(function="distinct", column=customer))
    return counted.chart(
        "heatmap", say("retention.grid", language, unit=unit), rows, [metric.date], y_style="share", **labels
    )
