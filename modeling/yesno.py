"""The yes/no classifier: each passage votes yes, no or neither, and the votes are pooled."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification
from transformers.utils import ModelOutput

from .base import ReaderConfig, ReaderModel
from .claims import as_statement
from .encoder_loading import LoadedEncoder
from .encoders import read_windows
from .fields import Batch, Item, passages_field, text_field
from .model_calls import Layers, with_output_options
from .segments import segment_logsumexp, segment_max, segment_sum
from .sentence_pairs import EncodedSentences, SentenceProcessor
from .sentences import Sentence, shortlist, split_passages
from .votes import Verdict, sentence_counts, verdict, with_maybe


class YesNoConfig(ReaderConfig):
    model_type = "yesno-classifier"
    task = "yesno-qa"
    choices = {"unit": ("sentence", "passage"), "pooling": ("weighted", "mean")}

    # What the encoder reads beside the question. The paper reads whole snippets.
    unit: str = "sentence"
    # "weighted" counts a passage by how much it bears on the question; "mean" counts all alike.
    pooling: str = "weighted"
    # Give an entailment model "X is safe." less its verb, rather than "Is X safe?".
    as_statement: bool = True
    # Past this many sentences, those that share most words with the question are read, and one of every passage.
    max_sentences: int = 48
    # The order of an entailment checkpoint's labels, where its config leaves them unnamed.
    nli_labels: list[str] | None = None
    # Fitted on dev. It changes scores, never answers.
    temperature: float = 1.0
    # Above 0, it can answer "maybe". It is fitted where the dev data has that answer.
    maybe_weight: float = 0.0


VOTES = ("no", "yes", "neither")
NEITHER = VOTES.index("neither")


class YesNoProcessor(SentenceProcessor[tuple[str, list[str]]]):
    """An item has a `question` and a `context`: one passage or a list of them.

    To train, it also has an `answer` that holds for each of its passages: "yes", "no", or "neither" (also "maybe").
    """

    config_class = YesNoConfig

    def read(self, item: Item) -> tuple[str, list[str]]:
        return text_field(item, "question").strip(), passages_field(item)

    def encode(self, question: tuple[str, list[str]]) -> EncodedSentences:
        body, passages = question
        if self.config.unit == "passage":
            sentences = [Sentence(index, 0, len(text), text) for index, text in enumerate(passages)]
        else:
            sentences = shortlist(body, split_passages(passages), self.config.max_sentences, each_passage=True)
        hypothesis = as_statement(body) if self.config.as_statement else body
        # Entailment models read the premise first.
        return EncodedSentences(body, sentences, self.pair(hypothesis, sentences, question_first=False))

    def collate(self, encoded: Sequence[EncodedSentences]) -> Batch:
        counts = [count for question in encoded for count in sentence_counts(question.sentences)]
        return super().collate(encoded) | {"sentence_counts": torch.tensor(counts)}

    def labels(self, encoded: Sequence[EncodedSentences], items: Sequence[Item]) -> Batch:
        labels = []
        for question, item in zip(encoded, items, strict=True):
            answer = "neither" if item.get("answer") == "maybe" else item.get("answer")
            if answer not in VOTES:
                raise ValueError(f"'answer' must be one of {', '.join(VOTES)}, not {item.get('answer')!r}.")
            labels += [VOTES.index(answer)] * len(sentence_counts(question.sentences))
        return {"labels": torch.tensor(labels)}

    def decode(self, encoded: Sequence[EncodedSentences], output: ModelOutput, **options: object) -> list[Verdict]:
        passages = [len(sentence_counts(question.sentences)) for question in encoded]
        logits = (output.passage_logits.detach() / self.config.temperature).split(passages)
        weights = output.passage_relevance.detach().sigmoid()
        if self.config.pooling == "mean":
            weights = torch.ones_like(weights)
        shares = output.sentence_shares.detach().split([len(question.sentences) for question in encoded])
        verdicts = map(verdict, (question.sentences for question in encoded), logits, weights.split(passages), shares)
        return [with_maybe(one, self.config.maybe_weight) for one in verdicts]


logger = logging.getLogger(__name__)

# The label names that stand for each vote, in the order of VOTES.
_LABEL_NAMES = (("contradiction", "no"), ("entailment", "yes"), ("neutral", "neither"))


@dataclass
class YesNoOutput(ModelOutput):
    """All are log-odds: `logits` of yes against no, `relevance` of either against neither."""

    loss: torch.Tensor | None = None
    passage_logits: torch.Tensor | None = None  # [passages]
    passage_relevance: torch.Tensor | None = None  # [passages]
    sentence_shares: torch.Tensor | None = None  # [sentences]: these sum to their passage's logit
    hidden_states: Layers | None = None
    attentions: Layers | None = None


class YesNoClassifier(ReaderModel):
    """`votes` maps the encoder's own labels to no, yes and neither, so an entailment head is kept as it was trained."""

    config_class = YesNoConfig
    processor_class = YesNoProcessor
    encoder_class = AutoModelForSequenceClassification

    def build_head(self) -> None:
        self.votes = nn.Linear(self.encoder.config.num_labels, len(VOTES))

    @torch.no_grad()
    def start_from(self, loaded: LoadedEncoder) -> None:
        own = [name for _, name in sorted(self.encoder.config.id2label.items())]
        names = [name.lower() for name in self.config.nli_labels or own]
        mapping = torch.tensor([[name in meanings for name in names] for meanings in _LABEL_NAMES])
        named = len(names) == len(own) and mapping.any(0).all() and mapping.sum(1).max() == 1
        if self.config.nli_labels and not named:
            raise ValueError(
                f"nli_labels must name each of the checkpoint's {len(own)} labels, in order, as contradiction, "
                f"entailment or neutral, not {self.config.nli_labels}."
            )
        if loaded.new_weights:
            return
        if not named:
            logger.info(
                "The checkpoint's labels (%s) don't say which is entailment, so training will learn what they mean. "
                "If you know their order, give it as nli_labels.",
                ", ".join(own),
            )
        self.votes.weight.copy_(mapping & named)

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        window_counts: torch.Tensor,
        sentence_counts: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> YesNoOutput:
        """`window_counts` is [sentences]; `sentence_counts` and `labels`, which index VOTES, are [passages]."""
        scores = read_windows(self.encoder, input_ids, token_type_ids, window_lengths).logits
        no, yes, neither = self.votes(scores).float().unbind(1)  # [windows] each
        relevance = torch.logaddexp(no, yes) - neither

        # Within a passage, a window counts by the odds that it bears on the question.
        sentences = torch.repeat_interleave(window_counts)
        passages, count = torch.repeat_interleave(sentence_counts)[sentences], len(sentence_counts)
        shares = (yes - no) * (relevance - segment_logsumexp(relevance, passages, count)[passages]).exp()
        logits, relevance = segment_sum(shares, passages, count), segment_max(relevance, passages, count)

        loss = None
        if labels is not None:
            bears = (labels != NEITHER).float()
            is_yes = (labels == VOTES.index("yes")).float()
            loss = binary_cross_entropy_with_logits(logits, is_yes, weight=bears)
            if self.config.pooling == "weighted":
                loss = loss + binary_cross_entropy_with_logits(relevance, bears)
        return YesNoOutput(
            loss=loss,
            passage_logits=logits,
            passage_relevance=relevance,
            sentence_shares=segment_sum(shares, sentences, len(window_counts)),
        )
