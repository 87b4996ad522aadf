"""A plan in the making: calls are added in the order asked, and become steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from data_agent.core.plan import Plan, Step, When
from data_agent.language import Language, join_sentences
from data_agent.planning.context import PlanningContext
from data_agent.planning.structure import replace_references
from data_agent.planning.tasks.calls import SOURCE, Call, Guard
from data_agent.planning.tasks.preparation import ONCE, Preparation
from data_agent.tables.dataset import Dataset

ANSWERING_TOOLS = ("query", "statistical_analysis", "generate_visualization", "validate_data")
_STEP_NAMES = {
    "load_dataset": "load", "join_tables": "join", "clean_data": "clean", "validate_data": "validate",
    "statistical_analysis": "analyze", "generate_visualization": "chart", "export_report": "report",
    "export_data": "export",
}  # fmt: skip
OVERVIEW = Call("generate_visualization")


class PlanDraft:
    def __init__(self, context: PlanningContext, preparation: Preparation, earlier: list[Call]) -> None:
        """`earlier` is what the last plan asked of the same table."""
        self.context, self.preparation, self.earlier = context, preparation, earlier
        self.calls: list[Call] = []
        self._cleaned_before = preparation.stages
        self._prepared: list[Preparation] = []  # as it stood at each call
        self._dataset: tuple[Preparation, Dataset] | None = None
        self._steps: list[Step] = []

    @property
    def dataset(self) -> Dataset:
        if self._dataset is None or self._dataset[0] is not self.preparation:
            self._dataset = self.preparation, self.preparation.dataset(self.context.workspace)
        return self._dataset[1]

    @property
    def asked(self) -> list[Call]:
        """The questions and analyses of this request so far."""
        return [call for call in self.calls if call.tool in ANSWERING_TOOLS]

    @property
    def cleanings(self) -> list[Call]:
        return [call for call in self.calls if call.tool == "clean_data"]

    def add(self, call: Call) -> None:
        preparation, args = self.preparation, dict(call.args)
        if call.tool == "clean_data":
            args.pop("show", None)
            preparation = (
                replace(preparation, stages=Preparation.stages) if args.pop("undo", None) else preparation
            )
            self.preparation = preparation.cleaned(args, call.guard)
        elif call.tool == "load_dataset":
            self.preparation = Preparation((args,))
        elif call.tool == "join_tables":
            loads = (*preparation.loads, {"table": args.pop("table")})
            self.preparation = replace(preparation, loads=loads, joins=(*preparation.joins, args))
        if self.calls and _names_the_method_of(call, self.calls[-1]):
            del self.calls[-1], self._prepared[-1]
        if call not in self.calls:
            self.calls.append(call)
            before = replace(self.preparation, stages=self._cleaned_before)
            self._prepared.append(before if call.uncleaned else self.preparation)

    def plan(self, request: str, language: Language, says: list[str], closing: Sequence[str] = ()) -> Plan:
        self._steps = []
        placed = list(zip(self.calls, self._prepared, strict=True))
        answers = []
        for call, preparation in placed:
            # Wherever they were asked for, open analyses and files are of the table as it ends up.
            if call.tool in ANSWERING_TOOLS:
                is_open = call == OVERVIEW or call.args.get("analysis") == "findings"
                answers.append(self._place(call, self.preparation if is_open else preparation))
        answers = self._by_importance(answers)
        table = self._prepare(self.preparation)
        reported = list(answers)
        answers += self._preparation_answers(table)
        for call in self.calls:
            if call.tool in ("export_data", "export_report"):
                answers.append(self._place(call, self.preparation, reported * (call.tool == "export_report")))
        overviews = {
            step.id for step in self._steps if step.tool == OVERVIEW.tool and "query" not in step.args
        }
        if any(call.tool == "export_report" for call in self.calls):
            answers = [name for name in answers if name not in overviews]
        reply = join_sentences([*says, *(call.says for call in self.calls)], language)
        asked_for = next((call.language for call in self.calls if call.language), language)
        return Plan(
            request=request,
            language="zh" if asked_for == "zh" else "en",
            steps=self._steps,
            answer_from=list(dict.fromkeys(answers)),
            reply=reply,
            closing=join_sentences([*(call.assumes for call in self.calls), *closing], language),
        )

    def _by_importance(self, answers: list[str]) -> list[str]:
        """The first answer gives the table, so one that only leads up to another comes after it."""
        steps = [step for name in answers for step in self._steps if step.id == name]
        functions = {
            m.get("function") for step in steps for m in step.args.get("query", {}).get("measures", [])
        }
        # The table of outliers already has the mean and deviation without them.
        minor = {"findings", "basic", *(["outliers"] if functions - {"mean", "std"} else [])}
        minor |= (
            {"correlation"} if any(step.args.get("analysis") == "regression" for step in steps) else set()
        )
        is_tested = any(step.args.get("analysis") in ("correlation", "regression") for step in steps)
        return [
            step.id
            for step in sorted(
                steps,
                key=lambda step: (
                    step.args.get("analysis") in minor
                    or (step.tool == OVERVIEW.tool and ("query" not in step.args or is_tested))
                ),
            )
        ]

    def _preparation_answers(self, table: str) -> list[str]:
        made = [call for call in self.calls if call.tool in ("load_dataset", "join_tables")]
        tool = made[-1].tool if made else None
        answers = [step.id for step in self._steps if step.tool == tool][-1:]
        cleanings = self.cleanings
        if not cleanings:
            return answers
        at, step = next((at, step) for at, step in enumerate(self._steps) if step.id == table)
        shows = [call.args["show"] for call in cleanings if "show" in call.args]
        changes_something = any(call.args.keys() - {"show"} for call in cleanings)
        if shows and not (changes_something and shows[-1] in ("quality", "gaps")):
            self._steps[at] = step.model_copy(update={"args": {**step.args, "show": shows[-1]}})
        return [*answers, table]

    def _prepare(self, preparation: Preparation) -> str:
        table, *others = (self._step("load_dataset", args) for args in preparation.loads)
        for args, other in zip(preparation.joins, others, strict=True):
            table = self._step("join_tables", args, [table, other])
        for stage in preparation.stages:
            table = self._step("clean_data", stage.options, [table], self._when(stage.guard, table))
        return table

    def _when(self, guard: Guard | None, table: str) -> When | None:
        if guard is None:
            return None
        tested = self._step("query", guard.query, [table], name="check") if guard.query else table
        return When(step=tested, fact=guard.fact, op=guard.op, value=guard.value)

    def _place(self, call: Call, preparation: Preparation, also_needs: list[str] | None = None) -> str:
        table, args = self._prepare(preparation), call.args
        when = self._when(call.guard, table)
        if call.once:
            table = self._step("clean_data", call.once, [table], name=ONCE)
        needs = [table, *(also_needs or [])]
        if call.source:
            needs.append(self._place(call.source, preparation))
            args = _referring_to(args, needs[-1])
        return self._step(call.tool, args, needs, when, call.for_each)

    def _step(
        self,
        tool: str,
        args: dict[str, Any],
        needs: list[str] | None = None,
        when: When | None = None,
        for_each: str | None = None,
        name: str = "",
    ) -> str:
        """The id of this step, which is added unless the plan has it already."""
        needs = list(dict.fromkeys([*(needs or []), *([when.step] if when else [])]))
        step = Step(id="", tool=tool, args=args, needs=needs, when=when, for_each=for_each)
        for existing in self._steps:
            if existing.model_copy(update={"id": ""}) == step:
                return existing.id
        name = name or _STEP_NAMES.get(tool, tool)
        earlier = sum(existing.id.startswith(name) for existing in self._steps)
        self._steps.append(step.model_copy(update={"id": f"{name}_{earlier + 1}" if earlier else name}))
        return self._steps[-1].id


def _names_the_method_of(call: Call, earlier: Call) -> bool:
    """ "Find the outliers. Take a z-score above 3 as one" is a single analysis."""
    plain = {key: value for key, value in call.args.items() if key not in ("method", "threshold")}
    return "analysis" in plain and plain != call.args and replace(call, args=plain) == earlier


def _referring_to(args: dict[str, Any], step: str) -> Any:
    return replace_references(args, lambda _, fact: {"step": step, "fact": fact})


def calls_of(plan: Plan) -> list[Call]:
    """A finished plan's questions, analyses and reports, for a follow-up to start from."""
    steps = {step.id: step for step in plan.steps}

    def as_call(step: Step, with_source: bool = True) -> Call:
        needs = [steps[name] for name in step.needs if name in steps]
        args = _referring_to(step.args, SOURCE)
        sources = (
            [need for need in needs if need.tool == "query"] if args != step.args and with_source else []
        )
        once = next((need.args for need in needs if need.id.startswith(ONCE)), None)
        source = as_call(sources[0], with_source=False) if sources else None
        return Call(step.tool, args, step.for_each, source=source, once=once)

    tested = {step.when.step for step in plan.steps if step.when}
    kept = (*ANSWERING_TOOLS, "export_report")
    return [as_call(step) for step in plan.steps if step.tool in kept and step.id not in tested]
