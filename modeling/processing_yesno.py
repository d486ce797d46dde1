"""Yes/no questions to tensors, and passages' votes to a verdict with its evidence."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from .configuration_yesno import YesNoConfig
from .passage_sentences import Sentence, shortlist, split_passages
from .processing_sentences import EncodedSentences, SentenceProcessor
from .validation import passages_field, text_field

VOTES = ("no", "yes", "neither")
NEITHER = VOTES.index("neither")
_AUXILIARY = re.compile(r"^(?:is|are|was|were|do|does|did|can|could|has|have|should)\s+(?=\w)", re.IGNORECASE)


def as_statement(question: str) -> str:
    """Close enough to a hypothesis for an entailment model, which has seen few questions."""
    return _AUXILIARY.sub("", question).rstrip("?. ") + "."


class YesNoProcessor(SentenceProcessor):
    """An item has a `question` and a `context`: one passage or a list of them.

    To train, it also has an `answer` that holds for each of its passages: "yes", "no" or "neither".
    """

    config_class = YesNoConfig

    def read(self, item: Mapping[str, Any]) -> tuple[str, list[str]]:
        return text_field(item, "question").strip(), passages_field(item)

    def encode(self, question: tuple[str, list[str]]) -> EncodedSentences:
        body, passages = question
        if self.config.unit == "passage":
            sentences = [Sentence(index, 0, len(text), text) for index, text in enumerate(passages)]
        else:
            sentences = shortlist(body, split_passages(passages), self.config.max_sentences, each_passage=True)
        hypothesis = as_statement(body) if self.config.as_statement else body
        # Entailment models read the premise first.
        return EncodedSentences(body, sentences, self.pair(hypothesis, sentences, question_first=False))

    def collate(self, encoded: Sequence[EncodedSentences]) -> dict[str, torch.Tensor]:
        counts = [count for question in encoded for count in _sentence_counts(question)]
        return super().collate(encoded) | {"sentence_counts": torch.tensor(counts)}

    def labels(
        self, encoded: Sequence[EncodedSentences], items: Sequence[Mapping[str, Any]]
    ) -> dict[str, torch.Tensor]:
        labels = []
        for question, item in zip(encoded, items, strict=True):
            if item.get("answer") not in VOTES:
                raise ValueError(f"'answer' must be one of {', '.join(VOTES)}, not {item.get('answer')!r}.")
            labels += [VOTES.index(item["answer"])] * len(_sentence_counts(question))
        return {"labels": torch.tensor(labels)}

    def decode(self, encoded: Sequence[EncodedSentences], output: Any, **options: Any) -> list[dict[str, Any]]:
        passages = [len(_sentence_counts(question)) for question in encoded]
        logits = (output.passage_logits.detach() / self.config.temperature).split(passages)
        weights = output.passage_relevance.detach().sigmoid()
        if self.config.pooling == "mean":
            weights = torch.ones_like(weights)
        shares = output.sentence_shares.detach().split([len(question.sentences) for question in encoded])
        return [_verdict(*parts) for parts in zip(encoded, logits, weights.split(passages), shares, strict=True)]


def _sentence_counts(question: EncodedSentences) -> list[int]:
    return list(Counter(sentence.passage for sentence in question.sentences).values())


def _vote(logit: torch.Tensor) -> tuple[str, float]:
    return "yes" if logit >= 0 else "no", float(logit.abs().sigmoid())


def _verdict(
    question: EncodedSentences, logits: torch.Tensor, weights: torch.Tensor, shares: torch.Tensor
) -> dict[str, Any]:
    evidence: list[dict[str, Any]] = []
    first = 0
    for logit, weight, own in zip(logits, weights.tolist(), shares.split(_sentence_counts(question)), strict=True):
        vote, confidence = _vote(logit)
        deciding = question.sentences[first + int(own.argmax() if vote == "yes" else own.argmin())]
        first += len(own)
        # A passage takes a side only if that side is likelier than the other and "neither" together.
        strength = confidence * weight
        answer = vote if strength > 0.5 else "neither"
        evidence.append(deciding.as_evidence(strength) | {"answer": answer, "relevance": weight})
    # With less than one passage's worth of evidence, the score shrinks towards a half.
    answer, score = _vote((logits * weights).sum() / weights.sum().clamp(min=1))
    evidence.sort(key=lambda entry: -entry["score"])
    return {"answer": answer, "score": score, "evidence": evidence}
