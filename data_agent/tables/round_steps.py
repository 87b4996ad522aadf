"""Steps of 1, 2 or 5 times a power of ten, for the ticks of an axis and the ranges of a number."""

import math


def round_step(span: float, count: int) -> float:
    """The smallest that cuts `span` into at most `count` parts."""
    rough = span / count
    return next(step for step in _steps_around(rough) if step >= rough * (1 - 1e-9))


def round_width(span: float, bins: int) -> float:
    """The one that comes closest to giving `bins` ranges."""
    rough = span / bins or 1
    return min(_steps_around(rough), key=lambda width: abs(math.log(width / rough)))


def _steps_around(rough: float) -> list[float]:
    power = 10.0 ** math.floor(math.log10(rough))
    return [factor * power for factor in (1, 2, 5, 10)]
