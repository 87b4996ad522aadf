"""Requests run to their numbers."""

from datetime import date, timedelta

import pandas as pd
import pytest

import data_agent
from data_agent.tables.roles import make_dataset


def answer(request, *tables):
    return data_agent.Conversation(list(tables) or None).ask(request).to_dict()


def rows(request, *tables):
    return answer(request, *tables)["table"]["rows"]


@pytest.mark.parametrize(
    ("request_text", "value"),
    [
        ("15% of 2,400", 360),
        ("15乘以23加上67", 412),
        ("what is (3+4)*2^3?", 56),
        ("2024 - 1987", 37),
        ("80 less 25%", 60),
        ("2000 off 2100", 100),
        ("20% off 2100", 1680),
        ("subtract 3 from 10", 7),
        ("square root of 144", 12),
        ("一百二十除以三", 40),
        ("30 is what percent of 120", 0.25),
        ("percent change from 80 to 100", 0.25),
        ("what's the average of 3, 5, 10", 6),
        ("sum of 1,200 3,400 and 560", 5160),
        ("请分析这些数据：10, 15, 26，计算平均值", 17),
        ("name,score\nann,3\nbob,5\ncy,10\naverage score", 6),
    ],
)
def test_needs_no_file(request_text, value):
    assert [row[0] for row in rows(request_text)] == [value]


def test_a_random_number_is_in_its_range():
    assert rows("a random number between 7 and 8")[0][0] in (7, 8)


def test_the_clock():
    before = date.today() + timedelta(days=1)
    told = rows("明天星期几")[0][0][:10]
    assert told in (before.isoformat(), (date.today() + timedelta(days=1)).isoformat())


def test_a_greeting_gets_examples_that_suit_the_table(shop):
    assert "Revenue by region" in answer("hello!", shop)["answer"]


@pytest.fixture
def sales():
    frame = pd.DataFrame({"quantity": [1, 2, 4], "price": [100.0, 50, 10], "discount": [0.3, 0.1, 0]})
    return make_dataset(frame.assign(revenue=[70.0, 90, 40]), "sales")


@pytest.mark.parametrize(
    ("request_text", "revenue"),
    [
        ("if we capped discounts at 10% what would have happened to revenue", 220),
        ("what would revenue be without discounts", 240),
        ("假如价格上涨50%，销售额会是多少", 300),
    ],
)
def test_what_if_follows_the_formula_in_the_data(sales, request_text, revenue):
    assert rows(request_text, sales)[0][:3] == pytest.approx([200, revenue, revenue - 200])


def test_what_if_needs_a_formula():
    table = make_dataset(
        pd.DataFrame({"price": [1.5, 2, 3], "quantity": [1, 2, 3], "revenue": [9.5, 4, 1]}), "t"
    )
    assert answer("what if price rose 5%", table)["status"] == "needs_clarification"


def test_discounts_given_are_money_and_not_a_sum_of_rates(sales):
    assert rows("how much did we give away in discounts", sales) == [[pytest.approx(40)]]


def test_a_usual_week_is_the_average_of_those_before():
    days = pd.date_range("2024-01-01", periods=28)
    table = make_dataset(pd.DataFrame({"date": days, "revenue": [1.0] * 7 + [3.0] * 7 + [4.0] * 14}), "days")
    assert rows("how did the week of 2024-01-15 do compared to a normal week?", table) == [[28, 14, 14, 2]]


@pytest.fixture
def related():
    orders = pd.DataFrame(
        {
            "order_id": [1, 2, 3, 4],
            "customer_id": ["a", "a", "a", "b"],
            "amount": [1.5, 2, 3, 10],
            "channel": ["web", "web", "shop", "web"],
        }
    )
    customers = pd.DataFrame(
        {"customer_id": ["a", "b"], "city": ["Oslo", "Lima"], "age": [20, 60], "budget": [5.5, 7]}
    )
    return make_dataset(orders, "orders"), make_dataset(customers, "customers")


def test_a_question_spans_tables_only_when_it_must(related):
    chat = data_agent.Conversation(list(related))
    assert chat.ask("total amount by city").to_dict()["table"]["rows"] == [["Lima", 10], ["Oslo", 6.5]]
    assert chat.ask("average age").to_dict()["table"]["rows"] == [[40]]


def test_a_looked_up_value_is_not_added_up_once_for_each_row(related):
    assert answer("total budget by channel", *related)["status"] == "needs_clarification"


def test_period_columns_become_rows_for_a_question_about_time():
    wide = pd.DataFrame({"store": ["Leeds", "York"], "2024-01": [1, 2], "2024-02": [3, 4], "2024-03": [5, 6]})
    table = make_dataset(wide, "wide")
    assert [total for _, total in rows("value over time", table)] == [3, 7, 11]
    assert rows("how many rows", table) == [[2]]


def test_after_a_join_a_table_s_own_name_counts_its_own_rows(related):
    orders, _ = related
    customers = pd.DataFrame({"customer_id": ["a", "b", "c"], "city": ["Oslo", "Lima", "Rome"]})
    chat = data_agent.Conversation([orders, make_dataset(customers, "customers")])
    chat.ask("join orders and customers")
    assert chat.ask("how many customers").table.rows == [[3]]


@pytest.mark.parametrize(
    ("ages", "first"), [([20, 60, 60], []), ([20, 60, 61], ["deduplicate customers by customer_id"])]
)
def test_a_join_looks_up_the_table_without_its_removed_repeats(related, ages, first):
    customers = pd.DataFrame({"customer_id": ["a", "b", "b"], "city": ["Oslo", "Lima", "Lima"], "age": ages})
    chat = data_agent.Conversation([related[0], make_dataset(customers, "customers")])
    for request in (*first, "join orders and customers"):
        assert chat.ask(request).to_dict()["status"] == "answered"
    assert chat.ask("total amount by city").table.rows == [["Lima", 10], ["Oslo", 6.5]]


@pytest.mark.parametrize(
    ("request_text", "total"),
    [
        ("total amount in the Staff list sheet", 30),
        ("total amount in 2023", 300),
        ("total amount on the Report tab", 3000),
        ("Report工作表里的amount合计", 3000),
    ],
)
def test_any_sheet_can_be_named(request_text, total):
    sizes = {"Costs": 1, "Staff list": 10, "2023": 100, "Report": 1000}
    sheets = [make_dataset(pd.DataFrame({"amount": [1.0 * n, 2.0 * n]}), name) for name, n in sizes.items()]
    assert rows(request_text, *sheets) == [[total]]


def test_the_answer_to_sql_can_be_reported(talk_about, related):
    talk = talk_about(*related)
    asked = talk("SELECT city, sum(amount) FROM orders JOIN customers USING (customer_id) GROUP BY 1").steps[
        -1
    ]
    *_, sql, report = talk("Save that as a PDF").steps
    assert (sql.args, len(sql.needs)) == (asked.args, 2) and sql.id in report.needs


def test_a_horizon_is_no_condition_where_each_row_is_a_month():
    months = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=48, freq="MS"), "value": range(18, 66)}
    )
    assert len(rows("forecast value for the next 18 months", make_dataset(months, "series"))) == 18
