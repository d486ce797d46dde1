"""Inputs of the AoA reader: `[CLS] context [SEP] question [SEP]` (Eq. 3), in windows."""

import numpy as np

from .cloze_questions import ClozeQuestion
from .configuration_aoa import AoAReaderConfig
from .processing_cloze import ClozeProcessor, EncodedCloze, mention_tokens
from .windows import owned_positions, window_starts


class AoAReaderProcessor(ClozeProcessor):
    config_class = AoAReaderConfig
    index_kinds = {
        "segment_starts": "tokens",
        "window_slot": "slots",
        "match_positions": "tokens",
        "match_piece": "piece_slot",
        "piece_slot": "slots",
        "mention_positions": "tokens",
        "mention_index": "mentions",
    }

    def encode(self, question: ClozeQuestion) -> EncodedCloze:
        tokens = self.tokenize(question)
        ids = tokens.context.ids
        windows = self.windower.split(tokens.question_ids, ids, question_first=False)
        positions = owned_positions(windows)
        members, owner = mention_tokens(tokens.mentions)
        # Eq. 15's T(a): one entry for each candidate and distinct word piece of its mentions.
        vocabulary = int(ids.max()) + 1
        pieces, match_piece = np.unique(
            tokens.mention_candidate[owner] * vocabulary + ids[members], return_inverse=True
        )
        # Eq. 15's I(t, C): the piece's places in the candidate's own mentions, or anywhere.
        matches = members
        if self.config.matching == "pieces":
            places = [np.flatnonzero(ids == piece) for piece in pieces % vocabulary]
            matches, match_piece = np.concatenate(places), np.repeat(np.arange(len(pieces)), list(map(len, places)))
        arrays = {
            # [windows, 2]: the context, then the question.
            "segment_starts": window_starts(windows)[:-1, None]
            + [(one.passage_at, one.question_at) for one in windows],
            "segment_lengths": np.array([(one.last - one.first, len(tokens.question_ids)) for one in windows]),
            "owned": np.array([(one.own_first - one.first, one.own_last - one.first) for one in windows]),
            "window_slot": np.zeros(len(windows), dtype=np.int64),
            "match_positions": positions[matches],
            "match_piece": match_piece,
            "piece_slot": pieces // vocabulary,
            "mention_positions": positions[members],
            "mention_index": owner,
        }
        return EncodedCloze(question, windows, tokens.mention_candidate, arrays)
