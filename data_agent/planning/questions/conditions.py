"""Rules for which rows are meant.

A comparison is first read by itself, as a `test` span, and then finds the column it is about.
A `filter` span holds a Filter. A `having` span holds an Amount and the test that its groups must pass.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from data_agent.planning.linking import Option, Span
from data_agent.planning.linking.spans import Match
from data_agent.planning.linking.values import value_index
from data_agent.planning.questions.nouns import in_units_of
from data_agent.planning.questions.scope import Amount, Rule, Scope, UnclearError
from data_agent.tables.query import AnyOf, Benchmark, Condition, Filter, Group, Test

_REVERSED = {">": "<", "<": ">", ">=": "<=", "<=": ">="}
_COMPARE = "op:compare|degree"


@dataclass(frozen=True)
class Check:
    """A comparison that does not yet know its column."""

    op: str
    numbers: tuple[Span, ...] = ()
    fields: dict[str, Any] = field(default_factory=dict)
    scale: str | None = None  # "older" speaks of age

    def on(self, scope: Scope, name: str) -> Condition:
        values = [in_units_of(scope, name, number) for number in self.numbers]
        fields = {"values": sorted(values)} if len(values) > 1 else {"value": next(iter(values), None)}
        return Condition.model_validate({"column": name, "op": self.op, **fields, **self.fields})


def filter_span(m: Match, condition: Filter, tag: str = "") -> Span:
    options = (Option(condition.column),) if isinstance(condition, Condition) else ()
    return m.make("filter", condition, tag, options=options)


def negated(item: Filter) -> list[Filter]:
    if isinstance(item, Condition):
        return [item.model_copy(update={"negate": not item.negate})]
    return [
        AnyOf(any_of=[[test.model_copy(update={"negate": not test.negate})] for test in branch])
        for branch in item.any_of
    ]


def one_of(name: str, values: list[Any]) -> Condition:
    values = list(dict.fromkeys(values))
    return (
        Condition(column=name, value=values[0])
        if len(values) == 1
        else Condition(column=name, op="in", values=values)
    )


# Text


def _text(scope: Scope, m: Match) -> Span | None:
    sought = m["x"].value if m["x"].kind == "quoted" else m["x"].text.strip("'\"“”‘’「」《》")
    op = m["op"].tag if "op" in m else "contains"
    named = m.get("c") or m.get("after")
    if m["x"].kind == "column" and not named:
        return None
    texts = [name for name in scope.dataset.names if scope.shape.is_text(name)]
    mentioned = [s for s in [named, *m.before, *m.after] if s and s.kind == "column"]
    wanted = [o.column for span in mentioned for o in span.options if o.column in texts] + scope.shape.labels
    holding = next(
        (name for name in wanted + texts[:50] if value_index(scope.dataset).holds(name, sought)), None
    )
    stated = [option.column for option in named.options if option.column in texts] if named else []
    vague = named is not None and (named.column in scope.shape.labels or named.options[0].score < 0.97)
    name = (
        holding
        if holding and (not stated or holding in stated or vague)
        else next(iter(stated + wanted), None)
    )
    if name is None or (named and not stated and not vague):
        return None
    return filter_span(m, Condition(column=name, op=op, value=sought, negate="not" in m))  # type: ignore[arg-type]


def _no_such_label(scope: Scope, m: Match) -> Span | None:
    if "c" in m and scope.shape.is_text(m["c"].column) and m.within("is", "compare", "named"):
        raise UnclearError("no_value", m["x"], column=m["c"].column)
    return None


# Comparisons


def _check(m: Match, op: str, *numbers: Span, options: tuple[Option, ...] = (), **fields: Any) -> Span:
    scale = m["op"].value if "op" in m else None
    options = options or next((number.options for number in numbers if number.options), ())
    return m.make("test", Check(op, numbers, {**fields, "negate": "not" in m}, scale), options=options)


def _own_column(scope: Scope, m: Match, test: Span) -> Span | list[Span] | None:
    """For "greater weight than 10", where the column is inside the comparison."""
    if "c" not in m:
        return test
    return [m["c"], test] if m["c"].kind == "table" or scope.ordered(m["c"]) or "than" in m else None


def _against_number(scope: Scope, m: Match) -> Span | list[Span] | None:
    if m["op"].kind == "degree" and "than" not in m and m["op"].value is None:
        return None
    return _own_column(scope, m, _check(m, m["op"].tag, m["n"]))


def _against_average(scope: Scope, m: Match) -> Span | list[Span] | None:
    function = {"high": "max", "low": "min"}.get(m["f"].tag, m["f"].tag)
    of = scope.ordered(m["of"]) if "of" in m else None
    if function in ("count", "sum", "percentile") or ("of" in m and not of):
        return None
    if of and function in ("min", "max") and m.within("has"):  # "than the one with the highest rating"
        return None
    against = Benchmark.model_validate({"function": function, "column": of and scope.pick(of)})
    scale = scope.shape.on_scale(m["f"].value)[0] if m["f"].kind == "most" and m["f"].value else ()
    return _own_column(scope, m, _check(m, m["op"].tag, options=of.options if of else scale, against=against))


def _tests(scope: Scope, value: Span) -> list[Test]:
    return [Test(**value_condition(scope, value).model_dump(exclude={"against"}))]


def _against_rows(scope: Scope, m: Match) -> Span | list[Span] | None:
    """ "larger than Aruba" and "than any country in Asia". With several rows, "any" means some, else all."""
    if m["op"].tag not in _REVERSED:
        return None
    some = any(span.is_a("all.any") for span in m.covered)
    function = "max" if m["op"].tag.startswith(">") != some else "min"
    against = Benchmark(function=function, where=_tests(scope, m["v"]))  # type: ignore[arg-type]
    several = not scope.shape.is_unique(against.where[0].column)
    if several and not m.within("all"):
        return None
    return _own_column(scope, m, _check(m, m["op"].tag, against=against))


def _benchmark_scope(scope: Scope, m: Match) -> Span | None:
    """ "above the average of Asia": the label narrows the average, not the rows."""
    check, against = m["t"].value, m["t"].value.fields.get("against")
    if not against or against.where or not m.within("of") or scope.chinese:
        return None
    narrowed = against.model_copy(update={"where": _tests(scope, m["v"])})
    return replace(m["t"], value=replace(check, fields={**check.fields, "against": narrowed}))


def _two_columns(scope: Scope, m: Match) -> Span | None:
    a, b, op = m["a"], m["b"], m["op"].tag
    if op in _REVERSED and not (
        scope.ordered(a) and scope.ordered(b) and ("than" in m or m["op"].text != "over")
    ):
        return None
    first = scope.pick(a)
    second = b.narrowed(
        lambda name: name != first and scope.shape.is_number(name) == scope.shape.is_number(first)
    )
    if not second or (scope.draws and "than" not in m):
        return None
    condition = Condition(column=first, op=op, other_column=scope.pick(second), negate="not" in m)  # type: ignore[arg-type]
    return filter_span(m, condition)


def _range(scope: Scope, m: Match) -> Span | None:
    a, b = m["a"], m["b"]
    if (m["joint"].kind == "and" and "between" not in m) or (
        m["joint"].kind == "filler" and m["joint"].text != "-"
    ):
        return None
    return _check(m, "between", replace(a, tag=a.tag or b.tag), b)


def _members(span: Span) -> list[Span]:
    return span.value if span.kind == "numbers" else [span]


def _number_list(scope: Scope, m: Match) -> Span | None:
    joined = m.within("comma", "or", "and") and not m.within("filler", "period", "in", "is", "has")
    return (
        m.make("numbers", [*_members(m["a"]), m["b"]], "and" if m.within("and") else "") if joined else None
    )


def _equal(scope: Scope, m: Match) -> Span | list[Span] | None:
    """ "order 104970", "quantity is 3 or 4"."""
    named, numbers = m["c"], _members(m["n"])
    if (
        (m.within("in", "has")
        and (named.kind == "table" or (m["n"].kind == "number" and not scope.chinese)))
        or (m["n"].tag == "count"
        and not m.within("is"))
    ):
        return None
    if (
        m.precedes("most", "unit", "function.percentile")
        or m.follows("top")
        or not named.options
        or named.weak
    ):
        return None
    if (
        m.precedes("table", "column")
        and not m.within("is", "compare")
        and named.kind != "table"
        and m.within("in", "has", "of")
    ):
        return None
    if m.within("period") and (
        m.within("in", "of")
        or not (m.within("is", "compare") or scope.shape.is_key(named.column))
        or named.kind == "table"
    ):
        return None
    name = scope.pick(named)
    if not (scope.shape.is_number(name) or scope.shape.is_text(name)):
        return None
    values = [n.text if scope.shape.is_text(name) else in_units_of(scope, name, n) for n in numbers]
    condition = filter_span(
        m, one_of(name, values).model_copy(update={"negate": "not" in m}), _list_tag(m["n"])
    )
    return [named, condition] if named.kind == "table" else condition


def _exactly(scope: Scope, m: Match) -> Span | None:
    """ "with 4 cylinders", "5 star", "20% discount"."""
    column = scope.numeric(m["c"])
    if (
        not column
        or len(m.covered) > 2
        or m.within("period", "filler")
        or m.follows("top", "place", "most", "random")
        or m["n"].tag == "count"
    ):
        return None
    name = scope.pick(column)
    return filter_span(
        m, one_of(name, [in_units_of(scope, name, n) for n in _members(m["n"])]), _list_tag(m["n"])
    )


# A test finds its column


def _tested(scope: Scope, m: Match, column: Span) -> Span | None:
    test = m["t"]
    if any(number.tag == "measured" for number in test.value.numbers):
        fitting = {option.column for option in test.options}
        if not (narrowed := column.narrowed(fitting.__contains__)):
            return None
        column = narrowed
    name = scope.pick(column)
    if scope.shape.is_date(name) and test.value.numbers:
        return None
    check = test.value
    on_scale, reverse = scope.shape.on_scale(check.scale) if check.scale else ((), False)
    if reverse and any(option.column == name for option in on_scale):  # slower is a longer time
        check = replace(check, op=_REVERSED[check.op])
    condition = check.on(scope, name)
    return filter_span(m, negated(condition)[0] if "not" in m else condition, "compared")


def _column_then_test(scope: Scope, m: Match) -> Span | None:
    test, column = m["t"], scope.ordered(m["c"])
    if not column or (m.within("has") and m.precedes("column", "table", "times")):
        return None
    if scope.shape.is_key(column.column) and column.tag == "things":
        return None
    by_unit = {option.column for option in test.options}
    by_scale = (
        {option.column for option in scope.shape.on_scale(test.value.scale)[0]} if test.value.scale else set()
    )
    own = {option.column for option in column.options}
    if (by_scale and not by_scale & own and not m.within("is")) or (
        m.within("in", "has") and by_unit and not by_unit & own
    ):
        return None
    again = m.get("again")
    if again and not own & {option.column for option in again.options}:
        return None
    return _tested(scope, m, column)


def _having(m: Match, amount: Amount) -> Span:
    return m.make("having", (amount, m["t"].value))


def _measure_then_test(scope: Scope, m: Match) -> Span | list[Span] | None:
    amount, check = m["m"].value, m["t"].value
    grouped = any(
        scope.is_subject(span) or span.kind == "group" for span in m.before + m.after * scope.chinese
    )
    priced = any(number.tag == "money" for number in check.numbers)
    if m["m"].tag == "asked" or (amount.is_count and (priced or check.scale)):
        return None
    if (
        (grouped
        and not m.follows("of"))
        or (m.within("is") and not amount.is_count)
        or m.follows("in.where", "has")
    ):
        return _having(m, amount)
    return None


def _test_then_things(scope: Scope, m: Match) -> Span | None:
    """ "more than 3 orders", "at least 4 stars", "fewer than 30 ratings"."""
    things, check = m["x"], m["t"].value
    if m.within("in", "is", "has") or (m.within("of") and scope.chinese):
        return None
    if column := scope.ordered(things):
        name, limit = column.column, max((number.value for number in check.numbers), default=0)
        rating = name in scope.shape.position and scope.dataset.column(name).meaning == "rating"
        if rating and limit > (scope.shape.facts[name].max or 0):
            return _having(m, Amount.of("count", name))
        if scope.shape.is_measure(name) or things.tag != "things":
            return _tested(scope, m, column)
    if check.scale or not check.numbers or any(n.tag in ("money", "percent") for n in check.numbers):
        return None
    return _having(m, scope.count(things if things.kind != "times" else None))


def _lone_test(scope: Scope, m: Match) -> Span | list[Span] | None:
    """With no column beside it, a test goes by its adjective, its unit, or the column last spoken of."""
    test, check = m["t"], m["t"].value
    if any(number.tag == "times" for number in check.numbers):
        return _having(m, scope.count())
    options = tuple(option for option in test.options if option.score > 0.5)
    if check.scale:
        options, reverse = scope.shape.on_scale(check.scale)
        if reverse and check.numbers and check.scale == "age":
            return None
        if not options:
            return None
    if not options:
        earlier = [s for s in m.before if s.is_a("filter.compared") or (scope.is_measure(s) and not s.weak)]
        options = earlier[0].options if earlier else ()
        measured = [
            s.value.measures[0].column for s in m.before if s.kind == "measure" and not s.value.is_count
        ]
        options = options or tuple(map(Option, measured[:1]))
    if not options and any(span.kind == "table" or span.kind == "measure" for span in m.before + m.after):
        ages = scope.shape.on_scale("age")
        priced = scope.money() if not scope.shape.is_register else ()
        aged = not ages[1] and all(number.value < 120 and not number.tag for number in check.numbers)
        options = (ages[0] if aged else ()) or priced
    if not options and check.fields.get("against") and scope.shape.is_register:
        options = scope.shape.on_scale("height" if "high" in test.text or "高" in test.text else "size")[0]
    return _tested(scope, m, replace(test, kind="column", options=options)) if options else None


# Labels


def value_condition(scope: Scope, value: Span) -> Condition:
    name = scope.pick(value)
    labels = list(next(option.labels for option in value.options if option.column == name))
    if value.tag == "part" and len(labels) > 1:
        return Condition(column=name, op="contains", value=value.text)
    return one_of(name, labels)


def _value_list(scope: Scope, m: Match) -> Span | None:
    a, b = m["a"], m["b"]
    theirs = {option.column: option for option in b.options}
    shared = tuple(
        replace(o, labels=o.labels + theirs[o.column].labels) for o in a.options if o.column in theirs
    )
    if not shared or ("c" in m and m["c"].column not in theirs):
        return None
    joints = {m["joint"].kind if "joint" in m else "comma", a.tag}
    which = "joint" in m and m["joint"].tag == "which"
    tag = "versus" if which or joints & {"versus", "than"} else "or" if "or" in joints else "and"
    return m.make("value", a.value, tag, options=shared)


def _named_column(scope: Scope, m: Match) -> Span | None:
    """ "the state of Hawaii", "West region": the column's name is part of the condition."""
    columns = {option.column for option in m["c"].options}
    value = m["v"].narrowed(columns.__contains__)
    asked = m.follows("ask.which", "each", "by", "function.count") and m.covered[0].kind == "column"
    if not value or (asked and not m.within("is", "compare")):
        return None
    if (
        m.covered[0].kind == "value"
        and m.within("in", "is", "has", "of")
        and scope.shape.is_unique(value.column)
    ):
        return None
    best = max(value.options, key=lambda o: next(c.score for c in m["c"].options if c.column == o.column))
    span = m.make("value", value.value, value.tag, options=(best,))
    condition = value_condition(scope, replace(span, text=value.text))
    flipped = ("not" in m) != m.within("compare.!=")
    return filter_span(m, negated(condition)[0] if flipped else condition, _list_tag(value))


def _list_tag(value: Span) -> str:
    return value.tag if value.tag in ("versus", "and") else "labels"


def _value(scope: Scope, m: Match) -> Span:
    return filter_span(m, value_condition(scope, m["v"]), _list_tag(m["v"]))


# Presence


def _missing(scope: Scope, m: Match) -> Span:
    return filter_span(m, Condition(column=scope.pick(m["c"]), op="missing", negate="not" in m))


def _present(scope: Scope, name: str) -> Condition:
    if truth := scope.shape.truth(name):
        return Condition(column=name, value=truth[0])
    if scope.shape.is_measure(name) and name in scope.shape.facts and scope.shape.facts[name].min == 0:
        return Condition(column=name, op=">", value=0)
    return Condition(column=name, op="missing", negate=True)


def _absent(scope: Scope, m: Match) -> Span | None:
    if m.within("not.exclude", "in") or m.precedes("test"):
        return None
    return filter_span(m, negated(_present(scope, scope.pick(m["c"])))[0])


def _possessed(scope: Scope, m: Match) -> Span | None:
    """ "had a discount" is a condition only where some rows have none."""
    name = m["c"].column
    if (
        name not in scope.shape.facts
        or scope.draws
        or m.within("in", "is", "of")
        or m.precedes("most", "and", "axis")
    ):
        return None
    facts = scope.shape.facts[name]
    some_lack = facts.missing or (scope.shape.is_measure(name) and facts.min == 0) or scope.shape.truth(name)
    if not some_lack or m.precedes("ask.amount") or (scope.chinese and not scope.is_measure(m["c"])):
        return None
    return filter_span(m, _present(scope, scope.pick(m["c"])))


def _flag(scope: Scope, m: Match) -> Span | list[Span] | None:
    """A yes-or-no column used as an adjective: "churned users", "how many were returned"."""
    column = m["c"]
    truth = scope.shape.truth(column.column)
    if not truth or m.follows(
        "by", "each", "function.mean", "function.sum", "distribution", "ask.whether", "channel"
    ):
        return None
    participle = column.text.lower().endswith("ed")
    if not scope.shape.is_flag(column.column) and not participle and not m.precedes("rate"):
        return None
    before = m.before[:1]
    predicate = bool(before) and before[0].is_a(
        "is", "table", "function.count", "measure.asked", "filter", "only", "not", "ask.amount"
    )
    if before and before[0].is_a("most") and before[0].value == "count":
        return [
            replace(column, kind="table", tag="row", options=()),
            filter_span(m, Condition(column=column.column, value=truth[0])),
        ]
    true = filter_span(m, Condition(column=column.column, value=truth[0]))
    if m.precedes("rate"):
        return true
    if before and before[0].is_a("most") and not m.precedes("table"):  # "the highest churn"
        return [true, replace(column, kind="rate", text="rate", start=column.end + 1, other=None)]
    if (
        not (participle or predicate or m.precedes("table", "measure.asked"))
        or (m.precedes("by", "each")
        and not m.elsewhere("table"))
    ):
        return None
    return filter_span(m, Condition(column=scope.pick(column), value=truth[0]))


def _days(scope: Scope, m: Match) -> Span:
    if not scope.shape.date:
        raise UnclearError("no_dates", m["a"])
    days = sorted({int(day) for slot in "ab" if slot in m for day in m[slot].tag})
    if m.within("versus", "or.which") or ("b" in m and len(days) == 7):
        return m.make("part", tag="weekend") if len(days) == 7 else _on_days(scope, m, days, "versus")
    return _on_days(scope, m, days, "")


def _on_days(scope: Scope, m: Match, days: list[int], tag: str) -> Span:
    return filter_span(m, one_of(scope.shape.date or "", days).model_copy(update={"part": "weekday"}), tag)


# Logic


def _not(scope: Scope, m: Match) -> Span | list[Span] | None:
    span = m["f"]
    kept = [m["rows"]] if "rows" in m else []
    if span.kind == "having":
        amount, check = span.value
        flipped = replace(check, fields={**check.fields, "negate": not check.fields["negate"]})
        return [*kept, replace(span, value=(amount, flipped))]
    tag = "never" if m.within("not.ever") and isinstance(span.value, Condition) else ""
    return [*kept, *(filter_span(m, item, tag) for item in negated(span.value))]


def _branches(item: Filter) -> list[list[Condition]]:
    return item.any_of if isinstance(item, AnyOf) else [[item]]


def _or(scope: Scope, m: Match) -> list[Span]:
    joined = AnyOf(any_of=_branches(m["a"].value) + _branches(m["b"].value))
    return [*([m["rows"]] if "rows" in m else []), filter_span(m, joined)]


def _bounds(condition: Condition) -> tuple[float, float] | None:
    if (
        condition.negate
        or not isinstance(condition.value, int | float)
        or condition.op not in (*_REVERSED, "==")
    ):
        return None
    low = float("-inf") if condition.op[0] == "<" else condition.value
    return low, float("inf") if condition.op[0] == ">" else condition.value


def _never_together(scope: Scope, m: Match) -> Span | None:
    """No one row is above 40 and below 30, so it is groups that must have both."""
    a, b = m["a"].value, m["b"].value
    if not isinstance(a, Condition) or not isinstance(b, Condition) or a.column != b.column:
        return None
    first, second = _bounds(a), _bounds(b)
    apart = first and second and max(first[0], second[0]) > min(first[1], second[1])
    unequal = a.op == b.op == "==" and not a.negate and not b.negate and a.value != b.value
    if not (apart or unequal or m.elsewhere("both")):
        return None
    if unequal and not m.elsewhere("both"):
        return filter_span(m, one_of(a.column, [a.value, b.value]), "and")
    return filter_span(m, AnyOf(any_of=[[a], [b]]), "both")


def _with_and_without(scope: Scope, m: Match) -> Span | None:
    """ "churned vs not churned"."""
    if [m["a"].value] != negated(m["b"].value) or not scope.shape.truth(m["a"].column):
        return None
    return m.make("group", Group(column=m["a"].column), "by", options=m["a"].options)


def _both(scope: Scope, m: Match) -> Span | None:
    condition = m["f"].value
    if (
        m["f"].tag != "and"
        or condition.negate
        or not m.elsewhere("both")
        or scope.shape.is_unique(condition.column)
    ):
        return None
    return filter_span(m, AnyOf(any_of=[[one_of(condition.column, [v])] for v in condition.values]), "both")


def merge_alternatives(spans: list[Span]) -> None:
    """No row is in both the East and the West, so two labels of one column, however far apart, are a list."""
    first: dict[tuple[str, str | None], int] = {}
    for at, span in enumerate(spans):
        test = span.value
        if span.kind != "filter" or not isinstance(test, Condition) or test.op not in ("==", "in"):
            continue
        if test.negate or test.against or test.other_column:
            continue
        earlier = first.setdefault((test.column, test.part), at)
        if earlier != at:
            known = spans[earlier].value
            labels = [label for one in (known, test) for label in one.values or [one.value]]
            apart = any(between.is_a("versus", "contrast", "than") for between in spans[earlier:at])
            merged = one_of(test.column, labels).model_copy(update={"part": test.part})
            spans[earlier] = replace(spans[earlier], value=merged, tag="versus" if apart else "and")
            spans[at] = replace(span, kind="filler")


_SOUGHT = "x:quoted|unknown|value|number|filler.neutral|filler.topic"
TEST_RULES: list[Rule] = [
    (
        "c:column? not:not? op:text text.contains x:filler",
        lambda scope, m: _text(scope, m) if len(m["x"].text) == 1 else None,
    ),
    (
        f"c:column? not:not? op:text text.contains? {_SOUGHT} text.contains?",
        lambda s, m: None if m.precedes("column") and not s.chinese and "c" not in m else _text(s, m),
    ),
    (f"not:not? op:text text.contains? {_SOUGHT} after:column", _text),
    (f"c:column? not:not? by? {_SOUGHT} op:text", _text),
    ("c:column? compare.==|named? x:quoted|unknown", _no_such_label),
    ("not:not? x:quoted after:column", lambda scope, m: _text(scope, m) if m.within("in") else None),
    ("c:column not:not? x:quoted", lambda scope, m: _text(scope, m) if m.within("has") else None),
    ("between:between? a:number joint:to|and|filler b:number between?", _range),
    (f"not:not? {_COMPARE} c:column|table? than:than? n:number", _against_number),
    ("not:not? than:than n:number op:degree", _against_number),
    ("not:not? compare.>|compare.<? n:number op:bound", _against_number),
    (f"not:not? {_COMPARE} c:column? than:than? f:function|most of:column? table?", _against_average),
    ("not:not? than f:function of:column? op:degree", _against_average),
    ("t:test v:value", _benchmark_scope),
    (f"not:not? {_COMPARE} c:column? than:than table|column? v:value", _against_rows),
    ("not:not? op:compare v:value", _against_rows),
    ("not:not? than v:value c:column? op:degree", _against_rows),
    ("op:sign", lambda scope, m: _check(m, m["op"].tag, Span("number", value=0))),
    ("a:column not:not? op:compare than:than? b:column", _two_columns),
    ("a:column not:not? than:than b:column op:degree", _two_columns),
]
FILTER_RULES: list[Rule] = [
    ("m:measure t:test", _measure_then_test),
    ("c:column not:not? t:test again:column?", _column_then_test),
    ("t:test x:column|table|times", _test_then_things),
    ("t:test", _lone_test),
    ("a:number|numbers comma? or|and? b:number", _number_list),
    ("c:column|table not:not? n:number|numbers", _equal),
    ("n:number|numbers c:column", _exactly),
    ("a:value comma? joint:and|or|versus|than? c:column? b:value", _value_list),
    ("c:column not:not? compare.==|compare.!=|named? v:value", _named_column),
    ("v:value c:column", _named_column),
    ("named|compare.==? v:value", _value),
    ("a:days and|or|versus|comma? b:days?", _days),
    ("c:column not:not? missing", _missing),
    ("not:not? missing c:column", _missing),
    ("not c:column", _absent),
    ("c:column", _flag),
    ("has c:column", _possessed),
    ("not rows:table? f:filter|having besides?", _not),
    ("f:filter besides", _not),
    ("a:filter versus|and|or b:filter", _with_and_without),
    ("a:filter comma? or rows:table? b:filter", _or),
    ("a:filter and table? b:filter", _never_together),
    ("f:filter", _both),
]
