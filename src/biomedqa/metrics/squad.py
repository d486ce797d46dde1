"""SQuAD's exact match and token F1 (Rajpurkar et al., 2016), against the best of several gold answers."""

import re
import string
from collections import Counter
from collections.abc import Sequence

from .rouge import Score


def _tokens(text: str) -> list[str]:
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(str.maketrans("", "", string.punctuation))).split()


def exact_match(answer: str, gold: Sequence[str]) -> float:
    """With no gold answer, as in SQuAD 2.0, only a blank one is right."""
    return float(_tokens(answer) in map(_tokens, gold or [""]))


def token_f1(answer: str, gold: Sequence[str]) -> float:
    said = Counter(_tokens(answer))
    wanted = [Counter(_tokens(one)) for one in gold or [""]]
    return max(
        Score.from_counts((said & one).total(), said.total(), one.total()).f1 if said or one else 1.0 for one in wanted
    )
