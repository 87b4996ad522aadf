"""From a file to an answer, the defaults keep every figure, or say what they changed."""

import io

import numpy as np
import pandas as pd
import pytest

import data_agent
from data_agent.charts.switch import kinds_for
from data_agent.cleaning.clean import clean
from data_agent.reading.formats.files import Upload
from data_agent.reading.load import load
from data_agent.reading.reshape.unpivot import unpivot
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Query
from data_agent.tables.roles import default_function

LABELS = {
    "supplier": ["Shell", "BP", "Total", "Esso", "All Star Fuels", "Max"],
    "symptom": ["None", "Mild", "Severe"],
    "region": ["NA", "EU", "APAC"],
    "username": ["alice", "Alice", "bob", "BOB"],
    "section": ["1.1", "1.10", "1.2", "2.20"],
    "lot": ["1E5", "10E4", "2E3"],
    "zip": ["02134", "2134", "90210"],
    "coupon": ["SAVE10", "VIP", "NEW", None, None, None],
    "类别": ["无", "食品", "日用"],
}


def read(text):
    return load(Upload("table.csv", text.encode()))


def overall(dataset, name):
    """A column's one figure, after default cleaning and by its default aggregate."""
    cleaned = clean(dataset).dataset
    measure = {"function": default_function(cleaned.column(name)), "column": name}
    return run_query(cleaned, Query(measures=[measure])).frame.iloc[0, 0]


def sound_table(random, rows):
    """Awkward labels and amounts, with gaps and true repeats, and nothing wrong."""
    labels = {name: random.choice(LABELS[name], rows) for name in random.choice([*LABELS], 3, replace=False)}
    others = {
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, rows), "D"),
        "customer_id": [f"C{n}" for n in random.integers(0, 50 * rows, rows)],
        "card_number": random.integers(10**11, 10**12, rows),
    }
    figures = {
        "amount": np.where(random.random(rows) < 0.1, -999, random.integers(1, 400, rows)),
        "revenue": np.where(random.random(rows) < 0.1, np.nan, random.gamma(2, 50, rows).round(2)),
        "units": random.integers(1, 9, rows) * 10,
    }
    chosen = {name: values for name, values in others.items() if random.random() < 0.5}
    amounts = {
        name: figures[name] for name in random.choice([*figures], random.integers(1, 4), replace=False)
    }
    frame = pd.DataFrame(labels | chosen | amounts)
    return pd.concat([frame[:-1], frame[:1]], ignore_index=True), [*labels], [*amounts]


@pytest.mark.parametrize(("rows", "tables"), [(5, 50), (40, 15), (5000, 5)])
def test_a_sound_table_keeps_every_total_and_label(rows, tables):
    for seed in range(tables):
        frame, labels, amounts = sound_table(np.random.default_rng([rows, seed]), rows)
        found = clean(read(frame.to_csv(index=False))).dataset.to_pandas()
        assert len(found) == rows, seed
        for name in amounts:
            assert found[name].sum() == pytest.approx(frame[name].sum()), (seed, name)
        for name in labels:
            sizes = [sorted(table[name].value_counts()) for table in (found, frame)]
            assert sizes[0] == sizes[1], (seed, name)


def test_large_refunds_are_kept_and_pointed_out(table, call):
    outcome, _ = call("clean_data", table(amount=[*range(20, 60), -999, -999, -999]))
    assert outcome.facts["total_after"] == 1580 - 2997
    assert "-999 recurs in amount" in outcome.notes[0]


def test_closed_trades_are_not_spending(table):
    bill = table(
        **{
            "收/支": ["支出", "支出", "收入"],
            "金额": [28, 399, 200],
            "交易状态": ["交易成功", "交易关闭", "交易成功"],
        }
    )
    rows = clean(bill).dataset.to_pandas()
    assert dict(zip(rows["收/支"], rows["金额"], strict=True)) == {"支出": 28, "不计收支": 399, "收入": 200}


@pytest.mark.parametrize("sides", [("S", "H"), ("D", "K"), ("Af", "Bij"), ("-", "+")])
def test_unsigned_amounts_are_totalled_for_each_side(table, sides):
    statement = table(Umsatz=[900.0, 100.0, 2400.0], side=[sides[0], *sides])
    result = run_query(statement, Query(measures=[{"function": "sum", "column": "Umsatz"}]))
    assert dict(result.frame.itertuples(index=False)) == {sides[0]: 1000, sides[1]: 2400}


def test_a_sum_of_integers_does_not_wrap_round(table):
    query = Query(measures=[{"function": "sum", "column": "amount"}])
    assert run_query(table(amount=[4 * 10**18] * 3), query).frame.iloc[0, 0] == 1.2e19


def test_lists_count_under_each_item(table):
    tools = table(tools=["Excel; R", "Excel", "R; SQL; Excel", None], units=[1, 2, 4, 8])
    by_tool = run_query(
        tools, Query(groups=[{"column": "tools"}], measures=[{"function": "sum", "column": "units"}])
    )
    assert by_tool.frame.fillna("").to_numpy().tolist() == [["", 8], ["Excel", 7], ["R", 5], ["SQL", 4]]
    with_r = run_query(tools, Query(filters=[{"column": "tools", "op": "==", "value": "r"}]))
    assert with_r.total_rows == 2
    ticked = table(tools=["Excel;R", "Excel", "Excel;SQL", "R;SQL"])  # a form keeps its boxes in one order
    assert run_query(ticked, Query(groups=[{"column": "tools"}])).frame["count"].tolist() == [3, 2, 2]
    places = table(place=["Lyon, France", "Nice, France", "Monaco"])
    assert run_query(places, Query(groups=[{"column": "place"}])).total_rows == 3


def test_what_reading_changed_is_said_beside_answers_and_when_asked(call):
    dataset = read("Sales report\nregion,sales\nN,112\nS,20\nE,33\nTotal,165\n")
    said = call("clean_data", dataset)[0].answer
    assert "Set aside a total row" in said and "Sales report" in said
    assert "Set aside a total row" in data_agent.analyze(dataset, "sales by region").answer


def test_only_what_could_run_is_guarded_and_the_count_is_given(table, call):
    texts = ["+44 20 7946 0000", "+1 (555) 010-2000 ext. 12", "=1+2", "-2+3", "+X1"]
    outcome, workspace = call("export_data", table(note=texts))
    written = pd.read_csv(io.BytesIO(workspace.files[outcome.files[0].id]), dtype=str)["note"].tolist()
    assert written == [*texts[:2], *(f"'{text}" for text in texts[2:])]
    assert outcome.notes[0].startswith("3 cells")


def test_a_pie_of_the_top_few_shows_shares_of_the_whole(table, call):
    sales = table(product=[*"abcde"], revenue=[40.0, 30.0, 15.0, 10.0, 5.0])
    top = {
        "groups": [{"column": "product"}],
        "measures": [{"function": "sum", "column": "revenue"}],
        "limit": 2,
    }
    (pie,) = call("query", sales, query=top, chart={"kind": "pie"})[0].charts
    assert (pie.kind, pie.series[0].x, pie.series[0].y) == ("pie", ["a", "b", "Other"], [40, 30, 30])
    (bars,) = call("query", sales, query=top)[0].charts
    assert "pie" not in kinds_for(bars)


def test_a_note_on_one_measure_is_left_off_answers_about_another():
    dataset = read("region,sales,children\nN,112,None\nS,20,1\nE,33,2\nW,9,2\n")
    notes = {name: data_agent.analyze(dataset, f"average {name}").notes for name in ("sales", "children")}
    assert (notes["sales"], "not as zero" in notes["children"][0]) == ([], True)


def test_sides_stay_apart_within_each_currency(table):
    statement = table(amount=[10.0, 20.0, 5.0], currency=["EUR", "EUR", "USD"], side=["D", "C", "D"])
    result = run_query(statement, Query(measures=[{"function": "sum", "column": "amount"}]))
    assert sorted(result.frame["sum of amount"]) == [5, 10, 20]
    assert table(amount=[10.0, 20.0, 5.0], grade=["D", "C", "D"]).column("amount").unit_column is None


def test_returned_units_are_not_codes(table):
    sales = table(qty=[12, 14, 13, -999, -999], type=["sale"] * 3 + ["return"] * 2)
    assert clean(sales).dataset.to_pandas()["qty"].sum() == 39 - 1998


@pytest.mark.parametrize(
    "periods",
    [
        {"month": ["Jan", "Feb", "Mar"]},
        {"month": ["Nov", "Dec", "Jan"]},
        {"quarter": ["Q2", "Q3", "Q4"]},
        {"year": [2021, 2022, 2023]},
        {"year": [2023, 2024, 2024], "month": ["Dec", "Jan", "Feb"]},
    ],
)
def test_stock_is_not_added_across_periods_that_are_no_dates(table, periods):
    twice = {name: labels * 2 for name, labels in periods.items()}
    assert overall(table(sku=[*"AAABBB"], **twice, stock=[10, 12, 11, 5, 6, 7]), "stock") == 18


def test_the_last_stock_is_that_of_the_latest_period_wherever_it_stands(table):
    assert overall(table(month=["Mar", "Feb", "Jan"], stock=[11, 12, 10]), "stock") == 11
    wide = read("dept,Headcount Jan,Headcount Feb,Headcount Mar\nA,10,12,11\nB,5,6,7\n")
    assert overall(unpivot(wide), "Headcount") == 18


def test_a_few_readings_of_a_meter_are_not_summed(table):
    months = pd.date_range("2024-01-01", periods=6, freq="MS")
    readings = [1000, 1040, 1090, 1120, 1180, 1200, 7000, 7010, 7050, 7055, 7080, 7100]
    assert overall(table(date=[*months] * 2, meter=[*"AAAAAABBBBBB"], kwh=readings), "kwh") == 300


@pytest.mark.parametrize(
    ("key", "name"),
    [("order_id", "shipping"), ("project", "project_budget"), ("country", "country_population")],
)
def test_a_parent_s_figure_counts_once_in_a_short_table(table, key, name):
    lines = table(**{key: [*"AABBBC"], "units": [3, 4, 5, 1, 2, 9], name: [40, 40, 60, 60, 60, 30]})
    assert overall(lines, name) == 130


def test_identical_seats_on_one_order_all_count(table):
    assert overall(table(order_id=[1, 2, 2, 3], route="Rome", fare=[10, 20, 20, 5]), "fare") == 55
    orders = [1, 2, 2, 3, 3, 3, 4, 4, 5]
    assert overall(table(order_id=orders, show="Cats", amount=[10 * n for n in orders]), "amount") == 270
    exported_twice = [1, 2, 3, 4] * 2
    assert overall(table(order_id=exported_twice, amount=[10 * n for n in exported_twice]), "amount") == 100


@pytest.mark.parametrize(
    ("column", "first", "total"),
    [("age", "All ages", 700), ("country", "World", 700), ("ingredient", "All purpose flour", 1700)],
)
def test_a_whole_above_only_some_of_its_parts_is_left_out(table, column, first, total):
    published = table(**{column: [first, "a", "b", "c"]}, units=[1000, 310, 250, 140])
    assert overall(published, "units") == total


def test_an_empty_amount_is_said_to_be_empty():
    dataset = read("region,revenue,amount,remark\nN,,5,\nS,,7,\n")
    assert data_agent.analyze(dataset, "total amount").notes == []
    assert data_agent.analyze(dataset, "show the first 2 rows").notes == [
        "revenue is empty in every row, so it has no figures."
    ]


def test_gaps_and_outliers_open_their_rows(table, call):
    raw = table(weight=[None, *range(20, 40), 900], height=[170, None, *range(160, 180)])
    outcome, _ = call("clean_data", raw)
    rows = [run_query(raw, Query(**finding.rows)).total_rows for finding in outcome.findings]
    assert rows == [2, 1]
