"""In a table of monthly or weekly totals, a period that lacks days is no fall, and no base for a rise."""

import numpy as np
import pandas as pd
import pytest

import data_agent


def totals(start, end, period, dated_by_end=False):
    """Each of two regions takes about 100 a day."""
    days = pd.date_range(start, end).repeat(2)
    periods = days.to_period(period)
    ends = pd.Series(periods.end_time.normalize()).clip(upper=days[-1])
    rows = pd.DataFrame(
        {
            "date": ends if dated_by_end else periods.start_time,
            "region": ["North", "South"] * (len(days) // 2),
            "revenue": np.random.default_rng(0).normal(100, 3, len(days)).round(2),
        }
    )
    return rows.groupby(["date", "region"], as_index=False).sum()


@pytest.mark.parametrize("dated_by_end", [False, True])
@pytest.mark.parametrize("period", ["M", "W"])
def test_the_days_so_far_are_not_reported_as_a_fall(period, dated_by_end):
    table = totals("2022-12-05", "2024-08-06", period, dated_by_end)
    analysis = data_agent.analyze(table, "Analyze this data")
    assert not {"anomaly", "trend", "change"} & {finding.kind for finding in analysis.findings}
    assert "Aug 2024 the low" not in " ".join(finding.text for finding in analysis.findings)
    assert analysis.findings[0].text.startswith(("Revenue rose 0.", "Revenue fell 0.", "Revenue was flat"))
    assert any("unfinished" in note for note in analysis.notes) is not dated_by_end


def test_a_period_that_is_asked_for_is_compared_and_the_doubt_is_said():
    chat = data_agent.Conversation(totals("2023-01-01", "2024-08-06", "M"))
    asked = chat.ask("why did revenue fall in August 2024?").answer
    assert asked.startswith("Revenue fell 80.") and "unfinished" in asked
    assert "may be unfinished" in chat.ask("total revenue by month").answer


def test_a_collapse_of_one_group_is_still_a_fall():
    table = totals("2023-01-01", "2024-08-31", "M")
    table.loc[table.index[-1], "revenue"] = 10
    assert data_agent.analyze(table, "why did revenue change?").answer.startswith("Revenue fell 50.1% in Aug")


def test_a_dip_that_comes_every_year_is_a_whole_period():
    table = totals("2022-01-01", "2024-08-31", "M")
    table.loc[table["date"].dt.month == 8, "revenue"] *= 0.4
    assert "in Aug 2024" in data_agent.analyze(table, "why did revenue change?").answer.split(",")[0]


def test_five_weekly_totals_are_not_set_against_four():
    table = totals("2024-01-01", "2024-08-11", "W")
    assert "5–11 Aug 2024" in data_agent.analyze(table, "why did revenue change?").answer


def test_a_small_shortfall_in_the_month_now_running_is_no_fall():
    months = pd.period_range(end=pd.Timestamp.now(), periods=12, freq="M").start_time
    table = pd.DataFrame({"date": months, "revenue": [*range(1000, 1110, 10), 880]})
    answer = data_agent.analyze(table, "why did revenue change?").answer
    assert answer.startswith("Revenue rose 0.9%") and "80.0% of the period before" in answer


@pytest.mark.parametrize("dated_by_end", [False, True])
def test_a_first_period_that_began_late_is_no_base_for_growth(dated_by_end):
    chat = data_agent.Conversation(totals("2023-01-25", "2024-12-31", "M", dated_by_end))
    assert not {"anomaly", "trend", "change"} & {one.kind for one in chat.ask("Analyze this data").findings}
    review = chat.ask("how did revenue go in 2024?").answer
    assert review.startswith("Revenue rose 0.3% in Feb–Dec 2024") and "lack its first days" in review
    assert chat.ask("why did revenue rise in February 2023?").answer.startswith("Revenue rose 303.7%")


def test_a_steady_ramp_has_no_partial_start():
    months = pd.date_range("2023-01-01", periods=8, freq="MS")
    table = pd.DataFrame({"date": months, "revenue": 100 * 2 ** np.arange(8)})
    assert "first days" not in data_agent.analyze(table, "is revenue going up?").answer


def test_a_milder_record_dip_is_compared_with_the_doubt_beside_it():
    answer = data_agent.analyze(totals("2023-01-01", "2024-08-24", "M"), "why did revenue change?").answer
    assert answer.startswith("Revenue fell 23.0% in Aug 2024") and "may be unfinished" in answer


def test_the_year_now_running_is_no_fall():
    now = pd.Timestamp.now().year
    table = pd.DataFrame({"year": range(now - 6, now + 1), "revenue": [100, 104, 108, 110, 115, 118, 30]})
    assert data_agent.analyze(table, "Analyze this data").answer.startswith(f"Revenue rose 2.6% in {now - 1}")


@pytest.mark.parametrize(("period", "start"), [("M", "2023-01-25"), ("W", "2023-01-06"), ("Q", "2021-03-01")])
def test_a_first_total_dated_by_the_day_the_records_began_is_partial(period, start):
    table = totals(start, "2023-12-31", period)
    table["date"] = table["date"].clip(lower=pd.Timestamp(start))
    chat = data_agent.Conversation(table)
    assert not {"anomaly", "trend", "change"} & {one.kind for one in chat.ask("Analyze this data").findings}
    assert not chat.ask("anomalies in revenue").answer.startswith("One unusual")
    assert chat.ask("total revenue").table.rows[0][0] == pytest.approx(table["revenue"].sum())


def test_growth_is_not_measured_from_a_first_total_dated_late():
    table = pd.DataFrame({"date": ["2024-01-25", "2024-02-01", "2024-03-01"], "revenue": [230, 1000, 1010]})
    answer = data_agent.analyze(table, "revenue growth by month").answer
    assert "+1.0%" in answer and "334" not in answer


@pytest.mark.parametrize("asked", ["Analyze this data", "why did revenue change?", "total revenue by year"])
def test_a_short_last_year_in_a_column_of_years_has_the_doubt_beside_it(asked):
    table = pd.DataFrame({"year": range(2015, 2022), "revenue": [100, 104, 108, 110, 115, 118, 30]})
    assert "may be unfinished" in data_agent.analyze(table, asked).answer
