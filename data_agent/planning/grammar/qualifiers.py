"""Small words that narrow a period, a thing or a unit. A reading that has no place for one is in doubt."""

from collections.abc import Callable, Iterator
from itertools import pairwise, product

import pandas as pd

from data_agent.glossary.families import listed
from data_agent.planning.grammar.chart import Evidence
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.link import Span
from data_agent.planning.link.lexicon import unit_sizes, word_class
from data_agent.planning.link.spans import overlaps
from data_agent.planning.link.text import phrase_key
from data_agent.tables.time.dates import floor
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

Check = Callable[[Draft], Iterator[Span]]
_CHECKS: list[Check] = []


def lost_qualifiers(draft: Draft) -> Evidence:
    if draft.is_nested:
        return Evidence()
    return Evidence(doubts=tuple((word, "") for check in _CHECKS for word in check(draft)))


def _check(check: Check) -> Check:
    _CHECKS.append(check)
    return check


def _free(draft: Draft) -> Iterator[Span]:
    """The words that no part of the reading does anything with."""
    used = [part for part in draft.parts if part.kind != "mention"]
    return (word for word in draft.chart.context.asking if not overlaps(word, used))


def _is_in(word: Span, name: str) -> bool:
    return phrase_key(word.text) in word_class(name)


def _is_a_piece_of(span: TimeSpan, grain: Grain) -> bool:
    last = span.end - pd.Timedelta(seconds=1)
    return floor(span.start, grain) == floor(last, grain) and not (span.is_one(grain) or span.partial)


def _counts_parties(draft: Draft) -> bool:
    """Whether it counts or lists things that each have several rows, such as customers."""
    table, selection = draft.chart.table, draft.selection
    names = [*(a.column for a in selection.amounts if a.function == "distinct"), *selection.shown[:1]]
    entities = (table.card.entity_of(name) for name in names if name)
    return any(each and not each.is_row and not listed(each.concept, "records") for each in entities)


@_check
def _piece_of_a_period(draft: Draft) -> Iterator[Span]:
    """ "In the morning", 一季度末 and "this time last year" are less than the period."""
    context = draft.chart.context
    for word in _free(draft):
        before, after = context.before(word.start), context.after(word.end)
        is_a_greeting = word.text.isascii() and before.is_a("start", "relative.this")
        if _is_in(word, "times_of_day") and not is_a_greeting:
            yield word
        if _is_in(word, "same_day") and before.kind != "period":
            yield word
        if _is_in(word, "ends_of_a_period") and before.kind == "period":
            yield word
        is_open = word.is_a("edge.since", "edge.until") and not after.participle  # "have since left"
        if is_open or (word.kind == "to" and before.kind == after.kind == "period"):
            yield word


@_check
def _each_period(draft: Draft) -> Iterator[Span]:
    """ "Every month" and "that year" do not name the rows, and "the last day of each month" is many days."""
    context, table = draft.chart.context, draft.chart.table
    for part in draft.said("mention.unit"):
        earlier = [word for word in context.words if word.end <= part.start][-1:]
        is_recurring = any(_is_in(word, "recurring") for word in earlier) and _counts_parties(draft)
        is_pointed = context.before(part.start).is_a("again.it", "again.same", "place")
        if is_recurring or (is_pointed and not any(where.periods for where in draft.selection.where)):
            yield part.head
    for group in draft.said("group.unit"):
        before, grain = context.before(group.start), group.value.grain
        dated = (w for w in draft.selection.where if len(w.periods) == 1 and table.is_date(w.column or ""))
        spans = (timeline(table.dataset, str(w.column)).resolve(w.periods[0]) for w in dated)
        is_a_piece = bool(grain) and any(_is_a_piece_of(span, grain) for span in spans)
        if (before.is_a("again.same") and before.text.lower() == "same") or (
            before.is_a("each") and is_a_piece
        ):
            yield group.head


@_check
def _period_from_nothing(draft: Draft) -> Iterator[Span]:
    """ "The next day" and "the same month last year" are counted from a period that must be known."""
    selection = draft.selection
    is_dated = selection.periods or any(where.periods for where in (*selection.where, *selection.sides))
    compares = draft.chart.context.has("versus", "contrast", "than", "growth", "difference", "degree")
    for cue in draft.said("cue"):
        is_counted = cue.head.kind == "prior" and cue.head.value in ("same", "later")
        if is_counted and not (is_dated or compares or draft.follows or draft.said("group")):
            yield cue.head


@_check
def _excludes_nothing(draft: Draft) -> Iterator[Span]:
    """ "In June but not in August" and "did not order in 2025" are said of customers, and not of rows."""
    tests = [where.test for where in draft.selection.where if where.test and where.test.period]
    table, denials = draft.chart.table, [word for word in draft.chart.context.asking if word.kind == "not"]
    if any(test.negate for test in tests) and _counts_parties(draft):
        yield from (word for word in denials if word.tag != "exclude")
    for kept, dropped in product(tests, tests):
        is_pair = dropped.negate and not kept.negate and kept.column == dropped.column
        if is_pair and kept.period and dropped.period and table.is_date(kept.column):
            first, second = map(timeline(table.dataset, kept.column).resolve, (kept.period, dropped.period))
            ends = ((first.end, second.start), (second.end, first.start))
            if any(end and start and end <= start for end, start in ends):
                yield from denials


@_check
def _only_of_a_thing(draft: Draft) -> Iterator[Span]:
    """Customers who "only bought online" or are "new" are fewer than those who bought."""
    if draft.selection.having or not _counts_parties(draft):
        return
    context = draft.chart.context
    for word in context.asking:
        beside = (context.before(word.start), context.after(word.end))
        is_by_a_verb = any(each.how == "verb" or _is_in(each, "selling") for each in beside)
        is_of_them = word.kind == "only" and (is_by_a_verb or not draft.selection.where)
        if is_of_them or (_is_in(word, "newly") and not word.is_a("value", "column")):
            yield word


@_check
def _where_there_is_any(draft: Draft) -> Iterator[Span]:
    """ "Paying users" and "the discount when given" leave out the zeros."""
    context, table, selection = draft.chart.context, draft.chart.table, draft.selection
    tested = {where.column for where in selection.where}

    def has_zeros(name: str | None) -> bool:
        return bool(name and name in table.sorts and table.is_number(name) and table.has_zeros(name))

    for word in context.asking:
        before, after = context.before(word.start), context.after(word.end)
        if (
            word.kind == "column"
            and word.column in table.facts.keys() - tested
            and table.is_flow(word.column)
        ):
            describes = word.how == "verb" and after.kind == "table" and after.start == word.end + 1
            is_counted = bool(selection.amounts) and all(amount.is_count for amount in selection.amounts)
            is_idle = is_counted and before.kind == "table" and after.is_a("stop") and word in _free(draft)
            if (describes and table.is_money(word.column)) or (is_idle and table.facts[word.column].min == 0):
                yield word
        is_a_proviso = before.is_a("in.where", "ask.when") and after.is_a("stop") and word.tag == "neutral"
        if is_a_proviso and any(has_zeros(amount.column) for amount in selection.amounts):
            yield word


@_check
def _undated_outcome(draft: Draft) -> Iterator[Span]:
    """Users who "churned in March" are not those who joined then, where no column says when they left."""
    table, context = draft.chart.table, draft.chart.context
    row = table.card.row_concept
    if row is None or listed(row, "records") or table.card.is_summary or not context.text.isascii():
        return
    endings = [tuple(event.when) for event in table.card.events if event.good == "low"]
    ended = [part for part in draft.said("where.event") if part.value.filters in endings]
    for event, period in product(ended, draft.said("where.period")):
        is_its_own = context.text[event.end : period.start].strip().lower() in ("in", "on", "during", "")
        if is_its_own and event.head.participle and not event.value.date and event.end <= period.start:
            yield period.head


@_check
def _other_unit(draft: Draft) -> Iterator[Span]:
    """A rate is not "in dollars", and 每件 is per unit sold and not per row."""
    context, table, amounts = draft.chart.context, draft.chart.table, draft.selection.amounts
    for at, word in enumerate(context.words):
        before = context.words[at - 1] if at else Span("start")
        is_asked_in = word.kind == "money" and (before.kind == "in" or word.text.lower().startswith("in "))
        if is_asked_in and amounts and all(table.is_rate(amount.column) for amount in amounts):
            yield word
        is_a_piece = phrase_key(word.text[-1]) in word_class("pieces")
        is_per_piece = is_a_piece and (word.is_a("each") or (before.is_a("each") and word.kind == "filler"))
        if is_per_piece and table.quantities and not (draft.said("group") or any(a.formula for a in amounts)):
            yield word


@_check
def _within_a_number(draft: Draft) -> Iterator[Span]:
    """24小时内 is not 24 hours."""
    for part in draft.said("where"):
        test, after = part.value.test, draft.chart.context.after(part.end)
        if test and test.op == "==" and isinstance(test.value, int | float) and not test.part:
            following = (after, draft.chart.context.after(after.end))
            yield from (word for word in following if _is_in(word, "within"))


@_check
def _one_name(draft: Draft) -> Iterator[Span]:
    """ "North East" is not North and East, nor is a week beside its year that week and the year."""
    kept = [where for where in draft.selection.where if len(where.labels) == 2]
    for first, second in pairwise(draft.chart.context.words):
        are_periods = first.kind == second.kind == "period" and _is_a_year(first) != _is_a_year(second)
        if are_periods and not draft.said("side"):
            yield second
        are_labels = first.kind == second.kind == "value" and first.text.isascii()
        if are_labels and any({*where.labels} == {first.value, second.value} for where in kept):
            yield second


def _is_a_year(period: Span) -> bool:
    return period.tag == "year" or period.value.unit == "year"


@_check
def _periods_run_together(draft: Draft) -> Iterator[Span]:
    """Two halves of a year are asked for apart, and so is each year of "the best month of each year"."""
    selection, context = draft.selection, draft.chart.context
    if not (selection.groups or selection.lists_rows or "total" in draft.signs):
        for part in draft.said("where.periods"):
            yield from (w for w in context.asking if w.kind == "and" and part.start < w.start < part.end)
    units = draft.said("group.unit", "unit")
    if selection.order and len(units) > 1 and not selection.within:
        yield from (unit.head for unit in units if context.before(unit.start).is_a("each"))
    for top, number, unit in zip(context.words, context.words[1:], context.words[2:], strict=False):
        is_first = top.text == "前" and number.kind == "number" and unit.kind == "unit"
        if is_first and context.before(top.start).is_a("start", "value"):  # 前三个月 are as often the first
            yield top


@_check
def _falls_not_picked(draft: Draft) -> Iterator[Span]:
    """The months in which revenue fell are not all the months."""
    if draft.selection.running and not draft.selection.order:
        falls = (cue.head for cue in draft.said("cue") if cue.tag == "growth.down")
        yield from (word for word in falls if word.value == "verb")


@_check
def _average_of_what(draft: Draft) -> Iterator[Span]:
    """平均每个区域 averages the regions' totals, and "the average of the top 10" is one figure."""
    selection, context = draft.selection, draft.chart.context
    is_by_row = bool(selection.groups) and not selection.summary
    for word in context.asking if is_by_row and not any(a.formula for a in selection.amounts) else ():
        if word.is_a("function.mean") and context.is_chinese and context.after(word.end).is_a("each"):
            yield word
    for part in draft.said("mention.figure") if selection.lists_rows else ():
        after = context.after(part.end)
        if not part.value.is_bare and after.is_a("of", "in") and context.after(after.end).is_a("top"):
            yield part.head


@_check
def _some_of_the_staff(draft: Draft) -> Iterator[Span]:
    """Managers are not all employees."""
    table = draft.chart.table
    if table.card.row_concept == "employee":
        some = (
            word for word in draft.chart.context.asking if word.kind == "table" and word.how == "narrower"
        )
        picked = draft.said("where", "group", "part", "side", "listed")
        title = phrase_key(table.dataset.name.replace("_", " "))
        yield from (w for w in some if not overlaps(w, picked) and phrase_key(w.text) not in title)


@_check
def _tests_misread(draft: Draft) -> Iterator[Span]:
    """ "Half an hour" is not 50, years are not days, and "price below cost" is no scatter plot."""
    context, table = draft.chart.context, draft.chart.table
    for part in (part for part in draft.said("where", "part") if part.value.test):
        inside = [word for word in context.words if part.start <= word.start < part.end]
        following = [word for word in context.words if word.end >= part.end][:3]
        if any(word.is_a("unit") for word in following):
            yield from (word for word in inside if word.is_a("number.percent") and word.text.isalpha())
        held = table.unit_of(part.value.column)
        for word in (word for word in inside if word.kind == "metric" and held):
            said = {unit_sizes().get(phrase_key(text)) for text in word.text.split()} - {None}
            yield from [word] * bool(said and held not in said)
    if draft.selection.chart.kind == "scatter" and "chart" not in draft.signs:
        compared = (word for word in context.asking if word.is_a("compare.<", "compare.>"))
        yield from (word for word in compared if _is_in(word, "beyond"))
