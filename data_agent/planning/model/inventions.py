"""Refuse a call that holds rows, filters or numbers which the model made up."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan
from data_agent.language.date_names import may_be_a_year
from data_agent.planning.model.arguments import entries
from data_agent.planning.model.dialogue import Dialogue
from data_agent.planning.model.grounding.numbers import multiples_in, numbers_in
from data_agent.planning.model.privacy.masking import PLACEHOLDER
from data_agent.tables.dataset import Dataset
from data_agent.tables.sql.statement import tables_read

_QUANTILE_CONSTANTS = {0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.5}
_UNIT_CONSTANTS = {
    0, 1, 2, 3, 4, 7, 12, 24, 30, 30.4, 30.44, 52, 60, 100, 360, 365, 365.25, 1000, 1024, 1440, 3600, 1e4,
    1e5, 86400, 1e6,
}  # fmt: skip
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"|`[^`]*`|<<[^<>]*>>")
# These choose rows, and do not come back as a result.
_THRESHOLD = re.compile(
    r"(?i)(?:[<>=]|\b(?:interval|limit|offset|between\s+[\d.]+\s+and))\s*-?[\d.]+|[\d.]+\s*(?:preceding|following)"
)
_SUMS = re.compile(r"(?i)(?:^|select|[,(+-])\s*[\d.]+(?:\s*[-+*/]\s*[\d.]+)+")


def check_source(tool: str, args: dict[str, Any], said: str, has_tables: bool) -> None:
    """A model may not bring rows of its own, nor swap the user's table for a sample."""
    if tool == "load_dataset" and (
        str(args.get("rows") or "") not in said or (args.get("sample") and has_tables)
    ):
        raise DataAgentError("model.own_rows")


def check_keeps_to_draft(tool: str, args: dict[str, Any], draft: Plan) -> None:
    """A draft covers the whole request, so a small model's further filter is one that it made up."""
    drafted = set(_filtered([step.args for step in draft.steps]))
    if invented := [column for column in _filtered(args) if column not in drafted]:
        raise DataAgentError("model.own_filter", column=invented[0])
    # Nor may it reword the draft: its copies lose a filter, a limit or a measure, and still run.
    if (tool, args) not in [(step.tool, step.args) for step in draft.steps if step.id in draft.answer_from]:
        raise DataAgentError("model.changed_draft")


def check_formulas(written: dict[str, Any], said: str, dialogue: Dialogue) -> None:
    """A number written into a formula would come back as a result, which could then be cited."""
    if unknown := [
        token
        for token in PLACEHOLDER.findall(json.dumps(written, ensure_ascii=False))
        if token not in dialogue.placeholders
    ]:
        raise DataAgentError("model.no_placeholder", token=unknown[0])
    asked = numbers_in(said) | {100 * multiple for multiple in multiples_in(said)}
    scaled = {number * scale for number in asked for scale in (1, 0.01, 1e3, 1e4, 1e6, 1e8, 1e9)}
    rates = {1 + sign * number / 100 for number in asked for sign in (1, -1)}
    allowed = {round(number, 9) for number in scaled | rates | _QUANTILE_CONSTANTS | _UNIT_CONSTANTS}
    for text in _formulas(written):
        bare = _THRESHOLD.sub(" ", _QUOTED.sub("x", text))
        # Small numbers may weigh a column. Alone or with one another, they could spell any figure.
        alone = _SUMS.findall(bare) if re.search(r"[^\W\d]", bare) else [bare]
        for number in _numbers(bare) - allowed:
            is_small = may_be_a_year(number) or (number.is_integer() and number <= 100)
            if not is_small or number in _numbers(" ".join(alone)):
                raise DataAgentError("model.own_number", number=f"{number:.15g}")


def check_sql(sql: str, tables: Mapping[str, Dataset]) -> None:
    """Each figure that a statement gives must come from a table."""
    from data_agent.planning.model.privacy.sql_origins import Untraceable, trace

    if not tables_read(sql):
        raise DataAgentError("model.no_table_read")
    with suppress(Untraceable):
        if not any(trace(sql, tables).columns):
            raise DataAgentError("model.no_table_read")


def _numbers(text: str) -> set[float]:
    return numbers_in(re.sub(r"[^\W\d]\w*|,", " ", text))


def _formulas(args: Any) -> list[str]:
    return [
        str(entry[key]) for entry in entries(args) for key in ("expression", "sql", "title") if entry.get(key)
    ]


def _filtered(args: Any) -> list[str]:
    tests = (
        entry for entry in entries(args) if entry.keys() & {"op", "value", "values", "period", "current"}
    )
    return [str(entry["column"]) for entry in tests if "column" in entry]
