"""Write three years of made-up orders: `python orders.py ROWS OUT.csv`.

Sales grow, peak each December and fall away in one region at the end, so a report has something to find.
A few rows are repeated, misspelt or incomplete, so cleaning has something to do.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

_BATCH = 500_000
_DAYS = np.arange("2023-01-01", "2026-01-01", dtype="datetime64[D]")
_REGIONS = pa.array(["Coast", "Highlands", "Islands", "Lakes", "Plains", None])
_CHANNELS = pa.array(["Web", "Shop", "Phone", "web", "Shop "])
_PRICES = {"Books": 18, "Garden": 55, "Kitchen": 40, "Music": 120, "Office": 25, "Travel": 150}
_PRODUCTS_EACH = 40


def _batch(first: int, rows: int, customers: int) -> pa.Table:
    random = np.random.default_rng(first)
    is_december = _DAYS.astype("datetime64[M]").astype(int) % 12 == 11
    demand = np.linspace(1, 1.4, len(_DAYS)) * np.where(is_december, 1.5, 1)
    day = random.choice(len(_DAYS), rows, p=demand / demand.sum())
    region = random.choice(len(_REGIONS), rows, p=[0.3, 0.14, 0.1, 0.2, 0.25, 0.01])
    region[(region == 3) & (day > len(_DAYS) - 90) & (random.random(rows) < 0.6)] = 0
    products = [f"{name[:3].upper()}-{number:02}" for name in _PRICES for number in range(_PRODUCTS_EACH)]
    product = random.integers(len(products), size=rows)
    category = product // _PRODUCTS_EACH
    quantity = random.geometric(0.35, rows)
    price = (np.array(list(_PRICES.values()))[category] * random.lognormal(0, 0.4, rows)).round(2)
    discount = random.choice([0, 0, 0, 0.05, 0.15, 0.25], rows)
    table = pa.table(
        {
            "order_id": np.arange(first, first + rows) + 1,
            "order_date": _DAYS[day],
            "customer_id": np.char.add("K", random.integers(customers, size=rows).astype(str)),
            "region": _REGIONS.take(region),
            "channel": _CHANNELS.take(random.choice(len(_CHANNELS), rows, p=[0.5, 0.35, 0.14, 0.005, 0.005])),
            "category": pa.array(list(_PRICES)).take(category),
            "product": pa.array(products).take(product),
            "quantity": quantity,
            "unit_price": price,
            "discount": discount,
            "revenue": (quantity * price * (1 - discount)).round(2),
            "rating": pa.array(random.binomial(4, 0.75, rows) + 1, mask=random.random(rows) < 0.02),
        }
    )
    return table.take(np.arange(rows) - (np.arange(rows) % 200 == 199))


def write_orders(rows: int, path: Path) -> None:
    with path.open("wb") as file:
        for first in range(0, rows, _BATCH):
            batch = _batch(first, min(_BATCH, rows - first), customers=max(rows // 10, 10))
            if not first:
                file.write(f"{','.join(batch.column_names)}\n".encode())
            csv.write_csv(batch, file, csv.WriteOptions(include_header=False, quoting_style="none"))


if __name__ == "__main__":
    write_orders(int(sys.argv[1]), Path(sys.argv[2]))
