"""Reading changes a figure only on proof, and says so when it does."""

import gzip
import io
import zipfile
from datetime import timedelta

import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

import data_agent
from data_agent.core.errors import DataAgentError
from data_agent.reading import limits
from data_agent.reading.formats import files


def doubts(dataset):
    return [doubt.key.removeprefix("reading.doubt_") for doubt in dataset.source.doubts]


def column(name, *values):
    return f"n,{name}\n" + "".join(f'{"abcdefgh"[at]},"{value}"\n' for at, value in enumerate(values))


def workbook(rows, finish=lambda book, sheet: None):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        finish(book, sheet)
    return content.getvalue()


def test_blanks_under_a_label_stay_blank_unless_asked(read, cells):
    text = "firm,name,amount\nAcme,Ann,10\n,Bob,20\n,Cat,35\nGlobex,Dan,40\n,Eve,55\n"
    assert cells(read(text))["firm"] == ["Acme", None, None, "Globex", None]
    assert doubts(read(text)) == ["blanks"]
    assert cells(read(text, fill_labels=True))["firm"] == ["Acme"] * 3 + ["Globex"] * 2


def test_subtotals_prove_that_a_label_covers_the_rows_below(read, cells):
    text = "team,name,sales\nEast,Ann,112\n,Bob,20\nEast Total,,132\nWest,Cy,7\n,Di,134\nWest Total,,141\n"
    assert cells(read(text))["team"] == ["East", "East", "West", "West"]


def test_merged_numbers_fill_as_labels_but_not_as_amounts(read, cells):
    def merge(book, sheet):
        for place, value in ((0, 2024), (1, 17), (3, 50)):
            sheet.merge_range(1, place, 2, place, "")
            sheet.write(1, place, value)

    rows = [["Year", "Store", "Item", "Freight"], [0, 0, "pen"], [0, 0, "ink"], [2025, 18, "pad", 9]]
    found = cells(read(workbook(rows, merge), "book.xlsx"))
    assert (found["Year"], found["Store"], found["Freight"]) == (
        [2024, 2024, 2025],
        [17, 17, 18],
        [50, None, 9],
    )


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("section", ["1.1", "1.2", "1.10"]),
        ("x", ["1.1", "1.2", "1.10", "2"]),
        ("part", ["1E5", "10E4", "2E3"]),
        ("lot", ["7001", "12e3", "8120"]),
        ("x", ["10²", "10³", "2⁵"]),
        ("pain", ["None", "Mild", "Severe"]),
        ("insured", ["Yes", "No", "None"]),
        ("score", ["45:30", "28:14", "31:10"]),
        ("start time", ["08:30", "17:45", "23:10"]),
    ],
)
def test_labels_stay_as_written(read, cells, name, written):
    assert cells(read(column(name, *written)))[name] == written


@pytest.mark.parametrize(
    ("name", "written", "expected"),
    [
        ("price", ["1.1", "1.10", "2.5"], [1.1, 1.1, 2.5]),
        ("x", ["1.1", "1.10", "2.05"], [1.1, 1.1, 2.05]),
        ("x", ["9.5", "9.50", "12"], [9.5, 9.5, 12]),
        ("amount", ["1E5", "200", "300"], [100000, 200, 300]),
        ("x", ["1e+05", "200", "3e-1"], [100000, 200, 0.3]),
        ("area", ["10 m²", "12 m²"], [10, 12]),
        ("profit", ["▲1,200", "300", "△45"], [-1200, 300, -45]),
        ("change", ["▲12", "▼3", "▼-4"], [12, -3, -4]),
        ("amount", ['=""39.80""', '=""2""', '=""""'], [39.8, 2, None]),
        ("amount", ["`120.00", "`-4.50"], [120, -4.5]),
        ("moving time", ["45:00", "01:30:00", "15:30"], [45, 90, 15.5]),
        ("hours", ["8:30", "45:00", "-0:15"], [8.5, 45, -0.25]),
        ("x", ["26:30:00", "100:00:00"], [26.5, 100]),
        (
            "at",
            ["3/4/2025, 1:05 PM", "3/14/2025, 9:00\u202fAM"],
            ["2025-03-04 13:05:00", "2025-03-14 09:00:00"],
        ),
        ("at", ["20141013T000000", "20150225T093000"], ["2014-10-13", "2015-02-25 09:30:00"]),
        ("paid", ["13/01/2024", "45292", "45293.5"], ["2024-01-13", "2024-01-01", "2024-01-02 12:00:00"]),
        ("id", ["'0012", "'012", "'7"], ["0012", "012", "7"]),
        ("amount", ["4000000000000000000", "5"], [4e18, 5]),
        ("credit card", ["4000000000000001", "4000000000000002"], ["4000000000000001", "4000000000000002"]),
        ("创建时间", ["45292.5", "45293.25"], ["2024-01-01 12:00:00", "2024-01-02 06:00:00"]),
        ("response time", ["45292.5", "45293.25"], [45292.5, 45293.25]),
        ("due", ["2024-01-05", "0000-00-00"], ["2024-01-05", None]),
        ("amount", ["1.7e308", "2", "3"], [None, 2, 3]),
    ],
)
def test_values_as_exports_write_them(read, cells, name, written, expected):
    assert cells(read(column(name, *written)))[name] == expected


def test_none_stays_an_answer_beside_a_column_that_uses_it_for_gaps(read, cells):
    assert cells(read("pain,doses\nNone,None\nNone,1\nMild,2\n"))["pain"] == ["None", "None", "Mild"]


def test_elapsed_time_cells_are_lengths(read, cells):
    def write(book, sheet):
        lengths = [timedelta(hours=hours) for hours in (8.5, 30, 1.25)]
        sheet.write_column(1, 1, lengths, book.add_format({"num_format": "[h]:mm"}))

    assert cells(read(workbook([["who", "x"], ["a"], ["b"], ["c"]], write), "a.xlsx"))["x"] == [8.5, 30, 1.25]


@pytest.mark.parametrize("header", [' "name","amount"', '"name", "amount"', ' "name", "amount"'])
def test_a_space_before_a_quoted_header(read, header):
    assert read(header + "\n" + "a,1\nb,2\nc,4\nd,5\n").names == ["name", "amount"]


def test_a_supplier_called_total_stays_though_two_rows_add_up_to_it(read):
    table = read("station,amount\nShell,40\nBP,60\nTotal,100\nEsso,30\n")
    assert (table.rows, doubts(table)) == (4, ["total_kept"])
    assert read("station,amount\nBP,60\nEsso,30\nShell,40\nQ8,55\nTotal,70\n").rows == 5


@pytest.mark.parametrize(
    "rows",
    [
        ["Max,360,10", "All Star Fuels,273,20", "Shell,245,30", "BP,14,20", "Max,360,10"],
        ["Total,5,60", "Shell,7,50", "BP,9,10", "Total,8,60", "Esso,4,20"],
        ["Total,2.2,20", "BP,1.2,40", "Esso,1.1,10", "Q8,1.1,25", "Total,2.2,20"],
    ],
)
def test_a_recurring_firm_is_no_total_by_a_coincidence(read, rows):
    assert read("supplier,amount,units\n" + "\n".join(rows)).rows == len(rows)


@pytest.mark.parametrize("stale", [630, 306])
def test_a_last_total_that_is_out_of_date_is_not_added_in(read, stale):
    table = read("store,sales\n" + "".join(f"S{n},{100 + n}\n" for n in range(1, 11)) + f"Total,{stale}\n")
    assert (table.rows, doubts(table)) == (10, ["total_unbalanced"])


@pytest.mark.parametrize(
    ("text", "rows", "doubt"),
    [
        ("month,cost\nJan,400\nFeb,250\nMar,90\nApr,900\nTotal,740\n", 4, "total_unbalanced"),
        ("name,cost\nAnn,400\nCy,300\nBo,250\nTotal,650\n", 3, "total_unbalanced"),
        ("month,cost\nJan,400\nFeb,250\nMar,90\nApr,900\nTotal,777\n", 5, "total_kept"),
    ],
)
def test_a_last_total_that_later_rows_have_outgrown(read, text, rows, doubt):
    table = read(text)
    assert (table.rows, doubts(table)) == (rows, [doubt])


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Britain,612\nEngland,213\nScotland,255\nWales,144\n", [213, 255, 144]),
        ("Total,1000\nNorth,310\nSouth,250\nWest,140\n", [310, 250, 140]),
        ("Travel,600\nTravel - of which flights,100\nFood,400\n", [600, 400]),
    ],
)
def test_a_whole_or_a_part_that_only_its_place_shows(read, cells, rows, kept):
    assert cells(read("label,figure\n" + rows))["figure"] == kept


def test_blanks_that_orders_explain_leave_no_doubt(read, cells):
    rows = "I1,2024-01-02,Acme,a,10\n,,,b,20\nI2,2024-02-02,Bolt,a,5\nI3,2024-02-03,Acme,c,7\n,,,a,1\n"
    table = read("Invoice,Date,Customer,Item,Amount\n" + rows)
    assert (cells(table)["Invoice"], doubts(table)) == (["I1", "I1", "I2", "I3", "I3"], [])


@pytest.mark.parametrize("whole", [1203, 1210])
def test_a_published_total_and_its_of_which_rows_are_set_aside(read, cells, whole):
    rows = f"K0,All areas,{whole}\nE1,North,410\nE11,of which: cities,300\n"
    rows += "E2,South,520\nE3,East,150\nE4,West,123\n"
    assert cells(read("code,area,homes\n" + rows))["homes"] == [410, 520, 150, 123]


def test_formulas_that_were_never_calculated_are_not_zeros(read, cells):
    rows = [["item", "units", "sales"], ["pen", 2, "=B2*3"], ["ink", 0, "=B3*3"]]
    content = workbook(rows)
    blank = io.BytesIO()  # other libraries write no result at all
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(blank, "w") as new:
        for part in old.namelist():
            new.writestr(
                part, old.read(part).replace(b"</f><v>0</v>", b"</f><v/>").replace(b"fullCalc", b"x")
            )
    for table in (read(content, "a.xlsx"), read(blank.getvalue(), "a.xlsx")):
        assert (cells(table)["sales"], doubts(table)) == ([None, None], ["uncalculated"])
    calculated = workbook(rows, lambda book, sheet: sheet.write_formula(1, 2, "=B2*3", None, 6))
    assert cells(read(calculated, "a.xlsx"))["sales"] == [6, 0]


@pytest.mark.parametrize("engine", ["pandas", "duckdb"])
@pytest.mark.parametrize("again", ["#{}", ""])
def test_order_details_reach_every_line_and_amounts_count_once(read, engine, again):
    first, second = again.format(1), again.format(2)
    text = (
        "Name,Status,Total,Item,Units,Country\n"
        f"#1,paid,55,pen,2,US\n{first},,,ink,1,\n#2,refunded,75,ink,1,CA\n{second},,,pad,4,\n#3,paid,9,pen,3,US\n"
    )
    rows = read(text, engine=engine).to_pandas()
    assert rows["Status"].tolist() == ["paid", "paid", "refunded", "refunded", "paid"]
    assert (rows["Name"].tolist(), rows["Total"].sum()) == (["#1", "#1", "#2", "#2", "#3"], 139)


def test_repeated_columns_of_a_list_become_one(read, cells):
    text = "Key,Labels,Labels,Points\nA-1,api,urgent,3\nA-2,urgent,,1\nA-3,,,2\n"
    assert cells(read(text))["Labels"] == ["api; urgent", "urgent", None]
    assert len(read("Key,Name,Name\nA-1,Ann,Lee\nA-2,Bo,Wu\n").names) == 3


def test_a_survey_with_three_header_rows(read, cells):
    tags = ",".join(f'"{{""ImportId"":""{tag}""}}"' for tag in ("_recordId", "QID1"))
    table = read(f"ResponseId,Q1\nResponse ID,How safe is it?\n{tags}\nR_a,4\nR_b,2\n")
    assert cells(table) == {"ResponseId": ["R_a", "R_b"], "Q1 (How safe is it?)": [4, 2]}


def test_a_bill_that_ends_in_a_summary_of_its_own(read, cells):
    text = "时间,单号,金额\n`2025-06-03,`A1,`12.00\n`2025-06-04,`A2,`4.50\n总单数,总金额\n`2,`16.50\n"
    assert cells(read(text))["金额"] == [12, 4.5]


@pytest.mark.parametrize(
    "page",
    [
        "<html><body><table><tr><td><table><tr><th>Team</th><th>Name</th><th>Sales</th></tr>"
        "<tr><td rowspan=2>R&amp;D</td><td>Ann</td><td>1,200</td></tr><tr><td>Bo</td><td>300</td></tr>"
        "</table></td></tr></table></body></html>",
        '<?xml version="1.0"?><Workbook><Worksheet><Table>'
        "<Row><Cell><Data>Team</Data></Cell><Cell><Data>Name</Data></Cell><Cell><Data>Sales</Data></Cell></Row>"
        '<Row><Cell ss:MergeDown="1"><Data>R&amp;D</Data></Cell><Cell><Data>Ann</Data></Cell>'
        '<Cell><Data>1200</Data></Cell></Row><Row><Cell ss:Index="2"><Data>Bo</Data></Cell>'
        "<Cell><Data>300</Data></Cell></Row></Table></Worksheet></Workbook>",
    ],
)
def test_markup_saved_as_xls(read, cells, page):
    assert cells(read(page, "a.xls")) == {"Team": ["R&D", "R&D"], "Name": ["Ann", "Bo"], "Sales": [1200, 300]}


def test_a_header_that_has_slipped_is_reported(read):
    assert doubts(read("Payee,Payment Date,Amount\nAnn,3,2024-01-05\nBo,12,2024-01-09\n")) == ["slipped"]
    assert doubts(read("month,date,sales to date\nMay,3,20\nMay,12,45\n")) == []


def test_small_files_that_unpack_past_the_limit_are_refused_unread(read, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    monkeypatch.setattr(files, "_UNMEASURED_BYTES", 1000)
    monkeypatch.setattr(parquet.ParquetFile, "read", lambda *_: pytest.fail("it was unpacked"))
    content = io.BytesIO()
    texts = pa.DictionaryArray.from_arrays([0] * 2000 + [1] * 200, ["a", "b" * 500_000])
    parquet.write_table(pa.table({"note": texts}), content, store_schema=False)
    rows = gzip.compress(b"n\n" + b"1\n" * 300_000)
    for packed in (content.getvalue(), rows + rows):
        with pytest.raises(DataAgentError, match="unpacks to more than"):
            read(packed)
    assert read(rows).rows == 300_000


def test_of_which_rows_in_a_long_table(read):
    rows = "".join(f"{year},Tax,{year}\n{year},of which: VAT,40\n" for year in range(1000, 3600))
    assert read("n,item,amount\n" + rows).rows == 2600


def test_the_header_tells_a_stale_total_from_a_firm(read):
    rows = "A,10\nB,20\nC,30\nTotal,50\n"
    assert (read("region,sales\n" + rows).rows, read("supplier,sales\n" + rows).rows) == (3, 4)
    assert read("date,supplier,sales\n2025-01-01,A,40\n2025-01-02,B,60\n2025-01-03,Total,100\n").rows == 3


@pytest.mark.parametrize("amount", [70, 900])
def test_a_last_firm_called_total_stays_and_is_pointed_out(read, amount):
    table = read(f"supplier,amount\nBP,60\nEsso,30\nShell,40\nQ8,55\nTotal,{amount}\n")
    assert (table.rows, doubts(table)) == (5, ["total_kept"])
    assert data_agent.analyze(table, "total amount").table.rows == [[185 + amount]]


def test_a_total_under_firms_is_set_aside_though_a_figure_was_edited(read):
    table = read("supplier,amount\n" + "".join(f"S{n},{100 + n}\n" for n in range(10)) + "Total,900\n")
    assert (table.rows, doubts(table)) == (10, ["total_unbalanced"])


def test_a_round_whole_is_proved_by_the_digits_of_its_parts(read, cells):
    assert cells(read("Borough,Homes\nLondon,1000\nCamden,310\nBrent,420\nEaling,270\n"))["Homes"] == [
        310,
        420,
        270,
    ]


def test_one_later_line_that_repeats_its_orders_number_gets_its_details(read, cells):
    text = "Name,Status,Total,Item\n#1,paid,30,Cap\n#1,,,Mug\n#2,refunded,5,Pen\n"
    assert (cells(read(text))["Status"], cells(read(text))["Total"]) == (
        ["paid", "paid", "refunded"],
        [30, None, 5],
    )


def test_none_answers_how_many(read, cells):
    text = "guest,How many children?\na,None\nb,1\nc,2\nd,3\ne,1\n"
    assert cells(read(text))["How many children?"] == ["None", "1", "2", "3", "1"]


def test_a_volume_of_000_leaves_its_column_a_number(tmp_path):
    path = tmp_path / "quotes.csv"
    path.write_text("Day,Volume,Account\n1,000,000\n2,38700,100\n3,1884400,200\n4,9500,100\n")
    quotes = data_agent.load(path)
    assert (quotes.column("Volume").type, quotes.column("Account").type) == ("integer", "text")
