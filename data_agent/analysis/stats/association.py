"""How strongly two columns go together, whether they hold numbers or labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from data_agent.analysis.stats.dependence import INDEPENDENT, DesignEffect, Members
from data_agent.analysis.stats.significance import anova, chi_square, correlation_p_value
from data_agent.analysis.study.groups import cross_table, summarize_groups
from data_agent.analysis.study.subjects import (
    read_rows,
)
from data_agent.tables.dataset import Dataset

FEWEST_PAIRS = 4


@dataclass(frozen=True)
class Association:
    first: str
    second: str
    method: str  # pearson, spearman, kendall, cramers_v, or eta for a number against labels
    coefficient: float
    p_value: float  # not corrected for the number of pairs
    count: int
    design: DesignEffect = INDEPENDENT  # already allowed for in the p-value
    terms: int = 1  # of its test


def associations(
    dataset: Dataset, columns: Sequence[str], method: str = "pearson", limit: int = 50_000
) -> list[Association]:
    """Every pair of these numeric columns that varies, strongest first, on at most `limit` rows."""
    rows = read_rows(dataset, columns, limit)
    pairs = list(combinations(rows.columns, 2))
    present = rows.notna().to_numpy(np.float32)
    places = list(combinations(range(rows.shape[1]), 2))
    counts = present.T @ present
    if method == "kendall":
        found = [_kendall(rows[list(pair)].dropna()) for pair in pairs]
    else:
        matrix = (
            (rows - rows.mean())
            .corr(method="spearman" if method == "spearman" else "pearson")
            .to_numpy()
            .clip(-1, 1)
        )
        found = [
            Association(*pair, method, r, correlation_p_value(r, count), count)
            for pair, at in zip(pairs, places, strict=True)
            if (count := int(counts[at])) >= FEWEST_PAIRS and math.isfinite(r := float(matrix[at]))
        ]
    return sorted(filter(None, found), key=lambda link: -abs(link.coefficient))


def _kendall(pair: pd.DataFrame) -> Association | None:
    from scipy import stats

    if len(pair) < FEWEST_PAIRS or pair.nunique().min() < 2:
        return None
    first, second = pair.columns
    tau, p_value = stats.kendalltau(pair[first], pair[second])
    return Association(first, second, "kendall", float(tau), float(p_value), len(pair))


def label_association(
    dataset: Dataset, first: str, second: str, numbers: Sequence[str]
) -> Association | None:
    """A pair in which one or both hold labels. Exact at any size."""
    first, second = sorted((first, second), key=lambda name: name not in numbers)
    if first in numbers:
        groups = summarize_groups(dataset, first, second)
        if len(groups) < 2:
            return None
        test = anova(groups)
        count = sum(group.count for group in groups)
        return Association(first, second, "eta", test.effect**0.5, test.p_value, count, terms=test.terms)
    counts = cross_table(dataset, first, second).to_numpy()
    if min(counts.shape) < 2:
        return None
    test = chi_square(counts)
    return Association(
        first, second, "cramers_v", test.effect, test.p_value, int(counts.sum()), terms=test.terms
    )


def allowing_for_members(link: Association, rows: pd.DataFrame, members: Members) -> Association:
    """`rows` hold its two columns."""
    first, second = rows[link.first], rows[link.second]
    if link.method in ("eta", "cramers_v"):
        values = first if link.method == "eta" else first.astype("category")
        design = members.of_groups(values, pd.factorize(second)[0])
    else:
        pair = (one if link.method == "pearson" else one.rank() for one in (first, second))
        design = members.of_link(*(one.to_numpy(float) for one in pair))
    # A p-value too small to be held says no more of the statistic than that it is large.
    size = None if link.p_value else link.count * link.coefficient**2 / max(1 - link.coefficient**2, 1e-12)
    return replace(link, p_value=design.p_value(link.p_value, link.terms, size), design=design)
