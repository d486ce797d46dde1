"""Choosing what runs a pipeline's encoder on a CPU: ONNX Runtime in int8 or fp32, or torch."""

import logging
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..modeling.encoders import Backend, Packed, Reading, read_with_torch, using
from ..pipelines.pipeline_base import ReaderPipeline
from .cpu_kernels import cpu_kernels
from .onnx_graphs import convert, stored_graph
from .onnx_weights import SAMPLE

logger = logging.getLogger(__name__)

# fp32 gives the same answers on both back ends. So torch begins, and hands over once it has run for about as long as
# the handover takes: seconds to open a stored graph, and to export a new one.
_BEFORE_OPENING, _BEFORE_EXPORTING = 2.0, 30.0


@dataclass
class _State:
    """Of one network in one precision, for as long as its weights stay as they are."""

    weights: tuple[object, ...]
    session: Backend | None = None
    seconds: float = 0.0


_states: dict[bool, WeakKeyDictionary[PreTrainedModel, _State]] = {int8: WeakKeyDictionary() for int8 in (False, True)}


def speed_up(pipe: ReaderPipeline) -> AbstractContextManager[object]:
    if pipe.autocast_dtype:
        return cpu_kernels(pipe.device)
    if pipe.device.type != "cpu" or pipe.model.dtype != torch.float32 or pipe.model.training:
        return nullcontext()
    is_checked = pipe.model.config.provenance.get("int8_check", {}).get("passed", False)
    int8 = pipe.precision == "int8" or pipe.precision == "auto" and is_checked
    return using(partial(_read, int8=int8, tokenizer=pipe.processor.tokenizer))


def _weights_now(network: PreTrainedModel) -> tuple[object, ...]:
    """A session has its own copy of the weights. Some writes leave torch's counter alone, so values are sampled too."""
    weights = list(network.parameters())
    samples = torch.cat([weight.reshape(-1)[:: weight.numel() // 8 + 1] for weight in weights]).numpy().tobytes()
    return samples, [None if weight.is_inference() else weight._version for weight in weights]


def _read(network: PreTrainedModel, packed: Packed, int8: bool, tokenizer: PreTrainedTokenizerBase) -> Reading:
    if packed.branches is not None:  # the graphs take no mask
        return read_with_torch(network, packed)
    state, weights = _states[int8].get(network), _weights_now(network)
    if state is None or state.weights != weights:
        state = _states[int8][network] = _State(weights)
    # A network with unmerged low-rank updates is in training, and changes too often to be worth a conversion.
    if state.session is None and (int8 or state.seconds > _BEFORE_OPENING and not hasattr(network, "peft_config")):
        # An ensemble's members can have other vocabularies. Any sample is correct, and a natural one is only finer.
        ids = torch.tensor(tokenizer(*SAMPLE).input_ids[: network.config.max_position_embeddings - 4])
        sample = ids % network.get_input_embeddings().num_embeddings
        state.session = _open(network, int8, sample, may_export=int8 or state.seconds > _BEFORE_EXPORTING)
    start = time.perf_counter()
    reading = (state.session or read_with_torch)(network, packed)
    state.seconds += time.perf_counter() - start
    return reading


def _open(network: PreTrainedModel, int8: bool, sample: torch.Tensor, may_export: bool) -> Backend | None:
    from .onnx_session import Session  # a GPU or a short run never needs it

    if graph := stored_graph(network, int8):
        return Session(network, graph, int8, sample)
    if not may_export:
        return None
    logger.info("Converting this %s encoder for ONNX Runtime. It is done once.", network.config.model_type)
    try:
        graph = convert(network, int8, check=lambda graph: _check(network, Session(network, graph, int8, sample), int8))
    except Exception as error:  # the exporter and the runtime raise many kinds
        if int8:
            raise ValueError(f"This {network.config.model_type} encoder can't run in int8. Use fp32.") from error
        logger.info("It can't be converted, so torch goes on.")
        return read_with_torch
    return Session(network, graph, int8, sample)


def _check(network: PreTrainedModel, session: Backend, int8: bool) -> None:
    """An export can fix a length in the graph without saying so, so a short and a long window are compared."""
    lengths = np.array([7, min(300, network.config.max_position_embeddings - 4)])
    ids = 5 + torch.arange(lengths.sum()) * 7 % (network.get_input_embeddings().num_embeddings - 5)
    packed = Packed(ids, torch.zeros_like(ids), lengths)
    ours, exact = session(network, packed).states, read_with_torch(network, packed).states
    if not (ours - exact).norm() <= (0.3 if int8 else 1e-3) * exact.norm():
        raise ValueError("The converted encoder gives other results.")
