"""The planner's part of the loop: get a plan, hand out its steps, and see the turn to its end."""

from collections.abc import Sequence

from langgraph.types import interrupt

from data_agent.agent.run import Run, Stopped
from data_agent.agent.schedule import adopt, ready_tasks, skip_rest
from data_agent.agent.tasks import Task
from data_agent.agent.turn import State, Turn
from data_agent.core.plan import Clarification, Plan
from data_agent.language import say
from data_agent.planning.builtin import plan_request
from data_agent.planning.context import PlanningContext
from data_agent.planning.structure import check_plan, last_steps


def next_tasks(run: Run) -> list[Task]:
    """What to run now. With nothing left to run, the turn is given its final state."""
    turn, language = run.turn, run.turn.language
    try:
        if run.stopped:
            raise Stopped
        if turn.plan is None:
            _use_built_in(run)
        if run.turn.state != "running":
            return []
        failed = [result for result in run.turn.steps if result.status == "failed"]
        if len(failed) >= run.settings.max_errors:
            skip_rest(run, say("agent.error_limit", language, count=len(failed)))
            run.update(state="failed")
            return []
        if run.turn.review and run.turn.reviewed < len(run.inputs.plan.steps):
            interrupt({"review": len(run.inputs.plan.steps)})
        tasks = ready_tasks(run)
    except Stopped:
        skip_rest(run, say("agent.stopped", language))
        run.update(state="stopped")
        return []
    if not tasks:
        run.update(state=_verdict(run))
    return tasks


def planning_context(run: Run) -> PlanningContext:
    answered = [turn.plan for turn in run.history if turn.plan and turn.state == "answered"]
    terms = {term: meaning for plan in answered for term, meaning in plan.terms.items()}
    return PlanningContext(run.analysis.workspace, _previous_plan(run.history, run.turn), terms)


def _previous_plan(history: Sequence[Turn], turn: Turn) -> Plan | None:
    """The plan that a follow-up changes: the last one on data, unless another file has since been added."""
    for earlier in reversed(history):
        if earlier.state == "answered" and any(
            step.outcome and step.outcome.dataset for step in earlier.steps
        ):
            same_table = list(earlier.sources)[:1] == list(turn.sources)[:1]
            return earlier.plan if same_table else None
    return None


def _use_built_in(run: Run) -> None:
    context = planning_context(run)
    draft = run.within(run.settings.step_seconds, lambda: plan_request(run.turn.request, context))
    if isinstance(draft, Clarification):
        run.update(
            state="needs_clarification", reply=draft.reason, choices=draft.choices, language=draft.language
        )
    else:
        check_plan(draft, run.settings.max_steps)
        adopt(run, draft)


def _verdict(run: Run) -> State:
    """Answered, unless a step that the reply or a file was to come from has broken down."""
    plan = run.inputs.plan
    refused = any(approval.granted is False for approval in run.turn.approvals)
    wanted = [run.inputs.result(step_id) for step_id in plan.answer_from or last_steps(plan)]
    broken = any(result.status == "failed" or (result.outcome is None and not refused) for result in wanted)
    return "failed" if broken else "answered"
