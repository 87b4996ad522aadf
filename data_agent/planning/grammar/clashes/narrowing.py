"""Readings that test the wrong column, or test rows where groups were meant."""

from itertools import combinations

from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.clashes.registry import absurd, costs
from data_agent.planning.grammar.conditions import is_a_lack
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.histories import are_apart
from data_agent.planning.grammar.selection import Where
from data_agent.planning.grammar.table import MANY
from data_agent.planning.grammar.traits import said_after
from data_agent.planning.link.spans import overlaps


@costs(3)
def _denies_row_by_row(draft: Draft) -> object:
    """Customers who never bought toys are not those with an order of something else."""
    selection, chart = draft.selection, draft.chart
    counts_things = any(
        a.function == "distinct" and a.key != chart.amounts.rows.key for a in selection.amounts
    )
    lists_things = not selection.order and draft.said("shown.entity", "shown.label")
    lacks = any(is_a_lack(chart, word) for word in chart.context.asking)
    return lacks and draft.said("where.denied") and (counts_things or lists_things)


@costs(5)
def _tests_rows_for_groups(draft: Draft) -> object:
    """The regions that are below average in sales are not those with one small sale."""
    table, tests = draft.chart.table, draft.said("where.test")
    if draft.said("mention.rows", "count.rows") or table.is_register:
        return False
    if draft.follows and draft.follows.groups and not draft.said("amount", "group"):
        return any("check_alone(check)" in part.evidence.notes for part in tests)
    things = draft.said("shown", "count", "counted", "mention.entity", "mention.label", "mention.unit")
    is_of_groups = things and all(part.tag in ("label", "entity", "unit") for part in things)
    is_one_a_day = table.date and table.is_unique(table.date)
    is_of_groups = is_of_groups and not (is_one_a_day and things[0].tag == "unit")
    totals = {amount.column for amount in draft.chart.amounts.leading if amount.function == "sum"}
    tested = (part.value.column for part in tests)
    return is_of_groups and any(table.sort_of(name) == "flow" or name in totals for name in tested)


@costs(2.5)
def _tests_a_count_for_a_trait(draft: Draft) -> object:
    """ "Those 65 and over" are so old, where the table has ages."""
    ages, bare = draft.chart.table.columns_of("age"), [h for h in draft.selection.having if h.amount is None]
    is_counted = all(amount.is_count for amount in draft.selection.amounts)
    return is_counted and any(
        draft.chart.table.spans(age, h.test.value or -1) for age in ages[:1] for h in bare
    )


@costs(2.5)
def _takes_a_verb_for_a_test(draft: Draft) -> object:
    """The "ship" of "what did we ship" does not keep the rows with days shipped late."""
    return any(part.head.weak and not part.head.participle for part in draft.said("where.present"))


@costs(4)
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


@costs(3)
def _filters_by_a_loose_word(draft: Draft) -> object:
    """A word that turns up in some of a column's many labels is likelier there by chance."""
    facts = draft.chart.table.facts
    return any(
        part.head.how in ("implied", "part", "contraction") and part.head.text.islower()
        for part in draft.said("where.value")
        if part.value.column in facts and facts[part.value.column].distinct > MANY
    )


@costs(3)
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


@costs(2.5)
def _tests_what_it_measures(draft: Draft) -> object:
    """In "are those over 50 absent more?", the 50 is not the hours of absence."""
    guessed = (p for p in draft.said("where.test", "side.test") if "check_alone(check)" in p.evidence.notes)
    measured = {amount.column for amount in draft.selection.amounts}
    return draft.selection.sides and any(part.value.column in measured for part in guessed)


@costs(6)
def _moves_a_test_to_the_groups(draft: Draft) -> object:
    """After "over 60", "no, under 18" is of the same column."""
    earlier = draft.follows
    if earlier is None or earlier.having or not draft.said("having") or draft.said("amount", "count"):
        return False
    is_bare = all(part.value.amount is None for part in draft.said("having"))
    return is_bare and any(
        w.test and w.test.op in ("<", "<=", ">", ">=") and not w.periods for w in earlier.where
    )


@costs(2.5)
def _sizes_a_sale_by_its_profit(draft: Draft) -> object:
    """An order over 1,000 is one that brought in so much."""
    table, guessed = draft.chart.table, draft.said("where.test")
    tested = [part.value.column for part in guessed if "row test:guessed:True" in part.evidence.notes]
    return table.columns_of("revenue") and any("profit" in table.concept_of(name) for name in tested)


@absurd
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
    clashes = (a.shares_no_label(b) for a in own for b in wheres)
    is_split = any(
        a.shares_no_label(b) for a, b in combinations(wheres, 2) if a.column in draft.chart.table.years
    )
    is_denied = len(wheres) > 1 and any(where.opposite().key in keys for where in wheres)
    is_split = is_split or sum(bool(w.test and w.test.part and w.test.op == "between") for w in wheres) > 1
    return len(set(columns)) < len(columns) or is_denied or is_split or any(clashes)


@absurd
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


@absurd
def _tests_more_rows_than_there_are(draft: Draft) -> object:
    selection, rows = draft.selection, draft.chart.table.dataset.rows
    tested = (
        (each.amount or next(iter(selection.amounts), None), each.test.value) for each in selection.having
    )
    return any(a and a.is_count and isinstance(value, int | float) and value > rows for a, value in tested)


@absurd
def _tests_a_figure_of_another_kind(draft: Draft) -> object:
    """No total is over 95%, and no count is $40."""
    selection, words = draft.selection, draft.chart.context.words
    figures = [
        test.amount or next(iter(selection.amounts), None) for test in selection.tests if not test.suffix
    ]
    said = [word for word in words if overlaps(word, draft.said("having"))]
    is_a_share = any(word.is_a("number.percent", "majority") for word in said)
    is_money = any(word.kind == "money" for word in said)
    misfits = [(is_a_share and each.adds_up) or (is_money and each.is_count) for each in figures if each]
    return misfits and all(misfits)


@absurd
def _seeks_none_of_what_it_left_out(draft: Draft) -> object:
    """Among October's rows, every customer has none in December."""
    lacked = (h.amount.measures[0].where for h in draft.selection.having if h.amount and h.test.value == 0)
    wheres = draft.selection.where
    return any(are_apart(draft, Where(tuple(rows)), where) for rows in lacked for where in wheres)


@absurd
def _keeps_every_label(draft: Draft) -> object:
    """ "Which plant" does not keep all those that are called plants."""
    facts = draft.chart.table.facts
    loose = (part.value for part in draft.said("where.value") if part.head.how != "written")
    return any(
        where.column in facts and 1 < len(where.labels) >= facts[where.column].distinct for where in loose
    )


@absurd
def _grows_a_whole_range(draft: Draft) -> object:
    """The change from 2023 to 2024 is not that of both years on the two before."""
    ranges = {(edge.start, edge.end) for edge in draft.chart.of("ends")}
    return draft.selection.periods and any((part.start, part.end) in ranges for part in draft.said("where"))


@absurd
def _compares_what_it_has_left_out(draft: Draft) -> object:
    """Among the rows of the West, none is of the East."""
    return any(
        side.shares_no_label(where) for side in draft.selection.sides for where in draft.selection.where
    )


@costs(6)
def _moves_a_test_to_the_rows(draft: Draft) -> object:
    """After "customers with over 5 orders", "more than 3" is of their orders too."""
    guessed = (p for p in draft.said("where.test") if "check_alone(check)" in p.evidence.notes)
    return draft.follows and draft.follows.having and len(draft.parts) == 1 and any(guessed)


@costs(3)
def _counts_labels_by_their_average(draft: Draft) -> object:
    """ "How many patients stayed over 8 hours" does not count the kinds of patient that do so on average."""
    loose = [part for part in draft.said("counted.label") if part.head.how != "written"]
    return loose and any(
        h.amount and h.amount.is_bare and not h.amount.adds_up for h in draft.selection.having
    )


@absurd
def _tests_an_amount_for_a_count(draft: Draft) -> object:
    """ "Teams with at least 50 people" are not those that average 50 of anything."""
    context, selection = draft.chart.context, draft.selection
    tests = [
        a for test in selection.having for a in ([test.amount] if test.amount else selection.amounts[:1])
    ]
    nouns = said_after(draft, "mention.rows", "number")
    is_counted = any(noun.head.plural or noun.head.how == "any" for noun in nouns)
    return is_counted and not context.is_chinese and tests and all(a.function == "mean" for a in tests)


@costs(3)
def _seeks_a_label_and_its_column_in_names(draft: Draft) -> object:
    """ "Orange county" is the county, though some hospitals are named after it."""

    def is_beside(edge: Edge) -> bool:
        return any(note.startswith("label_beside_its_column") for note in edge.evidence.notes)

    whole = {(edge.start, edge.end) for edge in draft.chart.of("cond") if is_beside(edge)}
    sought = (part for part in draft.said("where.value") if "link:value:part" in part.evidence.notes)
    return any((part.start, part.end) in whole and not is_beside(part) for part in sought)
