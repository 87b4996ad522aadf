"""The `sql` tool."""

import re
from typing import Any

from pydantic import Field

from data_agent.cleaning.clean import clean
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Outcome, Table
from data_agent.core.spec import Spec
from data_agent.language import Language, join_words, say
from data_agent.language.formats import format_cell, format_number
from data_agent.language.text import list_choices, shorten
from data_agent.reading.words import unique_names
from data_agent.tables.dataset import Dataset
from data_agent.tables.sql.sandbox import Selection, run_select
from data_agent.tables.sql.statement import tables_read
from data_agent.tools.context import ToolContext

_SPELT_OUT = 8  # cells of a single row; the table shows the rest
_YEAR = re.compile(r'(?i)"?year"?(\(.*\))?|年份?')


class Arguments(Spec):
    """Run one DuckDB SELECT over the cleaned tables, by their names. Only for what `query` cannot express."""

    sql: str = Field(min_length=1)


def run(args: Arguments, context: ToolContext) -> Outcome:
    language, settings = context.language, context.settings
    tables = _tables(args.sql, context)
    # Errors and facts can reach a model, and SQL can put any piece of any cell into them.
    quote_values = not settings.model or settings.privacy == "rows"
    selection = run_select(args.sql, tables, settings, quote_values)
    table = _as_table(selection, tables)
    counts = {"count": format_number(selection.total), "shown": format_number(len(table.rows))}
    facts: dict[str, Any] = {"rows": selection.total}
    if table.rows and quote_values:
        facts |= {"value": table.rows[0][-1], "first": dict(zip(table.columns, table.rows[0], strict=True))}
    names = join_words(tables, language)
    return Outcome(
        summary=say("sql.summary", language, **counts),
        answer=_single_row(table, language) or say("sql.answer", language, **counts),
        understood_as=say("sql.asked" if tables else "sql.asked_alone", language, tables=names, sql=args.sql),
        table=table,
        notes=[say("sql.cut", language, **counts)] if table.total_rows else [],
        facts=facts,
    )


def _tables(sql: str, context: ToolContext) -> dict[str, Dataset]:
    """Those that the statement names: as earlier steps left them, or else with the default cleaning."""
    # One run of a `for_each` step goes by the name of the table that it is a segment of.
    given = {table.original.name: table for table in context.datasets}
    known = context.workspace.sources | given
    named = tables_read(sql)
    wanted = {name.casefold() for name in named}
    tables = {name: table for name, table in known.items() if name.casefold() in wanted}
    if named and not tables and not re.search(r"(?i)\bwith\b", sql):
        if not known:
            raise DataAgentError("common.no_data")
        choices = list_choices(name if name.isidentifier() else f'"{name}"' for name in known)
        raise DataAgentError("common.no_table", name=named[0], choices=choices)
    return {name: table if name in given else clean(table).dataset for name, table in tables.items()}


def _as_table(selection: Selection, tables: dict[str, Dataset]) -> Table:
    columns = unique_names([name.replace("count_star()", "count(*)") for name in selection.columns])
    labels = {
        column.name
        for table in tables.values()
        for column in table.columns
        if column.role == "id" or column.meaning == "year"
    }
    styles = {name: "label" for name in columns if name in labels or _YEAR.fullmatch(name)}
    styles |= {name: "time" for name, is_time in zip(columns, selection.times, strict=True) if is_time}
    return Table(
        columns=columns,
        rows=selection.rows,
        styles=styles,
        row_level=True,  # even a GROUP BY may give single records
        total_rows=selection.total if selection.total > len(selection.rows) else None,
    )


def _single_row(table: Table, language: Language) -> str:
    if len(table.rows) != 1 or table.total_rows or len(table.columns) > _SPELT_OUT:
        return ""
    return "\n".join(
        say(
            "common.labelled",
            language,
            label=name,
            text=shorten(format_cell(value, table.styles.get(name), language), 200),
        )
        for name, value in zip(table.columns, table.rows[0], strict=True)
    )
