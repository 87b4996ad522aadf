"""How far a date column reaches, and so what "last month" means for this table."""

from dataclasses import dataclass, replace

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.tables.backends.statistics import count_days
from data_agent.tables.dataset import Dataset, collect
from data_agent.tables.time.dates import GRAINS, floor, local_time, months_between, shift
from data_agent.tables.time.periods import Grain, Period
from data_agent.tables.time.spans import TimeSpan, written_span

DAY = pd.Timedelta(days=1)
WEEK = 7 * DAY
STRAY_SHARE = 0.01  # of the rows, at most, at either end
_NEW_YEAR = 3  # days on which few businesses open
STRAY_GAP = 8  # times the usual gap between days, and at least two weeks


@dataclass(frozen=True)
class Timeline:
    first: pd.Timestamp  # stray dates aside
    last: pd.Timestamp
    grain: Grain  # how finely the data is recorded
    covered: TimeSpan  # from the start of the first record's period to the end of the last one's
    # `covered`, widened by the time that usually passes with no record: nights, weekends, quiet days.
    reach: TimeSpan
    extent: TimeSpan  # every date, strays too
    # In a table of period totals, where the last period begins if it holds only the days so far.
    unfinished: pd.Timestamp | None = None
    # Where the second period begins, if the first is dated by the day on which the records began.
    first_whole: pd.Timestamp | None = None

    def cut_short(self) -> "Timeline":
        start = floor(self.last, self.grain)
        return replace(self, unfinished=start, reach=TimeSpan(self.reach.start, start + DAY))

    def is_complete(self, period_start: pd.Timestamp, grain: Grain) -> bool:
        return not self._marked(TimeSpan(period_start, shift(period_start, grain, 1))).partial

    def resolve(self, period: Period) -> TimeSpan:
        if period.unit:
            span = self._relative(period, period.unit)
        elif period.month or period.quarter:
            span = self._named(period)
        elif period.start or period.end:
            span = self._fixed(period)
        else:
            raise DataAgentError("query.bad_period")
        span = replace(span, year_start=period.year_start)
        return self._marked(span.moved("year", -period.years_back) if period.years_back else span)

    def compare(self, current: Period, previous: Period | str = "period_before") -> tuple[TimeSpan, TimeSpan]:
        """The two spans, both cut to the part that the data covers in each."""
        if isinstance(previous, Period) and not previous.to_date:  # so that both are cut alike
            current = current.model_copy(update={"to_date": False})
        now = self.resolve(current)
        if isinstance(previous, Period):
            before = self.resolve(previous)
            if before == now and previous.unit:  # "this month" and "last month" are both named
                before = now.moved(previous.unit, -previous.count)
        elif previous == "year_before":
            before = now.moved("year", -1)
        else:
            before = now.moved(current.unit, -current.count) if current.unit else now.before()
        return self.like_spans(now, before)

    def like_spans(self, one: TimeSpan, other: TimeSpan) -> tuple[TimeSpan, TimeSpan]:
        if not (self.overlaps(one) and self.overlaps(other)):
            return self._marked(one), self._marked(other)
        pair = [one, other]
        for cut, twin in ((0, 1), (1, 0)):
            a, b = pair[cut], pair[twin]
            start = (self.first_whole or self.covered.start) if a.start < self.reach.start else a.start
            end = (self.unfinished or self.covered.end) if a.end > self.reach.end else a.end
            if (start, end) != (a.start, a.end):
                twin_end = b.end if end == a.end else min(b.end, _as_far_into(b.start, a.start, end))
                if self.grain == "week" and start == a.start:  # equal days may hold unequal numbers of weeks
                    dated = self.first_whole or self.first.normalize()
                    weeks = (dated - start) // WEEK - (dated - end) // WEEK
                    twin_end = min(b.end, b.start + weeks * WEEK)
                pair[cut] = TimeSpan(start, end, partial=True)
                pair[twin] = TimeSpan(_as_far_into(b.start, a.start, start), twin_end, partial=True)
        if any(span.end <= span.start for span in pair):  # the end of one month, and the start of the next
            return self._marked(one), self._marked(other)
        return pair[0], pair[1]

    def overlaps(self, span: TimeSpan) -> bool:
        return span.start < self.covered.end and span.end > self.covered.start

    def _marked(self, span: TimeSpan) -> TimeSpan:
        return replace(span, partial=span.start < self.reach.start or span.end > self.reach.end)

    def _relative(self, period: Period, unit: Grain) -> TimeSpan:
        latest = floor(self.last, unit, period.year_start)
        if period.anchor == "trailing":
            step = max(self.grain, min(unit, "day", key=GRAINS.index), key=GRAINS.index)
            end = shift(floor(self.last, step), step, 1)
        elif period.anchor == "last" and shift(latest, unit, 1) > self.reach.end:
            end = latest
        else:
            end = shift(latest, unit, 1)
        span = TimeSpan(shift(end, unit, -period.count - period.back), shift(end, unit, -period.back))
        if period.to_date and period.anchor != "trailing":
            if period.anchor == "last" and end > latest:  # "last year to date" is never the latest year
                span = span.moved(unit, -1)
            so_far = _as_far_into(shift(span.end, unit, -1), latest, self.covered.end)
            span = TimeSpan(span.start, min(span.end, so_far))
        return span

    def _named(self, period: Period) -> TimeSpan:
        unit, month = period.named_unit, period.first_month
        for year in range(self.last.year, max(self.last.year - 9, 0), -1):  # far enough back for 29 February
            first = pd.Timestamp(year, month, 1)
            start = first + DAY * ((period.day or 1) - 1)
            if start.month == month and start <= self.last:
                return TimeSpan(start, shift(start, unit, 1))
        raise DataAgentError("query.bad_period")

    def _fixed(self, period: Period) -> TimeSpan:
        start = written_span(period.start).start if period.start else None
        end = written_span(period.end).end if period.end else None
        if start is None and end is not None:
            start = min(self.extent.start, end - DAY)
        elif end is None and start is not None:
            end = max(self.extent.end, start + DAY)
        if start is None or end is None or end <= start:
            raise DataAgentError("query.bad_period")
        return TimeSpan(start, end)


def _as_far_into(start: pd.Timestamp, other_start: pd.Timestamp, other_time: pd.Timestamp) -> pd.Timestamp:
    """The time that is as far after `start` as `other_time` is after `other_start`, by the calendar."""
    if start.day != 1 or other_start.day != 1:
        return start + (other_time - other_start)
    months = months_between(other_start, other_time)
    rest = other_time - shift(other_start, "month", months)
    return min(shift(start, "month", months) + rest, shift(start, "month", months + 1))


def timeline(dataset: Dataset, column: str) -> Timeline:
    """Of a date column, or of a column of years."""
    if dataset.calendar and column in dataset.calendar.names:
        return timeline(dataset.calendar, column)

    def measure() -> Timeline:
        if (days := days_with_rows(dataset, column)).empty:
            raise DataAgentError("query.no_dates", column=column)
        return _measure(days)

    return dataset.holder(column).memo(("timeline", column), measure)


def days_with_rows(dataset: Dataset, column: str) -> pd.DataFrame:
    """Each such day: how many rows, and its first and last time."""
    return dataset.holder(column).memo(("days with rows", column), lambda: _days(dataset, column))


def is_outside(dataset: Dataset, column: str, span: TimeSpan) -> bool:
    """Whether the data has nothing there. A few rows after a long gap are something."""
    line, days = timeline(dataset, column), days_with_rows(dataset, column)["day"]
    return not (line.overlaps(span) or days.between(span.start, span.end, inclusive="left").any())


def _days(dataset: Dataset, column: str) -> pd.DataFrame:
    if dataset.column(column).type != "integer":
        return count_days(dataset.frame, local_time(dataset, column))
    years = collect(dataset.frame.select(day=nw.col(column)).group_by("day").agg(rows=nw.len())).dropna()
    if not years["day"].between(1, 9998).all():
        raise DataAgentError("query.not_a_date", column=column)
    starts = pd.Series([pd.Timestamp(int(year), 1, 1) for year in years["day"]], index=years.index)
    return years.assign(day=starts, first=starts, last=starts).sort_values("day", ignore_index=True)


def _measure(every_day: pd.DataFrame) -> Timeline:
    days = _without_strays(every_day)
    cut_grain, late_grain = _grain_cut_short(days), _grain_begun_late(days)
    grain = cut_grain or late_grain or _grain(days)
    first, last = days["first"].iloc[0], days["last"].iloc[-1]
    covered = _cover(first, last, grain)
    reach = covered
    if GRAINS.index(grain) <= GRAINS.index("day"):
        reach = _widened(covered, days, grain)
        # A day that is as full as days usually are counts whole.
        start = floor(first, "day") if reach.start <= floor(first, "day") else covered.start
        end = floor(last, "day") + DAY if reach.end >= floor(last, "day") + DAY else covered.end
        covered = TimeSpan(start, end)
    elif grain == "week":
        reach = TimeSpan(first - 6 * DAY, last + 7 * DAY)
    extent = _cover(
        every_day["first"].iloc[0], every_day["last"].iloc[-1], max(grain, "day", key=GRAINS.index)
    )
    line = Timeline(first, last, grain, covered, reach, extent)
    if late_grain and not cut_grain:
        begun, second = days["day"].iloc[:2]
        whole = second if grain == "week" else floor(second, grain)
        return Timeline(
            first, last, grain, TimeSpan(begun, covered.end), TimeSpan(begun, reach.end), extent, None, whole
        )
    return line.cut_short() if cut_grain else line


def _grain_cut_short(days: pd.DataFrame) -> Grain | None:
    """Of totals that are dated by each period's last day, where the latest comes before it was due."""
    if len(days) < 5 or (grain := _grain(days.iloc[:-1])) not in ("week", "month", "quarter", "year"):
        return None
    before, last = days["day"].iloc[-2:]
    is_next = floor(last, grain) == shift(floor(before, grain), grain, 1)
    is_early = last - before < WEEK if grain == "week" else before.day >= 26 and _grain(days) != grain
    return grain if is_next and is_early else None


def _grain_begun_late(days: pd.DataFrame) -> Grain | None:
    """Of totals that are dated by each period's first day, where the earliest comes after it was due."""
    if len(days) < 3 or (grain := _grain(days.iloc[1:])) not in ("week", "month", "quarter", "year"):
        return None
    first, second = days["day"].iloc[:2]
    is_next = floor(second, grain) == shift(floor(first, grain), grain, 1)
    if len(days) < 5:  # so few dates must be plainly monthly
        is_late = grain == "month" and second.day == 1 and _grain(days) != grain
    elif grain == "week":
        is_late = second - first < WEEK
    else:  # a period may open on its first working day
        is_late = (second - floor(second, grain)).days < 4 and _grain(days) != grain
    return grain if is_next and is_late else None


def _cover(first: pd.Timestamp, last: pd.Timestamp, grain: Grain) -> TimeSpan:
    if grain == "week":  # weekly records may be dated on any weekday
        return TimeSpan(floor(first, "day"), floor(last, "day") + DAY)
    return TimeSpan(floor(first, grain), shift(floor(last, grain), grain, 1))


def _gaps(days: pd.DataFrame) -> np.ndarray:
    return np.diff(days["day"].to_numpy("datetime64[D]")).astype(int)


def _without_strays(days: pd.DataFrame) -> pd.DataFrame:
    gaps = _gaps(days)
    if len(gaps) < 3:
        return days
    breaks = np.flatnonzero(gaps > max(14, STRAY_GAP * np.quantile(gaps, 0.9, method="lower")))
    rows = days["rows"].to_numpy(float)
    before, few = rows.cumsum()[breaks], max(STRAY_SHARE * rows.sum(), len(days) > 20)
    start = max(breaks[before <= few] + 1, default=0)
    stop = min(breaks[rows.sum() - before <= few] + 1, default=len(days))
    return days.iloc[start:stop]


def _grain(days: pd.DataFrame) -> Grain:
    first, last, rows = (days[name].array for name in ("first", "last", "rows"))
    if (busy := last > first).any():
        seconds = np.median((last - first)[busy].total_seconds() / (np.asarray(rows)[busy] - 1))
        ends = pd.DatetimeIndex(first[busy]).append(pd.DatetimeIndex(last[busy]))
        if seconds >= 3000 or not (ends.minute.to_numpy() + ends.second.to_numpy()).any():
            return "hour"
        return "minute" if seconds >= 50 or not ends.second.to_numpy().any() else "second"
    gaps, dates = _gaps(days), pd.DatetimeIndex(days["day"])
    if not len(gaps):
        return "day"
    if gaps.min() >= 28 and (dates.day.nunique() == 1 or dates.day.min() >= 26 or dates.day.max() <= 4):
        months = np.diff(dates.year * 12 + dates.month)
        return "year" if not (months % 12).any() else "quarter" if not (months % 3).any() else "month"
    return "week" if len(gaps) > 1 and not (gaps % 7).any() else "day"


def _widened(covered: TimeSpan, days: pd.DataFrame, grain: Grain) -> TimeSpan:
    start, end = covered.start, covered.end
    if grain != "day":
        opens, closes = days["first"] - days["day"], days["last"] - days["day"]
        grace = pd.Timedelta(hours=1 if len(days) > 2 else 0)
        usual_open = opens.iloc[1:].quantile(0.9) if len(days) > 2 else pd.Timedelta(minutes=5)
        usual_close = closes.iloc[:-1].quantile(0.1) if len(days) > 2 else DAY - pd.Timedelta(minutes=5)
        if start - days["day"].iloc[0] <= usual_open + grace / 2:
            start = days["day"].iloc[0]
        if end - days["day"].iloc[-1] >= usual_close - grace / 2:
            end = days["day"].iloc[-1] + DAY
    if len(days) < 10:
        return TimeSpan(start, end)
    # Counted in the weekdays that have records at all, so that a weekend is no gap.
    open_days = np.bincount(days["day"].dt.day_of_week, minlength=7) > 0
    dates = days["day"].to_numpy("datetime64[D]")
    gaps = np.busday_count(dates[:-1], dates[1:], open_days) - 1
    usual, rare = np.quantile(gaps, [0.75, 0.95], method="lower")
    quiet = int(max(usual, min(rare, 2)))
    if start == start.normalize():
        start = pd.Timestamp(np.busday_offset(dates[0], -quiet - 1, weekmask=open_days)) + DAY
    if start.day_of_year <= _NEW_YEAR:
        start = floor(start, "year")
    if end == end.normalize():
        end = pd.Timestamp(np.busday_offset(dates[-1], quiet + 1, weekmask=open_days))
    return TimeSpan(start, end)
