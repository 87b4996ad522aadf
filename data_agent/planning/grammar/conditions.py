"""Rules that make conditions on labels, text, times and gaps, and that join or deny conditions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from data_agent.planning.grammar.chart import Edge, Made, ParseChart, Phrases, Rules, noted
from data_agent.planning.grammar.draft import all_of
from data_agent.planning.grammar.selection import UNDATED, Having, Selection, Where
from data_agent.planning.link import Span
from data_agent.planning.link.labels import label_index
from data_agent.planning.lower import among
from data_agent.tables.query.spec import Condition, Group
from data_agent.tables.time.periods import Period

CONDITIONS = Rules()


@CONDITIONS(
    "c:edge|compare x:number.am|number.pm|number.clock", "x:number.am|number.pm|number.clock c:since|bound"
)
def _time_of_day(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    op: Any = "<" if m["c"].tag in ("before", "until", "<", "<=") else "==" if m["c"].tag == "==" else ">="
    yield Made("cond", Where.of(UNDATED, op, value=_hour(m["x"]), part="hour"), tag="test")


@CONDITIONS("x:number.am|number.pm dimension.unit")
def _that_hour(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "the 9 AM hour"."""
    if chart.context.after(m["x"].end).is_a("unit.hour"):
        yield Made("cond", Where.of(UNDATED, value=_hour(m["x"]), part="hour"), noted(prior=1), "test")


@CONDITIONS("w:between? a:number j:and|to|dash x:number.am|number.pm|number.clock between?")
def _between_hours(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "between 12pm and 2pm" and "9 to 11am", which end as that hour begins."""
    first = m["a"] if m["a"].tag in ("am", "pm") else replace(m["a"], tag=m["x"].tag)
    if isinstance(first.value, int) and _hour(first) < _hour(m["x"]):
        hours = Where.of(UNDATED, "between", values=[_hour(first), _hour(m["x"]) - 1], part="hour")
        yield Made("cond", hours, noted(prior=2), "test")


def _hour(time: Edge) -> int:
    return time.value if time.tag == "clock" else time.value % 12 + 12 * (time.tag == "pm")


@CONDITIONS("a:cond.days to|dash x:cond.days")
def _run_of_days(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "Monday to Friday"."""
    if any(edge.value.test is None or edge.value.test.part != "weekday" for edge in (m["a"], m["x"])):
        return
    first, last = m["a"].value.labels[0], m["x"].value.labels[-1]
    days = [(first - 1 + step) % 7 + 1 for step in range((last - first) % 7 + 1)]
    yield Made("cond", Where.one_of(UNDATED, days, part="weekday"), noted(prior=1), "days")


@CONDITIONS("a:cond.value to|dash x:cond.value")
def _run_of_months(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "June to August", where months have a column of their own."""
    first, last = (m[name].head.value.month if m[name].head.kind == "period" else None for name in "ax")
    if first and last and m["a"].value.column == m["x"].value.column:
        months = ((first - 1 + step) % 12 + 1 for step in range((last - first) % 12 + 1))
        held = (where for month in months for where in chart.table.in_month_labels(Period(month=month)))
        labels = [label for where in held if where.column == m["x"].value.column for label in where.labels]
        yield Made("cond", Where.one_of(m["x"].value.column, labels), noted(prior=1.5), "value")


@CONDITIONS("x:column c:edge y:column", "x:dated|cond.event c:edge y:dated|column")
def _earlier_or_later(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    first, second = (date_of(chart, m[name]) for name in "xy")
    if first and second and first != second and m["c"].tag in ("before", "after"):
        yield Made(
            "cond", Where.of(first, "<" if m["c"].tag == "before" else ">", other_column=second), tag="test"
        )


def date_of(chart: ParseChart, edge: Edge) -> str | None:
    """The date column that a phrase names or implies."""
    if edge.kind == "column":
        return edge.value.column if chart.table.is_date(edge.value.column or "") else None
    return edge.value if edge.kind == "dated" else edge.value.date


@CONDITIONS("y:column compare.==|compare.!=|not? x:cond.value|cond.event", "x:cond.value|cond.event y:column")
def _label_beside_its_column(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    where, name = m["x"].value, m["y"].value.column
    entity = chart.table.card.entity_of(name or "")
    if where.column == name or (entity and where.column in (entity.key, entity.label)):
        text = chart.context.text[m["y"].end : m["x"].start]
        denies = (
            any(
                w.is_a("not", "compare.!=")
                for w in chart.context.words
                if m["y"].end <= w.start < m["x"].start
            )
            and text
        )
        is_faint = m["x"].head.weak or m["y"].head.weak
        yield Made(
            "cond", where.opposite() if denies else where, noted(prior=1.2 + 1.0 * is_faint), m["x"].tag
        )


@CONDITIONS("y:column x:cond.period")
def _period_of_a_date(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "ship date is in 2024"."""
    name, period = m["y"].value.column, m["x"].value.periods[0]
    if m.between("is") and chart.table.is_date(name) and m["y"].head.how == "written" and period.start:
        yield Made("cond", Where.of(name, "during", period=period), noted(prior=1), "period")


@CONDITIONS("y:column|dated|cond.event x:cond.period", "x:cond.period y:column|dated|cond.event")
def _period_of_an_event(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """In "opened in May and solved in June", each period is of its own date."""
    context, name = chart.context, date_of(chart, m["y"])
    dated = {date_of(chart, edge) for edge in chart.of("column", "dated", "cond.event")} - {None}
    is_one_of_two = len(dated) > 1 and sum(word.kind == "period" for word in context.asking) > 1
    is_in_order = (m["x"].start < m["y"].start) == context.is_chinese
    if name and is_one_of_two and is_in_order and "sides" not in context.signs:
        yield Made("cond", Where.of(name, "during", period=m["x"].value.periods[0]), noted(prior=1), "period")


@CONDITIONS("x:cond.value")
def _with_its_stronger_form(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """Those who strongly agree also agree."""
    where, column = m["x"].value, chart.table.card.columns.get(m["x"].value.column)
    if len(where.labels) != 1 or not column or where.labels[0] not in column.order[1:-1]:
        return
    at, said = column.order.index(where.labels[0]), str(where.labels[0]).lower()
    stronger = {1: column.order[0], len(column.order) - 2: column.order[-1]}.get(at)
    if stronger and str(stronger).lower().endswith((" " if said.isascii() else "") + said):
        yield Made("cond", Where.one_of(where.column, [where.labels[0], stronger]), noted(prior=1), "value")


@CONDITIONS("x:cond.value b:bound")
def _up_the_scale(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "grade D or worse"."""
    where, table, end = m["x"].value, chart.table, m["b"].tag
    if len(where.labels) != 1 or not isinstance(where.labels[0], str):
        return
    column = table.card.columns.get(where.column)
    letters = label_index(table.dataset).labels(where.column).to_pylist()[::-1]
    order = (
        column.order
        if column and column.order
        else letters
        if all(len(label) < 3 for label in letters)
        else []
    )
    if where.labels[0] in order:
        at, high_is_good = order.index(where.labels[0]), not (column and column.good == "low")
        upward = end == ">=" or (end in ("better", "worse") and (end == "better") == high_is_good)
        yield Made(
            "cond",
            Where.one_of(where.column, order[at:] if upward else order[: at + 1]),
            noted(prior=1),
            "value",
        )


@CONDITIONS("y:column? t:text x:quoted|word", "y:column? x:quoted|word t:text")
def _text(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    index, sought = label_index(chart.table.dataset), m["x"].value
    op: Any = m["t"].tag
    names = [m["y"].value.column] if "y" in m else list(index.sizes)[:40]
    for name in (name for name in names if name in index.sizes):
        if "y" in m or index.count_holding(name, sought):
            free = chart.table.dataset.column(name).role == "text"
            yield Made(
                "cond",
                Where.of(name, op, value=sought),
                noted(f"text:{'y' in m}:{free}", prior=-2 * ("y" not in m) + free),
                "test",
            )


@CONDITIONS("y:column compare.==? x:quoted")
def _quoted_label(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    name, index = m["y"].value.column, label_index(chart.table.dataset)
    if name in index.sizes and index.count_holding(name, m["x"].value):
        yield Made("cond", Where.of(name, "contains", value=m["x"].value), noted(prior=-1), "test")


@CONDITIONS("x:column n:not? w:missing", "n:not? w:missing x:column", "w:not x:column")
def _gap(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    name, table = m["x"].value.column, chart.table
    if name not in table.sorts or m["w"].is_a("not.exclude"):
        return
    has_gaps, is_plain = bool(table.facts[name].missing), m["w"].kind == "not"
    yield Made(
        "cond",
        Where.of(name, "missing", negate="n" in m),
        noted(f"gap:{is_plain}:{has_gaps}", prior=-3 * (is_plain and not has_gaps)),
        "test",
    )


@CONDITIONS("x:repeating")
def _more_than_once(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """Repeat customers are those with several orders."""
    entity = chart.table.card.entity_of(chart.context.after(m["x"].end).column)
    if entity and not entity.is_row:
        several = Having(chart.amounts.occasions, Condition(column="", op=">", value=1))
        yield Made(
            "cond", among(Selection(groups=(Group(column=entity.key),), having=(several,))), tag="test"
        )


@CONDITIONS("x:column")
def _present(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "orders with a discount"."""
    name, table = m["x"].value.column, chart.table
    facts, has = table.facts.get(name), chart.context.before(m["x"].start).kind == "has"
    if facts is None or (
        table.sort_of(name) == "flag" and any(Where(tuple(e.when)).column == name for e in table.card.events)
    ):
        return
    evidence = noted(
        f"present:{has}:{table.sort_of(name)}",
        f"present:{m['x'].head.participle}",
        prior=-1.5 if has or m["x"].head.participle else -3.5,
    )
    context, word = chart.context, m["x"].head
    if context.before(m["x"].start).is_a("by", "each", "function.sum", "function.mean", "most"):
        return
    is_tallied = facts.min == 0 and bool({"count", "share"} & set(context.signs))
    qualifies = (
        word.participle or word.how == "verb" or context.after(m["x"].end).is_a("table", "column", "unit")
    )
    is_unmarked = context.is_chinese and not context.before(m["x"].start).is_a("again.instead", "start")
    is_unmarked = is_unmarked or (context.is_chinese and context.after(m["x"].end).is_a("of", "table"))
    is_unmarked = is_unmarked and not table.card.entity_of(name)  # 欠款最多的客户
    if not (has or qualifies or is_tallied or is_unmarked or context.has("not", "share")):
        return
    if table.is_number(name) and facts.max and (table.has_zeros(name) or (has and facts.min == 0)):
        yield Made("cond", Where.of(name, ">", value=0), evidence, "present")
    elif facts.missing:
        yield Made("cond", Where.filled(name), evidence, "present")


@CONDITIONS("x:column")
def _flagged(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    name = m["x"].value.column
    if chart.table.sort_of(name) == "flag" or (
        name in chart.table.facts and chart.table.facts[name].distinct == 2
    ):
        events = (e for e in chart.table.card.events if e.when and Where(tuple(e.when)).column == name)
        yes = (
            e
            for e in events
            if all(str(label).lower() in _YES for label in Where(tuple(e.when)).labels or ["no"])
        )
        for event in [*yes][:1]:
            yield Made("cond", Where.of_event(event), noted(prior=-0.3), "event")


_YES = ("1", "1.0", "true", "t", "yes", "y", "是", "有")


@CONDITIONS(*["a:cond joint:and|or|comma? x:cond"] * 3)
def _either(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    first, second, joint = m["a"], m["x"], m.get("joint")
    alike = first.value.column == second.value.column and first.value.column is not None
    listed = alike and (
        (first.value.labels and second.value.labels) or (first.value.periods and second.value.periods)
    )
    if (
        second.tag.endswith("s")
        or first.value.key == second.value.key
        or not (listed or (joint and joint.kind == "or"))
    ):
        return
    if (joint or not m.gaps) and (either := Where.any_of([first.value, second.value])):
        is_new = not any(
            e.start == first.start and e.end == second.end and e.kind == "cond" and e.value.key == either.key
            for e in chart.edges
        )
        if is_new:
            yield Made(
                "cond",
                either,
                noted(f"either:{bool(listed)}:{bool(joint)}", prior=0.5 * bool(listed) - 1.5 * (not joint)),
                "periods" if either.periods else "values",
            )


@CONDITIONS("x:cond.values y:column")
def _labels_beside_their_column(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    if m["x"].value.column == m["y"].value.column:
        yield Made("cond", m["x"].value, noted(prior=1.2), "values")


@CONDITIONS(
    "n:not table? x:cond",
    "n:not v:column|dated|cond.event? by|to x:cond.value|cond.values",
    "n:not v:column|dated x:cond.value|cond.values",
    "n:not.exclude x:cond besides",
    "x:cond n:besides|not.exclude",
)
def _denied(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    where, word = m["x"].value, m["n"]
    follows = word.start > m["x"].start and word.kind == "not"
    verb = m.get("v")
    if verb and not (verb.head.participle or verb.head.how == "verb" or verb.head.weak):
        return
    if word.value != "instead":
        yield Made(
            "cond",
            where.opposite(),
            noted(f"denied:{m['x'].tag}", f"denied by:{word.head.text.lower()}", prior=1 - 3.5 * follows),
            "denied",
        )
    if len(where.periods) == 1 and chart.table.date:
        period = where.periods[0]
        if (
            period.unit and period.anchor == "last" and period.count > 1
        ):  # "not in the last 6 months" is until now
            period = period.model_copy(update={"anchor": "trailing"})
        where = Where.of(chart.table.date, "during", period=period)
    if is_a_lack(chart, word.head) and where.column != UNDATED:
        none = Having(chart.amounts.restricted(chart.amounts.rows, where), Condition(column="", value=0))
        yield Made("having", none, noted(f"never:{word.head.text.lower()}"))


@CONDITIONS("n:not.exclude a:cond.value and|or x:cond.value")
def _both_left_out(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """As in "excluding Online and Berlin", which are labels of two columns."""
    first, second = m["a"].value, m["x"].value
    if first.column != second.column and m["n"].value != "instead":
        yield Made("cond", all_of([first.opposite(), second.opposite()]), noted(prior=4), "denied")


@CONDITIONS("o:only v:column|dated|cond.event? x:cond.value|cond.values")
def _nothing_else(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """Customers who "only bought online" have no other rows."""
    beside = (chart.context.before(m["o"].start), chart.context.after(m["o"].end))
    if any(word.how == "verb" for word in beside) and ("v" not in m or m["v"].head.how == "verb"):
        others = chart.amounts.restricted(chart.amounts.rows, m["x"].value.opposite())
        yield Made("having", Having(others, Condition(column="", value=0)), noted("nothing else", prior=2))


def is_a_lack(chart: ParseChart, word: Span) -> bool:
    """ "Never sold toys" and "have no toys" are said of all the rows of a thing."""
    return word.is_a("not.ever") or (word.is_a("not.") and chart.context.before(word.start).is_a("has"))


@CONDITIONS("w:including x:cond", "x:cond table? again.also? w:including")
def _included(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """ "Including returns" takes nothing away."""
    word = m["w"].head
    is_last = chart.context.after(word.end).is_a("stop", "comma") and chart.context.clause_of(word.start) > 0
    is_a_verb = chart.context.has("function.count") and word.text.lower() in ("include", "includes")
    kept = (edge.value for edge in chart.of("cond.value") if edge.end <= word.start and not edge.head.weak)
    if word.start < m["x"].start and any(where.column == m["x"].value.column for where in kept):
        yield Made("cond", m["x"].value, noted(prior=3), m["x"].tag)  # "by air, including charter" is both
    elif is_last if word.start > m["x"].start else not is_a_verb:
        yield Made("skip", None, noted(prior=0.5))


@CONDITIONS("n:not x:column|figure|money|table", "n:not.exclude x:column|figure|dimension")
def _corrected(chart: ParseChart, m: Phrases) -> Iterator[Made]:
    """In "I meant orders, not revenue", what is denied was in the last request."""
    if m["n"].value == "instead" or (
        chart.context.has("again.instead") and chart.context.clause_of(m["n"].start)
    ):
        yield Made("skip", None, noted(prior=1.5))
