"""Numbers and dates as people read them."""

import math
from datetime import date, datetime
from typing import Any

from data_agent.language.catalogue import Language, say

_SCALES = {
    "en": ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")),
    "zh": ((1e12, "万亿"), (1e8, "亿"), (1e4, "万")),
}
_UNREADABLE = 1e24
NO_VALUE = "–"


def format_number(value: float | None) -> str:
    """In full: 1,234,567.80, 12, 0.00312. In scientific notation only past any real amount."""
    if value is None or not math.isfinite(value):
        return NO_VALUE
    if abs(value) >= _UNREADABLE:
        return f"{value:.4g}"
    if value == int(value):
        return f"{int(value):,}"
    if abs(value) >= 1:
        return f"{value:,.2f}"
    decimals = min(2 - math.floor(math.log10(abs(value))), 15)
    return f"{value:z.{decimals}f}".rstrip("0").rstrip(".")


def format_compact(value: float | None, language: Language) -> str:
    """Three significant digits for headlines and axes: 1.23M, 123万."""
    if value is None or not math.isfinite(value):
        return NO_VALUE
    if not 10_000 <= abs(value) < _UNREADABLE:
        return format_number(round(value) if abs(value) >= 1000 else value)
    rounded = float(f"{value:.3g}")
    size, suffix = next(scale for scale in _SCALES[language] if abs(rounded) >= scale[0])
    scaled = value / size
    decimals = max(0, 2 - math.floor(math.log10(abs(rounded / size))))
    digits = f"{scaled:,.{decimals}f}"
    return (digits.rstrip("0").rstrip(".") if decimals else digits) + suffix


def format_share(fraction: float | None, *, signed: bool = False) -> str:
    """0.1234 as 12.3%. A share that is not none or all is never rounded to look so."""
    if fraction is None or not math.isfinite(fraction):
        return NO_VALUE
    if not signed and 0 < fraction < 0.0005:
        return "<0.1%"
    if not signed and 0.9995 <= fraction < 1 - 1e-12:
        return ">99.9%"
    return f"{fraction:{'+' if signed else ''}z,.1%}"


def format_period(start: date | str, grain: str | None, language: Language) -> str:
    """The period that begins at `start`: 2024, Q1 2024, Mar 2024, 3 Mar 2024, 2024年3月."""
    time = datetime.fromisoformat(start if isinstance(start, str) else start.isoformat())
    if grain is None:
        grain = "second" if time.second else "minute" if time.hour or time.minute else "day"
    return say(
        f"common.period_{grain}",
        language,
        year=time.year,
        quarter=(time.month + 2) // 3,
        month=time.month,
        month_name=say("query.names_month", language).split("|")[time.month - 1],
        day=time.day,
        time=time,
    )


def format_cell(value: Any, style: str | None, language: Language) -> str:
    """One cell of a result table, by its column's entry in `Table.styles`."""
    if value is None:
        return NO_VALUE
    if isinstance(value, bool):
        return say("common.yes" if value else "common.no", language)
    if isinstance(value, int | float):
        if style in ("share", "growth"):
            return format_share(value, signed=style == "growth")
        if style == "p_value":
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        if style == "label":
            return str(without_point(value))
        return format_number(value)
    if style in ("year", "quarter", "month", "week", "day", "hour", "minute", "second", "time"):
        if isinstance(value, str) and not value[:4].isdigit():  # "(missing)" or "Other" among dates
            return value
        return format_period(value, None if style == "time" else style, language)
    return str(value)


def format_rounded(value: float | None, language: Language) -> str:
    """For a sentence: 1.23M, 1,234, 123, 12.3, 1.23."""
    if value is not None and 10 <= abs(value) < 1000:
        return f"{value:.{int(abs(value) < 100)}f}".removesuffix(".0")
    if value is not None and abs(value) < 1:
        value = float(f"{value:.2g}") if abs(value) < 0.1 else round(value, 2)
    return format_compact(value, language)


def format_p_value(p_value: float) -> str:
    """As it reads in a sentence: p = 0.032, or p < 0.001."""
    return "p < 0.001" if p_value < 0.001 else f"p = {format_cell(p_value, 'p_value', 'en')}"


def format_range(start: str, end: str, language: Language) -> str:
    """Two worded ends as "1 to 5", or the one that both are."""
    return start if start == end else say("common.span", language, start=start, end=end)


def without_point(value: Any) -> Any:
    """2024.0 as 2024, for an id or a year that was held as a float. Anything else is left as it is."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
