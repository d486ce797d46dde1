"""The yes/no classifier: each passage votes yes, no or neither, and the votes are pooled."""

import logging
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification
from transformers.utils import ModelOutput

from .configuration_yesno import YesNoConfig
from .encoder_loading import LoadedEncoder
from .modeling_base import ReaderModel
from .processing_yesno import NEITHER, VOTES, YesNoProcessor
from .segments import segment_logsumexp, segment_max, segment_sum
from .window_classifier import classify_windows

logger = logging.getLogger(__name__)

# The label names that stand for each vote, in the order of VOTES.
_LABEL_NAMES = (("contradiction", "no"), ("entailment", "yes"), ("neutral", "neither"))


@dataclass
class YesNoOutput(ModelOutput):
    """All are log-odds: `logits` of yes against no, `relevance` of either against neither."""

    loss: torch.Tensor | None = None
    passage_logits: torch.Tensor | None = None  # [passages]
    passage_relevance: torch.Tensor | None = None  # [passages]
    sentence_shares: torch.Tensor | None = None  # [sentences]: these sum to their passage's logit


class YesNoClassifier(ReaderModel):
    """`votes` maps the encoder's own labels to no, yes and neither, so an entailment head is kept as it was trained."""

    config_class = YesNoConfig
    processor_class = YesNoProcessor
    encoder_class = AutoModelForSequenceClassification

    def build_head(self) -> None:
        self.votes = nn.Linear(self.encoder.config.num_labels, len(VOTES))

    @torch.no_grad()
    def start_from(self, loaded: LoadedEncoder) -> None:
        own = [name for _, name in sorted(self.encoder.config.id2label.items())]
        names = [name.lower() for name in self.config.nli_labels or own]
        mapping = torch.tensor([[name in meanings for name in names] for meanings in _LABEL_NAMES])
        named = len(names) == len(own) and mapping.any(0).all() and mapping.sum(1).max() == 1
        if self.config.nli_labels and not named:
            raise ValueError(
                f"nli_labels must name each of the checkpoint's {len(own)} labels, in order, as contradiction, "
                f"entailment or neutral, not {self.config.nli_labels}."
            )
        if loaded.new_weights:
            return
        if not named:
            logger.info(
                "The checkpoint's labels (%s) don't say which is entailment, so training will learn what they mean. "
                "If you know their order, give it as nli_labels.",
                ", ".join(own),
            )
        self.votes.weight.copy_(mapping & named)

    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        window_counts: torch.Tensor,
        sentence_counts: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> YesNoOutput:
        """`window_counts` is [sentences]; `sentence_counts` and `labels`, which index VOTES, are [passages]."""
        scores = classify_windows(self.encoder, input_ids, token_type_ids, window_lengths)
        no, yes, neither = self.votes(scores).float().unbind(1)  # [windows] each
        relevance = torch.logaddexp(no, yes) - neither

        # Within a passage, a window counts by the odds that it bears on the question.
        sentences = torch.repeat_interleave(window_counts)
        passages, count = torch.repeat_interleave(sentence_counts)[sentences], len(sentence_counts)
        shares = (yes - no) * (relevance - segment_logsumexp(relevance, passages, count)[passages]).exp()
        logits, relevance = segment_sum(shares, passages, count), segment_max(relevance, passages, count)

        loss = None
        if labels is not None:
            bears = (labels != NEITHER).float()
            is_yes = (labels == VOTES.index("yes")).float()
            loss = binary_cross_entropy_with_logits(logits, is_yes, weight=bears)
            if self.config.pooling == "weighted":
                loss = loss + binary_cross_entropy_with_logits(relevance, bears)
        return YesNoOutput(
            loss=loss,
            passage_logits=logits,
            passage_relevance=relevance,
            sentence_shares=segment_sum(shares, sentences, len(window_counts)),
        )
