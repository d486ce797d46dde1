"""The mention reader: marked tokens in, each mention scored against the blank, then candidates compared."""

import torch
from torch import nn

from .configuration_mention import MentionReaderConfig
from .modeling_base import ReaderModel
from .modeling_cloze import ClozeOutput, cloze_output
from .processing_mention import FEATURES, MARKS, MentionReaderProcessor
from .segments import segment_logsumexp, segment_mean, segment_sum

_HEADS = 4


class Comparison(nn.Module):
    """One transformer layer over a question's candidates. It has no positions, so their order can't matter."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.features = nn.Sequential(nn.Linear(FEATURES, size), nn.GELU(), nn.Linear(size, size))
        self.project = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, 3 * size))
        self.mix = nn.Linear(size, size)
        self.score = nn.Sequential(
            nn.LayerNorm(size), nn.Linear(size, 2 * size), nn.GELU(), nn.Dropout(dropout), nn.Linear(2 * size, 1)
        )

    def forward(self, pooled: torch.Tensor, features: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """[slots, size] and [candidates, FEATURES] to one score a slot."""
        states = pooled.index_add(0, mask.flatten().nonzero()[:, 0], self.features(features).to(pooled.dtype))
        states = states.view(*mask.shape, -1)
        query, key, value = self.project(states).view(*mask.shape, 3, _HEADS, -1).permute(2, 0, 3, 1, 4)
        seen = nn.functional.scaled_dot_product_attention(query, key, value, attn_mask=mask[:, None, None])
        return self.score(states + self.mix(seen.transpose(1, 2).flatten(2))).flatten()


class MentionReader(ReaderModel):
    config_class = MentionReaderConfig
    processor_class = MentionReaderProcessor

    def build_head(self) -> None:
        width, size = self.config.text_config.hidden_size, self.config.head_size
        if self.config.marks:
            self.marks = nn.Embedding(MARKS, self.get_input_embeddings().embedding_dim, padding_idx=0)
        self.match = nn.Sequential(nn.Dropout(self.config.dropout), nn.Linear(3 * width, size), nn.GELU())
        self.place = nn.Linear(1, size)
        self.scorer = nn.Linear(size, 1)
        if self.config.compare:
            self.comparison = Comparison(size, self.config.dropout)
        if self.config.resemblance:
            self.like = nn.Linear(width, 64)
            self.token_scorer = nn.Linear(size, 1)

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
        mention_places: torch.Tensor,
        blank_positions: torch.Tensor,
        candidate_features: torch.Tensor,
        labels: torch.Tensor | None = None,
        **extra: torch.Tensor,
    ) -> ClozeOutput:
        # A product with each token's counts of marks: a look-up's backward pass is slow with so few rows.
        added = None
        if self.config.marks:
            held = torch.zeros(len(marks), MARKS, dtype=self.dtype, device=marks.device).scatter(1, marks, 1)
            added = held[:, 1:] @ self.marks.weight[1:]
        states = self.encode(input_ids, token_type_ids, window_lengths, added)
        mention = segment_mean(states[mention_positions], mention_index, len(mention_slot))  # [mentions, hidden]
        blank = states[blank_positions]
        matched = self.match(torch.cat([mention, blank, mention * blank], dim=-1))
        matched = (matched + self.place(mention_places[:, None].to(self.dtype))).to(self.dtype)
        mention_scores = self.scorer(matched)[:, 0].float()
        slots = candidate_mask.numel()
        scores = segment_logsumexp(mention_scores, mention_slot, slots)
        if self.config.compare:
            weights = (mention_scores - scores[mention_slot]).exp().to(self.dtype)
            pooled = segment_sum(weights[:, None] * matched, mention_slot, slots)
            scores = scores + self.comparison(pooled, candidate_features.to(self.dtype), candidate_mask)
        if self.config.resemblance:
            token, its_blank = states[extra["context_positions"]], states[extra["context_blanks"]]
            own = self.token_scorer(self.match(torch.cat([token, its_blank, token * its_blank], dim=-1))).float()
            asked = extra["context_slot"] // candidate_mask.shape[1]
            entity = self.like(segment_mean(mention, mention_slot, slots)).view(*candidate_mask.shape, -1)
            like = (entity[asked] @ self.like(token)[..., None])[..., 0].float() / 8
            gained = segment_logsumexp(
                own - 4 + like.masked_fill(~candidate_mask[asked], -1e4).log_softmax(-1), asked, len(candidate_mask)
            )
            scores = torch.logaddexp(scores.masked_fill(~candidate_mask.flatten(), 0), gained.flatten())
        return cloze_output(scores, candidate_mask, mention_scores, labels)
