"""Labels whose figures add up those of a few others, wherever they stand and whatever they are called."""

from collections.abc import Iterator
from itertools import compress, islice
from math import comb, log10
from typing import NamedTuple

import numpy as np

_MOST_SETS = 20_000  # of parts, of any one size
_MOST_MATCHES = 200  # more mean small numbers, which add up in every way
_MOST_GROUPS = 10
_UNMISTAKABLE = 4  # digits, beyond those that the search itself would match by chance


class _Sum(NamedTuple):
    whole: int
    parts: frozenset[int]
    digits: np.ndarray  # that agree, in each figure that is no mere multiple of another


def find_subtotals(figures: np.ndarray, are_places: bool) -> set[int]:
    """`figures` is by label, period and measure.

    A payment may equal two others, so one figure alone proves a subtotal only among places, or where
    every label is a subtotal or a part of one.
    """
    figures = figures[:, :, (figures >= 0).all(axis=(0, 1)) & figures.any(axis=(0, 1))]
    if not figures.size:
        return set()
    sizes = figures[:, :, 0].sum(axis=1)
    order = [at for at in np.argsort(sizes, kind="stable").tolist() if sizes[at] > 0]
    # Sums of a few fixed prices add up in many ways. They show by labels that equal or double others.
    own = sizes[order].round(6)
    if figures.shape[1] < 3 and (len(np.unique(own)) < len(own) or np.isin(2 * own, own).any()):
        return set()
    tried = (_solved if figures.shape[1] >= len(order) else _matched)(figures[order, :, 0])
    sums = []
    for largest, below in islice(tried, _MOST_MATCHES):
        whole, parts = order[largest], [order[at] for at in below]
        if len(digits := _agreement(figures[whole], figures[parts])):
            sums.append(_Sum(whole, frozenset(parts), digits))
    proved = {
        one.whole
        for one in sums
        if ((are_places and len(one.parts) > 2) or (one.digits >= 2).sum() > 1)
        and _surplus(one, len(order)) >= _UNMISTAKABLE + log10(len(order))
    }
    over = order[-1:] if np.isclose(3 * sizes.max(), sizes.sum(), rtol=1e-9) else []  # a total of the groups
    if over and (groups := _partition(order[:-1], sums, 0)):
        return {*proved, *groups, *over}
    groups = _partition(order, sums, 0) or (_upper_half(figures, order) if are_places else [])
    return {*proved, *groups}


def _solved(cells: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """With as many periods as labels, algebra finds each label that smaller ones explain."""
    free = np.abs(np.diag(np.linalg.qr(cells.T, mode="r"))) > 1e-9 * np.linalg.norm(cells, axis=1)
    weights = np.linalg.lstsq(cells[free].T, cells[~free].T)[0].T if not free.all() else ()
    for whole, own in zip(np.flatnonzero(~free).tolist(), weights, strict=True):
        if len(parts := np.flatnonzero(free)[own > 0.5].tolist()) > 1:
            yield whole, parts


def _matched(cells: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """With fewer, the sets of labels are tried, the smallest first."""
    sizes = cells.sum(axis=1)
    sets, totals = np.arange(len(sizes))[:, None], sizes
    while True:
        # The sizes ascend, so each set can take only the labels from its last to the first too large.
        room = np.searchsorted(sizes, sizes[-1] * (1 + 1e-9) - totals, "right") - sets[:, -1] - 1
        if not 0 < (room := room.clip(0)).sum() <= _MOST_SETS:
            return
        grown = np.repeat(np.arange(len(sets)), room)
        added = sets[grown, -1] + 1 + np.arange(len(grown)) - (np.cumsum(room) - room)[grown]
        sets, totals = np.column_stack([sets[grown], added]), totals[grown] + sizes[added]
        wholes = np.searchsorted(sizes, totals * (1 - 1e-12)).clip(max=len(sizes) - 1)
        met = np.abs(sizes[wholes] - totals) <= 1e-12 * totals
        yield from zip(wholes[met].tolist(), sets[met].tolist(), strict=True)


def _agreement(whole: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """How many digits agree in each figure. None do, unless half of the measures add up in every period."""
    agrees = np.isclose(whole, parts.sum(axis=0), rtol=1e-12, atol=0).all(axis=0)
    if 2 * agrees.sum() < len(agrees):
        return np.zeros(0)
    own = parts[:, :, agrees].reshape(len(parts), -1)
    scale = 1e4 if own.max() < 1e11 else 1e15 / own.max()
    steps = np.round(own * scale).astype(np.int64)
    # A part that is nearly the whole leaves only the rest to agree, and multiples of a price agree easily.
    rest = steps.sum(axis=0) - steps.max(axis=0)
    steps, rest = steps[:, rest > 0], rest[rest > 0]
    _, unlike = np.unique(np.round(np.log(rest / steps.sum(axis=0)), 2), return_index=True)
    return np.log10(rest / np.gcd.reduce(steps, axis=0))[unlike]


def _surplus(one: _Sum, labels: int) -> float:
    """The digits that agree, less those that some set of as many among `labels` would match by chance."""
    return float(one.digits.sum()) - log10(comb(labels - 1, len(one.parts)))


def _partition(left: list[int], sums: list[_Sum], surplus: float) -> list[int]:
    """The wholes that use up every label between them, if that is beyond chance. `left` ascends."""
    for one in sums if left else ():
        if one.whole == left[-1] and one.parts.issubset(left) and _surplus(one, len(left)) > 0:
            rest = [at for at in left[:-1] if at not in one.parts]
            further = surplus + _surplus(one, len(left))
            if not rest and surplus and further >= _UNMISTAKABLE:
                return [one.whole]
            if found := _partition(rest, sums, further):
                return [one.whole, *found]
    return []


def _upper_half(figures: np.ndarray, order: list[int]) -> list[int]:
    """A few of the largest that equal all the rest together, as regions do their states."""
    largest, sizes = order[::-1][:_MOST_GROUPS], figures[:, :, 0].sum(axis=1)
    choices = np.arange(1, 2 ** len(largest), 2)[:, None] >> np.arange(len(largest)) & 1
    for tried in np.flatnonzero(np.isclose(2 * choices @ sizes[largest], sizes.sum(), rtol=1e-12, atol=0)):
        groups = list(compress(largest, choices[tried]))
        digits = _agreement(figures[groups].sum(axis=0), np.delete(figures, groups, axis=0))
        if 2 <= len(groups) <= len(order) / 4 and digits.sum() >= _UNMISTAKABLE + log10(tried + 1) + 1:
            return groups
    return []
