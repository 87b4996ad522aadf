"""A Selection as the Query that computes it, and a Query as the Selection that a follow-up can change."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from data_agent.core.chart import ChartStyle
from data_agent.planning.grammar.amounts import apart_from
from data_agent.planning.grammar.selection import Amount, Having, Order, Running, Selection, Where
from data_agent.planning.link.zones import Clock
from data_agent.tables.dataset import ROW
from data_agent.tables.formulas.expression import expression_columns, spelt_out
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.execution.caveats import year_starts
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
from data_agent.tables.wording.render import figures_of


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
    tests = [*selection.having, *filter(None, [selection.verdict])]
    tested = [amount for having in tests for amount in (having.amount, having.other) if amount]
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


def lift(query: Query, chart: ChartStyle, recalled: Callable[[Amount], Amount] = lambda a: a) -> Selection:
    """What a Query has that a Selection cannot hold, such as a second sort, is left behind."""
    amounts = {label: recalled(_amount(query, label)) for label in figures_of(query)}
    tested = set(tested_columns(query.having)) - {sort.column for sort in query.sort}
    contrast = query.contrast

    def where(filters: list[Filter]) -> Where:
        return Where(tuple(filters), _formulas_for(query, tested_columns(filters)))

    def figure(label: str) -> tuple[Amount | None, str]:
        suffix = next((s for s in (CHANGE, GROWTH, RATIO) if label.endswith(s) and label not in amounts), "")
        return amounts.get(label.removesuffix(suffix)), suffix

    def having(test: Condition) -> Having:
        amount, suffix = figure(test.column)
        return Having(amount, test, amounts.get(test.other_column or ""), suffix)

    order = None
    if query.sort:
        (amount, suffix), first = figure(query.sort[0].column), query.sort[0]
        if any(window.label == first.column and window.kind == "growth" for window in query.windows):
            amount, suffix = next(iter(amounts.values())), "growth"
        order = Order(
            first.descending,
            amount,
            None if amount else first.column,
            suffix,
            query.limit,
            query.limit_share,
            query.place,
            bool(query.arrange),
        )
    return Selection(
        amounts=tuple(
            a for label, a in amounts.items() if label not in tested or len(tested) >= len(amounts)
        ),
        shown=() if query.measures else tuple(query.select),
        derive=_formulas_for(query, [*query.select, *(sort.column for sort in query.sort)])
        if not query.measures
        else (),
        groups=tuple(group for group in query.groups if group.label not in query.per),
        within=tuple(group for group in query.groups if group.label in query.per)
        if query.groups
        else tuple(Group(column=name) for name in query.per),
        where=tuple(where([item]) for item in query.filters),
        having=tuple(having(test) for test in query.having if isinstance(test, Condition)),
        periods=query.compare,
        sides=tuple(where(side) for side in (contrast.first, contrast.second) if side) if contrast else (),
        as_ratio=bool(contrast and contrast.as_ratio),
        verdict=having(query.verdict) if query.verdict else None,
        order=order,
        summary=query.summarize[0].function if query.summarize else None,
        running=tuple(Running(w.kind, w.year_on_year, w.size, bool(w.within)) for w in query.windows),
        sample=query.sample,
        pivot=bool(query.pivot),
        distinct=query.distinct,
        exists=query.exists,
        chart=chart,
        draws=chart.kind is not None,
        year_start=max(year_starts(query), default=1),
        clock=Clock(query.time_zone, query.times_are_utc) if query.time_zone else None,
    )


def _amount(query: Query, label: str) -> Amount:
    formula = _over_measures(query, label)
    labels = expression_columns(formula.expression) if formula else [label]
    measures = tuple(measure for measure in query.measures if measure.label in labels) or tuple(
        query.measures
    )
    names = [
        name for measure in measures for name in (measure.column, *tested_columns(measure.where)) if name
    ]
    return Amount(measures, formula, _formulas_for(query, names))


def _over_measures(query: Query, name: str) -> Formula | None:
    """The query's formula of that name, with the earlier ones that it uses written into it."""
    earlier: dict[str, str] = {}
    for formula in query.formulas:
        expression = spelt_out(formula.expression, earlier)
        if formula.name == name:
            return formula.model_copy(update={"expression": expression})
        earlier[formula.name] = f"({expression})"
    return None


def _formulas_for(query: Query, names: Iterable[str]) -> tuple[Formula, ...]:
    """The row formulas that make these columns, in the query's order."""
    needed, found = set(names), []
    for formula in reversed(query.derive):
        if formula.name in needed:
            found.append(formula)
            needed |= set(expression_columns(formula.expression))
    return tuple(found[::-1])
