"""An evidence table's rows, and how a paper's result becomes a cell of its column's kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import TypeAdapter

from ..data.review.corrections import NO_TEXT, NOT_REPORTED, UNREAD, Review
from ..modeling.text import STOP_WORDS, stems
from .columns import Column
from .notes import NO_REPLY
from .results import STATED, Answer, Evidence, Paper, Result

_DOUBTFUL = 0.7  # a cell with less confidence is marked
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_NUMBER_WORDS = dict(zip(_SMALL + _TENS, [*range(20), *range(20, 100, 10)], strict=True))
_HAS_NUMBER = re.compile(rf"(?i)\d|\b(?:{'|'.join(_NUMBER_WORDS)}|hundred|thousand)\b")


@dataclass(frozen=True)
class Cell:
    status: Literal[
        "filled", "not reported", "no text to read", "no usable reply", ""
    ]  # "" in a column that only people fill
    answer: str = ""  # in a list, its items with a semicolon between them
    score: float | None = None
    evidence: list[Evidence] = field(default_factory=list)
    note: str = ""
    review: Review = ""  # what a person did, if anything

    @property
    def doubtful(self) -> bool:
        return not self.review and self.score is not None and self.score < _DOUBTFUL

    @property
    def text(self) -> str:
        return self.answer or self.status

    @property
    def quotation(self) -> str:
        return " | ".join(dict.fromkeys(quote.sentence for quote in self.evidence))


@dataclass(frozen=True)
class Row:
    """A paper, and its cells by their columns' names."""

    paper: Paper
    cells: dict[str, Cell]

    def __getitem__(self, column: str) -> Cell:
        return self.cells[column]

    def to_dict(self) -> dict[str, Any]:
        saved = _ROW.dump_python(
            self, mode="json", exclude={"cells": {"__all__": {"evidence": {"__all__": {"paper"}}}}}
        )
        for name, cell in saved["cells"].items():
            cell["doubtful"] = self.cells[name].doubtful
        return saved

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Row":
        paper = _PAPER.validate_python(saved["paper"])
        cells = {
            name: cell | {"evidence": [quote | {"paper": paper} for quote in cell["evidence"]]}
            for name, cell in saved["cells"].items()
        }
        return _ROW.validate_python({"paper": paper, "cells": cells})


_ROW, _PAPER = TypeAdapter(Row), TypeAdapter(Paper)


def in_digits(text: str) -> str:
    """A count written in words, or with marks between its thousands, as plain digits. Any other text stays."""
    if re.fullmatch(r"[1-9]\d{0,2}(?:[,\s]\d{3})+", text):
        return re.sub(r"\D", "", text)
    total = group = 0
    for word in re.split(r"[\s‐‑-]+(?:and )?", text.lower()):
        # "Two three" is no number: a word can only fill places that are still empty.
        if word in _NUMBER_WORDS and not group % (10 if _NUMBER_WORDS[word] < 10 and group % 100 > 19 else 100):
            group += _NUMBER_WORDS[word]
        elif word == "hundred":
            group = max(group, 1) * 100
        elif word == "thousand":
            total, group = max(group, 1) * 1000, 0
        else:
            return text
    return str(total + group)


def _choose(choices: Sequence[str], answer: Answer) -> Answer | None:
    """The choice whose words the answer holds, or failing that its sentence. "RCT / randomised" gives two wordings."""
    sentence = " ".join(quote.sentence for quote in answer.evidence)
    for text, trust in ((answer.answer, 1.0), (sentence, 0.5)):
        # "Non-randomised" is one word, and not a case of "randomised".
        said, matches = set(stems(re.sub(r"(?i)\b(non|not)[ -]", "non", text))), []
        for choice in choices:
            for wording in choice.split(" / "):
                wanted = set(stems(re.sub(r"(?i)\b(non|not)[ -]", "non", wording))) - STOP_WORDS
                matches += [(len(wanted), choice.partition(" / ")[0])] if wanted and wanted <= said else []
        if matches:
            longest = {choice for size, choice in matches if size == max(matches)[0]}
            return replace(answer, answer=min(longest), score=answer.score * trust / len(longest))
    return None


def as_cell(column: Column, result: Result) -> Cell:
    answers, note = result.answers, ""
    if column.kind == "number":
        answers = [replace(one, answer=in_digits(one.answer)) for one in answers if _HAS_NUMBER.search(one.answer)]
    if result.reason == NO_REPLY:
        return Cell(UNREAD, score=0.0, note=NO_REPLY)
    if not answers:
        is_bare = result.paper and (result.paper.read == "title" or result.paper.kind == "notice")
        return Cell(NO_TEXT if is_bare else NOT_REPORTED, note=result.reason)
    first = replace(answers[0], score=min(answers[0].score, result.confidence))
    if column.kind == "choice":
        chosen = _choose(column.choices, first)
        first, note = (chosen, "") if chosen else (replace(first, score=0.0), "It is none of the choices.")
    if result.type == "yesno":
        note = "The paper states this, and did not find it itself." * first.answer.endswith(STATED)
        first = replace(first, answer=first.answer.removesuffix(STATED), score=first.evidence[0].score)
    shown = [first, *answers[1:]] if result.type == "list" else [first]
    shown.sort(key=lambda answer: [quote.start for quote in answer.evidence[:1]])
    quotes = [quote for answer in shown for quote in answer.evidence[: None if result.type == "summary" else 1]]
    note = note or "From the record's publication type." * (not quotes)
    return Cell("filled", "; ".join(one.answer for one in shown), min(one.score for one in shown), quotes, note)
