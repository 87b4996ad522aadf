"""Open the table to work on. No argument names a path, since recipes come from anywhere."""

from collections.abc import Iterator
from functools import lru_cache

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from data_agent.core.errors import DataAgentError
from data_agent.core.results import Outcome, Table
from data_agent.core.spec import Spec
from data_agent.glossary.headers import read_header
from data_agent.language import Language, say
from data_agent.meaning.corrections import Corrections, corrected, corrections_of
from data_agent.reading.decisions import TableReading
from data_agent.reading.explain import alterations
from data_agent.reading.load import load, load_pasted
from data_agent.reading.reshape.unpivot import unpivot
from data_agent.reading.samples import Sample, load_sample
from data_agent.tables.dataset import ColumnType, Dataset, Role
from data_agent.tables.profile import profile
from data_agent.tools.context import ToolContext

_MOST_ALTERATIONS = 4


class Arguments(Spec):
    """Open a loaded table, a bundled sample or pasted rows, and describe its columns."""

    table: str | None = Field(None, description="The name of a loaded table; the first by default.")
    sample: Sample | None = Field(None, description="A bundled sample to open instead.")
    rows: str | None = Field(None, description="Pasted CSV, tab-separated or JSON rows to open instead.")
    unpivot: bool = Field(False, description="Turn periods laid out as columns into rows.")
    types: dict[str, ColumnType] = Field({}, description="Column types to use, by column name.")
    roles: dict[str, Role] = Field({}, description="Column roles to use, by column name.")
    card: SkipJsonSchema[Corrections | None] = None  # a model's proposals, which the user's own outrank


def run(args: Arguments, context: ToolContext) -> Outcome:
    dataset, language = _open(args, context), context.language
    source, reading = dataset.source, TableReading.of(dataset)
    size = {"name": dataset.name, "count": f"{dataset.rows:,}", "columns": f"{len(dataset.columns):,}"}
    notes = [say("reading.sample", language, name=source.sample)] if source.sample else []
    altered = alterations(source)
    # Dates and labels can shape an answer that does not name them: a last balance, a currency.
    figures = [c.name for c in dataset.columns if c.is_numeric or c.type == "boolean" or c.role == "measure"]
    notes += [message.render(language) for message in (*source.doubts, *altered[:_MOST_ALTERATIONS])]
    empty = {say("reading.empty_amount", language, column=name): [name] for name in _empty_amounts(dataset)}
    notes += list(empty)[:_MOST_ALTERATIONS]
    if len(altered) > _MOST_ALTERATIONS:
        notes.append(say("reading.more_alterations", language, count=len(altered) - _MOST_ALTERATIONS))
    return Outcome(
        summary=say("reading.summary", language, **size),
        answer=say("reading.answer", language, **size),
        table=_overview(dataset, language),
        details=list(_details(reading, language)),
        notes=notes,
        note_columns=empty
        | {
            message.render(language): [name]
            for message in (*source.doubts, *altered)
            if (name := message.values.get("column", message.values.get("columns"))) in figures
            and message.key != "reading.doubt_slipped"
        },
        methods=[message.render(language) for message in source.assumptions],
        facts={
            "name": dataset.name,
            "rows": dataset.rows,
            "columns": len(dataset.columns),
            "sample": source.sample,
        },
        dataset=context.workspace.keep(dataset),
    )


def _empty_amounts(dataset: Dataset) -> list[str]:
    """Columns that are named as a figure and hold nothing."""
    facts = profile(dataset)
    return [name for name in dataset.names if not facts[name].present and read_header(name).measure]


def _open(args: Arguments, context: ToolContext) -> Dataset:
    if sum(choice is not None for choice in (args.table, args.sample, args.rows)) > 1:
        raise DataAgentError("reading.one_source")
    if args.rows is not None:
        dataset = _pasted(args.rows)
    else:
        dataset = load_sample(args.sample) if args.sample else context.workspace.source(args.table)
    if args.types or args.roles:
        as_read, overrides = dataset, args.model_dump(include={"types", "roles"})
        dataset = as_read.memo(("overridden", repr(overrides)), lambda: load(as_read, **overrides))
    if args.card:
        table, fixes = dataset, args.card.then(corrections_of(dataset))
        dataset = table.memo(("corrected", fixes.model_dump_json()), lambda: corrected(table, fixes))
    return unpivot(dataset) if args.unpivot else dataset


@lru_cache(maxsize=8)
def _pasted(rows: str) -> Dataset:
    """The same table for each follow-up, so that its cleaning is not repeated."""
    return load_pasted(rows)


def _headings(language: Language, *keys: str) -> list[str]:
    return [say(f"reading.heading_{key}", language) for key in keys]


def _overview(dataset: Dataset, language: Language) -> Table:
    facts = profile(dataset)
    return Table(
        title=say("reading.title_columns", language),
        columns=_headings(language, "column", "type", "role", "missing", "distinct"),
        rows=[
            [
                column.name,
                say(f"reading.type_{column.type}", language),
                say(f"reading.role_{column.role}", language),
                found.missing,
                found.distinct if found.distinct_is_exact else f"{found.distinct:,}+",
            ]
            for column, found in zip(dataset.columns, facts.values(), strict=True)
        ],
    )


def _details(reading: TableReading, language: Language) -> Iterator[Table]:
    """These quote the file, so they count as row-level for privacy."""
    aside = [
        [row, say(f"reading.kind_{rows.kind}", language), text]
        for rows in reading.set_aside
        for row, text in zip(rows.rows, rows.texts, strict=False)
    ]
    if aside:
        columns = _headings(language, "row", "kind", "text")
        title = say("reading.title_aside", language)
        yield Table(
            title=title, columns=columns, rows=sorted(aside), styles={columns[0]: "label"}, row_level=True
        )
    strays = [
        [column.name, text, count]
        for column in reading.columns
        if column.strays
        for text, count in column.strays.texts.items()
    ]
    if strays:
        title = say("reading.title_strays", language)
        yield Table(
            title=title, columns=_headings(language, "column", "text", "cells"), rows=strays, row_level=True
        )
