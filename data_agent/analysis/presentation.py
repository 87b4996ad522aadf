"""Tables and phrases that the statistical analyses share."""

from collections.abc import Mapping, Sequence
from typing import Any

from data_agent.core.results import Table
from data_agent.language import Language, say
from data_agent.language.formats import format_cell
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


def gap_notes(column: str, missing: int, language: Language) -> list[str]:
    return [say("statistics.gaps", language, column=column, count=f"{missing:,}")] if missing else []
