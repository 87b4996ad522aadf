"""How strongly columns go together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.stats.significance import ALPHA, Z_95, anova, chi_square, correlation_p_value, holm
from data_agent.analysis.study.groups import cross_table, for_each_group, splits, summarize_groups
from data_agent.analysis.study.subjects import (
    MOST_LABELS,
    ROW_LIMIT,
    chosen_method,
    is_quantity,
    named_columns,
    numeric_columns,
    read_rows,
    sample_notes,
)
from data_agent.analysis.wording.tables import result_table
from data_agent.charts.spread import box, scatter
from data_agent.core.chart import Chart, Series
from data_agent.core.errors import DataAgentError
from data_agent.core.results import Finding, Outcome
from data_agent.language import Language, join_words, say
from data_agent.language.formats import format_p_value
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.profile import labels
from data_agent.tables.roles import ranked_measures, segments

METHODS = ("pearson", "spearman", "kendall", "cramers_v")
_UNSIGNED = ("cramers_v", "eta")
_STRENGTHS = ((0.9, "very_strong"), (0.7, "strong"), (0.4, "moderate"), (0.1, "weak"), (0, "negligible"))
_LEAST = 4
_MOST_VALUES = 20_000_000  # held at once, so a wide table is sampled sooner
_LISTED = 10
_TOLD = 3


@dataclass(frozen=True)
class Association:
    first: str
    second: str
    method: str  # one of METHODS, or "eta" for a number against labels
    coefficient: float
    p_value: float  # not corrected for the number of pairs
    count: int


def associations(
    dataset: Dataset, columns: Sequence[str], method: str = "pearson", limit: int = 50_000
) -> list[Association]:
    """Every pair of these numeric columns that varies, strongest first, on at most `limit` rows."""
    rows = read_rows(dataset, columns, limit)
    pairs = list(combinations(rows.columns, 2))
    present = rows.notna().to_numpy(np.float32)
    counts = pd.DataFrame(present.T @ present, rows.columns, rows.columns).astype(int)
    if method == "kendall":
        found = [_kendall(rows[list(pair)].dropna()) for pair in pairs]
    else:
        matrix = (
            (rows - rows.mean()).corr(method="spearman" if method == "spearman" else "pearson").clip(-1, 1)
        )
        found = [
            Association(*pair, method, r, correlation_p_value(r, count), count)
            for pair in pairs
            if (count := int(counts.loc[pair])) >= _LEAST and math.isfinite(r := float(matrix.loc[pair]))
        ]
    return sorted(filter(None, found), key=lambda link: -abs(link.coefficient))


def _kendall(pair: pd.DataFrame) -> Association | None:
    from scipy import stats

    if len(pair) < _LEAST or pair.nunique().min() < 2:
        return None
    first, second = pair.columns
    tau, p_value = stats.kendalltau(pair[first], pair[second])
    return Association(first, second, "kendall", float(tau), float(p_value), len(pair))


def _with_labels(dataset: Dataset, first: str, second: str, numbers: Sequence[str]) -> Association | None:
    """A pair in which one or both hold labels. Exact at any size."""
    first, second = sorted((first, second), key=lambda name: name not in numbers)
    if first in numbers:
        groups = summarize_groups(dataset, first, second)
        if len(groups) < 2:
            return None
        test = anova(groups)
        return Association(first, second, "eta", test.effect**0.5, test.p_value, sum(g.count for g in groups))
    counts = cross_table(dataset, first, second).to_numpy()
    if min(counts.shape) < 2:
        return None
    test = chi_square(counts)
    return Association(first, second, "cramers_v", test.effect, test.p_value, int(counts.sum()))


def run(dataset: Dataset, request: AnalysisRequest, language: Language) -> Outcome:
    method = chosen_method(request, METHODS) or "pearson"
    named = named_columns(request)
    names = named
    if len(named) < 2:
        by_labels = method == "cramers_v" or len({*named, *(c.name for c in ranked_measures(dataset))}) < 2
        usual = [c.name for c in segments(dataset)[:_LISTED]] if by_labels else numeric_columns(dataset, [])
        usual += [c.name for c in ranked_measures(dataset)] if by_labels and method != "cramers_v" else []
        names = [name for name in dict.fromkeys(named + usual) if name not in request.by]
    if len(names) < 2:
        raise DataAgentError("correlation.needs_two", table=dataset.name)
    numbers = [name for name in names if method != "cramers_v" and is_quantity(dataset, name)]
    for name in names:
        if name not in numbers and len(labels(dataset, name)) > MOST_LABELS:
            raise DataAgentError("statistics.too_many_labels", column=name, limit=MOST_LABELS)
    focus = request.target or (named[0] if len(named) == 1 else None)
    study = partial(_study, names=names, numbers=numbers, focus=focus, method=method, language=language)
    return for_each_group(dataset, splits(dataset, request.by, numbers), language, study)


def _study(
    dataset: Dataset, names: list[str], numbers: list[str], focus: str | None, method: str, language: Language
) -> Outcome:
    limit = min(ROW_LIMIT, _MOST_VALUES // max(len(numbers), 1))
    found = associations(dataset, numbers, method, limit) if len(numbers) > 1 else []
    mixed = [
        pair for pair in combinations(names, 2) if not set(pair) <= set(numbers) and focus in (None, *pair)
    ]
    found += filter(None, (_with_labels(dataset, *pair, numbers) for pair in mixed))
    links = sorted(
        (a for a in found if focus in (None, a.first, a.second)), key=lambda a: -abs(a.coefficient)
    )
    if not links:
        raise DataAgentError("correlation.no_pairs", columns=", ".join(names), least=_LEAST)

    adjusted = holm([link.p_value for link in links])
    rows = [
        {
            "column": link.first,
            "other_column": link.second,
            "method": say(f"correlation.{link.method}", language),
        }
        | {"coefficient": link.coefficient, "p_value": link.p_value, "count": link.count}
        for link in links
    ]
    real = [link for link, p_value in zip(links, adjusted, strict=True) if p_value < ALPHA]
    findings = [association_finding(dataset, link, language, charted=False) for link in real[:_TOLD]]
    answer = "\n".join(finding.text for finding in findings)
    notes = sample_notes(dataset, language, limit=limit) if len(numbers) > 1 else []
    if not real:
        key = "unclear" if len(links) == 1 else "none_clear"
        answer = say(f"correlation.{key}", language, pairs=len(links), **_words(links[0], language))
    if len(links) == 1 and links[0].method == "pearson":
        (ranked,) = associations(dataset, [links[0].first, links[0].second], "spearman", limit)
        if abs(ranked.coefficient - links[0].coefficient) > 0.2 and ranked.count >= 20:
            notes.append(say("correlation.ranks_differ", language, value=f"{ranked.coefficient:.2f}"))
    if len(links) > _LISTED:
        notes.append(say("correlation.strongest", language, shown=_LISTED, count=len(links)))

    what = say("correlation.what", language, columns=join_words([focus] if focus else names, language))
    charts = [_heatmap(names, found, language)] if len(links) > 1 and not focus else []
    return Outcome(
        summary=what,
        understood_as=what,
        answer=answer,
        table=result_table(rows[:_LISTED], language),
        charts=[*charts, _pair_chart(dataset, links[0], language)],
        findings=findings,
        notes=notes,
        methods=[
            say(
                "correlation.method",
                language,
                methods=join_words(dict.fromkeys(str(row["method"]) for row in rows), language),
            )
        ],
        limits=[say("correlation.not_cause", language)],
        facts={"coefficient": links[0].coefficient, "p_value": links[0].p_value, "significant": bool(real)},
    )


def _words(link: Association, language: Language) -> dict[str, str]:
    decimals = 2 if 0.01 <= abs(link.coefficient) <= 0.99 else 3
    figures = [f"{say(f'correlation.{link.method}', language)} = {link.coefficient:.{decimals}f}"]
    if link.method == "pearson" and abs(link.coefficient) < 0.99:
        centre, margin = math.atanh(link.coefficient), Z_95 / math.sqrt(link.count - 3)
        low, high = (f"{math.tanh(centre + side * margin):.2f}" for side in (-1, 1))
        figures.append(say("statistics.interval", language, low=low, high=high))
    figures += [format_p_value(link.p_value), f"n = {link.count:,}"]
    return {
        "first": link.first,
        "second": link.second,
        "figures": say("common.comma", language).join(figures),
    }


def association_finding(
    dataset: Dataset, link: Association, language: Language, *, charted: bool = True
) -> Finding:
    """For a link already judged to be beyond chance."""
    strength = next(name for least, name in _STRENGTHS if abs(link.coefficient) >= least)
    way = "linked" if link.method in _UNSIGNED else "together" if link.coefficient > 0 else "opposite"
    key = "negligible" if strength == "negligible" else way
    adverb = "" if strength == "negligible" else say(f"correlation.{strength}", language)
    return Finding(
        kind="correlation",
        text=say(f"correlation.{key}", language, strength=adverb, **_words(link, language)),
        title=say("correlation.title", language, first=link.first, second=link.second),
        facts={"columns": [link.first, link.second], "method": link.method, "count": link.count}
        | {"coefficient": link.coefficient, "p_value": link.p_value},
        chart=_pair_chart(dataset, link, language) if charted else None,
        method=say("correlation.method", language, methods=say(f"correlation.{link.method}", language)),
    )


def _pair_chart(dataset: Dataset, link: Association, language: Language) -> Chart:
    if link.method == "cramers_v":
        return cross_chart(cross_table(dataset, link.first, link.second), language)
    first, second = sorted((link.first, link.second), key=lambda name: dataset.column(name).type == "boolean")
    if dataset.column(first).type == "boolean":
        return cross_chart(cross_table(dataset, first, second), language)
    if link.method == "eta" or dataset.column(second).type == "boolean":
        return box(dataset, first, language, second)
    return scatter(dataset, first, second, language)


def cross_chart(counts: pd.DataFrame, language: Language) -> Chart:
    """Each row's mix of the columns' labels, for the commonest of both."""
    shares = counts.div(counts.sum(axis=1), axis=0)
    shown = shares.loc[counts.sum(axis=1).nlargest(15).index, counts.sum().nlargest(15).index]
    side, top = str(counts.index.name), str(counts.columns.name)
    names = [label_of(plain(value), language) for value in shown.columns]
    return Chart(
        kind="heatmap",
        title=say("correlation.mix", language, first=side, second=top),
        series=[
            Series(name=label_of(plain(label), language), x=[*names], y=row.tolist())
            for label, row in shown.iterrows()
        ],
        columns=[side, top],
        aggregate="count",
        x_label=top,
        y_label=side,
        y_style="share",
        note=say("correlation.commonest", language) if shown.shape != counts.shape else "",
    )


def _heatmap(names: list[str], links: list[Association], language: Language) -> Chart:
    cells = {frozenset((link.first, link.second)): link.coefficient for link in links}
    shown = [name for name in names if any(name in pair for pair in cells)]
    series = [
        Series(
            name=row,
            x=[*shown],
            y=[1.0 if row == name else cells.get(frozenset((row, name))) for name in shown],
        )
        for row in shown
    ]
    return Chart(kind="heatmap", title=say("correlation.heatmap", language), series=series, columns=shown)
