"""Running a padded-batch encoder over packed windows with as little padding as possible."""

import inspect
from collections.abc import Iterator
from typing import Any

import torch
from transformers import PreTrainedModel

# A CPU is fastest while a group's activations stay in cache; a GPU wants few, large calls.
_GROUP_TOKENS = {"cpu": 1024}
_ACCELERATOR_GROUP_TOKENS = 32768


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


def padded_groups(
    encoder: PreTrainedModel, input_ids: torch.Tensor, token_type_ids: torch.Tensor, window_lengths: torch.Tensor
) -> Iterator[tuple[list[int], torch.Tensor, dict[str, torch.Tensor]]]:
    """Each group's window indices, the packed position of each cell [windows, length], and the encoder's inputs."""
    longest = encoder.config.max_position_embeddings - 2
    lengths = [max(length, min(_rounded(length), longest)) for length in window_lengths.tolist()]
    starts = window_lengths.cumsum(0) - window_lengths
    has_segments = getattr(encoder.config, "type_vocab_size", 0) > 1
    has_segments = has_segments and "token_type_ids" in inspect.signature(encoder.forward).parameters
    for group in length_groups(lengths, _GROUP_TOKENS.get(input_ids.device.type, _ACCELERATOR_GROUP_TOKENS)):
        steps = torch.arange(lengths[group[0]], device=input_ids.device)
        mask = steps < window_lengths[group, None]
        positions = (starts[group, None] + steps) * mask
        inputs = {
            "input_ids": input_ids[positions].masked_fill(~mask, encoder.config.pad_token_id or 0),
            "attention_mask": mask,
        }
        if has_segments:
            inputs["token_type_ids"] = token_type_ids[positions]
        yield group, positions, inputs


def encode_packed(
    encoder: PreTrainedModel,
    input_ids: torch.Tensor,
    token_type_ids: torch.Tensor,
    window_lengths: torch.Tensor,
    added: torch.Tensor | None = None,
) -> torch.Tensor:
    """Last hidden states [tokens, hidden]. `added` [tokens, embedding] is added to the word embeddings."""
    states, cells, filled = [], torch.empty_like(input_ids), 0
    for _, positions, inputs in padded_groups(encoder, input_ids, token_type_ids, window_lengths):
        if added is not None:
            # Not `added[positions]`: padding repeats one position, which makes indexing's backward pass crawl on a GPU.
            extra = torch.nn.functional.embedding(positions, added)
            inputs["inputs_embeds"] = encoder.get_input_embeddings()(inputs.pop("input_ids")) + extra
        states.append(encoder(**inputs).last_hidden_state.flatten(0, 1))
        real = inputs["attention_mask"].flatten().nonzero()[:, 0]
        cells[positions.flatten()[real]] = filled + real
        filled += positions.numel()
    return torch.cat(states).index_select(0, cells)


def classify_windows(
    encoder: PreTrainedModel,
    input_ids: torch.Tensor,
    token_type_ids: torch.Tensor,
    window_lengths: torch.Tensor,
    with_states: bool = False,
) -> torch.Tensor:
    """Each window's logits [windows, labels], followed by its first token's last hidden state if asked."""
    rows, order = [], []
    for group, _, inputs in padded_groups(encoder, input_ids, token_type_ids, window_lengths):
        output = encoder(**inputs, output_hidden_states=with_states)
        parts = [output.logits, output.hidden_states[-1][:, 0]] if with_states else [output.logits]
        rows.append(torch.cat(parts, 1))
        order += group
    return torch.cat(rows)[torch.tensor(order).argsort()]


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
    attention.pos_ebd_size = near = min(reach, args[0].shape[1])
    return args, kwargs | {"rel_embeddings": distances[reach - near : reach + near]}
