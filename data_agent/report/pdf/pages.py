"""Break a document into pages. Charts shrink or grow a little, so that pages end full."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from data_agent.charts.drawing.shapes import Line, Rect, Shape, moved
from data_agent.charts.drawing.text import NOTE
from data_agent.charts.theme import LIGHT
from data_agent.language import Language, say
from data_agent.report.document import Block, Document, Figures, Items, TableBlock
from data_agent.report.pdf.page_parts import BOTTOM, MARGIN, PAGE_WIDTH, TOP, WIDTH, PagePiece
from data_agent.report.pdf.typeset import set_blocks, set_section_title, set_title

_ROOM = BOTTOM - TOP
_STRETCHES = [step / 20 for step in range(32, 15, -1)]  # from 1.6 down to 0.8
_LEAST_STRETCH = _STRETCHES[-1]
_LAST_PAGE_STRETCH = 1.2
# As shares of a page.
_FULL_ENOUGH = 0.4
_TOO_LITTLE = 0.3
_LEAST_LEFT = 0.6


@dataclass
class Page:
    shapes: list[Shape] = field(default_factory=list)
    bookmarks: list[tuple[int, str, float]] = field(default_factory=list)  # level, title, height


def lay_out(document: Document) -> list[Page]:
    first, flowing = [set_title(document)], []
    for at, (section, heading) in enumerate(zip(document.sections, document.headings, strict=True)):
        title = set_section_title(heading)
        if section.one_page and at == 0:
            first += [title, *_cut_to_fit(section.blocks, [*first, title], document.language)]
        else:
            flowing += [title, *set_blocks(section.blocks, document.language)]
    pages = _fill(first, flowing)
    if len(pages) > 1 and _height(pages[-1], 1) < _ROOM * _TOO_LITTLE:
        tighter = _fill(first, [replace(piece, space=piece.space * 0.7) for piece in flowing])
        pages = tighter if len(tighter) < len(pages) else _evened(pages)
    return [_place(pieces, number, len(pages), document) for number, pieces in enumerate(pages, 1)]


def _fill(first: list[PagePiece], flowing: list[PagePiece]) -> list[list[PagePiece]]:
    """A summary keeps the first page to itself, unless it is too short to fill it."""
    pages = [list(first)]
    if flowing and _height(first, _STRETCHES[0]) > _ROOM * _FULL_ENOUGH:
        pages.append([])
    for group in _groups(flowing):
        if pages[-1] and _height(pages[-1] + group, _LEAST_STRETCH) > _ROOM:
            pages.append([group[0].header] if group[0].header else [])
        pages[-1] += group
    return pages


def _evened(pages: list[list[PagePiece]]) -> list[list[PagePiece]]:
    """A few lines do not get a page to themselves: the section or heading that they belong to joins them."""
    *earlier, before, last = pages
    starts = [
        at for at, piece in enumerate(before) if at and piece.bookmark and not before[at - 1].keep_with_next
    ]
    for at in sorted(starts, key=lambda at: (before[at].bookmark or (1,))[0]):  # whole sections first
        moving = before[at:] + [piece for piece in last if piece is not before[-1].header]
        if _height(before[:at], 1) > _ROOM * _LEAST_LEFT and _height(moving, 1) < _ROOM:
            return [*earlier, before[:at], moving]
    return pages


def _height(pieces: list[PagePiece], stretch: float) -> float:
    return sum(piece.space + piece.height(stretch) for piece in pieces) - (pieces[0].space if pieces else 0)


def _groups(pieces: list[PagePiece]) -> Iterator[list[PagePiece]]:
    """Runs of pieces that stay together, as far as most of a page can hold them."""
    group: list[PagePiece] = []
    for piece in pieces:
        if group and _height([*group, piece], _LEAST_STRETCH) > _ROOM * 0.85:
            yield group
            group = []
        group.append(piece)
        if not piece.keep_with_next:
            yield group
            group = []
    if group:
        yield group


def _cut_to_fit(blocks: list[Block], above: list[PagePiece], language: Language) -> list[PagePiece]:
    """The longest list or table loses its last entries first; only then do whole blocks go."""
    blocks = list(blocks)
    while _height(above + (pieces := set_blocks(blocks, language)), _LEAST_STRETCH) > _ROOM:
        at, longest = max(enumerate(blocks), key=lambda pair: _entries(pair[1]))
        if isinstance(longest, Items) and len(longest.items) > 2:
            blocks[at] = replace(longest, items=longest.items[:-1])
        elif isinstance(longest, TableBlock) and len(longest.rows) > 2:
            rows = longest.rows[: min(30, len(longest.rows) - 1)]
            blocks[at] = replace(longest, rows=rows, note=say("report.cut_rows", language, shown=len(rows)))
        else:
            figures = [at for at, block in enumerate(blocks) if isinstance(block, Figures)]
            del blocks[figures[-1] if figures else -1]
    return pieces


def _entries(block: Block) -> int:
    return (
        len(block.items)
        if isinstance(block, Items)
        else len(block.rows)
        if isinstance(block, TableBlock)
        else 0
    )


def _place(pieces: list[PagePiece], number: int, count: int, document: Document) -> Page:
    most = _LAST_PAGE_STRETCH if number == count > 1 else _STRETCHES[0]
    fitting = (stretch for stretch in _STRETCHES if stretch <= most and _height(pieces, stretch) <= _ROOM)
    stretch = next(fitting, _LEAST_STRETCH)
    page = Page([Rect(0, 0, PAGE_WIDTH, 9, LIGHT.accent)] if number == 1 else [])
    top = TOP - pieces[0].space
    for piece in pieces:
        top += piece.space
        page.shapes += moved(piece.shapes(stretch), MARGIN, top)
        if piece.bookmark:
            page.bookmarks.append((*piece.bookmark, top))
        top += piece.height(stretch)
    page.shapes += [
        Line([(MARGIN, BOTTOM + 18), (MARGIN + WIDTH, BOTTOM + 18)], LIGHT.grid),
        NOTE.at(MARGIN, BOTTOM + 28, document.title, room=WIDTH - 100),
        NOTE.at(
            MARGIN + WIDTH,
            BOTTOM + 28,
            say("report.page", document.language, page=number, pages=count),
            "right",
        ),
    ]
    return page
