"""`for_each`: the values to run on, and one outcome from the runs."""

from collections import defaultdict
from pathlib import PurePath

from data_agent.agent.tasks import Inputs, Task, branch_tasks
from data_agent.agent.turn import Turn
from data_agent.core.chart import Chart
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Step
from data_agent.core.results import FileRef, Finding, Outcome, StepResult
from data_agent.language import Language, join_words, say
from data_agent.language.text import distinct, slug
from data_agent.tables.output import plain, stack_tables
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Group, Measure, Value


def branch_values(step: Step, inputs: Inputs) -> list[Value | None]:
    """Every value of the step's column. Rows with none are a branch too, so that the parts add up."""
    table = inputs.context(Task(step.id, step)).dataset
    column = table.column(step.for_each or "").name
    values = aggregate(table, [Group(column=column)], [Measure(name=f"{column} rows")])[column]
    if len(values) > (limit := inputs.settings.max_branches):
        raise DataAgentError("agent.too_many_branches", column=column, count=f"{len(values):,}", limit=limit)
    if values.empty:
        raise DataAgentError("agent.no_branches", column=column)
    return sorted((plain(value) for value in values), key=lambda value: (value is None, value))


def merge_branches(step: Step, turn: Turn) -> StepResult:
    """The step's own result: its runs' answers, tables, charts and files, each marked with its value."""
    runs = [
        (task.branch.label(turn), result)
        for task in branch_tasks(turn, step)
        if task.branch and (result := turn.result(task.id))
    ]
    merged = StepResult(
        id=step.id, tool=step.tool, args=step.args, seconds=sum(run.seconds for _, run in runs)
    )
    outcomes = [(label, run.outcome) for label, run in runs if run.outcome]
    if not outcomes:
        return merged.model_copy(update={"status": "failed", "error": runs[0][1].error})
    language, column = turn.language, step.for_each or ""
    marked = [_marked(part, label, column, language) for label, part in outcomes]
    summary = say("agent.for_each", language, column=column, count=len(runs))
    # Each run's table is named after its value, which the merged wording leaves out.
    readings = distinct(part.understood_as.replace(f" ({label})", "") for label, part in outcomes)
    tables = [([label], part.table) for label, part in outcomes if part.table]
    outcome = Outcome(
        summary=summary,
        answer=_answer(runs, language),
        understood_as=_mark(summary, " / ".join(readings), language),
        table=stack_tables([column], tables) if tables else None,
        charts=[chart for part in marked for chart in part.charts],
        findings=[finding for part in marked for finding in part.findings],
        notes=_notes(outcomes, language),
        methods=distinct(method for part in marked for method in part.methods),
        files=[file for part in marked for file in part.files],
    )
    return merged.model_copy(update={"status": "completed", "outcome": outcome})


def _answer(runs: list[tuple[str, StepResult]], language: Language) -> str:
    """Runs that say the same thing say it once."""
    answers: dict[str, list[str]] = defaultdict(list)
    for label, run in runs:
        answers[(run.outcome and run.outcome.answer) or run.summary].append(label)
    between = "\n\n" if any("\n" in answer for answer in answers) else "\n"
    return between.join(
        _mark(join_words(labels, language), text, language) for text, labels in answers.items()
    )


def _notes(outcomes: list[tuple[str, Outcome]], language: Language) -> list[str]:
    shared = [note for note in outcomes[0][1].notes if all(note in part.notes for _, part in outcomes)]
    own = ((label, note) for label, part in outcomes for note in part.notes if note not in shared)
    return [*shared, *(_mark(label, note, language) for label, note in own)]


def _marked(outcome: Outcome, label: str, column: str, language: Language) -> Outcome:
    def mark_chart(chart: Chart) -> Chart:
        return chart.model_copy(update={"title": _mark(label, chart.title, language)})

    def mark_finding(finding: Finding) -> Finding:
        changes = {
            "text": _mark(label, finding.text, language),
            "chart": finding.chart and mark_chart(finding.chart),
            "facts": {**finding.facts, "for_each": {column: label}},
        }
        return finding.model_copy(update=changes)

    changes = {
        "charts": list(map(mark_chart, outcome.charts)),
        "findings": list(map(mark_finding, outcome.findings)),
        "files": [_mark_file(label, file) for file in outcome.files],
    }
    return outcome.model_copy(update=changes)


def _mark(label: str, text: str, language: Language) -> str:
    return say("common.labelled", language, label=label, text=text) if text else ""


def _mark_file(label: str, file: FileRef) -> FileRef:
    name = PurePath(file.name)
    mark = slug(label)
    return file if mark in name.stem else file.model_copy(update={"name": f"{name.stem}-{mark}{name.suffix}"})
