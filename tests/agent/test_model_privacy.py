"""Canaries: what a model is sent of a small table at the default privacy level."""

import json
import re

import pandas as pd
import pytest

from data_agent import Conversation
from data_agent.core.plan import Plan, Step

UNCLEAR = "which patch is pulling its weight?"
MEAN = {"function": "mean", "column": "salary"}
SALARIES = [70_001 + 1_111 * number + 7 * number**2 for number in range(25)]
LAWYER = [{"column": "team", "value": "Legal"}]
ANN = [{"column": "name", "value": "Canary Aa"}]


@pytest.fixture
def payroll(tmp_path):
    """Twelve work in Sales and twelve in Support. The last is alone in Legal, and two share a desk."""
    pd.DataFrame(
        {
            "name": [f"Canary {chr(65 + number)}a" for number in range(25)],
            "team": ["Sales", "Support"] * 12 + ["Legal"],
            "manager": ["Canary Boss", "Canary Chief"] * 12 + ["Canary Boss"],
            "desk": [f"canarydesk{chr(97 + number // 2)}" for number in range(25)],
            "salary": SALARIES,
        }
    ).to_csv(tmp_path / "payroll.csv", index=False)
    return tmp_path / "payroll.csv"


def sent(table, provider, *calls, request=UNCLEAR):
    """The results that the model was shown, once no request has been found to hold a canary."""
    chat = Conversation(table, settings=provider.settings(list(calls), "{{s1}}"))
    analysis = chat.ask(request)
    assert (analysis.status, analysis.turn.failures) == ("answered", [])
    results = [
        json.loads(one["content"])[-1] for one in provider.requests[1]["messages"] if one["role"] == "tool"
    ]
    provider.script = [[("ask_user", {"question": "What?"})]]
    chat.ask(UNCLEAR)
    text = provider.received.replace("Canary Aa", "").lower()
    assert "canary" not in text
    pays = [pay for pay in SALARIES if pay != SALARIES[12]]  # the median is an aggregate
    assert re.findall("|".join(f".{{80}}(?:{pay}|{pay:,})" for pay in pays), text) == []
    return results


def by(*columns, **rest):
    return (
        "query",
        {"query": {"groups": [{"column": name} for name in columns], "measures": [MEAN], **rest}},
    )


def query(**fields):
    return ("query", {"query": fields})


def test_names_and_single_salaries_stay_home(payroll, provider):
    sent(
        payroll,
        provider,
        by("name"),
        by("desk"),
        by("manager"),
        by("salary", measures=[{"function": "count"}]),
        by("team", "desk", pivot="desk"),
        by("team", select=["mean of salary"]),
        by("who", derive=[{"name": "who", "expression": "manager"}]),
        by("name", limit=1, summarize=[{"function": "max", "column": "mean of salary"}]),
        query(filters=LAWYER, measures=[MEAN]),
        query(measures=[MEAN | {"where": LAWYER}]),
        query(measures=[{"function": "min", "column": "manager"}]),
        query(
            filters=[{"column": "salary", "op": "<", "against": {"function": "max", "where": LAWYER}}],
            measures=[{}],
        ),
        ("query", {"query": {"measures": [MEAN]}, "for_each": "team"}),
        query(limit=5),
    )


@pytest.mark.parametrize(
    "asked",
    [
        {"analysis": "difference", "columns": ["salary"], "by": ["team"]},
        {"analysis": "basic", "columns": ["salary"], "filters": LAWYER},
        {"analysis": "concentration", "columns": ["salary"], "by": ["name"]},
        {"analysis": "outliers"},
    ],
)
def test_an_analysis_gives_no_single_row_away(payroll, provider, asked):
    sent(payroll, provider, ("statistical_analysis", asked))


def test_large_groups_are_shown_beside_a_withheld_small_one(payroll, provider):
    sql = """with t as (select team, salary from payroll)
        select team, avg(salary) + 0.5 as pay from t group by 1 order by 1"""
    total = by("team", measures=[MEAN | {"function": "sum"}], sort=[{"column": "team"}])
    typed, written = sent(payroll, provider, total, ("sql", {"sql": sql}))
    assert typed["table"]["rows"] == {
        "1": "(private)",
        "2": ["Sales", 1_000_832],
        "3": ["Support", 1_016_096],
    }
    assert written["table"]["rows"]["1"] == "(private)"
    assert written["table"]["rows"]["2"][0] == "Sales"


@pytest.mark.parametrize(
    "sql",
    [
        "select name, sum(salary) as pay from payroll group by 1",
        "select substr(manager, 1, 6) as who, count(*) as n from payroll group by 1",
        "select string_agg(salary::varchar, ' ') as pay from payroll",
        "select max(case when team = 'Legal' then salary end) as pay, count(*) as n from payroll",
        "select sum(salary) filter (where team = 'Legal') as pay from payroll",
        "select (select max(salary) from payroll where team = 'Legal') as pay, count(*) as n from payroll",
        "select distinct salary from payroll union all select count(*) from payroll",
        "select max(p)::varchar as everything from payroll p",
    ],
)
def test_sql_gives_no_single_row_away(payroll, provider, sql):
    sent(payroll, provider, ("sql", {"sql": sql}))


def test_a_cohort_query_is_shown_like_any_aggregate(provider, tmp_path):
    visits = pd.DataFrame({"customer_id": [7001, 7002, 7003, 7004] * 2, "week": [1] * 4 + [2, 2, 2, 1]})
    visits.to_csv(tmp_path / "visits.csv", index=False)
    sql = """with firsts as (select customer_id, min(week) as cohort from visits group by 1)
        select cohort, week, count(distinct customer_id) as n, sum(count(*)) over () as visits
        from visits join firsts using (customer_id) group by all order by 2"""
    [result] = sent(tmp_path / "visits.csv", provider, ("sql", {"sql": sql}))
    assert result["table"]["rows"] == {"1": [1, 1, 4, 8], "2": [1, 2, 3, 8]}


def test_the_request_goes_as_typed_but_the_named_persons_pay_does_not(payroll, provider):
    request = "is Canary Aa pulling her weight, and is she late?"
    sent(payroll, provider, query(filters=ANN, measures=[MEAN]), request=request)
    assert provider.requests[0]["messages"][1]["content"].endswith(request)


def test_a_placeholder_is_filled_back_in(provider):
    table = pd.DataFrame({"sku_id": ["CANARY-1", "CANARY-2"] * 3, "revenue": [1.0, 5.0] * 3})
    total = {"function": "sum", "column": "revenue"}
    pick = query(filters=[{"column": "sku_id", "value": "<<sku_id#1>>"}], measures=[total])
    script = [[by("sku_id", measures=[total])], [pick], "<<sku_id#1>> sold {{s2.total revenue}}."]
    analysis = Conversation(table, settings=provider.settings(*script), roles={"sku_id": "id"}).ask(UNCLEAR)
    assert (analysis.text, "CANARY" in provider.received) == ("CANARY-2 sold 15.", False)


def test_a_ranking_of_rows_that_were_withheld_is_checked(payroll, provider):
    listed = ("sql", {"sql": "select team, salary from payroll where salary > 95000 order by team"})
    script = [[listed], "Support earns the most. {{s1}}", "Legal earns the most, at {{s1.1.salary}}."]
    analysis = Conversation(payroll, settings=provider.settings(*script)).ask(UNCLEAR)
    assert (analysis.text, len(provider.requests)) == ("Legal earns the most, at 100,697.", 3)


def test_pasted_rows_are_a_table_like_any_other(provider):
    rows = "name,team,salary\nCanary Aa,Sales,70001\nCanary Ba,Sales,71119\nCanary Ca,Sales,72253"
    settings = provider.settings([("run_draft", {})], "Done.")
    assert Conversation(settings=settings).ask(f"total salary\n{rows}").table.rows == [[213_373]]
    assert len(provider.requests) == 2
    assert re.findall("(?i)canary|70001|71119|72253", provider.received) == []


def test_an_earlier_answer_is_told_without_the_figure_that_it_compares_with(payroll, provider):
    against = {"column": "salary", "op": "<", "against": {"function": "max", "where": LAWYER}}
    chat = Conversation(payroll, settings=provider.settings([("ask_user", {"question": "What?"})]))
    steps = [
        Step(id="load", tool="load_dataset"),
        Step(id="q", tool="query", needs=["load"], args={"query": {"filters": [against], "measures": [{}]}}),
    ]
    assert f"{SALARIES[-1]:,}" in chat.run(Plan(steps=steps)).understood_as
    chat.ask(UNCLEAR)
    assert ("salary is below" in provider.received, f"{SALARIES[-1]:,}" in provider.received) == (True, False)


@pytest.mark.parametrize(
    "names",
    [
        ["Ann Canary", "Bob Okafor", "Unassigned", "Crane 2"],
        ["CANARY, JOHN", "LEE, ANN", "DIAZ, EVA"],
        ["Oluwaseun Canary", "Thandiwe Mokoena", "Siobhán Ní Bhriain"],
        ["J. Canary", "K. Adeyemi", "T. van der Merwe"],
        ["Priya", "Tom", "Canary"],
        ["canary@example.com", "b.ray@example.com", "helpdesk"],
        ["王小明", "李娜", "欧阳修文"],
        ["小王", "张老师", "陈伟（外包）"],
        ["Oluwaseun", "Thandiwe", "Siobhán"],
        ["Wren", "Hunter", "Sage"],
        ["tmokoena", "k_adeyemi", "Unassigned"],
        ["Иванов", "Ольга", "Смирнова"],
        ["김민준", "이서연", "박지호"],
        ["प्रिया", "अर्जुन", "محمد"],
        ["佐藤", "鈴木", "たかはし"],
        ["阿依古丽", "扎西", "买买提"],
    ],
)
def test_people_are_known_by_their_names_under_any_header(provider, names):
    teams = ["North America", "Office Supplies", "Customer Service"]
    hours = pd.DataFrame({"Resource": names * 6, "unit": teams * 2 * len(names), "hours": 7.5})
    call = by("Resource", measures=[{"function": "sum", "column": "hours"}])
    [result] = sent(hours, provider, call)
    assert result["table"]["rows"] == "(private)"
    assert [name for name in names if name in provider.received] == []
    assert all(team in provider.received for team in teams)


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("Resource", ["Cranes", "Forklift", "Ladder"]),
        ("Resource", ["A", "QA", "B2"]),
        ("Resource", ["起重机", "叉车", "梯子"]),
        ("brand", ["Zorvex", "Quillo", "Brandix"]),
    ],
)
def test_ordinary_words_and_labels_that_a_header_explains_are_sent(provider, header, labels):
    hours = pd.DataFrame({header: labels * 6, "hours": 7.5})
    [result] = sent(hours, provider, by(header, measures=[{"function": "sum", "column": "hours"}]))
    assert sorted(result["table"]["rows"].values()) == sorted([label, 45] for label in labels)


@pytest.mark.parametrize(
    "rows",
    [
        "Canary Ba 71119\nCanary Ca 72253",
        "name  salary\nzed canary   71,119\nyan canary   72,253\nxu canary   n/a 4",
        "canary\t71119",
        "canary,71119,left in May\ncanary,72253\ncanary,73401,x,y",
        "canary: $71,119\ncanaryb: $72,253",
        "| name | pay |\n|---|---|\n| Canary Ba | 71119 |\n| Canary Ca | 72253 |",
        "Canary Ba 71119; Canary Ca 72253; Canary Da 73401",
        "{'name': 'Canary Ba', 'pay': 71119}\n{'name': 'Canary Ca', 'pay': 72253}",
        "- Zed Canary\n- Yan Canary",
        "王canary，71119\n李canary，72253",
    ],
)
def test_pasted_rows_stay_home_even_if_they_are_not_read(orders, provider, rows):
    chat = Conversation(orders, settings=provider.settings([("ask_user", {"question": "What?"})]))
    chat.ask(f"who is pulling their weight: {rows}")
    chat.ask(UNCLEAR)
    assert "pulling their weight" in provider.requests[0]["messages"][1]["content"]
    assert re.findall("(?i)canary|71,?119|72,?253", provider.received) == []


@pytest.mark.parametrize(
    "request_",
    [
        "which patch pulls its weight?\nrevenue in 2023\nonly the top 3\nas a bar chart",
        "suppose these patches slip:\nNorth 5%\nSouth 3%",
        "what if North 5%, South 3%, West 2% more patches",
        "哪个片区最给力？\n只看2024年\n前3名",
        "1. weigh the patches for 2024\n2. pick the best 2",
    ],
)
def test_a_request_of_several_lines_is_not_taken_for_rows(orders, provider, request_):
    Conversation(orders, settings=provider.settings([("ask_user", {"question": "What?"})])).ask(request_)
    assert provider.requests[0]["messages"][1]["content"].endswith(request_)


@pytest.mark.parametrize("analysis", ["anomalies", "findings"])
@pytest.mark.parametrize("rows_that_day", [1, 4])
def test_a_days_figure_is_shown_only_if_it_has_several_rows(provider, analysis, rows_that_day):
    days = pd.date_range("2024-01-01", periods=60)
    usual = [(day, 100.0 + at % 7) for at, day in enumerate(days.delete(40).repeat(4))]
    spike = [(days[40], 987_652 / rows_that_day)] * rows_that_day
    sales = pd.DataFrame(usual + spike, columns=["date", "revenue"])
    sales = sales.assign(order_id=range(len(sales)))
    sent(sales, provider, ("statistical_analysis", {"analysis": analysis, "grain": "day"}))
    assert bool(re.search("10 Feb|2024-02-10", provider.received)) == (rows_that_day == 4)
