"""The expression language of derived columns, rules and the calculator.

Text is parsed by Python's grammar and never run: only the nodes named here have a meaning.
Constants are folded in decimal, so the calculator is exact and its work is bounded.
"""

import ast
import decimal
import keyword
import math
import operator
import re
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any

import narwhals as nw

from data_agent.core.errors import DataAgentError
from data_agent.language.text import list_choices
from data_agent.tables.formulas.functions import (
    FUNCTIONS,
    FUNCTIONS_BY_EPOCH,
    Function,
    Term,
    arithmetic,
    compare,
)
from data_agent.tables.time.dates import wall_clock

MAX_LENGTH = 2000
MAX_NODES = 400
# SQL engines repeat an operand wherever it is reused, so nesting can double the work at each level.
MAX_EXPANDED = 20_000
_ARITHMETIC = decimal.Context(prec=60, Emax=300, Emin=-300)
_QUOTED = re.compile(r"""(`[^`]*`|"[^"]*"|'[^']*')""")
# A name in backticks, text, or one bare word that is no function's.
_NAME_OR_TEXT = re.compile(r"""`([^`]*)`|"[^"]*"|'[^']*'|\b([^\W\d]\w*)\b(?!\s*\()""")
_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Mod: "%",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_SPELLINGS = {"×": "*", "÷": "/", "−": "-", "^": "**", "≥": ">=", "≤": "<=", "≠": "!=", "<>": "!="}


def compile_expression(text: str, schema: Mapping[str, Any], *, has_epoch: bool = False) -> nw.Expr:
    """`schema` is the frame's. Dividing by zero gives a gap, and a gap fails every comparison."""
    return _evaluate(text, schema, FUNCTIONS_BY_EPOCH if has_epoch else FUNCTIONS).expr


def expression_columns(text: str) -> list[str]:
    tree, aliases = _parse(text)
    functions = {id(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and id(node) not in functions]
    return list(dict.fromkeys(aliases.get(n.id, n.id) for n in sorted(names, key=lambda n: n.col_offset)))


def quoted(name: str) -> str:
    return f"`{name}`"


def quotient(above: str, below: str) -> str:
    """Of two names. A result recognises a share by this very spelling."""
    return f"{quoted(above)} / {quoted(below)}"


def as_typed(name: str) -> str:
    """For a formula that is shown: in backticks only if it needs them."""
    is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return name if is_plain else quoted(name)


def with_names_replaced(text: str, replacement: Callable[[str], str]) -> str:
    """Each name in backticks gives way, with its backticks, to `replacement(name)`."""
    return re.sub("`([^`]*)`", lambda found: replacement(found[1]), text)


def spelt_out(text: str, meanings: Mapping[str, str]) -> str:
    """With what each of these names stands for, wherever it is in backticks."""
    return with_names_replaced(text, lambda name: meanings.get(name, quoted(name)))


def renamed(text: str, names: Mapping[str, str]) -> str:
    """With a new name for each of these, whether it is bare or in backticks."""

    def swap(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return quoted(names[name]) if name in names and not keyword.iskeyword(found[0]) else found[0]

    return _NAME_OR_TEXT.sub(swap, text)


def calculate(text: str) -> int | float | bool:
    value = _evaluate(text, {}).value
    if isinstance(value, decimal.Decimal):
        return int(value) if value == value.to_integral_value() and value.adjusted() < 60 else float(value)
    if isinstance(value, bool):
        return value
    raise DataAgentError("expression.unreadable", text=text[:80])


@lru_cache(256)
def _parse(text: str) -> tuple[ast.expr, dict[str, str]]:
    if len(text) > MAX_LENGTH:
        raise DataAgentError("expression.too_long")
    aliases: dict[str, str] = {}
    parts = _QUOTED.split(text)
    for at, part in enumerate(parts):
        if at % 2 == 0:
            for spelling, symbol in _SPELLINGS.items():
                part = part.replace(spelling, symbol)
            if "#" in part:  # Python would silently drop the rest as a comment
                raise DataAgentError("expression.unreadable", text=text[:80])
            parts[at] = re.sub(
                r"(?<![<>=!])=(?!=)", "==", " ".join(unicodedata.normalize("NFKC", part).split())
            )
        elif part[0] == "`":
            parts[at] = f"_quoted_{at}"
            aliases[parts[at]] = part[1:-1]
        else:
            parts[at] = repr(part[1:-1])
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(parts).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise DataAgentError("expression.unreadable", text=text[:80]) from error
    if sum(1 for _ in ast.walk(tree)) > MAX_NODES or _expanded_size(tree) > MAX_EXPANDED:
        raise DataAgentError("expression.too_long")
    return tree, aliases


def _expanded_size(node: ast.AST) -> int:
    reuses = isinstance(node, ast.Call | ast.Compare) or isinstance(
        getattr(node, "op", None), ast.Pow | ast.Mod
    )
    size = 1 + sum(map(_expanded_size, ast.iter_child_nodes(node))) * (3 if reuses else 1)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        size += _expanded_size(node.right)
    return size


def _evaluate(text: str, schema: Mapping[str, Any], functions: Mapping[str, Function] = FUNCTIONS) -> Term:
    tree, aliases = _parse(text)

    def visit(node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=bool(value)):
                return Term("boolean", value)
            case ast.Constant(value=math.inf):  # as Python reads 1e999
                raise OverflowError(text)
            case ast.Constant(value=int(value) | float(value)):
                return Term("number", +decimal.Decimal(str(value)))
            case ast.Constant(value=str(value)):
                return Term("text", value)
            case ast.Name(id=name):
                return _column(aliases.get(name, name), schema)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                symbol = "-" if isinstance(sign, ast.USub) else "+"
                return arithmetic(symbol, Term("number", decimal.Decimal(0)), visit(operand))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return visit(operand).negated()
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return arithmetic(_OPERATORS[type(op)], visit(left), visit(right))
            case ast.BoolOp(op=op, values=values):
                return _join(
                    operator.and_ if isinstance(op, ast.And) else operator.or_, [*map(visit, values)]
                )
            case ast.Compare(left=left, ops=ops, comparators=rest) if {*map(type, ops)} <= _OPERATORS.keys():
                pairs = zip(ops, pairwise(map(visit, [left, *rest])), strict=True)
                return _join(operator.and_, [compare(_OPERATORS[type(op)], *pair) for op, pair in pairs])
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                if name.lower() not in FUNCTIONS:
                    raise DataAgentError("expression.no_function", name=name, choices=", ".join(FUNCTIONS))
                return functions[name.lower()].call(name, [*map(visit, arguments)])
        raise DataAgentError("expression.unreadable", text=text[:80])

    try:
        with decimal.localcontext(_ARITHMETIC):
            return visit(tree)
    except (ArithmeticError, ValueError) as error:
        key = "by_zero" if isinstance(error, ZeroDivisionError) else "no_result"
        raise DataAgentError(f"expression.{key}", text=text[:80]) from error


def _join(connective: Callable[[Any, Any], Any], terms: list[Term]) -> Term:
    tests = [term.require("boolean") for term in terms]
    constant = all(term.constant for term in tests)
    return Term("boolean", reduce(connective, [term.value if constant else term.expr for term in tests]))


def _column(name: str, schema: Mapping[str, Any]) -> Term:
    if name not in schema:
        choices = list_choices(known for known in schema if not known.startswith("__"))
        raise DataAgentError(
            "expression.no_column" if choices else "expression.no_name", name=name, choices=choices
        )
    dtype = schema[name]
    if dtype.is_numeric():
        return Term("number", nw.col(name).cast(nw.Float64))
    if dtype == nw.Boolean:
        return Term("boolean", nw.col(name).fill_null(False))
    if dtype in (nw.Datetime, nw.Date):
        return Term("datetime", wall_clock(name, dtype))
    return Term("text", nw.col(name).cast(nw.String))
