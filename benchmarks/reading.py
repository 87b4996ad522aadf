"""Reading a CSV, beside Arrow, which takes every cell as it stands."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from pyarrow import csv

import data_agent
from benchmarks.bench import Bench, duration, show_table, verdict
from benchmarks.timing import time_call


def run(bench: Bench) -> None:
    rows = bench.sized(1_000_000)
    show_table(
        ["File", "Ours", "pyarrow", "Ratio", "Target", "Met"],
        _rows(bench, rows),
        f"`data_agent.load` on {rows:,} orders, against `pyarrow.csv.read_csv(...).to_pandas()` on the clean "
        "file. The messy one is in Windows-1252 with semicolons, a title, a total row, day-first dates, "
        "amounts such as `1.234,50 €`, percentages and `n/a`.",
    )


def _rows(bench: Bench, rows: int) -> Iterator[list[str]]:
    clean = bench.orders(rows)
    messy = bench.file(f"messy-{rows}.csv", partial(_write_messy, clean))
    first, second = (data_agent.load(path).to_pandas()["revenue"] for path in (clean, messy))
    pd.testing.assert_series_equal(first, second)
    readers = {
        "pyarrow": partial(time_call, lambda: csv.read_csv(clean).to_pandas()),
        "Clean": partial(time_call, partial(data_agent.load, clean)),
        "Messy": partial(time_call, partial(data_agent.load, messy)),
    }
    seconds = {name: bench.seconds(timing) for name, timing in bench.race(readers).items()}
    for name, most in [("Clean", 2), ("Messy", 4)]:
        ratio = seconds[name] / seconds["pyarrow"]
        times = [duration(seconds[name]), duration(seconds["pyarrow"])]
        yield [name, *times, f"{ratio:.2f}× as long", f"at most {most}×", verdict(ratio <= most)]


def _write_messy(clean: Path, path: Path) -> None:
    def euros(amount: float) -> str:
        return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))

    orders = pd.read_csv(clean, engine="pyarrow", parse_dates=["order_date"])
    messy = orders.assign(
        order_date=orders["order_date"].dt.strftime("%d.%m.%Y"),
        unit_price=orders["unit_price"].map(euros),
        revenue=orders["revenue"].map(euros),
        discount=orders["discount"].map("{:.0%}".format),
        rating=orders["rating"].map("{:.0f}".format, na_action="ignore").fillna("n/a"),
    )
    total = dict.fromkeys(messy, "") | {"order_id": "Total", "revenue": euros(orders["revenue"].sum())}
    with path.open("w", encoding="cp1252", newline="") as file:
        file.write("Orders, all regions\r\n\r\n")
        messy.to_csv(file, sep=";", index=False, lineterminator="\r\n")
        file.write(";".join(total.values()) + "\r\n")
