"""The mention reader: each mention is scored against the blank, by the encoder and by the wording around it."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from .configuration_mention import MentionReaderConfig
from .encoder_loading import LoadedEncoder
from .mention_features import MENTION_FEATURES, REACH, TYPES
from .modeling_base import ReaderModel
from .modeling_cloze import ClozeOutput, cloze_output
from .processing_mention import MARKS, MentionReaderProcessor
from .segments import segment_logsumexp, segment_mean


class Wording(nn.Module):
    """A mention against the blank, from word embeddings alone."""

    def __init__(self, width: int, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(2 * dropout)
        self.name = nn.Linear(width, size)
        self.kind = nn.Embedding(TYPES, size)
        self.expected = nn.Linear(4 * width, size)
        self.fit = nn.Linear(size, size)
        self.echo = nn.Linear(MENTION_FEATURES, size)
        self.alignment = nn.Linear((2 * REACH) ** 2, size)

    def forward(
        self,
        name: torch.Tensor,  # [mentions, width]
        types: torch.Tensor,
        near_mention: torch.Tensor,  # [mentions, 2, REACH, width], unit vectors
        near_blank: torch.Tensor,  # [questions, 2, REACH, width]
        question: torch.Tensor,  # [mentions]
        features: torch.Tensor,
    ) -> torch.Tensor:
        # The two words on each side of the blank say what kind of name belongs there.
        scale = name.shape[-1] ** 0.5 / 2
        entity = self.name(self.dropout(scale * functional.normalize(name, dim=-1))) + self.kind(types)
        expected = self.expected(self.dropout(scale * near_blank[:, :, :2].flatten(1)))[question]
        # A word counts as far as it resembles one near the blank, so "induces" echoes "induced".
        likeness = near_mention.flatten(1, 2) @ near_blank.flatten(1, 2)[question].transpose(1, 2)
        return (
            0.3 * entity
            + self.fit(entity * expected)
            + self.echo(features)
            + self.alignment(likeness.relu().square().flatten(1))
        )


class MentionReader(ReaderModel):
    config_class = MentionReaderConfig
    processor_class = MentionReaderProcessor

    def build_head(self) -> None:
        width, size = self.config.text_config.hidden_size, self.config.head_size
        embedding = int(self.encoder.get_input_embeddings().embedding_dim)
        if self.config.marks:
            self.marks = nn.Linear(MARKS - 1, embedding, bias=False)
        self.match: Any = nn.Sequential(
            nn.Dropout(self.config.dropout), nn.Linear(3 * width, size), nn.GELU(), nn.Linear(size, size)
        )
        if self.config.wording:
            self.wording = Wording(embedding, size, self.config.dropout)
        self.scorer = nn.Linear(size, 1)

    @torch.no_grad()
    def start_from(self, loaded: LoadedEncoder) -> None:
        # Small at first, so that marks don't upset the pretrained encoder, nor its untrained match the wording.
        self.match[-1].weight.mul_(0.1)
        if self.config.marks:
            self.marks.weight.mul_(0.1)

    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        candidate_mask: torch.Tensor,
        marks: torch.Tensor,
        mention_positions: torch.Tensor,
        mention_index: torch.Tensor,
        mention_slot: torch.Tensor,
        mention_types: torch.Tensor,
        blank_positions: torch.Tensor,
        near_mention: torch.Tensor,
        near_blank: torch.Tensor,
        mention_features: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> ClozeOutput:
        mentions, added = len(mention_slot), None
        if self.config.marks:
            # A product, since a look-up's backward pass is slow with so few rows.
            added = self.marks(self.marks.weight.new_zeros(len(marks), MARKS).scatter(1, marks, 1)[:, 1:])
        states = self.encode(input_ids, token_type_ids, window_lengths, added)
        mention, blank = segment_mean(states[mention_positions], mention_index, mentions), states[blank_positions]

        # The rest is small, and its shapes never repeat: half precision would only slow it.
        with torch.autocast(input_ids.device.type, enabled=False):
            matched = self.match(torch.cat([mention, blank, mention * blank], dim=-1))  # [mentions, size]
            if self.config.wording:
                name = segment_mean(self._words(input_ids[mention_positions]), mention_index, mentions)
                question = mention_slot // candidate_mask.shape[1]
                near = self._words(near_mention), self._words(near_blank)
                matched = matched + self.wording(name, mention_types, *near, question, mention_features.to(self.dtype))
            mention_scores = self.scorer(functional.gelu(matched))[:, 0].float()
        scores = segment_logsumexp(mention_scores, mention_slot, candidate_mask.numel())
        return cloze_output(scores, candidate_mask, mention_scores, labels)

    def _words(self, ids: torch.Tensor) -> torch.Tensor:
        """Word embeddings as unit vectors, and zeros for -1."""
        return functional.normalize(self.get_input_embeddings()(ids.clamp(min=0)), dim=-1) * (ids >= 0)[..., None]
