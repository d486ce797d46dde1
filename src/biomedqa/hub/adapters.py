"""Adapters: a head and a low-rank update over a public encoder, a few megabytes in all. Starters are adapters."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, PreTrainedConfig

from ..modeling.base import ReaderConfig, ReaderModel, check_format
from ..modeling.checkpoint_files import HubOptions, Location, find_optional, hub_options, load_errors
from ..modeling.code_files import SavedPipelines
from ..registry import MODELS, TASKS
from .cards import render_card

# Under the stock name, the stock loader would succeed and leave the encoder random.
WEIGHTS_NAME = "adapter.safetensors"


class AdapterConfig(PreTrainedConfig):
    model_type = "biomedqa-adapter"

    # The merged model's config, less the encoder's, which comes from the base model.
    reader: dict[str, Any] | None = None

    @property
    def custom_pipelines(self) -> SavedPipelines:
        """`pipeline()` finds its task here when it is given none."""
        model = MODELS.get((self.reader or {}).get("model_type", ""))
        return SavedPipelines({model.config_class.task: {}} if model else {})

    def reader_config(self, **options: object) -> ReaderConfig:
        """Those of the options that name a setting override it, as they do for any checkpoint."""
        saved = dict(self.reader or {})
        check_format(saved.get("format_version", 0))
        config_class = MODELS[saved.pop("model_type")].config_class
        given = {name: options[name] for name in config_class.setting_names() if name in options}
        return config_class(**saved | given, trained=True)


def save_adapter(model: ReaderModel, tensors: dict[str, torch.Tensor], folder: Path) -> None:
    """`tensors` holds whole weights by name, and low-rank updates as NAME.up [out, rank] and NAME.down [rank, in]."""
    halves = {name: tensor.detach().cpu().half().contiguous() for name, tensor in tensors.items()}
    if faults := [name for name, tensor in halves.items() if not tensor.isfinite().all()]:
        raise ValueError(f"{faults[0]} is NaN, or too large for an adapter. Train again with a lower learning rate.")
    config = model.config
    kept = {"model_type": config.model_type, "format_version": config.format_version, "provenance": config.provenance}
    AdapterConfig(reader=kept | config.settings()).save_pretrained(folder)
    save_file(halves, folder / WEIGHTS_NAME)


def apply_update(weights: dict[str, torch.Tensor], tensors: dict[str, torch.Tensor]) -> None:
    """Change a model's weights in place, by tensors in the layout of `save_adapter`."""
    for key, tensor in tensors.items():
        if key.endswith(".up"):
            target = key.removesuffix(".up")
            weights[target].addmm_(tensor.float(), tensors[f"{target}.down"].float())
        elif not key.endswith(".down"):
            weights[key].copy_(tensor)


class AdapterLoader:
    """What `AutoModel` calls for an adapter. It returns the ordinary, merged model."""

    config_class = AdapterConfig

    @classmethod
    def from_pretrained(cls, name: Location, *, config: AdapterConfig, **kwargs: Any) -> ReaderModel:
        with load_errors(name):
            model = _merged(name, config.reader_config(**kwargs), hub_options(kwargs))
        if kwargs.get("attn_implementation"):
            model.set_attn_implementation(kwargs["attn_implementation"])
        for option in ("output_attentions", "output_hidden_states", "return_dict"):
            setattr(model.config, option, kwargs.get(option, getattr(config, option)))
        if (dtype := kwargs.get("dtype")) not in (None, "auto"):
            model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
        if (device := kwargs.get("device_map")) == "auto":
            # A starter is small enough for one device.
            model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        elif device is not None:
            model.to(device[""] if isinstance(device, dict) else device)
        return model


def _merged(name: Location, wanted: ReaderConfig, hub: HubOptions) -> ReaderModel:
    if not (path := find_optional(name, WEIGHTS_NAME, **hub)):
        raise ValueError(f"{name} has no {WEIGHTS_NAME}. Copy the adapter's whole folder.")
    tensors = load_file(path)
    base = wanted.provenance
    shared = {option: value for option, value in hub.items() if option not in ("revision", "subfolder")}
    # The head's first values are thrown away, so drawing them should not move the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        model = MODELS[wanted.model_type].from_encoder(
            base["base_model"], base["base_revision"], provenance=base, **wanted.settings(), **shared
        )
    weights = model.state_dict()
    head = {key for key, _ in model.named_parameters() if not key.startswith("encoder.")}
    targets = {key.removesuffix(".up").removesuffix(".down") for key in tensors}
    if misfits := (head - targets) | (targets - set(weights)):
        raise ValueError(f"The weights of {name} don't fit its config.json, at {min(misfits)}. Copy both files again.")
    apply_update(weights, tensors)
    model.config.trained = True
    model.check_finite(name)
    return model


def starter_card(task: str) -> str:
    return render_card(AdapterConfig.from_pretrained(TASKS[task].starter).reader_config(), starter=True)


def register() -> None:
    AutoConfig.register(AdapterConfig.model_type, AdapterConfig)
    AutoModel.register(AdapterConfig, AdapterLoader)
