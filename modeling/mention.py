"""The mention reader: each mention is scored against the blank, by the encoder and by the wording around it."""

from functools import cached_property

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from .base import ReaderModel
from .cloze import (
    ClozeConfig,
    ClozeOutput,
    ClozeProcessor,
    ClozeTokens,
    EncodedCloze,
    blank_positions,
    cloze_output,
    mention_tokens,
)
from .cloze_questions import ClozeQuestion, read_cloze
from .encoder_loading import LoadedEncoder
from .fields import Item
from .model_calls import with_output_options
from .segments import segment_logsumexp, segment_mean
from .text import STOP_WORDS
from .windows import Window, owned_positions


class MentionReaderConfig(ClozeConfig):
    model_type = "mention-reader"

    window_overlap: int = 64
    # Compare the words around each mention with those around the blank.
    wording: bool = True
    # Tell the encoder which tokens are candidates, of what type, and which of them the question names.
    marks: bool = True
    # Count plurals, and abbreviations that plain text defines, as mentions.
    synonyms: bool = True
    head_size: int = 128
    dropout: float = 0.1


# The features below need no encoder. Checkpoints depend on their order and scale, and each is bounded, so that a long
# text gives no value that training never saw.
REACH = 6  # tokens on each side of a mention or the blank
RANKS = 5
MENTION_FEATURES = 13
_TYPES = (
    ("disease", "modifier"),
    ("chemical", "drug"),
    ("gene", "family"),
    ("species", "taxon"),
    ("variant", "mutation", "snp"),
)
TYPES = len(_TYPES) + 2


def type_number(kind: str) -> int:
    """0 where the type is not given, and the last number for one that is not in the table."""
    known = (number for number, words in enumerate(_TYPES, 1) if any(word in kind.lower() for word in words))
    return next(known, TYPES - 1) if kind else 0


def frequency_ranks(counts: np.ndarray, named: np.ndarray) -> np.ndarray:
    """How many of the candidates that the question doesn't name are more frequent."""
    return np.minimum((counts[~named] > counts[:, None]).sum(1), RANKS - 1)


def around(ids: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """[spans, 2, REACH]: the tokens before and after each span, nearest first, and -1 past the text's edge."""
    padded, steps = np.pad(ids, REACH, constant_values=-1), np.arange(REACH)
    return np.stack([padded[spans[:, :1] + REACH - 1 - steps], padded[spans[:, 1:] + REACH + steps]], axis=1)


def mention_features(
    tokens: ClozeTokens, is_content: np.ndarray, near: np.ndarray, near_blank: np.ndarray
) -> np.ndarray:
    """[mentions, MENTION_FEATURES]: how far the text at each mention echoes the question."""
    ids, (first, last) = tokens.context.ids, tokens.mentions.T
    # A word that the question shares counts for less the more often the text uses it.
    _, which, repeats = np.unique(ids, return_inverse=True, return_counts=True)
    shared = np.isin(ids, tokens.question_ids) * is_content[ids] / np.sqrt(repeats[which])
    total = np.concatenate([[0], shared.cumsum()])
    nearby = [
        np.log1p(
            total[np.minimum(last + reach, len(ids))] - total[last] + total[first] - total[np.maximum(first - reach, 0)]
        )
        for reach in (2, 6, 20, 40)
    ]
    same = (near == near_blank) & (near >= 0)
    runs = same.cumprod(2)[:, :, :3].reshape(len(near), -1)
    same_word = same[:, :, 0] & is_content[near[:, :, 0]]
    return np.column_stack([*nearby, runs, same_word, first / len(ids)]).astype(np.float32)


# Each token has four marks, numbered in one table where 0 is "no mark". Checkpoints depend on these numbers.
_CANDIDATE, _NAMED_CANDIDATE, _IN_QUESTION, _BLANK, _SHARED_WORD, _FIRST_TYPE = range(1, 7)
_FIRST_RANK = _FIRST_TYPE + TYPES
MARKS = _FIRST_RANK + RANKS


class MentionReaderProcessor(ClozeProcessor):
    config_class = MentionReaderConfig
    index_kinds = {"mention_positions": "tokens", "mention_index": "mentions", "blank_positions": "tokens"}

    def read(self, item: Item) -> ClozeQuestion:
        return read_cloze(item, self.config.synonyms)

    @cached_property
    def is_content(self) -> np.ndarray:
        """For each token id, whether it is neither punctuation nor a function word."""
        common = [*STOP_WORDS, *map(str.title, STOP_WORDS), *".,;:()[]-/%'\"=+"]
        content = np.ones(len(self.tokenizer), dtype=bool)
        for tokens in self.windower.tokenize([space + word for word in common for space in ("", " ")]):
            if len(tokens) == 1:
                content[tokens.ids] = False
        return content

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        tokens = self.tokenize(question)
        windows = self.windower.split(tokens.question_ids, tokens.context.ids)
        positions = owned_positions(windows)
        members, owner = mention_tokens(tokens.mentions)
        named = np.array([bool(candidate.question_spans) for candidate in question.candidates])
        types = np.array([type_number(candidate.type) for candidate in question.candidates])
        shared = np.isin(tokens.context.ids, tokens.question_ids)
        near = around(tokens.context.ids, tokens.mentions)
        near_blank = around(tokens.question_ids, np.array([[tokens.blank, tokens.blank + 1]]))

        ranks = frequency_ranks(np.bincount(tokens.mention_candidate), named)
        own = np.column_stack([np.where(named, _NAMED_CANDIDATE, _CANDIDATE), _FIRST_TYPE + types, _FIRST_RANK + ranks])
        context_marks = np.zeros((len(tokens.context), 4), dtype=np.int64)
        context_marks[members, :3], context_marks[:, 3] = own[tokens.mention_candidate[owner]], _SHARED_WORD * shared
        arrays = {
            "marks": _lay_out(windows, _question_marks(tokens, types), context_marks),
            "mention_positions": positions[members],
            "mention_index": owner,
            "blank_positions": blank_positions(windows, tokens.blank, positions[tokens.mentions[:, 0]]),
            "mention_types": types[tokens.mention_candidate],
            "near_mention": near,
            "near_blank": near_blank,
            "mention_features": mention_features(tokens, self.is_content, near, near_blank),
        }
        return EncodedCloze(question, windows, tokens.mention_candidate, arrays)


def _question_marks(tokens: ClozeTokens, types: np.ndarray) -> np.ndarray:
    """[tokens, 4]: role, entity type, frequency rank, and whether the other segment has the same word piece."""
    marks = np.zeros((len(tokens.question_ids), 4), dtype=np.int64)
    for candidate, first, last in tokens.question_mentions:
        marks[first:last, :2] = _IN_QUESTION, _FIRST_TYPE + types[candidate]
    marks[tokens.blanks, 0] = _BLANK
    marks[:, 3] = _SHARED_WORD * np.isin(tokens.question_ids, tokens.context.ids)
    return marks


def _lay_out(windows: list[Window], question: np.ndarray, context: np.ndarray) -> np.ndarray:
    laid_out = [np.zeros((len(window), 4), dtype=np.int64) for window in windows]
    for window, cells in zip(windows, laid_out, strict=True):
        cells[window.question_at :][: len(question)] = question
        cells[window.passage_at :][: window.last - window.first] = context[window.first : window.last]
    return np.concatenate(laid_out)


_TINY = 1e-6  # torch's own is 0 in fp16, and the padding token's embedding may be all zeros


class Wording(nn.Module):
    """A mention against the blank, from word embeddings alone."""

    def __init__(self, width: int, size: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(2 * dropout)
        self.name = nn.Linear(width, size)
        self.kind = nn.Embedding(TYPES, size)
        self.expected = nn.Linear(4 * width, size)
        self.fit = nn.Linear(size, size)
        self.echo = nn.Linear(MENTION_FEATURES, size)
        self.alignment = nn.Linear((2 * REACH) ** 2, size)

    def forward(
        self,
        name: torch.Tensor,  # [mentions, width]
        types: torch.Tensor,
        near_mention: torch.Tensor,  # [mentions, 2, REACH, width], unit vectors
        near_blank: torch.Tensor,  # [questions, 2, REACH, width]
        question: torch.Tensor,  # [mentions]
        features: torch.Tensor,
    ) -> torch.Tensor:
        # The two words on each side of the blank say what kind of name belongs there.
        scale = name.shape[-1] ** 0.5 / 2
        entity = self.name(self.dropout(scale * functional.normalize(name, dim=-1, eps=_TINY))) + self.kind(types)
        expected = self.expected(self.dropout(scale * near_blank[:, :, :2].flatten(1)))[question]
        # A word counts as far as it resembles one near the blank, so "induces" echoes "induced".
        likeness = near_mention.flatten(1, 2) @ near_blank.flatten(1, 2)[question].transpose(1, 2)
        return (
            0.3 * entity
            + self.fit(entity * expected)
            + self.echo(features)
            + self.alignment(likeness.relu().square().flatten(1))
        )


class MentionReader(ReaderModel):
    config_class = MentionReaderConfig
    processor_class = MentionReaderProcessor

    def build_head(self) -> None:
        width, size = self.config.text_config.hidden_size, self.config.head_size
        embedding = int(self.encoder.get_input_embeddings().embedding_dim)
        if self.config.marks:
            self.marks = nn.Linear(MARKS - 1, embedding, bias=False)
        self.match = nn.Sequential(
            nn.Dropout(self.config.dropout), nn.Linear(3 * width, size), nn.GELU(), nn.Linear(size, size)
        )
        if self.config.wording:
            self.wording = Wording(embedding, size, self.config.dropout)
        self.scorer = nn.Linear(size, 1)

    @torch.no_grad()
    def start_from(self, loaded: LoadedEncoder) -> None:
        # Start these small. Large marks would upset the pretrained encoder, and a random match would drown the wording.
        self.match.get_parameter("3.weight").mul_(0.1)
        if self.config.marks:
            self.marks.weight.mul_(0.1)

    @with_output_options
    def forward(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        candidate_mask: torch.Tensor,
        marks: torch.Tensor,
        mention_positions: torch.Tensor,
        mention_index: torch.Tensor,
        mention_slot: torch.Tensor,
        mention_types: torch.Tensor,
        blank_positions: torch.Tensor,
        near_mention: torch.Tensor,
        near_blank: torch.Tensor,
        mention_features: torch.Tensor,
        labels: torch.Tensor | None = None,
    ) -> ClozeOutput:
        mentions, added = len(mention_slot), None
        if self.config.marks:
            # Multiply one-hot rows, because an embedding's backward pass is slow when its table is this small.
            added = self.marks(self.marks.weight.new_zeros(len(marks), MARKS).scatter(1, marks, 1)[:, 1:])
        states = self.encode(input_ids, token_type_ids, window_lengths, added)
        mention, blank = segment_mean(states[mention_positions], mention_index, mentions), states[blank_positions]

        # The rest is small, and its shapes never repeat: half precision would only slow it.
        with torch.autocast(input_ids.device.type, enabled=False):
            matched = self.match(torch.cat([mention, blank, mention * blank], dim=-1))  # [mentions, size]
            if self.config.wording:
                name = segment_mean(self._words(input_ids[mention_positions]), mention_index, mentions)
                question = mention_slot // candidate_mask.shape[1]
                near = self._words(near_mention), self._words(near_blank)
                matched = matched + self.wording(name, mention_types, *near, question, mention_features.to(self.dtype))
            mention_scores = self.scorer(functional.gelu(matched))[:, 0].float()
        scores = segment_logsumexp(mention_scores, mention_slot, candidate_mask.numel())
        return cloze_output(scores, candidate_mask, mention_scores, labels)

    def _words(self, ids: torch.Tensor) -> torch.Tensor:
        """Word embeddings as unit vectors, and zeros for -1."""
        return (
            functional.normalize(self.get_input_embeddings()(ids.clamp(min=0)), dim=-1, eps=_TINY)
            * (ids >= 0)[..., None]
        )
