import pytest

from data_agent.reading.decisions import TableReading

SHOPS = {"shop": ["A", "B", "C"], "units": [1, 2, 4], "sales": [100, 250, 50]}
TABLE = "shop,units,sales\nA,1,100\nB,2,250\nC,4,50\n"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", "|"),
        TABLE.replace(",", "，"),
        TABLE.replace(",", "   "),
        TABLE.replace(",", ", "),
        TABLE.replace("\n", "\r"),
        TABLE.replace("\n", "\r\r\n"),
        TABLE.replace("\n", ",,\n"),
        "\n,,,\n," + TABLE.replace("\n", "\n,"),
        "```csv\n" + TABLE + "```\n",
        "Sales report\nExported 2 May 2024\n\n" + TABLE,
        "Sales, by shop, for May\n\n" + TABLE,
        "# Exported: 2024-05-02\n# Source: till, north\n" + TABLE,
        "Report,Sales,\nYear,2024,\nOwner,Finance,\n\n" + TABLE,
        "Report,Sales\nYear,2024\n" + TABLE,
        "Details,Values,\n" + TABLE,
        TABLE.replace("sales\n", "sales\n,pcs,EUR\n"),
        TABLE.replace("sales\n", "sales\n门店,数量,销售额\n"),
        TABLE.replace("B,", "shop,units,sales\nB,"),
        TABLE + "Total,7,400\n",
        TABLE + "合 计,7,400\n注：不含税\n",
        TABLE + ",7,400\n",
        TABLE + ",Total:,£400.00\n",
        TABLE + "Total,7,400\nAverage,2.33,133.33\n",
        TABLE.replace("sales\n", "sales\nAll shops,7,400\n"),
        TABLE + "\nFigures are provisional\nAsk finance\n",
        TABLE + "Source: tills,,\n",
        TABLE + "(3 rows affected)\n",
    ],
)
def test_the_table_is_found_among_what_surrounds_it(read, cells, text):
    assert cells(read(text)) == SHOPS


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2.5\n2,3.5\n3,1\n", ["column_1", "column_2"], 3),
        ("AB-1,2.5\nAB-2,3.5\n", ["column_1", "column_2"], 2),
        ("2024-01-01,5\n2024-01-02,6\n", ["date", "column_2"], 2),
        ("red,small\nblue,large\nred,large\nblue,small\n", ["column_1", "column_2"], 4),
        ("name,city\nAnn,Oslo\nBo,Lima\n", ["name", "city"], 2),
        ("name\nAnn Lee\nBo Wu\n", ["name"], 2),
        ("price\n1,5\n2,25\n", ["price"], 2),
        ("country,2022,2023\nPeru,5,6\nChad,7,8\n", ["country", "2022", "2023"], 2),
        (",a,b\nx,1,2\ny,3,4\n", ["column_1", "a", "b"], 2),
        (",sales\nx,1\ny,3\n", ["column_1", "sales"], 2),
        ('"a","b"\n"1",5,6\n"2",7,8\n', ["column_1", "a", "b"], 2),
        ("a,a,A,a_2\n1,2,3,4\n", ["a", "a_3", "A_4", "a_2"], 1),
        ("lot,weight\nL0,pending\nL1,10.5\nL2,11\nL3,12\nL4,9\n", ["lot", "weight"], 5),
        ("id,name,a,b,c\n1,,,,\n2,x,1,2,3\n3,y,4,5,6\n", ["id", "name", "a", "b", "c"], 3),
        ("name,age,city\nAnn,31,Oslo\nBo,42,Lima\nZoe,,\n", ["name", "age", "city"], 3),
        ("name,age,city\nAnn,31,Oslo\nBo,42\nCy,7,Rome\n", ["name", "age", "city"], 3),
        ("name\nSmith, John\nDoe, Jane\n", ["name"], 2),
        ('"a,b"\n"1,2"\n"3,4"\n', ["a", "b"], 2),
        ("nm,400,410,420,430,440\na,1,3,2,5,4\nb,2,2,7,1,1\n", ["nm", "400", "410", "420", "430", "440"], 2),
        ("shop,a,b\nS1,tbc,late\nS2,1,2\nS3,3,4\nS4,5,6\nS5,7,8\n", ["shop", "a", "b"], 5),
        (
            "序号,地区,销量,金额\n1,华东,10,1.5\n2,华南,20,2.5\n合计,,30,4\n制表：张三,,审核：李四,\n",
            ["序号", "地区", "销量", "金额"],
            2,
        ),
        (
            "Owner,Finance\nMonth,June\nname,city,job\nAnn,Oslo,cook\nBo,Lima,clerk\n",
            ["name", "city", "job"],
            2,
        ),
        ("AB-1,Oslo\nAB-2,Lima\nAB-30,Rome\n", ["column_1", "column_2"], 3),
        ("# id,mass\n1,2\n3,4\n", ["# id", "mass"], 2),
        ("Instrument,FX-2\nPoints,3\nGain,2.5\n\nnm,A\n1,2\n2,3\n3,4\n4,4\n", ["nm", "A"], 4),
        (
            "Shop,2023,,2024,\n,Units,Sales,Units,Sales\nA,1,10,2,20\nB,3,30,4,40\n",
            ["Shop", "2023 Units", "2023 Sales", "2024 Units", "2024 Sales"],
            2,
        ),
        (
            ",North,,South,\nday,in,out,in,out\n2024-01-01,1,2,3,4\n2024-01-02,5,6,7,8\n",
            ["day", "North in", "North out", "South in", "South out"],
            2,
        ),
        (
            "Shop,Sales,,Cost,\n,2023,2024,2023,2024\nA,1,10,2,20\nB,3,30,4,40\n",
            ["Shop", "Sales 2023", "Sales 2024", "Cost 2023", "Cost 2024"],
            2,
        ),
        (
            "id,Smoke?,Pets,\n,Response,Cat,Dog\n11,Yes,x,\n12,No,,x\n13,No,x,x\n",
            ["id", "Smoke?", "Pets Cat", "Pets Dog"],
            3,
        ),
    ],
)
def test_header(read, text, names, rows):
    dataset = read(text)
    assert (dataset.names, dataset.rows) == (names, rows)


def test_facts_about_each_column_are_not_records(read, cells):
    text = ",Hours,Jobs\nUnit,000,No.\nFrequency,Quarter,Quarter\nMonth,3,3\nSeries ID,A1234K,A1235L\n"
    text += "".join(f"202{n}-03-01,{n}.5,{n}\n" for n in range(9))
    assert cells(read(text))["Jobs"] == list(range(9))


@pytest.mark.parametrize(
    ("rows", "amounts"),
    [
        ("Shell,a,120\nBP,a,80\nTotal,a,95", [120, 80, 95]),
        ("Total,a,30\nBP,a,80\nTotal,a,80\nShell,a,7\nTotal,a,9", [30, 80, 80, 7, 9]),
        ("Total Gas Ltd,a,120\nBP,a,80\nShell,a,10\nTotal,,210", [120, 80, 10]),
        ("N,a,10\nN,b,20\nN Total,,30\nS,c,5\nS Total,,5\nGrand Total,,35", [10, 20, 5]),
        (
            "华东,甲,10\n华东,乙,20\n华东,小计,30\n华南,丙,5\n华南,丁,8\n华南,小计,13\n总计,,43",
            [10, 20, 5, 8],
        ),
        ("N,Total,30\nN,a,10\nN,b,20\nS,Total,13\nS,c,5\nS,d,8", [10, 20, 5, 8]),
        ("a,x,10.1\nb,x,20.2\nc,x,30.3\nd,x,40.4\nTotal,x,101.1", [10.1, 20.2, 30.3, 40.4]),
        ("a,x,10\n,,20\nc,x,30\n,,7", [10, 20, 30, 7]),
        ("Good,a,2\nAverage,a,1\nPoor,a,4\nGood,a,3\nAverage,a,3", [2, 1, 4, 3, 3]),
        ("Shell,a,120\nBP,a,80\nEni,a,100\nTotal,a,100", [120, 80, 100, 100]),
        ("Total sales,x,10\nTotal cost,x,4", [10, 4]),
    ],
)
def test_only_rows_that_add_up_are_totals(read, cells, rows, amounts):
    assert cells(read(f"who,what,amount\n{rows}\n"))["amount"] == amounts


def test_a_total_that_does_not_add_up_is_set_aside_with_a_doubt(read):
    text = TABLE + "Grand Total,9,999\n"
    dataset = read(text)
    (doubt,) = TableReading.of(dataset).doubts
    assert dataset.rows == 3
    assert "Row 5" in doubt.message.render("en")
    assert read(text, **doubt.override).rows == 4


def test_rows_set_aside_are_listed_by_their_place_in_the_file(read):
    reading = TableReading.of(read("Sales\n\n" + TABLE + "\nTotal,7,400\nNote: draft\n"))
    assert {rows.kind: rows.rows for rows in reading.set_aside} == {
        "title": [1],
        "blank": [],
        "total": [8],
        "note": [9],
    }


def test_a_second_table_is_left_out_and_offered(read, cells):
    text = TABLE + "\nStaff\nname,role,team\nAnn,cook,day\nBo,clerk,night\n"
    dataset = read(text)
    (doubt,) = TableReading.of(dataset).doubts
    assert cells(dataset) == SHOPS
    assert cells(read(text, **doubt.override))["name"] == ["Ann", "Bo"]


def test_overrides_place_the_header(read):
    assert read(TABLE, header_rows=0).rows == 4
    assert read(TABLE, header_row=2).names == ["A", "1", "100"]
    assert read(TABLE + "Source: tills\n", keep_notes=True).rows == 4
    assert read("a;b,c\n1;2,3\n", separator=";").names == ["a", "b,c"]


@pytest.mark.parametrize("place", [5, 700])
def test_uneven_rows_and_stray_quotes_lose_no_rows(read, cells, place):
    rows = [f"{n},item {n},{n % 7}" for n in range(1000)]
    rows[place] = f'{place},"12 inch,3'
    rows[place + 9] = f'{place + 9},"a, b",3'
    rows[place + 20] = f"{place + 20},short"
    assert cells(read("n,item,size\n" + "\n".join(rows)))["n"] == list(range(1000))


def test_uneven_rows_keep_their_order_in_a_long_file(read, cells):
    rows = [f"{n},x,1" if n % 100 else f"{n},x" for n in range(1, 1000)]
    rows[640] += ",extra"
    dataset = read("n,item,size\n" + "\n".join([*rows[:500], "", *rows[500:]]) + "\nSource: tills\n")
    assert cells(dataset)["n"] == list(range(1, 1000))
    assert "Row 643 has more cells" in dataset.source.doubts[0].render("en")


@pytest.mark.parametrize(
    ("row", "text"),
    [
        ('1,"say ""hi"", then go"', 'say "hi", then go'),
        ('1,"say \\"hi\\" now"', 'say "hi" now'),
        ('1,"C:\\dir\\"', "C:\\dir\\"),
        ('1, "a, b"', "a, b"),
        ('1,"1 Main St,\nTown,\nUK"', "1 Main St,\nTown,\nUK"),
        ('1,="007"', "007"),
        ('1,5" nail', '5" nail'),
        ("1,'a, b'", "a, b"),
    ],
)
def test_quoting(read, cells, row, text):
    assert cells(read(f"n,text\n{row}\n{row}\n"))["text"] == [text, text]


def under(header):
    """Three regions, with figures of three digits."""
    width = header.count(",")
    rows = {"North": 310, "South": 120, "East": 205}
    lines = (",".join([name, *(str(base + at * at) for at in range(width))]) for name, base in rows.items())
    return "\n".join([header, *lines])


@pytest.mark.parametrize("corner", ["region", "地区", "zorp"])
@pytest.mark.parametrize(
    "periods",
    [
        "1,2,3",
        "01,02,03",
        "11,12,1,2",
        "3,2,1",
        "１,２,３",
        "22,23,24",
        "202412,202501",
        "2024.01,2024.02",
        "45292,45323,45352",
    ],
)
def test_periods_written_as_numbers_are_a_header(read, corner, periods):
    table = read(under(f"{corner},{periods}"))
    assert (table.names, table.rows) == ([corner, *periods.split(",")], 3)


def test_years_head_figures_that_look_like_years(read):
    assert read("region,2023,2024\nNorth,1990,2040\nSouth,2011,2075\n").names == ["region", "2023", "2024"]


@pytest.mark.parametrize(
    "text",
    [
        "Ann,1,2,3\nBob,4,2,1\nCy,3,3,5\n",
        "North,2021,2022\nSouth,2019,2023\nEast,2018,2020\n",
        "Store,1,2\nOffice,7,3\nWarehouse,4,9\n",
        "a,1,2,3\nb,14,15,16\nc,27,28,29\n",
    ],
)
def test_a_record_that_happens_to_count_up_is_no_header(read, text):
    assert read(text).rows == 3


@pytest.mark.parametrize(
    "periods", ["01,02,03", "11,12,1", "202411,202412,202501", "2024.01,2024.02,2024.03"]
)
def test_numbered_months_can_be_turned_into_rows(read, periods):
    table = read(under(f"region,{periods}"), unpivot=True).to_pandas()
    assert (table["period"].nunique(), table["value"].sum()) == (3, 3 * 635 + 3 * 5)


def test_numbered_months_under_years_are_a_second_header_row(read):
    table = read(",2023,2023,2024,2024\n" + under("region,1,2,1,2"))
    assert (table.names, table.rows) == (["region", "2023 1", "2023 2", "2024 1", "2024 2"], 3)


def test_a_part_is_set_aside_in_other_languages_too(read, cells):
    table = read("item,amount\nMaterials,100\nWages,50\nwaarvan overtime,5\nRent,20\n")
    assert cells(table)["amount"] == [100, 50, 20]
