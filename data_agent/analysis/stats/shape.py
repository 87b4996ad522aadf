"""What the spread of a column's own values shows: whether it is normal, and where its outliers begin."""

import numpy as np

_SHAPIRO_LIMIT = 5000  # its p-value is not calibrated beyond this
THRESHOLDS = {"iqr": 1.5, "zscore": 3.0}


def normality(values: np.ndarray) -> tuple[str, float, float]:
    """The test's name, its statistic and its p-value. Needs three values that are not all the same."""
    from scipy import stats

    scaled = (values - values.mean()) / values.std()
    small = len(values) <= _SHAPIRO_LIMIT
    statistic, p_value = stats.shapiro(scaled) if small else stats.normaltest(scaled)
    return "Shapiro-Wilk" if small else "D'Agostino-Pearson", float(statistic), float(p_value)


def fences(values: np.ndarray, method: str, threshold: float | None = None) -> tuple[float, float]:
    """Outliers lie strictly beyond these."""
    times = threshold or THRESHOLDS[method]
    if method == "zscore":
        reach = times * values.std(ddof=1)  # as cleaning does, so that both find the same rows
        return float(values.mean() - reach), float(values.mean() + reach)
    q1, q3 = np.percentile(values, [25, 75])
    return float(q1 - times * (q3 - q1)), float(q3 + times * (q3 - q1))
