"""95% confidence intervals. Each sample is one seed, because a seed's two battles are not independent."""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, pvariance, stdev
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def rate(shares: Sequence[float], battles_a_seed: int) -> Estimate:
    """Wilson's interval, from the share of each seed's battles that were won.

    A seed counts as one trial if its battles always agree, and as up to `battles_a_seed` the more they differ.
    """
    share = fmean(shares)
    # Two more seeds, one all won and one all lost, keep a small sample from looking steadier than it is.
    padded = [*shares, 0, 1]
    trials = len(shares) * min(fmean(padded) * (1 - fmean(padded)) / pvariance(padded), battles_a_seed)
    pull = _Z**2 / trials
    middle = (share + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((share * (1 - share) + pull / 4) / trials) / (1 + pull)
    return _within(share, middle, reach, 0)


def rate_difference(differences: Sequence[float]) -> Estimate:
    """Bonett and Price's interval for paired rates: one more seed each way, so it never shrinks to a point."""
    padded = [*differences, -1, 1]
    return _within(fmean(differences), fmean(padded), _Z * math.sqrt(pvariance(padded) / len(padded)), -1)


def _within(value: float, middle: float, reach: float, least: float) -> Estimate:
    return Estimate(value, min(max(middle - reach, least), value), max(min(middle + reach, 1), value))


def mean(samples: Sequence[float], least: float = -math.inf) -> Estimate:
    """Student's interval, which one sample leaves unbounded."""
    count, value = len(samples), fmean(samples)
    reach = student(count - 1) * stdev(samples) / math.sqrt(count) if count > 1 else math.inf
    return Estimate(value, max(value - reach, least), value + reach)


@functools.cache
def student(freedom: int) -> float:
    """The critical value of Student's t for these degrees of freedom."""
    # With t = √freedom × tan(angle), the density of the angle is cos(angle) ** (freedom - 1).
    edges = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 20_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * mass[-1], mass, edges[1:]))
