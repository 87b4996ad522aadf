"""The stage that gives a reading's periods and time groups a date column."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from data_agent.analysis.timeseries.series import choose_grain
from data_agent.planning.grammar.chart import Edge
from data_agent.planning.grammar.draft import Draft, distinct_groups, once_each
from data_agent.planning.grammar.selection import UNDATED, Where
from data_agent.planning.grammar.table import TableFacts
from data_agent.planning.link.calendars import clock_of, fiscal_year_of
from data_agent.planning.link.periods import in_year_of, is_named_part, months_of
from data_agent.tables.query.conditions import tests_in
from data_agent.tables.query.spec import Condition, Group
from data_agent.tables.time.dates import floor
from data_agent.tables.time.periods import Period
from data_agent.tables.time.spans import written_span
from data_agent.tables.time.timeline import timeline
from data_agent.tables.time.zones import has_times

_MOST_DATES = 3


def choose_date(draft: Draft) -> Iterator[Draft]:
    """Give every period and every time group a date column."""
    draft = _in_its_calendar(draft)
    selection, table = draft.selection, draft.chart.table
    roles = draft.pending("part", "side", "whole", "per", "counted", "ends", "nested")
    wheres = [*selection.where, *(part.value for part in roles if isinstance(part.value, Where))]
    groups = [
        *selection.groups,
        *selection.within,
        *(part.value for part in roles if isinstance(part.value, Group)),
    ]
    undated = any(test.column == UNDATED for where in wheres for test in tests_in(where.filters))
    undated = undated or any(group.column == UNDATED for group in groups) or bool(draft.pending("ends"))
    if not (undated or draft.cues("growth", "prior", "window", "average")):
        is_by_date = any(table.is_date(group.column) for group in groups)
        yield from filter(None, [_dated_if_possible(draft, table.date or "") if is_by_date else draft])
        return
    options = _dates(draft)
    for date, (source, prior) in list(options.items())[:_MOST_DATES]:
        if dated := _dated_if_possible(draft, date):
            is_main = date in (table.date, table.year if not table.date else None)
            yield dated.but(
                f"date:{source}", f"date:{source}:{is_main}", prior=prior, using=draft.pending("date")
            )
    if not options and not undated:
        yield draft


def _in_its_calendar(draft: Draft) -> Draft:
    """The first month and the time zone that the request states, or else those of the one it follows."""
    words, earlier = draft.chart.context.words, draft.follows or draft.selection
    year, clock = fiscal_year_of(words), clock_of(words) or earlier.clock
    year_start = year.first_month if year else earlier.year_start
    is_same = (year_start, clock) == (draft.selection.year_start, draft.selection.clock)
    return draft if is_same else draft.but(year_start=year_start, clock=clock)


def _dates(draft: Draft) -> dict[str, tuple[str, float]]:
    """The likeliest first, each with where the idea came from."""
    table, selection = draft.chart.table, draft.selection
    timed = [
        part
        for part in draft.parts
        if part.tag in ("period", "periods", "unit", "every", "time", "days") and part.kind != "mention"
    ]
    at = timed[0].start if timed else 0
    hints = [
        (part, part.value if part.kind == "date" else part.value.date)
        for part in draft.parts
        if part.kind == "date" or isinstance(part.value, Where)
    ]
    hints = sorted(
        ((part, date) for part, date in hints if date),
        key=lambda hint: min(abs(hint[0].end - at), abs(hint[0].start - at)),
    )
    named = [group.column for group in selection.groups if table.is_date(group.column)]
    earlier = [
        test.column
        for where in (draft.follows.where if draft.follows else ())
        for test in tests_in(where.filters)
        if test.period
    ]
    earlier += [group.column for group in (draft.follows.groups if draft.follows else ()) if group.grain]
    earlier += [where.date for where in selection.where if where.date]
    sources = [
        *((date, "grouped", 0.0) for date in named),
        *(
            (date, f"{part.kind}:{part.tag}", -0.8 * bool(order) - 1.2 * (part.kind == "part"))
            for order, (part, date) in enumerate(hints)
        ),
        *((date, "earlier", 0.0) for date in earlier),
        *((amount.date, "amount", -0.2) for amount in selection.amounts),
        *((date, "named in passing", -0.9) for date in _named_in_passing(draft)),
    ]
    is_hinted = any(date for date, _, _ in sources)
    sources += [
        (table.date or table.year, f"main:{is_hinted}", -1.2 * is_hinted),
        *((date, "other", -3.5) for date in (*table.dates, *table.years)),
    ]
    options: dict[str, tuple[str, float]] = {}
    for date, source, prior in sources:
        if date and (table.is_date(date) or date in table.years):
            options.setdefault(date, (source, prior))
    return options


def _named_in_passing(draft: Draft) -> list[str]:
    """The "Close Date" of "closed won deals", whatever else those words do."""
    table, edges = draft.chart.table, sorted(draft.chart.of("column", "dated"), key=lambda edge: -edge.score)
    rows = [edge for edge in draft.chart.of("table") if edge.head.how == "written"]
    named = (edge for edge in edges if edge.tag != "implied" and not _lies_within(edge, rows))
    dates = (edge.value if edge.kind == "dated" else edge.value.column for edge in named)
    said_of = (edge.head.text for edge in rows if draft.chart.context.before(edge.start, 2).is_a("unit"))
    own = (
        date for noun in said_of for date in table.dates if noun.lower() in date.lower()
    )  # "month of flight"
    return [date for date in (*own, *dates) if table.is_date(date or "")][:1] if len(table.dates) > 1 else []


def _lies_within(edge: Edge, others: list[Edge]) -> bool:
    """The rows' own name is in many headers, and picks none of them."""
    return any(other.start <= edge.start and edge.end <= other.end for other in others)


class _NoSuchTime(Exception):
    """A column of years has no March."""


def _dated_if_possible(draft: Draft, date: str) -> Draft | None:
    try:
        return _dated(draft, date)
    except _NoSuchTime:
        return None


def _dated(draft: Draft, date: str) -> Draft:
    table, selection, year = draft.chart.table, draft.selection, _year_in_question(draft)
    outside: list[bool] = []
    # The busiest hour of a shop is a time of day, and that of a meter one hour of one day.
    is_any_day = "rank" in draft.signs and not table.card.is_summary

    def test_on(test: Condition) -> Condition:
        if test.column != UNDATED:
            return test
        period = test.period and test.period.in_years_from(selection.year_start)
        if period and year and is_named_part(period):
            period = in_year_of(period, year) or period
        is_left_out = test.negate and draft.chart.context.has("not.exclude") and selection.year_start == 1
        is_left_out = is_left_out and sum(word.kind == "period" for word in draft.chart.context.asking) == 1
        if period and is_left_out and is_named_part(period) and (months := months_of(period)[1]):
            every_year = Condition(column=UNDATED, op="in", values=[*months], part="month", negate=True)
            return _on_date(table, date, every_year)
        outside.append(period is not None and _lies_outside(table, date, period))
        return (
            during(table, date, period).model_copy(update={"negate": test.negate})
            if period
            else _on_date(table, date, test)
        )

    def group_on(group: Group) -> Group:
        name = group.column or date
        if table.is_date(name):
            if "hour" in (group.part, group.grain) and not has_times(table.dataset, name):
                return _refuse()
            if group.grain == "hour" and is_any_day:
                return Group(column=name, part="hour")
            grain = group.grain or (None if group.part else choose_grain(table.dataset, name))
            # Weeks that the table itself is kept in go by its own dates, whichever day they end on.
            is_own = grain == "week" == timeline(table.dataset, name).grain
            dated = Group(column=name, grain=None if is_own else grain, part=group.part)
            return _refuse() if group.width else dated.in_years_from(selection.year_start)
        return (
            group
            if group.column
            else Group(column=name, width=group.width)
            if group.grain in (None, "year") and not group.part and selection.year_start == 1
            else _refuse()
        )

    def part_on(part: Edge) -> Edge:
        value = part.value
        if part.kind == "ends":
            return replace(
                part, value=[Where.of(UNDATED, "during", period=end).changed(test_on) for end in value]
            )
        return replace(
            part,
            value=value.changed(test_on)
            if isinstance(value, Where)
            else group_on(value)
            if isinstance(value, Group)
            else value,
        )

    timeless = ("cue", "limit", "unit", "date", "key")
    unused = tuple(part if part.kind in timeless else part_on(part) for part in draft.unused)
    where = _without_wider(tuple(each.changed(test_on) for each in selection.where))
    groups, within = (distinct_groups(map(group_on, each)) for each in (selection.groups, selection.within))
    dated = replace(draft, unused=unused).but(where=where, groups=groups, within=within)
    return replace(dated.but("period outside the data", prior=-3) if any(outside) else dated, date=date)


def _refuse() -> Any:
    raise _NoSuchTime


def _on_date(table: TableFacts, date: str, test: Condition) -> Condition:
    fits = table.is_date(date) and (test.part != "hour" or has_times(table.dataset, date))
    return test.model_copy(update={"column": date}) if fits else _refuse()


def _year_in_question(draft: Draft) -> Period | None:
    """A period within one year: after "November 2011", "October" is in 2011 too."""
    own = [part.value for part in draft.parts if isinstance(part.value, Where)]
    periods = [
        period
        for where in (*own, *(draft.follows.where if draft.follows else ()))
        for period in where.periods
    ]
    return next(filter(_is_within_a_year, periods), None)


def _is_within_a_year(period: Period) -> bool:
    ends = [written_span(end).start for end in (period.start, period.end) if end]
    return len(ends) == 2 and len({floor(end, "year", period.year_start) for end in ends}) == 1


def _without_wider(wheres: tuple[Where, ...]) -> tuple[Where, ...]:
    """Neither "2019" nor "has a date" adds anything to "March 2019"."""

    def holds(outer: Where, inner: Where) -> bool:
        if outer.test and outer.test.op == "missing" and outer.test.negate:
            return outer.column == inner.column and bool(inner.periods)
        if (
            outer is inner
            or outer.column != inner.column
            or len(outer.periods) != 1
            or len(inner.periods) != 1
        ):
            return False
        wide, narrow = outer.periods[0], inner.periods[0]
        return bool(
            wide.start
            and wide.end
            and narrow.start
            and narrow.end
            and wide != narrow
            and wide.start <= narrow.start
            and narrow.end <= wide.end
        )

    return once_each(outer for outer in wheres if not any(holds(outer, inner) for inner in wheres))


def _lies_outside(table: TableFacts, date: str, period: Period) -> bool:
    if not table.is_date(date):
        return bool(
            period.start
            and period.end
            and table.facts[date].max > 100
            and not (
                period.start[:4] <= str(table.facts[date].max)
                and period.end[:4] >= str(table.facts[date].min)
            )
        )
    line = timeline(table.dataset, date)
    is_finer = line.grain in ("quarter", "year") and len(months_of(period)[1]) == 1  # June, among quarters
    return is_finer or bool(
        (period.start and period.start > line.extent.end.isoformat())
        or (period.end and period.end < line.extent.start.date().isoformat())
    )


def during(table: TableFacts, name: str, period: Period) -> Condition:
    """Whole years in a column of years are plain numbers, which may have two digits."""
    if table.is_date(name) or (period.unit == "year" and not period.to_date and period.year_start == 1):
        return Condition(column=name, op="during", period=period)
    is_fixed = bool(period.start or period.end)
    if not (
        is_fixed
        and (period.start or "-01-01").endswith("-01-01")
        and (period.end or "-12-31").endswith("-12-31")
    ):
        raise _NoSuchTime
    skipped = 2 if (table.facts[name].max or 0) < 100 else 0
    first, last = (int(end[skipped:4]) if end else None for end in (period.start, period.end))
    if first is None or last is None:
        return Condition(
            column=name, op="<=" if first is None else ">=", value=last if first is None else first
        )
    return (
        Condition(column=name, value=first)
        if first == last
        else Condition(column=name, op="between", values=[first, last])
    )
