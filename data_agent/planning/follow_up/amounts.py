"""Which of the last reading's figures a follow-up keeps, replaces or adds to."""

from collections.abc import Iterator
from dataclasses import replace

from data_agent.planning.grammar.draft import Draft, once_each
from data_agent.planning.grammar.selection import Amount, Selection, Where
from data_agent.planning.grammar.traits import said_after
from data_agent.tables.query.spec import Condition


def with_earlier_amounts(draft: Draft, previous: Selection, traits: list[str]) -> Iterator[Draft]:
    said, amounts = draft.selection, draft.chart.amounts
    if said.shown or draft.pending("key"):
        yield draft.but(
            "follow:listed",
            shown=(*previous.shown, *said.shown) if "again.also" in traits else said.shown or previous.shown,
        )
    elif said.amounts:
        adds = "again.also" in traits or (
            draft.chart.context.has("versus", "contrast") and not draft.said("where", "side")
        )
        order = previous.order
        if previous.lists_rows and order and (key := said.amounts[0].column) and said.amounts[0].is_bare:
            reranked = replace(
                previous, order=replace(order, column=key), shown=(), derive=said.amounts[0].derive
            )
            yield replace(draft, follows=reranked).but(
                "follow:ranked by another", prior=1, amounts=(), derive=reranked.derive
            )
        if wholes := _wholes_of_the_last(draft, previous):
            yield draft.but("follow:share of another", prior=3, amounts=(previous.amounts[0], *wholes))
            return
        narrows = bool(said.where) and draft.chart.context.has("only")  # "cash sales only"
        yield draft.but(f"follow:amounts replaced:{adds}", prior=-4.0 * adds - 3 * narrows)
        if previous.amounts and (adds or "and" in traits):
            yield draft.but(
                f"follow:amounts added:{adds}",
                prior=-2.0 * (not adds) - 3 * bool(order and said_after(draft, "amount", "by")),
                amounts=once_each([*previous.amounts, *said.amounts]),
            )
        earlier = previous.amounts[0].function if previous.amounts else "formula"
        columns = [
            amount.column for amount in previous.amounts[:1] if amount.column in draft.chart.table.sorts
        ]
        was_said = any(amounts.of_column(str(name)).function != earlier for name in columns)
        if (
            said.amounts[0].is_bare
            and earlier
            not in (
                "formula",
                "count",
                "distinct",
                said.amounts[0].function,
            )
            and (alike := amounts.by_function(said.amounts[0], earlier))
        ):
            yield draft.but(
                f"follow:function kept:{earlier}:{was_said}",
                prior=1.5 if was_said and earlier != "sum" else -2,
                amounts=(alike,),
            )
    else:
        yield from _with_same_amounts(draft, previous)
        only_narrows = draft.chart.context.has("only") or "again.instead" in traits
        tallies = ("count" in draft.signs and not (only_narrows and previous.order)) or bool(
            draft.pending("part")
        )
        sums_up = draft.cues("function") and all(amount.is_count for amount in previous.amounts)
        if tallies or sums_up or (previous.lists_rows and said.groups) or draft.cues("most"):
            yield draft.but(f"follow:amounts afresh:{tallies}", prior=-1.0)


def _wholes_of_the_last(draft: Draft, previous: Selection) -> list[Amount]:
    """After "defects", the units of "as a share of units"."""
    said = draft.said("amount")
    if len(said) != 1 or len(previous.amounts) != 1 or not previous.amounts[0].adds_up:
        return []
    cue = draft.chart.context.before(said[0].start)
    is_whole = cue.kind == "share" and cue.text.lower().startswith("as ")
    return [said[0].value] if is_whole and said[0].value.column != previous.amounts[0].column else []


def asks_for_rows(draft: Draft) -> bool:
    context = draft.chart.context
    names_them = draft.said("mention.rows") or any(word.value == "things" for word in context.asking)
    is_shown = "list" in draft.signs or (names_them and context.has("filler.show"))
    return bool(is_shown) and not (draft.selection.groups or {"count", "rank", "chart"} & set(draft.signs))


def _with_same_amounts(draft: Draft, previous: Selection) -> Iterator[Draft]:
    said = draft.selection
    misfit = "count" in draft.signs and not any(amount.adds_up for amount in previous.amounts)
    same = draft.but(
        f"follow:amounts kept:{misfit}",
        prior=-2 * misfit,
        amounts=previous.amounts,
        shown=previous.shown,
        derive=previous.derive,
    )
    for new in (where for where in said.where if where not in previous.where and where.test):
        changed = tuple(_with_test_replaced(draft, amount, new) for amount in previous.amounts)
        if changed != previous.amounts:
            yield same.but(
                "follow:part replaced",
                prior=1,
                amounts=changed,
                where=tuple(w for w in said.where if w is not new),
            )
    yield same


def _with_test_replaced(draft: Draft, amount: Amount, new: Where) -> Amount:
    """After "the share of revenue from East", "and West?" asks for West's share."""
    if not amount.parts:
        return amount
    (part, whole), own = amount.parts, amount.own_tests
    if (
        not any(isinstance(item, Condition) and item.column == new.column for item in own)
        or part.column != whole.column
    ):
        return amount
    others = tuple(item for item in own if not (isinstance(item, Condition) and item.column == new.column))
    return draft.chart.amounts.share(
        Amount((whole,), derive=amount.derive), Where((*others, *new.filters), new.derive)
    )
