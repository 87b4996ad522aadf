"""Periods that are measured from another: "the week ending 14 March", "through June", 上周五."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from data_agent.planning.link.date_words import MOST_UNITS, ago, is_whole_in
from data_agent.planning.link.lexicon import word_class
from data_agent.planning.link.spans import Build, Match, Span
from data_agent.planning.link.text import phrase_key
from data_agent.tables.time.periods import Period

_DAY = pd.Timedelta(days=1)
_UNIT_SIZES = {
    "day": ("days", 1), "week": ("days", 7), "month": ("months", 1), "quarter": ("months", 3),
    "year": ("months", 12),
}  # fmt: skip


@dataclass(frozen=True)
class Stretches:
    fixed: Callable[[Period], Period | None]

    def within_rules(self) -> list[tuple[str, Build]]:
        """These come before a unit and its number can be read as a period of their own."""
        return [
            ("end:place n:number? unit:unit of|in period:period", self.part_of),
            ("period:period end:place|top.high n:number? unit:unit", self.chinese_part_of),
            ("nth:number.ordinal unit:unit of|in period:period", self.nth_of),
            ("period:period nth:number.ordinal unit:unit", self.nth_of),
            ("n:number unit:unit before:top.high", _chinese_ago),
            ("word:relative.last|relative.this|place.last day:days", self.weekday),
            ("year:period named:period", _a_year_earlier),
        ]

    def ending_rules(self) -> list[tuple[str, Build]]:
        """These come after ranges, whose "to" and "through" they would otherwise take."""
        return [
            ("n:number? unit:unit word:unknown|to|column|event|filler period:period", self.ending),
            ("word:to|by period:period", self.until),
            ("period:period ending", _to_its_end),
        ]

    def _ends(self, span: Span) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        """Its first day, and the day after its last."""
        whole = self.fixed(span.value)
        if not whole or len(f"{whole.start}{whole.end}") != 20:
            return None
        return pd.Timestamp(whole.start), pd.Timestamp(whole.end) + _DAY

    def part_of(self, m: Match) -> Span | None:
        """As in "the first 3 months of 2025" and 2月最后一周."""
        ends, length = self._ends(m["period"]), _length(m)
        if not ends or length is None:
            return None
        start, after = ends
        if m["end"].tag == "last":
            return _days(m, max(start, after - length), after)
        return _days(m, start, min(after, start + length))

    def chinese_part_of(self, m: Match) -> Span | None:
        return None if m["end"].text.isascii() else self.part_of(m)

    def nth_of(self, m: Match) -> Span | None:
        """The second week of March is its 8th to its 14th. A year's weeks are ISO weeks."""
        ends, length = self._ends(m["period"]), _length(m)
        if not ends or length is None or not is_whole_in(m["nth"], range(1, 32)):
            return None
        start = ends[0] + length * (m["nth"].value - 1)
        if start >= ends[1] or (m["unit"].tag == "week" and (ends[1] - ends[0]).days > 100):
            return None
        return _days(m, start, min(ends[1], start + length))

    def weekday(self, m: Match) -> Span | None:
        """ "Last Friday" is the latest before the table's last day, and 上周五 that of the week before."""
        today = self.fixed(Period(unit="day", anchor="this"))
        if not (today and today.start and len(m["day"].tag) == 1) or m.precedes("period"):
            return None
        now = date.fromisoformat(today.start[:10])
        back = now.isoweekday() - int(m["day"].tag)
        back += 7 * (m["word"].tag == "last" and (back <= 0 or not m["word"].text.isascii()))
        day = pd.Timestamp(now) - back * _DAY
        return _days(m, day, day + _DAY)

    def ending(self, m: Match) -> Span | None:
        ends, length = self._ends(m["period"]), _length(m)
        is_said = phrase_key(m["word"].text) in word_class("ending") or (m["word"].kind == "to" and "n" in m)
        return _days(m, ends[1] - length, ends[1]) if ends and length is not None and is_said else None

    def until(self, m: Match) -> Span | None:
        """ "Through March" and "by 30 June" end then, where "by Q1 and Q2" splits."""
        ends = self._ends(m["period"])
        if not ends or m.follows("period", "number") or not _touching(m):
            return None
        is_a_day = m["word"].text.lower() == "by" and ends[1] - ends[0] == _DAY
        is_through = phrase_key(m["word"].text) in word_class("through")
        last = (ends[1] - _DAY).date().isoformat()
        return m.make("period", Period(end=last)) if is_a_day or is_through else None


def _touching(m: Match) -> bool:
    return all(span.kind != "in" for span in m.covered)


def _length(m: Match) -> pd.DateOffset | None:
    size, count = _UNIT_SIZES.get(m["unit"].tag), m["n"].value if "n" in m else 1
    return pd.DateOffset(**{size[0]: size[1] * count}) if size and count in range(1, MOST_UNITS) else None


def _days(m: Match, start: pd.Timestamp, after: pd.Timestamp) -> Span:
    return m.make("period", Period(start=start.date().isoformat(), end=(after - _DAY).date().isoformat()))


def _chinese_ago(m: Match) -> Span | None:
    """两个月前, where 前 is not that of 前五."""
    return ago(m) if m["before"].text == "前" and not m.precedes("number") else None


def _a_year_earlier(m: Match) -> Span | None:
    """去年今天"""
    year, named = m["year"].value, m["named"].value
    if year != Period(unit="year") or named.anchor != "this" or m["year"].end != m["named"].start:
        return None
    return replace(m.make("period"), value=named.model_copy(update={"years_back": 1}))


def _to_its_end(m: Match) -> Span | None:
    """截至6月底 is all of June."""
    period = m["period"].value
    return m.make("period", period) if period.end and not period.start else None
