from data_agent.core.results import Table
from data_agent.tables.output import stack_tables


def test_stacked_tables_keep_every_column_and_say_when_one_was_cut():
    north = Table(columns=["day", "sales"], rows=[["Mon", 1]], total_rows=5)
    south = Table(columns=["sales", "share"], rows=[[2, 0.5]], styles={"share": "share"})
    table = stack_tables(["region"], [(["North"], north), (["South"], south)])
    assert table.columns == ["region", "day", "sales", "share"]
    assert table.rows == [["North", "Mon", 1, None], ["South", None, 2, 0.5]]
    assert (table.total_rows, table.styles["share"]) == (6, "share")
