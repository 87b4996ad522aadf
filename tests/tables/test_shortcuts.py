"""Each in-memory shortcut gives what the portable form does."""

import gc
import weakref

import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from data_agent.cleaning.clean import clean
from data_agent.reading import memory
from data_agent.reading.load import load
from data_agent.tables.backends.frames import evaluated
from data_agent.tables.backends.sampling import in_sample, random_rows, sample_frame
from data_agent.tables.backends.threads import plain_algebra
from data_agent.tables.dataset import ROW, collect
from data_agent.tables.formulas.expression import compile_expression
from data_agent.tables.output import plain
from data_agent.tables.profile import profile, quartiles
from data_agent.tables.query.conditions import passes
from data_agent.tables.query.evaluate import aggregate
from data_agent.tables.query.execution import aggregation
from data_agent.tables.query.execution.aggregation import grouped
from data_agent.tables.query.execution.arrays import passing
from data_agent.tables.query.execution.ordering import in_order
from data_agent.tables.query.execution.tallies import tallied
from data_agent.tables.query.spec import Condition, Formula, Group, Measure, Query, Sort
from data_agent.tables.query.subset import bounded_rows, with_formulas
from data_agent.tables.roles import make_dataset

ROWS = 30_000  # enough for threads


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    days = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(90, size=ROWS), "D"))
    shops = pd.Categorical.from_codes(random.integers(-1, 3, ROWS), ["west", "east", "north", "unused"])
    items = pd.Categorical.from_codes(random.integers(-1, 127, ROWS), [f"item {n:03}" for n in range(127)])
    amounts = pd.Series(random.normal(50, 9, ROWS)).mask(random.random(ROWS) < 0.1)
    gaps = random.random(ROWS) < 0.01
    return pd.DataFrame({"date": days.mask(gaps), "shop": shops, "item": items, "amount": amounts})


def test_grouping_by_codes_matches_pandas_with_gaps_in_every_key(frame):
    groups = [Group(column="shop"), Group(column="date", grain="month"), Group(column="item")]
    found = aggregate(make_dataset(frame, "t"), groups, [Measure(column="amount"), Measure()])
    keys = [frame["shop"].astype("str"), frame["date"].dt.to_period("M").dt.start_time, frame["item"]]
    expected = frame.groupby(keys, dropna=False, observed=True)["amount"].agg(["count", "size"]).reset_index()
    assert (
        found.astype(str).fillna("").to_numpy().tolist()
        == expected.astype(str).fillna("").to_numpy().tolist()
    )


@pytest.mark.parametrize("profiled", [False, True])
def test_quartiles_match_pandas(frame, profiled):
    dataset = make_dataset(frame, "t")
    if profiled:
        profile(dataset)
    expected = frame["amount"].quantile([0.25, 0.5, 0.75]).tolist()
    assert list(quartiles(dataset, ["amount"])["amount"]) == pytest.approx(expected, rel=1e-12)


def test_samples_hold_the_rows_that_other_engines_draw(frame):
    dataset = make_dataset(frame, "t")
    assert (
        sample_frame(dataset.frame, ROWS)[ROW].tolist()
        == dataset.frame.filter(in_sample(ROWS))[ROW].to_list()
    )
    drawn = random_rows(dataset.frame, 500, seed=3).sort(ROW).select(nw.col("amount")).to_native()
    pd.testing.assert_frame_equal(
        bounded_rows(dataset, ["amount"], 500, seed=3), drawn.reset_index(drop=True)
    )


def test_reading_frees_tables_that_were_dropped(frame, monkeypatch):
    monkeypatch.setattr(memory, "_CELLS_BETWEEN_COLLECTIONS", 100)
    gc.disable()
    try:
        dropped = weakref.ref(clean(load(frame.head(100))).original)
        assert dropped() is not None
        load(frame.head(100))
        assert dropped() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("unit", ["s", "us"])
@pytest.mark.parametrize("function", ["days_between", "hours_between"])
def test_times_between_agree_with_the_calendar_form(function, unit):
    times = ["1969-12-31 23:59:59.5", "0001-01-01", "2024-02-29 00:00:01", None, "9999-12-31 23:59:59"]
    times = np.array(times, "datetime64[us]").astype(f"datetime64[{unit}]")
    frame = nw.from_native(pd.DataFrame({"a": times, "b": np.roll(times, 1)}))
    for text in (f"{function}(a, b)", f"{function}('2024-01-01', b)"):
        slow, quick = (compile_expression(text, frame.schema, has_epoch=flag) for flag in (False, True))
        np.testing.assert_array_equal(frame.select(v=quick)["v"], frame.select(v=slow)["v"])


def test_the_last_to_leave_gives_numpy_its_threads_back():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    with threadpool_limits(2, "blas"):
        before = counts()
        with plain_algebra:
            with plain_algebra:
                pass
            assert counts() <= {1}
        assert counts() == before


def test_many_amounts_total_to_the_cent():
    cents = np.random.default_rng(0).integers(10**10, size=200_000)
    dataset = make_dataset(pd.DataFrame({"shop": ["Rome", "Lima"] * 100_000, "amount": cents / 100}), "t")
    cells = tallied(dataset, [Group(column="shop")], [Measure(function="sum", column="amount")], []).cells
    assert cells["sum of amount"].tolist() == [int(cents[1::2].sum()) / 100, int(cents[::2].sum()) / 100]


def test_a_formula_that_replaces_a_column_shares_no_scan_of_it():
    dataset = make_dataset(pd.DataFrame({"price": [1.5, 2.5, 4.5]}), "t")
    asked = [], [Measure(function="sum", column="price")], [Condition(column="price", op=">", value=2)]
    assert tallied(dataset, *asked).cells.iloc[0, 0] == 7
    for name, total in (("double", 7), ("price", 17)):
        wider = with_formulas(dataset, [Formula(name=name, expression="price * 2")])
        assert tallied(wider, *asked).cells.iloc[0, 0] == total


@pytest.mark.parametrize("seed", range(6))
def test_tallies_agree_with_the_general_path(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(1, 60))
    frame = pd.DataFrame(
        {
            "day": rng.choice(pd.date_range("2024-01-01", periods=90), rows),
            "shop": rng.choice(["Rome", "Lima", "Oslo"], rows),
            "paid": pd.array(rng.random(rows) < 0.5, "boolean"),
            "units": pd.array(rng.integers(-3, 9, rows), "Int64"),
            "price": rng.normal(1e6, 1, rows),
        }
    )
    dataset = make_dataset(frame.mask(rng.random(frame.shape) < 0.15), "table")
    wheres = [[], [Condition(column="shop", value="Lima")]]
    measures = [Measure(name="rows")] + [
        Measure(function=function, column=column, where=where, name=f"{function} {column} {len(where)}")
        for function in ("count", "distinct", "sum", "mean", "var")
        for column in ("units", "price", "paid")
        for where in wheres
    ]
    for groups in ([], [Group(column="shop"), Group(column="paid")], [Group(column="day", grain="month")]):
        for filters in (
            [],
            [Condition(column="units", op=">", value=2)],
            [Condition(column="units", value=99)],
        ):
            order = [Sort(column=group.label) for group in groups]
            slow = collect(in_order(grouped(dataset, groups, measures, filters), order))
            tallies = tallied(dataset, groups, measures, filters)
            quick = tallies.cells
            assert list(quick) == aggregation.result_columns(groups, measures)
            assert tallies.rows == slow[aggregation.ROWS].sum()
            assert tallies.gaps == [sum(slow.get(aggregation.gaps_column(m), [])) for m in measures]
            assert plain(quick.to_numpy(object).ravel().tolist()) == pytest.approx(
                plain(slow[quick.columns].to_numpy(object).ravel().tolist())
            )


@pytest.mark.parametrize("negate", [False, True])
@pytest.mark.parametrize("buyers", [["b", "a", None, "b", None, "c", "c"], [2, 1, None, 2, None, 3, 3]])
def test_rows_of_the_groups_kept_are_those_that_the_expression_keeps(buyers, negate):
    dataset = make_dataset(pd.DataFrame({"buyer": pd.array(buyers)}), "t")
    often = Condition(column=Measure().label, op=">", value=1)
    among = Query(groups=[Group(column="buyer")], measures=[Measure()], having=[often])
    again = [Condition(column="buyer", op="in", among=among, negate=negate)]
    expected = [flag != negate for flag in (True, False, False, True, False, True, True)]
    assert passing(dataset, again).tolist() == expected
    assert evaluated(dataset.frame, passes(dataset, again)).tolist() == expected
