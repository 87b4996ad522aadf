"""Datasets made from a dataset: with more columns, or fewer rows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.tables.backends.frames import dtype_of, with_added
from data_agent.tables.backends.sampling import drawn_from
from data_agent.tables.backends.traits import traits
from data_agent.tables.dataset import (
    ROW,
    Column,
    ColumnType,
    Dataset,
    Frame,
    Role,
    collect,
    column_type,
    count_rows,
)
from data_agent.tables.formulas.expression import compile_expression, expression_columns
from data_agent.tables.query.conditions import passes, tested_columns
from data_agent.tables.query.spec import Filter, Formula

_MOST_ROWS_KEPT = 1_000_000  # of a formula's column: a longer one is not worth the memory
_PLAIN_ROLES: dict[ColumnType, Role] = {"integer": "measure", "number": "measure", "datetime": "date"}


def with_formulas(dataset: Dataset, formulas: Sequence[Formula]) -> Dataset:
    for formula in formulas:
        make = partial(_with_formula, dataset, formula)
        is_kept = 0 < dataset.rows <= _MOST_ROWS_KEPT
        dataset = (
            dataset.memo(("with formula", formula.name, formula.expression), make) if is_kept else make()
        )
    return dataset


def _with_formula(dataset: Dataset, formula: Formula) -> Dataset:
    name = formula.name
    if name.strip() in ("", "*", ROW):
        raise DataAgentError("query.bad_name", name=name)
    computed = compile_expression(formula.expression, dataset.schema, has_epoch=traits(dataset).has_epoch)
    frame = with_added(dataset.frame, [computed.alias(name)])
    inputs = [dataset.column(used) for used in expression_columns(formula.expression)]
    dtype = dtype_of(frame, name)
    column = _derived_column(formula, dtype, inputs)
    columns = {known.name: known for known in (*dataset.columns, column)}
    calendar = None if name in dataset.names and column.type == "datetime" else dataset
    wider = dataset.child(frame=frame, columns=tuple(columns.values()), calendar=calendar)
    wider.memo("schema", lambda: nw.Schema({**dataset.schema, name: dtype}))
    return wider if name in dataset.names else wider.extends(dataset)


def subset(dataset: Dataset, filters: Sequence[Filter], derive: Sequence[Formula] = ()) -> Dataset:
    """The rows that pass. Unless dates are filtered, "last month" keeps its meaning in the whole table."""
    dataset = with_formulas(dataset, derive)
    if not filters:
        return dataset
    frame = dataset.frame.filter(passes(dataset, filters))
    tested = [dataset.column(name) for name in tested_columns(filters)]
    by_date = any(column.type == "datetime" or column.role == "date" for column in tested)
    return dataset.child(frame=frame, rows=count_rows(frame), calendar=None if by_date else dataset)


def bounded_rows(dataset: Dataset, columns: Sequence[str], limit: int, seed: int = 0) -> pd.DataFrame:
    """These columns for every row, or for a seeded sample of `limit` rows, in the file's order."""
    names = [dataset.column(name).name for name in dict.fromkeys(columns)]
    frame = dataset.frame.select(*map(nw.col, [*names, ROW]))
    frame = drawn_from(dataset, frame, limit, seed) if dataset.rows > limit else frame
    rows = collect(frame)
    rows = rows if rows[ROW].is_monotonic_increasing else rows.sort_values(ROW)
    return rows[names].reset_index(drop=True)


def plain_dataset(frame: Frame) -> Dataset:
    """A result as a Dataset, so that formulas and conditions work on it. Its rows are not counted."""
    schema = frame.collect_schema()
    columns = tuple(_plain_column(name, dtype) for name, dtype in schema.items() if not name.startswith("__"))
    return Dataset("the result", frame, columns, rows=0)


def _derived_column(formula: Formula, dtype: Any, inputs: list[Column]) -> Column:
    column = _plain_column(formula.name, dtype)
    if column.role != "measure":
        # Text copied from an id or a free-text column is as private as that column.
        private = column.type == "text" and any(c.role in ("id", "text") for c in inputs)
        return column.model_copy(update={"role": "text"}) if private else column
    natures = {c.nature for c in inputs if "/" not in formula.expression.replace("/ 100", "")}
    nature = next((nature for nature in ("flow", "balance") if nature in natures), "level")
    unit_column = next((c.unit_column for c in inputs if c.unit_column), None)
    return column.model_copy(update={"nature": nature, "unit_column": unit_column})


def _plain_column(name: str, dtype: Any) -> Column:
    kind = column_type(dtype)
    return Column(name=name, type=kind, role=_PLAIN_ROLES.get(kind, "category"))
