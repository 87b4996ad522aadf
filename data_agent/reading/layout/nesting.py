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
from data_agent.reading.layout.combined import combined_rows, names_its_parts
from data_agent.reading.layout.first_rows import YEAR
from data_agent.reading.layout.totals import NO_ROWS
from data_agent.reading.types.cells import Cells, matches
from data_agent.reading.types.numbers import number_format, parse_numbers

LONGEST_SUMMARY = 5_000  # a longer table is a list of records, unless it shows signs of nesting
LAST_ROWS = 600
_CHANCE_ROWS = 50
_COLUMNS_TRIED = 3
_FEWEST_PARTS = 4


class _Node(NamedTuple):
    row: int
    value: float
    parts: list[int]  # the rows directly under it


class TotalsEvidence(NamedTuple):
    """All that totals and parts are told by. Columns go by their names."""

    suspects: totals.Suspects
    is_record: np.ndarray
    figures: dict[str, np.ndarray]  # with a value or NaN for every row
    labels: dict[str, Cells]
    dates: dict[str, Cells]
    is_outline: bool  # has labels first, and no dates
    is_summary: bool  # short, and laid out by a person
    shows_nesting: bool

    def without(self, rows: np.ndarray) -> "TotalsEvidence":
        is_record = self.is_record.copy()
        is_record[rows] = False
        return self._replace(suspects=self.suspects.only(is_record[self.suspects.rows]), is_record=is_record)

    @property
    def may_nest(self) -> bool:
        return self.is_summary or self.shows_nesting or int((self.suspects.labels >= totals.BARE).sum()) > 2


def judge(table: TotalsEvidence) -> totals.Verdict:
    """Of a table that is all here."""
    if not table.may_nest:
        return _labelled_totals(table)
    verdict = _settle(table)
    rows = np.flatnonzero(table.without(np.union1d(verdict.totals, verdict.parts)).is_record)
    for header, cells in list(table.labels.items())[:_COLUMNS_TRIED]:
        wholes, likely = combined_rows(header, cells, table.figures, [*table.dates.values()], rows)
        if len(wholes):  # without them, a total over everything may add up after all
            proved = np.union1d(wholes, np.setdiff1d(verdict.totals, verdict.unbalanced))
            rest = _settle(table.without(np.union1d(proved, verdict.parts)))
            parts = np.union1d(rest.parts, verdict.parts)
            return rest._replace(totals=np.union1d(rest.totals, proved), parts=parts)
        verdict = verdict._replace(kept=np.union1d(verdict.kept, likely))
    return verdict


def _labelled_totals(table: TotalsEvidence) -> totals.Verdict:
    if not len(table.suspects.rows):
        return totals.Verdict(NO_ROWS, NO_ROWS, NO_ROWS)
    return totals.judge(table.suspects, [*table.figures.values()], table.is_record)


def _settle(table: TotalsEvidence) -> totals.Verdict:
    """With the totals that only nesting shows, and the rows that are part of another."""
    labelled, figures, parts = [*table.labels.values()], [*table.figures.values()], _parts(table)
    verdict = _labelled_totals(table.without(parts))._replace(parts=parts)
    is_left = table.without(np.union1d(verdict.totals, parts)).is_record
    wholes = _whole_rows(labelled, figures, np.flatnonzero(is_left))
    if len(wholes):
        return verdict._replace(totals=np.union1d(verdict.totals, wholes), kept=NO_ROWS)
    if len(parts) or not table.is_outline:
        return verdict
    if len(is_left) > LONGEST_SUMMARY and not any(map(_ends_in_groups, figures[:_COLUMNS_TRIED])):
        return verdict
    # Yearbooks mark a part with #, which only a total that needs it can tell from a name.
    marked = _of_which(labelled[0], is_left, r"^[\s\x{3000}]*#")
    if len(marked) and len(verdict.unbalanced):
        retried = _labelled_totals(table.without(marked))
        if not len(retried.unbalanced):
            return retried._replace(parts=marked)
    if len(groups := _group_rows(labelled[0], figures, np.flatnonzero(is_left))):
        retried = _labelled_totals(table.without(groups)) if len(verdict.totals) else verdict
        return retried._replace(totals=np.union1d(retried.totals, groups))
    return verdict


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
            needed = 3 if is_called or len(own) == 1 else 4
            if (
                is_sum
                and is_placed
                and _summed_digits(sums[sums > 0]) >= needed
                and not _is_line_item(cells, rows[own[0]])
            ):
                found.append(rows[own])
                rows = np.delete(rows, own)
                break
    return np.concatenate(found)


def _summed_digits(figures: np.ndarray) -> int:
    """Of the largest, down to the last place that any uses: 1000 has three above 310, 420 and 270."""
    if not len(figures):
        return 0
    sizes = np.floor(np.log10(figures))
    return int((sizes.max() - sizes + totals.significant_digits(figures)).max())


def is_outline(columns: list[Cells], kinds: list[Kind]) -> bool:
    return kinds[0] == "text" and columns[0].is_text and "date" not in kinds


def shows_nesting(columns: list[Cells], kinds: list[Kind]) -> bool:
    """Whether a table of any length is worth a search, by its recurring labels or by its last rows."""
    texts = [cells for cells, kind in zip(columns, kinds, strict=True) if kind == "text" and cells.is_text]
    for cells in (cells for cells in texts[:_COLUMNS_TRIED] if len(cells.written) <= LONGEST_SUMMARY):
        if matches(cells.values, vocabulary("reading")["of_which"]).any() or names_its_parts(cells):
            return True
    numbers = [cells for cells, kind in zip(columns, kinds, strict=True) if kind == "number"]
    last = np.arange(max(0, len(columns[0]) - LAST_ROWS), len(columns[0]))
    for cells in numbers[:_COLUMNS_TRIED] if is_outline(columns, kinds) else ():
        tail = Cells(cells.at(last).cast(pa.string()))
        if any(_ends_in_groups(parse_numbers(tail, number_format(tail, mark))) for mark in (".", ",")):
            return True
    return False


def _ends_in_groups(values: np.ndarray) -> bool:
    """Whether most of the last rows add up to a row above them."""
    values = values[-LAST_ROWS:]
    _, groups = _nest(values, np.flatnonzero(values >= 0))
    sums = (node for node in groups if len(node.parts) > 1 and totals.significant_digits(node.value) >= 3)
    return 2 * sum(len(node.parts) for node in sums) > len(values)


def _parts(table: TotalsEvidence) -> np.ndarray:
    """The "of which" rows, if none is larger than the whole above it or has another date."""
    records = np.flatnonzero(table.is_record)
    for at, cells in enumerate(list(table.labels.values())[:_COLUMNS_TRIED]):
        entries = ["of_which", "included"] if table.is_outline and not at else ["of_which"]
        opening = "|".join(vocabulary("reading")[entry] for entry in entries)
        parts = _of_which(cells, table.is_record, opening)
        if not len(parts) or not len(others := np.setdiff1d(records, parts)) or others[0] > parts[0]:
            continue
        wholes = others[np.searchsorted(others, parts) - 1]
        # "3 boxes, of which one damaged" is a remark on a record of its own.
        is_remark = (
            at > 0
            and not cells.by_row(cells.filled)[wholes].all()
            and not matches(cells.at(parts), f"^({opening})").all()
        )
        is_dated = any(
            (
                dates.by_row(dates.filled)[parts] & (dates.by_row(None)[parts] != dates.by_row(None)[wholes])
            ).any()
            for dates in table.dates.values()
        )
        is_within = (not (np.abs(v[parts]) > np.abs(v[wholes])).any() for v in table.figures.values())
        if not is_remark and not is_dated and any(is_within):
            return parts
    return NO_ROWS


def _of_which(labels: Cells, is_record: np.ndarray, opening: str) -> np.ndarray:
    """Rows that say so, and the rows after each that are indented further than the whole."""
    rows, says_so = np.flatnonzero(is_record), matches(labels.written, opening)
    if not says_so.any():
        return NO_ROWS
    places = labels.by_row(None)[rows]
    written, is_part = labels.written.take(places).fill_null(""), says_so[places]
    indents = pc.subtract(pc.utf8_length(written), pc.utf8_length(pc.utf8_ltrim_whitespace(written)))
    whole = 0
    for at, indent in enumerate(indents.to_pylist()):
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
