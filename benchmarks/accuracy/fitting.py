"""Fit the ranker's weights and its confidence, and score them with whole tables left out."""

import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import optimize, sparse, special

from benchmarks.accuracy.trials import Trial
from data_agent.planning.parse import MOST_CHOICES
from data_agent.planning.rank import Ranker, signs_of_trust, unlike

FOLDS = 5
MOST_WRONG = 0.0425  # of all examples, with tables left out
_FEWEST_LAYOUTS = 2  # that a note must be seen in before it gets a weight
# A reading far behind the rest may be right only by luck. Pulling it to the top would bend every weight.
_BY_LUCK = 0.01
# Generated tables have few columns for a word to fit by chance, so they would teach that a loose fit is good.
_STRAINS = ("link:", "inside:", "option:", "word:", "labels:", "unused", "skip:ask:", "clash:")
_WEIGHT_PENALTY, _TRUST_PENALTY = 2.5, 3.0


def _matrix(
    rows: Sequence[Mapping[str, float]], layouts: Sequence[str]
) -> tuple[sparse.csr_matrix, list[str]]:
    seen = Counter(
        name
        for name, _ in {(name, layout) for row, layout in zip(rows, layouts, strict=True) for name in row}
    )
    names = sorted(name for name, count in seen.items() if count >= _FEWEST_LAYOUTS)
    column = {name: at for at, name in enumerate(names)}
    cells = [
        (at, column[name], value)
        for at, row in enumerate(rows)
        for name, value in row.items()
        if name in column
    ]
    down, across, values = zip(*cells, strict=True)
    return sparse.csr_matrix((values, (down, across)), shape=(len(rows), len(names)), dtype=float), names


def _minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], names: list[str], penalty: np.ndarray | float
) -> dict[str, float]:
    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = loss(weights)
        return value + float(np.sum(penalty * weights**2)) / 2, slope + penalty * weights

    bounds = [(None, 0 if name.startswith(_STRAINS) else None) for name in names]
    found = optimize.minimize(
        penalised, np.zeros(len(names)), jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 80}
    ).x
    return {
        name: round(float(weight), 2)
        for name, weight in zip(names, found, strict=True)
        if abs(weight) >= 0.02
    }


def fit_weights(trials: Sequence[Trial]) -> dict[str, float]:
    """Make the right readings of each example likely, all together, against the rest."""
    trials = [trial for trial in trials if any(trial.right) and not all(trial.exact)]
    readings = [reading for trial in trials for reading in trial.readings]
    notes, names = _matrix(
        [Counter(r.evidence.notes) for r in readings], [t.layout for t in trials for _ in t.readings]
    )
    priors = np.array([reading.evidence.prior for reading in readings])
    right = np.array([is_right for trial in trials for is_right in trial.exact])
    sizes = np.array([len(trial.readings) for trial in trials])
    starts = np.cumsum(sizes) - sizes

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = priors + notes @ weights
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-12
        every, good = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        chance = good / every
        slope = odds / np.repeat(every, sizes) - odds * right / np.repeat(good, sizes)
        pull = np.repeat(chance / (chance + _BY_LUCK), sizes)
        return float(-np.log(chance + _BY_LUCK).sum()), notes.T @ (pull * slope)

    return _minimise(loss, names, _WEIGHT_PENALTY)


def fit_trust(trials: Sequence[Trial]) -> dict[str, float]:
    """A logistic regression of whether the best reading is right."""
    trials = [trial for trial in trials if trial.readings and not trial.readings[0].evidence.doubts]
    signs, names = _matrix(
        [signs_of_trust(trial.readings) for trial in trials], [trial.layout for trial in trials]
    )
    right = np.array([trial.right[0] for trial in trials], dtype=float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = signs @ weights
        return float((np.logaddexp(0, odds) - right * odds).sum()), signs.T @ (special.expit(odds) - right)

    return _minimise(loss, names, _TRUST_PENALTY)


def _folds(trials: Sequence[Trial]) -> list[tuple[list[Trial], list[Trial]]]:
    fold = {trial.layout: zlib.crc32(trial.layout.encode()) % FOLDS for trial in trials}
    return [
        ([t for t in trials if fold[t.layout] != at], [t for t in trials if fold[t.layout] == at])
        for at in range(FOLDS)
    ]


def left_out(trials: Sequence[Trial]) -> list[tuple[Trial, float]]:
    """Each trial as ranked by weights that never saw its table, and the confidence that goes with that."""
    ranked = []
    for seen, unseen in _folds(trials):
        weights = fit_weights(seen)
        ranked += [trial.ranked(weights) for trial in unseen]
    judged = []
    for seen, unseen in _folds(ranked):
        model = Ranker(trust=fit_trust(seen))
        judged += [(trial, model.confidence(trial.readings)) for trial in unseen]
    return judged


def fit(trials: Sequence[Trial], judged: Sequence[tuple[Trial, float]]) -> Ranker:
    """`judged` is `left_out(trials)`. The threshold is the lowest that keeps the wrong share down there."""
    thresholds = (round(float(each), 2) for each in np.arange(0.5, 1, 0.01))
    threshold = next(
        (each for each in thresholds if shares(written(judged), each)["wrong"] <= MOST_WRONG), 0.99
    )
    return Ranker(fit_weights(trials), fit_trust([trial for trial, _ in judged]), threshold)


def written(judged: Sequence[tuple[Trial, float]]) -> list[tuple[Trial, float]]:
    """Framed requests use the table's own words, and would flatter any score."""
    return [pair for pair in judged if not pair[0].example.is_framed]


def outcome(trial: Trial, is_sure: bool) -> str:
    if not trial.example.labels:
        return "wrong" if is_sure else "right"
    if is_sure:
        return "right" if trial.right[0] else "wrong"
    return "clicked" if any(trial.right[at] for at in unlike(trial.readings[:8])[:MOST_CHOICES]) else "asked"


def shares(judged: Sequence[tuple[Trial, float]], threshold: float) -> dict[str, float]:
    counts = Counter(outcome(trial, confidence >= threshold) for trial, confidence in judged)
    return {
        "right": counts["right"] / len(judged),
        "within one click": (counts["right"] + counts["clicked"]) / len(judged),
        "wrong": counts["wrong"] / len(judged),
    }
