"""A comparison of groups as sentences, tables and a chart."""

import math
from dataclasses import dataclass
from typing import Any

from data_agent.analysis.stats.comparisons import GroupComparison
from data_agent.analysis.stats.significance import ALPHA, GroupSummary, t_margin, wilson_interval
from data_agent.analysis.wording.tables import result_table
from data_agent.core.chart import Chart, Series
from data_agent.core.results import Table
from data_agent.language import Language, join_sentences, say
from data_agent.language.formats import format_cell, format_number, format_p_value
from data_agent.language.text import capitalised
from data_agent.tables.output import label_of

# Cohen's conventions: where small, medium and large begin.
_SIZES = {
    **dict.fromkeys(("cohen_d", "cohen_h"), (0.2, 0.5, 0.8)),
    **dict.fromkeys(("eta_squared", "epsilon_squared"), (0.01, 0.06, 0.14)),
    **dict.fromkeys(("cramers_v", "cohen_w", "rank_biserial"), (0.1, 0.3, 0.5)),
}
_SHOWN = 20


@dataclass(frozen=True)
class Subject:
    column: str | None  # None where rows are counted
    by: str  # empty where `column` is compared with `other`
    words: str  # "average rating"
    style: str | None = None
    other: str | None = None

    def title(self, language: Language) -> str:
        key = "difference.title" if self.by else "difference.title_paired"
        return _opening(
            say(key, language, what=self.words, by=self.by, first=self.column, second=self.other), language
        )


def describe(
    comparison: GroupComparison, subject: Subject, language: Language, *, brief: bool = False
) -> str:
    verdict, groups = comparison.verdict, comparison.groups
    real = bool(verdict.p_value < ALPHA)
    size = ("negligible", "small", "medium", "large")[
        sum(abs(verdict.effect) >= at for at in _SIZES[verdict.effect_name])
    ]
    high, low = groups[0], groups[-1]
    values = _distinctly([comparison.value(high), comparison.value(low)], subject.style, language)
    words = {
        "what": subject.words,
        "by": subject.by,
        "groups": len(groups),
        "high": label_of(high.label, language),
        "low": label_of(low.label, language),
        "high_value": values[0],
        "low_value": values[1],
        "high_count": f"{high.count:,}",
        "low_count": f"{low.count:,}",
    }
    key = "mix" if comparison.counts is not None else "two" if len(groups) == 2 else "many"
    sized = "_sized" if comparison.centre != "count" and not brief else ""
    parts = [_opening(say(f"difference.{key}{sized}", language, **words), language)]
    if brief:
        return join_sentences(
            [*parts, say("difference.beyond_chance", language, p=format_p_value(verdict.p_value)) * real],
            language,
        )
    if verdict.gap is not None and verdict.interval:
        gap, first, last = (
            _gap(float(value), subject.style, language) for value in (verdict.gap, *verdict.interval)
        )
        interval = say("statistics.interval", language, low=first, high=last)
        key = "gap" if comparison.centre != "median" else "shift"
        parts.append(say(f"difference.{key}", language, gap=gap, interval=interval))
    evidence = say(
        "difference.evidence",
        language,
        test=say(f"difference.{verdict.test}", language),
        p=format_p_value(verdict.p_value),
        effect=say(f"difference.{verdict.effect_name}", language),
        value=format_number(float(verdict.effect)) if math.isfinite(verdict.effect) else "∞",
    )
    lead = say(f"difference.real_{size}" if real else "difference.chance", language)
    unsure = say("difference.too_few", language) if not real and size in ("medium", "large") else ""
    return join_sentences([lead, *parts, evidence, unsure], language)


def _opening(text: str, language: Language) -> str:
    return capitalised(text) if language == "en" else text


def _distinctly(values: list[float], style: str | None, language: Language) -> list[str]:
    """With more decimals where rounding would make unequal values look the same."""
    shown = [format_cell(float(value), style, language) for value in values]
    for decimals in range(2, 10):
        if shown[0] != shown[1] or values[0] == values[1]:
            break
        shown = [f"{value:,.{decimals}{'%' if style else 'f'}}" for value in values]
    return shown


def _gap(value: float, style: str | None, language: Language) -> str:
    return (
        say("common.points", language, size=format_number(round(100 * value, 2)))
        if style
        else format_number(value)
    )


def _interval(comparison: GroupComparison, group: GroupSummary) -> dict[str, float]:
    if comparison.centre == "share":
        worth = group.count / comparison.design_of(group).widening ** 2
        return dict(zip(("low", "high"), wilson_interval(group.mean * worth, worth), strict=True))
    if comparison.centre == "mean":
        margin = t_margin((group.variance / group.count) ** 0.5, group.count - 1)
        margin *= comparison.design_of(group).widening
        return {"low": group.mean - margin, "high": group.mean + margin}
    return {}


def _largest(groups: list[GroupSummary]) -> list[GroupSummary]:
    """The highest and lowest, which the text names, and the largest of the rest."""
    kept = [groups[0], groups[-1], *sorted(groups[1:-1], key=lambda group: -group.count)[: _SHOWN - 2]]
    return [group for group in groups if group in kept]


def group_table(comparison: GroupComparison, subject: Subject, language: Language) -> Table:
    rows = [
        {
            "group": label_of(group.label, language),
            "count": group.count,
            comparison.centre: comparison.value(group),
        }
        | _interval(comparison, group)
        for group in _largest(comparison.groups)
    ]
    table = result_table(
        rows,
        language,
        title=subject.title(language),
        styles=dict.fromkeys(("mean", "median", "low", "high"), subject.style),
        sources={"group": subject.by} if subject.by else {},
    )
    return table.model_copy(
        update={"total_rows": len(comparison.groups) if len(comparison.groups) > _SHOWN else None}
    )


def verdict_table(comparison: GroupComparison, subject: Subject, language: Language) -> Table:
    verdict, groups = comparison.verdict, comparison.groups
    row: dict[str, Any]
    if len(groups) == 2 and comparison.counts is None:
        row = {"group": label_of(groups[0].label, language), "value": comparison.value(groups[0])}
        row |= {
            "other_group": label_of(groups[1].label, language),
            "other_value": comparison.value(groups[1]),
        }
    else:
        row = {"groups": len(groups), "count": sum(group.count for group in groups)}
    if verdict.interval:
        row |= {"gap": verdict.gap, "low": verdict.interval[0], "high": verdict.interval[1]}
    else:
        row |= {"test": say(f"difference.{verdict.test}", language), "statistic": verdict.statistic}
    row |= {
        "effect": verdict.effect,
        "p_value": verdict.p_value,
        "significant": bool(verdict.p_value < ALPHA),
    }
    styles = dict.fromkeys(("value", "other_value", "gap", "low", "high"), subject.style)
    sources = dict.fromkeys(("group", "other_group"), subject.by) if subject.by else {}
    return result_table([row], language, styles=styles, sources=sources)


def group_chart(comparison: GroupComparison, subject: Subject, language: Language) -> Chart:
    shown = _largest(comparison.groups)
    series = Series(
        x=[label_of(group.label, language) for group in shown], y=[comparison.value(group) for group in shown]
    )
    cut = say("statistics.largest_groups", language, shown=len(shown), count=f"{len(comparison.groups):,}")
    return Chart(
        kind="bar",
        title=subject.title(language),
        series=[series],
        columns=list(filter(None, (subject.by, subject.column, subject.other))),
        aggregate="mean" if comparison.centre == "share" else comparison.centre,
        x_label=subject.by,
        y_label=subject.words,
        y_style=subject.style,
        note=cut if len(shown) < len(comparison.groups) else "",
    )
