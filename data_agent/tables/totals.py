"""Labels whose rows are the sum of the others: "World" among countries, "All areas" among areas."""

from collections.abc import Callable
from functools import cache

import narwhals as nw
import numpy as np
import pandas as pd

from data_agent.glossary import is_a, senses, tokens
from data_agent.glossary.families import known_values
from data_agent.glossary.headers import read_header
from data_agent.glossary.words import normalised
from data_agent.tables.dataset import ROW, Column, Frame, collect
from data_agent.tables.subtotals import find_subtotals

_MOST_LABELS = 1000
_MOST_MEASURES = 4
_MOST_PARTS, _MOST_PERIODS = 300, 1000  # in a search for unnamed subtotals
_ALSO_NAMES = ("total", "all", "both", "overall", "national", "global")  # of a firm, an audience or a plan
_TOTAL_OF = (" total", " totals")
_SLIPS = 0.002  # a published total is a little off in some of its figures
_EQUAL_SUMS_TO_PROVE = 3  # where no name suggests a total


def mark_totals(columns: list[Column], sample: pd.DataFrame, frame: Frame, rows: int) -> list[Column]:
    amounts = [c.name for c in columns if c.nature in ("flow", "balance") or c.meaning in ("stock", "value")]
    measures = (amounts or [column.name for column in columns if column.nature])[:_MOST_MEASURES]
    marked = []

    @cache
    def figures() -> np.ndarray:
        return np.nan_to_num(sample[measures].to_numpy(dtype=float, na_value=np.nan), posinf=0, neginf=0)

    rest = frame if rows > len(sample) else None
    for column in columns:
        found = []
        if column.role in ("category", "text") and column.type == "text" and measures:
            found = _totals(column.name, measures, figures, columns, sample, rest)
            found += _unnamed(column, found, measures, columns, sample, rest)
        marked.append(column.model_copy(update={"total_labels": tuple(found)}) if found else column)
    return marked


def _totals(
    name: str,
    measures: list[str],
    figures: Callable[[], np.ndarray],
    columns: list[Column],
    sample: pd.DataFrame,
    rest: Frame | None,
) -> list[str]:
    """`rest` is the whole table, where the sample is only part of it."""
    codes, labels = pd.factorize(sample[name])
    if not 3 <= len(labels) <= _MOST_LABELS:
        return []
    spelt = [normalised(str(label)).strip().lower() for label in labels]
    named = [at for at, label in enumerate(spelt) if _is_called_a_whole(label)]
    sums = np.column_stack([np.bincount(codes + 1, weights=column)[1:] for column in figures().T])
    sizes = np.bincount(codes + 1)[1:]
    if rest is not None:
        if not named and not _hints_at_a_whole(sums, sizes):
            return []
        sums, sizes = _over_all_rows(rest, name, list(labels), measures)
    with np.errstate(all="ignore"):
        shares = sums / (sums.sum(axis=0) - sums)
    is_exact = np.abs(shares - 1) < 1e-6
    is_close = is_exact.any(axis=1) & (np.abs(shares - 1) < _SLIPS).all(axis=1)

    def is_total(at: int) -> bool:
        if at not in named:
            return _is_beyond_chance(at, sums, sizes, int(is_exact[at].sum()))
        is_nearly = (np.abs(shares[at] - 1) < 0.02).any()
        if is_exact[at].sum() > 1 or (is_nearly and sizes[at] <= 2 * np.median(sizes)):
            return True
        # Where other totals are mixed in, or some parts are left out, the whole is only the largest.
        is_largest = (sums[at] >= sums.max(axis=0)).mean() > 0.5 and (shares[at] > 0.08).any()
        heads_them = at == 0 and (shares[at] > 1).all() and _names_the_whole(spelt[at], name)
        return ((is_largest and len(labels) > 5) or heads_them) and _is_a_grid(columns, sample)

    whole = next(filter(is_total, dict.fromkeys([*named, *np.flatnonzero(is_close)])), None)
    if whole is None:
        return []
    subtotals = [] if is_exact[whole].any() else _subtotals(spelt, whole)
    return [str(labels[at]) for at in (whole, *subtotals)]


def _unnamed(
    column: Column,
    known: list[str],
    measures: list[str],
    columns: list[Column],
    sample: pd.DataFrame,
    rest: Frame | None,
) -> list[str]:
    """Subtotals that only their figures show, in a table that gives each label the same rows."""
    name, sizes = column.name, sample[column.name].value_counts()
    sizes = sizes[sizes > 0]
    slack = 0 if rest is None else 4 * np.sqrt(sizes.median())  # a sample's own scatter
    if not 4 <= len(sizes) <= _MOST_PARTS or ((sizes - sizes.median()).abs() <= slack).mean() < 0.8:
        return []
    # A bundle's price is the sum of its items', and it is still a product.
    measures = [c.name for c in columns if c.name in measures and c.meaning not in ("price", "rate")]
    dates = [c.name for c in columns if c.role == "date" or c.meaning in ("year", "period")]
    period = [date for date in dates[:1] if date != name and sample[date].nunique() <= _MOST_PERIODS]
    is_keyed = any(c.role == "id" and sample[c.name].is_unique for c in columns)
    if not measures or (rest is not None and is_keyed) or not _is_a_grid(columns, sample):
        return []
    rows = nw.from_native(sample, eager_only=True) if rest is None else rest
    floats = rows.select(name, *period, nw.col(*measures).cast(nw.Float64))
    cells = collect(floats.group_by(name, *period).agg(nw.col(*measures).sum()))
    cells = cells[cells[name].notna() & ~cells[name].isin(known)].sort_values([name, *period])
    codes, labels = pd.factorize(cells[name])
    times = pd.factorize(cells[period[0]], use_na_sentinel=False)[0] if period else 0 * codes
    if not 4 <= len(labels) <= _MOST_PARTS:
        return []
    figures = np.zeros((len(labels), times.max() + 1, len(measures)))
    figures[codes, times] = np.nan_to_num(
        cells[measures].to_numpy(float, na_value=np.nan), posinf=0, neginf=0
    )
    are_places = is_a(label.concept.key, "location") if (label := read_header(name).label) else False
    found = [str(labels[at]) for at in sorted(find_subtotals(figures, are_places))]
    # Revenue equals the costs and the profit, and is a line of its own.
    return [label for label in found if are_places or not read_header(label[:100]).measure]


def _over_all_rows(
    frame: Frame, name: str, labels: list[str], measures: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each label's sums, and its rows."""
    floats = frame.select(nw.col(name), nw.col(*measures).cast(nw.Float64))
    added = [nw.col(measure).sum() for measure in measures]
    table = collect(floats.group_by(name).agg(*added, nw.len().alias(ROW))).set_index(name)
    table = table.reindex(labels).fillna(0)
    return np.nan_to_num(table[measures].to_numpy(dtype=float)), table[ROW].to_numpy()


def _is_beyond_chance(at: int, sums: np.ndarray, sizes: np.ndarray, equal: int) -> bool:
    """Of a label that equals the sum of the others in so many figures, though its name suggests no total."""
    is_telling = sizes[at] * equal >= _EQUAL_SUMS_TO_PROVE or sums[at].min() > 1e4
    is_in_every_period = sizes[at] == np.median(sizes) and (np.ptp(sizes) == 0 or equal > 1)
    return bool(len(sizes) > 3 and is_telling and is_in_every_period and len(np.unique(sums[:, 0])) > 2)


def _subtotals(spelt: list[str], whole: int) -> list[int]:
    """The few labels that lie between the whole and its members, as continents do."""
    if spelt[whole].endswith(_TOTAL_OF):  # a state's total has no continents under it
        return []
    parts = [at for at, label in enumerate(spelt) if at != whole and _is_called_a_part(label)]
    return parts if 2 * len(parts) < len(spelt) - 2 else []


def _hints_at_a_whole(sums: np.ndarray, sizes: np.ndarray) -> bool:
    """In a sample, one of several labels that are about as common has about half of every total."""
    with np.errstate(all="ignore"):
        shares = sums / sums.sum(axis=0)
    is_even = len(sizes) > 3 and sizes.min() >= 0.5 * np.median(sizes) and sizes.max() <= 2 * np.median(sizes)
    return bool(is_even and (np.abs(shares - 0.5) < 0.1).all(axis=1).any())


def _is_called_a_whole(label: str) -> bool:
    is_all = label.startswith(("all ", "total ")) and not label.startswith("all other")
    return is_all or label.endswith(_TOTAL_OF) or label in known_values("wholes")


def _names_the_whole(label: str, column: str) -> bool:
    """ "All ages" under "age group" does, and "All purpose flour" under "ingredient" does not."""
    stems = tuple(word[: max(3, len(word) - 1)] for word in tokens(column) if len(word) > 2)
    is_plain = label in known_values("wholes") and label not in _ALSO_NAMES
    return is_plain or label.split()[-1].startswith(stems)


def _is_called_a_part(label: str) -> bool:
    """ "Sub-Saharan Africa" is a group of countries, and "South Africa" is not."""
    words = tokens(label[:80])
    is_country = any(sense.concept.of == "country" for sense in senses(words))
    return not is_country and any(f" {part} " in f" {' '.join(words)} " for part in known_values("subtotals"))


def _is_a_grid(columns: list[Column], sample: pd.DataFrame) -> bool:
    """A row for each label and period, as statistics are published, where records have ids or repeat."""
    labels = [column.name for column in columns if column.role in ("category", "date", "text")]
    is_keyed = any(column.role == "id" and column.meaning == "order" for column in columns)
    return not is_keyed and len(labels) <= 8 and not sample.duplicated(labels).any()
