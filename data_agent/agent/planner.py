"""The planner node's work: get a plan, hand out its steps, and see the turn to its end."""

from collections.abc import Sequence

from data_agent.agent.edits import edited
from data_agent.agent.retries import is_retried, retry
from data_agent.agent.schedule import adopt, ready_tasks, skip_rest
from data_agent.agent.tasks import Task
from data_agent.agent.turn import State, Turn, answer_ids, digest, step_of
from data_agent.agent.turn_context import Run, Stopped
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Clarification, Plan
from data_agent.core.results import StepResult
from data_agent.language import say
from data_agent.planning.builtin import plan_request
from data_agent.planning.context import PlanningContext
from data_agent.planning.structure import check_plan, is_finished
from data_agent.planning.suggestions import suggest
from data_agent.tools.registry import get_tool


def plan_to_review(run: Run) -> str | None:
    """The digest of a plan that has steps to run, if the user has asked to see such plans first."""
    turn = run.turn
    if turn.review and turn.plan and not run.stopped and not all(map(is_finished, run.analysis.results)):
        return digest(turn.plan.steps)
    return None


def advance(run: Run) -> list[Task]:
    """Take the turn one move on, and give what is to run now. At its end it is given its final state."""
    try:
        return _advance(run) if run.turn.state == "running" else []
    except Stopped:
        skip_rest(run, say("agent.stopped", run.turn.language))
        run.update(state="stopped")
        return []


def _advance(run: Run) -> list[Task]:
    turn, results = run.turn, run.analysis.results
    model_leads = turn.dialogue is not None and not turn.dialogue.finished
    failed = sum(result.status == "failed" for result in results)
    if run.stopped:
        raise Stopped
    if turn.plan is None:
        _start(run)
    elif not model_leads and all(map(is_finished, results)):
        _conclude(run)
    elif all(map(is_finished, results)):
        _consult_model(run)
    elif failed >= run.settings.max_errors and not model_leads:
        skip_rest(run, say("agent.error_limit", turn.language, count=failed))
        run.update(state="failed")
    else:
        return ready_tasks(run)
    return []


def _planning_context(run: Run) -> PlanningContext:
    answered = [turn.plan for turn in run.history if turn.plan and turn.state == "answered"]
    terms = {term: meaning for plan in answered for term, meaning in plan.terms.items()} | run.terms
    unanswered = "".join(turn.request for turn in run.history[-1:] if turn.state == "needs_clarification")
    return PlanningContext(run.analysis.workspace, _previous_plan(run.history, run.turn), terms, unanswered)


def _previous_plan(history: Sequence[Turn], turn: Turn) -> Plan | None:
    """The plan that a follow-up changes: the last one on data, unless another file has since been added."""
    for earlier in reversed(history):
        if earlier.is_answered_from_data:
            return earlier.plan if list(earlier.sources)[:1] == list(turn.sources)[:1] else None
    return None


def _start(run: Run) -> None:
    context = _planning_context(run)
    draft = run.within(run.settings.step_seconds, lambda: plan_request(run.turn.request, context))
    if run.settings.model and (isinstance(draft, Clarification) or _open_to_a_model(draft, run)):
        from data_agent.agent.model_loop import open_dialogue

        open_dialogue(run, draft)
    else:
        _follow(run, draft)


def _open_to_a_model(draft: Plan, run: Run) -> bool:
    """SQL that the user typed runs as it stands, and a tool that is off must be left to say so."""
    tools = [get_tool(step.tool) for step in draft.steps]
    return bool(tools) and all(tool.name != "sql" and tool.enabled(run.settings) for tool in tools)


def _consult_model(run: Run) -> None:
    from data_agent.agent.model_loop import ModelLoop

    loop = ModelLoop(run, _planning_context(run))
    try:
        loop.advance()
    except DataAgentError as error:
        if is_retried(run, error):
            raise retry(run, "planner", "model", error) from None
        if (draft := loop.give_up(error)) is not None:
            _follow(run, draft)


def _follow(run: Run, draft: Plan | Clarification) -> None:
    """Go by the built-in planner's reading, keeping any results that a model's steps already gave."""
    turn = run.turn
    run.update(author="built_in", language=draft.language)
    if isinstance(draft, Clarification):
        run.update(state="needs_clarification", plan=None, reply=draft.reason, choices=draft.choices)
        run.update(draft=draft.draft)
        return
    check_plan(draft, run.settings.max_steps)
    if turn.steps:
        reused, ids = edited(turn, draft, turn.sources), {step.id for step in draft.steps}
        # The model's other steps stay in the trace, though the answer does not use them.
        others = [result for result in turn.steps if step_of(result.id) not in ids]
        approvals = [approval for approval in turn.approvals if step_of(approval.step) not in ids]
        run.update(steps=[*others, *reused.steps], branches=reused.branches, approvals=approvals)
    adopt(run, draft)


def _conclude(run: Run) -> None:
    """A typed request whose only analysis the table cannot support is asked back, and has not failed."""
    wanted = [run.inputs.result(step_id) for step_id in answer_ids(run.inputs.plan)]
    if run.turn.author == "built_in" and len(wanted) == 1 and wanted[0].unanswerable:
        table = run.analysis.dataset()
        choices = suggest(table, run.turn.language)[:3] if table else []
        run.update(state="needs_clarification", plan=None, steps=[], reply=wanted[0].error, choices=choices)
    else:
        run.update(state=_verdict(run, wanted))


def _verdict(run: Run, wanted: list[StepResult]) -> State:
    """Answered, unless a step that the reply was to come from has broken down."""
    refused = any(approval.granted is False for approval in run.turn.approvals)
    broken = any(result.status == "failed" or (result.outcome is None and not refused) for result in wanted)
    return "failed" if broken else "answered"
