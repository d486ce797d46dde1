"""What the cloze networks share: their output and their loss."""

from dataclasses import dataclass

import torch
from torch import nn
from transformers.utils import ModelOutput


@dataclass
class ClozeOutput(ModelOutput):
    loss: torch.Tensor | None = None
    # [questions, candidates]: log-probabilities, with -inf in unused slots.
    logits: torch.Tensor | None = None
    # [mentions]: picks the mention that is shown as evidence.
    mention_scores: torch.Tensor | None = None


def cloze_output(
    scores: torch.Tensor, candidate_mask: torch.Tensor, mention_scores: torch.Tensor | None, labels: torch.Tensor | None
) -> ClozeOutput:
    """Normalise one log-space score a slot over each question's candidates."""
    logits = scores.float().view_as(candidate_mask).masked_fill(~candidate_mask, -torch.inf).log_softmax(-1)
    loss = None if labels is None else nn.functional.nll_loss(logits, labels)
    return ClozeOutput(loss=loss, logits=logits, mention_scores=mention_scores)
