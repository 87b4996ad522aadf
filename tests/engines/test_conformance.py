"""The same tools give the same answers on pandas, DuckDB and Spark."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import data_agent
from data_agent.cleaning.clean import clean
from data_agent.meaning.corrections import find_metric
from data_agent.meaning.queries import metric_query
from data_agent.reading.engines import spark
from data_agent.tables.backends.lazy import engine_frame
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.workspace import Workspace
from data_agent.tools.context import ToolContext
from data_agent.tools.registry import get_tool
from tests.agent.stopping import run_abandoned, until
from tests.analysis import planted

ENGINES = ["pandas", "duckdb", "spark"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    # Clocks in Berlin go forward on 31 March. Order 3 is on 1 April there, and still in March in UTC.
    times = ["03-30 23:30", "03-31 03:30", "04-01 00:30", "04-01 12:00", None, "04-08 08:00"]
    small = {
        "order_id": [1, 2, 3, 4, 5, 6],
        "time": pd.to_datetime([time and f"2024-{time}" for time in times]).tz_localize("Europe/Berlin"),
        "region": ["North", "South", "North", None, "West", "South"],
        "revenue": [10.0, 25.0, 30.0, 5.0, np.nan, 15.0],
        "quantity": [1, 2, 3, 4, 5, 9],
    }
    pd.DataFrame(small).to_parquet(folder / "small.parquet")

    random, rows = np.random.default_rng(0), 1500
    day = pd.Timestamp("2023-01-01") + pd.to_timedelta((random.random(rows) ** 0.7 * 731).astype(int), "D")
    quantity = random.integers(1, 6, rows)
    orders = pd.DataFrame(
        {
            "order_id": np.arange(rows) + 1000,
            "order_date": day.strftime("%d/%m/%Y"),
            "customer_id": [f"C{number}" for number in random.integers(300, size=rows)],
            "region": random.choice(
                ["North", "South", "West", "north ", None], rows, p=[0.4, 0.3, 0.25, 0.02, 0.03]
            ),
            "quantity": quantity.astype("int32"),
            "revenue": (quantity * random.lognormal(3, 0.5, rows)).round(2),
            "rating": pd.array(random.choice([1, 2, 3, 4, 5, -999, None], rows), "Int64"),
            "returned": random.random(rows) < 0.1,
        }
    )
    orders.loc[7, "revenue"] = np.inf
    orders.loc[20:22, "order_date"] = "to follow"
    orders = pd.concat([orders, orders[:12]], ignore_index=True)
    for channel, part in (("Online", orders.iloc[::2]), ("Store", orders.iloc[1::2])):
        (folder / "orders" / f"channel={channel}").mkdir(parents=True)
        part.to_parquet(folder / "orders" / f"channel={channel}" / "part-0.parquet", index=False)
    return folder


@pytest.fixture(params=ENGINES)
def engine(request, monkeypatch):
    if request.param == "spark":
        monkeypatch.setenv("DATA_AGENT_SPARK_URL", request.getfixturevalue("cluster"))
    return request.param


@pytest.fixture
def on_spark(cluster, monkeypatch):
    monkeypatch.setenv("DATA_AGENT_SPARK_URL", cluster)
    return spark.session()


@cache
def table(path, engine):
    dataset = data_agent.load(path, engine=engine)
    assert dataset.engine == engine
    return dataset


def call(tool, *datasets, **arguments):
    found = get_tool(tool)
    workspace = Workspace({dataset.name: dataset for dataset in datasets})
    return found.run(found.arguments(**arguments), ToolContext(workspace, "en", datasets))


def test_fiscal_quarters_on_another_clock(folder, engine):
    dataset = table(folder / "small.parquet", engine)
    groups = [{"column": "time", "grain": "quarter", "year_start": 4}]
    found = call("query", dataset, query={"groups": groups, "time_zone": "UTC"})
    assert found.table.rows == [["Q4 FY2023/24", 3], ["Q1 FY2024/25", 2], ["(missing)", 1]]


def assert_alike(ours, theirs, where="outcome"):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), where
        for key in theirs.keys() - {"dataset"}:
            assert_alike(ours[key], theirs[key], f"{where}.{key}")
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs), where
        for at, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_alike(*pair, f"{where}[{at}]")
    else:
        assert ours == (pytest.approx(theirs, rel=1e-7, abs=1e-9) if isinstance(theirs, float) else theirs), (
            where
        )


def of(function, column="revenue", **more):
    return {"function": function, "column": column, **more}


def by(column, **more):
    return [{"column": column, **more}]


TOP = [{"column": "sum of revenue", "descending": True}]
KNOWN = {
    "a missing group, and a group with only gaps": (
        {"groups": by("region"), "measures": [of("sum"), {}]},
        [["North", 40, 2], ["South", 40, 2], ["(missing)", 5, 1], ["West", None, 1]],
    ),
    "not X includes the missing": (
        {"filters": by("region", op="!=", value="North"), "measures": [{}, of("distinct", "region")]},
        [[4, 2]],
    ),
    "no rows": (
        {"filters": by("revenue", op=">", value=99), "measures": [{}, of("sum"), of("mean"), of("median")]},
        [[0, 0, None, None]],
    ),
    "no groups": ({"filters": by("revenue", op=">", value=99), "groups": by("region")}, []),
    "ties kept": (
        {"groups": by("region"), "measures": [of("sum")], "sort": TOP, "limit": 1, "ties": True},
        [["North", 40], ["South", 40]],
    ),
    "ties broken by name": (
        {"groups": by("region"), "measures": [of("sum")], "sort": TOP, "limit": 1},
        [["North", 40]],
    ),
    "quantiles": (
        {
            "measures": [
                of("median"),
                of("median", "quantity"),
                of("percentile", percentile=90),
                of("percentile", percentile=2.5),
            ]
        },
        [[15, 3.5, 28, 5.5]],
    ),
    "the spread of one value": (
        {"groups": by("region"), "measures": [of("var")], "sort": by("region")},
        [["North", 200], ["South", 50], ["West", None], ["(missing)", None]],
    ),
    "months on the file's clock": (
        {
            "groups": by("time", grain="month"),
            "measures": [of("sum")],
            "filters": by("time", op="missing", negate=True),
        },
        [["2024-03-01", 35], ["2024-04-01", 50]],
    ),
    "weeks from Monday": (
        {"groups": by("time", grain="week"), "filters": by("time", op="missing", negate=True)},
        [["2024-03-25", 2], ["2024-04-01", 2], ["2024-04-08", 1]],
    ),
    "a day on the file's clock": (
        {"filters": by("time", value="2024-04-01"), "select": ["order_id", "time"]},
        [[3, "2024-04-01T00:30:00"], [4, "2024-04-01T12:00:00"]],
    ),
    "weekends": ({"filters": by("time", part="weekend", value=1), "select": ["order_id"]}, [[1], [2]]),
    "first and last": ({"measures": [of("first"), of("last")]}, [[10, 15]]),
    "above the median": (
        {"filters": by("revenue", op=">", against={"function": "median"}), "select": ["order_id"]},
        [[2], [3]],
    ),
    "dividing by zero, and rounding a half": (
        {"derive": [{"name": "x", "expression": "round(revenue / (quantity - 4))"}], "select": ["x"]},
        [[-3], [-13], [-30], [None], [None], [3]],
    ),
    "constants beside a gap": (
        {
            "derive": [{"name": "x", "expression": "coalesce(revenue ** 0, -1) + coalesce(0, revenue)"}],
            "select": ["x"],
        },
        [[1], [1], [1], [1], [-1], [1]],
    ),
}


@pytest.mark.parametrize("case", KNOWN)
def test_queries_give_the_known_answer(folder, engine, case):
    query, expected = KNOWN[case]
    rows = call("query", table(folder / "small.parquet", engine), query=query).table.rows
    assert_alike(
        [[cell.removesuffix("T00:00:00") if isinstance(cell, str) else cell for cell in row] for row in rows],
        expected,
    )


def analysis(kind, **more):
    return "statistical_analysis", {"analysis": kind, **more}


CALLS = {
    "top per group": (
        "query",
        {"query": {"sort": by("quantity", descending=True), "limit": 2, "per": ["channel"]}},
    ),
    "sample": ("query", {"query": {"sample": 5, "seed": 3}}),
    "distinct": ("query", {"query": {"select": ["region", "returned"], "distinct": True}}),
    "ranges": ("query", {"query": {"groups": by("revenue", bins=5), "measures": [of("mean", "returned")]}}),
    "comparison": (
        "query",
        {
            "query": {
                "groups": by("region"),
                "measures": [of("sum")],
                "compare": {"column": "order_date", "current": {"unit": "quarter"}},
            }
        },
    ),
    "validation": (
        "validate_data",
        {
            "rules": [
                {"kind": "unique", "column": "customer_id"},
                {"kind": "allowed", "column": "order_date", "values": ["2024-12-30", "2024-12-31"]},
                {"kind": "range", "column": "order_date", "min": "2023-06-01"},
            ]
        },
    ),
    "charts": ("generate_visualization", {}),
    "findings": analysis("findings"),
    "basic": analysis("basic"),
    "outliers": analysis("outliers", columns=["revenue"]),
    "correlation": analysis("correlation"),
    "regression": analysis("regression", target="revenue", columns=["quantity"]),
    "difference": analysis("difference", columns=["revenue"], by=["region"]),
    "change": analysis("change"),
    "retention": analysis("retention"),
}
CLEANINGS = {
    "default": {"show": "log"},
    "on request": {
        "convert": [{"column": "quantity", "to": "text"}],
        "gaps": [{"action": "median", "columns": ["rating"]}, {"action": "previous", "columns": ["region"]}],
        "outliers": [{"action": "cap", "columns": ["revenue"], "threshold": 1.7}],
    },
}
beyond_pandas = pytest.mark.parametrize("engine", ENGINES[1:], indirect=True)


@beyond_pandas
def test_a_table_reads_as_on_pandas(folder, engine):
    ours, theirs = table(folder / "orders", engine), table(folder / "orders", "pandas")
    assert ours.columns == theirs.columns
    assert ours.column("order_date").type == "datetime" and "channel" in ours.names
    assert_alike(call("load_dataset", ours).model_dump(), call("load_dataset", theirs).model_dump())
    rows = [dataset.to_pandas().astype(object) for dataset in (ours, theirs)]
    pd.testing.assert_frame_equal(*(frame.where(frame.notna(), None) for frame in rows))


@beyond_pandas
@pytest.mark.parametrize("case", CLEANINGS)
def test_cleaning_is_as_on_pandas(folder, engine, case):
    ours, theirs = (
        call("clean_data", table(folder / "orders", on), **CLEANINGS[case]) for on in (engine, "pandas")
    )
    assert ours.facts["removed_rows"] == 12
    assert_alike(ours.model_dump(), theirs.model_dump())


@beyond_pandas
@pytest.mark.parametrize("case", CALLS)
def test_tools_answer_as_on_pandas(folder, engine, case):
    tool, arguments = CALLS[case]
    ours, theirs = (
        call(tool, clean(table(folder / "orders", on)).dataset, **arguments) for on in (engine, "pandas")
    )
    assert_alike(ours.model_dump(), theirs.model_dump())


@beyond_pandas
def test_a_small_table_joins_a_large_one(folder, engine):
    managers = data_agent.load(pd.DataFrame({"region": ["North", "South"], "manager": ["Ana", "Bo"]}))
    joined = call("join_tables", table(folder / "small.parquet", engine), managers)
    assert [row[-1] for row in joined.table.rows] == ["Ana", "Bo", "Ana", None, None, "Bo"]


def test_a_catalogue_table_is_asked_about_on_both_workers_and_reopens(on_spark):
    rows = "id order_id, IF(id % 4 = 0, 'North', 'South') region, CAST(id AS DECIMAL(9, 2)) `net.revenue`"
    on_spark.sql(f"CREATE TABLE orders USING parquet AS SELECT {rows} FROM range(1, 101, 1, 4)")
    answer = data_agent.Conversation("spark:orders", id="cluster").ask("total net revenue by region")
    assert answer.table.rows == [["South", 3750], ["North", 1300]]
    assert data_agent.Conversation(id="cluster").ask("only North").table.rows == [["North", 1300]]
    assert on_spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # with the driver


def test_totals_in_a_view_are_proved_on_the_cluster(on_spark):
    label = "CASE WHEN id = 30003 THEN 'Total' WHEN id % 10001 = 10000 THEN 'Subtotal' ELSE 'North' END"
    units = "CASE WHEN id = 30003 THEN 60000 WHEN id % 10001 = 10000 THEN 20000 ELSE 2 END"
    on_spark.sql(f"CREATE TEMP VIEW sales AS SELECT {label} region, {units} units FROM range(0, 30004, 1, 2)")
    dataset = data_agent.load("spark:sales")
    assert dataset.rows == 30_000 and not dataset.source.doubts
    assert dataset.source.decisions["set_aside"][0]["rows"] == [10_001, 20_002, 30_003, 30_004]


def test_more_totals_than_spark_can_prove_are_not_added_in(on_spark):
    rows = "IF(id % 3 = 2, 'Subtotal', 'North') region, IF(id % 3 = 2, 4, 2) units"
    on_spark.sql(f"CREATE TEMP VIEW nested AS SELECT {rows} FROM range(0, 3300, 1, 1)")
    with pytest.raises(data_agent.DataAgentError, match="keep-totals"):
        data_agent.load("spark:nested")


def test_rows_that_are_part_of_others_are_not_added_in_on_spark(on_spark):
    rows = "IF(id % 2 = 1, 'of which online', 'North') region, IF(id % 2 = 1, 1, 3) units"
    on_spark.sql(f"CREATE TEMP VIEW parts AS SELECT {rows} FROM range(0, 3300, 1, 1)")
    with pytest.raises(data_agent.DataAgentError, match="count them twice"):
        data_agent.load("spark:parts")
    assert data_agent.load("spark:parts", keep_totals=True).rows == 3300


def test_a_job_that_nobody_waits_for_leaves_the_cluster(on_spark):
    endless = engine_frame(on_spark.sql("SELECT sum(hash(id)) FROM range(0, 1000000000000000, 1, 2)"))
    jobs = on_spark.sparkContext.statusTracker().getActiveJobsIds
    run_abandoned(endless.collect, lambda _: jobs())
    until(lambda: not jobs())
    assert engine_frame(on_spark.range(2)).collect().shape == (2, 1)  # so both cores are free again


def test_a_missing_table_is_named(on_spark):
    with pytest.raises(data_agent.DataAgentError, match="could not open nowhere"):
        data_agent.load("spark:nowhere")


FIELD_WORK = {
    "drivers": lambda: planted.beehives(800),
    "experiment": lambda: planted.banner_test(500),
    "funnel": lambda: (
        planted.auditions(400).melt(["singer_id", "voice"], var_name="step", value_name="at").dropna()
    ),
    "budget": planted.theatre_accounts,
    "durations": lambda: planted.repairs(600),
    "survey": lambda: planted.campers(200),
    "themes": lambda: planted.campers(200),
    "segments": planted.growers,
    "prices": planted.metals,
    "indicators": planted.otters,
}
# The rest do their work on a sample in memory, or by the same queries as these.
OWN_QUERIES = ("experiment", "funnel")


@pytest.mark.parametrize(
    ("kind", "engine"),
    [*((kind, "duckdb") for kind in FIELD_WORK), *((kind, "spark") for kind in OWN_QUERIES)],
    indirect=["engine"],
)
def test_the_analyses_of_each_field_agree(kind, engine, folder):
    path = folder / f"{kind}.parquet"
    FIELD_WORK[kind]().to_parquet(path, index=False)
    ours, theirs = (
        call("statistical_analysis", table(path, name), analysis=kind) for name in (engine, "pandas")
    )
    assert ours.findings
    assert_alike(ours.model_dump(exclude={"files"}), theirs.model_dump(exclude={"files"}))


@pytest.mark.parametrize("engine", ENGINES[1:], indirect=True)
def test_the_card_and_its_metrics_agree(engine, folder):
    updated = pd.date_range(
        "2024-03-09 09:00", periods=6, freq="11h"
    )  # across a change of the driver's clock
    log = {
        "ticket_id": ["T1", "T1", "T1", "T2", "T2", "T2"],
        "status": ["New", "Pending", "Closed"] * 2,
        "created_at": updated[[0, 0, 0, 3, 3, 3]],
        "updated_at": updated,
        "due_date": updated[[2, 2, 2, 3, 3, 3]].normalize(),
        "closed_at": updated[[2, 2, 2, 5, 5, 5]],
    }
    pd.DataFrame(log).to_parquet(path := folder / "log.parquet")
    ours, theirs = table(path, engine), table(path, "pandas")
    assert ours.card == theirs.card
    query = metric_query([find_metric(ours.card, name) for name in ("resolution time", "on-time rate")])
    assert run_query(ours, query).frame.iloc[0].tolist() == [22, 0.5]
