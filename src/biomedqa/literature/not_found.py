"""Saying why nothing was found, so that the user knows what to change."""

from .query import Query
from .questions import Question
from .results import Result
from .search import Index

# A question whose heaviest term weighs less than this, such as "What was the dose?", has no subject of its own.
_SUBJECT_WEIGHT = 2.5


def why_not_found(question: Question, result: Result, least: float, index: Index) -> str:
    query = Query.of(question.as_query)
    if not query.terms:
        return "The question has no word to search for."
    absent = {term for term, weight in zip(query.terms, query.weight, strict=True) if weight >= _SUBJECT_WEIGHT}
    absent = {term for term in absent | query.names if term not in index}
    words = (word.strip('?.,;:!()"“”').removesuffix("'s") for word in question.as_query.split())
    unseen = [f'"{word}"' for word in dict.fromkeys(words) if not absent.isdisjoint(Query.of(word).terms)]
    if unseen:
        return f"No paper mentions {' or '.join(unseen[:4])}."
    if result.confidence:
        reason = f"The closest passages have a confidence of {result.confidence:.2f}; {least:.2f} is needed."
    else:
        reason = f"No passage on the subject holds {'a candidate' if question.candidates else 'an answer'}."
    if not query.names and query.weight.max() < _SUBJECT_WEIGHT:
        reason += " The question names no subject: to put it to each paper, use per-paper mode (--per-paper)."
    return reason
