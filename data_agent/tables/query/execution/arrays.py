"""The columns, keys and filters of a table in memory as plain arrays, each made once and then shared."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.tables.backends.codes import Coded, distinct_values, in_key_order, repeats_values
from data_agent.tables.backends.frames import evaluated
from data_agent.tables.backends.traits import has_arrays
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.conditions import keys_kept, passes, tested_columns, tests_in
from data_agent.tables.query.grouping import group_key
from data_agent.tables.query.lists import listed_items
from data_agent.tables.query.spec import Condition, Filter, Group


class Numbers(NamedTuple):
    values: np.ndarray  # anything at a gap
    largest: float  # without its sign


def coded(dataset: Dataset, group: Group) -> Coded:
    """Each row's place among the keys, and the keys in order, with a gap last."""
    dataset = dataset.holder(group.column)

    def code() -> Coded:
        key, column = group_key(dataset, group), _column(dataset, group.column)
        if key.computed and not repeats_values(column):
            return in_key_order(distinct_values(evaluated(dataset.frame, key.expr)))
        codes, values = dataset.memo(("distinct", group.column), partial(distinct_values, column))
        if key.computed or dataset.column(group.column).type == "datetime":
            frame = nw.from_native(values.to_frame(group.column), eager_only=True)
            places, values = in_key_order(distinct_values(evaluated(frame, key.expr)))
            return Coded(places.take(codes), values)
        return in_key_order(Coded(codes, values))

    return dataset.memo(("coded", group.model_dump_json(exclude={"name"})), code)


def passing(dataset: Dataset, filters: Sequence[Filter]) -> np.ndarray | None:
    """True for the rows that pass them all; nothing where there is no filter."""
    return both(*(_passing(dataset, one) for one in filters))


def shared_test(dataset: Dataset, filters: Sequence[Filter]) -> nw.Expr | nw.Series:
    """`passes`, for an expression on this table's own frame. In memory it is not worked out again."""
    if not (filters and has_arrays(dataset)):
        return passes(dataset, filters)
    return _on_its_rows(dataset, passing(dataset, filters))


def shared_key(dataset: Dataset, group: Group) -> nw.Expr | nw.Series:
    """A group's key, likewise. A calendar key costs more than the grouping itself."""
    key = group_key(dataset, group)
    if not (key.computed and has_arrays(dataset)):
        return key.expr
    codes, values = coded(dataset, group)
    return _on_its_rows(dataset, values.array.take(codes))


def _on_its_rows(dataset: Dataset, values: Any) -> nw.Series:
    rows = pd.Series(values, dataset.frame.to_native().index, name="shared", copy=False)
    return nw.from_native(rows, series_only=True)


def both(*masks: np.ndarray | None) -> np.ndarray | None:
    """None stands for every row."""
    given = [mask for mask in masks if mask is not None]
    return reduce(np.logical_and, given) if given else None


def filled(dataset: Dataset, name: str) -> np.ndarray | None:
    """True for the rows with a value; nothing where all have one."""

    def find() -> np.ndarray | None:
        gaps = np.asarray(_column(dataset, name).array.isna())
        return ~gaps if gaps.any() else None

    return dataset.holder(name).memo(("filled", name), find)


def numbers(dataset: Dataset, name: str) -> Numbers:
    def convert() -> Numbers:
        column = _column(dataset, name)
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
        values = column.to_numpy() if is_plain else column.to_numpy(float, na_value=np.nan)
        ends = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
        return Numbers(values, max(abs(float(end)) for end in ends))

    return dataset.holder(name).memo(("numbers", name), convert)


def _passing(dataset: Dataset, one: Filter) -> np.ndarray:
    if isinstance(one, Condition) and one.op == "missing" and not (one.part or one.among):
        present = filled(dataset, one.column)
        return np.full(dataset.rows, one.negate) if present is None else present == one.negate
    # A benchmark or a query inside a condition may read any column.
    if not any(isinstance(test, Condition) and (test.against or test.among) for test in tests_in([one])):
        dataset = dataset.holder(*tested_columns([one]))

    def test() -> np.ndarray:
        flags = _in_groups_kept(dataset, one) if isinstance(one, Condition) else None
        if flags is None:
            flags = evaluated(dataset.frame, passes(dataset, [one])).to_numpy(bool)
        return np.packbits(flags)

    return np.unpackbits(dataset.memo(("passing", one.model_dump_json()), test), count=dataset.rows).view(
        bool
    )


def _in_groups_kept(dataset: Dataset, test: Condition) -> np.ndarray | None:
    """Repeat customers may be most of a table's labels, which is too many to spell out in a condition."""
    if not (test.among and test.among.groups) or (group := test.among.groups[0]) != Group(
        column=group.column
    ):
        return None
    if dataset.column(group.column).type not in ("text", "integer") or listed_items(dataset, group.column):
        return None
    codes, keys = coded(dataset, group)
    is_kept = keys.isin(keys_kept(dataset, test.among).array).to_numpy(bool)
    return (is_kept != test.negate).take(codes)


def _column(dataset: Dataset, name: str) -> pd.Series:
    return dataset.frame.to_native()[dataset.column(name).name]
