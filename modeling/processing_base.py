"""What every processor does: questions to tensors and scores to answers, the same for training and inference."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import torch
from transformers import ProcessorMixin

from .configuration_base import ReaderConfig
from .windows import Windower


class ReaderProcessor(ProcessorMixin):
    """A tokenizer and the model's config. Subclasses write `read`, `encode`, `collate` and `decode`."""

    config_class: ClassVar[type[ReaderConfig]] = ReaderConfig

    def __init__(self, tokenizer: Any, config: Any = None) -> None:
        super().__init__(tokenizer)
        self.config = self.as_config(config)

    @classmethod
    def as_config(cls, config: Any) -> Any:
        return config if isinstance(config, ReaderConfig) else cls.config_class(**(config or {}))

    def to_dict(self) -> dict[str, Any]:
        saved = {"processor_class": type(self).__name__, "config": self.config.settings()}
        return saved | ({"auto_map": self.auto_map} if hasattr(self, "auto_map") else {})

    @cached_property
    def windower(self) -> Windower:
        return Windower(self.tokenizer, self.config.window_length, self.config.window_overlap)

    def read(self, item: Mapping[str, Any]) -> Any:
        """Check one item without tokenising it, and raise a ValueError that names the field at fault."""
        raise NotImplementedError

    def encode(self, question: Any) -> Any:
        """Tokenise what `read` gave. The result has a `windows` list, by which batches are sized."""
        raise NotImplementedError

    def collate(self, encoded: Sequence[Any]) -> dict[str, torch.Tensor]:
        """The model's inputs for a batch."""
        raise NotImplementedError

    def labels(self, encoded: Sequence[Any], items: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        """The further inputs that make the model return a loss. Gold answers are read here and nowhere else."""
        raise NotImplementedError

    def decode(self, encoded: Sequence[Any], output: Any, **options: Any) -> list[dict[str, Any]]:
        """One answer a question, from the model's output for the batch."""
        raise NotImplementedError

    def __call__(self, items: Sequence[Mapping[str, Any]], with_labels: bool = False) -> dict[str, torch.Tensor]:
        encoded = [self.encode(self.read(item)) for item in items]
        return self.collate(encoded) | (self.labels(encoded, items) if with_labels else {})
