"""What a request takes over from the answer before it."""

import pytest

import data_agent
from data_agent.planning.parse import parse
from tests.planning.asking import ORDERS, answer, ask, cells

EARLIER = "revenue in the East in 2024"


@pytest.mark.parametrize(
    "request_text",
    [
        "total profit",
        "average rating by category",
        "top 2 categories by revenue",
        "how many customers are there",
        "how many orders had a discount",
        "每个月的销售额",
    ],
)
def test_a_whole_request_is_read_as_if_it_were_the_first(request_text):
    first, later = (parse(request_text, ORDERS, previous) for previous in (None, ask(ORDERS, EARLIER)))
    assert [(r.selection.key, r.score) for r in later.readings] == [
        (r.selection.key, r.score) for r in first.readings
    ]


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("and the total profit?", [6]),
        ("what was the profit on that", [6]),
        ("by category", [50, 40]),
        ("every year", [10, 90]),
        ("compare with last year", [10, 90]),
        ("what share of the total is that?", [0.6]),
    ],
)
def test_a_fragment_or_a_pointer_goes_on_from_it(request_text, expected):
    assert cells(answer(ORDERS, EARLIER, request_text), -1) == expected


def test_the_rows_behind_a_figure_keep_its_conditions():
    assert sorted(answer(ORDERS, EARLIER, "show me the rows")["order_id"]) == [104, 105]


def test_a_split_by_nothing_is_asked_about():
    chat = data_agent.Conversation("sample_data/sales.csv")
    chat.ask("revenue in the West")
    reply = chat.ask("break it down")
    assert reply.choices and all(" by " in choice and "West" in choice for choice in reply.choices)


def test_an_analysis_says_which_rows_it_kept():
    chat = data_agent.Conversation("sample_data/sales.csv")
    chat.ask("revenue in the West in 2024")
    assert chat.ask("any anomalies?").text.startswith("Where region is West: ")


def test_that_is_compared_with_the_same_rows_of_another_year():
    chat = data_agent.Conversation(ORDERS)
    chat.ask(EARLIER)
    assert [row[-1] for row in chat.ask("how does that compare with 2023").table.rows] == [10, 90]


@pytest.mark.parametrize("event", ["return", "breakage", "walkout"])
def test_a_guess_is_not_answered_for_echoing_the_request(event):
    reply = data_agent.Conversation("sample_data/sales.csv").ask(f"{event} rate by product")
    assert reply.status == "needs_clarification"


@pytest.mark.parametrize("earlier", ["average resolution time by team", "median resolution time by team"])
def test_the_worst_keeps_the_direction_of_the_earlier_figure(earlier):
    tickets = data_agent.load("sample_data/support.csv")
    assert cells(answer(tickets, earlier, "which is worst"), 0) == ["Billing"]


def test_a_slow_team_is_taken_to_have_the_higher_time():
    chat = data_agent.Conversation("sample_data/support.csv")
    chat.ask("average resolution time by team")
    assert chat.ask("why is Technical so slow").text.startswith("It is not higher.")


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        (["top 2 categories by number of orders", "which of those has the lowest revenue?"], ["Toys"]),
        (["number of orders with revenue over 45", "no, I meant under 20"], [2]),
        (["revenue by year", "how much more in 2024 than in 2023"], [100]),
    ],
)
def test_a_follow_up_changes_what_it_speaks_of(requests, expected):
    assert cells(answer(ORDERS, *requests), 0) == expected
