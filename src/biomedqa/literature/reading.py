"""Passages to answers with quotations, through each question type's pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

from ..modeling.text import spelling_key
from ..pipelines.pipeline_base import ReaderPipeline
from .passages import Passage
from .results import Answer, Evidence, Paper

RANKS = 5
_MOST_ITEMS = 10_000  # in effect, all of a list
# Under these shares of the best score, a factoid's runner-up and a further quotation are noise.
_RUNNER_UP_SHARE = 0.01
_QUOTATION_SHARE = 0.05
_STANCES = {"yes": "for", "no": "against", "maybe": "none"}


class _Found(TypedDict):
    """A piece of evidence, as pipelines give it."""

    passage: int
    start: int
    end: int
    score: float


def best_per_paper(quotes: Iterable[Evidence]) -> list[Evidence]:
    best: dict[Paper, Evidence] = {}
    for evidence in sorted(quotes, key=lambda evidence: -evidence.score):
        best.setdefault(evidence.paper, evidence)
    return list(best.values())


def leading(answers: list[Answer]) -> list[Answer]:
    return [answer for answer in answers[:RANKS] if answer.score >= _RUNNER_UP_SHARE * answers[0].score]


def _quotes(evidence: Sequence[_Found], group: Sequence[Passage]) -> list[Evidence]:
    """A quotation's score is the reader's, discounted by the passage's relevance."""
    sources = [group[one["passage"]] for one in evidence]
    return [
        source.quote(one["start"], one["end"], one["score"] * source.score)
        for source, one in zip(sources, evidence, strict=True)
    ]


def read_spans(
    pipe: ReaderPipeline, kind: str, questions: Sequence[str], groups: Sequence[Sequence[Passage]]
) -> Iterator[list[Answer]]:
    """Each group's factoid or list answers, from one batched call."""
    items = []
    for question, group in zip(questions, groups, strict=True):
        best = max(one.score for one in group)
        weights = [one.score / best for one in group]
        items.append({"question": question, "context": [one.text for one in group], "weights": weights})
    for output, group in zip(pipe(items, top_k=RANKS if kind == "factoid" else _MOST_ITEMS), groups, strict=True):
        answers = []
        for found in output["answers"]:
            # The first quotation is worded as the answer is, so it always stays.
            first, *rest = _quotes(found["evidence"], group)
            others = [one for one in rest if one.paper != first.paper and one.score >= _QUOTATION_SHARE * first.score]
            answers.append(Answer(found["answer"], found["score"], best_per_paper([first, *others])))
        yield leading(answers) if kind == "factoid" else answers


def read_summaries(
    pipe: ReaderPipeline, questions: Sequence[str], groups: Sequence[Sequence[Passage]]
) -> Iterator[list[Answer]]:
    pairs = zip(questions, groups, strict=True)
    outputs = pipe([{"question": question, "context": [one.text for one in group]} for question, group in pairs])
    for output, group in zip(outputs, groups, strict=True):
        quotes = _quotes(output["evidence"], group)
        text = " ".join(evidence.parts[1] for evidence in quotes)
        yield [Answer(text, max(evidence.score for evidence in quotes), quotes)] if quotes else []


def with_stances(pipe: ReaderPipeline, question: str, group: Sequence[Passage]) -> list[Passage]:
    """The sentences, with a yes/no model's view of each in place of the evidence model's."""
    outputs = pipe([{"question": question, "context": one.text} for one in group])
    return [
        replace(one, stance=_STANCES[output["answer"]], stance_score=output["score"])
        for one, output in zip(group, outputs, strict=True)
    ]


def as_paper(group: Sequence[Passage]) -> Answer:
    """The answer to "Which papers ...?": a paper, with its sentence. A finding goes before an aim that is as close."""
    best = max(group, key=lambda one: one.score * (1 + one.finding))
    return Answer(best.paper.title.strip() or best.paper.id, best.score, [best.quote_all(best.score)])


def add_retracted(sound: list[Answer], retracted: list[Answer]) -> list[Answer]:
    """Retracted papers are shown, but raise no score: they join an answer's quotations, or come last."""
    further = {spelling_key(answer.answer): answer for answer in retracted}
    joined = []
    for answer in sound:
        same = further.pop(spelling_key(answer.answer), None)
        joined.append(replace(answer, evidence=answer.evidence + same.evidence) if same else answer)
    return joined + list(further.values())
