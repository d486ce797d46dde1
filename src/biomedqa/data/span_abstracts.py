"""Span examples from whole abstracts, which teach a reader to pass over everything in a paper that is no answer."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..modeling.sentences import sentence_spans
from .bioasq import BioASQQuestion, Snippet
from .span_examples import SpanExample, locate_answers


def abstracts_by_question(rows: Iterable[Mapping], held_out: Iterable[BioASQQuestion]) -> dict[str, list[str]]:
    """The `text` of each row, under the ids of its `questions`. One that a held-out question cites is left out."""
    held_out_ids = {question.id for question in held_out}
    cited = defaultdict(list)
    for row in rows:
        if held_out_ids.isdisjoint(row["questions"]):
            for question in row["questions"]:
                cited[question].append(row["text"])
    return dict(cited)


def locate_in_abstracts(
    questions: Sequence[BioASQQuestion], cited: Mapping[str, Sequence[str]], normalise: bool
) -> list[list[SpanExample]]:
    """For each question whose answer is in an abstract that it cites, an example for each of its abstracts."""
    whole = [replace(question, snippets=tuple(map(Snippet, cited.get(question.id, ())))) for question in questions]
    return locate_answers(whole, normalise)[0]


def empty_sentences(located: Sequence[Sequence[SpanExample]], count: int, rng: random.Random) -> list[SpanExample]:
    """For each question, `count` sentences of its own abstracts that hold no answer: aims, methods and statistics."""
    drawn = []
    for examples in located:
        empty = [
            SpanExample(example.question, example.passage[start:end])
            for example in examples
            for start, end in sentence_spans(example.passage)
            if not any(first < end and start < last for mentions in example.answers for first, last in mentions)
        ]
        drawn += rng.sample(empty, min(count, len(empty)))
    return drawn


def sentences_of(texts: Iterable[str]) -> list[str]:
    return [text[start:end] for text in texts for start, end in sentence_spans(text)]
