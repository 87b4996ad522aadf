"""A comparison of two periods as words, tables and waterfalls."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from data_agent.analysis.periods.contributions import (
    ORDERS,
    PeriodComparison,
    item_column,
    segment_of,
)
from data_agent.analysis.study.metric import (
    growth,
)
from data_agent.analysis.wording.phrases import spoken
from data_agent.analysis.wording.tables import table_of
from data_agent.core.chart import Chart, Series
from data_agent.core.results import Table
from data_agent.language import Language, join_words, say
from data_agent.language.text import capitalised
from data_agent.meaning.usage import entity_key
from data_agent.tables.output import label_of

_LISTED = 20
_DRAWN = 7


def period_words(comparison: PeriodComparison) -> dict[str, str]:
    return comparison.metric.between(comparison.then, comparison.before, comparison.now, comparison.after)


def _part_name(comparison: PeriodComparison, part: str) -> str:
    metric = comparison.metric
    card, order = metric.dataset.card, entity_key(metric.table, *ORDERS)
    one, many = next(((e.one, e.many) for e in card.entities if e.key == order), (card.row, card.rows))
    if part == "price" and not metric.is_takings:
        part = "per_unit"
    nouns = {"one": one.say(metric.language), "many": many.say(metric.language)}
    return metric.say(f"change.part_{part}", item=metric.called(item_column(metric.table) or ""), **nouns)


def parts_sentence(comparison: PeriodComparison, parts: dict[str, float]) -> str:
    metric = comparison.metric
    moving = sorted(
        (part for part in parts if abs(parts[part]) > 1e-9 * abs(comparison.before)),
        key=lambda p: -abs(parts[p]),
    )
    if len(moving) < 2 and "volume" not in moving:  # the same rows in each period, as in a monthly ledger
        return ""
    listed = [
        metric.say("change.part", part=_part_name(comparison, p), size=metric.signed(parts[p]))
        for p in moving
    ]
    return metric.say(
        "change.parts", total=metric.signed(comparison.change), parts=join_words(listed, metric.language)
    )


def _period_headings(comparison: PeriodComparison) -> list[tuple[str, str | None]]:
    words, style = period_words(comparison), comparison.metric.style
    return [(words["then"], style), (words["now"], style)]


def totals_table(comparison: PeriodComparison) -> Table:
    metric, language = comparison.metric, comparison.metric.language
    headings = [(say("change.measure", language), None), *_period_headings(comparison)]
    headings += [(say("change.change", language), metric.style), (say("trend.growth", language), "growth")]
    row = (metric.heading, comparison.before, comparison.after, comparison.change)
    return table_of(
        headings, [(*row, growth(comparison.before, comparison.after))], say("change.totals", language)
    )


def _folded(
    comparison: PeriodComparison, columns: Sequence[str], limit: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The segments that moved most, and the others."""
    table = comparison.by(columns)
    if len(table) <= limit + 1:
        return table, table.iloc[:0]
    kept = (table["contribution"].abs().rank(ascending=False, method="first") <= limit).to_numpy()
    return table[kept], table[~kept]


def contribution_table(comparison: PeriodComparison, columns: Sequence[str], limit: int = _LISTED) -> Table:
    metric, language = comparison.metric, comparison.metric.language
    shown, rest = _folded(comparison, columns, limit)
    adds_up = comparison.adds_up(pd.concat([shown, rest]))
    rows: list[list[Any]] = [
        [*(label_of(value, language) for value in segment_of(columns, key).values()), before, after, part]
        for key, before, after, part, _ in shown.itertuples()
    ]
    if len(rest) and adds_up:
        sides = [math.nan if comparison.is_mean else rest[side].sum() for side in ("before", "after")]
        rows.append([*[say("common.other", language)] * len(columns), *sides, rest["contribution"].sum()])
    for row in rows:
        before, after, part = row[-3:]
        row += [growth(before, after), part / comparison.change if adds_up and comparison.change else None]
    headings = [*((name, None) for name in columns), *_period_headings(comparison)]
    headings += [
        (say("change.contribution" if comparison.is_mean else "change.change", language), metric.style),
        (say("trend.growth", language), "growth"),
        (say("change.share", language), "share"),
    ]
    title = metric.say("change.by", columns=join_words(map(spoken, columns), language))
    return table_of(headings, rows, title, columns)


def parts_table(comparison: PeriodComparison, parts: dict[str, float]) -> Table:
    language = comparison.metric.language
    headings = [(say(f"change.{name}", language), None) for name in ("factor", "change")]
    rows = [
        (
            capitalised(_part_name(comparison, part)),
            size,
            size / comparison.change if comparison.change else None,
        )
        for part, size in parts.items()
    ]
    return table_of(
        [*headings, (say("change.share", language), "share")], rows, comparison.metric.say("change.made_of")
    )


def waterfall(comparison: PeriodComparison, title: str, steps: dict[str, float], by: Sequence[str]) -> Chart:
    words = period_words(comparison)
    bars = Series(
        x=[words["then"], *steps, words["now"]], y=[comparison.before, *steps.values(), comparison.after]
    )
    return comparison.metric.chart("waterfall", title, [bars], [comparison.metric.date, *by])


def parts_chart(comparison: PeriodComparison, parts: dict[str, float]) -> Chart:
    steps = {capitalised(_part_name(comparison, part)): size for part, size in parts.items()}
    largest = _part_name(comparison, max(parts, key=lambda part: abs(parts[part])))
    return waterfall(comparison, comparison.metric.say("change.parts_chart", part=largest), steps, [])


def segment_chart(comparison: PeriodComparison, columns: Sequence[str]) -> Chart:
    metric, language = comparison.metric, comparison.metric.language
    shown, rest = _folded(comparison, columns, _DRAWN)
    names = segment_labels(columns, shown.index, language)
    steps = dict(zip(names, shown["contribution"].tolist(), strict=True))
    title = metric.say(
        "change.chart", columns=join_words(map(spoken, columns), language), **period_words(comparison)
    )
    if not comparison.adds_up(pd.concat([shown, rest])):
        return metric.chart("bar", title, [Series(x=[*steps], y=[*steps.values()])], columns)
    if len(rest):
        other = say("common.other", language)
        steps[other] = steps.pop(other, 0) + float(rest["contribution"].sum())
    return waterfall(comparison, title, steps, columns)


def segment_labels(columns: Sequence[str], keys: pd.Index, language: Language) -> list[str]:
    return [" × ".join(label_of(v, language) for v in segment_of(columns, key).values()) for key in keys]
