"""The first or last row of period totals often holds only some of its days, and no date says so."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pandas as pd

from data_agent.analysis.study.subjects import usual_date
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

_OF_TOTALS = ("week", "month", "quarter", "year")
_RECENT = 3  # periods, the lowest of which a period is set against
_FEWEST_PERIODS, _FEWEST_TO_TELL = 3, 6
_SHORT = 2 / 3
_NOTICED = 0.9
_WHOLE_YEAR = 0.95  # 52 weeks are no fewer than 53
_BEYOND_ANY_DIP = 0.8
_SIZEABLE = 0.1  # a group's share of the period before
_TIME, _TOTAL = "__time__", "__total__"


class _Shortfall(NamedTuple):
    share: float  # of the neighbouring period's total
    is_partial: bool  # or else as likely to be whole, and so compared as it stands


def studied_timeline(dataset: Dataset, date: str) -> Timeline:
    """The timeline, with a period at either end marked as partial if the dates or the totals say so."""
    line = timeline(dataset, date)
    starts_late, ends_early = (
        lacks_months or bool(short and short.is_partial)
        for lacks_months, short in zip(_part_years(dataset, date), _shortfalls(dataset, date), strict=True)
    )
    if starts_late or line.first_whole:
        start = line.first_whole or shift(line.covered.start, line.grain, 1)
        line = replace(line, reach=TimeSpan(start, line.reach.end), covered=TimeSpan(start, line.covered.end))
    return line.cut_short() if ends_early else line


def unfinished_notes(
    dataset: Dataset, date: str, language: Language, *, as_it_stands: bool = False
) -> list[str]:
    """The totals are no proof, so the reader is told what was seen."""
    notes = []
    ends = zip(
        ("begun_late", "unfinished"), _part_years(dataset, date), _shortfalls(dataset, date), strict=True
    )
    for key, lacks_months, short in ends:
        if not (lacks_months or short):
            continue
        line = timeline(dataset, date)
        time = line.last if key == "unfinished" else line.first
        if short and not lacks_months:
            period = format_period(floor(time, line.grain), line.grain, language)
            said = key if short.is_partial and not as_it_stands else f"may_be_{key}"
            notes.append(say(f"statistics.{said}", language, period=period, share=format_share(short.share)))
        else:
            notes.append(say("common.partial", language, periods=time.year))
    return notes


def unfinished_in(dataset: Dataset, query: Query, language: Language) -> list[str]:
    """A query takes the rows as they are, so one that sets periods side by side only carries the doubt."""
    usual = usual_date(dataset) if query.groups else None
    years = usual.name if usual and usual.type == "integer" else None
    over_time = [group.column for group in query.groups if group.grain or group.column == years]
    dates = [query.compare.column] if query.compare else over_time
    if not dates or dates[0] not in dataset.names:
        return []
    return unfinished_notes(dataset, dates[0], language, as_it_stands=True)


def hold_same_parts(dataset: Dataset, date: str, years: tuple[int, int]) -> bool:
    """False for two of a column of years that have different months, quarters or weeks."""
    one, other = (_parts_by_year(dataset, date).get(year, set()) for year in years)
    return len(one & other) >= _WHOLE_YEAR * len(one | other)


def _part_years(dataset: Dataset, date: str) -> tuple[bool, bool]:
    """Whether the first and the last of a column of years lack months."""
    counts = [len(parts) for parts in _parts_by_year(dataset, date).values()]
    if len(counts) < 2:
        return False, False
    whole = _WHOLE_YEAR * min(counts[1:-1], default=max(counts))
    return counts[0] < whole, counts[-1] < whole


def _parts_by_year(dataset: Dataset, date: str) -> dict[int, set[object]]:
    """For a column of years, in order, where another column numbers their months, quarters or weeks."""
    if dataset.calendar and date in dataset.calendar.names:
        return _parts_by_year(dataset.calendar, date)
    parts = (c.name for c in dataset.columns if is_a(concept_of(dataset, c.name), "month", "quarter", "week"))
    part = next(parts, None) if dataset.column(date).type == "integer" else None
    if part is None or part == date:
        return {}

    def find() -> dict[int, set[object]]:
        cells = aggregate(dataset, [Group(column=date), Group(column=part)], [Measure(name=_TOTAL)])
        return {int(year): set(own) for year, own in cells.dropna().groupby(date, observed=True)[part]}

    return dataset.memo(("parts by year", date), find)


def _shortfalls(dataset: Dataset, date: str) -> tuple[_Shortfall | None, _Shortfall | None]:
    """Of the first period and the last, where they look partial."""
    if dataset.calendar and date in dataset.calendar.names:
        return _shortfalls(dataset.calendar, date)
    if dataset.column(date).type not in ("datetime", "integer") or days_with_rows(dataset, date).empty:
        return None, None
    line = timeline(dataset, date)
    flow = next((column.name for column in ranked_measures(dataset) if column.nature == "flow"), None)
    if line.grain not in _OF_TOTALS or flow is None:
        return None, None

    @cache
    def totals(*columns: str) -> pd.DataFrame:
        groups = [Group(column=date, grain=line.grain, name=_TIME), *(Group(column=name) for name in columns)]
        cells = aggregate(dataset, groups, [Measure(function="sum", column=flow, name=_TOTAL)]).dropna()
        if dataset.column(date).type == "integer":
            cells[_TIME] = [pd.Timestamp(int(year), 1, 1) for year in cells[_TIME]]
        return cells[cells[_TIME].between(floor(line.first, line.grain), line.last)].astype({_TOTAL: float})

    def is_everywhere(neighbour: pd.Timestamp, end: pd.Timestamp, share: float) -> bool:
        """Missing days lower every group at once. A collapse seldom does."""
        for column in [column.name for column in segments(dataset) if column.name != date][:3]:
            cells = totals(column).set_index(column)
            full, short = (cells.loc[cells[_TIME] == at, _TOTAL] for at in (neighbour, end))
            if (short / full[full >= _SIZEABLE * full.sum()] > max(_BEYOND_ANY_DIP, (1 + share) / 2)).any():
                return False
        return True

    def at_end(whole: pd.Series, end: pd.Timestamp) -> _Shortfall | None:
        """`whole` runs towards that end."""
        if len(whole) < _FEWEST_PERIODS or (whole <= 0).any() or whole.index[-1] != end:
            return None
        dips = whole / whole.rolling(_RECENT, min_periods=1).min().shift()
        dip, lowest = dips.iloc[-1], min(dips.iloc[:-1].min(), 1)
        share = float(whole.iloc[-1] / whole.iloc[-2])
        if end <= pd.Timestamp.now() < shift(end, line.grain, 1) and dip < 1:
            return _Shortfall(share, True)  # the period is still running, so a small shortfall is enough
        if dip >= _NOTICED * lowest or not is_everywhere(whole.index[-2], end, share):
            return None
        # A few totals show no usual dip, and a year may really fall that far.
        is_telling = len(whole) >= _FEWEST_TO_TELL and line.grain != "year"
        return _Shortfall(share, is_telling and dip < min(_SHORT, _BEYOND_ANY_DIP * lowest))

    def find() -> tuple[_Shortfall | None, _Shortfall | None]:
        whole = totals().set_index(_TIME)[_TOTAL].sort_index()
        first = at_end(whole.iloc[::-1], floor(line.first, line.grain))
        return first, None if line.unfinished else at_end(whole, floor(line.last, line.grain))

    return dataset.memo(("shortfalls", date), find)
