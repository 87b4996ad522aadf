"""Keep a chart readable when a column has many values, without hiding that it has them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from data_agent.charts.values import Values
from data_agent.language import Language, say
from data_agent.language.formats import format_cell
from data_agent.tables.dataset import Dataset
from data_agent.tables.evaluate import run_query
from data_agent.tables.output import plain
from data_agent.tables.query import Condition, Group, Query

MOST_COLORS = 8
MOST_PANELS = 9
MOST_LINE_POINTS = 1500
_ROLES = ["facet", "color", "x"]


def label_of(value: Any, language: Language, style: str | None = None) -> str:
    """A group's name in a legend or on an axis."""
    cell = plain(value)
    if cell is None:
        return say("common.missing", language)
    return format_cell(cell, style or ("time" if isinstance(value, pd.Timestamp) else "label"), language)


def keep_extremes(values: pd.Series, limit: int = MOST_LINE_POINTS) -> pd.Index:
    """The rows of a long line to draw: its ends, and each stretch's lowest and highest, so no spike is lost."""
    known = values.dropna()
    if len(known) <= limit:
        return known.index
    stretches = known.groupby(pd.RangeIndex(len(known)) * (limit // 2) // len(known))
    return known.index[known.index.isin([*stretches.idxmin(), *stretches.idxmax(), *known.index[[0, -1]]])]


@dataclass
class Marks:
    """A row for each mark: "x", "color", "facet", the same as "raw_x" and so on, and values numbered from 0."""

    dataset: Dataset
    query: Query
    values: Values
    rows: pd.DataFrame
    language: Language
    notes: list[str] = field(default_factory=list)

    def by_series(self) -> list[tuple[Any, pd.DataFrame]]:
        other = say("common.other", self.language)
        parts = list(self.rows.groupby(["facet", "color"], sort=False))
        return sorted(parts, key=lambda part: [name == other for name in part[0]])

    def rename(self, role: str, name: Callable[[Any], str]) -> None:
        self.rows[role] = [name(value) for value in self.rows[role]]

    def rank(self, role: str) -> None:
        """Largest first."""
        totals = self.rows.groupby(role, sort=False)[self._ranked_by].transform(self._combine)
        self.rows = self.rows.loc[totals.sort_values(ascending=False, kind="stable").index]

    def place_in_order(self, group: Group, numeric: bool) -> None:
        """A line runs from left to right, and has no place for a missing date."""
        unplaced = self.rows["raw_x"].isna()
        if unplaced.any():
            self.notes.append(say("charts.unplaced", self.language, column=group.column))
        self.rows = self.rows[~unplaced]
        if numeric:
            self.rows = self.rows.sort_values("x", kind="stable")

    def fold(self, role: str, group: Group | None, limit: int, largest: bool = True) -> None:
        """Keep `limit` values, the largest or the first. The rest become "Other" where that can be computed."""
        sizes = self.rows.groupby(role, sort=False)[self._ranked_by].agg(self._combine).abs()
        if len(sizes) <= limit:
            return
        kept = (sizes.sort_values(ascending=False, kind="stable") if largest else sizes).index[: limit - 1]
        other = say("common.other", self.language)
        hidden = ~self.rows[role].isin(kept) | (self.rows[role] == other)
        shown, rest = self.rows[~hidden], self._rest(role, group, hidden)
        column = group.label if group else say("charts.groups", self.language)
        drawn = shown[role].nunique()
        if rest is None:
            note = say("charts.first", self.language, shown=drawn, count=f"{len(sizes):,}", column=column)
        else:
            shown = pd.concat([shown, rest.assign(**{role: other})], ignore_index=True)
            note = say("charts.other", self.language, count=f"{len(sizes) - drawn:,}", column=column)
        self.rows = shown
        self.notes.append(note)

    @property
    def _ranked_by(self) -> int:
        return 1 if self.query.compare and len(self.values.names) > 1 else 0

    @property
    def _combine(self) -> str:
        return "sum" if self.values.additive else "mean"

    def _rest(self, role: str, group: Group | None, hidden: pd.Series) -> pd.DataFrame | None:
        """The hidden groups as one. Sums add up; an average has to be taken again from the rows."""
        others = [name for name in _ROLES if name != role]
        numbers = list(range(len(self.values.names)))
        if self.values.additive:
            parts = self.rows[hidden].groupby(others, sort=False, dropna=False)
            raw = parts[[f"raw_{name}" for name in others]].first()
            return parts[numbers].sum(min_count=1).join(raw).reset_index()
        query = self.query
        whole = Query(
            derive=query.derive, filters=query.filters, groups=query.groups, measures=query.measures
        )
        is_plain = query.model_copy(update={"sort": []}) == whole and bool(query.measures)
        if not is_plain or group is None or query.groups != [Group(column=group.column, name=group.name)]:
            return None
        kept = self.rows.loc[~hidden, f"raw_{role}"]
        filters = [
            Condition(column=group.column, op="in", values=list(map(plain, kept.dropna())), negate=True)
        ]
        if kept.isna().any():
            filters.append(Condition(column=group.column, op="missing", negate=True))
        rest = run_query(
            self.dataset, whole.model_copy(update={"groups": [], "filters": [*query.filters, *filters]})
        )
        return (
            rest.frame[list(self.values.names)].set_axis(numbers, axis=1).assign(**dict.fromkeys(others, ""))
        )
