"""Sentence boundaries from NLTK's Punkt, with our own abbreviations so that nothing is downloaded."""

import re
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
