"""Cloze questions over passages, with the user's candidates or the export's annotated entities."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from ..data.documents import Document
from ..language_models.chat import UnusableReply
from ..modeling.cloze_mentions import MentionFinder
from ..modeling.cloze_questions import MAX_CANDIDATES, read_cloze
from ..pipelines.pipeline_base import ReaderPipeline
from ..search.sentences import sentences
from .passages import Passage
from .questions import Question
from .reading import best_per_paper, leading
from .results import Answer


def has_candidate(question: Question, paper: Document) -> bool:
    if not question.candidates:
        return bool(paper.mentions)
    # Finding whole mentions is slow over thousands of papers, so a plain search for one word goes first.
    text = paper.text.casefold()
    likely = [name for name in question.candidates if max(re.findall(r"[a-z0-9]*", name.casefold()), key=len) in text]
    return bool(likely and _named(paper.text, {name: [name] for name in likely}))


def _named(text: str, names: dict[str, list[str]]) -> set[str]:
    return {label for label, spans in MentionFinder(text).claim(names).items() if spans}


def _entities(question: Question, group: list[Passage]) -> list[dict[str, Any]]:
    """The entities annotated in the passages, each under all of its names, but for those that the question names."""
    names: dict[str, list[str]] = {}
    types = {}
    for passage in group:
        for mention in passage.paper.mentions:
            if passage.start <= mention.start and mention.end <= passage.end and mention.text.strip():
                key = mention.identifier or mention.text.casefold()
                names[key], types[key] = list(dict.fromkeys([*names.get(key, []), mention.text])), mention.type
    asked = _named(question.as_query, names)
    entities = [
        {"text": own[0], "synonyms": own[1:], "type": types[key]} for key, own in names.items() if key not in asked
    ]
    return entities[:MAX_CANDIDATES]


def _with_lead_ins(group: list[Passage]) -> list[Passage]:
    """Each passage after the sentence before it, which often names what the passage calls "it"."""
    given = {(one.paper.id, one.start): one for one in group}
    ordered = {}
    for key, passage in given.items():
        for before in [one for one in sentences(passage.paper) if one.end <= passage.start][-1:]:
            place = passage.paper.id, before.start
            ordered[place] = given.get(place, Passage(passage.paper, before.start, before.end, passage.score / 2))
        ordered[key] = passage
    return list(ordered.values())


def _answers(output: dict[str, Any], item: dict[str, Any], group: list[Passage]) -> list[Answer]:
    starts = [0, *accumulate(len(one.text) + 1 for one in group)]
    mentions = {candidate.label: candidate.spans for candidate in read_cloze(item).candidates}
    answers = []
    for ranked in output["ranking"]:
        quotes = []
        chosen = [] if ranked["start"] is None else [(ranked["start"], ranked["end"])]
        for start, end in chosen + mentions.get(ranked["answer"], []):
            at = bisect_right(starts, start) - 1
            if end < starts[at + 1]:
                quotes.append(group[at].quote(start - starts[at], end - starts[at], ranked["score"] * group[at].score))
        if quotes:
            answers.append(Answer(ranked["answer"], max(one.score for one in quotes), best_per_paper(quotes)))
    return leading(sorted(answers, key=lambda answer: -answer.score))


def read_cloze_groups(pipe: ReaderPipeline, question: Question, groups: list[list[Passage]]) -> Iterator[list[Answer]]:
    """Each group's passages are read as one context, so that candidates from different papers compete."""
    groups = list(map(_with_lead_ins, groups))
    items: list[dict[str, Any] | None] = []
    for group in groups:
        context = " ".join(one.text for one in group)
        candidates: list[Any] = list(question.candidates) or _entities(question, group)
        names = {name: [name] for name in question.candidates}
        readable = _named(context, names) if names else candidates
        items.append({"question": question.text, "context": context, "candidates": candidates} if readable else None)
    outputs = iter(pipe.stream([item for item in items if item], keep_going=True))
    for item, group in zip(items, groups, strict=True):
        output = next(outputs) if item else None
        # An annotation that is only part of a word, as in "antiTNF", leaves the reader with no candidate.
        if isinstance(output, ValueError) and question.candidates and not isinstance(output, UnusableReply):
            raise output
        yield _answers(output, item, group) if item and isinstance(output, dict) else []
