"""Readings that rank the wrong things, or by the wrong figure."""

from data_agent.planning.grammar.clashes.registry import absurd, costs
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.passing import names_a_period
from data_agent.planning.grammar.traits import (
    ASKING_WHICH,
    limit_of,
    said_after,
    scales_of,
    sorts_rows_for_groups,
)
from data_agent.tables.dataset import ROW
from data_agent.tables.time.timeline import timeline


@costs(3)
def _ranks_rows_for_groups(draft: Draft) -> object:
    sort = sorts_rows_for_groups(draft)
    return sort == "flow" if draft.chart.table.is_register else sort not in (None, "date")


@costs(4)
def _ranks_rows_whose_name_repeats(draft: Draft) -> object:
    """Where a search term has several rows, the top search terms are by their totals."""
    table, order = draft.chart.table, draft.selection.order
    places = {(part.start, part.end) for part in draft.said("mention.rows", "shown")}
    named = {
        e.value.column for e in draft.chart.of("column") if (e.start, e.end) in places and e.head.score > 0.85
    }
    repeating = [
        n
        for n in named
        if table.sort_of(n) in ("label", "entity", "name")
        and table.facts[n].distinct < 0.95 * table.facts[n].present
    ]
    return (
        repeating
        and order
        and order.limit
        and draft.selection.lists_rows
        and table.sort_of(order.column) == "flow"
    )


@costs(5)
def _sorts_by_another_column(draft: Draft) -> object:
    order, named = draft.selection.order, said_after(draft, "shown", "by")
    is_sorted = order and order.column and draft.selection.lists_rows and not draft.selection.within
    return is_sorted and named and order and all(part.value.column != order.column for part in named)


@costs(3)
def _names_a_row_for_its_figure(draft: Draft) -> object:
    """最高是多少 and "the largest amount" ask how high, and not whose."""
    is_of_things = (
        draft.said("mention.rows") or "pick" in draft.signs or {"who", "when", "list"} & set(draft.signs)
    )
    asks = (
        not ASKING_WHICH & set(draft.signs)
        if "多少" in draft.signs
        else draft.said("key") and not is_of_things
    )
    return asks and draft.selection.lists_rows and limit_of(draft.selection) == 1 and not draft.said("shown")


@costs(4)
def _ranks_how_many(draft: Draft) -> object:
    is_asked = any(word.kind == "function" and word.value == "asked" for word in draft.chart.context.asking)
    is_ranked = draft.selection.groups and limit_of(draft.selection)
    return (
        is_asked
        and is_ranked
        and not (ASKING_WHICH & set(draft.signs) or draft.is_nested or draft.said("limit"))
    )


@costs(3)
def _cuts_a_split_to_one(draft: Draft) -> object:
    """ "The longest wait by queue" has a row for each queue."""
    is_cut = limit_of(draft.selection) == 1 and len(draft.selection.groups) == 1
    return (
        is_cut
        and said_after(draft, "group", "by", "each")
        and not ({"pick", "who"} & set(draft.signs) or draft.follows)
    )


@costs(6)
def _sums_up_a_ranking_unasked(draft: Draft) -> object:
    """ "The top 3 cities by orders" are three rows, with or without "as a share of the total"."""
    if not draft.said("where.nested", "part.nested") or draft.selection.groups or draft.follows:
        return False
    trails = any(word.value == "aside" for word in draft.chart.context.asking)
    is_bare = "terse" in draft.signs and not (
        draft.said("amount", "shown") or draft.cues("function", "share")
    )
    return (trails and "which" not in draft.signs) or (
        is_bare and not {"count", "多少", "share"} & set(draft.signs)
    )


@costs(4)
def _ranks_a_count_by_pace(draft: Draft) -> object:
    """The slowest is not the one with the fewest rows, nor the slowest to pay the one that paid least."""
    scales = scales_of(draft)
    order = draft.selection.order
    is_counted = order and order.amount and order.amount.is_count and not order.suffix
    is_of_a_verb = any(part.head.how == "verb" and part.value.is_money for part in draft.said("amount"))
    return "slowness" in scales and (is_of_a_verb or (is_counted and not draft.said("count", "amount")))


@costs(3)
def _names_a_row_for_the_most(draft: Draft) -> object:
    """The county with the most teachers is not that of the largest school."""
    scales = scales_of(draft)
    return "count" in scales and sorts_rows_for_groups(draft) == "flow"


@costs(3)
def _ranks_by_a_date(draft: Draft) -> object:
    """ "Paid most often" is not the latest date of payment."""
    order, table = draft.selection.order, draft.chart.table
    scales = scales_of(draft)
    is_loose = any(part.head.how != "written" for part in draft.said("key"))
    return order and table.is_date(order.column or "") and is_loose and scales & {None, "count", "size"}


@costs(5)
def _ranks_something_else(draft: Draft) -> object:
    """ "Who sold more, Ann or Bo?" ranks those two."""
    selection, context = draft.selection, draft.chart.context
    listed = {where.column for where in selection.where if 1 < len(where.labels) < 4}
    is_either = context.has("or") and draft.said("cue.degree.>", "cue.degree.<") and not draft.follows
    return is_either and listed and any(group.column not in listed for group in selection.groups)


@costs(4)
def _ranks_the_scene(draft: Draft) -> object:
    """ "In the biggest team, what share are women?" does not rank teams by that share."""
    context, order = draft.chart.context, draft.selection.order
    scenes = {
        context.clause_of(part.start) for part in draft.said("group") if context.sets_the_scene(part.start)
    }
    later = [
        p for p in draft.said("amount", "count", "part", "where") if context.clause_of(p.start) not in scenes
    ]
    is_own = any(context.clause_of(part.start) in scenes for part in draft.said("amount", "count"))
    return scenes and order and later and not (is_own or draft.is_nested) and "pick" not in draft.signs


@costs(4)
def _ranks_by_what_is_asked_of_it(draft: Draft) -> object:
    """ "The rate on our busiest route" is not the highest rate."""
    context, order = draft.chart.context, draft.selection.order
    cues = [cue for cue in draft.said("cue") if cue.tag.startswith("most")]
    is_governed = any(context.before(cue.start).is_a("in", "of") for cue in cues)
    is_asked_first = cues and any(part.end <= cues[0].start for part in draft.said("amount"))
    is_plain = len(draft.said("amount", "count")) == 1 and not (draft.is_nested or context.is_chinese)
    return (
        order and order.limit == 1 and draft.selection.groups and is_governed and is_asked_first and is_plain
    )


@costs(4)
def _sorts_for_an_extreme(draft: Draft) -> object:
    """ "The longest wait per clinic" is each clinic's longest, and no ranking of their averages."""
    order, amounts = draft.selection.order, said_after(draft, "amount", "most")
    is_for_each = said_after(draft, "group", "each") and not (draft.selection.within or draft.is_nested)
    return order and amounts and is_for_each and all(part.value.is_bare for part in amounts)


@costs(4)
def _ranks_what_it_should_count(draft: Draft) -> object:
    """入库单最多的供应商 are suppliers."""
    context = draft.chart.context
    words = (context.after(part.end) for part in draft.said("group", "nested"))
    joints = (context.after(word.end) for word in words if word.kind == "most" and context.is_chinese)
    return any(joint.kind == "of" and context.after(joint.end).is_a("column.things") for joint in joints)


@absurd
def _ranks_across_each(draft: Draft) -> object:
    """ "The top 3 products in each region" are not the top 3 of all pairs."""
    is_cut = limit_of(draft.selection) and (len(draft.selection.groups) > 1 or draft.said("limit"))
    clause_of = draft.chart.context.clause_of
    cuts = {clause_of(part.start) for part in draft.said("limit")}
    # In "sales of each region, top 5", the split is done before the cut.
    each = [part for part in said_after(draft, "group", "each") if not cuts or clause_of(part.start) in cuts]
    is_across = is_cut and not draft.selection.within and each
    is_unsaid = not draft.chart.context.is_chinese and len(draft.said("within")) > len(
        said_after(draft, "within", "each", "in", "by")
    )
    return is_across or is_unsaid


@absurd
def _asks_which_of_nothing(draft: Draft) -> object:
    """In "of the stores with over 50 orders, which has the best rating?", the answer is one of the stores."""
    context = draft.chart.context
    asked = (context.after(word.end) for word in context.asking if word.is_a("ask.which", "ask.who"))
    is_bare = any(not word.is_a("column", "table", "unknown", "unit", "number", "value") for word in asked)
    tests = [part.value.test for part in draft.said("where.nested")]
    is_tested = any(test.among.having and not test.among.limit for test in tests)
    return is_bare and is_tested and draft.selection.order and {"pick", "who"} & set(draft.signs)


@absurd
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


@absurd
def _ranks_rows_by_a_flag(draft: Draft) -> object:
    selection = draft.selection
    return (
        selection.lists_rows
        and limit_of(selection)
        and selection.order
        and draft.chart.table.sort_of(selection.order.column) == "flag"
    )


@absurd
def _ranks_sales_for_regions(draft: Draft) -> object:
    """ "The region with the most sales" is not the region of the largest sale."""
    return not draft.chart.table.is_register and sorts_rows_for_groups(draft) == "flow"


@absurd
def _takes_the_largest_for_the_latest(draft: Draft) -> object:
    order, table = draft.selection.order, draft.chart.table
    scales = scales_of(draft)
    is_by_size = order and order.column and table.sort_of(order.column) in ("flow", "level")
    return scales == {"recency"} and is_by_size and not draft.said("key")


@absurd
def _ranks_rows_for_what_repeats(draft: Draft) -> object:
    """The top 5 states are five different ones."""
    ranked = said_after(draft, "shown.label", "number", "top")
    return ranked and draft.selection.lists_rows and (limit_of(draft.selection) or 0) > 1


@absurd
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
    line = timeline(table.dataset, table.date)
    is_of_many = min(table.facts[table.date].distinct, (line.last - line.first).days) < table.dataset.rows / 2
    is_only_its_name = not draft.said("shown.flow", "shown.level", "shown.label")
    return asks and (
        table.is_flow(order.column or "") if is_of_many else table.card.is_summary and is_only_its_name
    )


@absurd
def _ranks_rows_by_no_column(draft: Draft) -> object:
    selection, order = draft.selection, draft.selection.order
    if all(group.column != ROW for group in selection.groups):
        return False
    name = order.amount.column if order and order.amount and not order.amount.is_count else None
    is_plain = all(where.test and not where.derive for where in selection.where) and not selection.having
    return not (is_plain and name in draft.chart.table.sorts and order and not order.is_place)


@absurd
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


@absurd
def _sums_up_what_it_ranks_by(draft: Draft) -> object:
    """In "top 5 stores by number of orders", the number is what they are ranked by."""
    things, context = draft.said("where.nested"), draft.chart.context
    if not things or "share" in draft.signs or not context.after(things[0].end).is_a("by"):
        return False
    figures = draft.said("amount", "count")
    is_the_only_one = sum(word.is_a("function.count", "column", "metric") for word in context.asking) <= 2
    return is_the_only_one and len(figures) == 1 and figures[0].start > things[0].end


@absurd
def _picks_a_row_of_two_labels(draft: Draft) -> object:
    """ "Who sold more, Ann or Bo?" is not about the largest sale."""
    selection = draft.selection
    is_either = draft.chart.context.has("or", "or.which") and any(len(w.labels) > 1 for w in selection.where)
    is_by_degree = "degree as a rank" in draft.evidence.notes
    return selection.lists_rows and is_either and is_by_degree and not draft.chart.table.is_register


@absurd
def _picks_one_for_a_relation(draft: Draft) -> object:
    return (
        draft.chart.context.has("relation") and limit_of(draft.selection) == 1 and "pick" not in draft.signs
    )


@absurd
def _ranks_the_figure_by_the_things(draft: Draft) -> object:
    """ "The top 3 countries by cases" are countries, and are neither counted nor added up."""
    splits = said_after(draft, "group", "by")
    is_counted = said_after(draft, "count", "number") and not draft.said("count.rows", "count.event")
    is_by_a_figure = any(part.tag in ("flow", "level") for part in splits)
    is_ranked = limit_of(draft.selection) and draft.said("limit") and splits
    return is_ranked and (is_counted or (is_by_a_figure and said_after(draft, "amount", "number")))


@costs(6)
def _ranks_rows_in_what_was_split(draft: Draft) -> object:
    """ "Sales of each region, top 5" are five regions."""
    clause_of = draft.chart.context.clause_of
    cuts = {clause_of(part.start) for part in draft.said("limit")}
    keys = {clause_of(part.start) for part in draft.said("key")}
    is_split_first = any(clause_of(part.start) in keys - cuts for part in draft.said("within"))
    return cuts and is_split_first and draft.selection.lists_rows and not draft.said("mention.rows", "shown")


@absurd
def _ranks_by_what_it_asks_for(draft: Draft) -> object:
    """The best year is not the latest."""
    is_asked = said_after(draft, "key.year", "ask.which") or said_after(draft, "key.date", "ask.which")
    return is_asked and scales_of(draft) & {"quality", "count"}
