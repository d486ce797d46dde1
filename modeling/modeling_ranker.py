"""The sentence ranker: how much of each sentence would an expert's answer repeat?"""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu
from transformers import AutoModelForSequenceClassification
from transformers.utils import ModelOutput

from .configuration_ranker import SentenceRankerConfig
from .modeling_base import ReaderModel
from .processing_ranker import SentenceRankerProcessor
from .segments import segment_logsumexp, segment_max, segment_mean, segment_sum
from .sentence_features import FEATURES, OVERLAPS
from .window_classifier import classify_windows

# A re-ranker's logits span about -10 to 10, and hundreds of hidden units would drown the features.
_LOGIT_SCALE, _STATE_SCALE = 0.2, 0.1


@dataclass
class SentenceRankerOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None  # [sentences]: of the share of its word pairs that a reference holds
    behind: torch.Tensor | None = None  # [sentences]: the cross-encoder's logit, less its question's best


class SentenceRanker(ReaderModel):
    """A cross-encoder and two rounds of scoring: each sentence alone, then by its overlap with those that did well."""

    config_class = SentenceRankerConfig
    processor_class = SentenceRankerProcessor
    encoder_class = AutoModelForSequenceClassification

    def build_head(self) -> None:
        size, encoder = self.config.head_size, self.encoder.config
        self.alone = nn.Linear(2 * encoder.num_labels + encoder.hidden_size + FEATURES, size)
        self.authority = nn.Linear(size, 1)
        self.agreement = nn.Linear(OVERLAPS, size)
        self.scorer = nn.Sequential(nn.Linear(size, size), nn.GELU(), nn.Linear(size, 1))

    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        window_counts: torch.Tensor,
        sentence_counts: torch.Tensor,
        features: torch.Tensor,
        overlaps: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> SentenceRankerOutput:
        """`window_counts` is [sentences] and `sentence_counts` [questions].

        `overlaps` [pairs, OVERLAPS] holds each question's matrix, row by row. `labels` [sentences, 2] holds each
        sentence's ROUGE-2 precision and F1.
        """
        questions, count = torch.repeat_interleave(sentence_counts), len(sentence_counts)
        read = classify_windows(self.encoder, input_ids, token_type_ids, window_lengths, with_states=True).float()
        read = segment_max(read, torch.repeat_interleave(window_counts), len(window_counts))
        relevance, states = read.tensor_split([self.encoder.config.num_labels], dim=1)
        behind = relevance - segment_max(relevance, questions, count)[questions]
        inputs = torch.cat([relevance * _LOGIT_SCALE, behind * _LOGIT_SCALE, states * _STATE_SCALE, features], 1)

        # Half precision would round nearby scores to one value.
        with torch.autocast(inputs.device.type, enabled=False):
            hidden = gelu(self.alone(inputs.to(self.dtype)))  # [sentences, head]
            sizes = sentence_counts.tolist()
            authority = self.authority(hidden)[:, 0].split(sizes)
            matrices = overlaps.to(self.dtype).split([size**2 for size in sizes])
            agreement = [
                torch.einsum("ijk,j->ik", matrix.view(size, size, OVERLAPS), scores.softmax(0))
                for matrix, scores, size in zip(matrices, authority, sizes, strict=True)
            ]
            logits = self.scorer(hidden + self.agreement(torch.cat(agreement)))[:, 0].float()
        loss = None if labels is None else ranking_loss(logits, labels, questions, count)
        return SentenceRankerOutput(loss=loss, logits=logits, behind=behind[:, -1])


def ranking_loss(logits: torch.Tensor, labels: torch.Tensor, questions: torch.Tensor, count: int) -> torch.Tensor:
    """Predict each sentence's precision, which selection needs, and put a question's best sentences first."""

    def log_softmax(values: torch.Tensor) -> torch.Tensor:
        return values - segment_logsumexp(values, questions, count)[questions]

    precision, f1 = labels.unbind(1)
    pointwise = segment_mean(binary_cross_entropy_with_logits(logits, precision, reduction="none"), questions, count)
    listwise = -segment_sum(log_softmax(10 * f1).exp() * log_softmax(2 * logits), questions, count)
    return (pointwise + 0.3 * listwise).mean()
