"""A table's times on another zone's clock."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.glossary import tokens
from data_agent.language import Message
from data_agent.tables.dataset import Dataset
from data_agent.tables.time.dates import local_time, moment
from data_agent.tables.time.timeline import days_with_rows

_QUARTER_HOURS = np.arange(96) * np.timedelta64(15, "m")  # clocks change on one of these
_EARLIEST, _LATEST = pd.Timestamp("1900-01-01"), pd.Timestamp("2200-01-01")
_LOCAL_SERIALS = ("digits", "spreadsheet")  # any other number that was read as a time counts from 1970 in UTC
_SHIFT = "__shift__"


def zone_named(name: str) -> tzinfo:
    try:
        offset = re.fullmatch(r"[-+](0\d|1[0-4]):[0-5]\d", name) and datetime.strptime(name, "%z").tzinfo
        return offset or ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise DataAgentError("calendar.bad_zone", zone=name[:60]) from error


def zone_of(dataset: Dataset, name: str, said_utc: bool = False) -> str | None:
    """The clock that a date column is on, if its values, its header or the user say."""
    if zone := getattr(dataset.schema[name], "time_zone", None):
        return str(zone)
    if zone := dataset.source.decisions.get("zones", {}).get(name):
        return str(zone)
    read = (column for column in dataset.source.decisions.get("columns", []) if column["name"] == name)
    is_unix = any((column.get("time") or {}).get("serial") not in (None, *_LOCAL_SERIALS) for column in read)
    is_utc = said_utc or is_unix or {"utc", "gmt"} & set(tokens(name))
    return "UTC" if is_utc and has_times(dataset, name) else None


def has_times(dataset: Dataset, name: str) -> bool:
    days = days_with_rows(dataset, name)
    return bool((days["last"] > days["day"]).any())


def zoned_columns(dataset: Dataset, said_utc: bool = False) -> dict[str, str]:
    dates = (column.name for column in dataset.columns if column.type == "datetime")
    return {
        name: zone
        for name in dates
        if len(days_with_rows(dataset, name)) and (zone := zone_of(dataset, name, said_utc))
    }


def why_no_zone(dataset: Dataset, name: str | None = None) -> Message:
    """Of this date column, or else of the table's first that has times."""
    dates = [name] if name else dataset.date_names
    timed = next((date for date in dates if has_times(dataset, date)), None)
    key = "calendar.no_zone" if timed else "calendar.no_times"
    return Message.of(key, column=timed or next(iter(dates), dataset.name))


def in_zone(dataset: Dataset, zone: str, said_utc: bool = False) -> Dataset:
    """Each date column whose zone is known, on this one's clock. Doing it again changes nothing."""
    target = zone_named(zone)
    moved = {name: source for name, source in zoned_columns(dataset, said_utc).items() if source != zone}

    def convert() -> Dataset:
        frame = dataset.frame
        for name, source in moved.items():
            time = local_time(dataset, name)
            starts, seconds = _shifts(days_with_rows(dataset, name)["day"], zone_named(source), target)
            first, *others = dict.fromkeys(seconds)
            shifted = time.dt.offset_by(f"{first}s")
            for shift in others:
                later = time.dt.offset_by(f"{shift}s")
                shifted = nw.when(nw.col(_SHIFT) == shift).then(later).otherwise(shifted)
            frame = frame.with_columns(_shift_at(time, starts, seconds).alias(_SHIFT))
            frame = frame.with_columns(shifted.alias(name)).drop(_SHIFT)
        decisions = dataset.source.decisions
        zones = decisions.get("zones", {}) | dict.fromkeys(moved, zone)
        return dataset.child(
            frame=frame,
            source=dataset.source.model_copy(update={"decisions": decisions | {"zones": zones}}),
            calendar=dataset.calendar and in_zone(dataset.calendar, zone, said_utc),
        )

    return dataset.memo(("in zone", zone, said_utc), convert) if moved else dataset


def _shifts(days: pd.Series, source: tzinfo, target: tzinfo) -> tuple[list[pd.Timestamp], list[int]]:
    """How many seconds the target's clock is ahead, and from when on the source's.

    Narwhals cannot convert zones on DuckDB or Spark, so the rules are worked out here for the days with rows.
    """
    known = days.astype("datetime64[us]").clip(_EARLIEST, _LATEST).drop_duplicates().to_numpy()
    times = pd.DatetimeIndex((known[:, None] + _QUARTER_HOURS).ravel())
    # An hour that comes twice is taken as the first.
    zoned = times.tz_localize(source, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
    seconds = (zoned.tz_convert(target).tz_localize(None) - times).total_seconds().to_numpy(int)
    changes = np.flatnonzero(np.r_[True, np.diff(seconds) != 0])
    return list(times[changes]), seconds[changes].tolist()


def _shift_at(time: nw.Expr, starts: Sequence[pd.Timestamp], seconds: Sequence[int]) -> nw.Expr:
    half = len(starts) // 2
    if not half:
        return nw.lit(seconds[0])
    before, after = (
        _shift_at(time, starts[part], seconds[part]) for part in (slice(half), slice(half, None))
    )
    return nw.when(time < moment(starts[half])).then(before).otherwise(after)
