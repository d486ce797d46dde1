"""Passages as sentences with offsets, and a cheap choice of the ones worth running a model on."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from .fields import Evidence
from .text import STOP_WORDS, Span, stems

if TYPE_CHECKING:
    from nltk.tokenize.punkt import PunktSentenceTokenizer

# Punkt gets our own abbreviations, so that nothing is downloaded.
_ABBREVIATIONS = (
    "al approx bv ca cf cv dr e.g eq fig figs i.e inc incl ltd mr mrs no prof pv ref refs resp sp spp ssp st subsp var "
    "viz vol vs"
)
_DOTTED_ABBREVIATION = re.compile(r"(?<![\w.])[A-Za-z](?:\.[A-Za-z]{1,2})+\.[)\]]?$")  # b.i.d., b.wt., U.S.
_SHORT_WORD = re.compile(r"(?<![\w.])[A-Za-z]{1,5}\.[)\]]?$")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*(?![\w-])")
_NITRIC_OXIDE = re.compile(r"(\bNO\.)\s+(?=[A-Z])")
# Text without full stops is cut into runs that still fit in an ideal answer.
_RUN_OF_WORDS = re.compile(r"\S+(?:\s+\S+){0,149}")
_HEADING_WORD = (
    "ABSTRACT|AIM|AREAS|BACKGROUND|CASE|CONCLUSION|CONTEXT|DESIGN|DISCUSSION|EXPERT|FINDING|IMPORTANCE|INTERPRETATION|"
    "INTRODUCTION|MAIN|MATERIAL|METHOD|MOTIVATION|OBJECTIVE|PATIENT|PRINCIPAL|PURPOSE|RATIONALE|RECENT|RESULT|"
    "SIGNIFICANCE|SUMMARY|UNLABELLED"
)
_HEADING = re.compile(rf"(?:{_HEADING_WORD})[A-Z /&,]{{0,30}}:\s+(?=\S)")


@cache
def _splitter() -> "PunktSentenceTokenizer":
    # NLTK takes a while to import, and most readers never split sentences.
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


def sentence_spans(text: str) -> list[Span]:
    """Half-open offsets of each sentence, without the white space around it."""
    spans: list[Span] = []
    for start, end in _splitter().span_tokenize(text):
        piece = text[start:end]
        if not piece.strip():
            continue
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        pieces = []
        # Punkt looks abbreviations up in lower case, where nitric oxide's "NO." passes for "no. 5".
        for found in _NITRIC_OXIDE.finditer(text, start, end):
            pieces.append((start, found.end(1)))
            start = found.end()
        pieces.append((start, end))
        if spans and _goes_on(text, spans[-1], pieces[0][0]):
            pieces[0] = spans.pop()[0], pieces[0][1]
        spans += pieces
    return spans


def _goes_on(text: str, sentence: Span, following: int) -> bool:
    """Whether the full stop that ends a sentence belongs to an abbreviation which Punkt was not told of."""
    start, end = sentence
    tail = max(start, end - 16), end
    word = found[0] if (found := _PLAIN_WORD.match(text, following)) else ""
    if _DOTTED_ABBREVIATION.search(text, *tail):
        return not (word.istitle() and word.lower() in STOP_WORDS)
    # A word in lower case opens no sentence, unless the text uses no capitals at all.
    return (
        word.islower() and not text[start : min(end, start + 200)].islower() and bool(_SHORT_WORD.search(text, *tail))
    )


@dataclass(frozen=True)
class Sentence:
    passage: int
    start: int
    end: int
    text: str
    number: int = 0  # its place among the passage's sentences
    siblings: int = 1  # how many those are

    def as_evidence(self, score: float) -> Evidence:
        return {"passage": self.passage, "start": self.start, "end": self.end, "score": score}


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
    asked = set(stems(question))
    shared = [asked.intersection(stems(sentence.text)) for sentence in sentences]
    counts = Counter(stem for found in shared for stem in found)

    def promise(index: int) -> float:
        overlap = 1 + math.fsum(math.log(1 + len(sentences) / counts[stem]) for stem in shared[index])
        # An abstract's title and aims echo a question best, but its last sentence gives the finding.
        concludes = sentences[index].number == sentences[index].siblings - 1 > 2
        return overlap * (1.5 if concludes else 1)

    ranked = sorted(range(len(sentences)), key=promise, reverse=True)
    kept = set({sentences[index].passage: index for index in reversed(ranked)}.values()) if each_passage else set()
    kept.update([index for index in ranked if index not in kept][: max(0, limit - len(kept))])
    return [sentences[index] for index in sorted(kept)]
