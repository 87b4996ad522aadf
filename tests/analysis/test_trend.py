"""Trends, changes of level and repeating patterns."""

import numpy as np
import pandas as pd
import pytest

from data_agent.analysis import seasonality, trend
from data_agent.analysis.request import AnalysisRequest
from data_agent.core.errors import DataAgentError
from data_agent.tables.roles import make_dataset


def table(values, freq="MS", noise=0.02, name="revenue"):
    dates = pd.date_range("2021-01-01", periods=len(values), freq=freq)
    wobble = np.random.default_rng(0).lognormal(0, noise, len(values))
    return make_dataset(pd.DataFrame({"date": dates, name: np.asarray(values, float) * wobble}), "t")


def trends(dataset):
    return trend.run(dataset, AnalysisRequest(), "en")


def test_steady_growth_is_a_trend_and_not_a_step():
    (found,) = trends(table(100 * 1.2 ** (np.arange(36) / 12), noise=0)).findings
    assert (found.kind, found.facts["yearly_growth"]) == ("trend", pytest.approx(0.2))


def test_a_step_is_dated_and_is_not_a_trend():
    (found,) = trends(table([100] * 20 + [70] * 16)).findings
    assert (found.kind, found.facts["start"], found.facts["ongoing"]) == ("change", "2022-09-01", True)
    assert found.facts["after"] == pytest.approx(70, rel=0.02)


def test_a_spell_has_both_its_dates():
    (found,) = trends(table([100] * 8 + [40] * 4 + [100] * 9)).findings
    assert (found.facts["start"], found.facts["end"]) == ("2021-09-01", "2021-12-01")


def test_a_year_end_peak_is_not_growth():
    assert trends(table(([100] * 10 + [150] * 2) * 3)).facts["direction"] == "flat"


def test_one_wild_period_does_not_hide_a_trend():
    values = 100 + 3.0 * np.arange(14)
    values[4] = 400
    assert trends(table(values, "D", noise=0.01, name="latency")).facts["direction"] == "up"


def test_a_partial_last_month_is_not_a_fall():
    outcome = trends(table([10] * 735, "D"))
    assert not outcome.findings
    assert "Jan 2023 is incomplete" in outcome.notes[0]


def test_short_months_are_not_a_season():
    assert not seasonality.run(table([10] * 1095, "D", noise=0.001), AnalysisRequest(), "en").findings


def test_a_peak_across_the_new_year_reads_as_one_range():
    (found,) = seasonality.run(table(([150] * 2 + [100] * 9 + [150]) * 3), AnalysisRequest(), "en").findings
    assert found.facts["peak_months"] == [1, 2, 12]
    assert "Dec–Feb" in found.title


def test_quiet_weekends_are_a_dip():
    days = pd.date_range("2021-01-01", periods=70)
    (found,) = seasonality.run(
        table(np.where(days.day_of_week > 4, 40, 100), "D"), AnalysisRequest(), "en"
    ).findings
    assert found.facts["low_weekdays"] == [6, 7]


def test_one_year_is_too_short_for_a_season():
    with pytest.raises(DataAgentError, match="two full years"):
        seasonality.run(table(range(100, 112)), AnalysisRequest(method="month"), "en")


def test_a_trend_by_the_minute_keeps_its_spike_in_a_chart_of_bounded_size():
    values = np.full(30_000, 100.0)
    values[12_345] = 900
    outcome = trend.run(table(values, "min", noise=0), AnalysisRequest(grain="minute"), "en")
    (line,) = outcome.charts[0].series
    assert len(line.y) <= 1500
    assert max(line.y) == 900
    assert (len(outcome.table.rows), outcome.table.total_rows) == (10_000, 30_000)
