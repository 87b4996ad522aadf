"""Each block of a document as pieces."""

from dataclasses import replace

from data_agent.charts.drawing.layout import ChartLayout
from data_agent.charts.drawing.shapes import Dots, Drawing, Line, Rect, Shape, moved, stacked
from data_agent.charts.drawing.text import NOTE, Type
from data_agent.charts.theme import LIGHT
from data_agent.language import Language
from data_agent.report.document import (
    Block,
    Callout,
    Document,
    Figures,
    Heading,
    Items,
    KeyFigure,
    KeyFigures,
    Paragraph,
    TableBlock,
)
from data_agent.report.pdf.page_parts import COLUMN_GAP, WIDTH, PagePiece
from data_agent.report.pdf.tables import set_grid

_TITLE = Type(24, bold=True, leading=1.2)
_SECTION = Type(15, LIGHT.accent, bold=True)
_HEADING = Type(11.5, bold=True)
_BODY = Type(9.8, leading=1.45)
_SMALL = Type(8.4, leading=1.42)
_TONES = {"lead": Type(12.5, leading=1.42), "body": _BODY, "note": replace(_SMALL, color=LIGHT.muted)}
_PADDING = 9
_CARD_GAP = 8
_INDENT = 17
_MOST_LINES = 36  # of one text, so that any piece fits on a page


def set_title(document: Document) -> PagePiece:
    style = _TITLE if _TITLE.width(document.title) <= WIDTH else replace(_TITLE, size=18)
    parts = [style.block(document.title, WIDTH, 4), Type(9.2, LIGHT.muted).block(document.subtitle, WIDTH, 2)]
    return PagePiece(stacked(parts, 4), keep_with_next=True)


def set_section_title(title: str) -> PagePiece:
    text = _SECTION.block(title, WIDTH, 3)
    rule = Line([(0, text.height + 3), (WIDTH, text.height + 3)], LIGHT.rule, 0.6)
    return PagePiece(
        Drawing(text.height + 4, [*text.shapes, rule]), 20, keep_with_next=True, bookmark=(0, title)
    )


def set_blocks(blocks: list[Block], language: Language) -> list[PagePiece]:
    pieces: list[PagePiece] = []
    for block in blocks:
        follows_heading = (
            pieces[-2].bookmark if len(pieces) > 1 else pieces and isinstance(blocks[0], Paragraph)
        )
        if isinstance(block, Figures | TableBlock) and follows_heading:
            pieces[-1] = replace(pieces[-1], keep_with_next=True)  # an opening line stays with its evidence
        pieces += _set_block(block, language)
    return pieces


def _set_block(block: Block, language: Language) -> list[PagePiece]:
    match block:
        case Heading(text):
            return [PagePiece(_HEADING.block(text, WIDTH, 3), 14, keep_with_next=True, bookmark=(1, text))]
        case Paragraph(text, tone):
            return [PagePiece(_TONES[tone].block(text, WIDTH, _MOST_LINES), 9 if tone == "lead" else 5)]
        case Callout():
            return _callout(block)
        case Items():
            return _items(block)
        case KeyFigures(cards):
            return [PagePiece(_cards(cards), 11)]
        case Figures(charts):
            width = (WIDTH - COLUMN_GAP * (len(charts) - 1)) / len(charts)
            return [PagePiece([ChartLayout(chart, language, width) for chart in charts], 12)]
        case _:
            return set_grid(block)


def _callout(callout: Callout) -> list[PagePiece]:
    """Set line by line, so that a long comment can run on to the next page."""
    width = WIDTH - 2 * _PADDING - 3
    lines = [line for text in callout.text.splitlines() for line in _BODY.wrap(text, width, 400)]
    parts = [
        Drawing(_PADDING - 2, []),
        replace(_SMALL, color=LIGHT.accent, bold=True).block(callout.label, width, 1),
    ]
    parts += [*(_BODY.block(line, width) for line in lines), Drawing(_PADDING - 2, [])]
    pieces = []
    for at, part in enumerate(parts):
        panel = [
            Rect(0, 0, WIDTH, part.height + 0.4, LIGHT.panel),
            Rect(0, 0, 2.5, part.height + 0.4, LIGHT.accent),
        ]
        drawing = Drawing(part.height, [*panel, *moved(part.shapes, _PADDING + 3, 0)])
        may_break_after = at == len(parts) - 1 or 4 <= at < len(parts) - 3
        pieces.append(PagePiece(drawing, 0 if at else 12, keep_with_next=not may_break_after))
    return pieces


def _items(items: Items) -> list[PagePiece]:
    style = _SMALL if items.small else _BODY
    indent = _INDENT if items.numbered else 11
    middle, width = style.line_height / 2, WIDTH - indent
    pieces = []
    for number, item in enumerate(items.items, 1):
        title = replace(style, bold=True).block(item.title, width, 2)
        text = stacked(
            [title, style.block(item.text, width, _MOST_LINES), _TONES["note"].block(item.note, width, 4)]
        )
        marker: Shape = Dots([(3, middle + 0.5)], 1.3, LIGHT.accent)
        if items.numbered:
            marker = replace(style, color=LIGHT.accent, bold=True).at(0, middle, f"{number}.")
        space = 6 if items.numbered else 3.5 if number > 1 and not items.small else 5 if number == 1 else 2
        held = number < len(items.items) and number in (1, len(items.items) - 1)  # no item alone on a page
        pieces.append(PagePiece(Drawing(text.height, [marker, *moved(text.shapes, indent, 0)]), space, held))
    return pieces


def _cards(cards: list[KeyFigure]) -> Drawing:
    across = max(len(cards), 3)
    width = (WIDTH - _CARD_GAP * (across - 1)) / across
    inner = width - 2 * _PADDING
    small = replace(NOTE, size=7.6, leading=1.25)
    labels = [Type(8.6, bold=True, leading=1.2).block(card.label, inner, 3) for card in cards]
    periods = [small.block(card.period, inner, 2) for card in cards]
    faces = []
    for card, label, period in zip(cards, labels, periods, strict=True):
        value = Type(20, bold=True, leading=1.25)
        value = replace(value, size=min(20, 20 * (inner - 1) / max(value.width(card.value), 1)))
        # No colour: the data cannot say whether more is better.
        change = Type(8.8, bold=True).block(card.change, inner, 1)
        # Every card's figure sits at the same height, however long its neighbours' labels are.
        head = [
            label._replace(height=max(other.height for other in labels)),
            period._replace(height=max(other.height for other in periods)),
        ]
        faces.append(
            stacked(
                [*head, value.block(card.value, inner, 1), change, small.block(card.baseline, inner, 3)], 1
            )
        )
    height = max(face.height for face in faces) + 2 * _PADDING - 2
    shapes: list[Shape] = []
    for at, face in enumerate(faces):
        left = at * (width + _CARD_GAP)
        shapes += [
            Rect(left, 0, width, height, LIGHT.panel),
            *moved(face.shapes, left + _PADDING, _PADDING - 1),
        ]
    return Drawing(height, shapes)
