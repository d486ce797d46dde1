"""The sentence ranker: how much of each sentence would an expert's answer repeat?"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, gelu
from transformers import AutoModelForSequenceClassification
from transformers.utils import ModelOutput

from .base import ReaderConfig, ReaderModel
from .encoders import read_windows
from .fields import (
    Batch,
    ExactAnswer,
    IdealAnswer,
    Item,
    exact_answer_field,
    passages_field,
    share_named,
    text_field,
    verdict_of,
)
from .model_calls import Layers, with_output_options
from .segments import segment_logsumexp, segment_max, segment_mean, segment_sum
from .sentence_pairs import EncodedSentences, SentenceProcessor
from .sentences import Sentence, shortlist, split_passages
from .text import stems, words
from .windows import joined


class SentenceRankerConfig(ReaderConfig):
    model_type = "sentence-ranker"
    task = "ideal-answer"

    head_size: int = 64
    # Past this many sentences, those that share most words with the question are read.
    max_sentences: int = 40
    # The reference length, in words, that selection assumes. A larger one gives longer answers.
    expected_words: int = 12
    # A sentence is quoted only if it has this share of the best one's score.
    min_share: float = 0.75
    # For an encoder that is a re-ranker: a sentence whose logit is this far behind the best is off the subject.
    relevance_margin: float | None = None
    # BioASQ's limit.
    max_words: int = 200


FEATURES = 29
OVERLAPS = 4

# Definitions make good answers; a study's own story and numbers make poor ones.
_CUES = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:is|are) (?:an?|the)\b",
        r"\b(?:is|are)\b",
        r"\b(?:was|were)\b",
        r"\b(?:[Ww]e|[Oo]ur)\b",
        r"\b(?:[Tt]his|[Tt]hese|study|review)\b",
        r"^[A-Z]",
        r"\.$",
        r"\(",
    )
]


def word_pairs(text: str) -> set[tuple[str, str]]:
    tokens = words(text)
    return set(zip(tokens, tokens[1:], strict=False))


def _shared(sets: Sequence[set]) -> np.ndarray:
    """The share of row i's items that row j has too: [sentences, sentences]."""
    return np.array([[len(one & other) / max(1, len(one)) for other in sets] for one in sets])


def describe(question: str, sentences: Sequence[Sentence], exact_answer: ExactAnswer) -> tuple[np.ndarray, np.ndarray]:
    """Features [sentences, FEATURES] and overlaps [sentences, sentences, OVERLAPS], each scaled to about 0 to 1."""
    count = len(sentences)
    pairs = [word_pairs(sentence.text) for sentence in sentences]
    passages = np.array([sentence.passage for sentence in sentences])
    by_pairs, by_words = _shared(pairs), _shared([set(words(sentence.text)) for sentence in sentences])
    overlaps = np.stack([3 * by_pairs, 3 * by_pairs.T, 2 * by_words, passages[:, None] == passages], axis=2)
    overlaps[range(count), range(count)] = 0

    asked, asked_pairs = {stem for stem in stems(question) if len(stem) > 3}, word_pairs(question)
    entities = () if verdict_of(exact_answer) else exact_answer
    rows = []
    for sentence, own, others in zip(sentences, pairs, overlaps, strict=True):
        text, length = sentence.text, max(1, len(own))
        rows.append(
            [
                sentence.passage == 0,
                1 / (1 + sentence.passage),
                math.log1p(min(sentence.passage, 30)) / 3,
                sentence.number == 0,
                sentence.number == sentence.siblings - 1,
                1 / sentence.siblings,
                math.log(count) / 3,
                1 / count,
                math.log(min(length, 80)) / 2 - 1,
                min(length, 80) / 40,
                min(2, 10 * sum(map(str.isdigit, text)) / len(text)),
                2 * others[:, 0].mean(),
                others[:, 0].max() / 3,
                others[:, 2].mean(),
                len(asked.intersection(stems(text))) / max(1, len(asked)),
                len(asked_pairs & own) / max(1, len(asked_pairs)),
                3 * len(asked_pairs & own) / length,
                len(asked.intersection(stems(" ".join(text.split()[:4])))) / 2,
                min(len(asked), 15) / 5,
                bool(entities),
                share_named(entities, text),
                *(bool(cue.search(text)) for cue in _CUES),
            ]
        )
    return np.array(rows, dtype=np.float32), overlaps.astype(np.float32)


_FEWEST_WORDS = 3


class SentenceRankerProcessor(SentenceProcessor[tuple[str, list[str], ExactAnswer]]):
    """An item has a `question`, a `context` (one passage or a list of them) and, if it is known, an `exact_answer`.

    To train, it also has `rouge`: a function from a sentence to its ROUGE-2 precision, recall and F1.
    """

    config_class = SentenceRankerConfig

    def read(self, item: Item) -> tuple[str, list[str], ExactAnswer]:
        return text_field(item, "question").strip(), passages_field(item), exact_answer_field(item)

    def encode(self, question: tuple[str, list[str], ExactAnswer]) -> EncodedSentences:
        body, passages, exact_answer = question
        distinct: dict[str, Sentence] = {}
        for sentence in split_passages(passages):
            distinct.setdefault(sentence.text, sentence)
        whole = [sentence for text, sentence in distinct.items() if len(words(text)) >= _FEWEST_WORDS]
        sentences = shortlist(body, whole or list(distinct.values()), self.config.max_sentences)
        return EncodedSentences(body, sentences, self.pair(body, sentences), exact_answer)

    def collate(self, encoded: Sequence[EncodedSentences]) -> Batch:
        described = [describe(one.question, one.sentences, one.exact_answer) for one in encoded]
        return super().collate(encoded) | {
            "sentence_counts": torch.tensor([len(one.sentences) for one in encoded]),
            "features": joined([features for features, _ in described]),
            "overlaps": joined([overlaps.reshape(-1, OVERLAPS) for _, overlaps in described]),
        }

    def labels(self, encoded: Sequence[EncodedSentences], items: Sequence[Item]) -> Batch:
        scorers = [cast(Callable[[str], tuple[float, float, float]], item["rouge"]) for item in items]
        scores = [
            rouge(sentence.text) for one, rouge in zip(encoded, scorers, strict=True) for sentence in one.sentences
        ]
        return {"labels": torch.tensor([(precision, f1) for precision, _, f1 in scores])}

    def decode(self, encoded: Sequence[EncodedSentences], output: ModelOutput, **options: object) -> list[IdealAnswer]:
        scores = output.logits.detach().sigmoid()
        if self.config.relevance_margin is not None:
            # Sentences that agree with each other score well even when none of them is about the question.
            scores = scores.masked_fill(output.behind < -self.config.relevance_margin, -1)
        by_question = scores.split([len(one.sentences) for one in encoded])
        return [self.quote(one.sentences, own.tolist()) for one, own in zip(encoded, by_question, strict=True)]

    def quote(self, sentences: Sequence[Sentence], scores: Sequence[float]) -> IdealAnswer:
        # Without a floor, a weak best sentence would be padded out with weaker ones.
        floor = self.config.min_share * max(scores)
        kept = [index for index, score in enumerate(scores) if score >= floor]
        sentences, scores = [sentences[index] for index in kept], [scores[index] for index in kept]
        chosen = select([one.text for one in sentences], scores, self.config.expected_words, self.config.max_words)
        # The best passage leads, and each passage's sentences keep their order.
        passages = [sentences[index].passage for index in chosen]
        chosen.sort(key=lambda index: (passages.index(sentences[index].passage), index))
        return {
            "answer": " ".join(sentences[index].text for index in chosen),
            "score": max(scores[index] for index in chosen),
            "generated": False,
            "evidence": [sentences[index].as_evidence(scores[index]) for index in chosen],
        }


def select(texts: Sequence[str], precisions: Sequence[float], expected_words: int, max_words: int) -> list[int]:
    """Add sentences for as long as the expected ROUGE-2 F1 rises. Word pairs already quoted earn nothing again."""
    pairs = [word_pairs(text) for text in texts]
    lengths = [len(text.split()) for text in texts]
    chosen: list[int] = []
    quoted: set[tuple[str, str]] = set()
    hits, size, room = 0.0, expected_words, max_words
    while fitting := [index for index in range(len(texts)) if index not in chosen and lengths[index] <= room]:
        gains = {index: precisions[index] * len(pairs[index] - quoted) for index in fitting}
        expected = {index: (hits + gains[index]) / max(1, size + len(pairs[index])) for index in fitting}
        best = max(fitting, key=expected.__getitem__)
        if chosen and expected[best] <= hits / max(1, size):
            break
        chosen.append(best)
        quoted |= pairs[best]
        hits, size, room = hits + gains[best], size + len(pairs[best]), room - lengths[best]
    return chosen or [lengths.index(min(lengths))]


# A re-ranker's logits span about -10 to 10, and hundreds of hidden units would drown the features.
_LOGIT_SCALE, _STATE_SCALE = 0.2, 0.1


@dataclass
class SentenceRankerOutput(ModelOutput):
    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None  # [sentences]: of the share of its word pairs that a reference holds
    behind: torch.Tensor | None = None  # [sentences]: the cross-encoder's logit, less its question's best
    hidden_states: Layers | None = None
    attentions: Layers | None = None


class SentenceRanker(ReaderModel):
    """A cross-encoder and two rounds of scoring: each sentence alone, then by its overlap with those that did well."""

    config_class = SentenceRankerConfig
    processor_class = SentenceRankerProcessor
    encoder_class = AutoModelForSequenceClassification

    def build_head(self) -> None:
        size, encoder = self.config.head_size, self.encoder.config
        self.alone = nn.Linear(2 * encoder.num_labels + encoder.hidden_size + FEATURES, size)
        self.authority = nn.Linear(size, 1)
        self.agreement = nn.Linear(OVERLAPS, size)
        self.scorer = nn.Sequential(nn.Linear(size, size), nn.GELU(), nn.Linear(size, 1))

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        window_counts: torch.Tensor,
        sentence_counts: torch.Tensor,
        features: torch.Tensor,
        overlaps: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> SentenceRankerOutput:
        """`window_counts` is [sentences] and `sentence_counts` [questions].

        `overlaps` [pairs, OVERLAPS] holds each question's matrix, row by row. `labels` [sentences, 2] holds each
        sentence's ROUGE-2 precision and F1.
        """
        questions, count = torch.repeat_interleave(sentence_counts), len(sentence_counts)
        every_state, labelled = read_windows(self.encoder, input_ids, token_type_ids, window_lengths)
        assert labelled is not None
        read = torch.cat([labelled, every_state[window_lengths.cumsum(0) - window_lengths]], 1).float()
        read = segment_max(read, torch.repeat_interleave(window_counts), len(window_counts))
        relevance, states = read.tensor_split([self.encoder.config.num_labels], dim=1)
        behind = relevance - segment_max(relevance, questions, count)[questions]
        inputs = torch.cat([relevance * _LOGIT_SCALE, behind * _LOGIT_SCALE, states * _STATE_SCALE, features], 1)

        # Half precision would round nearby scores to one value.
        with torch.autocast(inputs.device.type, enabled=False):
            hidden = gelu(self.alone(inputs.to(self.dtype)))  # [sentences, head]
            sizes = sentence_counts.tolist()
            authority = self.authority(hidden)[:, 0].split(sizes)
            matrices = overlaps.to(self.dtype).split([size**2 for size in sizes])
            agreement = [
                torch.einsum("ijk,j->ik", matrix.view(size, size, OVERLAPS), scores.softmax(0))
                for matrix, scores, size in zip(matrices, authority, sizes, strict=True)
            ]
            logits = self.scorer(hidden + self.agreement(torch.cat(agreement)))[:, 0].float()
        loss = None if labels is None else ranking_loss(logits, labels, questions, count)
        return SentenceRankerOutput(loss=loss, logits=logits, behind=behind[:, -1])


def ranking_loss(logits: torch.Tensor, labels: torch.Tensor, questions: torch.Tensor, count: int) -> torch.Tensor:
    """Predict each sentence's precision, which selection needs, and put a question's best sentences first."""

    def log_softmax(values: torch.Tensor) -> torch.Tensor:
        return values - segment_logsumexp(values, questions, count)[questions]

    precision, f1 = labels.unbind(1)
    pointwise = segment_mean(binary_cross_entropy_with_logits(logits, precision, reduction="none"), questions, count)
    listwise = -segment_sum(log_softmax(10 * f1).exp() * log_softmax(2 * logits), questions, count)
    return (pointwise + 0.3 * listwise).mean()
