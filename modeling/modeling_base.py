"""What every model shares: an encoder over packed windows, and a processor that loads and saves with it."""

import math
import os
from collections.abc import Callable
from typing import Any, ClassVar, Self

import torch
from torch import nn
from transformers import AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.utils import cached_file

from .configuration_base import ReaderConfig
from .encoder_calls import encode_packed
from .encoder_loading import LoadedEncoder, load_encoder
from .processing_base import ReaderProcessor

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


class ReaderModel(PreTrainedModel):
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
        # A faster stand-in for `encode_packed`, used outside training.
        self.backend: Callable[..., torch.Tensor] | None = None
        if config.text_config is not None:
            if encoder is None:
                encoder = self.encoder_class.from_config(config.text_config)
            else:
                for module in encoder.modules():
                    module._is_hf_initialized = True  # type: ignore[assignment]
            self.encoder = self.trim_encoder(encoder)
        self.build_head()
        self.post_init()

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
        """A model with a new head on a pretrained encoder, given by hub id or folder. Its processor is `.processor`."""
        loaded = load_encoder(os.fspath(name), cls.encoder_class, revision)
        config = cls.config_class(text_config=loaded.network.config, provenance=loaded.provenance, **settings)
        config.window_length = min(config.window_length, loaded.max_length)
        config.text_config = loaded.network.config
        config.text_config.name_or_path = ""
        model = cls(config, loaded.network)
        model.processor = cls.processor_class(loaded.tokenizer, model.config)
        model.start_from(loaded)
        return model.eval()

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        loaded = super().from_pretrained(name, *args, **kwargs)
        model = loaded[0] if kwargs.get("output_loading_info") else loaded
        hub = {option: kwargs[option] for option in _HUB_OPTIONS if kwargs.get(option) is not None}
        if cached_file(name, "processor_config.json", _raise_exceptions_for_missing_entries=False, **hub):
            model.processor = cls.processor_class.from_pretrained(name, trust_remote_code=False, **hub)
            model.processor.config = model.config
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        if self.processor is not None:
            self.processor.save_pretrained(os.fspath(save_directory))
        super().save_pretrained(save_directory, **kwargs)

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
        run = encode_packed if self.training or self.backend is None else self.backend
        return run(self.encoder.base_model, input_ids, token_type_ids, window_lengths, added).to(self.dtype)
