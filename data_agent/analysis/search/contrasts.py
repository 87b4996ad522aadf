"""Findings about groups that differ from the rest, in an average or a rate.

Candidates are picked on the table's sample. Each is then tested and worded from all the rows.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from data_agent.analysis.search.divergence import defines
from data_agent.analysis.stats.significance import (
    ChanceBar,
    GroupSummary,
    Significance,
    sums_of_squares,
    t_test,
)
from data_agent.analysis.study.aftermath import tells_outcome
from data_agent.analysis.study.groups import summarize_groups
from data_agent.analysis.study.members import against_rest
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.analysis.wording.plotting import plotted
from data_agent.analysis.wording.tables import table_of
from data_agent.core.chart import Chart
from data_agent.core.results import Finding, Table
from data_agent.glossary import is_a
from data_agent.language import join_sentences, say
from data_agent.language.text import capitalised
from data_agent.tables.output import label_of
from data_agent.tables.profile import sample
from data_agent.tables.query.conditions import segment_filters

_FEWEST_ROWS = 8
LEAST_EFFECT = 0.2  # standard deviations, or Cohen's h for shares
_RESTATES = 0.9  # a label that explains this much of a measure is that measure in other words
_FURTHER = 0.1  # of the gap: how far past the rest a group must lie to be named as the other end
_WORTH_DOING = 0.03  # of the overall figure
_PER_METRIC = 2
_PER_COLUMN = 2
DRAWN = 12


def label_codes(rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, np.ndarray]:
    return {name: pd.factorize(rows[name])[0] for name in columns}


def cross_counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    both, width = (first >= 0) & (second >= 0), second.max() + 1
    counts = np.bincount(first[both] * width + second[both], minlength=(first.max() + 1) * width)
    table = counts.reshape(first.max() + 1, width).astype(float)
    return table[table.any(axis=1)][:, table.any(axis=0)]


def overlap(counts: np.ndarray) -> float:
    """Goodman and Kruskal's lambda, the higher way round: how far one column's label gives the other's."""
    if min(counts.shape) < 2:
        return 0
    commonest = (counts.sum(axis=1 - axis).max() for axis in (1, 0))
    return max(
        (counts.max(axis=axis).sum() - top) / (counts.sum() - top)
        for axis, top in zip((1, 0), commonest, strict=True)
    )


def contrast_findings(
    metrics: Sequence[StudiedMetric], columns: Sequence[str], bar: ChanceBar
) -> list[list[Finding]]:
    """For each averaged metric, the one or two groups that stand furthest from the other rows."""
    if not metrics or not columns:
        return [[] for _ in metrics]
    rows = sample(metrics[0].dataset)
    codes = label_codes(rows, columns)
    needed = bar.tried(len(metrics) * sum(int(code.max()) + 1 for code in codes.values()))

    uses: Counter[str] = Counter()

    def search(metric: StudiedMetric) -> list[Finding]:
        values = rows[metric.measure.column].astype(float).to_numpy()
        # How long a case took goes with how it ended, as a missed target does with a long wait.
        ends = [name for name in codes if metric.is_duration and tells_outcome(metric.dataset.card, name)]
        traits = [name for name in codes if name not in ends and not defines(name, metric)]
        promise = {name: _promise(values, codes[name]) for name in traits}
        # Measures that go together would tell of the same groups again and again.
        promise = {name: size for name, size in promise.items() if uses[name] < _PER_COLUMN}
        found: dict[str, Finding] = {}
        for name in sorted(filter(promise.get, promise), key=lambda name: -promise[name])[: 2 * _PER_METRIC]:
            repeats = any(overlap(cross_counts(codes[name], codes[told])) > 0.3 for told in found)
            if len(found) < _PER_METRIC and not repeats and (finding := _contrast(metric, name, needed)):
                found[name] = finding
        uses.update(list(found))
        return list(found.values())

    groups: list[list[Finding]] = []
    for metric in metrics:
        told = [finding.facts["segment"] for group in groups for finding in group]
        # That swimmers run more is the same news as that runners swim more.
        pairs = [{*found.facts["segment"], *found.facts["columns"]} for group in groups for found in group]
        new = (f for f in search(metric) if {*f.facts["segment"], *f.facts["columns"]} not in pairs)
        groups.append([found for found in new if metric.is_flag or found.facts["segment"] not in told])
    return groups


def _promise(values: np.ndarray, code: np.ndarray) -> float:
    """The share of the variance that lies between groups beyond chance, or 0 if no group stands apart."""
    known = np.isfinite(values) & (code >= 0)
    if known.sum() < 2 * _FEWEST_ROWS or not values[known].std():
        return 0
    scores = (values[known] - values[known].mean()) / values[known].std()
    counts = np.bincount(code[known])
    between = np.bincount(code[known], scores) ** 2 / np.maximum(counts, 1)
    apart = (between > 9) & (between > counts * (LEAST_EFFECT / 4) ** 2)
    return max(float(between.sum() - len(counts) + 1), 1) / known.sum() if apart.any() else 0


def _pooled(groups: Sequence[GroupSummary]) -> GroupSummary:
    count = sum(group.count for group in groups)
    offset = sum(group.offset * group.count for group in groups) / count
    return GroupSummary(None, count, offset, sum(sums_of_squares(groups)) / (count - 1), groups[0].origin)


def _apart(
    groups: Sequence[GroupSummary], needed: float, *, is_flag: bool
) -> tuple[GroupSummary, GroupSummary, float] | None:
    """The group that differs most clearly from the others, those others, and the p-value."""
    found = []
    for group in groups:
        others = [other for other in groups if other is not group]
        if group.count < _FEWEST_ROWS or sum(other.count for other in others) < _FEWEST_ROWS:
            continue
        rest = _pooled(others)
        pooled, welch = t_test(group, rest, pooled=True), t_test(group, rest)
        # Each test is too lenient on one side of a skewed measure, so both must agree.
        p_value = max(pooled.p_value, welch.p_value)
        low, high = sorted((abs(group.mean), abs(rest.mean)))
        sizeable = high >= 1.3 * low if is_flag else abs(pooled.effect) >= LEAST_EFFECT and high >= 1.02 * low
        if p_value < needed and sizeable:
            found.append(
                (
                    round(abs(pooled.statistic), 6),
                    group.mean > rest.mean if is_flag else group.count < rest.count,
                    group,
                    rest,
                    p_value,
                )
            )
    return max(found, key=lambda entry: entry[:2])[2:] if found else None


def _contrast(metric: StudiedMetric, by: str, needed: float) -> Finding | None:
    groups, language = summarize_groups(metric.dataset, metric.measure.column or "", by), metric.language
    if len(groups) < 2:
        return None
    between, within = sums_of_squares(groups)
    found = (
        _apart(groups, needed, is_flag=metric.is_flag) if between < _RESTATES * (between + within) else None
    )
    if found is None:
        return None
    group, rest, p_value = found
    values = sample(metric.dataset)[metric.measure.column].astype(float)

    def allowed(one: GroupSummary, test: Significance) -> float:
        return against_rest(metric.dataset, values, by, one.label).applied(test).p_value

    p_value = max(p_value, allowed(group, t_test(group, rest)))
    if p_value >= needed:
        return None
    is_absolute = {group.mean, rest.mean} & ({0, 1} if metric.is_flag else {0})
    if is_absolute and tells_outcome(metric.dataset.card, by):
        return None  # a cancelled order is never delivered, and what is out of stock has no units
    gap, segment = group.mean - rest.mean, {by: group.label}
    side = "higher" if gap > 0 else "lower"
    words = {
        "where": metric.condition(by, group.label),
        "value": metric.show(group.mean),
        "rest": metric.show(rest.mean),
        "count": f"{group.count:,}",
        "column": metric.called(by),
    }
    text = metric.say("findings.contrast", **words)
    least = max(_FEWEST_ROWS, math.ceil(0.01 * (group.count + rest.count)))
    sizeable = [other for other in groups if other.count >= least]
    shown = _with_largest(groups, [group])
    far = sizeable[-1 if gap > 0 else 0] if sizeable else group
    middle = [other for other in groups if other is not group and other is not far]
    near = sizeable[0 if gap > 0 else -1] if sizeable else group
    # After a group that does well, a reader wants the one that does worst.
    is_better = metric.is_worse(-gap)
    has_far_end = (
        bool(middle)
        and (rest.mean - far.mean) / gap > _FURTHER
        and (is_better or allowed(far, t_test(far, _pooled(middle), pooled=True)) < needed)
    )
    if (near.mean - group.mean) * gap > 0 and not (is_better and has_far_end):
        end = {"where": metric.condition(by, near.label), "value": metric.show(near.mean)}
        text = join_sentences(
            [text, metric.say(f"findings.contrast_beyond_{side}", count=f"{near.count:,}", **end)], language
        )
        shown = _with_largest(groups, [group, near])
    elif has_far_end:
        end = {"where": metric.condition(by, far.label), "value": metric.show(far.mean)}
        # A small group may lie further out. Then the sentence and its chart both keep to the large ones.
        is_end = far is groups[-1 if gap > 0 else 0]
        key = f"findings.contrast_{'end' if is_end else 'large_end'}_{side}"
        text = join_sentences([text, metric.say(key, **end)], language)
        drawn = [other for other in groups if is_end or other in sizeable or other is group]
        shown = _with_largest(drawn, [group, far])
    title = metric.say(f"findings.contrast_title_{side}", **words)
    overall = _pooled(groups)
    means = pd.Series({label_of(other.label, language): other.mean for other in shown})
    counts = [other.count for other in shown]
    return Finding(
        kind="difference",
        title=title,
        text=text,
        facts={"segment": segment, "columns": metric.columns, "mean": group.mean, "mean_otherwise": rest.mean}
        | {"count": group.count, "p_value": p_value},
        weight=min(
            abs(gap) * group.count / overall.count / max(abs(overall.mean), overall.variance**0.5 / 2), 1
        ),
        chart=group_bars(metric, title, means, label_of(group.label, language), by, len(groups)),
        evidence=group_table(metric, by, means, counts),
        method=say("findings.contrast_method", language),
        recommendation=_advice(metric, by, group, rest),
        rows=rows_query(segment_filters(segment)),
    )


def _advice(metric: StudiedMetric, by: str, group: GroupSummary, rest: GroupSummary) -> str:
    """Only where it is known which side is the worse one."""
    card, gap = metric.dataset.card, abs(group.mean - rest.mean)
    # Low priority is meant to wait longer, and nobody chooses an outcome.
    if not metric.is_worse(group.mean - rest.mean) or card.columns[by].order or tells_outcome(card, by):
        return ""
    overall = _pooled([group, rest]).mean
    if is_a(card.columns[by].concept, "period", "date"):
        return ""
    if group.count > rest.count or math.isclose(overall, rest.mean, rel_tol=_WORTH_DOING):
        return ""  # most of the rows are no place to start, and a handful change nothing
    words = {"where": metric.condition(by, group.label), "cases": f"{gap * group.count:,.0f}"}
    words |= metric.pair(overall, rest.mean)
    return metric.say("findings.contrast_cases" if metric.is_flag else "findings.contrast_quality", **words)


def _with_largest(groups: Sequence[GroupSummary], told: Sequence[GroupSummary]) -> list[GroupSummary]:
    largest = sorted(groups, key=lambda group: (group not in told, -group.count))[:DRAWN]
    return [group for group in groups if group in largest]


def group_bars(
    metric: StudiedMetric, title: str, values: pd.Series, marked: str, by: str, groups: int
) -> Chart:
    bars = [plotted(values, metric.heading), plotted(values[[marked]], role="highlight")]
    note = say("findings.largest_shown", metric.language, shown=len(values), count=groups)
    return metric.chart(
        "bar", title, bars, [by], x_label=metric.called(by), note=note if groups > len(values) else ""
    )


def group_table(metric: StudiedMetric, by: str, values: pd.Series, counts: Sequence[float]) -> Table:
    many = capitalised(metric.say("findings.rows"))
    rows = list(zip(values.index, values, counts, strict=True))
    return table_of([(metric.called(by), None), (metric.heading, metric.style), (many, None)], rows, by=[by])
