"""Aggregates that depend on time order: a balance's last value, a counter's increase."""

import narwhals as nw

from data_agent.tables.dataset import ROW, Column, Dataset, Frame, count_rows
from data_agent.tables.profile import profile, sample
from data_agent.tables.roles import main_date
from data_agent.tables.time.named_periods import named_periods, period_order

_MAX_PANEL_KEYS = 6
_FEWEST_STEPS = 10


def order_column(dataset: Dataset) -> str:
    date = main_date(dataset)
    return date.name if date else ROW


def time_order(dataset: Dataset) -> nw.Expr:
    """Rises with the date, or else with the year or named period, or else with the row."""
    periods = _periods(dataset)
    return period_order(periods, sample(dataset)) if periods else nw.col(order_column(dataset))


def _periods(dataset: Dataset) -> list[Column]:
    return [] if main_date(dataset) else named_periods(dataset.columns, sample(dataset))


def file_order(dataset: Dataset) -> nw.Expr:
    """Rises with time among rows of one date, though a statement may list the newest first."""
    date = order_column(dataset)
    dates = sample(dataset.original).get(date)
    is_newest_first = dates is not None and dates.nunique() > 1 and dates.dropna().is_monotonic_decreasing
    return nw.col(ROW) * (-1 if is_newest_first else 1)


def panel_keys(dataset: Dataset) -> list[str]:
    """The columns that tell apart series recorded side by side, such as the stock of each warehouse."""
    return dataset.memo("panel keys", lambda: _find_panel_keys(dataset))


def is_side_by_side(dataset: Dataset) -> bool:
    """Whether the balances of one date add up. A snapshot's do, though no column tells its rows apart."""
    date = main_date(dataset)
    is_snapshot = (
        date is not None
        and date.meaning == "snapshot"
        and profile(dataset)[date.name].distinct < dataset.rows / 2
    )
    return is_snapshot or bool(panel_keys(dataset))


def _find_panel_keys(dataset: Dataset) -> list[str]:
    def combinations(names: list[str]) -> int:
        return count_rows(dataset.frame.select(*map(nw.col, names)).unique())

    times = [column.name for column in _periods(dataset)] or [order_column(dataset)]
    if times == [ROW] or (dates := combinations(times)) == dataset.rows:
        return []
    labels = [c.name for c in dataset.with_role("category", "id") if c.name not in times][:_MAX_PANEL_KEYS]
    categories = [name for name in labels if dataset.column(name).role == "category"]
    together = [list(names) for names in dict.fromkeys((tuple(categories), tuple(labels))) if len(names) > 1]
    for keys in [*([name] for name in labels), *together]:
        # One row for each series and date, and most series on most dates.
        if combinations([*times, *keys]) == dataset.rows and 2 * dataset.rows >= dates * combinations(keys):
            return keys
    return []


def account_key(dataset: Dataset, balance: str) -> str | None:
    """In a log of movements, the account or product that each has a running balance of its own."""

    def find() -> str | None:
        whole, date = dataset.original, order_column(dataset)
        if balance not in whole.names or date not in whole.names:
            return None
        rows = sample(whole).sort_values(date, kind="stable")
        overall = rows[balance].diff().abs().mean()
        for column in whole.with_role("category", "id"):
            if column.meaning in ("customer", "product", "store") and column.name in dataset.names:
                steps = rows.groupby(column.name, observed=True)[balance].diff().abs().dropna()
                # One balance for all would move further between an account's rows than between any two.
                if len(steps) >= _FEWEST_STEPS and steps.mean() < 0.8 * overall:
                    return column.name
        return None

    return dataset.memo(("account key", balance), find)


def with_increase(dataset: Dataset, frame: Frame, column: str, name: str) -> Frame:
    """Add each row's rise over the reading before it. After a reset, the counter starts from zero."""
    keys, order = panel_keys(dataset), list(dict.fromkeys([order_column(dataset), ROW]))
    value, held = nw.col(column).cast(nw.Float64), nw.col(name)
    frame = frame.with_columns(value.alias(name))
    frame = frame.with_columns(held.fill_null(strategy="forward").over(*keys, order_by=order))
    frame = frame.with_columns(value.alias("__reading__"), held.shift(1).over(*keys, order_by=order))
    reading = nw.col("__reading__")
    rise = nw.when((reading < held).fill_null(False)).then(reading).otherwise(reading - held)
    return frame.with_columns(rise.alias(name)).drop("__reading__")


def keep_ends(
    frame: Frame, name: str, keys: list[str], orders: list[str], *, last: bool, spared: nw.Expr | None = None
) -> Frame:
    """Blank column `name` except on each group's last (or first) filled rows by `orders`, or if `spared`."""
    for order in orders:
        frame = frame.with_columns(__at__=nw.when(~nw.col(name).is_null()).then(nw.col(order)))
        end = nw.col("__at__").max() if last else nw.col("__at__").min()
        frame = frame.with_columns(__end__=end.over(*keys) if keys else end)
        at_end = (nw.col("__at__") == nw.col("__end__")).fill_null(False)
        at_end = at_end if spared is None else at_end | spared
        frame = frame.with_columns(nw.when(at_end).then(nw.col(name)).alias(name)).drop("__at__", "__end__")
    return frame
