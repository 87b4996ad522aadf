"""Funnels, durations and queues."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Query
from data_agent.tables.roles import make_dataset
from data_agent.tables.time.periods import Period
from tests.analysis.planted import auditions, records, repairs, run, shuffled, unasked

SINGERS, STEPS = auditions(), ["enquired", "heard", "recalled", "cast"]
NAMED = dict(zip(STEPS, ["applied", "interviewed", "offered", "hired"], strict=True))
REACHED = SINGERS[STEPS].count().tolist()
REPAIRS = repairs()
HOURS = (REPAIRS["mended"] - REPAIRS["handed_in"]) / pd.Timedelta(hours=1)


def rows_behind(frame, finding):
    return run_query(make_dataset(frame, "t"), Query.model_validate(finding.rows)).total_rows


def test_a_funnel_of_dates_finds_its_worst_step_and_segment():
    overall, segment = unasked("funnel", SINGERS.rename(columns=NAMED))
    assert (overall.facts["counts"], overall.facts["worst"]) == (REACHED, "offered")
    assert rows_behind(SINGERS.rename(columns=NAMED), overall) == REACHED[1] - REACHED[2]
    assert (segment.facts["best"], segment.facts["step"]) == ("tenor", "offered")


def test_the_same_funnel_as_events_counts_each_case_once():
    events = SINGERS.melt(["singer_id", "voice"], var_name="milestone", value_name="at").dropna()
    assert run("funnel", pd.concat([events, events[:500]])).facts["counts"] == REACHED
    assert unasked("funnel", events.rename(columns={"milestone": "venue"})) == []
    assert unasked("funnel", events.replace({"milestone": NAMED}))[0].facts["counts"] == REACHED


def test_the_same_funnel_as_nested_counts():
    weeks = SINGERS.groupby(np.arange(len(SINGERS)) ** 0.5 // 2)[STEPS].count().reset_index(drop=True)
    assert run("funnel", weeks).facts["counts"] == REACHED
    assert unasked("funnel", weeks) == []  # counts over rising thresholds have the same shape


def test_the_same_funnel_as_a_stage_column():
    stages = SINGERS[["voice"]].assign(got_to=np.array(STEPS)[SINGERS[STEPS].count(axis=1) - 1])
    assert run("funnel", stages, steps=STEPS).facts["counts"] == REACHED


def test_shuffled_steps_are_no_funnel():
    events = SINGERS.melt(["singer_id", "voice"], var_name="milestone", value_name="at").dropna()
    assert unasked("funnel", shuffled(SINGERS)) == unasked("funnel", shuffled(events)) == []


def test_the_amount_asked_for_is_bridged_to_the_amount_received():
    asked = np.tile([10.5, 20.5, 30.5, 40.5], 10)
    paid, back = asked * np.tile([1, 1, 0, 0], 10), asked * np.tile([0, 0, 0, 1], 10)
    (finding,) = unasked("funnel", pd.DataFrame({"order total": asked, "amount paid": paid, "refund": back}))
    assert finding.chart.series[0].y == [1020, -305, -405, 310]
    assert finding.facts["unpaid_share"] == 0.25


def test_open_cases_are_never_counted_as_quick():
    facts = run("durations", REPAIRS).facts
    now = REPAIRS[["handed_in", "mended"]].max(axis=None)
    so_far = HOURS.fillna((now - REPAIRS["handed_in"]) / pd.Timedelta(hours=1))
    curve = SurvfuncRight(so_far, HOURS.notna())
    assert (facts["unit"], facts["open"]) == ("hours", HOURS.isna().sum())
    assert [facts["median"], facts["p90"]] == pytest.approx(
        [curve.quantile(0.5), curve.quantile(0.9)], rel=1e-3
    )
    assert facts["median"] > HOURS.median()


def test_a_queue_reports_its_misses_its_backlog_and_its_slowdown():
    missed, backlog, slowdown = unasked("durations", REPAIRS)
    assert missed.facts["missed_share"] == pytest.approx((HOURS.dropna() > 72).mean())
    assert rows_behind(REPAIRS, missed) == (HOURS > 72).sum()
    in_january = (REPAIRS["handed_in"] < "2025-02-01").sum() - (REPAIRS["mended"] < "2025-02-01").sum()
    assert (backlog.facts["backlog_before"], backlog.facts["backlog"]) == (in_january, HOURS.isna().sum())
    assert (slowdown.facts["segment"], slowdown.facts["since"]) == ({"instrument": "cello"}, "2025-04-01")


def test_a_steady_queue_has_no_slowdown_and_no_growing_backlog():
    lengths = shuffled(pd.DataFrame({"length": pd.to_timedelta(HOURS.fillna(30), "h")}))["length"]
    ends = (REPAIRS["handed_in"] + lengths).dt.floor("min")
    steady = REPAIRS.assign(mended=ends.where(ends < "2025-07-01"))
    assert ["missed_share" in finding.facts for finding in unasked("durations", steady)] == [True]


def test_shuffled_times_are_no_start_and_end():
    assert unasked("durations", shuffled(REPAIRS)) == []


def test_a_shuffled_label_is_not_blamed_for_the_slowdown():
    for seed in range(3):
        found = unasked("durations", REPAIRS.assign(instrument=shuffled(REPAIRS, seed)["instrument"]))
        assert found and not any("segment" in finding.facts for finding in found)


def test_a_target_a_unit_a_group_and_a_period_can_be_asked_for():
    march = Period(start="2025-03-01", end="2025-03-31")
    table = records(
        run("durations", REPAIRS, threshold=2, unit="days", by=["instrument"], period=march).table
    )
    own = HOURS[REPAIRS["handed_in"].dt.month == 3].dropna()
    expected = (own > 48).groupby(REPAIRS["instrument"]).mean().to_dict()
    assert dict(zip(table["instrument"], table["Missed target"], strict=True)) == pytest.approx(expected)


def test_ageing_counts_every_open_case():
    assert sum(run("durations", REPAIRS, method="ageing").facts["ages"]) == HOURS.isna().sum()


def test_any_time_on_the_due_date_is_on_time():
    due = pd.to_datetime(["2025-01-10"] * 4)
    came = pd.to_datetime(["2025-01-08 09:00", "2025-01-10 17:00", "2025-01-11 08:00", None])
    facts = run("durations", pd.DataFrame({"due date": due, "delivered": came})).facts
    assert (facts["missed"], facts["open_past_target"]) == (1, 1)


def test_rows_that_will_never_end_are_left_out_and_said():
    outcome = run("durations", SINGERS, columns=["enquired", "heard"])
    assert (outcome.facts["median"], outcome.facts["open"]) == (5, 0)
    assert f"{REACHED[0] - REACHED[1]:,}" in outcome.notes[0]


def test_a_delivery_is_judged_by_when_it_came_and_not_by_when_it_was_recorded():
    due = pd.Series(pd.date_range("2025-01-10", periods=4))
    came = due + pd.to_timedelta([-2, 0, 0, 1], unit="D")
    frame = pd.DataFrame({"Scheduled Delivery Date": due, "Delivered to Client Date": came})
    frame["Delivery Recorded Date"] = came + pd.Timedelta(days=5)
    assert run("durations", frame).facts["missed"] == 1
