"""Follow-ups that point at a row of the last answer, or change the figure that it was ranked by."""

import pytest

from tests.planning.asking import ORDERS, answer, ask, cells, table

BY_REGION = "revenue by region"  # West 115, East 100, North 20, and 15 with none


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ((BY_REGION, "break the best one down by category"), {("Books", 70), ("Garden", 25), ("Toys", 20)}),
        (("top 2 regions by revenue", "show the last one by category"), {("Toys", 60), ("Books", 40)}),
        (("which category has the most revenue", "show that category by region"),
         {("West", 70), ("East", 40), ("North", 20)}),
        (("各category的revenue", "最高的那个按region分一下"), {("West", 70), ("East", 40), ("North", 20)}),
        (("top 2 categories by revenue", "show the second one by region"), {("East", 60), ("West", 20)}),
        (("revenue for East and West", "add North"), {("East", 100), ("West", 115), ("North", 20)}),
        (("revenue by category", "which is the worst one?"), {("Garden", 40)}),
        (("top 1 category by average profit", "use the total instead"), {("Toys", 15)}),
        (("which category has the most profit", "no, I meant as a share of revenue"), {("Garden", 0.2)}),
    ],
)  # fmt: skip
def test_a_follow_up_is_about_the_row_and_the_figure_that_it_points_at(turns, expected):
    assert set(cells(answer(ORDERS, *turns), 0, -1)) == expected


def test_the_rows_of_the_first_one_are_listed():
    rows = answer(ORDERS, "top 2 categories by revenue", "show me the rows for the first one")
    assert sorted(rows["order_id"]) == [103, 104, 108]


def test_those_two_are_the_sides_that_were_compared():
    frame = answer(ORDERS, "is Toys revenue higher than Books", "by year for those two")
    assert frame.iloc[:, -1].sum() == 210


def test_a_share_of_their_own_rows_is_a_rate_for_each_group():
    turns = ("how many orders have a rating of 5", "by category", "as a percentage of their orders")
    assert dict(cells(answer(ORDERS, *turns), 0, -1))["Toys"] == pytest.approx(2 / 3)


def test_to_improve_is_to_fall_where_less_is_better():
    waits = table("visits", "date,wait_time", ("2024-01-05", 30.0), ("2024-03-05", 10.0), dates=["date"])
    assert ask(waits, "did average wait time improve from January to March?").query.verdict.op == "<"


def test_half_of_a_month_is_not_the_month():
    assert cells(answer(ORDERS, "revenue in the second half of December 2023"), -1) == [70]
    assert cells(answer(ORDERS, "how many orders in the first half of December 2023"), -1) == [0]


def test_there_is_the_place_that_was_found():
    assert cells(answer(ORDERS, "which region has the most revenue", "average rating there"), -1) == [11 / 3]


@pytest.mark.parametrize(
    ("earlier", "request_text"),
    [
        ("top 1 category by revenue in the East", "orders in 2024 vs 2023"),
        ("revenue in 2023", "how many customers ordered more than once?"),
        ("revenue by region", "what share of orders have a rating above 3?"),
        ("revenue in 2023", "best month ever"),
    ],
)
def test_a_whole_question_carries_nothing_over(earlier, request_text):
    assert answer(ORDERS, earlier, request_text).equals(answer(ORDERS, request_text))
