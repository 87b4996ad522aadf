"""Years, quarters, months and weekdays, as files and requests write them. Each part is numbered from 1."""

import re
from functools import cache
from typing import Any

from data_agent.language.catalogue import vocabulary

QUARTER = re.compile(r"q([1-4])|第?([1-4一二三四])季度")
_CENTURY_BREAK = 50  # 49 is 2049 and 50 is 1950


def _numbered(entry: str) -> list[tuple[int, dict[str, Any]]]:
    return list(enumerate(vocabulary("date_names")[entry], 1))


@cache
def english_months() -> dict[str, int]:
    return {name: number for number, month in _numbered("months") for name in month["en"]}


@cache
def chinese_numbers() -> dict[str, int]:
    """一 to 十二, as months and quarters are counted."""
    return {month["zh"]: number for number, month in _numbered("months")}


@cache
def _months() -> dict[str, int]:
    found = dict(english_months())
    for number, month in _numbered("months"):
        numerals = (month["zh"], str(number), f"{number:02}")
        names = (*month["other"], *(numeral + end for numeral in numerals for end in ("月", "月份")))
        found |= dict.fromkeys(names, number)
    return found


def month_number(name: str) -> int | None:
    """Of "Nov", "novembre", 11月 or 十一月份. A bare number is no name."""
    return _months().get(name.lower())


def quarter_number(name: str) -> int | None:
    """Of "Q3" or 第三季度."""
    found = QUARTER.fullmatch(name.lower())
    return small_number(found[1] or found[2]) if found else None


def small_number(text: str) -> int:
    """Written in digits, or as a Chinese numeral up to twelve."""
    return chinese_numbers().get(text) or int(text)


def month_pattern() -> str:
    """Matches any English or Chinese name, in lower case."""
    return "|".join(
        [*english_months(), *(f"{numeral}月" for numeral in chinese_numbers()), "(?:0?[1-9]|1[0-2])月"]
    )


def full_month_name(number: int) -> str:
    return vocabulary("date_names")["months"][number - 1]["en"][0].capitalize()


@cache
def weekdays() -> dict[str, int]:
    """By their full names: "monday", 周一 and 星期一."""
    return {
        name: number
        for number, day in _numbered("weekdays")
        for name in (day["en"], *(week + own for week in ("周", "星期") for own in day["zh"]))
    }


def full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year < _CENTURY_BREAK else 1900)


def may_be_a_year(number: float) -> bool:
    """Of a number in a sentence or a formula, where nothing else says what it is."""
    return 1900 <= number <= 2100 and number % 1 == 0


def may_be_years(low: float, high: float) -> bool:
    """Of a column's ends. History and forecasts reach further than the years that people type."""
    return 1800 <= low < high <= 2200
