"""Where outliers begin. Cleaning and analysis share the rule, so that both find the same rows."""

from typing import Any

THRESHOLDS = {"iqr": 1.5, "zscore": 3.0}


def fences_from(first: Any, second: Any, method: str, threshold: float) -> tuple[Any, Any]:
    """From the mean and sample deviation, or from the two quartiles; as numbers or as expressions."""
    if method == "zscore":
        return first - second * threshold, first + second * threshold
    return first - (second - first) * threshold, second + (second - first) * threshold
