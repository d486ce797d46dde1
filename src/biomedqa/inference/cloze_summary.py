"""Marked cloze answers as flat figures and as tables."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, compress

from ..metrics.calibration import calibration_error
from ..metrics.cloze import accuracy, accuracy_interval, agreement, mcnemar, union
from ..metrics.cloze_baselines import BASELINES
from .cloze_evaluation import Gold, Marked
from .comparison import numbered
from .text_table import text_table

_COLUMNS = {
    "accuracy": "Accuracy",
    "accuracy_low": "95% from",
    "accuracy_high": "to",
    "calibration_error": "Calibration error",
    "accuracy_most_frequent": "Answer most frequent",
    "accuracy_within_union": "Within union",
}


def model_figures(gold: Sequence[Gold], marked: Marked, answerable: Sequence[bool] = ()) -> dict[str, float]:
    low, high = accuracy_interval(marked.correct, [one.abstract for one in gold])
    figures = {"accuracy": accuracy(marked.correct), "accuracy_low": low, "accuracy_high": high}
    if scores := marked.scores:
        figures["calibration_error"] = calibration_error(scores, marked.correct)
    subsets = {"accuracy_most_frequent": [one.is_most_frequent for one in gold], "accuracy_within_union": answerable}
    return figures | {key: accuracy(list(compress(marked.correct, kept))) for key, kept in subsets.items() if any(kept)}


def _baselines(gold: Sequence[Gold]) -> dict[str, float]:
    credit: Counter[str] = Counter()
    for one in gold:
        credit.update(one.baselines())
    return {name: credit[name] / len(gold) for name in BASELINES}


def _answerable(models: Sequence[Marked]) -> list[bool]:
    """As in Lu et al.'s Table 3: the questions that one of the first two models gets right."""
    return union(models[0].correct, models[1].correct) if len(models) > 1 else []


def flat_figures(gold: Sequence[Gold], models: Sequence[Marked]) -> dict[str, float]:
    """The first model's figures have plain keys; the second's end in `_2`, and so on."""
    figures: dict[str, float] = {}
    answerable = _answerable(models)
    for number, marked in enumerate(models, 1):
        figures |= numbered(model_figures(gold, marked, answerable), number)
    if answerable:
        figures["union_accuracy"] = accuracy(answerable)
    for (i, first), (j, second) in combinations(enumerate(models, 1), 2):
        figures |= {
            f"{key}_{i}_{j}": count / len(gold) for key, count in agreement(first.correct, second.correct).items()
        }
        figures[f"mcnemar_p_{i}_{j}"] = mcnemar(first.correct, second.correct)
    return figures | {f"baseline_{name}": value for name, value in _baselines(gold).items()}


def summary(gold: Sequence[Gold], models: Sequence[Marked]) -> str:
    answerable = _answerable(models)
    figures = [model_figures(gold, marked, answerable) for marked in models]
    keys = [key for key in _COLUMNS if any(key in one for one in figures)]
    rows = [["Model", *(_COLUMNS[key] for key in keys)]]
    for number, (marked, own) in enumerate(zip(models, figures, strict=True), 1):
        name = f"{number}. {marked.name}" + (f" (reads {marked.entity_mode})" if marked.entity_mode else "")
        rows.append([name, *(f"{100 * own[key]:.1f}" if key in own else "" for key in keys)])
    if answerable:
        rows.append(["Union of 1 and 2", f"{100 * accuracy(answerable):.1f}", *[""] * (len(keys) - 1)])
    tables = [rows]
    if answerable:
        tables.append([["Right", "Both", "First only", "Second only", "Neither", "McNemar p"]])
        for (i, first), (j, second) in combinations(enumerate(models, 1), 2):
            counts = map(str, agreement(first.correct, second.correct).values())
            tables[-1].append([f"{i} and {j}", *counts, f"{mcnemar(first.correct, second.correct):.2g}"])
    tables.append(
        [
            ["Baseline", "Accuracy"],
            *([BASELINES[name], f"{100 * value:.1f}"] for name, value in _baselines(gold).items()),
        ]
    )
    heading = f"{len(gold):,} questions on {len({one.abstract for one in gold}):,} abstracts; figures in percent."
    return "\n\n".join([heading, *map(text_table, tables)])
