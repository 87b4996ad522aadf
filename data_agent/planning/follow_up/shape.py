"""What a follow-up keeps of the last reading's groups, order and comparison."""

from collections.abc import Iterator
from dataclasses import replace

from data_agent.planning.grammar.draft import Draft, distinct_groups
from data_agent.planning.grammar.selection import Selection, Where
from data_agent.planning.lower import among
from data_agent.tables.query.spec import Group


def with_earlier_shape(draft: Draft, previous: Selection, traits: list[str]) -> Iterator[Draft]:
    said = draft.selection
    own_amounts = bool(draft.said("amount", "count", "shown"))
    mark = next((trait for trait in traits if trait in ("again.instead", "again.those", "again.also")), "")
    splits = draft.chart.context.has("by.split")
    cut = previous.order is not None and bool(previous.order.limit or previous.order.share)
    adds_up = not own_amounts and (bool(draft.cues("function.sum")) or draft.chart.context.has("altogether"))
    if not (said.groups or own_amounts or previous.lists_rows) and draft.has_free("by.split"):
        yield from _with_any_split(draft, previous)
    elif not said.groups:
        is_tally = "count" in draft.signs and not draft.chart.context.has("only")
        if cut and own_amounts and mark == "again.those" and draft.cues("most", "top"):
            # "Which of those is the worst" ranks only those that were shown.
            yield draft.but(
                "follow:ranked among them", prior=3, groups=previous.groups, where=_within(draft, previous)
            )
            return
        if is_tally and previous.having and not (own_amounts or said.where or previous.summary):
            # After "which customers have over 5", "how many is that?" counts those customers.
            kept = _kept(draft, previous)
            yield kept.but("follow:groups counted", prior=5, summary="count", order=None, running=())
        if not (said.shown and previous.groups):
            yield _kept(draft, previous).but(
                f"follow:groups kept:{own_amounts}:{is_tally}",
                prior=-1.0 * (is_tally and bool(previous.groups)),
            )
        only_narrows = draft.chart.context.has("only") and not (own_amounts or is_tally)
        if (previous.groups or previous.order or previous.summary) and not (
            only_narrows or (cut and adds_up)
        ):
            yield draft.but(
                f"follow:groups dropped:{own_amounts}:{is_tally}:{mark}:{cut}",
                prior=-2.5 + 1.0 * is_tally + 0.7 * own_amounts,
            )
    else:
        regrouped = (
            _kept(draft, previous).but(groups=said.groups)
            if not previous.summary
            else _kept(draft, previous).but(within=said.groups)
        )
        ranks = bool(draft.cues("most", "top"))
        yield regrouped.but(
            f"follow:groups replaced:{mark}:{splits}:{bool(previous.groups)}",
            prior=-1.0 * (splits and bool(previous.groups)),
        )
        if previous.groups and not (ranks or cut or previous.summary or mark == "again.instead"):
            added = distinct_groups([*said.groups, *previous.groups][::-1])
            yield regrouped.but(
                f"follow:groups added:{mark}:{splits}",
                prior=0 if splits or mark == "again.also" else -1.5,
                groups=added,
            )
    if (
        previous.groups
        and (cut or previous.having)
        and mark != "again.instead"
        and (
            said.groups
            or own_amounts
            or adds_up
            or ("count" in draft.signs and not draft.chart.context.has("only"))
        )
    ):
        refers = "it" in traits or mark == "again.those" or splits or adds_up
        yield draft.but(
            f"follow:within the earlier:{refers}:{bool(said.groups)}",
            prior=0.5 if refers else -2.5,
            where=_within(draft, previous),
        )


def rank_by_what_is_shown(draft: Draft) -> Iterator[Draft]:
    """A ranking that is kept goes by the figure that took the place of its own."""
    order, amounts = draft.selection.order, draft.selection.amounts
    is_gone = order and order.amount and order.amount.key not in {amount.key for amount in amounts}
    yield draft.but(order=replace(order, amount=amounts[0])) if order and is_gone and amounts else draft


def _within(draft: Draft, previous: Selection) -> tuple[Where, ...]:
    return (*draft.selection.where, among(previous))


def _with_any_split(draft: Draft, previous: Selection) -> Iterator[Draft]:
    """ "Break it down" does not say by what, so the likeliest splits tie and are offered."""
    taken = {where.column for where in draft.selection.where} | {group.column for group in previous.groups}
    table = draft.chart.table
    for name in [name for name in table.splits if name not in taken and table.sort_of(name) == "label"][:3]:
        yield _kept(draft, previous).but("follow:any split", prior=3, groups=(Group(column=name),))


def _kept(draft: Draft, previous: Selection) -> Draft:
    """With all of the last reading's shape that still fits."""
    said, order = draft.selection, previous.order
    main = said.amounts[0] if said.amounts else None
    if order and bool(order.amount) != bool(main) and not previous.having:
        order = order if main and any(group.column == order.column for group in previous.groups) else None
    periods, sides, where = previous.periods, previous.sides, said.where
    fresh = [each for each in said.where if each not in previous.where]
    if sides and (rival := next((each for each in fresh if each.column == sides[-1].column), None)):
        sides, where = (*sides[:-1], rival), tuple(each for each in where if each is not rival)
    if any(each.periods for each in fresh) or draft.pending("side", "ends"):
        periods = None
    verdict = (
        previous.verdict and replace(previous.verdict, amount=main)
        if main and (periods or sides or not previous.verdict or not previous.verdict.suffix)
        else None
    )
    shape = {
        name: getattr(previous, name)
        for name in (
            "groups",
            "within",
            "summary",
            "running",
            "sample",
            "pivot",
            "distinct",
            "exists",
            "chart",
            "draws",
            "as_ratio",
        )
    }
    if {"count", "how much", "多少", "when", "which", "who", "list"} & set(
        draft.signs
    ):  # no longer yes or no
        shape["exists"], verdict = False, None
    if main and not main.adds_up:  # averages have no running total
        shape["running"] = tuple(
            each for each in previous.running if each.kind not in ("running_total", "share")
        )
    having = said.having or previous.having
    if said.having and previous.having and not any(each.amount for each in said.having):
        having = tuple(replace(each, amount=previous.having[0].amount) for each in said.having)
    return draft.but(
        **shape, order=order, periods=periods, sides=sides, verdict=verdict, where=where, having=having
    )
