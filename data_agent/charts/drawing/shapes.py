"""What can be painted. Lengths are in points, measured from the top left."""

from collections.abc import Callable
from typing import NamedTuple

XY = tuple[float, float]
DASH = (3, 2)  # drawn, then skipped


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    color: str


class Line(NamedTuple):
    points: list[XY]
    color: str
    width: float = 0.5
    dashed: bool = False


class Polygon(NamedTuple):
    points: list[XY]
    color: str
    opacity: float = 1


class Dots(NamedTuple):
    points: list[XY]
    radius: float
    color: str
    opacity: float = 1


class Text(NamedTuple):
    """One line, starting at `x` on the baseline `y`."""

    x: float
    y: float
    text: str
    size: float
    color: str
    bold: bool = False


Shape = Rect | Line | Polygon | Dots | Text


class Drawing(NamedTuple):
    height: float
    shapes: list[Shape]


def moved(shapes: list[Shape], across: float, down: float) -> list[Shape]:
    return [_moved(shape, across, down) for shape in shapes]


def _moved(shape: Shape, across: float, down: float) -> Shape:
    """A shape's place comes first among its fields. `_replace` takes three times as long."""
    kind: Callable[..., Shape] = type(shape)
    if isinstance(shape, Rect | Text):
        return kind(shape.x + across, shape.y + down, *shape[2:])
    return kind([(x + across, y + down) for x, y in shape.points], *shape[1:])


def stacked(drawings: list[Drawing], gap: float = 0) -> Drawing:
    """One under another. Empty ones take no room."""
    shapes: list[Shape] = []
    top = 0.0
    for drawing in drawings:
        if drawing.height:
            shapes += moved(drawing.shapes, 0, top)
            top += drawing.height + gap
    return Drawing(max(0, top - gap), shapes)
