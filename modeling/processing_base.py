"""What every processor does: questions to tensors and scores to answers, the same for training and inference."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import torch
from transformers import AutoTokenizer, PreTrainedConfig, ProcessorMixin
from transformers.utils import PROCESSOR_NAME, cached_file

from .checkpoint_files import hub_options, load_errors, read_optional
from .code_files import reference
from .configuration_base import ReaderConfig, check_format
from .publishing import Publishable
from .windows import Windower


class ReaderProcessor(Publishable, ProcessorMixin):
    """A tokenizer and the model's config. Subclasses write `read`, `encode`, `collate` and `decode`."""

    config_class: ClassVar[type[ReaderConfig]] = ReaderConfig

    def __init__(self, tokenizer: Any, config: Any = None) -> None:
        super().__init__(tokenizer)
        self.config = self.as_config(config)

    @classmethod
    def as_config(cls, config: Any) -> Any:
        # Loaded from a checkpoint's own code, a model's config is of another copy of the class.
        return config if isinstance(config, PreTrainedConfig) else cls.config_class(**(config or {}))

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], config: Any = None, **kwargs: Any) -> Self:
        """With no `config`, the settings are those that were saved with the processor."""
        hub = hub_options(kwargs)
        with load_errors(name):
            saved = read_optional(name, PROCESSOR_NAME, **hub)
            if not saved:
                raise ValueError(f"{name} has no {PROCESSOR_NAME}. Copy the checkpoint's whole folder.")
            check_format(saved.get("format_version", 0))
            tokenizers = {attribute: _saved_tokenizer(name, attribute, hub) for attribute in cls.get_attributes()}
        return cls(**tokenizers, config=saved["config"] if config is None else config)

    def to_dict(self) -> dict[str, Any]:
        return {
            "processor_class": type(self).__name__,
            "auto_map": {"AutoProcessor": reference(type(self))},
            "format_version": self.config.format_version,
            "config": self.config.settings(),
        }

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


def _saved_tokenizer(name: str | os.PathLike[str], attribute: str, hub: dict[str, Any]) -> Any:
    """transformers saves the one called `tokenizer` at the top, and any other in a folder of its name."""
    if attribute != "tokenizer":
        hub = hub | {"subfolder": "/".join(filter(None, (hub.get("subfolder"), attribute)))}
    # Without these, transformers would quietly make up a vocabulary, or lower-case a cased one.
    for filename in ("tokenizer.json", "tokenizer_config.json"):
        if not (path := cached_file(name, filename, _raise_exceptions_for_missing_entries=False, **hub)):
            raise ValueError(f"{name} has no {filename} for its {attribute}. Copy the checkpoint's whole folder.")
        # Names the file if it is damaged.
        read_optional(name, filename, **hub)
    # Read from the files' own folder, as a hub id would be looked up again. They name their class, so a blank config
    # keeps AutoTokenizer from opening the model's.
    return AutoTokenizer.from_pretrained(os.path.dirname(path), config=PreTrainedConfig(), trust_remote_code=False)
