"""Questions about a loaded table, beside the pandas that an analyst would write for each."""

from collections.abc import Callable
from functools import partial

import pandas as pd

import data_agent
from benchmarks.bench import Bench, duration, middle, show_table, verdict
from benchmarks.timing import Timing, time_call

_ALLOWANCE = 0.05
_OPENING = "how many orders are there?"
_BY_HAND: dict[str, Callable[[pd.DataFrame], object]] = {
    "total revenue by region": lambda df: df.groupby("region")["revenue"].sum(),
    "only 2024": lambda df: df[df["order_date"].dt.year == 2024].groupby("region")["revenue"].sum(),
    "average rating by category and channel": lambda df: df.groupby(["category", "channel"])["rating"].mean(),
    "monthly revenue": lambda df: df.groupby(df["order_date"].dt.to_period("M"))["revenue"].sum(),
    "top 10 products by revenue": lambda df: df.groupby("product")["revenue"].sum().nlargest(10),
    "top 5 customers by revenue": lambda df: df.groupby("customer_id")["revenue"].sum().nlargest(5),
    "median unit price by category": lambda df: df.groupby("category")["unit_price"].median(),
    "number of distinct customers by channel": lambda df: df.groupby("channel")["customer_id"].nunique(),
    "total quantity where revenue is over 500": lambda df: df.loc[df["revenue"] > 500, "quantity"].sum(),
    "show the 10 rows with the highest revenue": lambda df: df.nlargest(10, "revenue"),
}


def run(bench: Bench) -> None:
    rows = bench.sized(1_000_000)
    path = bench.orders(rows)
    frame = pd.read_csv(path, engine="pyarrow", parse_dates=["order_date"])
    ours: dict[str, list[Timing]] = {request: [] for request in [_OPENING, *_BY_HAND]}
    by_hand: dict[str, list[Timing]] = {request: [] for request in _BY_HAND}
    for _ in range(bench.rounds + 1):
        chat = data_agent.Conversation(path)
        for request, timings in ours.items():
            timings.append(time_call(partial(_ask, chat, request)))
            if request in by_hand:
                by_hand[request].append(time_call(partial(_BY_HAND[request], frame)))

    def row(request: str) -> list[str]:
        own, other = (bench.seconds(middle(timings[request][1:])) for timings in (ours, by_hand))
        most = _ALLOWANCE + 2 * other
        return [request, duration(own), duration(other), duration(most), verdict(own <= most)]

    first, later = bench.seconds(ours[_OPENING][0]), bench.seconds(middle(ours[_OPENING][1:]))
    show_table(
        ["Request", "Ours", "pandas", "Target", "Met"],
        map(row, _BY_HAND),
        f"From the request to the answer and its chart, on {rows:,} rows, read afresh for each round. "
        f"The target is {duration(_ALLOWANCE)} plus twice the pandas time. A table's first question also "
        f"cleans it, and takes {duration(later)}; a process's first takes {duration(first)}.",
    )


def _ask(chat: data_agent.Conversation, request: str) -> None:
    analysis = chat.ask(request)
    assert analysis.status == "answered", f"{request}: {analysis.answer}"
