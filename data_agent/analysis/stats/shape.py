"""What the spread of a column's own values shows: whether it is normal, and where its outliers begin."""

import numpy as np

from data_agent.tables.fences import THRESHOLDS, fences_from

_SHAPIRO_LIMIT = 5000  # its p-value is not calibrated beyond this


def normality(values: np.ndarray) -> tuple[str, float, float]:
    """The test's name, its statistic and its p-value. Needs three values that are not all the same."""
    from scipy import stats

    scaled = (values - values.mean()) / values.std()
    small = len(values) <= _SHAPIRO_LIMIT
    statistic, p_value = stats.shapiro(scaled) if small else stats.normaltest(scaled)
    return "Shapiro-Wilk" if small else "D'Agostino-Pearson", float(statistic), float(p_value)


def fences(values: np.ndarray, method: str, threshold: float | None = None) -> tuple[float, float]:
    """Outliers lie strictly beyond these."""
    pair = (values.mean(), values.std(ddof=1)) if method == "zscore" else np.percentile(values, [25, 75])
    low, high = fences_from(pair[0], pair[1], method, threshold or THRESHOLDS[method])
    return float(low), float(high)
