"""Round positions for an axis, and their labels."""

import math
from datetime import datetime, timedelta
from functools import lru_cache

from data_agent.language import Language, say
from data_agent.language.formats import format_compact, format_period
from data_agent.tables.round_steps import round_step
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.periods import Grain

Ticks = list[tuple[float, str]]

_EPOCH = datetime(1970, 1, 1)
_DAY = SECONDS["day"]
_FIRST_MONDAY = 4 * _DAY
_CLOCK_STEPS = (1, 5, 15, 30, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600)
_DAY_STEPS = (_DAY, 2 * _DAY, 7 * _DAY, 14 * _DAY)
_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000)


@lru_cache(maxsize=4096)  # laying a chart out asks for each point several times
def seconds_of(time: str) -> float:
    """An ISO time's place on an axis, by its own clock."""
    return (datetime.fromisoformat(time).replace(tzinfo=None) - _EPOCH).total_seconds()


def time_at(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def number_ticks(low: float, high: float, count: int, style: str | None, language: Language) -> Ticks:
    """Ticks that reach from `low` or below to `high` or above, all in one unit."""
    if high - low <= abs(high) * 1e-12:
        margin = abs(high) * 0.1
        low, high = (low - margin, high + margin) if margin else (0, 1)
    step = round_step(high - low, count)
    if style == "label":
        step = max(step, 1)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    values = [index * step for index in range(first, last + 1)]
    if style == "label":
        return [(value, f"{value:.0f}") for value in values]
    unit, suffix = (0.01, "%") if style in ("share", "growth") else _unit(max(map(abs, values)), language)
    if unit > 1 and (step < unit / 100 or (step < unit and unit <= 10_000)):
        unit, suffix = 1, ""
    decimals = max(0, -math.floor(math.log10(step / unit) + 1e-9))
    zero = "0%" if suffix == "%" else "0"
    return [(value, f"{value / unit:,.{decimals}f}{suffix}" if value else zero) for value in values]


def _unit(largest: float, language: Language) -> tuple[float, str]:
    compact = format_compact(largest, language).replace(",", "")
    suffix = compact.lstrip("0123456789.")
    if not suffix:
        return 1, ""
    return 10 ** round(math.log10(largest / float(compact.removesuffix(suffix)))), suffix


def time_ticks(low: float, high: float, count: int, grain: Grain | None, language: Language) -> Ticks:
    """Ticks between `low` and `high`, never finer than the data's grain."""
    wanted = max((high - low) / count, SECONDS[grain or "second"])
    step = next((step for step in (*_CLOCK_STEPS, *_DAY_STEPS) if step >= wanted), None)
    ticks = (
        _even_ticks(low, high, step, language) if step else _month_ticks(low, high, wanted, grain, language)
    )
    return ticks or [(low, format_period(time_at(low), grain, language))]


def _month_ticks(low: float, high: float, wanted: float, grain: Grain | None, language: Language) -> Ticks:
    step = next((step for step in _MONTH_STEPS if step * SECONDS["month"] >= wanted), _MONTH_STEPS[-1])
    shown = "year" if step >= 12 else "quarter" if grain == "quarter" else "month"
    first, last = (time.year * 12 + time.month - 1 for time in (time_at(low), time_at(high)))
    starts = [
        datetime(month // 12, month % 12 + 1, 1) for month in range(first, last + 1) if month % step == 0
    ]
    ticks = [(seconds_of(start.isoformat()), format_period(start, shown, language)) for start in starts]
    return [tick for tick in ticks if tick[0] >= low]


def _even_ticks(low: float, high: float, step: int, language: Language) -> Ticks:
    """A label repeats the day, or the year, only where that changes."""
    ticks: Ticks = []
    before = None
    for index in range(
        math.ceil((low - _FIRST_MONDAY) / step), math.floor((high - _FIRST_MONDAY) / step) + 1
    ):
        place = _FIRST_MONDAY + index * step
        time = time_at(place)
        day = say("charts.tick_day", language, time=time, month_name=time.ctime()[4:7])
        if step >= _DAY:
            label = day if before and before.year == time.year else format_period(time, "day", language)
        else:
            clock = f"{time:%H:%M:%S}" if step < 60 else f"{time:%H:%M}"
            label = clock if before and before.date() == time.date() else f"{day} {clock}"
        ticks.append((place, label))
        before = time
    return ticks
