"""Choosing the passages worth reading, and judging whether what was read answers the question."""

import math
from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from ..data.documents import Document
from .fitted import table
from .query import Query
from .results import Answer
from .search import Passage

Match = tuple[Passage, float]  # a sentence and its word-match score
Scorer = Callable[[str, Sequence[str]], Sequence[float]]

# In log-odds. A sentence this far behind the best has almost no chance of being quoted, so no model reads it.
_WORD_MARGIN = 3.0
_RELEVANCE_MARGIN = 1.5
_FACTOID_MARGIN = 3.0  # its reader weighs each sentence, so a doubtful one can only help to choose among the answers
# Set by hand. Every paper matches a general question, such as "What was the dose?", and BioASQ has none to fit on.
_LEAST_SPAN_SCORE = 0.4


class Relevant(NamedTuple):
    passage: Passage
    log_odds: float


def whole(paper: Document) -> list[Relevant]:
    """A paper as one passage, taken as relevant so that its scores are the reader's own."""
    return [Relevant(Passage(paper, 0, len(paper.text)), math.inf)] if paper.text.strip() else []


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -50)))


def shortlist(matches: list[Match], limit: int) -> list[Match]:
    ranked = sorted(matches, key=lambda match: -match[1])[:limit]
    return [match for match in ranked if match[1] >= min(-1.0, ranked[0][1] - _WORD_MARGIN)]


def rank(question: str, groups: list[list[Match]], scorer: Scorer) -> list[list[Relevant]]:
    """Each group's passages, the likeliest to answer first."""
    texts = [passage.text for group in groups for passage, _ in group]
    logits = iter(scorer(question, texts) if texts else ())
    weights = table("confidence")["relevance"]
    result = []
    for group in groups:
        scored = [
            Relevant(passage, weights["words"] * words + weights["cross_encoder"] * next(logits) + weights["bias"])
            for passage, words in group
        ]
        result.append(sorted(scored, key=lambda one: -one.log_odds))
    return result


def worth_reading(kind: str, ranked: list[Relevant]) -> list[Relevant]:
    """The passages that are likely to answer, or nearly as likely as the best."""
    margin = _FACTOID_MARGIN if kind == "factoid" else _RELEVANCE_MARGIN
    return [one for one in ranked if one.log_odds >= min(0.0, ranked[0].log_odds - margin)]


def firm(kind: str, answers: list[Answer]) -> list[Answer]:
    """One paper's answers, without the spans that the reader itself doubts."""
    return [one for one in answers if kind not in ("factoid", "list") or one.evidence[0].score >= _LEAST_SPAN_SCORE]


def pooled_features(relevant: list[Relevant], answers: list[Answer]) -> list[float]:
    """How well the best sentence fits, and how much the papers together say for the first answer."""
    return [relevant[0].log_odds, math.log(sum(evidence.score for evidence in answers[0].evidence) + 0.01)]


def paper_features(query: Query, terms: Set[str], answers: list[Answer]) -> list[float]:
    """What the paper lacks counts, and not what it matches, since "What was the dose?" has little to match."""
    missing = query.weight * [term not in terms for term in query.terms]
    return [-missing.max(initial=0) / 5, -missing.sum() / 10, _strongest(answers)]


def _strongest(answers: list[Answer]) -> float:
    score = max((evidence.score for answer in answers for evidence in answer.evidence), default=1.0)
    return math.log((score + 0.01) / (1.01 - score))


def confidence(mode: str, kind: str, features: list[float]) -> float:
    """The chance that what was read answers the question."""
    fitted = table("confidence")[mode]
    *weights, bias = fitted.get(kind, fitted["factoid"])
    return sigmoid(sum(weight * value for weight, value in zip(weights, features, strict=True)) + bias)


def least_confidence(mode: str, kind: str, given: float | None = None) -> float:
    """The caller's threshold, or the fitted one for this type."""
    if given is None:
        fitted = table("confidence")["thresholds"][mode]
        return fitted.get(kind, fitted["factoid"])
    if not isinstance(given, int | float) or not 0 <= given <= 1:
        raise ValueError(f"The threshold must be between 0 and 1, not {given!r}.")
    return given
