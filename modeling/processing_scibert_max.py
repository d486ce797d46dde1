"""Inputs of SciBERT-Max: `[CLS] sentence [SEP] question [SEP]` for each sentence that mentions a candidate."""

import numpy as np

from .cloze_questions import ClozeQuestion
from .configuration_scibert_max import SciBertMaxConfig
from .processing_cloze import ClozeProcessor, EncodedCloze, blank_positions
from .sentences import sentence_spans
from .windows import Window, owned_positions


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
