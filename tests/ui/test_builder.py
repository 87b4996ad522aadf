"""Questions asked and changed with controls alone."""

import pandas as pd
import pytest

from data_agent import Conversation
from data_agent.charts.interactive import describe_figure
from data_agent.core.plan import Clarification, Plan, Step
from data_agent.meaning.corrections import Corrections
from data_agent.reading.formats.files import Upload
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Condition, Query
from data_agent.ui.builder import marks, queries
from data_agent.ui.builder.drill import Drill
from data_agent.ui.builder.question import BuiltQuestion, plan_after
from tests.analysis.planted import beehives, repairs


def figures(dashboard):
    return {row[0]: row[-1] for row in dashboard.last.table.rows}


def choose_metric(dashboard, word):
    options = dashboard.find("selectbox", "Metric").options
    return dashboard.choose("Metric", next(label for label in options if word in label.lower()))


def add_filter(dashboard, column, values):
    return dashboard.choose("Filter", column).choose("Values", values)


def test_a_question_is_built_from_nothing_and_each_control_changes_its_answer(dashboard):
    dashboard.click("Build a question").choose("Split by", ["region"])
    assert dashboard.chat.turns == []
    assert figures(dashboard.click("Answer this")) == {"West": 1000, "East": 600, "North": 30}

    assert figures(dashboard.choose("Period", "2024")) == {"West": 300, "East": 400, "North": 30}
    assert figures(dashboard.choose("Keep", "Top 1")) == {"East": 400}
    assert figures(choose_metric(dashboard, "profit")) == {"East": 200}
    dashboard.choose("Filter", "channel")
    assert dashboard.find("multiselect", "Values").options == ["Online", "Store"]
    assert figures(dashboard.choose("Values", ["Online"])) == {"North": 15}
    assert figures(dashboard.choose("channel", "is not")) == {"East": 200}
    assert dashboard.choose("Keep", "All").choose("Chart", "Pie").last.charts[0].kind == "pie"
    assert figures(dashboard.choose("Show as", "Share")) == pytest.approx({"East": 10 / 11, "West": 1 / 11})

    (answer,) = dashboard.chat.turns
    assert "profit" in answer.heading and "revenue" not in dashboard.text
    assert figures(dashboard.click("Undo edit")) == {"East": 200, "West": 20}


def test_the_controls_show_a_typed_question_and_a_follow_up_goes_on_from_their_edit(dashboard):
    dashboard.ask("top 3 regions by revenue in 2023")
    shown = [dashboard.find("selectbox", label).value for label in ("Period", "Keep")]
    assert (shown, dashboard.find("multiselect", "Split by").value) == (["2023", "Top 3"], ["region"])
    choose_metric(dashboard, "profit")
    assert "top 3 regions by revenue" not in dashboard.text
    assert figures(dashboard.ask("only Online")) == {"West": 50, "East": 25}


def test_a_control_that_falls_back_on_its_default_still_shows_the_question(dashboard):
    dashboard.ask("top 3 regions by profit in 2023 for Online")
    boxes = [box for box in dashboard.app.selectbox if box.value is not None]
    assert {"Top 3", "2023"} <= {box.value for box in boxes}
    assert [box.options[box.proto.default] for box in boxes] == [box.value for box in boxes]
    lists = dashboard.app.multiselect
    assert [[one.options[at] for at in one.proto.default] for one in lists] == [["region"], ["Online"]]


def test_both_sides_of_a_comparison_change_with_the_metric(dashboard):
    choose_metric(dashboard.ask("How much more revenue did West make than East"), "profit")
    assert -200 in dashboard.last.table.rows[0]
    assert "revenue" not in dashboard.last.answer + dashboard.last.heading


def test_a_gap_starts_from_the_split_and_both_of_its_groups_can_be_chosen(dashboard):
    def sides():
        facts = dashboard.last.results[-1].outcome.facts
        return facts["after"], facts["before"]

    dashboard.ask("revenue by region").choose("Question", "Group gap")
    assert dashboard.find("selectbox", "Groups of").value == "region"
    dashboard.choose("Group", "North").choose("Against", "West")
    assert sides() == (30, 1000)
    dashboard.choose("Group", "West")
    assert sides() == (1000, 30)
    dashboard.choose("Against", "Automatic")
    assert dashboard.last.plan.steps[-1].args["sides"] == ["West"]
    dashboard.choose("Groups of", "channel")
    assert dashboard.find("selectbox", "Group").options == ["Online", "Store"]
    assert sum(sides()) == 1630


def test_a_rate_gives_way_to_another_metric_whole():
    won, closed = (
        {"column": "stage", "value": "Won"},
        {"column": "stage", "op": "in", "values": ["Won", "Lost"]},
    )
    rate = Query(
        measures=[{"where": [won], "name": "won"}, {"where": [closed], "name": "closed"}],
        formulas=[{"name": "win rate", "expression": "won / closed"}],
    )
    amount = Query(measures=[{"function": "sum", "column": "amount"}])
    assert queries.with_figure(rate, amount) == amount


def test_periods_are_compared_and_chosen_by_the_day(dashboard):
    dashboard.ask("total revenue").choose("Period", "Chosen dates")
    dashboard.find("date_input", "From").set_value("2024-02-07")
    assert dashboard.run().last.table.rows == [[630]]
    dashboard.choose("Period", "Dec 2024").choose("Show as", "vs year before")
    assert dashboard.last.table.rows[0][:2] == [50, 200]


def test_a_number_filter_and_an_analysis_keep_the_rows_that_were_chosen(dashboard):
    add_filter(dashboard.ask("total revenue"), "region", ["West", "East"]).choose("Filter", "revenue")
    dashboard.find("number_input", "Values").set_value(200)
    assert dashboard.run().last.table.rows == [[1300]]
    dashboard.choose("Question", "Statistics").choose("Columns", ["profit"])
    assert (dashboard.last.plan.steps[-1].tool, dashboard.last.state) == ("statistical_analysis", "answered")
    assert "72.5" in dashboard.last.answer  # the mean of 50, 20, 200 and 20
    assert dashboard.choose("Question", "Figures").last.table.rows == [[290]]


def test_a_fiscal_year_on_the_card_adds_its_own_periods_and_splits(dashboard):
    dashboard.chat.correct(Corrections(fiscal_start=4))
    splits = dashboard.ask("total revenue").find("multiselect", "Split by").options
    dashboard.choose("Split by", [[split for split in splits if "fiscal year" in split][-1]])
    assert list(figures(dashboard).values()) == [650, 750, 230]
    assert list(figures(dashboard.choose("Period", "Last full fiscal year")).values()) == [750]


def test_an_analysis_does_not_inherit_the_formula_of_the_metric_before_it():
    derive = [{"name": "gap", "expression": "revenue - profit"}]
    question = BuiltQuestion(Query(derive=derive, measures=[{"function": "sum", "column": "gap"}]))
    assert question.as_kind("funnel", None).asks.derive == []
    tested = question.with_filters([Condition(column="gap", op=">", value=0)])
    assert tested.as_kind("funnel", None).asks.derive == question.asks.derive


def test_a_period_narrows_any_analysis(dashboard):
    dashboard.ask("total revenue in 2023").choose("Question", "Trend")
    assert dashboard.find("selectbox", "Period").value == "2023"
    assert dashboard.last.state == "answered" and "2024" not in dashboard.last.answer


def test_a_filter_on_a_report_reaches_all_of_its_charts(dashboard):
    add_filter(dashboard.ask("Analyze this data and write a report"), "region", ["East"])
    drawn = {x for chart in dashboard.last.charts for series in chart.series for x in series.x}
    assert drawn and "West" not in drawn


def test_a_request_that_was_not_understood_opens_the_builder_part_filled(dashboard, monkeypatch):
    unsure = Clarification(reason="What is oomph?", draft={"groups": [{"column": "channel"}]})
    monkeypatch.setattr("data_agent.agent.planner.plan_request", lambda *_: unsure)
    dashboard.ask("oomph by channel")
    assert dashboard.find("multiselect", "Split by").value == ["channel"]
    assert figures(dashboard.click("Answer this")) == {"Online": 680, "Store": 950}
    assert len(dashboard.chat.turns) == 1


def test_a_new_question_uses_the_cleaning_that_was_asked_for(dashboard):
    dashboard.ask("remove rows where region is North").click("Build a question").click("Answer this")
    assert dashboard.last.table.rows == [[1600]]


def orders_at(drill, mark):
    filters = marks.filters_at(mark, drill.groups, drill.question, drill.table, "en")
    return filters, list(run_query(drill.table, marks.rows_at(filters, drill.question)).frame["order_id"])


@pytest.mark.parametrize(
    ("request_", "label", "orders", "narrowed_total"),
    [
        ("revenue by region in 2024", "West", ["A5", "A8"], 300),
        ("revenue by month", "Mar 2023", ["A1", "A2"], 650),
        ("revenue by region and channel", "Store · West", ["A3", "A8"], 400),
        ("heatmap of revenue by region and channel", "Store · West", ["A3", "A8"], 400),
    ],
)
def test_a_mark_stands_for_its_own_rows(shop, request_, label, orders, narrowed_total):
    chat = Conversation(Upload("shop.csv", shop.encode()))
    answer = chat.ask(request_)
    drill = Drill.of(answer, answer.charts[0])
    filters, found = orders_at(drill, marks.marks_in(drill.plot)[label])
    assert found == orders
    narrowed = chat.run(
        plan_after(drill.preparation, marks.narrowed(filters, drill.question, drill.table), "en")
    )
    assert sum(row[-1] for row in narrowed.table.rows) == narrowed_total


@pytest.mark.parametrize(
    "request_", ["histogram of revenue", "histogram of revenue by channel", "scatter of revenue and profit"]
)
def test_ranges_and_points_share_out_the_rows(shop, request_):
    answer = Conversation(Upload("shop.csv", shop.encode())).ask(request_)
    drill, figure = Drill.of(answer, answer.charts[0]), describe_figure(answer.charts[0], "en")
    found = set()
    for curve, trace in enumerate(figure["data"]):
        for at in (at for at, y in enumerate(trace["y"]) if y):
            _, orders = orders_at(drill, drill.clicked(figure, {"curve_number": curve, "point_index": at}))
            assert len(orders) == (trace["y"][at] if "histogram" in request_ else 1 + (trace["x"][at] == 200))
            found |= set(orders)
    assert len(found) == 8


def clicks(answer, chart):
    """The height of each mark that is drawn, with the rows that a click on it lists."""
    drill, figure = Drill.of(answer, chart), describe_figure(chart, "en")
    for curve, trace in enumerate(figure["data"]):
        for at, height in enumerate(trace["x" if trace.get("orientation") == "h" else "y"]):
            mark = drill.clicked(figure, {"curve_number": curve, "point_index": at})
            filters = marks.filters_at(mark, drill.groups, drill.question, drill.table, "en")
            assert filters
            yield height, run_query(drill.table, marks.rows_at(filters, drill.question), max_rows=None).frame


@pytest.mark.parametrize("ranges", [{"bins": 4}, {"width": 150}, {"edges": [100, 250]}])
def test_a_bar_for_a_range_stands_for_the_rows_in_it(shop, ranges):
    query = {
        "filters": [{"column": "region", "op": "!=", "value": "East"}],
        "groups": [{"column": "revenue", **ranges}],
        "measures": [{"function": "sum", "column": "profit"}],
    }
    steps = [
        Step(id="load", tool="load_dataset"),
        Step(id="q", tool="query", args={"query": query}, needs=["load"]),
    ]
    answer = Conversation(Upload("shop.csv", shop.encode())).run(Plan(request="by range", steps=steps))
    found = list(clicks(answer, answer.charts[0]))
    assert len(found) > 1
    assert all(rows["profit"].sum() == height for height, rows in found)


@pytest.mark.parametrize("request_", ["is the backlog growing", "ageing of open cases"])
def test_a_mark_of_a_queue_stands_for_the_cases_then_open(request_):
    answer = Conversation(repairs()).ask(request_)
    found = list(clicks(answer, answer.charts[0]))
    assert len(found) > 2
    assert [len(rows) for _, rows in found] == [height for height, _ in found]


def test_a_point_of_a_rate_of_late_cases_stands_for_those_that_ended_then():
    answer = Conversation(repairs()).ask("turnaround analysis")
    found = list(clicks(answer, next(chart for chart in answer.charts if chart.y_style == "share")))
    assert len(found) > 2
    for height, rows in found:
        assert (rows["mended"] - rows["handed_in"]).gt(pd.Timedelta(hours=72)).mean() == pytest.approx(height)


@pytest.mark.parametrize("request_", ["pie of revenue by region", "box plot of revenue by region"])
def test_a_mark_that_takes_no_click_is_chosen_from_a_list(dashboard, request_):
    dashboard.ask(request_).choose("Look into one part", "East").find("toggle", "See its rows").set_value(
        True
    )
    assert "Rows behind it (3 of 3)" in dashboard.run().text


def test_only_marks_that_stand_for_rows_invite_a_click():
    chat = Conversation(beehives(600))
    effects, report = chat.ask("what drives swarmed_off"), chat.ask("Analyze this data and write a report")
    assert Drill.of(effects, effects.charts[0]) is None
    by_forage = next(c for c in report.material.overview_charts if "forage" in c.columns)
    assert [group.column for group in Drill.of(report, by_forage).groups] == ["forage"]
