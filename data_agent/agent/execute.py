"""Run one task: ask for approval if it reaches outward, then call its tool within the limits."""

import time
from typing import Any

from langgraph.types import interrupt

from data_agent.agent.retries import is_retried, retry
from data_agent.agent.tasks import Task
from data_agent.agent.turn import Approval, Failure, digest
from data_agent.agent.turn_context import Run, Stopped
from data_agent.core.errors import DataAgentError, UnanswerableError
from data_agent.core.results import Outcome, StepResult
from data_agent.language import say
from data_agent.planning.structure import is_finished, read_arguments
from data_agent.tools.registry import Tool, get_tool

_ROWS_PER_TIME_LIMIT = 10_000_000  # a larger table's steps get that many times longer


def execute(run: Run, task_id: str) -> StepResult:
    result = run.inputs.result(task_id)
    if is_finished(result):  # it was saved, but its checkpoint was not
        return result
    task = run.inputs.task(task_id)
    tool = get_tool(task.step.tool)
    if _needs_approval(run, tool, result.args) and not _approved(run, result):
        result = result.model_copy(
            update={"status": "skipped", "error": say("agent.refused", run.turn.language)}
        )
    else:
        result = _call(run, task, tool, result)
    run.record(result)
    return result


def _needs_approval(run: Run, tool: Tool, args: dict[str, Any]) -> bool:
    """Only a look-up whose query or address the user typed in this very request goes ahead unasked."""
    if not tool.outward or not tool.enabled(run.settings):  # a tool that is off says so itself
        return False
    texts = [str(value) for value in args.values() if value and not isinstance(value, int | float)]
    draft = run.turn.dialogue.draft if run.turn.author == "model" and run.turn.dialogue else None
    drafted = draft is not None and any((step.tool, step.args) == (tool.name, args) for step in draft.steps)
    typed = (run.turn.author == "built_in" or drafted) and all(text in run.turn.request for text in texts)
    return tool.sends or not typed


def _approved(run: Run, result: StepResult) -> bool:
    """The turn only shows the question and its answer. The answer itself comes from the checkpoint."""
    asked = Approval(step=result.id, tool=result.tool, args=result.args)
    run.note_approval(asked)
    granted: bool = interrupt({"approve": digest([asked])})
    run.note_approval(asked.model_copy(update={"granted": granted}))
    return granted


def _call(run: Run, task: Task, tool: Tool, result: StepResult) -> StepResult:
    started = time.perf_counter() - result.seconds  # of earlier attempts

    def change(**changes: Any) -> StepResult:
        nonlocal result
        result = result.model_copy(update={"seconds": time.perf_counter() - started, **changes})
        return result

    def attempt() -> Outcome:
        run.record(change(status="running", attempts=result.attempts + 1, error=""))
        arguments = read_arguments(tool.name, result.args)
        context = run.inputs.context(task)
        rows = max((table.rows for table in context.workspace.sources.values()), default=0)
        seconds = run.settings.step_seconds * max(1, rows // _ROWS_PER_TIME_LIMIT)
        return run.within(seconds, lambda: tool.run(arguments, context))

    try:
        if tool.sends and not run.stored.store.claim(f"{run.turn.run}/{task.id}"):
            raise DataAgentError("agent.maybe_sent")
        outcome = attempt()
    except Stopped:
        return change(status="skipped", error=say("agent.stopped", run.turn.language))
    except Exception as error:  # a fault in one tool must not cost the user the other steps
        cause = run.explain(error)
        if not tool.sends and is_retried(run, error):
            run.record(change(status="retrying", error=cause))
            raise retry(run, task.id, tool.name, error) from None
        run.append("failures", Failure(step=task.id, tool=tool.name, error=cause))
        return change(status="failed", error=cause, unanswerable=isinstance(error, UnanswerableError))
    findings = [finding.model_copy(update={"step": task.id}) for finding in outcome.findings]
    return change(status="completed", outcome=outcome.model_copy(update={"findings": findings}))
