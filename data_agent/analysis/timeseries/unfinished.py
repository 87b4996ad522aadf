"""The last row of monthly or weekly totals often holds only the days so far, and no date says so."""

from dataclasses import replace

import pandas as pd

from data_agent.glossary import is_a
from data_agent.language import Language, say
from data_agent.language.formats import format_period, format_share
from data_agent.meaning.usage import concept_of
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Group, Measure, Query
from data_agent.tables.roles import ranked_measures, segments
from data_agent.tables.time.dates import floor, shift
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.time.timeline import Timeline, days_with_rows, timeline

_OF_TOTALS = ("week", "month", "quarter")
_RECENT = 3  # periods, the lowest of which a period is set against
_FEWEST_PERIODS = 6
_SHORT = 2 / 3
_WHOLE_YEAR = 0.95  # 52 weeks are no fewer than 53
_BEYOND_ANY_DIP = 0.8
_SIZEABLE = 0.1  # a group's share of the period before
_TIME, _TOTAL = "__time__", "__total__"


def studied_timeline(dataset: Dataset, date: str) -> Timeline:
    """The timeline, with its last period marked as unfinished if the dates or the totals say so."""
    line = timeline(dataset, date)
    starts_late, ends_early = _part_years(dataset, date)
    if starts_late:
        line = replace(line, reach=TimeSpan(shift(line.reach.start, "year", 1), line.reach.end))
    return line.cut_short() if ends_early or _share_reached(dataset, date) is not None else line


def unfinished_notes(dataset: Dataset, date: str, language: Language, key: str = "unfinished") -> list[str]:
    """The totals are no proof, so the reader is told what was seen."""
    if _part_years(dataset, date)[1]:
        return [say("metric.unfinished", language, periods=timeline(dataset, date).last.year)]
    if (share := _share_reached(dataset, date)) is None:
        return []
    line = timeline(dataset, date)
    period = format_period(floor(line.last, line.grain), line.grain, language)
    return [say(f"statistics.{key}", language, period=period, share=format_share(share))]


def unfinished_in(dataset: Dataset, query: Query, language: Language) -> list[str]:
    """A query takes the rows as they are, so one that sets periods side by side only carries the doubt."""
    dates = [query.compare.column] if query.compare else [g.column for g in query.groups if g.grain]
    if not dates or dates[0] not in dataset.names:
        return []
    return unfinished_notes(dataset, dates[0], language, "may_be_unfinished")


def _part_years(dataset: Dataset, date: str) -> tuple[bool, bool]:
    """Whether the first and the last of a column of years lack months, where another column numbers those."""
    if dataset.calendar and date in dataset.calendar.names:
        return _part_years(dataset.calendar, date)
    parts = (c.name for c in dataset.columns if is_a(concept_of(dataset, c.name), "month", "quarter", "week"))
    part = next(parts, None) if dataset.column(date).type == "integer" else None
    if part is None or part == date:
        return False, False

    def find() -> tuple[bool, bool]:
        cells = aggregate(dataset, [Group(column=date), Group(column=part)], [Measure(name=_TOTAL)])
        counts = cells.dropna().groupby(date, observed=True).size().sort_index().to_numpy()
        if len(counts) < 2:
            return False, False
        first, last = counts[[0, -1]] < _WHOLE_YEAR * counts[1:-1].min(initial=counts.max())
        return bool(first), bool(last)

    return dataset.memo(("part years", date), find)


def _share_reached(dataset: Dataset, date: str) -> float | None:
    """The last period's total as a share of the one before, if that period looks unfinished."""
    if dataset.calendar and date in dataset.calendar.names:
        return _share_reached(dataset.calendar, date)
    if dataset.column(date).type != "datetime" or days_with_rows(dataset, date).empty:
        return None
    line = timeline(dataset, date)
    if line.grain not in _OF_TOTALS or line.unfinished:
        return None
    return dataset.memo(("share reached", date), lambda: _short_everywhere(dataset, date, line))


def _short_everywhere(dataset: Dataset, date: str, line: Timeline) -> float | None:
    """Missing days lower every group at once, and further than any season did. A collapse seldom does."""
    flow = next((column for column in ranked_measures(dataset) if column.nature == "flow"), None)
    if flow is None:
        return None
    time = Group(column=date, grain=line.grain, name=_TIME)
    total = Measure(function="sum", column=flow.name, name=_TOTAL)

    def totals(*groups: Group) -> pd.DataFrame:
        cells = aggregate(dataset, [time, *groups], [total]).dropna()
        return cells[cells[_TIME] <= line.last].astype({_TOTAL: float})

    whole = totals().set_index(_TIME)[_TOTAL]
    if len(whole) < _FEWEST_PERIODS or (whole <= 0).any() or whole.index[-1] != floor(line.last, line.grain):
        return None
    dips = whole / whole.rolling(_RECENT, min_periods=1).min().shift()
    share, start = float(whole.iloc[-1] / whole.iloc[-2]), whole.index[-1]
    if start <= pd.Timestamp.now() < shift(start, line.grain, 1) and dips.iloc[-1] < 1:
        return share  # the period is still running, so a small shortfall is enough
    if dips.iloc[-1] >= min(_SHORT, _BEYOND_ANY_DIP * dips.iloc[:-1].min()):
        return None
    for column in segments(dataset)[:3]:
        cells = totals(Group(column=column.name)).set_index(column.name)
        before, now = (cells.loc[cells[_TIME] == at, _TOTAL] for at in whole.index[-2:])
        if (now / before[before >= _SIZEABLE * before.sum()] > _BEYOND_ANY_DIP).any():
            return None
    return share
