"""The pieces that pages are filled with, and the page they go on."""

from collections.abc import Sequence
from dataclasses import dataclass

from data_agent.charts.drawing.layout import ChartLayout
from data_agent.charts.drawing.shapes import Drawing, Shape, moved

# A4, in points.
PAGE_WIDTH, PAGE_HEIGHT = 595.28, 841.89
MARGIN = 54
WIDTH = PAGE_WIDTH - 2 * MARGIN
TOP, BOTTOM = 52, PAGE_HEIGHT - 60
COLUMN_GAP = 22


@dataclass(frozen=True)
class PagePiece:
    """Never split between pages. It is a fixed drawing, or a row of charts whose height can give."""

    content: Drawing | Sequence[ChartLayout]
    space: float = 0  # above it, except at the top of a page
    keep_with_next: bool = False
    bookmark: tuple[int, str] | None = None  # a level and a title
    header: "PagePiece | None" = None  # goes first if this piece starts a page

    def height(self, stretch: float) -> float:
        if isinstance(self.content, Drawing):
            return self.content.height
        return max(chart.height(stretch) for chart in self.content)

    def shapes(self, stretch: float) -> list[Shape]:
        if isinstance(self.content, Drawing):
            return self.content.shapes
        step = (WIDTH + COLUMN_GAP) / len(self.content)
        drawings = (chart.draw(stretch, beside=self.height(stretch)) for chart in self.content)
        return [shape for at, drawing in enumerate(drawings) for shape in moved(drawing.shapes, at * step, 0)]
