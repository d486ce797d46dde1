"""Saying why nothing was found, so that the user knows what to change."""

from collections.abc import Set

from .query import SUBJECT_WEIGHT, Query
from .questions import Question
from .results import Result
from .search import Index


def _words(question: Question, terms: Set[str]) -> list[str]:
    """The question's own words for these terms, in quotation marks."""
    words = (word.strip('?.,;:!()"“”').removesuffix("'s") for word in question.as_query.split())
    return [f'"{word}"' for word in dict.fromkeys(words) if not terms.isdisjoint(Query.of(word).terms)]


def why_not_found(question: Question, result: Result, least: float, index: Index) -> str:
    query = Query.of(question.as_query)
    if not query.terms:
        return "The question has no word to search for."
    absent = {term for term, weight in zip(query.terms, query.weight, strict=True) if weight >= SUBJECT_WEIGHT}
    absent = {term for term in absent | query.names if term not in index}
    if unseen := _words(question, absent):
        return f"No paper mentions {' or '.join(unseen)}."
    if len(names := _words(question, query.names)) > 1 and not result.passages_read:
        return f"None of the closest papers mentions all of {', '.join(names)}."
    if result.confidence:
        reason = f"The closest passages have a confidence of {result.confidence:.2f}; {least:.2f} is needed."
    else:
        reason = f"No passage on the subject holds {'a candidate' if question.candidates else 'an answer'}."
    if not query.names and not query.subject:
        reason += " The question names no subject: to put it to each paper, use per-paper mode (--per-paper)."
    return reason
