import numpy as np
import pandas as pd
import pytest

import data_agent
from data_agent.glossary.headers import read_header
from data_agent.tables.roles import make_dataset


def dataset(columns):
    return make_dataset(pd.DataFrame(columns), "t")


@pytest.mark.parametrize("name", ["TrainingTimesLastYear", "visits last year", "claims this year"])
def test_a_count_over_a_year_is_no_year(name):
    column = dataset({name: [0, 3, 2, 2, 5, 1] * 3}).column(name)
    assert column.role == "measure" and column.meaning not in ("year", "duration")


def test_years_are_years_whatever_comes_before():
    assert dataset({"contract last year": [2019, 2021, 2024]}).columns[0].meaning == "year"


@pytest.mark.parametrize(
    ("name", "concept"),
    [
        ("handle_time_sec", "handle_time"),
        ("gas_used_kwh", "gas_use"),
        ("solar_kwh", "solar_generation"),
        ("availability_pct", "stated_availability"),
        ("OEE_pct", "oee"),
        ("scrap_pct", "rate"),
        ("revenue_days", "duration"),
    ],
)
def test_a_unit_at_the_end_leaves_the_measure_that_it_is_a_unit_of(name, concept):
    assert read_header(name).measure.concept.key == concept


def test_misspelt_coordinates_are_coordinates_and_come_last():
    table = dataset(
        {"Lattitude": [-37.8, -37.7, -37.9], "Longtitude": [144.9, 145.1, 145], "x7": [1.5, 2, 9]}
    )
    assert [column.concept for column in table.card.columns.values()][:2] == ["latitude", "longitude"]
    assert {metric.key for metric in table.card.metrics[-2:]} == {"latitude", "longitude"}
    assert read_header("attitude").words == ("attitude",)


def test_citizenship_is_no_person():
    table = dataset({"CitizenDesc": ["US Citizen", "Non-Citizen", "Eligible"] * 2, "Salary": range(6)})
    assert table.card.columns["CitizenDesc"].concept == "nationality"


def test_headers_say_who_the_people_are():
    columns = {"Age": [30, 41, 52], "Gender": ["F", "M", "F"]}
    assert dataset(columns).card.row_concept == "person"
    told = {"Passenger weight": [60.5, 80, 72], "Passenger height": [1.6, 1.8, 1.7]}
    assert dataset(columns | told).card.row_concept == "passenger"


def test_spend_over_purchases_is_the_cost_of_each(table, value):
    ads = {"Campaign": ["a", "b"], "Spend": [100.0, 50], "Impressions": [900, 700], "# of Purchase": [4, 2]}
    assert value(table(ads), "cpa") == 25


LOPSIDED = [1, 2, 3, 2, 1, 5, 8, 40, 300, 2000] * 4


@pytest.mark.parametrize(
    ("name", "values", "aggregate"),
    [
        ("Zorbs", [value + 0.5 for value in LOPSIDED], "sum"),
        ("Zorb", list(range(50, 90, 2)) * 2, "mean"),
        ("Commision", [1.5, 2.5] * 20, "sum"),
        ("purchase_frequency", [0.25, 0.5, 1, 0] * 10, "mean"),
        ("Price/Sales", [1.5, 12.25] * 20, "mean"),
        ("Reason_for_absence", [23, 28, 1, 13] * 10, None),
        ("WriteOffDate", [16010, 17344, 18020, 16500] * 10, None),
        ("rownames", range(5, 205, 5), None),
    ],
)
def test_only_amounts_add_up(name, values, aggregate):
    assert dataset({"shop": ["a", "b"] * 20, name: values}).card.columns[name].aggregate == aggregate


def test_an_amount_that_ignores_the_quantity_is_a_price():
    dishes = [(order, f"dish {n}", count, 5.0 + n) for order, count in enumerate((1, 3)) for n in range(6)]
    card = dataset(pd.DataFrame(dishes, columns=["order_id", "dish", "quantity", "amount"])).card
    assert card.columns["amount"].aggregate == "mean"
    assert card.metrics[0].columns == ["quantity", "amount"]


def test_minutes_that_grow_with_a_count_add_up():
    rng = np.random.default_rng(0)
    flights = rng.lognormal(4, 1.2, 200).astype(int) + 1
    frame = pd.DataFrame({"airport": rng.choice(list("ABCD"), 200), "flights": flights})
    totals = data_agent.load(frame.assign(weather_delay=flights * rng.integers(8, 12, 200)))
    each = data_agent.load(frame.assign(weather_delay=rng.lognormal(3, 1.2, 200).astype(int)))
    assert [table.card.columns["weather_delay"].aggregate for table in (totals, each)] == ["sum", "mean"]
    assert not totals.card.events


def test_a_month_with_spaces_round_its_slash_is_a_date(tmp_path):
    (tmp_path / "tons.csv").write_text("month,tons\n2012 / 01,5\n2012 / 02,7\n2013 / 11,9\n")
    assert data_agent.load(tmp_path / "tons.csv").card.date == "month"


def test_a_total_of_prices_is_a_price():
    fees = {
        "college": list("abc"),
        "tuition": [900, 700, 400],
        "sundry": [50, 60, 70],
        "total": [950, 760, 470],
    }
    assert dataset(fees).card.columns["total"].aggregate == "mean"


def test_a_review_that_was_left_is_no_leaver():
    frame = pd.DataFrame(
        {"Purchase_Frequency": ["Weekly", "Monthly"] * 30, "Review_Left": ["Yes", "No", "No"] * 20}
    )
    assert "left_job" not in {event.concept for event in make_dataset(frame, "shoppers").card.events}


def test_rows_that_all_went_wrong_have_no_rate_of_success():
    frame = pd.DataFrame({"incident_id": range(60), "status": ["Breakdown", "Late", "Late"] * 20})
    card = make_dataset(frame, "incidents").card
    assert card.metrics[0].counts_rows
    assert all(event.good == "low" for event in card.events)
