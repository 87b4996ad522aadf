"""How a plan comes by its table: what is loaded and joined, and the cleaning asked for so far."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from data_agent.cleaning.clean import clean
from data_agent.cleaning.options import CleaningOptions
from data_agent.core.plan import Plan, Step
from data_agent.planning.context import PlanningContext
from data_agent.planning.structure import TABLE_TOOLS
from data_agent.planning.tasks.calls import Guard
from data_agent.tables.dataset import Dataset
from data_agent.tables.workspace import Workspace
from data_agent.tools.context import ToolContext
from data_agent.tools.registry import get_tool

# The id of cleaning that serves one answer and is not carried forward.
ONCE = "set_aside"


@dataclass(frozen=True)
class Stage:
    options: dict[str, Any]
    guard: Guard | None = None

    def takes(self, change: dict[str, Any]) -> bool:
        """Options apply in a fixed order, so a change to a column that they make has to come after them."""
        made = [
            *self.options.get("rename", {}).values(),
            *(f["name"] for f in self.options.get("derive", [])),
        ]
        asked = json.dumps(change, ensure_ascii=False)
        return self.guard is None and not any(name in asked for name in made)


@dataclass(frozen=True)
class Join:
    options: dict[str, Any]
    table: "Preparation"


@dataclass(frozen=True)
class Preparation:
    load: dict[str, Any] = field(default_factory=dict)
    joins: tuple[Join, ...] = ()
    stages: tuple[Stage, ...] = (Stage({}),)

    @classmethod
    def of(cls, plan: Plan) -> "Preparation | None":
        """The preparation that a plan ends with."""
        kept = (
            step for step in reversed(plan.steps) if step.tool in TABLE_TOOLS and not step.id.startswith(ONCE)
        )
        found = cls.behind(next(kept, None), plan)
        return found and replace(found, stages=found.stages or cls.stages)

    @classmethod
    def behind(cls, step: Step | None, plan: Plan) -> "Preparation | None":
        steps, joins, stages = {step.id: step for step in plan.steps}, [], []
        for _ in plan.steps:
            if step is None or step.tool == "load_dataset":
                break
            needs = [steps[name] for name in step.needs if name in steps]
            if step.tool == "clean_data":
                options = {key: value for key, value in step.args.items() if key != "show"}
                stages.append(Stage(options, _guard(step, steps)))
            elif step.tool == "join_tables" and len(needs) == 2 and (other := cls.behind(needs[1], plan)):
                joins.append(Join(step.args, other))
            step = next(iter(needs), None)
        if step is None or step.tool != "load_dataset":
            return None
        return cls(step.args, tuple(joins[::-1]), tuple(stages[::-1]))

    @property
    def loads(self) -> list[dict[str, Any]]:
        return [self.load, *(load for join in self.joins for load in join.table.loads)]

    def joined(self, name: str, options: dict[str, Any], context: PlanningContext) -> "Preparation":
        """With a table to look up: as it was last cleaned, or else without its repeated rows."""
        last, table = (
            Preparation.of(context.previous) if context.previous else None,
            context.workspace.source(name),
        )
        is_last = (
            last is not None
            and not last.joins
            and context.workspace.sources.get(last.load.get("table", "")) is table
        )
        stages = last.stages if last and is_last else Preparation.stages
        if stages == Preparation.stages and clean(table, CleaningOptions()).dataset.rows == table.rows:
            stages = ()
        return replace(self, joins=(*self.joins, Join(options, Preparation({"table": name}, stages=stages))))

    def cleaned(self, change: dict[str, Any], guard: Guard | None = None) -> "Preparation":
        last = self.stages[-1]
        if all(
            _merged(last.options.get(key), value) == last.options.get(key) for key, value in change.items()
        ):
            return self
        if guard or not last.takes(change):
            return replace(self, stages=(*self.stages, Stage(change, guard)))
        options = {
            **last.options,
            **{key: _merged(last.options.get(key), new) for key, new in change.items()},
        }
        return replace(self, stages=(*self.stages[:-1], Stage(options)))

    def lacking(self, change: dict[str, Any]) -> dict[str, Any]:
        """The options of this cleaning that no stage has carried out."""
        return {
            key: wanted
            for key, wanted in change.items()
            if not any(_covers(stage.options.get(key), wanted) for stage in self.stages)
        }

    def as_loaded(self, workspace: Workspace) -> Dataset:
        scratch = Workspace(sources=workspace.sources)

        def run(name: str, args: dict[str, Any], *inputs: Dataset) -> Dataset:
            tool = get_tool(name)
            outcome = tool.run(tool.arguments.model_validate(args), ToolContext(scratch, datasets=inputs))
            return scratch.datasets[outcome.dataset or ""]

        dataset = run("load_dataset", self.load)
        for join in self.joins:
            dataset = run("join_tables", join.options, dataset, join.table.dataset(workspace))
        return dataset

    def dataset(self, workspace: Workspace) -> Dataset:
        """The table that later steps will see. Cleaning is memoised, so the run does not repeat it."""
        dataset = self.as_loaded(workspace)
        for stage in self.stages:
            if stage.guard is None:
                dataset = clean(dataset, CleaningOptions(**stage.options)).dataset
        return dataset


def _guard(step: Step, steps: dict[str, Step]) -> Guard | None:
    if step.when is None:
        return None
    tested = steps.get(step.when.step)
    query = tested.args if tested and tested.tool == "query" else None
    return Guard(step.when.fact, step.when.op, step.when.value, query)


def _covers(done: Any, wanted: Any) -> bool:
    if isinstance(done, list):
        return all(any(_covers(earlier, item) for earlier in done) for item in wanted)
    if not (isinstance(done, dict) and "action" in done):
        return bool(done == wanted)
    # "After filling the gaps" is true however they were filled.
    is_any_filling = wanted["action"] == "typical" and done["action"] != "drop"
    ours, theirs = done.get("columns"), wanted.get("columns")
    is_same_place = not (ours and theirs) or not set(ours).isdisjoint(theirs)
    return is_same_place and (is_any_filling or done["action"] == wanted["action"])


def _merged(old: Any, new: Any) -> Any:
    """A later way of treating the same columns replaces the earlier one."""
    if isinstance(old, dict):
        return {key: _merged(old.get(key), value) for key, value in {**old, **new}.items()}
    if isinstance(old, list):
        subjects = [_subject(item) for item in new]
        return [item for item in old if _subject(item) not in subjects] + new
    return new


def _subject(item: Any) -> Any:
    if not isinstance(item, dict):
        return item
    return [item.get(key) for key in ("name", "column", "columns", "mapping", "where")]
