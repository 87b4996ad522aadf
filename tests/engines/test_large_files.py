"""Blocks are made tiny here, so that a small file shows what a large one would."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import data_agent
from data_agent import DataAgentError
from data_agent.reading.engines import blocks
from data_agent.reading.load import load_tables
from data_agent.tables import profile
from data_agent.tables.backends.sampling import sample_frame
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.execution import reductions
from data_agent.tables.query.spec import Query
from data_agent.tables.query.subset import bounded_rows
from data_agent.tables.roles import make_dataset

ROWS = 600
REGIONS = ["North", "South", "West"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 300)


def lines(value, separator=",", rows=range(ROWS)):
    return "".join(separator.join([REGIONS[at % 3], str(100 + at), str(value(at))]) + "\n" for at in rows)


def csv(value, separator=",", name="value"):
    return separator.join(["region", "revenue", name]) + "\n" + lines(value, separator)


def late(usual, odd):
    return csv(lambda at: odd if at == 555 else usual)


def berlin(at):
    return (
        (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=9 * at))
        .astimezone(ZoneInfo("Europe/Berlin"))
        .isoformat()
    )


def with_subtotals():
    parts = [range(start, start + 200) for start in range(0, ROWS, 200)]
    body = "".join(lines(lambda at: "a", rows=part) + f"Subtotal,{sum(part) + 20_000},\n" for part in parts)
    return f"region,revenue,kind\n{body}Total,{sum(range(ROWS)) + 60_000},\n"


FILES = {
    "a late decimal": late(7, 7.5),
    "a late gap": late(7, ""),
    "a late stray": late(7, "pending"),
    "a late leading zero": late(12345, "01234"),
    "a late currency": late("$5", "€6"),
    "a late placeholder": late("red", "N/A"),
    "a late day that settles the order": late("1/2/2024", "25/2/2024"),
    "a late decimal comma": csv(lambda at: "2,5" if at == 555 else "1,250", ";"),
    "a date in doubt": csv(lambda at: "01/02/2024" if at % 2 else "03/04/2024"),
    "a run of strays that fills a block": csv(
        lambda at: "awaiting the supplier's confirmation" if 300 < at < 350 else at
    ),
    "a column that starts empty": csv(lambda at: "" if at < 400 else "yes" if at % 2 else "no"),
    "summer and winter time": csv(berlin, name="time"),
    "line breaks in cells": csv(lambda at: f'"line {at}\nand ""more"", too"'),
    "inch marks": csv(lambda at: '5" nail' if at % 97 == 0 else "bolt"),
    "a long row": late("a", "a,b"),
    "titles, a repeated header and a footnote": f"Sales report\n\n{csv(str)}{csv(str)}\nSource: the ledger\n",
    "subtotals and a total": with_subtotals(),
    "a total that does not add up": csv(lambda at: "a") + "Grand total,999999,\n",
    "an average": csv(lambda at: "a") + "Average,399.5,\n",
    "a supplier called Total": csv(lambda at: "Total" if at % 7 == 0 else "Shell", name="supplier"),
    "a date and a time": "date,time,units\n"
    + "".join(f"2024-01-{at % 28 + 1:02},{at % 24}:15,{at}\n" for at in range(ROWS)),
    "no header": lines(lambda at: at / 4),
    "late GBK": csv(lambda at: "华东地区的销售订单" if at > 400 else "east").encode("gbk"),
    "UTF-16": csv(lambda at: "华东").encode("utf-16"),
    "gzip": gzip.compress(late(7, 7.5).encode()),
}


def assert_read_alike(source, **options):
    small, large = (data_agent.load(source, engine=engine, **options) for engine in ("pandas", "duckdb"))
    assert (large.engine, large.name, large.columns) == ("duckdb", small.name, small.columns)
    rows = [dataset.to_pandas().astype(object) for dataset in (large, small)]
    pd.testing.assert_frame_equal(*(frame.where(frame.notna(), None) for frame in rows))
    for part in ("sha256", "assumptions", "doubts"):
        assert getattr(large.source, part) == getattr(small.source, part)
    return large


@pytest.mark.parametrize("case", FILES)
def test_a_file_in_blocks_reads_as_it_does_whole(tmp_path, case):
    content = FILES[case]
    (tmp_path / "sales.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert assert_read_alike(tmp_path / "sales.csv").rows in (ROWS, 2 * ROWS)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("groups", [60, 1400])
@pytest.mark.parametrize("shape", ["groups", "of which"])
def test_nested_rows_are_found_across_blocks(tmp_path, monkeypatch, suffix, groups, shape):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8 * groups)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", groups + 1)
    parts, rows = np.random.default_rng(0).integers(10_000, 90_000, (groups, 3)), []
    for at, values in enumerate(parts):
        names = [f"Item {n}" if shape == "groups" else f"of which kind {n}" for n in range(3)]
        rows += [(f"Shop {at}", values.sum()), *zip(names, values, strict=True)]
    frame, path = (
        pd.DataFrame([*rows, ("Grand total", parts.sum())], columns=["name", "sales"]),
        tmp_path / f"t.{suffix}",
    )
    getattr(frame, f"to_{suffix}")(path, index=False)
    large = assert_read_alike(path)
    assert (large.to_pandas()["sales"].sum(), large.source.doubts) == (parts.sum(), [])


def test_overrides_hold_for_every_block(tmp_path):
    (tmp_path / "sales.csv").write_text(with_subtotals())
    large = assert_read_alike(tmp_path / "sales.csv", keep_totals=True, types={"revenue": "text"})
    assert large.rows == ROWS + 4
    assert data_agent.load(large, keep_totals=False, types={"revenue": "integer"}).rows == ROWS


@pytest.mark.parametrize("pattern", ["", "sales_*.csv"])
def test_a_folder_or_pattern_is_one_table(tmp_path, pattern):
    (tmp_path / "sales_01.csv").write_text(csv(lambda at: "1/2/2024"))
    (tmp_path / "sales_02.csv").write_text(csv(lambda at: f"{at % 28 + 1}/2/2024"))
    (tmp_path / "._sales_01.csv").write_bytes(b"\0\5")
    rows = assert_read_alike(str(tmp_path / pattern)).to_pandas()
    assert set(rows["value"].dt.month) == {2}
    assert rows["file"].value_counts().to_dict() == {"sales_01": ROWS, "sales_02": ROWS}


def test_files_with_other_columns_are_other_tables(tmp_path):
    (tmp_path / "sales.csv").write_text(csv(str))
    (tmp_path / "regions.csv").write_text("region,manager\nNorth,Ana\nSouth,Bo\n")
    assert {table.name: table.rows for table in load_tables(tmp_path, engine="duckdb")} == {
        "regions": 2,
        "sales": ROWS,
    }
    with pytest.raises(DataAgentError, match="no table files"):
        data_agent.load(tmp_path / "*.parquet")


PLAIN = {
    "day": pd.date_range("2024-01-01", periods=ROWS).date,
    "sent": pd.date_range("2024-01-01", periods=ROWS, tz="UTC"),
    "region": ["North", " ", "N/A"] * 200,
    "weight.kg": np.float32([0.1, np.nan, np.inf] * 200),
    "units": pd.array([1, None, 3] * 200),
}


@pytest.mark.parametrize(
    ("columns", "in_place"),
    [
        (PLAIN, True),
        ({**PLAIN, "price": ["$1.50", "$2", None] * 200}, False),
        ({**PLAIN, "tags": [["a"], ["b", "c"], None] * 200}, False),
        ({"region": ["North"] * ROWS + ["Total"], "units": [2] * ROWS + [2 * ROWS]}, False),
    ],
)
def test_parquet_is_read_in_place_unless_it_needs_parsing(tmp_path, columns, in_place):
    path = tmp_path / "it's [1].parquet"
    pd.DataFrame(columns).to_parquet(path, row_group_size=70)
    large = assert_read_alike(path)
    assert large.rows == ROWS
    path.unlink()
    if in_place:
        with pytest.raises(DataAgentError, match="still in place"):
            large.to_pandas()
    else:
        assert len(large.to_pandas()) == ROWS


def test_size_chooses_the_engine_and_the_option_overrides_it(tmp_path, monkeypatch):
    (tmp_path / "sales.csv").write_text(csv(str))
    pd.DataFrame(PLAIN).to_parquet(tmp_path / "sales.parquet")
    for name in ("sales.csv", "sales.parquet"):
        monkeypatch.setenv("DATA_AGENT_LARGE_MB", "1")
        assert data_agent.load(tmp_path / name).engine == "pandas"
        monkeypatch.setenv("DATA_AGENT_LARGE_MB", "0.001")
        assert data_agent.load(tmp_path / name).engine == "duckdb"
        assert data_agent.load(tmp_path / name, engine="pandas").engine == "pandas"
    with pytest.raises(DataAgentError, match="Save it as Parquet"):
        data_agent.load(tmp_path / "sales.csv", engine="spark")


def test_a_saved_conversation_reopens_unless_its_files_have_changed(tmp_path, monkeypatch):
    (tmp_path / "sales_1.csv").write_text(csv(str))
    monkeypatch.chdir(tmp_path)
    data_agent.Conversation("sales_*.csv", id="large", engine="duckdb").ask("total revenue by region")
    monkeypatch.chdir("/")
    reopened = data_agent.Conversation(id="large")
    assert reopened.sources["sales_1"].engine == "duckdb"
    assert reopened.ask("only North").table.rows == [["North", sum(range(100, 700, 3))]]
    (tmp_path / "sales_1.csv").write_text(late(1, 2))
    with pytest.raises(DataAgentError, match="has changed"):
        data_agent.Conversation(id="large").workspace.source()


@pytest.fixture
def both():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "region.name": random.choice([*REGIONS, None], 3000),
            "price": random.choice([0.1, 0.7, 2.3, 9.9, np.nan], 3000),
        }
    )
    frame.loc[frame["region.name"] == "West", "price"] = np.nan
    frame["revenue"] = random.random(3000)
    return [data_agent.load(frame, engine=engine) for engine in ("pandas", "duckdb")]


def test_quantiles_of_a_large_table_are_exact(both, monkeypatch):
    monkeypatch.setattr(reductions, "EXACT_ROWS", 10)
    marks = [
        {"function": "percentile", "column": name, "percentile": at}
        for name in ("price", "revenue")
        for at in (0, 37, 100)
    ]
    above = {"column": "price", "op": ">", "against": {"function": "percentile", "percentile": 37}}
    for query in (
        Query(groups=[{"column": "region.name"}], measures=marks),
        Query(measures=[{"function": "median", "column": "revenue"}, {"where": [above]}]),
        Query(select=["region.name"], distinct=True),
    ):
        small, large = (run_query(dataset, query).to_table("en").rows for dataset in both)
        assert large == [pytest.approx(row) for row in small]


def test_a_bounded_sample_is_the_same_rows(both):
    small, large = (bounded_rows(dataset, ["revenue"], 200, seed=4) for dataset in both)
    assert len(large) == 200 and large.equals(small)


def test_a_lower_bound_is_shown_as_one(both, monkeypatch):
    monkeypatch.setattr(profile, "EXACT_ROWS", 10)
    overview = data_agent.analyze(both[1], "total revenue").steps[0].outcome.table
    assert [row[-1] for row in overview.rows] == [3, "4+", "3,000+"]


def test_threads_share_a_duckdb_table(both):
    query = Query(groups=[{"column": "region.name"}], measures=[{}])
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: run_query(both[1], query).frame["count"].sum(), range(24))
    assert set(counts) == {3000}


def test_many_filters_run_and_reserved_names_are_refused(both):
    filters = [{"column": "revenue", "op": "!=", "value": number} for number in range(2, 1100)]
    for dataset in both:
        assert run_query(dataset, Query(filters=filters, measures=[{}])).frame["count"][0] == 3000
        with pytest.raises(DataAgentError, match="cannot be called"):
            run_query(dataset, Query(derive=[{"name": "__row__", "expression": "price"}]))


def test_a_subtotal_and_a_placeholder_outside_the_sample_are_found(tmp_path):
    rows = pd.DataFrame({"region": ["North", "South"] * 20_000, "sales": 7})
    seen = set(sample_frame(make_dataset(rows, "rows").frame, len(rows)).index)
    total, gap = [at for at in range(5000, 5020) if at not in seen][:2]
    rows.loc[total], rows.loc[gap, "region"] = ("Subtotal", 7 * total), "N/A"
    rows.to_parquet(tmp_path / "rows.parquet")
    found = data_agent.load(tmp_path / "rows.parquet", engine="duckdb").to_pandas()
    assert (found["sales"].sum(), found["region"].isna().sum()) == (7 * 39_999, 1)
    assert (
        data_agent.load(tmp_path / "rows.parquet", engine="duckdb", keep_totals=True)
        .to_pandas()["region"]
        .count()
        == 39_999
    )
