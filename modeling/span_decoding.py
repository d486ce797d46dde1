"""From token scores to a probability for every span of a passage.

Spans are held as a band [tokens, width]: cell [i, k] is the span from token i to token i + k.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .answer_boundaries import splits_word, trim
from .answer_pooling import Mention
from .windows import Tokens, Window, owned_positions, window_starts

_MENTIONS_PER_WINDOW = 20
_ALWAYS_KEPT = 0.02  # a long list has more likely spans than that


@dataclass(frozen=True)
class Passage:
    text: str
    tokens: Tokens
    windows: list[Window]

    @cached_property
    def word_edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Which tokens can begin a word, and which can end one: [tokens] each."""
        text, offsets = self.text, self.tokens.offsets
        # Pieces of one character share their offsets, and white space can be a token of its own.
        cuts = np.array([True, *(offsets[1:, 0] >= offsets[:-1, 1]), True])[: len(offsets) + 1]
        pairs = offsets.tolist()
        solid = np.array([bool(text[start:end].strip()) for start, end in pairs], dtype=bool)
        begins = np.array([not splits_word(text, start) for start, _ in pairs], dtype=bool)
        ends = np.array([not splits_word(text, end) for _, end in pairs], dtype=bool)
        return begins & solid & cuts[:-1], ends & solid & cuts[1:]


def band(values: np.ndarray, width: int, fill: float = -np.inf) -> np.ndarray:
    """Cell [i, k] is values[i + k]."""
    padded = np.concatenate([values, np.full(width, fill)])
    return padded[np.arange(len(values))[:, None] + np.arange(width)]


def start_end_probabilities(passage: Passage, logits: np.ndarray, width: int) -> np.ndarray:
    """One softmax over all whole-word spans and "no answer". `logits` [tokens, 2] covers the passage's windows.

    Each span is scored against "no answer" in the window that owns its start, which makes windows comparable.
    """
    begins, ends = passage.word_edges
    pieces = []
    for at, window in zip(window_starts(passage.windows), passage.windows, strict=False):
        shift = at + window.passage_at - window.first
        own = window.own_last - window.own_first
        shown = logits[shift + window.own_first : shift + window.last].astype(np.float64)
        start = np.where(begins[window.own_first : window.own_last], shown[:own, 0], -np.inf)
        end = np.where(ends[window.own_first : window.last], shown[:, 1], -np.inf)
        pieces.append(start[:, None] + band(end, width)[:own] - logits[at].sum())
    odds = np.concatenate(pieces)
    peak = odds.max(initial=0.0)
    weights = np.exp(odds - peak)
    return weights / (weights.sum() + np.exp(-peak))


def tag_probabilities(passage: Passage, logits: np.ndarray, width: int) -> np.ndarray:
    """The chance that the words of a span, and no neighbour, are tagged as one answer. Columns are O, I and maybe B.

    A word takes the tags of its first token.
    """
    begins, ends = passage.word_edges
    scores = logits[owned_positions(passage.windows)].astype(np.float64)
    log = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    words = np.flatnonzero(begins)
    outside, inside = log[words, 0], log[words, 1]
    opens = inside + np.concatenate([[0.0], outside[:-1]])[: len(words)]
    stops = outside
    if log.shape[1] == 3:
        opens, stops = np.logaddexp(opens, log[words, 2]), np.logaddexp(outside, log[words, 2])
    start, going_on = np.full(len(log), -np.inf), np.zeros(len(log))
    start[words], going_on[words] = opens, inside
    following = np.searchsorted(words, np.arange(len(log)), side="right")
    end = np.where(ends, np.append(stops, 0.0)[following], -np.inf)
    run = np.cumsum(going_on)
    return np.exp((start - run)[:, None] + band(run + end, width))


def best_mentions(passages: Sequence[Passage], probabilities: Sequence[np.ndarray]) -> list[Mention]:
    """Each passage's likeliest spans, trimmed. Spans that trim to the same text add up."""
    mentions = []
    for index, (passage, spans) in enumerate(zip(passages, probabilities, strict=True)):
        flat = spans.ravel()
        count = max(_MENTIONS_PER_WINDOW * len(passage.windows), int(np.count_nonzero(flat > _ALWAYS_KEPT)))
        count = min(count, int(np.count_nonzero(flat)))
        if not count:
            continue
        best = np.sort(np.argpartition(-flat, count - 1)[:count])
        firsts, extra = np.divmod(best, spans.shape[1])
        starts, ends = passage.tokens.offsets[firsts, 0], passage.tokens.offsets[firsts + extra, 1]
        scores: dict[tuple[int, int], float] = {}
        for start, end, score in zip(starts.tolist(), ends.tolist(), flat[best].tolist(), strict=True):
            if span := trim(passage.text, start, end):
                scores[span] = scores.get(span, 0.0) + score
        mentions += [Mention(index, *span, min(score, 1.0)) for span, score in scores.items()]
    return mentions
