"""What a result says besides its answers: why there are none, and which of the papers' words stood for the user's."""

from collections.abc import Iterable
from dataclasses import replace

from ..data.documents import Document
from ..search.query import Query
from .questions import Question
from .results import Result

NO_REPLY = "The language model gave no usable reply."


def _quoted(words: Iterable[str], joint: str) -> str:
    return f" {joint} ".join(f'"{word}"' for word in words)


def why_not_found(question: Question, query: Query, result: Result, threshold: float) -> str:
    if not query.terms:
        return "The question has no word to search for."
    if not result.papers_read:
        absent = [name for name, holders in query.required.items() if not holders.any()]
        if absent or not result.papers_matching:
            return f"No paper mentions {_quoted(absent or query.unknown_words, 'or')}."
        if len(query.required) > 1 and not query.ranking(needs_names=True).size:
            return f"No paper mentions {_quoted(query.required, 'and')} together."
    if result.related:
        return "Papers are on the topic, but none has a finding that can vote."
    if 0 < result.confidence < threshold:
        reason = f"The closest passages have a confidence of {result.confidence:.2f}; {threshold:.2f} is needed."
    else:
        reason = f"No passage on the subject holds {'a candidate' if question.candidates else 'an answer'}."
    return f"{reason} To put the question to each paper, use --per-paper."


def why_silent(result: Result, paper: Document, lacks: list[str]) -> str:
    """Why one paper gives no answer."""
    if paper.notice:
        return f"A notice of {paper.notice}, which is no evidence."
    if paper.extent == "title":
        return "The record has no abstract."
    if result.related:
        return "On the topic, with no finding."
    return f"Does not mention {_quoted(lacks, 'or')}." if lacks else "Not found in the text."


def with_wording(result: Result, query: Query, places: Iterable[int]) -> Result:
    """The result with the other names and spellings of its quoted papers, which are among `places`."""
    quoted = {evidence.paper.id for evidence in result.evidence}
    pairs = dict.fromkeys(pair for place in places if query.papers[place].id in quoted for pair in query.matches(place))
    matched: dict[str, list[str]] = {}
    for asked, used in pairs:
        matched.setdefault(asked, []).append(used)
    suggestions = {word: near for word, near in query.unknown_words.items() if near}
    return replace(result, matched=matched, suggestions=suggestions)
