"""Titles and notes for charts."""

from collections.abc import Sequence

from data_agent.core.chart import ChartKind
from data_agent.language import Language, join_words, say
from data_agent.tables.describe import describe_group
from data_agent.tables.query import Group


def kind_name(kind: ChartKind, language: Language) -> str:
    return say(f"charts.kind_{kind}", language)


def capitalized(text: str) -> str:
    """A capital first letter, unless the text begins with a name such as "iPhone" or "unit_price"."""
    word = text.partition(" ")[0]
    return text[0].upper() + text[1:] if word.isascii() and word.isalpha() and word.islower() else text


def sentences(parts: Sequence[str], language: Language) -> str:
    return ("" if language == "zh" else " ").join(dict.fromkeys(filter(None, parts)))


def split_title(title: str, columns: Sequence[str | None], language: Language) -> str:
    names = list(dict.fromkeys(filter(None, columns)))
    if names:
        title = say("charts.split", language, title=title, groups=join_words(names, language))
    return capitalized(title)


def grouped_title(measure: str, groups: Sequence[Group], language: Language) -> str:
    """Such as "Total revenue by region" or "Total revenue by month, by channel"."""
    if groups and groups[0].grain:
        grain = say(f"charts.grain_{groups[0].grain}", language)
        title = say("charts.over_time", language, measure=measure, grain=grain)
        return split_title(title, [describe_group(group, language) for group in groups[1:]], language)
    names = join_words((describe_group(group, language) for group in groups), language)
    return capitalized(say("charts.by", language, measure=measure, groups=names) if groups else measure)
