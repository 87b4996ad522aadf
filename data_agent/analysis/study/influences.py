"""What goes with an outcome, as groups of rows that stand apart from the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from data_agent.analysis.stats.additive_model import (
    AdditiveModel,
    Feature,
    area_under_curve,
    binned,
    fit_additive,
    restates,
)
from data_agent.analysis.stats.dependence import Members
from data_agent.analysis.stats.significance import Z_95
from data_agent.analysis.study.aftermath import follows_outcome, may_follow
from data_agent.tables.output import plain
from data_agent.tables.query.spec import Condition

FEWEST_ROWS = 30
_FEWEST_EVENTS = 10
_HELD_BACK = 0.25
_PAIRED = 5


@dataclass(frozen=True)
class Influence:
    """The rows where one column has most effect."""

    condition: Condition
    rows: np.ndarray  # a mask
    effect: float  # on those rows, against their being like the rest in this column alone
    per_unit: float | None  # of a number: the average effect of one more
    is_plain: bool  # the group's own figure shows it too


@dataclass(frozen=True)
class Explanation:
    rows: pd.DataFrame  # numbers as floats
    outcome: np.ndarray
    is_rate: bool
    codes: dict[str, np.ndarray]  # of the columns tried
    restating: list[str]
    unsettled: dict[str, tuple[float, float]]  # as likely to follow the outcome as to lead to it
    model: AdditiveModel | None
    members: Members

    def influences(self) -> list[Influence]:
        """By weight of evidence. Last come any that show only once the others are allowed for."""
        if self.model is None:
            return []
        parts = self.model.parts(self.rows)
        total = sum(parts.values(), np.zeros(len(self.rows)))
        found = (self._influence(self.model, f, parts[f.name], total) for f in self.model.features)
        return sorted(filter(None, found), key=lambda one: not one.is_plain)

    def _influence(
        self, model: AdditiveModel, feature: Feature, part: np.ndarray, total: np.ndarray
    ) -> Influence | None:
        values, centred = self.rows[feature.name], part - part.mean()

        def merit(group: tuple[Condition, np.ndarray]) -> float:
            size = group[1].sum()
            apart = centred[group[1]].sum() / np.sqrt(size * (len(part) - size))
            return float(apart if apart > 0 else -0.8 * apart)  # "more" is easier to read than "less"

        groups = _ranges(feature, values) if feature.knots else _label_sets(feature, values, part)
        if values.hasnans:
            groups = iter([*groups, (Condition(column=feature.name, op="missing"), values.isna().to_numpy())])
        sized = [group for group in groups if _FEWEST_EVENTS <= group[1].sum() <= len(part) - _FEWEST_EVENTS]
        if not sized:
            return None
        condition, inside = max(sized, key=merit)
        # The rest's values in this column are stood in for by a spread of them.
        others = np.quantile(part[~inside], np.linspace(0.025, 0.975, 20))
        without = model.restore((total - part)[inside][:, None] + others).mean()
        slope = None
        if feature.knots:
            known = values.notna().to_numpy()
            numbers = np.clip(values.to_numpy()[known], feature.knots[0], feature.knots[-1])
            steepness = (model.restore(total + 1e-4) - model.restore(total)).mean() / 1e-4
            slope = float(steepness * np.cov(numbers, part[known])[0, 1] / numbers.var(ddof=1))
        effect = float(model.restore(total[inside]).mean() - without)
        gap = self.outcome[inside].mean() - self.outcome[~inside].mean()
        # A field that is left blank mostly says how far a case got.
        is_plain = bool(gap * effect > effect**2 / 3) and condition.op != "missing"
        return Influence(condition, inside, effect, slope, is_plain)

    def riskiest(self, influences: Sequence[Influence]) -> list[tuple[Condition, ...]]:
        """The pairs of groups whose shared rows have the highest outcome."""
        sides = [
            (one.condition, one.rows) if one.effect > 0 else (one.condition.opposite(), ~one.rows)
            for one in influences[:_PAIRED]
            if one.is_plain
        ]
        floors: dict[int, float] = {}
        pairs = list(combinations(sides, 2))
        for at, ((_, first), (_, second)) in enumerate(pairs):
            values = self.outcome[first & second]
            if len(values) >= max(FEWEST_ROWS, len(self.outcome) / 50):
                floors[at] = values.mean() - Z_95 * self.outcome.std() / len(values) ** 0.5
        best = sorted(floors, key=lambda at: -floors[at])
        return [tuple(side[0] for side in pairs[at]) for at in best if floors[at] > self.outcome.mean() * 1.2]

    def held_back_accuracy(self, alpha: float) -> tuple[float, int] | None:
        """AUC for a rate and R² for a number, of a model made afresh without the rows that test it."""
        held = self.members.held_back(_HELD_BACK, len(self.rows))
        actual = self.outcome[held]
        if not _is_enough(self.outcome[~held], self.is_rate) or len(np.unique(actual)) < 2:
            return None
        codes = {name: codes[~held] for name, codes in self.codes.items()}
        members = self.members.among(~held)
        model = fit_additive(
            self.rows[~held], codes, self.outcome[~held], alpha, members, is_rate=self.is_rate
        )
        if model is None:
            return None
        guessed = model.predict(self.rows[held])
        if self.is_rate:
            return area_under_curve(actual, guessed), len(actual)
        return float(1 - np.mean((actual - guessed) ** 2) / actual.var()), len(actual)


def explain(
    rows: pd.DataFrame,
    outcome: np.ndarray,
    alpha: float,
    members: Members,
    *,
    is_rate: bool,
    trusted: bool = False,
) -> Explanation | None:
    """None with too few rows. Columns that restate or follow the outcome are dropped, unless `trusted`."""
    known = ~np.isnan(outcome)
    rows, outcome, members = rows[known], outcome[known], members.among(known)
    if not _is_enough(outcome, is_rate):
        return None
    dates = [name for name in rows if rows[name].dtype.kind == "M"]  # these can only give the outcome away
    codes = {name: binned(rows[name].isna() if name in dates else rows[name]) for name in rows}
    suspects = [] if trusted else list(codes)
    restating = [
        name
        for name in suspects
        if restates(rows[name], codes[name], outcome, is_rate=is_rate)
        or (is_rate and follows_outcome(rows[name], outcome))
    ]
    others = [name for name in suspects if is_rate and name not in restating + dates]
    unsettled = {name: rates for name in others if (rates := may_follow(rows[name], outcome))}
    left_out = {*restating, *unsettled, *dates}
    codes = {name: found for name, found in codes.items() if name not in left_out and np.ptp(found)}
    model = fit_additive(rows, codes, outcome, alpha, members, is_rate=is_rate)
    return Explanation(rows, outcome, is_rate, codes, restating, unsettled, model, members)


def _is_enough(outcome: np.ndarray, is_rate: bool) -> bool:
    rarer = min(outcome.sum(), len(outcome) - outcome.sum()) if is_rate else len(outcome)
    return len(outcome) >= FEWEST_ROWS and rarer >= _FEWEST_EVENTS


def _ranges(feature: Feature, values: pd.Series) -> Iterator[tuple[Condition, np.ndarray]]:
    numbers = values.to_numpy()
    known = numbers[~np.isnan(numbers)]
    deciles = np.quantile(known, np.arange(1, 10) / 10, method="lower")
    # Round to the size of the spread: a year keeps all its digits, and a salary only its first ones.
    digits = int(np.ceil(-np.log10((np.ptp(deciles) or np.ptp(known)) / 30)))
    for cut in np.unique(deciles.round(digits)).tolist():
        value = int(cut) if cut == int(cut) else cut
        yield Condition(column=feature.name, op=">", value=value), numbers > cut
        yield (
            Condition(column=feature.name, op="==" if cut == known.min() else "<=", value=value),
            numbers <= cut,
        )


def _label_sets(
    feature: Feature, values: pd.Series, part: np.ndarray
) -> Iterator[tuple[Condition, np.ndarray]]:
    """The one to three labels with the highest effects, and those with the lowest."""
    places = pd.Index(feature.labels, dtype=object).get_indexer(values.astype(object))
    ranked = sorted(range(len(feature.labels)), key=lambda at: part[np.argmax(places == at)])
    for order in (ranked[::-1], ranked):
        for size in range(1, min(3, max(len(order) // 2, 1)) + 1):
            chosen = [plain(feature.labels[at]) for at in order[:size]]
            test = {"op": "in", "values": chosen} if size > 1 else {"value": chosen[0]}
            yield Condition.model_validate({"column": feature.name, **test}), np.isin(places, order[:size])
