"""Compare two periods or two sets of rows, as measures that each take one side's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from data_agent.core.errors import DataAgentError
from data_agent.language import Message, in_both
from data_agent.tables.dataset import Dataset
from data_agent.tables.formulas.expression import expression_columns, quoted, quotient, with_names_replaced
from data_agent.tables.query.conditions import negated
from data_agent.tables.query.spec import (
    BEFORE,
    CHANGE,
    GROWTH,
    RATIO,
    AnyOf,
    Comparison,
    Condition,
    Filter,
    Formula,
    Measure,
    Query,
)
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import is_outside, timeline


@dataclass(frozen=True)
class Compared:
    query: Query  # with no `compare` or `contrast` left
    spans: tuple[TimeSpan, TimeSpan] | None = None  # before, now
    notes: list[Message] = field(default_factory=list)


def compared(dataset: Dataset, query: Query) -> Compared:
    if query.compare:
        return _periods(dataset, query, query.compare)
    if query.contrast:
        first = query.contrast.first
        return Compared(_side_by_side(query, first, query.contrast.second or negated(first)))
    return Compared(query)


def compared_formulas(query: Query) -> list[Formula]:
    """Those of one side's measures alone. The others already speak of both sides."""
    labels, names = (
        {measure.label for measure in query.measures},
        {formula.name for formula in query.formulas},
    )
    return [
        formula
        for formula in query.formulas
        if labels.issuperset(expression_columns(formula.expression)) and formula.name + BEFORE not in names
    ]


def _periods(dataset: Dataset, query: Query, comparison: Comparison) -> Compared:
    line = timeline(dataset, comparison.column)
    now, before = line.compare(comparison.current, comparison.previous)
    for span in (now, before):
        if is_outside(dataset, comparison.column, span):
            period, covered = in_both(span.describe), in_both(line.covered.dates)
            raise DataAgentError("query.outside_data", period=period, covered=covered)
    is_now, is_before = (
        Condition(column=comparison.column, op="during", period=span.as_period()) for span in (now, before)
    )
    query = query.model_copy(update={"filters": [*query.filters, AnyOf(any_of=[[is_now], [is_before]])]})
    cut = Message.of("query.like_spans", now=in_both(now.dates), before=in_both(before.dates))
    if not before.partial:  # they could not be cut alike
        cut = Message.of("query.partial_groups", periods=in_both(now.describe), count=1)
    return Compared(_side_by_side(query, [is_now], [is_before]), (before, now), [cut] if now.partial else [])


def _side_by_side(query: Query, first: Sequence[Filter], second: Sequence[Filter]) -> Query:
    measures, formulas = [], []
    for measure in query.measures or [Measure()]:
        measures += [
            measure.model_copy(update={"name": measure.label + BEFORE, "where": [*measure.where, *second]}),
            measure.model_copy(update={"where": [*measure.where, *first]}),
        ]
        formulas += _gaps(query, measure.label)
    own = compared_formulas(query)
    for formula in own:
        earlier = with_names_replaced(formula.expression, lambda name: f"`{name}{BEFORE}`")
        if expression_columns(earlier) != expression_columns(formula.expression):
            formulas += [
                formula.model_copy(update={"name": formula.name + BEFORE, "expression": earlier}),
                formula,
            ]
            formulas += _gaps(query, formula.name)
    formulas += [formula for formula in query.formulas if formula not in formulas]
    return query.model_copy(
        update={"compare": None, "contrast": None, "measures": measures, "formulas": formulas}
    )


def _gaps(query: Query, name: str) -> list[Formula]:
    now, before, change = (quoted(name + suffix) for suffix in ("", BEFORE, CHANGE))
    gaps = {CHANGE: f"{now} - {before}", GROWTH: f"{change} / abs({before})"}
    if query.contrast and query.contrast.as_ratio:
        gaps[RATIO] = quotient(name, name + BEFORE)
    return [Formula(name=name + suffix, expression=expression) for suffix, expression in gaps.items()]
