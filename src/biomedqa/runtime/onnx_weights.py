"""The weights that a graph asks for, from a live network. In int8, a graph names a layer's rounded weights.

ONNX Runtime rounds a layer's input on one scale for the whole window, so a few huge values would drown the others.
In a layer that narrows they stand in a few tokens, and each token is scaled first. Elsewhere they stand in a few
channels, and part of each channel's size moves into the weights, as in SmoothQuant (Xiao et al., 2023).
"""

import copy
from typing import TypeVar

import torch
from torch import nn

Network = TypeVar("Network", bound=nn.Module)
# What the channels' sizes are measured on. It is fixed, so that no answer depends on what was read before.
SAMPLE = (
    "Does the drug lower blood pressure?",
    "METHODS: We randomised 212 adults (mean age, 61.5 years) to an ACE inhibitor or placebo. Pressure fell by 9 mm Hg "
    "[95% CI 4-14; p < 0.01], but expression of the IL-6 gene in kidney cells did not change.",
)


def narrows(layer: nn.Linear) -> bool:
    return layer.in_features > layer.out_features


@torch.no_grad()
def rounded(layer: nn.Linear, sizes: torch.Tensor | None = None) -> dict[str, torch.Tensor]:
    """Whole numbers and their scales, as DynamicQuantizeMatMul takes them. `sizes` are the input channels'."""
    weight, parts = layer.weight.T, {}
    if not narrows(layer):
        moved = (
            torch.ones(len(weight)) if sizes is None else sizes.clamp(min=1e-2) / weight.abs().amax(1).clamp(min=1e-3)
        )
        weight, parts = weight * moved.sqrt()[:, None], {"channels": moved.rsqrt()}
    # Without VNNI, x86 adds each two neighbouring products in 16 bits. So the sum of two weights must fit in 8 too.
    pairs = weight[:-1:2] + weight[1::2]
    scales = torch.cat([weight, pairs]).abs().amax(0).clamp(min=1e-20) / 127
    return parts | {"steps": (weight / scales).round_().to(torch.int8).contiguous(), "scales": scales}


def rounded_layers(network: nn.Module) -> dict[str, nn.Linear]:
    """The encoder's own linear layers. A task's head is small, and stays exact."""
    stacks = [name for name, module in network.named_modules() if isinstance(module, nn.ModuleList)]
    return {
        name: module
        for name, module in network.named_modules()
        if type(module) is nn.Linear and name.startswith(tuple(stacks))
    }


@torch.no_grad()
def _channel_sizes(network: nn.Module, sample: torch.Tensor) -> dict[nn.Module, torch.Tensor]:
    sizes: dict[nn.Module, torch.Tensor] = {}

    def measure(layer: nn.Module, inputs: tuple[torch.Tensor]) -> None:
        sizes.setdefault(layer, inputs[0].abs().flatten(0, -2).amax(0))

    twin = sharing_weights(network)
    layers = rounded_layers(twin)
    for layer in layers.values():
        layer.register_forward_pre_hook(measure)
    twin(input_ids=sample[None])
    return {network.get_submodule(name): sizes[layer] for name, layer in layers.items() if layer in sizes}


def sharing_weights(network: Network) -> Network:
    """A copy whose layout and hooks can change while other threads use the network."""
    return copy.deepcopy(network, {id(weight): weight for weight in network.parameters()}).eval()


def graph_weights(network: nn.Module, int8: bool, sample: torch.Tensor | None = None) -> dict[str, torch.Tensor]:
    weights = {name: weight.detach() for name, weight in network.named_parameters()}
    sizes = _channel_sizes(network, sample) if int8 and sample is not None else {}
    for name, layer in rounded_layers(network).items() if int8 else ():
        weights |= {f"{name}.{part}": tensor for part, tensor in rounded(layer, sizes.get(layer)).items()}
    return weights
