"""Tests that need only counts, means and variances, and so are exact on any engine at any size.

Every report runs these, so they take their distributions from scipy.special: importing
scipy.stats would cost more than the whole search for findings.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

ALPHA = 0.05
Z_95 = float(special.ndtri(1 - ALPHA / 2))


@dataclass(frozen=True)
class GroupSummary:
    """One group. Its mean is `origin + offset`, kept apart so that tiny gaps between huge means survive."""

    label: object
    count: int
    offset: float
    variance: float
    origin: float = 0

    @property
    def mean(self) -> float:
        return self.origin + self.offset


@dataclass(frozen=True)
class Significance:
    """A test's result. `test` and `effect_name` are entries in messages/difference.toml."""

    test: str
    statistic: float
    p_value: float
    effect_name: str
    effect: float
    gap: float | None = None  # the first group less the second
    interval: tuple[float, float] | None = None  # 95%, of the gap
    terms: int = 1  # how many things are tested at once

    @property
    def chi_square(self) -> float | None:
        """The statistic on that scale, where it has one."""
        if self.test in ("welch", "student", "paired", "proportions"):
            return self.statistic**2
        if self.test in ("anova", "welch_anova"):
            return self.statistic * self.terms
        return self.statistic if self.test in ("chi_square", "simulated", "kruskal") else None


def t_p_value(t: float, degrees: float) -> float:
    """Two-sided."""
    return float(2 * special.stdtr(degrees, -abs(t)))


def t_margin(error: float, degrees: float) -> float:
    """Half the width of the 95% interval of an estimate with this standard error."""
    return float(special.stdtrit(degrees, 1 - ALPHA / 2)) * error


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number, in the order given."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()


def welch_degrees(variances: Sequence[float], counts: Sequence[float]) -> float:
    """Satterthwaite's, from the variance of each group's mean."""
    pairs = zip(variances, counts, strict=True)
    parts = sum(variance**2 / max(count - 1, 1) for variance, count in pairs)
    return sum(variances) ** 2 / parts if 0 < parts < math.inf else 1


def binomial_deviance(rates: np.ndarray, expected: np.ndarray, rows: np.ndarray) -> np.ndarray:
    deviance = 2 * rows * (special.rel_entr(rates, expected) + special.rel_entr(1 - rates, 1 - expected))
    return np.maximum(deviance, 0)


def t_test(first: GroupSummary, second: GroupSummary, *, pooled: bool = False) -> Significance:
    """Welch's test, or Student's if the variances are `pooled`. The effect is Cohen's d."""
    groups = (first, second)
    gap = first.offset - second.offset
    degrees: float = first.count + second.count - 2
    common = sum((group.count - 1) * group.variance for group in groups) / degrees
    parts = [(common if pooled else group.variance) / group.count for group in groups]
    if not pooled and common:
        degrees = welch_degrees(parts, [first.count, second.count])
    error = math.sqrt(sum(parts))
    t, margin = _ratio(gap, error), t_margin(error, degrees)
    test, effect = "student" if pooled else "welch", _ratio(gap, math.sqrt(common))
    return Significance(test, t, t_p_value(t, degrees), "cohen_d", effect, gap, (gap - margin, gap + margin))


def sums_of_squares(groups: Sequence[GroupSummary]) -> tuple[float, float]:
    """Between the groups, and within them."""
    counts, offsets = np.array([(group.count, group.offset) for group in groups]).T
    between = counts @ (offsets - np.average(offsets, weights=counts)) ** 2
    return float(between), math.fsum((group.count - 1) * group.variance for group in groups)


def degrees_of_freedom(groups: Sequence[GroupSummary]) -> tuple[int, int]:
    """Between the groups, and within them."""
    return len(groups) - 1, sum(group.count for group in groups) - len(groups)


def anova(groups: Sequence[GroupSummary]) -> Significance:
    """One-way, for equal variances. The effect is the share of variance that lies between groups."""
    between, within = sums_of_squares(groups)
    top, bottom = degrees_of_freedom(groups)
    f = _ratio(between / top, within / bottom)
    p_value = float(special.fdtrc(top, bottom, f))
    return Significance("anova", f, p_value, "eta_squared", _ratio(between, between + within), terms=top)


def welch_anova(groups: Sequence[GroupSummary]) -> Significance:
    """One-way, for unequal variances. A group with no variance cannot be weighted, so then it is `anova`."""
    classic = anova(groups)
    counts, offsets, variances = np.array([(g.count, g.offset, g.variance) for g in groups]).T
    if not variances.all():
        return classic
    size, weights = len(groups), counts / variances
    imbalance = np.sum((1 - weights / weights.sum()) ** 2 / (counts - 1)) / (size**2 - 1)
    spread = weights @ (offsets - np.average(offsets, weights=weights)) ** 2 / (size - 1)
    f = float(spread / (1 + 2 * (size - 2) * imbalance))
    p_value = float(special.fdtrc(size - 1, 1 / (3 * imbalance), f))
    return Significance("welch_anova", f, p_value, "eta_squared", classic.effect, terms=size - 1)


def expected_counts(counts: np.ndarray) -> np.ndarray:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()


def chi_square(counts: np.ndarray) -> Significance:
    """Independence in a cross-table with no empty row or column. The effect is Cramér's V."""
    expected = expected_counts(counts)
    statistic = float(((counts - expected) ** 2 / expected).sum())
    rows, columns = counts.shape
    terms = (rows - 1) * (columns - 1)
    p_value = float(special.chdtrc(terms, statistic))
    effect = math.sqrt(statistic / counts.sum() / (min(rows, columns) - 1))
    return Significance("chi_square", statistic, p_value, "cramers_v", effect, terms=terms)


def wilson_interval(hits: float, count: float) -> tuple[float, float]:
    """The 95% interval of a share."""
    centre = (hits + Z_95**2 / 2) / (count + Z_95**2)
    margin = Z_95 * math.sqrt(hits * (count - hits) / count + Z_95**2 / 4) / (count + Z_95**2)
    return max(centre - margin, 0), min(centre + margin, 1)


def two_proportions(hits: Sequence[float], counts: Sequence[float]) -> Significance:
    """The pooled z-test, with Newcombe's interval and Cohen's h."""
    first, second = hits[0] / counts[0], hits[1] / counts[1]
    gap, pooled = first - second, sum(hits) / sum(counts)
    z = _ratio(gap, math.sqrt(pooled * (1 - pooled) * (1 / counts[0] + 1 / counts[1])))
    (low, high), (other_low, other_high) = map(wilson_interval, hits, counts)
    interval = (
        gap - math.hypot(first - low, other_high - second),
        gap + math.hypot(high - first, second - other_low),
    )
    effect = 2 * (math.asin(math.sqrt(first)) - math.asin(math.sqrt(second)))
    return Significance("proportions", z, float(2 * special.ndtr(-abs(z))), "cohen_h", effect, gap, interval)


def correlation_p_value(r: float, count: int) -> float:
    return t_p_value(_ratio(r * math.sqrt(count - 2), math.sqrt(max(1 - r * r, 0))), count - 2)


def _ratio(signal: float, noise: float) -> float:
    if noise:
        return signal / noise
    return math.copysign(math.inf, signal) if signal else 0.0


@dataclass
class ChanceBar:
    """Bonferroni's correction: `alpha` is shared among all the comparisons that a search makes."""

    alpha: float = ALPHA
    comparisons: int = 0  # made so far

    def tried(self, comparisons: int) -> float:
        """Record a search, and give the p-value that its best result must be under."""
        self.comparisons += comparisons
        return self.alpha / max(comparisons, 1)
