"""SciBERT-Max (Pappas et al. 2020; Lu et al. 2022, section 3.2.2): a candidate scores as its best mention does."""

import torch
from torch import nn

from .configuration_scibert_max import SciBertMaxConfig
from .modeling_base import ReaderModel
from .modeling_cloze import ClozeOutput, cloze_output
from .processing_scibert_max import SciBertMaxProcessor
from .segments import segment_max


class SciBertMaxReader(ReaderModel):
    config_class = SciBertMaxConfig
    processor_class = SciBertMaxProcessor

    def build_head(self) -> None:
        width, size = self.config.text_config.hidden_size, self.config.mlp_size
        self.scorer = nn.Sequential(nn.Linear(2 * width, size), nn.ReLU(), nn.Linear(size, 1))

    def extract(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        mention_positions: torch.Tensor,
        blank_positions: torch.Tensor,
        mention_slot: torch.Tensor,
    ) -> dict[str, torch.Tensor]:
        """The head's input, which training caches while the encoder is frozen: rows [mentions, 2 * hidden]."""
        states = self.encode(input_ids, token_type_ids, window_lengths)
        return {
            "rows": torch.cat([states[mention_positions], states[blank_positions]], dim=-1),
            "row_slot": mention_slot,
        }

    def forward(
        self, candidate_mask: torch.Tensor, labels: torch.Tensor | None = None, **inputs: torch.Tensor
    ) -> ClozeOutput:
        """`inputs` are the arguments of `extract`, or its result."""
        inputs = inputs if "rows" in inputs else self.extract(**inputs)
        mentions = self.scorer(inputs["rows"])[:, 0].float()
        return cloze_output(
            segment_max(mentions, inputs["row_slot"], candidate_mask.numel()), candidate_mask, mentions, labels
        )
