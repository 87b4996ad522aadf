"""Small words that narrow a period, a thing or a unit. A reading that has no place for one is in doubt."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise, product

import pandas as pd

from data_agent.glossary import tokens
from data_agent.glossary.families import listed
from data_agent.planning.grammar.chart import Evidence
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.histories import are_apart, is_a_bound, party_of
from data_agent.planning.grammar.surroundings import names_rows_too
from data_agent.planning.grammar.traits import free_words
from data_agent.planning.link import Span
from data_agent.planning.link.lexicon import is_in_class, recurrence_in, unit_sizes, word_class
from data_agent.planning.link.spans import overlaps
from data_agent.planning.link.text import phrase_key
from data_agent.tables.time.dates import floor
from data_agent.tables.time.periods import Grain
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import timeline

Check = Callable[[Draft], Iterator[Span]]
_CHECKS: list[Check] = []
_LOSS = 2.5  # so that a reading which keeps the word comes first


def lost_qualifiers(draft: Draft) -> Evidence:
    if draft.is_nested:
        return Evidence()
    lost = tuple((word, "") for check in _CHECKS for word in check(draft))
    return Evidence(prior=-_LOSS * bool(lost), doubts=lost)


def _check(check: Check) -> Check:
    _CHECKS.append(check)
    return check


def _is_a_piece_of(span: TimeSpan, grain: Grain) -> bool:
    last = span.end - pd.Timedelta(seconds=1)
    return floor(span.start, grain) == floor(last, grain) and not (span.is_one(grain) or span.partial)


@_check
def _piece_of_a_period(draft: Draft) -> Iterator[Span]:
    """ "In the morning", 一季度末 and "this time last year" are less than the period."""
    context = draft.chart.context
    for word in free_words(draft):
        before, after = context.before(word.start), context.after(word.end)
        if word.kind == "day_part" or is_in_class(word, "times_of_day"):
            yield word
        if is_in_class(word, "same_day") and before.kind != "period":
            yield word
        if is_in_class(word, "ends_of_a_period") and before.kind == "period":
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
        is_recurring = any(is_in_class(word, "recurring") for word in earlier) and party_of(draft)
        is_pointed = context.before(part.start).is_a("again.it", "again.same", "place")
        if is_recurring or (is_pointed and not any(where.periods for where in draft.selection.where)):
            yield part.head
    for group in draft.said("group.unit"):
        before, grain = context.before(group.start), group.value.grain
        dated = (w for w in draft.selection.where if len(w.periods) == 1 and table.is_date(w.column or ""))
        spans = (timeline(table.dataset, str(w.column)).resolve(w.periods[0]) for w in dated)
        is_a_piece = bool(grain) and any(_is_a_piece_of(span, grain) for span in spans)
        is_of_each_thing = (
            before.text.lower() in ("in every", "in each") and context.relatives and party_of(draft)
        )
        if (
            is_of_each_thing
            or (before.is_a("again.same") and before.text.lower() == "same")
            or (before.is_a("each") and is_a_piece)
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
    wheres, denials = draft.selection.where, [w for w in draft.chart.context.asking if w.kind == "not"]
    denied = [where.opposite() for where in wheres if where.test and where.test.negate]
    if any(where.periods for where in denied) and party_of(draft):
        yield from (word for word in denials if word.tag != "exclude")
    if not draft.follows and any(are_apart(draft, *pair) for pair in product(wheres, denied)):
        yield from denials


@_check
def _only_of_a_thing(draft: Draft) -> Iterator[Span]:
    """Customers who "only bought online" or are "new" are fewer than those who bought."""
    context = draft.chart.context
    for only, one in pairwise(context.words):
        if only.kind == "only" and is_in_class(one, "one") and only in free_words(draft):
            yield only
    for word in (word for word in free_words(draft) if is_in_class(word, "newly")):
        thing = context.after(word.end)
        is_of_a_thing = thing.kind == "column" and draft.chart.table.sort_of(thing.column) == "entity"
        yield from [word] * (
            is_of_a_thing and not draft.selection.having and not word.is_a("value", "column")
        )
    if draft.selection.having or not party_of(draft):
        return
    for word in context.asking:
        beside = (context.before(word.start), context.after(word.end))
        is_by_a_verb = any(each.how == "verb" or is_in_class(each, "selling") for each in beside)
        is_of_them = word.kind == "only" and (is_by_a_verb or not draft.selection.where)
        if is_of_them or (is_in_class(word, "newly") and not word.is_a("value", "column")):
            yield word


@_check
def _history_by_period(draft: Draft) -> Iterator[Span]:
    """Who was new or active by one day is not so in each month before it."""
    bounded = {where.column for where in draft.selection.where if is_a_bound(where)}
    if any(
        group.grain and group.column in bounded
        for group in (*draft.selection.groups, *draft.selection.within)
    ):
        yield from (part.head for part in draft.said("group"))


@_check
def _where_there_is_any(draft: Draft) -> Iterator[Span]:
    """ "Paying users" leave out the zeros."""
    context, table, selection = draft.chart.context, draft.chart.table, draft.selection
    tested = {where.column for where in selection.where}

    for word in context.asking:
        before, after = context.before(word.start), context.after(word.end)
        if (
            word.kind == "column"
            and word.column in table.facts.keys() - tested
            and table.is_flow(word.column)
        ):
            describes = word.how == "verb" and after.kind == "table" and after.start == word.end + 1
            is_counted = bool(selection.amounts) and all(amount.is_count for amount in selection.amounts)
            is_idle = (
                is_counted and before.kind == "table" and after.is_a("stop") and word in free_words(draft)
            )
            if (describes and table.is_money(word.column)) or (is_idle and table.facts[word.column].min == 0):
                yield word


@_check
def _empty_proviso(draft: Draft) -> Iterator[Span]:
    """ "Among those who get one" and "when given" leave out the zeros, and so must pick some rows."""
    context, table = draft.chart.context, draft.chart.table
    figures = [amount.column for amount in draft.selection.amounts if amount.function != "sum"]
    has_zeros = any(
        name in table.sorts and table.is_number(name) and table.has_zeros(name) for name in figures
    )
    picking = [part for part in draft.parts if part.kind not in ("mention", "amount", "count", "date")]
    for word in context.asking if has_zeros and not draft.selection.sides else ():
        opens = word.is_a("in.where", "ask.when", "only") or word.value == "relative"
        if (opens and word.start) or is_in_class(word, "provisos"):
            later = (w for w in context.asking if w.start > word.start and w.is_a("by", "each", "stop"))
            end = next((each.start for each in later), context.size)
            if end > word.end + 1 and not any(part.end > word.start and part.start < end for part in picking):
                yield word


@_check
def _counts_something_else(draft: Draft) -> Iterator[Span]:
    """ "How many repeat customers", 多少家店 and 多少种 are not how many rows."""
    context, selection = draft.chart.context, draft.selection
    counts_rows = draft.only_counts_rows
    is_named = any(part.head.score > 0.6 for part in draft.said("count.rows", "mention.rows"))
    if not counts_rows or is_named or selection.summary or draft.follows:
        return
    for word in (word for word in context.asking if word.is_a("function.count") and word.value == "asked"):
        noun = context.after(word.end)
        if not context.is_chinese:
            while context.after(noun.end).kind == "column" and noun.kind in (
                "repeating",
                "value",
                "adjective",
            ):
                noun = context.after(noun.end)
            things = (p for p in draft.said("mention.entity") if p.start == noun.start and p.head.plural)
            yield from (part.head for part in things if not names_rows_too(draft.chart, part))
        elif noun.is_a("table", "column") and noun.start == word.end and noun.how != "verb":
            yield from [noun] * (noun.score < 0.6 or noun in free_words(draft))
        elif is_in_class(replace(word, text=word.text[-1]), "kinds") and not draft.chart.table.is_register:
            yield word


@_check
def _another_figure(draft: Draft) -> Iterator[Span]:
    """The "salary including bonus" and the "age at hire" are other figures, as is the tenure of leavers."""
    context, table = draft.chart.context, draft.chart.table
    for amount in draft.said("amount"):
        joint = context.after(amount.end)
        after = context.after(joint.end)
        is_added = joint.kind == "including" and after.kind == "column" and table.is_measure(after.column)
        is_then = joint.text.lower() in ("at", "when") and after.is_a("event") and not after.value.when
        if not overlaps(after, draft.said("where", "amount")) and (
            is_added or (is_then and "age" in table.concept_of(amount.value.column))
        ):
            yield after
    leaving = {event.date for event in table.card.events if listed(event.concept, "endings")}
    for word in context.asking if not draft.said("where.event", "where.value", "side") else ():
        if word.kind == "metric" and word.how == "narrower" and leaving.intersection(word.value.columns):
            yield word
    for every in (word for word in free_words(draft) if word.kind == "every"):
        stated = (recurrence_in(tokens(amount.column or "")) for amount in draft.selection.amounts)
        yield from (every for period in stated if period not in (None, every.tag))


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
        is_worth = is_in_class(word, "worth") and any(map(table.is_money, table.sorts))
        is_of_pieces = any(a.function == "sum" and table.counts_pieces(a.column) for a in amounts[:1])
        if is_worth and is_of_pieces and word in free_words(draft):
            yield word
        is_a_piece = phrase_key(word.text[-1]) in word_class("pieces")
        is_per_piece = is_a_piece and (word.is_a("each") or (before.is_a("each") and word.kind == "filler"))
        if is_per_piece and table.quantities and not (draft.said("group") or any(a.formula for a in amounts)):
            yield word


@_check
def _other_currency(draft: Draft) -> Iterator[Span]:
    """No amount is converted. Where the table names no currency, the usual one only means money."""
    table, context = draft.chart.table, draft.chart.context
    names = [name for name in draft.selection.columns if table.is_money(name)]
    stated = {table.currency_of(name) for name in names} - {None}
    own = stated or {"yuan" if context.is_chinese else "dollar"}
    for word in free_words(draft) if names else ():
        if word.kind == "money" and word.value and word.value not in own:
            yield word


@_check
def _within_a_number(draft: Draft) -> Iterator[Span]:
    """24小时内 is not 24 hours."""
    for part in draft.said("where.value"):
        test, after = part.value.test, draft.chart.context.after(part.end)
        if test and test.op == "==" and isinstance(test.value, int | float) and not test.part:
            around = (draft.chart.context.before(part.start), after, draft.chart.context.after(after.end))
            yield from (word for word in around if is_in_class(word, "within"))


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
def _no_reason(draft: Draft) -> Iterator[Span]:
    """Only a column of reasons says why."""
    table = draft.chart.table
    if not any("reason" in table.concept_of(name) for name in draft.selection.columns):
        yield from (word for word in free_words(draft) if is_in_class(word, "why"))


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
        yield from (word for word in compared if is_in_class(word, "beyond"))
