"""Rules for what is computed: counts, sums, averages and the like. A `measure` span holds an Amount."""

from dataclasses import replace
from typing import cast

from data_agent.planning.linking import Span
from data_agent.planning.linking.spans import Match
from data_agent.planning.questions.arrangement import group_for
from data_agent.planning.questions.scope import Amount, Rule, Scope, UnclearError
from data_agent.tables.query import Condition, Function

_EXTREMES = {"high": "max", "low": "min"}


def _functions(span: Span) -> list[str]:
    if span.kind == "most":
        return [_EXTREMES[span.tag]]
    return span.value if span.tag == "several" else [span.tag]


def _several(scope: Scope, m: Match) -> Span | None:
    """ "the average, minimum and maximum"."""
    a, b = m["a"], m["b"]
    if not m.within("and", "comma") or any(
        s.kind == "most" and s.value not in (None, "size") for s in (a, b)
    ):
        return None
    return m.make("function", _functions(a) + _functions(b), "several")


def _stacked(scope: Scope, m: Match) -> Span | None:
    """ "average number of" and "total average" are one function each."""
    a, b = m["a"], m["b"]
    if a.tag == "sum" or a.tag == b.tag:
        return b
    counts_column = (
        b.tag in ("count", "sum")
        and m.after
        and scope.numeric(next((s for s in m.after if s.kind != "filler"), b))
    )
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
    if (
        postfix
        and not scope.chinese
        and (len(m.covered) > 2 or m.precedes("column") or not m.within("function"))
    ):
        return None
    name = scope.pick(column)
    percentile = function.value if function.tag == "percentile" else None
    amounts = [
        Amount.of("count") if each == "count" else Amount.of(cast(Function, each), name, percentile)
        for each in functions
    ]
    described = scope.dataset.column(name) if name in scope.shape.position else None
    if (
        functions == ["sum"]
        and described
        and described.nature == "level"
        and described.meaning in ("discount", "rate")
    ):
        if (scope.shape.facts[name].max or 0) <= 1 and not scope.shape.is_register:
            raise UnclearError("rate_total", m.make("unknown"), column=name)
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
    if m.precedes("test", "compare", "most", "function") or (
        measure.function == "sum" and not scope.shape.is_flow(column.column) and not scope.shape.is_register
    ):
        return None
    second = Amount.of(measure.function, scope.pick(column), measure.percentile)
    return [m["m"], m["joint"], replace(column, kind="measure", value=second, other=None)]


def _count(scope: Scope, m: Match) -> Span | list[Span] | None:
    counter, things = m["f"], m["x"]
    postfix = m.covered[0].start == things.start
    if counter.kind == "ask" and (
        not scope.chinese or (postfix and m.within("is") and things.kind != "table")
    ):
        return None
    if postfix and (
        m.precedes("table", "column", "distinct")
        or m.within("in")
        or (m.follows("each", "by") and counter.text[0] in "多几")
    ):
        return None
    if postfix and not scope.chinese and len(m.covered) > 2:
        return None
    kept = [m[slot] for slot in ("v", "w") if slot in m]
    truth = (
        things.kind == "column" and scope.shape.is_flag(things.column) and scope.shape.truth(things.column)
    )
    if truth and "distinct" not in m and not scope.draws:
        flagged = replace(
            things, kind="filter", tag="", value=Condition(column=things.column, value=truth[0]), other=None
        )
        return [
            *kept,
            replace(counter, kind="measure", tag="asked", value=scope.count(), other=None),
            flagged,
        ]
    if scope.is_measure(things) and "distinct" not in m:
        if postfix and counter.kind == "ask":
            return None
        if m.precedes("test") and not any(
            scope.is_subject(span) for span in m.before
        ):  # "how many ratings over 4"
            return [
                replace(counter, kind="measure", tag="asked", value=scope.count(), other=None),
                *kept,
                things,
            ]
        return [*kept, replace(things, tag="counted", weak=False, other=None, start=m.covered[0].start)]
    asked = counter.kind == "ask" or counter.text.lower().startswith(("how", "多少", "几"))
    # "count of region" tallies each region, while "number of regions" says how many there are.
    tally = counter.text.lower() in ("count", "count of", "counts", "frequency") and "distinct" not in m
    tag = "asked" if asked else "tally" if tally and not things.text.lower().endswith("s") else ""
    return [*kept, m.make("measure", scope.count(things), tag, options=things.options)]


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
        measured = any(
            scope.is_measure(span) or span.is_a("measure", "growth", "share", "difference")
            for span in m.before + m.after
        )
        if measured or not scope.chinese or subject is None or subject.kind != "table":
            return None
    counted = subject if subject and subject.kind == "table" and not m.elsewhere("most", "top") else None
    return m.make("measure", scope.count(counted), "bare")


def _per_thing(scope: Scope, m: Match) -> Span | None:
    """ "average revenue per order" is a mean over orders, not a list of them."""
    things, of = m["per"], m["x"]
    averaged = of.kind == "measure" and of.value.measures[0].function == "mean" and not of.value.formula
    name = of.column if averaged or scope.is_measure(of) else None
    if not name or (scope.shape.is_register and not averaged and "f" not in m):
        return None
    count = scope.count(things)
    if count.measures[0].column is None or not scope.shape.is_flow(name):
        return m.make("measure", Amount.of("mean", name), options=of.options)
    label = f"{name} per {things.text}" if things.start > of.start else things.text
    return m.make("measure", Amount.of("sum", name).over(count, label), options=of.options)


def _of_totals(scope: Scope, m: Match) -> Span | list[Span] | None:
    """ "average daily revenue" and "average orders per customer" are averages of totals."""
    per, what = m["per"], m["x"]
    function = _functions(m["f"])[0]
    if scope.draws or m.elsewhere("time") or function not in ("mean", "median", "min", "max"):
        return None
    if what.kind == "column" and not (scope.is_measure(what) and scope.shape.is_flow(what.column)):
        return None
    if per.kind == "table":
        return _per_thing(scope, m) if function == "mean" and what.kind == "column" else None
    if per.kind == "column":
        many = scope.is_subject(per) and scope.shape.facts[per.column].distinct > 50
        if not many or function != "mean":
            return None
    elif not scope.shape.date or (m["f"].kind == "most" and m.elsewhere("ask.which", "ask.when")):
        return None
    amount = (
        what.value
        if what.kind == "measure"
        else scope.count(what)
        if what.kind == "table"
        else scope.usual(scope.pick(what))
    )
    return m.make("nested", (function, amount, group_for(scope, per)))


def _rate(scope: Scope, m: Match) -> Span:
    """ "error rate" is the share of rows that are errors."""
    rows = scope.count()
    return m.make("measure", scope.part(rows, [m["f"].value]).over(rows, m.make("").text.replace("`", "")))


def _range_of(scope: Scope, m: Match) -> list[Span] | None:
    column = scope.ordered(m["c"])
    if column and m.follows("each", "by"):
        return [column, m.make("bins")]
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
    ("n:number.percentile", _percentile),
    ("a:function b:function", _stacked),
]
AMOUNT_RULES: list[Rule] = [
    ("f:function|most per:every function.count? x:column|table", _of_totals),
    (
        "per:every f:function.mean function.count? x:column|table function.count?",
        lambda scope, m: _of_totals(scope, m) if scope.chinese else None,
    ),
    (
        "f:function.mean each per:unit|table|column function.count|ask.amount? x:column|table function.count?",
        _of_totals,
    ),
    ("f:function.mean function.count? x:column|table each.per per:unit|column", _of_totals),
    ("f:function.max|function.min", _as_superlative),
    ("f:function between:table|value|period|every? c:column", _aggregate),
    ("c:column f:function", _aggregate),
    ("m:measure joint:and|comma c:column", _shared_function),
    ("spread c:column", _range_of),
    ("c:column spread", _range_of),
    (
        "f:function.count|ask.amount distinct:distinct? v:value? w:value? x:table|column",
        lambda scope, m: None if m.within("in", "is", "has") else _count(scope, m),
    ),
    ("distinct:distinct? x:table|column f:function.count|ask.amount", _count),
    ("function.sum x:table|column", _total_things),
    ("x:measure|column each.per per:table", _per_thing),
]
# These wait until filters are read: the words between may have been a condition.
LATE_AMOUNT_RULES: list[Rule] = [
    ("f:filter rate", _rate),
    ("f:function between:filter c:column", _aggregate),
    ("f:function.count v:filter x:table", _count),
    ("f:function.count|ask.amount", _rows_counted),
]
