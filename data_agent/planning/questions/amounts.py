"""Rules for what is computed: counts, sums, averages and the like. A `measure` span holds an Amount."""

from dataclasses import replace
from typing import cast

from data_agent.planning.linking import Span
from data_agent.planning.linking.spans import Match
from data_agent.planning.questions.scope import Amount, Rule, Scope
from data_agent.tables.query import Function

_EXTREMES = {"high": "max", "low": "min"}


def _functions(span: Span) -> list[str]:
    if span.kind == "most":
        return [_EXTREMES[span.tag]]
    return span.value if span.tag == "several" else [span.tag]


def _several(scope: Scope, m: Match) -> Span | None:
    """ "the average, minimum and maximum"."""
    a, b = m["a"], m["b"]
    if not m.within("and", "comma") or any(s.kind == "most" and s.value not in (None, "size") for s in (a, b)):
        return None
    return m.make("function", _functions(a) + _functions(b), "several")


def _stacked(scope: Scope, m: Match) -> Span | None:
    """ "average number of" and "total average" are one function each."""
    a, b = m["a"], m["b"]
    if a.tag == "sum" or a.tag == b.tag:
        return b
    counts_column = b.tag in ("count", "sum") and m.after and scope.numeric(next((s for s in m.after if s.kind != "filler"), b))
    return a if counts_column else None


def _percentile(scope: Scope, m: Match) -> Span | None:
    rank = m["n"].value * (100 if m["n"].tag == "percent" else 1)
    return m.make("function", rank, "percentile") if 0 <= rank <= 100 else None


def _aggregate(scope: Scope, m: Match) -> Span | list[Span] | None:
    function, functions = m["f"], _functions(m["f"])
    column = scope.ordered(m["c"]) if set(functions) <= {"min", "max", "count"} else scope.numeric(m["c"])
    if functions == ["count"] or not column or (function.tag == "percentile" and function.value is None):
        return None
    postfix = m.covered[0].start == m["c"].start
    if postfix and not scope.chinese and (len(m.covered) > 2 or m.precedes("column") or not m.within("function")):
        return None
    name = scope.pick(column)
    percentile = function.value if function.tag == "percentile" else None
    amounts = [
        Amount.of("count") if each == "count" else Amount.of(cast(Function, each), name, percentile)
        for each in functions
    ]
    # 总 and "total" say only that a ratio is over all the rows.
    if functions == ["sum"] and name in scope.derived:
        amounts = [scope.usual(name)]
    kept = [m["between"]] if "between" in m else []
    return [*kept, *(m.make("measure", amount, options=column.options) for amount in amounts)]


def _shared_function(scope: Scope, m: Match) -> list[Span] | None:
    """In "average price and weight" both are averaged, but not in "total revenue and rating"."""
    measure, column = m["m"].value.measures[0], scope.numeric(m["c"])
    if not column or m["m"].value.is_count or m["m"].value.formula or m.within("in", "is", "has"):
        return None
    if m.precedes("test", "compare", "most", "function") or (measure.function == "sum" and not scope.shape.is_flow(column.column) and not scope.shape.is_register):
        return None
    second = Amount.of(measure.function, scope.pick(column), measure.percentile)
    return [m["m"], m["joint"], replace(column, kind="measure", value=second, other=None)]


def _count(scope: Scope, m: Match) -> Span | list[Span] | None:
    counter, things = m["f"], m["x"]
    postfix = m.covered[0].start == things.start
    if counter.kind == "ask" and (not scope.chinese or (postfix and m.within("is") and things.kind != "table")):
        return None
    if postfix and (m.precedes("table", "column", "distinct") or m.within("in")):
        return None
    if postfix and not scope.chinese and len(m.covered) > 2:
        return None
    kept = [m[slot] for slot in ("v", "w") if slot in m]
    if scope.is_measure(things) and "distinct" not in m:
        if postfix and counter.kind == "ask":
            return None
        return [*kept, replace(things, tag="counted", weak=False, other=None, start=m.covered[0].start)]
    asked = counter.kind == "ask" or counter.text.lower().startswith(("how", "多少", "几"))
    return [*kept, m.make("measure", scope.count(things), "asked" if asked else "", options=things.options)]



def _total_things(scope: Scope, m: Match) -> Span | None:
    """ "total orders"."""
    if m.precedes("column") or not scope.is_subject(m["x"]) or m.within("in", "all"):
        return None
    return m.make("measure", scope.count(m["x"]), options=m["x"].options)


def _rows_counted(scope: Scope, m: Match) -> Span | None:
    counter = m["f"]
    if counter.other and counter.other.kind == "column" and counter.other.options[0].score > 0.8:
        return counter.other
    subject = next((span for span in m.before if scope.is_subject(span)), None)
    if counter.kind == "ask":
        measured = any(scope.is_measure(span) or span.is_a("measure", "growth", "share", "difference") for span in m.before + m.after)
        if measured or not scope.chinese or subject is None or subject.kind != "table":
            return None
    counted = subject if subject and subject.kind == "table" and not m.elsewhere("most", "top") else None
    return m.make("measure", scope.count(counted), "bare")


def _per_thing(scope: Scope, m: Match) -> Span | None:
    """ "average revenue per order" is a mean over orders, not a list of them."""
    things, of = m["x"], m["m"]
    averaged = of.kind == "measure" and of.value.measures[0].function == "mean" and not of.value.formula
    name = of.column if averaged or scope.is_measure(of) else None
    if of.kind == "measure" and of.value.is_count and "mean" in m and scope.is_subject(things):
        return m.make("measure", of.value.over(scope.count(things), m.make("").text))
    many = things.kind == "column" and things.tag == "things" and scope.shape.facts[things.column].distinct > 50
    if not name or not (things.kind == "table" or (averaged and many and scope.shape.is_flow(name))):
        return None
    if scope.shape.is_register and not averaged:
        return None
    count = scope.count(things)
    if count.measures[0].column is None or not scope.shape.is_flow(name):
        return m.make("measure", Amount.of("mean", name), options=of.options)
    label = f"{name} per {things.text}" if things.start > of.start else things.text
    return m.make("measure", Amount.of("sum", name).over(count, label), options=of.options)


def _range_of(scope: Scope, m: Match) -> list[Span] | None:
    column = scope.ordered(m["c"])
    if not column:
        return None
    name = scope.pick(column)
    return [m.make("measure", Amount.of(end, name)) for end in ("min", "max")]  # type: ignore[arg-type]


def _as_superlative(scope: Scope, m: Match) -> Span:
    """Alone, "maximum" is read like "highest": either may ask for a value or for who has it."""
    return m.make("most", tag="high" if m["f"].tag == "max" else "low", other=m["f"].other)


FUNCTION_RULES: list[Rule] = [
    ("a:function|most comma? and? b:function|most", _several),
    ("n:number function.percentile", _percentile),
    ("a:function b:function", _stacked),
]
AMOUNT_RULES: list[Rule] = [
    ("f:function.max|function.min", _as_superlative),
    ("f:function between:table|value|period|every? c:column", _aggregate),
    ("c:column f:function", _aggregate),
    ("m:measure joint:and|comma c:column", _shared_function),
    ("spread c:column", _range_of),
    ("c:column spread", _range_of),
    ("f:function.count|ask.amount distinct:distinct? v:value? w:value? x:table|column", lambda scope, m: None if m.within("in", "is", "has") else _count(scope, m)),
    ("distinct:distinct? x:table|column f:function.count|ask.amount", _count),
    ("function.sum x:table|column", _total_things),
    ("mean:function.mean? m:measure|column each.per x:table|column", _per_thing),
]
# These wait until filters are read: the words between may have been a condition.
LATE_AMOUNT_RULES: list[Rule] = [
    ("f:function between:filter c:column", _aggregate),
    ("f:function.count v:filter x:table", _count),
    ("f:function.count|ask.amount", _rows_counted),
]
