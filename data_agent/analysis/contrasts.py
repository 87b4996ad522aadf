"""Findings about groups that differ from the rest, in a measure or in their answers.

Candidates are picked on the table's sample. Each is then tested and worded from all the rows.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from data_agent.analysis.divergence import defines
from data_agent.analysis.evidence import Bar, table_of
from data_agent.analysis.groups import cross_table, summarize_groups
from data_agent.analysis.metric import Metric, plotted, record_word, rows_query, segment_filters
from data_agent.analysis.phrases import capitalised, condition_name, spoken
from data_agent.analysis.significance import (
    Summary,
    expected_counts,
    sums_of_squares,
    t_test,
    two_proportions,
)
from data_agent.charts.fold import label_of
from data_agent.core.chart import Chart
from data_agent.core.results import Finding, Table
from data_agent.language import join_sentences, say
from data_agent.language.formats import format_share
from data_agent.tables.output import plain
from data_agent.tables.profile import sample
from data_agent.tables.query import Measure

_FEWEST_ROWS = 8
_LEAST_EFFECT = 0.2  # standard deviations, or Cohen's h for shares
_RESTATES = 0.9  # a label that explains this much of a measure is that measure in other words
_PER_METRIC = 2
_PER_COLUMN = 2
_MOST_LINKS = 3
_DRAWN = 12


def _codes(rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, np.ndarray]:
    return {name: pd.factorize(rows[name])[0] for name in columns}


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    both, width = (first >= 0) & (second >= 0), second.max() + 1
    counts = np.bincount(first[both] * width + second[both], minlength=(first.max() + 1) * width)
    table = counts.reshape(first.max() + 1, width).astype(float)
    return table[table.any(axis=1)][:, table.any(axis=0)]


def _overlap(counts: np.ndarray) -> float:
    """Goodman and Kruskal's lambda, the higher way round: how far one column's label gives the other's."""
    if min(counts.shape) < 2:
        return 0
    commonest = (counts.sum(axis=1 - axis).max() for axis in (1, 0))
    return max(
        (counts.max(axis=axis).sum() - top) / (counts.sum() - top)
        for axis, top in zip((1, 0), commonest, strict=True)
    )


def contrast_findings(metrics: Sequence[Metric], columns: Sequence[str], bar: Bar) -> list[list[Finding]]:
    """For each averaged metric, the one or two groups that stand furthest from the other rows."""
    if not metrics or not columns:
        return [[] for _ in metrics]
    rows = sample(metrics[0].dataset)
    codes = _codes(rows, columns)
    needed = bar.tried(len(metrics) * sum(int(code.max()) + 1 for code in codes.values()))

    uses: Counter[str] = Counter()

    def search(metric: Metric) -> list[Finding]:
        values = rows[metric.measure.column].astype(float).to_numpy()
        promise = {name: _promise(values, code) for name, code in codes.items() if not defines(name, metric)}
        # Measures that go together would tell of the same groups again and again.
        promise = {name: size for name, size in promise.items() if uses[name] < _PER_COLUMN}
        found: dict[str, Finding] = {}
        for name in sorted(filter(promise.get, promise), key=lambda name: -promise[name])[: 2 * _PER_METRIC]:
            repeats = any(_overlap(_cross(codes[name], codes[told])) > 0.3 for told in found)
            if len(found) < _PER_METRIC and not repeats and (finding := _contrast(metric, name, needed)):
                found[name] = finding
        uses.update(list(found))
        return list(found.values())

    return [search(metric) for metric in metrics]


def _promise(values: np.ndarray, code: np.ndarray) -> float:
    """The share of the variance that lies between groups beyond chance, or 0 if no group stands apart."""
    known = np.isfinite(values) & (code >= 0)
    if known.sum() < 2 * _FEWEST_ROWS or not values[known].std():
        return 0
    scores = (values[known] - values[known].mean()) / values[known].std()
    counts = np.bincount(code[known])
    between = np.bincount(code[known], scores) ** 2 / np.maximum(counts, 1)
    apart = (between > 9) & (between > counts * (_LEAST_EFFECT / 4) ** 2)
    return max(float(between.sum() - len(counts) + 1), 1) / known.sum() if apart.any() else 0


def _pooled(groups: Sequence[Summary]) -> Summary:
    count = sum(group.count for group in groups)
    offset = sum(group.offset * group.count for group in groups) / count
    return Summary(None, count, offset, sum(sums_of_squares(groups)) / (count - 1), groups[0].origin)


def _apart(
    groups: Sequence[Summary], needed: float, *, is_flag: bool
) -> tuple[Summary, Summary, float] | None:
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
        sizeable = (
            high >= 1.3 * low if is_flag else abs(pooled.effect) >= _LEAST_EFFECT and high >= 1.02 * low
        )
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


def _contrast(metric: Metric, by: str, needed: float) -> Finding | None:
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
    gap, segment = group.mean - rest.mean, {by: group.label}
    side = "higher" if gap > 0 else "lower"
    words = {
        "where": condition_name(by, group.label, language),
        "value": metric.show(group.mean),
        "rest": metric.show(rest.mean),
        "count": f"{group.count:,}",
        "gap": metric.show_gap(gap),
        "cases": f"{abs(gap) * group.count:,.0f}",
        "column": spoken(by),
    }
    text = metric.say("findings.contrast", **words)
    sizeable = [
        other for other in groups if other.count >= max(_FEWEST_ROWS, 0.01 * (group.count + rest.count))
    ]
    far = sizeable[-1 if gap > 0 else 0] if sizeable else group
    middle = [other for other in groups if other is not group and other is not far]
    near = sizeable[0 if gap > 0 else -1] if sizeable else group
    if (near.mean - group.mean) * gap > 0:
        end = {"where": condition_name(by, near.label, language), "value": metric.show(near.mean)}
        text = join_sentences(
            [text, metric.say(f"findings.contrast_beyond_{side}", count=f"{near.count:,}", **end)], language
        )
    elif middle and far is not group and t_test(far, _pooled(middle), pooled=True).p_value < needed:
        end = {"where": condition_name(by, far.label, language), "value": metric.show(far.mean)}
        text = join_sentences([text, metric.say(f"findings.contrast_end_{side}", **end)], language)
    title = metric.say(f"findings.contrast_title_{side}", **words)
    overall, meaning = _pooled(groups), metric.column.meaning if metric.column else None
    advice = "cases" if metric.is_flag else "quality" if meaning in ("rating", "latency") else "advice"
    shown = _with_largest(groups, group)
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
        chart=_bars(metric, title, means, label_of(group.label, language), by, len(groups)),
        evidence=_group_table(metric, by, means, counts),
        method=say("findings.contrast_method", language),
        recommendation=metric.say(f"findings.contrast_{advice}", **words),
        rows=rows_query(segment_filters(segment)),
    )


def _with_largest(groups: Sequence[Summary], told: Summary) -> list[Summary]:
    largest = sorted(groups, key=lambda group: (group is not told, -group.count))[:_DRAWN]
    return [group for group in groups if group in largest]


def _bars(metric: Metric, title: str, values: pd.Series, marked: str, by: str, groups: int) -> Chart:
    bars = [plotted(values, metric.heading), plotted(values[[marked]], role="highlight")]
    note = say("findings.largest_shown", metric.language, shown=len(values), count=groups)
    return metric.chart(
        "bar", title, bars, [by], x_label=spoken(by), note=note if groups > len(values) else ""
    )


def _group_table(metric: Metric, by: str, values: pd.Series, counts: Sequence[float]) -> Table:
    many = capitalised(record_word(metric.dataset, "many", metric.language))
    rows = list(zip(values.index, values, counts, strict=True))
    return table_of([(spoken(by), None), (metric.heading, metric.style), (many, None)], rows, by=[by])


def answer_findings(main: Metric, outcomes: Sequence[str], columns: Sequence[str], bar: Bar) -> list[Finding]:
    """Labels that go together, as answers in a survey do. Each pair has one of the `outcomes` in it."""
    codes = _codes(sample(main.dataset), columns)
    tables = {
        (first, second): _cross(codes[first], codes[second])
        for first, second in combinations([name for name in columns if codes[name].max() > 0], 2)
        if first in outcomes or second in outcomes
    }
    needed = bar.tried(sum((len(t) - 1) * (t.shape[1] - 1) for t in tables.values() if t.size))
    strength = {
        pair: _residuals(t).max() for pair, t in tables.items() if min(t.shape) > 1 and _overlap(t) < 0.5
    }
    found: list[Finding] = []
    told: set[str] = set()
    for pair in sorted(strength, key=lambda pair: -strength[pair])[: 4 * _MOST_LINKS]:
        if strength[pair] < 3 or len(found) == _MOST_LINKS:
            break
        # The outcome is what is told about, and a question is likelier to be one than a trait is.
        by, outcome = sorted(pair, key=lambda name: (name in outcomes, len(name)))
        if outcome not in told and (finding := _answer_link(main, by, outcome, needed)):
            found.append(finding)
            told.add(outcome)
    return found


def _residuals(counts: np.ndarray) -> np.ndarray:
    """How many standard errors each cell lies above independence. Thin cells score 0."""
    expected, total = expected_counts(counts), counts.sum()
    spread = expected * np.outer(1 - counts.sum(axis=1) / total, 1 - counts.sum(axis=0) / total)
    return np.where(expected >= 5, (counts - expected) / np.sqrt(spread), 0)


def _answer_link(main: Metric, by: str, outcome: str, needed: float) -> Finding | None:
    table, language = cross_table(main.dataset, by, outcome), main.language
    counts = table.to_numpy()
    # Of two mirrored cells, a yes reads better than a no, and a rare answer says more than a common one.
    liked = [plain(label) is True for label in table.columns] - counts.sum(axis=0) / counts.sum()
    scores = _residuals(counts).round(6) + 1e-7 * liked
    row, column = np.unravel_index(scores.argmax(), counts.shape)
    hits, sizes = counts[:, column], counts.sum(axis=1)
    both = [hits[row], hits.sum() - hits[row]], [sizes[row], sizes.sum() - sizes[row]]
    verdict = two_proportions(*both)
    if verdict.p_value >= needed or verdict.effect < _LEAST_EFFECT:
        return None
    segment, answer = {by: plain(table.index[row])}, plain(table.columns[column])
    words = {
        "where": condition_name(by, segment[by], language),
        "label": label_of(segment[by], language),
        "question": spoken(outcome),
        "answer": label_of(answer, language),
        "share": format_share(both[0][0] / both[1][0]),
        "rest": format_share(both[0][1] / both[1][1]),
        "count": f"{sizes[row]:,.0f}",
        "column": spoken(by),
    }
    asked = [spoken(name).startswith("“") for name in (by, outcome)]
    shape = "_answers" if all(asked) else "_answer" if asked[1] else ""
    title = main.say(f"findings.link_title{'_answer' * asked[1]}", **words)
    metric = main.of(Measure(), say("findings.link_share", language, **words), [outcome])
    order = np.argsort(-np.where(np.arange(len(sizes)) == row, np.inf, sizes), kind="stable")[:_DRAWN]
    order = order[np.argsort(-(hits / sizes)[order], kind="stable")]
    shares = pd.Series((hits / sizes)[order], [label_of(label, language) for label in table.index[order]])
    chart = _bars(metric, title, shares, label_of(table.index[row], language), by, len(sizes))
    evidence = _group_table(metric, by, shares, sizes[order].tolist())
    return Finding(
        kind="difference",
        title=title,
        text=main.say(f"findings.link{shape}", **words),
        facts={"segment": segment, "columns": [outcome], "answer": answer, "p_value": verdict.p_value}
        | {"share": float(hits[row] / sizes[row]), "share_otherwise": float(both[0][1] / both[1][1])},
        weight=float((verdict.gap or 0) * sizes[row] / sizes.sum()),
        chart=chart.model_copy(update={"y_style": "share"}),
        evidence=evidence.model_copy(update={"styles": {evidence.columns[1]: "share"}}),
        method=say("findings.link_method", language),
        recommendation=main.say("findings.link_advice", **words),
        rows=rows_query(segment_filters({**segment, outcome: answer})),
    )
