"""Accuracy and the statistics around it."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.stats import binomtest

_RESAMPLES = 2000


def accuracy(correct: Sequence[bool]) -> float:
    return float(np.mean(correct))


def accuracy_interval(correct: Sequence[bool], abstracts: Sequence[Hashable]) -> tuple[float, float]:
    """A 95% bootstrap interval. Questions on one abstract stand or fall together, so whole abstracts are resampled."""
    numbers: dict[Hashable, int] = {}
    group = np.array([numbers.setdefault(key, len(numbers)) for key in abstracts])
    right, asked = np.bincount(group, np.asarray(correct, dtype=float)), np.bincount(group)
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(numbers), size=len(numbers)) for _ in range(_RESAMPLES))
    low, high = np.percentile([right[draw].sum() / asked[draw].sum() for draw in draws], [2.5, 97.5])
    return float(low), float(high)


def agreement(first: Sequence[bool], second: Sequence[bool]) -> dict[str, int]:
    """Who got what right (Lu et al.'s Figure 3)."""
    a, b = np.asarray(first, dtype=bool), np.asarray(second, dtype=bool)
    cells = {"both": a & b, "first_only": a & ~b, "second_only": ~a & b, "neither": ~a & ~b}
    return {name: int(cell.sum()) for name, cell in cells.items()}


def mcnemar(first: Sequence[bool], second: Sequence[bool]) -> float:
    """The exact two-sided p-value of McNemar's test."""
    counts = agreement(first, second)
    differing = counts["first_only"] + counts["second_only"]
    return float(binomtest(counts["first_only"], differing).pvalue) if differing else 1.0


def union(*models: Sequence[bool]) -> list[bool]:
    """Whether any of the models got each question right."""
    return np.any(models, axis=0).tolist()
