"""The tables in which analyses give their results."""

from collections.abc import Mapping, Sequence
from typing import Any

from data_agent.core.results import Table
from data_agent.language import Language, say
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


def table_of(
    headings: Sequence[tuple[str, str | None]],
    rows: Sequence[Sequence[Any]],
    title: str = "",
    by: Sequence[str] = (),
) -> Table:
    """`headings` pairs each name with its style. `by` names the columns whose own labels are shown."""
    names: list[str] = []
    for name, _ in headings:
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return Table(
        columns=names,
        rows=[plain(list(row)) for row in rows],
        title=title,
        styles={name: style for name, (_, style) in zip(names, headings, strict=True) if style},
        sources=dict(zip(names, by, strict=False)),
    )
