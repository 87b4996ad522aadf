"""Readings that split by what was not asked, or fail to split by what was."""

from itertools import pairwise

from data_agent.glossary import senses, tokens
from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.clashes.registry import absurd, costs
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.traits import (
    fixed_columns,
    said_after,
)
from data_agent.planning.link.lexicon import operations, spelling_of
from data_agent.tables.time.timeline import timeline

_MOST_DAYS_BY_MINUTE = 7


@costs(5)
def _splits_an_average_by_its_adjective(draft: Draft) -> object:
    """ "Average daily sales" is one figure."""
    return any(
        part.head.text.isascii()
        for part in said_after(draft, "group.every", "function.mean", "function.median")
    )


@costs(4)
def _splits_an_average_of_totals(draft: Draft) -> object:
    """ "Average sales per day", or per customer, is one figure too."""
    context, table = draft.chart.context, draft.chart.table
    if not any(a.function == "mean" and table.sort_of(a.column) == "flow" for a in draft.selection.amounts):
        return False

    def is_a_unit(part: Edge) -> bool:
        meanings = {word.kind for word in operations().get(spelling_of(part.head.text), ())}
        beside = (context.before(part.start), context.after(part.end))
        if "every" in meanings:
            return any(word.is_a("function.mean") for word in beside)
        is_one_of_many = "unit" in meanings or table.card.entity_of(part.value.column) is not None
        return is_one_of_many and beside[0].is_a("each.per")

    return "chart" not in draft.signs and any(map(is_a_unit, draft.said("group")))


@costs(3)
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


@costs(4)
def _splits_by_the_end_of_a_name(draft: Draft) -> object:
    """The "score" of "survey score by team" is no second split."""
    amounts, groups = draft.said("amount"), draft.said("group")
    return len(groups) > 1 and any(
        0 <= g.start - a.end <= 1 and g.head.text.isascii() for a in amounts for g in groups
    )


@costs(2.5)
def _groups_what_is_fixed(draft: Draft) -> object:
    selection = draft.selection
    only_narrows = draft.follows and not draft.said("amount", "count", "mention.flow", "mention.level")
    return not only_narrows and fixed_columns(selection) & {
        g.column for g in (*selection.groups, *selection.within)
    }


@costs(3)
def _splits_unasked(draft: Draft) -> object:
    """ "Seats in the large rooms" is a total, not a breakdown by the number of seats."""
    numbers = draft.said("group.grade", "group.flow", "group.level")
    is_asked = {"rank", "chart", "which"} & set(draft.signs) or draft.chart.context.is_chinese
    prompted = said_after(draft, "group", "by", "each", "function.count", "and", "comma", "of", "versus")
    return not is_asked and any(part not in prompted for part in numbers)


@costs(4)
def _filters_for_a_split(draft: Draft) -> object:
    """ "By team" does not keep the labels that have "team" in them."""
    return any(
        part.head.how != "written" and part.head.text.islower()
        for part in said_after(draft, "where.value", "by", "each")
    )


@costs(4)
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


@costs(8)
def _passes_over_a_grain(draft: Draft) -> object:
    """ "Average daily revenue" is not the average order, where a day has many."""
    table = draft.chart.table
    passed = [part.head.tag for part in draft.said("mention.every")]
    if not (passed and table.date and draft.said("amount.flow", "mention.flow", "group.flow", "shown.flow")):
        return False
    return not table.is_unique(table.date) or timeline(table.dataset, table.date).grain not in passed


@costs(3)
def _passes_over_time(draft: Draft) -> object:
    return said_after(draft, "mention.unit", "start", "by", "each", "ask", "top", "most")


@costs(1)
def _splits_a_compound(draft: Draft) -> object:
    pairs = pairwise(draft.said("group"))
    return any(a.end + 1 >= b.start and a.tag == b.tag != "unit" for a, b in pairs if a.head.text.isascii())


@costs(2)
def _has_groups_not_listed(draft: Draft) -> object:
    is_joined = draft.follows or draft.chart.context.has("and", "comma", "by", "each", "channel", "every")
    return len(draft.selection.groups) > 1 and not is_joined


@costs(3)
def _splits_by_what_is_tested(draft: Draft) -> object:
    """ "Orders with both tea and cake" are not those of each."""
    return draft.has_free("both") and draft.said("where.values", "listed")


@costs(3)
def _splits_by_an_adjective(draft: Draft) -> object:
    """ "Resolved calls" are those that were."""
    after = draft.chart.context.after
    return any(
        after(part.end).is_a("table", "compare") and part.head.participle for part in draft.said("group.flag")
    )


@costs(6)
def _splits_by_a_flag_for_a_thing(draft: Draft) -> object:
    """Hours "per person" are not split by whether each is an employee."""
    things = said_after(draft, "group", "each", "ask.which", "by")
    things = [part for part in things if part.value.column in draft.chart.table.flags]
    return any(s.concept.kind == "entity" for part in things for s in senses(tokens(part.head.text)))


@costs(3)
def _compares_what_is_split(draft: Draft) -> object:
    selection = draft.selection
    return {side.column for side in selection.sides} & {
        group.column for group in selection.groups if not group.grain
    }


@costs(3)
def _splits_what_is_added_together(draft: Draft) -> object:
    """各省加起来 is one figure."""
    groups = draft.said("group")
    return (
        groups
        and not draft.is_nested
        and any(
            word.value == "together" and word.start >= groups[-1].end for word in draft.chart.context.asking
        )
    )


@absurd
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


@absurd
def _splits_the_periods_it_compares(draft: Draft) -> object:
    """October against September has nothing to compare within either month."""
    periods, groups = draft.selection.periods, draft.selection.groups
    return periods is not None and draft.chart.table.is_one_group(periods.column, periods.current, groups)


@absurd
def _splits_by_what_is_counted(draft: Draft) -> object:
    """ "How many different cities" is one figure."""
    context = draft.chart.context
    return any(
        [word.kind for word in reversed(context.asking) if word.end <= part.start and word.kind != "of"][:2]
        == ["distinct", "function"]
        for part in draft.said("group")
    )


@absurd
def _splits_months_into_minutes(draft: Draft) -> object:
    """ "Cost per minute" is a ratio, unless the dates are of a few days."""
    named = (part.value for part in said_after(draft, "group", "each.per"))
    dates = {group.column for group in draft.selection.groups if group.grain == "minute"}
    lines = (timeline(draft.chart.table.dataset, date) for date in dates)
    return any(group.grain == "minute" for group in named) and any(
        (line.last - line.first).days > _MOST_DAYS_BY_MINUTE for line in lines
    )
