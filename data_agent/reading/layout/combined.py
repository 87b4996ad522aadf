"""A label whose rows add up a few of the others: "England and Wales", "Pay incl. overtime"."""

import re
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from data_agent.glossary.headers import read_header
from data_agent.language import vocabulary
from data_agent.reading.layout.totals import NO_ROWS, is_rounded_sum, significant_digits
from data_agent.reading.types.cells import Cells, matches
from data_agent.reading.words import is_named

_MOST_LABELS = 1000
_MOST_JOINED = 50
_MOST_NAMED = 5
_MOST_AREAS = 12  # in one unnamed whole
_NEAREST = 3  # labels tried for each part
_STRIKING = 3  # digits of a sum whose label names its parts
_UNMISTAKABLE = 4  # digits, beyond those that the search itself would match by chance


class _LabelSums(NamedTuple):
    """Labels in the order that they come."""

    names: list[str]
    rows: list[np.ndarray]
    sums: np.ndarray  # by label and column of figures


def names_its_parts(labels: Cells) -> bool:
    """Whether some label joins two others."""
    if len(labels.values) > _MOST_LABELS or not (is_joined := matches(labels.values, _joining())).any():
        return False
    known = {name.casefold() for name in labels.values.drop_null().to_pylist()}
    return any(
        len(known.intersection(_pieces(name))) > 1 for name in labels.values.filter(is_joined).to_pylist()
    )


def combined_rows(
    header: str, labels: Cells, figures: dict[str, np.ndarray], dates: list[Cells], rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of such labels, and those of labels whose sums are too short to tell from chance."""
    amounts = [values for name, values in figures.items() if _adds_up(name)]
    if not amounts or not (grid := _grid(labels, amounts, rows)):
        return NO_ROWS, NO_ROWS
    proved, likely = set(_unnamed_wholes(header, grid, amounts, dates)), set[int]()
    joined = [at for at, name in enumerate(grid.names) if re.search(_joining(), name)]
    for whole in joined[:_MOST_JOINED]:
        tried = (parts for parts in _named_parts(grid, whole) if _share_dates(grid, (whole, *parts), dates))
        digits = max((_agreement(grid, whole, parts) for parts in tried), default=0)
        # Fish and chips may be a dish of its own, where pay including overtime is nothing else.
        is_clear = re.search(vocabulary("reading")["including"], grid.names[whole]) or is_named(
            header, "place_names"
        )
        if digits:
            (proved if is_clear or digits >= _STRIKING else likely).add(whole)
    found = [np.concatenate([NO_ROWS, *(grid.rows[at] for at in each)]) for each in (proved, likely - proved)]
    return np.sort(found[0]), np.sort(found[1])


def _adds_up(header: str) -> bool:
    """A bundle's price is the sum of its items', and it is still a product."""
    measure = read_header(header).measure
    return measure is None or measure.meaning != "price"


def _grid(labels: Cells, amounts: list[np.ndarray], rows: np.ndarray) -> _LabelSums | None:
    codes = labels.by_row(None)[rows]
    used, firsts, sizes = np.unique(codes, return_index=True, return_counts=True)
    # A summary gives each label about as many rows. A list of records does not.
    if not 3 <= len(used) <= _MOST_LABELS or sizes.max() > 2 * np.median(sizes):
        return None
    order, own = np.argsort(firsts), np.split(rows[np.argsort(codes, kind="stable")], np.cumsum(sizes)[:-1])
    sums = np.column_stack([np.bincount(codes, np.nan_to_num(values[rows]))[used] for values in amounts])
    names = [(name or "").casefold() for name in labels.values.take(used[order]).to_pylist()]
    return _LabelSums(names, [own[at] for at in order], sums[order])


def _pieces(name: str) -> list[str]:
    pieces = (piece.strip() for piece in re.split(rf"{_joining()}|[,、()（）]", name.casefold()))
    return [piece for piece in pieces if piece]


def _named_parts(grid: _LabelSums, whole: int) -> Iterator[tuple[int, ...]]:
    """A label for each thing that `whole` names. What an "including" adds to may only stand next to it."""
    name = grid.names[whole]
    alike = [at for at, own in enumerate(grid.rows) if at != whole and len(own) == len(grid.rows[whole])]
    alike.sort(key=lambda at: abs(at - whole))
    # "Wholesale and retail trade" names "Wholesale trade", and "pay" names "Basic pay".
    choices = [
        [at for at in alike if grid.names[at].startswith(piece) or grid.names[at].endswith(piece)][:_NEAREST]
        for piece in _pieces(name)
    ]
    sets = product(*choices) if len(choices) <= _MOST_NAMED else iter(())
    if re.search(vocabulary("reading")["including"], name) and choices:
        sets = chain(sets, product(alike[:_NEAREST], choices[-1]))
    return (parts for parts in sets if len(set(parts)) == len(parts) > 1)


def _share_dates(grid: _LabelSums, labels: tuple[int, ...], dates: list[Cells]) -> bool:
    return all(len({frozenset(cells.by_row(None)[grid.rows[at]]) for at in labels}) == 1 for cells in dates)


def _agreement(grid: _LabelSums, whole: int, parts: tuple[int, ...]) -> int:
    """How many digits of the whole's figures its parts account for; none if most columns disagree."""
    claimed, own = grid.sums[whole], grid.sums[list(parts)]
    is_stated = (claimed > 0) & ((own > 0).sum(axis=0) > 1) & (own < claimed).all(axis=0)
    agrees = is_stated & is_rounded_sum(claimed, own.sum(axis=0), len(parts) * len(grid.rows[whole]))
    if not agrees.any() or 2 * agrees.sum() < is_stated.sum():
        return 0
    is_rounded = ~np.isclose(claimed, own.sum(axis=0), rtol=1e-9)
    return int(np.maximum(significant_digits(claimed) - 2 * is_rounded, 0)[agrees].sum())


def _unnamed_wholes(
    header: str, grid: _LabelSums, amounts: list[np.ndarray], dates: list[Cells]
) -> Iterator[int]:
    """Great Britain beside its three countries, or Persons beside only Males and Females.

    Among other things, such as payments or indicators, one may be the sum of its neighbours and no total.
    """
    count = len(grid.names)
    if count > 3 and not is_named(header, "place_names"):
        return
    running = np.vstack([np.zeros(len(amounts)), np.cumsum(grid.sums, axis=0)])
    needed = _UNMISTAKABLE + np.log10(count * min(count, 2 * _MOST_AREAS))
    for size in range(2, min(count, _MOST_AREAS + 1)):
        runs = running[size:] - running[:-size]
        for step, wholes, sums in ((1, grid.sums[:-size], runs[1:]), (-size, grid.sums[size:], runs[:-1])):
            is_met = (np.isclose(wholes, sums, rtol=1e-9) & (wholes > 0)).any(axis=1)
            for whole in (np.flatnonzero(is_met) + size * (step < 0)).tolist():
                parts = tuple(range(whole + step, whole + step + size))
                is_item = count == 3 and read_header(grid.names[whole][:100]).is_amount  # revenue, say
                if (
                    not is_item
                    and _share_dates(grid, (whole, *parts), dates)
                    and _agreement(grid, whole, parts)
                    and _digits(grid, whole, parts, amounts) >= needed
                ):
                    yield whole


def _digits(grid: _LabelSums, whole: int, parts: tuple[int, ...], amounts: list[np.ndarray]) -> int:
    """In the one column that has most, since others may only be multiples of it. Each row must add up."""
    if any(len(grid.rows[at]) != len(grid.rows[whole]) for at in parts):
        return 0
    found = [0]
    for values in amounts:
        claimed, own = values[grid.rows[whole]], np.array([values[grid.rows[at]] for at in parts])
        if np.allclose(claimed, own.sum(axis=0), rtol=1e-9) and (own >= 0).all():
            # A part that is nearly the whole leaves only the rest to agree.
            rest = np.unique(claimed - own.max(axis=0))
            found.append(int(significant_digits(rest).sum()))
    return max(found)


def _joining() -> str:
    return "(?i){including}|{joining}".format_map(vocabulary("reading"))
