"""What every model shares: a config, a processor, and a network with an encoder over packed windows."""

import copy
import dataclasses
import difflib
import math
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, cast

import torch
from torch import nn
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    ProcessorMixin,
)
from transformers import initialization as init
from transformers.utils import PROCESSOR_NAME, ModelOutput

from .checkpoint_files import (
    HubOptions,
    Location,
    find_optional,
    hub_options,
    load_errors,
    quiet_transformers,
    read_config,
    read_optional,
)
from .code_files import SavedPipelines, reference, remember_pipeline, save_code
from .encoder_loading import LoadedEncoder, load_encoder, lowers_case
from .encoders import read_windows
from .fields import Batch, Item, is_list, split_columns
from .model_calls import Inputs
from .publishing import Publishable, outdated_weights
from .windows import Windower

FORMAT_VERSION = 1
# Where a model came from, as JSON: its base model, data, recipe and measured scores. Its card is written from this.
Provenance = dict[str, Any]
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

    sub_configs: ClassVar[dict[str, type]] = {"text_config": AutoConfig}
    task: ClassVar[str] = ""
    choices: ClassVar[dict[str, tuple[str, ...]]] = {}

    text_config: Any = None
    format_version: int = FORMAT_VERSION
    # Pipelines refuse a model whose head has never been trained.
    trained: bool = False
    provenance: Provenance = dataclasses.field(default_factory=dict)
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


class HasWindows(Protocol):
    @property
    def windows(self) -> Sequence[Sized]: ...


Question = TypeVar("Question")  # an item once it is checked
Encoded = TypeVar("Encoded", bound=HasWindows)  # a question once it is tokenised


class ReaderProcessor(Publishable, ProcessorMixin, Generic[Question, Encoded]):
    """Turns items into tensors and scores into answers, in the same way for training and inference."""

    config_class: ClassVar[type[ReaderConfig]] = ReaderConfig
    # A list in one of these fields makes the fields columns, with an entry for each item.
    leading_fields: ClassVar[tuple[str, ...]] = ("question", "title")

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: PreTrainedConfig | Item | None = None) -> None:
        super().__init__(tokenizer)
        self.config = self.as_config(config)

    @classmethod
    def as_config(cls, config: PreTrainedConfig | Item | None) -> PreTrainedConfig:
        # Under trust_remote_code the config's class is a second copy of ours, so only its base class can be checked.
        return config if isinstance(config, PreTrainedConfig) else cls.config_class(**(config or {}))

    @classmethod
    def from_pretrained(cls, name: Location, config: PreTrainedConfig | None = None, **kwargs: Any) -> Self:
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

    def read(self, item: Item) -> Question:
        """Check one item without tokenising it, and raise a ValueError that names the field at fault."""
        raise NotImplementedError

    def encode(self, question: Question) -> Encoded:
        """Tokenise what `read` gave. The result has a `windows` list, by which batches are sized."""
        raise NotImplementedError

    def collate(self, encoded: Sequence[Encoded]) -> Batch:
        """The model's inputs for a batch."""
        raise NotImplementedError

    def labels(self, encoded: Sequence[Encoded], items: Sequence[Item]) -> Batch:
        """The further inputs that make the model return a loss. Gold answers are read here and nowhere else."""
        raise NotImplementedError

    def decode(self, encoded: Sequence[Encoded], output: ModelOutput, **options: Any) -> Sequence[Mapping[str, object]]:
        """One answer a question, from the model's output for the batch."""
        raise NotImplementedError

    def as_items(self, fields: Item) -> list[Item] | None:
        """The items, if the fields are columns. None if they are one item."""
        leading = next((fields[name] for name in self.leading_fields if name in fields), None)
        return split_columns(fields, len(cast(Sized, leading))) if is_list(leading) else None

    def batch(self, items: Sequence[Item], with_labels: bool) -> Batch:
        encoded = [self.encode(self.read(item)) for item in items]
        return self.collate(encoded) | (self.labels(encoded, items) if with_labels else {})

    def __call__(
        self,
        items: Iterable[Item] | Item | None = None,
        with_labels: bool = False,
        *,
        return_tensors: str | None = "pt",
        padding: object = None,
        truncation: object = None,
        **fields: object,
    ) -> Inputs:
        """The model's inputs for items, one item or keywords. A batch is packed, so nothing is padded or truncated."""
        if return_tensors not in ("pt", None):
            raise ValueError(f'A reader takes torch tensors, so return_tensors must be "pt", not {return_tensors!r}.')
        if isinstance(items, str) or items is not None and fields:
            raise ValueError("Give a list of dicts, one dict, or keywords such as question= and context=.")
        given = fields if items is None else items
        listed = self.as_items(given) or [given] if isinstance(given, Mapping) else list(given)
        return Inputs(self.batch(listed, with_labels))

    def forget_tokenizer(self) -> None:
        """Drop what was worked out from the tokenizer, once it has changed."""
        for name in [name for name in vars(self) if isinstance(getattr(type(self), name, None), cached_property)]:
            delattr(self, name)


def _saved_tokenizer(name: Location, attribute: str, hub: HubOptions) -> PreTrainedTokenizerBase:
    """transformers saves the one called `tokenizer` at the top, and any other in a folder of its name."""
    if attribute != "tokenizer":
        hub = hub | {"subfolder": "/".join(filter(None, (hub.get("subfolder"), attribute)))}
    # Without these, transformers would quietly make up a vocabulary, or lower-case a cased one.
    for filename in ("tokenizer.json", "tokenizer_config.json"):
        if not (path := find_optional(name, filename, **hub)):
            raise ValueError(f"{name} has no {filename} for its {attribute}. Copy the checkpoint's whole folder.")
        folder = path.parent
        # Reading the file gives an error that names it, if it is damaged.
        read_optional(name, filename, **hub)
    # Load from the local folder, because a hub id would be looked up again. The tokenizer's files name its class, and
    # a blank config stops AutoTokenizer from opening the model's config to find it.
    return AutoTokenizer.from_pretrained(folder, config=PreTrainedConfig(), trust_remote_code=False)


_PUSH_OPTIONS = ("private", "token", "revision", "create_pr", "commit_message")


class ReaderModel(Publishable, PreTrainedModel):
    """Subclasses add their head in `build_head` and write `forward`. Everything outside `encoder` is head."""

    config_class: ClassVar[type[ReaderConfig]] = ReaderConfig
    processor_class: ClassVar[type[ReaderProcessor]] = ReaderProcessor
    # The Auto class that builds `encoder`. One with a task head keeps a pretrained checkpoint's head.
    encoder_class: ClassVar[type[AutoModel]] = AutoModel
    base_model_prefix = "reader"
    accepts_loss_kwargs = False
    _supports_sdpa = True
    supports_gradient_checkpointing = True
    processor: Any  # an instance of `processor_class`, or None for a checkpoint that was saved without one

    def __init__(self, config: ReaderConfig, encoder: nn.Module | None = None) -> None:
        super().__init__(config)
        self.processor = None
        if config.text_config is not None:
            if encoder is None:
                # transformers sets the dtype of a model's own sub-configs, but not of an ensemble's members'.
                encoder = self.encoder_class.from_config(config.text_config, dtype=torch.get_default_dtype())
            self.encoder = self.trim_encoder(encoder)
        self.build_head()
        # This starts the head's weights, and passes over any that were loaded.
        self.post_init()
        self.register_forward_hook(_note_training)

    def trim_encoder(self, encoder: PreTrainedModel) -> PreTrainedModel:
        """Drop the parts of the encoder that this model never reads."""
        if getattr(encoder, "pooler", None) is not None and self.encoder_class is AutoModel:
            encoder.pooler = None
        return encoder

    def build_head(self) -> None:
        pass

    def start_from(self, loaded: LoadedEncoder) -> None:
        """Called last by `from_encoder`, for a head that takes something from the pretrained checkpoint."""

    @classmethod
    def from_encoder(cls, name: Location, revision: str | None = None, **settings: Any) -> Self:
        """A model with a new head on a pretrained encoder, given by hub id or folder. Its processor is `.processor`.

        Keywords are the config's settings, and hub options such as `token`.
        """
        hub = hub_options(settings)
        settings = {key: value for key, value in settings.items() if key not in HubOptions.__annotations__}
        # Built first, so that a slip in a setting is found before the download.
        config = cls.config_class(**settings)
        name = os.path.expanduser(name)
        loaded = load_encoder(name, cls.encoder_class, config.lower_case, **hub | {"revision": revision})
        if not config.provenance:
            commit = loaded.provenance["base_revision"]
            config.provenance = loaded.provenance | cls.cards.describe_base(name, hub | {"revision": commit})
        config.lower_case = lowers_case(loaded.tokenizer)
        config.window_length = min(config.window_length, loaded.max_length)
        config.text_config = loaded.network.config
        config.text_config.name_or_path = ""
        model = cls(config, loaded.network)
        model.processor = cls.processor_class(loaded.tokenizer, model.config)
        model.start_from(loaded)
        model.check_finite(name)
        return model.eval()

    @classmethod
    def from_pretrained(cls, name: Location, *args: Any, **kwargs: Any) -> Self | tuple[Self, dict[str, Any]]:
        """Load a saved model with its processor. Every weight loads, or it fails."""
        with load_errors(name), quiet_transformers():
            model, report = cls._load(name, *args, **kwargs)
        return (model, report) if kwargs.get("output_loading_info") else model

    @classmethod
    def _load(cls, name: Location, *args: Any, **kwargs: Any) -> tuple[Self, dict[str, Any]]:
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
        model.check_finite(name)
        if read_optional(name, PROCESSOR_NAME, **hub):
            model.processor = cls.processor_class.from_pretrained(name, config=model.config, **hub)
        remember_pipeline(name, model.config, **hub)
        return model, report

    def check_finite(self, name: Location = "This model") -> None:
        """Refuse weights or fitted settings that are NaN or infinite, since every answer would be meaningless."""
        faults = [
            key
            for key, weight in self.named_parameters()
            if not (weight.is_meta or all(bound.isfinite() for bound in weight.detach().aminmax()))
        ]
        for config in (module.config for module in self.modules() if isinstance(module, ReaderModel)):
            settings = config.settings() | {"scores": config.provenance.get("scores")}
            faults += [key for key, value in settings.items() if not _is_finite(value)]
        if faults:
            raise ValueError(
                f"{name} holds NaN or infinite values, in {faults[0]}. Its training probably diverged: "
                "use an earlier checkpoint, or train again with a lower learning rate."
            )

    def save_pretrained(self, save_directory: Location, **kwargs: Any) -> None:
        """Write one self-contained folder: weights, config, processor, code and model card."""
        folder = Path(save_directory)
        if folder.is_file():
            raise ValueError(f"{folder} is a file. Give a folder to save the model in.")
        push, repo_id = kwargs.pop("push_to_hub", False), kwargs.pop("repo_id", None) or folder.resolve().name
        push_options = {name: kwargs.pop(name) for name in _PUSH_OPTIONS if name in kwargs}
        self.check_finite()
        with quiet_transformers():
            if not kwargs.get("is_main_process", True) or os.environ.get("RANK", "0") != "0":
                super().save_pretrained(os.fspath(folder), **kwargs)
                return
            with _replacing_files(folder) as scratch:
                save_code(self, scratch)
                if self.processor is not None:
                    self.processor.save_pretrained(os.fspath(scratch))
                super().save_pretrained(os.fspath(scratch), **kwargs)
        self.cards.save(self, folder)
        if push:
            self.push_to_hub(repo_id, **push_options)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> nn.Embedding:
        """A whole encoder resizes itself, since it may have an output layer to keep in step."""
        is_whole = isinstance(self.encoder, PreTrainedModel)
        resize = self.encoder.resize_token_embeddings if is_whole else super().resize_token_embeddings
        embeddings = resize(*args, **kwargs)
        self.config.text_config.vocab_size = embeddings.num_embeddings
        if self.processor is not None:
            self.processor.forget_tokenizer()
        return embeddings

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
        reading = read_windows(self.encoder.base_model, input_ids, token_type_ids, window_lengths, added)
        return reading.states.to(self.dtype)


def _is_finite(setting: object) -> bool:
    if isinstance(setting, dict | list):
        return all(map(_is_finite, setting.values() if isinstance(setting, dict) else setting))
    return not isinstance(setting, float) or math.isfinite(setting)


@contextmanager
def _replacing_files(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are written, so a failed save keeps the old model."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as name:
        scratch = Path(name)
        yield scratch
        outdated = outdated_weights(os.listdir(folder), os.listdir(scratch))
        # safetensors writes files that only their owner can read.
        for path in scratch.glob("*.safetensors"):
            shutil.copymode(scratch / "config.json", path)
        for path in [path for path in scratch.rglob("*") if path.is_file()]:
            target = folder / path.relative_to(scratch)
            target.parent.mkdir(exist_ok=True)
            path.replace(target)
    for filename in outdated:
        (folder / filename).unlink()


def _note_training(model: ReaderModel, inputs: object, output: object) -> None:
    """Under any training loop, a step makes the head a trained one, and what was measured out of date."""
    # In a tuple, only a loss has no dimensions.
    loss = output[0] if isinstance(output, tuple) and not output[0].dim() else getattr(output, "loss", None)
    if model.training and getattr(loss, "requires_grad", False):
        model.config.trained = True
        for measured in ("scores", "int8_check", "base_unchanged"):
            model.config.provenance.pop(measured, None)
