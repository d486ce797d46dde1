"""BioASQ's figures as `evaluate.Metric` classes, one for each kind of answer. They need no download."""

from collections.abc import Callable
from typing import Any, ClassVar

import evaluate
from datasets import Features, Sequence, Value

from biomedqa.metrics.bioasq import score_factoid, score_list, score_yesno
from biomedqa.metrics.rouge import score_ideal

_TEXT = Value("string")
_TEXTS = Sequence(_TEXT)


class _BioASQMetric(evaluate.Metric):
    columns: ClassVar[tuple[Any, Any]]
    scorer: ClassVar[Callable[..., dict[str, float]]]

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="Tsatsaronis et al. 2015, BMC Bioinformatics 16:138",
            features=Features(predictions=self.columns[0], references=self.columns[1]),
        )

    def _compute(self, predictions: list[Any], references: list[Any]) -> dict[str, float]:
        return type(self).scorer(predictions, references)


class FactoidMetric(_BioASQMetric):
    """Strict and lenient accuracy and MRR. A prediction is a ranked list; a reference is a list of synonym lists."""

    columns = (_TEXTS, Sequence(_TEXTS))
    scorer = score_factoid


class ListMetric(_BioASQMetric):
    """Mean precision, recall and F1. A prediction is a list of answers; a reference is a list of synonym lists."""

    columns = (_TEXTS, Sequence(_TEXTS))
    scorer = score_list


class YesNoMetric(_BioASQMetric):
    """Accuracy and F1. Predictions and references are "yes" or "no"."""

    columns = (_TEXT, _TEXT)
    scorer = score_yesno


class IdealAnswerMetric(_BioASQMetric):
    """Mean ROUGE-2 and ROUGE-SU4 F1. A prediction is a text; a reference is a list of texts."""

    columns = (_TEXT, _TEXTS)
    scorer = score_ideal
