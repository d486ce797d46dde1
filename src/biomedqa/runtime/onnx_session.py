"""Running a network on ONNX Runtime, one window at a time on each thread."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import onnxruntime
import torch
from transformers import PreTrainedModel

from ..modeling.encoders import Packed, Reading
from .onnx_weights import graph_weights


@cache
def _threads(count: int, process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it gets its own."""
    return ThreadPoolExecutor(count)


class Session:
    """Windows never share a call. That needs no padding, and int8's scales can't depend on the rest of a batch."""

    def __init__(self, network: PreTrainedModel, graph: bytes, int8: bool, sample: torch.Tensor) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        # A plan is kept for each length, and lengths seldom repeat.
        options.enable_mem_pattern = False
        weights = graph_weights(network, int8, sample)
        named = {f"network.{name}": weight for name, weight in weights.items()}
        used = [name for name in named if name.encode() in graph]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(named[name].contiguous().numpy()) for name in used]
        options.add_external_initializers(used, values)
        self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.input_names = [one.name for one in self.session.get_inputs()]

    def __call__(self, network: PreTrainedModel, packed: Packed) -> Reading:
        words = network.get_input_embeddings()(packed.input_ids)
        given = {"words": words if packed.added is None else words + packed.added, "segments": packed.token_type_ids}
        arrays, ends = {name: given[name].numpy()[None] for name in self.input_names}, packed.lengths.cumsum()

        def run(index: int) -> list[np.ndarray]:
            window = slice(ends[index] - packed.lengths[index], ends[index])
            return self.session.run(None, {name: array[:, window] for name, array in arrays.items()})

        # Longest first, so that the threads finish together.
        order = np.argsort(-packed.lengths).tolist()
        results = dict(zip(order, _threads(torch.get_num_threads(), os.getpid()).map(run, order), strict=True))
        states, *logits = zip(*(results[index] for index in sorted(results)), strict=True)
        joined = [np.concatenate(states, axis=1)[0], *map(np.concatenate, logits)]
        return Reading(*map(torch.from_numpy, joined))
