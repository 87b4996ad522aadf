"""Start a turn again with another plan, keeping each result that the change cannot affect."""

from graphlib import TopologicalSorter

from data_agent.agent.turn import Turn
from data_agent.core.plan import Plan
from data_agent.planning.structure import dependencies

UNDO_DEPTH = 10


def edited(turn: Turn, plan: Plan, sources: dict[str, str]) -> Turn:
    kept = _unaffected(turn, plan) if sources == turn.sources else set()
    return Turn(
        id=turn.id,
        created=turn.created,
        request=turn.request,
        language=plan.language,
        author="user",
        sources=sources,
        plan=plan,
        steps=[result for result in turn.steps if result.id.partition("[")[0] in kept],
        branches={step_id: values for step_id, values in turn.branches.items() if step_id in kept},
        failures=turn.failures,
        dialogue=turn.dialogue and turn.dialogue.model_copy(update={"finished": True}),
        before_edit=_shortened(turn, UNDO_DEPTH),
    )


def _unaffected(turn: Turn, plan: Plan) -> set[str]:
    before = {step.id: step for step in turn.plan.steps} if turn.plan else {}
    after = {step.id: step for step in plan.steps}
    incomplete = {
        result.id.partition("[")[0] for result in turn.steps if result.outcome is None
    }  # a `for_each` step counts if any of its runs does
    kept: set[str] = set()
    for step_id in TopologicalSorter({step.id: dependencies(step) for step in plan.steps}).static_order():
        step = after[step_id]
        if step == before.get(step_id) and step_id not in incomplete and kept.issuperset(dependencies(step)):
            kept.add(step_id)
    return kept


def _shortened(turn: Turn | None, depth: int) -> Turn | None:
    if turn is None or depth == 0:
        return None
    return turn.model_copy(update={"before_edit": _shortened(turn.before_edit, depth - 1)})
