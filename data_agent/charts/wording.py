"""Titles and notes for charts."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import get_args

from data_agent.core.chart import Chart, ChartKind
from data_agent.language import Language, join_words, say
from data_agent.language.text import capitalised, distinct, shorten
from data_agent.meaning.card import Card
from data_agent.tables.query.spec import Group
from data_agent.tables.time.periods import Grain
from data_agent.tables.wording.describe import describe_group, describe_unit


def kind_name(kind: ChartKind, language: Language) -> str:
    return say(f"charts.kind_{kind}", language)


def split_title(title: str, columns: Sequence[str | None], language: Language) -> str:
    names = distinct(columns)
    if names:
        title = say("charts.split", language, title=title, groups=join_words(names, language))
    return capitalised(title)


def with_short_names(chart: Chart, card: Card, language: Language) -> Chart:
    """Its title calls columns what the card does. Two that the card calls alike keep their headers."""
    short = {name: column.short.say(language) for name, column in card.columns.items()}
    uses = Counter(short.values())
    drawn = [name for name in chart.columns if name in short]
    called = {
        written: short[name] if uses[short[name]] == 1 else name
        for name in drawn
        for written in (capitalised(name), name)
    }
    if not called:
        return chart
    headers = "|".join(map(re.escape, sorted(called, key=len, reverse=True)))
    title = re.sub(rf"(?a)(?<!\w)(?:{headers})(?!\w)", lambda found: called[found[0]], chart.title)
    return chart.model_copy(update={"title": capitalised(title)})


def plain_title(chart: Chart, language: Language) -> str:
    """What the axes show, for a chart whose own title is already the heading above it."""
    names = list(dict.fromkeys(series.name for series in chart.series if series.role == "data"))
    measure = chart.y_label or (names[0] if len(names) == 1 else "")
    if chart.kind == "scatter" and measure and chart.x_label:
        return capitalised(say("charts.against", language, x=chart.x_label, y=measure))
    if chart.kind == "histogram" and chart.x_label:
        return say("charts.distribution", language, column=chart.x_label)
    if measure and chart.x_style in get_args(Grain):
        grain = say(f"charts.grain_{chart.x_style}", language)
        return capitalised(say("charts.over_time", language, measure=measure, grain=grain))
    if measure and chart.x_label and chart.kind in ("bar", "box", "pie"):
        is_our_word = chart.x_label not in chart.columns and chart.x_label[1:].islower()
        groups = chart.x_label.lower() if is_our_word else chart.x_label
        return capitalised(say("charts.by", language, measure=measure, groups=groups))
    return capitalised(measure)


def grouped_title(measure: str, groups: Sequence[Group], language: Language) -> str:
    """Such as "Total revenue by region" or "Total revenue by month, by channel"."""
    if groups and groups[0].grain:
        if groups[0].first_month == 1:
            grain = say(f"charts.grain_{groups[0].grain}", language)
            title = say("charts.over_time", language, measure=measure, grain=grain)
        else:
            title = say("charts.by", language, measure=measure, groups=describe_unit(groups[0], language))
        return split_title(title, [describe_group(group, language) for group in groups[1:]], language)
    names = join_words((shorten(describe_group(group, language), 70) for group in groups), language)
    return capitalised(say("charts.by", language, measure=measure, groups=names) if groups else measure)
