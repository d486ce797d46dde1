"""Which of a model's weights train, and the low-rank updates that stand in for the encoder's."""

import warnings

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import nn

from ..modeling.base import ReaderModel
from .settings import Recipe


def body(model: ReaderModel) -> nn.Module:
    """The pretrained network without any task head. An ensemble's is its members."""
    if not hasattr(model, "encoder"):
        return model.members
    return getattr(model.encoder, "base_model", model.encoder)


def add_low_rank(model: ReaderModel, rank: int) -> None:
    linear = [name for name, module in body(model).named_modules() if isinstance(module, nn.Linear)]
    config = LoraConfig(r=rank, lora_alpha=rank, target_modules=[name for name in linear if "pooler" not in name])
    with warnings.catch_warnings(action="ignore"):
        inject_adapter_in_model(config, body(model))
    for module in model.modules():
        if isinstance(module, LoraLayer):
            # Under autocast, peft would copy each input to fp32 only for it to be copied back.
            module.cast_input_dtype_enabled = False


def choose_trainable(model: ReaderModel, recipe: Recipe) -> None:
    network = body(model)
    model.requires_grad_(True)
    network.requires_grad_(False)
    if not hasattr(model, "encoder"):
        return
    if recipe.train_layers == "all":
        parts = [network]
    else:
        stacks = [module for module in network.modules() if isinstance(module, nn.ModuleList)]
        parts = [layer for stack in stacks for layer in list(stack)[::-1][: recipe.train_layers]]
    for part in parts:
        for name, parameter in part.named_parameters():
            # Biases and norms are tiny, so they train whole beside the low-rank updates.
            parameter.requires_grad_(not recipe.lora_rank or "lora_" in name or parameter.dim() == 1)
    model.get_input_embeddings().requires_grad_(recipe.train_embeddings)


def trainable_names(model: ReaderModel) -> set[str]:
    return {name for name, parameter in model.named_parameters() if parameter.requires_grad}


def merge_low_rank(model: ReaderModel, trained: set[str]) -> dict[str, torch.Tensor]:
    """Fold the updates into the encoder, and return the adapter: all that differs from the pretrained weights."""
    state = model.state_dict()
    tensors = {name.replace(".base_layer", ""): state[name] for name in trained if "lora_" not in name}
    tensors |= {
        name: value for name, value in model.named_buffers() if name in state and not name.startswith("encoder.")
    }
    for name, module in list(model.named_modules()):
        if isinstance(module, LoraLayer):
            if f"{name}.lora_B.default.weight" in trained:
                tensors[f"{name}.weight.up"] = module.lora_B["default"].weight * module.scaling["default"]
                tensors[f"{name}.weight.down"] = module.lora_A["default"].weight
            module.merge()
            model.set_submodule(name, module.get_base_layer())
    del body(model).peft_config
    return tensors
