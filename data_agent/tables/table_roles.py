"""What a measure is that only the rest of its table can show: counters, balances and mixed units."""

import numpy as np
import pandas as pd

from data_agent.tables.column_roles import is_money
from data_agent.tables.dataset import Column, Frame, Nature
from data_agent.tables.headers import concept, known_values, precedence, read_header
from data_agent.tables.profile import count_labels

_STEPS_TO_PROVE_A_COUNTER = 30
_COUNTERS_IN_A_SNAPSHOT = 3
_COUNTABLE = (None, "count", "quantity", "value")


def best_date(dates: list[Column], sample: pd.DataFrame) -> Column | None:
    """The date of the record itself, before a later event's, a sparse one or one that never varies."""

    def rank(column: Column) -> tuple[bool, bool, float]:
        values = sample[column.name]
        return values.nunique() < 2, values.isna().mean() > 0.5, precedence("dates", column.meaning, "signup")

    return min(dates, key=rank, default=None)


def settle_natures(columns: list[Column], sample: pd.DataFrame) -> list[Column]:
    date = best_date([column for column in columns if column.role == "date"], sample)
    listed = _lists_entities(columns, sample)
    timed = date and date.meaning not in ("birth", "signup") and sample[date.name].nunique() > 1
    series = _Series(columns, date, sample) if date and timed and not listed else None
    periodic = any(column.meaning in ("year", "period") for column in columns) and not listed
    counters = {c.name for c in columns if c.nature and series and series.proves_counter(c)}
    labelled = any(column.role == "category" for column in columns)

    def nature(column: Column) -> Nature | None:
        cumulative = "cumulative" in read_header(column.name).marks and column.meaning != "rate"
        if "averaged" in read_header(column.name).marks:
            return column.nature
        if column.nature == "balance" or cumulative:
            if series is None:
                # Balances add up across accounts, but not across years.
                running = cumulative and sample[column.name].dropna().is_monotonic_increasing
                return "level" if periodic or running else "flow"
            return "counter" if column.nature != "balance" and series.rises(column, 0.85) else "balance"
        if column.name in counters:
            return "counter"
        if series and len(counters) >= _COUNTERS_IN_A_SNAPSHOT and column.meaning in _COUNTABLE:
            # In such a table, counts that rise only rarely are counters too, and the rest are gauges.
            steps = series.steps(column)
            return "counter" if (steps >= 0).all() and (steps.any() or column.nature == "flow") else "level"
        tallied = column.meaning == "value" and not (sample[column.name].dropna() % 1).any()
        if tallied and labelled and not _has_readings(columns):
            return "flow"
        return column.nature

    return [_changed(column, nature=nature(column)) if column.nature else column for column in columns]


def _has_readings(columns: list[Column]) -> bool:
    return any(column.meaning in ("device", "metric", "unit") for column in columns)


def _changed(column: Column, **fields: str | None) -> Column:
    return column.model_copy(update=fields)


def _lists_entities(columns: list[Column], sample: pd.DataFrame) -> bool:
    """Whether each row is a different customer, product or the like, so that rows are no series in time."""
    return any(
        sample[column.name].nunique() > max(0.95 * len(sample), 1)
        for column in columns
        if column.role in ("id", "category", "text")
        and (column.meaning == "name" or concept("labels", column.meaning).get("entity"))
    )


class _Series:
    """The sample in date order, split by the label that tells its series apart if dates repeat."""

    def __init__(self, columns: list[Column], date: Column, sample: pd.DataFrame) -> None:
        keys = sample[[date.name]].dropna()
        if keys.duplicated().mean() > 0.1:
            for column in [column for column in columns if column.role in ("category", "id")][:5]:
                paired = sample.loc[keys.index, [column.name, date.name]]
                if paired[column.name].nunique() < len(paired) / 2 and not paired.duplicated().any():
                    keys = paired
                    break
        keys = keys.sort_values(list(keys.columns), kind="stable")
        self.sample = sample
        self.order = sample.index.get_indexer(keys.index)
        self.continues = np.diff(pd.factorize(keys.iloc[:, 0])[0]) == 0 if keys.shape[1] == 2 else slice(None)
        self.frequent = keys[date.name].diff().median() <= pd.Timedelta(hours=1) if len(keys) > 1 else False

    def steps(self, column: Column) -> np.ndarray:
        values = self.sample[column.name].to_numpy(dtype=float, na_value=np.nan)[self.order]
        steps = np.diff(np.where(np.isfinite(values), values, np.nan))[self.continues]
        return steps[~np.isnan(steps)]

    def rises(self, column: Column, share: float) -> bool:
        """Whether it goes up, with few enough falls for them to be resets."""
        steps = self.steps(column)
        return bool((steps > 0).any() and (steps > 0).sum() >= share * (steps != 0).sum())

    def proves_counter(self, column: Column) -> bool:
        """A flow can grow every month. Only a counter goes up, unevenly, reading after reading."""
        if column.meaning not in _COUNTABLE:
            return False
        suspect = self.frequent or "total" in read_header(column.name).marks
        if not suspect:
            return False
        steps = self.steps(column)
        if column.nature != "flow" and (steps % 1).any():
            return False
        if len(steps) < _STEPS_TO_PROVE_A_COUNTER or (steps > 0).sum() < 8 or steps.min() == steps.max():
            return False
        return self.rises(column, 0.97)


def link_units(columns: list[Column], sample: pd.DataFrame, frame: Frame) -> list[Column]:
    """Give each measure the column that holds its currency or unit, where that varies by row."""
    holders: dict[str, list[str]] = {"currency": [], "unit": [], "metric": []}
    for column in columns:
        kind = _unit_kind(column, sample[column.name]) if column.role == "category" else None
        # Every row is asked, since one foreign amount that the sample missed would spoil a total.
        if kind and len({str(label).strip().lower() for label in count_labels(frame, column.name)}) > 1:
            holders[kind].append(column.name)

    def holder(column: Column) -> str | None:
        header = read_header(column.name)
        if is_money(column) and holders["currency"]:
            names = [] if "converted" in header.marks else holders["currency"]
        elif column.meaning == "value":
            names = holders["metric"] + holders["unit"] + holders["currency"]
        elif column.meaning in ("quantity", "stock", "measurement", None) or header.words == ("amount",):
            names = holders["unit"]
        else:
            names = []
        shared = {name: len(set(read_header(name).words) & set(header.words)) for name in names}
        return max(names, key=shared.__getitem__, default=None)

    if not any(holders.values()):
        return columns
    return [_changed(column, unit_column=holder(column)) if column.nature else column for column in columns]


def _unit_kind(column: Column, values: pd.Series) -> str | None:
    if column.meaning in ("currency", "metric"):
        return column.meaning
    if column.type != "text":
        return None
    labels = [str(label).strip().lower() for label in values.dropna().unique()[:50]]
    if labels and sum(label in known_values("currencies") for label in labels) > 0.6 * len(labels):
        return "currency"
    # The header alone would also take in organisational units.
    if column.meaning == "unit" and any(label in known_values("units") for label in labels):
        return "unit"
    return None
