"""The likelihood reader: a causal language model rates the question with each candidate in its blank.

It needs no training, and it errs on other questions than the trained readers do, so it suits an ensemble.
"""

import re

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModelForCausalLM

from .base import ReaderModel
from .cloze import ClozeConfig, ClozeOutput, ClozeProcessor, EncodedCloze, cloze_output, mention_candidates, rewrite
from .cloze_questions import ClozeQuestion
from .encoder_loading import LoadedEncoder
from .encoders import read_windows
from .model_calls import with_output_options
from .segments import segment_sum
from .text import Span
from .windows import Window

# These bound the memory of one attention mask, and of the scores over the vocabulary.
_BRANCH_TOKENS = 1024
# BioMRC puts spaces round every entity, as in "( aspirin )", which a language model has seldom seen.
_LOOSE_SPACE = re.compile(r" (?=[,.;:)/-])|(?<=[(/-]) ")


class LikelihoodReaderConfig(ClozeConfig):
    model_type = "likelihood-reader"

    window_length: int = 2048


class LikelihoodReaderProcessor(ClozeProcessor):
    """A window is the context, then a branch for each candidate: the question as that candidate completes it."""

    config_class = LikelihoodReaderConfig
    index_kinds = {"window_slot": "slots"}

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        candidates = question.candidates
        written = [self.entity_text(question, index) for index in range(len(candidates))]

        def prose(text: str, edits: list[tuple[Span, str | None]]) -> str:
            text = " ".join(rewrite(text, edits)[0].split())
            text = _LOOSE_SPACE.sub("", text) if question.has_identifiers else text
            return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text

        pairs = list(zip(candidates, written, strict=True))
        context = prose(question.context, [(span, new) for one, new in pairs for span in one.spans])
        named = [(span, new) for one, new in pairs for span in one.question_spans]
        titles = [prose(question.question, [*named, (question.blank, new or one.label)]) for one, new in pairs]
        texts = [f"Abstract: {context}", *(f"\n\nTitle: {title}" for title in titles)]
        text, *filled = (tokens.ids for tokens in self.windower.tokenize(texts))
        room = self.windower.room(max(map(len, filled)))
        first = _closest_part(text, np.concatenate(filled), room)
        stem = np.concatenate([self.windower.special_ids[0], text[first : first + room]])

        windows, branches, count = [], [], max(1, _BRANCH_TOKENS // max(map(len, filled)))
        for start in range(0, len(filled), count):
            parts = [stem, *filled[start : start + count]]
            ids, part = np.concatenate(parts), (first, min(first + room, len(text)))
            windows.append(Window(ids, np.zeros_like(ids), len(stem), 0, *part, *part))
            branches.append(np.repeat([0, *range(start + 1, start + len(parts))], list(map(len, parts))))
        arrays = {"branches": np.concatenate(branches), "window_slot": np.zeros(len(windows), dtype=np.int64)}
        return EncodedCloze(question, windows, mention_candidates(question), arrays)


def _closest_part(text: np.ndarray, asked: np.ndarray, size: int) -> int:
    """Where the `size` tokens begin that share most with the question. A token counts less the more it repeats."""
    _, which, repeats = np.unique(text, return_inverse=True, return_counts=True)
    total = np.concatenate([[0], np.cumsum(np.isin(text, asked) / repeats[which])])
    return int(np.argmax(total[size:] - total[:-size])) if len(text) > size else 0


class LikelihoodReader(ReaderModel):
    config_class = LikelihoodReaderConfig
    processor_class = LikelihoodReaderProcessor
    encoder_class = AutoModelForCausalLM

    @torch.no_grad()
    def start_from(self, loaded: LoadedEncoder) -> None:
        """Not every model takes its mask and positions as given, so one branch is checked against a plain call."""
        self.eval().encoder.config.use_cache = False
        ids, branches = torch.arange(5, 14), torch.tensor([0, 0, 0, 1, 1, 1, 2, 2, 2])
        plain = self.encoder(input_ids=ids[None, branches != 1]).logits[0, -1]
        try:
            ours = self.encoder.get_output_embeddings()(self._states(ids, torch.tensor([9]), branches)[-1])
        except (TypeError, ValueError, RuntimeError):
            ours = None
        if ours is None or not torch.allclose(ours, plain, atol=1e-2):
            raise ValueError(
                f"A likelihood reader can't use this {self.encoder.config.model_type} model. "
                "It needs a causal language model such as SmolLM2, Llama or GPT-2."
            )
        self.config.trained = True
        self.config.provenance.setdefault("base_unchanged", True)

    def _states(self, ids: torch.Tensor, lengths: torch.Tensor, branches: torch.Tensor) -> torch.Tensor:
        return read_windows(self.encoder.base_model, ids, torch.zeros_like(ids), lengths, branches=branches).states

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        candidate_mask: torch.Tensor,
        branches: torch.Tensor,
        window_slot: torch.Tensor,
        mention_slot: torch.Tensor,
        labels: torch.Tensor | None = None,
        wanted: torch.Tensor | None = None,
    ) -> ClozeOutput:
        """With `wanted` [questions, candidates], only those candidates are read. The others' scores mean nothing."""
        window = torch.repeat_interleave(window_lengths)
        slots = window_slot[window] + branches - 1
        if wanted is not None:
            kept = (branches > 0) & wanted.flatten()[slots]
            kept |= (branches == 0) & torch.isin(window, window[kept])
            input_ids, branches, slots = input_ids[kept], branches[kept], slots[kept]
            window_lengths = window[kept].unique(return_counts=True)[1]
        scores = torch.zeros(candidate_mask.numel(), device=input_ids.device)
        if len(input_ids):
            states = self._states(input_ids, window_lengths, branches)
            # Every branch begins with the same token, which is not scored.
            followed = ((branches[:-1] > 0) & (branches[:-1] == branches[1:])).nonzero()[:, 0]
            for at in followed.split(_BRANCH_TOKENS):
                logits = self.encoder.get_output_embeddings()(states[at]).float()
                surprise = functional.cross_entropy(logits, input_ids[at + 1], reduction="none")
                scores = scores - segment_sum(surprise, slots[at], len(scores))
        return cloze_output(scores, candidate_mask, scores.new_zeros(len(mention_slot)), labels)
