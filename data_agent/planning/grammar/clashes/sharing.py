"""Readings that take a share of the wrong part or the wrong whole."""

from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.clashes.registry import absurd, costs
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.selection import Where
from data_agent.tables.query.conditions import tested_columns


@costs(4)
def _takes_a_share_of_another_kind(draft: Draft) -> object:
    shares = (amount.parts for amount in draft.selection.amounts if amount.parts)
    sort_of = draft.chart.table.sort_of
    return any(
        part.function == "sum" and not part.where and sort_of(part.column) in ("level", "flag")
        for part, _ in shares
    )


@costs(2)
def _takes_a_share_of_itself(draft: Draft) -> object:
    parts = (amount.measures[0] for amount in draft.selection.amounts if amount.is_share)
    return any(part.column in tested_columns(part.where) for part in parts)


@costs(3)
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


@costs(3)
def _takes_a_rate_for_a_share(draft: Draft) -> object:
    """The delay rate of an airline is not its share of all delays."""
    is_a_rate = draft.said("cue.rate.") and not any(cue.tag.startswith("share") for cue in draft.said("cue"))
    shares = any(each.kind == "share" for each in draft.selection.running) or draft.said(
        "part.value", "part.period"
    )
    return is_a_rate and shares and draft.said("amount.flow")


@costs(3)
def _takes_a_share_of_the_top_by_count(draft: Draft) -> object:
    """Ten rows are always ten rows' share of the count."""
    first = draft.selection.amounts[:1]
    tests = (part.value.test for part in draft.said("part.nested"))
    table = draft.chart.table
    is_of_rows = any(
        not test.among.groups or table.is_unique(test.column) for test in tests if test.among.limit
    )
    return is_of_rows and any(amount.measures[0].function == "count" for amount in first)


@costs(3)
def _takes_an_amount_by_a_count(draft: Draft) -> object:
    """Money is no share of a number of rows."""
    shares = (amount.parts for amount in draft.selection.amounts if amount.parts)
    return any(
        draft.chart.table.is_money(part.column) and whole.function == "count" for part, whole in shares
    )


@costs(3)
def _takes_one_share_for_each(draft: Draft) -> object:
    """ "The top 3, as a share" is three figures."""
    words = draft.chart.context.words
    return draft.said("part.nested") and any(word.value == "aside" for word in words)


@costs(3)
def _takes_the_setting_for_the_part(draft: Draft) -> object:
    """ "Tea's share of sales in Kent" is not Kent's share of tea."""
    context = draft.chart.context

    def is_a_setting(part: Edge) -> bool:
        words = [context.before(part.start), *[context.after(part.end)] * context.is_chinese]
        return any(word.is_a("in.") for word in words)

    others = [part for part in draft.said("where.value", "where.event") if not is_a_setting(part)]
    return others and any(map(is_a_setting, draft.said("part.value")))


@costs(3)
def _takes_the_whole_for_the_part(draft: Draft) -> object:
    """In "tea as a share of Kent's sales" and 茶占肯特的比例, Kent is the whole."""
    context = draft.chart.context
    others = [part for part in draft.said("where.value") if not context.before(part.start).is_a("in.")]
    befores = (context.before(part.start) for part in draft.said("part.value"))
    is_after_of = any(
        word.is_a("share") or (word.kind == "of" and context.before(word.start).is_a("share"))
        for word in befores
    )
    is_apart = any(
        part.end <= cue.start for part in others for cue in draft.said("cue.share.", "cue.share.of")
    )
    is_told = context.relatives or any(word.value == "relative" for word in context.asking)
    return is_after_of and others and (is_apart or is_told)


@absurd
def _explains_a_rate_by_itself(draft: Draft) -> object:
    """Among those who left, or split by who left, the rate of leaving is all or nothing."""
    selection = draft.selection
    own = [Where((item,)) for amount in selection.amounts for item in amount.own_tests]
    is_split = any(group.column == each.column and each.labels for each in own for group in selection.groups)
    return is_split or any(where.key == each.key for each in own for where in selection.where)


@absurd
def _takes_a_count_as_a_share_of_an_extreme(draft: Draft) -> object:
    functions = [
        {part.function for part in amount.measures} for amount in draft.selection.amounts if amount.is_share
    ]
    return any(each & {"max", "min"} and each & {"count", "distinct"} for each in functions)
