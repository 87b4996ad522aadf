"""The orders of day, month and year that a column's own dates, and the weekdays beside them, allow."""

from collections.abc import Sequence

from data_agent.reading.options import DateOrder
from data_agent.reading.types import times
from data_agent.reading.types.cells import Cells, matches, spread
from data_agent.reading.types.days import AROUND_MONTH, IN_FIGURES, read_day, without_weekday

_MOST_WEEKDAYS = 16  # spellings, and a gap
_ROWS_CHECKED = 200
# Only a sieve. A class of all letters in place of \D would take milliseconds to compile.
_MAY_BE_OPEN = r"^(\D{3,11} +)?\pN\pN?([-/. ／]|\D{3})"


def open_dates(cells: Cells) -> list[str]:
    """The distinct dates like 01/02/03, or else like 01-Feb-03, in the order that they first appear."""

    def find() -> list[str]:
        if times.iso_times(cells) is not None:
            return []
        days = times.distinct_days(cells)
        written = days.filter(matches(days, _MAY_BE_OPEN)).to_pylist()
        bare = dict.fromkeys(without_weekday(day)[0] for day in written)
        return list(filter(IN_FIGURES.fullmatch, bare)) or list(filter(AROUND_MONTH.fullmatch, bare))

    return cells.memo("open dates", find)


def names_months(cells: Cells) -> bool:
    return any(map(AROUND_MONTH.fullmatch, open_dates(cells)[:1]))


def possible_orders(cells: Cells, weekdays: Sequence[Cells] = ()) -> list[DateOrder]:
    """The orders that explain the most dates. The first call settles them, so it brings the `weekdays`."""

    def find() -> list[DateOrder]:
        days = open_dates(cells)
        tried: tuple[DateOrder, ...] = ("dmy", "ymd") if names_months(cells) else ("dmy", "mdy", "ymd")
        counts = {order: sum(bool(read_day(day, order)) for day in days) for order in tried}
        orders = [order for order in tried if counts[order] == max(counts.values()) > 0]
        for named in (cells, *weekdays) if len(orders) > 1 else ():
            if len(named) == len(cells) and (fitting := _on_weekdays(cells, named, orders)):
                return fitting
        return orders

    return [*cells.memo("orders", find)]


def limit_orders(cells: Cells, orders: Sequence[DateOrder]) -> None:
    """For values that are parted from the rows that proved their order."""
    cells.memo("orders", lambda: orders)


def holds_weekdays(cells: Cells) -> bool:
    if not cells.is_text or len(cells.values) > _MOST_WEEKDAYS:
        return False
    parts = [without_weekday(text) for text in cells.values.drop_null().to_pylist()]
    return bool(parts) and all(not rest and weekday is not None for rest, weekday in parts)


def _on_weekdays(cells: Cells, named: Cells, orders: list[DateOrder]) -> list[DateOrder]:
    """The orders that put each date on the weekday that its row names."""
    rows = spread(len(cells), _ROWS_CHECKED)
    days = times.take_apart(cells).days.take(cells.by_row(None)[rows]).to_pylist()
    weekdays = (without_weekday(text or "")[1] for text in named.at(rows).to_pylist())
    pairs = {(day, weekday) for day, weekday in zip(days, weekdays, strict=True) if weekday is not None}

    def fits(order: DateOrder) -> bool:
        met = [day.weekday() == weekday for text, weekday in pairs if (day := read_day(text, order))]
        return len(met) > (named is not cells) and all(met)  # another column may be about another date

    return list(filter(fits, orders))
