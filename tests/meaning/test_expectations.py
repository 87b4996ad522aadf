"""What the word vectors and the headers' wording add to the glossary."""

import numpy as np
import pandas as pd
import pytest

from data_agent.glossary import tokens
from data_agent.glossary.likeness import vector
from data_agent.tables.roles import make_dataset


def dataset(name, **columns):
    return make_dataset(pd.DataFrame(columns), name)


@pytest.mark.parametrize(
    ("word", "near", "far"),
    [("lorry", "truck", "salary"), ("工资", "wage", "weight"), ("guest", "visitor", "tax")],
)
def test_words_of_one_meaning_lie_together(word, near, far):
    said = vector(tokens(word))
    assert said @ vector(tokens(near)) > said @ vector(tokens(far)) + 0.3


def test_a_word_that_is_unknown_is_like_nothing():
    assert not vector(("zorbic",)).any()


def test_rows_that_tally_things_are_not_those_things():
    tallied = dataset("bookings", hotel=["A", "A", "B"], room=["x", "y", "x"], successful_bookings=[4, 9, 2])
    assert (tallied.card.row.en, tallied.card.is_summary) == ("record", True)


def test_a_discount_too_large_for_a_percentage_adds_up():
    columns = dataset("sales", Discounts=[-120.5, 0, -14], Discount=[5, 10, 0]).card.columns
    assert (columns["Discounts"].aggregate, columns["Discount"].aggregate) == ("sum", "mean")


def test_freight_adds_up_and_bodies_do_not():
    weights = np.linspace(1, 90, 6)
    assert dataset("t", carrier=list("ababab"), weight=weights).card.columns["weight"].aggregate == "sum"
    assert dataset("t", age=range(20, 26), weight=weights).card.columns["weight"].aggregate == "mean"


def test_a_closing_date_is_no_win_where_the_stage_says_lost():
    closed = pd.to_datetime(["2024-01-05", "2024-02-01", None, "2024-02-09"])
    deals = dataset("deals", Stage=["Lost", "Lost", "Contacted", "Proposal"], **{"Closing Date": closed})
    assert not [event for event in deals.card.events if event.concept == "won" and event.when]


def test_of_years_as_columns_the_latest_leads():
    firms = dataset("firms", company=["a", "b"], profit_2022=[1.5, 2], profit_2023=[3.5, 4])
    assert firms.card.metrics[0].columns == ["profit_2023"]
