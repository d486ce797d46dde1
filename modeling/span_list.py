"""The list reader: sequence tagging (Yoon et al., section 2.2), the start-end baseline, or both on one encoder."""

from collections import defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers.utils import ModelOutput

from .answer_pooling import Mention, overlap
from .answer_ranking import Candidates, Ranked
from .encoder_loading import LoadedEncoder
from .fields import Batch, Item
from .model_calls import with_output_options
from .span import (
    EncodedQuestion,
    SpanReader,
    SpanReaderConfig,
    SpanReaderOutput,
    SpanReaderProcessor,
    SpanResult,
    check_count,
    span_loss,
    window_answers,
)
from .span_decoding import Passage, tag_probabilities
from .text import asked_count
from .windows import joined


class ListReaderConfig(SpanReaderConfig):
    model_type = "list-reader"
    task = "list-qa"
    choices = {"method": ("bio", "io", "start-end", "combined")}

    # "combined" puts the BIO and start-end heads on one encoder.
    method: str = "combined"
    # The least score of a listed answer. Training fits it on the dev data.
    threshold: float = 0.1
    # Whether "List 3 ..." gives three answers, whatever their scores.
    count_rule: bool = True

    @property
    def tags(self) -> str:
        """The tag of each column of the tagging head; empty without that head."""
        return {"io": "OI", "start-end": ""}.get(self.method, "OIB")

    @property
    def has_span_head(self) -> bool:
        return self.method in ("start-end", "combined")


IGNORED = -100


def tag_labels(encoded: Sequence[EncodedQuestion], items: Sequence[Item], opening_tag: int) -> torch.Tensor:
    """[tokens]: 0 outside an answer, `opening_tag` on its first token, and 1 on the rest."""
    rows = []
    for window, answers in window_answers(encoded, items):
        row = np.zeros(len(window), dtype=np.int64)
        # Where mentions overlap, the longer one wins.
        for first, last in sorted((span for spans in answers for span in spans), key=lambda s: s[0] - s[1]):
            if not row[first : last + 1].any():
                row[first : last + 1] = 1
                row[first] = opening_tag
        rows.append(row)
    return joined(rows)


class ListReaderProcessor(SpanReaderProcessor):
    config_class = ListReaderConfig
    max_candidates = 150

    def labels(self, encoded: Sequence[EncodedQuestion], items: Sequence[Item]) -> Batch:
        labels = super().labels(encoded, items)
        tags = tag_labels(encoded, items, max(1, len(self.config.tags) - 1))
        return labels | {"tags": tags.masked_fill(~labels["passage_mask"], IGNORED)}

    def span_probabilities(self, passage: Passage, output: ModelOutput, rows: slice) -> np.ndarray:
        if not self.config.tags:
            return super().span_probabilities(passage, output, rows)
        tagged = tag_probabilities(passage, output.tag_logits[rows].detach().numpy(), self.config.max_answer_tokens)
        if not self.config.has_span_head:
            return tagged
        spans = super().span_probabilities(passage, output, rows)
        # Tags tend to mark any enumeration, so they count only as far as the passage is thought to hold an answer.
        return (spans + tagged * spans.sum()) / 2

    def decode(
        self,
        encoded: Sequence[EncodedQuestion],
        output: ModelOutput,
        top_k: int = 100,
        threshold: float | None = None,
        min_answers: int = 0,
        **_: Any,
    ) -> list[SpanResult]:
        check_count("top_k", top_k, least=1)
        check_count("min_answers", min_answers, least=0)
        if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise ValueError(f"threshold must be a number from 0 to 1, not {threshold!r}.")
        return [
            {"answers": candidates.results(self.select(candidates, top_k, threshold, min_answers))}
            for candidates in self.candidates(encoded, output)
        ]

    def select(
        self, candidates: Candidates, top_k: int = 100, threshold: float | None = None, min_answers: int = 0
    ) -> list[Ranked]:
        threshold = self.config.threshold if threshold is None else threshold
        count = asked_count(candidates.question) if self.config.count_rule else None
        kept: list[Ranked] = []
        taken: dict[int, list[Mention]] = defaultdict(list)
        for ranked in candidates.rank(self.config.reranker, exclusive=False):
            # A stated count fills a list up, but never makes one out of passages that hold no answer.
            wanted = len(kept) < count if count and kept else ranked.score >= threshold
            if len(kept) >= top_k or not (wanted or len(kept) < min_answers):
                break
            # Another cut of words that are already listed, such as "kinase" after "tyrosine kinase", is no new item.
            mentions = ranked.answer.mentions
            repeated = sum(m.score for m in mentions if any(overlap(m, other) for other in taken[m.passage]))
            if repeated <= sum(mention.score for mention in mentions) / 2:
                kept.append(ranked)
                for mention in mentions:
                    taken[mention.passage].append(mention)
        return kept


# The tag loss is summed over a window's tokens; this brings it to the size of the span loss.
TAG_LOSS_SCALE = 0.1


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

    @with_output_options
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
            losses.append(TAG_LOSS_SCALE * total / len(window_lengths))
        if labels and span_logits is not None:
            losses.append(span_loss(span_logits, window_lengths, **labels))
        loss = torch.stack(losses).sum() if losses else None
        return SpanReaderOutput(loss=loss, span_logits=span_logits, tag_logits=tag_logits)
