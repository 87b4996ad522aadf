from dataclasses import replace

import duckdb
import narwhals as nw
import pytest

from data_agent.core.errors import DataAgentError
from data_agent.reading.reshape.join import join
from data_agent.reading.reshape.unpivot import period_columns, unpivot
from data_agent.tables.workspace import Workspace
from data_agent.tools import join_tables, load_dataset
from data_agent.tools.context import ToolContext

ORDERS = "order_id,customer_id,amount\n1,7,10\n2,8,20\n3,7,30\n4,9,40\n5,,50\n"
CUSTOMERS = "customer_id,city,amount\n7,Oslo,100\n8,Lima,200\n6,Rome,300\n,Nowhere,5\n"


@pytest.mark.parametrize(
    ("header", "periods"),
    [
        ("2022,2023", ["2022-01-01", "2023-01-01"]),
        ("Jan 2024,Feb 2024", ["2024-01-01", "2024-02-01"]),
        ("2024年1月,2024年2月", ["2024-01-01", "2024-02-01"]),
        ("2024 Q1,2024 Q2", ["2024-01-01", "2024-04-01"]),
        ("1/22/20,1/23/20", ["2020-01-22", "2020-01-23"]),
        ("Jan,Feb", ["Jan", "Feb"]),
    ],
)
def test_periods_become_rows_and_the_row_total_goes(read, cells, header, periods):
    _, period, value = cells(unpivot(read(f"shop,{header},Total\nA,1,2,3\nB,3,,3\n"))).values()
    assert (period, value) == ([periods[0]] * 2 + [periods[1]] * 2, [1, 3, 2, None])


def test_each_measure_keeps_its_own_column(read, cells):
    found = cells(read("shop,2023 Units,2023 Sales,2024 Units,2024 Sales\nA,1,10,2,20\n", unpivot=True))
    assert found == {
        "shop": ["A", "A"],
        "period": ["2023-01-01", "2024-01-01"],
        "Units": [1, 2],
        "Sales": [10, 20],
    }


def test_month_columns_take_their_year_from_the_row(read, cells):
    found = cells(read("site,Year,Jan,Feb\nA,2023,1,2\nA,2024,3,4\n", unpivot=True))
    assert found["period"] == ["2023-01-01", "2024-01-01", "2023-02-01", "2024-02-01"]


def test_survey_questions_are_not_quarters(read):
    assert period_columns(read("who,Q1,Q2,Q3,Q4,Q5\nA,1,2,3,4,5\n")) == []


@pytest.fixture
def joined(read):
    def joined(left=ORDERS, right=CUSTOMERS, **arguments):
        context = ToolContext(Workspace(), datasets=(read(left, "orders.csv"), read(right, "customers.csv")))
        outcome = join_tables.run(join_tables.Arguments(**arguments), context)
        return outcome, context.workspace.datasets[outcome.dataset]

    return joined


def test_a_join_finds_its_key_and_reports_unmatched_rows(joined, cells):
    outcome, dataset = joined()
    assert cells(dataset)["city"] == ["Oslo", "Lima", "Oslo", None, None]
    assert outcome.facts == {"rows": 5, "unmatched_left": 2, "unmatched_right": 2, "added_rows": 0}
    assert "such as 9" in outcome.notes[0]
    assert (dataset.column("amount").nature, dataset.column("customers amount").nature) == ("flow", "level")


def test_inner_and_full_joins(joined, cells):
    assert cells(joined(how="inner")[1])["order_id"] == [1, 2, 3]
    assert cells(joined(how="full")[1])["customer_id"] == [7, 8, 7, 9, None, 6, None]


def test_a_number_matches_the_same_digits_held_as_text(joined, cells):
    _, dataset = joined(right="id,city\n7,Oslo\nX1,Lima\nX2,Rome\n")
    assert cells(dataset)["city"] == ["Oslo", None, "Oslo", None, None]


def test_a_join_multiplies_rows_only_when_told_to(joined, cells):
    repeated = {"right": CUSTOMERS + "7,Bern,1\n", "left_on": ["customer_id"]}
    with pytest.raises(DataAgentError, match=r"such as 7.*add 2 copies"):
        joined(**repeated)
    assert cells(joined(**repeated, allow_multiply=True)[1])["order_id"] == [1, 1, 2, 3, 3, 4, 5]


def on_duckdb(dataset):
    frame = dataset.frame.with_columns(nw.selectors.categorical().cast(nw.String))
    return replace(dataset, frame=nw.from_native(duckdb.from_arrow(frame.to_arrow())))


@pytest.mark.parametrize("how", ["left", "inner", "full"])
def test_a_join_gives_the_same_rows_on_duckdb(read, how):
    tables = read(ORDERS), read(CUSTOMERS + "7,Bern,1\n")
    eager, lazy = (
        join(*pair, ["customer_id"], [], how, allow_multiply=True)
        .dataset.to_pandas()
        .to_csv(float_format="%g")
        for pair in (tables, map(on_duckdb, tables))
    )
    assert eager == lazy


def test_unpivoting_gives_the_same_rows_on_duckdb(read):
    table = read("site,Year,Jan,Feb\nA,2023,1,\nB,2024,3,4\n")
    assert unpivot(on_duckdb(table)).to_pandas().to_csv() == unpivot(table).to_pandas().to_csv()


def load_step(workspace=None, language="en", **arguments):
    context = ToolContext(workspace or Workspace(), language)
    outcome = load_dataset.run(load_dataset.Arguments(**arguments), context)
    return outcome, context.workspace.datasets[outcome.dataset]


def test_firsts_of_the_month_in_a_header_are_months(read, cells):
    _, periods, _ = cells(unpivot(read("shop,01/01/2024,01/02/2024,01/03/2024\nA,1,2,3\nB,4,5,6\n"))).values()
    assert sorted(set(periods)) == ["2024-01-01", "2024-02-01", "2024-03-01"]


def test_the_load_step_says_doubts_strays_and_rows_set_aside():
    rows = "Takings\nday,amount\n01/02/2024,1\n03/04/2023,2\n05/06/2024,4\n05/01/2024,tbc\n"
    outcome, _ = load_step(rows=rows)
    assert outcome.table.rows[1] == ["amount", "number", "measure", 1, 3]
    assert ["two ways" in outcome.notes[0], "“tbc”" in outcome.notes[-1]] == [True, True]
    assert [table.rows for table in outcome.details] == [[[1, "title", "Takings"]], [["amount", "tbc", 1]]]


def test_a_sample_says_that_it_is_one_even_with_overrides():
    outcome, dataset = load_step(language="zh", sample="sales", roles={"quantity": "category"})
    assert "示例数据" in outcome.notes[0]
    assert dataset.column("quantity").role == "category"


def test_repeating_the_load_step_gives_the_same_table(read):
    workspace = Workspace({"orders": read(ORDERS)})
    first, second = (load_step(workspace, types={"amount": "text"})[1] for _ in range(2))
    assert first is second
    assert first.column("amount").type == "text"


def test_a_table_name_is_never_opened_as_a_path(read, tmp_path):
    (tmp_path / "other.csv").write_text(ORDERS)
    with pytest.raises(DataAgentError, match="Choose from: orders"):
        load_step(Workspace({"orders": read(ORDERS)}), table=str(tmp_path / "other.csv"))
