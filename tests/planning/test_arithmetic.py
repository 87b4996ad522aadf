"""Arithmetic in words means the same in a question as in a new column."""

import pytest

from data_agent.core.chart import ChartStyle
from data_agent.planning.builtin import plan_request
from data_agent.planning.context import PlanningContext
from data_agent.planning.lift import lift
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Formula, Measure, Query
from data_agent.tables.workspace import Workspace
from tests.planning.asking import answer, ask, cells, table

LINES = table(
    "lines",
    "revenue,cost,quantity,unit_price,discount,margin %",
    (120.0, 20.0, 4, 30.5, 0.1, 12.5),
    (60.0, 40.0, 2, 10.5, 0.2, 40.5),
)


def as_new_column(formula):
    context = PlanningContext(Workspace(sources={LINES.name: LINES}))
    derive = plan_request(f"add a column z = {formula}", context).steps[-1].args["derive"]
    return run_query(LINES, Query(derive=derive, measures=[Measure(function="mean", column="z")])).frame


@pytest.mark.parametrize(
    ("formula", "mean"),
    [
        ("revenue / quantity * 100", 3000),
        ("revenue / quantity / cost", (1.5 + 0.75) / 2),
        ("revenue / (quantity * cost)", (1.5 + 0.75) / 2),
        ("revenue - cost - unit_price", 39.5),
        ("revenue - cost + unit_price", 80.5),
        ("revenue - (cost - unit_price)", 80.5),
        ("revenue - 10% * cost", 87),
        ("unit_price minus 10%", 20.5 * 0.9),
        ("unit_price minus discount", (30.5 * 0.9 + 10.5 * 0.8) / 2),
        ("unit_price - discount", 20.35),
        ("discount plus 5%", 0.2),
        ("margin % plus 5%", 31.5),
    ],
)
def test_both_give_the_same_figure(formula, mean):
    assert cells(answer(LINES, f"average {formula}"), -1) == [pytest.approx(mean)]
    assert cells(as_new_column(formula), -1) == [pytest.approx(mean)]


def test_a_rate_times_an_amount_is_an_amount():
    assert cells(as_new_column("discount * revenue minus 10%"), -1) == [pytest.approx(10.8)]


def test_a_name_keeps_the_brackets_that_matter():
    query = ask(LINES, "average revenue / (quantity * cost)").query
    assert query.derive[-1].name == "revenue / (quantity * cost)"


def test_a_formula_that_two_others_use_is_recalled_in_both():
    measures = [Measure(function="sum", column=name, name=name[0]) for name in ("revenue", "cost")]
    steps = {"gain": "`r` - `c`", "half": "`gain` / 2", "both": "`gain` + `half`"}
    query = Query(measures=measures, formulas=[Formula(name=n, expression=e) for n, e in steps.items()])
    (amount,) = lift(query, ChartStyle()).amounts
    assert amount.formula.expression == "(`r` - `c`) + ((`r` - `c`) / 2)"
