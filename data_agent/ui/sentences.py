"""A step that has yet to run, in words."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from data_agent.core.errors import DataAgentError
from data_agent.core.plan import Step
from data_agent.language import join_words, say
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.spec import Query
from data_agent.tables.wording.describe import describe_filters
from data_agent.tables.wording.render import describe_query
from data_agent.ui.text import language, t, term, value_term

_OWN_SENTENCE = ("load_dataset", "clean_data", "join_tables", "generate_visualization", "export_report")


def describe_step(step: Step, table: Dataset | None) -> str:
    """`table` is the one that the plan opens, which gives relative dates their days."""
    args = step.args | step.controls
    opening = t(f"will_{step.tool}") if step.tool in _OWN_SENTENCE else ""
    if step.tool == "statistical_analysis":
        opening = t("will_analyse", kind=value_term(args.pop("analysis", "findings")))
    # A column that a join or a cleaning step will make is not there yet. Its arguments are then listed.
    with suppress(ValidationError, DataAgentError):
        if table and args.get("query"):
            opening = describe_query(table, Query.model_validate(args["query"]), language())
            del args["query"]
        if table and args.get("filters"):
            args["filters"] = describe_filters(table, Query(filters=args["filters"]).filters, language())
    return say("common.semicolon", language()).join(filter(None, [opening, _in_words(args)]))


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (t("named_value", name=term(name), value=_part(item)) for name, item in value.items())
        return say("common.semicolon", language()).join(pairs)
    if isinstance(value, list):
        return join_words(map(_part, value), language())
    if isinstance(value, bool):
        return t("yes" if value else "no")
    return value_term(value) if isinstance(value, str) else str(value)


def _part(value: Any) -> str:
    return f"({_in_words(value)})" if isinstance(value, dict) else _in_words(value)
