"""The list reader: sequence tagging (Yoon et al., section 2.2), the start-end baseline, or both on one encoder."""

import torch
from torch import nn

from .configuration_list import ListReaderConfig
from .encoder_loading import LoadedEncoder
from .modeling_span import SpanReader, SpanReaderOutput, span_loss
from .processing_list import ListReaderProcessor

# The tag loss is summed over a window's tokens; this brings it to the size of the span loss.
_TAG_LOSS_SCALE = 0.1


class ListReader(SpanReader):
    config_class = ListReaderConfig
    processor_class = ListReaderProcessor

    def build_head(self) -> None:
        if self.config.tags:
            self.tagger = nn.Linear(self.config.text_config.hidden_size, len(self.config.tags))

    def start_from(self, loaded: LoadedEncoder) -> None:
        if not self.config.tags:
            super().start_from(loaded)
            return
        # Begin at the prior, where nearly every token is outside, so that early steps don't disturb the encoder.
        with torch.no_grad():
            self.tagger.weight.mul_(0.1)
            self.tagger.bias[1:] = -3.0

    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        **labels: torch.Tensor,
    ) -> SpanReaderOutput:
        states = self.encode(input_ids, token_type_ids, window_lengths)
        span_logits = self.span_logits(states) if self.config.has_span_head else None
        with torch.autocast(states.device.type, enabled=False):
            tag_logits = self.tagger(states).float() if self.config.tags else None
        losses = []
        tags = labels.pop("tags", None)
        if tags is not None and tag_logits is not None:
            total = nn.functional.cross_entropy(tag_logits, tags, reduction="sum")
            losses.append(_TAG_LOSS_SCALE * total / len(window_lengths))
        if labels and span_logits is not None:
            losses.append(span_loss(span_logits, window_lengths, **labels))
        loss = torch.stack(losses).sum() if losses else None
        return SpanReaderOutput(loss=loss, span_logits=span_logits, tag_logits=tag_logits)
