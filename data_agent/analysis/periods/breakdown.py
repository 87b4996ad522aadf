"""A comparison of two periods or two groups as words, tables and waterfalls."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from data_agent.analysis.periods.contributions import (
    ORDERS,
    Driver,
    TwoSides,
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
from data_agent.language.formats import format_share
from data_agent.language.text import capitalised
from data_agent.meaning.usage import entity_key
from data_agent.tables.output import label_of

_LISTED = 20
_DRAWN = 7
_SWAMPED = 4  # a part this many times the net change shows only that larger moves cancel out


def stands_out(comparison: TwoSides[Any], driver: Driver) -> bool:
    return driver.contribution * driver.excess > 0 and abs(driver.excess) >= 0.25 * abs(comparison.change)


def where_sentence(comparison: TwoSides[Any], driver: Driver | None) -> str:
    if driver is None:
        return ""
    metric, language = comparison.metric, comparison.metric.language
    if stands_out(comparison, driver):
        share = driver.contribution / comparison.change if comparison.change else -1
        key = "against" if share < 0 else "more_than_all" if share > 1 + 1e-9 else "driver"
        if abs(share) > _SWAMPED or not comparison.change:
            key = "offsetting"
        return comparison.say(
            key,
            segment=metric.segment_name(driver.segment),
            contribution=metric.signed(driver.contribution),
            share=format_share(share),
            **metric.pair(driver.before, driver.after),
        )
    column = comparison.columns[0]
    table = comparison.by([column])
    largest = comparison.say(
        "largest",
        segment=metric.segment_name(segment_of([column], table.index[0])),
        contribution=metric.signed(table["contribution"].iloc[0]),
    )
    *others, last = map(metric.called, comparison.columns[:3])
    listed = say("common.list_comma", language).join(others)
    columns = say("change.either", language, first=listed, last=last) if others else last
    return comparison.say("spread", columns=columns, largest=largest) if comparison.change else ""


def _part_name(comparison: TwoSides[Any], part: str) -> str:
    metric = comparison.metric
    card, order = metric.dataset.card, entity_key(metric.table, *ORDERS)
    one, many = next(((e.one, e.many) for e in card.entities if e.key == order), (card.row, card.rows))
    if part == "price" and not metric.is_takings:
        part = "per_unit"
    nouns = {"one": one.say(metric.language), "many": many.say(metric.language)}
    return metric.say(f"change.part_{part}", item=metric.called(item_column(metric.table) or ""), **nouns)


def parts_sentence(comparison: TwoSides[Any], parts: dict[str, float]) -> str:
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
    return comparison.say(
        "parts", total=metric.signed(comparison.change), parts=join_words(listed, metric.language)
    )


def _side_headings(comparison: TwoSides[Any]) -> list[tuple[str, str | None]]:
    words, style = comparison.words, comparison.metric.style
    return [(words["then"], style), (words["now"], style)]


def totals_table(comparison: TwoSides[Any]) -> Table:
    metric, language = comparison.metric, comparison.metric.language
    headings = [(say("change.measure", language), None), *_side_headings(comparison)]
    headings += [(comparison.say("change"), metric.style), (comparison.say("growth"), "growth")]
    row = (metric.heading, comparison.before, comparison.after, comparison.change)
    return table_of(headings, [(*row, growth(comparison.before, comparison.after))], comparison.say("totals"))


def _folded(
    comparison: TwoSides[Any], columns: Sequence[str], limit: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The segments that moved most, and the others."""
    table = comparison.by(columns)
    if len(table) <= limit + 1:
        return table, table.iloc[:0]
    kept = (table["contribution"].abs().rank(ascending=False, method="first") <= limit).to_numpy()
    return table[kept], table[~kept]


def contribution_table(comparison: TwoSides[Any], columns: Sequence[str], limit: int = _LISTED) -> Table:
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
    headings = [*((name, None) for name in columns), *_side_headings(comparison)]
    headings += [
        (comparison.say("contribution" if comparison.is_mean else "change"), metric.style),
        (comparison.say("growth"), "growth"),
        (comparison.say("share"), "share"),
    ]
    title = comparison.say("by", columns=join_words(map(spoken, columns), language))
    return table_of(headings, rows, title, columns)


def parts_table(comparison: TwoSides[Any], parts: dict[str, float]) -> Table:
    language = comparison.metric.language
    headings = [(say("change.factor", language), None), (comparison.say("change"), None)]
    rows = [
        (
            capitalised(_part_name(comparison, part)),
            size,
            size / comparison.change if comparison.change else None,
        )
        for part, size in parts.items()
    ]
    return table_of([*headings, (comparison.say("share"), "share")], rows, comparison.say("made_of"))


def waterfall(comparison: TwoSides[Any], title: str, steps: dict[str, float], by: Sequence[str]) -> Chart:
    words = comparison.words
    bars = Series(
        x=[words["then"], *steps, words["now"]], y=[comparison.before, *steps.values(), comparison.after]
    )
    return comparison.metric.chart("waterfall", title, [bars], [comparison.test(comparison.now).column, *by])


def parts_chart(comparison: TwoSides[Any], parts: dict[str, float]) -> Chart:
    steps = {capitalised(_part_name(comparison, part)): size for part, size in parts.items()}
    largest = _part_name(comparison, max(parts, key=lambda part: abs(parts[part])))
    return waterfall(comparison, comparison.say("parts_chart", part=largest), steps, [])


def segment_chart(comparison: TwoSides[Any], columns: Sequence[str]) -> Chart:
    metric, language = comparison.metric, comparison.metric.language
    shown, rest = _folded(comparison, columns, _DRAWN)
    names = segment_labels(columns, shown.index, language)
    steps = dict(zip(names, shown["contribution"].tolist(), strict=True))
    title = comparison.say("chart", columns=join_words(map(spoken, columns), language), **comparison.words)
    if not comparison.adds_up(pd.concat([shown, rest])):
        return metric.chart("bar", title, [Series(x=[*steps], y=[*steps.values()])], columns)
    if len(rest):
        other = say("common.other", language)
        steps[other] = steps.pop(other, 0) + float(rest["contribution"].sum())
    return waterfall(comparison, title, steps, columns)


def segment_labels(columns: Sequence[str], keys: pd.Index, language: Language) -> list[str]:
    return [" × ".join(label_of(v, language) for v in segment_of(columns, key).values()) for key in keys]


def evidence(
    comparison: TwoSides[Any], lead: Sequence[str], parts: dict[str, float], title: str, parts_first: bool
) -> tuple[list[Table], list[Chart]]:
    """By the `lead` columns first, unless the parts were asked for."""
    groupings = list(dict.fromkeys(filter(None, [tuple(lead), *((name,) for name in comparison.columns)])))
    tables = [contribution_table(comparison, columns) for columns in groupings]
    charts = [segment_chart(comparison, lead)] if lead else []
    if parts:
        at = 0 if parts_first else len(tables)
        tables.insert(at, parts_table(comparison, parts))
        charts.insert(at, parts_chart(comparison, parts))
    whole = {comparison.say("change"): comparison.change}
    return [*tables, totals_table(comparison)], charts or [waterfall(comparison, title, whole, [])]
