"""From passages' votes to the yes/no pipeline's result."""

from collections import Counter
from collections.abc import Sequence
from typing import NotRequired, TypedDict

import torch

from .fields import Evidence
from .sentences import Sentence


class Vote(Evidence):
    answer: str
    relevance: float


class Verdict(TypedDict):
    answer: str
    score: float
    evidence: list[Vote]
    scores: NotRequired[dict[str, float]]  # of yes, no and maybe, from a model that can answer "maybe"


def sentence_counts(sentences: Sequence[Sentence]) -> list[int]:
    """How many of the sentences are in each passage."""
    return list(Counter(sentence.passage for sentence in sentences).values())


def _vote(logit: torch.Tensor) -> tuple[str, float]:
    return "yes" if logit >= 0 else "no", float(logit.abs().sigmoid())


def verdict(
    sentences: Sequence[Sentence], logits: torch.Tensor, weights: torch.Tensor, shares: torch.Tensor
) -> Verdict:
    """`logits` (of yes) and `weights` (of bearing on the question) are [passages]. `shares` of them are [sentences]."""
    evidence: list[Vote] = []
    first = 0
    for logit, weight, own in zip(logits, weights.tolist(), shares.split(sentence_counts(sentences)), strict=True):
        vote, confidence = _vote(logit)
        deciding = sentences[first + int(own.argmax() if vote == "yes" else own.argmin())]
        first += len(own)
        # A passage takes a side only if that side is likelier than the other and "neither" together.
        strength = confidence * weight
        answer = vote if strength > 0.5 else "neither"
        evidence.append({**deciding.as_evidence(strength), "answer": answer, "relevance": weight})
    # With less than one passage's worth of evidence, the score shrinks towards a half.
    answer, score = _vote((logits * weights).sum() / weights.sum().clamp(min=1))
    evidence.sort(key=lambda entry: -entry["score"])
    return {"answer": answer, "score": score, "evidence": evidence}


def with_maybe(result: Verdict, weight: float) -> Verdict:
    """Yes and no keep their odds. "Maybe" is the chance that no passage settles the question, times `weight`."""
    if not weight:
        return result
    settled = result["score"] * max(vote["relevance"] for vote in result["evidence"])
    rival = "no" if result["answer"] == "yes" else "yes"
    odds = {result["answer"]: result["score"], rival: 1 - result["score"], "maybe": weight * (1 - settled)}
    scores = {answer: value / sum(odds.values()) for answer, value in odds.items()}
    answer = max(scores, key=lambda name: scores[name])
    return {"answer": answer, "score": scores[answer], "evidence": result["evidence"], "scores": scores}
