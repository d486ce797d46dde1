"""A question as weighted terms, and the names in it.

The terms are weighed by a table fitted on other literature, not by the export. In an export about JAK2, every paper
says "JAK2", yet it is still the word that matters in a question.
"""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from ..data.documents import Document
from ..modeling.abbreviations import definitions
from .fitted import table
from .terms import question_terms, text_terms

ENDING = 4  # letters
# A question whose heaviest term weighs less than this, such as "What was the dose?", has no subject of its own.
SUBJECT_WEIGHT = 2.5
_COMPOUND_WEIGHT = 2.0
_BRACKETED_WORD = re.compile(r"([\w-]+) \(([\w-]+)\)")
_CHOICE = re.compile(r"([\w-]+) or (?=([\w-]+))")

Forms = tuple[frozenset[str], frozenset[str]]  # the terms of two names for one thing; an abbreviation comes second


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


def _forms(pairs: Iterable[tuple[str, str]]) -> list[Forms]:
    found = ((frozenset(question_terms(first)), frozenset(question_terms(second))) for first, second in pairs)
    return [forms for forms in found if all(forms)]


@lru_cache(maxsize=1024)
def abbreviations(paper: Document) -> list[Forms]:
    return _forms(definitions(paper.text))


def _may_mean_another(short: frozenset[str], paper: Document) -> bool:
    """Whether it has two letters, or the paper spells it out for itself, or has it as a plain word: a cat is no CAT."""
    defined = any(short == own for _, own in abbreviations(paper))
    return len("".join(short)) < 3 or defined or short <= _short_words(paper)


@lru_cache(maxsize=1024)
def _short_words(paper: Document) -> frozenset[str]:
    return frozenset(text_terms(" ".join(re.findall(r"\b[A-Za-z][a-z]{2,5}\b", paper.text))))


def _aliases(question: str) -> list[Forms]:
    """The second names that a question gives: "dilated cardiomyopathy (DCM)", "Velcade (bortezomib)", "A or B"."""
    question = re.sub(r"(?<=\w{3})\(", " (", question)
    # Both must be rare or names, or "receptor (RyR2)" would make every receptor RyR2.
    firsts = {pair[1]: pair[0] for pair in _BRACKETED_WORD.findall(question) if all(map(_is_particular, pair))}
    firsts |= {short: long for long, short in definitions(question)}
    choices = [pair for pair in _CHOICE.findall(question) if all(map(_is_particular, pair))]
    return _forms([*((first, second) for second, first in firsts.items()), *choices])


def _is_particular(word: str) -> bool:
    terms = question_terms(word)
    return len(word) > 2 and all(_is_name(term, word) or term not in table("term_weights")["terms"] for term in terms)


@dataclass(frozen=True)
class Query:
    terms: list[str]
    need: np.ndarray  # the chance that a paper which answers the question holds each term
    weight: np.ndarray  # need times rarity
    names: frozenset[str]
    any_name_serves: bool
    aliases: list[Forms]

    @classmethod
    def of(cls, question: str) -> "Query":
        terms, known = question_terms(question), table("term_weights")
        need, rarity = np.array([known["terms"].get(term, known["unknown"]) for term in terms]).reshape(-1, 2).T
        # Brackets hold a second name for the same thing, which a paper need not use.
        plain = re.sub(r"\s\([^()]*\)", "", question.lower() if question.isupper() else question)
        names = {term for word in plain.split() for term in question_terms(word) if _is_name(term, word)}
        any_name_serves = bool(re.search(r"\w(?: or |/)(?!no)", plain))
        return cls(terms, need, need * rarity, frozenset(names & set(terms)), any_name_serves, _aliases(question))

    def knowing(self, papers: Iterable[Document]) -> "Query":
        """With the abbreviations that the papers define for the question's phrases."""
        defined = (forms for paper in papers for forms in abbreviations(paper) if forms[0].issubset(self.terms))
        return replace(self, aliases=list(dict.fromkeys([*self.aliases, *defined])))

    def with_aliases(self, terms: Set[str], paper: Document) -> Set[str]:
        """Terms from the paper, with the question's other name for each thing that they name."""
        for first, second in self.aliases:
            if first <= terms or (second <= terms and not _may_mean_another(second, paper)):
                terms = terms | first | second
        return terms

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
        # Light words add up: "the most common adverse event" is not in a paper that has none of them.
        if self.weight.sum() >= SUBJECT_WEIGHT and paper_terms.isdisjoint(self.terms):
            return True
        return self.is_about_another(paper_terms) or not (self.any_name_serves or self.subject <= paper_terms)
