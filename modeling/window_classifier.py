"""Running a sequence classifier, pretrained head included, over packed windows."""

from typing import Any

import torch

from .encoder_calls import padded_groups


def classify_windows(
    encoder: Any,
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
