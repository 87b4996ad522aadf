"""Moving averages that give a value for every period, the first and last too."""

import numpy as np
import pandas as pd


def moving_median(values: np.ndarray, width: int) -> np.ndarray:
    return pd.Series(values).rolling(width, center=True, min_periods=1).median().to_numpy()


def cycle_average(values: np.ndarray, cycle: int, reach: int) -> np.ndarray:
    """A centred average over one cycle, carried to each end along the slope of its nearest `reach` steps."""
    weights = np.ones(cycle) if cycle % 2 else np.r_[0.5, np.ones(cycle - 1), 0.5]
    middle = np.convolve(values, weights / cycle, "valid")
    lag = min(reach, len(middle) - 1)
    steps = np.arange(1, cycle // 2 + 1) / lag
    head = middle[0] - (middle[lag] - middle[0]) * steps[::-1]
    return np.r_[head, middle, middle[-1] + (middle[-1] - middle[-1 - lag]) * steps]
