"""Choose and run the test that fits a comparison. `difference` puts the result into words."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from data_agent.analysis.stats.dependence import INDEPENDENT, DesignEffect
from data_agent.analysis.stats.shape import normality
from data_agent.analysis.stats.significance import (
    ALPHA,
    Z_95,
    GroupSummary,
    Significance,
    anova,
    chi_square,
    expected_counts,
    t_margin,
    t_p_value,
    t_test,
    two_proportions,
    welch_anova,
)
from data_agent.analysis.study.groups import cross_table, summarize_groups
from data_agent.analysis.study.members import GroupedValues, grouped_values, with_members
from data_agent.analysis.study.subjects import ROW_LIMIT, read_rows
from data_agent.core.errors import DataAgentError
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.query.spec import Condition
from data_agent.tables.query.subset import subset

RANK_TESTS = ("mann_whitney", "kruskal", "wilcoxon")
_SMALL = 30  # below this, a mean is not near enough normal unless the values are
_SIMILAR = 1.5  # the widest ratio of standard deviations that plain ANOVA is trusted with
_PAIRS = 4_000_000  # differences held at once for the interval of a shift
_SIMULATIONS = 9_999
_MOST_SIMULATED_CELLS = 1_000


@dataclass(frozen=True)
class GroupComparison:
    verdict: Significance
    groups: list[GroupSummary]  # highest first; for shares, a mean is the share
    centre: str = "mean"  # what is compared: mean, median, share or count
    medians: dict[object, float] = field(default_factory=dict)
    counts: pd.DataFrame | None = None  # the cross-table, where labels are compared
    sparse: bool = False  # too many of its cells are nearly empty for the p-value to be accurate
    grouped: GroupedValues | None = None  # kept where rows repeat for a customer or the like
    design: DesignEffect = INDEPENDENT  # already allowed for in the verdict
    plain_p_value: float = 1  # before that

    def allowing_for(self, design: DesignEffect) -> "GroupComparison":
        verdict = design.applied(self.verdict)
        return replace(self, verdict=verdict, design=design, plain_p_value=self.verdict.p_value)

    def design_of(self, *groups: GroupSummary) -> DesignEffect:
        return self.grouped.effect([group.label for group in groups]) if self.grouped else INDEPENDENT

    def value(self, group: GroupSummary) -> float:
        return self.medians.get(group.label, group.mean)


def allowing_for_members(
    comparison: GroupComparison, dataset: Dataset, column: str | None, by: str
) -> GroupComparison:
    """With no `column`, the groups' sizes were compared."""
    grouped = grouped_values(dataset, column or by, by, ranked=comparison.centre == "median")
    if grouped is None:
        return comparison
    if column is None:
        known = grouped.groups.notna().to_numpy()
        return comparison.allowing_for(
            grouped.members.among(known).of_mean(grouped.groups[known].astype(str))
        )
    if comparison.centre in ("share", "count"):
        grouped = replace(grouped, values=grouped.values.astype("category"))
    comparison = replace(comparison, grouped=grouped)
    return comparison.allowing_for(comparison.design_of(*comparison.groups))


def compare_numbers(dataset: Dataset, column: str, by: str, method: str | None) -> GroupComparison:
    groups = summarize_groups(dataset, column, by)
    _require_groups(len(groups), by)
    if method is None and _needs_ranks(dataset, column, by, groups):
        method = "kruskal"
    if method in RANK_TESTS:
        return _compare_ranks(dataset, column, by, groups)
    if len(groups) == 2 and method != "anova":
        return GroupComparison(t_test(*groups, pooled=method == "student"), groups)
    variances = [group.variance for group in groups]
    similar = method in ("anova", "student") or (
        not method and max(variances) <= _SIMILAR**2 * min(variances)
    )
    return GroupComparison(anova(groups) if similar else welch_anova(groups), groups)


def _values(dataset: Dataset, column: str, by: str) -> dict[object, np.ndarray]:
    rows = read_rows(dataset, [column, by]).dropna()
    return {plain(label): part.to_numpy() for label, part in rows[column].groupby(rows[by], observed=True)}


def _needs_ranks(dataset: Dataset, column: str, by: str, groups: list[GroupSummary]) -> bool:
    """Whether the small groups' values are clearly not normal."""
    small = [group.label for group in groups if group.count < _SMALL and group.variance]
    if not small:
        return False
    values = _values(
        subset(dataset, [Condition.model_validate({"column": by, "op": "in", "values": small})]), column, by
    )
    scaled = np.concatenate([(part - part.mean()) / part.std() for part in values.values()])
    return len(scaled) >= 8 and normality(scaled)[2] < ALPHA / 5


def _compare_ranks(dataset: Dataset, column: str, by: str, groups: list[GroupSummary]) -> GroupComparison:
    from scipy import stats

    values = _values(dataset, column, by)
    medians = {label: float(np.median(part)) for label, part in values.items()}
    groups = sorted((g for g in groups if g.label in values), key=lambda group: -medians[group.label])
    samples = [values[group.label] for group in groups]
    if not np.ptp(np.concatenate(samples)):
        raise DataAgentError("statistics.constant", column=column, value=f"{samples[0][0]:g}")
    if len(groups) > 2:
        statistic, p_value = stats.kruskal(*samples)
        effect = statistic / (sum(map(len, samples)) - 1)
        return GroupComparison(
            Significance("kruskal", statistic, p_value, "epsilon_squared", effect, terms=len(groups) - 1),
            groups,
            "median",
            medians,
        )
    first, second = samples
    statistic, p_value = stats.mannwhitneyu(first, second)
    pairs = len(first) * len(second)
    verdict = Significance("mann_whitney", statistic, p_value, "rank_biserial", 2 * statistic / pairs - 1)
    if pairs <= _PAIRS:  # the Hodges-Lehmann shift
        gaps = np.sort(np.subtract.outer(first, second), axis=None)
        edge = max(int(pairs / 2 - Z_95 * (pairs * (len(first) + len(second) + 1) / 12) ** 0.5) - 1, 0)
        verdict = replace(
            verdict, gap=float(np.median(gaps)), interval=(float(gaps[edge]), float(gaps[-1 - edge]))
        )
    return GroupComparison(verdict, groups, "median", medians)


def compare_columns(dataset: Dataset, first: str, second: str, method: str | None) -> GroupComparison:
    """Two columns, paired by row unless a test for separate samples is named."""
    rows, members = with_members(dataset, [first, second], ROW_LIMIT)
    gaps = rows[first] - rows[second]
    design = members.among(gaps.notna().to_numpy()).of_mean(gaps.dropna())
    return _compare_columns(rows, method).allowing_for(design)


def _compare_columns(rows: pd.DataFrame, method: str | None) -> GroupComparison:
    from scipy import stats

    rows = rows if method in ("welch", "student") else rows.dropna()
    if rows.count().min() < 3:
        raise DataAgentError(
            "statistics.too_few", column=", ".join(rows.columns), count=int(rows.count().min()), least=3
        )
    groups = [GroupSummary(name, int(part.count()), part.mean(), part.var()) for name, part in rows.items()]
    groups.sort(key=lambda group: -group.mean)
    if method in ("welch", "student"):
        return GroupComparison(t_test(*groups, pooled=method == "student"), groups)
    gaps = (rows[groups[0].label] - rows[groups[1].label]).to_numpy()
    gap, spread = float(gaps.mean()), float(gaps.std(ddof=1))
    if not spread:
        raise DataAgentError(
            "statistics.constant", column=f"{groups[0].label} − {groups[1].label}", value=f"{gap:g}"
        )
    if method in RANK_TESTS or (not method and len(gaps) < _SMALL and normality(gaps)[2] < ALPHA / 5):
        statistic, p_value = stats.wilcoxon(gaps)
        moved = gaps[gaps != 0]
        effect = float(np.average(np.sign(moved), weights=stats.rankdata(np.abs(moved))))
        medians: dict[object, float] = {name: float(part.median()) for name, part in rows.items()}
        return GroupComparison(
            Significance("wilcoxon", statistic, p_value, "rank_biserial", effect), groups, "median", medians
        )
    error, degrees = spread / len(gaps) ** 0.5, len(gaps) - 1
    interval = (gap - t_margin(error, degrees), gap + t_margin(error, degrees))
    p_value = t_p_value(gap / error, degrees)
    return GroupComparison(
        Significance("paired", gap / error, p_value, "cohen_d", gap / spread, gap, interval), groups
    )


def compare_labels(
    dataset: Dataset, column: str, by: str, hit: object, method: str | None
) -> GroupComparison:
    """The share of rows where `column` is `hit`, or with no `hit` the whole mix of its labels."""
    from scipy import stats

    table = cross_table(dataset, by, column)
    _require_groups(len(table), by)
    if table.shape[1] < 2:
        raise DataAgentError("statistics.constant", column=column, value=str(table.columns[0]))
    sizes, counts = table.sum(axis=1), table.to_numpy()
    sparse = bool((expected_counts(counts) < 5).mean() > 0.2)

    def of_whole_table(
        groups: list[GroupSummary], centre: str, shown: pd.DataFrame | None = None
    ) -> GroupComparison:
        comparison = GroupComparison(chi_square(counts), groups, centre, counts=shown, sparse=sparse)
        if method == "chi_square":
            return comparison
        return _simulated(comparison, stats.random_table(counts.sum(axis=1), counts.sum(axis=0)))

    if hit is None:
        groups = [GroupSummary(plain(label), int(size), float(size), 0) for label, size in sizes.items()]
        return of_whole_table(groups, "count", table)
    hits = table.iloc[:, list(table.columns).index(hit)]
    shares = (hits / sizes).sort_values(ascending=False, kind="stable")
    groups = [
        GroupSummary(plain(label), int(sizes[label]), share, share * (1 - share))
        for label, share in shares.items()
    ]
    if len(groups) > 2 or method == "chi_square":
        return of_whole_table(groups, "share")
    verdict = two_proportions([round(g.mean * g.count) for g in groups], [g.count for g in groups])
    if sparse or method == "fisher":
        odds, p_value = stats.fisher_exact(counts.astype(int))
        verdict = replace(verdict, test="fisher", statistic=float(odds), p_value=float(p_value))
    return GroupComparison(verdict, groups, "share")


def compare_sizes(sizes: dict[object, int], by: str, method: str | None) -> GroupComparison:
    """Whether the groups have equally many rows. The effect is Cohen's w."""
    from scipy import stats

    _require_groups(len(sizes), by)
    statistic, p_value = stats.chisquare(list(sizes.values()))
    verdict = Significance(
        "chi_square",
        statistic,
        p_value,
        "cohen_w",
        (statistic / sum(sizes.values())) ** 0.5,
        terms=len(sizes) - 1,
    )
    groups = [GroupSummary(label, size, size, 0) for label, size in sizes.items()]
    comparison = GroupComparison(verdict, groups, "count", sparse=sum(sizes.values()) < 5 * len(sizes))
    if method == "chi_square":
        return comparison
    return _simulated(comparison, stats.multinomial(sum(sizes.values()), [1 / len(sizes)] * len(sizes)))


def _simulated(comparison: GroupComparison, chance: Any) -> GroupComparison:
    """Small counts do not follow the chi-square curve, so take the p-value from tables drawn by `chance`."""
    expected = chance.mean()
    if not comparison.sparse or expected.size > _MOST_SIMULATED_CELLS:
        return comparison
    tables = chance.rvs(size=_SIMULATIONS, random_state=0)
    statistics = ((tables - expected) ** 2 / expected).reshape(_SIMULATIONS, -1).sum(axis=1)
    as_extreme = int((statistics >= comparison.verdict.statistic * (1 - 1e-9)).sum())
    verdict = replace(comparison.verdict, test="simulated", p_value=(as_extreme + 1) / (_SIMULATIONS + 1))
    return replace(comparison, verdict=verdict, sparse=False)


def _require_groups(count: int, by: str) -> None:
    if count < 2:
        raise DataAgentError("difference.one_group", by=by)
