"""The factoid reader: a start and an end score for each token, as in SQuAD models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, NotRequired, Self, TypedDict, cast

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering, PreTrainedModel
from transformers.utils import ModelOutput

from .answer_pooling import SpanAnswer
from .answer_ranking import Candidates, Ranked
from .base import ReaderConfig, ReaderModel, ReaderProcessor
from .encoder_loading import LoadedEncoder
from .fields import Batch, Evidence, Item, passages_field, text_field, weights_field
from .model_calls import Layers, with_output_options
from .segments import segment_logsumexp
from .span_decoding import Passage, best_mentions, start_end_probabilities
from .windows import Window, joined, pack, tokenize_plainly


class SpanReaderConfig(ReaderConfig):
    model_type = "span-reader"
    task = "factoid-qa"

    window_length: int = 384
    max_answer_tokens: int = 30
    # The re-ranker's weight for each feature, which training fits. Without it, answers rank by pooled probability.
    reranker: dict[str, float] | None = None


TokenSpan = tuple[int, int]  # first and last position in a window
SpanQuestion = tuple[str, list[str], list[float]]  # the question, its passages and their weights


class SpanResult(TypedDict):
    answers: list[SpanAnswer]
    # A factoid question repeats its best answer here.
    answer: NotRequired[str | None]
    score: NotRequired[float]


@dataclass(frozen=True)
class EncodedQuestion:
    question: str
    passages: list[Passage]
    weights: list[float]

    @property
    def windows(self) -> list[Window]:
        return [window for passage in self.passages for window in passage.windows]

    @property
    def texts(self) -> list[str]:
        return [passage.text for passage in self.passages]


class SpanReaderProcessor(ReaderProcessor[SpanQuestion, EncodedQuestion]):
    """An item has a `question` and a `context`: one passage or a list of them. `weights` may discount passages.

    To train, it also has `answers`: for each right answer, a list of its mentions as `{"passage", "start", "end"}`.
    """

    config_class: ClassVar[type[SpanReaderConfig]] = SpanReaderConfig
    max_candidates: ClassVar[int] = 30

    def read(self, item: Item) -> SpanQuestion:
        body, texts = text_field(item, "question").strip(), passages_field(item)
        return body, texts, weights_field(item, len(texts))

    def encode(self, question: SpanQuestion) -> EncodedQuestion:
        body, texts, weights = question
        asked, *passages = tokenize_plainly(self.windower, [body, *texts])
        return EncodedQuestion(
            body,
            [
                Passage(text, tokens, self.windower.split(asked.ids, tokens.ids))
                for text, tokens in zip(texts, passages, strict=True)
            ],
            weights,
        )

    def collate(self, encoded: Sequence[EncodedQuestion]) -> Batch:
        return pack([window for question in encoded for window in question.windows])

    def labels(self, encoded: Sequence[EncodedQuestion], items: Sequence[Item]) -> Batch:
        return span_labels(encoded, items)

    def decode(
        self, encoded: Sequence[EncodedQuestion], output: ModelOutput, top_k: int = 5, **_: Any
    ) -> list[SpanResult]:
        check_count("top_k", top_k, least=1)
        results: list[SpanResult] = []
        for candidates in self.candidates(encoded, output):
            answers = candidates.results(self.select(candidates, top_k))
            best, score = (answers[0]["answer"], answers[0]["score"]) if answers else (None, 0.0)
            results.append({"answer": best, "score": score, "answers": answers})
        return results

    def candidates(self, encoded: Sequence[EncodedQuestion], output: ModelOutput) -> Iterator[Candidates]:
        at = 0
        for question in encoded:
            probabilities = []
            for passage in question.passages:
                size = sum(map(len, passage.windows))
                probabilities.append(self.span_probabilities(passage, output, slice(at, at + size)))
                at += size
            mentions = best_mentions(question.passages, probabilities)
            yield Candidates.from_mentions(
                question.question, question.texts, question.weights, mentions, self.max_candidates
            )

    def span_probabilities(self, passage: Passage, output: ModelOutput, rows: slice) -> np.ndarray:
        logits = output.span_logits[rows].detach().numpy()
        return start_end_probabilities(passage, logits, self.config.max_answer_tokens)

    def select(self, candidates: Candidates, top_k: int = 5) -> list[Ranked]:
        return candidates.rank(self.config.reranker, exclusive=True)[:top_k]


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def span_labels(encoded: Sequence[EncodedQuestion], items: Sequence[Item]) -> Batch:
    """What `span_loss` takes."""
    masks, spans, owners = [], [], []
    weights: list[float] = []
    at = 0
    for window, answers in window_answers(encoded, items):
        positions = np.arange(len(window)) - window.passage_at
        masks.append((positions >= 0) & (positions < window.last - window.first))
        for mentions in answers or [[(0, 0)]]:
            spans += [(at + first, at + last) for first, last in mentions]
            owners += [len(weights)] * len(mentions)
            weights.append(1 / max(1, len(answers)))
        at += len(window)
    return {
        "passage_mask": joined(masks),
        "mention_spans": torch.tensor(spans),
        "mention_answers": torch.tensor(owners),
        "answer_weights": torch.tensor(weights),
    }


def window_answers(
    encoded: Sequence[EncodedQuestion], items: Sequence[Item]
) -> Iterator[tuple[Window, list[list[TokenSpan]]]]:
    """Each window, with the mentions that lie wholly within it, by answer."""
    for question, item in zip(encoded, items, strict=True):
        for index, passage in enumerate(question.passages):
            answers = [
                [passage.tokens.covering(m["start"], m["end"]) for m in mentions if m.get("passage", 0) == index]
                for mentions in cast(list[list[Evidence]], item["answers"])
            ]
            for window in passage.windows:
                shift = window.passage_at - window.first
                inside = [
                    [(int(a + shift), int(b - 1 + shift)) for a, b in ranges if window.first <= a < b <= window.last]
                    for ranges in answers
                ]
                yield window, [mentions for mentions in inside if mentions]


@dataclass
class SpanReaderOutput(ModelOutput):
    loss: torch.Tensor | None = None
    span_logits: torch.Tensor | None = None  # [tokens, 2]: start and end
    tag_logits: torch.Tensor | None = None  # [tokens, tags]: list readers only
    hidden_states: Layers | None = None
    attentions: Layers | None = None


class SpanReader(ReaderModel):
    """A window's first token stands for "no answer here"."""

    config_class: ClassVar[type[SpanReaderConfig]] = SpanReaderConfig
    processor_class: ClassVar[type[SpanReaderProcessor]] = SpanReaderProcessor
    encoder_class = AutoModelForQuestionAnswering

    @classmethod
    def from_squad(cls, model: PreTrainedModel, **settings: Any) -> Self:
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

    @with_output_options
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
