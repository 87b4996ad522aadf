"""Reconcile a measure in mixed currencies or units, one at a time."""

from typing import Any

import narwhals as nw
import pandas as pd

from data_agent.cleaning.clean import Cleaned
from data_agent.tables.dataset import ROW, Column, collect


def totals_by_unit(cleaned: Cleaned, measure: Column, final_name: str) -> pd.DataFrame:
    """For each unit: the total as read, what the log took off it, and the clean total."""
    # A row stays under the unit that it was read with, whatever cleaning did to that column.
    unit = nw.col(str(measure.unit_column)).cast(nw.String).str.strip_chars()
    units = cleaned.original.frame.select(ROW, unit=unit)

    def total(frame: Any, name: str) -> pd.Series:
        amounts = frame.select(ROW, amount=nw.col(name).cast(nw.Float64)).join(units, on=ROW)
        found = collect(amounts.group_by("unit").agg(nw.col("amount").sum()))
        return found["amount"].groupby(found["unit"].fillna("").to_numpy()).sum()

    raw = total(cleaned.original.frame, measure.name)
    changes = [change for change in cleaned.changes if change.rows_removed or change.column == measure.name]
    moved = [total(change.entries(), "moved") for change in changes if change.entries]
    columns = {
        "raw": raw,
        "moved": pd.concat([raw * 0, *moved], axis=1).sum(axis=1),
        "clean": total(cleaned.dataset.frame, final_name),
    }
    return pd.DataFrame(columns).fillna(0.0)
