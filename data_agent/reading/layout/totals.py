"""Total and subtotal rows, proved by their arithmetic."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.reading.types.cells import Cells, mask, matches
from data_agent.reading.words import is_named, listed

# How a row is labelled, from least to most like a total: no label at all, "Max", "North Total",
# "Average", "Total", "Grand total".
NONE, BLANK, STATISTIC, AFFIXED, MEAN, BARE, SURE = range(7)
NO_ROWS = np.zeros(0, np.int64)

_QUALIFIER = r"(\pL+ |\p{Han}{2})?"  # before "average"; slower to compile than all the rest
_NESTING = 40  # how many subtotals back a larger total may start
_FOOT = 6  # rows at the end that may hold statistics
_ROUNDING = 0.002  # published figures are rounded one by one, so their total may be off by this share


class Suspects(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    families: np.ndarray  # the same number for the same kind of label in the same column
    sparse: np.ndarray  # leaves blank a text column that records fill
    detailed: np.ndarray  # has labels of its own, as a record does
    nameable: np.ndarray  # under a header such as "supplier", where Total may be someone's name

    def only(self, chosen: np.ndarray) -> "Suspects":
        return Suspects(*(values[chosen] for values in self))

    def in_family(self, flags: np.ndarray | None = None) -> np.ndarray:
        """For each row, how many of its family there are, or how many are flagged."""
        return np.bincount(self.families, flags)[self.families]


class Verdict(NamedTuple):
    totals: np.ndarray
    unbalanced: np.ndarray  # among `totals`, though the figures do not add up
    kept: np.ndarray  # called a total at the table's edge, but read as a record
    parts: np.ndarray = NO_ROWS  # counted in the row above already


@cache
def _patterns() -> dict[int, str]:
    def whole(pattern: str) -> str:
        return rf"(?i)^[\s*=(\[【-]*({pattern})[\s:：*=)\]】-]*$"

    def either(words: Iterable[str]) -> str:
        return "|".join(word if word.isascii() else " *".join(word) for word in words)

    words = listed("totals") | listed("sure_totals")
    latin = either(word for word in words if word.isascii())
    chinese = either(word for word in words if not word.isascii())
    return {
        STATISTIC: whole(either(listed("statistics"))),
        AFFIXED: whole(
            rf"(all|{latin})\b.*|.*\b({latin})|({chinese}).*|.*({chinese})|{either(listed('closings'))}"
        ),
        MEAN: whole(rf"{_QUALIFIER}({either(listed('averages'))})"),
        BARE: whole(either(listed("totals") | listed("wholes"))),
        SURE: whole(either(listed("sure_totals"))),
    }


def label_strengths(cells: Cells) -> np.ndarray | None:
    """For each row, how surely this column calls it a total; nothing if it never does."""
    return _strengths(cells, _possible_labels([cells])[0])


def _possible_labels(columns: list[Cells]) -> list[np.ndarray]:
    """Which of each column's values may fit a pattern. Compiling them costs most, so it is done once."""
    short = [_short_texts(cells) for cells in columns]
    texts = [cells.values.take(at) for cells, at in zip(columns, short, strict=True) if len(at)]
    loose = "|".join(f"({one})" for one in _patterns().values()).replace(_QUALIFIER, ".*")
    fits = matches(pa.chunked_array(texts, pa.string()).combine_chunks(), loose)
    ends = np.cumsum([len(at) for at in short], dtype=int)
    return [at[fits[end - len(at) : end]] for at, end in zip(short, ends, strict=True)]


def _short_texts(cells: Cells) -> np.ndarray:
    if not cells.is_text or cells.plain is not None:
        return NO_ROWS
    is_short = pc.less(pc.binary_length(cells.values), 100)
    return np.flatnonzero(mask(pc.and_not(is_short, pc.ascii_is_decimal(cells.values))))


def _strengths(cells: Cells, places: np.ndarray) -> np.ndarray | None:
    if not len(places):
        return None
    strengths = np.zeros(len(cells.values), np.int8)
    for strength, pattern in _patterns().items():
        strengths[places[matches(cells.values.take(places), pattern)]] = strength
    return cells.by_row(strengths)


def is_called_total(cells: Cells, row: int) -> bool:
    strengths = cells.memo("total labels", lambda: label_strengths(cells))
    return strengths is not None and bool(strengths[row])


def find_suspects(
    names: list[str], columns: list[Cells], label_columns: list[int], is_record: np.ndarray
) -> Suspects:
    """Rows that are called a total, or that have figures and no labels at all."""
    labels, places = np.zeros(len(is_record), np.int8), np.zeros(len(is_record), np.int16)
    called = np.zeros(len(is_record), np.int16)
    for position, possible in enumerate(_possible_labels(columns)):
        if (strengths := _strengths(columns[position], possible)) is not None:
            called += strengths >= BARE
            places[strengths > labels] = position
            labels = np.maximum(labels, strengths)
    gappy = [columns[position] for position in label_columns if not columns[position].filled.all()]
    filled = [cells.by_row(cells.filled) for cells in gappy]
    if filled and len(filled) == len(label_columns):
        labels[~np.logical_or.reduce(filled) & (labels == NONE)] = BLANK
    rows = np.flatnonzero((labels > NONE) & is_record)
    sparse = np.zeros(len(rows), bool)
    others = np.count_nonzero(is_record) - len(rows)
    for flags in filled:
        if np.count_nonzero(flags & is_record) - flags[rows].sum() >= 0.95 * others:
            sparse |= ~flags[rows]
    other_labels = len(label_columns) - 1 - sum(~flags[rows] for flags in filled)
    detailed = (other_labels > sparse) & (called[rows] < 2) & (labels[rows] > BLANK)
    nameable = np.array([is_named(name, "firm_names") for name in names])
    families = places[rows].astype(np.int64) * 8 + labels[rows]
    suspects = Suspects(rows, labels[rows], families, sparse, detailed, nameable[places[rows]])
    # Many full rows called Average are a grade, between Good and Poor.
    is_grade = (suspects.labels == MEAN) & ~sparse & (suspects.in_family() > 1)
    # Max and Min are people, except among other statistics at the foot.
    is_summing = (suspects.labels > BLANK) & ~detailed & (rows >= len(is_record) - _FOOT)
    is_name = (suspects.labels == STATISTIC) & ~(is_summing & (is_summing.sum() > 1))
    for at in np.flatnonzero((suspects.labels == STATISTIC) & ~is_name):
        codes = columns[places[rows[at]]].by_row(None)
        is_name[at] = np.count_nonzero(codes[is_record] == codes[rows[at]]) > 1  # a statistic is given once
    return suspects.only(~is_grade & ~is_name)


@np.errstate(over="ignore", invalid="ignore")
def judge(
    suspects: Suspects, figures: list[np.ndarray], is_record: np.ndarray, weights: np.ndarray | None = None
) -> Verdict:
    """`figures` is each number column, with a value or NaN for every row.

    With `weights`, each row stands for that many records and holds their sums.
    """
    rows, labels = suspects.rows, suspects.labels
    is_first, is_last = rows == is_record.argmax(), rows == len(is_record) - 1 - is_record[::-1].argmax()
    at_edge = is_first | is_last
    proved, is_whole = np.zeros((2, len(rows)), bool)
    digits = np.zeros(len(rows), int)
    # A suspect that is a record after all belongs in the sums, so the likelier ones are also tried alone.
    tried: list[np.ndarray] = []
    for likely in (labels > NONE, (labels >= MEAN) | at_edge, is_last, is_first):
        chosen = proved | likely
        if (chosen & ~proved).any() and not any((chosen == earlier).all() for earlier in tried):
            tried.append(chosen)
            by_span, agreed = _prove(suspects.only(chosen), figures, is_record, weights)
            adds_up, covers_all = proved.copy(), np.zeros(len(rows), bool)
            adds_up[chosen] |= by_span.any(axis=0)
            covers_all[chosen] = by_span[0]
            digits[chosen] = np.maximum(digits[chosen], agreed)
            is_whole |= covers_all & at_edge
            proved |= _vote(suspects, adds_up, covers_all)
    by_chance = proved & _could_be_chance(suspects, proved, digits, is_whole)
    proved &= ~by_chance
    # A block of totals at the foot, of which one adds up the table: the others split it, or cover more.
    in_block = _closing_block(suspects, is_record)
    proved |= in_block & (in_block & proved).any()
    is_rare = suspects.in_family() <= 2
    is_called = at_edge & (labels >= BARE) & is_rare & ~proved
    is_hinted = at_edge & (labels == AFFIXED) & is_rare & ~proved
    near, alike, towering, dwarfing, largest, outdated, ample = _towers(
        rows, figures, is_record, is_called | is_hinted
    )
    # Rows were added or taken away after a last total was typed.
    is_foot = is_called & is_last
    outdated &= suspects.in_family() == 1
    # A firm can dwarf the others too, so there the figure must also resemble their sum.
    unlike_a_firm = (dwarfing & alike) | (largest & outdated)
    near |= np.where(suspects.nameable, unlike_a_firm, dwarfing | largest | outdated) & is_foot
    # A published total comes first, and some of its parts may be withheld.
    near |= ample & is_called & is_first & ~suspects.nameable
    # A row with a date or a customer of its own is a record, though a published total may have a code.
    near &= ~suspects.detailed | (is_first & (suspects.in_family() == 1) & _are_largest(rows, figures))
    is_sure = (labels == SURE) & (is_rare | suspects.sparse)
    is_bare = suspects.sparse & ~(suspects.detailed & ~dwarfing)
    unbalanced = (is_sure | near | (is_called & is_bare)) & ~proved & bool(figures)
    is_odd = towering | (is_foot & ~suspects.detailed & bool(figures))
    is_doubtful = (is_odd & is_called & ~unbalanced) | (by_chance & (labels > BLANK))
    return Verdict(rows[proved | unbalanced], rows[unbalanced], rows[is_doubtful])


def _closing_block(suspects: Suspects, is_record: np.ndarray) -> np.ndarray:
    """The rows after the last record that are called totals and lack a record's labels."""
    is_summing = suspects.sparse & (suspects.labels >= AFFIXED)
    others = is_record.copy()
    others[suspects.rows[is_summing]] = False
    return is_summing & (suspects.rows > np.flatnonzero(others).max(initial=0))


def _are_largest(rows: np.ndarray, figures: list[np.ndarray]) -> np.ndarray:
    """Which rows have the largest figure of every column."""
    return np.logical_and.reduce([values[rows] >= np.nanmax(values, initial=0) for values in figures])


def _could_be_chance(
    suspects: Suspects, proved: np.ndarray, digits: np.ndarray, is_whole: np.ndarray
) -> np.ndarray:
    """Sums too short to tell from a coincidence: Shell 40, BP 60, Total 100, Esso 30."""
    labels, is_alone = suspects.labels, proved.sum() == 1
    needed = np.select(
        [
            np.isin(labels, (SURE, MEAN, STATISTIC)),
            suspects.nameable & (labels == BARE) & ~suspects.sparse & (suspects.in_family() > 1),
            is_whole & (labels == BARE) & ~(suspects.nameable & suspects.detailed),
            is_whole & suspects.detailed,
            ~is_alone & (suspects.in_family(proved) == suspects.in_family()),
            suspects.detailed,
            is_whole | (suspects.sparse & (labels == BARE)),
        ],
        [0, 4, 0, 3, suspects.detailed * 2, 4, 1],
        3,
    )
    return suspects.in_family(digits * proved) < needed


def _spans(between: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """What each total may cover, as a range of the stretches of records between suspects: everything,
    all above it, the stretch below, the stretch above, or back over the subtotals that it follows."""
    own = np.arange(1, len(between))
    spans = [(0 * own, 0 * own + len(between)), (0 * own, own), (own, own + 1), (own - 1, own)]
    is_nested = between[:-1] == 0
    for back in range(2, min(_NESTING, len(between)) if is_nested[1:].any() else 0):
        spans.append((np.where(is_nested, np.maximum(own - back, 0), own), own))
    return spans


def _prove(
    suspects: Suspects, figures: list[np.ndarray], is_record: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each span and each suspect, whether its figures are that span's; and how many digits agree."""
    rows, labels = suspects.rows, suspects.labels
    counted = is_record.copy()
    counted[rows] = False

    def running(values: np.ndarray) -> np.ndarray:
        stretches = np.add.reduceat(values, np.concatenate([[0], rows]), dtype=np.float64)
        return np.concatenate([[0], np.cumsum(stretches)])

    def tally(flags: np.ndarray) -> np.ndarray:
        return running(flags if weights is None else flags * weights)

    before = tally(counted)
    spans = _spans(np.diff(before))
    agreeing, striking, digits = np.zeros((3, len(spans), len(rows)), np.int16)
    stated = np.zeros(len(rows), np.int16)
    may_be_sum = ~np.isin(labels, (STATISTIC, MEAN))
    for values in figures:
        claimed = values[rows]
        is_stated = np.isfinite(claimed) & (claimed != 0)
        if not is_stated.any():
            continue
        stated += is_stated
        has_value = counted & np.isfinite(values)
        sums, counts = running(np.where(has_value, values, 0)), tally(has_value)
        step, size, length = _last_place(claimed), np.abs(claimed), significant_digits(claimed)
        if (labels == STATISTIC).any() and has_value.any():
            ends = values[has_value].min(), values[has_value].max(), counts[-1]
            agreeing[0] += is_stated & (labels == STATISTIC) & np.isin(claimed, ends)
        for span, (low, high) in enumerate(spans):
            total, count = sums[high] - sums[low], counts[high] - counts[low]
            is_sum = is_stated & may_be_sum & is_rounded_sum(claimed, total, count, step)
            is_mean = (labels == MEAN) & (count > 2) & (np.abs(total - claimed * count) <= step * count / 2)
            agreeing[span] += is_sum | (is_mean & is_stated & ((span == 0) | suspects.sparse))
            striking[span] += is_sum & (size >= 100 * step) & (count > 1)  # too many digits to be chance
            is_rounded = np.abs(total - claimed) > 1e-9 * size
            digits[span] += (is_sum & (count > 1)) * np.maximum(length - is_rounded, 0)
    sizes = np.array([before[high] - before[low] for low, high in spans])
    is_marked = (suspects.sparse & ~suspects.detailed & (labels > BLANK)) | (labels == SURE)
    agrees = (agreeing > 0) & ((2 * agreeing >= stated) | (striking > 0) | is_marked)
    is_enough = (sizes > 1) & ((labels != BLANK) | (striking > 0) | (sizes > 2) | (agreeing > 1))
    holds = agrees & (is_enough | is_marked)
    # Each figure that disagrees takes away from those that agree.
    against = 2 * suspects.detailed * (stated - agreeing)
    against[0] = 0  # a closing line has a balance beside its totals
    return holds, ((digits - against) * holds).max(axis=0, initial=0)


def is_rounded_sum(
    claimed: np.ndarray, total: np.ndarray, count: np.ndarray | int, step: np.ndarray | None = None
) -> np.ndarray:
    """Whether `count` figures, each rounded to `step` or the last place claimed, could explain the gap."""
    size, step = np.abs(claimed), _last_place(claimed) if step is None else step
    return np.abs(total - claimed) <= np.minimum(step * count / 2, _ROUNDING * size) + 1e-9 * size


def significant_digits(values: np.ndarray | float) -> np.ndarray:
    """1 for 300, and 3 for 3.25. The more that a sum has, the less likely is it to agree by chance."""
    texts = (f"{abs(value):.8e}".partition("e")[0] for value in np.nan_to_num(np.atleast_1d(values)))
    return np.array([len(text.replace(".", "").rstrip("0")) for text in texts], np.int16)


def _last_place(values: np.ndarray) -> np.ndarray:
    """1 for 120, and 0.01 for 3.25."""
    step = np.full(len(values), 1e-6)
    for decimals in range(5, -1, -1):
        step[np.round(values, decimals) == values] = 10.0**-decimals
    return step


def _vote(suspects: Suspects, adds_up: np.ndarray, covers_all: np.ndarray) -> np.ndarray:
    """Rows labelled alike go together: among a supplier's thousand rows, a few add up by chance."""
    sizes, hits = suspects.in_family(), suspects.in_family(adds_up)
    # A group of one row, or one with a withheld figure, proves nothing by itself.
    carried = (hits >= 2) & (hits >= 0.6 * sizes) & (suspects.labels >= BARE)
    stands_alone = covers_all | (suspects.sparse & (suspects.labels > BLANK))
    return carried | (adds_up & ((2 * hits >= sizes) | stands_alone))


def _towers(
    rows: np.ndarray, figures: list[np.ndarray], is_record: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """Which chosen rows are within 5% of the others' sum; are within a third of it; are of its order;
    are beyond any record, being thrice the largest or the sum of the first few; are at least the largest;
    were once the sum; and are more than the sum."""
    near, alike, towering, dwarfing, largest, outdated, ample = found = np.zeros((7, len(rows)), bool)
    counted = is_record.copy()
    counted[rows[chosen]] = False
    for values in figures if chosen.any() else ():
        others = values[counted & np.isfinite(values)]
        if len(others) > 2 and others.sum() > 0:
            share, is_largest = values[rows] / others.sum(), values[rows] > 1.5 * others.max()
            largest |= (values[rows] > others.max()) & (share < 10)
            near |= is_largest & (np.abs(share - 1) <= 0.05)
            alike |= np.abs(share - 1) <= 1 / 3
            towering |= is_largest & (share > 0.3) & (share < 10)
            is_partial = np.isclose(np.cumsum(others)[2:, None], values[rows[chosen]], rtol=1e-9).any(axis=0)
            dwarfing[chosen] |= is_largest[chosen] & is_partial
            dwarfing |= (values[rows] > 3 * others.max()) & (share < 10)
            ample |= (share > 1) & (share < 10)
            outdated[chosen] |= _were_sums(values[rows[chosen]], others)
    return found & chosen


def _were_sums(claimed: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Which figures add up the parts as they were before rows were appended, or one was put in."""
    earlier = np.concatenate([np.cumsum(parts)[1:], parts.sum() - parts])
    is_met = np.isclose(earlier[:, None], claimed, rtol=1e-9).any(axis=0)
    return is_met & (significant_digits(claimed) > 1)
