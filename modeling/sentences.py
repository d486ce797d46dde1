"""Sentence boundaries from NLTK's Punkt, with our own abbreviations so that nothing is downloaded."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

_ABBREVIATIONS = (
    "al approx ca cf dr e.g eq fig figs i.c.v i.e i.m i.p i.v inc ltd mr mrs no p.o prof ref refs resp s.c s.d s.e.m "
    "sp spp st subsp u.k u.s u.s.a var viz vol vs"
)
_NITRIC_OXIDE = re.compile(r"(\bNO\.)\s+(?=[A-Z])")


@cache
def _splitter() -> Any:
    # NLTK takes a while to import, and most readers never split sentences.
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Half-open offsets of each sentence, without the white space around it."""
    spans: list[tuple[int, int]] = []
    for start, end in _splitter().span_tokenize(text):
        piece = text[start:end]
        if not piece.strip():
            continue
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        # Punkt looks abbreviations up in lower case, where nitric oxide's "NO." passes for "no. 5".
        for found in _NITRIC_OXIDE.finditer(text, start, end):
            spans.append((start, found.end(1)))
            start = found.end()
        spans.append((start, end))
    return spans


# Text without full stops is cut into runs that still fit in an ideal answer.
_RUN_OF_WORDS = re.compile(r"\S+(?:\s+\S+){0,149}")
_HEADING_WORD = (
    "ABSTRACT|AIM|AREAS|BACKGROUND|CASE|CONCLUSION|CONTEXT|DESIGN|DISCUSSION|EXPERT|FINDING|IMPORTANCE|INTERPRETATION|"
    "INTRODUCTION|MAIN|MATERIAL|METHOD|MOTIVATION|OBJECTIVE|PATIENT|PRINCIPAL|PURPOSE|RATIONALE|RECENT|RESULT|"
    "SIGNIFICANCE|SUMMARY|UNLABELLED"
)
_HEADING = re.compile(rf"(?:{_HEADING_WORD})[A-Z /&,]{{0,30}}:\s+(?=\S)")
_STEM_LENGTH = 5


@dataclass(frozen=True)
class Sentence:
    passage: int
    start: int
    end: int
    text: str
    number: int = 0  # its place among the passage's sentences
    siblings: int = 1  # how many those are

    def as_evidence(self, score: float) -> dict[str, Any]:
        return {"passage": self.passage, "start": self.start, "end": self.end, "score": score}


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in words(text)}


def split_passages(passages: Sequence[str]) -> list[Sentence]:
    """Every passage's sentences, without the headings of a structured abstract."""
    sentences = []
    for index, passage in enumerate(passages):
        spans = []
        for start, end in sentence_spans(passage):
            heading = _HEADING.match(passage, start, end)
            spans += [run.span() for run in _RUN_OF_WORDS.finditer(passage, heading.end() if heading else start, end)]
        sentences += [
            Sentence(index, start, end, passage[start:end], number, len(spans))
            for number, (start, end) in enumerate(spans)
        ]
    return sentences


def shortlist(question: str, sentences: Sequence[Sentence], limit: int, each_passage: bool = False) -> list[Sentence]:
    """The `limit` sentences that share most rare words with the question, in their own order.

    With `each_passage`, every passage keeps its best sentence, even past the limit.
    """
    if len(sentences) <= limit:
        return list(sentences)
    asked = stems(question)
    shared = [asked & stems(sentence.text) for sentence in sentences]
    counts = Counter(stem for found in shared for stem in found)

    def worth(index: int) -> float:
        overlap = 1 + math.fsum(math.log(1 + len(sentences) / counts[stem]) for stem in shared[index])
        # An abstract's title and aims echo a question best, but its last sentence gives the finding.
        concludes = sentences[index].number == sentences[index].siblings - 1 > 2
        return overlap * (1.5 if concludes else 1)

    ranked = sorted(range(len(sentences)), key=worth, reverse=True)
    kept = set({sentences[index].passage: index for index in reversed(ranked)}.values()) if each_passage else set()
    kept.update([index for index in ranked if index not in kept][: max(0, limit - len(kept))])
    return [sentences[index] for index in sorted(kept)]
