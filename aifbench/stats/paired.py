"""The difference in accuracy between two activations, paired by seed and by test image."""

import bisect
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, stats

ALPHA = 0.05
POWER = 0.8
MOST_SEEDS = 100_000


@dataclass(frozen=True)
class Difference:
    """The variance of the mean is `seed_variance / seeds + shared_variance`."""

    mean: float
    seeds: int
    seed_variance: float  # of one seed's difference
    shared_variance: float = 0  # the test set's own sampling error, which more seeds do not reduce

    def standard_error(self, seeds: int | None = None) -> float:
        return math.sqrt(self.seed_variance / (seeds or self.seeds) + self.shared_variance)

    def interval(self) -> tuple[float, float]:
        half = float(stats.t.isf(ALPHA / 2, self.seeds - 1)) * self.standard_error()
        return self.mean - half, self.mean + half

    def _p_exceeds(self, excess: float) -> float:
        """One-sided."""
        if self.standard_error() == 0:
            return float(excess <= 0)
        return float(stats.t.sf(excess / self.standard_error(), self.seeds - 1))

    def p(self) -> float:
        return min(1, 2 * self._p_exceeds(abs(self.mean)))

    def p_equivalent(self, margin: float) -> float:
        """The larger of the two one-sided tests' p."""
        return self._p_exceeds(margin - abs(self.mean))

    def detectable(self, alpha: float) -> float:
        """The smallest true difference that these runs would find with 80% power."""
        return self.standard_error() * optimize.brentq(lambda shift: _power(shift, self.seeds, alpha) - POWER, 0, 1e5)

    def seeds_needed(self, margin: float, alpha: float) -> int | None:
        """For 80% power at a difference of `margin`. None if the test set is too small for any number."""

        def suffices(seeds: int) -> bool:
            error = self.standard_error(seeds)
            return error == 0 or _power(margin / error, seeds, alpha) >= POWER

        seeds = bisect.bisect_left(range(MOST_SEEDS), True, lo=2, key=suffices)
        return seeds if seeds < MOST_SEEDS else None


def _power(shift: float, seeds: int, alpha: float) -> float:
    return float(stats.nct.sf(stats.t.isf(alpha / 2, seeds - 1), seeds - 1, shift))


def of_values(differences: ArrayLike) -> Difference:
    """The plain paired t, from one difference a seed."""
    values = np.asarray(differences, float)
    return Difference(float(values.mean()), len(values), float(values.var(ddof=1)))


def of_marks(ours: ArrayLike, theirs: ArrayLike) -> Difference:
    """From which images each run got right, as (seed, image), by a two-way analysis of variance."""
    gaps = np.asarray(ours, float) - np.asarray(theirs, float)
    seeds, images = gaps.shape
    by_seed, by_image = gaps.mean(1), gaps.mean(0)
    leftover = gaps - by_seed[:, None] - by_image + gaps.mean()
    residual = float(np.square(leftover).sum()) / ((seeds - 1) * max(images - 1, 1))
    # Counts are whole numbers, so a few seeds can tie by luck. They cannot truly vary less than this.
    seed_variance = max(float(by_seed.var(ddof=1)), residual / images)
    # Part of the spread over images is seed noise, and is already counted.
    image_variance = max(0, float(by_image.var(ddof=min(1, images - 1))) - residual / seeds)
    return Difference(float(gaps.mean()), seeds, seed_variance, image_variance / images)
