import duckdb
import narwhals as nw
import pandas as pd
import pytest

from data_agent.tables import profile as profiling
from data_agent.tables.dataset import ROW
from data_agent.tables.profile import labels, profile, sample
from data_agent.tables.roles import make_dataset


@pytest.fixture(params=["pandas", "duckdb"])
def dataset(request):
    rows = pd.DataFrame({"id": [1, 2, 3, 4], "city": ["b", "a", None, "b"], "revenue": [1.5, None, 1.5, 3]})
    lazy = request.param == "duckdb"
    return make_dataset(nw.from_native(duckdb.connect().from_df(rows)) if lazy else rows, "t")


def test_gaps_are_counted_apart_from_values(dataset):
    revenue = profile(dataset)["revenue"]
    assert (revenue.missing, revenue.distinct, revenue.min, revenue.max, revenue.mean) == (1, 2, 1.5, 3, 2)
    assert list(labels(dataset, "city").items()) == [("b", 2), ("a", 1)]
    assert dataset.to_pandas()["id"].tolist() == [1, 2, 3, 4]


def test_a_large_table_says_which_counts_are_bounds(dataset, monkeypatch):
    monkeypatch.setattr(profiling, "EXACT_ROWS", 3)
    found = {name: (facts.distinct, facts.distinct_is_exact) for name, facts in profile(dataset).items()}
    assert found == {"id": (4, True), "city": (2, True), "revenue": (2, False)}


def test_every_engine_draws_the_same_sample():
    eager = make_dataset(pd.DataFrame({"weekday": [n % 7 for n in range(70_000)]}), "t")
    lazy = make_dataset(nw.from_native(duckdb.connect().from_df(eager.frame.to_native())), "t")
    assert sample(eager)[ROW].tolist() == sample(lazy)[ROW].tolist()
    assert sample(eager)["weekday"].value_counts().between(1300, 1550).all()
