"""One written date, such as 3 Mar 2024, 03/04/24, 2024年3月 or Q1 2024, to a day."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from itertools import filterfalse

from data_agent.language.date_names import full_year, month_number, small_number, weekdays
from data_agent.reading.options import DateOrder

ROC_ZERO = 1911  # Taiwan counts its years from 1912
ROC_ERA = r"(?:中[華华])?民[國国] ?"
ROC_FIGURES = r"(?P<roc>1[0-3]\d|0[6-9]\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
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
_IN_CHINESE = rf" ?年 ?{_MONTH} ?月份?(?: ?{_DAY} ?[日号號]?)?"
_MONTH_AND_YEAR = re.compile(r"(?P<month>[^\W\d_]{3,10})[./](?P<year>\d\d)")  # jun.20
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<year>\d{{4}})(?P<mark>[-/.]){_MONTH}(?P=mark){_DAY}",
        rf"{_YEAR}[-/m](?P<month>\d\d?)",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_MONTH}[-/]{_YEAR}",
        _ANY_YEAR + _IN_CHINESE,
        rf"{ROC_ERA}(?P<roc>\d{{1,3}}){_IN_CHINESE}",
        rf"{ROC_ERA}(?P<roc>\d{{1,3}})[-/.]{_MONTH}[-/.]{_DAY}",
        rf"(?P<roc>1[0-3]\d){_IN_CHINESE}",
        ROC_FIGURES,
        _MONTH_AND_YEAR.pattern,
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
def read_day(text: str, order: DateOrder | None, year_zero: int | None = None) -> date | None:
    """A month or a quarter gives its first day. `order` is for dates that can be read in several."""
    if not 5 <= len(text) <= 40:
        return None
    text, _ = without_weekday(text)
    if named := AROUND_MONTH.fullmatch(text):
        parts = dict(zip(_FIELDS["ymd" if order == "ymd" else "dmy"], named.group(1, 3, 4), strict=True))
    elif figures := IN_FIGURES.fullmatch(text):
        parts = dict(zip(_FIELDS[order or "dmy"], figures.group(1, 3, 4), strict=True))
    else:
        parts = next((found.groupdict() for form in _FORMS if (found := form.fullmatch(text))), {})
    try:
        return _day(parts, year_zero) if parts else None
    except ValueError:  # the 30th of February, a word that is no month
        return None


def read_any_day(text: str, order: DateOrder | None = None, year_zero: int | None = None) -> date | None:
    """13/01/2024 is clear even in a column that otherwise puts the month first, and 98-Jan-05 in any."""
    named = AROUND_MONTH.fullmatch(text)
    other: DateOrder = "ymd" if named and not 0 < int(named[1]) <= 31 else "dmy" if order == "mdy" else "mdy"
    return read_day(text, order, year_zero) or read_day(text, other, year_zero)


def may_lack_years(texts: Iterable[str]) -> bool:
    """Jun.20, Jun.21 and Jun.22 are as likely to be days as years."""
    found = [parts.groups() for text in texts if (parts := _MONTH_AND_YEAR.fullmatch(text.lower()))]
    months, numbers = {month for month, _ in found}, {int(number) for _, number in found}
    if len(numbers) <= len(months) or not 1 <= min(numbers) <= max(numbers) <= 31:
        return False
    return len(months) <= 2 or max(numbers) > date.today().year % 100


_FIELDS = {"dmy": ("day", "month", "year"), "mdy": ("month", "day", "year"), "ymd": ("year", "month", "day")}


def _day(parts: dict[str, str], year_zero: int | None) -> date:
    def number(field: str) -> int:
        text = parts.get(field) or "1"
        return month_number(text) or small_number(text)

    if "roc" in parts:
        year = ROC_ZERO + number("roc")
    else:
        year = (
            year_zero + number("year") if year_zero and len(parts["year"]) == 2 else full_year(parts["year"])
        )
    if "week" in parts:
        return date.fromisocalendar(year, number("week"), 1)
    return date(year, 3 * number("quarter") - 2 if "quarter" in parts else number("month"), number("day"))
