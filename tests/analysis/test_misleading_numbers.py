"""A figure that is right as arithmetic, but would mislead, is qualified or left out."""

import numpy as np
import pandas as pd
import pytest

from data_agent import Conversation
from data_agent.analysis import findings
from data_agent.analysis.layouts.ledgers import find_budget
from data_agent.analysis.request import AnalysisRequest
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.tables.query.spec import Measure
from data_agent.tables.roles import make_dataset
from tests.analysis.planted import unasked
from tests.analysis.test_findings import DAYS, of_kind, sales, search
from tests.analysis.test_main_points import texts


def test_a_count_that_nearly_all_reach_is_no_step():
    seen = np.random.default_rng(0).integers(50_000, 90_000, 40)
    frame = pd.DataFrame({"impressions": seen, "video views": seen * 98 // 100, "clicks": seen // 25})
    assert not unasked("funnel", frame)
    (found, *_) = unasked("funnel", frame.assign(orders=seen // 500))
    assert found.facts["counts"] == [seen.sum(), (seen // 25).sum(), (seen // 500).sum()]


def test_a_figure_that_is_merely_near_a_target_is_not_its_outturn():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"target": random.integers(90, 100, 60), "pulse": random.integers(80, 99, 60)})
    assert not unasked("budget", frame)
    assert unasked("budget", frame.rename(columns={"pulse": "actual"}))


def test_a_spectator_is_given_no_advice():
    frame = sales(pace=1.3 ** (np.arange(len(DAYS)) / 365))[["date", "revenue"]]
    assert any(finding.recommendation for finding in search(frame).findings)
    games = frame.assign(rebounds=frame.pop("revenue").round())
    assert of_kind(search(games), "trend")
    assert not any(finding.recommendation for finding in search(games).findings)


def headline(frame):
    return search(frame).findings[0].text


def test_two_logging_times_are_no_peak_hours():
    frame, random = sales(), np.random.default_rng(1)
    hours = pd.to_timedelta(random.choice([*range(24), *[7, 19] * 100], len(frame)), "h")
    assert not of_kind(search(frame.assign(date=frame["date"] + hours)), "seasonality")
    minutes = pd.to_timedelta(random.integers(0, 60, len(frame)), "min")
    assert of_kind(search(frame.assign(date=frame["date"] + hours + minutes)), "seasonality")


def test_a_fixture_list_is_no_season_but_takings_are():
    frame = sales(rows=450, pace=np.where(DAYS.month.isin([11, 12, 1]), 6, 1))[["date", "revenue"]]
    assert of_kind(search(frame), "seasonality")
    games = frame[["date"]].assign(rebounds=np.random.default_rng(0).integers(40, 46, 450))
    assert not of_kind(search(games), "seasonality")


def test_a_weekday_peak_is_set_against_the_other_working_days():
    frame = sales(pace=np.array([2.5, 1, 1, 1, 1, 0.1, 0.1])[DAYS.day_of_week])
    (peak,) = of_kind(search(frame), "seasonality")
    daily = frame.groupby("date")["revenue"].sum().reindex(DAYS, fill_value=0)
    assert peak.facts["average_otherwise"] == pytest.approx(daily[DAYS.day_of_week.isin([1, 2, 3, 4])].mean())


def test_an_age_that_rises_by_one_a_month_is_no_trend():
    shops = pd.DataFrame({"shop": [f"S{at}" for at in range(30)], "age": np.arange(30) + 5})
    months = pd.date_range("2024-01-01", periods=10, freq="MS")

    def trends(pace):
        frame = pd.concat(
            shops.assign(month=month, age=shops["age"] + pace * at) for at, month in enumerate(months)
        )
        request = AnalysisRequest(columns=["age"], aggregate="mean")
        return of_kind(findings.run(make_dataset(frame, "t"), request, "en"), "trend")

    assert trends(3) and not trends(1)


def linked(first, second, skew=1):
    random = np.random.default_rng(0)
    size = random.normal(10, 1, 500)
    other = np.exp(skew * (size - 10 + random.normal(0, 0.7, 500)))
    return of_kind(search(pd.DataFrame({first: size, second: other})), "correlation")


@pytest.mark.parametrize("names", [("Z009", "Z010"), ("girth", "upper girth"), ("mean girth", "max girth")])
def test_two_statistics_of_one_thing_are_no_link(names):
    assert linked("girth", "sheen") and not linked(*names)


def test_a_link_that_extreme_rows_hide_is_given_by_ranks():
    (link,) = linked("girth", "sheen", skew=2)
    assert link.facts["method"] == "spearman" and "rank correlation 0.8" in link.text


def test_nobody_leads_on_a_tie():
    def told(*counts):
        shops = np.repeat(["Oslo", "Lima", "Rome", "Bern", "Baku"], counts)
        return texts(search(pd.DataFrame({"store": shops, "revenue": 10.5})))

    assert "are level, with 40.0%" in told(40, 40, 10, 6, 4)
    assert "leads" not in told(30, 30, 30, 6, 4)


def test_an_average_is_also_given_without_its_impossible_values():
    days = np.tile([1.0, 2, 3], 100)
    assert "is 2, but" not in headline(pd.DataFrame({"resolution days": days}))
    assert "but 2 without one value of -300" in headline(pd.DataFrame({"resolution days": [*days, -300]}))
    assert "but 2 without 2 values below zero" in headline(
        pd.DataFrame({"resolution days": [*days, -300, -1]})
    )


def test_a_rise_is_also_given_without_its_giant_row():
    frame = pd.DataFrame({"date": DAYS, "revenue": 100.0})
    frame.loc[1000, "revenue"] = 50_000
    assert "Without a single" in headline(frame) and "it was unchanged" in headline(frame)
    assert "of 50K, is 31.3% of that" in headline(frame.assign(date=np.tile(DAYS[:137], 8)))


def test_the_headline_dates_include_stray_rows():
    frame = sales(rows=900, pace=DAYS >= "2024-07-01")
    frame.loc[0, "date"] = pd.Timestamp("2021-03-05")
    assert "5 Mar 2021–31 Dec 2024 (nearly all in " in headline(frame)


def test_years_that_hold_different_quarters_are_not_compared():
    quarters = pd.period_range("2019Q1", "2023Q3", freq="Q").drop(pd.Period("2022Q1")).repeat(12)
    frame = pd.DataFrame(
        {"year": quarters.year, "quarter": quarters.quarter, "shop": list("abcdefghijkl") * 18}
    )
    assert "in 2022" not in headline(frame.assign(revenue=np.arange(len(frame)) + 100.5))


def tickets():
    opened = pd.Series(np.random.default_rng(0).choice(DAYS[:200], 300))
    return pd.DataFrame({"created": opened, "closed": opened + pd.to_timedelta(np.arange(300) % 9, "D")})


def test_dates_after_the_table_was_drawn_up_give_no_duration():
    frame = tickets()
    assert unasked("durations", frame)
    assert not unasked("durations", frame.assign(closed=frame["closed"] + pd.Timedelta(days=300)))


def test_no_case_is_open_where_every_status_is_closed():
    frame = tickets()
    frame.loc[:6, "closed"] = pd.NaT
    assert unasked("durations", frame)[0].facts["open"] == 7
    assert unasked("durations", frame.assign(status="Closed"))[0].facts["open"] == 0


def test_a_fall_keeps_its_own_chart_beside_a_long_rise():
    months = pd.date_range("2016-01-01", periods=96, freq="MS")
    revenue = (100.5 + np.arange(96)) * np.where(months.year == 2023, 0.92, 1)
    summary, *others = search(pd.DataFrame({"month": months, "revenue": revenue})).findings
    assert summary.facts["direction"] == "down" and summary.chart
    assert any(found.kind == "trend" and found.facts["direction"] == "up" for found in others)


def test_a_rate_that_moved_a_long_way_is_not_only_pooled():
    frame, random = sales().drop(columns="revenue"), np.random.default_rng(1)
    assert "in 2022" not in headline(frame)
    frame["returned"] = random.random(len(frame)) < np.where(frame["date"] < "2023-06-01", 0.1, 0.3)
    rates = frame.groupby(frame["date"].dt.year)["returned"].mean()
    assert f"from {rates[2022]:.1%} in 2022 to {rates[2024]:.1%} in 2024" in headline(frame)


def test_under_a_profit_the_loss_makers_are_named():
    frame = sales(rows=900)
    frame["profit"] = frame["store"].map({"Oslo": 30.0, "Lima": -8.0, "Rome": 2.0}) * frame["revenue"] / 100
    outcome = findings.run(make_dataset(frame, "t"), AnalysisRequest(columns=["profit"]), "en")
    first = outcome.findings[1]
    assert first.facts["segment"] == {"store": "Lima"} and "highest for Oslo" in first.text
    assert first.facts["loss"] == pytest.approx(-frame.loc[frame["store"] == "Lima", "profit"].sum())
    assert "of revenue" not in texts(outcome)


def test_a_code_goes_by_the_name_beside_it():
    codes = np.repeat(["411A", "412B", "413C", "414D"], [60, 20, 12, 8])
    names = pd.Series(codes).map({"411A": "Kiln", "412B": "Lathe", "413C": "Press", "414D": "Saw"})
    assert "Kiln leads" in texts(search(pd.DataFrame({"unit no": codes, "what": names, "revenue": 10.5})))


def test_a_flag_names_its_rows():
    frame = sales().rename(columns={"returned": "has_coupon"})
    frame["has_coupon"] = np.random.default_rng(0).random(len(frame)) < 0.4
    metric = StudiedMetric(make_dataset(frame, "t"), Measure(), "en")
    assert metric.segment_name({"has_coupon": True}).endswith(" marked “coupon”")


@pytest.mark.parametrize(("overrun", "is_a_budget"), [(0, False), (5, True)])
def test_a_figure_that_only_repeats_a_plan_is_no_outturn(overrun, is_a_budget):
    planned = np.arange(100.0, 140.0)
    frame = pd.DataFrame({"item": [*"abcd"] * 10, "plan cost": planned, "other cost": planned + overrun})
    assert (find_budget(make_dataset(frame, "costs")) is not None) == is_a_budget


def test_the_year_so_far_has_no_season():
    own = np.random.default_rng(0).uniform(90, 110, (10, 4))
    quarters = pd.date_range("2014-03-31", periods=40, freq="QE")
    statements = make_dataset(pd.DataFrame({"date": quarters, "revenue": own.cumsum(axis=1).ravel()}), "t")
    told = str(Conversation(statements).ask("analyze this data"))
    assert "Revenue" in told
    assert "dips" not in told
    assert "peaks" not in told
