"""The open search leaves out figures that come from how a table was made, and advice that is none."""

import numpy as np
import pandas as pd
import pytest

from data_agent.analysis import drivers, findings
from data_agent.analysis.request import AnalysisRequest
from data_agent.tables.roles import make_dataset
from tests.analysis.planted import unasked
from tests.analysis.test_findings import DAYS, of_kind, sales, search
from tests.analysis.test_main_points import mixes, texts

OVER_TIME = {"trend", "change", "anomaly", "seasonality"}


def kinds(outcome):
    return {finding.kind for finding in outcome.findings}


def staff(rows=600):
    random = np.random.default_rng(0)
    hired = pd.Timestamp("2024-12-31") - pd.to_timedelta((random.random(rows) ** 1.5 * 7000).round(), "D")
    return pd.DataFrame(
        {
            "employee_id": [f"E{at}" for at in range(rows)],
            "department": random.choice(["Sales", "Plant", "Office"], rows, p=[0.6, 0.3, 0.1]),
            "hire_date": hired,
            "salary": random.normal(60_000, 9000, rows).round(),
        }
    )


def test_stragglers_at_the_start_of_an_export_make_no_growth():
    frame = sales(pace=np.where(DAYS < "2024-03-01", 0.01, 1))
    outcome = search(frame)
    assert not kinds(outcome) & OVER_TIME
    assert outcome.findings[0].facts["value"] == pytest.approx(frame["revenue"].sum())


def test_the_hire_dates_of_those_still_employed_show_no_rise_in_hiring():
    outcome = search(staff())
    assert not kinds(outcome) & OVER_TIME
    assert "2024" not in outcome.findings[0].text


def test_a_year_that_lacks_months_is_not_compared_with_a_whole_one():
    months = pd.period_range("2019-09", "2023-04", freq="M").repeat(3)
    frame = pd.DataFrame({"year": months.year, "month": months.month})
    frame["shop"] = ["Oslo", "Lima", "Rome"] * (len(frame) // 3)
    frame["revenue"] = np.random.default_rng(0).normal(1000, 20, len(frame)).round()
    outcome = search(frame)
    by_year = frame.groupby("year")["revenue"].sum()
    assert (outcome.kpis[0].value, outcome.kpis[0].previous) == (by_year[2022], by_year[2021])
    assert not of_kind(outcome, "trend")


def test_a_launch_is_not_told_as_a_segment_that_broke_away():
    frame = sales()
    frame = frame[(frame["category"] != "Jam") | (frame["date"] >= "2024-05-01")]
    assert not [f for f in of_kind(search(frame), "change") if f.facts.get("segment") == {"category": "Jam"}]


def test_a_summary_has_no_rate_of_its_rows_and_no_typical_row():
    cells = pd.MultiIndex.from_product(
        [DAYS[:60], ["Ride", "Food", "Send"], ["Completed", "Cancelled"]], names=["date", "service", "status"]
    )
    frame = cells.to_frame(index=False)
    frame["orders"] = np.random.default_rng(0).poisson(np.where(frame["status"] == "Completed", 900, 100))
    outcome = search(frame)
    assert [kpi.value for kpi in outcome.kpis] == [frame["orders"].sum()]
    assert not [finding for finding in outcome.findings if "median" in finding.facts]


def test_an_average_says_how_many_rows_it_rests_on():
    frame = staff()
    frame.loc[:199, "salary"] = np.nan
    assert "known for 400 of 600 employees" in search(frame).findings[0].text


def test_a_stated_punctuality_is_not_contradicted_from_the_dates():
    random = np.random.default_rng(0)
    shipped = pd.Series(random.choice(DAYS[:200], 400))
    frame = pd.DataFrame(
        {
            "shipment_id": [f"S{at}" for at in range(400)],
            "ship_date": shipped,
            "due_date": shipped + pd.Timedelta(days=6),
            "delivery_date": shipped + pd.to_timedelta(random.integers(2, 11, 400), "D"),
        }
    )
    assert "missed_share" in unasked("durations", frame)[0].facts
    frame["on_time"] = np.where(random.random(400) < 0.8, "Yes", "No")
    assert not [finding for finding in unasked("durations", frame) if "missed_share" in finding.facts]


def test_the_term_of_a_contract_is_no_wait():
    random = np.random.default_rng(0)
    start = pd.Series(random.choice(DAYS, 200))
    end = start + pd.to_timedelta(random.choice([365, 730], 200), "D")
    assert not unasked("durations", pd.DataFrame({"start_date": start, "end_date": end}))


def test_a_label_that_stands_for_a_blank_leads_no_split():
    frame = sales(rows=900).assign(category=["Unknown"] * 600 + ["Tea"] * 200 + ["Jam"] * 100)
    assert "category" not in mixes(search(frame))


def test_goals_scored_are_no_plan():
    random = np.random.default_rng(0)
    scored = random.poisson(50, 40)
    frame = pd.DataFrame({"club": [f"Club {at}" for at in range(40)], "goals_scored": scored})
    assert not unasked("budget", frame.assign(points=scored + random.integers(-4, 4, 40)))


@pytest.mark.parametrize("stayed", [None, "Still employed"])
def test_why_people_leave_begins_with_the_reasons_recorded(stayed):
    frame = staff().assign(
        attrition=["Yes"] * 100 + ["No"] * 500,
        leaving_reason=["Pay"] * 50 + ["Moved"] * 30 + ["Hours"] * 20 + [stayed] * 500,
    )
    answer = drivers.run(make_dataset(frame, "staff"), AnalysisRequest(analysis="drivers"), "en").answer
    assert "Pay (50, 50.0%), Moved (30, 30.0%) and Hours (20, 20.0%)" in answer.splitlines()[0]
    assert "Pay (50, 50.0%)" in texts(search(frame))


def test_a_rate_of_a_handful_of_cases_does_not_lead():
    def lead(leavers):
        frame = staff(2000).assign(attrition=["Yes"] * leavers + ["No"] * (2000 - leavers))
        return make_dataset(frame, "staff").card.metrics[0].columns

    assert (lead(5), lead(200)) == (["salary"], ["attrition"])


def test_a_level_that_jumps_between_the_rows_of_a_day_is_no_balance_to_lead_with():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "date": np.sort(random.choice(DAYS[:60], 500)),
            "headcount": random.integers(5, 60, 500),
            "productivity": random.normal(0.7, 0.1, 500),
        }
    )
    assert search(frame).findings[0].facts["columns"] == ["productivity"]


def test_a_rate_per_head_leads_its_count():
    random = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product([["Peru", "Chad", "Laos", "Fiji"], range(2010, 2020)])
    frame = cells.to_frame(index=False, name=["country", "year"])
    frame["population"] = random.integers(10**5, 10**7, 40)
    frame["deaths"] = random.poisson(frame["population"] / 200)
    frame["deaths per 100k"] = (frame["deaths"] / frame["population"] * 1e5).round(2)
    assert search(frame).findings[0].facts["columns"] == ["deaths", "population"]


@pytest.mark.parametrize("label", ["All platforms", "Group totals"])
def test_a_total_with_a_row_for_every_product_is_left_out(label):
    random = np.random.default_rng(0)
    parts = pd.DataFrame({"platform": np.repeat(list("ABCDE"), 20), "sku": [f"K{at}" for at in range(100)]})
    parts = parts.assign(revenue=random.integers(10, 900, 100), units=random.integers(1, 30, 100))
    frame = pd.concat([parts, parts.assign(platform=label)], ignore_index=True)
    assert search(frame).findings[0].facts["value"] == parts["revenue"].sum()


def test_only_a_large_customer_is_to_be_secured():
    def advice(party):
        frame = sales(rows=2000).drop(columns=["store", "category"])
        frame[party] = ["Acme"] * 600 + [f"Firm {at % 30}" for at in range(1400)]
        (finding,) = of_kind(search(frame), "concentration")
        return finding.recommendation

    assert advice("customer").startswith("Secure the business of Acme")
    assert not advice("product")


def test_a_weekly_rhythm_in_money_calls_for_no_capacity():
    (season,) = of_kind(search(sales(pace=np.where(DAYS.day_of_week == 1, 3, 1))), "seasonality")
    assert (season.facts["peak_weekdays"], season.recommendation) == ([2], "")


def test_newer_rows_being_still_open_is_no_fall_in_the_resolution_rate():
    random = np.random.default_rng(0)
    at = random.integers(0, 360, 3000)
    frame = pd.DataFrame({"ticket_id": [f"T{n}" for n in range(3000)], "created": DAYS[at]})
    frame["status"] = np.where(random.random(3000) < 0.6 * at / 360, "Open", "Resolved")
    outcome = search(frame)
    assert "Closure rate" in [kpi.label for kpi in outcome.kpis]
    assert not [f for f in outcome.findings if f.kind in OVER_TIME and f.facts["columns"] == ["status"]]


def test_an_event_log_is_split_by_its_cases():
    updates = np.where(np.arange(200) < 50, 9, 3)  # the few network incidents have the most rows
    frame = pd.DataFrame({"incident_id": np.repeat([f"INC{n}" for n in range(200)], updates)})
    frame["category"] = np.repeat(["Network"] * 50 + ["Login"] * 120 + ["Mail"] * 30, updates)
    frame["status"] = [step for n in updates for step in ["New", *["Active"] * (n - 2), "Closed"]]
    frame["updated_at"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index * 37, "min")
    (mix,) = (f for f in search(frame).findings if "category" in f.facts.get("segment", ()))
    assert (mix.facts["segment"], mix.facts["share"]) == ({"category": "Login"}, 0.6)


def test_a_range_of_pay_is_led_by_its_middle():
    low = np.random.default_rng(0).integers(8, 30, 300)
    frame = pd.DataFrame({"job_title": ["Analyst", "Clerk"] * 150, "min_salary": low, "max_salary": 2 * low})
    assert search(frame).findings[0].facts["value"] == pytest.approx(1.5 * low.mean())


def test_years_of_growth_from_a_small_start_are_a_trend():
    days = pd.date_range("2016-01-01", "2023-12-31")
    frame, pace = sales(), np.linspace(0.2, 1, len(days)) ** 2.5
    frame["date"] = np.random.default_rng(0).choice(days, len(frame), p=pace / pace.sum())
    assert [trend.facts["direction"] for trend in of_kind(search(frame), "trend")] == ["up"]


def test_months_that_are_not_in_the_file_are_no_low_spell():
    frame = sales(pace=~((DAYS >= "2023-03-01") & (DAYS < "2023-08-01")))
    assert not of_kind(search(frame), "change")


def test_an_order_total_is_not_shared_out_among_its_lines():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"order_id": np.repeat([f"A{at}" for at in range(300)], 3)})
    frame["category"] = random.choice(["Tea", "Jam", "Oil"], 900, p=[0.6, 0.3, 0.1])
    frame["quantity"] = random.integers(1, 9, 900)
    frame["line_amount"] = random.integers(5, 130, 900)
    frame["order_total"] = frame.groupby("order_id")["line_amount"].transform("sum")
    outcome = findings.run(make_dataset(frame, "orders"), AnalysisRequest(columns=["order_total"]), "en")
    assert outcome.findings[0].facts["value"] == frame["line_amount"].sum()
    assert "category" not in mixes(outcome)


def test_a_column_for_each_dish_is_one_total():
    dishes = ["Goulash", "Borscht", "Paella", "Ramen", "Gumbo", "Laksa"]
    served = np.random.default_rng(0).lognormal(2, 1.2, (60, 6)).astype(int)
    frame = pd.DataFrame(served, DAYS[:60], dishes).reset_index(names="date")
    assert search(frame).findings[0].facts["value"] == served.sum()


def test_a_budgeted_salary_is_no_plan_for_the_part_that_a_grant_pays():
    frame = staff().rename(columns={"salary": "budgeted_salary"})
    assert not unasked("budget", frame.assign(salary_from_grant=frame["budgeted_salary"] * 0.9))


def test_the_lines_of_one_basket_are_no_repeat_purchases():
    visits = sales(rows=400).assign(customer_id=[f"C{at}" for at in range(400)])
    frame = visits.loc[visits.index.repeat(3)].reset_index(drop=True)
    frame["revenue"] += np.arange(len(frame)) % 7
    outcome = search(frame)
    assert not of_kind(outcome, "retention")
    assert "Repeat rate" not in [kpi.label for kpi in outcome.kpis]
