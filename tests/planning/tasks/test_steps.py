"""The request decides the steps."""

import pandas as pd
import pytest

from data_agent.core.plan import Clarification, When
from data_agent.tables.roles import make_dataset

PREPARE = ["load_dataset", "clean_data"]
FIVE = [*PREPARE, "statistical_analysis", "generate_visualization", "export_report"]


@pytest.mark.parametrize(
    ("request_text", "tools"),
    [
        ("Analyze this data and write a report", FIVE),
        ("生成分析报告", FIVE),
        ("anything interesting?", [*PREPARE, "statistical_analysis"]),
        ("clean this and chart revenue by region", [*PREPARE, "generate_visualization"]),
        ("remove duplicates, then give me the clean file", [*PREPARE, "export_data"]),
        ("report the average rating", [*PREPARE, "query"]),
        ("total revenue in 2024 and forecast the next 3 months", [*PREPARE, "query", "statistical_analysis"]),
        ("先清洗数据，再按月看销售额，最后生成报告", [*PREPARE, "query", "export_report"]),
    ],
)
def test_only_what_is_asked_for_runs(talk, request_text, tools):
    assert talk.tools(request_text) == tools


@pytest.mark.parametrize(
    ("request_text", "sample", "name", "analyses"),
    [
        ("请分析销售数据，包括数据清理、统计分析和可视化", "sales", "销售", ["findings", "basic"]),
        ("帮我处理用户数据，生成分析报告", "users", "用户", ["findings"]),
        ("分析日志数据的趋势和异常", "logs", "日志", ["trend", "anomalies"]),
    ],
)
def test_with_no_file_a_request_chooses_its_sample_and_says_so(
    talk_about, request_text, sample, name, analyses
):
    plan = talk_about()(request_text)
    assert plan.steps[0].args == {"sample": sample}
    assert plan.language == "zh" and f"{name}示例数据" in plan.reply
    assert [step.args["analysis"] for step in plan.steps if "analysis" in step.args] == analyses


def test_a_loaded_file_is_never_swapped_for_a_sample(talk):
    assert talk("帮我处理用户数据，生成分析报告").steps[0].args == {}


@pytest.mark.parametrize("request_text", ["", "  ?? ", "total revenue"])
def test_with_nothing_to_go_on_the_choices_offered_are_answered(talk_about, request_text):
    question = talk_about()(request_text)
    assert question.choices
    assert not any(isinstance(talk_about()(choice), Clarification) for choice in question.choices)


def test_an_open_request_is_planned_without_reading_rows(talk_about, shop, monkeypatch):
    def refuse(*_):
        raise AssertionError("the table was read")

    monkeypatch.setattr("data_agent.planning.tasks.preparation.Preparation.dataset", refuse)
    assert talk_about(shop).tools("Analyze this data and write a report") == FIVE


def test_a_column_named_like_a_task_is_still_a_column(talk_about):
    frame = pd.DataFrame(
        {
            "month": pd.date_range("2024-01-01", periods=4, freq="MS"),
            "forecast": [1.5, 2, 3, 4],
            "revenue": [2.5, 3, 4, 6],
        }
    )
    talk = talk_about(make_dataset(frame.assign(status=["clean", "export", "clean", "clean"]), "plan"))
    assert talk.args("total forecast", "query")["query"]["measures"] == [
        {"function": "sum", "column": "forecast"}
    ]
    assert (
        talk.args("total revenue where status is export", "query")["query"]["filters"][0]["value"] == "export"
    )
    assert talk.tools("export the data")[-1] == "export_data"
    assert talk.args("forecast revenue for the next 2 months", "statistical_analysis")["columns"] == [
        "revenue"
    ]


def test_a_condition_tests_an_earlier_step(talk):
    *_, tested, filling = talk("if more than 5% of rating is missing, fill it with the median").steps
    assert filling.args == {"gaps": [{"action": "median", "columns": ["rating"]}]}
    assert filling.when == When(step=tested.id, fact="missing_share_of.rating", op=">", value=0.05)
    assert talk("average rating").steps[2].when == filling.when


@pytest.mark.parametrize(
    ("said", "op", "value"), [("exceeds 2000", ">", 2000), ("is not above 500 dollars", "<=", 500)]
)
def test_a_condition_compares_as_a_question_does(talk, said, op, value):
    when = talk(f"if total revenue {said}, export it").steps[-1].when
    assert (when.op, when.value) == (op, value)


def test_a_report_for_each_value(talk):
    steps = talk("write a report for each region").steps
    assert [step.for_each for step in steps] == [None, None, "region", "region", "region"]


def test_a_report_keeps_its_options_through_follow_ups(talk):
    assert talk.args("write a monthly report in Word", "statistical_analysis")["period"] == {"unit": "month"}
    assert talk.args("make it shorter", "export_report") == {"format": "docx", "length": "short"}
    assert talk.args("only the West", "statistical_analysis")["filters"] == [
        {"column": "region", "value": "West"}
    ]
    assert talk("in Chinese").language == "zh"


def test_exporting_that_exports_the_last_answer(talk):
    asked = talk.args("revenue by region", "query")["query"]
    assert talk.args("export it as excel", "export_data") == {"format": "xlsx", "query": asked}
    assert talk.args("export the clean data", "export_data") == {}


def test_exporting_orders_gives_rows_and_not_their_count(talk):
    assert "measures" not in talk.args("export orders in the West as csv", "export_data")["query"]


def test_a_taught_term_is_used_later(talk):
    assert talk("takings means revenue").terms == {"takings": "revenue"}
    assert talk.args("forecast takings", "statistical_analysis")["columns"] == ["revenue"]


@pytest.mark.parametrize("tool", ["Excel", "PDF"])
def test_a_task_word_that_is_an_item_is_data_in_a_question(talk_about, tool):
    tools = ["Excel;Python", "Excel", "PDF;Excel", "Python;PDF", "Python", "PDF;SQL"]
    forms = make_dataset(pd.DataFrame({"Team": ["Ops", "Sales"] * 3, "Tools used": tools}), "forms")
    read = talk_about(forms)(f"how many use {tool}?")
    query = read.steps[-1].args["query"] if hasattr(read, "steps") else read.draft  # or its first choice
    assert query["filters"] == [{"column": "Tools used", "value": tool}]
    assert talk_about(forms).args("can I get it in Excel?", "export_data") == {"format": "xlsx"}


def test_a_report_on_a_metric_runs_the_findings_on_it(talk):
    steps = talk("Analyze average order value and write a report").steps
    assert steps[-2].args == {"analysis": "findings", "metric": "average order value"}
    assert steps[-1].tool == "export_report"
