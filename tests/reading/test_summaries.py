"""Pivot tables, outlines and statements, whose rows are not all records."""

import numpy as np
import pytest

import data_agent
from data_agent.reading.reshape.unpivot import period_columns, unpivot

PIVOT = "Row Labels,Sales\nEast,1250\nPens,500\nInk,750\nWest,2130\nPens,1400\nInk,730\nNorth,90\nInk,90\n"


@pytest.mark.parametrize("foot", ["", "Grand Total,3470\n"])
def test_groups_above_their_parts_are_totals(read, cells, foot):
    dataset = read(PIVOT + foot)
    assert cells(dataset)["Sales"] == [500, 750, 1400, 730, 90]
    assert not dataset.source.doubts
    assert read(PIVOT, keep_totals=True).rows == 8


def test_groups_nest_to_any_depth(read, cells):
    text = "Area,GDP\nWorld,5230\nEurope,3120\nFrance,1400\nSpain,1720\nAsia,2110\nChina,1300\nIndia,810\n"
    assert cells(read(text))["Area"] == ["France", "Spain", "China", "India"]


def test_records_that_add_up_by_chance_stay(read):
    random = np.random.default_rng(0)
    for _ in range(60):
        values = random.integers(1, 9, random.integers(3, 10)) * random.choice([1, 100])
        text = "name,sales\n" + "".join(f"{'abcdefghi'[at]},{value}\n" for at, value in enumerate(values))
        assert read(text).rows == len(values)


def test_of_which_rows_are_not_added_to_their_whole(read, cells):
    rows = "一、教育,650\n  其中：小学,210\n    中学,330\n二、卫生,300\n  其中：医院,120\n三、交通,150\n"
    dataset = read("项目,决算数\n合  计,1100\n" + rows)
    assert (cells(dataset)["决算数"], dataset.source.doubts) == ([650, 300, 150], [])
    assert read("项目,决算数\n" + rows).rows == 3


def test_section_headings_are_not_records(read, cells):
    text = "Item,Sales\nEast,\nPens,500\nInk,750\nSubtotal,1250\nWest,\nPens,140\nInk,730\nSubtotal,870\n"
    assert cells(read(text))["Sales"] == [500, 750, 140, 730]


def test_a_label_written_once_names_its_group(read, cells):
    text = "Region,Product,Sales\nEast,Pens,500\n,Ink,750\nWest,Pens,140\n,Ink,730\n"
    assert cells(read(text))["Region"] == ["East", "East", "West", "West"]
    assert cells(read(text, fill_labels=False))["Region"] == ["East", None, "West", None]
    gaps = "Region,Product,Sales\nEast,Pens,5\n,Ink,7\nEast,Pads,1\n,Ink,3\n"
    assert cells(read(gaps))["Region"] == ["East", None, "East", None]


def test_statistics_at_the_foot_are_not_pupils(read):
    marks = "Pupil,Maths,Art\nAnn,50,61\nBo,70,82\nCy,90,73\n"
    assert read(marks + "Class average,70,72\nMax,90,82\nMin,50,61\n").rows == 3
    assert read(marks + "Max,90,82\n").rows == 4
    assert read(marks + "Max,55,60\nMin,71,80\n").rows == 5


def test_a_closing_balance_may_carry_the_totals(read, cells):
    rows = "2024-01-02,Rent,700,300\n2024-01-03,Food,55,245\n2024-01-04,Fuel,40,205\n"
    text = f"Date,Details,Debit,Balance\n{rows}2024-01-31,Closing balance,795,205\n"
    assert cells(read(text))["Debit"] == [700, 55, 40]


@pytest.mark.parametrize(
    ("written", "expected", "unit"),
    [
        ("12.50 DR|30.00 CR|4.00Dr", [-12.5, 30, -4], None),
        ("2 kg|500 g|3 kg", [2, 0.5, 3], "kg"),
        ("120ms|1.2s|85ms", [120, 1200, 85], "ms"),
        ("0:03:30|0:10:00|1:00:15", [3.5, 10, 60.25], "min"),
        ("7:30:00|26:15:00|8:00:00", [7.5, 26.25, 8], "h"),
    ],
)
def test_sides_units_and_lengths_of_time(read, cells, written, expected, unit):
    dataset = read("who,elapsed\n" + "".join(f"a,{cell}\n" for cell in written.split("|")))
    assert (cells(dataset)["elapsed"], dataset.column("elapsed").unit) == (expected, unit)


@pytest.mark.parametrize("text", ["Al,London\nBo,Paris\nCy,London\nDi,Rome\n", "fig\npear\nfig\npear\n"])
def test_a_first_row_that_recurs_is_a_record(read, text):
    assert read(text).rows == 4


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1252", "São Paulo"), ("cp1252", "Año Código"), ("cp1251", "Москва")]
)
def test_a_few_accented_letters_among_figures(read, cells, encoding, name):
    text = "shop,sales\n" + "Shop 1,25\n" * 300 + f"{name},5\n"
    assert cells(read(text.encode(encoding)))["shop"][-1] == name


def test_two_questions_are_not_two_quarters(read):
    assert not period_columns(read("id,q1,q2\n" + "".join(f"{n},{n % 5},{n % 3}\n" for n in range(20))))


@pytest.mark.parametrize(("title", "nature"), [("Sales by region", "flow"), ("Average price", "level")])
def test_the_title_says_what_period_columns_hold(read, title, nature):
    dataset = read(f"{title}\nRegion,2022,2023\nEast,1.5,2.5\nWest,3.5,4.5\n")
    assert unpivot(dataset).column("value").nature == nature


def test_a_label_that_sums_the_others_is_a_total(read, cells):
    rows = "2022,All ages,1235\n2023,All ages,2112\n"
    rows += "2022,Young,600\n2023,Young,1000\n2022,Old,635\n2023,Old,1112\n"
    for label in ("All ages", "Everyone"):
        assert cells(read("year,group,n\n" + rows.replace("All ages", label)))["n"] == [600, 1000, 635, 1112]
    assert read("地区,销售额\n北京,1200\n上海,872\n天津,600\n重庆,1500\n全市,4172\n").rows == 4


def test_revenue_is_no_total_of_the_lines_below_it(read):
    assert read("Line,2023\nRevenue,4172\nMaterials,1200\nWages,872\nRent,600\nProfit,1500\n").rows == 5


def test_a_count_does_not_hide_the_sum_below_it(read, cells):
    text = "Shop,Sales\na,120\nb,75\nc,300\nCount,3\nSum,495\nAverage,165\n"
    assert cells(read(text))["Sales"] == [120, 75, 300]


def test_quarters_and_years_among_months_are_left_out(read, cells):
    dataset = read("Product,Jan 2024,Feb 2024,Mar 2024,Q1 2024,2024\nA,10,20,30,60,60\nB,1,2,3,6,6\n")
    assert cells(unpivot(dataset))["value"] == [10, 1, 20, 2, 30, 3]


def test_nobody_is_born_in_the_future(read, cells):
    assert cells(read("name,DOB\na,14/03/48\nb,25/12/05\n"))["DOB"] == ["1948-03-14", "2005-12-25"]


def test_a_statement_is_reported_by_one_named_line(read):
    dataset = read("Line,2022,2023\nCost,700,800\nRevenue,1200,1500\nProfit,500,700\nMargin,41.7%,46.7%\n")
    summary = data_agent.analyze(dataset, "Analyze this data").findings[0].text
    assert "(Revenue) rose 25.0% in 2023, to 1,500" in summary


@pytest.mark.parametrize("districts", [3, 900])
def test_groups_above_their_parts_are_set_aside_at_any_length(read, cells, districts):
    sizes = np.random.default_rng(0).integers(100, 5000, (districts, 7))
    lines = ["area,population"]
    for at, wards in enumerate(sizes):
        lines += [
            f'District {at},"{wards.sum():,}"',
            *(f'Ward {at}-{n},"{w:,}"' for n, w in enumerate(wards)),
        ]
    assert sum(cells(read("\n".join(lines)))["population"]) == sizes.sum()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Nation,Births\nEngland and Wales,6054\nEngland,5770\nWales,284\nScotland,469\n", [5770, 284, 469]),
        ("Area,n\nEngland,5770\nFife,469\nWales,284\nEngland & Wales,6054\nTotal,6523\n", [5770, 469, 284]),
        ("Item,Hours\nBasic,40\nOvertime,5\nHours incl. overtime,45\nLeave,8\n", [40, 5, 8]),
        ("Item,Cost\nWages,5000\nincl. overtime,300\nRent,900\n", [5000, 900]),
        ("项目,金额\n工资,5200\n加班费,310\n工资(含加班费),5510\n房租,900\n", [5200, 310, 900]),
        ("Sex,People\nPersons,597542\nMales,291773\nFemales,305769\n", [291773, 305769]),
        (
            "Country,People\nIreland,5149139\nBenelux,30074418\nBelgium,11617623\nNetherlands,17811291\n"
            "Luxembourg,645504\n",
            [5149139, 11617623, 17811291, 645504],
        ),
    ],
)
def test_a_label_that_adds_up_a_few_others_is_a_total(read, cells, text, kept):
    dataset = read(text)
    assert list(cells(dataset).values())[1] == kept
    assert not dataset.source.doubts


def test_a_combined_label_is_found_in_every_year(read):
    random, lines = np.random.default_rng(1), []
    for year in range(1900, 2020):
        for month in range(1, 13):
            north, south, east = random.integers(100, 900, 3)
            values = {"North": north, "East": east, "North and South": north + south, "South": south}
            lines += [f"{year}-{month:02},{name},{value}\n" for name, value in values.items()]
    for some in (lines[:8], lines):
        assert read("month,branch,sales\n" + "".join(some)).rows == 0.75 * len(some)


@pytest.mark.parametrize(
    ("text", "is_doubted"),
    [
        ("dish,sold\nFish,10\nChips,20\nFish and chips,30\nPie,7\n", True),
        ("dish,sold\nFish,112\nChips,205\nFish and chips,341\nPie,7\n", False),
        ("product,price\nShampoo,4.25\nSoap,1.12\nShampoo and soap,5.37\nComb,2\n", False),
        ("payee,amount\nAnn,1000.12\nBo,2346.44\nCy,3346.56\nDi,9.5\n", False),
        ('customer,note,amount\nAnn,,90\nBo,"3 boxes, of which one damaged",40\nCy,,70\nDi,rush,5\n', False),
        (
            "date,note,amount\n2024-01-01,call,90\n2024-01-02,dont call,40\n2024-01-03,a,7\n2024-01-04,b,5\n",
            False,
        ),
    ],
)
def test_a_record_that_only_sounds_like_a_whole_or_a_part_stays(read, text, is_doubted):
    dataset = read(text)
    assert (dataset.rows, bool(dataset.source.doubts)) == (4, is_doubted)


def test_records_whose_labels_join_others_stay_whatever_their_figures(read):
    random = np.random.default_rng(0)
    places = ["Cuba", "Haiti", "Texas", "Belize"]
    pairs = [f"{first} and {second}" for first in places for second in places if first != second]
    areas = [*places, *pairs, *["Open sea"] * 9]
    for _ in range(40):
        lines = (f"Storm {at},{area},{random.integers(1, 5)}\n" for at, area in enumerate(areas))
        assert read("name,area,deaths\n" + "".join(lines)).rows == len(areas)
    dated = "date,region,sales\n2024-01-01,Kent,125\n2024-01-02,Essex,250\n2024-01-03,Kent and Essex,375\n"
    assert read(dated).rows == 3
