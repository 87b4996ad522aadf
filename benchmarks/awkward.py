"""Orders in awkward shapes, and in each file format. Every shape keeps the orders' own columns."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

Writer = Callable[[pd.DataFrame, Path], object]

CHINESE = {
    "order_id": "订单号", "order_date": "订单日期", "customer_id": "客户编号", "region": "地区",
    "channel": "渠道", "category": "类别", "product": "产品", "quantity": "数量", "unit_price": "单价",
    "discount": "折扣", "revenue": "销售额", "rating": "评分",
}  # fmt: skip
_LABELS = {"region": "区", "channel": "渠道", "category": "类", "product": "号产品"}
_PROSE = "the parcel came late early damaged intact and support was kind slow, so I will not order again"


def write(writer: Writer, orders: Path, path: Path) -> None:
    writer(pd.read_csv(orders, parse_dates=["order_date"]), path)


def plain(orders: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(orders, preserve_index=False)
    at = table.column_names.index("order_date")
    is_daily = (orders["order_date"].dt.normalize() == orders["order_date"]).all()
    dates = table[at].cast(pa.date32() if is_daily else pa.timestamp("s"))
    csv.write_csv(table.set_column(at, "order_date", dates), path)


def wide(columns: int, orders: pd.DataFrame, path: Path) -> None:
    """Of the added columns, one in five holds labels and the rest numbers."""
    random, rows = np.random.default_rng(0), len(orders)
    added = {
        f"field_{at}": random.normal(100, 20, rows).round(2) if at % 5 else random.choice(list("ABCD"), rows)
        for at in range(columns - orders.shape[1])
    }
    plain(pd.concat([orders, pd.DataFrame(added)], axis=1), path)


def distinct_labels(orders: pd.DataFrame, path: Path) -> None:
    plain(orders.assign(product=orders["product"] + " lot " + orders["order_id"].astype(str)), path)


def long_text(orders: pd.DataFrame, path: Path) -> None:
    random = np.random.default_rng(0)
    passages = np.array([" ".join(random.choice(_PROSE.split(), 90)) for _ in range(1000)], object)
    first, second = passages[random.integers(len(passages), size=(2, len(orders)))]
    plain(orders.assign(comment=first + ".\n" + second), path)


def each_second(orders: pd.DataFrame, path: Path) -> None:
    plain(orders.assign(order_date=pd.date_range("2025-03-01", periods=len(orders), freq="s")), path)


def chinese(orders: pd.DataFrame, path: Path) -> None:
    def named(labels: pd.Series, ending: str) -> pd.Series:
        numerals = str.maketrans("0123456789", "零一二三四五六七八九")
        numbered = enumerate(labels.dropna().unique(), 1)
        return labels.map({label: f"第{number}{ending}".translate(numerals) for number, label in numbered})

    labels = {name: named(orders[name], ending) for name, ending in _LABELS.items()}
    translated = orders.assign(**labels, order_date=orders["order_date"].dt.strftime("%Y年%m月%d日"))
    translated.rename(columns=CHINESE).to_csv(path, index=False, encoding="gbk")


def workbook(orders: pd.DataFrame, path: Path) -> None:
    orders.to_excel(path, index=False, engine="xlsxwriter")


def _database(orders: pd.DataFrame, path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        orders.to_sql("orders", connection, index=False)


FORMATS: dict[str, Writer] = {
    "csv": plain,
    "tsv": lambda orders, path: orders.to_csv(path, sep="\t", index=False),
    "csv.gz": lambda orders, path: orders.to_csv(path, index=False),
    "csv.zip": lambda orders, path: orders.to_csv(path, index=False),
    "json": lambda orders, path: orders.to_json(path, orient="records", date_format="iso"),
    "jsonl": lambda orders, path: orders.to_json(path, orient="records", date_format="iso", lines=True),
    "parquet": lambda orders, path: orders.to_parquet(path),
    "xlsx": workbook,
    "sqlite": _database,
}
