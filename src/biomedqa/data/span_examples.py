"""Turn factoid and list questions into passages with located answers, and count what happened to each."""

import heapq
import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from biomedqa.data.answers import find, find_normalised, find_synonyms
from biomedqa.data.bioasq import BioASQQuestion, Snippet

from ..modeling.text import Span, words


@dataclass(frozen=True)
class SpanExample:
    """A passage and the mentions of each answer that it holds. No mentions means "no answer here"."""

    question: str
    passage: str
    answers: tuple[tuple[Span, ...], ...] = ()


@dataclass
class LocationReport:
    questions: int = 0
    used: int = 0
    no_gold: int = 0
    no_passages: int = 0
    answer_absent: int = 0
    as_written: int = 0
    normalised: int = 0
    moved: int = 0
    without_answer: int = 0

    def __str__(self) -> str:
        return (
            f"Questions: {self.used} of {self.questions} used; dropped {self.answer_absent} whose answer is in none "
            f"of their passages, {self.no_passages} with no passages and {self.no_gold} with no gold answer.\n"
            f"Passages: {self.as_written} hold an answer as written, {self.normalised} only after normalisation, "
            f"{self.without_answer} hold none; {self.moved} wrong offsets were repaired."
        )


def locate_answers(
    questions: Sequence[BioASQQuestion], normalise: bool = True
) -> tuple[list[list[SpanExample]], LocationReport]:
    """One list of examples for each usable question."""
    report = LocationReport(questions=len(questions))
    located = []
    for question in questions:
        if not question.snippets:
            report.no_passages += 1
        elif not isinstance(question.exact_answer, list):
            report.no_gold += 1
        else:
            snippets = {snippet.text: snippet for snippet in question.snippets}.values()
            examples = [_locate(question, question.exact_answer, snippet, normalise, report) for snippet in snippets]
            # An empty gold answer is SQuAD 2.0's unanswerable question, which is a label too.
            if any(example.answers for example in examples) or not question.exact_answer:
                located.append(examples)
            else:
                report.answer_absent += 1
    report.used = len(located)
    return located, report


def _locate(
    question: BioASQQuestion, gold: list[list[str]], snippet: Snippet, normalise: bool, report: LocationReport
) -> SpanExample:
    passage = snippet.text
    entries = [[synonym for entry in gold for synonym in entry]] if question.type == "factoid" else gold
    answers, as_written = [], False
    for synonyms in entries:
        marks = [mark for mark in snippet.marked if mark[0] in synonyms]
        spans = _marked(marks, passage, report) if marks else find_synonyms(synonyms, passage)
        as_written |= bool(spans)
        if not spans and normalise:
            spans = find_normalised(synonyms, question.body, passage)
        if spans:
            answers.append(tuple(spans))
    report.as_written += as_written
    report.normalised += bool(answers) and not as_written
    report.without_answer += not answers
    return SpanExample(question.body, passage, tuple(answers))


def _marked(marks: list[tuple[str, int]], passage: str, report: LocationReport) -> list[Span]:
    """The stated offsets where they hold the answer's text, or else its nearest mention."""
    spans = set()
    for text, start in marks:
        if text.strip() and start >= 0 and passage.startswith(text, start):
            spans.add((start + len(text) - len(text.lstrip()), start + len(text.rstrip())))
        elif mentions := find(text, passage):
            spans.add(min(mentions, key=lambda span: abs(span[0] - start)))
            report.moved += 1
    return sorted(spans)


def sample_passages(
    located: Sequence[Sequence[SpanExample]], positives: int | None, negatives: int, rng: random.Random
) -> list[SpanExample]:
    """Cap each question's passages with and without an answer, so that a few well-covered questions don't dominate."""
    sampled = []
    for examples in located:
        shuffled = rng.sample(examples, len(examples))
        with_answer = [example for example in shuffled if example.answers]
        sampled += with_answer[:positives]
        sampled += [example for example in shuffled if not example.answers][: negatives if with_answer else None]
    return sampled


def near_misses(
    located: Sequence[Sequence[SpanExample]], rate: float, rng: random.Random, passages: Sequence[str] = ()
) -> list[SpanExample]:
    """Pair each question with passages that share its rare words but hold none of its answers.

    These teach a reader to say "no answer here" about passages that a search finds on a nearby topic. `rate` is the
    mean number for a question. They are drawn from `passages`, or else from those of the other questions.
    """
    if not rate:
        return []
    passages = passages or list(dict.fromkeys(example.passage for examples in located for example in examples))
    holders: dict[str, list[int]] = defaultdict(list)
    lengths = [math.sqrt(len(passage)) for passage in passages]
    for index, passage in enumerate(passages):
        for word in _words(passage):
            holders[word].append(index)
    misses = []
    for examples in located:
        if not (count := int(rate + rng.random())):
            continue
        question, own = examples[0].question, {example.passage for example in examples}
        answers = {e.passage[start:end] for e in examples for spans in e.answers for start, end in spans}
        scores: dict[int, float] = defaultdict(float)
        for word in _words(question):
            if len(holders[word]) <= 1000:  # common words say little and would make this quadratic
                for index in holders[word]:
                    scores[index] += math.log(1 + len(passages) / len(holders[word])) ** 2 / lengths[index]
        nearest = heapq.nlargest(len(own) + 5 * count, scores, key=scores.__getitem__)
        others = [passages[i] for i in nearest if passages[i] not in own and not find_synonyms(answers, passages[i])]
        misses += [
            SpanExample(question, passage) for passage in rng.sample(others[: 4 * count], min(count, len(others)))
        ]
    return misses


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(words(text)))
