"""Whether scores mean what they say."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize, minimize_scalar

BINS = 10


def reliability(scores: Sequence[float], correct: Sequence[bool]) -> list[tuple[float, float, int]]:
    """Mean score, accuracy and count for each equal-width bin of the top answer's score that holds any."""
    said, right = np.asarray(scores, dtype=float), np.asarray(correct, dtype=float)
    bins = np.minimum((said * BINS).astype(int), BINS - 1)
    return [
        (float(said[bins == b].mean()), float(right[bins == b].mean()), int((bins == b).sum())) for b in np.unique(bins)
    ]


def calibration_error(scores: Sequence[float], correct: Sequence[bool]) -> float:
    """Expected calibration error: the gap between score and accuracy, averaged over questions."""
    return sum(abs(said - right) * count for said, right, count in reliability(scores, correct)) / len(scores)


def fit_temperature(scores: Sequence[Sequence[float]], gold: Sequence[int]) -> float:
    """The divisor of the log-scores under which the gold answers are likeliest."""
    logs = np.log(np.maximum(np.concatenate(scores), 1e-300))
    starts = np.cumsum([0, *map(len, scores)])[:-1]

    def loss(log_temperature: float) -> float:
        scaled = logs / np.exp(log_temperature)
        return float((np.logaddexp.reduceat(scaled, starts) - scaled[starts + gold]).sum())

    # Bounded, since a small dev set that is all right, or all wrong, has no finite optimum.
    return float(np.exp(minimize_scalar(loss, bounds=(np.log(0.5), np.log(5)), method="bounded").x))


def fit_by_group(
    log_odds: Sequence[float], groups: Sequence[str], truth: Sequence[bool]
) -> tuple[float, dict[str, float]]:
    """One scale, and a bias for each group, under which sigmoid(scale * log-odds + bias) makes the truth likeliest."""
    names, owners = np.unique(groups, return_inverse=True)
    values, signs = np.asarray(log_odds, dtype=float), np.where(truth, 1, -1)

    def loss(fit: np.ndarray) -> float:
        # The penalty keeps a small group's bias near 0.
        return float(np.logaddexp(0, -signs * (fit[0] * values + fit[1:][owners])).sum() + fit[1:] @ fit[1:])

    scale, *biases = minimize(loss, np.eye(1 + len(names))[0], bounds=[(0.2, 2)] + [(-5, 5)] * len(names)).x.tolist()
    return scale, dict(zip(names.tolist(), biases, strict=True))
