"""Conditions on all the rows of a thing, and on what stood at a time."""

import pytest

from data_agent.core.plan import Clarification
from data_agent.planning.parse import parse_question
from data_agent.tables.query.evaluate import run_query
from tests.planning.asking import ORDERS, answer, ask, cells, table

PLANS = table(
    "subscriptions",
    "subscription_id,start_date,end_date,mrr,churned",
    ("S1", "2024-01-10", "2024-03-05", 10.0, True),
    ("S2", "2024-01-20", None, 20.0, False),
    ("S3", "2024-02-15", "2024-06-20", 40.0, True),
    ("S4", "2024-05-01", None, 80.0, False),
    ("S5", "2024-07-01", None, 160.0, False),
    dates=["start_date", "end_date"],
)
STAFF = table("staff", "name,annual_salary", ("Ann", 120_000.0), ("Bo", 60_000.0))
CLAIMS = table(
    "claims",
    "insurer,year,quarter,claims_paid",
    *(
        (name, year, f"Q{n}", n * 10 + year % 10)
        for name in "AB"
        for year in (2020, 2021)
        for n in range(1, 5)
    ),
)


@pytest.mark.parametrize(
    ("dataset", "requests", "expected"),
    [
        (ORDERS, ["how many customers bought in 2024 but not in 2023"], 2),
        (ORDERS, ["how many customers bought Books but not Toys"], 1),
        (ORDERS, ["how many new customers in 2024"], 2),
        (ORDERS, ["how many new customers in March 2024", "and in November 2024?"], 1),
        (ORDERS, ["how many customers ordered only once"], 1),
        (ORDERS, ["revenue from repeat customers"], 225),
        (ORDERS, ["how many repeat customers"], 3),
        (PLANS, ["how many active subscriptions on 30 April 2024"], 2),
        (PLANS, ["total mrr as of 30 June 2024"], 100),
        (PLANS, ["total mrr as of 30 June 2024", "and 29 February 2024?"], 70),
        (PLANS, ["how many subscriptions churned in June 2024"], 1),
        (ORDERS, ["revenue excluding December"], 160),
        (STAFF, ["average monthly salary"], 7500),
        (CLAIMS, ["claims paid in Q3 2021"], 62),
        (CLAIMS, ["claims paid in the first half of 2020"], 60),
    ],
)
def test_the_figure_is_that_of_the_things_meant(dataset, requests, expected):
    assert cells(answer(dataset, *requests), -1) == [pytest.approx(expected)]


def test_rows_with_no_region_are_not_one_more_region():
    assert cells(answer(ORDERS, "how many regions have at least 1 order"), -1) == [3]


@pytest.mark.parametrize(
    ("request_text", "verdict"),
    [
        ("are most orders from the East?", False),
        ("do most orders have a rating above 3?", True),
        ("does West bring in over 40% of revenue?", True),
        ("does West bring in over 50% of revenue?", False),
    ],
)
def test_a_share_is_judged_as_a_share(request_text, verdict):
    assert run_query(ORDERS, ask(ORDERS, request_text).query).verdict is verdict


def test_a_slow_year_is_one_with_little_revenue():
    assert cells(answer(ORDERS, "slowest year for revenue"), -1) == [100]


def test_its_figure_is_that_of_the_winner():
    assert cells(answer(ORDERS, "2023年revenue最高的region", "它2024年是多少"), -1) == [25]


@pytest.mark.parametrize(
    "request_text",
    [
        "average discount among those who get one",
        "value of quantity by region",
        "revenue in euros",
        "revenue per working day",
        "有多少种颜色",
    ],
)
def test_words_that_no_reading_keeps_are_asked_about(request_text):
    assert isinstance(parse_question(request_text, ORDERS), Clarification)


STAFF_LIST = table(
    "employees",
    "employee_id,hire_date,exit_date",
    ("E1", "2022-03-01", "2024-02-01"),
    ("E2", "2023-03-01", "2024-06-01"),
    ("E3", "2024-03-01", None),
    ("E4", "2023-08-01", None),
    dates=["hire_date", "exit_date"],
)


@pytest.mark.parametrize(
    ("dataset", "requests", "expected"),
    [
        (STAFF_LIST, ["how many people were hired in 2024", "and left?"], 2),
        (ORDERS, ["were there any orders with a rating of 5?", "how many?"], 2),
        (ORDERS, ["which customers have more than 1 order", "how many is that?"], 3),
        (ORDERS, ["revenue on 1 March 2024", "what about the 15th"], 65),
    ],
)
def test_a_follow_up_changes_the_part_that_it_speaks_of(dataset, requests, expected):
    assert cells(answer(dataset, *requests), -1) == [expected]


def test_a_summary_is_counted_by_its_bare_total():
    sizes = [1, 1, 2, 3, 40, 1, 5, 90, 2, 1]
    rows = [
        (day, ward, f"Band {band % 5}", size)
        for day in ("2021-01-31", "2021-02-28")
        for ward in ("Urology", "Oncology")
        for band, size in enumerate(sizes)
    ]
    waiting = table("inpatients", "snapshot_date,specialty,band,total", *rows, dates=["snapshot_date"])
    assert cells(answer(waiting, "how many people in Urology in January"), -1) == [146]


def test_a_year_of_few_rows_after_a_gap_is_compared():
    days = [*(f"2019-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 29)), "2023-05-01"]
    losses = table("claims", "date,cost", *((day, 1.0) for day in days), dates=["date"])
    assert sorted(cells(answer(losses, "cost in 2023 vs 2019"), 0, 1)[0]) == [1, 336]
