"""How a plan's steps depend on one another, and whether a plan can run at all."""

from collections.abc import Callable, Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import ValidationError

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan, Step
from data_agent.core.results import StepResult
from data_agent.core.spec import Spec
from data_agent.tools.registry import get_tool

TABLE_TOOLS = ("load_dataset", "join_tables", "clean_data")  # these make a table of what is loaded
EXPORT_TOOLS = ("export_report", "export_data")


def is_finished(result: StepResult) -> bool:
    return result.status in ("completed", "failed", "skipped")


def replace_references(value: Any, look_up: Callable[[str, str], Any]) -> Any:
    """`value`, with each `{"step": id, "fact": name}` in it replaced by `look_up(id, name)`."""
    if isinstance(value, list):
        return [replace_references(item, look_up) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"step", "fact"}:
        return look_up(str(value["step"]), str(value["fact"]))
    return {key: replace_references(item, look_up) for key, item in value.items()}


def referenced_steps(step: Step) -> list[str]:
    found: list[str] = []
    replace_references(step.args, lambda step_id, _: found.append(step_id))
    return found


def dependencies(step: Step) -> list[str]:
    tested = [step.when.step] if step.when else []
    return list(dict.fromkeys([*step.needs, *tested, *referenced_steps(step)]))


def upstream(plan: Plan, step_ids: Iterable[str]) -> list[Step]:
    """These steps and all that they depend on, in the plan's order."""
    steps = {step.id: step for step in plan.steps}
    waiting, reached = list(step_ids), set()
    while waiting:
        if (step_id := waiting.pop()) not in reached:
            reached.add(step_id)
            waiting += dependencies(steps[step_id])
    return [step for step in plan.steps if step.id in reached]


def last_steps(plan: Plan) -> list[str]:
    """The steps that nothing depends on."""
    needed = {step_id for step in plan.steps for step_id in dependencies(step)}
    return [step.id for step in plan.steps if step.id not in needed]


def without_step(plan: Plan, step_id: str) -> Plan:
    """The plan with one step taken out. Those that needed it now need what it needed."""
    inherited = next((step.needs for step in plan.steps if step.id == step_id), [])

    def bypass(step: Step) -> Step:
        needs = [new for old in step.needs for new in (inherited if old == step_id else [old])]
        return step.model_copy(update={"needs": list(dict.fromkeys(needs))})

    steps = [bypass(step) for step in plan.steps if step.id != step_id]
    answer_from = [other for other in plan.answer_from if other != step_id]
    return plan.model_copy(update={"steps": steps, "answer_from": answer_from})


def describe_problems(error: ValidationError) -> str:
    problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()[:4])
    return "; ".join(problem.removeprefix(": ") for problem in problems)


def read_arguments(tool: str, args: dict[str, Any]) -> Spec:
    try:
        return get_tool(tool).arguments.model_validate(args)
    except ValidationError as error:
        raise DataAgentError("agent.bad_arguments", tool=tool, problems=describe_problems(error)) from error


def check_plan(plan: Plan, max_steps: int) -> None:
    """Refuse a plan that cannot run, before any of it does."""
    if len(plan.steps) > max_steps:
        raise DataAgentError("agent.step_limit", limit=max_steps)
    ids = [step.id for step in plan.steps]
    graph = {step.id: dependencies(step) for step in plan.steps}
    for step in plan.steps:
        # Brackets mark the runs of a `for_each` step.
        if ids.count(step.id) > 1 or not step.id or "[" in step.id:
            raise DataAgentError("agent.bad_step_id", step=step.id)
        get_tool(step.tool)
        if not referenced_steps(step):  # the others are checked once their values are known
            read_arguments(step.tool, step.args)
    for step_id in [*plan.answer_from, *(need for needs in graph.values() for need in needs)]:
        if step_id not in graph:
            raise DataAgentError("agent.no_step", step=step_id, choices=", ".join(ids))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        raise DataAgentError("agent.cycle", steps=" → ".join(error.args[1])) from error
