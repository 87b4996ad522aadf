"""One arm of an experiment against another."""

import math
from dataclasses import dataclass
from typing import Any

from scipy import special

from data_agent.analysis.stats.significance import Z_95, t_margin, t_p_value, two_proportions, welch_degrees

SMALLEST_LIFT = 0.05  # that a test is sized to detect
_POWER = 0.8
_FEWEST_FOR_SPREAD = 5


@dataclass(frozen=True)
class Arm:
    """Sums over its units, each of which has a `top` and a `bottom`. Its figure is their ratio."""

    label: Any
    units: float
    top: float
    bottom: float
    top_squared: float
    bottom_squared: float
    product: float
    is_share: bool  # `top` counts some of what `bottom` counts

    @property
    def value(self) -> float:
        return self.top / self.bottom

    @property
    def variance(self) -> float:
        """Of `value`, by the delta method. A share varies at least as much as tossing coins does."""
        value = self.value
        floor = max(value * (1 - value), 0) / self.bottom if self.is_share else 0
        if self.units < (_FEWEST_FOR_SPREAD if self.is_share else 2):
            return floor if self.is_share else math.inf
        spread = self.top_squared - 2 * value * self.product + value**2 * self.bottom_squared
        return max(spread * self.units / (self.units - 1) / self.bottom**2, floor)

    @property
    def is_binomial(self) -> bool:
        return self.is_share and (self.units == self.bottom or self.units < _FEWEST_FOR_SPREAD)


@dataclass(frozen=True)
class Lift:
    gap: float
    lift: float | None  # as a share of the control, where that is above zero
    interval: tuple[float, float] | None
    p_value: float
    detectable: float  # the lift that `growth` is worked out for
    growth: float  # how many times the present size it takes to detect that


def compare_arms(control: Arm, other: Arm) -> Lift:
    gap, error = other.value - control.value, math.sqrt(control.variance + other.variance)
    if control.is_binomial and other.is_binomial and max(control.value, other.value) <= 1:
        tested = two_proportions([other.top, control.top], [other.bottom, control.bottom])
        p_value, reach = tested.p_value, Z_95
    else:
        degrees = welch_degrees([control.variance, other.variance], [control.units, other.units])
        p_value = t_p_value(gap / error, degrees) if error else float(gap == 0)
        reach = t_margin(1, degrees)
    lift, interval = gap / control.value if control.value > 0 else None, None
    if lift is not None and other.value > 0:
        margin = reach * math.sqrt(control.variance / control.value**2 + other.variance / other.value**2)
        interval = ((lift + 1) * math.exp(-margin) - 1, (lift + 1) * math.exp(min(margin, 50)) - 1)
    detectable = max(abs(lift or 0), SMALLEST_LIFT)
    size = detectable * control.value if lift is not None else abs(gap)
    growth = ((Z_95 + float(special.ndtri(_POWER))) * error / size) ** 2 if size else math.inf
    return Lift(gap, lift, interval, p_value, detectable, growth)


def uneven_split(sizes: list[float]) -> float:
    """The p-value of these sizes, had units been shared out equally."""
    expected = sum(sizes) / len(sizes)
    return float(special.chdtrc(len(sizes) - 1, sum((size - expected) ** 2 for size in sizes) / expected))
