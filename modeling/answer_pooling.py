"""Pool the mentions that a reader found across passages into distinct answers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from .abbreviations import definitions
from .fields import Evidence
from .text import spelling_key

_WITH_BRACKETS = re.compile(r"(.+?)\s+\(([^()]+)\)", re.DOTALL)


class SpanAnswer(TypedDict):
    answer: str
    score: float
    synonyms: list[str]
    evidence: list[Evidence]


class Mention(NamedTuple):
    """A span of one passage, and its probability there."""

    passage: int
    start: int
    end: int
    score: float


@dataclass
class PooledAnswer:
    """An answer's mentions, and the probability gathered by each way of writing it."""

    mentions: list[Mention] = field(default_factory=list)
    forms: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def text(self) -> str:
        return max(self.forms, key=self.forms.__getitem__)

    @property
    def mass(self) -> float:
        """The answer's probabilities, summed over all passages by their weights."""
        return sum(self.forms.values())

    def by_passage(self) -> dict[int, float]:
        """The probability that each passage gives to this answer."""
        scores: dict[int, float] = defaultdict(float)
        for mention in self.mentions:
            scores[mention.passage] = min(1.0, scores[mention.passage] + mention.score)
        return scores

    def as_result(self, text: str, score: float, passages: Sequence[str]) -> SpanAnswer:
        """The answer as pipelines give it. The first piece of evidence holds exactly the answer's text."""
        shares = self.by_passage()
        kept: dict[int, list[Mention]] = defaultdict(list)
        for mention in sorted(self.mentions, key=lambda m: (passages[m.passage][m.start : m.end] != text, -m.score)):
            if not any(overlap(mention, other) for other in kept[mention.passage]):
                kept[mention.passage].append(mention)
        evidence = sorted(
            (mention for mentions in kept.values() for mention in mentions),
            key=lambda m: (passages[m.passage][m.start : m.end] != text, -shares[m.passage], m.passage, -m.score),
        )
        return {
            "answer": text,
            "score": score,
            "synonyms": list(dict.fromkeys(passages[m.passage][m.start : m.end] for m in evidence))[1:],
            "evidence": [
                {"passage": m.passage, "start": m.start, "end": m.end, "score": shares[m.passage]} for m in evidence
            ],
        }


def overlap(one: Mention, other: Mention) -> bool:
    return one.passage == other.passage and one.start < other.end and other.start < one.end


class Synonyms:
    """Maps an answer to one key that it shares with its abbreviation, as the passages at hand define it."""

    def __init__(self, passages: Iterable[str]) -> None:
        meanings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for passage in passages:
            for long_form, short in definitions(passage):
                meanings[spelling_key(short)][spelling_key(long_form)] += 1
        self.meanings = dict(meanings)
        self.long_forms = {long_form for counts in meanings.values() for long_form in counts}

    def key(self, text: str) -> str:
        key = spelling_key(text)
        if bracketed := _WITH_BRACKETS.fullmatch(text):
            outside, inside = map(spelling_key, bracketed.groups())
            if outside in self.meanings.get(inside, ()):
                return outside
            if inside in self.meanings.get(outside, ()):
                return inside
        # An abbreviation with two meanings joins the more frequent one, and never joins the two to each other.
        if meanings := self.meanings.get(key):
            return max(sorted(meanings), key=meanings.__getitem__)
        return key


def pool(
    mentions: Iterable[Mention], passages: Sequence[str], synonyms: Synonyms, weights: Sequence[float]
) -> list[PooledAnswer]:
    """Group mentions that name the same thing, in order of first appearance. Each passage counts for its weight."""
    answers: dict[str, PooledAnswer] = defaultdict(PooledAnswer)
    keys: dict[str, str] = {}
    for mention in mentions:
        text = passages[mention.passage][mention.start : mention.end]
        if text not in keys:
            keys[text] = synonyms.key(text)
        answer = answers[keys[text]]
        answer.mentions.append(mention)
        answer.forms[text] += mention.score * weights[mention.passage]
    return list(answers.values())
