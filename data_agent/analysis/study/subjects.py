"""The columns and rows that an analysis studies, chosen from the card where the request is silent."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import narwhals as nw
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.cases import floats
from data_agent.analysis.study.linear_form import linear_form
from data_agent.analysis.study.measures import bind, metric_behind, mixed_units
from data_agent.core.errors import DataAgentError
from data_agent.language import Language, say, vocabulary
from data_agent.language.text import distinct, list_choices
from data_agent.meaning.card import Metric, Name
from data_agent.meaning.usage import measure_columns
from data_agent.tables.backends.statistics import count_passing
from data_agent.tables.dataset import Column, Dataset
from data_agent.tables.formulas.expression import quotient
from data_agent.tables.profile import labels, profile
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.spec import Condition, Filter, Measure
from data_agent.tables.query.subset import bounded_rows
from data_agent.tables.roles import default_function, main_date
from data_agent.tables.wording.describe import describe_filters

# Above this, whatever needs the values themselves (ranks, quartiles, shapes) works on a seeded sample.
ROW_LIMIT = 2_000_000
MOST_COLUMNS = 30
MOST_LABELS = 500  # of a column whose groups are compared
_HTTP_STATUSES = range(100, 600)


def is_quantity(dataset: Dataset, name: str) -> bool:
    return dataset.column(name).type in ("integer", "number", "boolean")


def usual_date(dataset: Dataset, metric: Metric | None = None) -> Column | None:
    """What places a metric in time: its own date, the table's, or a column of years."""
    card = dataset.card
    names = [name for name in (metric and metric.date, card.date, card.period) if name in dataset.names]
    columns = [*(dataset.column(name or "") for name in names), *dataset.columns]
    dates = [column for column in columns if column.type == "datetime" and column.name in names]
    years = (column for column in columns if column.meaning == "year" and column.type == "integer")
    return next(iter(dates), None) or next((c for c in years if _holds_years(dataset, c.name)), None)


def _holds_years(dataset: Dataset, name: str) -> bool:
    facts = profile(dataset)[name]
    return bool(facts.present) and 1000 <= facts.min <= facts.max <= 3000


def date_column(dataset: Dataset, request: AnalysisRequest) -> str:
    named = request.date or next((n for n in request.columns if dataset.column(n).type == "datetime"), None)
    metric = asked_metric(dataset, request) if request.metric else None
    found = dataset.column(named) if named else usual_date(dataset, metric) or main_date(dataset)
    if found is None:
        for doubt in dataset.source.doubts:
            if doubt.key == "reading.doubt_date":
                raise DataAgentError("statistics.open_dates", **doubt.values)
        raise DataAgentError("statistics.no_date", table=dataset.name)
    return found.name


def period_filters(dataset: Dataset, request: AnalysisRequest) -> list[Filter]:
    """Keep the rows in the request's period, if it names one."""
    if not request.period:
        return []
    return [Condition(column=date_column(dataset, request), op="during", period=request.period)]


def numeric_columns(dataset: Dataset, named: Sequence[str]) -> list[str]:
    """The named columns, which must be numbers, or else the leading measures."""
    measures = [column.name for column in measure_columns(dataset)][:MOST_COLUMNS]
    if not named and not measures:
        raise DataAgentError("statistics.no_measure", table=dataset.name)
    for name in named:
        if not is_quantity(dataset, name):
            raise DataAgentError("statistics.not_numeric", column=name, choices=", ".join(measures) or "–")
    return list(dict.fromkeys(named)) or measures


def named_columns(request: AnalysisRequest) -> list[str]:
    return distinct([request.target, *request.columns])


def asked_metric(dataset: Dataset, request: AnalysisRequest) -> Metric | None:
    """The metric or rate that the request names."""
    if request.rate_of:
        return rate_metric(dataset, request.rate_of)
    if request.metric is None:
        return None
    metrics, wanted = dataset.card.metrics, request.metric.casefold()
    named = [m for m in metrics if wanted in (m.name.en.casefold(), m.name.zh.casefold())]
    found = next(iter(named or [metric for metric in metrics if metric.key == wanted]), None)
    if found is None:
        choices = list_choices([metric.name.en for metric in metrics])
        raise DataAgentError("metric.unknown", name=request.metric, choices=choices)
    return found


def by_its_rows(dataset: Dataset, request: AnalysisRequest) -> AnalysisRequest:
    """For an analysis of each row's values: the request with the column or rate behind its metric."""
    metric = None if request.rate_of else asked_metric(dataset, request)
    if metric is None:
        return request
    first, fields = metric.measures[0], {"metric": None, "derive": [*request.derive, *metric.derive]}
    if request.analysis == "difference" and (hits_of(metric) or metric.counts_rows):
        rows = {"aggregate": "count"} if metric.counts_rows else {"rate_of": hits_of(metric)}
        return request.model_copy(update=fields | rows)
    if metric.formula or first.where or first.is_count:
        raise DataAgentError("statistics.not_by_row", name=metric.name.en)
    return request.model_copy(update=fields | {"columns": distinct([first.column, *request.columns])})


def hits_of(metric: Metric) -> list[Filter]:
    """For a plain share of all rows, the tests that its rows pass. Empty for any other metric."""
    parts = [(m.function, m.column, bool(m.where)) for m in metric.measures]
    form = metric.formula and linear_form(metric.formula, [m.label for m in metric.measures])
    is_plain = parts == [("count", None, True), ("count", None, False)] and form == ({0: 1}, {1: 1})
    return metric.measures[0].where if is_plain and not metric.derive else []


def rate_metric(dataset: Dataset, filters: list[Filter]) -> Metric:
    """The share of all rows that pass these: the card's own, where it has it."""
    if known := next((metric for metric in dataset.card.metrics if hits_of(metric) == filters), None):
        return known
    hits, rows = Measure(where=filters, name="hits"), Measure()
    en, zh = (say("metric.rate_of", to, scope=describe_filters(dataset, filters, to)) for to in ("en", "zh"))
    formula, columns = quotient(hits.label, rows.label), tested_columns(filters)
    return Metric(
        name=Name(en=en, zh=zh), measures=[hits, rows], formula=formula, columns=columns, style="share"
    )


def named_measures(dataset: Dataset, request: AnalysisRequest) -> list[Measure]:
    """Each named column as the request or its nature has it add up, or the row count if that is asked."""
    columns = [dataset.column(name) for name in named_columns(request) if name != request.date]
    columns = [column for column in columns if column.type != "datetime"]
    if not columns and request.aggregate not in (None, "count"):
        columns = measure_columns(dataset)[:1]
    usual = ("mean" if c.meaning == "flag" else default_function(c) for c in columns)
    named = [
        Measure(function=request.aggregate or f, column=c.name) for f, c in zip(usual, columns, strict=True)
    ]
    return named or [Measure()] * bool(request.aggregate)


def studied_metrics(dataset: Dataset, request: AnalysisRequest) -> list[Metric]:
    """What the request names, else the table's leading metric."""
    if asked := asked_metric(dataset, request):
        return [asked]
    named = [_as_metric(dataset, measure) for measure in named_measures(dataset, request)]
    return named or dataset.card.metrics[:1] or [_as_metric(dataset, Measure())]


def _as_metric(dataset: Dataset, measure: Measure) -> Metric:
    """A plain measure is named where it is worded, so its label will do here."""
    name, columns = Name(en=measure.label, zh=measure.label), distinct([measure.column])
    return metric_behind(dataset, measure) or Metric(name=name, measures=[measure], columns=columns)


def studied_measures(dataset: Dataset, request: AnalysisRequest) -> tuple[Dataset, list[Measure]]:
    """What to follow over time, and the table to follow it in."""
    metrics = studied_metrics(dataset, request)
    if len(metrics) == 1 and (hits := hits_of(metrics[0])):  # counted, so that its noise is a share's
        return dataset, [Measure(where=hits)]
    return bind(dataset, metrics)


def studied_splits(dataset: Dataset, request: AnalysisRequest) -> list[str]:
    """`by`, and any column of currencies or units across which what is studied must not be pooled."""
    units = (name for metric in studied_metrics(dataset, request) for name in mixed_units(dataset, metric))
    return distinct([*request.by, *units])


def error_rows(dataset: Dataset) -> list[Filter]:
    """What marks a failure in a log: its level, else a 5xx or failed status. Empty for other tables."""
    words = set(vocabulary("statistics")["failures"])
    for meaning in ("level", "status"):
        for column in dataset.with_role("category"):
            values = list(labels(dataset, column.name)) if column.meaning == meaning else []
            if failed := [value for value in values if str(value).casefold() in words]:
                return [Condition(column=column.name, op="in", values=failed)]
            if 200 in values and all(value in _HTTP_STATUSES for value in values) and max(values) >= 500:
                return [Condition(column=column.name, op=">=", value=500)]
    return []


def read_rows(dataset: Dataset, columns: Sequence[str], limit: int = ROW_LIMIT) -> pd.DataFrame:
    """Numbers come as floats, with NaN for gaps and infinities."""
    rows = bounded_rows(dataset, columns, limit)
    read = {name: floats(rows[name]) if is_quantity(dataset, name) else rows[name] for name in rows}
    return pd.DataFrame(read, rows.index)


def sample_notes(
    dataset: Dataset, language: Language, key: str = "sampled", limit: int = ROW_LIMIT
) -> list[str]:
    if dataset.rows <= limit:
        return []
    return [say(f"statistics.{key}", language, sample=f"{limit:,}", rows=f"{dataset.rows:,}")]


def chosen_method(request: AnalysisRequest, choices: Collection[str]) -> str | None:
    """The request's method as `choices` spell it: "Z-score" is zscore."""
    if request.method is None:
        return None
    spelt = {choice.replace("_", ""): choice for choice in choices}
    letters = "".join(filter(str.isalpha, request.method.casefold()))
    if letters not in spelt:
        raise DataAgentError("statistics.no_method", method=request.method, choices=", ".join(choices))
    return spelt[letters]


def without_infinities(dataset: Dataset, language: Language) -> tuple[Dataset, list[str]]:
    """No statistic survives an infinite value, so each becomes a gap. Also gives the notes that say so."""
    names = [column.name for column in dataset.columns if column.type == "number"]
    infinite = {name: nw.col(name).abs() == math.inf for name in names}
    found = {name: count for name, count in count_passing(dataset.frame, infinite).items() if count}
    if not found:
        return dataset, []
    frame = dataset.frame.with_columns(
        nw.when(~infinite[name]).then(nw.col(name)).alias(name) for name in found
    )
    notes = [
        say("statistics.infinite", language, column=name, count=f"{count:,}") for name, count in found.items()
    ]
    return replace(dataset, frame=frame), notes


def undated_groups(dataset: Dataset, request: AnalysisRequest) -> list[str]:
    """`by`, for an analysis that follows time by itself."""
    return [name for name in request.by if dataset.column(name).type != "datetime"]
