"""Intervals and paired tests for any figure that is a weighted mean over questions."""

from collections.abc import Sequence

import numpy as np

_RESAMPLES = 2000


def interval(values: Sequence[float], weights: Sequence[float]) -> tuple[float, float]:
    """A 95% bootstrap interval of the weighted mean."""
    generator, weight = np.random.default_rng(0), np.asarray(weights, dtype=float)
    weighted = weight * values
    draws = (generator.integers(len(weight), size=len(weight)) for _ in range(_RESAMPLES))
    low, high = np.percentile([weighted[draw].sum() / weight[draw].sum() for draw in draws], [2.5, 97.5])
    return float(low), float(high)


def paired_p(first: Sequence[float], second: Sequence[float], weights: Sequence[float]) -> float:
    """The two-sided p-value of a randomisation test, which swaps the two models' marks question by question."""
    gaps = (np.asarray(first, dtype=float) - second) * weights
    gaps, generator = gaps[gaps != 0], np.random.default_rng(0)
    swapped = (generator.choice((-1, 1), len(gaps)) @ gaps for _ in range(5 * _RESAMPLES))
    return (1 + sum(abs(total) >= abs(gaps.sum()) - 1e-12 for total in swapped)) / (1 + 5 * _RESAMPLES)
