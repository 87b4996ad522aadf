import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_agent.glossary import concepts
from data_agent.meaning.queries import metric_query
from data_agent.meaning.summary import summary_lines
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Condition, Formula
from data_agent.tables.query.subset import subset
from data_agent.tables.roles import make_dataset

DAYS = pd.date_range("2024-01-01", periods=6)
LINES = {
    "InvoiceNo": ["A1", "A1", "A2", "A3", "A3", "A4"],
    "InvoiceDate": DAYS[[0, 0, 1, 2, 2, 3]],
    "Product": ["pen", "ink", "pen", "pad", "ink", "pad"],
    "Quantity": [2, 1, 4, 1, 3, 2],
    "UnitPrice": [1.5, 10, 1.5, 4, 10, 4],
    "CustomerID": [7, 7, 8, 7, 7, 9],
}


def times(*texts):
    return pd.to_datetime(list(texts), format="ISO8601")


def event(dataset, concept):
    return next(event for event in dataset.card.events if event.concept == concept)


def test_order_lines_lead_with_the_revenue_that_they_leave_out(table, value):
    lines = table(LINES)
    card = json.loads(json.dumps(lines.card.to_dict()))
    assert (card["row"], card["date"]) == ("invoice line", "InvoiceDate")
    assert (card["metrics"][0]["name"], card["metrics"][0]["columns"]) == (
        "revenue",
        ["Quantity", "UnitPrice"],
    )
    assert [card["columns"][name]["aggregate"] for name in LINES] == [None, None, None, "sum", "mean", None]
    assert (value(lines, "revenue"), value(lines, "number of invoices")) == (61, 4)
    assert lines.card.columns["UnitPrice"].short.zh == "单价"


def test_revenue_is_not_made_up_beside_the_tables_own(table):
    packs = table({**LINES, "Line Total": [30, 100, 60, 40, 300, 80]})
    assert packs.card.metrics[0].columns == ["Line Total"]
    assert not any(metric.derive for metric in packs.card.metrics)


def test_an_empty_revenue_column_is_not_swapped_for_another(table):
    card = table({"product": ["a", "b"], "amount": [1.0, 2], "revenue": [np.nan, np.nan]}, "sales").card
    assert "revenue" not in [word for metric in card.metrics for word in (metric.key, *metric.words)]


def test_a_filter_or_a_formula_keeps_the_card(table):
    lines = table(LINES)
    assert subset(lines, [Condition(column="InvoiceNo", value="A2")]).card is lines.card
    wider = subset(lines, [], [Formula(name="double", expression="Quantity * 2")]).card
    assert (wider.metrics[0], wider.metrics[-1].columns) == (lines.card.metrics[0], ["double"])


def test_an_outcome_leads_and_gaps_are_in_neither_part_of_its_rate(table, value):
    visits = table(
        {
            "AppointmentID": range(6),
            "Age": [5, 9, 30, 41, 60, 77],
            "No_show": ["Yes", "No", "No", "No", None, None],
        }
    )
    assert (visits.card.row.en, visits.card.metrics[0].name.en) == ("appointment", "no-show rate")
    assert (value(visits, "no-show rate"), value(visits, "attendance rate")) == (0.25, 0.75)


def test_an_arbitrary_number_never_leads(table):
    card = table({"ticket_id": range(12), "x1": np.arange(12) * 1.7, "team": ["a", "b"] * 6}).card
    assert card.metrics[0].counts_rows


def test_a_win_is_taken_of_the_deals_that_closed(table, value):
    stages = ["Closed Won", "Closed Lost", "Closed Lost", "Closed Lost", "Proposal", "Negotiation"]
    deals = table({"Opportunity ID": range(6), "Stage": stages, "Amount": [10, 20, 30, 40, 50, 60]})
    assert [value(deals, name) for name in ("win rate", "won value", "open pipeline")] == [0.25, 10, 110]
    assert set(event(deals, "won").among[0].values) == {"Closed Won", "Closed Lost"}


def test_several_labels_make_one_event(table, value):
    statuses = ["Current", "Late (16-30 days)", "Late (31-120 days)", "Fully Paid", "Charged Off"]
    loans = table({"loan_id": range(5), "loan_amount": [5, 6, 7, 8, 9], "loan_status": statuses})
    assert (value(loans, "delinquency rate"), value(loans, "default rate")) == (0.4, 0.2)


def test_a_sparse_date_is_an_event_with_a_duration(table, value):
    ends = times("2024-01-11", None, None, "2024-01-24", None, None)
    staff = table({"employee_id": range(6), "hire_date": DAYS, "termination_date": ends, "salary": 5.0})
    assert (staff.card.date, event(staff, "left_job").date) == ("hire_date", "termination_date")
    assert (value(staff, "attrition rate"), value(staff, "headcount")) == (pytest.approx(1 / 3), 4)
    assert value(staff, f"average {staff.card.durations[0].name.en}") == 15


def test_the_afternoon_of_the_due_date_is_on_time(table, value):
    done = times("2024-01-01 15:00", "2024-01-03 09:00", "2024-01-02 08:00", None)
    parcels = table({"shipment_id": range(4), "due_date": DAYS[:4], "delivered_at": done})
    assert value(parcels, "on-time rate") == pytest.approx(2 / 3)
    assert value(parcels, "late rate") == pytest.approx(1 / 3)


def test_an_event_log_counts_each_ticket_as_it_last_stood(table, value):
    log = table(
        {
            "ticket_id": ["T1", "T1", "T1", "T2", "T2", "T3", "T3"],
            "status": ["New", "Reopened", "Closed", "New", "Closed", "New", "Closed"],
            "updated_at": pd.date_range("2024-01-01 09:00", periods=7, freq="5h"),
            "made_sla": [True, True, False, True, True, True, True],
        }
    )
    assert (log.card.counts, value(log, "number of tickets")) == ("ticket_id", 3)
    assert value(log, "SLA compliance") == pytest.approx(2 / 3)
    assert value(log, "reopen rate") == pytest.approx(1 / 3)


def test_a_proved_rate_is_a_ratio_of_sums(table, value):
    ads = {"Campaign": ["a", "a", "b"], "Impressions": [100, 9900, 4000], "Clicks": [20, 180, 200]}
    proved = table({**ads, "CTR": [0.2, 0.0182, 0.05]})
    assert value(proved, "CTR", by="Campaign") == {"a": 0.02, "b": 0.05}
    assert proved.card.columns["CTR"].aggregate == "ratio"
    assert table({**ads, "CTR": [0.21, 0.03, 0.07]}).card.columns["CTR"].aggregate == "mean"


def test_freight_is_not_the_cost_in_a_profit(table):
    keys = [m.key for m in table({"revenue": [5.0, 9], "freight": [1.0, 2]}).card.metrics]
    assert not {"profit_margin", "profit_earned"} & set(keys)


def test_a_bill_keeps_money_in_from_money_out_and_leaves_out_closed_trades(table, value):
    states = ["交易成功", "支付成功", "交易关闭", "交易成功", "交易成功"]
    bill = table(
        {
            "收/支": ["支出", "支出", "支出", "收入", "不计收支"],
            "金额": [10, 5, 70, 40, 900],
            "交易状态": states,
        }
    )
    assert [value(bill, key) for key in ("money_out", "money_in", "net_flow")] == [15, 40, 25]
    assert bill.card.columns["金额"].aggregate == "sum_within"


def test_a_signed_ledger_gives_spending_as_a_positive_amount(table, value):
    ledger = table({"payee": ["a", "b", "c"], "amount": [-10.0, -5, 40]})
    assert [value(ledger, key) for key in ("money_out", "money_in", "net_flow")] == [15, 40, 25]


def test_a_budget_never_adds_revenue_to_costs(table, value):
    budget = table(
        {"Account Type": ["Revenue", "Expense", "COGS"], "Budget": [100, 50, 20], "Actual": [90, 55, 18]}
    )
    assert value(budget, budget.card.metrics[0].name.en) == (90 - 73) - (100 - 70)
    assert all(m.where for metric in budget.card.metrics if metric.style == "money" for m in metric.measures)


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("Lead Source", ["Inbound", "Outbound"]),
        ("card_funding", ["credit", "debit"]),
        ("Dept", ["Sales", "R&D"]),
    ],
)
def test_labels_that_only_look_like_sides_leave_the_total_alone(table, header, labels):
    assert table({header: labels, "Amount": [3, 4]}).card.columns["Amount"].aggregate == "sum"


def test_times_of_day_are_one_measure(table, value):
    hours = {f"{hour:02}:00": [1.5, np.nan if hour == 3 else 2] for hour in range(24)}
    meter = table({"Date": DAYS[:2], "Unit": "kWh", **hours})
    assert meter.card.metrics[0].columns == list(hours)
    assert value(meter, meter.card.metrics[0].name.en) == 24 * 1.5 + 23 * 2


def test_a_title_names_a_bare_value(table):
    columns = {"region": ["a", "b"], "value": [5, 7]}
    assert table(columns, "unemployment rate by region").card.columns["value"].aggregate == "mean"
    assert table(columns, "revenue by region").card.metrics[0].name.en == "revenue"


def test_labels_are_put_in_order(table):
    card = table(
        {"answer": ["Agree", "Strongly disagree", "Disagree"], "age": ["25-34", "Under 25", "35-44"]}
    ).card
    assert card.columns["answer"].order == ["Strongly disagree", "Disagree", "Agree"]
    assert card.columns["age"].order == ["Under 25", "25-34", "35-44"]


@pytest.mark.parametrize(
    ("name", "columns", "row"),
    [
        ("t", {"Beehive_ID": range(12), "x": 1.5}, "beehive"),
        ("lanterns", {"colour": ["red", "red"], "x": [1.5, 2]}, "lantern"),
        ("t", {"date": DAYS, "visitors": [5, 3, 8, 1, 9, 4]}, "day"),
        (
            "t",
            {"store": ["a", "b"] * 6, "date": DAYS.repeat(2), "sales": np.arange(12.0)},
            "store-day record",
        ),
        ("成绩", {"姓名": ["甲", "乙"], "语文": [80, 70], "数学": [60, 90]}, "student"),
        ("t", {"a": ["x", "x"], "b": [1.5, 2]}, "record"),
    ],
)
def test_a_row_is_named_by_its_key_its_title_or_its_shape(name, columns, row):
    assert make_dataset(pd.DataFrame(columns), name).card.row.en == row


def test_the_summary_is_in_either_language(table):
    lines = table(LINES)
    assert summary_lines(lines)[0] == "This table holds 6 invoice lines, placed in time by “InvoiceDate”."
    assert summary_lines(lines, "zh")[1].startswith("主要指标是销售额")


NOUNS = [c.en[0] for c in concepts().values() if c.kind != "value" and (c.lead > 1 or c.field == "general")]
CELLS = [
    [3, 0, 8, 8], [0.5, np.nan, -2, 7], [0, 1, 1, 0], [np.nan] * 4, ["Yes", "No", None, "No"],
    ["won", "lost", "late", "paid"], ["income", "expense", "income", None], DAYS[:4],
    times("2024-02-01 10:00", None, "2024-03-01", "2024-02-02"),
]  # fmt: skip


@given(st.dictionaries(st.sampled_from(NOUNS), st.sampled_from(CELLS), min_size=1, max_size=7))
def test_every_metric_of_any_table_evaluates(columns):
    dataset = make_dataset(pd.DataFrame(columns), "t")
    for metric in dataset.card.metrics:
        assert metric.name.zh in run_query(dataset, metric_query(metric, "zh")).frame


def test_a_paid_claim_counts_as_approved(table, value):
    claims = table({"claim_id": range(5), "status": ["Approved", "Paid", "Paid", "Rejected", "Pending"]})
    assert value(claims, "approval rate") == 0.75
    assert event(claims, "approved").when[0].value == "Approved"


def test_answers_off_the_scale_are_in_neither_part_of_a_favourable_share(table, value):
    tickets = table({"Satisfaction Score": ["Good", "Good", "Good", "Bad", "Not Offered", "Offered"]})
    assert value(tickets, tickets.card.metrics[0].name.en) == 0.75


def test_a_time_is_held_against_its_target_in_the_targets_unit(table, value):
    opened = pd.date_range("2024-01-01 09:00", periods=3, freq="h")
    solved = opened + pd.to_timedelta([20, 45, None], unit="min")
    desk = table({"ticket_id": range(3), "created_at": opened, "solved_at": solved, "SLA target (mins)": 30})
    assert value(desk, "SLA compliance") == 0.5


def test_a_shops_export_counts_the_orders_that_it_only_calls_name(table, value):
    shop = table(
        {"Name": ["#1", "#1", "#2"], "Lineitem quantity": [2, 1, 4], "Lineitem price": [10.0, 30, 10]}
    )
    assert (shop.card.row.en, value(shop, "number of orders"), value(shop, "revenue")) == (
        "order line",
        2,
        90,
    )


def test_a_measure_with_a_column_for_each_place_leads_with_their_total(table, value):
    places = {
        f"{place} total ridership": [n, 7 * n % 5] for n, place in enumerate(["Ash", "Elm", "Fir", "Oak"], 1)
    }
    lines = table({"date": DAYS[:2], **places})
    assert value(lines, lines.card.metrics[0].name.en) == 20


def test_rows_that_count_parcels_are_not_parcels():
    lanes = pd.MultiIndex.from_product([DAYS, list("abc"), list("xyz")], names=["date", "p", "q"]).to_frame(
        index=False
    )
    assert make_dataset(lanes.assign(pieces=np.arange(54) % 7 + 2), "parcels").card.row.en == "record"


def test_rows_that_may_have_had_a_claim_are_not_claims():
    cases = np.arange(60)
    policies = pd.DataFrame({"claim": cases % 9 == 0, "premium": cases + 20.0})
    assert make_dataset(policies, "insurance claims").card.row.en != "claim"


def test_a_ledger_in_two_currencies_keeps_both_its_sides_and_its_currencies_apart(table):
    sides, currencies = ["Income", "Expense", "Expense", "Expense"], ["USD", "USD", "EUR", "USD"]
    ledger = table({"type": sides, "currency": currencies, "amount": [90, 10, 7, 5]})
    spent = run_query(ledger, metric_query(ledger.card.metrics[0])).frame
    assert dict(zip(spent["currency"], spent["money out"], strict=True)) == {"USD": 15, "EUR": 7}


def test_clicks_in_an_event_table_are_a_share_of_its_views(table, value):
    events = table({"group": ["control", "test"] * 25, "action": ["view"] * 40 + ["click"] * 10})
    assert value(events, "click-through rate") == pytest.approx(10 / 40)


def test_a_logs_errors_have_a_rate(table, value):
    levels = ["INFO"] * 85 + ["WARN"] * 10 + ["ERROR"] * 5
    log = table({"request_id": range(100, 200), "endpoint": ["/cart", "/pay"] * 50, "log level": levels})
    assert value(log, "failure rate") == pytest.approx(0.05)


def test_a_rate_per_head_comes_before_its_count(table):
    rng = np.random.default_rng(0)
    people, thefts = rng.integers(50_000, 900_000, 30), rng.integers(100, 900, 30)
    places = {"town": [f"Town {at}" for at in range(30)], "thefts": thefts, "population": people}
    towns = table({**places, "thefts per 100k": (thefts / people * 1e5).round(2)})
    assert towns.card.metrics[0].columns == ["thefts", "population"]


def test_a_numeric_code_is_no_measure(table):
    invoices = table({"countryCode": [391, 406, 770, 818, 897] * 8, "amount": np.arange(40) * 1.5})
    assert invoices.card.columns["countryCode"].aggregate is None
