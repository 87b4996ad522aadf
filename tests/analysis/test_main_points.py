"""The open search tells what a table is made of, and leaves out what only looks like news."""

import numpy as np
import pandas as pd
import pytest

from data_agent.analysis.wording.agreement import agreeing
from data_agent.analysis.wording.units import format_rate
from tests.analysis.planted import unasked
from tests.analysis.test_findings import DAYS, of_kind, sales, search


def texts(outcome):
    return " ".join(finding.text for finding in outcome.findings)


def mixes(outcome):
    return [next(iter(f.facts["segment"])) for f in of_kind(outcome, "distribution") if "segment" in f.facts]


def test_the_mix_is_among_the_first_three_findings_however_much_has_moved():
    pace = 1.4 ** (np.arange(len(DAYS)) / 365) * np.where(DAYS.month.isin([6, 7, 8]), 3, 1)
    frame = sales(pace=pace)
    frame.loc[frame["category"] == "Tea", "revenue"] *= 2
    frame = frame[~((frame["store"] == "Lima") & (frame["date"] >= "2024-07-01"))]
    first = search(frame).findings[1:4]
    (mix,) = (finding for finding in first if finding.facts.get("segment") == {"category": "Tea"})
    tea = frame.loc[frame["category"] == "Tea", "revenue"].sum()
    assert mix.facts["share"] == pytest.approx(tea / frame["revenue"].sum())
    assert [finding.weight for finding in first] == sorted((f.weight for f in first), reverse=True)


def test_a_total_is_split_by_stores_and_their_regions_but_not_by_a_twin_or_a_flag():
    random = np.random.default_rng(0)
    stores = random.choice(6, 900, p=[0.4, 0.2, 0.15, 0.1, 0.1, 0.05])
    frame = pd.DataFrame(
        {
            "region": np.array(["North", "South", "North", "South", "North", "West"])[stores],
            "store": np.array(["Oslo", "Lima", "Rome", "Pune", "Baku", "Kiev"])[stores],
            "manager": np.array(["Ann", "Bob", "Cat", "Dan", "Eve", "Fay"])[stores],
            "is_gift": random.random(900) < 0.2,
            "revenue": random.gamma(4, 25, 900),
        }
    )
    assert sorted(mixes(search(frame))) == ["region", "store"]


def test_the_largest_group_is_not_told_again_as_having_the_larger_rows():
    kinds = ["Basket"] * 60 + ["Lamp"] * 60 + ["Rug"] * 60
    amounts = [100 + 200 * (kind == "Basket") + at % 9 for at, kind in enumerate(kinds)]
    outcome = search(pd.DataFrame({"category": kinds, "revenue": amounts}))
    assert mixes(outcome) == ["category"]
    assert not of_kind(outcome, "difference")


def test_a_giant_in_a_list_is_told_once_and_by_name():
    frame = pd.DataFrame({"company_id": [f"E{at}" for at in range(60)], "revenue": [5000.0, *range(20, 79)]})
    told = texts(search(frame))
    assert "E0 leads with 63.4% of revenue" in told
    assert "A single" not in told


def test_a_large_customer_is_named_and_drawn():
    buyers = [0] * 300 + list(range(1, 31)) * 10
    frame = pd.DataFrame({"customer": [f"Buyer {at}" for at in buyers], "revenue": [10.0, 12.0] * 300})
    (found,) = of_kind(search(frame), "concentration")
    assert found.text.startswith("Buyer 0 is the largest of 31 customers, with 50.0% of revenue")
    assert (found.chart.kind, found.chart.series[0].x[0]) == ("bar", "Buyer 0")


def test_a_score_that_is_alike_everywhere_is_said_to_be():
    marks = [1, 2, 3, 4, 5] * 40 + [1, 2, 3, 4, 5] * 39 + [5] * 5
    frame = pd.DataFrame({"agent": ["Ann"] * 200 + ["Bob"] * 200, "satisfaction": marks})
    assert "differs little by agent: from 3.05 for Bob down to 3 for Ann" in texts(search(frame))


def test_after_a_group_that_does_well_comes_the_one_that_does_worst():
    groups = {"Oslo": (600, 60), "Lima": (30, 2), "Rome": (200, 80), "Pune": (100, 55)}
    rows = [(city, at < bad) for city, (size, bad) in groups.items() for at in range(size)]
    outcome = search(pd.DataFrame(rows, columns=["city", "churned"]))
    assert "Pune" in outcome.findings[1].text


def test_the_average_of_an_unknown_code_is_no_key_figure_or_finding():
    frame = sales(rows=2000).assign(avg_zqx=lambda f: (f["store"] == "Oslo") * 40.5 + np.arange(2000) % 7 / 3)
    outcome = search(frame)
    assert "zqx" not in (texts(outcome) + " ".join(kpi.label for kpi in outcome.kpis)).lower()


def test_a_roster_has_no_history_in_its_dates_of_promotion():
    random = np.random.default_rng(0)
    promoted = pd.Timestamp("2024-01-01") - pd.to_timedelta(random.exponential(900, 1500).round(), "D")
    frame = {"employee_id": range(1500), "date_in_grade": promoted, "salary": random.normal(5e4, 5e3, 1500)}
    outcome = search(pd.DataFrame(frame))
    assert outcome.findings[0].text.startswith("Average salary is 49.8K, across 1,500 employees.")
    assert not of_kind(outcome, "trend")


def test_working_hours_are_no_peak_and_a_long_month_is_none():
    random = np.random.default_rng(0)
    hours = np.where(random.random(6000) < 0.97, random.integers(9, 18, 6000), random.integers(0, 24, 6000))
    frame = sales(rows=6000).assign(date=random.choice(DAYS[:90], 6000) + pd.to_timedelta(hours, "h"))
    assert "peak" not in texts(search(frame))


def test_a_segment_that_stopped_fell_to_nothing():
    frame = sales()
    frame = frame[~((frame["store"] == "Lima") & (frame["date"] >= "2024-07-01"))]
    assert "Revenue for Lima fell to nothing in Jul–Dec 2024" in texts(search(frame))


def campaigns():
    seen = np.random.default_rng(0).integers(50_000, 90_000, 40)
    return pd.DataFrame({"impressions": seen, "clicks": seen // 500, "orders": seen // 5000})


def test_people_who_pass_an_advertisement_by_are_no_loss_to_work_on():
    (found,) = unasked("funnel", campaigns())
    assert "0.2% go from impressions to clicks" in found.text
    assert "<0.1%" not in found.text
    assert not found.recommendation


def test_the_parts_of_a_count_are_no_funnel():
    visits = np.random.default_rng(0).integers(500, 900, 40)
    frame = {"page_views": 2 * visits, "visits": visits, "first_visits": visits - visits // 5}
    assert not unasked("funnel", pd.DataFrame(frame | {"returning_visits": visits // 5}))


def test_marks_for_room_service_do_not_widen_the_interval_of_nps():
    random = np.random.default_rng(0)
    mood = random.integers(0, 5, 2000)
    marks = np.array(["Poor", "Average", "Good", "Very good", "Excellent"])
    frame = {"How likely are you to recommend us?": 6 + mood, "Room service": marks[mood]}
    low, high = unasked("survey", pd.DataFrame(frame))[0].facts["interval"]
    assert high - low < 8


@pytest.mark.parametrize(
    ("fraction", "text"),
    [(0.123, "12.3%"), (0.00268, "0.27%"), (0.0000051, "0.00051%"), (0.00996, "1.0%"), (0, "0.0%")],
)
def test_a_small_rate_keeps_two_digits(fraction, text):
    assert format_rate(fraction) == text


@pytest.mark.parametrize(
    ("subject", "verb"),
    [("Unique visits", "peak"), ("Sales", "peak"), ("Number of visits", "peaks"), ("Status", "peaks")],
)
def test_a_verb_agrees_with_its_subject(subject, verb):
    assert agreeing(f"{subject} peaks in May.", subject) == f"{subject} {verb} in May."


def test_the_statuses_of_counted_things_are_weighed_by_their_counts():
    units = {"Completed": 80, "Cancelled": 15, "Pending": 5}
    rows = [(day, status, count) for day in DAYS[:40] for status, count in units.items()]
    outcome = search(pd.DataFrame(rows, columns=["date", "status", "quantity"]))
    assert "Completed leads with 80.0% of quantity" in texts(outcome)


def test_a_year_whose_amounts_are_not_yet_entered_is_no_fall():
    frame = sales(rows=3000)
    frame.loc[frame["date"] >= "2024", "revenue"] = 0
    assert search(frame).findings[0].text.startswith("Revenue came to")


def test_the_top_of_a_league_of_schools_is_named_but_not_of_pupils():
    frame = pd.DataFrame({"school": [f"School {at}x" for at in range(40)], "score": np.arange(40) * 1.5 + 30})
    assert "School 39x (88.5)" in texts(search(frame))
    assert "39x" not in texts(search(frame.rename(columns={"school": "student name"})))
