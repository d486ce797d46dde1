"""Models side by side on any task: intervals, paired tests, the questions on which they differ, and a plot."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ..metrics.comparison import interval, paired_p
from .text_table import text_table

_SHOWN = 10


@dataclass(frozen=True)
class Mark:
    """One model's answer to one question, and its figures between 0 and 1. The first figure is the main one."""

    question: str
    gold: str
    said: str
    figures: dict[str, float]
    # Each batch counts alike in a mean, as in BioASQ's own.
    batch: Hashable = ""


@dataclass(frozen=True)
class Comparison:
    """`marks` holds each model's, for the same questions in the same order."""

    names: Sequence[str]
    marks: Sequence[Sequence[Mark]]

    @cached_property
    def columns(self) -> dict[str, tuple[list[list[float]], list[float]]]:
        """For each figure: every model's values, and the questions' weights."""
        columns = {}
        for name in dict.fromkeys(name for mark in self.marks[0] for name in mark.figures):
            batches = [mark.batch for mark in self.marks[0] if name in mark.figures]
            sizes = Counter(batches)
            values = [[mark.figures[name] for mark in own if name in mark.figures] for own in self.marks]
            columns[name] = values, [1 / sizes[batch] for batch in batches]
        return columns

    @cached_property
    def means(self) -> dict[str, list[tuple[float, float, float]]]:
        """For each figure: every model's mean, and its interval."""
        return {
            name: [(float(np.average(own, weights=weights)), *interval(own, weights)) for own in values]
            for name, (values, weights) in self.columns.items()
        }

    def tests(self) -> Iterator[tuple[str, int, int, int, int, float]]:
        """For each figure and pair of models: their numbers, on how many questions each is better, and p."""
        for name, (values, weights) in self.columns.items():
            for (i, first), (j, second) in combinations(enumerate(values, 1), 2):
                gaps = np.subtract(first, second)
                yield name, i, j, int((gaps > 0).sum()), int((gaps < 0).sum()), paired_p(first, second, weights)

    def differing(self) -> list[Sequence[Mark]]:
        """The questions on which the models' main figures differ, the widest gap first."""

        def gap(marks: Sequence[Mark]) -> float:
            return float(np.ptp([next(iter(mark.figures.values())) for mark in marks]))

        return sorted(filter(gap, zip(*self.marks, strict=True)), key=gap, reverse=True)

    def flat_figures(self) -> dict[str, float]:
        """The first model's figures have plain keys; the second's end in `_2`, and so on."""
        figures = {f"{name}_p_{i}_{j}": p for name, i, j, _, _, p in self.tests()}
        for name, means in self.means.items():
            for number, own in enumerate(means, 1):
                figures |= numbered(dict(zip((name, f"{name}_low", f"{name}_high"), own, strict=True)), number)
        return figures

    def tables(self) -> str:
        rows = [["Figure, in percent", "Model", "Questions", "Mean", "95% from", "to"]]
        for name, means in self.means.items():
            count = f"{len(self.columns[name][1]):,}"
            rows += [[name, str(at), count, *(f"{100 * x:.1f}" for x in own)] for at, own in enumerate(means, 1)]
        tests = [[name, f"{i} and {j}", str(a), str(b), f"{p:.2g}"] for name, i, j, a, b, p in self.tests()]
        paired = [text_table([["Paired", "Models", "First better", "Second better", "p"], *tests])] if tests else []
        names = "\n".join(f"{number}. {name}" for number, name in enumerate(self.names, 1))
        return "\n\n".join([names, text_table(rows), *paired])

    def differences(self) -> str:
        """A few of them, for a terminal."""
        if not (differing := self.differing()):
            return ""
        lines = [f"Questions on which they differ: {len(differing):,}. --report lists them all."]
        for marks in differing[:_SHOWN]:
            lines += [_line(marks[0].question), f"  gold: {_line(marks[0].gold)}"]
            lines += [f"  {number}: {_line(mark.said)}" for number, mark in enumerate(marks, 1)]
        return "\n".join(lines)


def numbered(figures: Mapping[str, float], number: int) -> dict[str, float]:
    return {key + f"_{number}" * (number > 1): value for key, value in figures.items()}


def _line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text[:110])
