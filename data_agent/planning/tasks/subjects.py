"""What an analysis is about as a Selection, and a Selection as what an analysis is about."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.subjects import studied_metrics, usual_date
from data_agent.core.chart import ChartStyle
from data_agent.core.errors import DataAgentError
from data_agent.language import Language
from data_agent.meaning.card import Metric
from data_agent.planning.grammar.amounts import Amounts
from data_agent.planning.grammar.selection import Amount, Selection, Where
from data_agent.planning.grammar.table import facts_of
from data_agent.planning.lift import lift
from data_agent.planning.lower import lower
from data_agent.planning.parse import Question
from data_agent.planning.tasks.calls import SOURCE, Call, Fields, as_json
from data_agent.planning.tasks.kinds import ANALYSES, KindRule
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import quotient, with_names_replaced
from data_agent.tables.query.conditions import groups_kept
from data_agent.tables.query.spec import Comparison, Condition, Group, Query
from data_agent.tables.time.periods import Period

FIGURE_FIELDS = ("columns", "aggregate", "metric", "rate_of", "target")


def names_a_figure(fields: Fields) -> bool:
    return any(fields.get(key) for key in FIGURE_FIELDS)


def figure_fields(
    amounts: Sequence[Amount], analysis: KindRule, dataset: Dataset, language: Language
) -> Fields | None:
    """The fields that have this analysis study these amounts. None where it cannot."""
    amounts = amounts if analysis.studies == "figure" else [_as_named(a, dataset, language) for a in amounts]
    special = [amount for amount in amounts if amount.formula or amount.measures[0].where or amount.derive]
    if len(special) == 1 and (fields := _one_figure(special[0], analysis, dataset)):
        others = [amount for amount in amounts if amount is not special[0]]
        if all(amount.is_bare and amount.column for amount in others):
            return fields | {"columns": [*fields.get("columns", []), *(amount.column for amount in others)]}
    if any(amount.formula or amount.measures[0].where or amount.measures[0].percentile for amount in amounts):
        return None
    functions = {amount.function for amount in amounts if not amount.is_bare}
    derive = [formula for amount in amounts for formula in amount.derive]
    # A ratio over time is a ratio of totals, and not the average of each row's.
    divides = any("/" in with_names_replaced(formula.expression, lambda _: "") for formula in derive)
    if len(functions) > 1 or (analysis.is_timed and divides):
        return None
    aggregate = next(iter(functions), None) if analysis.aggregates else None
    return {"columns": [a.column for a in amounts if a.column], "aggregate": aggregate, "derive": derive}


def _as_named(amount: Amount, dataset: Dataset, language: Language) -> Amount:
    """A column that a metric makes, such as a duration, is called what the card calls the metric."""
    metric = (
        _metric_of(amount, dataset) if amount.derive and amount.column == amount.derive[-1].name else None
    )
    if metric is None or (name := metric.name.say(language)) in dataset.names:
        return amount
    measure = amount.measures[0].model_copy(update={"column": name})
    derive = (*amount.derive[:-1], amount.derive[-1].model_copy(update={"name": name}))
    return replace(amount, measures=(measure,), derive=derive)


def _one_figure(amount: Amount, analysis: KindRule, dataset: Dataset) -> Fields | None:
    metric, first = _metric_of(amount, dataset), amount.measures[0]
    if metric and analysis.studies == "figure":
        return {"metric": metric.name.en}
    if amount.formula is None:
        if not (first.where and analysis.aggregates) or first.percentile:
            return None
        columns = [first.column] * bool(first.column)
        return {
            "columns": columns,
            "aggregate": first.function,
            "filters": first.where,
            "derive": [*amount.derive],
        }
    if analysis.studies != "columns" and (rate := _as_rate(amount)):
        return rate
    if not analysis.reads_metrics and (column := _averaged(amount, dataset)):
        return {
            "columns": [column],
            "aggregate": "mean" if analysis.aggregates else None,
            "derive": [*amount.derive],
        }
    return {"columns": metric.columns} if metric and analysis.reads_metrics else None


def _metric_of(amount: Amount, dataset: Dataset) -> Metric | None:
    amounts = Amounts(facts_of(dataset), "en")
    known = (m for m in dataset.card.metrics if amounts.of_metric(m).key == amount.key)
    return next(known, None)


def _as_rate(amount: Amount) -> Fields | None:
    """One count of rows as a share of another."""
    if len(amount.measures) != 2 or any(
        measure.function != "count" or measure.column for measure in amount.measures
    ):
        return None
    part, whole = amount.measures
    if not _is_a_ratio(amount):
        return None
    own = [item for item in part.where if item not in whole.where]
    return {"rate_of": own, "filters": whole.where, "derive": [*amount.derive]} if own else None


def _averaged(amount: Amount, dataset: Dataset) -> str | None:
    """The column whose mean this is: where each row is an order, revenue per order is the mean of revenue."""
    if len(amount.measures) != 2 or not _is_a_ratio(amount) or any(m.where for m in amount.measures):
        return None
    total, count = amount.measures
    counts_rows = count.is_count and (count.column is None or facts_of(dataset).is_unique(count.column))
    return total.column if total.function == "sum" and counts_rows else None


def _is_a_ratio(amount: Amount) -> bool:
    written = quotient(*(measure.label for measure in amount.measures))
    return amount.formula is not None and amount.formula.expression == written


def as_question(asked: Call | None, dataset: Dataset, language: Language) -> Question | None:
    """For a follow-up to change. An analysis stands as the question of what it measured."""
    try:
        if asked and "query" in asked.args:
            return Question(Query(**asked.args["query"]), ChartStyle(**asked.args.get("chart", {})))
        if asked is None or "analysis" not in asked.args or asked.source:
            return None
        request = AnalysisRequest(**asked.args)
        analysis = ANALYSES[request.analysis]
        if not (analysis.is_followed if names_a_figure(asked.args) else analysis.periods == 2):
            return None
        return Question(lower(_selection_of(request, dataset, language)))
    except (
        ValidationError,
        DataAgentError,
    ):  # an edited plan may refer to results that only a run can supply
        return None


def _selection_of(request: AnalysisRequest, dataset: Dataset, language: Language) -> Selection:
    amounts = Amounts(facts_of(dataset), language)
    if request.target:
        request = request.model_copy(update={"columns": []})
    made = {formula.name for formula in request.derive}
    if made.intersection(request.columns):
        figure = amounts.derived(request.columns[0], "", request.aggregate or "mean")
        figures, date = [replace(figure, derive=tuple(request.derive))], usual_date(dataset)
    else:
        metrics = studied_metrics(dataset, request)
        figures, date = [*map(amounts.of_metric, metrics)], usual_date(dataset, metrics[0])
    when = request.date or (date and date.name)
    where = [Where((item,), tuple(request.derive)) for item in request.filters]
    groups = [Group(column=name, part=request.part if name == when else None) for name in request.by]
    if request.arm and request.sides:
        where.append(Where.one_of(request.arm, request.sides))
        groups.insert(0, Group(column=request.arm))
    if when and request.period and request.analysis != "forecast":
        where.append(Where.of(when, "during", period=request.period))
    if date and date.type == "datetime" and when and request.analysis == "trend":
        groups.insert(0, Group(column=when, grain=request.grain or "month"))
    return Selection(amounts=tuple(figures), groups=tuple(groups), where=tuple(where))


def subject_of(
    asked: Call, analysis: KindRule, dataset: Dataset, language: Language
) -> tuple[Fields, Call | None] | None:
    """What "it" means to this analysis after a call, and the call whose result that refers to."""
    earlier = ANALYSES.get(asked.args.get("analysis", ""))
    if earlier and (earlier.studies == analysis.studies or not asked.args.keys() & {"metric", "rate_of"}):
        kept = ("columns", "aggregate", "metric", "rate_of", "by", "filters", "derive", "date", "baseline")
        fields = {key: asked.args.get(key) for key in (*kept, *["period"] * (earlier.kind != "forecast"))}
        target = asked.args.get("target")
        return as_json(fields | ({"columns": [target]} if target else {})), asked.source
    question = as_question(asked, dataset, language)
    if question is None or question.query.summarize:
        return None
    selection = lift(question.query, question.chart)
    figure = figure_fields(selection.amounts, analysis, dataset, language)
    if figure is None:
        return None
    fields = _rows_of(selection, figure)
    query = question.query
    if query.limit == 1 and len(fields["by"]) == len(query.groups) == 1:  # "it" is the group that was found
        found = {
            "column": fields["by"][0],
            "value": {"step": SOURCE, "fact": f"first.{query.groups[0].label}"},
        }
        return as_json(fields | {"by": [], "filters": [*fields["filters"], found]}), replace(asked, says="")
    if (
        query.limit == 1
        and len(query.groups) == 1
        and query.groups[0].grain
        and fields["date"] in dataset.names
    ):
        # Or the period that was found.
        best = groups_kept(dataset, Condition(column=query.groups[0].column, op="in", among=query))
        fields["period"] = best.period if isinstance(best, Condition) else None
    return as_json(fields | ({"by": []} if query.limit else {})), None


def _rows_of(selection: Selection, figure: Fields) -> Fields:
    dated = next((where for where in selection.where if where.test and where.periods), None)
    wheres = [where for where in selection.where if where is not dated]
    by = [group.column for group in selection.groups if not group.grain]
    if len(selection.sides) == 2 and (either := Where.any_of(selection.sides)) and either.labels:
        wheres, by = [*wheres, either], [str(either.column), *by]  # the gap between East and West
    timed = (group for group in selection.groups if group.grain)
    compared: Comparison | None = selection.periods
    period: Period | None = compared.current if compared else dated.periods[0] if dated else None
    dates: list[Any] = [
        compared and compared.column,
        dated and dated.column,
        *(group.column for group in timed),
    ]
    return figure | {
        "columns": figure.get("columns") or list(selection.shown),
        "filters": [*figure.get("filters", []), *(item for where in wheres for item in where.filters)],
        "derive": [*figure.get("derive", []), *(formula for where in wheres for formula in where.derive)],
        "by": by,
        "period": period,
        "baseline": compared and compared.previous,
        "date": next(filter(None, dates), None),
    }
