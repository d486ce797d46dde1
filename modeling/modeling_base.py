"""What every model shares: an encoder over packed windows, and a processor that loads and saves with it."""

import math
import os
import shutil
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import PROCESSOR_NAME

from .checkpoint_files import (
    HUB_OPTIONS,
    FailedLoad,
    hub_options,
    load_errors,
    quiet_transformers,
    read_config,
    read_optional,
)
from .code_files import remember_pipeline, save_code
from .configuration_base import ReaderConfig
from .encoder_calls import encode_packed
from .encoder_loading import LoadedEncoder, load_encoder
from .model_card import save_card
from .processing_base import ReaderProcessor
from .publishing import Publishable
from .tokenizer_loading import lowers_case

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
