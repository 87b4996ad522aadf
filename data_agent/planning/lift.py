"""A Query as the Selection that a follow-up can change."""

from collections.abc import Callable, Iterable

from data_agent.core.chart import ChartStyle
from data_agent.planning.grammar.selection import Amount, Having, Order, Running, Selection, Where
from data_agent.planning.link.zones import Clock
from data_agent.tables.formulas.expression import expression_columns, spelt_out
from data_agent.tables.query.conditions import tested_columns
from data_agent.tables.query.execution.caveats import year_starts
from data_agent.tables.query.execution.comparison import CHANGE, GROWTH, RATIO
from data_agent.tables.query.spec import (
    Condition,
    Filter,
    Formula,
    Group,
    Query,
)
from data_agent.tables.wording.render import figures_of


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
