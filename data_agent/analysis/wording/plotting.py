"""Figures as the series of a chart."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from data_agent.core.chart import Series
from data_agent.tables.output import plain

_STRETCHES_DRAWN = 600


def outline(values: pd.Series, also: Iterable[Any] = ()) -> pd.Index:
    """The times to draw of a long line: its ends and each stretch's extremes, so that no spike is lost."""
    known = values.dropna()
    stretches = known.groupby(pd.RangeIndex(len(known)) * _STRETCHES_DRAWN // len(known))
    times = known.index
    is_extreme = times.isin(stretches.idxmin()) | times.isin(stretches.idxmax())
    return times[is_extreme | times.isin([*times[:1], *times[-1:], *also])]


def plotted(values: pd.Series, name: str = "", **fields: Any) -> Series:
    return Series(name=name, x=plain(values.index.tolist()), y=plain(values.astype(float).tolist()), **fields)
