"""The open search finds what is planted, says nothing of noise, and suits each kind of table."""

import json

import numpy as np
import pandas as pd
import pytest

from data_agent.analysis import findings
from data_agent.analysis.request import AnalysisRequest
from data_agent.charts.switch import kinds_for
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Query
from data_agent.tables.roles import make_dataset
from data_agent.tables.time.periods import Period

DAYS = pd.date_range("2022-01-01", "2024-12-31")


def sales(seed=0, rows=12_000, pace=None):
    rng = np.random.default_rng(seed)
    pace = np.ones(len(DAYS)) if pace is None else np.asarray(pace, float)
    return pd.DataFrame(
        {
            "date": rng.choice(DAYS, rows, p=pace / pace.sum()),
            "store": rng.choice(["Oslo", "Lima", "Rome"], rows),
            "category": rng.choice(["Tea", "Jam", "Oil", "Rice"], rows),
            "revenue": rng.gamma(4, 25, rows).round(2),
            "returned": rng.random(rows) < 0.05,
        }
    )


def search(frame, language="en"):
    return findings.run(make_dataset(frame, "table"), AnalysisRequest(), language)


def of_kind(outcome, kind):
    return [finding for finding in outcome.findings if finding.kind == kind]


def claims(outcome):
    return [f.text for f in outcome.findings if f.kind not in ("summary", "distribution")]


def test_noise_seldom_yields_a_claim():
    outcomes = [search(sales(seed, rows)) for seed in range(5) for rows in (150, 4000)]
    quiet = [outcome for outcome in outcomes if not claims(outcome)]
    assert len(quiet) >= 9
    assert not any(outcome.facts["stands_out"] or "Nothing" in outcome.answer for outcome in quiet)


def test_a_decline_and_a_summer_peak_are_told_apart():
    frame = sales(pace=0.8 ** (np.arange(len(DAYS)) / 365) * np.where(DAYS.month.isin([6, 7, 8]), 1.5, 1))
    outcome = search(frame)
    (trend,), (season,) = of_kind(outcome, "trend"), of_kind(outcome, "seasonality")
    by_year = frame.groupby(frame["date"].dt.year)["revenue"].sum()
    assert trend.facts["direction"] == "down"
    assert trend.facts["yearly_growth"] == pytest.approx((by_year[2024] / by_year[2022]) ** 0.5 - 1)
    assert season.facts["peak_months"] == [6, 7, 8]
    assert outcome.kpis[0].value == pytest.approx(by_year[2024])
    assert outcome.kpis[0].previous == pytest.approx(by_year[2023])


def test_a_collapsed_pair_is_named_once_with_the_rows_behind_it():
    frame = sales()
    pair = (frame["store"] == "Lima") & (frame["category"] == "Jam")
    frame = frame[~(pair & (frame["date"] >= "2024-09") & (frame.index % 10 > 0))]
    dataset = make_dataset(frame, "table")
    (change,) = of_kind(findings.run(dataset, AnalysisRequest(), "en"), "change")
    left = frame[pair[frame.index] & (frame["date"] >= "2024-09")]
    assert change.facts["segment"] == {"store": "Lima", "category": "Jam"}
    assert change.facts["direction"] == "down"
    assert change.facts["after"] == pytest.approx(left["revenue"].sum())
    assert run_query(dataset, Query(**change.rows)).matched_rows == len(left)


def test_one_segments_fall_is_not_told_as_the_others_rise():
    frame = sales().assign(store=lambda f: np.where(f.index % 2, "Web", "Shop"))
    frame = frame[~((frame["store"] == "Web") & (frame["date"] >= "2024-05") & (frame.index % 4 == 1))]
    segments = [f.facts["segment"] for f in of_kind(search(frame), "change") if "segment" in f.facts]
    assert segments == [{"store": "Web"}]


def test_a_segment_that_is_merely_seasonal_is_no_break():
    frame = sales(rows=20_000)
    frame = frame[(frame["category"] != "Tea") | (frame["date"].dt.month >= 11) | (frame.index % 4 == 0)]
    assert not of_kind(search(frame), "change")


def test_a_ledger_by_year_shows_the_segment_that_halved():
    frame = pd.DataFrame(
        [(y, c) for y in range(2008, 2024) for c in ("Peru", "Chad", "Laos")], columns=["year", "country"]
    )
    halved = np.where((frame["country"] == "Chad") & (frame["year"] >= 2021), 0.5, 1)
    frame["revenue"] = 100 * halved * np.random.default_rng(0).lognormal(0, 0.03, len(frame))
    assert {"country": "Chad"} in [f.facts.get("segment") for f in of_kind(search(frame), "change")]


def test_a_rate_that_differs_by_group_is_told_once_and_exactly():
    frame = sales()
    frame["returned"] |= (frame["category"] == "Oil") & (frame.index % 8 == 0)
    (told,) = [text for text in claims(search(frame)) if "Oil" in text]
    assert f"{frame.loc[frame['category'] == 'Oil', 'returned'].mean():.1%}" in told


def test_a_loss_making_segment_is_found():
    frame = sales(rows=2000)
    frame["profit"] = frame["revenue"] * np.where(frame["category"] == "Rice", -0.1, 0.3)
    (loss,) = of_kind(search(frame), "difference")
    assert loss.facts["segment"] == {"category": "Rice"}
    assert loss.facts["margin"] == pytest.approx(-0.1)


def test_links_that_hold_by_definition_or_by_drift_are_dropped():
    rng = np.random.default_rng(0)
    a, b = rng.gamma(4, 1, (2, 600))
    assert not of_kind(search(pd.DataFrame({"alpha": a, "beta": b, "gamma": a * b})), "correlation")
    drifting = pd.DataFrame({"alpha": a + np.arange(600) / 20, "beta": b + np.arange(600) / 20})
    assert not of_kind(search(drifting.assign(date=DAYS[:600])), "correlation")
    assert of_kind(search(pd.DataFrame({"alpha": a, "beta": a + b})), "correlation")


def test_a_survey_gets_the_answers_that_go_together():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {f"Do you like {food}?": rng.choice(["Often", "Never"], 500) for food in ("tea", "jam", "oil")}
    )
    frame["age group"] = rng.choice(["young", "middle", "old"], 500)
    frame.loc[(frame["age group"] == "old") & (frame.index % 3 > 0), "Do you like tea?"] = "Often"
    (link,) = of_kind(search(frame), "difference")
    assert (link.facts["segment"], link.facts["answer"]) == ({"age group": "old"}, "Often")


def test_currencies_are_never_pooled():
    frame = sales(rows=900).assign(currency=["USD", "USD", "JPY"] * 300)
    outcome = search(frame)
    dollars = frame[(frame["currency"] == "USD") & (frame["date"] >= "2024")]
    assert outcome.kpis[0].value == pytest.approx(dollars["revenue"].sum())
    assert "600 of 900 rows marked USD" in outcome.notes[0]


def test_a_balance_is_followed_by_its_last_value():
    months = pd.date_range("2022-01-01", periods=30, freq="MS")
    outcome = search(pd.DataFrame({"month": months, "balance": 1000.0 + 50 * np.arange(30)}))
    assert (outcome.kpis[0].value, outcome.kpis[0].previous) == (2450, 1850)
    assert not of_kind(outcome, "change")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "frame",
    [
        sales(rows=1),
        pd.DataFrame({"note": [f"free text number {at}" for at in range(30)]}),
        pd.DataFrame({"date": DAYS, "revenue": 0.0}),
        pd.DataFrame({"date": DAYS, "revenue": np.nan}),
        pd.DataFrame(np.random.default_rng(0).normal(size=(40, 300))).add_prefix("c"),
    ],
    ids=["one row", "all text", "all zero", "all gaps", "wide"],
)
def test_a_table_with_nothing_to_find_still_gets_a_summary(frame, language):
    outcome = search(frame, language)
    assert outcome.findings[0].kind == "summary"
    assert not claims(outcome)
    json.dumps(outcome.model_dump(), allow_nan=False)


def test_a_named_period_leaves_out_what_happened_in_other_years():
    frame = sales(pace=np.where(DAYS.isin(pd.to_datetime(["2022-05-05", "2023-06-06", "2024-07-07"])), 10, 1))
    dataset = make_dataset(frame, "table")
    for year, day in ((2022, "2022-05-05"), (2023, "2023-06-06")):  # the first has no year before it
        outcome = findings.run(dataset, AnalysisRequest(period=Period(start=str(year), end=str(year))), "en")
        assert [event.facts["start"] for event in of_kind(outcome, "anomaly")] == [day]
        total = frame.loc[frame["date"].dt.year == year, "revenue"].sum()
        assert outcome.kpis[0].value == pytest.approx(total)


def test_a_large_table_has_its_years_compared():
    frame = pd.DataFrame({"date": DAYS.repeat(300), "revenue": [1.0, 3.0] * 150 * len(DAYS)})
    assert search(frame).kpis[0].value == 366 * 300 * 2


@pytest.mark.parametrize(("rows_a_day", "spells"), [(3, 0), (200, 1)])
def test_a_rate_of_nothing_is_news_only_on_enough_rows(rows_a_day, spells):
    days, spell = DAYS[:60], DAYS[24:29]
    dates = days.repeat(np.where(days.isin(spell), rows_a_day, 200))
    returned = (np.random.default_rng(0).random(len(dates)) < 0.2) & ~dates.isin(spell)
    assert len(of_kind(search(pd.DataFrame({"date": dates, "returned": returned})), "change")) == spells


def test_the_largest_of_many_groups_are_not_offered_as_a_pie():
    frame = sales(rows=3000).drop(columns=["category", "date"])
    frame["store"] = np.random.default_rng(0).choice([f"Store {n}" for n in range(30)], len(frame))
    (chart,) = [f.chart for f in of_kind(search(frame), "distribution") if "store" in f.chart.columns]
    assert len(chart.series[0].x) < 30 and "pie" not in kinds_for(chart)


def leavers(rows=1500):
    rng = np.random.default_rng(1)
    plan = rng.choice(["Basic", "Plus", "Pro"], rows)
    left = rng.random(rows) < np.where(plan == "Basic", 0.35, 0.15)

    def some(share, strays=0.0):
        return (left & (rng.random(rows) < share)) | (rng.random(rows) < strays)

    return pd.DataFrame(
        {
            "customer_id": [f"C{at}" for at in range(rows)],
            "plan": plan,
            "churned": np.where(left, "Yes", "No"),
            "offer": np.where(some(0.5), "Sent", "Not sent"),
            "courier": np.where(some(0.5), rng.choice(["Arrow", "Birch"], rows), None),
            "remark": np.where(some(0.3, 0.02), rng.choice(list("abcdefghijklmn"), rows), None),
        }
    )


def test_what_is_filled_in_after_an_outcome_does_not_explain_it():
    told = " ".join(finding.text for finding in search(leavers()).findings)
    assert "plan is Basic" in told
    assert not [name for name in ("offer", "courier", "remark") if name in told]


def test_a_group_where_it_always_happens_is_still_told():
    frame = leavers()[["customer_id", "plan", "churned"]]
    frame.loc[:99, ["plan", "churned"]] = "Trial", "Yes"
    assert any(found.facts.get("segment") == {"plan": "Trial"} for found in search(frame).findings)


@pytest.mark.parametrize("each_day", [1, 3])
def test_no_day_is_called_the_low_beside_days_with_no_orders(each_day):
    days = pd.date_range("2024-03-01", "2024-03-20").delete([3, 4, 9, 15]).repeat(each_day)
    revenue = np.random.default_rng(0).integers(50, 150, len(days))
    frame = pd.DataFrame(
        {"order_id": [f"A{at}" for at in range(len(days))], "date": days, "revenue": revenue}
    )
    (peak,) = (finding for finding in search(frame).findings if "peak" in finding.facts)
    assert peak.facts["average"] == pytest.approx(revenue.sum() / 16)
    assert "day with records" in peak.text
    assert "the low" not in peak.text
