"""Find the segments, or pairs of them, that parted company with the rest of the table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from data_agent.analysis.periods.contributions import singles_and_pairs
from data_agent.analysis.stats.significance import ChanceBar, binomial_deviance
from data_agent.tables.output import plain
from data_agent.tables.query.conditions import Segment

FEWEST_PERIODS = 6
_MOST_BREAKS = 3
_SMALLEST_SHARE = 0.005
_BORROWED_DEGREES = 20  # how far the other segments' noise is trusted as a guide to one segment's
_LEDGER = 0.15
_PAIR_HANDICAP = 0.93  # a pair must explain clearly more than a single segment does


@dataclass(frozen=True)
class Cube:
    """One entry for each combination of period and labels that has rows."""

    labels: pd.DataFrame
    period: np.ndarray  # from 0
    periods: int
    total: np.ndarray
    rows: np.ndarray
    squares: np.ndarray  # the sum of the squared values
    is_mean: bool


@dataclass(frozen=True)
class Break:
    segment: Segment
    start: int
    stop: int  # excluded
    t: float
    p_value: float
    inside: np.ndarray  # which of the cube's entries are the segment's


@dataclass(frozen=True)
class _SegmentsByPeriod:
    """Segments down the side, periods across."""

    total: np.ndarray
    rows: np.ndarray
    squares: np.ndarray

    @property
    def counted(self) -> "_SegmentsByPeriod":
        return _SegmentsByPeriod(self.rows, self.rows, self.rows)


def find_breaks(cube: Cube, bar: ChanceBar, share: float = 1) -> list[Break]:
    """The clearest first. `share` is this cube's part of the bar.

    Each segment found is set aside before the next search, since its fall would pass for the others' rise.
    """
    if cube.periods < FEWEST_PERIODS or not cube.rows.sum():
        return []
    codes = {name: pd.factorize(cube.labels[name], use_na_sentinel=False)[0] for name in cube.labels}
    groupings: list[tuple[tuple[str, ...], int, int]] = []  # columns, place in `members`, code there
    members: list[np.ndarray] = []
    for columns in singles_and_pairs(list(codes)):
        joint = codes[columns[0]] * (codes[columns[-1]].max() + 1) + codes[columns[-1]]
        member = np.unique(joint, return_inverse=True)[1]
        for code in np.flatnonzero(_sizeable(cube, member)).tolist():
            groupings.append((columns, len(members), code))
        members.append(member)
    if not groupings:
        return []
    starts, stops = _windows(cube.periods)
    # What is still going on matters most, and more so the newer it is, so it gets most of the bar.
    ongoing = stops == cube.periods
    recency = ongoing / np.maximum(stops - starts, 3)
    shares = np.where(ongoing, 0.75 * recency / recency.sum(), 0.25 / max((~ongoing).sum(), 1))
    tests = len(groupings) * len(starts) * (1 if cube.is_mean else 2)
    needed = share * shares * len(starts) * bar.tried(tests)
    handicap = np.array([_PAIR_HANDICAP ** (len(columns) - 1) for columns, _, _ in groupings])
    found: list[Break] = []
    live = np.ones(len(cube.period), bool)
    while len(found) < _MOST_BREAKS and live.any():
        grid = _grid(cube, members, groupings, live)
        whole = _grid(cube, [np.zeros(len(live), int)], [((), 0, 0)], live)
        scores = _scores(grid, whole, starts, stops, is_mean=cube.is_mean)
        if not cube.is_mean:  # lost orders show more clearly in their number than in their amounts
            by_rows = _scores(grid.counted, whole.counted, starts, stops, is_mean=False)
            clearer = (np.abs(by_rows[1]) > np.abs(scores[1])) & (by_rows[1] * scores[1] > 0)
            scores = tuple(np.where(clearer, *either) for either in zip(by_rows, scores, strict=True))
        window, t, own_move = scores
        p_values = 2 * special.stdtr(cube.periods - 2 + _BORROWED_DEGREES, -np.abs(t))
        clear = p_values < needed[window]
        if not clear.any():
            break
        best = int(np.argmax(np.abs(t) * handicap * np.where(own_move, 1, 0.7) * clear))
        p_value = float(p_values[best])
        columns, at, code = groupings[best]
        inside = members[at] == code
        segment = {name: plain(cube.labels[name].iloc[int(inside.argmax())]) for name in columns}
        found.append(
            Break(segment, int(starts[window[best]]), int(stops[window[best]]), t[best], p_value, inside)
        )
        live &= ~inside
    # A product found first is old news once its whole category is found too.
    return [one for one in found if not any(_holds(other, one, cube) for other in found if other is not one)]


def _holds(wide: Break, narrow: Break, cube: Cube) -> bool:
    inside = cube.rows[narrow.inside & wide.inside].sum() > 0.9 * cube.rows[narrow.inside].sum()
    return bool(
        inside and wide.t * narrow.t > 0 and cube.rows[wide.inside].sum() > cube.rows[narrow.inside].sum()
    )


def _sizeable(cube: Cube, member: np.ndarray) -> np.ndarray:
    sizes = np.bincount(member, cube.rows if cube.is_mean else np.abs(cube.total))
    rows = np.bincount(member, cube.rows)
    return (sizes >= _SMALLEST_SHARE * sizes.sum()) & (rows >= cube.periods / 2) & (rows < rows.sum())


def _windows(periods: int) -> tuple[np.ndarray, np.ndarray]:
    """Stretches that run to the end, and shorter ones of two or more periods that are over."""
    starts, stops = np.triu_indices(periods + 1, 1)
    length = stops - starts
    kept = (starts >= 3) & ((stops == periods) | ((length >= 2) & (length <= periods // 3)))
    return starts[kept], stops[kept]


def _grid(
    cube: Cube, members: Sequence[np.ndarray], groupings: Sequence[tuple[object, int, int]], live: np.ndarray
) -> _SegmentsByPeriod:
    def spread(values: np.ndarray) -> np.ndarray:
        sums = [
            np.bincount(m * cube.periods + cube.period, values * live, (m.max() + 1) * cube.periods)
            for m in members
        ]
        return np.array(
            [sums[at][code * cube.periods : (code + 1) * cube.periods] for _, at, code in groupings]
        )

    return _SegmentsByPeriod(spread(cube.total), spread(cube.rows), spread(cube.squares))


def _scores(
    grid: _SegmentsByPeriod, whole: _SegmentsByPeriod, starts: np.ndarray, stops: np.ndarray, *, is_mean: bool
) -> tuple[np.ndarray, ...]:
    """For each segment: its likeliest window, that window's t, and whether it or the rest did the moving."""
    with np.errstate(all="ignore"):
        if is_mean:
            others = whole.rows - grid.rows
            standing = grid.total / grid.rows - (whole.total - grid.total) / others
            weight = grid.rows * others / whole.rows
        else:
            # The root of a share has about the same noise whether the share is large or near zero.
            standing = np.sqrt(np.clip(grid.total / whole.total, 0, 1))
            weight = np.broadcast_to(np.maximum(whole.total, 0), standing.shape)
        weight = np.where(np.isfinite(standing), np.nan_to_num(weight), 0)
        standing = np.nan_to_num(standing, posinf=0, neginf=0)
        mass = weight.sum(axis=1, keepdims=True)
        standing = standing - (standing * weight).sum(axis=1, keepdims=True) / mass

        pull, held = (_window_sums(values, starts, stops) for values in (standing * weight, weight))
        explained = np.nan_to_num(pull**2 * mass / (held * (mass - held)), posinf=0, neginf=0)
        explained[(held <= 1e-9 * mass) | (held >= (1 - 1e-9) * mass)] = 0
        window, each = explained.argmax(axis=1), np.arange(len(standing))
        times = np.arange(standing.shape[1])
        during = (times >= starts[window, None]) & (times < stops[window, None])
        explained, sign = explained[each, window], np.sign(pull[each, window])

        # Noise is at least what chance gives for rows of this size, and at least what the segment shows.
        overall = _row_noise(grid, True, is_mean)
        chance = np.fmax(overall, _row_noise(grid, during, is_mean))
        chance = np.fmax(chance, _row_noise(whole, True, is_mean)) if is_mean else chance
        degrees = np.maximum((weight > 0).sum(axis=1) - 2, 1)
        shown = np.maximum((weight * standing**2).sum(axis=1) - explained, 0) / degrees
        ratios = (shown / overall)[np.isfinite(shown / overall)]
        usual = max(float(np.median(ratios)), 1e-4) if len(ratios) else 1
        # Only a ledger, with the same rows each period, is really far steadier than chance.
        usual = usual if usual < _LEDGER else max(usual, 1)
        floor = usual * chance
        # Up to twice the floor, a segment's own noise may be chance too, so it is drawn towards the floor.
        blended = (shown * degrees + floor * _BORROWED_DEGREES) / (degrees + _BORROWED_DEGREES)
        noise = np.fmax(floor, np.where(shown < 2 * floor, blended, shown))
        t = np.nan_to_num(sign * np.sqrt(explained / noise), posinf=0, neginf=0)
        if not is_mean:
            t = np.sign(t) * np.fmin(np.abs(t), _poisson_score(grid, whole, during, 4 * noise))
        elif np.allclose(whole.total, whole.squares):  # every value is 0 or 1
            t = np.sign(t) * np.fmin(np.abs(t), _binomial_score(grid, during))

        # One wild period inside a window is an anomaly, not a break.
        offset = (standing * weight * ~during).sum(axis=1) / (weight * ~during).sum(axis=1)
        gap = (standing * weight * during).sum(axis=1) / (weight * during).sum(axis=1) - offset
        away = ((standing - offset[:, None]) / gap[:, None] > 0.3) & during & (weight > 0)
        t[away.sum(axis=1) < 0.7 * (during & (weight > 0)).sum(axis=1)] = 0

        rest = _SegmentsByPeriod(
            whole.total - grid.total, whole.rows - grid.rows, whole.squares - grid.squares
        )
        own_move = ~(_movement(grid, during, is_mean) < _movement(rest, during, is_mean))
    return window, t, own_move


def _poisson_score(
    grid: _SegmentsByPeriod, whole: _SegmentsByPeriod, during: np.ndarray, dispersion: np.ndarray
) -> np.ndarray:
    """For a total, where roots overrate a fall to nothing in a segment that had few rows anyway."""
    own, everyone = np.maximum(grid.total, 0), np.maximum(whole.total, 0)
    share = own.sum(axis=1) / everyone.sum()
    deviance = sum(
        2 * special.kl_div((own * part).sum(axis=1), share * (everyone * part).sum(axis=1))
        for part in (during, ~during)
    )
    return np.nan_to_num(np.sqrt(deviance / dispersion), posinf=0)


def _binomial_score(grid: _SegmentsByPeriod, during: np.ndarray) -> np.ndarray:
    """For a yes-or-no measure, where three hits in three rows look far more certain than they are."""
    hits, rows = ((values * during).sum(axis=1) for values in (grid.total, grid.rows))
    rate, usual = np.clip(hits / rows, 0, 1), grid.total.sum(axis=1) / grid.rows.sum(axis=1)
    deviance = binomial_deviance(rate, usual, rows)
    return np.nan_to_num(np.sqrt(deviance / (1 - rows / grid.rows.sum(axis=1))), posinf=0)


def _window_sums(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    running = np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
    return running[:, stops] - running[:, starts]


def _row_noise(grid: _SegmentsByPeriod, during: np.ndarray | bool, is_mean: bool) -> np.ndarray:
    """The variance that sampling alone gives a standing of weight 1."""
    squares, total, rows = ((values * during).sum(axis=1) for values in (grid.squares, grid.total, grid.rows))
    return squares / rows - (total / rows) ** 2 if is_mean else squares / np.abs(total) / 4


def _movement(grid: _SegmentsByPeriod, during: np.ndarray, is_mean: bool) -> np.ndarray:
    inside, outside = (
        (grid.total * part).sum(axis=1) / ((grid.rows * part) if is_mean else part).sum(axis=1)
        for part in (during, ~during)
    )
    return np.abs(inside - outside) if is_mean else np.abs(np.log(inside / outside))
