"""From the sentences that bear on a question to its answers, for all papers together or for one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..search.query import Query
from .cloze import read_cloze_groups
from .models import Models
from .passages import Passage
from .questions import Question
from .reading import add_retracted, as_paper, read_spans, read_summaries, with_stances
from .results import Answer, Result
from .votes import tally

Relevant = Mapping[int, list[Passage]]  # by each paper's place


def best_score(sentences: Sequence[Passage]) -> float:
    return max((one.score for one in sentences), default=0.0)


def roles(models: Models, question: Question) -> set[str]:
    """The models that a typed question needs."""
    has_reader = question.type in models.given or question.type not in ("yesno", "papers")
    return {"relevance", *[question.type] * has_reader, *["factoid"] * question.gets_short_answers}


def with_answers(
    models: Models, question: Question, query: Query, result: Result, judged: Relevant, least: float
) -> Result:
    """The result with the answers of the sentences that score at least `least`."""
    kept = {place: [one for one in paper if one.score >= least] for place, paper in judged.items()}
    relevant = dict(sorted((pair for pair in kept.items() if pair[1]), key=lambda pair: -best_score(pair[1])))
    if not relevant:
        return result
    if question.type == "yesno":
        papers = list(relevant.values())
        if "yesno" in models.given:
            papers = [with_stances(models["yesno"], question.text, paper) for paper in papers]
        votes = tally(papers, count_retracted=result.paper is not None)
        return replace(result, verdict=votes.verdict, answers=votes.answers, related=votes.related)
    if question.type == "papers":
        found = [as_paper(paper) for paper in relevant.values()]
        return replace(result, answers=sorted(found, key=lambda answer: answer.papers[0].retracted))
    answers = _pool(models, question, query, relevant)
    # One paper's row has no room for short answers.
    wants_short = answers and question.gets_short_answers and not result.paper
    short = _pool(models, replace(question, type="factoid"), query, relevant) if wants_short else []
    return replace(result, answers=answers, short_answers=short)


def _pool(models: Models, question: Question, query: Query, relevant: Relevant) -> list[Answer]:
    """Retracted papers are read apart, so that they cannot sway the others' answers."""
    readings: list[list[Answer]] = []
    for retracted in (False, True):
        places = [place for place in relevant if query.papers[place].retracted == retracted]
        group = [sentence for place in places for sentence in relevant[place]]
        readings += read(models, question, [query.worded_for(places[0])], [group]) if places else [[]]
    return add_retracted(*readings)


def read(
    models: Models, question: Question, wordings: Sequence[str], groups: list[list[Passage]]
) -> Iterator[list[Answer]]:
    """Each group's answers, from the reader for the question's type."""
    pipe = models[question.type]
    if question.type == "cloze":
        return read_cloze_groups(pipe, question, groups)
    if question.type == "summary":
        return read_summaries(pipe, wordings, groups)
    return read_spans(pipe, question.type, wordings, groups)
