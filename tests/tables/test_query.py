import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_agent.core.errors import DataAgentError
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.spec import Query
from data_agent.tables.wording.answer import answer_for
from data_agent.tables.wording.render import describe_query

TOTAL = {"function": "sum", "column": "revenue"}
BY_REGION = {"groups": [{"column": "region"}], "measures": [TOTAL]}
BY_MONTH = {"groups": [{"column": "day", "grain": "month"}], "measures": [TOTAL]}
HIGHEST = {"sort": [{"column": "sum of revenue", "descending": True}]}


def rows(dataset, **query):
    result = run_query(dataset, Query(**query))
    for language in ("en", "zh"):
        assert answer_for(result, language) and describe_query(dataset, result.query, language)
    return result.to_table("en").rows


@pytest.fixture
def sales(table):
    return table(
        day=["2024-01-05", "2024-01-20", "2024-02-03", "2024-02-04", "2024-03-09", "2024-03-31"],
        region=["North", "South", "North", None, "South", "West"],
        shop=["a", "a", "b", "b", "c", "a"],
        revenue=[10.0, 20.0, 30.0, 5.0, 20.0, None],
    )


def test_groups_add_up_to_the_total_and_an_empty_group_has_none(sales):
    assert rows(sales, **BY_REGION) == [["North", 40], ["South", 40], ["(missing)", 5], ["West", None]]
    result = run_query(sales, Query(measures=[TOTAL]))
    assert answer_for(result, "en") == "Total revenue: 85."
    assert [note.render("en") for note in result.notes] == ["1 row has no revenue and is left out of it."]


def test_not_x_keeps_missing_values(sales):
    assert rows(sales, measures=[TOTAL], filters=[{"column": "region", "op": "!=", "value": "north"}]) == [
        [45]
    ]


def test_the_highest_comes_with_its_ties_and_missing_is_not_ranked(sales):
    assert rows(sales, **BY_REGION, **HIGHEST, limit=1, ties=True) == [["North", 40], ["South", 40]]
    assert rows(sales, **BY_REGION, sort=[{"column": "sum of revenue"}], limit=1) == [["North", 40]]


def test_top_per_group(sales):
    groups = [{"column": "shop"}, {"column": "region"}]
    got = rows(sales, groups=groups, measures=[TOTAL], **HIGHEST, limit=1, per=["shop"])
    assert got == [["a", "South", 20], ["b", "North", 30], ["c", "South", 20]]


def test_above_average_and_either(sales):
    above = {"column": "revenue", "op": ">", "against": {"function": "mean"}}
    assert rows(sales, filters=[above], select=["revenue"]) == [[20], [30], [20]]
    either = {"any_of": [[{"column": "shop", "value": "c"}], [{"column": "region", "op": "missing"}]]}
    assert rows(sales, filters=[either], measures=[{}]) == [[2]]


def test_distinct_ignores_gaps_and_conditional_measures_take_their_own_rows(sales):
    in_b = [{"column": "shop", "value": "b"}]
    distinct = {"function": "distinct", "column": "region"}
    measures = [distinct, {**distinct, "where": in_b, "name": "b"}, {"where": in_b}, {**TOTAL, "where": in_b}]
    assert rows(sales, measures=measures) == [[3, 1, 2, 35]]
    assert rows(sales, select=["shop"], distinct=True) == [["a"], ["b"], ["c"]]


def test_conditions_on_groups_then_a_count(sales):
    having = [{"column": "count", "op": ">", "value": 1}]
    assert rows(sales, groups=[{"column": "shop"}], having=having, summarize=[{}]) == [[2]]


def test_shares_running_totals_and_pivot(sales):
    windows = [{"kind": kind, "of": "sum of revenue"} for kind in ("share", "running_total")]
    assert rows(sales, **BY_MONTH, windows=windows)[1] == ["2024-02-01", 35, 35 / 85, 65]
    groups = [{"column": "shop"}, {"column": "day", "part": "month"}]
    pivot = run_query(sales, Query(groups=groups, measures=[TOTAL], pivot="day")).to_table("en")
    assert (pivot.columns, pivot.rows[1]) == (["shop", "Jan", "Feb", "Mar"], ["b", None, 35, None])


def test_weeks_start_on_monday_and_ranges_are_labelled(sales):
    assert rows(sales, groups=[{"column": "day", "grain": "week"}])[2] == ["2024-01-29", 2]
    got = rows(sales, groups=[{"column": "revenue", "edges": [10, 25]}])
    assert got == [["<10", 1], ["10 – <25", 3], ["≥25", 1], ["(missing)", 1]]
    assert rows(sales, groups=[{"column": "revenue", "width": 20}])[0] == ["0 – <20", 2]


def test_ranges_of_years_have_no_thousands_separator(table):
    data = table(year_built=[1995, 2004, 2012], revenue=[1995.0, 2004.0, 2012.0])
    assert rows(data, groups=[{"column": "year_built", "edges": [2000]}]) == [["<2000", 1], ["≥2000", 2]]
    assert rows(data, groups=[{"column": "year_built", "width": 10}])[0] == ["1990 – 1999", 1]
    assert rows(data, groups=[{"column": "revenue", "edges": [2000]}])[0] == ["<2,000", 1]


def test_a_written_day_is_the_whole_day(table):
    data = table(day=["2024-03-01 09:00", "2024-03-02 23:59", "2024-03-03 00:00"], revenue=[1.0, 2.0, 4.0])
    until = {"column": "day", "op": "<=", "value": "2024-03-02"}
    assert rows(data, measures=[TOTAL], filters=[until]) == [[3]]


@pytest.fixture
def daily(table):
    days = pd.date_range("2023-01-01", "2024-03-10")
    return table(day=days, revenue=[1.0 if day.year == 2023 else 2.0 for day in days])


def test_a_partial_period_is_compared_with_the_same_span(daily):
    compare = {"column": "day", "current": {"unit": "month", "anchor": "this"}, "previous": "year_before"}
    assert rows(daily, measures=[TOTAL], compare=compare) == [[10, 20, 10, 1]]


def test_growth_looks_outside_the_filter_and_allows_for_a_partial_month(daily):
    this_year = {"column": "day", "op": "during", "period": {"unit": "year", "anchor": "this"}}
    growth = {"kind": "growth", "of": "sum of revenue", "year_on_year": True}
    got = rows(daily, **BY_MONTH, filters=[this_year], windows=[growth])
    assert got == [["2024-01-01", 62, 1], ["2024-02-01", 58, 30 / 28], ["2024-03-01", 20, 1]]


def test_currencies_are_never_pooled(table):
    pay = table(salary=[10.0, 20.0, 900.0, 700.0], currency=["USD", "USD", "JPY", "JPY"])
    assert rows(pay, measures=[{"function": "mean", "column": "salary"}]) == [["JPY", 800], ["USD", 15]]


def test_balances_close_and_counters_are_differenced(table):
    days = ["2024-01-01", "2024-01-01", "2024-01-02", "2024-01-02", "2024-01-03", "2024-01-03"]
    data = table(
        {"stock": "balance", "served": "counter", "site": "category"},
        day=days, site=["a", "b"] * 3, stock=[5, 1, 6, 2, 7, 3], served=[10, 100, 15, 120, 2, 130],
    )  # fmt: skip
    measures = [{"function": "last", "column": "stock"}, {"function": "increase", "column": "served"}]
    assert rows(data, measures=measures) == [[10, 5 + 2 + 30]]
    assert rows(data, groups=[{"column": "site"}], measures=measures) == [["a", 7, 7], ["b", 3, 30]]


def test_a_seeded_sample_is_the_same_on_every_engine(table):
    data = table(revenue=[float(n) for n in range(100)])
    assert rows(data, sample=3, seed=1) == [[2], [6], [22]]
    assert rows(data, sample=3, seed=2) != rows(data, sample=3, seed=1)


def test_yes_or_no(sales):
    assert rows(sales, filters=[{"column": "revenue", "op": ">", "value": 30}], exists=True) == [[False]]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"measures": [{"function": "sum", "column": "revnue"}]}, 'No column "revnue"'),
        ({"measures": [{"function": "mean", "column": "region"}]}, "does not hold numbers"),
        ({"filters": [{"column": "revenue", "op": ">", "value": "many"}]}, "is not one"),
        ({"filters": [{"column": "day", "op": ">", "value": "soon"}]}, "is not a date"),
        ({**BY_REGION, "sort": [{"column": "profit"}]}, 'No column "profit"'),
    ],
)
def test_a_bad_query_names_its_cause(sales, query, cause):
    with pytest.raises(DataAgentError, match=cause):
        run_query(sales, Query(**query))


ORACLE = {"sum": "sum", "mean": "mean", "median": "median", "min": "min", "max": "max", "std": "std",
          "count": "count", "distinct": "nunique"}  # fmt: skip
RECORD = st.tuples(st.sampled_from(["a", "b", None]), st.sampled_from([None, -1.5, 0.0, 2.0, 7.25]))


@given(
    st.lists(RECORD, max_size=12),
    st.sampled_from(list(ORACLE)),
    st.sampled_from([">", "<=", "!="]),
    st.booleans(),
)
def test_a_query_agrees_with_plain_pandas(table, records, function, op, negate):
    frame = pd.DataFrame([("a", 2.0), *records], columns=["shop", "revenue"])
    data = table({"shop": "category", "revenue": "flow"}, **frame)
    keep = {">": frame.revenue > 0, "<=": frame.revenue <= 0, "!=": frame.revenue != 0}[op]
    groups = frame[keep != negate].fillna({"shop": "(missing)"}).groupby("shop").revenue
    want = groups.sum(min_count=1) if function == "sum" else groups.agg(ORACLE[function])
    got = rows(
        data,
        filters=[{"column": "revenue", "op": op, "value": 0, "negate": negate}],
        groups=[{"column": "shop"}],
        measures=[{"function": function, "column": "revenue"}],
    )
    assert dict(got) == {key: None if pd.isna(value) else pytest.approx(value) for key, value in want.items()}


def test_no_rows_have_no_distinct_values(table):
    shops = table(shop=["a", "b"], revenue=[1.5, 2.5])
    nothing = [{"column": "revenue", "op": ">", "value": 9}]
    assert rows(shops, measures=[{"function": "distinct", "column": "shop"}], filters=nothing) == [[0]]


def test_the_calendars_last_day_can_be_compared_with(table):
    days = table(day=["2024-01-01", "2024-02-01"], revenue=[1.5, 2.5])
    assert rows(days, measures=[{}], filters=[{"column": "day", "op": "<=", "value": "9999-12-31"}]) == [[2]]


@pytest.mark.parametrize(
    ("column", "limit", "said"),
    [
        ("region", 3, "Top 3 regions by"),
        ("region", 1, "region with"),
        ("sold to", 3, "Top 3 “sold to” values by"),
    ],
)
def test_several_of_a_thing_are_in_the_plural(table, column, limit, said):
    dataset = table(**{column: ["a", "b"], "revenue": [1.5, 2.5]})
    query = Query(groups=[{"column": column}], measures=[TOTAL], limit=limit, **HIGHEST)
    assert describe_query(dataset, query, "en").startswith(said)


def test_a_period_is_named_once_with_its_dates(sales):
    year = {"column": "day", "op": "during", "period": {"start": "2024", "end": "2024"}}
    said = describe_query(sales, Query(measures=[TOTAL], filters=[year]), "en")
    assert said == "Total revenue, where day is in 2024 (1 Jan 2024 to 31 Dec 2024)"


def test_a_currency_with_none_of_the_amount_does_not_split_its_total(table):
    pay = table(salary=[10.0, 20.0, None, None], currency=["USD", "USD", "JPY", "JPY"])
    assert rows(pay, measures=[{"function": "mean", "column": "salary"}]) == [[15]]
