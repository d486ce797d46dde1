"""Scores for a question's pooled answers: the reader's own, or those of a fitted linear re-ranker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .answer_features import FEATURES, Forms, describe
from .answer_pooling import Mention, PooledAnswer, Synonyms, pool


class Ranked(NamedTuple):
    score: float
    text: str
    answer: PooledAnswer


@dataclass(frozen=True)
class Candidates:
    """A question's distinct answers, by falling pooled probability."""

    question: str
    passages: Sequence[str]
    answers: list[PooledAnswer]
    synonyms: Synonyms

    @classmethod
    def from_mentions(
        cls, question: str, passages: Sequence[str], weights: Sequence[float], mentions: list[Mention], limit: int
    ) -> "Candidates":
        synonyms = Synonyms(passages)
        answers = sorted(pool(mentions, passages, synonyms, weights), key=lambda answer: -answer.mass)
        return cls(question, passages, answers[:limit], synonyms)

    @cached_property
    def forms(self) -> Forms:
        return describe(self.question, self.passages, self.answers, self.synonyms)

    def rank(self, weights: Mapping[str, float] | None, exclusive: bool) -> list[Ranked]:
        """Best first. `exclusive` answers are rivals, whose scores sum to at most 1; others are each judged alone."""
        if weights:
            odds, texts = self._odds(weights)
            scores = odds / (1 + (odds.sum() if exclusive else odds))
        else:
            texts = [answer.text for answer in self.answers]
            masses = np.array([answer.mass for answer in self.answers])
            best = np.array([max(answer.by_passage().values()) for answer in self.answers])
            scores = masses / max(1.0, masses.sum()) if exclusive else np.minimum(best, masses)
        return sorted(map(Ranked, scores.tolist(), texts, self.answers), key=lambda ranked: -ranked.score)

    def results(self, ranking: Sequence[Ranked]) -> list[dict[str, Any]]:
        return [answer.as_result(text, score, self.passages) for score, text, answer in ranking]

    def _odds(self, weights: Mapping[str, float]) -> tuple[np.ndarray, list[str]]:
        """Each answer's odds, summed over its forms, and its best form."""
        if unknown := set(weights) - set(FEATURES):
            raise ValueError(f"The re-ranker has unknown features ({', '.join(sorted(unknown))}). Upgrade biomedqa.")
        forms = self.forms
        logits = forms.features @ np.array([weights.get(name, 0.0) for name in FEATURES])
        best = {forms.owners[index]: forms.texts[index] for index in np.argsort(logits, kind="stable")}
        odds = np.bincount(forms.owners, np.exp(np.minimum(logits, 30.0)), len(self.answers))
        return odds, [best[index] for index in range(len(self.answers))]
