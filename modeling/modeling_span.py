"""The factoid reader: a start and an end score for each token, as in SQuAD models."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from transformers import AutoModelForQuestionAnswering
from transformers.utils import ModelOutput

from .configuration_span import SpanReaderConfig
from .encoder_loading import LoadedEncoder
from .modeling_base import ReaderModel
from .processing_span import SpanReaderProcessor
from .segments import segment_logsumexp


@dataclass
class SpanReaderOutput(ModelOutput):
    loss: torch.Tensor | None = None
    span_logits: torch.Tensor | None = None  # [tokens, 2]: start and end
    tag_logits: torch.Tensor | None = None  # [tokens, tags]: list readers only


class SpanReader(ReaderModel):
    """A window's first token stands for "no answer here"."""

    config_class: ClassVar[Any] = SpanReaderConfig
    processor_class: ClassVar[Any] = SpanReaderProcessor
    encoder_class = AutoModelForQuestionAnswering

    @classmethod
    def from_squad(cls, model: Any, **settings: Any) -> Self:
        """Wrap a model that transformers loaded from a SQuAD checkpoint, with or without its head."""
        if not model.name_or_path:
            raise ValueError("Save this model and its tokenizer with save_pretrained, and pass that folder as `model`.")
        reader = cls.from_encoder(model.name_or_path, **settings)
        if type(model) is type(reader.encoder):
            reader.encoder.load_state_dict(model.state_dict())
        reader.to(model.device, model.dtype)
        # A bare encoder has lost its head, which was just read again by name. It must come from the same weights.
        given = model.base_model.state_dict()
        if not all(torch.equal(value, given[key]) for key, value in reader.encoder.base_model.state_dict().items()):
            raise ValueError(
                f"This model differs from the default revision of {model.name_or_path}. Load it with "
                "AutoModelForQuestionAnswering.from_pretrained, and pass that as `model`."
            )
        return reader

    def start_from(self, loaded: LoadedEncoder) -> None:
        self.config.trained |= not loaded.new_weights

    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        **labels: torch.Tensor,
    ) -> SpanReaderOutput:
        logits = self.span_logits(self.encode(input_ids, token_type_ids, window_lengths))
        return SpanReaderOutput(
            loss=span_loss(logits, window_lengths, **labels) if labels else None, span_logits=logits
        )

    def span_logits(self, states: torch.Tensor) -> torch.Tensor:
        # Half precision would round nearby logits to one value.
        with torch.autocast(states.device.type, enabled=False):
            if hasattr(self.encoder, "qa_outputs"):
                return self.encoder.qa_outputs(states).float()
            return self.encoder.classifier(self.encoder.head(states)).float()  # ModernBERT's layout


def span_loss(
    logits: torch.Tensor,
    window_lengths: torch.Tensor,
    passage_mask: torch.Tensor,
    mention_spans: torch.Tensor,
    mention_answers: torch.Tensor,
    answer_weights: torch.Tensor,
) -> torch.Tensor:
    """Minus the log of each answer's probability, summed over its mentions in a window.

    `passage_mask` is [tokens]; `mention_spans` [mentions, 2] holds first and last tokens, and `mention_answers`
    [mentions] indexes `answer_weights` [answers], which sum to 1 within a window.
    """
    windows = torch.repeat_interleave(window_lengths)
    allowed = passage_mask.index_fill(0, window_lengths.cumsum(0) - window_lengths, True)
    totals = segment_logsumexp(logits[allowed], windows[allowed], len(window_lengths))
    mentions = (logits - totals[windows]).gather(0, mention_spans).sum(1)
    answers = segment_logsumexp(mentions, mention_answers, len(answer_weights))
    return -(answers * answer_weights).sum() / (2 * len(window_lengths))
