"""Numbers, dates and yes/no: the first line names a column, and the others are its cells. See harness.py."""

import csv
import io

from harness import fuzz, instrument, text_of, word_mutator

instrument("reading", "tables.roles", "tables.column_roles", "tables.natures")

from data_agent import load
from data_agent.reading.formats.files import Upload

COLUMNS = [
    "amount|$1,234.50|(€45.00)|1.234,5|12%|-|N/A",
    "price|1 234,5 kr|12,0 kr|7- kr",
    "金额|1.5万|3亿|２，３００元|暂无",
    "size|1.2k|3M|4.5bn|1e5",
    "weight|12 kg|13.5 kg|<5 kg",
    "code|00123|0456|12345678901234567890",
    "date|01/02/2024|13/02/24|2024-03-05|5 Mar 2024|March 5th, 2024",
    "日期|2024年3月5日|2024年12月1日 下午3:20|二〇二四年三月",
    "time|2024-03-31T01:30:00+01:00|2024-03-31T03:30:00.123+02:00|2024-10-27 02:30Z",
    "created|10/Oct/2023:13:55:36 -0700|Tue, 10 Oct 2023 13:55:36 GMT|2023-10-10 1:05 PM EST",
    "timestamp|1700000000|1700000000123|1700003600",
    "date|20240105|20240106|45292|45293.5",
    "period|2024-Q1|Q2 2024|2024-W05|Jan-24|FY2024|2024M03|202401",
    "hour|08:30|23:59:59|7:05 pm|24:00",
    "active|yes|No|Y|TRUE|是",
]
SEEDS = [column.replace("|", "\n") for column in COLUMNS]
SEEDS += ["\n".join([name, *[cell] * 3]) for name, *cells in map(str.splitlines, SEEDS) for cell in cells]
WORDS = [
    *"0 00 1 13 29 31 60 99 0000 0001 1677 2262 9999 9223372036854775808 1e308 1e999 inf nan".split(),
    *". , - + / : ( ) % $ ' e T Z +14:00 -99:99 万亿 ½ ² ٣ ５ − Feb PM #DIV/0! year id".split(),
    *["\n", " ", "\u00a0", "\u200b", "\x00", "9" * 400],
]


def check(data):
    name, *cells = text_of(data).split("\n")
    file = io.StringIO()
    csv.writer(file).writerows([["row", name], *enumerate(cells)])
    upload = Upload("values.csv", file.getvalue().encode())
    # The length picks a forced type, so that each reading meets cells that do not suit it.
    forced = [None, None, None, "integer", "number", "datetime", "boolean"][len(data) % 7]
    types = {name: forced} if forced else {}
    load(upload, separator=",", encoding="utf-8", header_row=1, header_rows=1, types=types).to_pandas()


fuzz(check, SEEDS, word_mutator(WORDS, SEEDS))
