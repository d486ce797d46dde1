"""Cloze figures as `evaluate` modules. They need no download."""

from collections.abc import Sequence

import evaluate
from datasets import Features, Value

from .calibration import calibration_error
from .cloze import accuracy, accuracy_interval, mcnemar, union

_TEXT = Value("string")


def _correct(predictions: Sequence[str], references: Sequence[str]) -> list[bool]:
    return [said == gold for said, gold in zip(predictions, references, strict=True)]


class ClozeMetric(evaluate.Metric):
    """Accuracy and its interval, resampling `abstracts` if given. With `scores`, the calibration error too."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(self.__doc__, citation="", features=Features(predictions=_TEXT, references=_TEXT))

    def _compute(
        self,
        predictions: list[str],
        references: list[str],
        abstracts: Sequence[str] | None = None,
        scores: Sequence[float] | None = None,
    ) -> dict[str, float]:
        correct = _correct(predictions, references)
        low, high = accuracy_interval(correct, range(len(correct)) if abstracts is None else abstracts)
        figures = {"accuracy": accuracy(correct), "accuracy_low": low, "accuracy_high": high}
        return figures if scores is None else figures | {"calibration_error": calibration_error(scores, correct)}


class ClozeComparison(evaluate.Comparison):
    """Two models' union accuracy, and McNemar's test of their difference."""

    def _info(self) -> evaluate.ComparisonInfo:
        features = Features(predictions1=_TEXT, predictions2=_TEXT, references=_TEXT)
        return evaluate.ComparisonInfo(self.__doc__, citation="", features=features)

    def _compute(self, predictions1: list[str], predictions2: list[str], references: list[str]) -> dict[str, float]:
        first, second = _correct(predictions1, references), _correct(predictions2, references)
        return {"union_accuracy": accuracy(union(first, second)), "mcnemar_p": mcnemar(first, second)}
