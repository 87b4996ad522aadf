"""Readings that count what should be added up, or measure the wrong thing."""

from data_agent.planning.grammar.clashes.registry import absurd, costs
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.traits import (
    asks_for_people,
    fixed_columns,
    free_words,
    said_after,
)
from data_agent.planning.link.lexicon import is_in_class, word_class
from data_agent.planning.link.spans import overlaps


@costs(2.5)
def _counts_unasked(draft: Draft) -> object:
    selection, chart = draft.selection, draft.chart
    return (
        (chart.table.is_register or chart.context.has("filler.show", "ask.list"))
        and draft.only_counts_rows
        and not (
            selection.groups
            or selection.sides
            or draft.follows
            or {"count", "多少", "total"} & set(draft.signs)
        )
    )


@costs(5)
def _counts_the_rows_of_a_summary(draft: Draft) -> object:
    """Where each row is a store's week, "how many" is about something in the rows."""
    table, rows = draft.chart.table, draft.chart.amounts.rows
    is_named = any(part.head.score > 0.85 for part in draft.said("count.rows", "mention.rows"))
    counts = any(m.function == "count" and not m.where for a in draft.selection.amounts for m in a.measures)
    has_figures = any(amount.key != rows.key for amount in draft.chart.amounts.leading)
    is_named = is_named or draft.chart.context.has("table.row")
    is_asked = is_named or draft.follows or draft.said("where.test", "part.test", "counted")
    return table.card.is_summary and counts and has_figures and not is_asked


@costs(2)
def _counts_how_much(draft: Draft) -> object:
    return (
        "how much" in draft.signs
        and not draft.is_nested
        and any(amount.is_count for amount in draft.selection.amounts[:1])
    )


@costs(3)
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


@costs(3)
def _adds_up_what_befell_the_rows(draft: Draft) -> object:
    """ "How many tickets were reopened" counts each ticket once."""
    is_done = any(part.head.text.lower().endswith("ed") for part in draft.said("amount"))
    return is_done and "count" in draft.signs and any(p.head.score > 0.9 for p in draft.chart.of("table"))


@costs(3)
def _measures_how_many(draft: Draft) -> object:
    first = draft.selection.amounts[:1]
    return draft.asks_how_many and any(
        a.is_share or a.is_money or (a.function == "mean" and a.is_bare) for a in first
    )


@costs(3)
def _adds_up_per_row(draft: Draft) -> object:
    adds = any(amount.function in ("sum", "count") for amount in draft.selection.amounts)
    return adds and said_after(draft, "mention.rows", "each.per")


@costs(2.5)
def _measures_what_is_fixed(draft: Draft) -> object:
    selection, fixed = draft.selection, fixed_columns(draft.selection)
    settled = fixed | {group.column for group in (*selection.groups, *selection.within)}
    shows_it = fixed & set(selection.shown[:1]) and draft.said("shown")
    return shows_it or any(amount.column in settled for amount in selection.amounts)


@costs(3)
def _counts_rows_as_people(draft: Draft) -> object:
    """Where a column counts people, "how many people" are not rows that are something else."""
    table = draft.chart.table
    counts_rows = any(a.is_count and a.column not in table.people for a in draft.selection.amounts[:1])
    return asks_for_people(draft) and counts_rows and table.people_tallies


@costs(3)
def _counts_what_is_asked_in_money(draft: Draft) -> object:
    shares = [amount for amount in draft.selection.amounts if amount.is_share]
    counted = shares or (
        [] if draft.selection.having or draft.said("where.test") else draft.selection.amounts[:1]
    )
    is_asked = draft.has_free("money") or any(is_in_class(word, "worth") for word in free_words(draft))
    return is_asked and any(a.measures[0].is_count for a in counted)


@costs(6)
def _passes_over_what_is_counted(draft: Draft) -> object:
    is_asked = said_after(draft, "mention.rows", "ask.amount") and draft.chart.context.is_chinese
    return is_asked and not (draft.selection.having or any(a.is_count for a in draft.selection.amounts))


@costs(2)
def _takes_a_metric_for_its_column(draft: Draft) -> object:
    """NPS is not the average of the scores that it is made of."""
    metrics = {
        (w.start, w.end) for w in draft.chart.context.asking if w.is_a("metric") and w.how == "written"
    }
    return any(
        part.head.kind == "column" and part.head.how != "written" and (part.start, part.end) in metrics
        for part in draft.said("amount")
    )


@costs(2.5)
def _has_amounts_not_listed(draft: Draft) -> object:
    is_joined = draft.follows or draft.chart.context.has("and", "comma", "versus", "or")
    return len(draft.selection.amounts) > 1 and not (draft.selection.verdict or is_joined)


@costs(-0.3)
def _says_its_amount_twice(draft: Draft) -> object:
    return len(draft.said("amount")) > len(draft.selection.amounts)


@costs(2)
def _understands_nothing(draft: Draft) -> object:
    return not (draft.follows or any(part.kind != "cue" and not part.evidence.doubts for part in draft.parts))


@costs(3)
def _counts_labels_unasked(draft: Draft) -> object:
    """After a ranking of states, "same for cities" ranks the cities."""
    is_asked = {"count", "多少", "distinct", "share", "rank", "total", "sides", "mean"} & set(draft.signs)
    return draft.said("count.label", "count.entity") and draft.follows and not is_asked


@costs(4)
def _averages_a_label(draft: Draft) -> object:
    table, amounts = draft.chart.table, draft.selection.amounts
    return any(a.function in ("mean", "median") and table.card.entity_of(a.column or "") for a in amounts)


@costs(3)
def _counts_an_empty_column(draft: Draft) -> object:
    facts = draft.chart.table.facts
    return any(not facts[name].present for name in draft.selection.columns if name in facts)


@costs(4)
def _averages_a_ratio_unasked(draft: Draft) -> object:
    """Where a rate's parts are in the table, the rate of many rows is made of their totals."""
    metrics, is_asked = draft.chart.table.column_metrics, "mean" in draft.signs
    stated = [metrics.get(a.column or "") for a in draft.selection.amounts if a.function == "mean"]
    return not is_asked and any(metric and metric.formula for metric in stated)


@costs(4)
def _adds_up_for_a_number_of_deals(draft: Draft) -> object:
    """多少笔 counts the rows, unless a column holds such counts."""
    words = (word for word in draft.chart.context.asking if word.is_a("function.count"))
    totals = [amount.column or "" for amount in draft.selection.amounts if amount.function == "sum"]
    units = {word.text[-1] for word in words} & word_class("dealings")
    return units and any(units.isdisjoint(name) and name in draft.chart.table.quantities for name in totals)


@costs(5)
def _adds_up_for_a_single_row(draft: Draft) -> object:
    """The customer with the largest single order is not the one with the most."""
    is_asked = "rank" in draft.signs and any(is_in_class(word, "singly") for word in free_words(draft))
    return is_asked and not draft.is_nested and any(amount.adds_up for amount in draft.selection.amounts)


@absurd
def _counts_untested_groups(draft: Draft) -> object:
    """To count the stores is to count their different names, and needs no figure of each."""
    selection = draft.selection
    return (
        selection.summary == "count" and not selection.having and not any(g.grain for g in selection.groups)
    )


@absurd
def _counts_in_money(draft: Draft) -> object:
    first, words = draft.selection.amounts[:1], draft.chart.context.asking
    is_asked = any(word.is_a("function.count") and word.value == "asked" for word in words)
    is_asked = is_asked or bool(said_after(draft, "amount", "function.count"))
    is_plain = draft.asks_how_many and not (
        draft.follows or draft.is_nested or {"money", "多少"} & set(draft.signs)
    )
    return is_asked and is_plain and not draft.selection.summary and any(a.is_money for a in first)


@absurd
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


@absurd
def _counts_a_group_in_itself(draft: Draft) -> object:
    """Each agent has one agent."""
    selection = draft.selection
    grouped = {group.column for group in selection.groups if not (group.grain or group.part or group.bins)}
    amounts = (*selection.amounts, *(having.amount for having in selection.having if having.amount))
    grouped |= {entity.key for name in grouped if (entity := draft.chart.table.card.entity_of(name))}
    return any(amount.function == "distinct" and amount.column in grouped for amount in amounts)
