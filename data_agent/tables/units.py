"""Amounts that must not be pooled: in several currencies, units or metrics, or on two sides of a ledger."""

import pandas as pd

from data_agent.glossary.families import known_values, listed
from data_agent.glossary.headers import read_header
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Column, Frame
from data_agent.tables.profile import count_labels
from data_agent.tables.sides import sides_of

_MEASURED_IN_UNITS = ("quantity", "count", "stock", "measurement", "price", None)


def link_units(columns: list[Column], sample: pd.DataFrame, frame: Frame) -> list[Column]:
    """Give each measure the column that holds its currency or unit, where that varies by row."""
    holders: dict[str, list[str]] = {"currency": [], "unit": [], "metric": [], "side": []}
    for column in columns:
        kind = _unit_kind(column, sample[column.name]) if column.role == "category" else None
        # Every row is asked, since one foreign amount that the sample missed would spoil a total.
        if kind and len({str(label).strip().lower() for label in count_labels(frame, column.name)}) > 1:
            holders[kind].append(column.name)
    # With no money in the table, its currency is that of the figures whose headers say nothing.
    holders["unnamed"] = [] if any(map(is_money, columns)) else holders["currency"]

    def linked(column: Column) -> Column:
        unit, sides = _holder(column, columns, holders, sample), holders["side"]
        is_sided = (
            sides
            and unit in holders["currency"]
            and _is_unsigned_amount(column, columns, sample[column.name])
        )
        return column.model_copy(update={"unit_column": unit, "side_column": sides[0] if is_sided else None})

    if not any(holders.values()):
        return columns
    return [linked(column) if column.nature else column for column in columns]


def _holder(
    column: Column, columns: list[Column], holders: dict[str, list[str]], sample: pd.DataFrame
) -> str | None:
    """Of the columns that could hold this measure's unit, the one that shares most words with it."""
    names, words = _candidates(column, columns, holders, sample), set(read_header(column.name).words)
    return max(names, key=lambda name: len(set(read_header(name).words) & words), default=None)


def _candidates(
    column: Column, columns: list[Column], holders: dict[str, list[str]], sample: pd.DataFrame
) -> list[str]:
    header, currencies = read_header(column.name), holders["currency"]
    if f"{column.name} currency" in currencies:
        return [f"{column.name} currency"]
    if is_money(column) and currencies:
        return [] if "converted" in header.marks else currencies
    if holders["side"] and _is_unsigned_amount(column, columns, sample[column.name]):
        return holders["side"]
    if holders["metric"] and header.words in (("amount",), ("value",), ("金", "额"), ("数", "值")):
        return holders["metric"]
    if column.meaning is None and holders["unnamed"]:
        return holders["unnamed"]
    if column.meaning == "value":
        return holders["metric"] + holders["unit"] + currencies
    return holders["unit"] if column.meaning in _MEASURED_IN_UNITS or header.words == ("amount",) else []


def _is_unsigned_amount(column: Column, columns: list[Column], values: pd.Series) -> bool:
    is_plain = column.meaning in ("amount", "value", "quantity", "target") and column.nature != "balance"
    is_the_amount = [other for other in columns if other.nature == "flow"] == [column]
    # Beside columns of debits and of credits, the side is that of the balance.
    has_own_side = read_header(column.name).names("debit", "credit")
    # A few corrections are negative in any ledger.
    return (is_plain or is_the_amount) and not has_own_side and (values < 0).mean() <= 0.05


def _are_line_items(labels: list[str]) -> bool:
    """The lines of an income statement, which must not be added to each other."""
    if len(labels) < 2 or len(labels) >= 50:
        return False
    named = []
    for read, label in enumerate(labels, 1):
        if found := read_header(label[:60]).measure:
            named.append(found.meaning)
        if 3 * (len(named) + len(labels) - read) < len(labels):  # a third can no longer be reached
            return False
    return {"revenue", "profit"} <= set(named)


def _unit_kind(column: Column, values: pd.Series) -> str | None:
    if column.meaning in ("currency", "metric"):
        return column.meaning
    if column.type != "text":
        return None
    labels = [
        str(label).strip().lower() for label in values.drop_duplicates().array[:51].dropna()[:50].tolist()
    ]
    if labels and sum(label in known_values("currencies") for label in labels) > 0.6 * len(labels):
        return "currency"
    if _are_line_items(labels):
        return "metric"
    is_other = any(listed(match.concept.key, "not_sides") for match in read_header(column.name).named)
    is_other |= column.meaning == "level" and all(len(label) == 1 for label in labels)  # grades C and D
    if not is_other and sides_of(labels):
        return "side"
    # The header alone would also take in organisational units.
    if column.meaning == "unit" and any(label in known_values("units") for label in labels):
        return "unit"
    return None
