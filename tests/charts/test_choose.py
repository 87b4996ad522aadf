import numpy as np
import pandas as pd
import pytest

from data_agent.charts.overview import overview
from data_agent.charts.switch import kinds_for, switch
from data_agent.core.chart import ChartStyle
from data_agent.core.errors import DataAgentError
from data_agent.tables.roles import make_dataset

REVENUE = [{"function": "sum", "column": "revenue"}]
AVERAGE = [{"function": "mean", "column": "revenue"}]
MONTH = {"column": "date", "grain": "month"}


def by(*columns):
    return [{"column": column} for column in columns]


def points(series):
    return dict(zip(series.x, series.y, strict=True))


def test_categories_become_bars_largest_first(shop, draw):
    chart = draw(shop, groups=by("region"), measures=REVENUE)
    assert (chart.kind, chart.columns, chart.aggregate) == ("bar", ["region", "revenue"], "sum")
    assert chart.title == "Total revenue by region"
    assert list(points(chart.series[0]).items()) == [("South", 2926), ("North", 2882), ("East", 2838)]


def test_counting_rows_names_only_the_group(shop, draw):
    chart = draw(shop, groups=by("region"), measures=[{}])
    assert (chart.columns, chart.aggregate) == (["region"], "count")


def test_time_becomes_lines_and_the_partial_month_is_marked(shop, draw):
    chart = draw(shop, groups=[*by("channel"), MONTH], measures=REVENUE)
    assert chart.kind == "line"
    assert {series.name for series in chart.series} == {"Web", "Shop"}
    assert chart.partial == ["2024-05-01"]
    assert "May 2024" in chart.note


def test_sums_are_stacked_and_averages_are_not(shop, draw):
    assert draw(shop, groups=by("region", "channel"), measures=REVENUE).stack
    assert not draw(shop, groups=by("region", "channel"), measures=AVERAGE).stack


def test_asked_kind_colour_and_facet_are_honoured(shop, draw):
    style = {"kind": "bar", "color": "region", "facet": "channel"}
    chart = draw(shop, style, groups=[*by("region", "channel"), MONTH], measures=REVENUE)
    assert chart.kind == "bar"
    assert len({(series.name, series.facet) for series in chart.series}) == 6


def test_one_number_or_a_list_of_records_gets_no_chart(shop, draw):
    assert draw(shop, measures=REVENUE) is None
    assert draw(shop, select=["product", "revenue"]) is None


def test_other_keeps_the_total(shop, draw):
    slices = points(draw(shop, {"kind": "pie"}, groups=by("product"), measures=REVENUE).series[0])
    assert len(slices) == 8 and list(slices)[-1] == "Other"
    assert sum(slices.values()) == 131 * 132 / 2


def test_other_is_the_average_of_its_rows_not_of_its_groups(shop, draw):
    bars = points(draw(shop, groups=by("product"), measures=AVERAGE).series[0])
    rows = shop.to_pandas()
    assert bars["Other"] == pytest.approx(rows.revenue[~rows["product"].isin(list(bars))].mean())


def test_other_includes_groups_beyond_the_rows_of_an_answer(draw):
    frame = pd.DataFrame({"item": [f"item {n}" for n in range(12_000)], "revenue": 2.5})
    chart = draw(make_dataset(frame, "items", roles={"revenue": "flow"}), groups=by("item"), measures=REVENUE)
    assert sum(chart.series[0].y) == 30_000
    assert "11,971" in chart.note


def test_a_long_line_keeps_its_spike_and_its_end(draw):
    times = pd.date_range("2024-01-01", periods=15_000, freq="min")
    frame = pd.DataFrame({"time": times, "revenue": np.random.default_rng(0).random(len(times))})
    frame.loc[14_001, "revenue"] = 99
    chart = draw(
        make_dataset(frame, "ticks"), groups=[{"column": "time", "grain": "minute"}], measures=REVENUE
    )
    line = chart.series[0]
    assert len(line.x) < 1600 and max(line.y) == 99
    assert line.x[-1] == times[-1].isoformat()


def test_a_pie_of_losses_is_drawn_as_bars_and_says_so(draw):
    frame = pd.DataFrame({"region": ["A", "B"] * 3, "revenue": [5.5, -2.5] * 3})
    chart = draw(make_dataset(frame, "t"), {"kind": "pie"}, groups=by("region"), measures=REVENUE)
    assert chart.kind == "bar" and "pie chart does not fit" in chart.note


def test_measures_of_different_sizes_get_their_own_scales(shop, draw):
    chart = draw(shop, groups=by("region"), measures=[*REVENUE, {"function": "mean", "column": "price"}])
    assert chart.separate_scales
    assert [series.facet for series in chart.series] == ["total revenue", "average price"]


def test_records_that_share_a_label_are_added_up(shop, draw):
    chart = draw(shop, {"kind": "bar"}, select=["region", "revenue"])
    assert points(chart.series[0]) == {"South": 2926, "North": 2882, "East": 2838}


def test_filters_reach_the_rows_of_a_histogram_and_its_title(shop, draw):
    chart = draw(
        shop, {"kind": "histogram"}, select=["revenue"], filters=[{"column": "region", "value": "East"}]
    )
    assert sum(chart.series[0].y) == 43
    assert "East" in chart.title


def test_switching_offers_only_truthful_kinds(shop, draw):
    totals = draw(shop, groups=by("region"), measures=REVENUE)
    averages = draw(shop, groups=by("region"), measures=AVERAGE)
    assert switch(totals, "pie").series == totals.series
    assert "pie" not in kinds_for(averages)
    distinct = draw(shop, groups=by("region"), measures=[{"function": "distinct", "column": "product"}])
    assert "pie" not in kinds_for(distinct)
    with pytest.raises(DataAgentError, match="cannot become a pie"):
        switch(averages, "pie")


def test_bands_keep_their_own_order(draw):
    frame = pd.DataFrame({"age": ["> 60", "18-29", "45-60", "45-60", "30-44", "45-60", "< 18"] * 3})
    assert draw(make_dataset(frame, "t"), groups=by("age"), measures=[{}]).series[0].x == [
        "< 18", "18-29", "30-44", "45-60", "> 60",
    ]  # fmt: skip


def test_currencies_get_a_panel_each_and_are_never_stacked(draw):
    frame = pd.DataFrame(
        {"region": ["A", "B"] * 10, "currency": ["USD"] * 10 + ["JPY"] * 10, "revenue": np.arange(20) + 0.5}
    )
    chart = draw(make_dataset(frame, "t"), groups=by("region"), measures=REVENUE)
    assert {series.facet for series in chart.series} == {"USD", "JPY"}
    assert chart.separate_scales and not chart.stack


def test_an_overview_calls_columns_by_their_short_names():
    frame = pd.DataFrame({"SalesRegion": ["East", "West"] * 10, "net_amount": np.arange(20) * 1.5})
    titles = [chart.title for chart in overview(make_dataset(frame, "t"), "en", ChartStyle(), list(frame))]
    assert titles == ["Total net amount by sales region", "Distribution of net amount"]
