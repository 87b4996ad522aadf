"""The one estimate of a repeating cycle, which seasonality, forecasts and anomalies all use. Gaps are NaN."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from data_agent.analysis.stats.additive_model import share_explained
from data_agent.analysis.stats.significance import ALPHA
from data_agent.analysis.timeseries.patterns import EXACT
from data_agent.analysis.timeseries.smoothing import cycle_average

_REACH = 2  # a period counts up to this many usual deviations from the median of its position
_SHORT = (
    60  # positions. Over more, a smooth cycle moves too little from one to the next to show in its moves.
)


@dataclass(frozen=True)
class Cycle:
    """`effects` is each position's ratio to the local level, or its distance if not `relative`."""

    effects: pd.Series
    relative: bool
    p_value: float
    reliability: float  # the share of the effects' variance that is not noise
    held_out: (
        np.ndarray
    )  # for each period, the effect by the other cycles alone, so that none explains itself

    @property
    def is_real(self) -> bool:
        return self.p_value < ALPHA

    @property
    def high(self) -> list[int]:
        return self.effects.index[self.effects > (self.effects.median() + self.effects.max()) / 2].tolist()

    @property
    def low(self) -> list[int]:
        return self.effects.index[self.effects < (self.effects.median() + self.effects.min()) / 2].tolist()


def fit_cycle(values: np.ndarray, positions: np.ndarray, season: int, *, relative: bool) -> Cycle | None:
    """Classical decomposition. `positions` names each period's place in the cycle, such as its month."""
    known = ~np.isnan(values)
    if len(values) < 1.5 * season or known.sum() < season + 2 or np.ptp(values[known]) == 0:
        return None
    filled = pd.Series(values).interpolate(limit_direction="both").to_numpy()
    level = cycle_average(filled, season, reach=2 * season)
    relative = relative and bool(values[known].min() >= 0)
    # In a lull, ratios to a level near zero are all noise.
    busy = np.where(level > 0.15 * abs(np.median(level)), level, np.nan)
    swings = values / busy if relative else values - level
    return cycle_of(swings, positions, 1 if relative else np.abs(values[known]).max(), relative=relative)


def cycle_of(
    swings: np.ndarray, positions: np.ndarray, size: float, *, relative: bool = False
) -> Cycle | None:
    """From values whose level is already taken out. Beside `size`, rounding is told from a cycle."""
    usable = ~np.isnan(swings)
    places, codes = np.unique(positions[usable], return_inverse=True)
    if len(places) < 2 or usable.sum() < len(places) + 2:
        return None
    # A freak period should neither make a peak nor hide one.
    values = _without_extremes(swings[usable], 1)
    typical = pd.Series(values).groupby(codes).median().to_numpy()[codes]
    strays = np.abs(values - typical)
    moved = strays[strays > EXACT * size]
    limit = _REACH * np.quantile(moved, 0.8) if len(moved) > len(values) / 10 else 0
    values = np.clip(values, typical - limit, typical + limit)
    counts, totals = np.bincount(codes), np.bincount(codes, values)
    means = totals / counts
    effects, nearest = pd.Series(means, places), np.searchsorted(places[:-1], positions)
    held_out = np.where(places[nearest] == positions, means[nearest], means.mean())
    others = counts[codes] - 1
    held_out[usable] = np.where(others, (totals[codes] - values) / np.maximum(others, 1), means.mean())
    if np.ptp(means) <= EXACT * size:
        return Cycle(effects * 0 + effects.mean(), relative, 1.0, 0.0, held_out)

    noise = ((values - means[codes]) ** 2).sum() / (len(values) - len(places)) * (1 / counts).mean()
    p_value = _p_between(swings, positions)
    # A series that merely wanders also differs by position, but its moves from one to the next do not.
    moves_p_value = _p_between(np.diff(swings), positions[1:])
    p_value = max(p_value, moves_p_value) if moves_p_value > ALPHA and len(places) <= _SHORT else p_value
    return Cycle(effects, relative, p_value, max(1 - noise / means.var(ddof=1), 0), held_out)


def _without_extremes(values: np.ndarray, count: int) -> np.ndarray:
    ordered = np.sort(values)
    return np.clip(values, ordered[count], ordered[-1 - count])


def _p_between(values: np.ndarray, positions: np.ndarray) -> float:
    known = ~np.isnan(values)
    if known.sum() < 4:
        return 1.0
    return share_explained(positions[known], _without_extremes(values[known], max(known.sum() // 100, 1)))[1]
