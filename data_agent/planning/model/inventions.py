"""Refuse a call that holds rows, filters or numbers which the model made up."""

import json
import re
from collections.abc import Iterator
from typing import Any

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Plan
from data_agent.planning.model.dialogue import Dialogue
from data_agent.planning.model.grounding import numbers_in
from data_agent.planning.model.masking import PLACEHOLDER

_QUANTILE_CONSTANTS = {0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.5}
_UNIT_CONSTANTS = {365, 365.25, 1000, 1024, 1440, 3600, 1e4, 86400, 1e6}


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
    asked = numbers_in(said)
    scaled = {number * scale for number in asked for scale in (1, 0.01, 1e3, 1e4, 1e6, 1e8, 1e9)}
    rates = {1 + sign * number / 100 for number in asked for sign in (1, -1)}
    allowed = {round(number, 9) for number in scaled | rates | _QUANTILE_CONSTANTS | _UNIT_CONSTANTS}
    for text in _formulas(written):
        bare = re.sub(r"'[^']*'|\"[^\"]*\"|`[^`]*`|<<[^<>]*>>|[A-Za-z_]\w*", " ", text)
        for number in numbers_in(bare.replace(",", " , ")) - allowed:
            if not (number.is_integer() and (number <= 100 or 1900 <= number <= 2100)):
                raise DataAgentError("model.own_number", number=f"{number:.15g}")


def _entries(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _entries(item)


def _formulas(args: Any) -> list[str]:
    return [
        str(entry[key])
        for entry in _entries(args)
        for key in ("expression", "sql", "title")
        if entry.get(key)
    ]


def _filtered(args: Any) -> list[str]:
    tests = (
        entry for entry in _entries(args) if entry.keys() & {"op", "value", "values", "period", "current"}
    )
    return [str(entry["column"]) for entry in tests if "column" in entry]
