"""A whole chart: its title, legend, panels and note."""

import math
from dataclasses import replace

from data_agent.charts.drawing.axes import draw_axes
from data_agent.charts.drawing.marks import draw_marks, extent_of
from data_agent.charts.drawing.panels import draw_heatmap, draw_pie, heat_key
from data_agent.charts.drawing.shapes import Dots, Drawing, Line, Rect, Shape, moved, stacked
from data_agent.charts.drawing.text import LABEL, NOTE, TITLE, VALUE
from data_agent.charts.plot import Medium, Plot
from data_agent.core.chart import Chart, Series
from data_agent.language import Language, say

_TALLEST = 560
_GAP = 4
_PANEL_GAP = 14
_LEGEND_LINE = 12


class ChartLayout:
    """A chart at one width. `stretch` scales the height that suits it, so that it can fill or fit a page."""

    def __init__(self, chart: Chart, language: Language, width: float, on_page: bool = True) -> None:
        medium: Medium = "column" if width < 300 else "page" if on_page else "screen"
        self._plot = plot = Plot(chart, language, medium=medium)
        self._is_empty = not any(series.y for series in chart.series)
        self._columns = min(plot.panel_columns, 2 if chart.kind == "pie" or plot.horizontal else 3)
        self._rows = 0 if self._is_empty else math.ceil(len(plot.panels) / self._columns)
        self._panel_width = (width - _PANEL_GAP * (self._columns - 1)) / self._columns
        self._heading = 17 if len(plot.panels) > 1 else 0
        above, below = _axis_titles(plot)
        above = say("charts.empty", language) if self._is_empty else above
        self._head = stacked(
            [TITLE.block(chart.title, width, 3), _legend(plot, width), LABEL.block(above, width, 1)], 3
        )
        self._foot = stacked([LABEL.block(below, width, 1, "center"), NOTE.block(plot.note, width, 5)], 3)

    def height(self, stretch: float) -> float:
        panels = self._rows * (self._panel_height(stretch) + self._heading)
        return self._head.height + panels + self._foot.height + 2 * _GAP

    def draw(self, stretch: float, beside: float = 0) -> Drawing:
        """The chart grows toward the height of one `beside` it."""
        top, own = self._head.height + _GAP, self.height(stretch)
        extra = min(max(beside - own, 0), self._panel_height(stretch) * 0.6)
        height = own + extra
        panels = (
            []
            if self._is_empty
            else moved(self._panels(self._panel_height(stretch) + extra / self._rows), 0, top)
        )
        return Drawing(
            height, [*self._head.shapes, *panels, *moved(self._foot.shapes, 0, height - self._foot.height)]
        )

    def _panel_height(self, stretch: float) -> float:
        plot = self._plot
        if plot.chart.kind == "heatmap":
            height = 24 + len(plot.names) * max(11, (17 if len(plot.names) <= 12 else 13) * stretch)
        elif plot.horizontal:
            lanes = 1 if plot.stacked or plot.chart.kind == "box" else len(plot.names)
            row = max(17 if len(plot.categories) <= 8 else 13.5, 6 + 7 * lanes)
            height = 14 + len(plot.categories) * max(10.5, row * stretch)
        else:
            height = (132 if self._panel_width > 300 else 120) * stretch
        return min(height, _TALLEST / max(1, self._rows) - self._heading)

    def _panels(self, height: float) -> list[Shape]:
        plot, width = self._plot, self._panel_width
        extents = [extent_of(plot, panel) for panel in plot.panels.values()]
        shared = min(low for low, _ in extents), max(high for _, high in extents)
        shapes: list[Shape] = []
        for at, (name, panel) in enumerate(plot.panels.items()):
            if plot.chart.kind == "pie":
                drawn = draw_pie(plot, panel, width, height)
            elif plot.chart.kind == "heatmap":
                drawn = draw_heatmap(plot, panel, width, height)
            else:
                frame, axes = draw_axes(
                    plot, extents[at] if plot.chart.separate_scales else shared, width, height
                )
                drawn = [*axes, *draw_marks(plot, panel, frame)]
            if self._heading:
                drawn.append(replace(VALUE, bold=True).at(0, -7, name, room=width))
            row, column = divmod(at, self._columns)
            shapes += moved(
                drawn, column * (width + _PANEL_GAP), row * (height + self._heading) + self._heading
            )
        return shapes


def _axis_titles(plot: Plot) -> tuple[str, str]:
    """What goes above and below the panels. A name that the title or legend gives is not repeated."""
    chart = plot.chart
    if chart.kind == "scatter":
        return chart.y_label, chart.x_label
    if chart.kind == "pie":
        return "", ""
    along, value = (
        name * (name.casefold() not in chart.title.casefold() and name not in plot.legend)
        for name in (chart.x_label, chart.y_label)
    )
    if chart.kind == "heatmap":
        return "", along
    return ("", value) if plot.horizontal else (value, along)


def _legend(plot: Plot, width: float) -> Drawing:
    if plot.chart.kind == "heatmap":
        return Drawing(_LEGEND_LINE, heat_key(plot, width))
    shapes: list[Shape] = []
    x, y = 0.0, _LEGEND_LINE / 2
    for name, series in list(plot.legend.items())[:16]:
        label = VALUE.at(0, 0, VALUE.squeeze(name, min(220, width - 16)))
        needed = 16 + VALUE.width(label.text)
        if x and x + needed > width:
            x, y = 0, y + _LEGEND_LINE
        shapes += moved([_swatch(plot, series), label._replace(x=15)], x, y)
        x += needed + 10
    return Drawing(y + _LEGEND_LINE / 2 if shapes else 0, shapes)


def _swatch(plot: Plot, series: Series) -> Shape:
    color = plot.color(series)
    if series.role == "estimate" or (plot.chart.kind == "line" and series.role == "data"):
        return Line([(0, 0), (11, 0)], color, 1.6, series.role == "estimate")
    return (
        Dots([(7, 0)], 2.8, color) if plot.chart.kind in ("line", "scatter") else Rect(4, -3.5, 7, 7, color)
    )
