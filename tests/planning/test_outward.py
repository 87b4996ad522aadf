import pandas as pd
import pytest

from data_agent.core.plan import Clarification
from data_agent.planning.builtin import plan_request
from data_agent.planning.context import PlanningContext
from data_agent.tables.roles import make_dataset
from data_agent.tables.workspace import Workspace

ANN, URL = "ann@example.com", "https://example.com/a"
TO = {"to": [ANN]}
OWN_TOOLS = {"sql", "web_search", "read_page", "load_url", "send_email"}


@pytest.fixture(scope="module")
def plan():
    frame = pd.DataFrame(
        {
            "channel": ["Online", "Store"] * 3,
            "revenue": [1.5, 2, 3, 4, 5, 6],
            "email": [ANN, "bo@example.com"] * 3,
            "referrer": [URL, "direct"] * 3,
        }
    )
    workspace = Workspace({"orders": make_dataset(frame, "orders")})
    return lambda request, previous=None: plan_request(request, PlanningContext(workspace, previous))


@pytest.mark.parametrize(
    ("asked", "tool", "args"),
    [
        ("select revenue from Orders", "sql", {"sql": "select revenue from Orders"}),
        ("```sql\nSELECT 1,\n 2\n```", "sql", {"sql": "SELECT 1,\n 2"}),
        ("run this query: select 1", "sql", {"sql": "select 1"}),
        ("执行 select * from orders", "sql", {"sql": "select * from orders"}),
        (f"Please load the data from {URL}.", "load_url", {"url": URL}),
        (f"read {URL}.csv?v=2", "load_url", {"url": f"{URL}.csv?v=2"}),
        (f"{URL}.xlsx", "load_url", {"url": f"{URL}.xlsx"}),
        (f"加载{URL}.csv的数据", "load_url", {"url": f"{URL}.csv"}),
        (f"从 {URL}/销售.csv 导入数据", "load_url", {"url": f"{URL}/销售.csv"}),
        (f"summarize the page at {URL}", "read_page", {"url": URL}),
        (f"看一下这个网页：{URL}", "read_page", {"url": URL}),
        ("Search the web for rain and snow in Oslo.", "web_search", {"query": "rain and snow in Oslo"}),
        ('look up "Black Friday 2024" on the internet', "web_search", {"query": "Black Friday 2024"}),
        ("帮我上网查一下2024年春节是哪天", "web_search", {"query": "2024年春节是哪天"}),
        (f"Can you e-mail the report to {ANN}?", "send_email", TO),
        (f"send {ANN} the report", "send_email", TO),
        (f'mail it to {ANN} with subject "Q3, final"', "send_email", TO | {"subject": "Q3, final"}),
        (f'send this to {ANN} saying "See p. 2"', "send_email", TO | {"message": "See p. 2"}),
        (f"请把报告通过邮件发送给{ANN}和bo@example.org", "send_email", {"to": [ANN, "bo@example.org"]}),
        (f"给 {ANN} 发一份报告，主题为“三季度”", "send_email", TO | {"subject": "三季度"}),
        (f"发邮件给 {ANN}", "send_email", TO),
    ],
)
def test_a_plain_request_reaches_its_tool(plan, asked, tool, args):
    step = plan(asked).steps[-1]
    assert (step.tool, step.args) == (tool, args)


@pytest.mark.parametrize(
    "asked",
    [
        "select the top 2 channels by revenue",
        "select revenue from Online",
        "look up revenue online",
        "查询：各渠道的收入",
        f"total revenue where referrer is {URL}",
        f"how many orders were sent to {ANN}",
        f"count rows with channel Online and email equal to {ANN}",
        f"发给{ANN}的订单有多少",
    ],
)
def test_a_question_about_the_table_stays_one(plan, asked):
    assert not OWN_TOOLS & {step.tool for step in getattr(plan(asked), "steps", [])}


@pytest.mark.parametrize(
    ("asked", "work"),
    [
        (f"email it to {ANN}", [("query", None), ("export_report", None)]),
        (f"email the report to {ANN} as Word", [("query", None), ("export_report", "docx")]),
        (f"email it to {ANN} as Excel", [("query", None), ("export_data", "xlsx")]),
        (f"email average revenue to {ANN}", [("query", None), ("export_report", None)]),
        (f"export the cleaned data as csv and send it to {ANN}", [("export_data", "csv")]),
        (f"分析数据并把报告发给{ANN}", [("statistical_analysis", None), ("export_report", None)]),
        (f"把清理后的数据发给{ANN}", [("export_data", None)]),
    ],
)
def test_what_is_mailed(plan, asked, work):
    *steps, mail = plan(asked, plan("revenue by channel")).steps[2:]
    assert [(step.tool, step.args.get("format")) for step in steps] == work
    assert mail.needs == [steps[-1].id]


def test_mailing_again_does_not_repeat_the_first_mail(plan):
    again = plan("send it to bo@example.org", plan(f"email the report to {ANN}"))
    assert [step.args for step in again.steps if step.tool == "send_email"] == [{"to": ["bo@example.org"]}]


@pytest.mark.parametrize("asked", ["email the report to my boss", "把报告发给老板"])
def test_mail_without_an_address_asks_for_one(plan, asked):
    question = plan(asked)
    assert isinstance(question, Clarification)
    assert "name@example.com" in question.reason
