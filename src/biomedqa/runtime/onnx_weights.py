"""The weights that a graph asks for, from a live network. In int8, a graph names a layer's rounded weights."""

import torch
from torch import nn

BLOCK = 128


def is_blockwise(layer: nn.Linear) -> bool:
    """A few huge values enter the layers that narrow, and one scale for a whole window would drown the others."""
    import os

    if os.environ.get("BW") == "all":
        return layer.in_features % BLOCK == 0
    return layer.in_features > layer.out_features and layer.in_features % BLOCK == 0


@torch.no_grad()
def rounded(layer: nn.Linear) -> dict[str, torch.Tensor]:
    """Whole numbers and their scales, as ONNX Runtime's MatMulNBits or DynamicQuantizeMatMul takes them."""
    weight = layer.weight.view(layer.out_features, -1, BLOCK if is_blockwise(layer) else layer.in_features)
    low, high = weight.aminmax(dim=2, keepdim=True)
    scales = torch.maximum(-low, high).clamp(min=1e-20) / 127
    steps = (weight / scales).round_()
    if is_blockwise(layer):
        return {"steps": steps.add_(128).to(torch.uint8), "scales": scales[..., 0]}
    return {"steps": steps[:, 0].to(torch.int8).T.contiguous(), "scales": scales[:, 0, 0]}


def rounded_layers(network: nn.Module) -> dict[str, nn.Linear]:
    """The encoder's own linear layers. A task's head is small, and stays exact."""
    stacks = [name for name, module in network.named_modules() if isinstance(module, nn.ModuleList)]
    return {
        name: module
        for name, module in network.named_modules()
        if type(module) is nn.Linear and name.startswith(tuple(stacks))
    }


def graph_weights(network: nn.Module, int8: bool) -> dict[str, torch.Tensor]:
    weights = {name: weight.detach() for name, weight in network.named_parameters()}
    for name, layer in rounded_layers(network).items() if int8 else ():
        del weights[f"{name}.weight"]
        weights |= {f"{name}.{part}": tensor for part, tensor in rounded(layer).items()}
    return weights
