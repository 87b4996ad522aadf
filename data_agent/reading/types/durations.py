"""Lengths of time written like a clock or in parts: 26:30:00, 45:00, "1 day, 2:00:00", "1h 30m", PT45M."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.language import Message
from data_agent.reading.decisions import Doubt, NumberFormat
from data_agent.reading.types.cells import Cells, mask, matches, number_or_zero
from data_agent.reading.words import is_named

_LONGEST = 100  # characters
_LENGTH = (
    r"^(?P<sign>-?)(?:(?P<days>\d+) days?,? )?(?P<first>\d+):(?P<second>[0-5]\d(?:\.\d+)?)"
    r"(?::(?P<third>[0-5]\d(?:\.\d+)?))?$"
)
# With no days, since a timesheet's day has 8 hours.
_PARTS = (
    r"(?i)^(?:PT)?(?:(?P<hours>\d+(?:\.\d+)?) ?(?:h|hrs?|hours?|小时))?[ ,]*"
    r"(?:(?P<minutes>\d+(?:\.\d+)?) ?(?:m|mins?|minutes?|分钟?))?[ ,]*"
    r"(?:(?P<seconds>\d+(?:\.\d+)?) ?(?:s|secs?|seconds?|秒))?$"
)
_SURELY_PARTS = r"(?i)^PT\d|[a-z时分钟][ ,]*\d"  # 45m alone could be metres or millions


class _Written(NamedTuple):
    amounts: np.ndarray  # of the unit that comes first, or NaN
    is_short: np.ndarray  # has two parts
    has_days: np.ndarray


def _take_apart(cells: Cells) -> _Written:
    def compute() -> _Written:
        parts = pc.extract_regex(cells.values.cast(pa.string()), _LENGTH)
        sign, *texts = (pc.struct_field(parts, at) for at in range(5))
        days, first, second, third = map(number_or_zero, texts)
        amounts = (days * 86_400 + first * 3600 + second * 60 + third) / 3600
        signed = np.where(mask(pc.equal(sign, "-")), -amounts, amounts)
        if np.isnan(signed).any():
            spelt = pc.extract_regex(cells.values.cast(pa.string()), _PARTS)
            hours = sum(number_or_zero(pc.struct_field(spelt, at)) / 60**at for at in range(3))
            signed = np.where(np.isnan(signed) & matches(cells.values, r"\d"), hours, signed)
        return _Written(signed, mask(pc.equal(texts[3], "")), mask(pc.not_equal(texts[0], "")))

    return cells.memo("durations", compute)


def holds_durations(name: str, cells: Cells, present: np.ndarray) -> bool:
    """The header says so, or many of the values cannot be a time of day."""
    first = cells.values[int(present.argmax())].as_py() or ""
    if len(first) > _LONGEST or not (re.match(_LENGTH, first) or re.match(_PARTS, first)):
        return False
    written = _take_apart(cells)
    if np.isnan(written.amounts[present]).any():
        return False
    if not re.match(_LENGTH, first):
        return bool(matches(cells.values, _SURELY_PARTS).any())
    if is_named(name, "duration_names") or written.has_days.any():
        return True
    if (written.amounts[~written.is_short] < 0).any():  # -05:00 is a time zone
        return True
    # Alone, 45:30 could as well be a score or a verse.
    is_timed = is_named(name, "clock_names") or not written.is_short[present].all()
    return is_timed and (np.abs(written.amounts[present]) > 24).mean() > 0.1


def duration_format(name: str, cells: Cells) -> tuple[NumberFormat, Doubt | None]:
    written = _take_apart(cells)
    is_hours = is_named(name, "hour_names")
    style = NumberFormat(units=["min"], clock=True, short_clock="h" if is_hours else "min")
    if (np.nanmedian(np.abs(lengths(cells, style))) >= 60 and not written.is_short.any()) or is_hours:
        style = style.model_copy(update={"units": ["h"]})
    if is_hours or not written.is_short[~np.isnan(written.amounts)].all():
        return style, None
    example = cells.values[int(written.is_short.argmax())].as_py()
    return style, Doubt(message=Message.of("reading.doubt_duration", column=name, example=example))


def lengths(cells: Cells, style: NumberFormat) -> np.ndarray:
    """For each value its length in the format's unit, or NaN."""
    written = _take_apart(cells)
    seconds = written.amounts * np.where(written.is_short & (style.short_clock == "min"), 60, 3600)
    return np.round(seconds, 6) / (3600 if style.units == ["h"] else 60)
