"""Find a gold answer in a passage, as written or in the normalised forms of Yoon et al.'s Table 1."""

import re
from collections.abc import Iterable, Iterator

from ..modeling.text import STOP_WORDS, Span, find_whole, stems

_ARTICLE = re.compile(r"^(?:the|an?)\s+", re.IGNORECASE)
_BRACKETED = re.compile(r"(.+?)\s+[(\[]([^()\[\]]+)[)\]]")
# An answer means something else without these, though they are stop words.
_FRAME_WORDS = STOP_WORDS - {"no", "not", "all", "more", "most", "after", "during"}
_GENERIC_HEADS = frozenset(stems("gene protein"))


def find(answer: str, passage: str, loose: bool = False) -> list[Span]:
    """Every whole-word mention, in any letter case. With `loose`, a hyphen, a space and no gap are all alike."""
    mentions = find_whole(answer, passage, loose)
    # "NO" must not be taught from the word "no", nor "WAS" from "was".
    if answer.strip().isupper() and len(answer.strip()) <= 3:
        return [(start, end) for start, end in mentions if not passage[start:end].islower()]
    return mentions


def find_synonyms(synonyms: Iterable[str], passage: str, loose: bool = False) -> list[Span]:
    return sorted({span for synonym in synonyms for span in find(synonym, passage, loose)})


def find_normalised(synonyms: Iterable[str], question: str, passage: str) -> list[Span]:
    """The mentions of the least changed normalised form that the passage holds."""
    for forms in zip(*(normalised_forms(synonym, question) for synonym in synonyms), strict=True):
        if spans := find_synonyms((form for group in forms for form in group), passage, loose=True):
            return spans
    return []


def normalised_forms(answer: str, question: str) -> Iterator[list[str]]:
    """Groups of forms of an answer, from the least changed to the most. Spelling is never corrected."""
    answer = answer.strip().rstrip(".,;: ").strip('"“”')
    yield [answer]
    answer = _ARTICLE.sub("", answer) if not answer.startswith("A ") or answer[2:3].islower() else answer
    yield [answer]
    phrase = _without_restated_question(answer, question)
    yield [phrase]
    bracketed = _BRACKETED.fullmatch(phrase)
    asked = set(stems(question))
    parts = list(bracketed.groups()) if bracketed else []
    yield [part for part in parts if len(part) > 1 and not set(stems(part)) <= asked]


def _without_restated_question(answer: str, question: str) -> str:
    """Sentence to phrase: "Zorbin is made in the liver", asked where zorbin is made, gives "liver"."""
    words = answer.split()
    asked = set(stems(question))

    def restates(word: str) -> bool:
        return word.lower() in _FRAME_WORDS or set(stems(word)) <= asked

    first, last = 0, len(words)
    while first < last and restates(words[first]):
        first += 1
    is_sentence = first > 1 and len(words) > 3
    # A phrase keeps its head: "skin cancer" is not "skin", though "NSD1 gene" is "NSD1".
    while first < last and restates(words[last - 1]) and (is_sentence or set(stems(words[last - 1])) <= _GENERIC_HEADS):
        last -= 1
    first = first if is_sentence or words and words[0].lower() in _FRAME_WORDS else 0
    phrase = " ".join(words[first:last]).rstrip(",;:")
    return phrase if len(phrase) > 2 else answer
