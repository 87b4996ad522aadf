"""In memory, a column that repeats a few values is quickest worked on through their positions."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.tables.dataset import Frame

_CODE = "__code__"
_GLANCE = 5000


class Coded(NamedTuple):
    codes: np.ndarray  # each row's place among the values
    values: pd.Series


def distinct_values(column: pd.Series) -> Coded:
    """A gap is a value too. A categorical gives all its categories, used or not."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        size = len(column.dtype.categories)
        values = pd.Categorical.from_codes(np.arange(-1, size), dtype=column.dtype, validate=False)
        return Coded(column.array.codes + 1, pd.Series(values, copy=False))
    codes, found = pd.factorize(column, use_na_sentinel=False)
    return Coded(codes.astype(np.min_scalar_type(len(found))), pd.Series(found, copy=False))


def in_key_order(coded: Coded) -> Coded:
    """Categories sort by their text, and a gap goes last."""
    kind = coded.values.dtype
    keys = coded.values.array
    if isinstance(kind, pd.CategoricalDtype):  # as `distinct_values` gives them, with the gap first
        order = np.append(kind.categories.argsort() + 1, 0)
    else:
        order = keys.argsort(kind="stable", na_position="last")
    places = np.empty(len(order), np.min_scalar_type(len(order)))
    places[order] = np.arange(len(order))
    return Coded(places.take(coded.codes), pd.Series(keys.take(order), copy=False))


def repeats_values(column: pd.Series) -> bool:
    glance = column.iloc[:: len(column) // _GLANCE + 1]
    return glance.nunique() < len(glance) / 2


def reduced_by(frame: Frame, keys: Sequence[str], reductions: Mapping[str, nw.Expr]) -> Frame:
    """`group_by(keys).agg(...)`. pandas would recode each categorical key, at more cost than a sum."""
    if not isinstance(frame, nw.DataFrame):
        return frame.group_by(list(keys)).agg(**reductions)
    native = frame.to_native()
    coded = {key: kind for key in keys if isinstance(kind := native[key].dtype, pd.CategoricalDtype)}
    sizes = [len(kind.categories) + 1 for kind in coded.values()]  # a gap has a code too
    if not coded or math.prod(sizes) >= 2**31:
        return frame.group_by(list(keys)).agg(**reductions)

    combined = np.zeros(len(native), np.int32)
    for key, size in zip(coded, sizes, strict=True):
        combined *= size
        combined += native[key].array.codes
        combined += 1
    numbered = nw.from_native(native.assign(**{_CODE: pd.Series(combined, native.index, copy=False)}))
    others = [key for key in keys if key not in coded]
    groups = numbered.group_by(_CODE, *others).agg(**reductions).to_native()
    for (key, kind), codes in zip(coded.items(), np.unravel_index(groups.pop(_CODE), sizes), strict=True):
        groups[key] = pd.Categorical.from_codes(codes - 1, dtype=kind, validate=False)
    return nw.from_native(groups, eager_only=True)
