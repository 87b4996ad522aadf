"""Run one analysis on the rows that the request keeps."""

from importlib import import_module

import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.groups import name_date_groups
from data_agent.analysis.study.rows_behind import within
from data_agent.analysis.study.subjects import (
    by_its_rows,
    date_column,
    period_filters,
    usual_date,
    without_infinities,
)
from data_agent.analysis.timeseries.unfinished import unfinished_notes
from data_agent.cleaning.export import MEDIA_TYPES, to_csv
from data_agent.core.errors import DataAgentError, TransientError, UnanswerableError
from data_agent.core.results import Finding, Outcome, Table
from data_agent.language import say
from data_agent.language.text import slug
from data_agent.tables.backends.threads import plain_algebra
from data_agent.tables.query.conditions import passes, tested_columns
from data_agent.tables.query.spec import Query
from data_agent.tables.query.subset import subset
from data_agent.tables.roles import main_date
from data_agent.tables.wording.describe import describe_filters
from data_agent.tools.context import ToolContext

_OF_VALUES = ("basic", "distribution", "outliers", "correlation", "regression", "difference")
# To these a period is one more filter. The others need the history around it.
_TIMELESS = (
    *_OF_VALUES, "drivers", "experiment", "funnel", "survey", "themes", "segments", "prices", "indicators",
    "gap",
)  # fmt: skip
_OVER_TIME = ("findings", "performance", "change", "trend", "seasonality", "anomalies", "forecast")
_LISTED = 100


class Arguments(AnalysisRequest):
    """Analyse a table. `findings` seeks whatever stands out; `performance` reviews a period; `basic`
    summarises columns; `difference` tests groups in `by`; `change` explains a rise or fall, and `gap` why
    one group trails; `anomalies` finds unusual times, `outliers` unusual values; `drivers` ranks what goes
    with an outcome; `experiment` judges an A/B test; `budget` gives variance against plan, or money in and
    out; `durations` waiting times, targets and backlog; `survey` NPS, scales and multiple choice; `themes`
    free text; `prices` return and risk by symbol; `indicators` ranks places by year.
    For `retention`, `columns` names the customer. Leave out what was not asked for."""


def run(args: AnalysisRequest, context: ToolContext) -> Outcome:
    dataset, language = context.dataset, context.language
    args = by_its_rows(dataset, args) if args.analysis in _OF_VALUES else args
    if args.derive:
        dataset = subset(dataset, [], args.derive)
    for name in filter(None, [*args.columns, *args.by, args.target, args.date, args.key, args.arm]):
        dataset.column(name)

    filters = list(args.filters)
    if args.analysis in _TIMELESS:
        filters += period_filters(dataset, args)
    if tests := [*filters, *args.rate_of]:
        passes(dataset, tests)  # refuses a malformed one, which could not be put into words
    scope = describe_filters(dataset, filters, language) if filters else ""
    if filters:
        dataset = subset(dataset, filters)
        if not dataset.rows:
            raise DataAgentError("statistics.no_rows", scope=scope)

    dataset, notes = without_infinities(dataset, language) if args.analysis in _TIMELESS else (dataset, [])
    request = args.model_copy(update={"derive": [], "filters": []})
    own = dataset.names
    if args.analysis in _TIMELESS and args.analysis != "difference":  # which groups its own dates
        dataset, by = name_date_groups(dataset, request, language)
        request = request.model_copy(update={"by": by})
    analysis = import_module(f"data_agent.analysis.{args.analysis}")
    try:
        with plain_algebra:
            outcome: Outcome = analysis.run(dataset, request, language)
    except TransientError:
        raise
    except DataAgentError as error:
        raise UnanswerableError(error.message.key, **error.message.values) from error
    if args.analysis in _OVER_TIME and (args.date or usual_date(dataset) or main_date(dataset)):
        notes += unfinished_notes(dataset, date_column(dataset, request), language)
    parts = [outcome.understood_as or outcome.summary, scope]
    parts += [f"{formula.name} = {formula.expression}" for formula in args.derive]
    understood_as = say("common.semicolon", language).join(filter(None, parts))
    findings = [within(_if_listable(finding, own), filters, args.derive) for finding in outcome.findings]
    # The answer is read and forwarded on its own, so it says which rows it is about.
    answer = outcome.answer
    if scope and answer:
        answer = say("statistics.scoped", language, scope=scope, answer=answer)
    return _with_lists_as_files(outcome, context).model_copy(
        update={
            "answer": answer,
            "understood_as": understood_as,
            "notes": notes + outcome.notes,
            "findings": findings,
        }
    )


def _if_listable(finding: Finding, columns: list[str]) -> Finding:
    """No query can list the rows of a group, such as a weekday, that exists only inside the analysis."""
    query = Query.model_validate(finding.rows or {})
    known = {*columns, *(formula.name for formula in query.derive)}
    return (
        finding
        if known.issuperset(tested_columns(query.filters))
        else finding.model_copy(update={"rows": None})
    )


def _with_lists_as_files(outcome: Outcome, context: ToolContext) -> Outcome:
    """A list of cases to act on is given whole as a file, and only its first rows stay in the result."""
    files = list(outcome.files)

    def first_rows(table: Table) -> Table:
        if not (table.row_level and table.title and len(table.rows) > _LISTED):
            return table
        content = to_csv(pd.DataFrame(table.rows, columns=table.columns))
        files.append(context.workspace.keep_file(f"{slug(table.title)}.csv", MEDIA_TYPES["csv"], content))
        return table.model_copy(update={"rows": table.rows[:_LISTED], "total_rows": len(table.rows)})

    table, details = outcome.table and first_rows(outcome.table), list(map(first_rows, outcome.details))
    return outcome.model_copy(update={"table": table, "details": details, "files": files})
