"""Find the header and the first record among a file's first rows."""

from itertools import pairwise, takewhile

from data_agent.language.text import shorten
from data_agent.reading.decisions import Layout
from data_agent.reading.layout.cell_kinds import cell_kind
from data_agent.reading.layout.first_rows import YEAR, FirstRows, read_unit
from data_agent.reading.words import listed

_LONGEST_PREAMBLE = 100


def find_layout(rows: list[list[str]], merged_rows: set[int], start: int | None, count: int | None) -> Layout:
    """`start` (from 0) and `count` are the user's word on where the header is and how many rows it has."""
    skipped = start or 0
    head = FirstRows([[] for _ in rows[:skipped]] + rows[skipped:])
    if not head.filled:
        return Layout(first_record=skipped)
    if start is None and count is None and (names := _survey_names(head)):
        return Layout(header=[0], first_record=3, names=names)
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
        units=["" if cell in ("-", "%") else read_unit(cell) or cell for cell in units],
    )


def _survey_names(head: FirstRows) -> list[str]:
    """Qualtrics gives each column a code, a wording and an import id. Only a question needs its wording."""
    if len(head.rows) < 3 or not all(cell.startswith('{"ImportId"') for cell in head.rows[2] if cell):
        return []
    return [
        f"{code} ({shorten(' '.join(wording.split()), 120)})" if '"QID' in tag and wording != code else code
        for code, wording, tag in zip(*head.rows[:3], strict=True)
        if any(head.rows[2])
    ]


def _find_header(head: FirstRows, merged_rows: set[int]) -> tuple[list[int], int]:
    """The rows of names, and the first record."""
    wide = [number for number in head.filled if head.is_wide(number)] or head.filled
    top = _after_preamble(head, wide)
    if not head.is_header(top):
        return _above_a_record(head, top)
    block = _rows_before_records(head, top)
    return _rows_of_names(head, block, merged_rows), block[-1] + 1


def _above_a_record(head: FirstRows, top: int) -> tuple[list[int], int]:
    above = [number for number in head.filled if number < top]
    if above and head.sizes[above[-1]] > 1 and head.is_foreign(above[-1]):
        return [above[-1]], above[-1] + 1  # most of its names are blank
    while top - 1 in above and head.fits(top - 1) and not head.clashes(top - 1):
        top -= 1  # records with many gaps
    return [], top


def _rows_before_records(head: FirstRows, top: int) -> list[int]:
    """Rows that are not records may follow a header: more names, units, or facts about each column."""
    block, pending = [top], list[int]()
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
    while len(block) > 1 and _is_heading(head, block[-1]):
        block.pop()
    return block[:1] if block[-1] == head.filled[-1] else block


def _is_heading(head: FirstRows, number: int) -> bool:
    """Over the first records."""
    return not head.is_wide(number) and head.sizes[number] < 2 and not head.is_units(number)


def _rows_of_names(head: FirstRows, block: list[int], merged_rows: set[int]) -> list[int]:
    best = max(
        block if len(block) < 3 else reversed(block), key=lambda number: round(head.name_score(number), 1)
    )
    header = [best]
    below = [number for number in block if number > best and not head.is_units(number)]
    while below and len(below) <= 2 and below[0] == header[-1] + 1 and _completes(head, header[-1], below[0]):
        header.append(below.pop(0))
    while len(header) < 4 and _is_group_row(head, header, merged_rows):
        header.insert(0, header[0] - 1)
    return header


def _is_years(head: FirstRows, number: int) -> bool:
    """Years under group names that span them."""
    return (
        head.sizes[number - 1] < len(head.used)
        and len(head.fits(number)) > 1
        and head.has_period_names(number)
    )


def _after_preamble(head: FirstRows, wide: list[int]) -> int:
    """The first wide row, unless it starts a few rows of settings that a blank row parts from the table."""
    wide = wide[_count_settings(head, wide) :]
    top = wide[0]
    for previous, number in pairwise(wide[:_LONGEST_PREAMBLE]):
        is_early = wide.index(number) <= len(wide) / 2 + 1 and number != wide[-1]
        if is_early and _starts_afresh(head, wide, top, number, is_parted=0 in head.sizes[previous:number]):
            top = number
    return top


def _count_settings(head: FirstRows, wide: list[int]) -> int:
    """Settings come as a name and a value, so they leave a wider table's last columns blank."""
    settings = list(takewhile(lambda number: head.sizes[number] == 2 < len(head.used), wide))
    if not 0 < len(settings) < len(wide) - 1 or any(head.rows[number][head.used[-1]] for number in settings):
        return 0
    top, number = wide[0], wide[len(settings)]
    is_complete = len({head.rows[number][at] for at in head.used} - {""}) == len(head.used)
    is_apart = len(settings) > 1 or 0 in head.sizes[top:number] or top > head.filled[0]
    return (
        len(settings) if is_complete and is_apart and head.is_header(number) and not head.fits(number) else 0
    )


def _starts_afresh(head: FirstRows, wide: list[int], top: int, number: int, *, is_parted: bool) -> bool:
    """Whether row `number` heads the table, so that those from `top` down to it are a preamble."""
    is_wider = head.sizes[number] > max(head.sizes[top:number])
    if not (is_parted or is_wider) or head.rows[number] == head.rows[top]:
        return False
    clashes = head.clashes(number)
    if not clashes or head.fits(number) or head.is_units(number) or len(clashes) < 0.8 * len(head.typed):
        return False
    records = sum(1 for row in wide if top < row < number and not head.clashes(row) and head.fits(row))
    is_table = 2 * records > wide.index(number) - wide.index(top) and not is_wider
    stands_out = len(clashes) > 1 or is_wider or _is_dense(head, number)
    return not is_table and (is_parted or records > 0) and stands_out


def _is_dense(head: FirstRows, number: int) -> bool:
    """Records follow this row with no blank between, so the blank above it means something."""
    return all(head.sizes[number : number + 3])


def _completes(head: FirstRows, upper: int, lower: int) -> bool:
    """The lower row tells apart columns that the upper does not, or is blank under a name that spans both."""
    names = [head.rows[upper][at] for at in head.used]
    needs_more = len(set(names)) < len(names) or any(
        not head.rows[upper][at] and head.rows[lower][at] for at in head.used
    )
    return needs_more or any(
        not head.rows[lower][at] or head.rows[lower][at] == head.rows[upper][at] for at in head.used
    )


def _is_group_row(head: FirstRows, header: list[int], merged_rows: set[int]) -> bool:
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
    follows_setting = number > 0 and head.sizes[number - 1] == 2
    is_setting = places == [head.used[0], head.used[0] + 1] and (follows_setting or not is_needed)
    is_periods = sum(cell_kind(row[at]) == "date" or bool(YEAR.fullmatch(row[at])) for at in places) > 1
    return not is_setting and (is_needed or is_periods or (number in merged_rows and len(places) > 1))


def _names(rows: list[list[str]], head: FirstRows) -> list[str]:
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
