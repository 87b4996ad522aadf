import gzip
import hashlib
import io
import json
import tracemalloc
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from data_agent.core.errors import DataAgentError
from data_agent.reading import limits
from data_agent.reading.decisions import TableReading
from data_agent.reading.formats.files import Upload
from data_agent.reading.load import load, load_pasted, load_tables

CSV = b"shop,sales\nA,1\nB,2\n"
SHOPS = {"shop": ["A", "B"], "sales": [1, 2]}
RECORDS = [{"shop": "A", "sales": 1}, {"shop": "B", "sales": 2}]
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


def workbook(merges=(), **sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for span in merges:
                sheet.merge_range(span, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def ods(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    content = (
        f'<office:document-content><table:table table:name="S">{body}</table:table></office:document-content>'
    )
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest_xml": "<m/>"}
    return zipped(**parts, content_xml=content)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(CSV),
        zipped(shops_csv=CSV, readme_txt="Shops and their sales"),
        CSV.decode().encode("utf-16"),
        CSV.decode().encode("utf-8-sig"),
        json.dumps(RECORDS),
        json.dumps({"meta": {"n": 2}, "result": {"items": RECORDS}}),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(SHOPS),
        pd.DataFrame(SHOPS).to_json(),
        pd.DataFrame(SHOPS).to_json(orient="split"),
        json.dumps([["shop", "sales"], ["A", 1], ["B", 2]]),
        pd.DataFrame(SHOPS).to_parquet(),
        workbook(
            Notes=[["Figures are in euros"]], Data=[["Sales"], [], ["shop", "sales"], ["A", 1], ["B", "2"]]
        ),
        ods([["shop", "sales"], ["A", 1], ["B", 2]]),
    ],
    ids=lambda content: "",
)
def test_formats_are_told_by_content(read, cells, content):
    assert cells(read(content)) == SHOPS


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("gbk", "上海市浦东新区的销售门店"),
        ("cp1252", "Größe für Müller"),
        ("cp1252", "tea £5"),
        ("utf-8", "é"),
    ],
)
def test_text_after_a_long_ascii_stretch_is_decoded(read, cells, encoding, label):
    text = "n,label\n" + "1,plain\n" * 30_000 + f"2,{label}\n" * 3
    assert cells(read(text.encode(encoding)))["label"][-1] == label


def test_a_path_gives_its_name_and_hash(tmp_path):
    (tmp_path / "may.v2.CSV").write_bytes(CSV)
    dataset = load(tmp_path / "may.v2.CSV")
    assert (dataset.name, dataset.source.sha256) == ("may.v2", hashlib.sha256(CSV).hexdigest())
    assert load(dataset) is dataset


def test_workbook_cells_keep_their_types_and_merged_labels_fill_down(read, cells):
    rows = [
        ["area", "day", "rate", "note"],
        ["N", date(2024, 2, 1), 1.234, "2,5"],
        ["", datetime(2024, 2, 2, 9), 5.678, "3,5"],
    ]
    assert cells(read(workbook(["A2:A3"], Data=rows))) == {
        "area": ["N", "N"],
        "day": ["2024-02-01", "2024-02-02 09:00:00"],
        "rate": [1.234, 5.678],
        "note": [2.5, 3.5],
    }


def test_sheets_can_be_chosen_or_stacked(read, cells):
    book = workbook(
        Jan=[["shop", "sales"], ["A", 1], ["B", 3], ["Total", 4]], Feb=[["sales", "Shop"], [2, "B"]]
    )
    assert TableReading.of(read(book)).sheets == ["Jan", "Feb"]
    assert cells(read(book, sheet="feb"))["sales"] == [2]
    assert cells(read(book, sheet="*")) == {
        "shop": ["A", "B", "B"],
        "sales": [1, 3, 2],
        "sheet": ["Jan", "Jan", "Feb"],
    }
    with pytest.raises(DataAgentError, match="Choose from: Jan, Feb"):
        read(book, sheet="Mar")


@pytest.mark.parametrize(
    ("names", "stacked"),
    [
        (("Jan", "Feb"), True),
        (("Sales 2023", "Sales 2024"), True),
        (("1月", "2月"), True),
        (("Feb", "Q1"), False),
        (("Mar 2024", "2024"), False),
        (("Budget 2025", "Actual 2024"), False),
        (("Raw", "Cleaned"), False),
    ],
)
def test_only_a_sheet_for_each_period_is_stacked_unasked(read, cells, names, stacked):
    table = read(workbook(**{name: [["shop", "sales"], ["A", 1], ["B", 3]] for name in names}))
    assert cells(table)["sales"] == ([1, 3, 1, 3] if stacked else [1, 3])
    assert [doubt.override for doubt in TableReading.of(table).doubts] == (
        [] if stacked else [{"sheet": "*"}]
    )


def test_one_far_off_cell_is_refused_before_the_sheet_is_opened(read):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "name")
        sheet.write("XFD9000", "stray")
    with pytest.raises(DataAgentError, match="stray cells far from the table"):
        read(buffer.getvalue())


def test_stacked_files_are_decided_together(cells):
    files = [
        Upload("sales_1.csv", b"day,zip,amount\n01/02/2024,10001,1.5\n"),
        Upload("sales_2.csv", b"day;zip;amount\n02/13/2024;02134;2,5\n"),
        Upload("sales_3.csv", b"day,zip,amount\n"),
        Upload("shops.csv", CSV),
    ]
    sales, shops = load_tables(files)
    assert (sales.name, shops.name, sales.source.doubts) == ("sales", "shops", [])
    assert cells(sales) == {
        "day": ["2024-01-02", "2024-02-13"],
        "zip": ["10001", "02134"],
        "amount": [1.5, 2.5],
        "file": ["sales_1", "sales_2"],
    }
    assert len(load_tables(files, stack=False)) == 3
    with pytest.raises(DataAgentError, match="separate tables: sales, shops"):
        load(files)


def test_nested_records_are_flattened(read, cells):
    lines = (
        '{"id":9007199254740993123,"user":{"age":3},"tags":["a"],"ts":1700000000000}\n{"user":null,"id":null}'
    )
    assert cells(read(lines)) == {
        "id": ["9007199254740993123", None],
        "user.age": [3, None],
        "tags": ['["a"]', None],
        "ts": ["2023-11-14 22:13:20", None],
    }


def test_a_dataframe_is_read_and_left_unchanged(cells):
    frame = pd.DataFrame(
        {
            0: [1.234, np.inf],
            "price": ["$1,200", None],
            "mixed": [1, "x"],
            "exact": [Decimal("0.1"), Decimal(2)],
        },
        index=pd.period_range("2024-01", periods=2, freq="M", name="month"),
    )
    before = frame.copy()
    assert cells(load(frame)) == {
        "month": ["2024-01-01", "2024-02-01"],
        "0": [1.234, None],
        "price": [1200, None],
        "mixed": ["1", "x"],
        "exact": [0.1, 2],
    }
    pd.testing.assert_frame_equal(frame, before)
    assert cells(load(load(frame), types={"price": "text"}))["price"] == ["1200", None]


@pytest.mark.parametrize(
    "text", ["shop\tsales\nA\t1\nB\t2", "| shop | sales |\n|---|--:|\n| A | 1 |\n| B | 2 |"]
)
def test_pasted_rows(cells, text):
    assert cells(load_pasted(text)) == SHOPS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n,,\n", "is empty"),
        (b"[]", "is empty"),
        (b"a,b\n", "no rows of data"),
        (PNG, "is a picture"),
        (b"<html><table></table></html>", "web page"),
        (b'{"a": 1}\n{"a": ', "line 2"),
        (gzip.compress(CSV)[:-9], "damaged"),
        (workbook(Data=[["a"], [1]])[:-40], "damaged"),
        (zipped(photo_png=PNG), "holds no CSV"),
        (b"," * 20_001, "20,000 columns"),
        (b"a,b\n1," + b"x" * 1_000_001, "longer than 1 MB"),
        (b'{"a":' * 40 + b"1" + b"}" * 40, "32 levels"),
        (b"[" * 100_000, "32 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause_in_both_languages(read, content, cause):
    with pytest.raises(DataAgentError, match=cause) as caught:
        read(content, "upload.json")
    assert "upload.json" in caught.value.render("zh")


@pytest.mark.parametrize(
    "content", [CSV * 100, gzip.compress(CSV * 100), zipped(a_csv=CSV * 100)], ids=range(3)
)
def test_the_size_limit_holds_for_what_is_unpacked_too(read, monkeypatch, content):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(DataAgentError, match="the most that is read"):
        read(content)


@pytest.mark.parametrize(
    ("source", "overrides", "cause"),
    [
        ("no such file.csv", {}, "no file at"),
        (7, {}, "type int"),
        (Upload("a", CSV), {"seperator": ";"}, "Choose from: sheet"),
        (Upload("a", CSV), {"time_zone": "Mars"}, "Europe/Paris"),
        (Upload("a", CSV), {"encoding": "klingon"}, "no text encoding"),
        (Upload("a", CSV + b"\xff,3"), {"encoding": "utf-8"}, "Line 4"),
    ],
)
def test_bad_arguments_name_their_cause(source, overrides, cause):
    with pytest.raises(DataAgentError, match=cause):
        load(source, **overrides)


def test_records_with_no_key_in_common_are_refused_before_they_fill_memory(read):
    content = json.dumps([{f"k{number}": 1} for number in range(15_000)]).encode()
    tracemalloc.start()
    with pytest.raises(DataAgentError, match="100,000,000 cells"):
        read(content)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize(
    ("names", "written", "misread"),
    [
        (["Région", "Quantité €"], "utf-8", "cp1252"),
        (["地区", "销售额"], "utf-8", "latin-1"),
        (["地区", "销售额(元)"], "gbk", "latin-1"),
        (["地区", "金额"], "utf-8", "gb18030"),
        (["region", "sales"], "utf-8-sig", "cp1252"),
    ],
)
def test_garbled_names_are_restored(read, names, written, misread):
    dataset = read(",".join(names).encode(written).decode(misread) + "\nEast,5\nWest,7\n")
    assert dataset.names == names
    assert "reading.restored" in [said.key for said in dataset.source.assumptions]


def test_sound_names_are_not_restored(read):
    names = ["Größe", "AÇÃO", "小时", "平", "Åtgärd", "Цена"]
    assert read(",".join(names) + "\n1,2,3,4,5,6\n7,8,9,1,2,3\n").names == names


@pytest.mark.parametrize(("above", "below"), [("gbk", "utf-8"), ("utf-8", "gbk")])
def test_a_header_may_have_another_encoding_than_its_records(read, cells, above, below):
    content = "地区,销售额\n".encode(above) + "华东地区,5\n华北地区,7\n".encode(below)
    assert cells(read(content)) == {"地区": ["华东地区", "华北地区"], "销售额": [5, 7]}
