"""Rules that make a comparison with a number, before it is known of what: "over 50", "above average"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from data_agent.planning.grammar.chart import Edge, Made, ParseChart, Phrases, Rules, noted
from data_agent.planning.grammar.selection import Amount
from data_agent.planning.link import Span
from data_agent.tables.query.spec import Benchmark, Operator

CHECKS = Rules()
OPPOSITE: dict[str, Any] = {">": "<=", "<": ">=", ">=": "<", "<=": ">"}


@dataclass(frozen=True)
class Check:
    """A comparison that does not yet know what it is made of."""

    op: Operator
    numbers: tuple[Span, ...] = ()
    unit: tuple[str, float] | None = None
    is_money: bool = False
    counts: bool = False  # "more than twice"
    against: Benchmark | None = None
    other: Amount | None = None
    implied: Amount | None = None  # "older" speaks of age
    is_quality: bool = False  # "worse" is higher where low is good


@CHECKS("m:money? x:number m2:money|size|times?")
def _quantity(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    number, suffix = m["x"].head, m.get("m2")
    if m.between("in", "is", "has") or number.tag in ("ordinal", "percentile", "am", "pm", "clock"):
        return
    money = "m" in m or bool(suffix and suffix.kind == "money")
    counts = number.tag == "times" or bool(suffix and suffix.kind == "times")
    unit = suffix.value if suffix and suffix.kind == "size" else None
    yield Made("quantity", Check("==", (number,), unit, money, counts), noted(prior=0.3 * (len(m) - 1)))


@CHECKS("one x:size")
def _one_unit(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "longer than a week"."""
    yield Made("quantity", Check("==", (Span("number", value=1),), m["x"].value))


def operator_of(edge: Edge) -> Any:
    return edge.tag if edge.kind != "degree" else ">" if edge.value.high else "<"


def _implied(edge: Edge) -> Amount | None:
    return edge.value.amount if edge.kind == "degree" else None


@CHECKS("c:compare|degree than? x:quantity", "x:quantity c:bound", "than x:quantity c:degree")
def _compared(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    word = m["c"]
    if not word.is_a("bound.better", "bound.worse") and (
        word.kind != "degree" or word.value.amount or word.head.kind == "degree"
    ):
        yield Made(
            "check", replace(m["x"].value, op=operator_of(word), implied=_implied(word)), noted(prior=0.5)
        )


@CHECKS("x:number c:bound s:size")
def _bounded_in_units(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "5+ years"."""
    if m["c"].tag in OPPOSITE:
        yield Made("check", Check(operator_of(m["c"]), (m["x"].head,), m["s"].value), noted(prior=1))


@CHECKS("w:between? a:quantity joint:and|to|dash x:quantity between?")
def _range(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    low, high = m["a"].value, m["x"].value
    if m["joint"].kind != "and" or "w" in m:
        money, ends = low.is_money or high.is_money, _in_the_last_unit(low, high)
        yield from [Made("check", Check("between", ends, high.unit, money), noted(prior=1))] * bool(ends)


def _in_the_last_unit(first: Check, last: Check) -> tuple[Span, ...]:
    """Both numbers of "30 minutes and 2 hours" in hours. None where they measure different things."""
    if not (first.unit and last.unit) or first.unit == last.unit:
        return first.numbers + last.numbers
    number = replace(first.numbers[0], value=first.numbers[0].value * first.unit[1] / last.unit[1])
    return (number, *last.numbers) if first.unit[0] == last.unit[0] else ()


@CHECKS("a:quantity or x:quantity")
def _one_of_two(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "aged 32 or 33"."""
    if not m.gaps and (numbers := _in_the_last_unit(m["a"].value, m["x"].value)):
        yield Made("check", replace(m["x"].value, op="in", numbers=numbers))


@CHECKS("n:not x:check")
def _check_denied(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    check = m["x"].value
    if check.op in OPPOSITE and not m["n"].is_a("not.exclude"):
        yield Made("check", replace(check, op=OPPOSITE[check.op]), noted(prior=1))


@CHECKS("c:compare.== column|dated|cond.event x:quantity")
def _only_so_often(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in 只买过一次 and "only ordered once"."""
    if m["x"].value.counts:
        yield Made("check", m["x"].value, noted(prior=0.5))


@CHECKS("x:majority")
def _over_half(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    yield Made("check", Check(">", (Span("number", "percent", 0.5),)), noted(prior=2))


@CHECKS("x:sign")
def _signed(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    yield Made("check", Check(operator_of(m["x"]), (Span("number", value=0),)))


@CHECKS("x:adjective")
def _in_profit(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """Of all adjectives, only "profitable" and "loss making" have a line that everyone agrees on."""
    adjective = m["x"].value
    if adjective.amount and m["x"].head.value == "profit":
        zero = (Span("number", value=0),)
        yield Made(
            "check",
            Check(">" if adjective.high else "<", zero, implied=adjective.amount),
            noted(prior=-1.5 * adjective.high),
        )


@CHECKS(
    "x:function.mean|function.median|function.max|function.min|average",
    "x:function.mean|function.median table|size",
)
def _usual(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    if m["x"].head.text.lower() != "on average":
        yield Made(
            "standard",
            Benchmark.model_validate({"function": "mean" if m["x"].kind == "average" else m["x"].tag}),
        )


@CHECKS("x:figure")
def _aggregate_as_standard(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    amount = m["x"].value
    if amount.function in ("mean", "median", "min", "max", "percentile") and chart.context.has(
        "compare", "degree"
    ):
        measure = amount.measures[0]
        fields = measure.model_dump(include={"function", "column", "percentile"})
        yield Made("standard", Benchmark(**fields))


@CHECKS(
    "y:column|table|dimension.every|dimension.unit x:standard",
    "x:standard y:column",
    "each y:column x:standard",
)
def _standard_of_its_kind(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "above the store average"."""
    if m["y"].kind != "column" or chart.table.sort_of(m["y"].value.column) in ("label", "entity", "name"):
        yield Made("standard", m["x"].value, noted(prior=-0.5))


@CHECKS("x:standard y:cond.value|cond.event table?", "y:cond.value x:standard")
def _standard_of_some(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "more than the average manager"."""
    if (test := m["y"].value.test) and not m.between("is", "has", "in"):
        among = [test.plain()]
        yield Made("standard", m["x"].value.model_copy(update={"where": among}), noted(prior=0.5))


@CHECKS("c:compare|degree than? x:standard", "than x:standard c:degree", "x:standard c:bound")
def _against_standard(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    if not m["c"].is_a("bound.better", "bound.worse"):
        yield Made(
            "check",
            Check(
                operator_of(m["c"]),
                against=m["x"].value,
                implied=_implied(m["c"]),
                is_quality=getattr(m["c"].value, "scale", None) == "quality",
            ),
            noted(prior=1),
        )


@CHECKS("c:compare|degree than? x:column|figure", "than x:column|figure c:degree")
def _against_amount(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    other = m["x"].value
    if m.between("in", "is", "has"):  # "lower when we call"
        return
    is_ordered = (
        other.column is None or chart.table.is_measure(other.column) or chart.table.is_date(other.column)
    )
    if (
        is_ordered and m["c"].head.text.lower() not in ("more", "fewer", "less")
    ) or "than" in chart.context.text[m["c"].end : m["x"].start]:
        yield Made("check", Check(operator_of(m["c"]), other=other), noted(prior=-1.5))


@CHECKS(
    "c:degree than x:cond.value",
    "c:degree y:column than x:cond.value",
    "than x:cond.value c:degree",
    "c:degree than any:all table? x:cond.value",
)
def _against_record(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "taller than Fuji"."""
    test, high = m["x"].value.test, m["c"].value.high
    if test and "whether" not in chart.context.signs:
        against = Benchmark(function="max" if high else "min", where=[test.plain()])
        implied = m["y"].value if "y" in m else _implied(m["c"])
        is_record = chart.table.sort_of(test.column) == "name" or "any" in m
        check = Check(operator_of(m["c"]), against=against, implied=implied)
        yield Made("check", check, noted(f"than a record:{is_record}", prior=0 if is_record else -2.5))
