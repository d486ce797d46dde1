"""What the cloze readers share: writing entities out, finding their tokens, the loss, and ranking candidates."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NotRequired, TypedDict

import numpy as np
import torch
from torch import nn
from transformers.utils import ModelOutput

from .base import ReaderConfig, ReaderProcessor
from .cloze_mentions import units
from .cloze_questions import Candidate, ClozeQuestion, gold_answer, read_cloze
from .fields import Batch, Item
from .model_calls import Layers
from .text import Span
from .windows import Tokens, Window, joined, pack, window_starts


class ClozeConfig(ReaderConfig):
    task = "cloze-qa"
    choices = {"entity_mode": ("names", "identifiers")}

    # What the encoder reads for an entity: its first name, or `@entityN`.
    entity_mode: str = "names"
    lowercase_names: bool = False
    # Divides the logits. Fitted on dev at the end of training.
    temperature: float = 1.0


@dataclass(frozen=True)
class ClozeTokens:
    """A question as the encoder reads it. Mentions go candidate by candidate, each one's in text order."""

    text: str
    context: Tokens
    question_ids: np.ndarray
    blank: int  # among the question's tokens
    blanks: np.ndarray  # that one, and those of `ClozeQuestion.hidden`
    mentions: np.ndarray  # [mentions, 2], half-open ranges of context tokens
    mention_candidate: np.ndarray  # [mentions]
    question_mentions: list[tuple[int, int, int]]  # candidate, and a range of question tokens


@dataclass(frozen=True)
class EncodedCloze:
    question: ClozeQuestion
    windows: list[Window]
    mention_candidate: np.ndarray
    # The model's own inputs. `ClozeProcessor.index_kinds` says which of them are indices, and into what.
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    # For an ensemble, each member's own encoding.
    members: dict[str, "EncodedCloze"] = field(default_factory=dict)


class RankedCandidate(TypedDict):
    answer: str
    score: float
    start: int | None
    end: int | None
    name: NotRequired[str]  # for an identifier, its first name
    note: NotRequired[str]


class ClozeAnswer(RankedCandidate):
    ranking: list[RankedCandidate]


def rewrite(text: str, edits: Sequence[tuple[Span, str | None]]) -> tuple[str, np.ndarray]:
    """Replace spans that don't overlap, or keep those given None. Returns the new text, and each span in it."""
    pieces, spans, read, written = [], np.zeros((len(edits), 2), dtype=np.int64), 0, 0
    for index in sorted(range(len(edits)), key=lambda index: edits[index][0]):
        (start, end), new = edits[index]
        pieces += [text[read:start], text[start:end] if new is None else new]
        written += start - read + len(pieces[-1])
        spans[index], read = (written - len(pieces[-1]), written), end
    return "".join(pieces) + text[read:], spans


class ClozeProcessor(ReaderProcessor[ClozeQuestion, EncodedCloze]):
    # For each input that holds indices, what they count: "tokens", "windows", "slots", or rows of another input.
    index_kinds: dict[str, str] = {}

    def read(self, item: Item) -> ClozeQuestion:
        return read_cloze(item)

    def entity_text(self, question: ClozeQuestion, index: int) -> str | None:
        names = question.candidates[index].names
        if self.config.entity_mode == "identifiers":
            return None if question.has_identifiers else f"@entity{index}"
        if not (question.has_identifiers and names):
            return None
        return names[0].lower() if self.config.lowercase_names else names[0]

    def tokenize(self, question: ClozeQuestion) -> ClozeTokens:
        if self.tokenizer.mask_token_id is None:
            raise ValueError("This encoder's tokenizer has no mask token to stand for the blank.")
        candidates = question.candidates
        written = [self.entity_text(question, index) for index in range(len(candidates))]
        text, spans = rewrite(
            question.context, [(span, new) for one, new in zip(candidates, written, strict=True) for span in one.spans]
        )
        named = [(index, span) for index, one in enumerate(candidates) for span in one.question_spans]
        blanks = sorted((question.blank, *question.hidden))
        asked, asked_spans = rewrite(
            question.question, [*((span, "") for span in blanks), *((span, written[index]) for index, span in named)]
        )
        cuts = [0, *asked_spans[: len(blanks), 0].tolist()]
        texts = [*(asked[start:end].rstrip() for start, end in pairwise(cuts)), asked[cuts[-1] :]]
        context, *pieces = self.windower.tokenize([text, *texts])
        if not len(context):
            raise ValueError("'context' holds nothing that this model can read.")
        first, last = context.covering(spans[:, 0], spans[:, 1])
        # A tokenizer may drop every character of a mention; it then gets the token beside it.
        first = np.minimum(first, len(context) - 1)
        # Each piece but the first follows a mask token.
        starts = np.cumsum([0, *(len(piece) + 1 for piece in pieces[:-1])])
        question_mentions = []
        for (index, _), span in zip(named, asked_spans[len(blanks) :], strict=True):
            at = bisect_right(cuts, span[0]) - 1
            begin, end = starts[at] + pieces[at].covering(*(span - cuts[at]))
            question_mentions.append((index, int(begin), int(end)))
        return ClozeTokens(
            text,
            context,
            np.concatenate([np.append(piece.ids, self.tokenizer.mask_token_id) for piece in pieces])[:-1],
            int(starts[blanks.index(question.blank) + 1] - 1),
            starts[1:] - 1,
            np.stack([first, np.maximum(last, first + 1)], axis=1),
            mention_candidates(question),
            question_mentions,
        )

    def collate(self, encoded: Sequence[EncodedCloze]) -> Batch:
        """Candidate c of question q has slot q * width + c in `candidate_mask` [questions, width]."""
        mask = candidate_mask([len(one.question.candidates) for one in encoded])
        sizes = {
            "tokens": [window_starts(one.windows)[-1] for one in encoded],
            "windows": [len(one.windows) for one in encoded],
            "slots": [mask.shape[1]] * len(encoded),
            "mentions": [len(one.mention_candidate) for one in encoded],
        }
        arrays = [one.arrays | {"mention_slot": one.mention_candidate} for one in encoded]
        batch = pack([window for one in encoded for window in one.windows]) | {"candidate_mask": mask}
        for name in arrays[0]:
            parts = [one[name] for one in arrays]
            if kind := (self.index_kinds | {"mention_slot": "slots"}).get(name):
                shifts = np.cumsum([0, *(sizes.get(kind) or [len(one[kind]) for one in arrays])])
                parts = [part + shift for part, shift in zip(parts, shifts, strict=False)]
            batch[name] = joined(parts)
        return batch

    def labels(self, encoded: Sequence[EncodedCloze], items: Sequence[Item]) -> Batch:
        indices = [one.question.index_of(gold_answer(item)) for one, item in zip(encoded, items, strict=True)]
        if None in indices:
            raise ValueError("'answer' never occurs in the context, so there is nothing to learn from.")
        return {"labels": torch.tensor(indices)}

    def decode(self, encoded: Sequence[EncodedCloze], output: ModelOutput, **options: object) -> list[ClozeAnswer]:
        scores = (output.logits.double() / self.config.temperature).softmax(-1).tolist()
        mention_scores = iter(output.mention_scores.tolist())
        answers: list[ClozeAnswer] = []
        for one, row in zip(encoded, scores, strict=True):
            ranking: list[RankedCandidate] = []
            for candidate, score in zip(one.question.candidates, row, strict=False):
                start, end = _evidence(one.question, candidate, [next(mention_scores) for _ in candidate.spans])
                ranking.append({"answer": candidate.label, "score": score, "start": start, "end": end})
                if one.question.has_identifiers and candidate.names:
                    ranking[-1]["name"] = candidate.names[0]
            ranking.sort(key=lambda entry: -entry["score"])
            note = "never occurs in the context"
            ranking += [
                {"answer": label, "score": 0.0, "start": None, "end": None, "note": note}
                for label in one.question.absent
            ]
            answers.append({**ranking[0], "ranking": ranking})
        return answers


def _evidence(question: ClozeQuestion, candidate: Candidate, scores: list[float]) -> Span:
    """The best-scored of the mentions that are spelt most like the answer."""

    def merit(span: Span, score: float) -> tuple[bool, bool, float]:
        text = question.context[span[0] : span[1]]
        exact = text == candidate.label
        return exact, exact or units(text.casefold()) == units(candidate.label.casefold()), score

    return max(zip(candidate.spans, scores, strict=True), key=lambda pair: merit(*pair))[0]


def candidate_mask(counts: Sequence[int]) -> torch.Tensor:
    return torch.arange(max(counts)) < torch.tensor(counts)[:, None]


def mention_candidates(question: ClozeQuestion) -> np.ndarray:
    """[mentions]: the candidate of each, in the order in which `decode` reads their scores."""
    return np.repeat(np.arange(len(question.candidates)), [len(one.spans) for one in question.candidates])


def mention_tokens(mentions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every token of every mention, and the mention that it belongs to."""
    lengths = mentions[:, 1] - mentions[:, 0]
    owner = np.repeat(np.arange(len(mentions)), lengths)
    return np.arange(len(owner)) + (mentions[:, 1] - lengths.cumsum())[owner], owner


def blank_positions(windows: Sequence[Window], blank: int, positions: np.ndarray) -> np.ndarray:
    """For each packed position, that of the blank in the same window."""
    starts = window_starts(windows)
    blanks = starts[:-1] + [window.question_at + blank for window in windows]
    return blanks[np.searchsorted(starts, positions, side="right") - 1]


@dataclass
class ClozeOutput(ModelOutput):
    loss: torch.Tensor | None = None
    # [questions, candidates]: log-probabilities, with -inf in unused slots.
    logits: torch.Tensor | None = None
    # [mentions]: picks the mention that is shown as evidence.
    mention_scores: torch.Tensor | None = None
    # With `output_attentions`. From the AoA reader, [tokens]: its attention, which sums to 1 over each context.
    context_attention: torch.Tensor | None = None
    # From the ensemble, [questions, candidates, 2]: each member's log-probability, and how fast the score follows it.
    member_logits: torch.Tensor | None = None
    member_weights: torch.Tensor | None = None
    hidden_states: Layers | None = None
    attentions: Layers | None = None


def cloze_output(
    scores: torch.Tensor,
    candidate_mask: torch.Tensor,
    mention_scores: torch.Tensor | None,
    labels: torch.Tensor | None,
    **explanations: Any,
) -> ClozeOutput:
    """Normalise one log-space score a slot over each question's candidates."""
    logits = scores.float().view_as(candidate_mask).masked_fill(~candidate_mask, -torch.inf).log_softmax(-1)
    loss = None if labels is None else nn.functional.nll_loss(logits, labels)
    return ClozeOutput(loss=loss, logits=logits, mention_scores=mention_scores, **explanations)
