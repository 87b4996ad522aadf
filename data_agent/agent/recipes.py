"""Recipes: plans saved to be run on another file, with no planner and no model.

A recipe is untrusted. It is only data, no tool takes a path, and its outward steps wait for approval.
"""

import json
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.agent.index import Lesson, Pin, PinnedReport
from data_agent.agent.store import check_version
from data_agent.agent.turn_context import Listener
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan, Step
from data_agent.core.spec import Spec
from data_agent.language import say
from data_agent.language.text import list_choices
from data_agent.meaning.corrections import corrected, corrections_of
from data_agent.planning.structure import check_plan, describe_problems
from data_agent.reading.load import overrides_of
from data_agent.reading.options import ReadOptions
from data_agent.tables.dataset import ColumnType, Dataset
from data_agent.tables.formulas.expression import expression_columns

MAX_BYTES = 2_000_000
MAX_SECTIONS = 100
_LOAD = "load_dataset"
_READING = ReadOptions.model_fields.keys() - {"corrections"}  # which belong to one table each
_NOT_COLUMNS = {
    "value",
    "values",
    "title",
    "name",
    "function",
    "op",
    "kind",
    "grain",
    "part",
    "unit",
    "table",
}

Columns = dict[str, ColumnType]


class Section(Spec):
    plan: Plan
    note: str = ""


class Recipe(Spec):
    version: Literal[1] = 1
    title: str = ""
    pinned: bool = False  # the sections make one report
    sections: list[Section] = Field(min_length=1, max_length=MAX_SECTIONS)
    tables: dict[str, Columns] = {}  # the columns that the plans rely on, by table
    reading: ReadOptions = ReadOptions()
    lessons: dict[str, Lesson] = {}  # corrections and taught words, by table

    def to_json(self) -> bytes:
        document = {"version": self.version, **self.written()}
        return json.dumps(document, ensure_ascii=False, indent=2).encode() + b"\n"


def make_recipe(conversation: Conversation, turn_id: str | None = None) -> Recipe:
    """The recipe of one answer, or else of the pinned report."""
    chosen = [(turn_id, "")] if turn_id else [(pin.turn, pin.note) for pin in conversation.pins]
    tables: dict[str, Columns] = {}
    lessons: dict[str, Lesson] = {}
    sections = []
    overrides: dict[str, Any] = {}
    for analysis, note in ((conversation.turn(chosen_id), note) for chosen_id, note in chosen):
        if analysis.plan is None or not analysis.plan.steps:
            continue
        used = set(_columns_used(analysis))
        steps = []
        for step in analysis.plan.steps:
            if step.tool == _LOAD:
                table = _table_opened(step, analysis)
                needed = {column.name: column.type for column in table.columns if column.name in used}
                tables.setdefault(table.name, {}).update(needed)
                overrides = overrides_of(table) | overrides
                lessons[table.name] = conversation.lesson(table)
                step = _loading(step, table.name)
            steps.append(step)
        sections.append(
            Section(
                plan=analysis.plan.model_copy(update={"steps": steps, "reply": "", "closing": ""}), note=note
            )
        )
    if not sections:
        raise DataAgentError("storage.no_recipe")
    return Recipe(
        title="" if turn_id else conversation.report_title,
        pinned=turn_id is None,
        sections=sections,
        tables=tables,
        lessons={name: lesson for name, lesson in lessons.items() if lesson != Lesson()},
        reading=ReadOptions(**{name: overrides[name] for name in overrides.keys() & _READING}),
    )


def read_recipe(source: bytes | str | PathLike[str]) -> Recipe:
    """A recipe from its bytes or its path. A bare Plan is one too."""
    name = "recipe" if isinstance(source, bytes) else Path(source).name
    try:
        if not isinstance(source, bytes):
            with Path(source).open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        if len(source) > MAX_BYTES:
            raise DataAgentError("storage.bad_recipe", name=name, problems=f"> {MAX_BYTES:,} bytes")
        document = json.loads(source)
        # Python's reader lets in NaN and half a surrogate pair, which could be neither saved nor printed.
        json.dumps(document, ensure_ascii=False, allow_nan=False).encode()
        check_version(document, name)
        if isinstance(document, dict) and "steps" in document:
            return Recipe(sections=[Section(plan=Plan.model_validate(document))])
        return Recipe.model_validate(document)
    except OSError as error:
        raise DataAgentError("storage.no_file", name=name, cause=error.strerror) from error
    except (ValueError, RecursionError) as error:
        problems = describe_problems(error) if isinstance(error, ValidationError) else str(error)
        raise DataAgentError("storage.bad_recipe", name=name, problems=problems) from error


def reading_overrides(recipe: Recipe) -> dict[str, Any]:
    return recipe.reading.model_dump(exclude_defaults=True)


def _match_tables(
    recipe: Recipe, conversation: Conversation, added: Sequence[Dataset] = ()
) -> dict[str, str]:
    """For each of the recipe's tables, the one to run on. Raises, naming each column that does not fit."""
    loads = [step for section in recipe.sections for step in section.plan.steps if step.tool == _LOAD]
    wanted: dict[str, Columns] = {str(step.args.get("table") or ""): {} for step in loads} | recipe.tables
    newest = {table.name: table for table in added}
    free = newest | conversation.sources | newest
    names: dict[str, str] = {}
    for old, columns in wanted.items():
        if not free:
            raise DataAgentError("storage.too_few_tables", count=len(wanted), names=", ".join(wanted))
        # One table is always the newest: last month's file may still be loaded, under the recipe's own name.
        candidates = list(free)[: max(len(wanted) - len(names), 1)]
        names[old] = min(candidates, key=lambda name: (len(_misfits(columns, free[name], "en")), name != old))
        table = free.pop(names[old])
        if _misfits(columns, table, "en"):
            problems = {language: " ".join(_misfits(columns, table, language)) for language in ("en", "zh")}
            choices = list_choices(table.names)
            raise DataAgentError("storage.misfit", table=table.name, choices=choices, **problems)
        if old in recipe.lessons:
            corrected(table, corrections_of(table).then(recipe.lessons[old].corrections))  # to check them
    return names


def fit_recipe(recipe: Recipe, conversation: Conversation, added: Sequence[Dataset] = ()) -> list[Plan]:
    """The plans, pointed at the tables that are open or to be `added`."""
    names = _match_tables(recipe, conversation, added)
    plans = []
    for section in recipe.sections:
        steps = [
            _loading(step, names[str(step.args.get("table") or "")]) if step.tool == _LOAD else step
            for step in section.plan.steps
        ]
        # Only tools may speak in an answer: a recipe's own words could hold any number.
        plans.append(
            section.plan.model_copy(update={"steps": steps, "reply": "", "closing": "", "terms": {}})
        )
        check_plan(plans[-1], conversation.settings.max_steps)
    return plans


def replay(
    recipe: Recipe, conversation: Conversation, on_event: Listener | None = None, *, source: Any = None
) -> list[Analysis]:
    """Check the whole recipe against the conversation's newest tables, then run it there.

    A `source` is first added beside those tables, and only if the recipe fits it.
    """
    if source is not None:
        tables = conversation.read(source, **reading_overrides(recipe))
        fit_recipe(recipe, conversation, tables)
        conversation.add(tables, alike="apart")
    plans = fit_recipe(recipe, conversation)
    for old, name in _match_tables(recipe, conversation).items():
        if taught := recipe.lessons.get(old):
            own = conversation.lesson(name)
            corrections = own.corrections.then(taught.corrections)
            conversation.learn(Lesson(corrections=corrections, terms=own.terms | taught.terms), name)
    analyses = [conversation.run(plan, author="recipe", on_event=on_event) for plan in plans]
    if recipe.pinned:
        sections = zip(analyses, recipe.sections, strict=True)
        pins = [Pin(turn=analysis.id, note=section.note) for analysis, section in sections]
        conversation.replace_report(PinnedReport(title=recipe.title.strip(), pins=pins))
    return analyses


def _loading(step: Step, table: str) -> Step:
    kept = {name: value for name, value in step.args.items() if name not in ("sample", "rows")}
    return step.model_copy(update={"args": kept | {"table": table}})


def _table_opened(step: Step, analysis: Analysis) -> Dataset:
    if (step.args.get("sample") or step.args.get("rows")) and (table := analysis.dataset(step.id)):
        return table.original
    return analysis.workspace.source(step.args.get("table"))


def _columns_used(analysis: Analysis) -> Iterator[str]:
    """Those the plan names, and those its tools chose: another file must not quietly get other ones."""
    for step in analysis.plan.steps if analysis.plan else ():
        yield from _names_in([step.args, step.for_each])
    for chart in analysis.charts:
        yield from chart.columns
    if analysis.table:
        yield from analysis.table.sources.values()


def _names_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            if key == "expression" and isinstance(item, str):
                yield from expression_columns(item)
            elif key not in _NOT_COLUMNS:
                yield from _names_in(item)
    elif isinstance(value, Sequence):
        for item in value:
            yield from _names_in(item)


def _misfits(columns: Columns, table: Dataset, language: Any) -> list[str]:
    types = {column.name: column.type for column in table.columns}
    problems = []
    for name, wanted in columns.items():
        if name not in types:
            problems.append(say("storage.column_missing", language, name=name))
        elif types[name] != wanted and {types[name], wanted} != {"integer", "number"}:
            was, now = (say(f"storage.type_{kind}", language) for kind in (wanted, types[name]))
            problems.append(say("storage.column_retyped", language, name=name, was=was, now=now))
    return problems
