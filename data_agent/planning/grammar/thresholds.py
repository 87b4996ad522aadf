"""Rules that apply a comparison to an amount: to each row, or to each group's figure."""

from collections.abc import Iterator
from dataclasses import replace

from data_agent.glossary import header_words
from data_agent.planning.grammar.chart import Evidence, Made, ParseChart, Phrases, Rules, noted
from data_agent.planning.grammar.checks import OPPOSITE, Check, operator_of
from data_agent.planning.grammar.conditions import date_of
from data_agent.planning.grammar.selection import Amount, Having, Where
from data_agent.planning.link import Span
from data_agent.planning.link.labels import label_index
from data_agent.planning.link.lexicon import word_class
from data_agent.planning.link.numerals import multiplier_in
from data_agent.tables.query.spec import Benchmark, Condition

THRESHOLDS = Rules()
_MOST_GUESSED = 3


def in_own_units(
    chart: ParseChart,
    name: str | None,
    number: Span,
    unit: tuple[str, float] | None = None,
    is_share: bool = False,
    is_said: bool = True,
) -> float:
    """20% is 0.2 or 20, 3 hours is 180 minutes, and 20k is 20 or 20,000, as the column has it."""
    table, value = chart.table, number.value
    facts = table.facts.get(name or "")
    greatest = facts.max if facts and table.is_number(name or "") and facts.max is not None else None
    if unit and (own := table.unit_of(name)):
        return value * unit[1] / own[1] if own[0] == unit[0] and own != unit else value
    is_share = is_share or (name in table.sorts and table.dataset.column(name or "").unit == "%")
    if number.tag == "percent":
        return round(value * 100, 10) if greatest and greatest > 1.5 and not is_share else value
    if is_share and 1 < value <= 100 and (greatest or 1) <= 1.5:
        return value / 100
    scale, own_scale = multiplier_in(number.text), table.scale_of(name)
    if scale > 1 and own_scale > 1:
        return value / own_scale
    is_a_level = is_said and not table.is_flow(name or "")
    is_beyond = greatest and value > 20 * greatest and table.spans(name or "", value / scale)
    return value / scale if is_a_level and is_beyond else value


def _test(
    chart: ParseChart, amount: Amount, check: Check, is_said: bool = True
) -> tuple[Condition, Evidence]:
    name, table = amount.column if not amount.is_count or amount.is_bare else None, chart.table
    values = sorted(
        in_own_units(chart, name, number, check.unit, amount.is_share, is_said) for number in check.numbers
    )
    fields = {"values": values} if len(values) > 1 else {"value": next(iter(values), None)}
    test = Condition.model_validate(
        {"column": name or "", "op": check.op, "against": check.against, **fields}
    )
    own = table.unit_of(name)
    fit = (
        "none"
        if not check.unit
        else "same"
        if own and own[0] == check.unit[0]
        else "unknown"
        if not (own or (amount.is_money and check.unit[0] == "time"))
        else "other"
    )
    evidence = noted(f"unit:{fit}", prior={"none": 0, "same": 1, "unknown": -1, "other": -4}[fit])
    if fit == "other":
        evidence += Evidence(doubts=((check.numbers[0], ""),))
    if check.is_money:
        evidence += noted(f"money:{amount.is_money}", prior=0.5 if amount.is_money else -2)
    if check.implied and check.implied.column != name:
        evidence += noted("adjective of another amount", prior=-2)
    return test, evidence


def _reach(chart: ParseChart, figure: Amount, test: Condition) -> Evidence:
    """No group has more rows than the table, nor an average beyond its column's values."""
    most = chart.table.dataset.rows if figure.is_count else None
    if figure.function == "distinct" and figure.column in chart.table.facts:
        most = chart.table.facts[figure.column].distinct
    if figure.function == "mean" and figure.column in chart.table.facts:
        most = chart.table.facts[figure.column].max
    least = test.values[0] if test.values else test.value
    is_beyond = isinstance(least, int | float) and most is not None and least > most
    return noted(prior=-7) if is_beyond else Evidence()


def _names_the_code(chart: ParseChart, name: str) -> bool:
    """ "Patient id over 65" tests the id, and "patients over 65" does not."""
    return any(
        edge.value.column == name and edge.tag != "things" and edge.head.score > 0.96
        for edge in chart.of("column")
    )


def _is_plural(chart: ParseChart, name: str | None) -> bool:
    """Labels are counted in "at least 3 products", where the word is their own name and in the plural."""
    words = (edge.head for edge in chart.of("column") if edge.value.column == name)
    return any((word.plural or not word.text.isascii()) and word.score > 0.8 for word in words)


def _checked(chart: ParseChart, amount: Amount, check: Check, how: str) -> Iterator[Made]:
    """As a condition on each row, and as one on each group's figure."""
    if check.is_quality and amount.good == "low":
        check = replace(check, op="<" if check.op == ">" else ">")
    table, name, (test, evidence) = (
        chart.table,
        amount.column,
        _test(chart, amount, check, how != "guessed"),
    )
    is_ordered = name is not None and (table.is_number(name) or bool(check.other and table.is_date(name)))
    values = [value for value in (test.value, *test.values) if isinstance(value, int | float)]
    within = (
        name is not None and is_ordered and all(table.spans(name, value) is not False for value in values)
    )
    is_code = (
        name in table.sorts
        and table.sorts[name] in ("entity", "name")
        and (table.card.entity_of(name) is not None or table.dataset.column(name).role == "id")
    )
    if (
        name
        and is_ordered
        and not (is_code and test.op != "==" and not _names_the_code(chart, name))
        and not (
            check.counts and not (how == "said" and table.sort_of(name) == "flow" and not amount.is_money)
        )
        and not (table.sort_of(name) == "flow" and any(number.tag == "percent" for number in check.numbers))
        and (not check.other or (check.other.column or name) != name)
    ):
        other = check.other.column if check.other else None
        if other is None or (table.is_date(other) == table.is_date(name) and table.sort_of(other) != "flag"):
            filters = (
                *amount.measures[0].where,
                test.model_copy(update={"column": name, "other_column": other}),
            )
            where = Where(filters, (*amount.derive, *(check.other.derive if check.other else ())))
            fit = noted(
                f"row test:{how}:{within}",
                f"row test:{table.sort_of(name)}:{test.op == '=='}",
                f"row test:bare:{amount.is_bare}",
            )
            prior = (
                -2.5 * (not within)
                - 2 * (not amount.is_bare)
                - (table.is_continuous(name) and test.op == "==")
            )
            yield Made(
                "cond", where, evidence + fit + noted(prior=prior), "value" if test.op == "==" else "test"
            )
    if check.op != "==" or check.counts or how == "said":
        figure = chart.amounts.count_of(name) if name and not table.is_measure(name) else amount
        is_unfit = (name and table.is_date(name)) or (
            figure.is_count if check.is_money else check.counts and figure.is_money
        )
        if not is_unfit and (not check.other or check.other.key != figure.key):
            fit = noted(
                f"group test:{how}:{within}",
                f"group test:{figure.function}:{amount.is_bare}",
                prior=-1 * amount.is_bare * within
                - 4 * (figure is not amount and not _is_plural(chart, name)),
            )
            yield Made(
                "having", Having(figure, test, check.other), evidence + fit + _reach(chart, figure, test)
            )


@THRESHOLDS("x:column|figure k:check", "k:check x:column|figure")
def _amount_checked(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    if m["k"].value.numbers or m["x"].start < m["k"].start or m["k"].value.against:
        yield from _checked(chart, m["x"].value, m["k"].value, "said")
        if own := chart.amounts.of_each_row(m["x"].value):
            yield from (made for made in _checked(chart, own, m["k"].value, "said") if made.kind == "cond")


@THRESHOLDS("f:function.mean k:check x:column")
def _averaging(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "teams that average below 3 goals"."""
    if m["k"].value.numbers and (mean := chart.amounts.by_function(m["x"].value, "mean")):
        yield from (made for made in _checked(chart, mean, m["k"].value, "said") if made.kind == "having")


@THRESHOLDS("c:degree x:column|table than s:standard")
def _more_than_usual(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "more bookings than the average hotel"."""
    amount = m["x"].value if m["x"].kind == "column" else replace(chart.amounts.rows, is_bare=False)
    for made in _checked(chart, amount, Check(operator_of(m["c"]), against=m["s"].value), "said"):
        yield replace(made, evidence=made.evidence + noted(prior=1))


@THRESHOLDS("n:not.ever x:cond.test")
def _not_since(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """To have had no promotion in 5 years is to have 5 years since the last."""
    if "since" in header_words(m["x"].value.column or "") and m["x"].head.participle:
        yield Made("cond", m["x"].value, noted(prior=5), "denied")


@THRESHOLDS("x:column k:quantity", "k:quantity x:column")
def _amount_equal(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    name, check = m["x"].value.column, m["k"].value
    number = check.numbers[0].value
    if m.between("in") and chart.table.is_continuous(name):  # "revenue for 18 months"
        return
    if check.numbers[0].tag == "percent" and chart.table.sort_of(name) == "flow":  # "80% of the quantity"
        return
    if check.numbers[0].text[-1:] in word_class("kinds"):  # 两种补贴
        return
    if m["k"].start < m["x"].start and chart.table.card.entity_of(name) and "号" not in chart.context.text:
        return  # "three customers" are not customer 3
    if chart.table.is_number(name):
        held = name in chart.table.sorts and chart.table.holds(name, number)
        for made in _checked(chart, m["x"].value, check, "equal"):
            yield replace(
                made,
                evidence=made.evidence
                + noted(f"equal:{held}:{m['x'].head.plural}", prior=0.5 if held else -1),
            )
    elif not chart.table.is_date(name) and not check.numbers[0].tag and check.numbers[0].text.isascii():
        index = label_index(chart.table.dataset)
        labels = [label for column, label in index.by_word.get(str(number), ()) if column == name]
        if labels:
            yield Made(
                "cond",
                Where.one_of(name, sorted(labels)),
                noted(f"number in a label:{len(labels) > 1}", prior=-len(labels) / 2),
                "value",
            )


@THRESHOLDS("c:compare x:column")
def _above_its_own_average(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "an above-average score", where the column is itself called "average score"."""
    if m["x"].head.text.lower().startswith("average ") and m["c"].tag in OPPOSITE:
        check = Check(operator_of(m["c"]), against=Benchmark(function="mean"))
        yield from _checked(chart, m["x"].value, check, "said")


@THRESHOLDS("n:number x:column k:bound")
def _amount_bounded(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    if m["k"].tag in OPPOSITE:
        yield from _checked(chart, m["x"].value, Check(operator_of(m["k"]), (m["n"].head,)), "said")


@THRESHOLDS("x:column k:quantity b:bound.better|bound.worse")
def _amount_bettered(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "rated 4 or better"."""
    is_upward = (m["b"].tag == "better") != (m["x"].value.good == "low")
    yield from _checked(chart, m["x"].value, replace(m["k"].value, op=">=" if is_upward else "<="), "said")


@THRESHOLDS("k:check x:table|cond.event|dated", "x:table|cond.event|dated k:check")
def _count_checked(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "at least 20 hires"."""
    check, thing = m["k"].value, m["x"]
    if not (check.unit or check.is_money or check.other or check.implied):
        count = (
            chart.amounts.restricted(chart.amounts.rows, thing.value)
            if thing.kind == "cond"
            else chart.amounts.occasions
            if m["k"].value.counts
            else chart.amounts.rows
        )
        test = _test(chart, Amount(count.measures), check)[0]
        is_after, is_in_pieces = thing.start > m["k"].start, any(n.tag == "count" for n in check.numbers)
        yield Made(
            "having",
            Having(count, test),
            noted(prior=0 if is_after or check.counts or is_in_pieces else -2) + _reach(chart, count, test),
        )


@THRESHOLDS("k:check x:column")
def _marks_counted(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "at least 30 ratings", where no rating is as high as that."""
    check, name, table = m["k"].value, m["x"].value.column, chart.table
    is_plain = len(check.numbers) == 1 and not (check.unit or check.is_money or check.numbers[0].tag)
    if is_plain and m["x"].head.plural and table.sort_of(name) in ("level", "grade"):
        count = chart.amounts.restricted(chart.amounts.rows, Where.filled(name))
        is_beyond = table.spans(name, check.numbers[0].value) is False
        test = _test(chart, Amount(count.measures), check)[0]
        yield Made("having", Having(count, test), noted(prior=0.5 if is_beyond else -3))


@THRESHOLDS("x:check")
def _check_alone(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "employees under 30", where the table must say what is meant."""
    check, amounts = m["x"].value, chart.amounts
    if check.implied or check.counts:
        yield from _checked(chart, check.implied or amounts.occasions, check, "implied")
        return
    noun = chart.context.after(m["x"].end)
    is_counted = noun.kind == "table" and noun.score > 0.8 and noun.start <= m["x"].end + 1
    is_counted = is_counted and not any(number.tag == "percent" for number in check.numbers)
    if is_counted and check.numbers and not (check.unit or check.is_money or chart.context.is_chinese):
        return  # "more than 20 orders"
    is_in_pieces = any(number.tag == "count" for number in check.numbers)
    if is_in_pieces and chart.context.before(m["x"].start).kind == "table":
        return  # 订单超过20个
    is_a_part = noun.is_a("of", "table") and any(number.tag == "percent" for number in check.numbers)
    if not check.other:
        yield Made(
            "having",
            Having(None, _test(chart, replace(amounts.rows, is_bare=False), check)[0]),
            noted(prior=-1),
        )
    made = [
        replace(each, evidence=each.evidence + evidence)
        for amount, evidence in (() if is_a_part else _likely_subjects(chart, check))  # "over half of them"
        for each in _checked(chart, amount, check, "guessed")
        if each.kind == "cond" or check.other
    ]
    yield from sorted(made, key=lambda each: -chart.weigh(each.evidence))[: _MOST_GUESSED + 1]


@THRESHOLDS("x:quantity")
def _quantity_alone(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "60 month loans" and "how many 10s"."""
    check, table = m["x"].value, chart.table
    for amount, evidence in _likely_subjects(chart, check):
        name = amount.column or ""
        if (
            name in table.sorts
            and table.facts[name].distinct <= min(12, table.dataset.rows / 2)
            and table.holds(name, check.numbers[0].value)
        ):
            for made in _checked(chart, amount, check, "alone"):
                yield replace(made, evidence=made.evidence + evidence + noted(prior=-1.5 * (not check.unit)))


def _likely_subjects(chart: ParseChart, check: Check) -> Iterator[tuple[Amount, Evidence]]:
    table, amounts = chart.table, chart.amounts
    mentioned = {
        edge.value.column: edge.value
        for edge in chart.of("column")
        if edge.value.column and edge.head.score > 0.65 and edge.head.how not in ("part", "aside")
    }
    leading = [amount for amount in amounts.leading if amount.column and not amount.is_count]
    places = {amount.column: at for at, amount in reversed([*enumerate(leading)])}
    subjects = {name: amounts.of_column(name) for name in table.sorts if table.is_measure(name)}
    subjects |= {
        str(a.column): a
        for a in (*map(amounts.of_metric, table.card.metrics), *mentioned.values())
        if a.derive and a.column
    }
    dates = {date_of(chart, edge) for edge in chart.of("column", "dated", "cond.event") if not edge.head.weak}
    spans = {
        duration.formula.name for duration in table.card.durations if duration.end in dates and check.unit
    }
    is_bare = bool(check.numbers) and not (check.unit or check.is_money or check.numbers[0].tag)
    ages = (*table.columns_of("age"), *table.columns_of("age_group"))
    if is_bare and check.numbers[0].value < 100 and ages and not any(map(table.is_number, ages)):
        subjects = {name: subjects[name] for name in mentioned if name in subjects}  # it may cut an age band
    if any(number.tag == "percent" for number in check.numbers):
        subjects = {name: amount for name, amount in subjects.items() if not amount.is_money}
    for name, amount in list(subjects.items())[:80]:
        is_age, place = "age" in table.concept_of(name), min(places.get(name, 3), 3)
        if is_age and name not in mentioned and check.unit not in (None, table.unit_of(name)):
            continue  # no one is 30 minutes old
        said = (
            name in mentioned or name in spans or (check.against is not None and check.against.column == name)
        )
        notes = (f"subject:leads:{place < 3}", f"subject:age:{is_age}", f"subject:mentioned:{said}")
        yield (
            replace(amount, is_bare=True),
            noted(
                *notes,
                prior=-1.0
                - 1.4 * min(place, 1)
                - 0.3 * (place > 1)
                + 1.5 * is_age
                + 1.2 * said
                + 2 * (name in spans),
            ),
        )


@THRESHOLDS("x:figure.said")
def _at_the_extreme(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "how many orders have the highest rating"."""
    amount, context = m["x"].value, chart.context
    if (
        amount.function in ("min", "max")
        and "count" in context.signs
        and context.before(m["x"].start).is_a("has")
    ):
        yield Made(
            "cond",
            Where.of(amount.column, against=Benchmark(function=amount.function)),
            noted(prior=1),
            "test",
        )


@THRESHOLDS("not.exclude table? x:having")
def _groups_left_out(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "ignore any with fewer than 30 ratings"."""
    test = m["x"].value.test
    if test.op in OPPOSITE:
        kept = replace(m["x"].value, test=test.model_copy(update={"op": OPPOSITE[test.op]}))
        yield Made("having", kept, noted(prior=1.5))


@THRESHOLDS("c:compare|degree x:column than? k:quantity")
def _checked_around(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "above age 20" and "a greater weight than 10"."""
    if not m.between("in", "is", "has"):
        yield from _checked(chart, m["x"].value, replace(m["k"].value, op=operator_of(m["c"])), "said")
