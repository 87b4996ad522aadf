"""Amounts that belong to an order, a product or a country's year, and are repeated on each of its rows."""

import numpy as np
import pandas as pd

from data_agent.glossary import is_a
from data_agent.glossary.families import is_record, listed
from data_agent.glossary.headers import Header
from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Column

_KEYS_TO_PROVE = 5  # that have several rows; two are enough where the header says whose amount it is
_MOST_KEYS = 8
_PLACES = ("country", "state", "city", "region")


def mark_order_key(columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame) -> list[Column]:
    """Among line items, a first column of codes numbers the orders, even if it is only called "name"."""
    first = columns[0] if columns else None
    if (
        not first
        or first.type != "text"
        or first.meaning not in (None, "name")
        or any(c.meaning == "order" for c in columns)
    ):
        return columns
    codes = sample[first.name].dropna().head(200).astype(str)
    has_lines = (
        sum(header.names("order_line") or "lineitem" in "".join(header.words) for header in headers.values())
        > 1
    )
    if not (has_lines and len(codes) and codes.str.fullmatch(r"\S*\d\S*").all()):
        return columns
    return [first.model_copy(update={"role": "id", "meaning": "order"}), *columns[1:]]


def mark_repeats(columns: list[Column], headers: dict[str, Header], sample: pd.DataFrame) -> list[Column]:
    flows = [column for column in columns if column.nature == "flow"]
    if not flows or len(sample) < 3:
        return columns
    keys = [c for c in columns if c.role in ("id", "category") and _is_entity(c, headers[c.name])]
    values = {c.name: sample[c.name].to_numpy(dtype=float, na_value=np.nan) for c in columns if c.nature}
    changed: dict[str, dict[str, str]] = {}
    for key in reversed(keys[:_MOST_KEYS]):
        lines = _Lines(pd.factorize(sample[key.name])[0], values)
        for column in flows if lines.groups >= 2 else []:
            if _belongs_to(key, column, lines, headers, columns):
                changed[column.name] = {"once_per": key.name}
            elif _is_running_count(key, column, lines, headers):
                changed[column.name] = {"nature": "level"}
    for name in _repeated_in_periods(columns, sample, values):
        changed.setdefault(name, {"nature": "level"})
    return [
        column.model_copy(update=changed[column.name]) if column.name in changed else column
        for column in columns
    ]


def _is_entity(column: Column, header: Header) -> bool:
    is_named = header.label is not None and header.label.concept.kind == "entity"
    return column.role == "id" or column.meaning in _PLACES or (is_named and header.names_a_label)


class _Lines:
    """Each row beside the next row of the same key."""

    def __init__(self, codes: np.ndarray, values: dict[str, np.ndarray]) -> None:
        order = np.argsort(codes, kind="stable")
        follows = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
        self.first, self.second, self.values = order[:-1][follows], order[1:][follows], values
        self.keys = codes[self.first]
        self.groups = len(np.unique(self.keys))

    def steps(self, name: str) -> np.ndarray:
        return self.values[name][self.second] - self.values[name][self.first]

    def is_constant(self, name: str) -> bool:
        """Within each key, though not from one key to the next."""
        steps = self.steps(name)
        known = ~np.isnan(steps)
        enough = min(3, self.groups)
        return (
            known.mean() > 0.5
            and not steps[known].any()
            and len(np.unique(self.values[name][self.first[known]])) >= enough
        )

    def varies(self, name: str) -> bool:
        return len(np.unique(self.keys[np.nan_to_num(self.steps(name)) != 0])) >= self.groups / 2


def _belongs_to(
    key: Column, column: Column, lines: _Lines, headers: dict[str, Header], columns: list[Column]
) -> bool:
    """Equal values alone prove nothing: a booking's fares are equal, and so are a loan's instalments."""
    if not lines.is_constant(column.name):
        return False
    header, label = headers[column.name], headers[key.name].label
    thing = label.concept if label and label.concept.kind == "entity" else None
    is_thing = thing is not None or key.meaning in _PLACES
    is_named = label is not None and is_thing and headers[key.name].words[label.start] in header.words
    is_per_order = listed(header.measure.concept.key if header.measure else None, "per_order")
    is_said = is_named or (is_per_order and key.meaning == "order")
    others = [other for other in columns if other.nature and other is not column and lines.varies(other.name)]
    if not others or lines.groups < (2 if is_said else _KEYS_TO_PROVE):
        return False
    if thing is None and key.meaning in _PLACES:
        return is_named and column.meaning == "stock"
    if thing is None and key.name != columns[0].name:
        return False
    if thing is not None and not is_record(thing):
        return _describes_its_owner(header, is_named)
    return is_named or is_per_order or _totals_its_lines(column, header, others)


def _describes_its_owner(header: Header, names_the_owner: bool) -> bool:
    """A customer's balance, or a "store target"."""
    is_held = header.measure is not None and header.measure.concept.aggregate == "last"
    is_overall = bool(header.marks & {"total", "earlier", "planned"}) or header.names("target")
    return is_held or (names_the_owner and is_overall)


def _totals_its_lines(column: Column, header: Header, varying: list[Column]) -> bool:
    return any(map(is_money, varying)) and (is_money(column) or "total" in header.marks)


def _is_running_count(key: Column, column: Column, lines: _Lines, headers: dict[str, Header]) -> bool:
    """In the history of a ticket, each row gives the count so far."""
    label, steps = headers[key.name].label, lines.steps(column.name)
    is_case = key.role == "id" and (
        label is None or label.concept.kind == "label" or is_record(label.concept)
    )
    is_case = is_case and not (label and is_a(label.concept.key, "order", "invoice"))
    return (
        is_case
        and column.meaning == "count"
        and len(steps) >= 50
        and (steps > 0).sum() >= 5
        and (steps < 0).sum() <= (steps > 0).sum() / 20
    )


def _repeated_in_periods(
    columns: list[Column], sample: pd.DataFrame, values: dict[str, np.ndarray]
) -> list[str]:
    """A country's output for the year beside each of its age groups, or a day's takings on each sale."""
    time = next((c for c in columns if c.meaning == "year" or c.role == "date"), None)
    places = [c.name for c in columns if c.meaning in (*_PLACES, "store", "supplier")]
    flows = [column.name for column in columns if column.nature == "flow"]
    if time is None or len(flows) < 2:
        return []
    lines = _Lines(
        sample.groupby([time.name, *places[:1]], observed=True).ngroup().fillna(-1).to_numpy(), values
    )
    if lines.groups < 4 * _KEYS_TO_PROVE or not any(map(lines.varies, flows)):
        return []
    return [
        name
        for name in flows
        if lines.is_constant(name) and len(np.unique(values[name])) > 0.8 * lines.groups
    ]
