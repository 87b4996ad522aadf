"""A subtotal that names no parts is left out of sums wherever it stands, if the figures prove it."""

import numpy as np
import pandas as pd
import pytest

import data_agent
from data_agent.tables.roles import make_dataset


def sorted_by_size(header, groups, size, months=0, loose=0):
    """The table, and the sum of its records."""
    parts = np.random.default_rng(0).integers(1_000, 90_000, (groups * size + loose, max(months, 1)))
    wholes = parts[: groups * size].reshape(groups, size, -1).sum(axis=1)
    names = [*(f"Item {at}" for at in range(len(parts))), *(f"Bloc {at}" for at in range(groups))]
    table = pd.DataFrame(
        {header: np.repeat(names, parts.shape[1]), "sales": np.vstack([parts, wholes]).ravel()}
    )
    if months:
        table["month"] = np.tile(pd.date_range("1980-01-01", periods=months, freq="MS"), len(names))
    return table.sort_values("sales", ascending=False), parts.sum()


@pytest.mark.parametrize(
    "shape",
    [
        ("product", 3, 3),
        ("area", 2, 4),
        ("state", 4, 12),
        ("country", 1, 3, 4, 9),
        ("product", 1, 2, 12, 5),
        ("state", 4, 12, 120),
        ("state", 4, 12, 400),  # more rows than a sample holds
    ],
)
def test_subtotals_sorted_away_from_their_parts_are_not_added_to_them(shape):
    table, total = sorted_by_size(*shape)
    analysis = data_agent.analyze(table, "total sales")
    assert analysis.table.rows == [[total]] and "Bloc 0" in analysis.answer


def test_a_total_over_such_subtotals_is_left_out_with_them(tmp_path):
    table, total = sorted_by_size("area", 3, 3)
    for name in ("Total", "Mainland"):
        whole = pd.DataFrame({"area": [name], "sales": [total]})
        pd.concat([whole, table]).to_csv(path := tmp_path / f"{name}.csv", index=False)
        assert data_agent.analyze(path, "total sales").table.rows == [[total]]


def test_such_a_subtotal_can_be_asked_for_by_name():
    table, _ = sorted_by_size("area", 3, 3)
    asked = data_agent.analyze(table, "total sales in Bloc 1")
    assert asked.table.rows == [table.loc[table["area"] == "Bloc 1", "sales"].tolist()]


@pytest.mark.parametrize("unit", [1, 100, 1249.99])
def test_records_that_add_up_by_chance_are_no_subtotals(unit):
    random = np.random.default_rng(0)
    for _ in range(60):
        values = random.integers(1, 10 ** random.integers(1, 6), random.integers(4, 25)) * unit
        table = pd.DataFrame({"city": [f"Town {at}" for at in range(len(values))], "sales": values})
        assert not make_dataset(table, "towns").column("city").total_labels


def test_a_line_of_a_statement_is_no_subtotal():
    costs, profit, staff = np.random.default_rng(0).integers(1_000, 90_000, (3, 6))
    lines = {"Costs": costs, "Staff": staff, "Revenue": costs + profit, "Profit": profit}
    table = (
        pd.DataFrame(lines).assign(year=range(2015, 2021)).melt("year", var_name="item", value_name="amount")
    )
    assert not make_dataset(table, "statement").column("item").total_labels
