"""A small word that narrows a period or a thing is honoured, or else asked about."""

import pandas as pd
import pytest

from data_agent.core.plan import Clarification
from data_agent.planning.parse import parse_question
from data_agent.tables.time.spans import TimeSpan
from tests.planning.asking import ORDERS, answer, cells, table

USERS = table(
    "users",
    "user_id,signup_date,total_spend,churned",
    *((f"U{n}", f"2024-0{n % 6 + 1}-01", float(n % 4 * 10), n % 3 == 0) for n in range(24)),
    dates=["signup_date"],
)
LINES = table(
    "销售明细",
    "订单编号,客户编号,产品名称,数量,金额",
    *((f"D{n // 2}", f"K{n // 4}", "甲乙"[n % 2], 1, 10.0 + n) for n in range(22)),
)
MONTHS = table("expenses", "year,month,amount", *((2024, month, float(month)) for month in range(1, 13)))


@pytest.mark.parametrize(
    ("dataset", "request_text", "expected"),
    [
        (ORDERS, "revenue through June 2023", 30),
        (ORDERS, "revenue by 10 June 2023", 30),
        (ORDERS, "revenue from November on", 45),
        (ORDERS, "revenue for the quarter ending March 2024", 105),
        (ORDERS, "revenue for the week ending 3 January 2024", 110),
        (ORDERS, "revenue in the third week of March 2024", 65),
        (ORDERS, "2024年3月第三周的revenue", 65),
        (ORDERS, "2023年6月上旬的revenue", 20),
        (ORDERS, "2023年1-6月的revenue", 30),
        (ORDERS, "revenue excluding West and Toys", 75),
        (ORDERS, "average orders per year", 4),
        (ORDERS, "revenue in December across all years", 90),
        (ORDERS, "revenue every December", 90),
        (ORDERS, "revenue the year before last", 100),
        (ORDERS, "一个月前的revenue", 25),
        (ORDERS, "去年今天的revenue", 70),
        (ORDERS, "how many customers did not order in 2023", 2),
        (ORDERS, "how many customers only bought Books", 1),
        (LINES, "订单数", 11),
        (LINES, "下单2次以上的客户数", 5),
        (MONTHS, "total amount from June to August", 21),
    ],
)
def test_it_is_honoured(dataset, request_text, expected):
    assert cells(answer(dataset, request_text), -1) == [expected]


@pytest.mark.parametrize(
    ("dataset", "request_text"),
    [
        (ORDERS, "revenue in the North East"),
        (ORDERS, "revenue in the second week of March last year"),
        (ORDERS, "months where revenue fell"),
        (ORDERS, "best month of each year by revenue"),
        (ORDERS, "前三个月的revenue"),
        (ORDERS, "revenue in the morning"),
        (ORDERS, "revenue this time last year"),
        (ORDERS, "revenue on the last day of each month"),
        (ORDERS, "revenue since the best month"),
        (ORDERS, "how many customers ordered every month"),
        (ORDERS, "average discount when given"),
        (ORDERS, "average discount in dollars"),
        (ORDERS, "一季度末的revenue"),
        (USERS, "how many paying users"),
        (USERS, "how many users churned in March"),
    ],
)
def test_it_is_asked_about(dataset, request_text):
    assert isinstance(parse_question(request_text, dataset), Clarification)


def test_last_friday_is_one_day():
    days = table(
        "sales", "date,revenue", *((f"2024-03-{d:02}", float(d)) for d in range(1, 20)), dates=["date"]
    )
    assert (
        cells(answer(days, "revenue last Friday"), -1) == cells(answer(days, "上周五的revenue"), -1) == [15]
    )


def test_a_span_keeps_its_last_day_in_a_shorter_month():
    march = TimeSpan(pd.Timestamp("2023-03-01"), pd.Timestamp("2023-03-31"))
    assert march.moved("month", -1).end == pd.Timestamp("2023-03-01")


def test_a_part_of_a_year_is_compared_with_the_same_part_of_the_other():
    assert sorted(cells(answer(ORDERS, "revenue Q1 2024 vs 2023"), -1)) == [10, 105]


def test_the_biggest_drop_is_the_lowest_growth():
    years = table("sales", "year,revenue", (2020, 100.0), (2021, 50.0), (2022, 200.0))
    assert cells(answer(years, "year with the biggest drop in revenue"), 0) == [2021]


def test_the_previous_days_come_before_the_last_ones():
    days = table(
        "sales", "date,revenue", *((f"2024-03-{d:02}", float(d)) for d in range(1, 20)), dates=["date"]
    )
    assert {*answer(days, "revenue last 2 days vs previous 2 days").iloc[0]} >= {19 + 18, 17 + 16}
