"""Shapes on a PDF's page. Text stays text and charts stay vectors.

The operators are written as text, a shape at a time: a call into pydyf for each took three times as long.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from pydyf import PDF, Dictionary, Stream

from data_agent.charts.drawing.fonts import runs, width_of
from data_agent.charts.drawing.shapes import DASH, XY, Dots, Line, Polygon, Rect, Shape, Text
from data_agent.charts.theme import channels
from data_agent.report.pdf.embedded_font import EmbeddedFont
from data_agent.report.pdf.page_parts import PAGE_HEIGHT

_SAVE, _RESTORE = "q", "Q"
_ROUND_JOINS, _ROUND_ENDS, _SQUARE_ENDS = "1 j", "1 J", "2 J"
_DASHED = f"[{DASH[0]} {DASH[1]}] 0 d"
_FILL, _STROKE = "f", "S"
_FILLED_TEXT, _OUTLINED_TEXT = "0 Tr", "2 Tr"


class Painter:
    """Paints a document's pages, and keeps the fonts and opacities that they name."""

    def __init__(self) -> None:
        self._fonts: dict[str, EmbeddedFont] = {}
        self._opacities: dict[float, str] = {}

    def page(self, shapes: list[Shape]) -> Stream:
        operators = [_ROUND_JOINS, _SQUARE_ENDS]
        for (kind, color, is_dashed), alike in groupby(filter(_is_visible, shapes), _look):
            operators += _SAVE, _color(color, stroke=kind in (Line, Dots)), *[_DASHED] * is_dashed
            for shape in alike:
                operators += self._paint(shape)
            operators.append(_RESTORE)
        return Stream(["\n".join(operators).encode("ascii")], compress=True)

    def resources(self, pdf: PDF) -> dict[str, Dictionary]:
        fonts = {name: font.add_to(pdf) for name, font in self._fonts.items()}
        states = {name: Dictionary({"ca": one, "CA": one}) for one, name in self._opacities.items()}
        return {"Font": Dictionary(fonts), "ExtGState": Dictionary(states)}

    def _paint(self, shape: Shape) -> Iterator[str]:
        match shape:
            case Text():
                yield from self._write(shape)
            case Rect(x, y, width, height):
                yield from (f"{_point(x, y)} {width:f} {-height:f} re", _FILL)
            case Line(points, _, width):
                yield from (_line_width(width), _path(points), _STROKE)
            case Polygon(points, _, opacity):
                yield from (self._opacity(opacity), _path(points), _FILL)
            case Dots(points, radius, _, opacity):
                yield from (self._opacity(opacity), _line_width(2 * radius), _ROUND_ENDS)
                # Each is a stub of a line with round ends, which takes a fifth of the space of a circle.
                # Some viewers skip a line of no length.
                for x, y in points:
                    yield from (_path([(x - 0.01, y), (x + 0.01, y)]), _STROKE)

    def _write(self, shape: Text) -> Iterator[str]:
        x = shape.x
        for face, text in runs(shape.text):
            # Chinese is made bold by an outline, which spares the report a second large face.
            is_outlined = shape.bold and face == "chinese"
            bold = shape.bold and not is_outlined
            if (name := f"{face}{'-bold' * bold}") not in self._fonts:
                self._fonts[name] = EmbeddedFont(face, bold)
            if is_outlined:
                yield from (_color(shape.color, stroke=True), _line_width(shape.size / 34), _OUTLINED_TEXT)
            codes = self._fonts[name].encode(text)
            yield f"BT /{name} {shape.size:g} Tf {_point(x, shape.y)} Td {codes} Tj ET"
            if is_outlined:
                yield _FILLED_TEXT
            x += width_of(text, shape.size, shape.bold)

    def _opacity(self, opacity: float) -> str:
        return f"/{self._opacities.setdefault(opacity, f'opacity{len(self._opacities)}')} gs"


def _look(shape: Shape) -> tuple[type, str, bool]:
    """What is set once for a run of shapes, such as a table's cells."""
    return type(shape), shape.color, isinstance(shape, Line) and shape.dashed


def _is_visible(shape: Shape) -> bool:
    if isinstance(shape, Text):
        return bool(shape.text)
    return isinstance(shape, Rect) or len(shape.points) > isinstance(shape, Line)


@lru_cache(256)
def _color(color: str, stroke: bool) -> str:
    return " ".join([*(f"{channel / 255:.4f}" for channel in channels(color)), "RG" if stroke else "rg"])


def _line_width(width: float) -> str:
    return f"{width:f} w"


def _point(x: float, y: float) -> str:
    """PDF measures up from the foot of the page. More digits would only enlarge the file."""
    return f"{round(x * 100) / 100} {round((PAGE_HEIGHT - y) * 100) / 100}"


def _path(points: list[XY]) -> str:
    return " ".join([f"{_point(*points[0])} m", *(f"{_point(x, y)} l" for x, y in points[1:])])
