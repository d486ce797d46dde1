"""What a sentence's paper adds to it: its section, its place, and where the question's words are to be found.

These reach the encoder as marks on the tokens, so the rest of the paper costs no tokens.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from .abbreviations import definitions
from .text import DASHES, STOP_WORDS, stem

ROLES = ("background", "aim", "method", "result", "conclusion")
SECTIONS = ("", "title", *ROLES)
# Tried in order, so "Methods and results" and a review's "Recent findings" get no role.
_HEADING_ROLES = {
    "": r"method.*(?:result|finding)|recent|review|discussion|registration",
    "conclusion": r"conclusion|interpretation|^significance|implication|lessons",
    "result": r"result|finding",
    "aim": r"objective|\baims?\b|purpose|hypothes|goal",
    "background": r"background|introduction|context|importance|rationale|motivation",
    "method": r"method|design|setting|participants|patients$|subjects|intervention|measure|criteria|sources|procedure",
}
_HEADING = re.compile(
    r"(?:^|(?<=[.?!)\]]\s)|(?<=\n))\s{0,8}"
    r"(?:(?P<name>[A-Z][A-Za-z /&,-]{2,40}):\s+|(?P<bare>[A-Z]{6}[A-Z /&,]{0,34}?)\s+(?=[A-Z][a-z]|A |\d))"
)
# A number stays with its name, so IL-6 and IL-8 share no word.
_WORD = re.compile(rf"[^\W_]+(?:[\{DASHES}]\d[^\W_]*)*")
_NO_DASHES = str.maketrans("", "", DASHES)
_NEAR_LETTERS = 5
# A text shorter than this is a snippet and a longer one a full paper. In neither does a place tell a sentence's role.
_ABSTRACT_CHARACTERS = range(500, 5000)
_PLACE_STEPS = 6
PLACES = _PLACE_STEPS + 3  # unknown, first and last


class Mark(IntEnum):
    NONE = 0
    # A word of the question, by where the paper has it.
    IN_SENTENCE = 1
    SIMILAR_IN_SENTENCE = 2
    IN_TITLE = 3
    IN_PAPER = 4
    OTHER_NUMBER = 5  # the paper has IL-6 where IL-8 is asked for
    ABSENT = 6
    # A word of the sentence.
    ASKED = 7
    NOT_ASKED = 8


@dataclass(frozen=True)
class Heading:
    start: int
    end: int
    role: str


Alias = tuple[set[str], set[str]]  # the terms of two names for one thing
Marked = list[tuple[int, int, Mark]]


def _is_term(word: str) -> bool:
    return word.lower() not in STOP_WORDS or word[1:].isupper()


def _located_terms(text: str) -> list[tuple[int, int, str]]:
    found = (word for word in _WORD.finditer(text) if _is_term(word[0]))
    return [(*word.span(), stem(word[0].translate(_NO_DASHES))) for word in found]


def terms(text: str) -> set[str]:
    return {term for *_, term in _located_terms(text)}


def heading_role(heading: str) -> str:
    """One of ROLES, or "" where the heading does not settle it."""
    return next((role for role, pattern in _HEADING_ROLES.items() if re.search(pattern, heading.lower())), "")


def headings(text: str, start: int = 0) -> list[Heading]:
    """The headings of a structured abstract that begins at `start`."""
    found = []
    for match in _HEADING.finditer(text[start:]):
        role = heading_role(match["name"] or match["bare"])
        if role or (match["name"] or "").isupper() or (match["name"] or match["bare"]).lower() == "discussion":
            found.append(Heading(start + match.start(), start + match.end(), role))
    return found


def _without_digits(term: str) -> str:
    return re.sub(r"\d+", "0", term)


@lru_cache(maxsize=64)
def _scan(text: str, body_start: int) -> tuple[list[Heading], list[tuple[str, str]], set[str], set[str]]:
    """A paper's headings, abbreviations, terms and numbered terms. A whole paper is long, and is asked many things."""
    found = {stem(word.translate(_NO_DASHES)) for word in set(_WORD.findall(text)) if _is_term(word)}
    numbered = {_without_digits(term) for term in found if not term.isalpha()}
    return headings(text, body_start), list(definitions(text)), found, numbered


class PaperContext:
    """One paper as it bears on a question. `synonyms` maps a name in the question to its other names."""

    def __init__(self, text: str, title: str = "", synonyms: Mapping[str, Sequence[str]] | None = None) -> None:
        self.text = text
        self.body_start = len(title) if text.startswith(title) else 0
        self.headings, defined, own_terms, self.numbered = _scan(text, self.body_start)
        pairs = [*defined, *((name, other) for name, others in (synonyms or {}).items() for other in others)]
        self.aliases: list[Alias] = [(terms(one), terms(other)) for one, other in dict.fromkeys(pairs)]
        self.title_terms = self.with_aliases(terms(title))
        self.paper_terms = self.with_aliases(own_terms) | self.title_terms

    def with_aliases(self, found: Iterable[str]) -> set[str]:
        known = set(found)
        for one, other in self.aliases:
            if one and one <= known or other and other <= known:
                known |= one | other
        return known

    def heading_at(self, start: int) -> Heading | None:
        index = bisect_right(self.headings, start, key=lambda heading: heading.start)
        return self.headings[index - 1] if index else None

    def section(self, start: int) -> str:
        """One of SECTIONS."""
        if start < self.body_start:
            return "title"
        return heading.role if (heading := self.heading_at(start)) else ""

    def after_heading(self, start: int, end: int) -> int:
        """Where a sentence's own words begin."""
        heading = self.heading_at(start)
        return heading.end if heading and start < heading.end < end else start

    def place(self, start: int, end: int) -> int:
        """0 if unknown, 1 for an abstract's first sentence, then its sixths, then its last sentence."""
        length = len(self.text) - self.body_start
        if start < self.body_start or length not in _ABSTRACT_CHARACTERS:
            return 0
        if start - self.body_start < 40:
            return 1
        return PLACES - 1 if len(self.text) - end < 40 else 2 + _PLACE_STEPS * (start - self.body_start) // length

    def marks(self, question: str, sentence: str) -> tuple[Marked, Marked]:
        """The marks on the question's words and on the sentence's."""
        in_question, in_sentence = _located_terms(question), _located_terms(sentence)
        asked = self.with_aliases(term for *_, term in in_question)
        said = self.with_aliases(term for *_, term in in_sentence)
        beginnings = {term[:_NEAR_LETTERS] for term in said if term.isalpha()}

        def whereabouts(term: str) -> Mark:
            if term in said:
                return Mark.IN_SENTENCE
            if term in self.paper_terms:
                return Mark.IN_TITLE if term in self.title_terms else Mark.IN_PAPER
            if term.isalpha():
                return Mark.SIMILAR_IN_SENTENCE if term[:_NEAR_LETTERS] in beginnings else Mark.ABSENT
            return Mark.OTHER_NUMBER if _without_digits(term) in self.numbered else Mark.ABSENT

        return (
            [(start, end, whereabouts(term)) for start, end, term in in_question],
            [(start, end, Mark.ASKED if term in asked else Mark.NOT_ASKED) for start, end, term in in_sentence],
        )
