"""Text to token windows, and windows to the packed form that every model reads.

A batch is packed, not padded: `input_ids` and `token_type_ids` are [tokens], the windows laid end to end, and
`window_lengths` is [windows]. Heads address tokens by their position in that run.
"""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from transformers import PreTrainedTokenizerBase


@dataclass(frozen=True)
class Tokens:
    ids: np.ndarray  # [tokens]
    offsets: np.ndarray  # [tokens, 2], half-open, into the text, with no leading white space

    def __len__(self) -> int:
        return len(self.ids)

    def covering(self, start: ArrayLike, end: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The half-open token range that overlaps a character range. Takes numbers or arrays of them."""
        first = np.searchsorted(self.offsets[:, 1], np.asarray(start), side="right")
        return first, np.searchsorted(self.offsets[:, 0], np.asarray(end))


@dataclass(frozen=True)
class Window:
    """A question beside passage tokens `first` to `last`."""

    input_ids: np.ndarray
    token_type_ids: np.ndarray
    question_at: int  # position in the window of the question's first token
    passage_at: int  # position in the window of passage token `first`
    first: int
    last: int
    # Overlapping windows share tokens. Each token is owned by the one window that shows it the most context.
    own_first: int
    own_last: int

    def __len__(self) -> int:
        return len(self.input_ids)


class Windower:
    """Tokenises users' text as plain text, and lays question and passage out as the tokenizer's template says."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, length: int, overlap: int) -> None:
        # A private copy: saved tokenizers often truncate and pad, and the caller's must stay as it is.
        self.backend = copy.deepcopy(tokenizer.backend_tokenizer)
        self.backend.no_truncation()
        self.backend.no_padding()
        self.length, self.overlap = length, overlap
        pair = self.backend.encode("a", "a")
        ids, types, owners = np.array(pair.ids), np.array(pair.type_ids), pair.sequence_ids
        one, two = ([at for at, owner in enumerate(owners) if owner == side] for side in (0, 1))
        gaps = [slice(0, one[0]), slice(one[-1] + 1, two[0]), slice(two[-1] + 1, None)]
        self.special_ids = [ids[gap] for gap in gaps]
        self.special_types = [types[gap] for gap in gaps]
        self.segment_types = types[one[0]], types[two[0]]

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        # A literal "[SEP]" in a passage is ordinary text. Set on each call because pickling forgets it.
        self.backend.encode_special_tokens = True
        result = []
        for text, encoding in zip(texts, self.backend.encode_batch(list(texts), add_special_tokens=False), strict=True):
            offsets = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2)
            characters = np.frombuffer((text + "x").encode("utf-32-le"), dtype="<U1")
            # Byte-level tokenizers count the space before a word as part of it.
            offsets[:, 0] += np.char.isspace(characters[offsets[:, 0]]) & (offsets[:, 0] < offsets[:, 1])
            result.append(Tokens(np.array(encoding.ids, dtype=np.int64), offsets))
        return result

    def room(self, question_length: int) -> int:
        """How many passage tokens fit beside a question."""
        free = self.length - sum(map(len, self.special_ids))
        limit = free - self.length // 4
        if question_length > limit:
            raise ValueError(f"'question' has {question_length:,} tokens; the limit for this model is {limit}.")
        return free - question_length

    def split(self, question: np.ndarray, passage: np.ndarray, question_first: bool = True) -> list[Window]:
        """The fewest windows of equal length that cover the passage with the set overlap."""
        room, total = self.room(len(question)), len(passage)
        overlap = min(self.overlap, room // 2)
        count = max(1, -(-(total - overlap) // (room - overlap)))
        size = -(-(total + (count - 1) * overlap) // count)
        firsts = [(total - size) * index // max(1, count - 1) for index in range(count)]
        cuts = [0, *((before + size + after) // 2 for before, after in zip(firsts, firsts[1:], strict=False)), total]
        windows = []
        for index, first in enumerate(firsts):
            piece = passage[first : first + size]
            one, two = (question, piece) if question_first else (piece, question)
            before, between, after = self.special_ids
            types = [np.full(len(part), kind) for part, kind in zip((one, two), self.segment_types, strict=True)]
            starts = len(before), len(before) + len(one) + len(between)
            windows.append(
                Window(
                    np.concatenate([before, one, between, two, after]),
                    np.concatenate(
                        [self.special_types[0], types[0], self.special_types[1], types[1], self.special_types[2]]
                    ),
                    starts[not question_first],
                    starts[question_first],
                    first,
                    first + size,
                    cuts[index],
                    cuts[index + 1],
                )
            )
        return windows


def pack(windows: Sequence[Window]) -> dict[str, torch.Tensor]:
    return {
        "input_ids": joined([window.input_ids for window in windows]),
        "token_type_ids": joined([window.token_type_ids for window in windows]),
        "window_lengths": torch.tensor([len(window) for window in windows]),
    }


def joined(arrays: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.from_numpy(np.concatenate(arrays))


def window_starts(windows: Sequence[Window]) -> np.ndarray:
    """Where each window begins in the packed run, and last the run's length: [windows + 1]."""
    return np.cumsum([0, *map(len, windows)])


def owned_positions(windows: Sequence[Window]) -> np.ndarray:
    """For one passage's windows, the packed position of each passage token in the window that owns it."""
    return np.concatenate(
        [
            start + window.passage_at - window.first + np.arange(window.own_first, window.own_last)
            for start, window in zip(window_starts(windows), windows, strict=False)
        ]
    )


_SPACES = re.compile(r"\s+")


def tokenize_plainly(windower: Windower, texts: Sequence[str]) -> list[Tokens]:
    """Tokenise texts as if they had single plain spaces. Offsets index the texts as they were given.

    Byte-level tokenizers give other tokens to a word after a line break, a no-break space or a doubled space, so a
    wrapped or pasted passage would otherwise be read differently from a clean one.
    """
    plain = [" ".join(text.split()) for text in texts]
    return [
        tokens if clean == text else Tokens(tokens.ids, _original_offsets(text, tokens.offsets))
        for text, clean, tokens in zip(texts, plain, windower.tokenize(plain), strict=True)
    ]


def _original_offsets(text: str, offsets: np.ndarray) -> np.ndarray:
    kept = np.ones(len(text) + 1, dtype=bool)
    for gap in _SPACES.finditer(text):
        kept[gap.start() + (gap.start() > 0) : gap.end()] = False
    places = np.flatnonzero(kept)
    starts = places[offsets[:, 0]]
    return np.stack([starts, np.where(offsets[:, 1] > offsets[:, 0], places[offsets[:, 1] - 1] + 1, starts)], axis=1)
