"""Exporting a network that reads one window, given as word embeddings."""

import logging
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import onnx
import torch
from torch import nn
from transformers import AttentionInterface, PreTrainedModel

from ..modeling.encoders import last_states, takes_segments
from .onnx_weights import graph_weights, narrows, rounded, rounded_layers, sharing_weights

# Every token of these attends to every other, which is all that the fused operator is told.
_PLAIN_ATTENTION = ("bert", "roberta", "xlm-roberta", "electra", "distilbert")


def _operator(name: str, inputs: list[torch.Tensor | None], width: int, **settings: float) -> torch.Tensor:
    """One of ONNX Runtime's own operators. Its result is [1, tokens, width]."""
    shape = (*inputs[0].shape[:-1], width)  # type: ignore[union-attr]
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}", inputs, dict(settings), dtype=torch.float32, shape=shape, version=1
    )


def _fused_attention(
    module: nn.Module, *inputs: torch.Tensor, scaling: float | None = None, **_: object
) -> tuple[torch.Tensor, None]:
    heads, size = inputs[0].shape[1], inputs[0].shape[3]
    joined: list[torch.Tensor | None] = [one.transpose(1, 2).flatten(2) for one in inputs[:3]]
    attended = _operator("MultiHeadAttention", joined, heads * size, num_heads=heads, scale=scaling or size**-0.5)
    return attended.unflatten(2, (heads, size)), None


class _Int8Linear(nn.Module):
    steps: torch.Tensor
    scales: torch.Tensor
    channels: torch.Tensor

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.narrows, self.width, self.bias = narrows(layer), layer.out_features, layer.bias
        # Only `_distance_scores` reads it. A weight that nothing reads is left out of the graph.
        self.weight = layer.weight
        for name, tensor in rounded(layer).items():
            self.register_buffer(name, tensor)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        weights = [self.steps, self.scales, None]
        if not self.narrows:
            return _operator("DynamicQuantizeMatMul", [states * self.channels, *weights, self.bias], self.width)
        # What follows an activation is seldom far below zero, so the highest value stands for the size.
        sizes = states.amax(-1, keepdim=True).clamp(min=0.2)
        product = _operator("DynamicQuantizeMatMul", [states * sizes.reciprocal(), *weights], self.width) * sizes
        return product if self.bias is None else product + self.bias


def _distance_scores(
    attention: Any,
    table: Callable[[], torch.Tensor],
    query: torch.Tensor,
    key: torch.Tensor,
    distances: torch.Tensor,
    _: torch.Tensor,
    scale_factor: int,
) -> torch.Tensor:
    """DeBERTa's scores for the distances between tokens.

    Its own code projects the distances' embeddings again for each window, which is a fifth of the work. Here the whole
    table is projected and then cut, so the session works it out once, as a constant, and in fp32.
    """
    reach, (heads, length, size) = len(table()) // 2, query.shape
    near = torch.sym_min(reach, length)

    def scores(content: torch.Tensor, layer: nn.Linear, steps: torch.Tensor) -> torch.Tensor:
        projected = nn.functional.linear(table(), layer.weight, layer.bias) / (size * scale_factor) ** 0.5
        nearby = projected.unflatten(1, (heads, size)).transpose(0, 1)[:, reach - near : reach + near]
        return (content @ nearby.mT).gather(-1, (steps + near).clamp(0, 2 * near - 1).expand(heads, -1, -1))

    return scores(query, attention.key_proj, distances) + scores(key, attention.query_proj, -distances).mT


class _OneWindow(nn.Module):
    def __init__(self, network: PreTrainedModel) -> None:
        super().__init__()
        self.network, self.takes_segments = network, takes_segments(network)

    def forward(self, words: torch.Tensor, segments: torch.Tensor) -> tuple[torch.Tensor, ...]:
        has_head = self.network.base_model is not self.network
        further = {"token_type_ids": segments} if self.takes_segments else {}
        output = self.network(inputs_embeds=words, output_hidden_states=has_head, **further)
        return last_states(output), *([output.logits] if has_head else [])


def export(network: PreTrainedModel, int8: bool) -> bytes:
    twin = sharing_weights(network)
    for name, layer in rounded_layers(twin).items() if int8 else ():
        twin.set_submodule(name, _Int8Linear(layer))
    for module in twin.modules():
        if getattr(module, "share_att_key", False) and set(twin.config.pos_att_type) == {"c2p", "p2c"}:
            table = twin.base_model.encoder.get_rel_embedding
            module.disentangled_attention_bias = partial(_distance_scores, module, table)  # type: ignore[assignment]
    if twin.config.model_type in _PLAIN_ATTENTION:
        AttentionInterface.register("biomedqa_onnx", _fused_attention)
        twin.set_attn_implementation("biomedqa_onnx")
    example = torch.zeros(1, 11, network.get_input_embeddings().embedding_dim), torch.zeros(1, 11, dtype=torch.long)
    exporter_log = logging.getLogger("torch.onnx")
    level = exporter_log.level
    exporter_log.setLevel(logging.ERROR)  # it warns of every operator of torchvision
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            program = torch.onnx.export(
                _OneWindow(twin).eval(),
                example,
                input_names=["words", "segments"],
                dynamic_shapes=[{1: torch.export.Dim.DYNAMIC}] * 2,
                opset_version=20,
                # Optimising would fold weights into constants. The session optimises once it has them.
                optimize=False,
                verbose=False,
            )
    finally:
        exporter_log.setLevel(level)
    assert program is not None
    return _without_weights(program.model_proto, set(graph_weights(network, int8))).SerializeToString()


def _without_weights(model: onnx.ModelProto, names: set[str]) -> onnx.ModelProto:
    """Also drops the exporter's notes, which hold local paths."""
    for tensor in model.graph.initializer:
        if tensor.name.removeprefix("network.") in names:
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="given")
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    # ONNX Runtime reads only the formats that it knows, and nothing here needs a newer one.
    model.ir_version = 10
    return model
