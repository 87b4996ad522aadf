"""Make a Dataset from rows, and choose the columns that an analysis starts from."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.glossary.families import precedence
from data_agent.glossary.headers import read_header, topic_of
from data_agent.language.text import list_choices
from data_agent.tables.backends.frames import compact, with_row_numbers
from data_agent.tables.backends.sampling import keep_sample
from data_agent.tables.column_roles import infer_column
from data_agent.tables.dataset import (
    NUMERIC_TYPES,
    ROW,
    Column,
    Dataset,
    Frame,
    Nature,
    Source,
    column_type,
    count_rows,
)
from data_agent.tables.profile import profile, sample, sample_frame
from data_agent.tables.query.spec import Function
from data_agent.tables.repeats import mark_order_key, mark_repeats
from data_agent.tables.table_roles import best_date, settle_natures
from data_agent.tables.totals import mark_totals
from data_agent.tables.units import link_units

_FUNCTIONS: dict[Nature | None, Function] = {
    "flow": "sum",
    "level": "mean",
    "balance": "last",
    "counter": "increase",
}
_TYPES_FOR_ROLE = {"measure": NUMERIC_TYPES, "date": ("datetime",)}
_MOST_SEGMENTS = 200


def make_dataset(
    frame: pd.DataFrame | Frame,
    name: str,
    source: Source | None = None,
    units: Mapping[str, str] | None = None,
    roles: Mapping[str, str] | None = None,
) -> Dataset:
    """Number the rows and work out what each column is.

    `roles` overrides that by column, with a role or with a measure's nature ("flow").
    A lazy frame should bring its own ROW column, since only its reader knows the file's order.
    """
    numbered = with_row_numbers(frame)
    rows = count_rows(numbered)
    rows_seen, source = sample_frame(numbered, rows), source or Source(name=name)
    columns = infer_columns(numbered, rows, units, roles, rows_seen, source.titles(name))
    dataset = Dataset(name, compact(numbered, columns), columns, rows, source)
    keep_sample(dataset, lambda: rows_seen)
    return dataset


def infer_columns(
    frame: Frame,
    rows: int,
    units: Mapping[str, str] | None = None,
    roles: Mapping[str, str] | None = None,
    rows_seen: pd.DataFrame | None = None,
    titles: Sequence[str] = (),
) -> tuple[Column, ...]:
    """Describe the columns of a frame that has ROW, from the same sample on every engine."""
    units, roles = units or {}, roles or {}
    types = {name: column_type(dtype) for name, dtype in frame.collect_schema().items() if name != ROW}
    natures = {name: role for name, role in roles.items() if role in get_args(Nature)}
    given: dict[str, Any] = {**roles, **dict.fromkeys(natures, "measure")}
    for name, role in given.items():
        if name not in types:
            raise DataAgentError("cleaning.role_for_unknown", name=name, choices=list_choices(types))
        if types[name] not in _TYPES_FOR_ROLE.get(role, types[name]):
            raise DataAgentError(f"cleaning.cannot_be_{role}", name=name)
    rows_seen = (sample_frame(frame, rows) if rows_seen is None else rows_seen).reset_index(drop=True)
    topic = topic_of(tuple(types))
    headers = {name: read_header(name, topic) for name in types}
    columns = [
        infer_column(name, headers[name], kind, rows_seen[name], rows, units.get(name), given.get(name))
        for name, kind in types.items()
    ]
    columns = columns if next(iter(types), None) in given else mark_order_key(columns, headers, rows_seen)
    columns = mark_repeats(settle_natures(columns, headers, rows_seen, titles), headers, rows_seen)
    return tuple(
        column.model_copy(update={"nature": natures[column.name]}) if column.name in natures else column
        for column in mark_totals(link_units(columns, rows_seen, frame), rows_seen, frame, rows)
    )


def default_function(column: Column) -> Function:
    """How a column is aggregated when the request does not say."""
    return _FUNCTIONS.get(column.nature, "distinct")


def ranked_measures(dataset: Dataset) -> list[Column]:
    """Measures, the one that a reader most wants to hear about first."""

    def ranked() -> list[Column]:
        places: dict[str, float] = {}
        for at, metric in enumerate(dataset.card.metrics):
            if len(metric.columns) == 1 or all(measure.where for measure in metric.measures):
                places.setdefault(metric.columns[0] if metric.columns else "", at)
        return sorted(dataset.with_role("measure"), key=lambda column: places.get(column.name, math.inf))

    return dataset.memo("ranked measures", ranked)


def main_measure(dataset: Dataset) -> Column | None:
    return next(iter(ranked_measures(dataset)), None)


def main_date(dataset: Dataset) -> Column | None:
    dates = dataset.with_role("date")
    dates = [date for date in dates if date.name == dataset.source.corrections.get("date")] or dates
    if len(dates) < 2:
        return next(iter(dates), None)
    as_read = dataset.original
    judged = as_read if all(column in as_read.columns for column in dates) else dataset
    return dataset.memo("main date", lambda: best_date(dates, sample(judged)))


def segments(dataset: Dataset) -> list[Column]:
    """Categories worth grouping by, best first: well filled, with a few values that recur."""
    facts = profile(dataset)

    def rank(column: Column) -> tuple[bool, bool, float]:
        found = facts[column.name]
        unwieldy = found.distinct > 30 or found.distinct == found.present
        return found.missing_share > 0.5, unwieldy, precedence("labels", column.meaning, "gender")

    def useful(column: Column) -> bool:
        found = facts[column.name]
        recurs = found.distinct <= max(found.present / 2, 30)
        return 2 <= found.distinct <= _MOST_SEGMENTS and recurs

    return sorted(filter(useful, dataset.with_role("category")), key=rank)
