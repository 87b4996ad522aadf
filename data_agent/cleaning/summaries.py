"""Cleaning as small tables: what changed, the reconciliation, the score and the gaps."""

from typing import Any

from data_agent.cleaning.clean import Cleaned
from data_agent.cleaning.ledger import Change
from data_agent.cleaning.log import change_log, log_length
from data_agent.cleaning.quality import Quality
from data_agent.cleaning.unit_totals import totals_by_unit
from data_agent.cleaning.wording import detail
from data_agent.core.results import Table
from data_agent.language import Language, say
from data_agent.tables.output import make_table

_LOG_LINES = 1_000


def _table(
    title: str, headings: list[str], rows: list[list[Any]], language: Language, **fields: Any
) -> Table:
    columns = [say(f"cleaning.heading_{heading}", language) for heading in headings]
    styles = {columns[-1]: "share"} if headings[-1] == "share" else {}
    return Table(
        title=say(f"cleaning.title_{title}", language), columns=columns, rows=rows, styles=styles, **fields
    )


def _action(change: Change, language: Language) -> str:
    return say(f"cleaning.action_{change.action}", language)


def changes_table(cleaned: Cleaned, language: Language) -> Table:
    rows = [
        [_action(change, language), change.column, change.count or None, detail(change, language) or None]
        for change in cleaned.changes
    ]
    return _table("changes", ["change", "column", "rows", "detail"], rows, language)


def reconciliation_table(cleaned: Cleaned, language: Language) -> Table:
    """The first line plus each change gives the last line. In mixed units, each unit has a line."""
    if cleaned.mixed:
        measure, by_unit = cleaned.mixed[0], totals_by_unit(cleaned, *cleaned.mixed)
        headings = ["as_read", "heading_moved", "as_cleaned"]
        return Table(
            title=say("cleaning.title_reconciliation", language),
            columns=[
                str(measure.unit_column),
                *(say(f"cleaning.{key}", language, measure=measure.name) for key in headings),
            ],
            rows=[[unit or None, *amounts] for unit, *amounts in by_unit.itertuples()],
            sources={str(measure.unit_column): str(measure.unit_column)},
        )
    account = cleaned.reconciliation
    steps: dict[str, list[float]] = {}
    for change in cleaned.changes:
        if change.rows_removed or change.moved:
            step = steps.setdefault(_action(change, language), [0, 0.0])
            step[0] -= change.rows_removed
            step[1] -= change.moved
    rows: list[list[Any]] = [
        [say("cleaning.as_read", language), cleaned.original.rows, account and account.raw_total],
        *([name, *step] for name, step in steps.items()),
        [say("cleaning.as_cleaned", language), cleaned.dataset.rows, account and account.clean_total],
    ]
    table = _table("reconciliation", ["step", "rows"], [row[:2] for row in rows], language)
    if account is None or account.measure.nature != "flow":
        return table
    total = say("cleaning.heading_total", language, measure=account.measure.name)
    return table.model_copy(update={"columns": [*table.columns, total], "rows": rows})


def score_table(quality: Quality, language: Language) -> Table:
    parts = {"complete": quality.complete, "unique": quality.unique, "consistent": quality.consistent}
    rows: list[list[Any]] = [
        [say(f"cleaning.check_{name}", language), share] for name, share in parts.items()
    ]
    return _table("score", ["check", "share"], rows, language)


def gaps_table(cleaned: Cleaned, quality: Quality, language: Language) -> Table:
    rows: list[list[Any]] = [
        [name, gaps, gaps / cleaned.dataset.rows] for name, gaps in quality.missing.items()
    ]
    return _table("gaps", ["column", "missing", "share"], rows, language)


def log_table(cleaned: Cleaned, language: Language, limit: int | None = _LOG_LINES) -> Table:
    log, length = change_log(cleaned, language, limit), log_length(cleaned)
    return make_table(
        log,
        title=say("cleaning.title_log", language),
        styles={log.columns[0]: "label"},
        row_level=True,
        total_rows=length if length > len(log) else None,
    )
