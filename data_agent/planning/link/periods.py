"""A named month, day or quarter, and the year that it lies in."""

from datetime import date

import pandas as pd

from data_agent.language.date_names import month_number, quarter_number
from data_agent.tables.time.dates import floor, months_between
from data_agent.tables.time.periods import Period
from data_agent.tables.time.spans import written_span


def is_named_part(period: Period) -> bool:
    """Whether it is a part of a year, such as March or Q2, that does not say of which."""
    return bool(period.month or period.quarter)


def in_year(named: Period, year: int) -> Period | None:
    """A named month, day or quarter that starts in a given year; None for 30 February."""
    if named.quarter:
        return Period.of_months(year, named.first_month, 3, named.year_start)
    if not named.day:
        return Period.of_months(year, named.month or 1, 1)
    try:
        day = date(year, named.month or 1, named.day).isoformat()
    except ValueError:
        return None
    return Period(start=day, end=day)


def in_year_of(named: Period, other: Period) -> Period | None:
    """A named month, day or quarter in the year, fiscal or not, in which a fixed period starts."""
    month = max(named.year_start, other.year_start)
    named, first = named.in_years_from(month), floor(pd.Timestamp(str(other.start)), "year", month)
    return in_year(named, first.year + (named.first_month < month))


def months_of(period: Period) -> tuple[int | None, range]:
    """Its year if it has one, and its months. A day or a whole year has none."""
    if period.quarter:
        return None, range(3 * period.quarter - 2, 3 * period.quarter + 1)
    if period.month:
        return None, range(period.month, period.month + (not period.day))
    if not (period.start and period.end):
        return None, range(0)
    start, end = written_span(period.start).start, written_span(period.end).end
    count = months_between(start, end)
    is_whole = start.day == end.day == 1 and count < 12 and start.month + count <= 13
    return start.year, range(start.month, start.month + count * is_whole)


def month_named(label: object) -> int | None:
    """Of a cell such as "Nov", 11 or 十一月."""
    text = str(label).removesuffix(".0")
    return month_number(f"{text}月" if text.isdecimal() else text)


def quarter_named(label: object) -> int | None:
    """Of a cell such as "Q3", 3 or 第三季度."""
    text = str(label).removesuffix(".0")
    return quarter_number(f"q{text}" if text.isdecimal() else text)
