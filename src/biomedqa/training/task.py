"""What the training loop needs from a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from .recipe import Recipe


@dataclass(frozen=True)
class NoSettings:
    pass


class TrainingTask(ABC):
    """Built once for each stage of a run. `recipe.data` is an instance of `settings_class`."""

    # A dataclass of this task's own recipe settings.
    settings_class: ClassVar[type] = NoSettings
    # The key of `score` that picks the best epoch. Higher is better.
    metric: ClassVar[str]

    def __init__(self, recipe: "Recipe", model: Any) -> None:
        self.recipe, self.model = recipe, model

    @abstractmethod
    def train_items(self) -> Sequence[Mapping[str, Any]]:
        """Pipeline items with gold answers. Logs what was used, repaired and dropped."""

    def lengths(self, items: Sequence[Mapping[str, Any]]) -> Sequence[int]:
        """Any measure of each item's size; batches hold items of like size."""
        return [len(str(item["context"])) for item in items]

    def collate(self, items: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        return self.model.processor(items, with_labels=True)

    @abstractmethod
    def score(self, pipe: Any) -> dict[str, float]:
        """Figures on the dev data."""

    def finish(self, pipe: Any, scores: dict[str, float]) -> dict[str, float]:
        """Fit thresholds or calibration into the best model's config, and return the dev figures for its card."""
        return scores
