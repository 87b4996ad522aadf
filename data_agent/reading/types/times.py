"""Written times to timestamps on the file's own clock."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.glossary.headers import read_header
from data_agent.language import vocabulary
from data_agent.reading.decisions import Serial, TimeFormat
from data_agent.reading.options import DateOrder
from data_agent.reading.types.cells import Cells, mask, matches, number_or_zero, per_distinct, try_cast
from data_agent.reading.types.days import ROC_ERA, ROC_ZERO, read_any_day
from data_agent.reading.words import is_named, listed, name_words

_CLOCK = (
    r"(?P<half>上午|下午|) ?(?P<hour>\d\d?)[:：时点](?P<minute>\d\d?)"
    r"(?:[:：分](?P<second>\d\d?(?:[.,]\d+)?)秒?|分|)"
    r" ?(?P<noon>[AaPp]\.?[Mm]\.?|) ?(?P<zone>(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?|Z|UTC|[A-Z]{2,3}T|)"
)
# The year comes after the clock in "Sun Dec 04 04:47:44 2005".
_STAMP = (
    r"^\[?(?P<day>.+?)(?:(?:,? +at |,? +|[T:_]|日)(?P<clock>(?:上午|下午)? ?\d\d?[:：时点]\d.*?))?"
    r"(?P<year> \d{4})?\]?$"
)
_COMPACT, _SPELT_OUT = r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3T\4:\5:\6"  # 20141013T093000
_SERIAL = r"^\d{5}(\.\d+)?$"
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_CALENDAR_SCALES = (1, 1e2, 1e4, 1e6, 1e8)  # digits down to the month, day, hour, minute or second
_FEWEST_PLAIN_DAYS = 40  # more than a month, which a run of serial numbers could fill
_ROC_DIGITS = (10_101, 1_000_101, 1_400_000)  # 1130105; with six digits alone, the year may be 1999
_EPOCH_RANGE = (6.3e8, 2.5e9)  # 1990 to 2049
_SPREADSHEET_RANGE = (18_264, 54_789)  # 1950 to 2049
_RECENT_SPREADSHEET_DAY = 36_526  # 2000
_SPREADSHEET_EPOCH = 25_569
_DAY_SECONDS = 86_400
_NO_TIME = np.datetime64("NaT", "us")


@dataclass(frozen=True)
class WrittenTimes:
    """A column's values taken apart."""

    days: pa.Array  # the date, still as text
    seconds: np.ndarray  # since midnight; NaN where what follows the date is no time
    offsets: np.ndarray  # seconds ahead of UTC; NaN where none is given


def looks_like_time(cell: str) -> bool:
    cell = re.sub(_COMPACT, _SPELT_OUT, " ".join(cell.split()))
    parts = re.match(_STAMP, cell) if 5 <= len(cell) <= 60 else None
    if not parts or (parts["clock"] and not re.fullmatch(_CLOCK, parts["clock"])):
        return False
    day = parts["day"] + (parts["year"] or "")
    return bool(read_any_day(day))


def read_clocks(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since midnight and seconds ahead of UTC, each NaN where there is none."""
    encoded = texts.fill_null("").dictionary_encode()
    parts = pc.extract_regex(encoded.dictionary, f"^{_CLOCK}$")

    def number(field: str) -> np.ndarray:
        return number_or_zero(pc.replace_substring(pc.struct_field(parts, field), ",", "."))

    hour, minute, second = number("hour"), number("minute"), number("second")
    half = pc.binary_join_element_wise(pc.struct_field(parts, "half"), pc.struct_field(parts, "noon"), "")
    hour = np.where(
        matches(half, "^[Pp下]"), hour % 12 + 12, np.where(matches(half, "^[Aa上]"), hour % 12, hour)
    )
    seconds = hour * 3600 + minute * 60 + second
    seconds[(seconds > _DAY_SECONDS) | (minute > 59) | (second >= 61)] = np.nan
    rows = encoded.indices.to_numpy()
    return seconds[rows], per_distinct(pc.struct_field(parts, "zone"), _offset)[rows]


def _offset(zone: str) -> float:
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        seconds = int(found[2]) * 3600 + int(found[3] or 0) * 60
        return np.nan if seconds > 15 * 3600 else -seconds if found[1] == "-" else seconds
    return vocabulary("reading")["zone_names"].get(zone.lower(), np.nan) * 3600


def take_apart(cells: Cells) -> WrittenTimes:
    return cells.memo("times", lambda: _take_apart(cells.values.fill_null("")))


def _take_apart(texts: pa.Array) -> WrittenTimes:
    if matches(texts[:200], _COMPACT).any():
        texts = pc.replace_substring_regex(texts, _COMPACT, _SPELT_OUT)
    if pc.string_is_ascii(texts).false_count:  # browsers put a narrow space before PM
        texts = pc.replace_substring_regex(texts, r"\p{Zs}", " ")
    # Most times part at the first space or at ISO's T, which is far quicker than the full pattern.
    is_iso = matches(texts[:20], r"^\d{4}-\d\d-\d\dT").any()
    mark = "T" if is_iso else " "
    halves = pc.split_pattern(pc.binary_join_element_wise(texts, "", mark), mark, max_splits=1)
    days, clocks = (
        pc.ascii_rtrim(pc.list_element(halves, 0), ","),
        pc.ascii_rtrim(pc.list_element(halves, 1), mark),
    )
    seconds, offsets = read_clocks(clocks)
    is_rest = np.isnan(seconds)
    parts = pc.extract_regex(texts.filter(is_rest), _STAMP)
    day, clock, year = (pc.struct_field(parts, field).fill_null("") for field in ("day", "clock", "year"))
    later_seconds, offsets[is_rest] = read_clocks(clock)
    seconds[is_rest] = np.where(mask(pc.equal(clock, "")), 0, later_seconds)
    days = pc.replace_with_mask(days, pa.array(is_rest), pc.binary_join_element_wise(day, year, ""))
    return WrittenTimes(days, seconds, offsets)


def iso_times(cells: Cells) -> pa.Array | None:
    """The values as timestamps, if they are typed so or all in ISO form with no zone."""
    if pa.types.is_timestamp(cells.written.type):
        return cells.written
    return cells.memo("iso", lambda: try_cast(cells.values, pa.timestamp("us"))) if cells.is_text else None


def as_duration(seconds: np.ndarray) -> np.ndarray:
    """NaN becomes NaT."""
    return np.rint(seconds * 1e6).astype("timedelta64[us]")


def wall_times(cells: Cells, order: DateOrder | None, year_zero: int | None = None) -> np.ndarray:
    """For each value the time as written, whatever its zone, or NaT."""

    def compute() -> np.ndarray:
        written = take_apart(cells)
        days = per_distinct(written.days, lambda text: read_any_day(text, order, year_zero), "datetime64[D]")
        found = days + as_duration(written.seconds)
        if (is_unread := np.isnat(found) & cells.filled).any():
            found[is_unread] = _spreadsheet_days(cells.values.filter(is_unread))
        return found

    return cells.memo(("wall", order, year_zero), compute)


def distinct_days(cells: Cells) -> pa.Array:
    return cells.memo("distinct days", lambda: take_apart(cells).days.unique())


def has_short_year(days: pa.Array) -> np.ndarray:
    return ~matches(days, rf"^$|\d{{3}}|{ROC_ERA}")


def are_spreadsheet_days(cells: Cells) -> bool:
    """Whether the column has numbers such as 45292, as when a spreadsheet took only some cells for dates."""
    return not np.isnat(_spreadsheet_days(cells.sample().values)).all()


def _spreadsheet_days(texts: pa.Array) -> np.ndarray:
    days = pc.if_else(matches(texts, _SERIAL), texts, "0").cast(pa.float64()).to_numpy(zero_copy_only=False)
    low, high = _SPREADSHEET_RANGE
    return _from_serial(np.where((low <= days) & (days <= high), days, 0), "spreadsheet", None)


def parse_times(cells: Cells, style: TimeFormat, numbers: np.ndarray | None = None) -> np.ndarray:
    """For each value its time, or NaT. A serial format reads `numbers`, the values as numbers."""
    if style.serial and numbers is not None:
        return _from_serial(numbers, style.serial, style.zone)
    if (typed := iso_times(cells)) is not None:
        times = typed.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
        return _on_clock(times, style.zone) if typed.type.tz else times
    times, offsets = wall_times(cells, style.order, style.year_zero), take_apart(cells).offsets
    if style.past:
        earlier = (pd.DatetimeIndex(times) - pd.DateOffset(years=100)).to_numpy()
        is_short = has_short_year(take_apart(cells).days)
        times = np.where(is_short & (times > np.datetime64("now")), earlier, times)
    if style.zone is None:
        return times
    return np.where(np.isnan(offsets), times, _on_clock(times - as_duration(offsets), style.zone))


def _on_clock(utc: np.ndarray, zone: str | None) -> np.ndarray:
    if zone in (None, "UTC"):
        return utc
    # Zone rules are worked out with Python's datetime, which ends at the years 1 and 9999.
    in_range = (utc > np.datetime64("0002")) & (utc < np.datetime64("9999"))
    local = pd.DatetimeIndex(np.where(in_range, utc, _NO_TIME), tz="UTC").tz_convert(zone).tz_localize(None)
    return np.where(in_range, local.to_numpy(), utc)


def find_zone(cells: Cells, order: DateOrder | None) -> tuple[str | None, bool]:
    """The zone whose clock the times were written on, and whether one zone explains them all."""
    if (typed := iso_times(cells)) is not None:
        return typed.type.tz, True
    times, offsets = wall_times(cells, order), take_apart(cells).offsets
    zoned = ~np.isnan(offsets) & ~np.isnat(times)
    times, offsets = times[zoned], offsets[zoned]
    if not len(offsets):
        return None, True
    if offsets.min() == offsets.max():
        hours, minutes = divmod(abs(int(offsets[0])) // 60, 60)
        return f"{'-' if offsets[0] < 0 else '+'}{hours:02}:{minutes:02}" if offsets[0] else "UTC", True
    utc = times - as_duration(offsets)
    for zone in vocabulary("reading")["zones"]:
        if all((_on_clock(utc[:end], zone) == times[:end]).all() for end in (100, None)):
            return zone, True
    return "UTC", False


def find_serial(name: str, numbers: np.ndarray, *, forced: bool = False) -> Serial | None:
    """How these numbers are times, if the column's name says that they are and their size agrees."""
    words = name_words(name)
    is_dated = is_named(name, "date_names") or name.lower().endswith(tuple(listed("date_endings")))
    is_date = forced or (is_dated and not {"to", "id"} & set(words))
    if not (is_date or (is_named(name, "time_names") and "id" not in words)):
        return "digits" if "id" not in words and _are_plainly_days(numbers) else None
    numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
    if not len(numbers):
        return None
    low, high = numbers.min(), numbers.max()
    is_calendar = any(190001 * scale <= low and high < 210000 * scale for scale in _CALENDAR_SCALES)
    if is_calendar and not np.isnat(_from_serial(np.unique(numbers), "digits", None)).any():
        return "digits"
    if is_date and not name.isascii() and _ROC_DIGITS[0] <= low and _ROC_DIGITS[1] <= high < _ROC_DIGITS[2]:
        return None if np.isnat(_from_serial(np.unique(numbers), "roc", None)).any() else "roc"
    for unit in ("s", "ms", "us", "ns"):
        if _EPOCH_RANGE[0] <= low / _PER_SECOND[unit] and high / _PER_SECOND[unit] <= _EPOCH_RANGE[1]:
            return unit
    # A time of day shows as a fraction.
    is_timed = bool((numbers % 1).any()) and is_named(name, "clock_names") and not _names_a_length(name)
    is_stamp = low >= _RECENT_SPREADSHEET_DAY and (is_timed or bool({"timestamp", "at"} & set(words)))
    if (is_date or is_stamp) and _SPREADSHEET_RANGE[0] <= low and high <= _SPREADSHEET_RANGE[1]:
        return "spreadsheet"
    return "digits" if forced and low >= 1000 and high < 3000 else None


def _are_plainly_days(numbers: np.ndarray) -> bool:
    """So many numbers that all spell a day, as 20240131 does, are no amounts or serial numbers."""
    if not len(numbers) or not 19000101 <= numbers[0] < 21000000:
        return False
    days = np.unique(numbers[np.isfinite(numbers)])
    is_spread = len(days) >= _FEWEST_PLAIN_DAYS and days[0] >= 19000101 and days[-1] < 21000000
    return bool(is_spread and not np.isnat(_from_serial(days, "digits", None)).any())


def _names_a_length(name: str) -> bool:
    """ "Response time" does, where "time" and "order time" do not."""
    measure = read_header(name).measure
    return is_named(name, "duration_names") or (measure is not None and measure.concept.key != "duration")


def _from_serial(numbers: np.ndarray, serial: Serial, zone: str | None) -> np.ndarray:
    numbers = np.where((numbers > 0) & (numbers < 9e18), numbers, np.nan)  # 0 is how exports say "never"
    if serial == "roc":
        return _from_serial(numbers + ROC_ZERO * 1e4, "digits", None)
    if serial == "digits":  # 2024, 202401, 20240131 and so on, to 20240131093000
        padded = np.select(
            [numbers < limit for limit in (1e4, 1e6, 1e8, 1e10, 1e12)],
            [numbers * 1e10 + 101e6, numbers * 1e8 + 1e6, numbers * 1e6, numbers * 1e4, numbers * 1e2],
            numbers,
        )
        is_valid = (numbers == np.rint(numbers)) & (padded < 1e14)
        texts = np.where(is_valid, padded, 0).astype(np.int64).astype(str)
        return pd.to_datetime(texts, format="%Y%m%d%H%M%S", errors="coerce").as_unit("us").to_numpy()
    if serial == "spreadsheet":
        return np.datetime64(0, "us") + as_duration(np.rint((numbers - _SPREADSHEET_EPOCH) * _DAY_SECONDS))
    return _on_clock(np.datetime64(0, "us") + as_duration(numbers / _PER_SECOND[serial]), zone)
