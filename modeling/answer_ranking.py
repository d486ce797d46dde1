"""Scores for a question's pooled answers: the reader's own, or a linear re-ranker's over features of their wording."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .answer_pooling import Mention, PooledAnswer, SpanAnswer, Synonyms, pool
from .text import STOP_WORDS, find_whole, spelling_key, stems

FEATURES = (
    "bias",
    "total_mass",
    "form_mass",
    "answer_mass",
    "best_passage",
    "behind_best",
    "mentions",
    "long_form",
    "short_form",
    "brackets",
    "words",
    "coordinated",
    "clause",
    "asked_share",
    "asked_whole",
    "asked_head",
    "clean_left",
    "clean_right",
    "cut_compound",
    "same_left",
    "same_right",
    "enumerated",
)
_NEXT = re.compile(r"\s*(\w+|\S|)")
_PREVIOUS = re.compile(r"(\w+|\S|)\s*$")
_LIST_MARKS = frozenset({",", ";", "and", "or"})
_FLOOR = 1e-4  # smaller probabilities are mostly rounding
_SAMPLE = 30  # the neighbours of this many mentions are enough


@dataclass(frozen=True)
class Forms:
    """One question's candidates. `owners` [forms] indexes its answers, and `features` is [forms, FEATURES]."""

    texts: list[str]
    owners: np.ndarray
    features: np.ndarray


def describe(question: str, passages: Sequence[str], answers: Sequence[PooledAnswer], synonyms: Synonyms) -> Forms:
    text = "\n".join(" ".join(passage.split()) for passage in passages).lower()
    asked = set(stems(question))
    best = max((answer.mass for answer in answers), default=0.0)
    # This counts probability and not passages, so that irrelevant passages don't lower an answer's score.
    total = math.log1p(sum(answer.mass for answer in answers))
    texts, owners, rows = [], [], []
    for index, answer in enumerate(answers):
        shared = {
            "bias": 1.0,
            "total_mass": total,
            "answer_mass": _log(answer.mass),
            "best_passage": max(answer.by_passage().values()),
            "behind_best": (answer.mass + _FLOOR) / (best + _FLOOR),
            "asked_whole": any(set(stems(form)) <= asked for form in answer.forms),
        }
        for form, mass in _without_case(answer.forms).items():
            plain = " ".join(form.split())
            row = shared | {"form_mass": _log(mass)} | _wording(plain, asked, synonyms) | _neighbours(plain, text)
            texts.append(form)
            owners.append(index)
            rows.append([row[name] for name in FEATURES])
    return Forms(texts, np.array(owners, dtype=np.int64), np.array(rows, dtype=np.float64).reshape(-1, len(FEATURES)))


def _log(mass: float) -> float:
    return math.log(mass + _FLOOR)


def _without_case(forms: dict[str, float]) -> dict[str, float]:
    """Forms that differ only in letter case or spacing, joined under the likeliest of them."""
    spellings: dict[str, str] = {}
    masses: dict[str, float] = defaultdict(float)
    for form in sorted(forms, key=lambda form: -forms[form]):
        masses[spellings.setdefault(" ".join(form.lower().split()), form)] += forms[form]
    return masses


def _wording(form: str, asked: set[str], synonyms: Synonyms) -> dict[str, float]:
    words, own, key = form.lower().split(), stems(form) or [""], spelling_key(form)
    return {
        "long_form": key in synonyms.long_forms,
        "short_form": key in synonyms.meanings,
        "brackets": " (" in form,
        "words": math.log(len(words)),
        "coordinated": ", " in form or "; " in form or "and" in words or "or" in words,
        "clause": not STOP_WORDS.isdisjoint(set(words) - {"and", "or", "of"}),
        "asked_share": sum(stem in asked for stem in own) / len(own),
        "asked_head": len(own) > 1 and own[-1] in asked,
    }


def _neighbours(form: str, text: str) -> dict[str, float]:
    """Whether the form is a whole phrase wherever the passages use it, or a piece of a longer one."""
    before, after, glued = [], [], 0
    for start, end in find_whole(form, text)[:_SAMPLE]:
        before.append(_PREVIOUS.search(text, max(0, start - 30), start).group(1))  # type: ignore[union-attr]
        after.append(_NEXT.match(text, end).group(1))  # type: ignore[union-attr]
        glued += text[start - 1 : start] == "-" or text[end : end + 1] == "-"
    count = max(1, len(before))
    row = {
        "mentions": math.log(count),
        "cut_compound": glued / count,
        "enumerated": sum(a in _LIST_MARKS or b in _LIST_MARKS for a, b in zip(before, after, strict=True)) / count,
    }
    for side, neighbours in (("left", before), ("right", after)):
        content = [word for word in neighbours if word.isalnum() and word not in STOP_WORDS]
        row[f"clean_{side}"] = 1 - len(content) / count
        row[f"same_{side}"] = (max(map(content.count, content), default=1) - 1) / count
    return row


class Ranked(NamedTuple):
    score: float
    text: str
    answer: PooledAnswer


@dataclass(frozen=True)
class Candidates:
    """A question's distinct answers, by falling pooled probability."""

    question: str
    passages: Sequence[str]
    answers: list[PooledAnswer]
    synonyms: Synonyms

    @classmethod
    def from_mentions(
        cls, question: str, passages: Sequence[str], weights: Sequence[float], mentions: list[Mention], limit: int
    ) -> "Candidates":
        synonyms = Synonyms(passages)
        answers = sorted(pool(mentions, passages, synonyms, weights), key=lambda answer: -answer.mass)
        return cls(question, passages, answers[:limit], synonyms)

    @cached_property
    def forms(self) -> Forms:
        return describe(self.question, self.passages, self.answers, self.synonyms)

    def rank(self, weights: Mapping[str, float] | None, exclusive: bool) -> list[Ranked]:
        """Best first. `exclusive` answers are rivals, whose scores sum to at most 1; others are each judged alone."""
        if weights:
            odds, texts = self._odds(weights)
            scores = odds / (1 + (odds.sum() if exclusive else odds))
        else:
            texts = [answer.text for answer in self.answers]
            masses = np.array([answer.mass for answer in self.answers])
            best = np.array([max(answer.by_passage().values()) for answer in self.answers])
            scores = masses / max(1.0, masses.sum()) if exclusive else np.minimum(best, masses)
        return sorted(map(Ranked, scores.tolist(), texts, self.answers), key=lambda ranked: -ranked.score)

    def results(self, ranking: Sequence[Ranked]) -> list[SpanAnswer]:
        return [answer.as_result(text, score, self.passages) for score, text, answer in ranking]

    def _odds(self, weights: Mapping[str, float]) -> tuple[np.ndarray, list[str]]:
        """Each answer's odds, summed over its forms, and its best form."""
        if unknown := set(weights) - set(FEATURES):
            raise ValueError(f"The re-ranker has unknown features ({', '.join(sorted(unknown))}). Upgrade biomedqa.")
        forms = self.forms
        logits = forms.features @ np.array([weights.get(name, 0.0) for name in FEATURES])
        best = {forms.owners[index]: forms.texts[index] for index in np.argsort(logits, kind="stable")}
        odds = np.bincount(forms.owners, np.exp(np.minimum(logits, 30.0)), len(self.answers))
        return odds, [best[index] for index in range(len(self.answers))]
