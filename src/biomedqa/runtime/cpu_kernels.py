"""Faster CPU kernels for two of torch's functions. They give the same results, to rounding, for any encoder."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

# Under this many multiplications, calling oneDNN costs more than it saves.
_SMALL_PRODUCT = 1 << 22
# Kernels are compiled and cached for each shape. Heads, whose row counts never repeat, stay with torch.
_ROW_STEP = 8


def has_fast_bf16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


def _linear(input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor | None:
    """oneDNN's fp32 product. torch's default is MKL's, which leaves AVX-512 unused on AMD processors."""
    plain = input.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    rows = input.numel() // input.shape[-1]
    if torch.is_grad_enabled() or not plain or rows % _ROW_STEP or rows * weight.numel() < _SMALL_PRODUCT:
        return None
    return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")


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


_KERNELS: dict[object, Callable[..., torch.Tensor | None]] = {
    functional.linear: _linear,
    functional.scaled_dot_product_attention: _attention,
}


class _Kernels(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kernel = _KERNELS.get(func)
        result = kernel(*args, **(kwargs or {})) if kernel else None
        return func(*args, **(kwargs or {})) if result is None else result


def cpu_kernels(device: torch.device) -> AbstractContextManager[object]:
    """Swaps the kernels in, for this thread and this block alone, where they help. No model is changed."""
    helps = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return _Kernels() if helps and torch.backends.mkldnn.is_available() else nullcontext()
