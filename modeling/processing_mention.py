"""Inputs of the mention reader: `[CLS] question [SEP] context [SEP]`, with marks on tokens and candidate features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .cloze_questions import ClozeQuestion, read_cloze
from .configuration_mention import MentionReaderConfig
from .processing_cloze import ClozeProcessor, ClozeTokens, EncodedCloze, blank_positions, mention_tokens
from .windows import Window, owned_positions

# Each token has four marks, all rows of one table. Row 0 is "no mark". Checkpoints depend on these numbers.
_CANDIDATE, _NAMED_CANDIDATE, _IN_QUESTION, _BLANK, _SHARED_WORD = range(1, 6)
_FIRST_TYPE, _FIRST_RANK, _RANKS = 6, 12, 5
MARKS = _FIRST_RANK + _RANKS
FEATURES = 12 + _RANKS
_TYPES = (
    ("disease", "modifier"),
    ("chemical", "drug"),
    ("gene", "family"),
    ("species", "taxon"),
    ("variant", "mutation", "snp"),
)


def _type_mark(kind: str) -> int:
    if not kind:
        return 0
    known = (index for index, words in enumerate(_TYPES) if any(word in kind.lower() for word in words))
    return _FIRST_TYPE + next(known, len(_TYPES))


class MentionReaderProcessor(ClozeProcessor):
    config_class = MentionReaderConfig
    index_kinds = {
        "mention_positions": "tokens",
        "mention_index": "mentions",
        "blank_positions": "tokens",
        "context_positions": "tokens",
        "context_blanks": "tokens",
        "context_slot": "slots",
    }

    def read(self, item: Mapping[str, Any]) -> ClozeQuestion:
        return read_cloze(item, self.config.synonyms)

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        tokens = self.tokenize(question)
        windows = self.windower.split(tokens.question_ids, tokens.context.ids)
        positions = owned_positions(windows)
        members, owner = mention_tokens(tokens.mentions)
        counts = np.bincount(tokens.mention_candidate)
        named = np.array([bool(candidate.question_spans) for candidate in question.candidates])
        # How many candidates that the question doesn't name are more frequent.
        ranks = np.minimum((counts[~named] > counts[:, None]).sum(1), _RANKS - 1)
        types = [_type_mark(candidate.type) for candidate in question.candidates]
        marks = np.stack([np.where(named, _NAMED_CANDIDATE, _CANDIDATE), types, (_FIRST_RANK + ranks) * ~named], axis=1)
        shared = np.isin(tokens.context.ids, tokens.question_ids)
        arrays = {
            "marks": _token_marks(tokens, windows, marks, members, owner, shared),
            "mention_positions": positions[members],
            "mention_index": owner,
            "blank_positions": blank_positions(windows, tokens.blank, positions[tokens.mentions[:, 0]]),
            "mention_places": (tokens.mentions[:, 0] / len(tokens.context)).astype(np.float32),
            "candidate_features": _features(
                tokens, counts, named, ranks, tokens.mention_candidate[owner], shared[members]
            ),
        }
        if self.config.resemblance:
            arrays |= {
                "context_positions": positions,
                "context_blanks": blank_positions(windows, tokens.blank, positions),
                "context_slot": positions * 0,
            }
        return EncodedCloze(question, windows, tokens.mention_candidate, arrays)


def _token_marks(
    tokens: ClozeTokens,
    windows: list[Window],
    marks: np.ndarray,
    members: np.ndarray,
    owner: np.ndarray,
    shared: np.ndarray,
) -> np.ndarray:
    """[tokens, 4]: role, entity type, frequency rank, and whether the other segment has the same word piece."""
    context = np.zeros((len(tokens.context), 4), dtype=np.int64)
    context[members, :3] = marks[tokens.mention_candidate[owner]]
    context[:, 3] = _SHARED_WORD * shared
    question = np.zeros((len(tokens.question_ids), 4), dtype=np.int64)
    for candidate, first, last in tokens.question_mentions:
        question[first:last, :2] = _IN_QUESTION, marks[candidate, 1]
    question[tokens.blank, 0] = _BLANK
    question[:, 3] = _SHARED_WORD * np.isin(tokens.question_ids, tokens.context.ids)
    laid_out = [np.zeros((len(window), 4), dtype=np.int64) for window in windows]
    for window, cells in zip(windows, laid_out, strict=True):
        cells[window.question_at :][: len(question)] = question
        cells[window.passage_at :][: window.last - window.first] = context[window.first : window.last]
    return np.concatenate(laid_out)


def _features(
    tokens: ClozeTokens,
    counts: np.ndarray,
    named: np.ndarray,
    ranks: np.ndarray,
    member_candidate: np.ndarray,
    shared: np.ndarray,
) -> np.ndarray:
    """[candidates, FEATURES], each bounded, so that a long text gives no value that training never saw."""
    places = tokens.mentions[:, 0] / len(tokens.context)
    ends = counts.cumsum()
    pieces = np.bincount(member_candidate)
    top = counts == counts.max()
    columns = [
        named,
        np.log(np.minimum(counts, 30)) / 2,
        counts / counts.sum(),
        counts / counts.max(),
        np.minimum(counts / counts[~named].max(initial=1), 2),
        top,
        top & (top.sum() == 1),
        places[ends - counts],
        places[ends - 1],
        np.minimum(np.bincount(tokens.mention_candidate, places > 0.8), 3) / 2,
        np.bincount(member_candidate, shared) / pieces,
        np.log(np.minimum(pieces / counts, 10)) / 2,
        *((ranks == rank) & ~named for rank in range(_RANKS)),
    ]
    return np.stack(columns, axis=1).astype(np.float32)
