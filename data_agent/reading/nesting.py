"""Summary tables whose rows nest: pivot tables, outlines and tables with "of which" lines."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_agent.language import vocabulary
from data_agent.reading import totals
from data_agent.reading.cells import Cells, matches
from data_agent.reading.kinds import Kind

LONGEST_SUMMARY = 5_000  # a longer table is a list of records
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
    labels: Cells,
) -> tuple[totals.Verdict, np.ndarray]:
    """The verdict with the totals that only nesting shows, and the rows that are part of another."""
    is_left = is_record.copy()
    is_left[verdict.totals] = False

    def without(rows: np.ndarray) -> totals.Verdict:
        others = suspects.only(~np.isin(suspects.rows, rows))
        return totals.judge(others, figures, is_record & ~np.isin(np.arange(len(is_record)), rows))

    parts = _of_which(labels, is_left)
    if len(parts) and len(verdict.unbalanced) and not len((retried := without(parts)).unbalanced):
        return retried, parts
    if len(groups := _group_rows(figures, np.flatnonzero(is_left))):
        retried = without(groups) if len(verdict.totals) else verdict
        verdict = retried._replace(totals=np.union1d(retried.totals, groups))
    return verdict, parts[:0]


def _of_which(labels: Cells, is_record: np.ndarray) -> np.ndarray:
    """Rows that say so, and the rows after each that are indented further than the whole."""
    rows = np.flatnonzero(is_record)
    written = labels.written.take(labels.by_row(None)[rows]).fill_null("")
    is_part = matches(written, vocabulary("reading")["of_which"]).copy()
    indents = pc.subtract(pc.utf8_length(written), pc.utf8_length(pc.utf8_ltrim_whitespace(written)))
    whole = 0
    for at, indent in enumerate(indents.to_pylist() if is_part.any() else ()):
        is_part[at] |= at > 0 and is_part[at - 1] and indent > whole
        whole = whole if is_part[at] else indent
    return rows[is_part]


def _group_rows(figures: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """Rows that equal the sum of those below them, if that explains the whole table."""
    usable = [values for values in figures if (values[rows] >= 0).all()]
    for values in usable[:_COLUMNS_TRIED]:
        top, groups = _nest(values, rows)
        proofs = [node for node in groups if len(node.parts) > 1]
        if not proofs or not all(node.parts for node in top) or len(rows) - len(groups) < _FEWEST_PARTS:
            continue
        # 300 above 100 and 200 is easily chance, unless other groups or other columns bear it out.
        is_striking = any(float(f"{node.value:.2g}") != node.value for node in proofs)
        agreeing = sum(
            all(np.isclose(other[node.parts].sum(), other[node.row]) for node in proofs) for other in usable
        )
        if 2 * agreeing >= len(usable) and (is_striking or len(proofs) * agreeing > 2):
            return np.array(sorted(node.row for node in groups))
    return rows[:0]


def _nest(values: np.ndarray, rows: np.ndarray) -> tuple[list[_Node], list[_Node]]:
    """From the bottom up, each row takes the rows that add up to it. Gives the outermost, and all groups."""
    top: list[_Node] = []
    groups = []
    for row, value in zip(rows[::-1].tolist(), values[rows[::-1]].tolist(), strict=True):
        total, count, slack = 0.0, 0, 1e-9 * value
        while count < min(len(top), 300) and total < value - slack:
            count += 1
            total += top[-count].value
        is_sum = count > 0 and abs(total - value) <= slack and (count > 1 or not top[-1].parts)
        node = _Node(row, value, [top.pop().row for _ in range(count * is_sum)])
        top.append(node)
        groups += [node] * is_sum
    return top, groups


def section_headings(sizes: np.ndarray, is_record: np.ndarray, total_rows: np.ndarray) -> np.ndarray:
    """Labels alone on their row, each opening a section that a total closes."""
    records = np.flatnonzero(is_record)
    if len(total_rows) < 2 or not len(records):
        return records[:0]
    starts = np.searchsorted(records, [-1, *total_rows[:-1]])
    openers = np.unique(records[starts[starts < len(records)]])
    headings = openers[sizes[openers] == 1]
    return headings if 1 < len(headings) < len(records) / 2 else records[:0]


def fill_labels(columns: list[Cells], kinds: list[Kind]) -> dict[int, Cells]:
    """The leading columns, filled down, if each names its group only on the group's first row."""
    depth = next((at for at, cells in enumerate(columns) if cells.filled.all()), 0)
    if not depth or set(kinds[: depth + 1]) != {"text"} or not all(c.is_text for c in columns[: depth + 1]):
        return {}
    rows = np.arange(len(columns[0]))
    written = pd.DataFrame({at: columns[at].at(rows).to_pandas() for at in range(depth + 1)})
    is_given, filled = written.notna().to_numpy(), written.ffill()
    is_outline = is_given[0].all() and (is_given[:, :-1] <= is_given[:, 1:]).all()
    groups = written[0].dropna()
    is_grouped = groups.is_unique and 1 < len(groups) <= 0.6 * len(rows) and not filled.duplicated().any()
    if not (is_outline and is_grouped):
        return {}
    return {at: Cells.of(pa.chunked_array([filled[at].tolist()], pa.string())) for at in range(depth)}
