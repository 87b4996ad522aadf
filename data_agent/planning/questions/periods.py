"""Rules that tie a period to the column it is about."""

from dataclasses import replace

from data_agent.planning.linking import Option, Span
from data_agent.planning.linking.spans import SOFT, Match
from data_agent.planning.questions.conditions import filter_span, negated, one_of
from data_agent.planning.questions.scope import Rule, Scope
from data_agent.tables.periods import Period
from data_agent.tables.query import AnyOf, Condition


def is_whole_years(period: Period) -> bool:
    if period.start or period.end:
        return (period.start or "-01-01").endswith("-01-01") and (period.end or "-12-31").endswith("-12-31")
    return period.unit == "year" and not period.to_date


def during(scope: Scope, name: str, period: Period) -> Condition:
    """Whole years in a column of years are plain numbers, which may have two digits."""
    if scope.shape.is_date(name) or period.unit or not is_whole_years(period):
        return Condition(column=name, op="during", period=period)
    short = (scope.shape.facts[name].max or 0) < 100
    first, last = (int((end or "0000")[2 * short : 4]) for end in (period.start, period.end))
    if period.start and period.end:
        return (
            Condition(column=name, value=first)
            if first == last
            else Condition(column=name, op="between", values=[first, last])
        )
    return (
        Condition(column=name, op=">=", value=first)
        if period.start
        else Condition(column=name, op="<=", value=last)
    )


def _holds_time(scope: Scope, name: str) -> bool:
    if name not in scope.shape.facts or not scope.shape.is_number(name):
        return scope.shape.is_date(name)
    facts = scope.shape.facts[name]
    return name == scope.shape.year or (
        (facts.min or 0) > 1000
        and facts.max < 2200
        and not scope.shape.is_key(name)
        and not scope.shape.is_flow(name)
        and not scope.is_money(name)
    )


def _of_column(scope: Scope, m: Match) -> Span | None:
    """ "shipped in March", "year 2014", 2010年成立."""
    column = m["c"].narrowed(lambda name: _holds_time(scope, name))
    leading = m["c"].start < m["p"].start
    if not column or (
        m.follows("by", "each", "versus", "ask.which", "sort") if leading else m.within("in", "is", "has")
    ):
        return None
    if not leading and m.within("of") and not column.weak:
        return None
    return replace(m["p"], options=(Option(scope.pick(column)),))


def _only_a_number(scope: Scope, m: Match) -> Span | None:
    """2000 is a year only where the table has time in it and nothing compares an amount with it."""
    number = m["p"].other
    timeless = not (scope.shape.date or scope.shape.year or m["p"].options)
    return number if number and number.kind == "number" and timeless and number.text == m["p"].text else None


def _amount_range(scope: Scope, m: Match) -> Span | list[Span] | None:
    """ "price between 1800 and 2000" has no years in it."""
    column, period = scope.numeric(m["c"]), m["p"].value
    if not column or _holds_time(scope, column.column) or m.within("in", "of"):
        return None
    if (scope.shape.date and scope.shape.is_flow(column.column)) or m.elsewhere("growth"):
        return None
    facts = scope.shape.facts.get(column.column)
    low, high = int(period.start[:4]), int(period.end[:4])
    if not facts or facts.max is None or facts.max < low:
        return None
    return filter_span(m, Condition(column=scope.pick(column), op="between", values=[low, high]), "compared")


def _not_during(scope: Scope, m: Match) -> Span | None:
    name = m["p"].column or scope.shape.date or scope.shape.year
    if not name or any(span.is_a("again.instead") for span in m.before):
        return None
    return filter_span(
        m, negated(during(scope, name, m["p"].value))[0], "never" if m.within("not.ever", "table") else ""
    )


def _as_filter(scope: Scope, span: Span) -> Span:
    name = span.column or scope.shape.date or scope.shape.year
    if span.kind != "period" or not name:
        return span
    return replace(
        span,
        kind="filter",
        tag="",
        value=during(scope, name, span.value),
        options=(Option(name),),
        other=None,
    )


def _two_periods(scope: Scope, m: Match) -> list[Span] | None:
    """Periods are alternatives, unless they are of different columns or must both hold."""
    a, b = m["a"], m["b"]
    if not b.options:
        b = replace(b, options=a.options)
    open_ended = all(bool(span.value.start) != bool(span.value.end) for span in (a, b))
    if m["joint"].kind == "and" and open_ended and a.column == b.column:
        first, second = _as_filter(scope, a), _as_filter(scope, b)
        if first.kind == "filter":
            return [filter_span(m, AnyOf(any_of=[[first.value], [second.value]]), "both")]
    return [a, *(span for span in m.covered[1:-1]), b]


def _other_column(scope: Scope, m: Match) -> Span | None:
    others = {span.column for span in m.before + m.after if span.kind == "period"}
    return _as_filter(scope, m["p"]) if m["p"].options and others - {m["p"].column} else None


def _or_period(scope: Scope, m: Match) -> Span | None:
    """ "started after 2008 or older than 45"."""
    if m.elsewhere("both") and any(span.kind == "column" and scope.is_subject(span) for span in m.before):
        return _as_filter(scope, m["p"])
    for side in (m.before, m.after):
        near = [span for span in side if span.kind not in SOFT and span.kind != "comma"][:2]
        if len(near) == 2 and near[0].is_a("or") and near[1].kind != "period":
            return _as_filter(scope, m["p"])
    return None


def _moving(scope: Scope, m: Match) -> list[Span] | None:
    """ "7 day moving average"."""
    if not isinstance(m["n"].value, int) or not 2 <= m["n"].value <= 1000:
        return None
    return [replace(m["unit"], kind="every"), replace(m["window"], value=m["n"].value)]


def _hour(number: Span, like: Span) -> int | None:
    half = number.tag if number.tag in ("am", "pm") else like.tag
    if not isinstance(number.value, int) or not 0 <= number.value <= 24:
        return None
    return (
        number.value % 12 + 12 * (half == "pm")
        if half in ("am", "pm") and number.value <= 12
        else number.value
    )


def _time_of_day(scope: Scope, m: Match) -> Span | None:
    """ "between 8pm and 9pm" is the hour that starts at 8."""
    a, b = m["a"], m.get("b")
    if not any(span and span.tag in ("am", "pm", "clock") for span in (a, b)) or not scope.shape.date:
        return None
    first, last = _hour(a, b or a), _hour(b, a) if b else None
    if first is None or (b and last is None):
        return None
    side = m["edge"].tag if "edge" in m else ""
    start, stop = (
        (0, first)
        if side in ("before", "until")
        else (first, 24 if side else first + 1 if last is None else last)
    )
    hours = [hour % 24 for hour in range(start, stop if stop > start else stop + 24)]
    return filter_span(m, one_of(scope.shape.date, hours).model_copy(update={"part": "hour"}))


PERIOD_RULES: list[Rule] = [
    ("n:number unit:unit window:window.moving_average", _moving),
    ("days.67 versus|or|and part.weekday", lambda scope, m: m.make("part", tag="weekend")),
    ("part.weekday versus|or|and days.67", lambda scope, m: m.make("part", tag="weekend")),
    ("between? a:number to|and|dash b:number between?", _time_of_day),
    ("a:number edge:since", _time_of_day),
    ("edge:edge? a:number", _time_of_day),
    ("c:column p:period.years", _amount_range),
    ("c:column compare.==? p:period", _of_column),
    ("p:period c:column", _of_column),
    (
        "unit p:period",
        lambda scope, m: (
            m["p"]
            if not m.follows("by", "each", "ask.which", "most", "top", "number", "all")
            and m.covered[0].tag == "year"
            else None
        ),
    ),
    ("p:period.year", _only_a_number),
    ("a:period joint:and|or|comma|versus|than b:period", _two_periods),
    ("p:period", _other_column),
    ("p:period", _or_period),
    ("not table? p:period besides?", _not_during),
]
