"""Rules that make figures and dimensions: aggregates, arithmetic, durations and ranges."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from data_agent.glossary import tokens
from data_agent.planning.grammar.amounts import Sign
from data_agent.planning.grammar.arithmetic import full_rate, is_part, needs_brackets
from data_agent.planning.grammar.chart import Edge, Made, ParseChart, Phrases, Rules, noted
from data_agent.planning.grammar.conditions import date_of
from data_agent.planning.grammar.selection import UNDATED, Amount
from data_agent.planning.link.lexicon import recurrence_in
from data_agent.tables.formulas.expression import quoted
from data_agent.tables.query.spec import Group
from data_agent.tables.time.dates import SECONDS

FIGURES = Rules()
_USUAL_BINS = 10
_IN_A_YEAR = {"year": 1, "quarter": 4, "month": 12, "week": 52}


@FIGURES(
    "s:size|elapsed between|in.from? a:column|dated|cond.event to|and x:column|dated|cond.event",
    "a:column|dated|cond.event to x:column|dated|cond.event s:size|elapsed?",
)
def _duration(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    start, end = date_of(chart, m["a"]), date_of(chart, m["x"])
    unit = m["s"].value if "s" in m and m["s"].kind == "size" else None
    if not start or not end or start == end or (unit and unit[0] != "time"):
        return
    known = next((d for d in chart.table.card.durations if {d.start, d.end} == {start, end}), None)
    if known and (unit is None or unit == chart.table.unit_of(known.formula.name)):
        amount = chart.amounts.derived(known.formula.name, known.formula.expression, "mean")
    else:
        word, size = (m["s"].head.text, unit[1]) if unit else (chart.amounts.say("days"), SECONDS["day"])
        between = f"({quoted(start)}, {quoted(end)})"
        expression = (
            f"days_between{between} * {SECONDS['day'] / size:.12g}"
            if size >= SECONDS["day"]
            else f"hours_between{between} * {3600 / size:.12g}"
        )
        amount = chart.amounts.derived(
            chart.amounts.say("between", unit=word, start=start, end=end),
            expression.removesuffix(" * 1"),
            "mean",
        )
    yield Made("column", replace(amount, good="low"), noted(prior=2), "metric")


def _operand(chart: ParseChart, edge: Edge) -> Amount | float | None:
    if edge.kind == "number":
        return edge.value
    if edge.kind == "table":
        return replace(chart.amounts.rows, is_bare=False)
    name = edge.value.column
    if edge.kind == "column" and not chart.table.is_measure(name):
        return None if chart.table.is_date(name) else replace(chart.amounts.count_of(name), is_bare=False)
    return edge.value


@FIGURES("w:most|degree x:adjective")
def _graded(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """最便宜 and "more spacious", in two words."""
    word, adjective = m["w"], m["x"].value
    if adjective.amount and word.value.amount is None and not m.gaps:
        high = word.value.high == adjective.high
        tag = ("<", ">")[high] if word.kind == "degree" else ("low", "high")[high]
        yield Made(word.kind, replace(adjective, high=high), noted(prior=2), tag)


@FIGURES("x:adjective")
def _how_much_so(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """ "How old" asks for an age."""
    amount = m["x"].value.amount
    if amount and amount.column and chart.context.text[: m["x"].start].lower().endswith(("how ", "多")):
        yield Made("column", amount, noted(prior=1))


@FIGURES("d:every x:column")
def _for_another_period(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """A monthly salary is a twelfth of an annual one."""
    amount, asked = m["x"].value, m["d"].head.tag
    own = recurrence_in(tokens(amount.column or ""))
    if own in _IN_A_YEAR and asked in _IN_A_YEAR and own != asked and amount.function == "mean":
        times = _IN_A_YEAR[asked] / _IN_A_YEAR[own]
        made = chart.amounts.per_row(amount, *(("/", times) if times > 1 else ("*", 1 / times)))
        yield from [Made("column", made, noted(prior=2), "formula")] if made else []


@FIGURES("open x:column|figure close")
def _bracketed(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    if m["x"].tag == "formula":
        yield Made(m["x"].kind, m["x"].value, noted(prior=1), "bracketed")


def _arithmetic(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    left, right = _operand(chart, m["a"]), _operand(chart, m["x"])
    sign: Any = "-" if m["o"].kind == "dash" else m["o"].tag
    spaced = m["o"].kind != "dash" or chart.context.text[m["o"].start - 1] == " "
    is_a_bound = (
        m["o"].head.text == "+" and m["a"].kind == "number" and m["o"].start == m["a"].end
    )  # "5+ nights"
    if (
        is_a_bound
        or left is None
        or right is None
        or not spaced
        or not (isinstance(left, Amount) or isinstance(right, Amount))
    ):
        return
    if m["o"].value == "over" and not {"share", "sides"} & set(chart.context.signs):
        return
    is_of_money = all(isinstance(side, Amount) and side.is_money for side in (left, right))
    if m["o"].value == "after" and not is_of_money:  # "sales after discounts"
        return
    written = sign
    if any(m[at].tag == "formula" and needs_brackets(m[at].value.sign, sign, at == "x") for at in "ax"):
        return
    sign, right = _applied(chart, m, left, sign, right)
    # A total over an average grows with the number of rows.
    is_mixed = {side.function for side in (left, right) if isinstance(side, Amount) and side.is_bare} == {
        "sum",
        "mean",
    }
    if by_row := chart.amounts.per_row(left, sign, right):
        by_row = replace(by_row, sign=written)
        yield Made("column", by_row, noted(f"by row:{sign}", prior=1 - (sign == "/")), "formula")
    is_divided = isinstance(left, Amount) and left.formula and not left.adds_up
    if is_divided and isinstance(right, Amount) and right.is_bare:  # a ratio over a total shrinks with them
        return
    if by_row is None or (sign == "/" and not is_mixed):
        of_totals = replace(chart.amounts.combined(left, sign, right), sign=written)
        yield Made("figure", of_totals, noted(f"of totals:{sign}", prior=1), "formula")


def _applied(
    chart: ParseChart, m: Phrases, left: Amount | float, sign: Sign, right: Amount | float
) -> tuple[Sign, Amount | float]:
    """A percentage that is added or taken off is a part of the left side, unless that is a rate too."""
    dataset = chart.table.dataset
    if sign in "*/" or not isinstance(left, Amount):
        return sign, right
    full = 1 if left.is_share else full_rate(dataset, left.column)
    if not isinstance(right, Amount):
        if m["x"].head.tag != "percent":
            return sign, right
        return (sign, right * full) if full else ("*", 1 + right if sign == "+" else 1 - right)
    is_of_left = not full and left.is_bare and is_part(dataset, m["o"].head, right.column)
    factor = chart.amounts.per_row(1, sign, right) if is_of_left else None
    return ("*", factor) if factor else (sign, right)


_OPERANDS = "column|figure|table|number"
_SUMS = (
    f"a:{_OPERANDS} o:operator.*|operator./ x:{_OPERANDS}",
    f"a:{_OPERANDS} o:operator.+|operator.-|dash x:{_OPERANDS}",
)
for _ in range(2):
    FIGURES(*_SUMS)(_arithmetic)
    FIGURES("open x:column|figure close")(_bracketed)


@FIGURES("f:function x:column", "x:column f:function", "f:function open x:column close", "f:most x:column")
def _aggregated(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    word, amount = m["f"], m["x"].value
    if word.is_a("function.count", "function.percentile") or (word.kind == "most" and word.value.amount):
        return
    function: Any = word.tag if word.kind == "function" else "max" if word.value.high else "min"
    if word.kind == "most" and word.value.scale in ("quality", "count", "common"):
        return
    is_a_time = chart.table.sort_of(amount.column) in ("date", "year")
    if word.kind == "most" and word.value.scale == "recency" and not is_a_time:
        return
    if word.kind == "most" and chart.table.card.entity_of(amount.column or ""):  # "the biggest products"
        return
    if is_a_time and function in ("mean", "sum") and m["x"].head.how not in ("written", "part"):
        return
    if made := chart.amounts.by_function(amount, function):
        is_after = word.start > m["x"].start
        prior = (1.2 if word.kind == "function" else -0.5) - 0.6 * (is_after and not chart.context.is_chinese)
        sort = chart.table.sort_of(amount.column)
        yield Made(
            "figure",
            made,
            noted(
                f"aggregated:{function}:{sort}",
                prior=prior - 3 * (function == "sum" and sort == "level" and not amount.is_money),
            ),
            "said",
        )


@FIGURES("f:function.mean x:column")
def _for_each_piece(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """Where a column holds the 箱数, 箱均 is a total over that, and no average of the rows."""
    amounts = chart.amounts
    if m["f"].value == "piece" and (total := amounts.by_function(m["x"].value, "sum")):
        for name in (name for name in chart.table.tallies if m["f"].head.text[0] in name[-3:]):
            yield Made(
                "figure", amounts.combined(total, "/", amounts.of_column(name)), noted(prior=5), "formula"
            )


# Aggregates are operands too: "total cost divided by total units".
FIGURES(*(pattern.replace(_OPERANDS, "figure.said") for pattern in _SUMS))(_arithmetic)


@FIGURES(
    "n:number f:function.percentile x:column",
    "x:column n:number f:function.percentile",
    "n:number.percentile x:column",
    "f:function.percentile n:number x:column",
)
def _percentile(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    rank = m["n"].value * (100 if m["n"].tag == "percent" else 1)
    if 0 <= rank <= 100 and (made := chart.amounts.by_function(m["x"].value, "percentile", rank)):
        yield Made("figure", made, noted(prior=1.5), "said")


@FIGURES("w:most|now x:column")
def _latest(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """A balance is its latest value anyway."""
    word = m["w"]
    if m["x"].value.function == "last" and (
        word.kind == "now" or (word.value.scale == "recency" and word.value.high)
    ):
        yield Made("figure", replace(m["x"].value, is_bare=False), noted(prior=2), "said")


@FIGURES("x:column ending", "ending x:column")
def _at_the_end(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    if m["x"].value.function == "last":
        yield Made("figure", replace(m["x"].value, is_bare=False), noted(prior=2), "said")


@FIGURES("window.running_total x:column")
def _accumulated(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """In a test or a ranking, a cumulative amount is only its total."""
    total = chart.amounts.by_function(m["x"].value, "sum")
    if total and {"test", "rank"} & set(chart.context.signs):
        yield Made("figure", total, noted(prior=1.2), "said")


@FIGURES("s:spread x:column", "x:column s:spread")
def _spread(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    amounts, amount = chart.amounts, m["x"].value
    ends: Any = (("percentile", 75), ("percentile", 25)) if m["s"].tag else (("max", None), ("min", None))
    high, low = (amounts.by_function(amount, *end) for end in ends)
    if high and low and chart.table.is_number(amount.column):
        name = amounts.say("quartile_range" if m["s"].tag else "range", column=amount.column)
        yield Made("figure", amounts.combined(high, "-", low, name), noted(prior=1), "said")


@FIGURES("a:column|figure|table each.per n:number? x:column|table", "a:column|figure to x:column ratio")
def _per(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "revenue per unit" and "minutes per 1,000 parts"."""
    amounts, table = chart.amounts, chart.table
    above, below = _operand(chart, m["a"]), _operand(chart, m["x"])
    if not isinstance(above, Amount) or not isinstance(below, Amount) or above.key == below.key:
        return
    if above.formula and "n" not in m and any(measure.label == below.label for measure in above.measures[1:]):
        yield Made("figure", above, noted(prior=1), "said")  # "selling price per unit" is divided once
        return
    is_measured = below.column is not None and not below.is_count
    if (
        below.key == amounts.rows.key
        and not table.card.counts
        and (mean := amounts.by_function(above, "mean"))
    ):
        yield Made("figure", mean if above.function in ("sum", "mean") else above, noted(prior=0.5), "said")
        return
    totals = [
        amounts.by_function(side, "sum") or side if side.function == "mean" and is_measured else side
        for side in (above, below)
    ]
    totals[0] = amounts.by_function(above, "sum") or above if above.function == "mean" else totals[0]
    if totals[0].key == totals[1].key:
        return
    ratio = amounts.combined(totals[0], "/", totals[1])
    ratio = amounts.combined(ratio, "*", m["n"].value) if "n" in m else ratio
    sort = table.sort_of(below.column)
    if (
        sort == "grade"
        and above.function == "mean"
        and table.dataset.column(str(below.column)).nature == "level"
    ):
        return  # "average price per rating" is by rating
    if is_measured or "n" in m or sort in ("entity", "derived"):
        yield Made(
            "figure",
            ratio,
            noted(f"per:{sort}:{above.function}", prior=1 if is_measured or "n" in m else -1),
            "formula",
        )
    by_row = amounts.per_row(replace(above, is_bare=True), "/", below)
    if by_row and is_measured and "n" not in m:
        said = (
            amounts.by_function(by_row, above.function)
            if not above.is_bare and above.function != "formula"
            else by_row
        )
        yield Made(
            "column" if above.is_bare else "figure",
            said or by_row,
            noted(f"per row:{above.function}", prior=0.6 if above.function != "sum" else -1),
            "formula",
        )


@FIGURES("d:dimension x:column", "x:column d:dimension", "x:column open d:dimension close")
def _grain_of_a_date(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    group, name = m["d"].value, m["x"].value.column
    if group.column == UNDATED and chart.table.is_date(name) and not m.between("in", "is"):
        yield Made("dimension", group.model_copy(update={"column": name}), noted(prior=0.5), m["d"].tag)


@FIGURES(
    "x:column b:bins n:number?",
    "b:bins x:column",
    "x:column by? n:number b:bins",
    "n:number u:size? x:column b:bins",
)
def _ranges(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    name, size = m["x"].value.column, m["n"].value if "n" in m else 0
    if name in chart.table.sorts and chart.table.is_number(name) and size >= 0:
        is_width = size and (m["b"].tag == "width" or m["n"].start > m["b"].start or "u" in m)
        group = (
            Group(column=name, width=size)
            if is_width
            else Group(column=name, bins=min(int(size) or _USUAL_BINS, 1000))
        )
        yield Made("dimension", group, noted(prior=1), "bins")
