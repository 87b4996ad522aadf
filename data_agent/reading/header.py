"""Find the header and the first record among a file's first rows."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from data_agent.language import vocabulary
from data_agent.reading.decisions import Layout
from data_agent.reading.numbers import looks_like_number
from data_agent.reading.times import looks_like_time
from data_agent.reading.words import is_placeholder, listed

Kind = Literal["empty", "placeholder", "number", "date", "text"]

_PROFILED_CELLS = 6_000  # the sample that each column's kind is judged from, over all columns
_LONGEST_PREAMBLE = 100
_BRACKETED = re.compile(r"[(\[（](.{1,15})[)\]）]")
_YEAR = re.compile(r"(1[89]|20)\d\d(\.0)?")
_VALUE = re.compile(r"\S+@\S+\.\w+|https?://.*|[0-9a-f-]{24,}|\d+(\.\d+){3}|\d\d?:\d\d(:\d\d)?")


@lru_cache(maxsize=1 << 14)
def cell_kind(cell: str) -> Kind:
    if not cell:
        return "empty"
    if is_placeholder(cell):
        return "placeholder"
    if not re.search(r"\d", cell):
        return "text"
    return "number" if looks_like_number(cell) else "date" if looks_like_time(cell) else "text"


def column_kind(cells: list[str]) -> Kind:
    kinds = Counter(kind for kind in map(cell_kind, cells) if kind not in ("empty", "placeholder"))
    if not kinds:
        return "empty"
    kind, count = kinds.most_common(1)[0]
    return kind if count >= 0.6 * kinds.total() else "text"


def _unit(cell: str) -> str | None:
    if bracketed := _BRACKETED.fullmatch(cell):
        return bracketed[1]
    words = vocabulary("reading")
    bare = re.sub("|".join(["^$", *words["scales"]]), "", cell)
    return cell if cell in ("%", "-") or bare in listed("units") or bare in words["currencies"] else None


class _Head:
    """The first rows, and what the records among them look like."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.width = max(map(len, rows), default=0)
        self.rows = [[cell.strip() for cell in row] + [""] * (self.width - len(row)) for row in rows]
        self.sizes = [self.width - row.count("") for row in self.rows]
        filled = [number for number, size in enumerate(self.sizes) if size and not self.is_remark(number)]
        self.filled = filled or [number for number, size in enumerate(self.sizes) if size]
        # Titles and notes are narrow, and records are in the later half.
        usual = (
            sorted(self.sizes[number] for number in self.filled)[len(self.filled) * 3 // 4] if filled else 0
        )
        wide = [number for number in self.filled if self.sizes[number] >= min(usual, max(2, usual / 2))]
        later = wide[len(wide) // 2 if len(wide) > 5 else min(1, len(wide) - 1) :]
        self.body = later[: max(8, _PROFILED_CELLS // max(self.width, 1))]
        self.columns = [[self.rows[number][at] for number in self.body] for at in range(self.width)]
        self.kinds = [column_kind(cells) for cells in self.columns]
        self.used = [at for at, cells in enumerate(self.columns) if 2 * cells.count("") <= len(cells)]
        self.typed = [at for at, kind in enumerate(self.kinds) if kind in ("number", "date")]

    def is_remark(self, number: int) -> bool:
        """A comment, a `sep=` line, or a setting such as "Exported:,2024-01-31"."""
        first = next((cell for cell in self.rows[number] if cell), "")
        is_setting = self.sizes[number] <= 2 and first.endswith((":", "："))
        is_comment = bool(re.match(r"(?i)```|sep=|# ?[\w ]+[:=]", first))
        return is_comment or (is_setting and not self._all_labels(number))

    def _all_labels(self, number: int) -> bool:
        cells = [cell for cell in self.rows[number] if cell]
        return len(cells) > 1 and all(cell.endswith((":", "：")) for cell in cells)

    def is_wide(self, number: int) -> bool:
        needed = max(min(2, len(self.used)), 0.6 * len(self.used), 1)
        if self.sizes[number] == 1 and len(self.used) == 2 and not self.rows[number][self.used[0]]:
            return True  # ",sales" over a label and a number
        return self.sizes[number] >= needed and number in self.filled

    def clashes(self, number: int) -> list[int]:
        """The columns of numbers or dates in which this row has something else."""
        row = self.rows[number]
        return [
            at
            for at in self.typed
            if cell_kind(row[at]) not in ("empty", "placeholder", self.kinds[at])
            and not self.recurs(number, at)
        ]

    def fits(self, number: int) -> list[int]:
        return [at for at in self.typed if cell_kind(self.rows[number][at]) == self.kinds[at]]

    def recurs(self, number: int, at: int) -> bool:
        row = self.rows[number]
        return bool(row[at]) and any(
            self.rows[other][at] == row[at] and self.rows[other] != row for other in self.body
        )

    def is_foreign(self, number: int) -> bool:
        """Cannot be a record, even one with a stray word in it."""
        clashes, fits = len(self.clashes(number)), len(self.fits(number))
        if self.is_units(number):
            return True
        return clashes > max(1, fits) or (clashes == 1 and not fits and not self._has_key(number))

    def _has_key(self, number: int) -> bool:
        return any(self.rows[number][at] for at in self.used[:1] if at not in self.typed)

    def is_units(self, number: int) -> bool:
        row = self.rows[number]
        if row[0].lower() in listed("unit_labels"):
            return (
                bool(self.clashes(number)) and number != self.filled[0] and len(self.typed) == len(self.used)
            )
        cells = [cell for cell in row if cell]
        is_listed = all(_unit(cell) and cell_kind(cell) != "number" for cell in cells)
        return (
            bool(cells)
            and is_listed
            and any(row[at] for at in self.typed)
            and not self._recurs_anywhere(number)
        )

    def _recurs_anywhere(self, number: int) -> bool:
        return any(self.recurs(number, at) for at in range(self.width))

    def is_subheader(self, number: int) -> bool:
        """Names under the names, over columns of text: blank above the ids, and like no record."""
        row = self.rows[number]
        skips_key = any(
            not row[at] and self.columns[at].count("") <= (number in self.body) for at in self.used[:1]
        )
        is_words = all(cell_kind(cell) in ("empty", "text") for cell in row)
        fills_blank = any(cell and not above for cell, above in zip(row, self.rows[number - 1], strict=True))
        is_patterned = fills_blank or len(set(row) - {""}) < self.sizes[number] / 2
        return (
            skips_key
            and is_words
            and is_patterned
            and self.sizes[number] > 1
            and not self._recurs_anywhere(number)
        )

    def name_score(self, number: int) -> float:
        """Roughly, how many of the row's cells would make a good name."""

        def score(cell: str) -> float:
            if cell_kind(cell) != "text":
                return 0.5 if self.has_period_names(number) else 0
            is_prose = len(cell) > 40 or cell.count(" ") > 4
            return 0.3 if re.search(r"[A-Z]\d{4}", cell) else 0.6 if is_prose else 1

        cells = {
            cell for cell, below in zip(self.rows[number], self.columns, strict=True) if cell and any(below)
        }
        is_corner_blank = [at for at in self.used if not self.rows[number][at]] == self.used[:1]
        return 0 if self.is_units(number) else sum(map(score, cells)) + is_corner_blank

    def has_period_names(self, number: int) -> bool:
        """Years, or 0 1 2 3, over columns that hold other numbers."""
        fits = [at for at in self.fits(number) if self.kinds[at] == "number"]
        try:
            values = [float(self.rows[number][at]) for at in fits]
        except ValueError:
            return False
        if not fits or not all(_YEAR.fullmatch(self.rows[number][at]) for at in fits):
            others = [[self.rows[other][at] for at in fits] for other in self.body if other != number]
            is_count = len(values) >= 3 and values == list(
                range(int(values[0] == 1), len(values) + (values[0] == 1))
            )
            return (
                is_count
                and not any(row[:2] == [self.rows[number][at] for at in fits[:2]] for row in others[:1])
                and (len(values) > 4 or len(fits) < len(self.used))
            )
        below = [self.rows[other][at] for other in self.body if other != number for at in fits]
        in_order = len({later > earlier for earlier, later in pairwise(values)}) <= 1 or len(
            set(values)
        ) < len(values)
        is_near = (
            sum(bool(re.fullmatch(r"(1[5-9]|2[0-4])\d\d(\.0)?", cell)) for cell in below) > len(below) / 2
        )
        return in_order and (not is_near or (len(values) > 2 and abs(values[1] - values[0]) == 1))

    def is_header(self, number: int) -> bool:
        row, clashes, fits = self.rows[number], self.clashes(number), self.fits(number)
        if clashes:  # unless it is one stray word in a record
            return (
                3 * len(clashes) >= len(fits) or clashes[0] == self.typed[0] or self.has_period_names(number)
            )
        if self.has_period_names(number):
            return True
        if len(self.filled) == 1:
            return not fits
        if fits:
            return not row[self.used[0]] and all(self.columns[self.used[0]]) if self.used else False
        recurring = sum(self.recurs(number, at) for at in self.used)
        return 2 * recurring < max(len(self.used), 3) and not any(map(_VALUE.fullmatch, row))


def find_layout(rows: list[list[str]], merged_rows: set[int], start: int | None, count: int | None) -> Layout:
    """`start` (from 0) and `count` are the user's word on where the header is and how many rows it has."""
    skipped = start or 0
    head = _Head([[] for _ in rows[:skipped]] + rows[skipped:])
    if not head.filled:
        return Layout(first_record=skipped)
    if start is None:
        header, first = _find_header(head, merged_rows)
        start = min([*header, first])
    else:
        header, first = [start], start + 1
    if count is not None:
        header, first = list(range(start, min(start + count, len(rows)))), start + count
    above = range(header[-1] + 1, min(first, len(rows))) if header else ()
    units = next((head.rows[number] for number in above if head.is_units(number)), [])
    return Layout(
        header=header,
        first_record=first,
        names=_names([head.rows[number] for number in header], head),
        units=["" if cell in ("-", "%") else _unit(cell) or cell for cell in units],
    )


def _find_header(head: _Head, merged_rows: set[int]) -> tuple[list[int], int]:
    wide = [number for number in head.filled if head.is_wide(number)] or head.filled
    top = _after_preamble(head, wide)
    if not head.is_header(top):
        above = [number for number in head.filled if number < top]
        if above and head.sizes[above[-1]] > 1 and head.is_foreign(above[-1]):
            return [above[-1]], above[-1] + 1  # most of its names are blank
        while top - 1 in above and head.fits(top - 1) and not head.clashes(top - 1):
            top -= 1  # records with many gaps
        return [], top
    # Rows that are not records may follow: more names, units, or facts about each column.
    block, pending = [top], []
    for number in (number for number in head.filled if top < number < top + _LONGEST_PREAMBLE):
        if head.rows[number] == head.rows[top] and len(block) == 1:
            break
        if head.is_foreign(number) or (
            number == top + 1 and (head.is_subheader(number) or _is_years(head, number))
        ):
            block, pending = [*block, *pending, number], []
        elif head.clashes(number) and len(block) > 1:
            pending.append(number)
        else:
            break
    while (
        len(block) > 1
        and not head.is_wide(block[-1])
        and head.sizes[block[-1]] < 2
        and not head.is_units(block[-1])
    ):
        block.pop()  # a heading over the first records
    if len(block) > 1 and block[-1] == head.filled[-1]:
        block = block[:1]
    best = max(
        block if len(block) < 3 else reversed(block), key=lambda number: round(head.name_score(number), 1)
    )
    header = [best]
    below = [number for number in block if number > best and not head.is_units(number)]
    while below and len(below) <= 2 and below[0] == header[-1] + 1 and _completes(head, header[-1], below[0]):
        header.append(below.pop(0))
    while len(header) < 4 and _is_group_row(head, header, merged_rows):
        header.insert(0, header[0] - 1)
    return header, block[-1] + 1


def _is_years(head: _Head, number: int) -> bool:
    """Years under group names that span them."""
    return (
        head.sizes[number - 1] < len(head.used)
        and len(head.fits(number)) > 1
        and head.has_period_names(number)
    )


def _after_preamble(head: _Head, wide: list[int]) -> int:
    """The first wide row, unless it starts a few rows of settings that a blank row parts from the table."""
    top = wide[0]
    for previous, number in pairwise(wide[:_LONGEST_PREAMBLE]):
        is_parted = 0 in head.sizes[previous:number]
        is_wider = head.sizes[number] > max(head.sizes[top:number])
        is_early = wide.index(number) <= len(wide) / 2 + 1 and number != wide[-1]
        if not (is_early and (is_parted or is_wider)) or head.rows[number] == head.rows[top]:
            continue
        clashes = head.clashes(number)
        if (
            clashes
            and not head.fits(number)
            and not head.is_units(number)
            and len(clashes) >= 0.8 * len(head.typed)
        ):
            records = [
                other
                for other in wide
                if top < other < number and not head.clashes(other) and head.fits(other)
            ]
            is_table = 2 * len(records) > wide.index(number) - wide.index(top) and not is_wider
            if (
                not is_table
                and (is_parted or records)
                and (len(clashes) > 1 or is_wider or _is_dense(head, number))
            ):
                top = number
    return top


def _is_dense(head: _Head, number: int) -> bool:
    """Records follow this row with no blank between, so the blank above it means something."""
    return all(head.sizes[number : number + 3])


def _completes(head: _Head, upper: int, lower: int) -> bool:
    """The lower row tells apart columns that the upper one does not, or is blank under a name that spans both."""
    names = [head.rows[upper][at] for at in head.used]
    needs_more = len(set(names)) < len(names) or any(
        not head.rows[upper][at] and head.rows[lower][at] for at in head.used
    )
    return needs_more or any(
        not head.rows[lower][at] or head.rows[lower][at] == head.rows[upper][at] for at in head.used
    )


def _is_group_row(head: _Head, header: list[int], merged_rows: set[int]) -> bool:
    """Whether the row above the header names groups of its columns, and is no title."""
    number = header[0] - 1
    if number not in head.filled:
        return False
    row = head.rows[number]
    places = [at for at, cell in enumerate(row) if cell]
    names = _names([head.rows[other] for other in header], head)
    names = [names[at] for at in head.used]
    if not head.used or (len(places) == 1 and places[0] <= head.used[0]):
        return False
    is_needed = len(set(names)) < len(names) or any(
        row[at] and not name for at, name in zip(head.used, names, strict=True)
    )
    is_setting = places == [head.used[0], head.used[0] + 1] and not is_needed
    is_periods = sum(cell_kind(row[at]) == "date" or bool(_YEAR.fullmatch(row[at])) for at in places) > 1
    return not is_setting and (is_needed or is_periods or (number in merged_rows and len(places) > 1))


def _names(rows: list[list[str]], head: _Head) -> list[str]:
    """A group's name carries on over the blanks to its right, as far as there are names under it."""
    if len(rows) == 1:
        return [" ".join(cell.split()) for cell in rows[0]]
    names, carried = [], [""] * len(rows)
    for at in range(head.width if rows else 0):
        cells = [row[at] for row in rows]
        for level, cell in enumerate(cells):
            if cell:
                carried[level:] = [cell] + [""] * (len(rows) - level - 1)
        carried[-1] = cells[-1]
        parts = [part for part in dict.fromkeys(carried) if part] if any(cells) else []
        parts = [part for part in parts if part.lower() not in listed("filler_names")] or parts
        names.append(" ".join(" ".join(parts).split()))
    return names
