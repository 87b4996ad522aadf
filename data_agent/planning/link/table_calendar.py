"""The rules that need the table's own dates to say which March or which year is meant."""

from dataclasses import replace
from datetime import date, timedelta

import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.planning.link.date_words import is_whole_in
from data_agent.planning.link.periods import in_year, in_year_of, is_named_part, months_of
from data_agent.planning.link.spans import Match, Span
from data_agent.tables.dataset import Dataset
from data_agent.tables.profile import profile
from data_agent.tables.time.dates import floor
from data_agent.tables.time.fiscal import FiscalYear, YearName
from data_agent.tables.time.periods import Period
from data_agent.tables.time.spans import TimeSpan, written_span
from data_agent.tables.time.timeline import timeline

_BOUNDS = {">=": "since", "<=": "until"}  # "2015 or later"


class TableCalendar:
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
        year = self.whole_year(m["year"]) if is_named_part(m["named"].value) else None
        if year is None or ("comma" in m and not m["named"].value.day):
            return None
        period = in_year_of(m["named"].value, year)
        return m.make("period", period, "dated") if period else m.make("unknown", tag="date")

    def half_of(self, m: Match) -> Span | None:
        """ "The first half of March" is no half of a year."""
        if self.whole_year(m["period"]):
            return None
        if len(months_of(self.fixed(m["period"].value) or m["period"].value)[1]) != 1:
            return m.make("unknown", tag="date")
        m["part"] = replace(m["half"], tag="1-15" if m["half"].tag == "1" else "16-31")
        return self.part_of_month(m)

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
        if is_named_part(first) and second.start:
            year = int(second.start[:4])
            same_year = in_year(first, year)
            first = same_year if same_year and same_year.start <= second.start else in_year(first, year - 1)
        elif is_named_part(second) and first.start:
            year = int(first.start[:4])
            same_year = in_year(second, year)
            second = same_year if same_year and same_year.start >= first.start else in_year(second, year + 1)
        return first, second

    def range(self, m: Match) -> Span | None:
        if m["joint"].kind == "and" and "between" not in m:
            return None
        a, b = m["a"], m["b"]
        if is_named_part(a.value) and is_named_part(b.value):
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
        is_against = m["joint"].is_a("versus", "than")
        if is_against and first == second and first.unit and first.anchor != "this":
            second = second.model_copy(update={"back": first.back + first.count})  # "the previous 30 days"
        elif is_against and m["b"].tag == "year" and first.start and first.end and m["a"].tag != "year":
            second = _in_that_year(first, second)
        elif is_named_part(first) and m["b"].tag == "dated":
            first = in_year_of(first, second)
        elif is_named_part(second) and m["a"].tag == "dated":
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
        if not (is_a_day and m["n"].text.isascii() and is_whole_in(m["n"], range(1, 32)) and self.one_month):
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


def _in_that_year(part: Period, year: Period) -> Period:
    """In "Q1 2019 vs 2018", it is Q1 of 2018."""
    span = TimeSpan(written_span(str(part.start)).start, written_span(str(part.end)).end)
    years = int(str(year.start)[:4]) - span.start.year
    is_a_part = (span.end - span.start).days < 365 and year.year_start == 1
    return span.moved("year", years).as_period() if is_a_part and years else year
