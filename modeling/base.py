"""What every model shares: an encoder over packed windows, and a processor that loads and saves with it."""

import copy
import dataclasses
import difflib
import math
import os
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig, PreTrainedModel, ProcessorMixin
from transformers import initialization as init
from transformers.utils import PROCESSOR_NAME, cached_file

from .checkpoint_files import (
    HUB_OPTIONS,
    FailedLoad,
    hub_options,
    load_errors,
    quiet_transformers,
    read_config,
    read_optional,
)
from .code_files import SavedPipelines, reference, remember_pipeline, save_code
from .encoder_loading import LoadedEncoder, load_encoder, lowers_case
from .encoders import encode_packed
from .model_card import save_card
from .publishing import Publishable
from .windows import Windower

FORMAT_VERSION = 1
# Keys that transformers itself passes to a config without declaring them.
_PASSED_THROUGH = {
    "attn_implementation",
    "auto_map",
    "custom_pipelines",
    "experts_implementation",
    "model_type",
    "name_or_path",
    "num_labels",
    "output_attentions",
}


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This checkpoint has format {version}, and this biomedqa reads up to format {FORMAT_VERSION}. "
            "Upgrade biomedqa to open it."
        )


def unknown_setting(name: str, known: list[str]) -> ValueError:
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The settings are: {', '.join(sorted(known))}."
    return ValueError(f"Unknown setting {name!r}. {hint}")


class ReaderConfig(Publishable, PreTrainedConfig):
    """Subclasses declare their settings as annotated fields, and the allowed values of any in `choices`."""

    sub_configs: ClassVar[dict[str, Any]] = {"text_config": AutoConfig}
    task: ClassVar[str] = ""
    choices: ClassVar[dict[str, tuple[Any, ...]]] = {}

    text_config: Any = None
    format_version: int = FORMAT_VERSION
    # Pipelines refuse a model whose head has never been trained.
    trained: bool = False
    # Base model, data, recipe and measured scores: what the model card is written from.
    provenance: dict[str, Any] | None = None
    window_length: int = 512
    window_overlap: int = 128
    # Whether the tokenizer lower-cases. `from_encoder` decides unless it is given, and records what it decided.
    lower_case: bool | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        # A saved config may hold keys from another release of transformers; a typed one may hold slips.
        if self.transformers_version is None:
            for name in kwargs:
                if name not in _PASSED_THROUGH and not name.startswith("_"):
                    raise unknown_setting(name, self.setting_names())
        for name, allowed in self.choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(map(str, allowed))}, not {getattr(self, name)!r}.")
        if isinstance(self.text_config, dict):
            self.text_config = AutoConfig.for_model(**self.text_config)
        else:
            # Wrapping a live encoder's own config would switch that encoder to eager attention.
            self.text_config = copy.deepcopy(self.text_config)
        self.provenance = dict(self.provenance or {})
        if "custom_pipelines" in kwargs:
            kwargs["custom_pipelines"] = SavedPipelines(kwargs["custom_pipelines"])
        super().__post_init__(**kwargs)

    def to_dict(self) -> dict[str, Any]:
        saved = super().to_dict()
        for name in self.sub_configs:
            # Where a part was loaded from is a local path, and its code is named by the whole.
            for key in ("_name_or_path", "auto_map", "custom_pipelines"):
                (saved.get(name) or {}).pop(key, None)
        return saved

    @classmethod
    def setting_names(cls) -> list[str]:
        """The fields that a user or a recipe may set."""
        reserved = {field.name for field in dataclasses.fields(PreTrainedConfig)}
        reserved |= {"format_version", "trained", "provenance", "text_config", *cls.sub_configs}
        return [field.name for field in dataclasses.fields(cls) if field.name not in reserved]

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.setting_names()}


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


_PUSH_OPTIONS = ("private", "token", "revision", "create_pr", "commit_message")


class ReaderModel(Publishable, PreTrainedModel):
    """Subclasses add their head in `build_head` and write `forward`. Everything outside `encoder` is head."""

    config_class: ClassVar[type[ReaderConfig]] = ReaderConfig
    processor_class: ClassVar[type[ReaderProcessor]] = ReaderProcessor
    # The Auto class that builds `encoder`. One with a task head keeps a pretrained checkpoint's head.
    encoder_class: ClassVar[Any] = AutoModel
    base_model_prefix = "reader"
    accepts_loss_kwargs = False
    _supports_sdpa = True

    def __init__(self, config: ReaderConfig, encoder: nn.Module | None = None) -> None:
        super().__init__(config)
        self.processor: Any = None
        if config.text_config is not None:
            if encoder is None:
                encoder = self.encoder_class.from_config(config.text_config)
            else:
                for module in encoder.modules():
                    module._is_hf_initialized = True  # type: ignore[assignment]
            self.encoder = self.trim_encoder(encoder)
        self.build_head()
        self.post_init()
        self.register_forward_hook(_note_training)

    def trim_encoder(self, encoder: Any) -> Any:
        """Drop the parts of the encoder that this model never reads."""
        if getattr(encoder, "pooler", None) is not None and self.encoder_class is AutoModel:
            encoder.pooler = None
        return encoder

    def build_head(self) -> None:
        pass

    def start_from(self, loaded: LoadedEncoder) -> None:
        """Called last by `from_encoder`, for a head that takes something from the pretrained checkpoint."""

    @classmethod
    def from_encoder(cls, name: str | os.PathLike[str], revision: str | None = None, **settings: Any) -> Self:
        """A model with a new head on a pretrained encoder, given by hub id or folder. Its processor is `.processor`.

        Keywords are the config's settings, and hub options such as `token`.
        """
        hub = hub_options(settings)
        settings = {key: value for key, value in settings.items() if key not in HUB_OPTIONS}
        # Built first, so that a slip in a setting is found before the download.
        config = cls.config_class(**settings)
        loaded = load_encoder(os.fspath(name), cls.encoder_class, revision, config.lower_case, **hub)
        config.provenance = loaded.provenance
        config.lower_case = lowers_case(loaded.tokenizer)
        config.window_length = min(config.window_length, loaded.max_length)
        config.text_config = loaded.network.config
        config.text_config.name_or_path = ""
        model = cls(config, loaded.network)
        model.processor = cls.processor_class(loaded.tokenizer, model.config)
        model.start_from(loaded)
        return model.eval()

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """Load a saved model with its processor. Every weight loads, or it fails."""
        try:
            with load_errors(name), quiet_transformers():
                model, report = cls._load(name, *args, **kwargs)
        except (OSError, ValueError) as error:
            return FailedLoad.or_raise(error)
        return (model, report) if kwargs.get("output_loading_info") else model

    @classmethod
    def _load(cls, name: str | os.PathLike[str], *args: Any, **kwargs: Any) -> tuple[Self, dict[str, Any]]:
        hub = hub_options(kwargs)
        if (kind := read_config(name, **hub).get("model_type")) != cls.config_class.model_type:
            raise ValueError(
                f"{name} holds a {kind} model, not a {cls.config_class.model_type}. Open any biomedqa checkpoint with "
                f"AutoModel.from_pretrained, or put a new head on an encoder with {cls.__name__}.from_encoder."
            )
        options = kwargs | {"output_loading_info": True, "ignore_mismatched_sizes": True}
        model, report = super().from_pretrained(name, *args, **options)
        unloaded = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
        if unloaded and not kwargs.get("ignore_mismatched_sizes"):
            raise ValueError(
                f"{len(unloaded)} weights, such as {min(unloaded)}, are missing from {name} or don't fit its settings, "
                "so they would be random. Load it with the config.json and settings that it was saved with."
            )
        if unloaded:
            model.config.trained = False
        if read_optional(name, PROCESSOR_NAME, **hub):
            model.processor = cls.processor_class.from_pretrained(name, config=model.config, **hub)
        remember_pipeline(name, model.config, **hub)
        return model, report

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        """Write one self-contained folder: weights, config, processor, code and model card."""
        folder = Path(save_directory)
        if folder.is_file():
            raise ValueError(f"{folder} is a file. Give a folder to save the model in.")
        push, repo_id = kwargs.pop("push_to_hub", False), kwargs.pop("repo_id", None) or folder.resolve().name
        push_options = {name: kwargs.pop(name) for name in _PUSH_OPTIONS if name in kwargs}
        main_process = kwargs.get("is_main_process", True) and os.environ.get("RANK", "0") == "0"
        if main_process:
            folder.mkdir(parents=True, exist_ok=True)
            save_code(self, folder)
            save_card(self, folder)
            if self.processor is not None:
                self.processor.save_pretrained(os.fspath(folder))
        with quiet_transformers():
            super().save_pretrained(os.fspath(folder), **kwargs)
        if main_process:
            # safetensors writes files that only their owner can read.
            for path in folder.glob("model*.safetensors"):
                shutil.copymode(folder / "config.json", path)
        if push and main_process:
            self.push_to_hub(repo_id, **push_options)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.GRU):
            bound = 1 / math.sqrt(module.hidden_size)
            for parameter in module.parameters():
                init.uniform_(parameter, -bound, bound)
        elif isinstance(module, nn.Linear):
            init.xavier_uniform_(module.weight)
            if module.bias is not None:
                init.zeros_(module.bias)
        else:
            super()._init_weights(module)

    def encode(
        self,
        input_ids: torch.Tensor,
        token_type_ids: torch.Tensor,
        window_lengths: torch.Tensor,
        added: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """The encoder's last hidden states for packed windows, in the model's own precision: [tokens, hidden]."""
        return encode_packed(self.encoder.base_model, input_ids, token_type_ids, window_lengths, added).to(self.dtype)


def _note_training(model: Any, inputs: Any, output: Any) -> None:
    """Under any training loop, a step makes the head a trained one, and the recorded scores out of date."""
    if model.training and getattr(getattr(output, "loss", None), "requires_grad", False):
        model.config.trained = True
        model.config.provenance.pop("scores", None)
