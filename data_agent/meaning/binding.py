"""Bind the standard metrics to a table that fills their slots."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from data_agent.glossary import Concept, is_a, lineage, senses, tokens
from data_agent.glossary.families import listed
from data_agent.language import vocabulary
from data_agent.meaning.card import ColumnCard, Metric, TimeUnit
from data_agent.meaning.context import SUMS, Candidate, CardContext
from data_agent.meaning.durations import hours_apart, span_name, time_between
from data_agent.meaning.evidence import known
from data_agent.meaning.happenings import one_of
from data_agent.meaning.standard import Standard, standards
from data_agent.tables.formulas.expression import expression_columns
from data_agent.tables.profile import labels
from data_agent.tables.query.spec import AnyOf, Condition, Filter, Formula, Group, Measure, Query

_SYMBOLS: dict[type, Any] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==",
}  # fmt: skip
_UNITS: tuple[TimeUnit, ...] = ("minutes", "hours", "days", "years")
_MOST_LABELS = 30
_SLOT = re.compile(r"\b(?!(?:row|and|or|not)\b)[a-z_]\w*\b(?!\()")


def bound_metrics(context: CardContext) -> Iterator[Candidate]:
    held = [*map(context.meaning, context.columns.values()), context.row.concept, *context.derived]
    held += [happening.event.concept for happening in context.happenings]
    present = {key for concept in held for key in lineage(concept)}
    present |= {"order"} if context.sells and present & set(vocabulary("card")["stand_for_orders"]) else set()
    present |= {"nps_score"} if context.column("rating") else set()
    votes = context.evidence.topic.votes
    # Of two that come to the same figure, that of the table's own field gives the name.
    for standard in sorted(
        standards(), key=lambda each: -votes.get(each.field, 0) * (each.field != "general")
    ):
        for formula in standard.formulas:
            if _slots(formula) <= present:
                try:
                    yield _Binding(context, standard, formula).candidate()
                    break
                except _Unbound:
                    continue


@cache
def _slots(formula: str) -> frozenset[str]:
    """A value's slot is filled by the column that holds it."""
    return frozenset(
        (concept.of if (concept := known(key)) else None) or key for key in _SLOT.findall(formula)
    )


def _is_line_amount(node: ast.expr) -> bool:
    return bool(re.fullmatch(r"(quantity|units_sold) \* (unit_)?price", ast.unparse(node)))


class _Unbound(Exception):
    """The table cannot fill a slot for certain."""


class _Binding:
    """One formula's slots, filled as it is walked."""

    def __init__(self, context: CardContext, standard: Standard, formula: str) -> None:
        self.context, self.standard, self.tree = context, standard, ast.parse(formula, mode="eval").body
        self.is_pending = "not won" in formula
        self.is_ratio = "/" in formula
        self.measures: dict[str, Measure] = {}
        self.derive: dict[str, Formula] = {}
        self.columns: dict[str, None] = {}
        self.spans: dict[str, str] = {}  # the name of each time between two dates
        self.recorded: list[Filter] = []
        self.strength = 1.0
        self.date: str | None = None
        self.unit: str | None = None

    def candidate(self) -> Candidate:
        context, standard = self.context, self.standard
        text = self.figure(self.tree)
        is_single = isinstance(self.tree, ast.Call)
        measures = list(self.measures.values())
        if len(measures) < 2 and not is_single:
            raise _Unbound  # two slots were filled by one column
        units = [context.columns[name].unit for name in self.columns if context.columns[name].money]
        adds = not self.is_ratio and all(measure.function in ("sum", "count") for measure in measures)
        metric = Metric(
            name=standard.name,
            measures=measures,
            formula=None if is_single else text,
            derive=list(self.derive.values()),
            key=standard.key,
            words=standard.words,
            columns=list(self.columns),
            style=standard.style,
            unit={"money": next(iter(units), None), "number": self.unit}.get(standard.style),
            good=standard.good,
            date=self.date,
            additive=adds,
        )
        # A service desk's metric that a ledger happens to fill is worth little there.
        support = 1 if standard.field == "general" else context.evidence.topic.votes.get(standard.field, 0)
        is_idle = any(
            context.evidence.is_idle(context.evidence.dataset.column(name)) for name in self.columns
        )
        claim = 0 if is_idle else standard.lead + 0.4 + 0.1 * (standard.style == "money" and adds)
        is_of_purchases = (
            standard.field == "commerce" and "amount" in ast.unparse(self.tree) and not context.sells
        )
        fit = min(0.5 + support / 2, context.evidence.topic.standing(standard.field)) * (not is_of_purchases)
        return Candidate(metric, claim * self.strength * fit)

    def figure(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=value):
                return str(value)
            case ast.BinOp():
                return self._arithmetic(node, self.figure)
            case ast.Call(func=ast.Name(id=function), args=[subject, *conditions]):
                where = [test for condition in conditions for test in self.filters(condition)]
                measure = (
                    self._count(subject, where) if function == "count" else self._of(function, subject, where)
                )
                if conditions:
                    said = ast.unparse(conditions[0]).replace("_", " ")
                    measure = measure.model_copy(update={"name": f"{measure.label} ({said})"})
                self.measures[measure.label] = measure
                return f"`{measure.label}`"
        raise _Unbound

    def _arithmetic(self, node: ast.BinOp, walk: Any) -> str:
        def side(part: ast.expr) -> str:
            return (
                f"({walk(part)})"
                if isinstance(part, ast.BinOp) and not isinstance(part.op, ast.Mult)
                else walk(part)
            )

        return f"{side(node.left)} {_SYMBOLS[type(node.op)]} {side(node.right)}"

    def _count(self, subject: ast.expr, where: list[Filter]) -> Measure:
        context, key = self.context, ast.unparse(subject)
        # Rows that do not say whether it happened are in neither part of a rate.
        where, name = (
            (where, None) if where else (self.recorded, "count (recorded)" if self.recorded else None)
        )
        if key == "row" or is_a(context.row.concept, key):
            if context.row.is_series and not where and not self.columns:
                raise _Unbound
            return context.count(where, name)
        kinds = vocabulary("card")["stand_for_orders"] if key == "order" else [key]
        entities = [e for kind in kinds for e in context.entities if is_a(e.concept, kind)]
        if not entities or context.evidence.facts[entities[0].key].distinct < 2:
            raise _Unbound
        self.columns[entities[0].key] = None
        label = f"distinct of {entities[0].key} (recorded)" if name else None
        return Measure(function="distinct", column=entities[0].key, where=where, name=label)

    def _of(self, function: Any, subject: ast.expr, where: list[Filter]) -> Measure:
        before = set(self.columns)
        name = self._row_value(subject)
        inputs = expression_columns(self.derive[name].expression) if name in self.derive else [name]
        kinds = {self.context.columns[column].aggregate for column in inputs}
        if function == "last" and "last" not in kinds:
            function = "sum" if kinds & set(SUMS) else None
        elif function == "sum" and not kinds & set(SUMS):
            # Levels add up only as the parts of a ratio: price over floor area.
            function = "sum" if self.is_ratio and not kinds & {"ratio", "increase"} else None
        if function is None or (
            name in before and name not in self.derive and not where and not self.measures
        ):
            raise _Unbound
        return Measure(function=function, column=name, where=where)

    def _row_value(self, node: ast.expr) -> str:
        """The name of a column, or of a formula that is added for it."""
        if (
            isinstance(node, ast.Name)
            and not self.context.column(node.id)
            and node.id in self.context.derived
        ):
            formula = self.context.derived[node.id]
        elif isinstance(node, ast.Name):
            return self._column(node.id).name
        elif _is_line_amount(node):
            # Where the table has its own line amounts, quantity times price is at best the same.
            if "revenue" not in self.context.derived:
                raise _Unbound
            formula = self.context.derived["revenue"]
        else:
            expression = self._expression(node)
            formula = Formula(
                name=self.spans.get(expression, expression.replace("`", "")), expression=expression
            )
        self.derive[formula.name] = formula
        self.columns |= dict.fromkeys(expression_columns(formula.expression))
        return formula.name

    def _expression(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=value):
                return str(value)
            case ast.Name(id=key):
                column = self._column(key)
                in_percent = is_a(key, "probability") and self.context.evidence.facts[column.name].max > 1
                return f"`{column.name}`" + " / 100" * in_percent
            case ast.BinOp():
                return self._arithmetic(node, self._expression)
            case ast.Call(func=ast.Name(id=unit), args=[ast.Name(id=first), ast.Name(id=second)]):
                start, end, evidence = (
                    self.context.date(first),
                    self.context.date(second),
                    self.context.evidence,
                )
                if not start or not end or start == end:
                    raise _Unbound
                if not listed(first, "plans") and hours_apart(evidence, start, end) is None:
                    raise _Unbound
                is_timed = evidence.has_clock(start) and evidence.has_clock(end)
                chosen = next(u for u in _UNITS if u == (unit if is_timed or unit == "years" else "days"))
                self.unit = None if self.is_ratio else chosen
                expression = time_between(evidence, start, end, chosen)
                self.spans[expression] = span_name(self.context.columns, start, end, chosen).en
                return expression
        raise _Unbound

    def _column(self, key: str) -> ColumnCard:
        column = self.context.column(key)
        if (
            column is None
            and key == "nps_score"
            and not (self.context.evidence.numbers(self._column("rating").name) % 1 > 0).any()
        ):
            # Whole marks out of ten can be read as one when someone asks, but are no reason to lead with it.
            column, self.strength = self._column("rating"), 0
        if column is None or column.name in self.context.sided:
            raise _Unbound
        if key == "nps_score" and not 6 < self.context.evidence.facts[column.name].max <= 10:
            raise _Unbound
        concept = known(key)
        if concept and concept.unit == "time" and not self.is_ratio:
            self.unit = column.unit
        self.columns[column.name] = None
        return column

    def _is_a_total_of_many(self, key: str) -> bool:
        """A limit on one flight's delay says nothing of a month's."""
        concept, column = known(key), self.context.column(key)
        return bool(concept and column and (concept.aggregate, column.aggregate) == ("mean", "sum"))

    def filters(self, node: ast.expr) -> list[Filter]:
        match node:
            case ast.Name(id=key):
                concept = known(key)
                return self._labelled(concept) if concept and concept.kind == "value" else self._event(key)
            case ast.Call(func=ast.Name(id="again"), args=[subject]):
                return [self._came_again(subject)]
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                tests = self.filters(operand)
                if len(tests) != 1 or not isinstance(tests[0], Condition):
                    raise _Unbound
                return [*self.recorded, tests[0].opposite()]
            case ast.BoolOp(op=ast.And(), values=parts):
                return [test for part in parts for test in self.filters(part)]
            case ast.BoolOp(values=parts):
                branches = [[t for t in self.filters(part) if isinstance(t, Condition)] for part in parts]
                return [AnyOf(any_of=branches)]
            case ast.Compare(
                left=left, ops=[op], comparators=[ast.Constant(value=int(limit) | float(limit))]
            ):
                if isinstance(left, ast.Name) and self._is_a_total_of_many(left.id):
                    raise _Unbound
                return [Condition(column=self._row_value(left), op=_SYMBOLS[type(op)], value=limit)]
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                other = self._row_value(right)
                column = self._row_value(self._in_unit_of(other, left))
                return [Condition(column=column, op=_SYMBOLS[type(op)], other_column=other)]
        raise _Unbound

    def _came_again(self, subject: ast.expr) -> Condition:
        """The rows of those who have more than one order."""
        key = str(self._count(subject, []).column)
        if key not in self.context.columns or not self.context.sells:
            raise _Unbound
        has_orders = any(listed(entity.concept, "stand_for_orders") for entity in self.context.entities)
        if not has_orders and is_a(self.context.row.concept, "order_line"):
            raise _Unbound
        orders = self._count(ast.Name("order" if has_orders else "row"), [])
        often = Condition(column=orders.label, op=">", value=1)
        return Condition(
            column=key, op="in", among=Query(groups=[Group(column=key)], measures=[orders], having=[often])
        )

    def _in_unit_of(self, limit: str, node: ast.expr) -> ast.expr:
        """A time is compared with its target in the target's own unit."""
        if not isinstance(node, ast.Call):
            return node
        unit = self.context.columns[limit].unit
        if unit not in _UNITS or not all(map(self.context.evidence.has_clock, self.context.evidence.times)):
            raise _Unbound
        return ast.Call(ast.Name(str(unit)), node.args, [])

    def _labelled(self, value: Concept) -> list[Filter]:
        evidence = self.context.evidence
        for column in (c for c in self.context.columns.values() if c.concept == value.of):
            said = [*map(str, labels(evidence.dataset, column.name))][:_MOST_LABELS]
            if own := [label for label in said if any(s.concept is value for s in senses(tokens(label)))]:
                self.columns[column.name] = None
                return [one_of(column.name, [*own])]
        raise _Unbound

    def _event(self, key: str) -> list[Filter]:
        if (happening := self.context.happening(key, self.columns)) is None:
            raise _Unbound
        self.strength = min(self.strength, happening.strength)
        self.columns |= dict.fromkeys(happening.event.columns)
        self.recorded = self.recorded or happening.recorded
        if key in ("won", "lost") and not self.is_pending:  # deals are won on the day that they close
            self.date = happening.event.date or self.context.date("closed")
        return happening.event.when
