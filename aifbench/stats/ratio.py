"""The ratio of two means, from runs that are not paired."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from scipy import stats

from aifbench.stats.paired import ALPHA


class Ratio(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # None unless each side has two runs


def of_means(ours: Sequence[float], theirs: Sequence[float]) -> Ratio:
    """Welch's interval for the ratio's logarithm, whose error is that of each mean relative to itself."""
    value = statistics.fmean(ours) / statistics.fmean(theirs)
    if min(len(ours), len(theirs)) < 2:
        return Ratio(value, None)
    variances = [
        (statistics.variance(side) / statistics.fmean(side) ** 2 / len(side), len(side)) for side in (ours, theirs)
    ]
    total = sum(variance for variance, _ in variances)
    if not total:
        return Ratio(value, (value, value))
    freedom = 1 / sum((variance / total) ** 2 / (runs - 1) for variance, runs in variances)
    factor = math.exp(stats.t.isf(ALPHA / 2, freedom) * math.sqrt(total))
    return Ratio(value, (value / factor, value * factor))
