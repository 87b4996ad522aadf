"""Which rows of a step's result are true aggregates, and which of its columns show private values."""

import json
from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from data_agent.analysis.request import AnalysisRequest
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Outcome, StepResult, Table
from data_agent.meaning.describe import card_of
from data_agent.planning.model.privacy.columns import SMALLEST_GROUP, people_columns
from data_agent.planning.model.privacy.periods import Periods
from data_agent.planning.model.privacy.sql_origins import Untraceable, trace
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import expression_columns
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import BEFORE, Condition, Group, Measure, Query
from data_agent.tables.sql.sandbox import run_select
from data_agent.tables.time.periods import Grain
from data_agent.tools.context import ToolContext
from data_agent.tools.sql import tables_named

MOST_ROWS = 40  # that a model is ever shown of one result
_ALL = range(MOST_ROWS)


@dataclass(frozen=True)
class Ran:
    """A finished step, with what it was given."""

    result: StepResult
    context: ToolContext
    for_each: str | None = None


@dataclass(frozen=True)
class Exposure:
    open_rows: Container[int] = _ALL
    private: dict[str, str] = field(default_factory=dict)  # by result column, the private one that it shows
    thin_rows: Container[int] = ()  # of periods with one or two rows, which leave the findings open
    closed_findings: Container[int] = ()

    @property
    def is_whole(self) -> bool:
        return self.open_rows is _ALL


def exposure_of(ran: Ran, private: set[str]) -> Exposure:
    """When in doubt, nothing is open."""
    outcome, datasets = ran.result.outcome, ran.context.datasets
    if outcome is None or not datasets:
        return Exposure()
    table = outcome.table or Table(columns=[], rows=[])

    def judge() -> Exposure:
        try:
            if ran.result.tool == "sql":
                return _of_sql(ran, table, private)
            exposure = _of_query(ran, table, private)
            is_analysis = exposure.is_whole and "query" not in ran.result.args
            return _over_time(ran, outcome, exposure) if is_analysis else exposure
        except (DataAgentError, Untraceable):
            return Exposure((), {name: name for name in table.columns if name not in datasets[0].names})

    key = json.dumps([ran.result.tool, ran.result.args, ran.for_each, sorted(private)], default=str)
    return datasets[0].memo(("exposure", key, ran.context.language), judge)


def _of_query(ran: Ran, table: Table, private: set[str]) -> Exposure:
    dataset, query = ran.context.dataset, _as_query(ran)
    inputs = _inputs(query)
    shown = {
        name: min(found)
        for name in table.columns
        if (source := table.sources.get(name)) and (found := inputs.get(source, {source}) & private)
    }
    grouped = {name for group in query.groups for name in inputs.get(group.column, {group.column})}
    if table.row_level or (grouped & people_columns(dataset) and not query.summarize):
        return Exposure((), shown)
    if query.summarize:
        counting = query.model_copy(update={"summarize": [Measure(name="rows behind")], "select": []})
        sizes = run_query(dataset, counting).frame.iloc[:, -1:]
        return Exposure(_ALL if (sizes >= SMALLEST_GROUP).all(axis=None) else (), shown)
    aligned = "query" in ran.result.args and not (query.pivot or query.distinct or ran.for_each)
    small = _small_rows(dataset, query, aligned)
    return Exposure(_ALL if not small else set(_ALL) - small if aligned else (), shown)


def _over_time(ran: Ran, outcome: Outcome, exposure: Exposure) -> Exposure:
    """An analysis chooses its own periods and segments, so the rows behind each are counted afterwards."""
    dataset, query = ran.context.dataset, _as_query(ran)
    named = [ran.result.args.get("date"), *ran.result.args.get("by", []), *ran.result.args.get("columns", [])]
    times = dataset.date_names
    date = next((name for name in (*named, card_of(dataset).date, *times) if name in times), None)
    periods = Periods(dataset, query, date, ran.context.language)
    table = outcome.table or Table(columns=[], rows=[])
    grains = {
        at: style
        for at, name in enumerate(table.columns)
        if (style := table.styles.get(name, "")) in (*get_args(Grain), "time")
    }
    thin = {
        number
        for number, row in enumerate(table.rows[:MOST_ROWS])
        if any(periods.is_thin(row[at], grain) for at, grain in grains.items())
    }
    # A finding about one group lists its rows; the others are about all the groups together.
    overall = replace(periods, scope=query.model_copy(update={"groups": query.groups[: bool(ran.for_each)]}))
    findings = {at for at, one in enumerate(outcome.findings[:MOST_ROWS]) if overall.gives_a_row(one)}
    return replace(exposure, thin_rows=thin, closed_findings=findings)


def _as_query(ran: Ran) -> Query:
    """The step's groups and rows, whichever tool it used."""
    args = ran.result.args
    if args.get("query"):
        query = Query.model_validate(args["query"])
        query = query.model_copy(
            update={"filters": [*query.filters, *Query(filters=args.get("filters", [])).filters]}
        )
    elif ran.result.tool == "statistical_analysis":
        asked = AnalysisRequest.model_validate(args)
        columns = {column.name for column in ran.context.dataset.with_role("date", "measure")}
        groups = [Group(column=name) for name in asked.by if name not in columns]
        query = Query(derive=asked.derive, filters=asked.filters, groups=groups)
    else:
        query = Query(filters=args.get("filters", []))
    branch = [Group(column=ran.for_each)] if ran.for_each else []
    return query.model_copy(update={"groups": [*branch, *query.groups]})


def _inputs(query: Query) -> dict[str, set[str]]:
    """By the name of each formula, the table's columns that it is made of."""
    inputs: dict[str, set[str]] = {}
    for formula in (*query.derive, *query.formulas):
        used = expression_columns(formula.expression)
        inputs[formula.name] = {source for name in used for source in inputs.get(name, {name})}
    return inputs


def _small_rows(dataset: Dataset, query: Query, aligned: bool) -> set[int]:
    """Run the query again with a count beside each measure. Unless `aligned`, any small row will do."""
    valued = [m for m in query.measures if not m.is_count]
    counts = [Measure(name="rows behind")] if query.groups or not query.measures else []
    counts += [
        Measure(column=m.column, where=m.where, name=f"rows behind {at}") for at, m in enumerate(valued)
    ]
    changes: dict[str, Any] = {
        "measures": [*query.measures, *counts],
        "select": [],
        "pivot": None,
        "exists": False,
    }
    if not aligned:
        changes |= {"limit": None, "limit_share": None, "sample": None, "distinct": False}
    if not (aligned or query.compare or len(counts) != 1):
        changes["having"] = [Condition(column=counts[0].label, op="<", value=SMALLEST_GROUP)]
    frame = run_query(dataset, query.model_copy(update=changes), MOST_ROWS if aligned else None).frame
    sizes = frame[[name for m in counts for name in (m.label, m.label + BEFORE) if name in frame]]
    small = ((sizes > 0) & (sizes < SMALLEST_GROUP)).fillna(False).any(axis=1)
    return set(small.to_numpy().nonzero()[0].tolist())


def _of_sql(ran: Ran, table: Table, private: set[str]) -> Exposure:
    if ran.for_each:
        raise Untraceable
    tables = tables_named(ran.result.args["sql"], ran.context)
    origins = trace(ran.result.args["sql"], tables)
    if len(origins.columns) != len(table.columns):
        raise Untraceable
    by_lower = {name.lower(): name for name in private}
    shown = {
        name: by_lower[min(found)]
        for name, sources in zip(table.columns, origins.columns, strict=True)
        if (found := sources & by_lower.keys())
    }
    if any(name in people_columns(one) for name in shown.values() for one in tables.values()):
        return Exposure((), shown)
    # Rows are matched by their values, so a rewritten statement that differs opens nothing.
    sized = run_select(origins.sized_sql, tables, ran.context.settings, quote_values=False).rows
    small = {_key(row[:-1]) for row in sized if row[-1] is not None and 0 < row[-1] < SMALLEST_GROUP}
    large = {_key(row[:-1]) for row in sized} - small
    return Exposure({at for at, row in enumerate(table.rows[:MOST_ROWS]) if _key(row) in large}, shown)


def _key(row: list[Any]) -> tuple[Any, ...]:
    return tuple(f"{cell:.9g}" if isinstance(cell, float) else cell for cell in row)
