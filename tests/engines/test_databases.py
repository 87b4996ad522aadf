import logging
import sqlite3
import traceback
from contextlib import closing
from urllib.parse import urlsplit

import pandas as pd
import psycopg
import pymysql
import pytest

import data_agent
from data_agent import DataAgentError
from data_agent.agent.notebook import export_notebook
from data_agent.agent.recipes import make_recipe
from data_agent.cleaning.clean import clean
from data_agent.core.settings import load_settings
from data_agent.reading.engines import database
from data_agent.reading.engines.connection import Database
from data_agent.reading.engines.database import DatabaseTable, list_tables
from tests.agent.stopping import run_abandoned, until

PASSWORD = "s3cret"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 - i FROM n) SELECT count(*) FROM n"
SHOP = """
CREATE TABLE orders (order_id INTEGER PRIMARY KEY, day DATE, region TEXT, revenue NUMERIC(9, 2), zip TEXT);
INSERT INTO orders VALUES
    (3, '2024-02-01', NULL, NULL, '02134'), (1, '2024-01-05', 'North', 10.10, '00501'),
    (2, '2024-01-06', 'South', 20, '10001'), (4, '2024-02-02', 'North', 5.25, NULL);
CREATE VIEW "North ""only"" 100%" AS SELECT * FROM orders WHERE region = 'North';
"""


def run_on_postgres(url, script):
    with psycopg.connect(url.replace("#", "%23")) as connection:
        connection.execute(script)


@pytest.fixture(scope="module")
def postgres_shop(postgres):
    run_on_postgres(
        postgres, SHOP + "CREATE SEQUENCE ids; CREATE SCHEMA hr; CREATE TABLE hr.staff AS SELECT 1 AS n"
    )
    return postgres


@pytest.fixture
def sqlite_shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(SHOP)
    return f"sqlite:///{tmp_path / 'shop.db'}"


@pytest.fixture(params=["sqlite_shop", "postgres_shop"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("engine", ["pandas", "duckdb"])
def test_a_table_arrives_typed_and_in_key_order(url, engine, monkeypatch):
    monkeypatch.setattr(database, "_FETCH_ROWS", 1)  # each batch then has types of its own
    dataset = data_agent.load(DatabaseTable(url, table="orders"), engine=engine)
    assert dataset.engine == engine
    assert [column.type for column in dataset.columns] == ["integer", "datetime", "text", "number", "text"]
    rows = dataset.to_pandas()
    assert rows["revenue"].fillna(-1).tolist() == [10.1, 20, -1, 5.25]
    assert rows["zip"].tolist()[:3] == ["00501", "10001", "02134"]


def test_tables_are_listed_and_any_name_loads(url):
    names = list_tables(url)
    assert names[:2] == ['North "only" 100%', "orders"]
    assert names[2:] == (["hr.staff"] if url.startswith("postgresql") else [])
    assert [data_agent.load(f"{url}#{name}").rows for name in names] == [2, 4, 1][: len(names)]


def test_a_select_runs_as_written(url):
    query = """WITH north AS (SELECT * FROM orders WHERE region LIKE 'N%')
        SELECT revenue, ':a;' AS revenue FROM north ORDER BY 1;"""
    dataset = data_agent.load(f"{url}#{query}")
    assert dataset.to_pandas().to_dict("list") == {"revenue": [5.25, 10.1], "revenue_2": [":a;", ":a;"]}


def test_zoned_times_stay_on_the_database_s_clock(postgres_shop):
    query = (
        "SELECT timestamptz '2024-06-30 22:30Z' AS placed, '{\"a\": 1}'::jsonb AS extra, 'NaN'::numeric AS n"
    )
    rows = data_agent.load(DatabaseTable(postgres_shop, query=query)).to_pandas()
    assert str(rows["placed"][0]) == "2024-07-01 00:30:00+02:00"
    assert rows["extra"][0] == '{"a": 1}' and pd.isna(rows["n"][0])


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders",
        "SELECT 1; DELETE FROM orders",
        "SELECT * INTO copied FROM orders",
        "SELECT * FROM orders FOR UPDATE",
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
    ],
)
def test_only_one_select_is_run(url, query):
    with pytest.raises(DataAgentError, match="Only one SELECT"):
        data_agent.load(DatabaseTable(url, query=query))


def test_the_transaction_itself_is_read_only(postgres_shop):
    with pytest.raises(DataAgentError, match="read-only transaction"):
        data_agent.load(DatabaseTable(postgres_shop, query="SELECT nextval('ids')"))


def test_a_slow_query_is_stopped(url, monkeypatch):
    monkeypatch.setenv("DATA_AGENT_DATABASE_SECONDS", "0.5")
    with pytest.raises(DataAgentError, match=r"more than 0\.5 s"):
        data_agent.load(DatabaseTable(url, query=ENDLESS))


def test_a_query_that_nobody_waits_for_ends(url):
    run_abandoned(lambda: data_agent.load(DatabaseTable(url, query=ENDLESS)), lambda asker: asker.interrupts)


def test_postgres_drops_the_query_of_a_client_that_has_gone(postgres_shop):
    def running():
        query = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'WITH REC%'"
        return watcher.execute(query).fetchone()[0]

    with psycopg.connect(postgres_shop.replace("#", "%23"), autocommit=True) as watcher:
        with Database(postgres_shop).read_only() as connection:
            connection.connection.driver_connection.pgconn.send_query(ENDLESS.encode())
            until(running)
            connection.invalidate()
        until(lambda: not running())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("#pw", "#wrong", "password authentication failed"),
        ("#pw", "@s3cret", "%40"),
        ("/postgres", "/postgres#nowhere", "Choose from: North"),
        ("/postgres", "/postgres#SELECT nothing FROM orders", '"nothing" does not exist'),
        ("/postgres", "/postgres#SELECT * FROM orders WHERE false", "has no rows"),
        ("/postgres", "/postgres?colour=red", "Could not connect"),
        ("postgresql:", "postgresql+nothing:", "not installed"),
        ("postgresql:", "oracle:", "oracle address cannot be opened"),
        ("", "", "several tables"),
    ],
)
def test_errors_name_the_cause_and_never_the_password(postgres_shop, old, new, cause):
    address = new.join(postgres_shop.rsplit(old, 1)) if old else postgres_shop
    with pytest.raises(DataAgentError, match=cause) as caught:
        data_agent.load(address)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(DataAgentError, match=r"typo\.db"):
        list_tables(f"sqlite:///{tmp_path / 'typo.db'}")
    assert not (tmp_path / "typo.db").exists()


@pytest.mark.parametrize("engine", ["pandas", "duckdb"])
def test_a_conversation_keeps_the_rows_and_not_the_password(postgres_shop, engine, caplog):
    caplog.set_level(logging.DEBUG)
    source = DatabaseTable(postgres_shop, table="orders")
    chat = data_agent.Conversation(source, id="shop", engine=engine)
    answer = chat.ask("total revenue")
    kept = [path.read_bytes() for path in load_settings().home.rglob("*") if path.is_file()]
    made = [
        answer.to_dict(),
        make_recipe(chat, answer.id).to_json(),
        answer.report("html"),
        export_notebook(chat),
    ]
    assert kept and not any(PASSWORD in str(item) for item in [*kept, *made, caplog.text, source])

    reopened = data_agent.Conversation(id="shop")
    assert reopened.sources["orders"].engine == engine
    assert reopened.ask("total revenue").table.rows == [[pytest.approx(35.35)]]


def test_a_shared_server_s_visitors_name_no_paths_databases_or_engines(sqlite_shop, tmp_path):
    chat = data_agent.Conversation(id="visit", owner="visitor", settings=load_settings(shared=True))
    for source in (
        sqlite_shop,
        DatabaseTable(sqlite_shop, "orders"),
        tmp_path,
        [str(tmp_path / "*")],
        "spark:orders",
    ):
        with pytest.raises(DataAgentError, match="Upload the file"):
            chat.add(source)
    chat.add(pd.DataFrame({"units": [1, 2]}))
    with pytest.raises(DataAgentError, match="engine cannot be chosen"):
        chat.reread("data", engine="spark")


def test_infinite_dates_are_read_as_never(postgres):
    rows = "SELECT d::date AS due, d::timestamp AS ends, d::timestamptz AS expires FROM unnest"
    table = data_agent.load(
        DatabaseTable(postgres, query=f"{rows}(ARRAY['2024-01-05', 'infinity', '-infinity']) d")
    )
    assert [column.type for column in table.columns] == ["datetime"] * 3
    assert clean(table).dataset.to_pandas().count().tolist() == [1, 1, 1]


def test_values_beyond_the_calendar_and_the_clock_leave_a_table_readable(postgres):
    rows = "(DATE '2024-01-05', TIME '09:30'), ('0044-03-15 BC', '24:00'), ('12000-01-01', '17:00')"
    table = data_agent.load(DatabaseTable(postgres, query=f"SELECT * FROM (VALUES {rows}) t(due, closes)"))
    assert clean(table).dataset.to_pandas().count().tolist() == [1, 3]


@pytest.mark.parametrize("engine", ["pandas", "duckdb"])
def test_mysql_bits_times_and_zero_dates(mysql, engine):
    address = urlsplit(mysql)
    login = {"host": address.hostname, "port": address.port, "user": "root", "database": "shop"}
    with pymysql.connect(**login, sql_mode="ALLOW_INVALID_DATES", autocommit=True) as connection:
        connection.query(
            f"CREATE TABLE {engine} (paid BIT(1), opens TIME, spent TIME, drift TIME, sent DATETIME)"
        )
        connection.query(
            f"INSERT INTO {engine} VALUES (1, '09:30', '120:00', '-00:30', '2024-01-05 10:00'),"
            "(0, '17:00', '01:30', '00:10', '0000-00-00'), (1, '00:00', '00:00', '00:00', '0000-00-00')"
        )
    rows = data_agent.load(DatabaseTable(mysql, table=engine), engine=engine).to_pandas()
    assert rows.drop(columns="sent").to_dict("list") == {
        "paid": [1, 0, 1],
        "opens": ["09:30:00", "17:00:00", "00:00:00"],
        "spent": [120, 1.5, 0],
        "drift": [-30, 10, 0],
    }
    assert rows["sent"].dropna().tolist() == [pd.Timestamp("2024-01-05 10:00")]


def test_an_infinite_interval_is_a_gap(postgres):
    with psycopg.connect(postgres.replace("#", "%23")) as connection:
        if connection.info.server_version < 170_000:
            pytest.skip("intervals can be infinite from PostgreSQL 17")
    query = "SELECT 1 AS n, s::interval AS span FROM unnest(ARRAY['24:00:00', 'infinity', '-infinity']) s"
    assert data_agent.load(DatabaseTable(postgres, query=query)).to_pandas()["span"].dropna().tolist() == [24]


def test_an_interval_is_a_length_with_its_unit(postgres):
    query = "SELECT * FROM (VALUES (1, interval '1 day 6 hours'), (2, interval '90 minutes')) jobs (n, span)"
    table = data_agent.load(DatabaseTable(postgres, query=query))
    assert (table.to_pandas()["span"].tolist(), table.column("span").unit) == ([30, 1.5], "h")
