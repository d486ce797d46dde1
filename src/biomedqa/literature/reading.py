"""Passages to answers with quotations, through each question type's pipeline."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..modeling.text import spelling_key
from .questions import Question
from .relevance import Relevant, sigmoid
from .results import Answer, Evidence, Paper

RANKS = 5
# Under these shares of the best score, a factoid's runner-up and a further quotation are noise.
_RUNNER_UP_SHARE = 0.01
_QUOTATION_SHARE = 0.05


def quote(source: Relevant, start: int, end: int, score: float) -> Evidence:
    """Evidence from offsets into a passage. Its score is the reader's, discounted by the passage's relevance."""
    start, end = source.passage.start + start, source.passage.start + end
    sentence = source.passage.around(start, end)
    return Evidence(
        Paper.of(sentence.paper), sentence.text, sentence.start, start, end, score * sigmoid(source.log_odds)
    )


def best_per_paper(quotes: Iterable[Evidence]) -> list[Evidence]:
    best: dict[Paper, Evidence] = {}
    for evidence in sorted(quotes, key=lambda evidence: -evidence.score):
        best.setdefault(evidence.paper, evidence)
    return list(best.values())


def _quotes(found: dict[str, Any], group: list[Relevant]) -> list[Evidence]:
    return [quote(group[one["passage"]], one["start"], one["end"], one["score"]) for one in found["evidence"]]


def _span_answers(output: dict[str, Any], group: list[Relevant]) -> list[Answer]:
    answers = []
    for found in output["answers"]:
        # The first quotation is worded as the answer is, so it always stays.
        first, *rest = _quotes(found, group)
        others = [one for one in rest if one.paper != first.paper and one.score >= _QUOTATION_SHARE * first.score]
        relevance = sigmoid(max(group[one["passage"]].log_odds for one in found["evidence"]))
        answers.append(Answer(found["answer"], found["score"] * relevance, best_per_paper([first, *others])))
    return sorted(answers, key=lambda answer: -answer.score)


def leading(answers: list[Answer]) -> list[Answer]:
    return [answer for answer in answers[:RANKS] if answer.score >= _RUNNER_UP_SHARE * answers[0].score]


def _sides(output: dict[str, Any], group: list[Relevant]) -> list[Answer]:
    """The verdict with the papers for it, then the other side. A paper takes the side of its strongest sentence."""
    votes = {evidence: one["answer"] for evidence, one in zip(_quotes(output, group), output["evidence"], strict=True)}
    strongest = best_per_paper(evidence for evidence, vote in votes.items() if vote != "neither")
    yes = output["score"] if output["answer"] == "yes" else 1 - output["score"]
    answers = [
        Answer(side, score, [evidence for evidence in strongest if votes[evidence] == side])
        for side, score in (("yes", yes), ("no", 1 - yes))
    ]
    return sorted(
        (answer for answer in answers if answer.evidence), key=lambda answer: answer.answer != output["answer"]
    )


def _summary(output: dict[str, Any], group: list[Relevant]) -> list[Answer]:
    quotes = _quotes(output, group)
    text = " ".join(evidence.parts[1] for evidence in quotes)
    return [Answer(text, max(evidence.score for evidence in quotes), quotes)] if quotes else []


_DECODERS: dict[str, Callable[[dict[str, Any], list[Relevant]], list[Answer]]] = {
    "factoid": lambda output, group: leading(_span_answers(output, group)),
    "list": _span_answers,
    "yesno": _sides,
    "summary": _summary,
}


def _weights(group: list[Relevant]) -> list[float]:
    chances = [sigmoid(one.log_odds) for one in group]
    return [chance / max(chances) for chance in chances]


def read_groups(pipe: Any, question: Question, groups: list[list[Relevant]]) -> Iterator[list[Answer]]:
    """Each group's answers, from one batched call."""
    items = [{"question": question.text, "context": [one.passage.text for one in group]} for group in groups]
    if question.type == "factoid":
        weighed = [item | {"weights": _weights(group)} for item, group in zip(items, groups, strict=True)]
        # Relevance reorders the reader's answers, so more are needed than are shown.
        outputs = pipe(weighed, top_k=4 * RANKS)
    else:
        outputs = pipe(items)
    return map(_DECODERS[question.type], outputs, groups)


def add_retracted(sound: list[Answer], retracted: list[Answer]) -> list[Answer]:
    """Retracted papers are shown, but raise no score: they join an answer's quotations, or come last."""
    further = {spelling_key(answer.answer): answer for answer in retracted}
    joined = []
    for answer in sound:
        same = further.pop(spelling_key(answer.answer), None)
        joined.append(replace(answer, evidence=answer.evidence + same.evidence) if same else answer)
    return joined + list(further.values())
