"""Attention as two plain matrix products. In bf16 on a CPU, that is about twice as fast as torch's fused kernel."""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import sdpa_mask

NAME = "biomedqa_matmul"


def has_fast_bf16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


def _attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    scores = (query * (scaling or query.shape[-1] ** -0.5)) @ key.transpose(2, 3)  # [windows, heads, length, length]
    if attention_mask is not None:
        # Added, not filled in: an addition costs nothing in the backward pass.
        scores += torch.where(attention_mask, 0.0, -1e30).to(scores.dtype)
    weights = torch.nn.functional.dropout(scores.softmax(-1), dropout, training=dropout > 0)
    return (weights @ value).transpose(1, 2).contiguous(), None


AttentionInterface.register(NAME, _attention)
AttentionMaskInterface.register(NAME, sdpa_mask)


def use_matmul_attention(encoder: Any) -> None:
    """Leaves alone an encoder that has no pluggable attention, and any with a decoder, which needs causal masks."""
    config = getattr(encoder, "config", None)
    if getattr(encoder, "_supports_attention_backend", False) and config and not config.is_encoder_decoder:
        config._attn_implementation = NAME
