"""What the mention reader knows without its encoder. Checkpoints depend on the order and scale of these columns.

Each value is bounded, so that a long text gives none that training never saw.
"""

import numpy as np

from .processing_cloze import ClozeTokens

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
