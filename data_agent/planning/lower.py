"""A Selection as the Query that computes it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from data_agent.planning.grammar.amounts import apart_from
from data_agent.planning.grammar.selection import Amount, Having, Running, Selection, Where
from data_agent.tables.dataset import ROW
from data_agent.tables.query.execution.comparison import BEFORE, CHANGE, GROWTH, RATIO
from data_agent.tables.query.spec import (
    Comparison,
    Condition,
    Contrast,
    Filter,
    Formula,
    Group,
    Measure,
    Query,
    Sort,
    Window,
)


def among(selection: Selection) -> Where:
    """The rows of the groups that a selection keeps."""
    if selection.groups[0].column == ROW and selection.order and selection.order.amount:
        name = str(selection.order.amount.column)
        order = replace(selection.order, amount=None, column=name)
        return Where.of(name, "in", among=lower(Selection(shown=(name,), where=selection.where, order=order)))
    ranks_by_growth = selection.order is not None and selection.order.suffix == "growth"
    running = selection.running if ranks_by_growth else ()
    shown = replace(selection, summary=None, running=running, verdict=None, exists=False)
    return Where.of(selection.groups[0].column, "in", among=lower(shown))


def lower(selection: Selection) -> Query:
    tested = [amount for having in selection.tests for amount in (having.amount, having.other) if amount]
    ranked = [selection.order.amount] if selection.order and selection.order.amount else []
    amounts, common = _laid_out([*tested, *ranked, *selection.amounts], selection)
    main = amounts[selection.amounts[0].key] if selection.amounts else next(iter(amounts.values()), None)
    groups = [*selection.groups, *selection.within] if not selection.lists_rows else []
    groups = [group.in_years_from(selection.year_start) for group in groups]
    outer = [group.label for group in selection.within]
    windows = [_window(each, main, groups) for each in selection.running if main]

    def test(having: Having) -> Condition:
        amount = amounts[having.amount.key] if having.amount else main
        other = amounts[having.other.key].label if having.other else None
        return having.test.model_copy(
            update={"column": (amount.label if amount else "") + having.suffix, "other_column": other}
        )

    sides = selection.sides
    derive = [
        *selection.derive,
        *(formula for amount in amounts.values() for formula in amount.derive),
        *(formula for where in (*selection.where, *sides) for formula in where.derive),
    ]
    clock, filters = (
        selection.clock,
        [*(item for where in selection.where for item in where.filters), *common],
    )
    return Query(
        time_zone=clock.zone if clock else None,
        times_are_utc=bool(clock and clock.times_are_utc),
        derive=_named_once(derive),
        filters=list({repr(item): item for item in filters}.values()),
        groups=groups,
        measures=list({m.label: m for amount in amounts.values() for m in amount.measures}.values()),
        compare=selection.periods and _in_its_years(selection.periods, selection.year_start),
        contrast=Contrast(
            first=[*sides[0].filters],
            second=[i for s in sides[1:] for i in s.filters],
            as_ratio=selection.as_ratio,
        )
        if sides
        else None,
        formulas=_named_once(amount.formula for amount in amounts.values() if amount.formula),
        windows=windows,
        having=[*map(test, selection.having)],
        **_ordering(selection, amounts, windows),
        per=outer,
        sample=selection.sample,
        summarize=[
            Measure(
                function=selection.summary,
                column=main.label if selection.summary != "count" and main else None,
            )
        ]
        if selection.summary
        else [],
        select=_shown(selection, list(amounts.values()), groups, windows),
        distinct=selection.distinct,
        pivot=selection.groups[-1].label if selection.pivot else None,
        exists=selection.exists,
        verdict=test(selection.verdict) if selection.verdict else None,
    )


def _in_its_years(periods: Comparison, year_start: int) -> Comparison:
    return periods.model_copy(update={"current": periods.current.in_years_from(year_start)})


def _named_once(formulas: Iterable[Formula]) -> list[Formula]:
    return list({formula.name: formula for formula in formulas}.values())


def _laid_out(wanted: list[Amount], selection: Selection) -> tuple[dict[str, Amount], list[Filter]]:
    """The amounts by key, with distinct labels; and what a lone measure asks of its rows, as a filter."""
    amounts: dict[str, Amount] = {}
    for amount in wanted:
        if amount.key not in amounts:
            amounts[amount.key] = apart_from(
                amount, [m for known in amounts.values() for m in known.measures]
            )
    if (
        len(amounts) != 1
        or wanted[0].formula
        or any(having.test.op in ("==", "<", "<=") for having in selection.having)
    ):
        return amounts, []
    measure = wanted[0].measures[0]
    bare = Amount((measure.model_copy(update={"where": [], "name": None}),), derive=wanted[0].derive)

    def is_known(item: Filter) -> bool:
        own = Where((item,))
        return any(
            w.key == own.key or (w.column == own.column and w.labels and set(w.labels) <= set(own.labels))
            for w in selection.where
        )

    return {wanted[0].key: bare}, [item for item in measure.where if not is_known(item)]


def _window(running: Running, amount: Amount, groups: list[Group]) -> Window:
    within = [group.label for group in groups[1:]] if running.within else []
    return Window(
        kind=running.kind,
        of=amount.label,
        year_on_year=running.year_on_year,
        within=within,
        size=running.size,
    )


def _ordering(selection: Selection, amounts: dict[str, Amount], windows: list[Window]) -> dict[str, Any]:
    order = selection.order
    if order is None:
        return {}
    key = amounts[order.amount.key].label + order.suffix if order.amount else str(order.column)
    if order.suffix == "growth":
        key = next(window.label for window in windows if window.kind == "growth")
    key = next((group.label for group in selection.groups if group.column == key and not order.amount), key)
    is_cut = bool(order.limit or order.share)
    return {
        "sort": [Sort(column=key, descending=order.descending)],
        "limit": order.limit,
        "limit_share": order.share,
        "place": order.is_place,
        "ties": is_cut and not order.is_place,
        "arrange": [Sort(column=key, descending=not order.descending)] * order.is_reversed,
    }


def _shown(
    selection: Selection, amounts: list[Amount], groups: list[Group], windows: list[Window]
) -> list[str]:
    """Each figure, after the one or two totals that it is made of."""
    if selection.lists_rows:
        return (
            list(dict.fromkeys([*selection.shown, *(group.column for group in selection.within)]))
            if selection.shown
            else []
        )
    if selection.summary or not (
        selection.periods or selection.sides or any(amount.formula for amount in amounts)
    ):
        return []
    suffixes = (
        [BEFORE, "", CHANGE, GROWTH, *[RATIO] * selection.as_ratio]
        if selection.periods or selection.sides
        else [""]
    )
    shows_parts = (
        len(amounts) == 1 and len(amounts[0].measures) <= 2 and len(suffixes) == 1 and not selection.pivot
    )
    parts = [measure.label for measure in amounts[0].measures] if shows_parts else []
    figures = [amount.label + suffix for amount in amounts for suffix in suffixes]
    return list(
        dict.fromkeys(
            [*(group.label for group in groups), *parts, *figures, *(window.label for window in windows)]
        )
    )
