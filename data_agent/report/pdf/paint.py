"""Shapes as PDF's drawing operators. Text stays text and charts stay vectors."""

from collections.abc import Iterator
from functools import lru_cache

from data_agent.charts.drawing.fonts import runs, width_of
from data_agent.charts.drawing.shapes import DASH, XY, Dots, Line, Polygon, Rect, Shape, Text
from data_agent.charts.theme import channels
from data_agent.report.pdf.embedded_font import EmbeddedFont
from data_agent.report.pdf.file import PdfFile
from data_agent.report.pdf.page_parts import PAGE_HEIGHT

_ROUND_JOINS, _ROUND_ENDS, _SQUARE_ENDS = "1 j", "1 J", "2 J"


class Painter:
    """Paints a document's pages, and keeps the fonts and opacities that they name."""

    def __init__(self) -> None:
        self._fonts: dict[str, EmbeddedFont] = {}
        self._opacities: dict[float, str] = {}

    def page(self, shapes: list[Shape]) -> bytes:
        painted = (f"q {self._operators(shape)} Q" for shape in shapes if _is_visible(shape))
        return "\n".join([_ROUND_JOINS, _SQUARE_ENDS, *painted]).encode("ascii")

    def add_resources(self, file: PdfFile, reserved: str) -> None:
        fonts = " ".join(f"{name} {font.add_to(file)}" for name, font in self._fonts.items())
        states = " ".join(f"{name} <</ca {one:.3f} /CA {one:.3f}>>" for one, name in self._opacities.items())
        file.add(f"/Font <<{fonts}>> /ExtGState <<{states}>>", reserved)

    def _operators(self, shape: Shape) -> str:
        color = _color(shape.color)
        match shape:
            case Text():
                return f"{color} rg {' '.join(self._text(shape))}"
            case Rect(x, y, width, height):
                return f"{color} rg {_point(x, y)} {width:.2f} {-height:.2f} re f"
            case Line(points, _, width, dashed):
                dashes = f"[{DASH[0]} {DASH[1]}] 0 d " if dashed else ""
                return f"{color} RG {width:.2f} w {dashes}{_path(points)} S"
            case Polygon(points, _, opacity):
                return f"{color} rg {self._opacity(opacity)} {_path(points)} h f"
            case Dots(points, radius, _, opacity):
                # Each is a stub of a line with round ends, which takes a fifth of the space of a circle.
                # Some viewers skip a line of no length.
                stubs = "\n".join(f"{_point(x - 0.01, y)} m {_point(x + 0.01, y)} l S" for x, y in points)
                return f"{color} RG {self._opacity(opacity)} {2 * radius:.2f} w {_ROUND_ENDS} {stubs}"

    def _text(self, shape: Text) -> Iterator[str]:
        x = shape.x
        for face, text in runs(shape.text):
            # Chinese is made bold by an outline, which spares the report a second large face.
            is_outlined = shape.bold and face == "chinese"
            bold = shape.bold and not is_outlined
            if (name := f"/{face}{'-bold' * bold}") not in self._fonts:
                self._fonts[name] = EmbeddedFont(face, bold)
            encoded = self._fonts[name].encode(text)
            shown = f"BT {name} {shape.size:.2f} Tf {_point(x, shape.y)} Td {encoded} Tj ET"
            yield (
                f"q {_color(shape.color)} RG {shape.size / 34:.2f} w 2 Tr {shown} Q" if is_outlined else shown
            )
            x += width_of(text, shape.size, shape.bold)

    def _opacity(self, opacity: float) -> str:
        name = self._opacities.setdefault(opacity, f"/opacity{len(self._opacities)}")
        return f"{name} gs"


def _is_visible(shape: Shape) -> bool:
    if isinstance(shape, Text):
        return bool(shape.text)
    return isinstance(shape, Rect) or len(shape.points) > isinstance(shape, Line)


@lru_cache(256)
def _color(color: str) -> str:
    return " ".join(f"{channel / 255:.4f}" for channel in channels(color))


def _point(x: float, y: float) -> str:
    """PDF measures up from the foot of the page."""
    return f"{x:.2f} {PAGE_HEIGHT - y:.2f}"


def _path(points: list[XY]) -> str:
    return "\n".join(f"{_point(x, y)} {'l' if at else 'm'}" for at, (x, y) in enumerate(points))
