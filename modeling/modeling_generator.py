"""The answer generator of Yoon et al., section 2.4: a sequence-to-sequence model writes a candidate a passage."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM, GenerationConfig
from transformers.utils import ModelOutput

from .configuration_generator import AnswerGeneratorConfig
from .encoder_calls import length_groups
from .encoder_loading import LoadedEncoder
from .modeling_base import ReaderModel
from .processing_generator import AnswerGeneratorProcessor

# Each step of decoding reads all the decoder's weights, so it wants larger groups than an encoder does.
_GROUP_TOKENS = 4096


@dataclass
class AnswerGeneratorOutput(ModelOutput):
    loss: torch.Tensor | None = None
    sequences: torch.Tensor | None = None  # [windows, length], without the decoder's start token


class AnswerGenerator(ReaderModel):
    """`encoder` is the whole encoder-decoder. With labels, `forward` gives the loss; without, it generates."""

    config_class = AnswerGeneratorConfig
    processor_class = AnswerGeneratorProcessor
    encoder_class = AutoModelForSeq2SeqLM

    def start_from(self, loaded: LoadedEncoder) -> None:
        self.config.max_answer_tokens = min(self.config.max_answer_tokens, loaded.max_length - 1)

    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> AnswerGeneratorOutput:
        """`labels` is [windows, length], padded with -100."""
        windows = input_ids.split(window_lengths.tolist())
        if labels is not None:
            return AnswerGeneratorOutput(
                loss=self.encoder(**self._padded(windows), labels=labels, use_cache=False).loss
            )
        # A checkpoint's own settings are for another job: BART's forbid repeating three tokens, as gene lists do.
        self.encoder.generation_config = self._generation_config()
        written: dict[int, torch.Tensor] = {}
        for group in length_groups(window_lengths.tolist(), _GROUP_TOKENS // self.config.beams):
            sequences = self.encoder.generate(**self._padded([windows[index] for index in group]))
            written.update(zip(group, sequences[:, 1:], strict=True))
        return AnswerGeneratorOutput(sequences=self._padded([written[index] for index in sorted(written)])["input_ids"])

    def _padded(self, rows: Any) -> dict[str, torch.Tensor]:
        return {
            "input_ids": pad_sequence(rows, batch_first=True, padding_value=self.encoder.config.pad_token_id),
            "attention_mask": pad_sequence([torch.ones_like(row) for row in rows], batch_first=True),
        }

    def _generation_config(self) -> GenerationConfig:
        tokens = ("pad_token_id", "eos_token_id", "decoder_start_token_id")
        return GenerationConfig(
            max_length=self.config.max_answer_tokens + 1,
            num_beams=self.config.beams,
            do_sample=False,
            **{name: getattr(self.encoder.config, name) for name in tokens},
        )
