"""Adapters: a head and a low-rank update over a public encoder, a few megabytes in all. Starters are adapters."""

import os
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, PreTrainedConfig
from transformers.utils import cached_file

from ..registry import MODELS

# Under the stock name, the stock loader would succeed and leave the encoder random.
WEIGHTS_NAME = "adapter.safetensors"


class AdapterConfig(PreTrainedConfig):
    model_type = "biomedqa-adapter"

    # The merged model's config, less the encoder's, which comes from the base model.
    reader: dict[str, Any] | None = None


def save_adapter(model: Any, tensors: dict[str, torch.Tensor], folder: Path) -> None:
    """`tensors` holds whole weights by name, and low-rank updates as NAME.up [out, rank] and NAME.down [rank, in]."""
    config = model.config
    kept = {"model_type": config.model_type, "format_version": config.format_version, "provenance": config.provenance}
    AdapterConfig(reader=kept | config.settings()).save_pretrained(folder)
    save_file(
        {name: tensor.detach().cpu().half().contiguous() for name, tensor in tensors.items()}, folder / WEIGHTS_NAME
    )


class AdapterLoader:
    """What `AutoModel` calls for an adapter. It returns the ordinary, merged model."""

    config_class = AdapterConfig

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike[str], *, config: AdapterConfig, **kwargs: Any) -> Any:
        saved = dict(config.reader or {})
        model_class = MODELS[saved.pop("model_type")]
        wanted = model_class.config_class(**saved)
        base = wanted.provenance
        model = model_class.from_encoder(base["base_model"], base["base_revision"], **wanted.settings())
        hub = {option: kwargs.get(option) for option in ("revision", "token", "cache_dir")}
        tensors = {key: value.float() for key, value in load_file(cached_file(name, WEIGHTS_NAME, **hub)).items()}
        weights = model.state_dict()
        for key, tensor in tensors.items():
            if key.endswith(".up"):
                target = key.removesuffix(".up")
                weights[target].addmm_(tensor, tensors[f"{target}.down"])
            elif not key.endswith(".down"):
                weights[key].copy_(tensor)
        model.config.update({"trained": True, "provenance": base})
        dtype = kwargs.get("dtype")
        return (
            model if dtype in (None, "auto") else model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
        )


def register() -> None:
    AutoConfig.register(AdapterConfig.model_type, AdapterConfig)
    AutoModel.register(AdapterConfig, AdapterLoader)
