"""Budgets, bank exports, prices and indicators."""

import numpy as np
import pandas as pd
import pytest

from data_agent.core.errors import DataAgentError
from data_agent.tables.time.periods import Period
from tests.analysis.planted import metals, otters, records, run, shuffled, theatre_accounts, unasked

ACCOUNTS = theatre_accounts()
NAMED = ACCOUNTS.rename(columns={"envelope": "Budget", "tally": "Actual"})
VARIANCES = {"income_variance": 6 * -399.5, "costs_variance": 6 * 250.5, "net_variance": 6 * -650}


def variances(facts):
    return {name: facts[name] for name in VARIANCES}


def test_variance_keeps_revenue_and_costs_apart_and_stops_at_the_last_actuals():
    totals, items = run("budget", ACCOUNTS).findings
    assert variances(totals.facts) == pytest.approx(VARIANCES)
    assert "Jan–Jun 2025" in totals.text
    assert (items.facts["item"], items.facts["variance"]) == ("Lighting", 6 * 300.25)
    effects = records(items.evidence).set_index("heading")["Effect"].to_dict()
    assert effects == {
        "Box office": "adverse",
        "Lighting": "adverse",
        "Wigs": "favourable",
        "Bar": "favourable",
    }
    *bridge, actual = totals.chart.series[0].y
    assert sum(bridge) == pytest.approx(actual)


def test_a_period_that_runs_past_the_actuals_is_cut_too():
    year = Period(start="2025-01-01", end="2025-12-31")
    assert variances(run("budget", ACCOUNTS, period=year).facts) == pytest.approx(VARIANCES)


def test_costs_written_below_zero_give_the_same_variance():
    signs = np.where(NAMED["nature"] == "Expense", -1, 1)
    signed = NAMED.assign(Budget=NAMED["Budget"] * signs, Actual=NAMED["Actual"] * signs)
    assert variances(unasked("budget", signed)[0].facts) == pytest.approx(VARIANCES)


def test_budget_and_actual_as_rows_give_the_same_variance():
    long = NAMED.melt(["month", "heading", "nature"], var_name="scenario", value_name="amount").dropna()
    assert variances(unasked("budget", long)[0].facts) == pytest.approx(VARIANCES)


def test_a_films_budget_is_no_plan_for_its_takings():
    films = pd.DataFrame(
        {"film": list("abcdef"), "budget": np.arange(1, 7) * 1e6, "gross": np.arange(1, 7) * 3.1e6}
    )
    assert unasked("budget", films) == []
    with pytest.raises(DataAgentError, match="Which columns"):
        run("budget", films)


def test_shuffled_amounts_are_no_plan_and_its_actuals():
    for seed in range(3):
        assert unasked("budget", shuffled(ACCOUNTS, seed)) == []
        with pytest.raises(DataAgentError, match="Which columns"):
            run("budget", shuffled(ACCOUNTS, seed))


def test_a_running_balance_proves_which_column_is_money_in():
    moves = np.tile([1000.0, -600.5, -150.25, -90.75], 6)
    book = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=24, freq="7D"), "purse": moves.cumsum()})
    book["what"] = np.tile(["wages", "rent", "food", "fuel"], 6)
    sides = {"ebb": np.where(moves < 0, -moves, np.nan), "tide": np.where(moves > 0, moves, np.nan)}
    for frame in (book.assign(swing=moves), book.assign(**sides)):
        totals, spent = unasked("budget", frame)
        assert [totals.facts[name] for name in ("money_in", "money_out", "net")] == [6000, 5049, 951]
        assert spent.facts["item"] == "rent"
        assert unasked("budget", shuffled(frame)) == []


def test_each_symbol_has_its_own_return_drawdown_and_volatility():
    frame = metals()
    gains, falls, swings = unasked("prices", frame.sample(frac=1, random_state=0))
    prices = frame.pivot(index="day", columns="ore", values="dusk")
    assert gains.facts["returns"] == pytest.approx((prices.iloc[-1] / prices.iloc[0] - 1).to_dict())
    assert falls.facts["drawdowns"] == pytest.approx((prices / prices.cummax() - 1).min().to_dict())
    yearly = np.log(prices).diff().std() * 261**0.5
    assert swings.facts["volatility"] == pytest.approx(yearly.to_dict(), rel=0.01)
    assert unasked("prices", shuffled(frame)) == []


def test_a_split_is_no_crash_where_the_file_has_an_adjusted_price():
    days, adjusted = pd.date_range("2024-01-01", periods=6), np.array([50.0, 51, 52, 53, 54, 55])
    frame = pd.DataFrame({"Date": days, "Close": adjusted * [2, 2, 2, 1, 1, 1], "Adj Close": adjusted})
    outcome = run("prices", frame)
    assert list(outcome.facts["returns"].values()) == pytest.approx([0.1])
    assert "split" in outcome.notes[0]


def test_places_are_ranked_and_their_growth_is_by_the_year():
    ranking, movers = unasked("indicators", otters())
    assert (ranking.facts["year"], ranking.facts["ranking"][:3]) == (2022, ["Tay", "Wye", "Usk"])
    assert (movers.facts["rose_most"], movers.facts["fell_most"]) == ("Wye", "Dee")
    yearly = records(movers.evidence).set_index("waterway")["A year"]
    assert [yearly["Wye"], yearly["Dee"]] == pytest.approx([0.2, -0.1], abs=1e-3)
    assert unasked("indicators", otters().assign(spraints=shuffled(otters())["spraints"])) == []


def test_units_made_against_a_plan_are_not_called_spending():
    shifts = pd.DataFrame(
        {"line": list("aabb"), "PlanQty": [100, 200, 300, 400], "ActualQty": [91, 183, 302, 377]}
    )
    assert "47 under plan (4.7%, adverse)" in unasked("budget", shifts)[0].text


def test_a_list_of_funds_has_no_return():
    launched = pd.date_range("2015-01-01", periods=60, freq="MS")
    funds = pd.DataFrame({"launch date": launched, "NAV": np.random.default_rng(0).uniform(1, 3, 60)})
    assert unasked("prices", funds) == []


def test_totals_and_the_balance_sheet_are_left_out_and_named():
    lines = {"Sales": 900, "Asset upkeep": 100, "Rent": 300, "Total costs": 400, "Fixed assets": 5000}
    ledger = pd.DataFrame({"account": list(lines), "Budget": list(lines.values())})
    finding = unasked("budget", ledger.assign(Actual=ledger["Budget"] * 1.1))[0]
    assert list(variances(finding.facts).values()) == pytest.approx([90, 40, 50])
    assert "Fixed assets, Total costs" in finding.text


def tenth_over(lines, by="line", planned="Budget", actual="Actual"):
    amounts = 100.0 * np.arange(1, len(lines) + 1)
    return run("budget", pd.DataFrame({by: lines, planned: amounts, actual: amounts * 1.1}))


@pytest.mark.parametrize("planned", ["Budget", "Target"])
def test_lines_that_may_be_revenue_or_spending_are_not_judged(planned):
    outcome = tenth_over(["North", "South", "West"], "region", planned)
    assert "the total is 660, 60 over budget (10.0%)." in outcome.answer
    assert "furthest over budget: West (30 over budget, 10.0%)" in outcome.answer
    assert "adverse" not in outcome.answer + str(outcome.table.rows)
    assert [finding.recommendation for finding in outcome.findings] == ["", ""]


@pytest.mark.parametrize(
    "table",
    [
        {"lines": ["North", "South", "West"], "actual": "Spent"},
        {"lines": ["North", "South", "West"], "by": "Cost centre"},
        {"lines": ["Wigs", "Salaries", "Travel"]},
        {"lines": ["Wigs", "Rent", "Insurance"]},
    ],
)
def test_headers_or_most_labels_show_spending(table):
    assert "spending is 660, 60 over budget (10.0%, adverse)" in tenth_over(**table).answer


def test_a_line_is_placed_by_its_neighbours_or_else_rules_out_a_net_result():
    placed = tenth_over(["Bar", "Ticket sales", "Rent", "Wigs"])
    assert list(variances(placed.facts).values()) == pytest.approx([30, 70, -40])
    between = tenth_over(["Ticket sales", "Bar", "Salaries", "Wigs"])
    assert (between.facts["income_variance"], between.facts["costs_variance"]) == pytest.approx((10, 70))
    assert "net_variance" not in between.facts and "the rest (Bar)" in between.answer
    start, *moves, end = between.findings[0].chart.series[0].y
    assert (start, start + sum(moves)) == pytest.approx((700, end))
