"""Readings that list rows where a figure was asked for, or the reverse."""

from data_agent.planning.grammar.clashes.registry import absurd, costs
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.table import MANY
from data_agent.planning.grammar.traits import (
    ASKING_WHICH,
    fixed_columns,
    is_one_record,
    limit_of,
    said_after,
)


@costs(4)
def _lists_a_split(draft: Draft) -> object:
    selection, table = draft.selection, draft.chart.table
    is_short = table.is_register and table.dataset.rows <= MANY
    splits = any(part.tag != "name" for part in said_after(draft, "shown", "each", "by"))
    is_sorted = selection.order and (table.is_register or selection.order.limit)
    return splits and selection.lists_rows and not (selection.chart.kind or is_sorted or is_short)


@costs(3)
def _lists_amounts_unasked(draft: Draft) -> object:
    selection = draft.selection
    table = draft.chart.table
    is_named = (
        draft.said("mention.rows", "shown.name")
        or not selection.where
        or fixed_columns(selection) & set(table.labels)
    )
    is_a_total = "terse" in draft.signs and len(draft.said("shown.flow")) == len(draft.said("shown"))
    is_a_total = is_a_total and bool(selection.where) and fixed_columns(selection).isdisjoint(table.labels)
    is_looked_up = table.is_register and (is_named or table.dataset.rows <= MANY) and not is_a_total
    is_asked = is_looked_up or selection.order or selection.draws or "list" in draft.signs
    amounts = draft.said("shown.flow", "shown.level", "shown.grade", "shown.derived")
    return amounts and selection.lists_rows and not (is_asked or is_one_record(draft))


@costs(4)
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


@costs(5)
def _lists_a_balance(draft: Draft) -> object:
    """ "The latest stock" is one figure, however many rows are the latest."""
    selection, shown = draft.selection, draft.said("shown")
    is_by_time = selection.order and draft.chart.table.sort_of(selection.order.column) in ("date", "year")
    return is_by_time and shown and all(part.value.function == "last" for part in shown)


@costs(4)
def _lists_a_total(draft: Draft) -> object:
    is_overall = any(word.value == "overall" for word in draft.chart.context.asking)
    is_of_all = is_overall and not draft.selection.order
    return draft.selection.lists_rows and (
        draft.cues("function.sum") or draft.has_free("function.mean") or is_of_all
    )


@costs(3)
def _counts_what_is_to_be_shown(draft: Draft) -> object:
    context, selection = draft.chart.context, draft.selection
    is_one_count = any(a.is_count for a in selection.amounts) and not (selection.groups or selection.sides)
    return (
        is_one_count
        and context.has("filler.show", "ask.list")
        and (context.has("all", "table.row") or draft.follows)
        and "count" not in draft.signs
    )


@costs(3)
def _adds_up_what_is_to_be_shown(draft: Draft) -> object:
    is_asked = draft.chart.context.has("filler.show", "ask.list") and draft.said("mention.rows")
    return (
        is_asked and "default:lead" in draft.evidence.notes and not (draft.selection.groups or draft.follows)
    )


@costs(4)
def _aggregates_one_record(draft: Draft) -> object:
    return draft.selection.amounts and not draft.selection.groups and is_one_record(draft)


@costs(4)
def _seeks_a_row_for_the_totals(draft: Draft) -> object:
    """ "Did we beat the budget?" is not about any one row."""
    tests = (where.test for where in draft.selection.where if where.test and where.test.other_column)
    is_of_amounts = any(draft.chart.table.sort_of(test.column) == "flow" for test in tests)
    return draft.selection.exists and is_of_amounts and not draft.said("mention.rows", "count.rows")


@costs(4)
def _seeks_a_row_unasked(draft: Draft) -> object:
    """ "Is the answer rate above 95%?" is about the whole."""
    context, table = draft.chart.context, draft.chart.table
    is_asked = context.has("ask.whether", "all") or draft.said("mention.rows") or " ever " in context.text
    tested = [part.value.column for part in draft.said("where.test")]
    is_of_figures = any(table.sort_of(name) in ("flow", "level") for name in tested)
    return draft.selection.exists and is_of_figures and not (is_asked or is_one_record(draft))


@costs(3)
def _lists_the_ranked_by_one(draft: Draft) -> object:
    """ "Who scored most" names the winner, and lists nothing within some other winner."""
    return draft.said("where.nested") and draft.said("shown.implied") and "ranks" not in draft.signs


@costs(2)
def _lists_unasked(draft: Draft) -> object:
    """ "Pending tickets in Ohio" and "finance costs in June" are figures, where many rows would be listed."""
    selection, chart = draft.selection, draft.chart
    is_asked = "terse" not in draft.signs or chart.context.has("filler.show", "details") or draft.follows
    is_plain = not (selection.order or selection.sample or selection.draws or is_one_record(draft))
    return selection.lists_rows and is_plain and not (is_asked or chart.table.is_register)


@costs(3)
def _plots_unasked(draft: Draft) -> object:
    is_asked = {"count", "多少", "how much", "whether"}.isdisjoint(draft.signs)
    return draft.selection.chart.kind == "scatter" and not is_asked


def _asks_for_rows(draft: Draft) -> bool:
    return bool({"list", "when", *ASKING_WHICH} & set(draft.signs)) or draft.chart.context.has("filler.show")


@absurd
def _seeks_what_is_compared(draft: Draft) -> object:
    """ "Did we sell more in May than in June?" does not ask whether there are any rows."""
    return draft.selection.exists and (
        draft.has_free("than") or draft.selection.sides or draft.selection.periods
    )


@absurd
def _seeks_rows_for_an_average(draft: Draft) -> object:
    """ "Is the average rating above 4?" does not ask whether any one rating is."""
    selection = draft.selection
    is_standard = any(where.test and where.test.against for where in selection.where)
    is_of_rows = selection.exists and selection.lists_rows and not is_standard
    return is_of_rows and draft.chart.of("function.mean", "function.median")


@absurd
def _limits_unasked(draft: Draft) -> object:
    """The 7 of "revenue by region 7" is no top 7."""
    is_bare = limit_of(draft.selection) and draft.said("limit") and "rank" not in draft.signs
    return is_bare and not (_asks_for_rows(draft) or draft.follows or draft.said("mention.rows"))


@absurd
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


@absurd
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


@absurd
def _lists_what_is_drawn(draft: Draft) -> object:
    selection, table, kind = draft.selection, draft.chart.table, draft.selection.chart.kind
    if not selection.lists_rows or kind in ("scatter", "box"):
        return selection.exists and selection.draws
    if kind in ("line", "area"):
        return not any(table.sort_of(name) in ("date", "year") for name in selection.shown)
    return kind == "histogram" or (selection.draws and not selection.order and table.dataset.rows > MANY)


@absurd
def _colours_one_figure(draft: Draft) -> object:
    """ "How many colours" asks for no chart."""
    selection = draft.selection
    is_drawn = draft.has_free("channel.color") and not draft.chart.context.has("chart")
    return is_drawn and selection.amounts and not selection.groups
