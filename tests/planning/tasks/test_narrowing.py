"""A word that narrows a request is honoured or asked about, and never dropped."""

import pandas as pd
import pytest

import data_agent
from data_agent.core.plan import Clarification
from data_agent.tables.roles import make_dataset

STUDY = "statistical_analysis"
WEST = {"column": "region", "value": "West"}
NO_RATING = {"column": "rating", "op": "missing"}
WEEKEND = {"column": "order_date", "op": "in", "values": [6, 7], "part": "weekday"}
WEST_OR_ONLINE = {"any_of": [[WEST], [{"column": "channel", "value": "Online"}]]}


def during(start, end):
    return {"column": "order_date", "op": "during", "period": {"start": start, "end": end}}


def rows(request, table):
    return data_agent.Conversation([table]).ask(request).to_dict()["table"]["rows"]


@pytest.mark.parametrize(
    ("asked", "options"),
    [
        ("remove rows with missing rating in West", {"drop_rows": [{"where": [NO_RATING, WEST]}]}),
        (
            "drop rows without a rating in 2024",
            {"drop_rows": [{"where": [NO_RATING, during("2024-01-01", "2024-12-31")]}]},
        ),
        ("remove rows in West or Online", {"drop_rows": [{"where": [WEST_OR_ONLINE]}]}),
        (
            "fill missing region with West",
            {"gaps": [{"action": "value", "value": "West", "columns": ["region"]}]},
        ),
        (
            "fill missing rating with a value of 3",
            {"gaps": [{"action": "value", "value": 3, "columns": ["rating"]}]},
        ),
        (
            "fill missing rating with the median and discount with 0",
            {
                "gaps": [
                    {"action": "median", "columns": ["rating"]},
                    {"action": "value", "value": 0, "columns": ["discount"]},
                ]
            },
        ),
        (
            "fill missing region with N/A",
            {"gaps": [{"action": "value", "value": "N/A", "columns": ["region"]}]},
        ),
        (
            "fill missing quantity with 2000",
            {"gaps": [{"action": "value", "value": 2000, "columns": ["quantity"]}]},
        ),
        ("treat 0 in discount and 1 in rating as missing", {"as_missing": {"discount": [0], "rating": [1]}}),
        (
            "replace West with W and North with N",
            {"merge_labels": [{"columns": ["region"], "mapping": {"West": "W", "North": "N"}}]},
        ),
    ],
)
def test_cleaning_gives_each_word_its_own_part(talk, asked, options):
    assert talk.args(asked, "clean_data") == options


@pytest.mark.parametrize(
    "asked",
    [
        "fill missing rating with 0 for West",
        "fill missing rating in West with 0",
        "把West的rating缺失值填充为0",
        "fill missing rating with the mode for each region",
        "fill missing values except rating with 0",
        "remove rows except those with missing rating",
        "fill missing region with not given",
        "remove high outliers in revenue",
        "replace Store with Shop in West",
        "check that rating is between 1 and 5 for West",
        "check that order id is unique in 2024",
        "what if we changed unit price by 5",
        "why did revenue change in Q4 2024 excluding December",
        "why did revenue fall for orders with low rating",
        "what drives rating for the top 10 customers",
        "correlation of quantity and revenue in the best region",
    ],
)
def test_what_cannot_be_honoured_is_asked_about(talk, asked):
    assert isinstance(talk(asked), Clarification)


def test_an_excepted_column_is_the_one_left_alone(talk_about, shop):
    others = {"quantity", "unit_price", "discount", "revenue"}
    [capping] = talk_about(shop).args("cap outliers in all columns except rating", "clean_data")["outliers"]
    assert (capping["action"], set(capping["columns"])) == ("cap", others)
    summary = talk_about(shop).args("summary statistics for all columns except rating", STUDY)
    assert set(summary["columns"]) == others
    export = talk_about(shop).args("export the data without the rating column", "export_data")
    assert export["query"] == {"select": [name for name in shop.names if name != "rating"]}


@pytest.mark.parametrize(
    ("asked", "filters"),
    [
        ("why did weekend revenue fall in March", [WEEKEND]),
        ("revenue trend in 2024 excluding December", [during("2024-12-01", "2024-12-31") | {"negate": True}]),
        (
            "why did revenue change in 2024 excluding December",
            [{"column": "order_date", "op": "in", "values": [12], "part": "month", "negate": True}],
        ),
        (
            "why is North lower than West in 2023 and 2024",
            [{"any_of": [[during("2023-01-01", "2023-12-31")], [during("2024-01-01", "2024-12-31")]]}],
        ),
        ("summary statistics excluding West", [WEST | {"negate": True}]),
        ("summary statistics of revenue for orders without a rating", [NO_RATING]),
        ("anomalies in revenue in West or Online", [WEST_OR_ONLINE]),
        ("forecast revenue in West or Online", [WEST_OR_ONLINE]),
        (
            "correlation of quantity and revenue for orders with positive discount",
            [{"column": "discount", "op": ">", "value": 0}],
        ),
        ("top 3 drivers of rating", None),
    ],
)
def test_an_analysis_keeps_its_conditions(talk, asked, filters):
    assert talk.args(asked, STUDY).get("filters") == filters


@pytest.mark.parametrize("when", ["on weekends", "in 2023 and 2024"])
def test_a_time_beside_two_labels_is_not_what_is_compared(talk, when):
    args = talk.args(f"is rating significantly different between Online and Store {when}", STUDY)
    assert (args["by"], len(args["filters"])) == (["channel"], 2)


def test_a_month_left_out_of_a_trend_is_not_a_zero(shop):
    totals = [total for _, total in rows("revenue trend in 2024 excluding June", shop)]
    assert len(totals) == 11 and min(totals) > 0


def test_another_month_is_in_the_same_fiscal_year(talk):
    talk("why did revenue fall in Q1 of FY2024, fiscal year starts in April")
    assert talk.args("what about February", STUDY)["period"]["start"] == "2024-02-01"


@pytest.mark.parametrize(
    ("change", "revenue"),
    [
        ("unit price was 5", lambda f: f.quantity * 5 * (1 - f.discount)),
        ("unit price rose by 5", lambda f: f.quantity * (f.unit_price + 5) * (1 - f.discount)),
        ("discount was 10%", lambda f: f.quantity * f.unit_price * 0.9),
        ("discount fell 5 points", lambda f: f.quantity * f.unit_price * (1 - (f.discount - 0.05).clip(0))),
    ],
)
def test_a_what_if_changes_only_its_own_factor(shop, change, revenue):
    [[_, scenario, _]] = rows(f"what if {change}", shop)
    assert scenario == pytest.approx(revenue(shop.frame.to_native()).sum(), abs=1)


def test_a_question_asked_again_after_cleaning_is_answered_again():
    people = make_dataset(pd.DataFrame({"name": list("abcd"), "age": [10, 20, 60, None]}), "people")
    asked = "What is the mean age? Fill missing age with the median. Then calculate the mean age."
    assert rows(asked, people) == [[30, 27.5]]


@pytest.mark.parametrize("at_once", [True, False])
def test_other_cleaning_does_not_stand_in_for_the_step_named(talk, at_once):
    first, second = (
        "cap the outliers in unit price",
        "correlation of quantity and revenue after removing the outliers",
    )
    if not at_once:
        talk(first)
    assert talk.args(f"{first}, then {second}" if at_once else second, "clean_data") == {
        "outliers": [{"action": "drop", "columns": ["quantity", "revenue"]}]
    }


@pytest.fixture(scope="module")
def ledger():
    days = pd.date_range("2023-01-01", periods=200)
    amounts = {"Profit/Loss": range(200), "tax": range(5, 205), "Price ( USD )": 2.5, "qty": range(1, 201)}
    return make_dataset(pd.DataFrame({"ordered": days, "shipped": days, **amounts}), "ledger")


@pytest.mark.parametrize(
    ("asked", "relation"),
    [
        ("check that shipped is after ordered", ">"),
        ("check that shipped is later than ordered", ">"),
        ("check that shipped is before ordered", "<"),
        ("check that shipped is on or after ordered", ">="),
        ("check that shipped is no later than ordered", "<="),
        ("验证shipped晚于ordered", ">"),
        ("验证shipped早于ordered", "<"),
        ("验证shipped不早于ordered", ">="),
    ],
)
def test_before_and_after_leave_out_the_same_day(talk_about, ledger, asked, relation):
    [rule] = talk_about(ledger).args(asked, "validate_data")["rules"]
    assert rule["formula"] == f"shipped {relation} ordered"


def test_the_symbols_of_a_header_are_no_arithmetic(talk_about, ledger):
    assert talk_about(ledger).args("trend of Profit/Loss minus tax", STUDY)["analysis"] == "trend"
    [total] = talk_about(ledger).args("add a column called total = Price ( USD ) * qty", "clean_data")[
        "derive"
    ]
    assert total["expression"] == "`Price ( USD )` * qty"


@pytest.mark.parametrize("longer", ["customer_orders", "customer orders"])
def test_a_table_is_found_past_a_name_that_holds_its_own(talk_about, longer):
    frame = pd.DataFrame({"order_id": range(9), "amount": range(9)})
    talk = talk_about(*(make_dataset(frame, name) for name in ("returns", "customer_orders", "orders")))
    loads = [step for step in talk(f"join {longer} with orders").steps if step.tool == "load_dataset"]
    assert [step.args["table"] for step in loads] == ["customer_orders", "orders"]


def test_an_excepted_column_of_yes_and_no_picks_rows(talk_about):
    frame = pd.DataFrame({"user_id": range(40), "age": range(20, 60), "churned": ["yes", "no"] * 20})
    query = talk_about(make_dataset(frame, "users")).args("export users except churned", "export_data")[
        "query"
    ]
    assert query == {"filters": [{"column": "churned", "value": "yes", "negate": True}]}
