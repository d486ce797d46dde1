"""What the training loop needs from a task."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any, ClassVar

import torch
from transformers.utils import ModelOutput

from ..modeling.base import ReaderModel
from ..modeling.fields import Batch, Item
from ..pipelines.pipeline_base import ReaderPipeline
from ..registry import MODELS, TASKS
from .settings import Recipe, Settings

Collator = Callable[[Sequence[Item]], Batch]


class TrainingTask(ABC):
    """Built once for each stage of a run."""

    # The recipe settings of this task alone. A subclass annotates `settings` with the same class.
    # Those of type str or list[str] name data files, whose content a resumed run compares.
    settings_class: ClassVar[type[Settings]] = Settings
    settings: Settings
    # The key of `score` that picks the best epoch. Higher is better.
    metric: ClassVar[str]
    # False for a task that can hold out some of its training data instead.
    needs_dev: ClassVar[bool] = True

    def __init__(self, recipe: Recipe, model: ReaderModel) -> None:
        self.recipe, self.settings, self.model = recipe, recipe.data, model

    @classmethod
    def check_recipe(cls, recipe: Recipe) -> None:
        """Refuse settings that can't work together, before anything trains."""
        if recipe.member_recipes or recipe.readers:
            raise ValueError(f"Only an ensemble has `members` or `readers`, and this recipe trains a {recipe.model}.")

    @classmethod  # noqa: B027
    def check_data(cls, recipe: Recipe) -> None:
        """Refuse data that would leave an ensemble nothing to fit, before its members train."""

    @abstractmethod
    def train_items(self) -> Sequence[Item]:
        """Pipeline items with gold answers. Logs what was used, repaired and dropped."""

    def pipeline(self) -> ReaderPipeline:
        return TASKS[self.model.config.task].pipeline(self.model.eval(), device=self.model.device)

    def lengths(self, items: Sequence[Item]) -> Sequence[int]:
        """Any measure of each item's size; batches hold items of like size."""
        return [len(str(item["context"])) for item in items]

    def collator(self) -> Collator:
        """It is sent to each worker process, so it must not hold the task or the model."""
        return partial(self.model.processor, with_labels=True)

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        return model(**batch).loss

    @abstractmethod
    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        """Figures on the dev data."""

    def finish(self, pipe: ReaderPipeline, scores: dict[str, float]) -> dict[str, float]:
        """Fit thresholds or calibration into the best model's config, and return the dev figures for its card."""
        return scores


def decoding_with(pipe: ReaderPipeline, decode: Callable[[Any, ModelOutput], Iterable[object]]) -> ReaderPipeline:
    """A copy of the pipeline that gives what `decode` makes of each batch, for fitting the step that follows it."""
    raw: Any = copy.copy(pipe)
    raw.postprocess = lambda outputs: list(decode(*outputs))
    return raw


def task_class(model_type: str) -> type[TrainingTask]:
    """Imported on use: a task's module can bring in large libraries that the others do without."""
    task = TASKS[MODELS[model_type].config_class.task]
    return resolve_name(f"{__package__}.{task.training_of.get(model_type, task.training)}")
