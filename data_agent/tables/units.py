"""Amounts that must not be pooled: in several currencies, units or metrics, or on two sides of a ledger."""

import pandas as pd

from data_agent.glossary.families import known_values, listed
from data_agent.glossary.headers import read_header
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Column, Frame
from data_agent.tables.profile import count_labels
from data_agent.tables.sides import sides_of


def link_units(columns: list[Column], sample: pd.DataFrame, frame: Frame) -> list[Column]:
    """Give each measure the column that holds its currency or unit, where that varies by row."""
    holders: dict[str, list[str]] = {"currency": [], "unit": [], "metric": [], "side": []}
    for column in columns:
        kind = _unit_kind(column, sample[column.name]) if column.role == "category" else None
        # Every row is asked, since one foreign amount that the sample missed would spoil a total.
        if kind and len({str(label).strip().lower() for label in count_labels(frame, column.name)}) > 1:
            holders[kind].append(column.name)
    has_money = any(map(is_money, columns))

    def holder(column: Column) -> str | None:
        header = read_header(column.name)
        if f"{column.name} currency" in holders["currency"]:
            names = [f"{column.name} currency"]
        elif is_money(column) and holders["currency"]:
            names = [] if "converted" in header.marks else holders["currency"]
        elif holders["side"] and _is_unsigned_amount(column, columns, sample[column.name]):
            names = holders["side"]
        elif holders["metric"] and header.words in (("amount",), ("value",), ("金", "额"), ("数", "值")):
            names = holders["metric"]
        elif column.meaning is None and holders["currency"] and not has_money:
            names = holders["currency"]
        elif column.meaning == "value":
            names = holders["metric"] + holders["unit"] + holders["currency"]
        elif column.meaning in (
            "quantity",
            "count",
            "stock",
            "measurement",
            "price",
            None,
        ) or header.words == ("amount",):
            names = holders["unit"]
        else:
            names = []
        shared = {name: len(set(read_header(name).words) & set(header.words)) for name in names}
        return max(names, key=shared.__getitem__, default=None)

    def linked(column: Column) -> Column:
        unit, sides = holder(column), holders["side"]
        is_sided = (
            sides
            and unit in holders["currency"]
            and _is_unsigned_amount(column, columns, sample[column.name])
        )
        return column.model_copy(update={"unit_column": unit, "side_column": sides[0] if is_sided else None})

    if not any(holders.values()):
        return columns
    return [linked(column) if column.nature else column for column in columns]


def _is_unsigned_amount(column: Column, columns: list[Column], values: pd.Series) -> bool:
    is_plain = column.meaning in ("amount", "value", "quantity", "target") and column.nature != "balance"
    is_the_amount = [other for other in columns if other.nature == "flow"] == [column]
    # A few corrections are negative in any ledger.
    return (is_plain or is_the_amount) and (values < 0).mean() <= 0.05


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
