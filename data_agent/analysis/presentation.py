"""Tables and phrases that the statistical analyses share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from data_agent.analysis.series import TimeSeries
from data_agent.analysis.subjects import error_rows
from data_agent.core.results import Table
from data_agent.language import Language, say
from data_agent.language.formats import format_cell
from data_agent.tables.dataset import Dataset
from data_agent.tables.describe import describe_filters, describe_measure
from data_agent.tables.output import plain

_STYLES = {"p_value": "p_value", "adjusted_p": "p_value", "share": "share", "change": "growth"}


def heading(key: str, language: Language) -> str:
    return say(f"headings.{key}", language)


def result_table(
    rows: Sequence[Mapping[str, Any]],
    language: Language,
    *,
    title: str = "",
    styles: Mapping[str, str | None] | None = None,
    sources: Mapping[str, str] | None = None,
) -> Table:
    """Each row's keys are entries in messages/headings.toml."""
    names = {key: heading(key, language) for row in rows for key in row}
    wanted = {**_STYLES, **(styles or {})}
    return Table(
        columns=list(names.values()),
        rows=[[plain(row.get(key)) for key in names] for row in rows],
        title=title,
        styles={names[key]: style for key, style in wanted.items() if style and key in names},
        sources={names[key]: column for key, column in (sources or {}).items() if key in names},
    )


def p_text(p_value: float) -> str:
    """As it reads in a sentence: p = 0.032, or p < 0.001."""
    return "p < 0.001" if p_value < 0.001 else f"p = {format_cell(p_value, 'p_value', 'en')}"


def paragraph(sentences: Iterable[str], language: Language) -> str:
    return ("" if language == "zh" else " ").join(filter(None, sentences))


def gap_notes(column: str, missing: int, language: Language) -> list[str]:
    return [say("statistics.gaps", language, column=column, count=f"{missing:,}")] if missing else []


def upper_first(text: str) -> str:
    """For a sentence or title that opens with our own words; a column's name keeps its spelling."""
    return text[:1].upper() + text[1:]


def series_words(dataset: Dataset, series: TimeSeries, language: Language) -> str:
    if not series.is_rate:
        return describe_measure(series.measure, language)
    if series.measure.where == error_rows(dataset):
        return say("statistics.error_rate", language)
    return say("statistics.rate", language, rows=describe_filters(dataset, series.measure.where, language))


def series_style(dataset: Dataset, series: TimeSeries) -> str | None:
    column, counted = series.measure.column, series.measure.function in ("count", "distinct")
    return (
        "share" if series.is_rate or (column and not counted and dataset.column(column).unit == "%") else None
    )
