"""Words and earlier filters that change the answer, and so must be used or asked about."""

import pytest

from data_agent.core.plan import Clarification
from data_agent.planning.parse import parse, parse_question
from data_agent.tables.roles import make_dataset
from tests.planning.asking import ORDERS, PILOTS, answer, cells, table

SCHOOLS = table(
    "schools", "school,county,enrltot", ("Elm", "Kent", 300), ("Oak", "Kent", 200), ("Ash", "Fife", 90)
)
PLANS = table(
    "subscriptions",
    "subscription_id,auto_renew,churned",
    *((at, at % 2 == 0, at % 3 == 0) for at in range(12)),
)
FLATS = table("房源", "小区,建筑面积,总价", ("甲", 80.5, 200), ("乙", 120.0, 310), ("丙", 140.2, 400))


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        (("how many orders in the West", "what do they add up to?"), [115]),
        (("top 2 categories by revenue", "加起来多少"), [210]),
        (("top 2 categories by revenue", "and the bottom?"), [40, 80]),
        (("revenue by category", "only the ones above 50"), [130, 80]),
        (("revenue by category", "only 2023"), [70, 30]),
        (("number of orders rated 4 or better",), [5]),
    ],
)
def test_the_figures(requests, expected):
    assert sorted(cells(answer(ORDERS, *requests), -1)) == sorted(expected)


def test_a_half_year_is_in_the_year_beside_it():
    found = answer(ORDERS, "revenue in the first half of 2023 vs the second half")
    assert sorted(cells(found, 0, 1)[0]) == [30, 70]


def test_a_bound_after_a_unit_of_area():
    assert cells(answer(FLATS, "建筑面积120平以上的有几套"), -1) == [2]


@pytest.mark.parametrize(
    ("dataset", "request_text"),
    [
        (SCHOOLS, "how many students are there in Kent"),
        (PLANS, "how many subscriptions have auto renew switched off"),
        (ORDERS, "how many orders did we lose"),
    ],
)
def test_it_is_asked_about(dataset, request_text):
    assert isinstance(parse_question(request_text, dataset), Clarification)


PRICES = table("items", "region,price,cost", ("N", 10, 5), ("N", 20, 10), ("S", 30, 10), ("S", 40, 20))


def test_a_ratio_does_not_grow_with_the_rows():
    assert sorted(cells(answer(PRICES, "(price - cost) / price by region"), -1)) == pytest.approx(
        [0.5, 4 / 7], 0.03
    )


def test_plus_a_percentage_is_in_proportion():
    assert cells(answer(PRICES, "average of price plus 10%"), -1) == pytest.approx([27.5])


def test_a_word_with_only_unknown_meanings():
    assert isinstance(parse_question("average sqrt of revenue", ORDERS), Clarification)


def test_the_year_to_date_is_set_against_as_much_of_the_year_before():
    days = ("2023-01-01", "2023-03-31", "2023-12-31", "2024-01-01", "2024-03-31")
    sales = table("sales", "date,revenue", *zip(days, (1, 2, 40, 4, 8), strict=True), dates=["date"])
    found = answer(sales, "total revenue YTD", "how does that compare to 2023?")
    assert sorted(cells(found, 0, 1)[0]) == [3, 12]


def test_the_top_of_a_column_of_ranks_is_one():
    firms = table("firms", "company,rank", ("Ash", 2), ("Elm", 1), ("Oak", 3), ("Yew", 4))
    assert cells(answer(firms, "top 2 companies by rank"), 0) == ["Elm", "Ash"]


def test_rows_are_sorted_by_what_follows_by():
    found = answer(PILOTS, "Sort pilot names by their age in ascending order.")
    assert found["Age"].tolist() == [25, 31, 38, 44, 52]


def test_a_price_per_unit_is_divided_once():
    assert cells(answer(ORDERS, "average selling price per unit"), -1) == [12.5]


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("how many orders did we lose money on", [1]),
        ("各类别的订单数", [3, 3, 2]),
        ("revenue of Toys and Books in 2024, each", [60, 50]),
        ("各region的revenue，取前2", [115, 100]),
        ("revenue累计超过50的customer有几个", [2]),
    ],
)
def test_each_word_of_a_short_request_does_its_work(request_text, expected):
    assert sorted(cells(answer(ORDERS, request_text), -1), reverse=True) == expected


@pytest.mark.parametrize("request_text", ["how many orders ended level", "average quantity review score"])
def test_light_words_that_say_something_together_are_asked_about(request_text):
    unrated = ORDERS.to_pandas().drop(columns="rating")
    assert isinstance(parse_question(request_text, make_dataset(unrated, "orders")), Clarification)


def test_a_number_of_people_is_no_limit_on_an_average():
    staff = table("pay", "title,gross", *((title, 60.0) for title in "AAAB"))
    best = parse("titles with at least 2 people", staff).readings[0]
    assert [test.amount.is_count for test in best.selection.having] == [True]
