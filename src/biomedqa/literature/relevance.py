"""Choosing the passages worth reading, and judging whether what was read answers the question."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .fitted import table
from .search import Passage

Match = tuple[Passage, float]  # a sentence and its word-match score
Scorer = Callable[[str, Sequence[str]], Sequence[float]]

# In log-odds. A sentence this far behind the best has almost no chance of being quoted, so no model reads it.
_WORD_MARGIN = 3.0
_RELEVANCE_MARGIN = 1.5


class Relevant(NamedTuple):
    passage: Passage
    log_odds: float


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -50)))


def shortlist(matches: list[Match], limit: int) -> list[Match]:
    ranked = sorted(matches, key=lambda match: -match[1])[:limit]
    return [match for match in ranked if match[1] >= min(-1.0, ranked[0][1] - _WORD_MARGIN)]


def rank(question: str, groups: list[list[Match]], scorer: Scorer) -> list[list[Relevant]]:
    """Each group's passages that are likely to answer, or nearly as likely as its best, best first."""
    texts = [passage.text for group in groups for passage, _ in group]
    logits = iter(scorer(question, texts) if texts else ())
    weights = table("confidence")["relevance"]
    result = []
    for group in groups:
        scored = [
            Relevant(passage, weights["words"] * words + weights["cross_encoder"] * next(logits) + weights["bias"])
            for passage, words in group
        ]
        scored.sort(key=lambda one: -one.log_odds)
        result.append([one for one in scored if one.log_odds >= min(0.0, scored[0].log_odds - _RELEVANCE_MARGIN)])
    return result


def confidence_features(log_odds: float, evidence_score: float) -> tuple[float, float]:
    return log_odds, math.log(evidence_score + 0.01)


def confidence(kind: str, log_odds: float, evidence_score: float) -> float:
    """The chance that the passages answer, from the best one's relevance and the best quotation's score."""
    first, second, bias = table("confidence")["types"].get(kind, (1.0, 0.0, 0.0))
    relevance, evidence = confidence_features(log_odds, evidence_score)
    return sigmoid(first * relevance + second * evidence + bias)
