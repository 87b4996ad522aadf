"""The tables, results and earlier requests that a model may be told about."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from data_agent.agent.analysis import Analysis
from data_agent.agent.tasks import Inputs, Task
from data_agent.agent.turn import Turn, answer_ids
from data_agent.agent.turn_context import Run
from data_agent.core.errors import DataAgentError
from data_agent.core.plan import USUAL_PREPARATION, Plan, Step
from data_agent.core.results import StepResult
from data_agent.planning.context import PlanningContext
from data_agent.planning.model.calls import preparation
from data_agent.planning.model.dialogue import Dialogue
from data_agent.planning.model.grounding.reply import Grounds
from data_agent.planning.model.grounding.sheets import Sheet
from data_agent.planning.model.privacy.exposure import Ran
from data_agent.planning.model.privacy.outgoing import Exchange, Situation
from data_agent.planning.model.proposals import with_proposal
from data_agent.planning.structure import read_arguments
from data_agent.tables.dataset import Dataset
from data_agent.tools.registry import get_tool

_REMEMBERED = 8
_YEAR_OR_SIZE = re.compile(r"\b(?:19|20)\d\d(?=-\d\d)|\d+(?= rows| blank)")


@dataclass(frozen=True)
class ModelView:
    run: Run
    context: PlanningContext

    @property
    def dialogue(self) -> Dialogue:
        assert self.run.turn.dialogue is not None
        return self.run.turn.dialogue

    @property
    def said(self) -> str:
        return "\n".join(turn.request for turn in (*self.run.history, self.run.turn))

    @cached_property
    def tables(self) -> dict[str, Dataset]:
        """The one that calls work on, loaded and cleaned as they will find it, and then the others."""
        sources = dict(self.run.analysis.workspace.sources)
        steps = preparation(self.dialogue.draft or self.context.previous) or USUAL_PREPARATION * bool(sources)
        if (
            prepared := self._prepared([with_proposal(step, self.dialogue.proposal) for step in steps])
        ) is None:
            return sources
        name = prepared.original.name
        return {name: prepared} | {other: table for other, table in sources.items() if other != name}

    def _prepared(self, steps: list[Step]) -> Dataset | None:
        """These steps are memoised, so running them here costs the plan nothing later."""
        if not steps or any(get_tool(step.tool).outward or step.for_each for step in steps):
            return None
        inputs = replace(
            self.run.inputs, turn=self.run.turn.model_copy(update={"plan": Plan(steps=steps), "steps": []})
        )
        for step in steps:
            task, tool = Task(step.id, step), get_tool(step.tool)
            try:
                arguments = read_arguments(tool.name, inputs.arguments(task))
                outcome = None if inputs.unmet_condition(task) else tool.run(arguments, inputs.context(task))
            except DataAgentError:  # the step will say so itself when it runs
                return None
            results = [*inputs.turn.steps, StepResult(id=step.id, tool=step.tool, outcome=outcome)]
            inputs = replace(inputs, turn=inputs.turn.model_copy(update={"steps": results}))
        return inputs.table_after(steps[-1].id)

    def situation(self) -> Situation:
        run, analysis = self.run, self.run.analysis
        made = [analysis.dataset(one.id) for one in analysis.results if one.outcome and one.outcome.dataset]
        every = dict.fromkeys(
            [*analysis.workspace.sources.values(), *(table.original for table in self.tables.values()), *made]
        )
        # Requests about other tables hold values that we could not mask.
        current = set(run.turn.sources.values())
        history = [turn for turn in run.history[-_REMEMBERED:] if current.issuperset(turn.sources.values())]
        return Situation(
            run.turn.request,
            self.tables,
            self.dialogue,
            [table for table in every if table and table not in self.tables.values()],
            [self._exchange(turn) for turn in history],
            [_ran(run.inputs, result) for result in analysis.results],
            self.context.terms,
        )

    def _exchange(self, turn: Turn) -> Exchange:
        plan = turn.plan or Plan()
        if any(step.args.get("rows") or get_tool(step.tool).outward for step in plan.steps):
            return Exchange("(a request about other data)")
        inputs = Inputs(turn, Analysis(turn, self.run.stored, self.run.settings).workspace, self.run.settings)
        results = [inputs.result(step_id) for step_id in answer_ids(plan)]
        return Exchange(
            turn.request,
            [_ran(inputs, result) for result in results if result.outcome],
            turn.author == "model",
            turn.reply if turn.state == "needs_clarification" else "",
        )

    def grounds(self) -> Grounds:
        turn, analysis, dialogue = self.run.turn, self.run.analysis, self.dialogue
        sheets = [
            Sheet(result, result.outcome, analysis.dataset(result.id), turn.language)
            for result in analysis.results
            if result.outcome and (not result.outcome.dataset or _is_called(dialogue, result.id))
        ]
        names = [*self.tables, *(name for table in self.tables.values() for name in table.names)]
        briefing = dialogue.sent[-1].messages[1]["content"] if dialogue.sent else ""
        known = " ".join(_YEAR_OR_SIZE.findall(briefing))
        return Grounds(self.said, sheets, names, known, dialogue.placeholders, turn.language, dialogue.seen)


def earlier_proposal(run: Run) -> dict[str, Any] | None:
    """What a model has added to this table's card, or None if none has been asked yet."""
    table = list(run.turn.sources.values())[:1]
    asked = (turn.dialogue for turn in reversed(run.history) if list(turn.sources.values())[:1] == table)
    return next((one.proposal for one in asked if one and one.proposal is not None), None) if table else {}


def _is_called(dialogue: Dialogue, step_id: str) -> bool:
    return any(step_id in call.steps[-1:] for made in dialogue.rounds for call in made.calls)


def _ran(inputs: Inputs, result: StepResult) -> Ran:
    task = inputs.task(result.id)
    return Ran(result, inputs.context(task), task.step.for_each)
