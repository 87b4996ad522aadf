"""The `query` tool."""

from typing import Any

from pydantic import Field

from data_agent.analysis.timeseries.unfinished import unfinished_in
from data_agent.charts.choose import chart_for
from data_agent.core.chart import ChartStyle
from data_agent.core.results import Outcome
from data_agent.core.spec import Spec
from data_agent.language import say
from data_agent.language.formats import format_number
from data_agent.tables.output import plain
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Query
from data_agent.tables.wording.answer import answer_for
from data_agent.tables.wording.render import describe_query
from data_agent.tools.context import ToolContext


class Arguments(Spec):
    """Answer a question about the table: filter, derive, group, aggregate, compare periods, rank or list
    rows. A fitting chart comes with the result."""

    query: Query
    chart: ChartStyle = Field(ChartStyle(), description="Only what the user asked of the chart.")


def run(args: Arguments, context: ToolContext) -> Outcome:
    dataset, language = context.dataset, context.language
    result = run_query(dataset, args.query)
    table = result.to_table(language)
    chart = chart_for(result, args.chart, language) if result.matched_rows else None
    facts: dict[str, Any] = {"rows": result.total_rows, "matched_rows": result.matched_rows}
    if table.rows:
        first = {name: plain(result.frame[name].iloc[0]) for name in result.frame}
        facts |= {"value": table.rows[0][-1], "first": first}
    counts = {"count": format_number(result.total_rows), "matched": format_number(result.matched_rows)}
    return Outcome(
        summary=say("query.summary", language, **counts),
        answer=answer_for(result, language),
        understood_as=describe_query(result.dataset, result.query, language),
        table=table,
        charts=[chart] if chart else [],
        notes=[
            *dict.fromkeys(note.render(language) for note in result.notes),
            *unfinished_in(dataset, args.query, language),
        ],
        facts=facts,
    )
