"""How much less rows prove when several come from one member: a customer, a patient, a store.

A design effect is an estimate's cluster-robust variance over its variance with independent rows. Any test is
corrected by it, as Rao and Scott correct chi-square.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import special

from data_agent.analysis.stats.significance import Z_95, Significance, t_margin

FEWEST_MEMBERS = 4
_NOTICED = 0.025  # the chance that independent rows are taken for dependent ones
_LEAST_INFLATION = 1.1
_MOST_LEVERAGE = 0.99
_MOST_GROUPS = 12  # whose effects are averaged, for a test of many
_MOST_LABELS = 6
_MANY_TO_SPLIT = 20
_SMALLEST_P = 1e-300


@dataclass(frozen=True)
class DesignEffect:
    """False, and without effect, where the rows are as good as independent."""

    key: str = ""  # the column that tells the members apart
    members: int = 0
    inflation: float = 1  # of the variance
    degrees: float = math.inf  # of freedom, with which that is known
    unevenness: float = 1  # of the effects on a test's terms: their mean square over their squared mean

    def __bool__(self) -> bool:
        return bool(self.key)

    @property
    def widening(self) -> float:
        """Of a 95% interval."""
        return t_margin(math.sqrt(self.inflation), self.degrees) / Z_95 if self else 1

    def p_value(self, plain: float, terms: int = 1, chi_square: float | None = None) -> float:
        """The statistic is worked back from the `plain` p-value, unless it is given."""
        if not self:
            return plain
        size = special.chdtri(terms, max(plain, _SMALLEST_P)) if chi_square is None else chi_square
        free = max(terms / self.unevenness, 1)
        return max(plain, float(special.fdtrc(free, self.degrees, size / terms / self.inflation)))

    def widened(self, centre: float, ends: Sequence[float]) -> tuple[float, float]:
        low, high = (centre + (end - centre) * self.widening if self else end for end in ends)
        return low, high

    def applied(self, test: Significance) -> Significance:
        p_value = self.p_value(test.p_value, test.terms, test.chi_square)
        interval = test.interval and self.widened(test.gap or 0, test.interval)
        return replace(test, p_value=p_value, interval=interval)


INDEPENDENT = DesignEffect()


@dataclass(frozen=True)
class Members:
    """Whose each row is. A table may have several kinds of member, and the one that matters most counts."""

    codes: Mapping[str, np.ndarray] = field(default_factory=dict)  # by key column
    coverage: float = 1  # the share of the tested rows that these are a sample of

    def __bool__(self) -> bool:
        return bool(self.codes)

    def among(self, rows: np.ndarray) -> "Members":
        return replace(self, codes={key: code[rows] for key, code in self.codes.items()})

    def of_slopes(self, terms: Sequence[np.ndarray], residuals: Sequence[np.ndarray]) -> DesignEffect:
        """For a test of these terms, each less what the model's other terms say of it."""
        pairs = [(term, errors) for term in terms for errors in residuals if (term * errors).any()]
        effects = (self._effect(key, pairs) for key in self.codes if pairs)
        return max(effects, key=lambda effect: effect.widening, default=INDEPENDENT)

    def of_terms(self, design: np.ndarray, covariance: np.ndarray, errors: np.ndarray) -> DesignEffect:
        """For some of a fitted model's terms, given their columns of its covariance."""
        if not self:
            return INDEPENDENT
        evenly = covariance[:, :: math.ceil(covariance.shape[1] / _MOST_GROUPS)]
        return self.of_slopes(list(evenly.T @ design.T), [errors])

    def held_back(self, share: float, rows: int) -> np.ndarray:
        """A seeded mask that keeps each member's rows together, where members are many."""
        many = [code for code in self.codes.values() if code.max() >= _MANY_TO_SPLIT]
        code = min(many, key=np.max, default=np.arange(rows))
        return (np.random.default_rng(0).random(code.max() + 1) < share)[code]

    def of_mean(self, values: pd.Series) -> DesignEffect:
        """For the mean of some numbers, or the shares of some labels."""
        if not self or values.empty:
            return INDEPENDENT
        return self.of_slopes([np.ones(len(values))], [one - one.mean() for one in _numbers(values)])

    def of_groups(self, values: pd.Series, groups: np.ndarray, *, marked: int | None = None) -> DesignEffect:
        """For a test between groups, given as codes from 0, or between the `marked` one and the rest."""
        known = values.notna().to_numpy() & (groups >= 0)
        if not self or not known.any():
            return INDEPENDENT
        groups, numbers = groups[known], _numbers(values[known])
        sizes = np.bincount(groups)
        means = [np.bincount(groups, one) / np.maximum(sizes, 1) for one in numbers]
        apart = sum(sizes * (mean - one.mean()) ** 2 for mean, one in zip(means, numbers, strict=True))
        furthest = [at for at in np.argsort(-np.asarray(apart), kind="stable") if sizes[at]]
        tested = furthest[: _MOST_GROUPS if len(furthest) > 2 else 1] if marked is None else [marked]
        terms = [(inside := groups == at) - inside.mean() for at in tested]
        residuals = [one - mean[groups] for mean, one in zip(means, numbers, strict=True)]
        return self.among(known).of_slopes(terms, residuals)

    def of_excess(self, excess: np.ndarray, base: np.ndarray, codes: np.ndarray, marked: int) -> DesignEffect:
        """For one group's ratio of totals. `excess` is a row's amount beyond the overall ratio."""
        if not self:
            return INDEPENDENT
        totals = np.bincount(codes, base)
        own = np.bincount(codes, excess) / np.where(totals, totals, np.inf)
        inside = codes == marked
        return self.of_slopes([inside - base[inside].sum() / base.sum()], [excess - base * own[codes]])

    def of_link(self, first: np.ndarray, second: np.ndarray) -> DesignEffect:
        """For the correlation of two numbers."""
        known = np.isfinite(first) & np.isfinite(second)
        if not self or known.sum() < 2 or not np.ptp(first[known]):
            return INDEPENDENT
        x, y = (one[known] - one[known].mean() for one in (first, second))
        return self.among(known).of_slopes([x], [y - x * (x @ y) / (x @ x)])

    def _effect(self, key: str, pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> DesignEffect:
        code = self.codes[key]
        sizes = np.bincount(code).astype(float)
        members = int(np.count_nonzero(sizes))
        if not FEWEST_MEMBERS <= members < len(code):
            return INDEPENDENT
        seen, degrees, by_chance = np.array([_inflation(code, sizes, *pair) for pair in pairs]).T
        free = min(by_chance.sum(), by_chance.max() * members / degrees.max())
        # A sample holds fewer of each member's rows, and shows that much less of their likeness.
        excess = np.maximum(seen - 1, 0) / self.coverage
        inflation = 1 + max(seen.mean() - 1, 0) / self.coverage
        if inflation < _LEAST_INFLATION or special.chdtrc(free, free * seen.mean()) >= _NOTICED:
            return INDEPENDENT
        # Satterthwaite's degrees: only the excess rests on the number of members.
        known_by = min(excess.sum() ** 2 / (excess**2 / degrees).sum(), members - 2)
        unevenness = np.mean((1 + excess) ** 2) / np.mean(1 + excess) ** 2
        return DesignEffect(
            key, members, inflation, known_by * (inflation / (inflation - 1)) ** 2, unevenness
        )


def _inflation(
    code: np.ndarray, sizes: np.ndarray, term: np.ndarray, errors: np.ndarray
) -> tuple[float, float, float]:
    """One slope's design effect, its degrees of freedom, and those it would have with independent rows."""
    term, errors = term / np.linalg.norm(term), errors / np.linalg.norm(errors)
    scores, squares = term * errors, term**2
    shares = np.bincount(code, squares)
    # A fit leans towards its heaviest members and hides their errors, as Bell and McCaffrey allow for.
    leverage = np.minimum(shares + (sizes / len(code) if np.ptp(term) else 0), _MOST_LEVERAGE)
    robust = (np.bincount(code, scores) ** 2 / (1 - leverage)).sum() / (scores @ scores)
    # A group of one member shows no error at all. Moulton's factor lends it the others'.
    likeness = ((np.bincount(code, errors) ** 2).sum() - 1) * len(code) / (sizes @ (sizes - 1))
    moulton = 1 + np.clip(likeness, 0, 1) * ((np.bincount(code, term) ** 2).sum() - 1)
    concentration = shares @ shares
    in_pairs = max(concentration - (squares**2).sum(), 1e-12)
    degrees = max(1 / float(concentration) - 1, 1)
    return max(robust, moulton if moulton > 1 else 0), degrees, 1 / in_pairs


def _numbers(values: pd.Series) -> list[np.ndarray]:
    """Numbers as they are, and labels as a 0 or 1 for each of the commonest."""
    if values.dtype.kind == "f":
        return [values.to_numpy()]
    codes, labels = pd.factorize(values)
    commonest = np.argsort(-np.bincount(codes), kind="stable")[: _MOST_LABELS if len(labels) > 2 else 1]
    return [(codes == at).astype(float) for at in commonest]
