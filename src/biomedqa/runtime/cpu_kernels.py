"""A faster CPU kernel for attention in bf16. It gives the same results, to rounding, for any encoder."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def has_fast_bf16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor | None:
    """In bf16, two plain products are about twice as fast as the fused kernel."""
    if is_causal or enable_gqa or not torch.is_autocast_enabled("cpu") or query.shape[-2] > 1024:
        return None
    scores = (query * (scale or query.shape[-1] ** -0.5)) @ key.transpose(-2, -1)
    if attn_mask is not None:
        # Added, not filled in: an addition costs nothing in the backward pass.
        scores += (torch.where(attn_mask, 0.0, -1e30) if attn_mask.dtype == torch.bool else attn_mask).to(scores.dtype)
    return functional.dropout(scores.softmax(-1), dropout_p, training=dropout_p > 0) @ value


class _Kernels(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = _attention(*args, **(kwargs or {})) if func is functional.scaled_dot_product_attention else None
        return func(*args, **(kwargs or {})) if result is None else result


def cpu_kernels(device: torch.device) -> AbstractContextManager[object]:
    """Swaps the kernel in, for this thread and this block alone, where it helps. No model is changed."""
    helps = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return _Kernels() if helps and torch.is_autocast_enabled("cpu") else nullcontext()
