"""Fitting the linear re-ranker of pooled answers by maximum likelihood."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from ..modeling.answer_ranking import FEATURES, Forms

# A question's forms, and its gold answer as lists of synonyms.
Labelled = tuple[Forms, Sequence[Sequence[str]]]

# The weights are pulled towards those that give the reader's own ranking.
_PRIOR = {"form_mass": 1.0}


def right_forms(forms: Forms, gold: Sequence[Sequence[str]]) -> np.ndarray:
    """Which forms the official scorer would accept."""
    accepted = {synonym.strip().lower() for entry in gold for synonym in entry}
    return np.array([text.lower() in accepted for text in forms.texts], dtype=bool)


def fit_reranker(
    questions: Sequence[Labelled],
    exclusive: bool,
    start: Mapping[str, float] = _PRIOR,
    free: Sequence[str] = FEATURES,
) -> dict[str, float]:
    """Weights for `Candidates.rank`. Only the `free` ones move from `start`."""
    prior = np.array([start.get(name, 0.0) for name in FEATURES])
    moves = np.isin(FEATURES, free)
    data = [(forms.features, right_forms(forms, gold), len(gold)) for forms, gold in questions]

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = weights - prior
        loss = gradient @ gradient / 2
        for features, right, entries in data:
            logits = features @ weights
            part, slopes = _one_right(logits, right) if exclusive else _each_alone(logits, right, entries)
            loss, gradient = loss + part, gradient + slopes @ features
        return loss, gradient * moves

    fitted = minimize(objective, prior, jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 4) for name, weight in zip(FEATURES, fitted, strict=True)}


def _one_right(logits: np.ndarray, right: np.ndarray) -> tuple[float, np.ndarray]:
    """A softmax over the forms and "none of them", whose logit is 0: the loss and its slope at each logit."""
    total = np.logaddexp.reduce(logits, initial=0.0)
    wanted = np.logaddexp.reduce(logits[right]) if right.any() else 0.0
    return total - wanted, np.exp(logits - total) - np.exp(np.where(right, logits - wanted, -np.inf))


def _each_alone(logits: np.ndarray, right: np.ndarray, entries: int) -> tuple[float, np.ndarray]:
    """Logistic regression. F1 is averaged over questions, so an item of a long list weighs less."""
    weight = 4 / (entries + 2)
    totals = np.logaddexp(0.0, logits)
    return weight * (totals - right * logits).sum(), weight * (np.exp(logits - totals) - right)
