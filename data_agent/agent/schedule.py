"""Decide which tasks run next, and settle those that never will."""

from collections.abc import Iterator
from typing import Any

from data_agent.agent.branches import branch_values, merge_branches
from data_agent.agent.tasks import Task, branch_tasks
from data_agent.agent.turn import Failure
from data_agent.agent.turn_context import Run
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan, Step
from data_agent.core.results import Outcome, StepResult
from data_agent.language import say
from data_agent.planning.structure import dependencies, is_finished
from data_agent.tools.registry import get_tool


def adopt(run: Run, plan: Plan) -> None:
    """Make `plan` the turn's, listing its new steps as pending."""
    new = [
        StepResult(id=step.id, tool=step.tool, args=step.args)
        for step in plan.steps
        if run.turn.result(step.id) is None
    ]
    run.update(plan=plan, language=plan.language, steps=[*run.turn.steps, *new])
    run.save()
    run.emit("plan")


def skip_rest(run: Run, reason: str) -> None:
    run.append("notices", reason)
    for result in run.turn.steps:
        if not is_finished(result):
            run.record(result.model_copy(update={"status": "skipped", "error": reason}))


def ready_tasks(run: Run) -> list[Task]:
    """The tasks whose inputs are all there. Skipping one step can settle others, hence the loop."""
    while True:
        finished = sum(map(is_finished, run.turn.steps))
        ready = [task for step in run.inputs.plan.steps for task in _ready_in(run, step)]
        if finished == sum(map(is_finished, run.turn.steps)):
            return _charts_first(ready) if run.is_watched else ready


def _charts_first(ready: list[Task]) -> list[Task]:
    """A chart takes three times as long beside an analysis, which then finds many of its scans done."""
    is_drawing = any(task.step.tool == "generate_visualization" for task in ready)
    return [task for task in ready if not (is_drawing and task.step.tool == "statistical_analysis")]


def _ready_in(run: Run, step: Step) -> Iterator[Task]:
    inputs = run.inputs
    if is_finished(inputs.result(step.id)):
        return
    if not all(is_finished(inputs.result(need)) for need in dependencies(step)):
        return
    if step.id not in run.turn.branches:
        task = Task(step.id, step)
        if not _prepare(run, task):
            return
        if step.for_each is None:
            yield task
            return
    waiting = [task for task in branch_tasks(run.turn, step) if not is_finished(run.inputs.result(task.id))]
    yield from (task for task in waiting if _prepare(run, task))
    if not waiting:
        run.record(merge_branches(step, run.turn))


def _prepare(run: Run, task: Task) -> bool:
    """Fill in the task's arguments or its branches. If it is not to run, record why."""
    inputs, step = run.inputs, task.step
    result = inputs.result(task.id)

    def settle(**changes: Any) -> bool:
        run.record(result.model_copy(update=changes))
        return False

    # A step skipped by its own condition has an outcome, and passes its table on; but has nothing to send.
    for need in (inputs.result(step_id, task.branch) for step_id in dependencies(step)):
        nothing_to_send = need.status == "skipped" and get_tool(step.tool).sends
        if need.outcome is None or nothing_to_send:
            return settle(status="skipped", error=say("agent.blocked", run.turn.language, step=need.id))
    try:
        if step.for_each and task.branch is None:
            _branch(run, step)
        elif reason := inputs.unmet_condition(task):
            outcome = Outcome(summary=reason, answer=reason)
            return settle(status="skipped", error=reason, outcome=outcome)
        elif (args := inputs.arguments(task)) != result.args:
            run.record(result.model_copy(update={"args": args}))
    except DataAgentError as error:
        run.append("failures", Failure(step=task.id, tool=step.tool, error=run.explain(error)))
        return settle(status="failed", error=run.explain(error))
    return True


def _branch(run: Run, step: Step) -> None:
    values = branch_values(step, run.inputs)
    if len(run.turn.steps) + len(values) > run.settings.max_steps:
        raise DataAgentError("agent.step_limit", limit=run.settings.max_steps)
    whole = run.inputs.result(step.id)
    run.update(branches={**run.turn.branches, step.id: values})
    runs = [whole.model_copy(update={"id": task.id}) for task in branch_tasks(run.turn, step)]
    after = run.turn.steps.index(whole) + 1
    run.update(steps=[*run.turn.steps[:after], *runs, *run.turn.steps[after:]])
    run.emit("plan")
    run.record(whole.model_copy(update={"status": "running"}))
