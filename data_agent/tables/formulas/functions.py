"""The operators and functions of the expression language, on constants and on columns."""

import math
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import Any, Literal

import narwhals as nw

from data_agent.core.errors import DataAgentError
from data_agent.tables.dataset import ROW
from data_agent.tables.time.dates import date_part, day_number, moment
from data_agent.tables.time.spans import written_span

Kind = Literal["number", "text", "boolean", "datetime"]
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": operator.pow,
    "==": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
# Binary floats miss decimal values by this much: 0.1 * 3 must equal 0.3.
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Term:
    kind: Kind
    value: Any  # a constant, or an expression over columns

    @property
    def constant(self) -> bool:
        return not isinstance(self.value, nw.Expr)

    @property
    def expr(self) -> nw.Expr:
        if not self.constant:
            return self.value
        if self.kind == "datetime":
            return moment(self.value)
        return nw.lit(float(self.value), nw.Float64) if self.kind == "number" else nw.lit(self.value)

    def require(self, kind: Kind) -> "Term":
        if self.kind == kind:
            return self
        if (self.kind, kind) == ("boolean", "number"):
            return Term(kind, Decimal(self.value) if self.constant else self.value.cast(nw.Float64))
        if (self.kind, kind) == ("text", "datetime") and self.constant:
            return Term(kind, written_span(self.value).start.to_pydatetime())
        raise DataAgentError(f"expression.needs_{kind}")

    def negated(self) -> "Term":
        self.require("boolean")
        return Term("boolean", not self.value if self.constant else ~self.value)


def _only_if(defined: nw.Expr, value: nw.Expr) -> nw.Expr:
    return nw.when(defined.fill_null(False)).then(value)


def _finite(value: nw.Expr) -> nw.Expr:
    return _only_if(value.abs() <= sys.float_info.max, value)


def arithmetic(symbol: str, left: Term, right: Term) -> Term:
    if symbol == "-" and left.kind == right.kind == "datetime":
        return FUNCTIONS["days_between"].call("-", [right, left])
    left, right = left.require("number"), right.require("number")
    if left.constant and right.constant:
        a, b = left.value, right.value
        result = a - b * (a / b).to_integral_value(ROUND_FLOOR) if symbol == "%" else OPERATIONS[symbol](a, b)
        return _number(result)
    a, b = left.expr, right.expr
    if symbol in "/%":
        quotient = a / _only_if(b != 0, b)
        return Term("number", quotient if symbol == "/" else a - b * quotient.floor())
    return Term("number", _whole((a, b), _finite(a**b)) if symbol == "**" else OPERATIONS[symbol](a, b))


def _number(value: Decimal) -> Term:
    if not value.is_finite():
        raise ArithmeticError(value)
    return Term("number", value)


def _alike(terms: list[Term]) -> list[Term]:
    kinds = {term.kind for term in terms}
    kind: Kind = "datetime" if "datetime" in kinds else "number" if "number" in kinds else terms[0].kind
    return [term.require(kind) for term in terms]


def compare(symbol: str, left: Term, right: Term) -> Term:
    if symbol == "!=":
        return compare("==", left, right).negated()
    left, right = _alike([left, right])
    if left.constant and right.constant:
        return Term("boolean", OPERATIONS[symbol](left.value, right.value))
    a, b = left.expr, right.expr
    test = OPERATIONS[symbol](a, b)
    if left.kind == "number":
        equal = (a - b).abs() <= b.abs() * _TOLERANCE
        test = test | equal if "=" in symbol else test & ~equal
    return Term("boolean", test.fill_null(False))


@dataclass(frozen=True)
class Function:
    takes: tuple[Kind | None, ...]  # None stands for any kind, the same for all so marked
    gives: Kind | None
    on_columns: Callable[..., nw.Expr]
    on_constants: Callable[..., Any] | None = None
    repeats: bool = False  # the last argument may be given many times
    default: Decimal | None = None  # for a last argument that may be left out

    def call(self, name: str, terms: list[Term]) -> Term:
        if self.default is not None and len(terms) == len(self.takes) - 1:
            terms = [*terms, Term("number", self.default)]
        takes = self.takes + self.takes[-1:] * (len(terms) - len(self.takes)) * self.repeats
        if len(terms) != len(takes):
            raise DataAgentError("expression.arguments", name=name, count=len(takes))
        free = [term for term, kind in zip(terms, takes, strict=True) if kind is None]
        shared = _alike(free)[0].kind if free else "number"
        terms = [term.require(kind or shared) for term, kind in zip(terms, takes, strict=True)]
        gives = self.gives or shared
        if not all(term.constant for term in terms):
            return Term(gives, self.on_columns(*(term.expr for term in terms)))
        if self.on_constants is None:
            raise DataAgentError("expression.needs_column", name=name)
        value = self.on_constants(*(term.value for term in terms))
        return _number(Decimal(value)) if gives == "number" else Term(gives, value)


def _round_column(value: nw.Expr, places: nw.Expr) -> nw.Expr:
    """Halves go away from zero, as in a spreadsheet, on every engine."""
    scale = nw.lit(10.0) ** places
    size = (value.abs() * scale * (1 + 4 * sys.float_info.epsilon) + 0.5).floor() / scale
    return nw.when((value < 0).fill_null(False)).then(0 - size).otherwise(size)


def _round_constant(value: Decimal, places: Decimal) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _part(part: Any) -> Function:
    return Function(("datetime",), "number", lambda time: date_part(time, part).cast(nw.Float64))


def _second_number(time: nw.Expr) -> nw.Expr:
    return ((day_number(time) * 24 + time.dt.hour()) * 60 + time.dt.minute()) * 60 + time.dt.second()


def _first_filled(first: nw.Expr, *others: nw.Expr) -> nw.Expr:
    """pandas' own coalesce cannot start from a constant."""
    return nw.when(first.is_null()).then(_first_filled(*others)).otherwise(first) if others else first


_ONE: tuple[Kind, ...] = ("number",)
_LOG = Function(_ONE, "number", lambda x: _only_if(x > 0, x).log(math.e), Decimal.ln)
FUNCTIONS = {
    "abs": Function(_ONE, "number", lambda x: x.abs(), abs),
    "round": Function(_ONE * 2, "number", _round_column, _round_constant, default=Decimal(0)),
    "floor": Function(_ONE, "number", lambda x: x.floor(), lambda x: x.to_integral_value(ROUND_FLOOR)),
    "ceil": Function(_ONE, "number", lambda x: x.ceil(), lambda x: x.to_integral_value(ROUND_CEILING)),
    "sqrt": Function(_ONE, "number", lambda x: _only_if(x >= 0, x).sqrt(), Decimal.sqrt),
    "log": _LOG,
    "ln": _LOG,
    "log10": Function(_ONE, "number", lambda x: _only_if(x > 0, x).log(10), Decimal.log10),
    "exp": Function(_ONE, "number", lambda x: _finite(x.exp()), Decimal.exp),
    "min": Function(_ONE * 2, "number", lambda *xs: _whole(xs, nw.min_horizontal(*xs)), min, repeats=True),
    "max": Function(_ONE * 2, "number", lambda *xs: _whole(xs, nw.max_horizontal(*xs)), max, repeats=True),
    "if_else": Function(
        ("boolean", None, None),
        None,
        lambda test, yes, no: nw.when(test).then(yes).otherwise(no),
        lambda test, yes, no: yes if test else no,
    ),
    "coalesce": Function((None, None), None, _first_filled, lambda first, *_: first, repeats=True),
    "is_missing": Function((None,), "boolean", lambda x: x.is_null()),
    # Of the rows that share a value, in the file's order.
    "is_first": Function((None,), "boolean", lambda key: key.is_first_distinct().over(order_by=ROW)),
    "is_last": Function((None,), "boolean", lambda key: key.is_last_distinct().over(order_by=ROW)),
    "length": Function(("text",), "number", lambda text: text.str.len_chars().cast(nw.Float64), len),
    **{part: _part(part) for part in ("year", "quarter", "month", "day", "weekday", "hour")},
    "days_between": Function(
        ("datetime", "datetime"),
        "number",
        lambda start, end: day_number(end) - day_number(start),
        lambda start, end: (end.date() - start.date()).days,
    ),
    "hours_between": Function(
        ("datetime", "datetime"),
        "number",
        lambda start, end: (_second_number(end) - _second_number(start)) / 3600,
        lambda start, end: Decimal(str((end - start).total_seconds())) / 3600,
    ),
}


def _ticks_between(start: nw.Expr, end: nw.Expr, seconds: int) -> nw.Expr:
    first, last = (time.dt.timestamp("ms").cast(nw.Float64) / (1000 * seconds) for time in (start, end))
    return last.floor() - first.floor()


# pandas has an epoch to count from, which is five times as fast as counting through the calendar.
FUNCTIONS_BY_EPOCH = FUNCTIONS | {
    "days_between": replace(FUNCTIONS["days_between"], on_columns=lambda a, b: _ticks_between(a, b, 86_400)),
    "hours_between": replace(
        FUNCTIONS["hours_between"], on_columns=lambda a, b: _ticks_between(a, b, 1) / 3600
    ),
}


def _whole(values: tuple[nw.Expr, ...], result: nw.Expr) -> nw.Expr:
    """A gap stays a gap: capping with min(x, 10) must not fill it with 10."""
    return _only_if(~nw.any_horizontal(*(value.is_null() for value in values), ignore_nulls=True), result)
