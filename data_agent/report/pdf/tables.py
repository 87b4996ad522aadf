"""Tables whose cells wrap, and whose header repeats on each page."""

from dataclasses import replace
from itertools import pairwise

from data_agent.charts.drawing.shapes import Drawing, Line, Rect, Shape, moved
from data_agent.charts.drawing.text import NOTE, TITLE, Type
from data_agent.charts.theme import LIGHT
from data_agent.report.document import TableBlock
from data_agent.report.pdf.page_parts import WIDTH, PagePiece

_SIZES = (8.4, 7.6, 6.8)  # tried in turn, until no word or number has to be broken
_PADDING = 5
_LONGEST_WORD = 120
_MOST_LINES = 14


def fit_columns(grid: TableBlock) -> tuple[Type, list[float]]:
    """The type to set a table in, and its columns' widths."""
    for size in _SIZES:
        style = Type(size, leading=1.28)
        least, most = _needs(grid, style)
        if sum(least) <= WIDTH:
            break
    return style, _share_out(least, most, grid.numeric)


def set_grid(grid: TableBlock) -> list[PagePiece]:
    style, widths = fit_columns(grid)
    pieces = []
    if grid.title:
        pieces.append(PagePiece(TITLE.block(grid.title, WIDTH, 2), 13, keep_with_next=True))
    header = None
    if grid.header:
        cells = _row(grid.header, grid.numeric, widths, replace(style, bold=True), LIGHT.rule)
        header = PagePiece(
            Drawing(cells.height, [Rect(0, 0, WIDTH, cells.height, LIGHT.panel), *cells.shapes])
        )
        pieces.append(replace(header, space=4 if grid.title else 8, keep_with_next=True))
    last = len(grid.rows) - 1
    for at, row in enumerate(grid.rows):
        # A short table stays whole, and a long one never leaves one or two rows alone on a page.
        held = at < last and (last < 6 or at < 2 or at >= last - 2)
        drawing = _row(row, grid.numeric, widths, style, LIGHT.grid)
        pieces.append(PagePiece(drawing, 0, held or (at == last and bool(grid.note)), header=header))
    return pieces + [PagePiece(NOTE.block(grid.note, WIDTH), 3)] * bool(grid.note)


def _needs(grid: TableBlock, style: Type) -> tuple[list[float], list[float]]:
    """By column: the width below which text is cramped, and the width at which nothing wraps."""
    bold = replace(style, bold=True)
    least, most = [], []
    for at, inset in enumerate(_insets(grid.numeric)):
        cells, name = {row[at] for row in grid.rows}, grid.header[at] if grid.header else ""
        widest = max(map(style.width, cells), default=0)
        word = widest if grid.numeric[at] else max(map(style.narrowest, cells), default=0)
        word = max(word, bold.narrowest(name), min(widest, 5 * style.size), widest / 3)
        least.append(min(word, _LONGEST_WORD) + inset + _PADDING + 0.1)
        most.append(max(widest, bold.width(name)) + inset + _PADDING + 0.1)
    return least, most


def _insets(numeric: list[bool]) -> list[float]:
    """Text that follows a column of numbers stands further off, or the two would read as one."""
    return [_PADDING * (3 if before and not own else 1) for before, own in pairwise([False, *numeric])]


def _share_out(least: list[float], most: list[float], numeric: list[bool]) -> list[float]:
    """Narrow columns get all they want, and the wide ones wrap in what is left."""
    if sum(least) >= WIDTH:
        return [width * WIDTH / sum(least) for width in least]
    if sum(most) <= WIDTH:
        return [
            width + (WIDTH - sum(most)) * (width / sum(most) if not any(numeric) else 1 / len(most))
            for width in most
        ]
    widths, spare = list(least), WIDTH - sum(least)
    order = sorted(range(len(most)), key=lambda at: most[at] - least[at])
    for done, at in enumerate(order):
        given = min(most[at] - least[at], spare / (len(order) - done))
        widths[at] += given
        spare -= given
    return widths


def _row(cells: list[str], numeric: list[bool], widths: list[float], style: Type, rule: str) -> Drawing:
    shapes: list[Shape] = []
    left, height = 0.0, style.line_height
    for cell, is_number, width, inset in zip(cells, numeric, widths, _insets(numeric), strict=True):
        text = style.block(cell, width - inset - _PADDING, _MOST_LINES, "right" if is_number else "left")
        shapes += moved(text.shapes, left + inset, 2.6)
        left, height = left + width, max(height, text.height)
    height += 5.2
    return Drawing(height, [*shapes, Line([(0, height), (WIDTH, height)], rule)])
