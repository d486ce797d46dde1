"""SciBERT-Max (Pappas et al. 2020; Lu et al. 2022, section 3.2.2): a candidate scores as its best mention does."""

import numpy as np
import torch
from torch import nn

from .base import ReaderModel
from .cloze import ClozeConfig, ClozeOutput, ClozeProcessor, EncodedCloze, blank_positions, cloze_output
from .cloze_questions import ClozeQuestion
from .fields import Batch
from .model_calls import with_output_options
from .segments import segment_max
from .sentences import sentence_spans
from .windows import Window, owned_positions


class SciBertMaxConfig(ClozeConfig):
    model_type = "scibert-max-reader"

    mlp_size: int = 100


class SciBertMaxProcessor(ClozeProcessor):
    config_class = SciBertMaxConfig
    index_kinds = {"mention_positions": "tokens", "blank_positions": "tokens"}

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        tokens = self.tokenize(question)
        ends = np.array([end for _, end in sentence_spans(tokens.text)[:-1]], dtype=np.int64)
        cuts = np.concatenate([[0], tokens.context.covering(ends, ends)[0], [len(tokens.context)]])
        firsts = tokens.mentions[:, 0]
        windows: list[Window] = []
        positions, filled = np.zeros(len(tokens.context), dtype=np.int64), 0
        for sentence in np.unique(np.searchsorted(cuts, firsts, side="right") - 1):
            words = slice(cuts[sentence], cuts[sentence + 1])
            split = self.windower.split(tokens.question_ids, tokens.context.ids[words], question_first=False)
            positions[words] = filled + owned_positions(split)
            filled += sum(map(len, split))
            windows += split
        arrays = {
            "mention_positions": positions[firsts],
            "blank_positions": blank_positions(windows, tokens.blank, positions[firsts]),
        }
        return EncodedCloze(question, windows, tokens.mention_candidate, arrays)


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
    ) -> Batch:
        """The head's input, which training caches while the encoder is frozen: rows [mentions, 2 * hidden]."""
        states = self.encode(input_ids, token_type_ids, window_lengths)
        return {
            "rows": torch.cat([states[mention_positions], states[blank_positions]], dim=-1),
            "row_slot": mention_slot,
        }

    @with_output_options
    def forward(
        self, candidate_mask: torch.Tensor, labels: torch.Tensor | None = None, **inputs: torch.Tensor
    ) -> ClozeOutput:
        """`inputs` are the arguments of `extract`, or its result."""
        inputs = inputs if "rows" in inputs else self.extract(**inputs)
        mentions = self.scorer(inputs["rows"])[:, 0].float()
        return cloze_output(
            segment_max(mentions, inputs["row_slot"], candidate_mask.numel()), candidate_mask, mentions, labels
        )
