"""A Chart as a plotly figure, for the dashboard and for HTML files."""

import html
import json
import math
import textwrap
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from data_agent.charts.plot import Plot, is_number, waterfall_spans
from data_agent.charts.theme import BAR_WIDTH, DARK, LIGHT
from data_agent.charts.ticks import Ticks, number_ticks, time_at, time_ticks
from data_agent.charts.traces import escape, traces_of
from data_agent.core.chart import Chart, Series
from data_agent.language import Language, say
from data_agent.language.text import printable, shorten

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

FONT_FAMILY = '"Source Sans 3", "Source Sans", "Segoe UI", "PingFang SC", "Microsoft YaHei", sans-serif'
_LONGEST_LABEL = 32
_DRAW_CHARTS = """
for (const holder of document.querySelectorAll("[data-figure]")) {
  const {data, layout} = JSON.parse(holder.dataset.figure);
  Plotly.newPlot(holder, data, layout, {responsive: true, displaylogo: false,
    modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]]});
}"""
# The page may run its own script, and can fetch nothing.
CONTENT_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data: blob:; font-src data:"
)


def to_figure(chart: Chart, language: Language, dark: bool = False) -> "Figure":
    """The chart's `note` is not in the figure: show it underneath."""
    from plotly.graph_objects import Figure

    return Figure(describe_figure(chart, language, dark))


def to_html(chart: Chart, language: Language) -> str:
    """One chart as a page that needs no network."""
    title, note = (html.escape(printable(text)) for text in (chart.title, Plot(chart, language).note))
    return (
        f'<!doctype html><html lang="{language}"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{CONTENT_POLICY}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>'
        f"<body style='max-width:60rem;margin:2rem auto;font-family:{FONT_FAMILY};color:{LIGHT.ink}'>"
        f'<h2>{title}</h2><div data-figure="{html.escape(figure_json(chart, language))}"></div>'
        f'<p style="color:{LIGHT.muted}">{note}</p><script>{drawing_script()}</script></body></html>'
    )


def figure_json(chart: Chart, language: Language) -> str:
    """The value of a `data-figure` attribute, which `drawing_script` turns into a chart."""
    return json.dumps(describe_figure(chart, language, titled=False), ensure_ascii=False, allow_nan=False)


def drawing_script() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8") + ";" + _DRAW_CHARTS


def describe_figure(
    chart: Chart, language: Language, dark: bool = False, titled: bool = True
) -> dict[str, Any]:
    plot = Plot(chart, language, DARK if dark else LIGHT)
    layout = _layout(plot, titled)
    data = []
    for index, (name, panel) in enumerate(plot.panels.items()):
        number = str(index + 1) if index else ""
        across, down = _domain(plot, index)
        traces = traces_of(plot, panel)
        if chart.kind == "pie":
            data += [trace | {"domain": {"x": across, "y": down}} for trace in traces]
        else:
            data += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in traces]
            bottom, left = _axes(plot, panel, index)
            layout[f"xaxis{number}"] = bottom | {"domain": across, "anchor": f"y{number}"}
            layout[f"yaxis{number}"] = left | {"domain": down, "anchor": f"x{number}"}
        if name:
            place = {"x": sum(across) / 2, "y": down[1], "xref": "paper", "yref": "paper"}
            anchors = {"xanchor": "center", "yanchor": "bottom", "showarrow": False}
            layout["annotations"].append({"text": f"<b>{_short(name)}</b>", **place, **anchors})
    return {"data": data, "layout": layout}


def _layout(plot: Plot, titled: bool) -> dict[str, Any]:
    chart, theme = plot.chart, plot.theme
    title = textwrap.wrap(printable(chart.title), 40 if plot.language == "zh" else 80) if titled else []
    top = 16 + 24 * len(title) + (22 if len(plot.panels) > 1 else 0)
    return {
        "template": {},
        "title": {
            "text": "<br>".join(map(escape, title)),
            "font": {"size": 16, "color": theme.ink, "weight": 600},
            **{"x": 0, "xref": "container", "y": 1, "yanchor": "top", "pad": {"t": 18, "l": 4}},
        },
        "height": top + _plot_height(plot) + (90 if chart.leanings else 30) * bool(plot.legend),
        "margin": {
            "l": 8,
            "r": 48 if plot.horizontal else 16,
            "t": top,
            "b": 44 if chart.kind == "pie" else 8,
        },
        "font": {"family": FONT_FAMILY, "size": 13, "color": theme.muted},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "barmode": _bar_mode(plot),
        "bargap": 1 - BAR_WIDTH,
        "uniformtext": {"minsize": 11, "mode": "hide"},
        "showlegend": bool(plot.legend) or chart.kind == "pie",
        "legend": {
            "title": {"text": _short(chart.legend_title), "font": {"size": 13}},
            **{"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
            **({"x": 0.5, "xanchor": "center"} if chart.kind == "pie" else {}),
            **{"traceorder": "normal", "itemsizing": "constant" if chart.kind == "scatter" else "trace"},
        },
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": theme.panel, "bordercolor": theme.rule, "font": {"color": theme.ink}},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": theme.rule, "activecolor": theme.ink},
        "annotations": [],
    }


def _bar_mode(plot: Plot) -> str:
    if plot.chart.leanings or (plot.chart.kind == "histogram" and not plot.stacked):
        return "overlay"
    return "relative" if plot.stacked else "group"


def _plot_height(plot: Plot) -> int:
    rows = math.ceil(len(plot.panels) / plot.panel_columns)
    if plot.chart.kind == "heatmap":
        return max(240, 110 + 26 * len(plot.names)) * rows
    if plot.horizontal:
        wraps = any(len(plot.label(x)) > _LONGEST_LABEL for x in plot.categories)
        bars = len(plot.categories) * max(1.5 if wraps else 1, 0 if plot.stacked else len(plot.legend) * 0.8)
        return max(130 if len(plot.categories) == 1 else 220, round(70 + 24 * bars)) * rows
    return 340 if rows == 1 else 250 * rows


def _domain(plot: Plot, index: int) -> tuple[list[float], list[float]]:
    columns = plot.panel_columns
    rows = math.ceil(len(plot.panels) / columns)
    row, column = divmod(index, columns)
    gap_across, gap_down = 0.07, 0.32 / rows
    width, height = (1 + gap_across) / columns, (1 + gap_down) / rows
    across = [column * width, min(1, (column + 1) * width - gap_across)]
    return across, [max(0, 1 - (row + 1) * height + gap_down), 1 - row * height]


def _axes(plot: Plot, panel: list[Series], index: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The bottom and left axes of one panel."""
    chart, theme = plot.chart, plot.theme
    base = {
        "automargin": True,
        "ticks": "",
        "ticklabelstandoff": 5,
        "gridcolor": theme.grid,
        "linecolor": theme.rule,
        "zerolinecolor": theme.rule,
    }
    along = base | _x_axis(plot) | {"title": _axis_title(chart.x_label)}
    if chart.kind == "heatmap":
        values = base | _category_axis(plot.names)
    else:
        values = base | _number_axis(plot, [y for series in panel for y in series.y], chart.y_style)
    known = [y for series in panel for y in (*series.y, *(series.lower or ())) if is_number(y)]
    if known and chart.kind != "heatmap" and plot.reaches_zero(min(known), max(known)):
        values["rangemode"] = "tozero"
    if chart.leanings:
        values |= _fixed(plot.scale_ticks(-1, 1, 5))
    if plot.floor:
        top = max(end for _, end in waterfall_spans(plot.data[0].y))
        values["range"] = [plot.floor, top + (top - plot.floor) * 0.12]
    values["title"] = _axis_title(chart.y_label)
    bottom, left = (values, along) if plot.horizontal else (along, values)
    if plot.horizontal or chart.kind == "heatmap":
        left |= {"autorange": "reversed", "title": {"text": ""}, "showline": False}
    if plot.labels_before_zero:
        (left if plot.horizontal else bottom)["ticklabelstandoff"] = 48 if plot.horizontal else 16
    if index % plot.panel_columns:
        left |= {"title": {"text": ""}, "showticklabels": left["type"] != "category"}
    if index + plot.panel_columns < len(plot.panels):
        bottom["title"] = {"text": ""}
    if index and not chart.separate_scales:
        bottom["matches"], left["matches"] = "x", "y"
    return bottom, left


def _axis_title(text: str) -> dict[str, Any]:
    return {"text": _short(text), "standoff": 12, "font": {"size": 13}}


def _x_axis(plot: Plot) -> dict[str, Any]:
    if plot.scale == "category":
        skipping = (
            {"nticks": 14, "tickmode": "auto"} if plot.is_sequence and len(plot.categories) > 20 else {}
        )
        return _category_axis([plot.label(x) for x in plot.categories]) | {"showline": True} | skipping
    axis = {"showgrid": plot.chart.kind == "scatter", "showline": True, "zeroline": False}
    places = plot.places
    if plot.scale == "number":
        each = {"dtick": 1} if plot.counts_whole_numbers and len(places) <= 12 else {}
        return axis | _number_axis(plot, list(places), plot.chart.x_style) | each
    if plot.grain in ("year", "quarter", "month"):
        ticks = time_ticks(min(places), max(places), 8 // plot.panel_columns, plot.grain, plot.language)
        times = [time_at(place).isoformat() for place, _ in ticks]
        return axis | {"type": "date", "tickvals": times, "ticktext": [label for _, label in ticks]}
    steps = {"clock": [None, 86_399_999], "day": [86_400_000, 2_000_000_000], "month": [2_000_000_001, None]}
    stops = [
        {"dtickrange": span, "value": say(f"charts.axis_{name}", plot.language)}
        for name, span in steps.items()
    ]
    return axis | {"type": "date", "tickformatstops": stops}


def _category_axis(labels: list[str]) -> dict[str, Any]:
    names = [escape(label) for label in labels]
    axis = {"type": "category", "categoryorder": "array", "categoryarray": names, "showgrid": False}
    long = [label for label in labels if len(label) > _LONGEST_LABEL]
    return axis | {"labelalias": {escape(label): _on_two_lines(label) for label in long}}


def _on_two_lines(label: str) -> str:
    first, *rest = textwrap.wrap(label, _LONGEST_LABEL) or [""]
    return "<br>".join(map(_short, filter(None, [first, " ".join(rest)])))


def _number_axis(plot: Plot, values: list[float | None], style: str | None) -> dict[str, Any]:
    axis: dict[str, Any] = {"type": "linear"}
    if style in ("share", "growth", "label"):
        return axis | {"tickformat": "d" if style == "label" else ",~%"}
    numbers = [value for value in values if is_number(value)]
    if max(map(abs, numbers), default=0) < 10_000:
        return axis | {"tickformat": ",~f"}
    if plot.language == "en":
        return axis | {"exponentformat": "B"}
    # plotly knows no 万 or 亿, so those ticks are fixed, and reach as high as any stack can.
    if plot.chart.kind == "waterfall":
        numbers = [plot.floor, *(end for _, end in waterfall_spans(values))]
    elif plot.shows_lengths:
        numbers.append(0)
    if not plot.chart.separate_scales and style == plot.chart.y_style and len(plot.panels) > 1:
        numbers += [y for series in plot.data for y in series.y if is_number(y)]
    if plot.chart.stack:
        numbers.append(sum(max(filter(None, series.y), default=0) for series in plot.data) / len(plot.panels))
    return axis | _fixed(number_ticks(min(numbers), max(numbers), 7, style, plot.language))


def _fixed(ticks: Ticks) -> dict[str, Any]:
    return {"tickvals": [place for place, _ in ticks], "ticktext": [label for _, label in ticks]}


def _short(text: str) -> str:
    return escape(shorten(text, _LONGEST_LABEL))
