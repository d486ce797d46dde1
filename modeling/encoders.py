"""Running a padded-batch encoder over packed windows with as little padding as possible."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

# A CPU is fastest while a group's activations stay in cache; a GPU wants few, large calls.
_GROUP_TOKENS = {"cpu": 1024}
_ACCELERATOR_GROUP_TOKENS = 65536
# cuDNN's attention is left out: it plans anew for every shape, and a batch's shape seldom repeats.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
# These take a finished mask. transformers would otherwise wait for the GPU, to see whether there is any padding.
_TAKE_FINISHED_MASK = ("bert", "roberta")


@dataclass(frozen=True)
class Packed:
    """Windows laid end to end."""

    input_ids: torch.Tensor  # [tokens]
    token_type_ids: torch.Tensor  # [tokens]
    lengths: np.ndarray  # [windows]
    added: torch.Tensor | None = None  # [tokens, embedding], added to the word embeddings
    # [tokens], for a causal network. Each branch goes on from its window's branch 0, and sees no other.
    branches: torch.Tensor | None = None


class Reading(NamedTuple):
    states: torch.Tensor  # [tokens, hidden]: the last layer's
    logits: torch.Tensor | None = None  # [windows, labels], from a network with a classification head


# Runs a network over windows. A faster back end replaces this call and nothing else.
Backend = Callable[[PreTrainedModel, Packed], Reading]


def on_host(tensor: torch.Tensor) -> np.ndarray:
    """A small tensor's values. A training loop leaves them in `host_copy`, so that no step waits for the GPU."""
    return tensor.host_copy if hasattr(tensor, "host_copy") else tensor.cpu().numpy()


def _rounded(length: int) -> int:
    """Kernels are compiled and cached for each shape, so lengths are rounded up to keep the shapes few."""
    step = 8 if length <= 128 else 16
    return -(-length // step) * step


def length_groups(lengths: list[int], budget: int) -> Iterator[list[int]]:
    """Indices from longest to shortest, in groups whose padded size is within the budget."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while order:
        size = max(1, budget // lengths[order[0]])
        yield order[:size]
        del order[:size]


def takes_segments(network: PreTrainedModel) -> bool:
    has_segments = getattr(network.config, "type_vocab_size", 0) > 1
    return has_segments and "token_type_ids" in inspect.signature(network.forward).parameters


def last_states(output: ModelOutput) -> torch.Tensor:
    """From a bare network, or from one with a head that was asked for its hidden states."""
    if "last_hidden_state" in output:
        return output.last_hidden_state
    return (output.get("hidden_states") or output.decoder_hidden_states)[-1]


def read_groups(
    network: PreTrainedModel, packed: Packed, groups: Sequence[tuple[list[int], int]], **options: bool
) -> tuple[Reading, ModelOutput]:
    """Each group is its windows' indices and the length to pad them to. Also gives the last group's own output."""
    device, lengths = packed.input_ids.device, packed.lengths
    starts = lengths.cumsum() - lengths

    def sent(values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(device, non_blocking=True)

    has_head = network.base_model is not network
    options = {"output_hidden_states": has_head} | options
    states, logits, cells, filled = [], [], np.empty(len(packed.input_ids), dtype=np.int64), 0
    for group, length in groups:
        real = np.arange(length) < lengths[group, None]  # [windows, length]
        places = (starts[group, None] + np.arange(length)) * real
        cells[places[real]], filled = filled + np.flatnonzero(real), filled + real.size
        mask, positions = sent(real), sent(places)
        inputs = {"input_ids": packed.input_ids[positions].masked_fill(~mask, network.config.pad_token_id or 0)}
        if takes_segments(network):
            inputs["token_type_ids"] = packed.token_type_ids[positions]
        if packed.added is not None:
            # Not `added[positions]`: padding repeats one position, which makes indexing's backward pass crawl on a GPU.
            extra = torch.nn.functional.embedding(positions, packed.added)
            inputs["inputs_embeds"] = network.get_input_embeddings()(inputs.pop("input_ids")) + extra
        if packed.branches is not None:
            branch = packed.branches[positions][:, None]
            seen = ((branch == 0) | (branch == branch.mT)).tril()  # [windows, length, length]
            inputs["position_ids"] = (seen.sum(-1) - 1) * mask
            mask = torch.where(seen, 0, -torch.inf)[:, None].to(network.dtype)
        elif device.type == "cuda" and network.config.model_type in _TAKE_FINISHED_MASK:
            mask = torch.where(mask, 0, -torch.inf)[:, None, None].to(network.dtype)
        with sdpa_kernel(_ATTENTION_KERNELS):
            output = network(**inputs, attention_mask=mask, **options)
        states.append(last_states(output).flatten(0, 1))
        logits.append(output.get("logits"))
    order = np.argsort([index for group, _ in groups for index in group])
    every_state = torch.cat(states).index_select(0, sent(cells))
    return Reading(every_state, torch.cat(logits)[sent(order)] if has_head else None), output


def read_with_torch(network: PreTrainedModel, packed: Packed) -> Reading:
    longest = network.config.max_position_embeddings - 2
    lengths = [max(length, min(_rounded(length), longest)) for length in packed.lengths.tolist()]
    budget = _GROUP_TOKENS.get(packed.input_ids.device.type, _ACCELERATOR_GROUP_TOKENS)
    return read_groups(network, packed, [(group, lengths[group[0]]) for group in length_groups(lengths, budget)])[0]


current_backend: ContextVar[Backend] = ContextVar("backend", default=read_with_torch)


@contextmanager
def using(backend: Backend) -> Iterator[None]:
    """For this thread and this block alone. No model is changed."""
    token = current_backend.set(backend)
    try:
        yield
    finally:
        current_backend.reset(token)


def read_windows(
    network: PreTrainedModel,
    input_ids: torch.Tensor,
    token_type_ids: torch.Tensor,
    window_lengths: torch.Tensor,
    added: torch.Tensor | None = None,
    branches: torch.Tensor | None = None,
) -> Reading:
    return current_backend.get()(network, Packed(input_ids, token_type_ids, on_host(window_lengths), added, branches))


def skip_unused_distances(encoder: torch.nn.Module) -> None:
    """DeBERTa scores 512 distances in each layer, even for a short sentence. Only those that occur are needed.

    The results are the same, in about half the time. Other encoders are left as they are.
    """
    for module in encoder.modules():
        if hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(_keep_near_distances, with_kwargs=True)


def _keep_near_distances(attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    distances = kwargs["rel_embeddings"]  # [2 * reach, hidden], with distance 0 in the middle
    reach = len(distances) // 2
    attention.pos_ebd_size = near = torch.sym_min(reach, args[0].shape[1])
    return args, kwargs | {"rel_embeddings": distances[reach - near : reach + near]}
