"""Summary tables whose rows nest: pivot tables, outlines and tables with "of which" lines."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.glossary.headers import read_header
from data_agent.language import vocabulary
from data_agent.reading.layout import totals
from data_agent.reading.layout.cell_kinds import Kind
from data_agent.reading.layout.first_rows import YEAR
from data_agent.reading.layout.totals import NO_ROWS
from data_agent.reading.types.cells import Cells, matches
from data_agent.reading.types.numbers import number_format, parse_numbers

LONGEST_SUMMARY = 5_000  # a longer table is a list of records, unless it shows signs of nesting
_LAST_ROWS = 600
_CHANCE_ROWS = 50
_COLUMNS_TRIED = 3
_FEWEST_PARTS = 4


class _Node(NamedTuple):
    row: int
    value: float
    parts: list[int]  # the rows directly under it


def settle(
    verdict: totals.Verdict,
    suspects: totals.Suspects,
    figures: list[np.ndarray],
    is_record: np.ndarray,
    columns: list[Cells],
    kinds: list[Kind],
) -> tuple[totals.Verdict, np.ndarray]:
    """The verdict with the totals that only nesting shows, and the rows that are part of another."""

    def without(rows: np.ndarray) -> totals.Verdict:
        others = suspects.only(~np.isin(suspects.rows, rows))
        return totals.judge(others, figures, is_record & ~np.isin(np.arange(len(is_record)), rows))

    labelled = [cells for cells, kind in zip(columns, kinds, strict=True) if kind == "text" and cells.is_text]
    parts = _parts(labelled, figures, is_record)
    if len(parts):
        verdict = without(parts)
    is_left = is_record.copy()
    is_left[verdict.totals] = is_left[parts] = False
    wholes = _whole_rows(labelled, figures, np.flatnonzero(is_left))
    if len(wholes):
        return verdict._replace(totals=np.union1d(verdict.totals, wholes), kept=NO_ROWS), parts
    if len(parts) or kinds[0] != "text" or "date" in kinds:
        return verdict, parts
    if len(is_record) > LONGEST_SUMMARY and not ends_in_groups(columns, kinds):
        return verdict, parts
    # Yearbooks mark a part with #, which only a total that needs it can tell from a name.
    marked = _of_which(columns[0], is_left, r"^[\s\x{3000}]*#")
    if len(marked) and len(verdict.unbalanced) and not len((retried := without(marked)).unbalanced):
        return retried, marked
    if len(groups := _group_rows(columns[0], figures, np.flatnonzero(is_left))):
        retried = without(groups) if len(verdict.totals) else verdict
        verdict = retried._replace(totals=np.union1d(retried.totals, groups))
    return verdict, NO_ROWS


def _is_line_item(labels: Cells, row: int) -> bool:
    """Revenue equals the costs and the profit below it, and is no total of theirs."""
    label = str(labels.at(np.array([row]))[0].as_py() or "")
    return bool(read_header(label[:100]).measure) and not totals.is_called_total(labels, row)


def _whole_rows(labelled: list[Cells], figures: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """In each column, the rows of a label that is the sum of the others: "Both sexes", or the nation."""
    found = [rows[:0]]
    for cells in labelled:
        codes = cells.by_row(None)[rows]
        sizes = np.bincount(codes)
        used = sizes[sizes > 0]
        # Such a table has a row for each label, wherever it has one for the whole.
        if len(used) < (3 if used.max(initial=0) > 1 else _FEWEST_PARTS) or used.min() < 0.8 * used.max():
            continue
        for values in (values[rows] for values in figures[:_COLUMNS_TRIED]):
            sums = np.bincount(codes, np.nan_to_num(values))
            own = np.flatnonzero(codes == sums.argmax())
            is_called = totals.is_called_total(cells, rows[own[0]]) if sums.max() > 0 else False
            # Published figures are rounded one by one, which only a label such as Total can excuse.
            slack = 1e-3 if is_called and len(own) > 2 else 1e-9
            is_sum = sums.min() >= 0 and np.isclose(2 * sums.max(), sums.sum(), rtol=slack, atol=0)
            is_placed = len(own) > 1 or (len(own) == 1 and own[0] in (0, len(rows) - 1))
            is_striking = totals.significant_digits(sums.max()) >= (3 if is_called or len(own) == 1 else 4)
            if is_sum and is_placed and is_striking and not _is_line_item(cells, rows[own[0]]):
                found.append(rows[own])
                rows = np.delete(rows, own)
                break
    return np.concatenate(found)


def has_parts(columns: list[Cells]) -> bool:
    """Whether a column of recurring labels has an "of which" among them."""
    labels = (cells.values for cells in columns if cells.is_text and len(cells.written) <= LONGEST_SUMMARY)
    return any(matches(values, vocabulary("reading")["of_which"]).any() for values in labels)


def ends_in_groups(columns: list[Cells], kinds: list[Kind]) -> bool:
    """Whether most of a long table's last rows add up to a row above them, so that all are worth a search."""
    if kinds[0] != "text" or "date" in kinds:
        return False
    last = np.arange(len(columns[0]))[-_LAST_ROWS:]
    for cells in [cells for cells, kind in zip(columns, kinds, strict=True) if kind == "number"][
        :_COLUMNS_TRIED
    ]:
        tail = Cells(cells.at(last).cast(pa.string()))
        for decimal in (".", ","):
            values = parse_numbers(tail, number_format(tail, decimal))
            _, groups = _nest(values, np.flatnonzero(values >= 0))
            sums = (
                node for node in groups if len(node.parts) > 1 and totals.significant_digits(node.value) >= 3
            )
            if 2 * sum(len(node.parts) for node in sums) > len(last):
                return True
    return False


def _parts(labelled: list[Cells], figures: list[np.ndarray], is_record: np.ndarray) -> np.ndarray:
    """The "of which" rows, if none is larger than the whole above it."""
    for cells in labelled[:_COLUMNS_TRIED] if figures else ():
        parts = _of_which(cells, is_record, vocabulary("reading")["of_which"])
        others = np.setdiff1d(np.flatnonzero(is_record), parts)
        if len(parts) and len(others) and others[0] < parts[0]:
            wholes = others[np.searchsorted(others, parts) - 1]
            if any(not (np.abs(values[parts]) > np.abs(values[wholes])).any() for values in figures):
                return parts
    return NO_ROWS


def _of_which(labels: Cells, is_record: np.ndarray, opening: str) -> np.ndarray:
    """Rows that say so, and the rows after each that are indented further than the whole."""
    rows = np.flatnonzero(is_record)
    written = labels.written.take(labels.by_row(None)[rows]).fill_null("")
    is_part = matches(written, opening).copy()
    indents = pc.subtract(pc.utf8_length(written), pc.utf8_length(pc.utf8_ltrim_whitespace(written)))
    whole = 0
    for at, indent in enumerate(indents.to_pylist() if is_part.any() else ()):
        is_part[at] |= at > 0 and is_part[at - 1] and indent > whole
        whole = whole if is_part[at] else indent
    return rows[is_part]


def _group_rows(labels: Cells, figures: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """Rows that equal the sum of those below them, if that explains the whole table."""
    usable = [values for values in figures if (values[rows] >= 0).all()]
    for values in usable[:_COLUMNS_TRIED]:
        top, groups = _nest(values, rows)
        proofs = [node for node in groups if len(node.parts) > 1]
        if not proofs or not all(node.parts for node in top) or len(rows) - len(groups) < _FEWEST_PARTS:
            continue
        if len(top) == 1 and _is_line_item(labels, top[0].row):
            break
        # 300 above 100 and 200 is easily chance, unless other groups or other columns bear it out.
        is_striking = any(totals.significant_digits(node.value) >= 3 for node in proofs)
        agreeing = sum(
            all(np.isclose(other[node.parts].sum(), other[node.row]) for node in proofs) for other in usable
        )
        if 2 * agreeing >= len(usable) and (is_striking or len(proofs) * agreeing > 2):
            return np.array(sorted(node.row for node in groups))
    return rows[:0]


def _nest(values: np.ndarray, rows: np.ndarray) -> tuple[list[_Node], list[_Node]]:
    """From the bottom up, each row takes the rows that add up to it. Gives the outermost, and all groups."""
    top: list[_Node] = []
    groups: dict[int, _Node] = {}

    def taken(value: float, size: Callable[[_Node], float]) -> list[_Node]:
        total, count, slack = 0.0, 0, 1e-9 * value
        while count < min(len(top), 300) and total < value - slack:
            count += 1
            total += size(top[-count])
        return top[: -count - 1 : -1] if abs(total - value) <= slack else []

    for row, value in zip(rows[::-1].tolist(), values[rows[::-1]].tolist(), strict=True):
        under = taken(value, lambda node: node.value)
        under = [] if len(under) == 1 and under[0].parts else under
        parts = [node.row for node in under]
        # In a long table, some part equals the next few by chance and has been taken for their group.
        may_mend = not under and len(rows) > _CHANCE_ROWS
        flat = taken(value, lambda node: node.value * (2 if node.parts else 1)) if may_mend else []
        if flat and not any(part in groups for node in flat for part in node.parts):
            under, parts = flat, [part for node in flat for part in (node.row, *node.parts)]
            for node in flat:
                groups.pop(node.row, None)
        del top[len(top) - len(under) :]
        top.append(_Node(row, value, parts))
        if parts:
            groups[row] = top[-1]
    return top, list(groups.values())


def section_headings(sizes: np.ndarray, is_record: np.ndarray, total_rows: np.ndarray) -> np.ndarray:
    """Labels alone on their row, each opening a section that a total closes."""
    records = np.flatnonzero(is_record)
    if len(total_rows) < 2 or not len(records):
        return records[:0]
    starts = np.searchsorted(records, [-1, *total_rows[:-1]])
    openers = np.unique(records[starts[starts < len(records)]])
    headings = openers[sizes[openers] == 1]
    return headings if 1 < len(headings) < len(records) / 2 else records[:0]


def outline_depth(columns: list[Cells], kinds: list[Kind]) -> int:
    """How many leading columns look as if they name a group only on the group's first row."""
    depth = next((at for at, cells in enumerate(columns) if cells.filled.all()), 0)
    if not depth or not all(cells.is_text for cells in columns[: depth + 1]) or kinds[depth] == "number":
        return 0
    written = _labels(columns[: depth + 1])
    is_given, groups = written.notna().to_numpy(), written[0].dropna()
    is_outline = is_given[0].all() and (is_given[:, :-1] <= is_given[:, 1:]).all()
    is_grouped = groups.is_unique and 1 < len(groups) <= 0.6 * len(written)
    are_labels = all(
        kind != "number" or written[at].dropna().str.fullmatch(YEAR).all()
        for at, kind in enumerate(kinds[:depth])
    )
    return depth if is_outline and is_grouped and are_labels and not written.ffill().duplicated().any() else 0


def is_crossed(columns: list[Cells]) -> bool:
    """Whether the groups list the same items in the same order, as a pivot table does and chance does not."""
    filled = _labels(columns).ffill()
    *outer, inner = filled.columns
    items = filled.groupby(outer, sort=False)[inner].agg(list)
    order = {label: at for at, label in enumerate(dict.fromkeys([*max(items, key=len), *filled[inner]]))}
    in_order = any(all(own == sorted(own, key=key) for own in items) for key in (None, order.__getitem__))
    return filled[inner].duplicated(keep=False).mean() >= 0.75 and in_order


def filled_down(columns: list[Cells]) -> list[Cells]:
    filled = _labels(columns).ffill()
    return [Cells.of(pa.chunked_array([filled[at].tolist()], pa.string())) for at in filled]


def _labels(columns: list[Cells]) -> pd.DataFrame:
    rows = np.arange(len(columns[0]))
    return pd.DataFrame({at: cells.at(rows).to_pandas() for at, cells in enumerate(columns)})
