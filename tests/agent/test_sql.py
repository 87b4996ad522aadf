import time

import pandas as pd
import pytest

from data_agent import Conversation
from data_agent.core.plan import Plan, Step
from data_agent.core.settings import load_settings
from data_agent.tables.sql import sandbox

BY_REGION = "SELECT region, sum(revenue) AS total FROM orders GROUP BY 1 ORDER BY 1"
TOTALS = [["North", 1000], ["South", 2500], ["West", 4000]]


@pytest.fixture
def ask(orders_csv):
    return lambda sql, **settings: Conversation(orders_csv, settings=load_settings(**settings)).ask(sql)


@pytest.mark.parametrize("engine", ["pandas", "duckdb"])
def test_a_select_sees_the_cleaned_table_in_file_order(orders, tmp_path, engine):
    orders.loc[0, "region"] = "north"
    pd.concat([orders, orders.tail(1)]).to_csv(tmp_path / "orders.csv", index=False)
    chat = Conversation(tmp_path / "orders.csv", engine=engine)
    assert chat.sources["orders"].engine == engine
    assert chat.ask(BY_REGION).table.rows == TOTALS
    first = chat.ask("select * from orders limit 1").table
    assert first.columns == list(orders)
    assert first.rows[0][:4] == ["CANARYID-000", "2024-01-01", "North", 100]


def test_tables_join_and_earlier_cleaning_holds(orders_csv, tmp_path):
    (tmp_path / "区域 目标.csv").write_text("region,target\nNorth,500\nSouth,5000\nWest,1\n", "utf-8")
    chat = Conversation([orders_csv, tmp_path / "区域 目标.csv"])
    assert chat.ask("rename revenue to sales").status == "answered"
    joined = 'orders JOIN "区域 目标" USING (region)'
    sql = f"SELECT sum(sales) / min(target) AS reached FROM {joined} WHERE target = 500"
    analysis = chat.ask(f"运行 SQL：{sql}")
    assert analysis.text == "reached：2"
    assert sql in analysis.understood_as


def test_each_branch_sees_only_its_own_rows(orders_csv):
    count = Step(id="q", tool="sql", args={"sql": "SELECT sum(revenue) FROM orders"}, needs=["load"])
    plan = Plan(steps=[Step(id="load", tool="load_dataset"), count.model_copy(update={"for_each": "region"})])
    assert sorted(Conversation(orders_csv).run(plan).table.rows) == TOTALS


def test_values_come_back_exact_and_as_strict_json(ask):
    table = ask("SELECT sum(9007199254740993) AS a, 'nan'::DOUBLE AS a, 1.5, INTERVAL 2 DAY, [1, 2]").table
    assert table.rows == [[9007199254740993, None, 1.5, "2 days", "[1, 2]"]]
    assert table.columns[:2] == ["a", "a_2"]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT 1 FROM orders; DROP TABLE orders", "exactly one SELECT"),
        ("DELETE FROM orders", "exactly one SELECT"),
        ("WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone", "exactly one SELECT"),
        ("sql: SET threads = 9", "exactly one SELECT"),
        ("SELECT * FROM query('SELECT 1')", "query() is not available"),
        ("SELECT * FROM enable_logging()", "enable_logging() is not available"),
        ("SELECT * FROM order_lines", "Choose from: orders"),
        ("SELECT * FROM orders WHERE", "not valid"),
        ("SELECT revnue FROM orders", '"revenue"'),
        ("SELECT region::INT FROM orders", "'North'"),
    ],
)
def test_what_cannot_run_says_why(ask, sql, cause):
    analysis = ask(sql)
    assert analysis.status == "failed"
    assert cause in analysis.answer


def test_the_engine_itself_refuses_files(ask, orders_csv, monkeypatch):
    assert "not available" in ask(f"SELECT * FROM read_csv('{orders_csv}')").answer
    assert "disabled by configuration" in ask(f"SELECT * FROM orders, '{orders_csv}'").answer
    monkeypatch.setattr(sandbox, "tables_read", lambda sql: [])
    with pytest.raises(sandbox.DataAgentError, match="disabled by configuration"):
        sandbox.run_select(f"SELECT * FROM read_text('{orders_csv}')", {}, load_settings(), quote_values=True)


def test_rows_past_the_limit_are_counted_and_left_out(ask):
    analysis = ask("SELECT order_id FROM orders ORDER BY 1 DESC", sql_rows=2)
    assert analysis.table.rows == [["CANARYID-029"], ["CANARYID-028"]]
    assert analysis.table.total_rows == 30
    assert "first 2 of 30" in analysis.answer


def test_a_slow_query_is_ended(ask):
    started = time.monotonic()
    assert (
        "stopped after 0.5 s"
        in ask("SELECT sum(hash(range)) FROM range(10000000000000)", sql_seconds=0.5).answer
    )
    assert time.monotonic() - started < 5


@pytest.mark.parametrize(
    "sql", ["SELECT len(list(range)) FROM range(100000000)", "SELECT repeat('x', 2000000000)"]
)
def test_memory_is_bounded(ask, sql):
    assert "DATA_AGENT_SQL_MEMORY_MB" in ask(sql, sql_memory_mb=50).answer


def test_typed_sql_never_goes_to_the_model(provider, orders_csv):
    assert Conversation(orders_csv, settings=provider.settings("unused")).ask(BY_REGION).table.rows == TOTALS
    assert provider.requests == []


@pytest.mark.parametrize("privacy", ["schema", "aggregates", "rows"])
def test_sql_shows_a_model_cells_only_at_the_rows_level(provider, orders_csv, privacy):
    """Reversed values are ones that no search for known values would catch."""
    pieces = "SELECT reverse(order_id) AS a, revenue * 7 + 77 AS b, reverse(comment) AS c FROM orders LIMIT 1"
    failing = "SELECT reverse(order_id)::INT FROM orders OFFSET 1"
    condition = {"step": "s1", "fact": "value", "op": "==", "value": "x"}
    script = [
        [("sql", {"sql": pieces}), ("sql", {"sql": failing})],
        [("calculator", {"expression": "1 + 1", "when": condition})],
        "It is {{s1.1.a}}.",
    ]
    chat = Conversation(orders_csv, settings=provider.settings(*script, privacy=privacy))
    analysis = chat.ask("spell the first id backwards")
    assert "000-DIYRANAC" in analysis.answer
    assert "failed on the data" in provider.received
    chat.ask("and what else is odd there")
    for canary in ("DIYRANAC", "txetyranac", "777"):
        assert (canary in provider.received) == (privacy == "rows")
