"""Inputs of the mention reader: `[CLS] question [SEP] context [SEP]` with marks on its tokens, and features."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from .cloze_questions import ClozeQuestion, read_cloze
from .configuration_mention import MentionReaderConfig
from .mention_features import RANKS, TYPES, around, frequency_ranks, mention_features, type_number
from .processing_cloze import ClozeProcessor, ClozeTokens, EncodedCloze, blank_positions, mention_tokens
from .windows import Window, owned_positions

# Each token has four marks, numbered in one table where 0 is "no mark". Checkpoints depend on these numbers.
_CANDIDATE, _NAMED_CANDIDATE, _IN_QUESTION, _BLANK, _SHARED_WORD, _FIRST_TYPE = range(1, 7)
_FIRST_RANK = _FIRST_TYPE + TYPES
MARKS = _FIRST_RANK + RANKS
_FUNCTION_WORDS = (
    "a about after an and are as at be been between but by can for from had has have in into is it its may no not of "
    "on or our s than that the their these this through to via was we were which with"
)


class MentionReaderProcessor(ClozeProcessor):
    config_class = MentionReaderConfig
    index_kinds = {"mention_positions": "tokens", "mention_index": "mentions", "blank_positions": "tokens"}

    def read(self, item: Mapping[str, Any]) -> ClozeQuestion:
        return read_cloze(item, self.config.synonyms)

    @cached_property
    def is_content(self) -> np.ndarray:
        """For each token id, whether it is neither punctuation nor a function word."""
        common = [*_FUNCTION_WORDS.split(), *_FUNCTION_WORDS.title().split(), *".,;:()[]-/%'\"=+"]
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
    marks[tokens.blank, 0] = _BLANK
    marks[:, 3] = _SHARED_WORD * np.isin(tokens.question_ids, tokens.context.ids)
    return marks


def _lay_out(windows: list[Window], question: np.ndarray, context: np.ndarray) -> np.ndarray:
    laid_out = [np.zeros((len(window), 4), dtype=np.int64) for window in windows]
    for window, cells in zip(windows, laid_out, strict=True):
        cells[window.question_at :][: len(question)] = question
        cells[window.passage_at :][: window.last - window.first] = context[window.first : window.last]
    return np.concatenate(laid_out)
