"""How a file writes numbers, dates and gaps. A column that is ambiguous by itself follows these."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

import numpy as np

from data_agent.language import Message, detect_language, say
from data_agent.language.catalogue import in_both
from data_agent.reading.decisions import Doubt
from data_agent.reading.options import DateOrder, DecimalMark
from data_agent.reading.types import numbers
from data_agent.reading.types.cells import Cells, matches, spread
from data_agent.reading.types.date_orders import names_months, open_dates, possible_orders
from data_agent.reading.types.days import read_day

_LONG_AGO = 5  # years


@dataclass(frozen=True)
class Conventions:
    separator: str | None = None
    decimal: DecimalMark | None = None
    order: DateOrder | None = None
    currencies: frozenset[str] = frozenset()
    is_chinese: bool = False
    has_dotted_dates: bool = False


def find_conventions(
    names: list[str],
    separator: str | None,
    number_columns: list[Cells],
    time_columns: list[Cells],
    weekdays: list[Cells],
) -> Conventions:
    marks = Counter(filter(None, map(column_decimal, number_columns)))
    # 13-Jan-24 is written so in America too, and says nothing of 01/02/24.
    orders = Counter(
        orders[0]
        for cells in time_columns
        if len(orders := possible_orders(cells, weekdays)) == 1 and not names_months(cells)
    )
    written = [numbers.take_apart(cells) for cells in number_columns if cells.plain is None]
    units = {affix.unit for column in written for affix in column.affixes if affix}
    return Conventions(
        separator,
        next(iter(marks)) if len(marks) == 1 else None,
        next(iter(orders)) if len(orders) == 1 else None,
        frozenset(units | {sign for sign in "£€$" if any(sign in name for name in names)}),
        detect_language("".join(names)) == "zh",
        any("." in day for cells in time_columns for day in open_dates(cells)[:1]),
    )


def column_decimal(cells: Cells) -> DecimalMark | None:
    return cells.memo("decimal", lambda: numbers.decimal_evidence(cells)) if cells.is_text else None


def choose_decimal(name: str, cells: Cells, conventions: Conventions) -> tuple[DecimalMark, Doubt | None]:
    if proved := column_decimal(cells):
        return proved, None
    ambiguous = numbers.ambiguous_numbers(cells) if cells.is_text else np.zeros(0, bool)
    if not ambiguous.any():
        return ".", None
    if conventions.decimal:
        return conventions.decimal, None
    written = numbers.take_apart(cells)
    example = cells.values[int(ambiguous.argmax())].as_py()
    has_comma = "," in example
    if conventions.is_chinese or conventions.currencies & {"$", "£", "¥", "₹"}:
        return ".", None
    if conventions.separator == "," and not has_comma and not conventions.has_dotted_dates:
        return ".", None
    # Decimals with their zeros dropped would show 1,5 or 1,25 somewhere. Thousands show 850 beside 1,250.
    small = written.is_number & ~ambiguous & matches(written.digits, r"^[1-9]\d\d$")
    large = written.is_number & matches(written.digits, r"^\d{4}")
    is_grouped = small.any() and not large.any()
    if is_grouped and (ambiguous.sum() >= 10 or conventions.separator == ("," if has_comma else ";")):
        return "." if has_comma else ",", None
    is_continental = conventions.separator == ";" and (
        has_comma or conventions.has_dotted_dates or "€" in conventions.currencies
    )
    mark: DecimalMark = "," if is_continental and not (is_grouped and has_comma) else "."
    key = "reading.doubt_decimal" if mark in example else "reading.doubt_thousands"
    other = "," if mark == "." else "."
    return mark, Doubt(
        message=Message.of(key, column=name, example=example, other=other), override={"decimal": other}
    )


def open_decimal(name: str, cells: Cells, conventions: Conventions) -> list[Doubt]:
    """Both readings of 1.234 between semicolons, where a point marks thousands as often as decimals."""
    _, doubt = choose_decimal(name, cells, conventions)
    if conventions.separator != ";" or not doubt or "," in (example := doubt.message.values["example"]):
        return []
    if doubt.message.key != "reading.doubt_decimal":  # the file leans towards thousands
        return []
    return [
        Doubt(
            message=Message.of(f"reading.doubt_{key}", column=name, example=example),
            override={"decimal": mark},
        )
        for key, mark in (("if_decimal", "."), ("if_thousands", ","))
    ]


def open_order(name: str, cells: Cells, conventions: Conventions) -> list[Doubt]:
    """Both readings of dates that nothing in the file leans either way on."""
    order, doubt = choose_order(name, cells, conventions)
    if not doubt or doubt.message.key != "reading.doubt_date" or order == "ymd" or names_months(cells):
        return []
    days = open_dates(cells)
    if conventions.separator == ";" or "$" in conventions.currencies or _is_closer_one_way(days):
        return []
    as_text = {"chosen": in_both(lambda language: say("reading.type_text", language))}
    return [
        Doubt(message=Message.of(one.message.key, **one.message.values | as_text), override=one.override)
        for one in (_date_doubt(name, days, "mdy", "dmy"), _date_doubt(name, days, "dmy", "mdy"))
    ]


def choose_order(name: str, cells: Cells, conventions: Conventions) -> tuple[DateOrder | None, Doubt | None]:
    days, orders = open_dates(cells), possible_orders(cells)
    if not orders:
        return None, None
    read = {order: [day for text in days if (day := read_day(text, order))] for order in orders}
    if names_months(cells):
        order, doubt = _named_order(name, days, read)
        return None if order == "dmy" else order, doubt  # the usual way needs no mention
    if "ymd" in orders and len(orders) > 1:
        if conventions.is_chinese:
            return "ymd", None
        if 4 * _span(read["ymd"]) < _span(read[orders[0]]):
            return "ymd", _date_doubt(name, days, "ymd", orders[0])
        orders.remove("ymd")
    if len(orders) == 1:
        return orders[0], _mixed_doubt(name, days, orders[0])
    if shown := _shown_order(days, orders, read, conventions):
        return shown, None
    if _seems_american(days, orders, read, conventions):
        return "mdy", _date_doubt(name, days, "mdy", "dmy")
    return "dmy", _date_doubt(name, days, "dmy", "mdy")


def _named_order(
    name: str, days: list[str], read: dict[DateOrder, list[date]]
) -> tuple[DateOrder, Doubt | None]:
    """22-Jan-01 puts the day first, unless that scatters the dates over years long past."""
    if len(read) == 1:
        return next(iter(read)), None
    if len(running := [order for order in read if _is_in_sequence(read[order])]) == 1:
        return running[0], None
    usual, other = read["dmy"], read["ymd"]
    if usual == other or max(other) > date.today() >= max(usual) or _are_month_edges(usual):
        return "dmy", None
    is_closer, is_newer = _span(other) < _span(usual), min(other).year - min(usual).year > _LONG_AGO
    if (is_closer and is_newer) or (len(days) > 2 and _are_month_edges(other)):
        return "ymd", _date_doubt(name, days, "ymd", "dmy")
    return "dmy", _date_doubt(name, days, "dmy", "ymd") if is_closer or is_newer else None


def _mixed_doubt(name: str, days: list[str], order: DateOrder) -> Doubt | None:
    """About a day that can be read only the other way round."""
    other: DateOrder = "mdy" if order == "dmy" else "dmy"
    if odd := next((day for day in days if not read_day(day, order) and read_day(day, other)), None):
        message = Message.of(f"reading.doubt_mixed_{order}", column=name, example=odd)
        return Doubt(message=message, override={"date_order": other})
    return None


def _shown_order(
    days: list[str], orders: list[DateOrder], read: dict[DateOrder, list[date]], conventions: Conventions
) -> DateOrder | None:
    """What the rest of the file, or the run of the days, leaves no doubt about."""
    if read["dmy"] == read["mdy"]:
        return "dmy"
    if conventions.order in orders:
        return conventions.order
    if "." in days[0] or conventions.decimal == "," or "£" in conventions.currencies:
        return "dmy"
    for test in (_is_monthly, _is_in_sequence):
        if len(passing := [order for order in orders if test(read[order])]) == 1:
            return passing[0]
    return None


def _seems_american(
    days: list[str], orders: list[DateOrder], read: dict[DateOrder, list[date]], conventions: Conventions
) -> bool:
    is_american = "$" in conventions.currencies or not any(day.startswith("0") for day in days)
    if _is_closer_one_way(days):
        # Firsts of the month are months if there are twelve, or the file leans that way too.
        monthly = [order for order in orders if all(day.day == 1 for day in read[order])]
        is_monthly = monthly and (len(days) == 12 or is_american == (monthly[0] == "mdy"))
        is_american = (
            monthly[0] if is_monthly else min(orders, key=lambda order: _span(read[order]))
        ) == "mdy"
    return is_american and conventions.separator != ";"


def _is_closer_one_way(days: list[str]) -> bool:
    spans = [_span([day for text in days if (day := read_day(text, order))]) for order in ("dmy", "mdy")]
    return len(days) > 2 and 4 * min(spans) < max(spans)


def _span(days: list[date]) -> int:
    return (max(days) - min(days)).days


def _is_monthly(days: list[date]) -> bool:
    """The first of each month, over more than one year, is likelier than early January every year."""
    return len({day.year for day in days}) > 1 and len(days) > 4 and all(day.day == 1 for day in days)


def _are_month_edges(days: list[date]) -> bool:
    return any(all((day + timedelta(ahead)).day == 1 for day in days) for ahead in (0, 1))


def _is_in_sequence(days: list[date]) -> bool:
    days = [days[at] for at in spread(len(days), 500)]
    return len(days) > 5 and len({later > earlier for earlier, later in pairwise(days)}) == 1


def _date_doubt(name: str, days: list[str], order: DateOrder, other: DateOrder) -> Doubt:
    example = next((day for day in days if read_day(day, order) != read_day(day, other)), days[0])
    message = Message.of(
        "reading.doubt_date",
        column=name,
        example=example.title(),
        chosen=str(read_day(example, order)),
        alternative=str(read_day(example, other)),
        other=other,
    )
    return Doubt(message=message, override={"date_order": other})
