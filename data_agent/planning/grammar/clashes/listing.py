"""Readings that list rows where a figure was asked for, or the reverse."""

from data_agent.planning.grammar.clashes.registry import costs
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.table import MANY
from data_agent.planning.grammar.traits import (
    fixed_columns,
    is_one_record,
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
