"""A model's tool calls, recorded as the steps of a Plan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan, Step, free_id, same_step
from data_agent.core.results import StepResult
from data_agent.core.settings import Settings
from data_agent.meaning.describe import card_of
from data_agent.planning.model.dialogue import Dialogue, ModelCall
from data_agent.planning.model.inventions import check_formulas, check_keeps_to_draft, check_source, check_sql
from data_agent.planning.model.metrics import with_metrics
from data_agent.planning.model.privacy.masking import fill_in
from data_agent.planning.model.proposals import with_proposal
from data_agent.planning.model.schemas import (
    ANSWER,
    DESCRIBE_TABLE,
    OPEN_TOOLS,
    RUN_DRAFT,
    STEP_FIELDS,
    available_tools,
    read_objects,
)
from data_agent.planning.structure import (
    TABLE_TOOLS,
    check_plan,
    describe_problems,
    is_finished,
    last_steps,
    replace_references,
    upstream,
)
from data_agent.tables.dataset import Dataset
from data_agent.tools.registry import get_tool

_LOAD, _CLEAN = "load_dataset", "clean_data"
_NO_TABLE = (_LOAD, "calculator", "clock")


def preparation(earlier: Plan | None) -> list[Step]:
    """The steps of a draft or of the last answer that make the table which a model's calls work on."""
    plan = earlier or Plan()
    preparing = [step.id for step in plan.steps if step.tool in TABLE_TOOLS]
    return upstream(plan, preparing[-1:])


def copied_id(step: Step) -> str:
    """s1, s2… are kept for the model's own calls, which it cites before it has seen their ids."""
    return f"earlier_{step.id}" if re.fullmatch(r"s\d+", step.id) else step.id


@dataclass
class Recorder:
    """Adds calls to a plan, putting in the loading and cleaning that every plan on data starts with."""

    plan: Plan
    dialogue: Dialogue
    settings: Settings
    results: Sequence[StepResult]
    previous: Plan | None  # whose loading and cleaning carry on, if there is no draft
    said: str  # everything that the user has typed
    has_tables: bool
    tables: dict[str, Dataset]  # as the model was told of them
    _renamed: dict[str, str] = field(default_factory=dict)

    def record(self, call: ModelCall) -> ModelCall:
        if call.problem or call.name in (OPEN_TOOLS, DESCRIBE_TABLE):
            return call
        before = self.plan
        try:
            draft = self.dialogue.draft
            added = self._copy(draft.steps) if call.name == RUN_DRAFT and draft else [self._add_call(call)]
            check_plan(self.plan, self.settings.max_steps)
        except DataAgentError as error:
            self.plan = before
            return call.model_copy(update={"problem": str(error)})
        return call.model_copy(update={"steps": added})

    def _add_call(self, call: ModelCall) -> str:
        tools = available_tools(self.settings)
        if call.name not in tools:
            raise DataAgentError("common.no_tool", name=call.name[:60], choices=", ".join(tools))
        if (written := call.parsed_arguments) is None:
            raise DataAgentError("model.broken_json")
        written = read_objects(call.name, {key: value for key, value in written.items() if key != ANSWER})
        check_formulas(written, self.said, self.dialogue)
        args = {
            key: value
            for key, value in fill_in(written, self.dialogue.placeholders).items()
            if value is not None
        }
        own_id = args.pop("id", None)
        try:
            step = Step(id="", tool=call.name, **{key: args.pop(key) for key in STEP_FIELDS if args.get(key)})
        except ValidationError as error:
            raise DataAgentError(
                "agent.bad_arguments", tool=call.name, problems=describe_problems(error)
            ) from error
        args = {key: value for key, value in args.items() if key not in STEP_FIELDS}
        check_source(call.name, args, self.said, self.has_tables)
        if call.name == "sql" and isinstance(args.get("sql"), str):
            check_sql(args["sql"], self.tables)
        if isinstance(args.get("query"), dict) and self.tables:
            args["query"] = with_metrics(args["query"], card_of(next(iter(self.tables.values()))))
        if self.dialogue.draft and self.dialogue.json_mode:
            check_keeps_to_draft(call.name, args, self.dialogue.draft)
        step = self._relinked(step.model_copy(update={"args": args}))
        step_id = self._add(step.model_copy(update={"needs": self._needs(step)}))
        if isinstance(own_id, str):
            self._renamed[own_id] = step_id
        return step_id

    def _add(self, step: Step) -> str:
        """The step's id. One that is already in the plan is not added again, so it cannot run twice."""
        step = with_proposal(step, self.dialogue.proposal)
        if known := same_step(step, self.plan.steps):
            return known
        step_id = free_id(self.plan.steps, step.id, "s")
        self.plan = self.plan.model_copy(
            update={"steps": [*self.plan.steps, step.model_copy(update={"id": step_id})]}
        )
        return step_id

    def _copy(self, steps: Sequence[Step]) -> list[str]:
        for step in steps:
            self._renamed[step.id] = self._add(
                self._relinked(step).model_copy(update={"id": copied_id(step)})
            )
        return [self._renamed[step.id] for step in steps]

    def _relinked(self, step: Step) -> Step:
        def renamed(step_id: str) -> str:
            return self._renamed.get(step_id, step_id)

        return step.model_copy(
            update={
                "needs": [renamed(need) for need in step.needs],
                "when": step.when and step.when.model_copy(update={"step": renamed(step.when.step)}),
                "args": replace_references(
                    step.args, lambda need, fact: {"step": renamed(need), "fact": fact}
                ),
            }
        )

    def _needs(self, step: Step) -> list[str]:
        tool = get_tool(step.tool)
        if step.tool in _NO_TABLE or (tool.outward and not tool.sends):
            return step.needs
        if not step.needs and (tool.sends or step.tool == "export_report"):
            usable = self.plan.model_copy(update={"steps": self._usable()})
            if finished := last_steps(usable):
                return finished
        needs = step.needs or [self._table()]
        return needs if step.tool == _CLEAN else [self._cleaned(need) for need in needs]

    def _usable(self) -> list[Step]:
        broken = {result.id for result in self.results if is_finished(result) and result.outcome is None}
        return [step for step in self.plan.steps if step.id not in broken]

    def _table(self) -> str:
        """The step that made the table now being worked on."""
        made = {result.id for result in self.results if result.outcome and result.outcome.dataset}
        for step in reversed(self._usable()):
            if step.tool in TABLE_TOOLS or (step.id in made and get_tool(step.tool).outward):
                return step.id
        steps = preparation(self.dialogue.draft or self.previous) or [Step(id="load", tool=_LOAD)]
        return self._copy(steps)[-1]

    def _cleaned(self, step_id: str) -> str:
        tools = {step.id: step.tool for step in self.plan.steps}
        fetched = any(
            result.id == step_id
            and result.outcome
            and result.outcome.dataset
            and get_tool(result.tool).outward
            for result in self.results
        )
        if tools.get(step_id) == _LOAD or fetched:
            return self._add(Step(id="clean", tool=_CLEAN, needs=[step_id]))
        return step_id
