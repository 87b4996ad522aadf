"""Join numbers, months and words such as "last" into periods. The rules are the same in both languages."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.language.text import HAN
from data_agent.planning.link.calendars import fiscal_year_of
from data_agent.planning.link.lexicon import operations
from data_agent.planning.link.spans import Build, Match, Span, rewrite
from data_agent.planning.link.weeks import Weeks
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile
from data_agent.tables.time.dates import floor, months_between
from data_agent.tables.time.fiscal import FiscalYear, YearName
from data_agent.tables.time.periods import Period
from data_agent.tables.time.spans import written_span
from data_agent.tables.time.timeline import timeline

_YEARS = range(1700, 2200)
_BOUNDS = {">=": "since", "<=": "until"}  # "2015 or later"
_MOST_UNITS = 1000
_UNIT_SIZES = {"day": ("days", 1), "week": ("days", 7), "month": ("months", 1), "quarter": ("months", 3)}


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


def month_named(label: object) -> int | None:
    """Of a cell such as "Nov", 11 or "11月"."""
    text = str(label).lower().removesuffix("月").removesuffix(".0")
    if text.isdecimal():
        return int(text) if 1 <= int(text) <= 12 else None
    return next((word.value.month for word in operations().get(text, ()) if word.kind == "period"), None)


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


def date_span(text: str) -> Span | None:
    year, month, day = [*map(int, re.split(r"[-/.]", text)), None][:3]
    valid = year in _YEARS and month in range(1, 13) and (day is None or day in range(1, 32))
    period = in_year(Period(month=month, day=day), year or 0) if valid else None
    return Span("period", value=period) if period else None


def _is_named(period: Period) -> bool:
    return bool(period.month or period.quarter)


def _whole(span: Span, within: range) -> bool:
    return span.tag in ("", "ordinal", "count") and isinstance(span.value, int) and span.value in within


def _touching(m: Match) -> bool:
    return all(span.kind not in ("in", "is", "has") for span in m.covered)


def _year(m: Match) -> Span | None:
    number = m["n"]
    if not _whole(number, _YEARS) or len(number.text) != 4 or number.tag or not _touching(m):
        return None
    if m.follows("money") or m.precedes("money") or ("unit" in m and not HAN.match(m["unit"].text)):
        return None
    return m.make("period", Period.of_months(number.value, 1, 12), "year", other=number)


def _decade(m: Match) -> Span | None:
    """ "The 1990s"."""
    first = m["n"].value
    is_one = (
        _whole(m["n"], _YEARS)
        and first % 10 == 0
        and m["s"].text in ("s", "年代")
        and m["s"].start == m["n"].end
    )
    return m.make("period", Period.of_months(first, 1, 120)) if is_one else None


def _chinese_month(m: Match) -> Span | None:
    counted = m["n"].tag or (len(m["unit"].text) > 1 and m["unit"].text[0] == "个")
    if not HAN.match(m["unit"].text) or counted or not _whole(m["n"], range(1, 13)):
        return None
    return m.make("period", Period(month=m["n"].value))


def _day(m: Match) -> Span | None:
    month = m["month"].value
    if not month.month or month.day or not _whole(m["n"], range(1, 32)) or not _touching(m):
        return None
    is_next = bool(m.before) and m.before[0].is_a("top", "compare")  # "over 5 May" may be a bound
    is_a_bound = is_next and m.covered[0].kind == "number"
    if is_a_bound or m.precedes("unit.month"):
        return None
    return m.make("period", Period(month=month.month, day=m["n"].value))


def _later_that_month(m: Match) -> list[Span] | None:
    """1月1号到7号, "March 1 to 7"."""
    first = m["a"].value
    if not first.day or not _whole(m["n"], range(first.day, 32)) or m.precedes("period", "unit.month"):
        return None
    last = replace(m["n"], kind="period", value=Period(month=first.month, day=m["n"].value), other=None)
    return [m["a"], m["joint"], replace(last, end=m.covered[-1].end)]


def _earlier_that_month(m: Match) -> list[Span] | None:
    """ "10 to 20 January"."""
    last = m["b"].value
    if not last.day or not _whole(m["n"], range(1, last.day)):
        return None
    first = replace(m["n"], kind="period", value=Period(month=last.month, day=m["n"].value), other=None)
    return [first, m["joint"], m["b"]]


def _slashed(m: Match) -> Span | None:
    """3/4/2024 could be March or April, so it is left for the user to spell out."""
    first, second = m["a"].value, m["b"].value
    if not _whole(m["a"], range(1, 32)) or not _whole(m["b"], range(1, 32)) or min(first, second) > 12:
        return None
    period = in_year(Period(month=min(first, second), day=max(first, second)), int(m["year"].value.start[:4]))
    clear = period and (first == second or max(first, second) > 12)
    return m.make("period", period) if clear else m.make("unknown", tag="date")


def _relative(m: Match) -> Span | None:
    if ("n" in m and m["n"].tag != "months" and not _whole(m["n"], range(1, _MOST_UNITS))) or not _touching(
        m
    ):
        return None
    count, word = m["n"].value if "n" in m else 1, m["word"]
    unit = m["unit"].tag if "unit" in m else "month"
    if unit == "decade" or ("unit" not in m and m["n"].tag != "months"):
        return None
    if word.is_a("relative.this", "most.high"):
        fits = count == 1 and (word.kind == "relative" or word.value == "recency")
        return m.make("period", _counted(m, Period(unit=unit, anchor="this"))) if fits else None
    trailing = word.is_a("relative.trailing") or ("n" in m and unit in ("day", "hour", "minute"))
    period = Period(unit=unit, anchor="trailing" if trailing else "last", count=count)
    return m.make("period", _counted(m, period))


def _counted(m: Match, period: Period) -> Period:
    """In the years that its unit names. "The past 2 fiscal years" are whole ones."""
    year = m["unit"].value if "unit" in m else None
    if not isinstance(year, FiscalYear):
        return period
    anchor = "this" if period.anchor == "this" else "last"
    return period.model_copy(update={"anchor": anchor, "year_start": year.first_month})


def _ago(m: Match) -> Span | None:
    if not _whole(m["n"], range(1, 200)) or m["unit"].tag == "decade":
        return None
    return m.make("period", _counted(m, Period(unit=m["unit"].tag, anchor="this", back=m["n"].value)))


def _to_date(m: Match) -> Span:
    period = m["period"].value
    if period.unit and period.count == 1:
        return m.make("period", period.model_copy(update={"to_date": True}))
    return m.make("period", Period(start=period.start) if period.start else period)


class _Calendar:
    """The rules that need the table's own dates to say which March or which year is meant."""

    def __init__(self, dataset: Dataset | None, year_start: int) -> None:
        self.year_start = year_start
        date = dataset and dataset.card.date
        is_dated = dataset and date and dataset.column(date).type == "datetime"
        self.dataset, self.date = dataset, date if is_dated else None

    @property
    def one_month(self) -> int | None:
        """The month that all of the table's dates lie in, if they do."""
        if not (self.dataset and self.date and (facts := profile(self.dataset)[self.date]).present):
            return None
        return facts.min.month if floor(facts.min, "month") == floor(facts.max, "month") else None

    def fixed(self, period: Period) -> Period | None:
        if period.start or period.end:
            return period
        try:
            span = timeline(self.dataset, self.date).resolve(period) if self.dataset and self.date else None
        except DataAgentError:
            return None
        if span is None or span.start != span.start.normalize() or span.end != span.end.normalize():
            return span.as_period() if span else None
        start, after = (time.date().isoformat() for time in (span.start, span.end))
        return Period(start=start, end=_shifted(after, -1), year_start=period.year_start)

    def in_its_years(self, m: Match) -> Span | None:
        """Where a request speaks of fiscal years, "Q2" and "last year" are fiscal too."""
        word = m.covered[0]
        is_moved = word.kind == "period" and self.year_start != 1
        return replace(word, value=word.value.in_years_from(self.year_start)) if is_moved else None

    def whole_year(self, span: Span) -> Period | None:
        is_one = span.tag == "year" or (span.value.unit == "year" and span.value.count == 1)
        return self.fixed(span.value) if is_one else None

    def year_of(self, span: Span) -> int | None:
        fixed = self.whole_year(span)
        return int(fixed.start[:4]) if fixed and fixed.start else None

    def dated(self, m: Match) -> Span | None:
        year = self.whole_year(m["year"]) if _is_named(m["named"].value) else None
        if year is None or ("comma" in m and not m["named"].value.day):
            return None
        period = in_year_of(m["named"].value, year)
        return m.make("period", period, "dated") if period else m.make("unknown", tag="date")

    def half(self, m: Match) -> Span | None:
        opening = Period(quarter=1 if m["half"].tag == "1" else 3, year_start=self.year_start)
        if "year" in m:
            year = self.whole_year(m["year"])
            first = year and in_year_of(opening, year)
        elif beside := self._dated_beside(m):  # "the first half of 2024 against the second half"
            first = in_year_of(opening, beside)
        else:
            first = self.fixed(opening)
        start = date.fromisoformat(first.start) if first and first.start else None
        return (
            m.make("period", Period.of_months(start.year, start.month, 6, self.year_start)) if start else None
        )

    @staticmethod
    def _dated_beside(m: Match) -> Period | None:
        periods = (span.value for span in (*m.before[::-1], *m.after) if span.kind == "period")
        return next((period for period in periods if period.start and period.end), None)

    def as_remarked(self, m: Match) -> Span | None:
        """In "2024, our year starts in April", 2024 is a fiscal year."""
        remarks = (span.value for span in (*m.before, *m.after) if span.kind == "filler")
        year = next((value for value in remarks if isinstance(value, FiscalYear)), None)
        if year is None or m["year"].value.year_start != 1:
            return None
        return replace(m["year"], value=year.named(YearName(int(m["year"].value.start[:4]))))

    def sharing_year(self, a: Span, b: Span) -> tuple[Period | None, Period | None]:
        """ "January to March 2024" is all in 2024."""
        first, second = a.value, b.value
        if _is_named(first) and second.start:
            year = int(second.start[:4])
            same_year = in_year(first, year)
            first = same_year if same_year and same_year.start <= second.start else in_year(first, year - 1)
        elif _is_named(second) and first.start:
            year = int(first.start[:4])
            same_year = in_year(second, year)
            second = same_year if same_year and same_year.start >= first.start else in_year(second, year + 1)
        return first, second

    def range(self, m: Match) -> Span | None:
        if m["joint"].kind == "and" and "between" not in m:
            return None
        a, b = m["a"], m["b"]
        if _is_named(a.value) and _is_named(b.value):
            b = replace(b, value=self.fixed(b.value) or b.value)
        ends = self.sharing_year(a, b)
        first, last = (self.fixed(end) if end else None for end in ends)
        if not first or not last or not first.start or not last.start:
            return None
        if first.start > last.start:
            first, last, ends = last, first, ends[::-1]
        whole = Period(start=first.start, end=last.end, year_start=first.year_start)
        # Its other meaning is the two ends, which "growth from 2023 to 2024" compares.
        years = "years" if a.tag == b.tag == "year" else ""
        return m.make("period", whole, years, other=m.make("ends", ends))

    def pair(self, m: Match) -> list[Span] | None:
        first, second = m["a"].value, m["b"].value
        if _is_named(first) and m["b"].tag == "dated":
            first = in_year_of(first, second)
        elif _is_named(second) and m["a"].tag == "dated":
            second = in_year_of(second, first)
        if not first or not second:
            return None
        return [replace(m["a"], value=first), m["joint"], replace(m["b"], value=second)]

    def both_edges(self, m: Match) -> Span | None:
        """ "after 2020 and before 2023"."""
        ends = (m["a"].value, m["b"].value)
        starts, stops = (
            [p.start for p in ends if p.start and not p.end],
            [p.end for p in ends if p.end and not p.start],
        )
        return (
            m.make("period", Period(start=starts[0], end=stops[0]))
            if starts and stops and starts[0] <= stops[0]
            else None
        )

    def edge(self, m: Match) -> Span | None:
        period, side = self.fixed(m["period"].value), _BOUNDS.get(m["edge"].tag, m["edge"].tag)
        if not period or not period.start or not period.end:
            return None
        if side not in ("since", "until", "before", "after"):
            return None
        if side in ("since", "until"):
            return m.make("period", Period(start=period.start) if side == "since" else Period(end=period.end))
        if side == "before":
            return m.make("period", Period(end=_shifted(period.start, -1)))
        return m.make("period", Period(start=_shifted(period.end, 1)))

    def black_friday(self, m: Match) -> Span | None:
        """The day after November's fourth Thursday, in the year named or else the latest."""
        latest = self.fixed(Period(month=11, day=29))
        year = self.year_of(m["year"]) if "year" in m else latest and int(str(latest.start)[:4])
        if not year:
            return None
        day = 23 + (4 - date(year, 11, 23).weekday()) % 7
        return m.make("period", in_year(Period(month=11, day=day), year))

    def part_of(self, m: Match) -> Span | None:
        """As in "the first 3 months of 2025" and 2月最后一周."""
        whole, count = self.fixed(m["period"].value), m["n"].value if "n" in m else 1
        size = _UNIT_SIZES.get(m["unit"].tag)
        if (
            not whole
            or not size
            or len(f"{whole.start}{whole.end}") != 20
            or count not in range(1, _MOST_UNITS)
        ):
            return None
        start, after = pd.Timestamp(whole.start), pd.Timestamp(_shifted(str(whole.end), 1))
        length = pd.DateOffset(**{size[0]: size[1] * count})
        start, after = (
            (max(start, after - length), after)
            if m["end"].tag == "last"
            else (start, min(after, start + length))
        )
        return m.make(
            "period", Period(start=start.date().isoformat(), end=_shifted(after.date().isoformat(), -1))
        )

    def chinese_part_of(self, m: Match) -> Span | None:
        return self.part_of(m) if HAN.match(m["end"].text) else None

    def part_of_month(self, m: Match) -> Span | None:
        """2月上旬. With no month, that of the latest day in the table."""
        month = self.fixed(m["period"].value if "period" in m else Period(unit="month", anchor="this"))
        if not month or not month.start:
            return None
        start, (first, last) = pd.Timestamp(month.start), map(int, m["part"].tag.split("-"))
        days = (start.replace(day=min(day, start.days_in_month)).date().isoformat() for day in (first, last))
        return m.make("period", Period(start=next(days), end=next(days)))

    def day_of_its_month(self, m: Match) -> Span | None:
        """ "On the 24th", in a table of one month."""
        is_a_day = m.follows("in", "edge") and not m.precedes(
            "most", "top", "function", "unit", "column", "table"
        )
        if not (is_a_day and m["n"].text.isascii() and _whole(m["n"], range(1, 32)) and self.one_month):
            return None
        return m.make("period", Period(month=self.one_month, day=m["n"].value))

    def week_of(self, m: Match) -> Span | None:
        day = self.fixed(m["period"].value)
        if not day or not day.start or day.start != day.end:
            return None
        monday = _shifted(day.start, -date.fromisoformat(day.start[:10]).weekday())
        return m.make("period", Period(start=monday, end=_shifted(monday, 6)))


def _shifted(day: str, days: int) -> str:
    # An end given as a time is already excluded, so it needs no step.
    return (date.fromisoformat(day) + timedelta(days)).isoformat() if len(day) == 10 else day


def join_periods(spans: list[Span], dataset: Dataset | None) -> None:
    year = fiscal_year_of(spans)
    calendar = _Calendar(dataset, year.first_month if year else 1)
    rules: list[tuple[str, Build]] = [
        ("period:period", calendar.in_its_years),
        ("n:number s:filler|unit.decade", _decade),
        ("n:number unit:unit.year?", _year),
        ("a:number operator./|dash b:number operator./|dash year:period.year", _slashed),
        ("n:number unit:unit.month", _chinese_month),
        ("month:period n:number unit.day?", _day),
        ("n:number month:period", _day),
        ("a:period joint:to|dash n:number unit.day?", _later_that_month),
        ("n:number joint:to|dash|and b:period", _earlier_that_month),
        ("named:period year:period.year", calendar.dated),
        ("period:period? part:part_of_month", calendar.part_of_month),
        ("n:number.ordinal", calendar.day_of_its_month),
        ("end:place n:number? unit:unit of|in period:period", calendar.part_of),
        ("period:period end:place|top.high n:number? unit:unit", calendar.chinese_part_of),
        ("word:relative|place.last|most.high n:number? unit:unit", _relative),
        ("word:relative n:number.months", _relative),
        ("n:number unit:unit ago", _ago),
        ("period:period", calendar.in_its_years),
        *Weeks(spans, calendar.year_of, calendar.fixed).rules(),
        ("year:period named:period", calendar.dated),
        ("named:period comma:comma? year:period", calendar.dated),
        ("year:period half:half", calendar.half),
        ("half:half year:period?", calendar.half),
        ("year:period.year", calendar.as_remarked),
        ("year:period black_friday", calendar.black_friday),
        ("black_friday year:period?", calendar.black_friday),
        ("unit.week period:period", calendar.week_of),
        ("period:period again.same? unit.week", calendar.week_of),
        ("period:period to_date", _to_date),
        ("to_date period:period", _to_date),
        ("between:between? a:period joint:to|dash|and|edge.until b:period", calendar.range),
        ("a:period joint:and|or|comma|versus|than b:period", calendar.pair),
        ("edge:edge period:period", calendar.edge),
        ("in.from? period:period edge:since|bound", calendar.edge),
        ("a:period comma? and? b:period", calendar.both_edges),
    ]
    for pattern, build in rules:
        rewrite(spans, pattern, build)
