"""Find the unusual stretches of a series.

A departure from the baseline counts when it passes two gates. It is beyond chance, given the noise and
the number of periods looked at. And it is well beyond the series' routine peaks, since real series are
far wilder than chance and a spike that comes every few days is not news.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from data_agent.analysis.stats.significance import binomial_deviance
from data_agent.analysis.timeseries.baseline import Baseline, fit_baseline
from data_agent.analysis.timeseries.gates import STRETCHES, beyond_coincidence, beyond_routine, spread_of
from data_agent.analysis.timeseries.regimes import Changepoint, level_turns, spread_turns, stuck_turns
from data_agent.analysis.timeseries.series import TimeSeries
from data_agent.analysis.timeseries.smoothing import either_side, moving_median
from data_agent.tables.time.dates import SECONDS

MIN_PERIODS = 10
# The nominal chance that pure noise yields any event: when asked to look, and when volunteering one.
ASKED, UNASKED = 0.01, 0.0005
_YEAR = pd.Timedelta(days=365.25)
_NEIGHBOURS = 9

# For a shift, an event's values are per period, after and before. For a change of spread they are the usual
# move between periods, and only their ratio has a meaning. A stuck series repeats one value.
AnomalyKind = Literal["departure", "shift", "spread", "stuck"]


@dataclass(frozen=True)
class Anomaly:
    start: pd.Timestamp
    end: pd.Timestamp  # the start of its last period
    actual: float  # a total over the event for an additive series, otherwise the value at its worst
    expected: float
    score: float  # standard deviations of the noise
    periods: int = 1
    kind: AnomalyKind = "departure"

    @property
    def is_shift(self) -> bool:
        return self.kind == "shift"

    @property
    def direction(self) -> Literal["up", "down"]:
        return "up" if self.actual > self.expected else "down"


@dataclass(frozen=True)
class Detection:
    events: list[Anomaly]  # strongest first
    expected: pd.Series
    yearly: list[Anomaly]  # peaks and dips that come at the same time each year
    routine: int  # stretches with a swing beyond chance, but too common in this series to report


def detect(
    series: TimeSeries, *, shifts: bool = False, alarms: float = ASKED, sigmas: float | None = None
) -> Detection:
    """`shifts` adds lasting changes of behaviour. `sigmas` replaces both gates with one fixed bar."""
    values = series.complete
    raw, known = values.to_numpy(float), int(values.count())
    if known < MIN_PERIODS or values.min() == values.max():
        return Detection([], values, [], 0)
    rows = series.rows[values.index].to_numpy(float)
    # A total of a few rows varies as a count does, with the root of its size.
    baseline = fit_baseline(values, logs=not (series.additive and 1 < np.median(rows) < 50))
    if series.is_rate:
        expected, scores = _rate_scores(raw, rows, baseline)
        swings = scores
    else:
        expected = baseline.expected
        # An average of few rows is expected to stray further.
        thin = 1 if series.additive else np.sqrt(np.minimum(rows / np.median(rows[rows > 0]), 1))
        scores = baseline.residuals * thin / _noise(baseline) / _lag_at_ends(baseline)
        swings = (raw - expected) * thin

    widths = [width for width in (1, 5, 21, 85) if width <= max(baseline.window / 4, 1)]
    # The noise is itself estimated, and robustly, which is worth about half the values.
    bar = sigmas or -float(special.stdtrit(known / 2, alarms / (2 * known * len(widths))))
    strength, beyond_chance = np.zeros(len(raw)), np.zeros(len(raw), bool)
    for width in widths:
        level = _lasting(scores, width)
        size = np.abs(level) / (max(spread_of(level), 1.25 / width**0.5) if width > 1 else 1)
        beyond_chance |= size > bar
        # A collapse is small in plain units beside routine spikes, but not on the evened scale.
        rare = bool(sigmas) | beyond_routine(_lasting(swings, width)) | (beyond_routine(level) & (level < 0))
        rare &= bool(sigmas) | beyond_coincidence(scores, level, width)
        strength = np.fmax(strength, np.where((size > bar) & rare, size, 0))

    if not (sigmas or series.is_rate) and known >= 10 * MIN_PERIODS:
        # Where a series wanders slowly, a jump can be far from its neighbours and still near the baseline.
        jumps = scores - moving_median(scores, _NEIGHBOURS)
        size = np.abs(jumps) / max(spread_of(np.diff(scores)), 0.05)
        strength = np.fmax(strength, np.where((size > bar) & beyond_routine(jumps), size, 0))
        jumped = (size > bar) & (strength > 0)
    else:
        jumped = np.zeros(len(raw), bool)

    def event(first: int, last: int) -> Anomaly:
        span = slice(first, last + 1)
        worst = first + int(np.nanargmax(np.abs(swings[span])))
        at = first + np.flatnonzero(np.isfinite(raw[span])) if series.additive else [worst]
        actual, usual, score = float(raw[at].sum()), float(expected[at].sum()), float(strength[span].max())
        usual *= abs(usual) > 1e-9 * abs(actual)  # what smoothing leaves of zero is no base for a ratio
        return Anomaly(values.index[first], values.index[last], actual, usual, score, last - first + 1)

    gap = 1 if SECONDS[series.grain] >= SECONDS["day"] else max(len(raw) // 200, 2)
    runs = _runs(strength > 0, scores, bar, gap)
    # An ordinary period between odd ones can be flagged by its neighbours' median alone.
    events = [event(a, b) for a, b in runs if b > a or jumped[a] or abs(scores[a]) > bar / 2]
    yearly = [event for event in events if _comes_yearly(event, pd.Series(scores, values.index), bar)]
    events = [event for event in events if event not in yearly]
    if shifts and not series.is_rate and known >= 4 * MIN_PERIODS:
        events = _regimes(series, baseline, bar, events)
    routine = sum(stretch.any() for stretch in np.array_split(beyond_chance & (strength == 0), STRETCHES))
    events.sort(key=lambda event: -event.score)
    return Detection(events, pd.Series(expected, values.index), yearly, int(routine))


def _rate_scores(rates: np.ndarray, rows: np.ndarray, baseline: Baseline) -> tuple[np.ndarray, np.ndarray]:
    """Binomial deviance residuals, so that one failure in two requests is no alarm."""
    pooled = np.nansum(rates * rows) / rows.sum()
    # Where hits are few a moving median says zero, which would make every hit a surprise.
    steady = min(pooled, 1 - pooled) * np.median(rows) >= 5
    expected = np.clip(baseline.expected, pooled / 10, 1 - (1 - pooled) / 10) if steady else pooled + 0 * rows
    scores = np.sign(rates - expected) * np.sqrt(binomial_deviance(rates, expected, rows))
    return expected, scores / max(spread_of(scores), 1)


def _noise(baseline: Baseline) -> float:
    residuals = baseline.residuals[np.isfinite(baseline.residuals)]
    tiny = 1e-9 * float(np.nanmax(np.abs(baseline.observed)))
    # A moving median hugs a short series, which understates the noise. Successive steps do not.
    noise = max(spread_of(residuals), spread_of(np.diff(residuals)) / 2**0.5, tiny)
    moved = np.abs(residuals) > tiny
    if moved.mean() < 0.5 and np.sum(np.diff(moved.astype(int)) > 0) >= 5:
        # Mostly flat, as rare counts are: its common small step is noise too.
        return max(noise, float(np.median(np.abs(residuals[moved]))) / 2)
    return noise


def _lag_at_ends(baseline: Baseline) -> np.ndarray:
    """At each end the median looks only one way, and so falls further behind a series that wanders."""
    signs, places = np.sign(np.nan_to_num(baseline.residuals)), np.arange(len(baseline.residuals))
    memory = max(float(np.mean(signs[1:] * signs[:-1])), 0)
    return 1 + 2 * memory * np.maximum(1 - np.minimum(places, places[::-1]) / (baseline.window / 2), 0)


def _lasting(values: np.ndarray, width: int) -> np.ndarray:
    """What persists for most of `width` periods."""
    if width == 1:
        return values
    enough = pd.Series(values).rolling(width, center=True, min_periods=1).count().to_numpy() > 0.6 * width
    return np.where(enough & np.isfinite(values), moving_median(values, width), np.nan)


def _runs(flagged: np.ndarray, scores: np.ndarray, bar: float, gap: int) -> list[tuple[int, int]]:
    """Flagged periods, widened over neighbours that are nearly as odd, and merged across short gaps."""
    runs: list[tuple[int, int]] = []
    positions = np.flatnonzero(flagged)
    for part in filter(len, np.split(positions, np.flatnonzero(np.diff(positions) > gap) + 1)):
        first, last = int(part[0]), int(part[-1])
        # Next to a huge spike, a neighbour that is merely highish is not part of it.
        near = min(bar, max(0.7 * bar, np.nanmax(np.abs(scores[first : last + 1])) / 3))
        while first > 0 and scores[first - 1] * np.sign(scores[part[0]]) > near:
            first -= 1
        while last + 1 < len(scores) and scores[last + 1] * np.sign(scores[part[-1]]) > near:
            last += 1
        if runs and first - runs[-1][1] <= gap:
            first, last = min(first, runs[-1][0]), max(last, runs.pop()[1])
        runs.append((first, last))
    return runs


def _comes_yearly(event: Anomaly, scores: pd.Series, bar: float) -> bool:
    """Whether the series also strays this way at this time of every other year: a season, not an event."""
    first, last = scores.index[[0, -1]]
    slack = max(pd.Timedelta(days=3), (last - first) / (len(scores) - 1) / 2)
    years = int((last - first) / _YEAR) + 1
    moves = [n * _YEAR for n in range(-years, years + 1) if n]
    edge = 2 * slack if event.is_shift else -slack / 2  # a shift shows only with values on both sides
    moves = [move for move in moves if first + edge <= event.start + move <= last - edge]
    alike = scores * (1 if event.direction == "up" else -1) > max(0.7 * bar, event.score / 3)
    echoes = [alike[event.start + move - slack : event.end + move + slack].any() for move in moves]
    return bool(echoes) and sum(echoes) >= (0.5 if event.is_shift else 0.66) * len(echoes)


def _regimes(series: TimeSeries, baseline: Baseline, bar: float, events: list[Anomaly]) -> list[Anomaly]:
    """`events`, with lasting changes added. The baseline follows a shift, which leaves no residual."""
    times, raw = series.complete.index, series.complete.to_numpy(float)
    levels, reach = baseline.observed - baseline.pattern, max(baseline.window // 4, 7)

    def within(turn: Changepoint, slack: int = 0) -> list[Anomaly]:
        first, last = times[max(turn.first - slack, 0)], times[min(turn.last + slack, len(times) - 1)]
        return [event for event in events if event.start <= last and event.end >= first]

    def spell(turn: Changepoint, kind: AnomalyKind, after: float, before: float) -> Anomaly:
        periods = turn.last - turn.first + 1
        return Anomaly(times[turn.first], times[turn.last], after, before, turn.score, periods, kind)

    moving = levels.copy()
    for turn in stuck_turns(raw, bar):
        moving[turn.first : turn.last + 1] = np.nan
        if not (series.additive and within(turn)):  # a total that stays at nothing is told as the dip it is
            inside = within(turn)
            events = [*(e for e in events if e not in inside), spell(turn, "stuck", turn.after, turn.before)]
    noise, steps = _noise(baseline), pd.Series(np.subtract(*either_side(levels, 7, "median")[::-1]), times)
    spreads = spread_turns(moving, bar)
    for turn in level_turns(levels, noise, reach, bar):
        # In an erratic spell, the level seems to move too.
        if any(
            s.first <= turn.first <= s.last and abs(turn.after - turn.before) < 3 * s.after for s in spreads
        ):
            continue
        usual = baseline.pattern[max(turn.first - reach, 0) : turn.first + reach].mean()
        after, before = baseline.restore(np.array([turn.after, turn.before]) + usual)
        shift = spell(turn, "shift", float(after), float(before))
        scores = steps * turn.score / abs(turn.after - turn.before)
        if not within(turn, max(min(reach, len(times) // 80), 7)) and not _comes_yearly(shift, scores, bar):
            events = [*events, shift]
    moves = pd.Series(moving).diff().abs()
    for turn in spreads:
        if not any(event.kind != "departure" or event.periods > reach for event in within(turn, 7)):
            # The spikes of an erratic spell are the spell, unless they are large even for it.
            inside = [event for event in within(turn) if event.score * noise < 5 * turn.after]
            earlier = moves[max(2 * turn.first - turn.last - 1, 0) : turn.first]
            found = spell(
                turn, "spread", float(moves[turn.first : turn.last + 1].mean()), float(earlier.mean())
            )
            events = [*(event for event in events if event not in inside), found]
    return events
