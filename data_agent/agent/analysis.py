"""An Analysis: the answer to one request, as callers see it."""

import json
import shutil
import threading
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal, get_args

from data_agent.agent.store import replace_file
from data_agent.agent.stored_workspace import StoredWorkspace
from data_agent.agent.tasks import Inputs
from data_agent.agent.turn import Approval, State, Turn, answer_ids
from data_agent.core.chart import Chart
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import USUAL_TOOLS, Plan
from data_agent.core.results import FileRef, Finding, Kpi, Outcome, StepResult, Table
from data_agent.core.settings import Settings
from data_agent.language import say
from data_agent.language.text import distinct
from data_agent.planning.structure import read_arguments
from data_agent.report.material import Material
from data_agent.report.write import Format
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import in_one_row, plain
from data_agent.tables.workspace import Workspace
from data_agent.tools.context import ToolContext
from data_agent.tools.registry import get_tool

REPORT_FORMATS: tuple[str, ...] = get_args(Format)


class Analysis:
    """A live view: while the request runs, each property gives what is known so far."""

    def __init__(self, turn: Turn, stored: StoredWorkspace, settings: Settings) -> None:
        self.turn = turn
        self.streamed = ""  # a model's reply so far
        self.queued = False  # it waits for an earlier request to end
        self.idle = threading.Event()
        self.idle.set()
        self._stored = stored
        self._settings = settings

    def __repr__(self) -> str:
        return f"<Analysis {self.state}: {self.answer[:200]}>"

    def __str__(self) -> str:
        return self.answer

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the run ends or needs the user. False if the time ran out first."""
        return self.idle.wait(timeout)

    @cached_property
    def workspace(self) -> Workspace:
        return self._stored.workspace(self.turn.sources)

    @property
    def id(self) -> str:
        return self.turn.id

    @property
    def request(self) -> str:
        return self.turn.request or self.heading

    @property
    def heading(self) -> str:
        """What a report calls this answer: what was computed, unless the user gave it a heading."""
        return self.material.heading or self.turn.request

    @property
    def material(self) -> Material:
        """The results as a report sorts them."""
        return Material(self.plan or Plan(), self.results)

    @property
    def state(self) -> State:
        return self.turn.state

    @property
    def status(self) -> Literal["answered", "needs_clarification", "failed"]:
        if self.state in ("needs_clarification", "awaiting_review", "awaiting_approval"):
            return "needs_clarification"
        return "answered" if self.state == "answered" else "failed"

    @property
    def plan(self) -> Plan | None:
        return self.turn.plan

    @property
    def steps(self) -> list[StepResult]:
        return self.turn.steps

    @property
    def results(self) -> list[StepResult]:
        """One for each step of the plan: the runs of a `for_each` step are merged."""
        planned = {step.id for step in self.plan.steps} if self.plan else set()
        return [result for result in self.steps if result.id in planned]

    @property
    def approvals(self) -> list[Approval]:
        """The outward steps that wait for a decision."""
        waiting = self.state == "awaiting_approval"
        return [approval for approval in self.turn.approvals if waiting and approval.granted is None]

    @property
    def _outcomes(self) -> list[Outcome]:
        return [result.outcome for result in self.results if result.outcome]

    @property
    def answering(self) -> list[Outcome]:
        """The outcomes that the reply is made from."""
        results = map(self.turn.result, answer_ids(self.plan or Plan()))
        return [result.outcome for result in results if result and result.outcome]

    @property
    def text(self) -> str:
        """The reply without its notes."""
        turn = self.turn
        opening, closing = (self.plan.reply, self.plan.closing) if self.plan else ("", "")
        answers = [outcome.answer for outcome in self.answering]
        if not any(answers) and not opening:
            answers = [outcome.summary for outcome in self.answering]
        answers += [closing] if answers else []
        problems = [
            say("agent.step_failed", turn.language, tool=result.tool, cause=result.error)
            for result in self.results
            if result.status == "failed"
        ]
        questions = [approval.question(turn.language) for approval in self.approvals]
        if self.state in ("awaiting_review", "interrupted"):
            questions.append(say(f"agent.{self.state}", turn.language))
        return "\n\n".join(
            distinct([opening, *([turn.reply] if turn.reply else answers), *problems, *questions])
        )

    @property
    def notes(self) -> list[str]:
        refused = [
            say("agent.not_approved", self.turn.language, tool=approval.tool)
            for approval in self.turn.approvals
            if approval.granted is False
        ]
        notes = [
            note
            for outcome in self._outcomes
            for note in outcome.notes
            if self._bears_on_answer(outcome.note_columns.get(note))
        ]
        text = self.text
        return [note for note in distinct([*notes, *refused, *self.turn.notices]) if note not in text]

    def _bears_on_answer(self, columns: list[str] | None) -> bool:
        """Not if the answer is plain aggregates, and no step names any of the columns."""
        asked = [step for step in self.steps if step.tool not in USUAL_TOOLS]
        queries = [step.args.get("query") if step.tool == "query" else None for step in asked]
        if not (columns and asked and all(isinstance(one, dict) and one.get("measures") for one in queries)):
            return True
        named = json.dumps([step.args for step in self.steps], ensure_ascii=False, default=str)
        return any(json.dumps(name, ensure_ascii=False)[1:-1] in named for name in columns)

    @property
    def answer(self) -> str:
        return "\n\n".join(distinct([self.text, "\n".join(self.notes)]))

    @property
    def understood_as(self) -> str:
        asked = self.plan.answer_from if self.plan else []
        # The default cleaning comes before every answer, and so says nothing about this request.
        own = [r for r in self.results if r.tool != "clean_data" or r.args or r.id in asked or not asked]
        return "\n".join(distinct(result.outcome.understood_as for result in own if result.outcome))

    @property
    def table(self) -> Table | None:
        """The first answer's, or one row of them all where several short things were asked for."""
        tables = [outcome.table for outcome in self.answering if outcome.table]
        figures = [outcome.table for outcome in self.answering if outcome.table and not outcome.dataset]
        return in_one_row(figures) or next(iter(tables), None)

    @property
    def findings(self) -> list[Finding]:
        found = {finding.text: finding for outcome in self._outcomes for finding in outcome.findings}
        ranked = sorted(found.values(), key=lambda finding: (finding.kind != "summary", -finding.weight))
        # Repeated rows bear on every total, so even a few of them make the first ten.
        repeats = next((finding for finding in ranked if finding.facts.get("repeated_rows")), None)
        if repeats and repeats in ranked[10:]:
            ranked.remove(repeats)
            ranked.insert(9, repeats)
        return ranked

    @property
    def charts(self) -> list[Chart]:
        charts: list[Chart] = []
        own = [chart for outcome in (*self.answering, *self._outcomes) for chart in outcome.charts]
        for chart in (*own, *(finding.chart for finding in self.findings)):
            if chart and chart not in charts:
                charts.append(chart)
        return charts

    @property
    def kpis(self) -> list[Kpi]:
        return next((outcome.kpis for outcome in (*self.answering, *self._outcomes) if outcome.kpis), [])

    @property
    def choices(self) -> list[str]:
        """Whole requests to offer: answers to a question back, or other readings."""
        return distinct(
            [*self.turn.choices, *(choice for outcome in self._outcomes for choice in outcome.choices)]
        )

    @property
    def files(self) -> list[FileRef]:
        return [file for outcome in self._outcomes for file in outcome.files]

    def file(self, file: FileRef) -> bytes:
        return self._stored.files[file.id]

    def dataset(self, step_id: str | None = None) -> Dataset | None:
        """The table that a step made or worked on; by default, the one behind the answer."""
        inputs = Inputs(self.turn, self.workspace, self._settings)
        finished = [result.id for result in reversed(self.results) if result.outcome]
        step_ids = [step_id] if step_id else [*inputs.plan.answer_from, *finished]
        return next(filter(None, map(inputs.table_after, step_ids)), None)

    def report(self, format: str = "pdf") -> bytes:
        """The report that the run wrote in this format, or else one made now from its results."""
        made = [file for file in self.files if file.name.endswith(f".{format}")]
        # A model words its summary after the run has written the report. An edit discards its reply.
        commentary = self.turn.dialogue.commentary if self.turn.dialogue and self.turn.reply else ""
        if len(made) == 1 and not ((self.turn.redrawn or commentary) and format in REPORT_FORMATS):
            return self.file(made[0])
        check_report_format(format)
        results = [result for result in self.results if result.tool != "export_report"]
        if self.plan is None or (dataset := self.dataset()) is None:
            raise DataAgentError("agent.nothing_to_report")
        asked = next((step.args for step in self.plan.steps if step.tool == "export_report"), {})
        scratch = Workspace(self.workspace.sources, self.workspace.datasets)
        context = ToolContext(
            scratch, self.turn.language, (dataset,), tuple(results), self.plan, self._settings, commentary
        )
        outcome = get_tool("export_report").run(
            read_arguments("export_report", asked | {"format": format}), context
        )
        return scratch.files[outcome.files[0].id]

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the report as .pdf, .html or .docx, or a data file that the request asked for."""
        return write_file(path, self.report(format_of(path)))

    def to_dict(self) -> dict[str, Any]:
        table, dialogue = self.table, self.turn.dialogue
        shown = {"columns", "rows"} | ({"total_rows"} if table and table.total_rows else set())
        return plain(
            {
                "status": self.status,
                "answer": self.answer,
                "understood_as": self.understood_as,
                "table": table and table.model_dump(include=shown),
                "charts": [
                    chart.model_dump(include={"kind", "title", "columns", "aggregate"})
                    for chart in self.charts
                ],
                "findings": [
                    finding.model_dump(include={"kind", "text", "step", "facts", "recommendation"})
                    for finding in self.findings
                ],
                "steps": [
                    {**result.model_dump(exclude={"outcome", "error"}), "summary": result.summary}
                    for result in self.steps
                ],
                "kpis": [kpi.model_dump() for kpi in self.kpis],
                "notes": self.notes,
                "choices": self.choices,
                "files": [file.name for file in self.files],
                "approvals": [approval.model_dump(exclude={"granted"}) for approval in self.approvals],
                "language": self.turn.language,
                "planner": self.turn.author,
                "tokens": dialogue and {"input": dialogue.input_tokens, "output": dialogue.output_tokens},
            }
        )


def check_report_format(format: str) -> None:
    if format not in REPORT_FORMATS:
        raise DataAgentError("agent.report_format", suffix=format)


def write_file(path: str | PathLike[str], content: bytes) -> Path:
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():  # a pipe or a device
            target.write_bytes(content)
        else:
            replace_file(target.resolve(), lambda file: file.write(content), partial(_draft_of, target))
    except OSError as error:
        raise DataAgentError("agent.cannot_write", path=str(path), cause=error.strerror) from error
    return target


def _draft_of(target: Path, draft: Path) -> IO[bytes]:
    """With the permissions of the file that it is to replace."""
    if target.exists():
        target.open("ab").close()  # renaming would pass over a file that is read-only or locked
        draft.touch(0o600, exist_ok=False)
        shutil.copymode(target, draft)
    return draft.open("wb")


def format_of(path: str | PathLike[str]) -> str:
    return Path(path).suffix.lower().lstrip(".")
