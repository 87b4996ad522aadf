"""Shapes on a PDF's page. Text stays text and charts stay vectors."""

from functools import lru_cache
from itertools import groupby

from pydyf import PDF, Dictionary, Stream

from data_agent.charts.drawing.fonts import runs, width_of
from data_agent.charts.drawing.shapes import DASH, XY, Dots, Line, Polygon, Rect, Shape, Text
from data_agent.charts.theme import channels
from data_agent.report.pdf.embedded_font import EmbeddedFont
from data_agent.report.pdf.page_parts import PAGE_HEIGHT

_ROUND, _SQUARE = 1, 2  # a line's joins and ends
_FILLED, _FILLED_AND_OUTLINED = 0, 2  # text


class Painter:
    """Paints a document's pages, and keeps the fonts and opacities that they name."""

    def __init__(self) -> None:
        self._fonts: dict[str, EmbeddedFont] = {}
        self._opacities: dict[float, str] = {}

    def page(self, shapes: list[Shape]) -> Stream:
        page = Stream(compress=True)
        page.set_line_join(_ROUND)
        page.set_line_cap(_SQUARE)
        for (kind, color, is_dashed), alike in groupby(filter(_is_visible, shapes), _look):
            page.push_state()
            page.set_color_rgb(*_color(color), stroke=kind in (Line, Dots))
            if is_dashed:
                page.set_dash(DASH, 0)
            for shape in alike:
                self._paint(page, shape)
            page.pop_state()
        return page

    def resources(self, pdf: PDF) -> dict[str, Dictionary]:
        fonts = {name: font.add_to(pdf) for name, font in self._fonts.items()}
        states = {name: Dictionary({"ca": one, "CA": one}) for one, name in self._opacities.items()}
        return {"Font": Dictionary(fonts), "ExtGState": Dictionary(states)}

    def _paint(self, page: Stream, shape: Shape) -> None:
        match shape:
            case Text():
                self._write(page, shape)
            case Rect(x, y, width, height):
                page.rectangle(*_point(x, y), width, -height)
                page.fill()
            case Line(points, _, width):
                page.set_line_width(width)
                _trace(page, points)
                page.stroke()
            case Polygon(points, _, opacity):
                page.set_state(self._opacity(opacity))
                _trace(page, points)
                page.fill()
            case Dots(points, radius, _, opacity):
                page.set_state(self._opacity(opacity))
                page.set_line_width(2 * radius)
                page.set_line_cap(_ROUND)
                # Each is a stub of a line with round ends, which takes a fifth of the space of a circle.
                # Some viewers skip a line of no length.
                for x, y in points:
                    _trace(page, [(x - 0.01, y), (x + 0.01, y)])
                    page.stroke()

    def _write(self, page: Stream, shape: Text) -> None:
        x = shape.x
        for face, text in runs(shape.text):
            # Chinese is made bold by an outline, which spares the report a second large face.
            is_outlined = shape.bold and face == "chinese"
            bold = shape.bold and not is_outlined
            if (name := f"{face}{'-bold' * bold}") not in self._fonts:
                self._fonts[name] = EmbeddedFont(face, bold)
            if is_outlined:
                page.set_color_rgb(*_color(shape.color), stroke=True)
                page.set_line_width(shape.size / 34)
                page.set_text_rendering(_FILLED_AND_OUTLINED)
            page.begin_text()
            page.set_font_size(name, shape.size)
            page.move_text_to(*_point(x, shape.y))
            page.show_text(self._fonts[name].encode(text))
            page.end_text()
            if is_outlined:
                page.set_text_rendering(_FILLED)
            x += width_of(text, shape.size, shape.bold)

    def _opacity(self, opacity: float) -> str:
        return self._opacities.setdefault(opacity, f"opacity{len(self._opacities)}")


def _look(shape: Shape) -> tuple[type, str, bool]:
    """What is set once for a run of shapes, such as a table's cells."""
    return type(shape), shape.color, isinstance(shape, Line) and shape.dashed


def _is_visible(shape: Shape) -> bool:
    if isinstance(shape, Text):
        return bool(shape.text)
    return isinstance(shape, Rect) or len(shape.points) > isinstance(shape, Line)


@lru_cache(256)
def _color(color: str) -> tuple[float, ...]:
    return tuple(round(channel / 255, 4) for channel in channels(color))


def _point(x: float, y: float) -> XY:
    """PDF measures up from the foot of the page. More digits would only enlarge the file."""
    return round(x * 100) / 100, round((PAGE_HEIGHT - y) * 100) / 100


def _trace(page: Stream, points: list[XY]) -> None:
    page.move_to(*_point(*points[0]))
    for point in points[1:]:
        page.line_to(*_point(*point))
