import json
from io import BytesIO
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from data_agent.charts.drawing.fonts import drawable, width_of
from data_agent.charts.drawing.layout import ChartLayout
from data_agent.charts.drawing.shapes import Rect, Text
from data_agent.charts.drawing.text import Type
from data_agent.charts.interactive import figure_json, to_figure, to_html
from data_agent.charts.static import to_png
from data_agent.charts.theme import DARK, LIGHT, channels
from data_agent.charts.ticks import number_ticks, seconds_of, time_ticks
from data_agent.core.chart import Chart, ChartKind, Series


def chart_of(kind="bar", x=("A", "B"), y=(10, 30), **fields):
    return Chart(kind=kind, title="Title", series=[Series(x=list(x), y=list(y))], columns=[], **fields)


def bars_of(chart):
    return [
        shape
        for shape in ChartLayout(chart, "en", 400, on_page=False).draw(1).shapes
        if isinstance(shape, Rect)
    ]


def test_bars_stand_on_zero_in_proportion():
    short, tall = bars_of(chart_of())
    assert tall.height == pytest.approx(3 * short.height)
    assert tall.y + tall.height == pytest.approx(short.y + short.height)


def test_a_waterfalls_changes_float_between_its_totals():
    before, rise, fall, after = bars_of(chart_of("waterfall", "abcd", [100, 60, -90, 70]))
    assert rise.y + rise.height == pytest.approx(before.y)
    assert (fall.y, fall.y + fall.height) == pytest.approx((rise.y, after.y))
    assert (rise.color, fall.color) == (LIGHT.rise, LIGHT.fall)


@pytest.mark.parametrize(
    ("low", "high", "style", "language", "labels"),
    [
        (0, 1_300_000, None, "en", ["0", "0.5M", "1.0M", "1.5M"]),
        (0, 1_300_000, None, "zh", ["0", "50万", "100万", "150万"]),
        (10_001, 10_004, None, "en", ["10,001", "10,002", "10,003", "10,004"]),
        (0, 0.0003, None, "en", ["0", "0.0001", "0.0002", "0.0003"]),
        (-0.1, 0.2, "growth", "en", ["-10%", "0%", "10%", "20%"]),
        (2020, 2021, "label", "en", ["2020", "2021"]),
    ],
)
def test_ticks_are_round_and_in_one_unit(low, high, style, language, labels):
    assert [label for _, label in number_ticks(low, high, 4, style, language)] == labels


def test_time_ticks_are_never_finer_than_the_data():
    ticks = time_ticks(seconds_of("2022-01-01"), seconds_of("2024-01-01"), 9, "year", "en")
    assert [label for _, label in ticks] == ["2022", "2023", "2024"]


@given(st.text("ab 中文，（W_", max_size=80), st.integers(30, 200))
def test_wrapping_loses_nothing_and_fits(text, width):
    lines = Type(9).wrap(text, width, 100)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(width_of(line, 9) <= width + 0.02 for line in lines)


def test_a_line_never_starts_with_chinese_punctuation():
    assert Type(10).wrap("一二三，四五", 31) == ["一二", "三，四", "五"]


def test_what_no_font_has_is_named():
    assert drawable("go 🚀\x00\u202e 中") == "go [rocket] 中"


NUMBERS = st.none() | st.floats(-1e15, 1e15, allow_subnormal=False).map(lambda value: round(value, 9))
PLACES = st.sampled_from([st.text(max_size=40), st.integers(-5, 3000), st.dates().map(str)])


@settings(max_examples=150)
@given(st.data(), st.sampled_from(get_args(ChartKind)), PLACES, st.booleans(), st.sampled_from([230, 480]))
def test_any_chart_stays_inside_its_box(data, kind, places, stack, width):
    x = data.draw(st.lists(st.integers(0, 99) if kind == "histogram" else places, max_size=9, unique=True))
    x = sorted(x)[: 1 if kind == "box" else None]
    count = 5 * len(x) if kind == "box" else max(0, len(x) - (kind == "histogram"))
    series = [
        Series(name=name, facet=facet, x=x, y=data.draw(st.lists(NUMBERS, min_size=count, max_size=count)))
        for name, facet in data.draw(
            st.sampled_from([[("", None)], [("a", None), ("b", None)], ["a1", "a2"]])
        )
    ]
    chart = Chart(kind=kind, title="T", series=series, columns=[], stack=stack)
    drawing = ChartLayout(chart, "en", width).draw(1)
    for text in (shape for shape in drawing.shapes if isinstance(shape, Text)):
        assert text.x >= -8 and text.x + width_of(text.text, text.size, text.bold) <= width + 8
        assert 0 <= text.y <= drawing.height + 3
    assert "layout" in json.loads(figure_json(chart, "en"))


def test_a_png_shows_the_bars():
    image = Image.open(BytesIO(to_png(chart_of(x=["华东", "$x$"]), "zh")))
    counts = {color: count for count, color in image.getcolors(1 << 20)}
    assert counts[channels(LIGHT.accent)] > image.width * image.height / 20


@pytest.mark.parametrize("kind", get_args(ChartKind))
def test_plotly_accepts_every_kind(kind):
    x = {"histogram": range(6), "box": ["A"]}.get(kind, "ABCDE")
    traces = to_figure(chart_of(kind, x, [1, 2, 3, 4, 5]), "en").data
    assert [trace.type for trace in traces] == [
        {"histogram": "bar", "waterfall": "bar", "line": "scatter", "area": "scatter"}.get(kind, kind)
    ]


def test_the_dark_figure_has_the_same_numbers_in_its_own_colours():
    trace = to_figure(chart_of(), "en", dark=True).data[0]
    assert (trace.y, trace.marker.color[0]) == ((10, 30), DARK.accent)


def test_markup_in_labels_stays_text():
    chart = chart_of(x=["<a href='x'>a</a>", "$$b$$ </script>"])
    assert to_figure(chart, "en").data[0].x == (
        "&lt;a href='x'&gt;a&lt;/a&gt;",
        "&#36;&#36;b&#36;&#36; &lt;/script&gt;",
    )
    assert to_html(chart, "en").count("</script>") == 1


def test_a_line_of_only_partial_periods_is_drawn():
    weeks = ["2024-01-01", "2024-01-08"]
    picture = Image.open(BytesIO(to_png(chart_of("line", weeks, x_style="week", partial=weeks), "en")))
    assert channels(LIGHT.accent) in {color for _, color in picture.getcolors(100_000)}
