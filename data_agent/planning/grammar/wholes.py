"""The evidence that only a whole reading gives."""

from dataclasses import replace

from data_agent.planning.grammar.chart import Evidence, noted
from data_agent.planning.grammar.clashes import clashes_of
from data_agent.planning.grammar.coverage import coverage_of
from data_agent.planning.grammar.draft import Draft
from data_agent.planning.grammar.omissions import omissions_of
from data_agent.planning.grammar.qualifiers import lost_qualifiers
from data_agent.planning.grammar.selection import Selection


def weighed(draft: Draft) -> Draft:
    checks = (omissions_of, lost_qualifiers, clashes_of, coverage_of, _fit)
    return replace(draft, evidence=sum((check(draft) for check in checks), draft.evidence))


def _fit(draft: Draft) -> Evidence:
    """How its shape goes with what the request asks for."""
    selection, shape, figure = draft.selection, _shape(draft.selection), _figure(draft.selection)
    notes = [
        f"shape:{shape}:{figure}",
        f"amounts:{min(len(selection.amounts), 3)}",
        f"groups:{min(len(selection.groups), 3)}",
        f"shape:{shape}:{draft.chart.table.is_register}",
    ]
    if draft.is_nested:
        return noted(*notes)
    is_uncounted = "count" in draft.signs and figure not in ("count", "sum") and not selection.summary
    is_unpicked = "pick" in draft.signs and shape == "value"
    notes += [*draft.in_context(f"shape:{shape}"), *draft.in_context(f"figure:{figure}")]
    return noted(*notes, prior=-1.5 * (is_uncounted + is_unpicked))


def _figure(selection: Selection) -> str:
    if not selection.amounts:
        return "none"
    first = selection.amounts[0]
    return "share" if first.is_share else "count" if first.is_count else first.function


def _shape(selection: Selection) -> str:
    order, cut = selection.order, ""
    if order:
        cut = " first" if order.limit == 1 else " top" if order.limit or order.share else " sorted"
    if selection.verdict or selection.exists:
        return "verdict"
    if selection.summary:
        return f"summary {selection.summary == 'count'}"
    if selection.lists_rows:
        return ("plot" if selection.chart.kind else "rows") + cut
    compared = " compared" * bool(selection.periods or selection.sides)
    return ("groups" + cut + " tested" * bool(selection.having) if selection.groups else "value") + compared
