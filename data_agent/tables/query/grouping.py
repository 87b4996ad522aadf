"""The key that puts a row in its group, and the label that the group is shown with."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import narwhals as nw
import pandas as pd

from data_agent.core.errors import DataAgentError
from data_agent.language import Language
from data_agent.language.formats import format_cell, format_period
from data_agent.tables.dataset import Dataset
from data_agent.tables.query.conditions import benchmark_value
from data_agent.tables.query.spec import Benchmark, Condition, Group, Operator
from data_agent.tables.round_steps import round_width
from data_agent.tables.time.dates import date_part, local_time, period_key, period_starts
from data_agent.tables.time.fiscal import name_fiscal
from data_agent.tables.time.periods import FISCAL_GRAINS

_NUDGE = 1e-9  # keeps 0.3 out of the range below it, though 0.3 / 0.1 is 2.9999999999999996


@dataclass(frozen=True)
class Key:
    expr: nw.Expr  # sorts in the groups' natural order
    finish: Callable[[pd.Series], pd.Series] | None = None
    style: str | None = None
    computed: bool = True


def group_key(dataset: Dataset, group: Group) -> Key:
    column, grain = dataset.column(group.column), group.grain
    first = group.first_month
    if group.year_start != 1 and group.part in FISCAL_GRAINS:
        raise DataAgentError("calendar.needs_grain")
    if column.type == "integer" and "year" in (grain, group.part) and first == 1:
        return Key(nw.col(column.name), style="label", computed=False)
    if group.part:
        part = date_part(local_time(dataset, column.name), group.part)
        return Key(part, lambda keys: keys.astype("Int64"), "label")
    if grain:
        key = period_key(local_time(dataset, column.name), grain, first)
        # A fiscal period is shown by its name, which no style can make from a date.
        return Key(key, lambda keys: period_starts(keys, grain, first), grain if first == 1 else None)
    if group.is_ranged:
        if not column.is_numeric:
            raise DataAgentError("query.not_a_number", column=column.name)
        # Years and codes take no thousands separator. A number reads the same in each language.
        style = "label" if column_style(dataset, column.name) == "label" else None
        show = partial(format_cell, style=style, language="en")
        return _listed_ranges(group, show) if group.edges else _equal_ranges(dataset, group, show)
    if column.type == "datetime":
        return Key(local_time(dataset, column.name), style="time", computed=False)
    return Key(nw.col(column.name), style=column_style(dataset, column.name), computed=False)


def name_period(group: Group, start: pd.Timestamp, language: Language) -> str:
    """The period of a time group that begins at `start`."""
    if group.grain and group.first_month != 1:
        return name_fiscal(start, group.grain, group.first_month, language)
    return format_period(start, group.grain, language)


def column_style(dataset: Dataset, name: str) -> str | None:
    """How a column's own values are shown: an entry for `Table.styles`."""
    column = dataset.column(name)
    if column.type == "datetime":
        return "time"
    if column.unit == "%":
        return "share"
    return "label" if column.is_numeric and column.role != "measure" else None


def range_around(dataset: Dataset, group: Group, value: float) -> list[Condition]:
    """The bounds of the group's range that holds `value`."""
    if group.edges:
        low = max((edge for edge in group.edges if edge <= value), default=None)
        high = min((edge for edge in group.edges if edge > value), default=None)
    else:
        width = _width(dataset, group)
        low, high = _ends(math.floor(value / width + _NUDGE), width)
    bounds: dict[Operator, float | None] = {">=": low, "<": high}
    return [Condition(column=group.column, op=op, value=end) for op, end in bounds.items() if end is not None]


def _width(dataset: Dataset, group: Group) -> float:
    if group.width:
        return group.width
    low, high = (benchmark_value(dataset, group.column, Benchmark(function=end)) for end in ("min", "max"))
    least = 1 if dataset.column(group.column).type == "integer" else 0
    return max(round_width(high - low, group.bins or 10), least)


def _ends(index: float, width: float) -> tuple[float, float]:
    return round(index * width, 12), round((index + 1) * width, 12)


def _equal_ranges(dataset: Dataset, group: Group, show: Callable[[float], str]) -> Key:
    whole, width = dataset.column(group.column).type == "integer", _width(dataset, group)

    def label(index: float) -> str:
        low, high = _ends(index, width)
        if whole and width == int(width):
            return show(low) if width == 1 else f"{show(low)} – {show(high - 1)}"
        return f"{show(low)} – <{show(high)}"

    return Key((nw.col(group.column).cast(nw.Float64) / width + _NUDGE).floor(), _labeller(label))


def _listed_ranges(group: Group, show: Callable[[float], str]) -> Key:
    edges = sorted(set(group.edges))
    values = nw.col(group.column)
    index = nw.sum_horizontal((values >= edge).fill_null(False).cast(nw.Float64) for edge in edges)
    shown = [show(edge) for edge in edges]
    labels = [
        f"<{shown[0]}",
        *(f"{a} – <{b}" for a, b in pairwise(shown)),
        f"≥{shown[-1]}",
    ]
    return Key(nw.when(~values.is_null()).then(index), _labeller(lambda at: labels[int(at)]))


def _labeller(label: Callable[[float], str]) -> Callable[[pd.Series], pd.Series]:
    return lambda keys: keys.astype(float).map(label, na_action="ignore")
