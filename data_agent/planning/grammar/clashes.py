"""Ways in which a whole reading can sit badly with its request, each with what it costs."""

from collections.abc import Callable
from itertools import pairwise

from data_agent.planning.grammar.chart import Evidence, noted
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.table import MANY
from data_agent.planning.grammar.traits import (
    ASKING_WHICH,
    Clash,
    fixed_columns,
    is_one_record,
    limit_of,
    said_after,
    sorts_rows_for_groups,
)
from data_agent.tables.query.conditions import tested_columns

_CLASHES: dict[Clash, float] = {}


def clashes_of(draft: Draft) -> Evidence:
    found = {clash.__name__.strip("_"): cost for clash, cost in _CLASHES.items() if clash(draft)}
    return noted(*(f"clash:{name}" for name in found), prior=-sum(found.values()))


def _costs(cost: float) -> Callable[[Clash], Clash]:
    def register(clash: Clash) -> Clash:
        _CLASHES[clash] = cost
        return clash

    return register


@_costs(3)
def _ranks_rows_for_groups(draft: Draft) -> object:
    sort = sorts_rows_for_groups(draft)
    return sort == "flow" if draft.chart.table.is_register else sort not in (None, "date")


@_costs(4)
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


@_costs(4)
def _lists_a_split(draft: Draft) -> object:
    selection, table = draft.selection, draft.chart.table
    is_short = table.is_register and table.dataset.rows <= MANY
    splits = any(part.tag != "name" for part in said_after(draft, "shown", "each", "by"))
    is_sorted = selection.order and (table.is_register or selection.order.limit)
    return splits and selection.lists_rows and not (selection.chart.kind or is_sorted or is_short)


@_costs(3)
def _lists_amounts_unasked(draft: Draft) -> object:
    selection = draft.selection
    table = draft.chart.table
    is_named = (
        draft.said("mention.rows", "shown.name")
        or not selection.where
        or fixed_columns(selection) & set(table.labels)
    )
    is_looked_up = table.is_register and (is_named or table.dataset.rows <= MANY)
    is_asked = is_looked_up or selection.order or selection.draws or "list" in draft.signs
    amounts = draft.said("shown.flow", "shown.level", "shown.grade", "shown.derived")
    return amounts and selection.lists_rows and not (is_asked or is_one_record(draft))


@_costs(4)
def _lists_a_column_of_figures(draft: Draft) -> object:
    """ "The total area" is not a list of all the areas."""
    selection, table = draft.selection, draft.chart.table
    is_plain = not (
        selection.where or selection.order or selection.draws or selection.sample or "list" in draft.signs
    )
    shown = draft.said("shown")
    return (
        selection.lists_rows
        and is_plain
        and table.dataset.rows > MANY
        and shown
        and all(table.is_measure(p.value.column) for p in shown)
        and not draft.said("mention.rows")
    )


@_costs(4)
def _tests_a_count_against_money(draft: Draft) -> object:
    figures = (having.amount for having in draft.selection.having if having.amount)
    return draft.has_free("money") and any(figure.is_count for figure in figures)


@_costs(5)
def _lists_a_balance(draft: Draft) -> object:
    """ "The latest stock" is one figure, however many rows are the latest."""
    selection, shown = draft.selection, draft.said("shown")
    is_by_time = selection.order and draft.chart.table.sort_of(selection.order.column) in ("date", "year")
    return is_by_time and shown and all(part.value.function == "last" for part in shown)


@_costs(5)
def _sorts_by_another_column(draft: Draft) -> object:
    order, named = draft.selection.order, said_after(draft, "shown", "by")
    is_sorted = order and order.column and draft.selection.lists_rows and not draft.selection.within
    return is_sorted and named and order and all(part.value.column != order.column for part in named)


@_costs(4)
def _lists_a_total(draft: Draft) -> object:
    return draft.selection.lists_rows and (draft.cues("function.sum") or draft.has_free("function.mean"))


@_costs(3)
def _counts_what_is_to_be_shown(draft: Draft) -> object:
    context, selection = draft.chart.context, draft.selection
    is_one_count = any(a.is_count for a in selection.amounts) and not (selection.groups or selection.sides)
    return (
        is_one_count
        and context.has("filler.show", "ask.list")
        and context.has("all")
        and "count" not in draft.signs
    )


@_costs(2.5)
def _counts_unasked(draft: Draft) -> object:
    selection, chart = draft.selection, draft.chart
    return (
        (chart.table.is_register or chart.context.has("filler.show", "ask.list"))
        and [amount.key for amount in selection.amounts] == [chart.amounts.rows.key]
        and not (
            selection.groups
            or selection.sides
            or draft.follows
            or {"count", "多少", "total"} & set(draft.signs)
        )
    )


@_costs(5)
def _counts_the_rows_of_a_summary(draft: Draft) -> object:
    """Where each row is a store's week, "how many" is about something in the rows."""
    table, rows = draft.chart.table, draft.chart.amounts.rows
    is_named = any(part.head.score > 0.85 for part in draft.said("count.rows", "mention.rows"))
    counts = any(m.function == "count" and not m.where for a in draft.selection.amounts for m in a.measures)
    has_figures = any(amount.key != rows.key for amount in draft.chart.amounts.leading)
    is_named = is_named or draft.chart.context.has("table.row")
    is_asked = is_named or draft.follows or draft.said("where.test", "part.test", "counted")
    return table.card.is_summary and counts and has_figures and not is_asked


@_costs(3)
def _adds_up_what_is_to_be_shown(draft: Draft) -> object:
    is_asked = draft.chart.context.has("filler.show", "ask.list") and draft.said("mention.rows")
    return (
        is_asked and "default:lead" in draft.evidence.notes and not (draft.selection.groups or draft.follows)
    )


@_costs(2)
def _counts_how_much(draft: Draft) -> object:
    return (
        "how much" in draft.signs
        and not draft.is_nested
        and any(amount.is_count for amount in draft.selection.amounts[:1])
    )


@_costs(3)
def _counts_what_is_an_amount(draft: Draft) -> object:
    """Where a column is called "sales", they are counted only if the request says so."""
    table, chart = draft.chart.table, draft.chart
    rows = draft.said("count.rows", "mention.rows")
    named = {
        edge.value.column
        for edge in chart.of("column")
        if edge.head.score > 0.85 and table.is_flow(edge.value.column) and edge.value.column in table.sorts
        if any((part.start, part.end) == (edge.start, edge.end) for part in rows)
    }
    counts = any(amount.key == chart.amounts.rows.key for amount in draft.selection.amounts)
    return named and counts and "count" not in draft.signs


@_costs(3)
def _adds_up_what_befell_the_rows(draft: Draft) -> object:
    """ "How many tickets were reopened" counts each ticket once."""
    is_done = any(part.head.text.lower().endswith("ed") for part in draft.said("amount"))
    return is_done and "count" in draft.signs and any(p.head.score > 0.9 for p in draft.chart.of("table"))


@_costs(5)
def _splits_an_average_by_its_adjective(draft: Draft) -> object:
    """ "Average daily sales" is one figure."""
    return any(
        part.head.text.isascii()
        for part in said_after(draft, "group.every", "function.mean", "function.median")
    )


@_costs(3)
def _splits_a_plain_question(draft: Draft) -> object:
    """ "How many" has one answer, unless some word asks for several."""
    context = draft.chart.context
    is_plain = {"count", "how much", "多少"} & set(draft.signs) and not {"rank", "chart"} & set(draft.signs)
    is_plain = is_plain and not context.has("than", "versus", "contrast", "or.which")
    is_asked = context.has(
        "by", "each", "every", "grouped", "filler.respectively", "and", "distribution", "time"
    )
    return (
        is_plain
        and not is_asked
        and draft.selection.groups
        and draft.said("group")
        and not draft.selection.summary
    )


@_costs(4)
def _splits_by_the_end_of_a_name(draft: Draft) -> object:
    """The "score" of "survey score by team" is no second split."""
    amounts, groups = draft.said("amount"), draft.said("group")
    return len(groups) > 1 and any(
        0 <= g.start - a.end <= 1 and g.head.text.isascii() for a in amounts for g in groups
    )


@_costs(3)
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


@_costs(3)
def _measures_how_many(draft: Draft) -> object:
    first = draft.selection.amounts[:1]
    return draft.asks_how_many and any(
        a.is_share or a.is_money or (a.function == "mean" and a.is_bare) for a in first
    )


@_costs(4)
def _ranks_how_many(draft: Draft) -> object:
    is_asked = any(word.kind == "function" and word.value == "asked" for word in draft.chart.context.asking)
    is_ranked = draft.selection.groups and limit_of(draft.selection)
    return (
        is_asked
        and is_ranked
        and not (ASKING_WHICH & set(draft.signs) or draft.is_nested or draft.said("limit"))
    )


@_costs(3)
def _cuts_a_split_to_one(draft: Draft) -> object:
    """ "The longest wait by queue" has a row for each queue."""
    is_cut = limit_of(draft.selection) == 1 and len(draft.selection.groups) == 1
    return (
        is_cut
        and said_after(draft, "group", "by", "each")
        and not (ASKING_WHICH & set(draft.signs) or draft.follows)
    )


@_costs(3)
def _adds_up_per_row(draft: Draft) -> object:
    adds = any(amount.function in ("sum", "count") for amount in draft.selection.amounts)
    return adds and said_after(draft, "mention.rows", "each.per")


@_costs(4)
def _aggregates_one_record(draft: Draft) -> object:
    return draft.selection.amounts and not draft.selection.groups and is_one_record(draft)


@_costs(3)
def _denies_row_by_row(draft: Draft) -> object:
    """Customers who never bought toys are not those with an order of something else."""
    selection, chart = draft.selection, draft.chart
    counts_things = any(
        a.function == "distinct" and a.key != chart.amounts.rows.key for a in selection.amounts
    )
    lists_things = not selection.order and draft.said("shown.entity", "shown.label")
    return chart.context.has("not.ever") and draft.said("where.denied") and (counts_things or lists_things)


@_costs(5)
def _tests_rows_for_groups(draft: Draft) -> object:
    """The regions that are below average in sales are not those with one small sale."""
    table, tests = draft.chart.table, draft.said("where.test")
    if draft.said("mention.rows", "count.rows") or table.is_register:
        return False
    if draft.follows and draft.follows.groups and not draft.said("amount", "group"):
        return any("check_alone(check)" in part.evidence.notes for part in tests)
    things = draft.said("shown", "count", "counted", "mention.entity", "mention.unit")
    is_of_groups = things and all(part.tag in ("label", "entity", "unit") for part in things)
    is_one_a_day = table.date and table.is_unique(table.date)
    is_of_groups = is_of_groups and not (is_one_a_day and things[0].tag == "unit")
    return is_of_groups and any(table.sort_of(part.value.column) == "flow" for part in tests)


@_costs(4)
def _seeks_a_row_for_the_totals(draft: Draft) -> object:
    """ "Did we beat the budget?" is not about any one row."""
    tests = (where.test for where in draft.selection.where if where.test and where.test.other_column)
    is_of_amounts = any(draft.chart.table.sort_of(test.column) == "flow" for test in tests)
    return draft.selection.exists and is_of_amounts and not draft.said("mention.rows", "count.rows")


@_costs(6)
def _sums_up_a_ranking_unasked(draft: Draft) -> object:
    """ "The top 3 cities by orders" are three rows, with or without "as a share of the total"."""
    if not draft.said("where.nested", "part.nested") or draft.selection.groups or draft.follows:
        return False
    shares = (word for word in draft.chart.context.asking if word.is_a("share"))
    trails = any(word.text.lower().startswith(("as ", "with ")) for word in shares)
    is_bare = "terse" in draft.signs and not (
        draft.said("amount", "shown") or draft.cues("function", "share")
    )
    return (trails and "which" not in draft.signs) or (
        is_bare and not {"count", "多少", "share"} & set(draft.signs)
    )


@_costs(4)
def _takes_a_share_of_another_kind(draft: Draft) -> object:
    shares = (a.measures for a in draft.selection.amounts if a.is_share and len(a.measures) == 2)
    sort_of = draft.chart.table.sort_of
    return any(
        part.function == "sum" and not part.where and sort_of(part.column) in ("level", "flag")
        for part, _ in shares
    )


@_costs(4)
def _ranks_a_count_by_length(draft: Draft) -> object:
    """The slowest is not the one with the fewest rows."""
    scales = {getattr(cue.value, "scale", None) for cue in draft.said("cue") if cue.tag.startswith("most")}
    order = draft.selection.order
    is_counted = order and order.amount and order.amount.is_count and not order.suffix
    return "length" in scales and is_counted and not draft.said("count", "amount")


@_costs(2)
def _takes_a_share_of_itself(draft: Draft) -> object:
    parts = (amount.measures[0] for amount in draft.selection.amounts if amount.is_share)
    return any(part.column in tested_columns(part.where) for part in parts)


@_costs(2.5)
def _groups_what_is_fixed(draft: Draft) -> object:
    selection = draft.selection
    only_narrows = draft.follows and not draft.said("amount", "count", "mention.flow", "mention.level")
    return not only_narrows and fixed_columns(selection) & {
        g.column for g in (*selection.groups, *selection.within)
    }


@_costs(2.5)
def _measures_what_is_fixed(draft: Draft) -> object:
    selection, fixed = draft.selection, fixed_columns(draft.selection)
    settled = fixed | {group.column for group in (*selection.groups, *selection.within)}
    shows_it = fixed & set(selection.shown[:1]) and draft.said("shown")
    return shows_it or any(amount.column in settled for amount in selection.amounts)


@_costs(3)
def _splits_unasked(draft: Draft) -> object:
    """ "Seats in the large rooms" is a total, not a breakdown by the number of seats."""
    numbers = draft.said("group.grade", "group.flow", "group.level")
    is_asked = {"rank", "chart", "which"} & set(draft.signs) or draft.chart.context.is_chinese
    prompted = said_after(draft, "group", "by", "each", "function.count", "and", "comma", "of", "versus")
    return not is_asked and any(part not in prompted for part in numbers)


@_costs(3)
def _counts_rows_as_people(draft: Draft) -> object:
    """Where a column counts people, "how many people" are not rows that are something else."""
    table, chart = draft.chart.table, draft.chart
    asks = any(
        word.text.endswith(("人", "people")) and word.is_a("function.count", "table")
        for word in chart.context.asking
    )
    counts_rows = any(a.is_count and a.column not in table.people for a in draft.selection.amounts[:1])
    return asks and counts_rows and table.people_tallies


@_costs(4)
def _filters_for_a_split(draft: Draft) -> object:
    """ "By team" does not keep the labels that have "team" in them."""
    return any(
        part.head.how != "written" and part.head.text.islower()
        for part in said_after(draft, "where.value", "by", "each")
    )


@_costs(4)
def _splits_a_level_by_its_adjective(draft: Draft) -> object:
    """ "Annual pay" says what kind of pay it is, where "annual sales" are those of each year."""
    table, amounts = draft.chart.table, draft.said("amount")
    return any(
        table.sort_of(amount.value.column) == "level"
        and amount.value.is_money
        and amount.start <= every.end + 1 <= amount.end
        and table.key
        for every in draft.said("group.every", "per.every")
        for amount in amounts
    )


@_costs(3)
def _takes_the_scene_for_the_part(draft: Draft) -> object:
    """In "for the busiest store, what share were late?", the part is the late ones."""
    context = draft.chart.context
    others = (
        part for part in draft.said("where.event", "where.value", "where.test") if not part.value.periods
    )
    return draft.said("part.nested") and any(
        context.before(part.start).is_a("is", "has") or context.after(part.end).is_a("share", "of", "stop")
        for part in others
    )


@_costs(3)
def _counts_what_is_asked_in_money(draft: Draft) -> object:
    shares = [amount for amount in draft.selection.amounts if amount.is_share]
    counted = shares or (
        [] if draft.selection.having or draft.said("where.test") else draft.selection.amounts[:1]
    )
    return draft.has_free("money") and any(a.measures[0].function in ("count", "distinct") for a in counted)


@_costs(8)
def _passes_over_a_grain(draft: Draft) -> object:
    """ "Average daily revenue" is not the average order, where a day has many."""
    table = draft.chart.table
    is_of_many = table.date and not table.is_unique(table.date)
    return is_of_many and draft.said("mention.every") and draft.said("amount.flow", "mention.flow")


@_costs(6)
def _passes_over_what_is_counted(draft: Draft) -> object:
    is_asked = said_after(draft, "mention.rows", "ask.amount") and draft.chart.context.is_chinese
    return is_asked and not (draft.selection.having or any(a.is_count for a in draft.selection.amounts))


@_costs(4)
def _grows_a_whole_range(draft: Draft) -> object:
    """The change from 2023 to 2024 is not that of both years on the two before."""
    ranges = {(edge.start, edge.end) for edge in draft.chart.of("ends")}
    return draft.selection.periods and any((part.start, part.end) in ranges for part in draft.said("where"))


@_costs(2)
def _takes_a_metric_for_its_column(draft: Draft) -> object:
    """NPS is not the average of the scores that it is made of."""
    metrics = {
        (w.start, w.end) for w in draft.chart.context.asking if w.is_a("metric") and w.how == "written"
    }
    return any(
        part.head.kind == "column" and part.head.how != "written" and (part.start, part.end) in metrics
        for part in draft.said("amount")
    )


@_costs(3)
def _passes_over_time(draft: Draft) -> object:
    return said_after(draft, "mention.unit", "start", "by", "each", "ask", "top", "most")


@_costs(1)
def _splits_a_compound(draft: Draft) -> object:
    pairs = pairwise(draft.said("group"))
    return any(a.end + 1 >= b.start and a.tag == b.tag != "unit" for a, b in pairs if a.head.text.isascii())


@_costs(2.5)
def _has_amounts_not_listed(draft: Draft) -> object:
    is_joined = draft.follows or draft.chart.context.has("and", "comma", "versus", "or")
    return len(draft.selection.amounts) > 1 and not (draft.selection.verdict or is_joined)


@_costs(2)
def _has_groups_not_listed(draft: Draft) -> object:
    is_joined = draft.follows or draft.chart.context.has("and", "comma", "by", "each", "channel", "every")
    return len(draft.selection.groups) > 1 and not is_joined


@_costs(-0.3)
def _says_its_amount_twice(draft: Draft) -> object:
    return len(draft.said("amount")) > len(draft.selection.amounts)


@_costs(2)
def _understands_nothing(draft: Draft) -> object:
    return not (draft.follows or any(part.kind != "cue" and not part.evidence.doubts for part in draft.parts))


@_costs(3)
def _counts_labels_unasked(draft: Draft) -> object:
    """After a ranking of states, "same for cities" ranks the cities."""
    is_asked = {"count", "多少", "distinct", "share", "rank", "total", "sides", "mean"} & set(draft.signs)
    return draft.said("count.label", "count.entity") and draft.follows and not is_asked


@_costs(3)
def _names_a_row_for_the_most(draft: Draft) -> object:
    """The county with the most teachers is not that of the largest school."""
    scales = {getattr(cue.value, "scale", None) for cue in draft.said("cue") if cue.tag.startswith("most")}
    return "count" in scales and sorts_rows_for_groups(draft) == "flow"


@_costs(4)
def _seeks_a_row_unasked(draft: Draft) -> object:
    """ "Is the answer rate above 95%?" is about the whole."""
    context, table = draft.chart.context, draft.chart.table
    is_asked = context.has("ask.whether", "all") or draft.said("mention.rows") or " ever " in context.text
    tested = [part.value.column for part in draft.said("where.test")]
    is_of_figures = any(table.sort_of(name) in ("flow", "level") for name in tested)
    return draft.selection.exists and is_of_figures and not (is_asked or is_one_record(draft))


@_costs(3)
def _lists_the_ranked_by_one(draft: Draft) -> object:
    """ "Who scored most" names the winner, and lists nothing within some other winner."""
    return draft.said("where.nested") and draft.said("shown.implied") and "ranks" not in draft.signs


@_costs(2)
def _lists_unasked(draft: Draft) -> object:
    """ "Pending tickets in Ohio" and "finance costs in June" are figures, where many rows would be listed."""
    selection, chart = draft.selection, draft.chart
    is_asked = "terse" not in draft.signs or chart.context.has("filler.show", "details") or draft.follows
    is_plain = not (selection.order or selection.sample or selection.draws or is_one_record(draft))
    return selection.lists_rows and is_plain and not (is_asked or chart.table.is_register)


@_costs(3)
def _plots_unasked(draft: Draft) -> object:
    is_asked = {"count", "多少", "how much", "whether"}.isdisjoint(draft.signs)
    return draft.selection.chart.kind == "scatter" and not is_asked


@_costs(2.5)
def _tests_a_count_for_a_trait(draft: Draft) -> object:
    """ "Those 65 and over" are so old, where the table has ages."""
    ages, bare = draft.chart.table.columns_of("age"), [h for h in draft.selection.having if h.amount is None]
    is_counted = all(amount.is_count for amount in draft.selection.amounts)
    return is_counted and any(
        draft.chart.table.spans(age, h.test.value or -1) for age in ages[:1] for h in bare
    )


@_costs(2.5)
def _takes_a_verb_for_a_test(draft: Draft) -> object:
    """The "ship" of "what did we ship" does not keep the rows with days shipped late."""
    return any(part.head.weak and not part.head.participle for part in draft.said("where.present"))


@_costs(4)
def _tests_a_tally(draft: Draft) -> object:
    """Where a column counts the flights diverted, "how many flights were diverted" is its total."""
    table, first = draft.chart.table, draft.selection.amounts[:1]
    is_tested = any(table.sort_of(part.value.column) == "flow" for part in draft.said("where.present"))
    is_of_rows = any(part.head.score > 0.85 for part in draft.said("count.rows", "mention.rows", "counted"))
    is_of_rows = is_of_rows or any(
        draft.chart.context.before(p.start).is_a("has") for p in draft.said("where.present")
    )
    is_of_amounts = table.card.is_summary or any(a.function == "sum" and not a.is_money for a in first)
    return (
        is_tested and is_of_amounts and not is_of_rows and ("count" in draft.signs or table.card.is_summary)
    )


@_costs(3)
def _takes_a_rate_for_a_share(draft: Draft) -> object:
    """The delay rate of an airline is not its share of all delays."""
    is_a_rate = draft.said("cue.rate.") and not any(cue.tag.startswith("share") for cue in draft.said("cue"))
    shares = any(each.kind == "share" for each in draft.selection.running) or draft.said(
        "part.value", "part.period"
    )
    return is_a_rate and shares and draft.said("amount.flow")


@_costs(3)
def _takes_a_share_of_the_top_by_count(draft: Draft) -> object:
    """Ten rows are always ten rows' share of the count."""
    first = draft.selection.amounts[:1]
    tests = (part.value.test for part in draft.said("part.nested"))
    table = draft.chart.table
    is_of_rows = any(
        not test.among.groups or table.is_unique(test.column) for test in tests if test.among.limit
    )
    return is_of_rows and any(amount.measures[0].function == "count" for amount in first)


@_costs(3)
def _splits_by_what_is_tested(draft: Draft) -> object:
    """ "Orders with both tea and cake" are not those of each."""
    return draft.has_free("both") and draft.said("where.values", "listed")


@_costs(3)
def _ranks_by_a_date(draft: Draft) -> object:
    """ "Paid most often" is not the latest date of payment."""
    order, table = draft.selection.order, draft.chart.table
    scales = {getattr(cue.value, "scale", "") for cue in draft.said("cue") if cue.tag.startswith("most")}
    is_loose = any(part.head.how != "written" for part in draft.said("key"))
    return order and table.is_date(order.column or "") and is_loose and scales & {None, "count", "size"}


@_costs(3)
def _takes_an_amount_by_a_count(draft: Draft) -> object:
    """Money is no share of a number of rows."""
    shares = (a.measures for a in draft.selection.amounts if a.is_share and len(a.measures) == 2)
    return any(
        draft.chart.table.is_money(part.column) and whole.function == "count" for part, whole in shares
    )


@_costs(3)
def _filters_by_a_loose_word(draft: Draft) -> object:
    """A word that turns up in some of a column's many labels is likelier there by chance."""
    facts = draft.chart.table.facts
    return any(
        part.head.how in ("implied", "part", "contraction") and part.head.text.islower()
        for part in draft.said("where.value")
        if part.value.column in facts and facts[part.value.column].distinct > MANY
    )


@_costs(5)
def _ranks_something_else(draft: Draft) -> object:
    """ "Who sold more, Ann or Bo?" ranks those two."""
    selection, context = draft.selection, draft.chart.context
    listed = {where.column for where in selection.where if 1 < len(where.labels) < 4}
    is_either = context.has("or") and draft.said("cue.degree.>", "cue.degree.<") and not draft.follows
    return is_either and listed and any(group.column not in listed for group in selection.groups)


@_costs(4)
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


@_costs(3)
def _splits_by_an_adjective(draft: Draft) -> object:
    """ "Resolved calls" are those that were."""
    after = draft.chart.context.after
    return any(
        after(part.end).is_a("table", "compare") and part.head.participle for part in draft.said("group.flag")
    )


@_costs(3)
def _takes_a_time_for_a_state(draft: Draft) -> object:
    """Tickets opened in May need not be open, nor permits issued each month still "Issued"."""
    chart, table = draft.chart, draft.chart.table
    dates = [
        e
        for e in chart.of("dated", "column")
        if table.is_date(e.value if e.kind == "dated" else e.value.column or "")
    ]
    is_timed = any(where.periods for where in draft.selection.where) or any(
        g.grain for g in draft.selection.groups
    )
    states = (p for p in draft.said("where.value", "where.event") if not table.is_date(p.value.column or ""))
    return is_timed and any(
        part.head.text.lower() == "new"
        or (
            part.head.participle
            and chart.context.after(part.end).is_a("in", "each", "by", "edge", "period")
            and any((e.start, e.end) == (part.start, part.end) for e in dates)
        )
        for part in states
    )


@_costs(4)
def _averages_a_label(draft: Draft) -> object:
    table, amounts = draft.chart.table, draft.selection.amounts
    return any(a.function in ("mean", "median") and table.entity_of(a.column or "") for a in amounts)


@_costs(3)
def _compares_what_is_split(draft: Draft) -> object:
    selection = draft.selection
    return {side.column for side in selection.sides} & {
        group.column for group in selection.groups if not group.grain
    }


@_costs(3)
def _counts_an_empty_column(draft: Draft) -> object:
    facts = draft.chart.table.facts
    return any(not facts[name].present for name in draft.selection.columns if name in facts)


@_costs(4)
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


@_costs(2.5)
def _tests_what_it_measures(draft: Draft) -> object:
    """In "are those over 50 absent more?", the 50 is not the hours of absence."""
    guessed = (p for p in draft.said("where.test", "side.test") if "check_alone(check)" in p.evidence.notes)
    measured = {amount.column for amount in draft.selection.amounts}
    return draft.selection.sides and any(part.value.column in measured for part in guessed)
