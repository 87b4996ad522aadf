"""Total and subtotal rows, proved by their arithmetic."""

import re
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from data_agent.reading.cells import Cells, matches
from data_agent.reading.words import listed

# How surely a label marks a total.
NONE, BLANK, AFFIXED, BARE, SURE = range(5)

_NESTING = 40  # how many subtotals back a larger total may start
_ROUNDING = 0.002  # published figures are rounded one by one, so their total may be off by this share


@dataclass
class Suspects:
    rows: np.ndarray
    labels: np.ndarray  # BLANK to SURE
    columns: np.ndarray  # where each label is
    sparse: np.ndarray  # leaves blank a text column that records fill


@dataclass
class Verdict:
    totals: list[int] = field(default_factory=list)
    unbalanced: list[int] = field(default_factory=list)  # among `totals`, though the figures do not add up
    kept: list[int] = field(default_factory=list)  # called a total at the table's edge, but read as a record


@cache
def _patterns() -> dict[int, str]:
    def either(*entries: str) -> str:
        return "|".join(
            " *".join(word) if not word.isascii() else re.escape(word)
            for entry in entries
            for word in listed(entry)
        )

    words = listed("totals") | listed("sure_totals") | listed("averages")
    latin = "|".join(re.escape(word) for word in words - {"all"} if word.isascii())
    chinese = "|".join(word for word in words - {"全部", "全国"} if not word.isascii())
    end = r"[\s:：*=)\]】-]*$"
    start = r"(?i)^[\s*=(\[【-]*"
    return {
        AFFIXED: rf"{start}((all|{latin})\b.{{0,60}}|.{{0,60}}\b({latin})|({chinese}).{{0,20}}|.{{0,30}}({chinese})){end}".replace(
            "\\ ", " "
        ),
        BARE: rf"{start}({either('totals', 'averages')}){end}".replace("\\ ", " "),
        SURE: rf"{start}({either('sure_totals')}){end}".replace("\\ ", " "),
    }


def label_strengths(cells: Cells) -> np.ndarray | None:
    """For each row, how surely this column calls it a total; nothing if it never does."""
    if not cells.is_text or cells.plain is not None:
        return None
    places = np.flatnonzero(
        matches(cells.values, "|".join(f"({pattern})" for pattern in _patterns().values()))
    )
    if not len(places):
        return None
    strengths = np.zeros(len(cells.values), np.int8)
    for strength, pattern in _patterns().items():
        strengths[places[matches(cells.values.take(places), pattern)]] = strength
    return cells.by_row(strengths)


def find_suspects(columns: list[Cells], label_columns: list[int], is_record: np.ndarray) -> Suspects:
    """Rows that are called a total, or that have figures and no labels at all."""
    labels, places = np.zeros(len(is_record), np.int8), np.zeros(len(is_record), np.int16)
    for position, cells in enumerate(columns):
        if (strengths := label_strengths(cells)) is not None:
            places[strengths > labels] = position
            labels = np.maximum(labels, strengths)
    if label_columns and not any(columns[position].filled.all() for position in label_columns):
        unlabelled = ~np.logical_or.reduce([columns[at].by_row(columns[at].filled) for at in label_columns])
        labels[unlabelled & (labels == NONE)] = BLANK
    rows = np.flatnonzero((labels > NONE) & is_record)
    sparse = np.zeros(len(rows), bool)
    for cells in (columns[position] for position in label_columns if len(rows)):
        filled = cells.by_row(cells.filled)
        if filled[is_record].sum() - filled[rows].sum() >= 0.95 * (is_record.sum() - len(rows)):
            sparse |= ~filled[rows]
    return Suspects(rows, labels[rows], places[rows], sparse)


def judge(suspects: Suspects, figures: list[np.ndarray], is_record: np.ndarray) -> Verdict:
    """`figures` is each number column, with a value or NaN for every row."""
    rows, labels = suspects.rows, suspects.labels
    first, last = np.flatnonzero(is_record)[[0, -1]]
    at_edge = (rows == first) | (rows == last)
    proved = _vote(suspects, _prove(rows, suspects, figures, is_record), at_edge)
    # A suspect that is a record after all belongs in the sums that the others are checked against.
    for chosen in (proved | (labels >= BARE) | at_edge, proved | (rows == last), proved | (rows == first)):
        if (chosen & ~proved).any() and not chosen.all():
            again = np.zeros(len(rows), bool)
            again[chosen] = _prove(rows[chosen], _only(suspects, chosen), figures, is_record)
            proved |= _vote(suspects, again | proved, at_edge)
    is_named = at_edge & (labels >= BARE)
    is_sure = (labels == SURE) | (is_named & (suspects.sparse | _towers(rows, figures, is_record, is_named)))
    unbalanced = is_sure & ~proved & bool(figures)
    kept = is_named & ~proved & ~unbalanced & _towers(rows, figures, is_record, is_named, least=0.7, most=10)
    return Verdict(rows[proved | unbalanced].tolist(), rows[unbalanced].tolist(), rows[kept].tolist())


def _only(suspects: Suspects, chosen: np.ndarray) -> Suspects:
    return Suspects(
        suspects.rows[chosen], suspects.labels[chosen], suspects.columns[chosen], suspects.sparse[chosen]
    )


def _prove(
    rows: np.ndarray, suspects: Suspects, figures: list[np.ndarray], is_record: np.ndarray
) -> np.ndarray:
    counted = is_record.copy()
    counted[rows] = False
    before = np.concatenate([[0], np.cumsum(counted)])
    end, index = np.full(len(rows), len(counted)), np.arange(len(rows))
    # What a total may cover: everything, all above it, the rows down to the next, or back to an earlier one.
    spans = [(0 * rows, end), (0 * rows, rows), (rows, np.append(rows[1:], len(counted)))]
    starts = np.concatenate([[0], rows])
    is_nested = before[rows] == before[starts[:-1]]
    for back in range(_NESTING if is_nested[1:].any() else 1):
        spans.append((np.where(is_nested | (back == 0), starts[np.maximum(index - back, 0)], rows), rows))
    agreeing, striking = np.zeros((2, len(spans), len(rows)), np.int32)
    stated = np.zeros(len(rows), np.int32)
    for values in figures:
        claimed = values[rows]
        has_value = counted & np.isfinite(values)
        sums = np.concatenate([[0], np.cumsum(np.where(has_value, values, 0))])
        counts = np.concatenate([[0], np.cumsum(has_value)])
        stated += np.isfinite(claimed) & (claimed != 0)
        step = _last_place(claimed)
        is_precise = np.abs(claimed) >= 100 * step
        for span, (low, high) in enumerate(spans):
            total, count = sums[high] - sums[low], counts[high] - counts[low]
            slack = np.minimum(step * count / 2, _ROUNDING * np.abs(claimed)) + 1e-9 * np.abs(claimed)
            is_sum = (np.abs(total - claimed) <= slack) & (claimed != 0) & (count > 0)
            is_mean = (
                (np.abs(total / np.maximum(count, 1) - claimed) <= step / 2) & (count > 2) & (claimed != 0)
            )
            agreeing[span] += is_sum | (is_mean & (suspects.labels >= BARE) & (span < 2))
            striking[span] += is_sum & is_precise & (count > 1)
    sizes = np.array([before[high] - before[low] for low, high in spans])
    is_marked = suspects.sparse & (suspects.labels > BLANK) | (suspects.labels == SURE)
    agrees = (agreeing > 0) & ((2 * agreeing >= stated) | (striking > 0) | is_marked)
    is_enough = np.where(
        suspects.labels == BLANK, (sizes > 1) & ((striking > 0) | (sizes > 2) | (agreeing > 1)), sizes > 1
    )
    return (agrees & (is_enough | is_marked)).any(axis=0)


def _last_place(values: np.ndarray) -> np.ndarray:
    """1 for 120, and 0.01 for 3.25."""
    step = np.full(len(values), 1e-6)
    for decimals in range(5, -1, -1):
        step[np.round(values, decimals) == values] = 10.0**-decimals
    return step


def _vote(suspects: Suspects, proved: np.ndarray, at_edge: np.ndarray) -> np.ndarray:
    """Rows labelled alike go together: among a supplier's thousand rows, a few add up by chance."""
    _, family = np.unique(suspects.columns.astype(np.int64) * 8 + suspects.labels, return_inverse=True)
    sizes, hits = np.bincount(family)[family], np.bincount(family, proved)[family]
    # A group of one row, or one with a withheld figure, proves nothing by itself.
    carried = (hits >= 2) & (hits >= 0.6 * sizes) & (suspects.labels >= BARE)
    return carried | (proved & ((3 * hits >= sizes) | at_edge | suspects.sparse & (suspects.labels > BLANK)))


def _towers(
    rows: np.ndarray,
    figures: list[np.ndarray],
    is_record: np.ndarray,
    chosen: np.ndarray,
    least: float = 0.95,
    most: float = 1.05,
) -> np.ndarray:
    """Whether each chosen row is near the sum of all the others, and far above any one of them."""
    towers = np.zeros(len(rows), bool)
    counted = is_record.copy()
    counted[rows[chosen]] = False
    for values in figures if chosen.any() else ():
        others = values[counted & np.isfinite(values)]
        if len(others) > 3 and others.max() > 0:
            claimed = values[rows]
            towers |= (
                (claimed >= least * others.sum())
                & (claimed <= most * others.sum())
                & (claimed > 1.5 * others.max())
            )
    return towers & chosen
