"""The ratio of two means, from runs that are not paired."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from statsmodels.stats.weightstats import CompareMeans

from aifbench.stats.paired import ALPHA


class Ratio(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # None unless each side has two runs


def of_means(ours: Sequence[float], theirs: Sequence[float]) -> Ratio:
    """Welch's interval for the ratio's logarithm, whose error is that of each mean relative to itself."""
    value = statistics.fmean(ours) / statistics.fmean(theirs)
    if min(len(ours), len(theirs)) < 2:
        return Ratio(value, None)
    relative = [np.divide(side, statistics.fmean(side)) for side in (ours, theirs)]
    if not any(np.ptp(side) for side in relative):  # Welch's degrees of freedom would be 0/0
        return Ratio(value, (value, value))
    low, high = CompareMeans.from_data(*relative).tconfint_diff(ALPHA, usevar="unequal")
    return Ratio(value, (value * math.exp(low), value * math.exp(high)))
