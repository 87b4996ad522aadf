"""The analyses of particular fields, and analyses of the card's metrics and events."""

import numpy as np
import pandas as pd
import pytest

import data_agent
from data_agent.core.plan import Plan
from data_agent.tables.roles import make_dataset

TOOL = "statistical_analysis"
LEFT = [{"column": "left_company", "value": True}]
SALES = [{"column": "department", "value": "Sales"}]
ROWS = 400


@pytest.fixture(scope="module")
def tables(shop):
    rng = np.random.default_rng(1)

    def pick(*values):
        return rng.choice(values, ROWS)

    def days():
        return pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 700, ROWS), "D")

    opened, overtime, visits = days(), pick(True, False), rng.integers(900, 1000, ROWS)
    frames = {
        "staff": {
            "employee_id": np.arange(ROWS),
            "department": pick("Sales", "Legal", "Design"),
            "age": rng.integers(20, 60, ROWS),
            "salary": rng.uniform(3e4, 9e4, ROWS).round(2),
            "overtime": overtime,
            "left_company": rng.random(ROWS) < 0.1 + 0.4 * overtime,
        },
        "appointments": {
            "date": days(),
            "clinic": pick("Harbour", "Hillside"),
            "no_show": rng.random(ROWS) < 0.2,
        },
        "test": {
            "user_id": np.arange(ROWS),
            "variant": pick("control", "treatment"),
            "converted": pick(True, False),
        },
        "site": {
            "date": days(),
            "device": pick("Phone", "Desktop"),
            "visits": visits,
            "signups": visits // 9,
            "purchases": visits // 50,
        },
        "ledger": {
            "date": days(),
            "account": pick("Rent", "Travel"),
            "budget": 100.5,
            "actual": rng.uniform(50, 150, ROWS),
        },
        "tickets": {
            "ticket_id": np.arange(ROWS),
            "priority": pick("Low", "High"),
            "created_at": opened,
            "resolved_at": opened + pd.to_timedelta(rng.integers(1, 60, ROWS), "h"),
        },
        "survey": {
            "plan": pick("Free", "Pro"),
            "How likely are you to recommend us?": rng.integers(0, 11, ROWS),
            "comment": pick("the app is too slow", "it is hard to find the invoices", "we like the support"),
        },
        "quotes": {
            "date": pd.date_range("2024-01-01", periods=ROWS),
            "symbol": "ABC",
            "close": 100 * np.exp(rng.normal(0, 0.01, ROWS).cumsum()),
        },
    }
    return {"shop": shop} | {name: make_dataset(pd.DataFrame(frame), name) for name, frame in frames.items()}


@pytest.mark.parametrize(
    ("table", "english", "chinese", "expected"),
    [
        ("staff", "why do people leave", "流失原因", {"analysis": "drivers", "rate_of": LEFT}),
        (
            "staff",
            "why do people in Sales leave?",
            "Sales的员工为什么离职",
            {"analysis": "drivers", "rate_of": LEFT, "filters": SALES},
        ),
        (
            "staff",
            "who is most likely to leave",
            "哪些员工最可能离职",
            {"analysis": "drivers", "rate_of": LEFT, "method": "risk"},
        ),
        (
            "staff",
            "what drives salary among leavers",
            "离职员工的工资受什么影响",
            {"analysis": "drivers", "target": "salary", "filters": LEFT},
        ),
        (
            "staff",
            "cluster them into 4 groups",
            "聚成4类",
            {"analysis": "segments", "method": "clusters", "clusters": 4},
        ),
        ("test", "which variant won", "哪个版本效果更好", {"analysis": "experiment"}),
        (
            "site",
            "where do we lose people in the funnel, by device",
            "按device做漏斗分析",
            {"analysis": "funnel", "by": ["device"]},
        ),
        (
            "ledger",
            "how are we doing against budget last month",
            "上个月预算执行情况",
            {"analysis": "budget", "period": {"unit": "month"}},
        ),
        ("tickets", "is the backlog growing", "积压分析", {"analysis": "durations", "method": "backlog"}),
        (
            "survey",
            "analyze NPS by plan",
            "按plan分析净推荐值",
            {"analysis": "survey", "method": "nps", "by": ["plan"]},
        ),
        ("survey", "what are customers complaining about", "客户在抱怨什么", {"analysis": "themes"}),
        ("shop", "RFM", "用RFM做客户分层", {"analysis": "segments", "method": "rfm"}),
        ("quotes", "drawdown", "最大回撤", {"analysis": "prices", "method": "drawdown"}),
        (
            "appointments",
            "trend of the no-show rate",
            "爽约率的趋势",
            {"analysis": "trend", "metric": "no-show rate"},
        ),
        (
            "shop",
            "why did orders drop",
            "订单量为什么下降",
            {"analysis": "change", "aggregate": "count", "expected": "down"},
        ),
    ],
)
def test_each_is_reached_in_both_languages(talk_about, tables, table, english, chinese, expected):
    assert [talk_about(tables[table]).args(request, TOOL) for request in (english, chinese)] == [expected] * 2


@pytest.mark.parametrize(
    ("table", "request_text"),
    [
        ("survey", "NPS by plan"),
        ("tickets", "median resolution time"),
        ("test", "conversion rate by variant"),
    ],
)
def test_one_figure_stays_a_plain_question(talk_about, tables, table, request_text):
    assert talk_about(tables[table]).tools(request_text)[-1] == "query"


def test_the_driver_that_was_planted_is_named(tables):
    assert "overtime" in data_agent.analyze(tables["staff"], "why do people leave?").answer


def test_an_event_beside_a_column_is_a_column_and_no_condition(talk_about, tables):
    args = talk_about(tables["staff"]).args("is age correlated with attrition?", TOOL)
    assert args == {"analysis": "correlation", "columns": ["age", "left_company"]}


def test_a_report_is_steered_by_what_it_is_on(talk_about, tables):
    steps = talk_about(tables["staff"])("write a report on why people leave").steps
    studied = [(step.args["analysis"], step.args["rate_of"]) for step in steps if step.tool == TOOL]
    assert studied == [("drivers", LEFT), ("findings", LEFT)]


def test_the_metric_and_rows_last_through_questions_trends_and_why(talk_about, tables):
    talk, harbour = talk_about(tables["appointments"]), [{"column": "clinic", "value": "Harbour"}]
    asked = talk.args("no-show rate at Harbour", "query")["query"]
    for request in ("what's the trend?", "why did it go up?"):
        args = talk.args(request, TOOL)
        assert (args["metric"], args["filters"]) == ("no-show rate", harbour)
    again = talk.args("now as a bar chart by month", "generate_visualization")["query"]
    assert (again["measures"][0]["where"], again["filters"]) == (asked["measures"][0]["where"], harbour)


def test_a_bare_label_keeps_the_language(talk):
    talk("预测销售额")
    assert talk("West").language == "zh"


def test_why_after_a_question_back_is_not_about_an_older_answer(shop):
    chat = data_agent.Conversation(shop)
    chat.ask("total revenue in the West")
    chat.ask("total revenue in Atlantis")
    assert chat.ask("why did it drop?").to_dict()["status"] == "needs_clarification"


@pytest.mark.parametrize(
    "request_text",
    [
        "forecast revenue for premium accounts",
        "correlation between rating and temperature",
        "why do customers leave",
        "预测火星的销售额",
    ],
)
def test_an_unclear_request_is_offered_whole_ones_that_run(talk_about, shop, request_text):
    choices = talk_about(shop)(request_text).choices
    assert 1 <= len(choices) <= 3
    assert all(isinstance(talk_about(shop)(choice), Plan) for choice in choices)


def test_a_test_that_cannot_run_asks_back():
    table = make_dataset(pd.DataFrame({"team": ["a"] * 6, "score": [1.5, 2, 3, 4, 5, 6]}), "scores")
    asked = data_agent.analyze(table, "does score differ significantly by team?")
    assert asked.to_dict()["status"] == "needs_clarification" and asked.to_dict()["choices"]


def test_a_status_is_an_outcome_to_explain(talk_about):
    stages = ["Won", "Lost", "Lost", "Proposal"] * 10
    deals = make_dataset(pd.DataFrame({"stage": stages, "amount": np.arange(40) * 1.5}), "deals")
    args = talk_about(deals).args("why do we lose deals", TOOL)
    assert args == {"analysis": "drivers", "rate_of": [{"column": "stage", "value": "Lost"}]}


def test_another_month_is_in_the_same_year(talk):
    talk("why did revenue drop in March 2024")
    assert talk.args("and in April?", TOOL)["period"] == {"start": "2024-04-01", "end": "2024-04-30"}


def test_a_choice_that_mends_one_clause_keeps_the_others(talk):
    choice = talk("remove duplicates and forecast revenue for premium accounts").choices[0]
    assert [step.args.get("analysis") or step.args for step in talk(choice).steps[1:]] == [
        {"repeats": "all"},
        "forecast",
    ]


def test_an_amount_per_row_is_tested_as_its_mean(talk):
    args = talk.args("does average order value differ significantly by channel?", TOOL)
    assert args == {"analysis": "difference", "columns": ["revenue"], "aggregate": "mean", "by": ["channel"]}


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("drivers of left_company using overtime", {"rate_of": LEFT, "columns": ["overtime"]}),
        ("用overtime分析left_company的影响因素", {"rate_of": LEFT, "columns": ["overtime"]}),
        ("drivers of age using salary and overtime", {"target": "age", "columns": ["salary", "overtime"]}),
        (
            "drivers of left_company for employees using overtime",
            {"rate_of": LEFT, "filters": [{"column": "overtime", "value": True}]},
        ),
        (
            "why do people leave among employees using overtime",
            {"rate_of": LEFT, "filters": [{"column": "overtime", "value": True}]},
        ),
    ],
)
def test_columns_after_using_are_the_drivers_to_try(talk_about, tables, asked, expected):
    assert talk_about(tables["staff"]).args(asked, TOOL) == {"analysis": "drivers", **expected}
