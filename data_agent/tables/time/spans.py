"""A TimeSpan: a period resolved to real times."""

import re
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.language import Language
from data_agent.language.formats import format_period, format_range
from data_agent.tables.time.dates import floor, months_between, shift
from data_agent.tables.time.fiscal import name_fiscal
from data_agent.tables.time.periods import FISCAL_GRAINS, Grain, Period

_ISO_PRECISION: dict[int, Grain] = {4: "year", 7: "month", 10: "day"}


@dataclass(frozen=True)
class TimeSpan:
    start: pd.Timestamp
    end: pd.Timestamp  # excluded
    partial: bool = False  # the data covers only some of it, or it was cut to match one that is
    year_start: int = field(default=1, compare=False)  # of the years that it is named in

    @property
    def whole_days(self) -> bool:
        return self.start == self.start.normalize() and self.end == self.end.normalize()

    @property
    def unit(self) -> Grain | None:
        """The calendar unit that it is exactly one of."""
        units: tuple[Grain, ...] = ("year", "quarter", "month", "day")
        return None if self.fiscal_unit else next((unit for unit in units if self.is_one(unit)), None)

    @property
    def fiscal_unit(self) -> Grain | None:
        units = FISCAL_GRAINS if self.year_start != 1 else ()
        return next((unit for unit in units if self.is_one(unit, self.year_start)), None)

    def is_one(self, unit: Grain, year_start: int = 1) -> bool:
        return floor(self.start, unit, year_start) == self.start and shift(self.start, unit, 1) == self.end

    def holds(self, times: pd.Index) -> np.ndarray:
        return (times >= self.start) & (times < self.end)

    def moved(self, grain: Grain, count: int) -> "TimeSpan":
        # Within a month it is the last day that moves: up to 30 March is up to 28 February, and not the 27th.
        step = pd.Timedelta(days=int(self.end.day != 1 and self.end == self.end.normalize()))
        end = shift(self.end - step, grain, count) + step
        return TimeSpan(shift(self.start, grain, count), end, year_start=self.year_start)

    def before(self) -> "TimeSpan":
        """The span of the same length that ends where this one starts."""
        if floor(self.start, "month") == self.start and floor(self.end, "month") == self.end:
            return self.moved("month", -months_between(self.start, self.end))
        return TimeSpan(self.start - (self.end - self.start), self.start)

    def dates(self, language: Language) -> str:
        """Its first and last day: "1 Jul 2025 to 30 Sep 2025"."""
        last = self.end - pd.Timedelta(days=1) if self.whole_days else self.end
        start, end = (format_period(time, None, language) for time in (self.start, last))
        return format_range(start, end, language)

    def describe(self, language: Language) -> str:
        """Its shortest exact name: "Q3 2025", or its dates."""
        if unit := self.fiscal_unit:
            return name_fiscal(self.start, unit, self.year_start, language)
        return format_period(self.start, self.unit, language) if self.unit else self.dates(language)

    def as_period(self) -> Period:
        return Period(start=self.start.isoformat(), end=self.end.isoformat(), year_start=self.year_start)


def period_from(start: pd.Timestamp, grain: Grain, year_start: int = 1) -> Period:
    """The one unit that begins at `start`."""
    return TimeSpan(start, shift(start, grain, 1), year_start=year_start).as_period()


def written_span(text: str) -> TimeSpan:
    """What "2024", "2024-03", "2024-W10" or "2024-03-05" covers. A time of day is an instant."""
    try:
        if re.fullmatch(r"\d{4}-W\d\d", text):
            monday = pd.Timestamp(date.fromisoformat(text))
            return TimeSpan(monday, shift(monday, "week", 1))
        start = pd.Timestamp.fromisoformat(text + "-01-01"[len(text) - 4 :] if len(text) < 10 else text)
    except ValueError as error:
        raise DataAgentError("query.bad_date", value=text) from error
    start = start.tz_localize(None)
    grain = _ISO_PRECISION.get(len(text))
    return TimeSpan(start, shift(start, grain, 1) if grain else start)
