"""ROUGE-2 and ROUGE-SU4 as BioASQ runs them: ROUGE-1.5.5 with `-2 4 -u`, no stemming and no stop words."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

MAX_SKIP = 4

Units = Counter[tuple[str, ...]]


class Score(NamedTuple):
    """Precision, recall and their harmonic mean."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def from_counts(cls, hits: int, predicted: int, expected: int) -> "Score":
        if not hits:
            return cls(0.0, 0.0, 0.0)
        return cls(hits / predicted, hits / expected, 2 * hits / (predicted + expected))


def mean(values: Iterable[float]) -> float:
    """The mean, or 0 for no values."""
    return fmean(list(values) or [0.0])


def rouge_tokens(text: str) -> list[str]:
    """Runs of a-z and 0-9. BioASQ drops non-ASCII characters, and its HTML wrapping cuts at "<" or a line break."""
    ascii_text = text.encode("ascii", "ignore").decode()
    return re.findall("[a-z0-9]+", re.split("[<\n]", ascii_text, maxsplit=1)[0].lower())


def bigrams(tokens: Sequence[str]) -> Units:
    return Counter(zip(tokens, tokens[1:], strict=False))


def skip_bigrams(tokens: Sequence[str]) -> Units:
    """Ordered pairs at most four words apart, plus unigrams. ROUGE-1.5.5 leaves out the last token's unigram."""
    units: Units = Counter((token,) for token in tokens[:-1])
    for distance in range(1, MAX_SKIP + 2):
        units.update(zip(tokens, tokens[distance:], strict=False))
    return units


def _overlap(answer: str, references: str | Sequence[str], units_of: Callable[[Sequence[str]], Units]) -> Score:
    """Counts are pooled over the references, which is ROUGE's default, rather than taken from the best one."""
    units = units_of(rouge_tokens(answer))
    wanted = [units_of(rouge_tokens(text)) for text in ([references] if isinstance(references, str) else references)]
    hits = sum((units & reference).total() for reference in wanted)
    return Score.from_counts(hits, units.total() * len(wanted), sum(reference.total() for reference in wanted))


def rouge2(answer: str, references: str | Sequence[str]) -> Score:
    """ROUGE-2 of one answer."""
    return _overlap(answer, references, bigrams)


def rouge_su4(answer: str, references: str | Sequence[str]) -> Score:
    """ROUGE-SU4 of one answer."""
    return _overlap(answer, references, skip_bigrams)


def score_ideal(predictions: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """Mean ROUGE-2 and ROUGE-SU4 F1 over questions."""
    pairs = list(zip(predictions, references, strict=True))
    return {
        "rouge2_f1": mean(rouge2(*pair).f1 for pair in pairs),
        "rouge_su4_f1": mean(rouge_su4(*pair).f1 for pair in pairs),
    }
