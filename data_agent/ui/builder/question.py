"""What a step asks, whether it is a query or an analysis, and the plans that ask it."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from data_agent.agent.analysis import Analysis
from data_agent.agent.conversation import Conversation
from data_agent.analysis.request import AnalysisKind, AnalysisRequest
from data_agent.cleaning.clean import clean
from data_agent.cleaning.options import CleaningOptions
from data_agent.core.chart import ChartStyle
from data_agent.core.plan import PREPARING_TOOLS, USUAL_PREPARATION, Plan, Step
from data_agent.language import Language
from data_agent.planning.structure import upstream
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Filter, Group, Query
from data_agent.tables.time.periods import Period
from data_agent.ui.builder import queries

_ANALYSIS = "statistical_analysis"
_QUERIES = ("query", "generate_visualization")
_STEP = "built"
_OF_A_PERIOD = ("findings", "performance", "change")  # these look at the history around it too


@dataclass(frozen=True)
class BuiltQuestion:
    asks: Query | AnalysisRequest
    chart: ChartStyle = ChartStyle()  # noqa: RUF009

    @classmethod
    def of(cls, step: Step) -> "BuiltQuestion | None":
        """None for another tool, and for a step that takes an argument from an earlier one."""
        try:
            if step.tool == _ANALYSIS:
                return cls(AnalysisRequest.model_validate(step.args))
            if step.tool in _QUERIES:
                query = Query.model_validate(step.args.get("query"))
                filters = [*query.filters, *Query(filters=step.args.get("filters", [])).filters]
                chart = ChartStyle.model_validate(step.args.get("chart", {}))
                return cls(query.model_copy(update={"filters": filters}), chart)
        except ValidationError:
            pass
        return None

    def asking(self, asks: Query | AnalysisRequest) -> "BuiltQuestion":
        """A chart keeps its kind. Its title goes, and so does a colour or a panel whose split has gone."""
        splits = [n for g in asks.groups for n in (g.column, g.label)] if isinstance(asks, Query) else []
        is_listing = isinstance(asks, Query) and not asks.measures
        gone = [n for n in ("color", "facet") if getattr(self.chart, n) not in splits and not is_listing]
        return BuiltQuestion(asks, self.chart.model_copy(update=dict.fromkeys(["title", *gone])))

    def changed(self, **fields: Any) -> "BuiltQuestion":
        return self.asking(self.asks.model_copy(update=fields))

    def drawn_as(self, kind: str | None) -> "BuiltQuestion":
        return replace(self, chart=self.chart.model_copy(update={"kind": kind}))

    @property
    def kind(self) -> AnalysisKind | None:
        return None if isinstance(self.asks, Query) else self.asks.analysis

    @property
    def _rows(self) -> Query:
        """The query that says which rows it is about."""
        if isinstance(self.asks, Query):
            return self.asks
        return Query(filters=self.asks.filters)

    def _with_rows(self, query: Query) -> "BuiltQuestion":
        return self.asking(query) if isinstance(self.asks, Query) else self.changed(filters=query.filters)

    @property
    def has_own_period(self) -> bool:
        """Whether its period is a field of its own, and not one more filter."""
        if isinstance(self.asks, Query):
            return False
        return self.asks.period is not None or self.kind in (*_OF_A_PERIOD, "forecast")

    @property
    def filters(self) -> list[Filter]:
        """Apart from its period."""
        return self.asks.filters if self.has_own_period else queries.other_filters(self._rows)

    def with_filters(self, filters: list[Filter]) -> "BuiltQuestion":
        if self.has_own_period:
            return self.changed(filters=filters)
        return self._with_rows(queries.with_filters(self._rows, filters))

    @property
    def period(self) -> tuple[str | None, Period | None]:
        """With its date column, where it names one."""
        if self.has_own_period and isinstance(self.asks, AnalysisRequest):
            return self.asks.date, self.asks.period
        return queries.period_of(self._rows)

    def with_period(self, date: str | None, period: Period | None) -> "BuiltQuestion":
        if self.has_own_period and isinstance(self.asks, AnalysisRequest):
            baseline = self.asks.baseline if isinstance(self.asks.baseline, str) else None
            return self.changed(period=period, baseline=baseline, expected=None)
        return self._with_rows(queries.with_period(self._rows, date, period))

    def as_kind(self, kind: AnalysisKind | None, date: str | None) -> "BuiltQuestion":
        """Another question about the same rows and splits. Its metric is left to be set."""
        column, period = self.period
        period = None if "forecast" in (kind, self.kind) else period  # a forecast's lies ahead
        if isinstance(self.asks, Query):
            by = [group.column for group in self.asks.groups if group == Group(column=group.column)]
        else:
            by = self.asks.by
        derive = queries.still_derived(self.asks.derive, self.filters, by)
        shared: dict[str, Any] = {"derive": derive, "filters": self.filters}
        if kind:
            question = BuiltQuestion(AnalysisRequest(analysis=kind, by=by, date=column, **shared))
        else:
            question = BuiltQuestion(Query(groups=[Group(column=name) for name in by], **shared))
        return question.with_period(column or date, period) if period else question

    def in_step(self, step: Step) -> Step:
        if isinstance(self.asks, AnalysisRequest):
            args = {"analysis": self.kind, **self.asks.written()}
            return step.model_copy(update={"tool": _ANALYSIS, "args": args})
        args = {"query": self.asks.written(), **({"chart": chart} if (chart := self.chart.written()) else {})}
        return step.model_copy(update={"tool": step.tool if step.tool in _QUERIES else "query", "args": args})


def questions_in(plan: Plan) -> dict[str, BuiltQuestion]:
    """By step id, those that the reply is made from."""
    steps = [step for step in plan.steps if step.id in plan.answer_from or not plan.answer_from]
    return {step.id: question for step in steps if (question := BuiltQuestion.of(step))}


def with_question(plan: Plan, step_id: str, question: BuiltQuestion) -> Plan:
    before = next(step for step in plan.steps if step.id == step_id)
    after = question.in_step(before)
    steps = [after if step is before else _kept_in_line(step, before, after) for step in plan.steps]
    return plan.model_copy(update={"steps": steps})


def _kept_in_line(step: Step, before: Step, after: Step) -> Step:
    """A report's overview charts follow its filters, and an exported result follows its query."""
    if step.tool == "generate_visualization" and not step.args.get("query"):
        old, new = (one.args.get("query", one.args).get("filters", []) for one in (before, after))
        changes = {"filters": new} if step.args.get("filters", []) == old != new else {}
    elif step.tool == "export_data" and "query" in step.args and "query" in after.args:
        changes = {"query": after.args["query"]} if step.args.get("query") == before.args.get("query") else {}
    else:
        changes = {}
    return step.model_copy(update={"args": step.args | changes})


def plan_after(preparation: list[Step], question: BuiltQuestion, language: Language) -> Plan:
    step = question.in_step(Step(id=_STEP, tool="query", needs=[preparation[-1].id]))
    return Plan(language=language, steps=[*preparation, step], answer_from=[step.id])


def preparation_for(plan: Plan, step_id: str) -> list[Step]:
    """The steps that make the table which this step works on."""
    steps = upstream(plan, [step_id])
    return upstream(plan, [step.id for step in steps if step.tool in PREPARING_TOOLS][-1:])


def starting_point(conversation: Conversation) -> tuple[list[Step], Dataset]:
    """How a new question comes by its table, with any cleaning or join that was asked for."""
    source = conversation.workspace.source()
    for analysis in reversed(conversation.turns):
        step_id = _prepared_by(analysis) if list(analysis.turn.sources.values())[:1] == [source.id] else None
        if analysis.plan and step_id and (table := analysis.dataset(step_id)):
            return preparation_for(analysis.plan, step_id), table
    return list(USUAL_PREPARATION), clean(source, CleaningOptions()).dataset


def _prepared_by(analysis: Analysis) -> str | None:
    """The last step to make a table, if making one was part of the request."""
    if analysis.plan is None or analysis.state != "answered":
        return None
    making = [step for step in analysis.plan.steps if step.tool in PREPARING_TOOLS]
    is_asked = any(step.id in analysis.plan.answer_from and step.tool != "load_dataset" for step in making)
    return making[-1].id if is_asked else None
