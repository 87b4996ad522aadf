"""A file's first rows, and tests of each against the records below it."""

import re
from itertools import pairwise

from data_agent.glossary import concepts_named
from data_agent.language import vocabulary
from data_agent.reading.layout.cell_kinds import cell_kind, column_kind
from data_agent.reading.layout.numbered_periods import are_counted, are_dated
from data_agent.reading.types.wrappers import unwrap
from data_agent.reading.words import listed

_PROFILED_CELLS = 6_000  # the sample that each column's kind is judged from, over all columns
_BRACKETED = re.compile(r"[(\[（](.{1,15})[)\]）]")
YEAR = re.compile(r"(1[89]|20)\d\d(\.0)?")
_VALUE = re.compile(r"\S+@\S+\.\w+|https?://.*|[0-9a-f-]{24,}|\d+(\.\d+){3}|\d\d?:\d\d(:\d\d)?")


def read_unit(cell: str) -> str | None:
    if bracketed := _BRACKETED.fullmatch(cell):
        return bracketed[1]
    words = vocabulary("reading")
    bare = re.sub("|".join(["^$", *words["scales"]]), "", cell)
    return cell if cell in ("%", "-") or bare in listed("units") or bare in words["currencies"] else None


class FirstRows:
    """The first rows, and what the records among them look like."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.width = max(map(len, rows), default=0)
        self.rows = [[unwrap(cell.strip()) for cell in row] + [""] * (self.width - len(row)) for row in rows]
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
        clashes = self.clashes(number)
        if self.is_units(number):
            return True
        row, has_key = (
            self.rows[number],
            any(self.rows[number][at] for at in self.used[:1] if at not in self.typed),
        )
        if has_key and (len({row[at] for at in clashes}) == 1 or self._has_usual_key(number)):
            return False  # "closed" or "tbc" right across a record
        return len(clashes) > len(self.fits(number))

    def _has_usual_key(self, number: int) -> bool:
        """The row starts with a label that records have, or a code formed as theirs are."""
        return self._is_usual_code(number, self.used[0]) or self.recurs(number, self.used[0])

    def _is_usual_code(self, number: int, at: int) -> bool:
        """AB-12 among AB-7 and AB-340."""
        form, *others = (re.sub(r"\d+", "0", cell) for cell in (self.rows[number][at], *self.columns[at]))
        return "0" in form and others.count(form) > max(1, len(others) / 2)

    def is_units(self, number: int) -> bool:
        row = self.rows[number]
        if row[0].lower() in listed("unit_labels"):
            return (
                bool(self.clashes(number)) and number != self.filled[0] and len(self.typed) == len(self.used)
            )
        cells = [cell for cell in row if cell]
        is_listed = all(read_unit(cell) and cell_kind(cell) != "number" for cell in cells)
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
        """Years, or a scale such as 0 1 2 3, over columns that hold other numbers."""
        fits = [at for at in self.fits(number) if self.kinds[at] == "number"]
        if self._has_numbered_periods(number, fits):
            return True
        try:
            values = [float(self.rows[number][at]) for at in fits]
        except ValueError:
            return False
        if not fits or not all(YEAR.fullmatch(self.rows[number][at]) for at in fits):
            return self._is_scale(number, fits, values)
        below = [self.rows[other][at] for other in self.body if other != number for at in fits]
        in_order = len({later > earlier for earlier, later in pairwise(values)}) <= 1 or len(
            set(values)
        ) < len(values)
        is_near = (
            sum(bool(re.fullmatch(r"(1[5-9]|2[0-4])\d\d(\.0)?", cell)) for cell in below) > len(below) / 2
        )
        return in_order and (not is_near or (len(values) > 2 and abs(values[1] - values[0]) == 1))

    def _has_numbered_periods(self, number: int, places: list[int]) -> bool:
        """A record may make such a run by chance, so it needs another sign."""

        def is_run(row: int) -> bool:
            cells = [self.rows[row][at] for at in places]
            return are_dated(cells) or are_counted(cells)

        if not is_run(number):
            return False
        below = [other for other in self.body if other > number]
        if any(self._is_column_name(number, at, below) for at in self.used if at not in self.typed):
            return True
        if 2 * sum(map(is_run, below)) >= len(below):
            return False
        is_long = len(places) > (1 if are_dated([self.rows[number][at] for at in places]) else 2)
        return is_long and all(self._is_out_of_scale(number, at, below) for at in places[:3])

    def _is_column_name(self, number: int, at: int, below: list[int]) -> bool:
        """As Region is over North and South, and Store is not over Office and Warehouse."""

        def names_labels(row: int) -> bool:
            return any(one.kind in ("label", "entity") for one in concepts_named(self.rows[row][at][:60]))

        is_unlike = 2 * sum(map(names_labels, below)) < len(below)
        return names_labels(number) and is_unlike and not self.recurs(number, at)

    def _is_out_of_scale(self, number: int, at: int, below: list[int]) -> bool:
        """Whether most figures under this cell have more digits than it, or most have fewer."""

        def digits(row: int) -> int:
            return len(re.sub(r"[.,]\d\d?$|\D", "", self.rows[row][at]).lstrip("0"))

        others = [digits(row) for row in below if cell_kind(self.rows[row][at]) == "number"]
        longer, shorter = (
            sum(one > digits(number) for one in others),
            sum(one < digits(number) for one in others),
        )
        return max(longer, shorter) >= 0.75 * max(len(others), 1)

    def _is_scale(self, number: int, places: list[int], values: list[float]) -> bool:
        """Evenly spaced, as the records are not."""

        def is_even(cells: list[str]) -> bool:
            try:
                steps = {round(float(later) - float(earlier), 6) for earlier, later in pairwise(cells)}
            except ValueError:
                return False
            return len(steps) == 1 and steps != {0}

        is_long = len(values) > 4 or (len(values) > 2 and values[0] == 0 and len(places) < len(self.used))
        rows = [number, *(other for other in self.body if other != number)][:4]
        own, *others = (is_even([self.rows[row][at] for at in places]) for row in rows)
        return is_long and own and not any(others)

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
        if any(self._is_usual_code(number, at) for at in self.used):
            return False
        if len(self.used) == 1:  # with no other cell to tell them apart, a copy is no repeated header
            recurring = sum(self.rows[other] == row for other in self.filled) > 1 and self._repeats(number)
        else:
            recurring = 2 * sum(self.recurs(number, at) for at in self.used) >= len(self.used)
        return not recurring and not any(_VALUE.fullmatch(cell[:200]) for cell in row)

    def _repeats(self, number: int) -> bool:
        """Whether rows other than this one's copies come more than once."""
        others = [tuple(self.rows[other]) for other in self.filled if self.rows[other] != self.rows[number]]
        return len(set(others)) < len(others)
