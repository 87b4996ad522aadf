"""One written date, such as 3 Mar 2024, 03/04/24, 2024年3月 or Q1 2024, to a day."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from itertools import filterfalse

from data_agent.language.date_names import full_year, month_number, small_number, weekdays
from data_agent.reading.options import DateOrder

_WEEKDAYS = {name[:3]: number - 1 for name, number in weekdays().items()}
_WEEKDAY = re.compile(
    rf"^({'|'.join(filter(str.isascii, _WEEKDAYS))})[a-z]*\.?(?:,? +|$)"
    rf"|\(?({'|'.join(filterfalse(str.isascii, _WEEKDAYS))})\)?$"
)
_SPACED_MARK = re.compile(r"(?<=\d) (/) (?=\d)")  # 2024 / 03
_YEAR = r"(?P<year>[12]\d{3})"
_ANY_YEAR = r"(?P<year>[12]\d{3}|\d\d)"
_MONTH = r"(?P<month>\d\d?)"
_NAME = r"(?P<month>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)"
_ORDINAL = _DAY + r"(?:st|nd|rd|th|\.)?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<year>\d{{4}})(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}",
        rf"{_YEAR}[-/m](?P<month>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_MONTH}[-/]{_YEAR}",
        rf"{_ANY_YEAR} ?年 ?{_MONTH} ?月份?(?: ?{_DAY} ?[日号]?)?",
        rf"{_ORDINAL}(?: of |[-/ ])?{_NAME}[-/, ]*{_ANY_YEAR}",
        rf"{_NAME}[-/ ]{_ORDINAL}[-/, ]+{_ANY_YEAR}",
        rf"{_NAME}[-/, ]*{_YEAR}",
        rf"{_NAME}(?:-| ?')(?P<year>\d\d)",
        rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
        rf"{_YEAR}[-/ 年]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
        rf"{_YEAR}年第?(?P<quarter>[1-4一二三四])季度",
        rf"{_YEAR}-?w(?P<week>\d\d)",
    )
]
IN_FIGURES = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.]([12]\d{3}|\d\d)")
AROUND_MONTH = re.compile(
    r"(\d\d)([-/ ]?)([^\W\d_]{3,10})\2(\d\d)"
)  # either end of 22-Jan-01 may be the year


@lru_cache(maxsize=1 << 14)
def without_weekday(text: str) -> tuple[str, int | None]:
    """The rest of the text in plain form, and the weekday that it names, with 0 for Monday."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    named = _WEEKDAY.search(text)
    weekday = _WEEKDAYS[named[1] or named[2]] if named else None
    return _SPACED_MARK.sub(r"\1", _WEEKDAY.sub("", text).strip()), weekday


@lru_cache(maxsize=1 << 14)
def read_day(text: str, order: DateOrder | None) -> date | None:
    """A month or a quarter gives its first day. `order` is for dates that can be read in several."""
    if not 5 <= len(text) <= 40:
        return None
    text, _ = without_weekday(text)
    try:
        if named := AROUND_MONTH.fullmatch(text):
            return _day(
                dict(zip(_FIELDS["ymd" if order == "ymd" else "dmy"], named.group(1, 3, 4), strict=True))
            )
        if figures := IN_FIGURES.fullmatch(text):
            return _day(dict(zip(_FIELDS[order or "dmy"], figures.group(1, 3, 4), strict=True)))
        return next((_day(found.groupdict()) for form in _FORMS if (found := form.fullmatch(text))), None)
    except ValueError:  # the 30th of February, a word that is no month
        return None


def read_any_day(text: str, order: DateOrder | None = None) -> date | None:
    """13/01/2024 is clear even in a column that otherwise puts the month first, and 98-Jan-05 in any."""
    named = AROUND_MONTH.fullmatch(text)
    other: DateOrder = "ymd" if named and not 0 < int(named[1]) <= 31 else "dmy" if order == "mdy" else "mdy"
    return read_day(text, order) or read_day(text, other)


_FIELDS = {"dmy": ("day", "month", "year"), "mdy": ("month", "day", "year"), "ymd": ("year", "month", "day")}


def _day(parts: dict[str, str]) -> date:
    def number(field: str) -> int:
        text = parts.get(field) or "1"
        return month_number(text) or small_number(text)

    year = full_year(parts["year"])
    if "week" in parts:
        return date.fromisocalendar(year, number("week"), 1)
    return date(year, 3 * number("quarter") - 2 if "quarter" in parts else number("month"), number("day"))
