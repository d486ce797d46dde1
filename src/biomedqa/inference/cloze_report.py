"""What a report shows of one cloze reader: its calibration, breakdowns and worst errors."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..metrics.calibration import reliability
from ..modeling.cloze_questions import ClozeQuestion
from ..modeling.text import Span
from .cloze_evaluation import Gold, Marked
from .report import as_picture

_WORST = 15
_LENGTHS = (
    (150, "Under 150 words"),
    (250, "150 to 249 words"),
    (350, "250 to 349 words"),
    (np.inf, "350 words or more"),
)


def report_section(gold: Sequence[Gold], marked: Marked) -> dict[str, object]:
    return {
        "name": Path(marked.name).name,
        "plots": _plots(marked.scores, marked.correct) if marked.scores else {},
        "breakdowns": {
            "Answer's entity type": _breakdown(gold, marked, _entity_type),
            "Context length": _breakdown(gold, marked, _length),
        },
        "errors": _worst_errors(gold, marked),
    }


def _plots(scores: Sequence[float], correct: Sequence[bool]) -> dict[str, str]:
    said, right, _ = zip(*reliability(scores, correct), strict=True)
    answered = np.arange(1, len(scores) + 1)
    kept_right = np.asarray(correct)[np.argsort(scores)[::-1]].cumsum() / answered
    return {
        "Reliability": _plot(said, right, "Score of the top answer", diagonal=True),
        "Accuracy against coverage": _plot(answered / len(scores), kept_right, "Share answered, surest first"),
    }


def _plot(x: ArrayLike, y: ArrayLike, label: str, diagonal: bool = False) -> str:
    figure = Figure(figsize=(4, 3.4), layout="constrained")
    axes = figure.subplots()
    if diagonal:
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    axes.plot(x, y, marker="o" if diagonal else "")
    axes.set(xlabel=label, ylabel="Accuracy", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    return as_picture(figure)


def _entity_type(question: ClozeQuestion, index: int | None) -> tuple[int, str]:
    return (0, kind) if index is not None and (kind := question.candidates[index].type) else (1, "Not given")


def _length(question: ClozeQuestion, index: int | None) -> tuple[float, str]:
    return next(band for band in _LENGTHS if len(question.context.split()) < band[0])


def _breakdown(
    gold: Sequence[Gold], marked: Marked, group: Callable[..., tuple[float, str]]
) -> list[tuple[str, int, float]]:
    groups = defaultdict(list)
    for one, correct in zip(gold, marked.correct, strict=True):
        groups[group(one.question, one.index) if one.question else (np.inf, "Unreadable")].append(correct)
    return [(name, len(marks), sum(marks) / len(marks)) for (_, name), marks in sorted(groups.items())]


def _worst_errors(gold: Sequence[Gold], marked: Marked) -> list[dict[str, Any]]:
    """The wrong answers with the highest scores."""
    scores = marked.scores or [0.0] * len(gold)
    errors = []
    for number in sorted(range(len(gold)), key=lambda number: -scores[number]):
        question, index, record = gold[number].question, gold[number].index, marked.records[number]
        if marked.correct[number] or question is None or index is None:
            continue
        shown = {one.label: one.names[0] if one.names else one.label for one in question.candidates}
        context_marks = [
            (
                span,
                "gold" if one is question.candidates[index] else "said" if span[0] == record.get("start") else "",
                one.label,
            )
            for one in question.candidates
            for span in one.spans
        ]
        question_marks = [(span, "", one.label) for one in question.candidates for span in one.question_spans]
        names = shown if question.has_identifiers else {}
        errors.append(
            {
                "number": number,
                "question": _pieces(question.question, question_marks, names),
                "said": shown.get(str(record.get("answer")), record.get("answer") or "no answer"),
                "score": scores[number],
                "gold": shown[question.candidates[index].label],
                "context": _pieces(question.context, context_marks, names),
            }
        )
        if len(errors) == _WORST:
            break
    return errors


def _pieces(text: str, marks: list[tuple[Span, str, str]], names: dict[str, str]) -> list[tuple[str, str]]:
    """The text as (piece, style), with identifiers written as names."""
    pieces, read = [], 0
    for (start, end), style, label in sorted(marks):
        pieces += [(text[read:start], ""), (names.get(label, text[start:end]), style)]
        read = end
    return [*pieces, (text[read:], "")]
