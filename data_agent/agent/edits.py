"""Start a turn again with another plan, keeping each result that the change cannot affect."""

from graphlib import TopologicalSorter
from typing import Any

from data_agent.agent.turn import Turn, step_of
from data_agent.core.chart import Chart, ChartKind
from data_agent.core.plan import Plan
from data_agent.core.results import Outcome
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
        steps=[result for result in turn.steps if step_of(result.id) in kept],
        branches={step_id: values for step_id, values in turn.branches.items() if step_id in kept},
        failures=turn.failures,
        redrawn=turn.redrawn,
        dialogue=turn.dialogue and turn.dialogue.model_copy(update={"finished": True}),
        before_edit=_shortened(turn, UNDO_DEPTH),
    )


def with_chart(turn: Turn, chart: Chart, kind: ChartKind) -> Turn:
    """The turn with one chart drawn as another kind. Nothing is computed."""
    from data_agent.charts.switch import switch

    switched = switch(chart, kind)

    def swap(old: Any) -> Any:
        return switched if old == chart else old

    def redrawn(outcome: Outcome) -> Outcome:
        findings = [one.model_copy(update={"chart": swap(one.chart)}) for one in outcome.findings]
        return outcome.model_copy(update={"charts": list(map(swap, outcome.charts)), "findings": findings})

    steps = [one.model_copy(update={"outcome": one.outcome and redrawn(one.outcome)}) for one in turn.steps]
    return turn.model_copy(update={"steps": steps, "redrawn": True})


def _unaffected(turn: Turn, plan: Plan) -> set[str]:
    before = {step.id: step for step in turn.plan.steps} if turn.plan else {}
    after = {step.id: step for step in plan.steps}
    incomplete = {
        step_of(result.id) for result in turn.steps if result.outcome is None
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
