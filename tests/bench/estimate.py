"""A mean with its uncertainty."""

import math
import statistics
from dataclasses import dataclass


@dataclass
class Estimate:
    value: float
    error: float  # Half the width of the 95% interval.

    def percent(self) -> str:
        return f"{100 * self.value:.2f} ±{100 * self.error:.2f}%"


def estimate_mean(values: list[float]) -> Estimate:
    # Within 5% of Student's t from three degrees of freedom on.
    freedom = len(values) - 1
    t = 1.96 + 2.4 / freedom + 3.5 / freedom**2
    return Estimate(statistics.mean(values), t * statistics.stdev(values) / math.sqrt(len(values)))
