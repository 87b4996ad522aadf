"""pandas values as strict JSON."""

import math
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from data_agent.core.results import Table


def plain(value: Any) -> Any:
    """Gaps and infinities become None, times ISO 8601, and NumPy scalars Python's own."""
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    return value.total_seconds() if isinstance(value, timedelta) else str(value)


def make_table(frame: pd.DataFrame, **fields: Any) -> Table:
    columns = [[plain(value) for value in column.tolist()] for _, column in frame.items()]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Table(columns=[str(name) for name in frame.columns], rows=rows, **fields)
