"""Ways of asking whose right figure differs from that of a likely misreading."""

import pytest

from data_agent.core.plan import Clarification
from data_agent.planning.parse import parse_question
from data_agent.tables.query.evaluate import run_query
from tests.planning.asking import ORDERS, PILOTS, answer, ask, cells, table

CALLS = table(
    "queue",
    "date,calls_answered,calls_abandoned,yield_kwh",
    ("2024-01-01", 10, 0, 1500.0),
    ("2024-01-02", 20, 0, 2500.0),
    dates=["date"],
)
CONTRACTS = table(
    "合同", "客户,合同金额（万元）", ("甲", 1500.0), ("甲", 900.0), ("乙", 1800.0), ("丙", 30.0)
)
PARCELS = table("发货", "仓库,发货箱数,发货重量", ("东", 1, 10.0), ("东", 9, 30.0), ("西", 10, 60.0))
YEARS = table("sales", "year,revenue", (2020, 100.0), (2021, 90.0), (2022, 121.0))
CARS = table(
    "models", "model,origin,price", ("A", "Japan", 10.0), ("B", "Japan", 20.0), ("C", "France", 40.0)
)


@pytest.mark.parametrize(
    ("dataset", "request_text", "expected"),
    [
        (ORDERS, "total profit divided by total revenue", [30 / 250]),
        (ORDERS, "average revenue per day", [250 / 7]),
        (ORDERS, "how much revenue was there in 2023", [100]),
        (ORDERS, "revenue for all categories but Toys", [170]),
        (ORDERS, "how many orders have a profit margin above 15%", [5]),
        (ORDERS, "what share of 2024 revenue came from the customer with the most revenue", [60 / 150]),
        (PILOTS, "how many pilots are aged 25 or 31", [2]),
        (CALLS, "total yield in MWh", [4]),
        (CONTRACTS, "合同金额合计超过2000万的客户有几家", [1]),
        (PARCELS, "箱均重量", [5]),
        (YEARS, "CAGR of revenue from 2020 to 2022", [0.1]),
        (CARS, "average price by country", [15, 40]),
    ],
)
def test_the_figure(dataset, request_text, expected):
    assert sorted(cells(answer(dataset, request_text), -1)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("dataset", "request_text", "expected"),
    [
        (CALLS, "did any calls get abandoned?", False),
        (PILOTS, "is our mean age over 40?", False),
        (ORDERS, "did revenue drop from 2023 to 2024?", False),
    ],
)
def test_the_verdict(dataset, request_text, expected):
    assert run_query(dataset, ask(dataset, request_text).query).verdict is expected


def test_which_of_the_regions_is_one_region():
    assert cells(answer(ORDERS, "which of our categories has the largest revenue"), 0) == ["Books"]


def test_those_that_have_none():
    assert sorted(cells(answer(ORDERS, "which customers have no Toys orders"), 0)) == ["C3", "C4"]


def test_instead_replaces_the_split():
    assert len(answer(ORDERS, "revenue by region", "by category instead")) == 3


def test_a_ranking_by_growth_can_be_followed():
    frame = answer(ORDERS, "top 1 year by revenue growth", "by category for those")
    assert frame.iloc[:, -1].sum() == 150


def test_a_split_by_no_known_kind_is_asked_about():
    assert isinstance(parse_question("每类的平均合同金额", CONTRACTS), Clarification)


def test_what_sells_most_is_a_product_and_not_one_sale():
    sales = table("sales", "product,quantity,revenue", ("Tea", 4, 8.0), ("Tea", 4, 8.0), ("Cake", 5, 9.0))
    assert cells(answer(sales, "what sold the most"), 0) == ["Tea"]


def test_a_date_that_reads_two_ways_is_offered_in_both():
    asked = parse_question("revenue on 3/4/2024", ORDERS)
    assert asked.choices == ["revenue on 2024-03-04", "revenue on 2024-04-03"]


def test_an_adjective_names_the_flag_of_its_noun():
    orders = table("orders", "order_id,compliance", (1, "Yes"), (2, "No"), (3, "Yes"))
    assert cells(answer(orders, "how many orders are compliant"), -1) == [2]


def test_us_in_capitals_is_a_country_or_is_asked_about():
    sales = table("sales", "country,revenue", ("United States", 1.0), ("Canada", 2.0), ("Canada", 4.0))
    assert cells(answer(sales, "revenue in the US"), -1) == [1]
    assert isinstance(parse_question("revenue in the US", ORDERS), Clarification)


def test_a_label_with_kinds_under_it_is_offered_alone_and_with_them():
    kinds = ("Noise", "Noise - Street", "Noise - Park", "Heating", "Heating")
    asked = parse_question("how many noise complaints", table("complaints", "complaint_type", *zip(kinds)))
    assert sorted("Noise - Park" in choice for choice in asked.choices[:2]) == [False, True]


def test_a_period_is_left_out_of_the_one_that_holds_it():
    assert cells(answer(ORDERS, "revenue in 2024 but not in December 2024"), -1) == [130]


TRIPS = table(
    "trips",
    "started_at,delay_minutes,tenure",
    ("2024-01-01 00:30", 20, "1-2"),
    ("2024-01-02 09:00", 45, "3-4"),
    ("2024-01-03 14:00", 100, "5-6"),
    ("2024-01-04 19:00", 200, "3-4"),
    dates=["started_at"],
)


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("how many trips had a delay between 30 minutes and 2 hours", 2),
        ("how many trips after 12 am", 4),
        ("how many trips in the morning", 2),
        ("how many trips with tenure at least 3", 3),
    ],
)
def test_limits_are_read_in_their_own_units(request_text, expected):
    assert cells(answer(TRIPS, request_text), -1) == [expected]


@pytest.mark.parametrize("number", ["120,000,000", "一亿两千万", "one hundred twenty million"])
def test_a_number_of_several_scales_is_multiplied_out(number):
    assert ask(ORDERS, f"how many orders with revenue over {number}").query.filters[0].value == 120_000_000


def test_a_rise_is_no_doubling():
    assert run_query(ORDERS, ask(ORDERS, "was revenue in 2024 more than double 2023?").query).verdict is False


def test_a_random_share_is_of_the_rows():
    assert len(answer(ORDERS, "show a random 50% of the rows")) == 4


def test_a_table_with_no_times_of_day_has_no_hours():
    assert isinstance(parse_question("revenue by hour of order_date", ORDERS), Clarification)
