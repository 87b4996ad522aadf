"""Concentration, repeat rate and cohorts."""

import pandas as pd
import pytest

from data_agent.analysis import concentration, retention
from data_agent.analysis.request import AnalysisRequest
from data_agent.core.errors import DataAgentError
from data_agent.tables.roles import make_dataset

# Bea's two lines are one order, so only Al came back.
ORDERS = pd.DataFrame(
    [
        ("A-1", "2024-01-01", "Al", 10.0),
        ("A-2", "2024-01-01", "Bea", 20.0),
        ("A-2", "2024-01-01", "Bea", 5.0),
        ("A-3", "2024-02-01", "Al", 50.0),
        ("A-4", "2024-02-01", "Cy", 8.0),
        ("A-5", "2024-03-01", "Di", 4.0),
        ("A-6", "2024-03-01", "Ed", 3.0),
        ("A-7", "2024-03-01", None, 900.0),
    ],
    columns=["order_id", "date", "customer", "revenue"],
).astype({"date": "datetime64[us]"})


def run(analysis, frame=ORDERS, **request):
    return analysis.run(make_dataset(frame, "t"), AnalysisRequest(**request), "en")


def test_the_top_fifth_leaves_out_rows_with_no_label_and_says_so():
    outcome = run(concentration)
    assert outcome.table.rows == [[1, 5, 60, 0.6]]
    assert outcome.facts["count_for_80_percent"] == 2
    assert "900" in outcome.notes[0]


def test_a_share_that_is_rounded_up_is_named_as_it_is():
    assert "top 40% of customers (2 of 5) make 85.0%" in run(concentration, threshold=0.3).answer


def test_repeat_rate_counts_orders_and_not_lines():
    facts = run(retention).facts
    assert facts["repeat_rate"] == pytest.approx(1 / 5)
    assert facts["repeat_customers_share"] == pytest.approx(0.6)
    assert facts["returning_share"] == pytest.approx(0.5)


def test_cohorts_leave_the_future_blank():
    assert run(retention, method="cohort").table.rows == [
        ["2024-01-01", 2, 0.5, 0],
        ["2024-02-01", 1, 0, None],
        ["2024-03-01", 2, None, None],
    ]


def test_a_list_of_customers_has_no_repeat_rate():
    with pytest.raises(DataAgentError, match="appears once"):
        run(retention, ORDERS.drop_duplicates("customer"))


def test_cohorts_of_millions_of_periods_are_refused():
    with pytest.raises(DataAgentError, match="500,000 periods"):
        run(retention, grain="second")
