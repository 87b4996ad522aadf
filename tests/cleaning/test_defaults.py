import pandas as pd
import pytest

from data_agent.cleaning.clean import clean
from data_agent.cleaning.log import change_log
from data_agent.cleaning.options import CleaningOptions
from data_agent.cleaning.summaries import reconciliation_table


def values(cleaned, name):
    return [None if pd.isna(value) else value for value in cleaned.dataset.to_pandas()[name]]


def test_spellings_merge_into_the_commonest(table):
    cleaned = clean(table(channel=["Online", "online", "ONLINE ", None, "Online", "In  store", "In store"]))
    assert values(cleaned, "channel") == [*["Online"] * 3, None, "Online", "In store", "In store"]
    log = change_log(cleaned, "en")[["Row", "Column", "Before", "After"]]
    assert log.to_numpy().tolist() == [
        [2, "channel", "online", "Online"],
        [3, "channel", "ONLINE ", "Online"],
        [6, "channel", "In  store", "In store"],
    ]


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("state", ["NY", "NY", "ny"], ["NY"]),
        ("地区", ["华东", "华 东", "华东\u3000"], ["华东"]),
        ("answer", ["Y", "Y", "y", "N"], ["N", "Y"]),
        ("power", ["mW", "MW", "MW", "MW "], ["MW", "mW"]),
        ("genotype", ["AA"] * 30 + ["Aa", "aa"], ["AA", "Aa", "aa"]),
        ("batch", ["x7Kq", "X7kQ", "x7Kq", "X7kQ"], ["X7kQ", "x7Kq"]),
        ("promo_code", ["save", "SAVE", "SAVE", "ab", "AB"], ["AB", "SAVE", "ab", "save"]),
        ("user_id", ["abc", "ABC", "abc "], ["ABC", "abc", "abc "]),
    ],
)
def test_case_is_kept_where_it_may_matter(table, name, labels, expected):
    assert sorted(set(values(clean(table(**{name: labels})), name))) == expected


@pytest.mark.parametrize(("amount", "rows"), [("charge", 31), ("donation", 31), ("salary", 30)])
def test_a_described_person_may_pay_the_same_twice(table, amount, rows):
    people = [*range(30), 3]
    columns = {"person_id": [f"P{at}" for at in people], "age": [20 + at for at in people]}
    assert clean(table(**columns, **{amount: [40.5 + at for at in people]})).dataset.rows == rows


def test_a_repeat_that_an_id_proves_is_dropped_and_reconciled(table):
    raw = table(order_id=[1, 2, 2, 3], region=["East", None, None, "West"], revenue=[10.0, 20.0, 20.0, 5.0])
    cleaned = clean(raw)
    account = cleaned.reconciliation
    assert values(cleaned, "order_id") == [1, 2, 3]
    assert (account.raw_total, account.moved, account.clean_total) == (55, 20, 35)
    assert change_log(cleaned, "en").iloc[0].tolist() == [3, "Repeated rows removed", "order_id", 2, None, 20]
    assert len(raw.to_pandas()) == 4
    assert clean(raw) is cleaned


def test_a_file_pasted_twice_is_halved(table):
    assert clean(table(invoice_no=[1, 2, 3] * 2, amount=[5, 5, 7] * 2)).dataset.rows == 3


@pytest.mark.parametrize(
    "columns",
    [
        {"region": ["East", "East", "West"], "revenue": [5, 5, 6]},
        {
            "order_id": [1, 1, 2, 2, 3],
            "product": ["tea", "jam", "tea", "tea", "jam"],
            "revenue": [5, 6, 5, 5, 6],
        },
        {"order_id": [1, 1, 2, 2, 3], "track_id": [7, 8, 9, 9, 6], "price": 1},
        {"product_id": [1, 1, 2, 3], "price": [5, 5, 6, 7]},
        {"order_id": [None, None, "A1", "A2"], "revenue": [5, 5, 6, 7]},
    ],
    ids=[
        "no id",
        "order lines",
        "order lines of an unfamiliar thing",
        "a product sold twice",
        "no id on these rows",
    ],
)
def test_identical_rows_stay_without_proof(table, columns):
    raw = table(**columns)
    assert clean(raw).dataset is raw
    assert clean(raw).repeats.identical == 1
    assert clean(raw, CleaningOptions(repeats="all")).dataset.rows == raw.rows - 1


def test_a_code_proved_in_one_column_is_missing_in_its_neighbours(table):
    cleaned = clean(table(co=[*range(1, 11), -200, -200], nox=[*range(100, 1100, 100), 5, -200]))
    assert values(cleaned, "co")[-3:] == [10, None, None]
    assert values(cleaned, "nox")[-2:] == [5, None]
    assert cleaned.reconciliation.balances


@pytest.mark.parametrize(
    ("name", "numbers", "codes"),
    [
        ("age", [21, 35, 48, 999, 999], 2),
        ("price", [21, 35, 48, -999, -999], 2),
        ("age", [4, 5, 7, 99, 99], 0),
        ("age", [21, 35, 48, 52, 999], 0),
        ("price", [5, 9, 12, 999, 999], 0),
        ("revenue", [*range(1, 20), -200, -200], 0),
        ("quantity", [*range(1, 20), -200, -200], 0),
        ("profit", [-400, 35, 800, -999, -999], 0),
        ("growth_pct", [*range(1, 20), -100, -100], 0),
        ("elevation", [*range(0, 2000, 100), -200, -200], 0),
    ],
)
def test_only_what_cannot_be_real_is_a_code(table, name, numbers, codes):
    assert clean(table(**{name: numbers})).count("missing_code") == codes


def test_gaps_and_outliers_are_left_alone(table):
    raw = table(order_id=[1, 2, 3, 4, 5, 6], revenue=[1.0, 2.0, None, 3.0, 2.5, 9000.0])
    assert clean(raw).dataset is raw


def test_full_width_letters_are_a_spelling(table):
    assert set(values(clean(table(部门=["IT部", "ＩＴ部", "IT部"])), "部门")) == {"IT部"}


def test_survey_codes_are_gaps_and_high_marks_are_not(table):
    cleaned = clean(
        table(
            q1=[1, 2, 5, 4, 99, 99, 98],
            q2=[1, 2, 5, 4, -9, -9, 3],
            age=[20, 31, 45, 50, -1, -1, 33],
            score=[61, 77, 88, 54, 99, 99, 98],
            change=[1, 2, 5, 4, -9, -9, 3],
        )
    )
    assert [values(cleaned, name).count(None) for name in cleaned.dataset.names] == [3, 2, 2, 0, 0]


def test_mixed_currencies_are_reconciled_one_at_a_time(table):
    orders = table(
        order_id=[1, 2, 2, 3], amount=[10.0, 900.0, 900.0, 5.0], currency=["USD", "JPY", "JPY", "USD"]
    )
    assert reconciliation_table(clean(orders), "en").rows == [["JPY", 1800, 900, 900], ["USD", 15, 0, 15]]


def test_a_contract_that_is_still_open_has_no_end_date(table):
    ends = ["9999-12-31 23:59:59", "1900-01-01", "1900-01-01", "2024-01-05", "2024-03-01"]
    cleaned = clean(table(end=pd.Series(ends).astype("datetime64[us]"), n=[1, 2, 3, 4, 5]))
    assert [day is None for day in values(cleaned, "end")] == [True, True, True, False, False]


def test_a_systems_first_day_is_no_date(table):
    days = pd.to_datetime(["1900-01-01", "1900-01-01", "2024-01-05", "2024-03-01"])
    births = pd.to_datetime(["1970-01-01", "1970-01-01", "1975-04-02", "2001-03-01"])
    cleaned = clean(table(day=days, born=births, n=[1, 2, 3, 4]))
    assert [values(cleaned, name).count(None) for name in ("day", "born")] == [2, 0]
