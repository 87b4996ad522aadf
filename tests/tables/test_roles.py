import numpy as np
import pandas as pd
import pytest

from data_agent.core.errors import DataAgentError
from data_agent.tables.roles import default_function, main_date, main_measure, make_dataset, segments

DAYS = pd.date_range("2024-01-01", periods=60)
UNEVEN = np.random.default_rng(0).integers(1, 9, 60)


def table(**columns):
    return make_dataset(pd.DataFrame(columns), "t")


def kind(column):
    return column.nature or column.role


HEADERS = {
    "id": "order_id|CustomerID|customerid|Invoice No.|account number|Order #|订单编号|工号|"
    "phone|sales_rep_id|PLOTID",
    "category": "zip|store|status_code|month|Sales Region|fiscal year|邮编|年份",
    "flow": "Revenue|units sold|No. of trades|number of customers|refund amount|"
    "discount_amount|store sales|passengers|销售额|订单数|退款金额|total_price|tax paid|Sales 2024",
    "level": "unitprice|Unit Cost|cost per order|avg_revenue|Age|rating|conversion rate|sales growth|tax (%)|"
    "response_time_ms|years_at_company|number of days|x1|NOx|单价|毛利率|人均消费|评分|平均销售额|salary",
    "balance": "closing balance|stock on hand|headcount|库存数量|余额",
}


@pytest.mark.parametrize(("expected", "headers"), HEADERS.items())
def test_headers_decide_how_numbers_are_treated(expected, headers):
    dataset = table(day=DAYS, **dict.fromkeys(headers.split("|"), UNEVEN))
    assert {c.name: kind(c) for c in dataset.columns[1:] if kind(c) != expected} == {}


def test_values_decide_where_headers_say_nothing():
    dataset = table(
        a=range(60),
        b=2015 + UNEVEN,
        c=4_000_000_000_000_000 + UNEVEN,
        d=[f"K-{n}" for n in range(60)],
        e=[f"a remark about the {n}th" for n in range(60)],
        f=UNEVEN % 2,
        revenue=2015 + UNEVEN,
    )
    assert [kind(c) for c in dataset.columns] == ["id", "category", "id", "id", "text", "level", "flow"]


def test_a_counter_is_told_from_a_growing_flow():
    minutes = pd.date_range("2024-01-01", periods=60, freq="min")
    server = table(time=minutes[::-1], requests=UNEVEN.cumsum()[::-1], errors=UNEVEN)
    assert [default_function(c) for c in server.columns[1:]] == ["increase", "sum"]
    shop = table(day=DAYS, revenue=UNEVEN.cumsum(), orders=UNEVEN.cumsum(), cumulative_orders=UNEVEN.cumsum())
    assert [kind(c) for c in shop.columns[1:]] == ["flow", "counter", "counter"]


def test_a_quiet_counter_is_known_by_its_company():
    counters = dict.fromkeys(["requests", "sent", "received"], UNEVEN.cumsum())
    server = table(time=pd.date_range("2024-01-01", periods=60, freq="s"), errors=[7] * 59 + [9], **counters)
    assert kind(server.column("errors")) == "counter"


def test_balances_add_up_across_accounts_but_not_over_time():
    accounts = table(account_id=range(60), opened=DAYS, balance=UNEVEN)
    assert kind(accounts.column("balance")) == "flow"
    assert kind(table(year=[2020, 2021], population=[5, 6]).column("population")) == "balance"


def test_mixed_units_are_never_pooled():
    pay = table(salary=[1, 2], salary_currency=["USD", "JPY"], salary_in_usd=[1, 2], age=[30, 40])
    assert [c.unit_column for c in pay.with_role("measure")] == ["salary_currency", None, None]
    assert main_measure(pay).name == "salary_in_usd"
    assert table(数量=[1, 2], 单位=["吨", "千克"]).column("数量").unit_column == "单位"
    assert table(quantity=[1, 2], unit=["Sales", "Legal"]).column("quantity").unit_column is None
    assert table(amount=[1, 2], currency=["USD", "usd"]).column("amount").unit_column is None


def test_one_foreign_amount_among_many_is_noticed():
    currency = ["USD", "EUR", *["USD"] * 50_000]
    assert table(amount=1.5, currency=currency).column("amount").unit_column == "currency"


def test_an_analysis_starts_from_the_main_columns():
    dataset = table(
        ship_date=DAYS,
        order_date=DAYS,
        quantity=UNEVEN,
        sales_target=UNEVEN,
        sales=UNEVEN,
        country="UK",
        colour=["red", "blue"] * 30,
        region=["East", "West"] * 30,
    )
    assert (main_measure(dataset).name, main_date(dataset).name) == ("sales", "order_date")
    assert [column.name for column in segments(dataset)] == ["region", "colour"]


def test_roles_can_be_overridden():
    frame = pd.DataFrame({"store": [1, 2], "x": [1.5, 2], "city": ["a", "b"]})
    dataset = make_dataset(frame, "t", roles={"store": "measure", "x": "flow"})
    assert [kind(c) for c in dataset.columns] == ["level", "flow", "category"]
    with pytest.raises(DataAgentError, match="cannot be a measure"):
        make_dataset(frame, "t", roles={"city": "measure"})


@pytest.mark.parametrize(
    ("expected", "headers"),
    [
        ("flow", "Money Out|Net Pay|Shipped|Impr.|Betrag|Importe|銷售額|实发|Profit/Loss"),
        ("level", "Cost / conv.|Revenue/Order|Close/Last|Maths|数学|單價|Speed|Predicted"),
        ("category", "Floor|Project|Tienda|Código"),
        ("balance", "Total Customers|Employees|Cash|YTD Gross"),
    ],
)
def test_headers_from_statements_payrolls_and_other_languages(expected, headers):
    dataset = table(day=DAYS, **dict.fromkeys(headers.split("|"), UNEVEN * 3))
    assert {c.name: kind(c) for c in dataset.columns[1:] if kind(c) != expected} == {}


def test_a_question_is_not_named_by_its_words():
    dataset = table(**dict.fromkeys(["How do you rate our sales team?", "Was it worth the cost?"], UNEVEN))
    assert [kind(c) for c in dataset.columns] == ["level", "level"]


def test_parts_are_of_one_kind_with_their_total():
    assert kind(table(jan=[200, 310], feb=[150, 90], total=[350, 400]).column("jan")) == "flow"
    assert kind(table(maths=[80, 71], latin=[50, 90], total=[130, 161]).column("total")) == "level"


def test_quantities_as_of_a_date_are_balances():
    dataset = table(as_of=DAYS[:30].repeat(2), sku=["a", "b"] * 30, quantity=UNEVEN)
    assert kind(dataset.column("quantity")) == "balance"


def test_debits_and_credits_are_pooled_only_if_signed():
    sides = ["Debit", "Credit"]
    assert table(type=sides, amount=[5, 7]).column("amount").unit_column == "type"
    assert table(type=sides, amount=[-5, 7]).column("amount").unit_column is None


def test_a_total_under_a_name_of_its_own_is_proved_despite_a_few_slips():
    rng = np.random.default_rng(0)
    firms = pd.DataFrame(
        [(f"Firm {n}", year) for n in "ABCDE" for year in range(2016, 2024)], columns=["insurer", "year"]
    ).iloc[1:]
    firms = firms.assign(
        **{name: rng.integers(500, 9000, len(firms)) for name in ("claims", "policies", "revenue")}
    )
    whole = firms.groupby("year", as_index=False).sum().assign(insurer="Industry")
    whole.loc[0, "claims"] += 3
    assert make_dataset(pd.concat([firms, whole], ignore_index=True), "t").column("insurer").total_labels == (
        "Industry",
    )


def test_a_days_takings_on_each_of_its_sales_are_not_added_up():
    sales = pd.DataFrame({"date": np.repeat(DAYS[:30], 2), "amount": UNEVEN + np.arange(60.0) ** 2})
    dataset = make_dataset(sales.assign(DailyTotal=sales.groupby("date")["amount"].transform("sum")), "t")
    assert [kind(column) for column in dataset.columns[1:]] == ["flow", "level"]


def test_numbers_that_are_mostly_zero_are_no_ids_under_the_name_of_a_thing():
    ordered = np.where(np.arange(60) % 2, 0, np.arange(60) ** 2 // 4)
    assert table(date=DAYS, order=ordered).column("order").role == "measure"


def test_the_main_date_is_that_of_the_first_numbered_record():
    dates = {"created_time": DAYS, "shipment_date": DAYS + pd.Timedelta(days=2)}
    assert main_date(table(shipment_no=[f"S{n}" for n in range(60)], **dates)).name == "shipment_date"
    assert main_date(table(**dates)).name == "created_time"


def test_debits_are_not_split_by_the_side_of_the_balance():
    sides = np.where(np.arange(60) % 3, "借", "贷")
    ledger = table(日期=DAYS, 借方金额=UNEVEN * 10.5, 贷方金额=UNEVEN[::-1] * 7.5, 方向=sides)
    assert ledger.column("借方金额").unit_column is None


@pytest.mark.parametrize(("is_cumulative", "expected"), [(True, "balance"), (False, "flow")])
def test_quarters_that_start_again_each_year_are_the_year_so_far(is_cumulative, expected):
    own = 100.0 + UNEVEN[:16].reshape(4, 4)
    revenue = (own.cumsum(axis=1) if is_cumulative else np.sort(own)).ravel()
    quarters = pd.date_range("2020-03-31", periods=16, freq="QE")
    assert table(date=quarters, revenue=revenue).column("revenue").nature == expected


def test_two_neighbouring_years_are_years_under_any_header():
    assert table(bfy=[2022, 2023] * 30, budget=UNEVEN * 100.0).column("bfy").meaning == "year"
