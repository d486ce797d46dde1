"""Search terms for biomedical text: IL-6 is IL6 but not IL-8, and `NO` and the A of hepatitis A are kept."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, starmap

from ..modeling.text import STOP_WORDS, stem, without_count

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu".split()  # noqa: SIM905
PLAIN_SPELLING = {
    **{ord("α") + at: f" {name} " for at, name in enumerate(_GREEK)},
    **dict.fromkeys(range(0x2010, 0x2016), "-"),
    **dict.fromkeys([*range(0x300, 0x370), 0xAD]),  # accents and the soft hyphen
    0x2212: "-",
}
_GLUED_GREEK = re.compile(r"((?<=[A-Z\d])(?:alpha|beta|gamma|kappa)|(?:alpha|beta|gamma|kappa)(?=[A-Z]))")
_SPLIT_SYMBOL = re.compile(r"(?<=[A-Z])-(?=[A-Z]\d)")  # PD-L1
# A word, or a name with its number and any alternatives: JAK2, IL-6R, CDK4/6.
_WORD = re.compile(r"([^\W\d_]+)(?:-?(\d[^\W_]*)((?:/\d{1,2}(?![^\W_]))*))?|\d[^\W_]*")
# The label in "type 2", "factor VIII", "hepatitis A" or "vitamin-D".
_LABEL = re.compile(r"[ -](?<=[^\W\d_]{2}.)(\d{1,2}|[A-Z]|[IVX]{2,4})\b(?![.,]\d|%)")
# A letter or number that belongs to the next word: "regulate F-actin", "helper T cells", but not "vitamin D-deficient".
_PREFIX = re.compile(
    r" (?:[A-Z]|\d{1,2})"
    r"(?:[-\u2010-\u2015](?:linked|(?![a-z]+(?:ed|ent|ive|ic|ing)\b)[^\W\d])|/[A-Z][a-z]| (?:cell|chromosome|package))"
)
_SPACE_OR_DASH = re.compile("[\u00a0\u2009\u202f\u2010-\u2015]")
_LAST_WORD = re.compile(r"[^\W\d_]+$")
_ROMAN = {name: str(at) for at, name in enumerate("I II III IV V VI VII VIII IX".split(), 1)}  # noqa: SIM905


@lru_cache(maxsize=1 << 19)
def _chunk_terms(chunk: str, families: bool = True) -> tuple[str, ...]:
    if not chunk.isascii():
        chunk = unicodedata.normalize("NFKD", chunk.replace("™", "")).translate(PLAIN_SPELLING)
    terms = []
    for found in _WORD.finditer(_GLUED_GREEK.sub(r" \1 ", _SPLIT_SYMBOL.sub("", chunk))):
        word, number, alternatives = found.groups()
        if word is None:
            terms.append(found[0].lower())
        elif number:
            terms += [f"{word}{one}".lower() for one in f"{number}{alternatives}".split("/")]
            if families and len(word) > 1:
                terms.append(stem(word))
        elif word.lower() not in STOP_WORDS:
            terms.append(stem(word))
        elif len(word) > 1 and word.isupper():  # NO, ALL, WAS
            terms.append(word)
    return tuple(terms)


def _labels(text: str) -> Iterator[tuple[int, str, str]]:
    """Where each label ends, the word before it, and the label."""
    text = text if text.isascii() else _SPACE_OR_DASH.sub(" ", text)
    for found in _LABEL.finditer(text):
        word = _LAST_WORD.search(text[max(0, found.start() - 30) : found.start()])
        if word and (word[0].lower() not in STOP_WORDS):
            yield found.end(), word[0], found[1]


def _label_term(word: str, label: str) -> str:
    return f"{word}{_ROMAN.get(label, label)}".lower()


def text_terms(text: str) -> list[str]:
    """A paper's terms, in order. JAK2 also counts as JAK, so that a question on the family finds it."""
    terms: list[str] = []
    start = 0
    for end, word, label in _labels(text):
        space = text.find(" ", end)
        end = len(text) if space < 0 else space
        # With a lone string as its key, the cache is much faster.
        terms += chain.from_iterable(map(_chunk_terms, text[start:end].split()))
        terms.append(_label_term(word, label))
        start = end
    return [*terms, *chain.from_iterable(map(_chunk_terms, text[start:].split()))]


def question_terms(question: str) -> list[str]:
    """The distinct terms of a question or a name, in order."""
    if question.isupper() and len(question.split()) > 2:
        question = question.lower()
    question = without_count(question)
    words = chain.from_iterable(_chunk_terms(chunk, False) for chunk in question.split())
    # A false label costs a paper nothing, but in a question it is a rare term that every paper lacks.
    labels = [(word, label) for _, word, label in _labels(_PREFIX.sub(r" ;\g<0>", question))]
    # A label counts only with its word, so that "IL 6" finds "IL6", and "type 2" finds "type II".
    bare = {label.lower() for _, label in labels}
    return list(dict.fromkeys([*(term for term in words if term not in bare), *starmap(_label_term, labels)]))
