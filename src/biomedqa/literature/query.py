"""A question as weighted terms, and the names in it.

The terms are weighed by a table fitted on other literature, not by the export. In an export about JAK2, every paper
says "JAK2", yet it is still the word that matters in a question.
"""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cache

import numpy as np

from .fitted import table
from .terms import question_terms

ENDING = 4  # letters
# A question whose heaviest term weighs less than this, such as "What was the dose?", has no subject of its own.
SUBJECT_WEIGHT = 2.5
_COMPOUND_WEIGHT = 2.0


@cache
def _known_names() -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(table("names")["terms"].split()), frozenset(table("names")["endings"].split())


def _is_name(term: str, word: str) -> bool:
    """Whether it names a gene, chemical or disease: a known one, a symbol, or a rare word that ends as they do."""
    names, endings = _known_names()
    if term in names or re.fullmatch(r"[a-z]+\d\w*", term):
        return True
    is_rare = term not in table("term_weights")["terms"]
    return is_rare and len(term) > 2 and (term[-ENDING:] in endings or term.upper() in re.findall(r"[A-Z]+\b", word))


@dataclass(frozen=True)
class Query:
    terms: list[str]
    need: np.ndarray  # the chance that a paper which answers the question holds each term
    weight: np.ndarray  # need times rarity
    names: frozenset[str]
    any_name_serves: bool

    @classmethod
    def of(cls, question: str) -> "Query":
        terms, known = question_terms(question), table("term_weights")
        need, rarity = np.array([known["terms"].get(term, known["unknown"]) for term in terms]).reshape(-1, 2).T
        # Brackets hold a second name for the same thing, which a paper need not use.
        plain = re.sub(r"\s\([^()]*\)", "", question.lower() if question.isupper() else question)
        names = {term for word in plain.split() for term in question_terms(word) if _is_name(term, word)}
        return cls(
            terms, need, need * rarity, frozenset(names & set(terms)), bool(re.search(r"\w(?: or |/)(?!no)", plain))
        )

    @property
    def subject(self) -> set[str]:
        """The heaviest term, or a compound of two lighter ones. A general question has none."""
        if self.weight.max(initial=0) >= SUBJECT_WEIGHT:
            return {self.terms[self.weight.argmax()]}
        pairs = np.minimum(self.weight[1:], self.weight[:-1])
        return set(self.terms[pairs.argmax() :][:2]) if pairs.max(initial=0) >= _COMPOUND_WEIGHT else set()

    def is_about_another(self, paper_terms: Set[str]) -> bool:
        """Whether the paper lacks a name. This is a rule because models take a sentence on IL-6 for one on IL-8."""
        missing = self.names - paper_terms
        return bool(missing) and (missing == self.names or not self.any_name_serves)

    def lacks_subject(self, paper_terms: Set[str]) -> bool:
        """Stricter, for per-paper mode, where no cross-encoder tells marrow fibrosis from cystic fibrosis."""
        return self.is_about_another(paper_terms) or not (self.any_name_serves or self.subject <= paper_terms)
