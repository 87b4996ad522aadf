"""Counts, sums and averages of a table in memory, from arrays that all its queries share.

A report asks a hundred such questions, and on a few thousand rows building each as an engine expression
costs ten times what answering it does. Anything else gives None, and takes the general path.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from data_agent.tables.backends.frames import frame_of
from data_agent.tables.backends.traits import has_arrays
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.execution.aggregation import counted_once_per, result_columns
from data_agent.tables.query.execution.arrays import both, coded, filled, numbers, passing
from data_agent.tables.query.spec import Filter, Group, Measure

_EXACT = 2**53  # of whole numbers held as floats
_NUMBERS = ("integer", "number", "boolean")


@dataclass(frozen=True)
class Tallies:
    cells: pd.DataFrame  # a row for each group, in the groups' order
    rows: int  # that passed the filters
    gaps: list[int]  # for each measure, the rows that it left out for having no value


def tallied(
    dataset: Dataset, groups: Sequence[Group], measures: Sequence[Measure], filters: Sequence[Filter]
) -> Tallies | None:
    names = result_columns(groups, measures)
    is_local = has_arrays(dataset) and len(set(names)) == len(names)
    if not is_local or not all(_is_simple(dataset, measure) for measure in measures):
        return None
    keys = [coded(dataset, group) for group in groups]
    sizes = [len(key.values) for key in keys]
    if math.prod(sizes) >= _EXACT:
        return None
    kept = passing(dataset, filters)
    whole, present = _grouping(dataset, [key.codes for key in keys], sizes, kept)
    places = np.unravel_index(present, sizes) if groups else ()
    labels = [key.values.array.take(at) for key, at in zip(keys, places, strict=True)]
    figures, gaps = [], []
    shared: dict[tuple[str | None, str], tuple[_Rows, _Rows]] = {}
    for measure in measures:
        if (key := (measure.column, repr(measure.where))) not in shared:
            inside = whole.only(passing(dataset, measure.where))
            shared[key] = inside, inside.with_values(measure.column) if measure.column else inside
        inside, known = shared[key]
        figures.append(_figure(measure, inside, known))
        gaps.append(0 if measure.function == "count" else inside.length - known.length)
    cells = frame_of(names, [*labels, *figures])
    return Tallies(cells, whole.length, gaps)


def _is_simple(dataset: Dataset, measure: Measure) -> bool:
    if measure.column is None or measure.is_count:
        return measure.function == "count" or (measure.column is not None and measure.function == "distinct")
    column = dataset.column(measure.column)
    if measure.function not in ("sum", "mean", "var") or column.type not in _NUMBERS:
        return False
    largest = numbers(dataset, column.name).largest
    return not counted_once_per(dataset, measure) and largest < _EXACT / dataset.rows


@dataclass(frozen=True)
class _Rows:
    """Some of a table's rows, the group of each, and their values in one column."""

    dataset: Dataset
    kept: np.ndarray | None  # over the whole table
    group_of: np.ndarray | None  # over the kept rows; nothing where there is only one group
    size: int
    column: str = ""
    known_counts: np.ndarray | None = None

    def only(self, mask: np.ndarray | None) -> "_Rows":
        if mask is None:
            return self
        group_of = None if self.group_of is None else self.group_of[self.picked(mask)]
        return _Rows(self.dataset, both(self.kept, mask), group_of, self.size)

    def with_values(self, column: str) -> "_Rows":
        rows = self.only(filled(self.dataset, column))
        return _Rows(self.dataset, rows.kept, rows.group_of, self.size, column, rows.counts)

    def picked(self, values: np.ndarray) -> np.ndarray:
        return values if self._places is None else values.take(self._places)

    @cached_property
    def _places(self) -> np.ndarray | None:
        """Taking by place is several times faster than by a mask with no pattern."""
        return None if self.kept is None else np.flatnonzero(self.kept)

    @cached_property
    def length(self) -> int:
        return self.dataset.rows if self.kept is None else int(np.count_nonzero(self.kept))

    @cached_property
    def counts(self) -> np.ndarray:
        if self.known_counts is not None:
            return self.known_counts
        if self.group_of is None:
            return np.array([self.length])
        return np.bincount(self.group_of, minlength=self.size)

    @cached_property
    def values(self) -> np.ndarray:
        return self.picked(numbers(self.dataset, self.column).values).astype(float, copy=False)

    @cached_property
    def sums(self) -> np.ndarray:
        if self.dataset.column(self.column).type != "number":
            return self._added(self.values)
        # Rounded to a step at which no partial sum loses a digit, values add up exactly. What that
        # rounding took off is added apart, so a million amounts still total to the cent.
        _, power = math.frexp(numbers(self.dataset, self.column).largest * self.length)
        shift = math.ldexp(1, power + 1)
        part = self.values + shift
        part -= shift
        return self._added(part) + self._added(np.subtract(self.values, part, out=part))

    @cached_property
    def means(self) -> np.ndarray:
        rough = self._added(self.values) / self.counts
        return rough + self._added(self._less(rough)) / self.counts  # takes back what rounding lost

    @property
    def variances(self) -> np.ndarray:
        deviations = self._less(self.means)
        squares = self._added(np.square(deviations, out=deviations))
        return np.where(self.counts > 1, squares / (self.counts - 1), np.nan)

    @cached_property
    def distinct(self) -> np.ndarray:
        codes, keys = coded(self.dataset, Group(column=self.column))
        pairs = self.picked(codes).astype(np.intp)
        if self.group_of is not None:
            pairs += self.group_of * len(keys)
        cells = self.size * len(keys)
        seen = np.flatnonzero(np.bincount(pairs)) if cells <= self.dataset.rows else pd.unique(pairs)
        return np.bincount(seen // len(keys), minlength=self.size)

    def _added(self, values: np.ndarray) -> np.ndarray:
        if self.group_of is None:
            return values.sum(keepdims=True)
        totals = np.zeros(self.size)
        np.add.at(totals, self.group_of, values)  # bincount would first scan the groups for their range
        return totals

    def _less(self, by_group: np.ndarray) -> np.ndarray:
        if self.group_of is None:
            return self.values - by_group
        by_row = by_group.take(self.group_of)
        return np.subtract(self.values, by_row, out=by_row)


def _grouping(
    dataset: Dataset, codes: list[np.ndarray], sizes: list[int], kept: np.ndarray | None
) -> tuple[_Rows, np.ndarray]:
    """The kept rows by group, and each group's place among all combinations of the keys."""
    if not codes:
        return _Rows(dataset, kept, None, 1), np.zeros(1, np.intp)
    first, *others = map(_Rows(dataset, kept, None, 1).picked, codes)
    joint = first.astype(np.intp)
    for column, size in zip(others, sizes[1:], strict=True):
        joint *= size
        joint += column
    if math.prod(sizes) > dataset.rows:
        group_of, present = pd.factorize(joint, sort=True)
        return _Rows(dataset, kept, group_of, len(present)), present
    counts = np.bincount(joint)
    present = np.flatnonzero(counts)
    group_of = joint if len(present) == len(counts) else (np.cumsum(counts > 0) - 1).take(joint)
    return _Rows(dataset, kept, group_of, len(present), known_counts=counts[present]), present


def _figure(measure: Measure, inside: _Rows, known: _Rows) -> Any:
    if measure.function == "count":
        return known.counts.copy()
    if measure.function == "distinct":
        return known.distinct.copy()
    if measure.function != "sum":
        with np.errstate(all="ignore"):
            return known.means.copy() if measure.function == "mean" else known.variances
    # No rows add up to 0, but rows that are all gaps have no total.
    unknown = (known.counts == 0) & (inside.counts > 0)
    if known.dataset.column(known.column).type == "integer":
        return pd.arrays.IntegerArray(known.sums.astype(np.int64), unknown)
    return np.where(unknown, np.nan, known.sums)
