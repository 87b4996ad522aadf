"""Which columns go with an outcome, each allowing for the others: a small additive model, chosen stepwise.

A number enters as a few joined straight lines, and a category as one term for each common label.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from data_agent.analysis.stats.dependence import DesignEffect, Members

Link = Literal["logit", "log", "identity"]

MOST_DRIVERS = 8
_MOST_CANDIDATES = 30
_MOST_LABELS = 80
_FEWEST_IN_LABEL = 10
_FEW_LABELS = 5
_BINS = 16
_LATER_ALPHA = 0.05  # once one driver is beyond doubt, the rest need only the usual evidence
_RIDGE = 0.25  # keeps a label with no events from an infinite effect


@dataclass(frozen=True)
class Feature:
    """A column as terms between 0 and 1. It has `knots` if it is a number, and otherwise `labels`."""

    name: str
    knots: tuple[float, ...] = ()
    labels: tuple[Any, ...] = ()  # commonest first
    middle: float = 0  # stands in for a gap

    def terms(self, values: pd.Series) -> np.ndarray:
        if not self.knots:
            codes, found = pd.factorize(values)  # a gap's code is -1, which picks the place added last
            places = pd.Index(self.labels, dtype=object).get_indexer(found.astype(object))
            places = np.append(places, len(self.labels))[codes]
            return (places[:, None] == np.r_[-1, 1 : len(self.labels) + 1]).astype(float)
        numbers, knots = values.to_numpy(float), np.array(self.knots)
        gaps = np.isnan(numbers)
        ramps = (np.where(gaps, self.middle, numbers)[:, None] - knots[:-1]) / np.diff(knots)
        return np.column_stack([np.clip(ramps, 0, 1), gaps])


@dataclass(frozen=True)
class AdditiveModel:
    """`features` come most important first."""

    link: Link
    features: list[Feature]
    weights: list[np.ndarray]
    intercept: float

    def parts(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """What each feature adds to each row, on the model's own scale."""
        return {f.name: f.terms(rows[f.name]) @ w for f, w in zip(self.features, self.weights, strict=True)}

    def restore(self, total: Any) -> np.ndarray:
        """From the sum of the parts to a chance or an amount."""
        linear = self.intercept + total
        return (
            special.expit(linear)
            if self.link == "logit"
            else np.exp(linear)
            if self.link == "log"
            else linear
        )

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.restore(sum(self.parts(rows).values(), np.zeros(len(rows))))


def share_explained(codes: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The share of variance between groups, less what chance would give, and its p-value."""
    sizes = np.bincount(codes)
    groups, spare = np.count_nonzero(sizes) - 1, len(values) - np.count_nonzero(sizes)
    if groups < 1 or spare < 2 or np.ptp(values) == 0:
        return 0.0, 1.0
    centred = values - values.mean()
    between = float((np.bincount(codes, centred) ** 2 / np.maximum(sizes, 1)).sum() / (centred @ centred))
    within = max(1 - between, 1e-12) / spare
    return 1 - within * (len(values) - 1), float(special.fdtrc(groups, spare, between / groups / within))


def binned(values: pd.Series) -> np.ndarray:
    """A code for each label or range. Gaps have their own, and so have zeros."""
    if values.dtype != float:
        return pd.factorize(values, use_na_sentinel=False)[0]
    numbers = values.to_numpy()
    known = np.sort(numbers[~np.isnan(numbers)])
    edges = np.unique(known[:: max(len(known) // _BINS, _FEWEST_IN_LABEL)])
    return np.where(np.isnan(numbers), 0, np.where(numbers == 0, 1, 2 + np.searchsorted(edges, numbers)))


def restates(values: pd.Series, codes: np.ndarray, outcome: np.ndarray, *, is_rate: bool) -> bool:
    """Whether a column gives the outcome away, as a leaving date or a closing value does."""
    if not is_rate:
        known = values.notna().to_numpy()
        if values.dtype != float or known.sum() < _FEWEST_IN_LABEL or np.ptp(values[known]) == 0:
            return share_explained(codes, outcome)[0] > 0.98
        return bool(np.ptp(outcome[known]) and abs(np.corrcoef(values[known], outcome[known])[0, 1]) > 0.985)
    if share_explained(codes, outcome)[0] > 0.85:
        return True
    # What is recorded afterwards settles the outcome for some rows: by a label, or by being zero or blank.
    codes = np.minimum(codes, 2) if values.dtype == float else codes
    sizes, hits = np.bincount(codes), np.bincount(codes, outcome)
    expected = sizes * np.array([[outcome.mean()], [1 - outcome.mean()]])
    settled = ((np.array([hits, sizes - hits]) <= expected / 100) & (expected >= _FEWEST_IN_LABEL)).any(
        axis=0
    )
    if np.count_nonzero(sizes) > _FEW_LABELS:
        return bool(sizes[settled].sum() > 0.6 * len(outcome))
    return bool(settled.any())


def fit_additive(
    rows: pd.DataFrame,
    codes: Mapping[str, np.ndarray],
    outcome: np.ndarray,
    alpha: float,
    members: Members,
    *,
    is_rate: bool,
) -> AdditiveModel | None:
    """None unless some column is beyond chance, at `alpha` for them all. `codes` are from `binned`."""
    skewed = not is_rate and outcome.min() > 0 and pd.Series(outcome).skew() > 1
    link: Link = "logit" if is_rate else "log" if skewed else "identity"
    scaled = np.log(outcome) if skewed else outcome
    # A freak value in a small group would pass for an effect.
    tamed = scaled if is_rate else np.clip(scaled, *np.quantile(scaled, [0.005, 0.995]))
    if not codes or np.ptp(tamed) == 0:
        return None
    ranked = sorted(codes, key=lambda name: -share_explained(codes[name], tamed)[0])[:_MOST_CANDIDATES]
    features = {name: feature for name in ranked if (feature := _feature(name, rows[name]))}
    terms = {name: feature.terms(rows[name]) for name, feature in features.items()}
    used = {name: np.ptp(block, axis=0) > 0 for name, block in terms.items()}
    terms = {name: block.compress(used[name], axis=1) for name, block in terms.items() if used[name].any()}
    chosen = _choose(terms, tamed, _LATER_ALPHA / len(codes)) if terms else []

    while chosen:
        blocks = [terms[name] for name in chosen]
        intercept, weights, evidence, designs = _fit(blocks, tamed, members, is_rate=is_rate)
        p_values = [
            design.p_value(special.chdtrc(len(w), size), len(w), size)
            for w, size, design in zip(weights, evidence, designs, strict=True)
        ]
        if max(p_values) < _LATER_ALPHA / len(codes):
            break
        chosen.pop(int(np.argmax(p_values)))
    if not chosen or min(p_values) >= alpha / len(codes):
        return None
    if skewed:  # the mean of a log is not the log of the mean
        fitted = sum(terms[name] @ w for name, w in zip(chosen, weights, strict=True))
        intercept = float(np.log(outcome.mean() / np.exp(fitted).mean()))
    order = sorted(range(len(chosen)), key=lambda at: len(weights[at]) - evidence[at] / designs[at].inflation)
    whole = [np.zeros(len(used[name])) for name in chosen]
    for name, full, found in zip(chosen, whole, weights, strict=True):
        full[used[name]] = found
    return AdditiveModel(link, [features[chosen[at]] for at in order], [whole[at] for at in order], intercept)


def area_under_curve(outcome: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a row with the outcome scores above one without."""
    hits = outcome.sum()
    ranks = pd.Series(scores).rank().to_numpy()
    return float((ranks @ outcome - hits * (hits + 1) / 2) / (hits * (len(outcome) - hits)))


def _feature(name: str, values: pd.Series) -> Feature | None:
    if values.dtype != float:
        counts = values.value_counts()
        counts = counts[counts >= max(_FEWEST_IN_LABEL, len(values) / 500)]
        # Equal counts go by name, so that every engine gives the same model.
        common = sorted(counts.index, key=lambda label: (-counts[label], str(label)))[:_MOST_LABELS]
        return Feature(name, labels=tuple(common)) if common else None
    known = values.dropna().to_numpy()
    if len(known) < _FEWEST_IN_LABEL or np.ptp(known) == 0:
        return None
    knots = np.unique(np.quantile(known, np.linspace(0.005, 0.995, 3 if len(known) < 1000 else 5)))
    ends = tuple(knots) if len(knots) > 1 else (known.min(), known.max())
    return Feature(name, knots=ends, middle=float(np.median(known)))


def _choose(terms: Mapping[str, np.ndarray], outcome: np.ndarray, bar: float) -> list[str]:
    """Forward selection by least squares. It works on cross-products, so the rows are read once."""
    design = np.column_stack([*terms.values(), outcome - outcome.mean()])
    means = design.mean(axis=0)
    products = design.T @ design - len(design) * np.outer(means, means)
    ends = np.cumsum([block.shape[1] for block in terms.values()])
    left = {name: slice(end - terms[name].shape[1], end) for name, end in zip(terms, ends, strict=True)}
    chosen: list[str] = []
    spare, least = len(design) - 1, products[-1, -1] * 1e-9

    def solved(block: slice, against: np.ndarray) -> np.ndarray:
        return np.linalg.solve(products[block, block] + 1e-6 * np.eye(block.stop - block.start), against)

    while left and len(chosen) < MOST_DRIVERS and products[-1, -1] > least:
        merits = {}
        for name, block in left.items():
            size, gain = block.stop - block.start, products[block, -1] @ solved(block, products[block, -1])
            noise = max(products[-1, -1] - gain, least) / max(spare - size, 1)
            if spare > 2 * size and special.fdtrc(size, spare - size, gain / size / noise) < bar:
                merits[name] = gain / noise - 2 * size
        if not merits:
            break
        chosen.append(max(merits, key=merits.__getitem__))
        block = left.pop(chosen[-1])
        products = products - products[:, block] @ solved(block, products[block])
        spare -= block.stop - block.start
    return chosen


def _fit(
    blocks: list[np.ndarray], outcome: np.ndarray, members: Members, *, is_rate: bool
) -> tuple[float, list[np.ndarray], list[float], list[DesignEffect]]:
    """The intercept, and each block's weights, Wald statistic and design effect."""
    design = np.column_stack([np.ones(len(outcome)), *blocks])
    penalty = np.diag([0.0] + [_RIDGE if is_rate else 1e-6] * (design.shape[1] - 1))
    weights = np.zeros(design.shape[1])
    weights[0] = special.logit(outcome.mean()) if is_rate else 0
    for _ in range(25 if is_rate else 1):
        fitted = special.expit(design @ weights) if is_rate else design @ weights
        scaled = design * np.sqrt(fitted * (1 - fitted))[:, None] if is_rate else design
        covariance = np.linalg.inv(scaled.T @ scaled + penalty)
        step = covariance @ (design.T @ (outcome - fitted) - penalty @ weights)
        weights += step / (max(np.abs(step).max() / 3, 1) if is_rate else 1)
        if np.abs(step).max() < 0.01:
            break
    errors = outcome - (special.expit(design @ weights) if is_rate else design @ weights)
    if not is_rate:
        covariance *= max(errors @ errors, 1e-12 * outcome.var()) / max(len(errors) - len(weights), 1)
    ends = 1 + np.cumsum([block.shape[1] for block in blocks])
    spans = [slice(end - block.shape[1], end) for block, end in zip(blocks, ends, strict=True)]
    evidence = [float(weights[at] @ np.linalg.solve(covariance[at, at], weights[at])) for at in spans]
    designs = [members.of_terms(design, covariance[:, at], errors) for at in spans]
    return float(weights[0]), [weights[at] for at in spans], evidence, designs
