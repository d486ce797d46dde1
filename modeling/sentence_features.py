"""What the sentence ranker knows of a sentence besides its words: place, form, and agreement with the others."""

import math
import re
from collections.abc import Sequence

import numpy as np

from .exact_answers import ExactAnswer, share_named, verdict_of
from .passage_sentences import Sentence, stems, words

FEATURES = 29
OVERLAPS = 4

# Definitions make good answers; a study's own story and numbers make poor ones.
_CUES = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:is|are) (?:an?|the)\b",
        r"\b(?:is|are)\b",
        r"\b(?:was|were)\b",
        r"\b(?:[Ww]e|[Oo]ur)\b",
        r"\b(?:[Tt]his|[Tt]hese|study|review)\b",
        r"^[A-Z]",
        r"\.$",
        r"\(",
    )
]


def word_pairs(text: str) -> set[tuple[str, str]]:
    tokens = words(text)
    return set(zip(tokens, tokens[1:], strict=False))


def _shared(sets: Sequence[set]) -> np.ndarray:
    """The share of row i's items that row j has too: [sentences, sentences]."""
    return np.array([[len(one & other) / max(1, len(one)) for other in sets] for one in sets])


def describe(question: str, sentences: Sequence[Sentence], exact_answer: ExactAnswer) -> tuple[np.ndarray, np.ndarray]:
    """Features [sentences, FEATURES] and overlaps [sentences, sentences, OVERLAPS], each scaled to about 0 to 1."""
    count = len(sentences)
    pairs = [word_pairs(sentence.text) for sentence in sentences]
    passages = np.array([sentence.passage for sentence in sentences])
    by_pairs, by_words = _shared(pairs), _shared([set(words(sentence.text)) for sentence in sentences])
    overlaps = np.stack([3 * by_pairs, 3 * by_pairs.T, 2 * by_words, passages[:, None] == passages], axis=2)
    overlaps[range(count), range(count)] = 0

    asked, asked_pairs = {stem for stem in stems(question) if len(stem) > 3}, word_pairs(question)
    entities = () if verdict_of(exact_answer) else exact_answer
    rows = []
    for sentence, own, others in zip(sentences, pairs, overlaps, strict=True):
        text, length = sentence.text, max(1, len(own))
        rows.append(
            [
                sentence.passage == 0,
                1 / (1 + sentence.passage),
                math.log1p(min(sentence.passage, 30)) / 3,
                sentence.number == 0,
                sentence.number == sentence.siblings - 1,
                1 / sentence.siblings,
                math.log(count) / 3,
                1 / count,
                math.log(min(length, 80)) / 2 - 1,
                min(length, 80) / 40,
                min(2, 10 * sum(map(str.isdigit, text)) / len(text)),
                2 * others[:, 0].mean(),
                others[:, 0].max() / 3,
                others[:, 2].mean(),
                len(asked & stems(text)) / max(1, len(asked)),
                len(asked_pairs & own) / max(1, len(asked_pairs)),
                3 * len(asked_pairs & own) / length,
                len(asked & stems(" ".join(text.split()[:4]))) / 2,
                min(len(asked), 15) / 5,
                bool(entities),
                share_named(entities, text),
                *(bool(cue.search(text)) for cue in _CUES),
            ]
        )
    return np.array(rows, dtype=np.float32), overlaps.astype(np.float32)
