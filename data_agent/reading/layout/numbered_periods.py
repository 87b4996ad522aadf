"""Periods that are written as plain numbers, and so look like a record when they head a table."""

import re
import unicodedata
from itertools import pairwise

_YEAR, _MONTH = r"(19|20)\d\d", r"(0[1-9]|1[0-2])"
_DATED = [
    re.compile(form)
    for form in (_YEAR, _YEAR + _MONTH, rf"{_YEAR}\.({_MONTH}|1)", rf"{_YEAR}{_MONTH}(0[1-9]|[12]\d|3[01])")
]
_SERIALS = range(30_000, 60_000)  # a spreadsheet's numbers for days from 1982 to 2064


def are_dated(cells: list[str]) -> bool:
    """2023, 202401, 2024.01 or 20240131, in order; or a spreadsheet's day numbers, a month apart."""
    cells = list(map(_plain, cells))
    if cells and any(all(map(form.fullmatch, cells)) for form in _DATED):
        steps = [float(later) - float(earlier) for earlier, later in pairwise(cells)]
        return all(step > 0 for step in steps) or all(step < 0 for step in steps)
    days = _whole(cells)
    return len(days) > 2 and all(a in _SERIALS and 28 <= b - a <= 31 for a, b in pairwise(days))


def are_counted(cells: list[str]) -> bool:
    """1 2 3, or 21 22 23, in either direction. Months may run over the year's end, as 11 12 1."""
    numbers = _whole(cells)
    if numbers and numbers[0] in numbers[2:]:  # once under each year
        once = numbers.index(numbers[0], 2)
        return numbers[once:] == numbers[:-once] and are_counted(cells[:once])
    cycle = 12 if set(numbers) <= set(range(1, 13)) else 100
    steps = {(later - earlier) % cycle for earlier, later in pairwise(numbers)}
    return steps in ({1}, {cycle - 1}) and max(numbers) < 100


def _whole(cells: list[str]) -> list[int]:
    cells = list(map(_plain, cells))
    return list(map(int, cells)) if all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells) else []


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).removesuffix(".0")
