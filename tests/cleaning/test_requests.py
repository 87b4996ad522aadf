import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_agent.cleaning.clean import clean
from data_agent.cleaning.log import change_log, log_length
from data_agent.cleaning.options import CleaningOptions
from data_agent.cleaning.spellings import near_identical
from data_agent.core.errors import DataAgentError


def after(dataset, **options):
    cleaned = clean(dataset, CleaningOptions(**options))
    assert cleaned.reconciliation is None or cleaned.reconciliation.balances
    assert len(change_log(cleaned, "zh")) == log_length(cleaned)
    rows = cleaned.dataset.to_pandas().astype(object)
    return rows.where(rows.notna(), None).to_dict("list")


@pytest.fixture
def gappy(table):
    return table(revenue=[None, 1, 1, None, 2, 8], region=["East", None, "West", "West", None, "West"])


@pytest.mark.parametrize(
    ("gaps", "revenue", "region"),
    [
        ({"action": "mean"}, [3, 1, 1, 3, 2, 8], ["East", None, "West", "West", None, "West"]),
        (
            {"action": "typical"},
            [1.5, 1, 1, 1.5, 2, 8],
            ["East", "Unknown", "West", "West", "Unknown", "West"],
        ),
        ({"action": "mode"}, [1, 1, 1, 1, 2, 8], ["East", *["West"] * 5]),
        ({"action": "value", "value": 0}, [0, 1, 1, 0, 2, 8], ["East", None, "West", "West", None, "West"]),
        ({"action": "previous"}, [None, 1, 1, 1, 2, 8], ["East", "East", *["West"] * 4]),
        ({"action": "drop"}, [1, 8], ["West", "West"]),
        ({"action": "drop", "columns": ["revenue"]}, [1, 1, 2, 8], [None, "West", None, "West"]),
    ],
)
def test_gaps(gappy, gaps, revenue, region):
    assert after(gappy, gaps=[gaps]) == {"revenue": revenue, "region": region}


def test_dates_and_flags_can_be_filled(table):
    raw = table(day=pd.to_datetime(["2024-01-02", None]), paid=[True, None])
    fills = [{"action": "value", "columns": ["day"], "value": "2024-03-01"}, {"action": "mode"}]
    assert after(raw, gaps=fills) == {
        "day": list(pd.to_datetime(["2024-01-02", "2024-03-01"])),
        "paid": [True] * 2,
    }


def test_mixed_currencies_are_treated_one_at_a_time(table):
    raw = table(amount=[10, 11, 12, 13, None, 1500, 1700, None], currency=["USD"] * 5 + ["JPY"] * 3)
    assert after(raw, gaps=[{"action": "mean"}])["amount"][4::3] == [11.5, 1600]
    assert len(after(raw, outliers=[{"action": "drop", "columns": ["amount"]}])["amount"]) == 8
    assert clean(raw).reconciliation is None


def test_outliers(table):
    raw = table(revenue=[1, 2, 3, 4, 100, None])
    assert after(raw, outliers=[{"action": "cap"}])["revenue"] == [1, 2, 3, 4, 7, None]
    assert after(raw, outliers=[{"action": "drop"}])["revenue"] == [1, 2, 3, 4, None]
    assert after(raw, outliers=[{"action": "flag"}])["revenue_outlier"] == [False] * 4 + [True, False]
    assert len(after(raw, outliers=[{"action": "drop", "method": "zscore"}])["revenue"]) == 6
    assert (
        len(after(raw, outliers=[{"action": "drop", "method": "zscore", "threshold": 1.5}])["revenue"]) == 5
    )


def test_near_identical_labels_merge_but_different_things_do_not():
    common = dict.fromkeys(["Furniture", "New York", "Store 1", "Plan A", "Male", "Active", "C", "A"], 50)
    rare = dict.fromkeys(["Furnitrue", "New-York", "Store 2", "Plan B", "Female", "Inactive", "C++", "A-"], 1)
    assert near_identical(common | rare) == {"Furnitrue": "Furniture", "New-York": "New York"}
    assert near_identical({"Iran": 20, "Iraq": 1, "Australia": 90, "Austria": 1}) == {}


def test_labels_merge_as_mapped(table):
    raw = table(city=["NYC", "New York", "Oslo"])
    assert after(raw, merge_labels=[{"mapping": {"nyc": "New York"}}])["city"] == [
        "New York",
        "New York",
        "Oslo",
    ]


def test_repeats_by_a_key_keep_the_first_and_those_without_one(table):
    raw = table(email=["a@x.io", "a@x.io", None, None], revenue=[1, 2, 3, 4])
    assert after(raw, repeats_by=["email"])["revenue"] == [1, 3, 4]


def test_conversion_logs_what_it_loses(table):
    raw = table(
        cost=["1,200.50", "n.a.", "3"],
        day=["2024-01-31", "soon", None],
        revenue=[0.5, 2.5, -1.5],
        zip=[10001.0, None, 2.0],
    )
    types = {"cost": "number", "day": "datetime", "revenue": "integer", "zip": "text"}
    options = {"convert": [{"column": name, "to": kind} for name, kind in types.items()]}
    assert after(raw, **options) == {
        "cost": [1200.5, None, 3],
        "day": [pd.Timestamp("2024-01-31"), None, None],
        "revenue": [1, 3, -2],
        "zip": ["10001", None, "2"],
    }
    cleaned = clean(raw, CleaningOptions(**options))
    assert [column.role for column in cleaned.dataset.columns] == ["measure", "date", "measure", "category"]
    assert {"n.a.", "soon", 2.5} < set(change_log(cleaned, "en")["Before"])


def test_other_columns_convert_too(table):
    raw = table(paid=["yes", "no", "?"], day=[20240131, 20240229, 20240301], city=["Oslo", "n/k", "Oslo"])
    convert = [{"column": "paid", "to": "boolean"}, {"column": "day", "to": "datetime"}]
    assert after(raw, convert=convert, as_missing={"city": ["n/k"]}) == {
        "paid": [True, False, None],
        "day": list(pd.to_datetime(["2024-01-31", "2024-02-29", "2024-03-01"])),
        "city": ["Oslo", None, "Oslo"],
    }


def test_derive_drop_and_rename(table):
    raw = table(revenue=[10, 20], cost=[4, 5], note=["a", "b"])
    changed = after(
        raw,
        as_missing={"revenue": [20]},
        derive=[{"name": "profit", "expression": "revenue - cost"}],
        drop_columns=["note"],
        rename={"revenue": "sales"},
    )
    assert changed == {"sales": [10, None], "cost": [4, 5], "profit": [6, None]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gaps": [{"action": "mean", "columns": ["region"]}]}, "no mean or median"),
        ({"gaps": [{"action": "value", "columns": ["revenue"], "value": "none"}]}, "Give a number"),
        ({"gaps": [{"action": "drop", "columns": ["revnue"]}]}, "Choose from: revenue, region"),
        (
            {"as_missing": {"revenue": [1, 2, 8]}, "gaps": [{"action": "drop", "columns": ["revenue"]}]},
            "every row",
        ),
        ({"outliers": [{"action": "cap", "columns": ["region"]}]}, "not a measure"),
        ({"merge_labels": [{"mapping": {"Eats": "East"}}]}, "Choose from: West, East"),
        ({"convert": [{"column": "region", "to": "number"}]}, "can be read as a number"),
        ({"rename": {"region": "Revenue"}}, "already a column"),
        ({"drop_columns": ["region", "revenue"]}, "every column"),
    ],
)
def test_impossible_requests_say_why(gappy, options, message):
    with pytest.raises(DataAgentError, match=message):
        clean(gappy, CleaningOptions(**options))


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    repeats=st.sampled_from(["proven", "all", "keep"]),
    gaps=st.sampled_from(["drop", "mean", "median", "mode", "previous"]),
    outliers=st.sampled_from(["flag", "cap", "drop"]),
)
def test_replaying_the_log_on_the_original_gives_the_clean_table(table, seed, repeats, gaps, outliers):
    rng = np.random.default_rng(seed)
    revenue = rng.lognormal(2, 0.8, 40).round(2)
    rows = pd.DataFrame(
        {
            "order_id": range(40),
            "region": rng.choice(["East", "East", "east ", "West", None], 40),
            "revenue": np.where(rng.random(40) < 0.25, rng.choice([np.nan, -999], 40), revenue),
        }
    )
    rows = pd.concat([rows, rows.sample(4, random_state=seed)], ignore_index=True)
    options = CleaningOptions(repeats=repeats, gaps=[{"action": gaps}], outliers=[{"action": outliers}])
    cleaned = clean(table(**rows), options)
    log, result = change_log(cleaned, "en"), cleaned.dataset.to_pandas()

    assert rows["revenue"].sum() - log["Taken off revenue"].sum() == pytest.approx(result["revenue"].sum())
    assert cleaned.reconciliation.balances
    for row, change, column, _, new, _ in log.itertuples(index=False):
        if "removed" in change:
            rows = rows.drop(row - 1)
        else:
            rows.loc[row - 1, column] = new
    assert rows["order_id"].tolist() == result["order_id"].tolist()
    assert rows["region"].fillna("").tolist() == result["region"].astype("str").fillna("").tolist()
    np.testing.assert_allclose(rows["revenue"], result["revenue"])
