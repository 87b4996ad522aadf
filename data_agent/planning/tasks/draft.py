"""A plan in the making: calls are added in the order asked, and become steps."""

from dataclasses import replace
from typing import Any

from data_agent.core.plan import Plan, Step
from data_agent.language import Language, join_sentences
from data_agent.planning.context import PlanningContext
from data_agent.planning.structure import EXPORT_TOOLS, replace_references
from data_agent.planning.tasks.calls import SOURCE, Call
from data_agent.planning.tasks.preparation import ONCE, Preparation
from data_agent.planning.tasks.steps import Steps
from data_agent.tables.dataset import Dataset

ANSWERING_TOOLS = ("query", "statistical_analysis", "generate_visualization", "validate_data", "sql")
OVERVIEW = Call("generate_visualization")


class PlanDraft:
    def __init__(
        self, context: PlanningContext, preparation: Preparation, earlier: list[Call], offers: bool = False
    ) -> None:
        """`earlier` is what the last plan asked of the same table. A trial draft `offers` no choices."""
        self.offers = offers
        self.context, self.preparation, self.earlier = context, preparation, earlier
        self.calls: list[Call] = []
        self._cleaned_before = preparation.stages
        self._prepared: list[Preparation] = []  # as it stood at each call
        self._dataset: tuple[Preparation, Dataset] | None = None
        self._steps = Steps()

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
    def last(self) -> Call | None:
        """What a follow-up would change: the latest question or analysis, of this request or the last."""
        return next((c for c in reversed(self.asked or self.earlier) if c.tool != "export_report"), None)

    @property
    def has_sought_outliers(self) -> bool:
        return any(call.args.get("analysis") == "outliers" for call in self.asked)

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
            self.preparation = Preparation(args)
        elif call.tool == "join_tables":
            self.preparation = preparation.joined(args.pop("table"), args, self.context)
        table = replace(self.preparation, stages=self._cleaned_before) if call.uncleaned else self.preparation
        # Asked again of a table that has changed since, it is another question.
        if (call, table) not in zip(self.calls, self._prepared, strict=True):
            self.calls.append(call)
            self._prepared.append(table)

    def plan(self, request: str, language: Language, says: list[str]) -> Plan:
        self._steps = Steps()
        placed = list(zip(self.calls, self._prepared, strict=True))
        answers = []
        for call, preparation in placed:
            # Wherever they were asked for, open analyses and files are of the table as it ends up.
            if call.tool in ANSWERING_TOOLS:
                is_open = call == OVERVIEW or call.args.get("analysis") == "findings"
                answers.append(self._place(call, self.preparation if is_open else preparation))
        answers = self._by_importance(answers)
        table = self._steps.prepare(self.preparation)
        reported = list(answers)
        answers += self._preparation_answers(table)
        for call in self.calls:
            if call.tool in EXPORT_TOOLS:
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
            steps=list(self._steps),
            answer_from=list(dict.fromkeys(answers)),
            reply=reply,
            closing=join_sentences([call.assumes for call in self.calls], language),
        )

    def _by_importance(self, answers: list[str]) -> list[str]:
        """The first answer gives the table, so one that only leads up to another comes after it."""
        steps = [step for name in answers for step in self._steps if step.id == name]
        kinds = {step.args.get("analysis") for step in steps}
        minor = {"findings", "basic", "outliers", *["correlation"] * ("regression" in kinds)}
        is_tested = bool(kinds & {"correlation", "regression"})

        def is_minor(step: Step) -> bool:
            only_draws = step.tool == OVERVIEW.tool and ("query" not in step.args or is_tested)
            return only_draws or step.args.get("analysis") in minor

        return [step.id for step in sorted(steps, key=is_minor)]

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

    def _place(self, call: Call, preparation: Preparation, also_needs: list[str] | None = None) -> str:
        others = [self._steps.prepare(other) for other in call.other_tables]
        table, args = self._steps.prepare(preparation), call.args
        when = self._steps.when(call.guard, table)
        if call.once:
            table = self._steps.add("clean_data", call.once, [table], name=ONCE)
        needs = [table, *others, *(also_needs or [])]
        if call.source:
            needs.append(self._place(call.source, preparation))
            args = _referring_to(args, needs[-1])
        return self._steps.add(call.tool, args, needs, when, call.for_each)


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
        tables = (Preparation.behind(need, plan) for need in needs if step.tool == "sql")
        others = tuple(table for table in tables if table and table != Preparation.of(plan))
        return Call(step.tool, args, step.for_each, source=source, once=once, other_tables=others)

    tested = {step.when.step for step in plan.steps if step.when}
    kept = (*ANSWERING_TOOLS, "export_report")
    return [as_call(step) for step in plan.steps if step.tool in kept and step.id not in tested]
