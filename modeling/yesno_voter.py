"""The yes/no voter: the evidence reader's network, with its sentences' stances pooled into one verdict."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from transformers.utils import ModelOutput

from .base import ReaderConfig
from .evidence import (
    NO,
    EncodedEvidence,
    EvidenceProcessor,
    EvidenceQuestion,
    EvidenceReader,
    split_heads,
    yes_log_odds,
)
from .fields import Batch, Item, passages_field, text_field
from .paper_context import ROLES
from .sentences import shortlist, split_passages
from .votes import Verdict, sentence_counts, verdict, with_maybe

_LABELS: dict[str, Item] = {
    "yes": {"relevant": True, "stance": "for"},
    "no": {"relevant": True, "stance": NO},
    "maybe": {"relevant": True, "stance": "none"},
    "neither": {"relevant": False, "stance": "none"},
}


class YesNoVoterConfig(ReaderConfig):
    model_type = "yesno-voter"
    task = "yesno-qa"

    # Past this many sentences, those that share most words with the question are read, and one of every passage.
    max_sentences: int = 48
    # Both are fitted on dev. Within a passage, a conclusion counts this many times as much as another sentence.
    conclusion_weight: float = 1.0
    # It changes scores, never answers.
    temperature: float = 1.0
    # Above 0, it can answer "maybe". It is fitted where the dev data has that answer.
    maybe_weight: float = 0.0


class YesNoVoterProcessor(EvidenceProcessor):
    """An item has a `question` and a `context`: one passage or a list of them.

    To train, it has the evidence reader's labels, or an `answer` for all its passages: "yes", "no" or "neither".
    """

    config_class = YesNoVoterConfig

    def read(self, item: Item) -> EvidenceQuestion:
        text, passages = text_field(item, "question").strip(), passages_field(item)
        return EvidenceQuestion(text, passages, [""] * len(passages), wants_type=False)

    def encode(self, question: EvidenceQuestion, with_opposite: bool = True) -> EncodedEvidence:
        sentences = split_passages(question.passages)
        chosen = shortlist(question.text, sentences, self.config.max_sentences, each_passage=True)
        return super().encode(replace(question, sentences=chosen), with_opposite)

    def batch(self, items: Sequence[Item], with_labels: bool) -> Batch:
        if with_labels:
            items = [item if "sentences" in item or "type" in item else self._with_sentences(item) for item in items]
        return super().batch(items, with_labels)

    def _with_sentences(self, item: Item) -> Item:
        """Give the answer to each passage's sentence that is most like the question."""
        if item.get("answer") not in _LABELS:
            raise ValueError(f"'answer' must be one of {', '.join(_LABELS)}, not {item.get('answer')!r}.")
        question = self.read(item)
        best = shortlist(question.text, split_passages(question.passages), 0, each_passage=True)
        return {**item, "sentences": [{**sentence.as_evidence(1), **_LABELS[str(item["answer"])]} for sentence in best]}

    def decode(self, encoded: Sequence[EncodedEvidence], output: ModelOutput, **_: object) -> list[Verdict]:
        return list(map(self._pooled, encoded, self.split_logits(encoded, output)))

    def _pooled(self, question: EncodedEvidence, logits: torch.Tensor) -> Verdict:
        relevance, roles, stances, _ = split_heads(logits)
        # The log of the chance that a sentence bears on the question and takes a side: [sentences].
        bears = relevance.log_softmax(1)[:, 1] + stances.log_softmax(1)[:, :3].logsumexp(1)
        concludes = roles.softmax(1)[:, ROLES.index("conclusion")]
        importance = bears + (1 + (self.config.conclusion_weight - 1) * concludes).log()
        counts = sentence_counts(question.sentences)
        shares = yes_log_odds(stances) * torch.cat([own.softmax(0) for own in importance.split(counts)])
        passage_logits = torch.stack([own.sum() for own in shares.split(counts)]) / self.config.temperature
        weights = torch.stack([own.max() for own in bears.split(counts)]).exp()
        return with_maybe(verdict(question.sentences, passage_logits, weights, shares), self.config.maybe_weight)


class YesNoVoter(EvidenceReader):
    config_class = YesNoVoterConfig
    processor_class = YesNoVoterProcessor
