"""The rules that make a period of a few words, whatever the table: "2024", "3 May", "last 6 months"."""

import re
from dataclasses import replace

from data_agent.language import Message
from data_agent.language.text import HAN
from data_agent.planning.link.periods import in_year
from data_agent.planning.link.spans import Match, Span
from data_agent.tables.time.fiscal import FiscalYear
from data_agent.tables.time.periods import Period

_YEARS = range(1700, 2200)
MOST_UNITS = 1000


def date_span(text: str) -> Span | None:
    year, month, day = [*map(int, re.split(r"[-/.]", text)), None][:3]
    valid = year in _YEARS and month in range(1, 13) and (day is None or day in range(1, 32))
    period = in_year(Period(month=month, day=day), year or 0) if valid else None
    return Span("period", value=period) if period else None


def is_whole_in(span: Span, within: range) -> bool:
    return span.tag in ("", "ordinal", "count") and isinstance(span.value, int) and span.value in within


def _touching(m: Match) -> bool:
    return all(span.kind not in ("in", "is", "has") for span in m.covered)


def year_number(m: Match) -> Span | None:
    number = m["n"]
    if not is_whole_in(number, _YEARS) or len(number.text) != 4 or number.tag or not _touching(m):
        return None
    is_a_sum = any(span.kind == "money" for span in (*m.before[:1], *m.after[:1]))
    if is_a_sum or ("unit" in m and not HAN.match(m["unit"].text)):
        return None
    return m.make("period", Period.of_months(number.value, 1, 12), "year", other=number)


def decade(m: Match) -> Span | None:
    """ "The 1990s"."""
    first = m["n"].value
    is_one = (
        is_whole_in(m["n"], _YEARS)
        and first % 10 == 0
        and m["s"].text in ("s", "年代")
        and m["s"].start == m["n"].end
    )
    return m.make("period", Period.of_months(first, 1, 120)) if is_one else None


def chinese_month(m: Match) -> Span | None:
    counted = m["n"].tag or (len(m["unit"].text) > 1 and m["unit"].text[0] == "个")
    if not HAN.match(m["unit"].text) or counted or not is_whole_in(m["n"], range(1, 13)):
        return None
    return m.make("period", Period(month=m["n"].value))


def day_of_month(m: Match) -> Span | None:
    month = m["month"].value
    if not month.month or month.day or not is_whole_in(m["n"], range(1, 32)) or not _touching(m):
        return None
    is_next = bool(m.before) and m.before[0].is_a("top", "compare")  # "over 5 May" may be a bound
    is_a_bound = is_next and m.covered[0].kind == "number"
    if (
        is_a_bound
        or m.precedes("unit.month")
        or (m["n"].tag == "ordinal" and m.precedes("unit.week", "size"))
    ):
        return None
    return m.make("period", Period(month=month.month, day=m["n"].value))


def later_that_month(m: Match) -> list[Span] | None:
    """1月1号到7号, "March 1 to 7"."""
    first = m["a"].value
    if not first.day or not is_whole_in(m["n"], range(first.day, 32)) or m.precedes("period", "unit.month"):
        return None
    last = replace(m["n"], kind="period", value=Period(month=first.month, day=m["n"].value), other=None)
    return [m["a"], m["joint"], replace(last, end=m.covered[-1].end)]


def earlier_that_month(m: Match) -> list[Span] | None:
    """ "10 to 20 January", and 1-3月."""
    last = m["b"].value
    is_of_months = not last.day and m["joint"].kind != "and" and bool(HAN.search(m["b"].text))
    if not is_whole_in(m["n"], range(1, (last.month if is_of_months else last.day) or 1)):
        return None
    period = Period(month=m["n"].value) if is_of_months else Period(month=last.month, day=m["n"].value)
    first = replace(m["n"], kind="period", value=period, other=None)
    return [first, m["joint"], m["b"]]


def slashed(m: Match) -> Span | None:
    """3/4/2024 could be March or April, so it is left for the user to spell out."""
    first, second = m["a"].value, m["b"].value
    if (
        not is_whole_in(m["a"], range(1, 32))
        or not is_whole_in(m["b"], range(1, 32))
        or min(first, second) > 12
    ):
        return None
    period = in_year(Period(month=min(first, second), day=max(first, second)), int(m["year"].value.start[:4]))
    if period and (first == second or max(first, second) > 12):
        return m.make("period", period)
    year = m["year"].value.start[:4]
    days = {"one": f"{year}-{first:02}-{second:02}", "other": f"{year}-{second:02}-{first:02}"}
    return m.make("unknown", Message.of("calendar.two_dates", **days) if period else None, "date")


def relative(m: Match) -> Span | None:
    if (
        "n" in m and m["n"].tag != "months" and not is_whole_in(m["n"], range(1, MOST_UNITS))
    ) or not _touching(m):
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


def ago(m: Match) -> Span | None:
    if not is_whole_in(m["n"], range(1, 200)) or m["unit"].tag == "decade":
        return None
    return m.make("period", _counted(m, Period(unit=m["unit"].tag, anchor="this", back=m["n"].value)))


def to_date(m: Match) -> Span:
    period = m["period"].value
    if period.unit and period.count == 1:
        return m.make("period", period.model_copy(update={"to_date": True}))
    return m.make("period", Period(start=period.start) if period.start else period)
