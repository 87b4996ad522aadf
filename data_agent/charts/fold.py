"""Keep a chart readable when a column has many values, without hiding that it has them."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from data_agent.charts.values import Values
from data_agent.language import Language, say
from data_agent.tables.output import plain
from data_agent.tables.query.evaluate import run_query
from data_agent.tables.query.result import QueryResult
from data_agent.tables.query.spec import Condition, Group, Query, has_value

MOST_COLORS = 8
MOST_PANELS = 9
MOST_LINE_POINTS = 1500
_MOST_BANDS = 30
_BAND = r"^(?=.*[-–:+<>≥≤~至上下])[^\w]{0,3}(\d[\d,]*(?:\.\d+)?)"
_ROLES = ["facet", "color", "x"]


def thinned(result: QueryResult, along: Group, value: str) -> QueryResult:
    """A long line, cut to each stretch's extremes so that no spike is lost."""
    if len(result.frame) <= MOST_LINE_POINTS:
        return result
    frame = result.frame.dropna(subset=[along.label, value])
    times = frame[along.label].rank(method="dense")
    if times.empty or times.max() <= MOST_LINE_POINTS:
        return result
    lines = [frame[g.label] for g in result.query.groups if g != along and g.label in frame]
    stretches = frame[value].groupby([times * MOST_LINE_POINTS // (2 * times.max()), *lines], dropna=False)
    kept = frame.index.isin([*stretches.idxmin(), *stretches.idxmax(), times.idxmin(), times.idxmax()])
    return replace(result, frame=frame[kept].reset_index(drop=True))


@dataclass
class Marks:
    """A row for each mark: its "x", "color" and "facet", each also as "raw_...", and values from 0."""

    result: QueryResult
    values: Values
    rows: pd.DataFrame
    language: Language
    notes: list[str]
    is_selection: bool = False  # groups are left out, with no "Other" in their place

    def by_series(self) -> list[tuple[Any, pd.DataFrame]]:
        other = say("common.other", self.language)
        keys = set(zip(self.rows["facet"].tolist(), self.rows["color"].tolist(), strict=True))
        if len(keys) == 1:
            return [(keys.pop(), self.rows)]
        parts = list(self.rows.groupby(["facet", "color"], sort=False))
        return sorted(parts, key=lambda part: [name == other for name in part[0]])

    def rank(self, by_number: bool) -> bool:
        """Largest first. Bands such as "18-29" or "09:00" may go by their own numbers instead; says if so."""
        named = self.rows["x"][self.rows["raw_x"].notna()]
        if by_number and all(re.match(_BAND, str(x)) for x in named) and 2 < named.nunique() <= _MOST_BANDS:
            bands = named.astype(str).str.extract(_BAND)[0]
            numbers = bands.str.replace(",", "").astype(float) - named.astype(str).str.startswith("<") / 1000
            self.rows = self.rows.loc[numbers.reindex(self.rows.index).sort_values(kind="stable").index]
            return True
        totals = self.rows[self._ranked_by]
        if not self.rows["x"].is_unique or totals.hasnans:
            totals = totals.groupby(self.rows["x"], sort=False).transform(self._combine)
        keys = np.where(self.rows["raw_x"].isna(), np.nan, -totals)  # "(missing)" goes last
        self.rows = self.rows.take(np.argsort(keys, kind="stable"))
        return False

    def place_in_order(self, group: Group, numeric: bool) -> None:
        """A line runs from left to right, and has no place for a missing date."""
        unplaced = self.rows["raw_x"].isna()
        if unplaced.any():
            self.notes.append(say("charts.unplaced", self.language, column=group.column))
        self.rows = self.rows[~unplaced]
        if numeric:
            self.rows = self.rows.sort_values("x", kind="stable")

    def fold(self, role: str, group: Group | None, limit: int, largest: bool = True) -> None:
        """Keep `limit` values, the largest or the first. The rest become "Other" if that can be computed."""
        if len(self.rows) <= limit or self.rows[role].nunique() <= limit:
            return
        sizes = self.rows.groupby(role, sort=False)[self._ranked_by].agg(self._combine).abs()
        kept = (sizes.sort_values(ascending=False, kind="stable") if largest else sizes).index[: limit - 1]
        other = say("common.other", self.language)
        hidden = ~self.rows[role].isin(kept) | (self.rows[role] == other)
        shown, rest = self.rows[~hidden], self._rest(role, group, hidden)
        column = group.label if group else say("charts.groups", self.language)
        drawn, count = shown[role].nunique(), len(sizes)
        if len(self.result.query.groups) <= 1:
            count = self.result.total_rows
        self.is_selection |= rest is None
        if rest is None:
            note = say("charts.first", self.language, shown=drawn, count=f"{count:,}", column=column)
        else:
            shown = pd.concat([shown, rest.assign(**{role: other})], ignore_index=True)
            note = say("charts.other", self.language, count=f"{count - drawn:,}", column=column)
        self.rows = shown
        self.notes.append(note)

    def complete(self) -> None:
        """Add what a top N leaves out as "Other", so that each share is of the whole."""
        if not self.values.additive or len(self.rows[["facet", "color"]].drop_duplicates()) != 1:
            return
        uncut = self.result.query.model_copy(update={"limit": None, "limit_share": None, "having": []})
        whole = run_query(self.result.dataset, uncut.model_copy(update={"derive": []}), max_rows=None).frame
        numbers = list(range(len(self.values.names)))
        rest = whole[list(self.values.names)].astype(float).sum().to_numpy() - self.rows[numbers].sum()
        if (rest < -1e-9 * self.rows[numbers].sum()).any():
            return
        if len(whole) > len(self.result.frame):
            other = say("common.other", self.language)
            named = self.rows["x"] == other
            rest += self.rows.loc[named, numbers].sum()
            row = {**self.rows.iloc[0][["facet", "color"]], "x": other, **rest}
            self.rows = pd.concat([self.rows[~named], pd.DataFrame([row])], ignore_index=True)
        self.is_selection = False

    @property
    def _ranked_by(self) -> int:
        return 1 if self.result.query.compare and len(self.values.names) > 1 else 0

    @property
    def _combine(self) -> str:
        return "sum" if self.values.additive else "mean"

    def _rest(self, role: str, group: Group | None, hidden: pd.Series) -> pd.DataFrame | None:
        """The hidden groups as one. Sums add up; an average has to be taken again from the rows."""
        others = [name for name in _ROLES if name != role]
        numbers = list(range(len(self.values.names)))
        if self.values.additive and len(self.result.frame) == self.result.total_rows:
            parts = self.rows[hidden].groupby(others, sort=False, dropna=False)
            raw = parts[[f"raw_{name}" for name in others]].first()
            return parts[numbers].sum(min_count=1).join(raw).reset_index()
        query = self.result.query
        whole = Query(filters=query.filters, groups=query.groups, measures=query.measures)
        is_plain = query.model_copy(update={"sort": [], "pivot": None, "derive": []}) == whole and bool(
            query.measures
        )
        if not is_plain or group is None or query.groups != [Group(column=group.column, name=group.name)]:
            return None
        kept = self.rows.loc[~hidden, f"raw_{role}"]
        filters = [
            Condition(column=group.column, op="in", values=list(map(plain, kept.dropna())), negate=True)
        ]
        if kept.isna().any():
            filters.append(has_value(group.column))
        rest = run_query(
            self.result.dataset,
            whole.model_copy(update={"groups": [], "filters": [*query.filters, *filters]}),
        )
        if len(rest.frame) != 1:  # split by currency or unit
            return None
        return (
            rest.frame[list(self.values.names)].set_axis(numbers, axis=1).assign(**dict.fromkeys(others, ""))
        )
