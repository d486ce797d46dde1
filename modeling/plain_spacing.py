"""Tokenising text as if it had single plain spaces.

Byte-level tokenizers give other tokens to a word after a line break, a no-break space or a doubled space, so a wrapped
or pasted passage would be read differently from a clean one.
"""

import re
from collections.abc import Sequence

import numpy as np

from .windows import Tokens, Windower

_SPACES = re.compile(r"\s+")


def tokenize_plainly(windower: Windower, texts: Sequence[str]) -> list[Tokens]:
    """Offsets index the texts as they were given."""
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
