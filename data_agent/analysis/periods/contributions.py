"""Split the difference between two periods or two groups into parts that add up to it exactly."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from data_agent.analysis.study.measures import measured, quotient_of, unbound
from data_agent.analysis.study.metric import StudiedMetric
from data_agent.meaning.usage import entity_key
from data_agent.tables.dataset import Dataset
from data_agent.tables.output import plain
from data_agent.tables.profile import profile, sample
from data_agent.tables.query.conditions import Segment
from data_agent.tables.query.spec import Condition, Group, Measure
from data_agent.tables.roles import main_date, segments
from data_agent.tables.time.spans import TimeSpan

_MOST_CANDIDATES = 40
_MOST_SEGMENTS = 6
_MOST_CELLS = 5_000
_FEW_ROWS = 50_000  # so few that no combination of labels can be too many
ORDERS = ("order", "invoice")
_FEWEST_CERTAIN = 10
SIDES = ("before", "after")
Side = TypeVar("Side")


def timeless_segments(dataset: Dataset) -> list[str]:
    """The segments, best first, less those that only restate the date, such as a month's name."""
    dataset = unbound(dataset)

    def choose() -> list[str]:
        names, date = [column.name for column in segments(dataset)[:_MOST_CANDIDATES]], main_date(dataset)
        if date is None or not names:
            # Each period states a balance again, so periods have no shares of it.
            is_held = any(column.nature == "balance" for column in dataset.columns)
            return [n for n in names if not (is_held and dataset.column(n).meaning in ("year", "period"))]
        rows = sample(dataset).dropna(subset=date.name)
        times = rows[date.name].dt
        parts = [
            part.to_numpy(int)
            for part in (times.year * 12 + times.month, times.day_of_week, times.hour, times.day)
        ]
        recurring = [(part, count) for part in parts if 1 < (count := len(np.unique(part))) <= len(rows) / 3]

        def restates(name: str) -> bool:
            codes = pd.factorize(rows[name])[0] + 1
            return any(len(pd.unique(part * (codes.max() + 1) + codes)) == count for part, count in recurring)

        return [name for name in names if not restates(name)]

    return dataset.memo("timeless segments", choose)


def cube_columns(dataset: Dataset) -> list[str]:
    """The best segments whose combinations stay few enough to aggregate together."""
    dataset, chosen, cells = unbound(dataset), [], 1
    for column in map(dataset.column, timeless_segments(dataset)):
        labels = profile(dataset)[column.name].distinct + 1
        fits = cells * labels <= _MOST_CELLS or dataset.rows <= _FEW_ROWS
        if fits and column.meaning not in ("year", "period"):
            chosen.append(column.name)
            cells *= labels
    return chosen[:_MOST_SEGMENTS]


def singles_and_pairs(columns: Sequence[str]) -> list[tuple[str, ...]]:
    return [*combinations(columns, 1), *combinations(columns, 2)]


def segment_of(columns: Sequence[str], key: object) -> Segment:
    return dict(zip(columns, map(plain, key if isinstance(key, tuple) else (key,)), strict=True))


@dataclass(frozen=True)
class Driver:
    segment: Segment
    before: float
    after: float
    contribution: float
    excess: float  # beyond what it would have added by moving with the whole


@dataclass(frozen=True)
class TwoSides(ABC, Generic[Side]):
    """A metric on two sets of rows, by the `columns` that might explain the difference."""

    metric: StudiedMetric
    then: Side
    now: Side
    columns: tuple[str, ...] = ()
    area: ClassVar[str]  # its file under messages/

    @abstractmethod
    def test(self, side: Side) -> Condition: ...

    @abstractmethod
    def value(self, side: Side) -> float: ...

    @property
    @abstractmethod
    def words(self) -> dict[str, str]:
        """The sides' names as `then` and `now`, and their values as `before` and `after`."""

    def say(self, key: str, /, **values: Any) -> str:
        return self.metric.say(f"{self.area}.{key}", **values)

    def __post_init__(self) -> None:
        # A rate is never explained by a column that defines it: errors are all errors, before and after.
        if self.metric.is_rate:
            others = tuple(name for name in self.columns if name not in self.metric.columns)
            if others and self.metric.style == "share" and self.is_mean:
                restating = self._restating(others)
                others = tuple(name for name in others if name not in restating)
            object.__setattr__(self, "columns", others)

    def _restating(self, columns: tuple[str, ...]) -> list[str]:
        """Nor by one that says it again: every status 500 is an error, and they are many of the errors."""
        cells = self._cells(columns)
        pooled = pd.DataFrame(
            {part: sum(cells[f"{side} {part}"] for side in SIDES) for part in ("total", "rows")}
        )
        groups = (pooled.groupby(level=at, dropna=False).sum() for at in range(len(columns)))
        certain = (g.loc[(g["total"] == g["rows"]) & (g["rows"] >= _FEWEST_CERTAIN), "total"] for g in groups)
        return [
            name
            for name, hits in zip(columns, certain, strict=True)
            if hits.sum() > pooled["total"].sum() / 4
        ]

    @cached_property
    def before(self) -> float:
        return self.value(self.then)

    @cached_property
    def after(self) -> float:
        return self.value(self.now)

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def is_mean(self) -> bool:
        """An average, or a ratio of sums, which is a weighted one."""
        return quotient_of(self.metric.measure) is not None

    def both(self, columns: Sequence[str], measures: dict[str, Measure]) -> pd.DataFrame:
        """A row per combination of labels, and a column such as "before rows" per side and measure."""
        named = [measure.model_copy(update={"name": f"__{name}"}) for name, measure in measures.items()]
        groups, parts = [Group(column=name) for name in columns], []
        for side, rows in zip(SIDES, (self.then, self.now), strict=True):
            cells = measured(self.metric.dataset, groups, named, [self.test(rows)])
            part = pd.DataFrame(
                {at: cells[name].astype(object) for at, name in enumerate(columns)}, cells.index
            )
            parts.append(
                part.assign(**{f"{side} {name}": cells[f"__{name}"].astype(float) for name in measures})
            )
        stacked = pd.concat(parts, ignore_index=True)
        if not columns:
            return stacked.sum().to_frame().T
        return stacked.groupby(list(range(len(columns))), dropna=False, sort=False).sum(min_count=1)

    @cached_property
    def _cube(self) -> pd.DataFrame:
        return self._cells(self.columns)

    def _cells(self, columns: Sequence[str]) -> pd.DataFrame:
        measure = self.metric.measure
        parts = dict(zip(("total", "rows"), quotient_of(measure) or [measure], strict=False))
        return self.both(columns, parts).fillna(0)

    def by(self, columns: Sequence[str]) -> pd.DataFrame:
        """Each segment's `before`, `after`, `contribution` and `excess`, the largest contribution first."""
        if self.metric.additive or self.is_mean:
            levels = [self.columns.index(name) for name in columns]
            cells = self._cube.groupby(
                level=levels[0] if len(levels) == 1 else levels, dropna=False, sort=False
            ).sum()
        else:
            cells = self.both(columns, {"total": self.metric.measure})
        before, after = cells["before total"], cells["after total"]
        if self.is_mean:
            # Measured from the old average, so that a segment which only grew moves it as far as it differs.
            pulls = [
                (cells[f"{s} total"] - cells[f"{s} rows"] * self.before) / cells[f"{s} rows"].sum()
                for s in SIDES
            ]
            contribution, share = pulls[1] - pulls[0], cells["after rows"] / cells["after rows"].sum()
            before, after = before / cells["before rows"], after / cells["after rows"]
        else:
            contribution, share = (
                after.fillna(0) - before.fillna(0),
                before.abs().fillna(0) / before.abs().sum(),
            )
        table = pd.DataFrame({"before": before, "after": after, "contribution": contribution})
        table["excess"] = contribution - share.fillna(0) * self.change
        return table.sort_values("contribution", ascending=self.change < 0, kind="stable")

    def adds_up(self, table: pd.DataFrame) -> bool:
        """False for medians, distinct counts and the like, whose segments overlap or do not sum."""
        if self.metric.additive or self.is_mean:
            return True
        totals = zip(SIDES, (self.before, self.after), strict=True)
        return all(math.isclose(table[side].sum(), total) for side, total in totals)

    def outlier(self, sign: float) -> Driver | None:
        """The segment that most outran (+1) or lagged (-1) the whole: a pair, if it holds most of that."""
        rolls_up = self.metric.additive or self.is_mean
        best: dict[int, Driver] = {}
        for columns in singles_and_pairs(self.columns) if rolls_up else combinations(self.columns, 1):
            table = self.by(columns)
            if len(table) < 2 or not self.adds_up(table):
                continue
            at = int((table["excess"] * sign).to_numpy().argmax())
            found = Driver(segment_of(columns, table.index[at]), *map(float, table.iloc[at]))
            if len(columns) not in best or found.excess * sign > best[len(columns)].excess * sign:
                best[len(columns)] = found
        if 2 in best and (1 not in best or 0.75 * abs(best[1].excess) <= abs(best[2].excess)):
            inside_single = 1 in best and math.isclose(best[1].excess, best[2].excess)
            return best[1] if inside_single else best[2]
        return best.get(1)


class PeriodComparison(TwoSides[TimeSpan]):
    area = "change"

    def test(self, side: TimeSpan) -> Condition:
        return self.metric.during(side)

    def value(self, side: TimeSpan) -> float:
        return self.metric.value(side)

    @property
    def words(self) -> dict[str, str]:
        return self.metric.between(self.then, self.before, self.now, self.after)


def price_volume_mix(comparison: TwoSides[Any]) -> dict[str, float]:
    """A total's change from the number of orders, units per order, the mix of items, and their prices.

    Each is taken in that order, with those before it already at their new values. With no quantity
    column the parts are the number of orders and their average size.
    """
    metric = comparison.metric
    dataset, column = metric.table, metric.column
    # With rows left out or set against each other, an order has no one size.
    is_plain = not (metric.known and (metric.known.formula or metric.known.measures[0].where))
    if column is None or metric.measure.function != "sum" or not is_plain:
        return {}
    order = entity_key(dataset, *ORDERS)
    units = next(
        (c.name for c in dataset.with_role("measure") if c.meaning == "quantity" and c != column), None
    )
    counted = Measure(function="distinct", column=order) if order else Measure(column=column.name)
    orders = comparison.both([], {"orders": counted}).iloc[0]
    old_orders, new_orders = (float(orders[f"{side} orders"]) for side in SIDES)
    if not (old_orders and new_orders):
        return {}
    parts = {"volume": (new_orders - old_orders) * comparison.before / old_orders}
    if units is None or dataset.column(units).unit_column:
        return parts | {"size": comparison.change - parts["volume"]}

    item = item_column(dataset)
    measures = {"total": metric.measure, "units": Measure(function="sum", column=units)}
    cells = comparison.both([item] if item else [], measures).fillna(0)
    old_units, new_units = (float(cells[f"{side} units"].sum()) for side in SIDES)
    if old_units <= 0 or new_units <= 0:
        return parts | {"size": comparison.change - parts["volume"]}
    old_price = comparison.before / old_units
    parts["basket"] = (new_units - old_units * new_orders / old_orders) * old_price
    # An item with no old price to compare with counts as mix.
    at_old_prices = (cells["after units"] * cells["before total"] / cells["before units"]).where(
        (cells["before units"] > 0) & (cells["after units"] > 0), cells["after total"]
    )
    if item:
        parts["mix"] = float(at_old_prices.sum()) - new_units * old_price
    return parts | {"price": comparison.after - float(at_old_prices.sum())}


def item_column(dataset: Dataset) -> str | None:
    """The finest column that says what was sold."""
    items = [c for c in dataset.columns if c.meaning in ("product", "category") and c.role != "measure"]
    return max(items, key=lambda column: profile(dataset)[column.name].distinct).name if items else None
