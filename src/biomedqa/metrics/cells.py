"""Cell F1: 2 x right / (cells filled + cells that have a gold span). A cell is right if it agrees with a gold span."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ..data.trial_labels import LabelledPaper
from ..modeling.extraction import Found, agrees

SURE = 0.9


class Marked(NamedTuple):
    field: str
    has_gold: bool
    score: float | None  # None for an empty cell
    right: bool


def mark(paper: LabelledPaper, row: Mapping[str, Found | None]) -> list[Marked]:
    """One for each field that is known for the paper and is in the row."""
    marks = []
    for name, spans in paper.fields.items():
        if name in row:
            cell = row[name]
            right = bool(cell and any(agrees(cell["answer"], paper.text[start:end]) for start, end in spans))
            marks.append(Marked(name, bool(spans), cell["score"] if cell else None, right))
    return marks


def cell_f1(marks: Iterable[Marked], threshold: float = 0.0) -> dict[str, float]:
    """For each field that has a gold span somewhere. A cell under the threshold counts as empty."""
    right, filled, gold = Counter[str](), Counter[str](), Counter[str]()
    for one in marks:
        is_filled = one.score is not None and one.score >= threshold
        right[one.field] += is_filled and one.right
        filled[one.field] += is_filled
        gold[one.field] += one.has_gold
    return {name: 2 * right[name] / (filled[name] + gold[name]) for name in gold if gold[name]}


def right_when_sure(marks: Sequence[Marked]) -> float:
    return fmean([one.right for one in marks if (one.score or 0) >= SURE] or [0])
