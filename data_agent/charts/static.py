"""A Chart as a PNG."""

import math
from functools import cache
from io import BytesIO
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from data_agent.charts.drawing.fonts import font_path, runs, width_of
from data_agent.charts.drawing.layout import ChartLayout
from data_agent.charts.drawing.shapes import DASH, XY, Dots, Drawing, Line, Polygon, Rect, Shape, Text, moved
from data_agent.charts.theme import LIGHT, channels
from data_agent.core.chart import Chart
from data_agent.language import Language

_WIDTH = 480
_PIXELS_PER_POINT = 3
_OVERSAMPLE = 2  # Pillow does not smooth edges, so shapes are painted large and then reduced
_SCALE = _PIXELS_PER_POINT * _OVERSAMPLE


def to_png(chart: Chart, language: Language) -> bytes:
    """A picture to stand alone, with the chart's title and note."""
    return paint(ChartLayout(chart, language, _WIDTH, on_page=False).draw(1.5), _WIDTH, margin=16)


def paint(drawing: Drawing, width: float, margin: float) -> bytes:
    """`width` and `margin` are in points; the PNG has 216 dots to the inch."""
    size = math.ceil(width + 2 * margin) * _SCALE, math.ceil(drawing.height + 2 * margin) * _SCALE
    image = Image.new("RGB", size, LIGHT.paper)
    canvas = ImageDraw.Draw(image, "RGBA")
    for shape in moved(drawing.shapes, margin, margin):
        _paint(canvas, shape)
    output = BytesIO()
    image.reduce(_OVERSAMPLE).save(output, "PNG", compress_level=3, dpi=(72 * _PIXELS_PER_POINT,) * 2)
    return output.getvalue()


def _paint(canvas: ImageDraw.ImageDraw, shape: Shape) -> None:
    if isinstance(shape, Text):
        x = shape.x
        for face, text in runs(shape.text):
            font = _sized_font(face, shape.bold, shape.size * _SCALE)
            canvas.text((x * _SCALE, shape.y * _SCALE), text, shape.color, font, anchor="ls")
            x += width_of(text, shape.size, shape.bold)
    elif isinstance(shape, Rect):
        corners = [(shape.x, shape.y), (shape.x + shape.width, shape.y + shape.height)]
        canvas.rectangle(_pixels(corners), shape.color)
    elif isinstance(shape, Line):
        for stroke in filter(None, _dashes(shape.points) if shape.dashed else [shape.points]):
            canvas.line(_pixels(stroke), shape.color, round(shape.width * _SCALE), joint="curve")
    elif isinstance(shape, Dots):
        for center in _pixels(shape.points):
            canvas.circle(center, shape.radius * _SCALE, _tint(shape))
    elif len(shape.points) > 2:
        canvas.polygon(_pixels(shape.points), _tint(shape))


def _pixels(points: list[XY]) -> list[XY]:
    return [(x * _SCALE, y * _SCALE) for x, y in points]


def _tint(shape: Dots | Polygon) -> tuple[int, int, int, int]:
    return *channels(shape.color), round(255 * shape.opacity)


def _dashes(points: list[XY]) -> list[list[XY]]:
    """Pillow has no dashed lines. This walks the path in half-point steps and keeps those inside a dash."""
    strokes, travelled = [], 0.0
    for (x, y), (next_x, next_y) in pairwise(points):
        length = math.hypot(next_x - x, next_y - y)
        steps = math.ceil(length * 2) or 1
        path = [(x + (next_x - x) * at / steps, y + (next_y - y) * at / steps) for at in range(steps + 1)]
        strokes += [
            path[at : at + 2]
            for at in range(steps)
            if (travelled + length * at / steps) % sum(DASH) < DASH[0]
        ]
        travelled += length
    return strokes


@cache
def _sized_font(face: str, bold: bool, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_path(face, bold), size, layout_engine=ImageFont.Layout.BASIC)
