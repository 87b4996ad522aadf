import io
import runpy
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from data_agent.cleaning.clean import clean
from data_agent.cleaning.export import check_size, to_csv, to_xlsx
from data_agent.core.errors import DataAgentError

SAMPLES = Path(__file__).parents[2] / "sample_data"


@pytest.fixture
def orders(table):
    return table(
        order_id=[1, 2, 2, 3, 4],
        region=["East", "West", "West", "east", None],
        revenue=[10.0, 20.0, 20.0, 30.0, 20.0],
    )


def test_the_score_follows_its_formula(call, orders):
    outcome, workspace = call("clean_data", orders, show="quality")
    # 14 of 15 cells filled, 4 of 5 rows not copies, 13 of 14 values consistent.
    assert outcome.facts["score"] == 69.3
    assert outcome.answer.startswith(
        "The data scores only 69.3 out of 100, mainly because of its repeated rows"
    )
    assert outcome.facts["missing_share_of"] == {"order_id": 0, "region": 0.25, "revenue": 0}
    assert [f.facts["repeated_rows"] for f in outcome.findings if "repeated_rows" in f.facts] == [1]
    assert workspace.datasets[outcome.dataset].rows == 4


def test_it_says_how_far_the_total_moved(call, orders):
    outcome, _ = call("clean_data", orders, show="total")
    assert outcome.answer.startswith("Cleaning lowered the total of revenue by 20 (20.0%), from 100 to 80.")
    assert outcome.table.rows == [
        ["As read", 5, 100],
        ["Repeated rows removed", -1, -20],
        ["After cleaning", 4, 80],
    ]
    assert "合计减少 20" in call("clean_data", orders, "zh", show="total")[0].answer


def test_it_suggests_what_it_will_not_do_unasked(call, table):
    raw = table(city=["London"] * 8 + ["Lodnon"], cost=[1, 1, 2, 3, 4, 5, 6, None, 90])
    assert call("clean_data", raw)[0].facts["suggestions"] == [
        "Remove duplicate rows",
        "Fill missing cost with the median",
        "Merge similar labels in city",
        "Flag outliers in cost",
    ]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_change_can_be_worded(call, table, language):
    raw = table(
        city=["Oslo", "oslo", "Rome", None, "Rome", "Lima"], cost=[1, 2, None, 3, 4, 90], n=list("12345x")
    )
    outcome, _ = call(
        "clean_data",
        raw,
        language,
        show="log",
        convert=[{"column": "n", "to": "number"}],
        merge_labels=[{"mapping": {"Lima": "Rome"}}],
        gaps=[{"action": "typical"}],
        outliers=[{"action": action, "columns": ["cost"]} for action in ("flag", "cap")],
        derive=[{"name": "double", "expression": "cost * 2"}],
        drop_columns=["n"],
        rename={"city": "town"},
    )
    assert all(word in outcome.answer for word in ("oslo", "Lima", "cost * 2", "town"))
    assert len(outcome.table.rows) == outcome.facts["log_lines"] == 12


def test_headers_are_never_taken_for_patterns_or_paths(call, table):
    raw = table(
        **{
            "id": [1, 2, 2, 3],
            "a.b": ["x y", "X  y", "X  y", None],
            'net "sales"': [1, 2, 2, None],
            "len": 1,
            "moved": 2,
            "old": 3,
        }
    )
    outcome, _ = call("clean_data", raw, show="log", gaps=[{"action": "typical"}])
    assert [row[2] for row in outcome.table.rows] == ["a.b"] * 3 + ["id", "a.b", 'net "sales"']
    assert outcome.facts["reconciles"]
    assert (
        call("validate_data", raw, rules=[{"kind": "unique", "column": "a.b"}])[0].facts["failed_rows"] == 2
    )
    assert clean(table(**{"a.b": [1, 1, 2], "c d": "x"})).repeats.identical == 1


def test_tables_with_almost_nothing_in_them(call, table):
    assert call("clean_data", table(revenue=[5]))[0].facts["score"] == 100
    assert (
        call("clean_data", table(revenue=[float("nan")] * 2, city=pd.Series([None] * 2, dtype="str")))[
            0
        ].facts["score"]
        == 0
    )
    assert call("clean_data", table(revenue=pd.Series([], dtype=float)))[0].facts["rows"] == 0


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ({"kind": "number", "column": "size"}, [2]),
        ({"kind": "range", "column": "quantity", "min": 1, "max": 3}, [3]),
        ({"kind": "range", "column": "day", "max": "2024-01-31"}, [3]),
        ({"kind": "email", "column": "email"}, [2, 3]),
        ({"kind": "url", "column": "site"}, [3]),
        ({"kind": "unique", "column": "order_id"}, [1, 3]),
        ({"kind": "required", "column": "quantity"}, [4]),
        ({"kind": "allowed", "column": "size", "values": ["x", "-2e3"]}, [1]),
        ({"kind": "formula", "formula": "total == quantity * 0.1"}, [3]),
        ({"kind": "formula", "formula": "total > quantity"}, [1, 2]),
    ],
)
def test_rules_list_the_rows_that_break_them(call, table, rule, rows):
    raw = table(
        order_id=[7, 8, 7, 9],
        day=pd.to_datetime(["2024-01-01 00:00", "2024-01-31 18:00", "2024-02-01 00:00", None]),
        size=["1,200.5", "x", "-2e3", None],
        quantity=[1, 3, 4, None],
        total=[0.1, 0.3, 5, 1],
        email=["a.b+c@mail.example.com", "a@b", "a b@example.com", None],
        site=["https://example.com/a?b=1", "www.example.org", "http://", None],
    )
    outcome, _ = call("validate_data", raw, rules=[rule])
    assert [row[0] for row in outcome.table.rows] == rows
    assert outcome.facts["failed_rows"] == len(rows)


def test_rules_are_implied_by_the_columns(call, table):
    outcome, _ = call("validate_data", table(id=[1, 2, 3], age=[30, -4, 41], email=["a@x.io", "no", "nor"]))
    assert outcome.facts == {"passed": False, "failed_rules": 2, "failed_rows": 2}


def test_a_formula_must_be_a_test(call, orders):
    with pytest.raises(DataAgentError, match="not true or false"):
        call("validate_data", orders, rules=[{"kind": "formula", "formula": "revenue * 2"}])


def test_the_table_the_log_and_a_query_export(call, orders):
    def exported(**arguments):
        outcome, workspace = call("export_data", clean(orders).dataset, **arguments)
        return workspace.files[outcome.files[0].id]

    assert exported().decode("utf-8-sig").split() == [
        "order_id,region,revenue",
        "1,East,10",
        "2,West,20",
        "3,East,30",
        "4,,20",
    ]
    query = {"filters": [{"column": "region", "value": "West"}], "select": ["order_id"]}
    assert exported(query=query).decode("utf-8-sig").split() == ["order_id", "2"]
    sheets = pd.read_excel(io.BytesIO(exported(what="log", format="xlsx")), None, engine="calamine")
    assert sheets["Change log"]["Row"].tolist() == [4, 3]
    assert sheets["Reconciliation"]["Total of revenue"].tolist() == [100, -20, 80]


def test_text_stays_text_in_a_spreadsheet():
    texts = ["=1+2", "@SUM(A1)", "-2+3", "{=1}", "<r>x</r>", "007", "-5", "华东", "http://example.com"]
    frame = pd.DataFrame({"=note": pd.Categorical(texts), "n": -1.5, "id": 2**60})
    content = to_csv(frame)
    assert content.startswith(b"\xef\xbb\xbf'=note,n,id\r\n'=1+2,-1.5,")
    assert pd.read_csv(io.BytesIO(content), dtype=str).iloc[1:, 0].tolist() == [
        "'@SUM(A1)",
        "'-2+3",
        *texts[3:],
    ]

    workbook = to_xlsx({"Data": frame})
    assert b"</f>" not in zipfile.ZipFile(io.BytesIO(workbook)).read("xl/worksheets/sheet1.xml")
    back = pd.read_excel(io.BytesIO(workbook), engine="calamine", dtype=str)
    assert back["=note"].tolist() == texts
    assert back["id"][0] == str(2**60)


def test_what_a_worksheet_cannot_hold_is_refused():
    with pytest.raises(DataAgentError, match="Export as CSV"):
        check_size(1_048_576, "xlsx")
    with pytest.raises(DataAgentError, match="Export as CSV"):
        to_xlsx({"Data": pd.DataFrame({"note": ["x" * 40_000]})})


def test_the_samples_are_what_their_script_writes(tmp_path):
    runpy.run_path(str(SAMPLES / "make_samples.py"))["write_samples"](tmp_path)
    for name, rows in {"sales": 12_000, "users": 5_000, "logs": 10_000}.items():
        written = pd.read_csv(tmp_path / f"{name}.csv")
        assert len(written) == rows
        pd.testing.assert_frame_equal(written, pd.read_csv(SAMPLES / f"{name}.csv"))
