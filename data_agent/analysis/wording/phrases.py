"""Columns, segments and periods as they read in a sentence."""

import re
from typing import Any

import pandas as pd

from data_agent.language import Language, say, vocabulary
from data_agent.language.formats import format_period
from data_agent.language.text import without_break_tags
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import label_of
from data_agent.tables.time.dates import floor
from data_agent.tables.time.spans import TimeSpan
from data_agent.tables.wording.describe import describe_part


def spoken(column: str) -> str:
    """A header as it reads in a sentence. One that is itself a sentence is quoted, and cut short."""
    words = " ".join(without_break_tags(column).replace("_", " ").split()).strip(" ;:") or column
    name, _, unit = words.rpartition(" ")
    if name and unit.casefold() in vocabulary("findings")["units"]:
        words = f"{name.removesuffix(' in')} ({unit})"
    elif name and unit.casefold() in vocabulary("columns")["values"]["currencies"]:
        words = f"{name.removesuffix(' in')} ({unit.upper()})"
    if len(words) <= 40 and not words.endswith(("?", "？")):
        return words
    return f"“{words}”" if len(words) <= 80 else f"“{words[:36].rstrip()} … {words[-36:].lstrip()}”"


def short_name(dataset: Dataset, column: str, language: Language) -> str:
    """What the table's card calls a column. A question that has no short name is quoted as it was put."""
    known = dataset.card.columns.get(column)
    short = known.short.say(language) if known else column
    question = re.match(r"[^?？]+[?？](?!\s*\[)", column)
    return spoken(question[0] if question and len(short.split()) > 3 else short)


def as_answer(dataset: Dataset, column: str, value: Any) -> Any:
    """A flag's 1 or 0 as the yes or no that it stands for."""
    is_flag = column in dataset.names and dataset.column(column).meaning == "flag"
    return bool(value) if is_flag and value in (0, 1) else value


def label_name(column: str, value: Any, language: Language) -> str:
    """A label that says little by itself comes with its column."""
    name = label_of(value, language)
    letters = sum(map(str.isalpha, name))
    telling = isinstance(value, str) and (not name.isascii() or letters > (0 if len(name) > 5 else 2))
    if telling and name.casefold() not in vocabulary("findings")["vague_labels"]:
        return name
    return say("metric.labelled", language, column=column, value=name)


def span_name(span: TimeSpan, language: Language) -> str:
    """As short as is exact: "2024", "Q3 2024", "Jan–Aug 2024", "1–7 Dec 2024"."""
    if not span.whole_days and span.start.date() == span.end.date():
        return f"{format_period(span.start, 'minute', language)}–{span.end:%H:%M}"
    if span.unit or not span.whole_days:
        return span.describe(language)
    first, last = span.start, span.end - pd.Timedelta(days=1)
    ends = {"first": first, "last": last}
    names = {f"{end}_month": describe_part("month", time.month, language) for end, time in ends.items()}
    if all(floor(end, "year") == end for end in (span.start, span.end)):
        shape = "years"
    elif first.day == span.end.day == 1:
        shape = "months"
    else:
        shape = "month_days" if floor(first, "month") == floor(last, "month") else "days"
    if shape != "years" and first.year != last.year:
        shape += "_across"
    return say(f"metric.span_{shape}", language, **ends, **names)


def gap_notes(column: str, missing: int, language: Language) -> list[str]:
    return [say("statistics.gaps", language, column=column, count=f"{missing:,}")] if missing else []
