"""What ReaderTrainer hands to `compute_metrics`, in the shapes that transformers' own examples use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..modeling.base import ReaderModel
from ..modeling.cloze_questions import gold_answer, listed_labels
from ..modeling.fields import Item
from ..pipelines.pipeline_base import Answer
from ..registry import TASKS
from ..runtime.sharding import answer_sharded

VERDICTS = ("no", "yes", "maybe")
_GOLD_FIELDS = ("answer", "answers", "ideal_answer", "rouge", "spans", "field", "type")


def has_gold(item: Any) -> bool:
    """The evidence reader's labels may be in its `sentences` alone."""
    labelled = (one.keys() & {"relevant", "role", "stance"} for one in item.get("sentences") or ())
    return any(item.get(name) is not None for name in _GOLD_FIELDS) or any(labelled)


def predictions_and_gold(model: ReaderModel, items: Sequence[Item], is_labelled: bool) -> tuple[Any, Any]:
    """A choice gives log-probabilities [items, choices] and the right choices. Other tasks give answers and items."""
    task = model.config.task
    # Scoring before the first step is allowed here, though a pipeline refuses a head that is not trained.
    was_trained, model.config.trained = model.config.trained, True
    try:
        pipe = TASKS[task].pipeline(model.eval(), device=model.device)
    finally:
        model.config.trained = was_trained
    answers = list(answer_sharded(pipe, items))
    if task == "cloze-qa":
        questions = list(map(model.processor.read, items))
        choices = [list(map(one.label_of, listed_labels(item))) for one, item in zip(questions, items, strict=True)]
        chances = [{one["answer"]: one["score"] for one in answer["ranking"]} for answer in answers]
        gold = (one.label_of(gold_answer(item)) for one, item in zip(questions, items, strict=True))
    elif task == "yesno-qa":
        chances = list(map(_verdict_chances, answers))
        choices, gold = [list(VERDICTS)] * len(items), (str(item["answer"]) for item in items)
        is_labelled = all(item.get("answer") in VERDICTS for item in items)
    else:
        return answers, list(items) if is_labelled else None
    table = np.zeros((len(items), max(map(len, choices))))
    for row, own, chance in zip(table, choices, chances, strict=True):
        row[: len(own)] = [chance.get(choice, 0) for choice in own]
    right = np.array(list(map(list.index, choices, gold))) if is_labelled else None
    with np.errstate(divide="ignore"):
        return np.log(table), right


def _verdict_chances(answer: Answer) -> dict[str, float]:
    return answer.get("scores") or {
        "yes": 1 - answer["score"],
        "no": 1 - answer["score"],
        answer["answer"]: answer["score"],
    }
