"""A question's type, from a linear model over its words."""

import re
from collections.abc import Iterator

import numpy as np

from ..data.bioasq import QUESTION_TYPES
from ..modeling.cloze_questions import BLANK
from .fitted import table

TYPES = (*QUESTION_TYPES, "cloze")
_AUXILIARY = re.compile(r"is|are|was|were|do|does|did|can|could|has|have|should|will|would|may")
_OPENING = re.compile(rf"what|which|who|where|when|why|how|list|name|describe|{_AUXILIARY.pattern}")
_PHRASE_END = re.compile(
    r"(?:of|for|in|to|by|with|on|that|which|is|are|was|were|has|have|do|does|can|between|from|\w{2,}ed|\?)"
)
_FILLER = re.compile(r"(?:is|are|was|were|the|a|an)")


def _shape(word: str) -> str:
    if re.fullmatch(r"\d+|two|three|four|five|six|seven|eight|nine|ten", word.lower()):
        return "NUMBER"
    if re.fullmatch(r"\w+[^siu]s|\w*[A-Z]s|bacteria|loci|criteria", word):
        return "PLURAL"
    return "SYMBOL" if re.search(r"\d|\w[A-Z]", word) else "WORD"


def _after_what(written: list[str]) -> Iterator[str]:
    """Features that "what" and "which" share: is a noun asked for ("What drugs ..."), or a bare "What is ..."?"""
    at = next((at for at, word in enumerate(written) if word.lower() in ("what", "which")), len(written))
    rest = written[at + 1 : -1]
    words = [word.lower() for word in rest]
    if words and _AUXILIARY.fullmatch(words[0]):
        related = not {"of", "for", "in", "by", "with", "to", "s"}.isdisjoint(words)
        yield f"copula {words[0]} the {words[1:2] == ['the']} related {related}"
    elif words:
        yield from ("noun", f"noun {_shape(rest[0])}", f"noun plural {'PLURAL' in map(_shape, rest[:3])}")
        yield f"noun auxiliary {next(filter(_AUXILIARY.fullmatch, words), '')}"


def _features(question: str) -> Iterator[str]:
    written = re.findall(r"\w+(?:-\w+)*|[,?(]", question.rstrip("?. \t") + "?")
    words = [word.lower() for word in written]
    for size in (1, 2, 3):
        yield from (" ".join(words[at : at + size]) for at in range(len(words) - size + 1))
    yield from ("^" + " ".join(words[:size]) for size in (1, 2, 3))
    # What is asked for: the phrase after the question word, which may follow a lead-in ("In mice, which ...").
    clause = (at for at, word in enumerate(words) if _OPENING.fullmatch(word) and (at < 3 or words[at - 1] == ","))
    first = next(clause, next((at for at, word in enumerate(words) if word in ("what", "which")), 0))
    start = first + 1
    while start < len(words) - 1 and _FILLER.fullmatch(words[start]):
        start += 1
    end = next((at for at in range(start + 1, len(words)) if _PHRASE_END.fullmatch(words[at])), len(words))
    frame, phrase = " ".join(words[first:start]), range(start, end)
    after = words[end] if end < len(words) else ""
    yield from (f"frame {frame}", f"opening {words[first]}", f"length {min(len(words), 15) // 2}")
    yield f"frame {frame} then {after}"
    closed = "closed" if _AUXILIARY.fullmatch(words[first]) else words[first]
    yield f"{closed} with or {'or' in words and words[-3:-1] != ['or', 'no']}"
    yield f"{closed} then auxiliary {bool(_AUXILIARY.fullmatch(words[min(first + 1, len(words) - 1)]))}"
    yield from _after_what(written)
    if _AUXILIARY.fullmatch(words[0]):
        yield "opens closed"
    if re.match(r"(?:who|when|where|how (?:many|much|long|large|often|old|big)) ", " ".join(words[first:])):
        yield "pointed"
    # "What is imatinib targeting?" and "What is it used for?" ask for a thing; "What is imatinib?" does not.
    if dangling := re.search(r"(?:\b(?:of|for|to|in|by|from|with)|ing|ed) \?$", " ".join(words)):
        yield f"{closed} ends {'verb' if dangling[0].startswith(('ing', 'ed')) else 'preposition'}"
    yield from (f"asks {words[at]}" for at in phrase)
    if phrase:
        head, shapes = words[phrase[-1]], sorted({_shape(written[at]) for at in phrase})
        yield from (f"head {head}", f"stem {head.removesuffix('s')}", f"frame {frame} head {head}")
        yield from (f"head {_shape(written[phrase[-1]])}", f"frame {frame} first {_shape(written[start])}")
        yield from (f"{words[first]} asks {shape}" for shape in shapes)


def features(question: str) -> list[str]:
    return sorted(set(_features(question)))


def infer_type(question: str) -> str:
    """One of factoid, list, yesno, summary and cloze."""
    if BLANK.search(question):
        return "cloze"
    weights = table("question_types")
    scores = np.sum([weights[name] for name in ("", *features(question)) if name in weights], axis=0)
    return QUESTION_TYPES[int(scores.argmax())]
