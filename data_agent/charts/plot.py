"""How a Chart is to be shown: the decisions that the screen and the page share."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, TypeGuard

from data_agent.charts.theme import LIGHT, OVERLAID_OPACITY, Theme
from data_agent.charts.ticks import Ticks, number_ticks, seconds_of
from data_agent.core.chart import Chart, Point, Series
from data_agent.language import Language, join_sentences, join_words, say
from data_agent.language.formats import format_cell, format_compact, format_share
from data_agent.language.text import display_width, printable
from data_agent.tables.time.dates import SECONDS
from data_agent.tables.time.periods import Grain

_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$")
_MOST_LABELS_LYING, _MOST_LABELS_STANDING = 40, 18
_MOST_DOTTED_POINTS = 24
_MOST_NAMED_POINTS = 25
_CROWD = 150

Medium = Literal["screen", "page", "column"]  # a column is half a page wide


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and math.isfinite(value)


@dataclass(frozen=True)
class Plot:
    chart: Chart
    language: Language
    theme: Theme = LIGHT
    medium: Medium = "screen"

    @cached_property
    def data(self) -> list[Series]:
        return [series for series in self.chart.series if series.role == "data"]

    @cached_property
    def panels(self) -> dict[str, list[Series]]:
        panels: dict[str, list[Series]] = {}
        for series in self.chart.series:
            panels.setdefault(series.facet or "", []).append(series)
        return panels or {"": []}

    @property
    def panel_columns(self) -> int:
        return 2 if len(self.panels) == 4 else min(len(self.panels), 3)

    @cached_property
    def categories(self) -> list[Point]:
        points = list(dict.fromkeys(x for series in self.chart.series for x in series.x))
        return sorted(points, key=str) if self._is_timed and self.chart.kind != "waterfall" else points

    @cached_property
    def _is_timed(self) -> bool:
        points = [x for series in self.chart.series for x in series.x if x is not None]
        return bool(points) and all(isinstance(x, str) and _ISO_TIME.match(x) for x in points)

    @property
    def grain(self) -> Grain | None:
        return next((grain for grain in SECONDS if grain == self.chart.x_style), None)

    @cached_property
    def scale(self) -> Literal["time", "number", "category"]:
        if self.chart.kind not in ("line", "area", "scatter", "histogram"):
            return "category"
        if self._is_timed:
            return "time"
        return "category" if any(isinstance(x, str) for x in self.categories) else "number"

    @cached_property
    def is_sequence(self) -> bool:
        """Whether x runs in an order of its own, so that a reader can fill in skipped labels."""
        return self._is_timed or self.chart.x_style == "ordered" or all(map(is_number, self.categories))

    @cached_property
    def horizontal(self) -> bool:
        """Bars lie down when their labels would not fit side by side, or a few would leave a page bare."""
        if self.chart.kind not in ("bar", "box", "waterfall") or self.is_sequence:
            return False
        if len(self.categories) > 60:
            return False
        if self.chart.leanings:
            return True
        if self.medium == "page" and self.chart.kind == "bar" and sum(len(s.x) for s in self.data) <= 6:
            return True
        longest = max(display_width(self.label(x)) for x in self.categories)
        return (longest + 1) * len(self.categories) * self.panel_columns > (
            50 if self.medium == "column" else 96
        )

    @cached_property
    def stacked(self) -> bool:
        """Stacked on request, and also where no two bars share a place, so that each is centred."""
        if self.chart.stack or self.chart.kind != "bar":
            return self.chart.stack
        places = [(s.facet, x) for s in self.data for x, y in zip(s.x, s.y, strict=False) if y is not None]
        return len(places) == len(set(places))

    @cached_property
    def shows_values(self) -> bool:
        marks = len(self.categories) if self.chart.leanings else sum(len(series.y) for series in self.data)
        return self.chart.kind in ("bar", "waterfall") and marks <= (
            _MOST_LABELS_LYING if self.horizontal else _MOST_LABELS_STANDING
        )

    @property
    def labels_inside(self) -> bool:
        """In a stack, and where whiskers take up the end of each bar."""
        return (self.chart.stack and len(self.names) > 1) or any(series.lower for series in self.data)

    @property
    def counts_whole_numbers(self) -> bool:
        """Whether a histogram has a bar for each whole number, so that no tick should lie between two."""
        edges = self.places if self.chart.kind == "histogram" else []
        return bool(edges) and edges[0] % 1 == 0.5 and edges[-1] - edges[0] == len(edges) - 1

    @property
    def bin_opacity(self) -> float:
        return OVERLAID_OPACITY if len(self.names) > 1 and not self.stacked else 1

    @cached_property
    def crowded(self) -> bool:
        """Whether a scatter's points must be small."""
        return any(sum(len(series.x) for series in panel) > _CROWD for panel in self.panels.values())

    @property
    def dot_opacity(self) -> float:
        return 0.5 if self.crowded else 0.85

    @property
    def shows_lengths(self) -> bool:
        """Bars and areas show a value by its distance from zero; lines, points and boxes by its place."""
        return self.chart.kind not in ("line", "scatter", "box")

    def reaches_zero(self, low: float, high: float) -> bool:
        """Whether the axis of values takes in zero. Lines, points and boxes leave it out when far from it."""
        return not self.floor and (self.shows_lengths or 0 < low < high * 0.5)

    def line_weight(self, series: Series) -> float:
        """Against the usual one. A line of many points is thinner, or it would be a blot."""
        weight = 1 if len(series.x) <= 120 else 0.62 if len(series.x) <= 400 else 0.45
        return weight * (0.75 if series.role == "estimate" else 1)

    @cached_property
    def labels_before_zero(self) -> bool:
        """Whether values are written on the far side of falling bars, and so need room there."""
        ends = [y or 0 for series in self.data for y in series.y]
        if self.chart.kind == "waterfall" and self.data:
            ends = [end for _, end in waterfall_spans(self.data[0].y)]
        return self.shows_values and not self.labels_inside and min(ends, default=0) < 0

    def is_dotted(self, series: Series) -> bool:
        """Whether a line marks each of its points."""
        return self.chart.kind == "line" and series.role == "data" and len(series.x) <= _MOST_DOTTED_POINTS

    def names_points(self, series: Series) -> bool:
        return 0 < len(series.labels) <= _MOST_NAMED_POINTS

    @cached_property
    def stack_starts(self) -> dict[Point, float]:
        """Where each stack of a diverging chart begins, so that the middle of its scale lies on zero."""
        starts: dict[Point, float] = dict.fromkeys(self.categories, 0)
        for series, leaning in zip(self.data, self.chart.leanings, strict=False):
            for x, y in zip(series.x, series.y, strict=False):
                starts[x] -= (y or 0) * (1 if leaning < 0 else 0.5 if leaning == 0 else 0)
        return starts

    def scale_ticks(self, low: float, high: float, count: int) -> Ticks:
        """For the axis of values. On a diverging chart, shares count outwards both ways."""
        ticks = number_ticks(low, high, count, self.chart.y_style, self.language)
        return [(at, label.lstrip("-")) for at, label in ticks] if self.chart.leanings else ticks

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(series.name for series in self.data))

    @cached_property
    def legend(self) -> dict[str, Series]:
        """The first series of each name, where there is more than one thing to tell apart."""
        if self.chart.kind in ("pie", "heatmap", "box", "waterfall"):
            return {}
        named = {series.name: series for series in reversed(self.chart.series)}
        order = dict.fromkeys(series.name for series in self.chart.series)
        names = [name for name in order if name]
        is_told = len(names) == 1 and (len(order) == 1 or names[0].casefold() in self.chart.title.casefold())
        # One swatch cannot stand for bars of two colours, and the axis names them.
        is_told |= self.chart.kind == "bar" and names == [self.chart.y_label]
        return {} if is_told else {name: named[name] for name in names}

    @cached_property
    def _slots(self) -> dict[Point, int]:
        return {x: index for index, x in enumerate(self.categories)}

    def place(self, x: Point) -> float | None:
        """Where a point lies along the x axis."""
        if self.scale == "category":
            return self._slots[x]
        if isinstance(x, str):
            return seconds_of(x)
        return x if is_number(x) else None

    @property
    def places(self) -> list[float]:
        return [place for x in self.categories if (place := self.place(x)) is not None]

    def label(self, x: Point) -> str:
        if x is None:
            return say("common.missing", self.language)
        return printable(
            format_cell(x, (self.grain or "time") if self._is_timed else self.chart.x_style, self.language)
        )

    def value(self, y: float | None, *, signed: bool = False) -> str:
        """A value written beside its mark."""
        if self.chart.y_style in ("share", "growth"):
            return format_share(y, signed=signed or self.chart.y_style == "growth")
        if y is not None and 10 <= abs(y) < 1000:
            return f"{y:{'+' * signed}.{0 if abs(y) >= 100 or y == int(y) else 1}f}"
        return ("+" if signed and y and y > 0 else "") + format_compact(y, self.language)

    def cell(self, y: float | None) -> str:
        """A value written in a heatmap."""
        if not is_number(y):
            return ""
        is_coefficient = self.heat_range[1] <= 1 and self.chart.y_style not in ("share", "growth")
        return f"{round(y, 2) + 0:.2f}" if is_coefficient and self.heat_range[1] > 0.1 else self.value(y)

    def bar_labels(self, series: Series) -> list[str]:
        if self.chart.kind == "waterfall":
            return [self.value(y, signed=0 < at < len(series.y) - 1) for at, y in enumerate(series.y)]
        total = sum(y or 0 for other in self.data if other.facet == series.facet for y in other.y)
        if self.chart.percent_labels and total and self.chart.y_style not in ("share", "growth"):
            return [format_share((y or 0) / total) for y in series.y]
        return [self.value(y) for y in series.y]

    def overlaps(self, series: Series) -> list[float] | None:
        """For a scatter whose points mostly coincide: each one's size, from 0 to 1, by how many it hides."""
        counts = Counter(zip(series.x, series.y, strict=False))
        if len(counts) * 4 > len(series.x) or not counts:
            return None
        most = max(counts.values())
        return [math.sqrt(counts[point] / most) for point in zip(series.x, series.y, strict=False)]

    def color(self, series: Series) -> str:
        if series.role == "highlight":
            return self.theme.fall
        if self.chart.leanings:
            return self.theme.leaning(self.chart.leanings[self.names.index(series.name)])
        if series.role == "estimate" and series.name not in self.names:
            is_taken = len(self.names) > 1 or any(other.role == "highlight" for other in self.chart.series)
            return self.theme.ink if is_taken else self.theme.fall
        return self.color_of(series.name, 0 if self.chart.kind == "box" else self.names.index(series.name))

    def color_of(self, name: Point, index: int) -> str:
        if name == say("common.other", self.language):
            return self.theme.other
        if name in (None, say("common.missing", self.language)):
            return self.theme.rule
        return self.theme.series[index % len(self.theme.series)]

    def bar_colors(self, series: Series) -> list[str]:
        theme = self.theme
        if self.chart.kind == "waterfall":
            ends = (0, len(series.y) - 1)
            changes = [
                theme.fall if ((y or 0) < 0) != self.chart.low_is_good else theme.rise for y in series.y
            ]
            return [theme.other if at in ends else color for at, color in enumerate(changes)]
        if len(self.names) > 1:
            return [self.color(series)] * len(series.x)
        marked = {x for other in self.chart.series if other.role == "highlight" for x in other.x}
        return [
            theme.fall if x in marked or (not marked and (y or 0) < 0) else self.color_of(x, 0)
            for x, y in zip(series.x, series.y, strict=False)
        ]

    @cached_property
    def floor(self) -> float:
        """Where a waterfall's totals are cut off, if standing them on zero would hide the changes."""
        if self.chart.kind != "waterfall" or not self.data:
            return 0
        levels = [end for _, end in waterfall_spans(self.data[0].y)]
        low, high = min(levels, default=0), max(levels, default=0)
        return low - (high - low) * 0.6 if 0 < high - low < high * 0.3 else 0

    @property
    def note(self) -> str:
        cut = say("charts.cut_axis", self.language) if self.floor else ""
        sized = self.chart.kind == "scatter" and any(map(self.overlaps, self.data))
        periods = [self.label(x) for x in self.chart.partial if self.label(x) not in self.chart.note]
        partial = say("common.partial", self.language, periods=join_words(periods, self.language)) * bool(
            periods
        )
        notes = [self.chart.note, partial, cut, say("charts.sized", self.language) * sized]
        return printable(join_sentences(notes, self.language))

    @cached_property
    def heat_range(self) -> tuple[float, float]:
        """The values drawn in the strongest colours. With both signs, zero is in the middle."""
        values = [y for series in self.data for y in series.y if is_number(y)] or [0]
        low, high = min(values), max(values)
        if low < 0:
            return -max(-low, high), max(-low, high)
        return (low, high) if low < high else (0, high or 1)


def waterfall_spans(values: list[float | None]) -> list[tuple[float, float]]:
    """Where each bar starts and ends. The totals stand on zero and the changes float between."""
    levels = list(accumulate(value or 0 for value in values[:-1]))
    return [*zip([0, *levels], levels, strict=False), (0, values[-1] or 0)] if values else []
