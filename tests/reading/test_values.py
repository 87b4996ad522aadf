import pandas as pd
import pyarrow as pa
import pytest

import data_agent
from data_agent.core.errors import DataAgentError
from data_agent.reading.decisions import TableReading
from data_agent.reading.load import load
from data_agent.reading.table import apply
from data_agent.reading.types.cells import Cells


def table(values, name="x", separator=","):
    rows = (f'r{number}{separator}"{value}"\n' for number, value in enumerate(values.split("|")))
    return f"key{separator}{name}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("written", "values", "unit"),
    [
        ("1,234.5|12|-3", [1234.5, 12, -3], None),
        ("1.234,5|12,25|1.000", [1234.5, 12.25, 1000], None),
        ("1\u00a0234,5|1'000|７", [1234.5, 1000, 7], None),
        ("12,34,567|1,00,000", [1234567, 100000], None),
        ("$1,200.50|($300)|-$4|$-5|$ -", [1200.5, -300, -4, -5, None], "$"),
        ("12,50 €|3 €", [12.5, 3], "€"),
        ("5-|−6|+7|.5|1e3|1.5E-2", [-5, -6, 7, 0.5, 1000, 0.015], None),
        ("7%|-4.5%|0", [0.07, -0.045, 0], "%"),
        ("11%|12|13%", [0.11, 0.12, 0.13], "%"),
        ("1.2万|8500|1.05亿|3万元", [12000, 8500, 105000000, 30000], "¥"),
        ("$1.5M|$20k|$3", [1500000, 20000, 3], "$"),
        ("12 kg|3.5kg", [12, 3.5], "kg"),
        ("1|NA|n/a|-|NaN|2", [1, None, None, None, None, 2], None),
    ],
)
def test_numbers(read, cells, written, values, unit):
    dataset = read(table(written))
    assert (cells(dataset)["x"], dataset.column("x").unit) == (values, unit)
    assert not dataset.source.doubts


@pytest.mark.parametrize(
    "written",
    [
        "02134|10001",
        "9007199254740993123|9007199254740993777",
        "+4712345678901|+4712345678902",
        "NA|EMEA|APAC",
        "None|Basic|Full",
        "1|2|3|4|5+",
        "4B|12B|7B",
        "2 kg|5 lb|3 kg|20 lb",
        "1.2.10|1.3.11|2.1.12",
        "2010-11|2011-12",
        "10.0.0.1|10.0.0.2",
        "18-29|30-44",
        "NO|NO",
        "M|F",
        "536365|536366|536367|C536379",
        "10:30|11:45",
    ],
)
def test_text_that_only_resembles_something_else_stays(read, cells, written):
    assert cells(read(table(written)))["x"] == written.split("|")


@pytest.mark.parametrize(
    ("written", "first"),
    [
        ("01/03/2024|13/03/2024", "2024-03-01"),
        ("01/03/2024|3/13/2024", "2024-01-03"),
        ("01.03.24|02.03.24", "2024-03-01"),
        ("2024/3/1 9:05|2024/3/2", "2024-03-01 09:05:00"),
        ("1/13/24 12:05 AM|1/14/24 1:05 PM", "2024-01-13 00:05:00"),
        ("2024年3月1日 下午2:30|2024年3月2日", "2024-03-01 14:30:00"),
        ("2024年3月1日14时30分|2024年3月2日", "2024-03-01 14:30:00"),
        ("2024年3月|2024年12月", "2024-03-01"),
        ("1-Mar-24|2-Mar-24", "2024-03-01"),
        ("Friday, March 1st, 2024|March 2, 2024", "2024-03-01"),
        ("Mar-24|Apr-24", "2024-03-01"),
        ("2024-03|2024-04", "2024-03-01"),
        ("Q2 2024|Q3 2024", "2024-04-01"),
        ("[10/Oct/2023:13:55:36 -0700]|[11/Oct/2023:13:55:36 -0700]", "2023-10-10 13:55:36"),
        ("Sun Dec 04 04:47:44 2005|Mon Dec  5 04:47:44 2005", "2005-12-04 04:47:44"),
        ("Wed Oct 10 20:19:24 +0000 2018|Wed Oct 10 20:19:25 +0000 2018", "2018-10-10 20:19:24"),
        ("2015-10-18 18:01:47,978|2015-10-18 18:01:48,001", "2015-10-18 18:01:47.978000"),
        ("1700000000|1700000060", "2023-11-14 22:13:20"),
        ("1700000000123456789|1700000060123456789", "2023-11-14 22:13:20.123457"),
        ("45292|45293", "2024-01-01"),
        ("20240131|20240201", "2024-01-31"),
        ("2024041719|2024041800", "2024-04-17 19:00:00"),
        ("202404171930|202404180005", "2024-04-17 19:30:00"),
        ("2024041719|2024049999", "2034-02-20 09:48:39"),  # no such day, so these count seconds
    ],
)
def test_times(read, cells, written, first):
    dataset = read(table(written, "date"))
    assert cells(dataset)["date"][0] == first
    assert None not in cells(dataset)["date"]
    assert not dataset.source.doubts


@pytest.mark.parametrize(
    ("name", "written", "days"),
    [
        ("日期", "民國113年1月5日|民国99年12月31日", ["2024-01-05", "2010-12-31"]),
        ("日期", "113/01/05|113/02/29 09:30", ["2024-01-05", "2024-02-29 09:30:00"]),
        ("date", "97.02.29|99.12.31|100.01.05", ["2008-02-29", "2010-12-31", "2011-01-05"]),
        ("年月", "99年12月|100年1月", ["2010-12-01", "2011-01-01"]),
        ("日期(民國)", "98/01/05|99/12/31", ["2009-01-05", "2010-12-31"]),
        ("交易日期", "991231|1130105", ["2010-12-31", "2024-01-05"]),
        ("month", "jun.20|jul.20|ene.21", ["2020-06-01", "2020-07-01", "2021-01-01"]),
        ("month", "Nov/23|Dec/23", ["2023-11-01", "2023-12-01"]),
        ("date", "1/1/2024|2/1/2024|3/1/2024", ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ("date", "01/01/2024|01/02/2024|01/03/2024", ["2024-01-01", "2024-02-01", "2024-03-01"]),
    ],
)
def test_other_calendars_and_months(read, cells, name, written, days):
    assert cells(read(table(written, name)))[name] == days


@pytest.mark.parametrize(
    ("name", "written"), [("room", "101-12-25|102-11-03"), ("day", "Jun.20|Jun.21|Jun.22")]
)
def test_codes_and_days_with_no_year_stay_as_written(read, cells, name, written):
    assert cells(read(table(written, name)))[name] == written.split("|")


@pytest.mark.parametrize(
    ("name", "written", "years", "is_said"),
    [
        ("date", "Jan-41|Jan-48|Jan-55|Jan-99", [1941, 1948, 1955, 1999], True),
        ("date", "Jan-44|Feb-45", [1944, 1945], True),
        ("date", "Jan-20|Jan-35|Jan-48", [2020, 2035, 2048], True),
        ("maturity", "Jan-30|Jan-45|Jan-55", [2030, 2045, 2055], True),
        ("maturity", "Jan-30|Jan-45", [2030, 2045], False),
        ("date", "Jan-85|Jan-05|Jan-24", [1985, 2005, 2024], False),
    ],
)
def test_short_years_are_kept_together(read, cells, name, written, years, is_said):
    dataset = read(table(written, name))
    assert [int(day[:4]) for day in cells(dataset)[name]] == years
    assert bool(dataset.source.doubts) is is_said


@pytest.mark.parametrize("name", ["revenue", "sales_to_date", "response_time"])
def test_a_number_is_no_date_without_a_name_that_says_so(read, name):
    assert read(table("45292|45293", name)).column(name).type == "integer"


def test_dates_that_lean_neither_way_stay_as_written(read, cells):
    dataset = read(table("01/02/2024|05/03/2023"))
    assert cells(dataset)["x"] == ["01/02/2024", "05/03/2023"]
    offered = [load(dataset, **doubt.override) for doubt in TableReading.of(dataset).doubts]
    assert [cells(one)["x"][0] for one in offered] == ["2024-02-01", "2024-01-02"]


@pytest.mark.parametrize("asked", ["total revenue by month", "revenue in May 2024", "forecast revenue"])
def test_a_request_that_needs_open_dates_asks_for_their_order(read, asked):
    analysis = data_agent.analyze(read("day,revenue\n01/02/2024,5\n03/04/2024,6\n05/11/2024,7\n"), asked)
    assert analysis.status == "needs_clarification"
    assert "dmy" in analysis.answer and "mdy" in analysis.answer


@pytest.mark.parametrize("other", ["stock", "balance", "cumulative sales", "headcount"])
def test_open_dates_still_keep_a_balance_from_being_added_up(read, other):
    dataset = read(f"date,{other}\n01/02/2024,5\n03/04/2024,6\n05/11/2024,7\n")
    assert dataset.column("date").type == "datetime" and dataset.source.doubts


def test_another_date_does_not_stand_in_for_open_dates(read):
    dataset = read("ordered,shipped,n\n01/02/2024,2024-02-20,5\n05/11/2024,2024-12-01,6\n")
    assert dataset.column("ordered").type == "datetime" and dataset.source.doubts


def test_a_point_between_semicolons_stays_as_written(read, cells):
    dataset = read("shop;revenue\nA;1.234\nB;5.678\n")
    assert cells(dataset)["revenue"] == ["1.234", "5.678"]
    offered = [load(dataset, **doubt.override) for doubt in TableReading.of(dataset).doubts]
    assert [cells(one)["revenue"][0] for one in offered] == [1.234, 1234]
    asked = data_agent.analyze(dataset, "total revenue")
    assert asked.status == "needs_clarification" and "two ways" in asked.answer


def test_zoned_times_keep_their_clock_and_their_instant(read, cells):
    text = table("2024-03-30T23:30:00+01:00|2024-03-31T23:30:00+02:00")
    dataset = read(text)
    assert cells(dataset)["x"] == ["2024-03-30 23:30:00", "2024-03-31 23:30:00"]
    assert dataset.to_pandas()["x"][1] == pd.Timestamp("2024-03-31T21:30Z")
    assert cells(read(text, time_zone="Asia/Shanghai"))["x"][0] == "2024-03-31 06:30:00"


def test_times_from_several_zones_are_put_in_utc(read, cells):
    dataset = read(table("2024-03-01T12:00+08:00|2024-03-01T12:00-05:00"))
    assert cells(dataset)["x"] == ["2024-03-01 04:00:00", "2024-03-01 17:00:00"]


def test_a_date_takes_the_time_beside_it(read, cells):
    text = "Date;Time;n\n13/03/2004;18.00.00;1\n13/03/2004;19.00.00;2\n"
    assert cells(read(text))["Date"] == ["2004-03-13 18:00:00", "2004-03-13 19:00:00"]
    assert cells(read(text, join_date_time=False))["Date"] == ["2004-03-13"] * 2


@pytest.mark.parametrize(
    ("written", "chosen", "other"),
    [("01/02/2024|01/03/2024|01/04/2024", "2024-02-01", "2024-01-02"), ("1,234|5,678", 1234, 1.234)],
)
def test_a_doubt_offers_the_other_reading(read, cells, written, chosen, other):
    dataset = read(table(written))
    (doubt,) = TableReading.of(dataset).doubts
    again = load(dataset, **doubt.override)
    assert (cells(dataset)["x"][0], cells(again)["x"][0]) == (chosen, other)
    assert dataset.source.doubts == [doubt.message]
    assert not again.source.doubts


def test_other_columns_settle_an_ambiguous_one(read, cells):
    dataset = read("a;b;c;d\n1.234;2,5;01/02/2024;02/13/2024\n5.678;3;03/04/2024;02/14/2024\n")
    assert (cells(dataset)["a"][0], cells(dataset)["c"][0]) == (1234, "2024-01-02")
    assert not dataset.source.doubts


def test_the_whole_column_decides(read, cells):
    assert cells(read(table("01/02/2024|" * 2000 + "01/13/2024")))["x"][0] == "2024-01-02"
    assert cells(read(table("|".join(map(str, range(9000))) + "|007")))["x"][5] == "5"


def test_stray_text_and_infinity_are_counted_and_recoverable(read, cells):
    dataset = read(table("1.5|pending|2|inf|3|4|#DIV/0!|5|pending|6"))
    column = TableReading.of(dataset).columns[1]
    assert cells(dataset)["x"] == [1.5, None, 2, None, 3, 4, None, 5, None, 6]
    assert column.strays.texts == {"pending": 2, "#DIV/0!": 1}
    assert (column.strays.records, column.infinite) == ([2, 7, 9], 1)
    assert cells(load(dataset, types={"x": "text"}))["x"][:2] == ["1.5", "pending"]


def test_a_number_whose_square_overflows_is_read_as_infinity(read):
    values = read(table("1.5|2.5|1e160|3.5|1e99")).to_pandas()["x"]
    assert values.isna().tolist() == [False, False, True, False, False]
    assert values.std() == pytest.approx(5e98)


def test_a_block_of_totals_at_the_foot_goes_with_the_one_that_adds_up(read):
    records = [f"{device},on,word {at},{100 + 37 * at}" for at, device in enumerate(["PC", "Phone"] * 15)]
    foot = [",Total: shown,,19095", "PC,Total: shown,,9270", "Phone,Total: shown,,9825"]
    foot += [",Total: account,,25000", "PC,Total: account,,12000", "Phone,Total: account,,13000"]
    costs = read("\n".join(["device,state,keyword,cost", *records, *foot])).to_pandas()["cost"]
    assert (len(costs), costs.sum()) == (30, 19095)


def test_na_is_a_gap_in_text_where_the_numbers_use_it_so(read, cells):
    found = cells(read("sex,region,mass\nmale,NA,1\nNA,Europe,NA\nfemale,Asia,3\n"))
    assert (found["sex"][1], found["region"][0]) == (None, "NA")


def test_yes_and_no(read, cells):
    assert cells(read(table("Yes|no||YES")))["x"] == [True, False, None, True]
    assert cells(read(table("是|否")))["x"] == [True, False]


def test_mixed_currencies_get_a_column(read, cells):
    found = cells(read(table("$5|€7|$1", "price")))
    assert (found["price"], found["price currency"]) == ([5, 7, 1], ["$", "€", "$"])


def test_types_can_be_forced_or_refused(read, cells):
    assert cells(read(table("007|010"), types={"x": "integer"}))["x"] == [7, 10]
    assert cells(read(table("1|0"), types={"x": "boolean"}))["x"] == [True, False]
    assert cells(read(table("1|-999"), missing=["-999"]))["x"] == [1, None]
    for types in ({"key": "number"}, {"x": "integer"}, {"y": "text"}, {"key": "datetime"}):
        with pytest.raises(DataAgentError, match=next(iter(types))):
            read(table("1.5|2"), types=types)


def test_a_saved_reading_converts_a_batch_as_it_did_the_whole(read):
    dataset = read("day;amount\n01/02/2024;1.234\n02/13/2024;2,5\n")
    reading = TableReading.model_validate_json(TableReading.of(dataset).model_dump_json())
    batch = apply(reading, [Cells(pa.array(["01/02/2024"])), Cells(pa.array(["1.234"]))])
    assert batch.iloc[0].tolist() == [pd.Timestamp("2024-01-02"), 1234]


def test_stock_codes_that_end_in_a_unit_stay_text(tmp_path):
    codes = [
        *map(str, range(22000, 22060)),
        "85123L",
        "85124L",
        "84406B",
        "84029G",
        "84029E",
        "15056N",
        "POST",
    ]
    path = tmp_path / "lines.csv"
    path.write_text("StockCode,Quantity\n" + "".join(f"{code},2\n" for code in codes))
    assert load(path).to_pandas()["StockCode"].tolist() == codes


def test_codes_that_start_like_a_currency_stay_codes(read, cells):
    rows = "".join(f"RM100{n},RM100{n},RM100{n}\n" for n in range(1, 4))
    found = cells(read(f"EmpID,Material,Price\n{rows}"))
    assert found["EmpID"] == found["Material"] == ["RM1001", "RM1002", "RM1003"]
    assert found["Price"] == [1001, 1002, 1003]


@pytest.mark.parametrize(
    "written",
    [
        ["45m", "1h 30m", "2h"],
        ["PT45M", "PT1H30M", "PT7200S"],
        ["45 min", "1 hr 30 min", "2 hours"],
        ["45分钟", "1小时30分", "2小时"],
    ],
)
def test_lengths_of_time_in_parts_add_up(read, cells, written):
    table = read("task,logged\n" + "".join(f"t{at},{text}\n" for at, text in enumerate(written)))
    assert (cells(table)["logged"], table.column("logged").unit) == ([0.75, 1.5, 2], "h")


@pytest.mark.parametrize(
    ("written", "first", "is_doubted"),
    [
        ("22-Jan-01 22-Jan-02 22-Jan-03", "2022-01-01", True),
        ("22-Jan-31 22-Feb-28 22-Mar-31", "2022-01-31", True),
        ("21-Dec-20 21-Dec-27 22-Jan-03 22-Jan-10 22-Jan-17 22-Jan-24", "2021-12-20", False),
        ("98-Jan-05 99-Feb-11 01-Mar-04", "1998-01-05", False),
        ("05-Mar-24 17-Apr-24", "2024-03-05", False),
        ("01-Jan-20 01-Jan-21 01-Jan-22", "2020-01-01", False),
        ("22-Jan-01 15-Feb-99", "2001-01-22", False),
    ],
)
def test_either_end_of_a_date_with_a_named_month_may_be_the_year(read, cells, written, first, is_doubted):
    dataset = read("date,sales\n" + "".join(f"{day},5\n" for day in written.split()))
    assert (cells(dataset)["date"][0], bool(dataset.source.doubts)) == (first, is_doubted)


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("date,day,n\n21-Jan-22,Fri,1\n22-Jan-20,Thursday,2\n", ["2021-01-22", "2022-01-20"]),
        ("date,day,n\n01/02/2024,周二,1\n03/04/2024,周一,2\n", ["2024-01-02", "2024-03-04"]),
        ("date,n\nTue 01/02/2024,1\nMon 03/04/2024,2\n", ["2024-01-02", "2024-03-04"]),
    ],
)
def test_weekdays_settle_the_order_of_dates(read, cells, text, days):
    dataset = read(text)
    assert (cells(dataset)["date"], dataset.source.doubts) == (days, [])


def test_dotted_dates_with_short_years_are_dates_under_a_date_header(read, cells):
    dataset = read(table("1.1.24|15.1.24|3.2.24", name="date"))
    assert cells(dataset)["date"] == ["2024-01-01", "2024-01-15", "2024-02-03"]


@pytest.mark.parametrize(
    ("name", "is_label"),
    [
        *((name, True) for name in ("size name", "款式名称", "floor")),
        *((name, False) for name in ("price", "grade", "year", "Store A", "transaction")),
    ],
)
def test_a_recurring_word_is_a_label_under_a_header_that_names_one(read, name, is_label):
    dataset = read(table("|".join(["48", "50", "52"] * 20 + ["XL"] * 3), name))
    assert (dataset.column(name).type == "text") is is_label


def test_a_note_on_a_numbered_label_is_only_beside_answers_that_use_it(read):
    rows = "".join(f"{2020 + at % 3},{'AB'[at % 2]},{at}\n" for at in range(30))
    chat = data_agent.Conversation(read(f"year,shop,revenue\n{rows}tbc,A,5\n"))
    assert "tbc" not in chat.ask("total revenue by shop").answer
    assert "tbc" in chat.ask("total revenue by year").answer


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.date_range("2024-01-01", periods=45).strftime("%Y%m%d"), "datetime"),
        (range(20240101, 20240146), "integer"),
    ],
)
def test_many_numbers_that_all_spell_a_day_are_dates_under_any_header(read, values, expected):
    assert read("ds,faults\n" + "".join(f"{value},3\n" for value in values)).column("ds").type == expected
