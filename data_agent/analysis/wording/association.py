"""Associations as findings and charts."""

import math

import pandas as pd

from data_agent.analysis.stats.association import (
    Association,
)
from data_agent.analysis.stats.significance import Z_95
from data_agent.analysis.study.groups import cross_table
from data_agent.analysis.study.rows_behind import rows_query
from data_agent.charts.spread import box, scatter
from data_agent.core.chart import Chart, Series
from data_agent.core.results import Finding
from data_agent.language import Language, say
from data_agent.language.formats import format_p_value
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of, plain
from data_agent.tables.query.spec import has_value

_UNSIGNED = ("cramers_v", "eta")
_STRENGTHS = ((0.9, "very_strong"), (0.7, "strong"), (0.4, "moderate"), (0.1, "weak"), (0, "negligible"))


def association_words(link: Association, language: Language) -> dict[str, str]:
    decimals = 2 if 0.01 <= abs(link.coefficient) <= 0.99 else 3
    figures = [f"{say(f'correlation.{link.method}', language)} = {link.coefficient:.{decimals}f}"]
    if link.method == "pearson" and abs(link.coefficient) < 0.99:
        centre, margin = math.atanh(link.coefficient), Z_95 / math.sqrt(link.count - 3)
        margin *= link.design.widening
        ends = [math.tanh(centre + side * margin) for side in (-1, 1)]
        places = next((n for n in (2, 3) if round(ends[0], n) != round(ends[1], n)), 4)
        low, high = (f"{end:.{places}f}" for end in ends)
        figures += [say("statistics.interval", language, low=low, high=high)] * (low != high)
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
        text=say(f"correlation.{key}", language, strength=adverb, **association_words(link, language)),
        title=say("correlation.title", language, first=link.first, second=link.second),
        facts={"columns": [link.first, link.second], "method": link.method, "count": link.count}
        | {"coefficient": link.coefficient, "p_value": link.p_value},
        chart=pair_chart(dataset, link, language) if charted else None,
        method=say("correlation.method", language, methods=say(f"correlation.{link.method}", language)),
        rows=rows_query([has_value(name) for name in (link.first, link.second)]),
    )


def pair_chart(dataset: Dataset, link: Association, language: Language) -> Chart:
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


def association_heatmap(names: list[str], links: list[Association], language: Language) -> Chart:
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
