"""Findings about segments that broke away from the rest over time."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from data_agent.analysis.periods.contributions import cube_columns
from data_agent.analysis.search.breaks import FEWEST_PERIODS, Break, Cube, find_breaks
from data_agent.analysis.stats.significance import ChanceBar
from data_agent.analysis.study.aftermath import follows_outcome, tells_outcome
from data_agent.analysis.study.cases import floats
from data_agent.analysis.study.metric import StudiedMetric, direction, growth
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.timeseries.series import SEASON
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.results import Finding
from data_agent.glossary import concepts, is_a, lineage
from data_agent.language import say
from data_agent.language.formats import format_period
from data_agent.tables.output import plain
from data_agent.tables.profile import sample
from data_agent.tables.query.conditions import segment_filters
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.spec import Group, Measure
from data_agent.tables.time.dates import shift
from data_agent.tables.time.spans import TimeSpan

_MOST_PERIODS = 48
_TIME = "__time__"
# To be worth telling, the gap must be this share of the segment's own figure, and this of the whole.
_OF_SEGMENT = {"total": 0.2, "mean": 0.08}
_OF_WHOLE = 0.01
_FEWEST_ROWS = 20
_WILDEST = 5
_CLEAR = 2.5  # standard errors


def divergence_findings(
    metrics: Sequence[StudiedMetric], bar: ChanceBar, by: Sequence[str] = ()
) -> list[list[Finding]]:
    """For each of these metrics of one table, from one scan."""
    first = metrics[0]
    # The newest rows are the ones still open or unpaid, so a status always seems to break away.
    usual = cube_columns(first.table.calendar or first.table)
    columns = list(by) or [name for name in usual if not tells_outcome(first.dataset.card, name)]
    periods = first.series(first.grain).complete.index[-_MOST_PERIODS:]
    studied = [metric for metric in metrics if metric.measure.function in ("sum", "count", "mean")]
    if not columns or not studied or len(periods) < FEWEST_PERIODS:
        return [[] for _ in metrics]
    names = dict.fromkeys(metric.measure.column for metric in studied if metric.measure.column)
    measures = [
        Measure(function=function, column=name, name=f"__{function} {name}")
        for name in names
        for function in ("sum", "count", "var")
    ]
    groups = [
        Group(column=first.date, grain=first.grain, name=_TIME),
        *(Group(column=name) for name in columns),
    ]
    cells = aggregate(first.dataset, groups, [*measures, Measure(name="__rows")])
    keys = periods.year if first.is_by_year else periods
    cells[_TIME] = keys.get_indexer(cells[_TIME])
    cells = cells[cells[_TIME] >= 0]

    def search(metric: StudiedMetric) -> list[Finding]:
        others = len(studied) - 1
        share = (0.8 if others else 1) if metric is studied[0] else 0.2 / others
        cube = _cube(metric, cells, [name for name in columns if not defines(name, metric)], periods)
        found = (_finding(metric, cube, split, periods) for split in find_breaks(cube, bar, share))
        breaks = list(filter(None, found))
        ended = [one for one in breaks if one.facts["ongoing"] and not one.facts["after"]]
        return [one for one in breaks if one not in ended[1:]]  # where several ended, things just do

    return [search(metric) if metric in studied else [] for metric in metrics]


def defines(column: str, metric: StudiedMetric) -> bool:
    """Whether the metric is made from this column, or from its twin, as an error rate is from a status;
    or the column is only filled in afterwards.
    """
    card = metric.dataset.card
    own = {key for e in card.events if set(e.columns) & set(metric.columns) for key in lineage(e.concept)[:1]}
    own |= {concepts()[key].opposite or key for key in own}
    shows_it = any(column in event.columns and is_a(event.concept, *own) for event in card.events)
    is_outcome = is_a(card.columns[column].concept, "status", "outcome", "level", "stage")
    return (
        column in metric.columns or (metric.is_rate and (shows_it or is_outcome)) or _follows(column, metric)
    )


def _follows(column: str, metric: StudiedMetric) -> bool:
    def test() -> bool:
        rows = sample(metric.dataset)
        return follows_outcome(rows[column], floats(rows[metric.measure.column]))

    return metric.is_flag and metric.dataset.memo(("follows", column, metric.measure.column), test)


def _cube(metric: StudiedMetric, cells: pd.DataFrame, columns: list[str], periods: pd.Index) -> Cube:
    name = metric.measure.column
    rows = cells[f"__count {name}" if name else "__rows"].to_numpy(float)
    total = squares = rows
    if name and metric.measure.function != "count":
        total, variance = (
            cells[f"__{part} {name}"].astype(float).fillna(0).to_numpy() for part in ("sum", "var")
        )
        squares = variance * np.maximum(rows - 1, 0) + total**2 / np.maximum(rows, 1)
    at = cells[_TIME].to_numpy()
    return Cube(cells[columns], at, len(periods), total, rows, squares, metric.measure.function == "mean")


def _like_windows(split: Break, season: int) -> tuple[slice, slice]:
    """The end of the break, and a stretch from before it: at the same point of the cycle if there is one."""
    length = min(split.stop - split.start, split.start, season if season > 1 else split.start)
    lag = math.ceil((split.stop - split.start) / season) * season
    if split.stop - length - lag < 0:
        lag = split.stop - split.start
    return slice(split.stop - length - lag, split.stop - lag), slice(split.stop - length, split.stop)


def _differ(cube: Cube, split: Break, windows: Sequence[slice]) -> bool:
    """In their amounts or their number of rows, once the rest's growth is allowed for."""

    def totals(values: np.ndarray, chosen: np.ndarray) -> list[float]:
        by_period = np.bincount(cube.period, values * chosen, cube.periods)
        return [float(by_period[window].sum()) for window in windows]

    def is_clear(values: np.ndarray, squares: np.ndarray) -> bool:
        (before, after), rest = totals(values, split.inside), totals(values, ~split.inside)
        pace, noise = rest[1] / (rest[0] or math.nan), totals(squares, split.inside)
        return bool((after - before * pace) ** 2 > _CLEAR**2 * (noise[1] + noise[0] * pace**2))

    is_ledger = len(set(totals(cube.rows, split.inside))) == 1  # the same rows each period are no sample
    return is_ledger or is_clear(cube.total, cube.squares) or is_clear(cube.rows, cube.rows)


def _finding(metric: StudiedMetric, cube: Cube, split: Break, periods: pd.Index) -> Finding | None:
    grain, language, rest = metric.grain, metric.language, ~split.inside
    windows = _like_windows(split, SEASON.get(grain, 1))

    lag, season = windows[1].start - windows[0].start, SEASON.get(grain, 1)
    if lag % season and windows[1].start - windows[0].stop > season:
        return None  # far apart and at different points of the cycle, so nothing makes them a pair

    def by_period(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(cube.period, values * chosen, cube.periods)

    def figure(chosen: np.ndarray, window: slice) -> float:
        total, rows = (float(by_period(values, chosen)[window].sum()) for values in (cube.total, cube.rows))
        return total if not cube.is_mean else total / rows if rows else math.nan

    (before, after), (rest_before, rest_after) = (
        [figure(c, w) for w in windows] for c in (split.inside, rest)
    )
    if None in split.segment.values():
        return None  # rows that lack a label are no segment
    if not cube.is_mean and not rest_before / _WILDEST <= rest_after <= _WILDEST * rest_before:
        return None  # a shutdown makes every ratio absurd
    if not cube.is_mean and after > 2 * _WILDEST * before:
        return None  # a launch is no news to whoever launched it
    in_step = before + rest_after - rest_before
    if rest_before > 0 and rest_after >= 0 and not metric.is_flag:
        in_step = before * rest_after / rest_before
    elif not cube.is_mean:
        return None
    gap, now = after - in_step, windows[1]
    if cube.is_mean:
        own, others = (by_period(cube.rows, chosen)[now].sum() for chosen in (split.inside, rest))
        rows_share = own / max(own + others, 1)
        weight = abs(gap) * rows_share / max(abs(rest_after), abs(after), 1e-12)
    else:
        weight = abs(gap) / max(abs(rest_after) + max(abs(in_step), abs(after)), 1e-12)
    large = abs(gap) >= _OF_SEGMENT["mean" if cube.is_mean else "total"] * abs(in_step)
    if not (gap * split.t > 0 and large and weight >= _OF_WHOLE / (4 if cube.is_mean else 1)):
        return None

    active = by_period(cube.rows, split.inside)
    elsewhere = np.delete(active, slice(split.start, split.stop))
    steady = np.mean(elsewhere > 0) >= 0.7
    # A season can pass for a break, so the two like stretches must differ by more than chance themselves.
    if not cube.is_mean and not _differ(cube, split, windows):
        return None
    if cube.is_mean and active.max() > 1 and active[now].sum() < _FEWEST_ROWS / 2:
        return None  # an average of a few rows is at the mercy of one
    # Payments that come in occasional lumps are always either far above the rest or absent.
    if not steady and (split.stop < cube.periods or sum(active[w].sum() for w in windows) < _FEWEST_ROWS):
        return None

    # Work that began or ended, or that moved from one large segment to another, leaves the total as it was.
    is_swap = (
        abs(after - before + rest_after - rest_before) < 0.3 * abs(after - before)
        and max(before, after) > max(rest_before, rest_after) / 3
    )
    weight *= 0.15 if not cube.is_mean and (is_swap or not after) else 1
    spans = [TimeSpan(periods[w.start], shift(periods[w.stop - 1], grain, 1)) for w in windows]
    way, ongoing = direction(gap), split.stop == cube.periods
    words = {
        "segment": metric.segment_name(split.segment),
        **metric.between(spans[0], before, spans[1], after),
        "rest_moved": metric.moved(rest_before, rest_after),
        "since": format_period(periods[split.start], grain, language),
        "gap": metric.show_gap(gap),
    }
    same_way = direction(after - before) == way
    title = metric.say("findings.break_title" if same_way else f"findings.break_title_{way}", **words)
    totals, rows = (by_period(values, split.inside) for values in (cube.total, cube.rows))
    values = pd.Series(totals / np.where(rows > 0, rows, np.nan) if cube.is_mean else totals, periods)
    lines = [
        plotted(values, words["segment"]),
        plotted(values.iloc[split.start : split.stop], role="highlight"),
    ]
    advice = (
        f"findings.break_advice_{'level' if cube.is_mean else way}"
        if ongoing
        else "findings.break_advice_over"
    )
    shape = "break" if ongoing else "break_over"
    if ongoing and not cube.is_mean and not after:
        shape = "break_stopped"
    headings = [
        (say("findings.segment", language), None),
        (words["then"], metric.style),
        (words["now"], metric.style),
    ]
    compared = [(words["segment"], before, after), (say("findings.rest", language), rest_before, rest_after)]
    return Finding(
        kind="change",
        title=title,
        text=metric.say(f"findings.{shape}", **words),
        facts={
            "direction": direction(after - before),
            "segment": dict(split.segment),
            "columns": metric.columns,
        }
        | {
            "start": plain(periods[split.start]),
            "end": plain(periods[split.stop - 1]),
            "ongoing": ongoing,
            "before": before,
            "after": after,
        }
        | {"gap": gap, "p_value": split.p_value},
        # One that is over counts for the time it lasted.
        weight=float(weight if ongoing else weight * (split.stop - split.start) / cube.periods),
        chart=metric.chart("line", title, lines, [metric.date, *split.segment], x_style=grain),
        evidence=table_of(
            [*headings, (say("trend.growth", language), "growth")],
            [(*row, growth(*row[1:])) for row in compared],
            by=list(split.segment)[:1],
        ),
        method=say("findings.break_method", language),
        recommendation=metric.say(advice, **words) if metric.good else "",
        rows=rows_query(
            [*segment_filters(split.segment), metric.during(spans[1 if active[now].any() else 0])]
        ),
    )
