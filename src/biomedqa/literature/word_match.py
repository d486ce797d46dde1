"""How well a sentence and its paper match a question's words."""

from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..data.documents import Document
from .fitted import table
from .query import Query, abbreviations
from .search import Passage, passages
from .terms import text_terms

FEATURES = (
    "share_in_sentence",
    "share_in_paper",
    "heaviest_missing",
    "surprise_of_missing",
    "weight_in_sentence",
    "share_of_pairs",
    "heaviest_present",
)


@dataclass(frozen=True)
class _Sentence:
    passage: Passage
    terms: frozenset[str]
    pairs: frozenset[tuple[str, str]]


@lru_cache(maxsize=1024)
def _analyse(paper: Document) -> list[_Sentence]:
    # Once a paper defines "ALS", a sentence with either form has both.
    forms = abbreviations(paper)
    sentences = []
    for passage in passages(paper):
        terms = text_terms(passage.text)
        own = set(terms)
        others = [long | short for long, short in forms if long <= own or short <= own]
        sentences.append(
            _Sentence(passage, frozenset(own.union(*others)), frozenset(zip(terms, terms[1:], strict=False)))
        )
    return sentences


def paper_terms(query: Query, paper: Document) -> Set[str]:
    return query.with_aliases(frozenset().union(*(sentence.terms for sentence in _analyse(paper))), paper)


def match_features(query: Query, paper: Document) -> tuple[list[Passage], np.ndarray]:
    """The paper's sentences that hold a term of the question, and their features [sentences, FEATURES]."""
    sentences = [sentence for sentence in _analyse(paper) if not sentence.terms.isdisjoint(query.terms)]
    if not sentences:
        return [], np.zeros((0, len(FEATURES)))
    pairs = list(zip(query.terms, query.terms[1:], strict=False))
    held = [query.with_aliases(sentence.terms, paper) for sentence in sentences]
    in_sentence = np.array([[term in terms for term in query.terms] for terms in held])
    adjacent = np.array([[pair in sentence.pairs for pair in pairs] for sentence in sentences])
    in_paper, weight = in_sentence.any(axis=0), query.weight
    pair_weight = np.minimum(weight[1:], weight[:-1])
    columns = (
        in_sentence @ weight / weight.sum(),
        in_paper @ weight / weight.sum(),
        (~in_paper * weight).max() / 5,
        ~in_paper @ -np.log1p(-query.need) / 3,
        np.log1p(in_sentence @ weight),
        adjacent @ pair_weight / pair_weight.sum() if pairs else 1.0,
        (in_paper * weight).max() / 5,
    )
    return [sentence.passage for sentence in sentences], np.column_stack(np.broadcast_arrays(*columns))


def best_matches(query: Query, paper: Document, limit: int) -> list[tuple[Passage, float]]:
    """The paper's best sentences, each with the log-odds that its words belong to an answer."""
    found, features = match_features(query, paper)
    fitted = table("word_match")
    scores = features @ [fitted[name] for name in FEATURES] + fitted["bias"]
    return [(found[at], float(scores[at])) for at in np.argsort(-scores, kind="stable")[:limit]]
