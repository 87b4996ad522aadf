import pytest

from data_agent.core.errors import DataAgentError
from data_agent.reading.samples import load_sample
from data_agent.tables.workspace import Workspace
from data_agent.tools.context import ToolContext
from data_agent.tools.generate_visualization import Arguments, run


def visualize(sample="sales", **arguments):
    return run(Arguments(**arguments), ToolContext(Workspace(), datasets=(load_sample(sample),)))


def test_an_overview_leads_with_the_main_measure_over_time_and_charts_no_id():
    charts = visualize().charts
    assert (charts[0].kind, charts[0].columns, charts[0].aggregate) == (
        "line",
        ["order_date", "revenue"],
        "sum",
    )
    assert {"bar", "histogram"} <= {chart.kind for chart in charts}
    assert not {"order_id", "customer_id"} & {column for chart in charts for column in chart.columns}


@pytest.mark.parametrize("kind", ["bar", "line", "scatter", "heatmap", "histogram", "pie", "box"])
def test_a_kind_alone_picks_its_own_columns(kind):
    assert {chart.kind for chart in visualize(chart={"kind": kind}).charts} == {kind}


def test_a_query_is_answered_with_its_table_and_chart():
    outcome = visualize(query={"groups": [{"column": "channel"}], "measures": [{}]})
    assert outcome.charts[0].series[0].y == [row[1] for row in outcome.table.rows]


@pytest.mark.parametrize(
    ("columns", "kind"),
    [(["revenue"], "histogram"), (["revenue", "profit"], "scatter"), (["region", "profit"], "box")],
)
def test_columns_alone_get_the_kind_that_suits_them(columns, kind):
    (chart,) = visualize(query={"select": columns}).charts
    assert (chart.kind, set(chart.columns)) == (kind, set(columns))


def test_a_kind_that_the_columns_cannot_give_is_refused():
    with pytest.raises(DataAgentError, match="do not suit a scatter plot"):
        visualize(columns=["region"], chart={"kind": "scatter"})
