import pytest

from data_agent.core.errors import DataAgentError
from data_agent.tables.formulas.expression import calculate, expression_columns, renamed, spelt_out
from data_agent.tables.output import plain
from data_agent.tables.query.spec import Formula
from data_agent.tables.query.subset import with_formulas


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("15 × 23 + 67", 412),
        ("0.1 + 0.2", 0.3),
        ("123456789 * 987654321", 121932631112635269),
        ("-2^2", -4),
        ("round(2.675, 2)", 2.68),
        ("-7 % 3", 2),
        ("max(1, sqrt(16), 3) > 3.5", True),
    ],
)
def test_arithmetic_is_exact(text, want):
    assert calculate(text) == want


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9",
        "1/0",
        "1e999",
        "sqrt(-1)",
        "log(0)",
        "open('x')",
        "(1).real",
        "[1] * 9",
        "'a' * 9",
        "1 # 2",
        "1+" * 2000,
        "",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(DataAgentError):
        calculate(text)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("`unit price` / units", [1.25, None, None]),
        ("min(`unit price`, 3)", [2.5, 3, None]),
        ("round(`unit price`)", [3, 4, None]),
        ("if_else(shop = 'a', units, -1)", [2, -1, 1]),
        ("`unit price` != 4", [True, False, True]),
        ("days_between('2024-02-28', day)", [0, 2, 367]),
        ("coalesce(`unit price`, 0) + length(shop)", [3.5, 5, 1]),
    ],
)
def test_formulas_on_columns(table, text, want):
    days = ["2024-02-28", "2024-03-01", "2025-03-01"]
    data = table(**{"unit price": [2.5, 4.0, None]}, units=[2, 0, 1], shop=["a", "b", "a"], day=days)
    derived = with_formulas(data, [Formula(name="x", expression=text)]).to_pandas()["x"]
    assert [plain(value) for value in derived] == want


def test_functions_are_not_columns():
    assert expression_columns("round(`unit price` * units) - 折扣") == ["unit price", "units", "折扣"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`a` / b", "`b` / `a`"),
        ("abs(abs) * 100 + `100`", "abs(`size`) * 100 + `hundred`"),
        ("a == 'a' or `or`", "`b` == 'a' or `either`"),
    ],
)
def test_only_names_are_renamed(text, expected):
    assert renamed(text, {"a": "b", "b": "a", "abs": "size", "100": "hundred", "or": "either"}) == expected


def test_what_a_name_stands_for_is_not_spelt_out_again():
    assert spelt_out("`a` + `b` + `c`", {"a": "(`b` * 2)", "b": "1"}) == "(`b` * 2) + 1 + `c`"
