"""Readings that no one would mean, however well their words fit."""

from itertools import combinations

from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.histories import are_apart
from data_agent.planning.grammar.passing import names_a_period
from data_agent.planning.grammar.selection import Where
from data_agent.planning.grammar.table import MANY
from data_agent.planning.grammar.traits import (
    ASKING_WHICH,
    Clash,
    limit_of,
    said_after,
    scales_of,
    sorts_rows_for_groups,
)
from data_agent.planning.link.spans import overlaps
from data_agent.tables.dataset import ROW
from data_agent.tables.time.timeline import timeline

_ABSURD: list[Clash] = []


def is_absurd(draft: Draft) -> bool:
    return any(clash(draft) for clash in _ABSURD)


def _absurd(clash: Clash) -> Clash:
    _ABSURD.append(clash)
    return clash


def _asks_for_rows(draft: Draft) -> bool:
    return bool({"list", "when", *ASKING_WHICH} & set(draft.signs)) or draft.chart.context.has("filler.show")


@_absurd
def _contradicts(draft: Draft) -> bool:
    selection, wheres = draft.selection, draft.selection.where
    periods = [(where.column, period) for where in wheres for period in where.periods[:1]]
    columns = [name for name, period in periods if bool(period.start) == bool(period.end)]
    keys = {where.key for where in wheres}
    own = [
        Where((item,))
        for amount in selection.amounts[:1]
        for item in amount.measures[0].where
        if not amount.formula
    ]
    clashes = (
        a.column == b.column and a.labels and b.labels and not set(a.labels) & set(b.labels)
        for a in own
        for b in wheres
    )
    is_split = any(
        a.column == b.column and a.labels and b.labels and not set(a.labels) & set(b.labels)
        for a, b in combinations(wheres, 2)
        if a.column in draft.chart.table.years
    )
    is_denied = len(wheres) > 1 and any(where.opposite().key in keys for where in wheres)
    is_split = is_split or sum(bool(w.test and w.test.part and w.test.op == "between") for w in wheres) > 1
    return len(set(columns)) < len(columns) or is_denied or is_split or any(clashes)


@_absurd
def _ranks_across_each(draft: Draft) -> object:
    """ "The top 3 products in each region" are not the top 3 of all pairs."""
    is_cut = limit_of(draft.selection) and (len(draft.selection.groups) > 1 or draft.said("limit"))
    is_across = is_cut and not draft.selection.within and said_after(draft, "group", "each")
    is_unsaid = not draft.chart.context.is_chinese and len(draft.said("within")) > len(
        said_after(draft, "within", "each", "in", "by")
    )
    return is_across or is_unsaid


@_absurd
def _seeks_what_is_compared(draft: Draft) -> object:
    """ "Did we sell more in May than in June?" does not ask whether there are any rows."""
    return draft.selection.exists and (
        draft.has_free("than") or draft.selection.sides or draft.selection.periods
    )


@_absurd
def _seeks_rows_for_an_average(draft: Draft) -> object:
    """ "Is the average rating above 4?" does not ask whether any one rating is."""
    selection = draft.selection
    is_standard = any(where.test and where.test.against for where in selection.where)
    is_of_rows = selection.exists and selection.lists_rows and not is_standard
    return is_of_rows and draft.chart.of("function.mean", "function.median")


@_absurd
def _limits_unasked(draft: Draft) -> object:
    """The 7 of "revenue by region 7" is no top 7."""
    is_bare = limit_of(draft.selection) and draft.said("limit") and "rank" not in draft.signs
    return is_bare and not (_asks_for_rows(draft) or draft.follows or draft.said("mention.rows"))


@_absurd
def _follows_badly(draft: Draft) -> object:
    selection, earlier = draft.selection, draft.follows
    if earlier is None:
        return False
    aggregated = earlier.groups or (earlier.amounts and "rank" not in draft.signs)
    may_list = _asks_for_rows(draft) or {"whether", "chart"} & set(draft.signs)
    return (
        (earlier.key == selection.key and not selection.draws and not draft.said("amount"))
        or (earlier.groups and not selection.groups and draft.chart.context.has("again.instead"))
        or (selection.lists_rows and aggregated and not may_list)
    )


@_absurd
def _lists_what_is_counted(draft: Draft) -> object:
    table, named = draft.chart.table, draft.said("shown", "key")
    if not draft.selection.lists_rows or draft.selection.exists:
        return False
    if any(
        cue.tag == "common." or getattr(cue.value, "scale", None) == "common" for cue in draft.said("cue")
    ):
        return named or draft.said("mention.label") or not (table.is_register and draft.said("mention.rows"))
    asks_a_number = draft.asks_how_many or (
        bool({"多少", "how much"} & set(draft.signs)) and not {"rank", *ASKING_WHICH} & set(draft.signs)
    )
    if draft.asks_how_many and draft.said("mention.rows") and not table.is_register:
        return True
    return asks_a_number and not any(table.is_measure(part.value.column) for part in named)


@_absurd
def _explains_a_rate_by_itself(draft: Draft) -> object:
    """Among those who left, or split by who left, the rate of leaving is all or nothing."""
    selection = draft.selection
    rates = [amount.measures for amount in selection.amounts if amount.is_share and len(amount.measures) == 2]
    own = [Where((item,)) for part, whole in rates for item in part.where if item not in whole.where]
    is_split = any(group.column == each.column and each.labels for each in own for group in selection.groups)
    return is_split or any(where.key == each.key for each in own for where in selection.where)


@_absurd
def _asks_which_of_nothing(draft: Draft) -> object:
    """In "of the stores with over 50 orders, which has the best rating?", the answer is one of the stores."""
    context = draft.chart.context
    asked = (context.after(word.end) for word in context.asking if word.is_a("ask.which", "ask.who"))
    is_bare = any(not word.is_a("column", "table", "unknown", "unit", "number", "value") for word in asked)
    tests = [part.value.test for part in draft.said("where.nested")]
    is_tested = any(test.among.having and not test.among.limit for test in tests)
    return is_bare and is_tested and draft.selection.order and {"pick", "who"} & set(draft.signs)


@_absurd
def _counts_untested_groups(draft: Draft) -> object:
    """To count the stores is to count their different names, and needs no figure of each."""
    selection = draft.selection
    return (
        selection.summary == "count" and not selection.having and not any(g.grain for g in selection.groups)
    )


@_absurd
def _picks_nothing(draft: Draft) -> object:
    """ "Which one" is answered with a name."""
    selection = draft.selection
    is_either = len(selection.amounts) > 1 and draft.chart.context.has("or", "versus")
    is_a_figure = selection.amounts and not (
        is_either or selection.groups or selection.periods or selection.sides
    )
    return (
        {"pick", "who"} & set(draft.signs)
        and is_a_figure
        and not (draft.is_nested or {"count", "多少", "how much"} & set(draft.signs))
    )


@_absurd
def _ranks_rows_by_a_flag(draft: Draft) -> object:
    selection = draft.selection
    return (
        selection.lists_rows
        and limit_of(selection)
        and selection.order
        and draft.chart.table.sort_of(selection.order.column) == "flag"
    )


@_absurd
def _keeps_the_kind_it_asks_for(draft: Draft) -> object:
    """ "Which lender" does not keep the banks that have "lender" in their names."""
    loose = (
        part for part in draft.said("where.value") if part.head.how in ("part", "implied", "contraction")
    )
    context = draft.chart.context
    return any(
        context.before(part.start).is_a("ask.which", "each", "top")
        and not part.head.text[0].isupper()
        and (
            not (after := context.after(part.end)).is_a("column", "table", "metric")
            or after.column == part.value.column
        )
        for part in loose
    )


@_absurd
def _lists_what_is_drawn(draft: Draft) -> object:
    selection, table, kind = draft.selection, draft.chart.table, draft.selection.chart.kind
    if not selection.lists_rows or kind in ("scatter", "box"):
        return selection.exists and selection.draws
    if kind in ("line", "area"):
        return not any(table.sort_of(name) in ("date", "year") for name in selection.shown)
    return kind == "histogram" or (selection.draws and not selection.order and table.dataset.rows > MANY)


@_absurd
def _ranks_sales_for_regions(draft: Draft) -> object:
    """ "The region with the most sales" is not the region of the largest sale."""
    return not draft.chart.table.is_register and sorts_rows_for_groups(draft) == "flow"


@_absurd
def _takes_the_largest_for_the_latest(draft: Draft) -> object:
    order, table = draft.selection.order, draft.chart.table
    scales = scales_of(draft)
    is_by_size = order and order.column and table.sort_of(order.column) in ("flow", "level")
    return scales == {"recency"} and is_by_size and not draft.said("key")


@_absurd
def _tests_more_rows_than_there_are(draft: Draft) -> object:
    selection, rows = draft.selection, draft.chart.table.dataset.rows
    tested = (
        (each.amount or next(iter(selection.amounts), None), each.test.value) for each in selection.having
    )
    return any(a and a.is_count and isinstance(value, int | float) and value > rows for a, value in tested)


@_absurd
def _tests_a_figure_of_another_kind(draft: Draft) -> object:
    """No total is over 95%, and no count is $40."""
    selection, words = draft.selection, draft.chart.context.words
    tests = [*selection.having, *filter(None, [selection.verdict])]
    figures = [test.amount or next(iter(selection.amounts), None) for test in tests if not test.suffix]
    said = [word for word in words if overlaps(word, draft.said("having"))]
    is_a_share = any(word.is_a("number.percent", "majority") for word in said)
    is_money = any(word.kind == "money" for word in said)
    misfits = [(is_a_share and each.adds_up) or (is_money and each.is_count) for each in figures if each]
    return misfits and all(misfits)


@_absurd
def _seeks_none_of_what_it_left_out(draft: Draft) -> object:
    """Among October's rows, every customer has none in December."""
    lacked = (h.amount.measures[0].where for h in draft.selection.having if h.amount and h.test.value == 0)
    wheres = draft.selection.where
    return any(are_apart(draft, Where(tuple(rows)), where) for rows in lacked for where in wheres)


@_absurd
def _colours_one_figure(draft: Draft) -> object:
    """ "How many colours" asks for no chart."""
    selection = draft.selection
    is_drawn = draft.said("cue.channel.color") and not draft.chart.context.has("chart")
    return is_drawn and selection.amounts and not selection.groups


@_absurd
def _ranks_rows_for_what_repeats(draft: Draft) -> object:
    """The top 5 states are five different ones."""
    ranked = said_after(draft, "shown.label", "number", "top")
    return ranked and draft.selection.lists_rows and (limit_of(draft.selection) or 0) > 1


@_absurd
def _counts_in_money(draft: Draft) -> object:
    first, words = draft.selection.amounts[:1], draft.chart.context.asking
    is_asked = any(word.is_a("function.count") and word.value == "asked" for word in words)
    is_asked = is_asked or bool(said_after(draft, "amount", "function.count"))
    is_plain = draft.asks_how_many and not (
        draft.follows or draft.is_nested or {"money", "多少"} & set(draft.signs)
    )
    return is_asked and is_plain and not draft.selection.summary and any(a.is_money for a in first)


@_absurd
def _measures_the_most_rows(draft: Draft) -> object:
    """ "The most orders", "more orders" and "average orders per day" are counted."""
    context = draft.chart.context
    befores = [(context.before(w.start), w) for w in context.asking if w.kind == "table" and w.score > 0.7]
    asks = any(
        word.text.lower() in ("most", "more", "fewest", "fewer", "least") and word.end + 1 == rows.start
        for word, rows in befores
        if overlaps(rows, draft.said("mention.rows"))
    )
    is_averaged = any(
        word.is_a("function.mean", "every") and rows.plural and context.has("each.per", "every")
        for word, rows in befores
    )
    is_defaulted = any(note in ("default:lead", "default:money") for note in draft.evidence.notes)
    return is_defaulted and (asks or is_averaged)


@_absurd
def _ranks_rows_for_days(draft: Draft) -> object:
    """ "Which day sold most" is not the day of the largest sale."""
    table, order = draft.chart.table, draft.selection.order
    if not (table.date and order and draft.selection.lists_rows and table.is_measure(order.column or "")):
        return False
    units = [
        part for part in draft.said("mention.rows") if part.head.text.lower() in ("day", "days", "天", "日")
    ]
    context = draft.chart.context
    asked = (context.after(word.end) for word in context.asking if word.is_a("ask.which"))
    asks = any(map(names_a_period, asked)) or said_after(draft, "shown.date", "ask.which") or units
    is_of_many = table.facts[table.date].distinct < table.dataset.rows / 2
    is_only_its_name = not draft.said("shown.flow", "shown.level", "shown.label")
    return asks and (
        table.is_flow(order.column or "") if is_of_many else table.card.is_summary and is_only_its_name
    )


@_absurd
def _counts_a_group_in_itself(draft: Draft) -> object:
    """Each agent has one agent."""
    selection = draft.selection
    grouped = {group.column for group in selection.groups if not (group.grain or group.part or group.bins)}
    amounts = (*selection.amounts, *(having.amount for having in selection.having if having.amount))
    grouped |= {entity.key for name in grouped if (entity := draft.chart.table.card.entity_of(name))}
    return any(amount.function == "distinct" and amount.column in grouped for amount in amounts)


@_absurd
def _keeps_every_label(draft: Draft) -> object:
    """ "Which plant" does not keep all those that are called plants."""
    facts = draft.chart.table.facts
    loose = (part.value for part in draft.said("where.value") if part.head.how != "written")
    return any(
        where.column in facts and 1 < len(where.labels) >= facts[where.column].distinct for where in loose
    )


@_absurd
def _ranks_rows_by_no_column(draft: Draft) -> object:
    selection, order = draft.selection, draft.selection.order
    if all(group.column != ROW for group in selection.groups):
        return False
    name = order.amount.column if order and order.amount and not order.amount.is_count else None
    is_plain = all(where.test and not where.derive for where in selection.where) and not selection.having
    return not (is_plain and name in draft.chart.table.sorts and order and not order.is_place)


@_absurd
def _averages_each_row(draft: Draft) -> object:
    """Where a row is a day, "the average per day" is one figure."""
    table, groups = draft.chart.table, draft.selection.groups
    is_each = any(table.is_unique(group.column) and group.grain == "day" for group in groups)
    return (
        is_each
        and "mean" in draft.signs
        and said_after(draft, "group", "each.per")
        and not draft.selection.running
    )


@_absurd
def _ranks_groups_of_one(draft: Draft) -> object:
    """Where a row is a day, the busiest day is not the one with the most rows."""
    selection, table = draft.selection, draft.chart.table
    is_each = any(
        table.is_unique(g.column) and g.grain in (None, "day") and not g.part for g in selection.groups
    )
    is_each = is_each and not any(
        g.grain and timeline(table.dataset, g.column).grain != "day" for g in selection.groups
    )
    return is_each and selection.order and selection.order.amount and selection.order.amount.is_count


@_absurd
def _grows_a_whole_range(draft: Draft) -> object:
    """The change from 2023 to 2024 is not that of both years on the two before."""
    ranges = {(edge.start, edge.end) for edge in draft.chart.of("ends")}
    return draft.selection.periods and any((part.start, part.end) in ranges for part in draft.said("where"))


@_absurd
def _sums_up_what_it_ranks_by(draft: Draft) -> object:
    """In "top 5 stores by number of orders", the number is what they are ranked by."""
    things, context = draft.said("where.nested"), draft.chart.context
    if not things or "share" in draft.signs or not context.after(things[0].end).is_a("by"):
        return False
    figures = draft.said("amount", "count")
    is_the_only_one = sum(word.is_a("function.count", "column", "metric") for word in context.asking) <= 2
    return is_the_only_one and len(figures) == 1 and figures[0].start > things[0].end


@_absurd
def _splits_the_periods_it_compares(draft: Draft) -> object:
    """October against September has nothing to compare within either month."""
    periods, groups = draft.selection.periods, draft.selection.groups
    return periods is not None and draft.chart.table.is_one_group(periods.column, periods.current, groups)


@_absurd
def _compares_what_it_has_left_out(draft: Draft) -> object:
    """Among the rows of the West, none is of the East."""
    kept = {where.column: set(where.labels) for where in draft.selection.where if where.labels}
    return any(
        side.labels and side.column in kept and kept[side.column].isdisjoint(side.labels)
        for side in draft.selection.sides
    )


@_absurd
def _picks_a_row_of_two_labels(draft: Draft) -> object:
    """ "Who sold more, Ann or Bo?" is not about the largest sale."""
    selection = draft.selection
    is_either = draft.chart.context.has("or", "or.which") and any(len(w.labels) > 1 for w in selection.where)
    is_by_degree = "degree as a rank" in draft.evidence.notes
    return selection.lists_rows and is_either and is_by_degree and not draft.chart.table.is_register


@_absurd
def _splits_by_what_is_counted(draft: Draft) -> object:
    """ "How many different cities" is one figure."""
    context = draft.chart.context
    return any(
        [word.kind for word in reversed(context.asking) if word.end <= part.start and word.kind != "of"][:2]
        == ["distinct", "function"]
        for part in draft.said("group")
    )
