"""Which precision a recipe trains in on this machine."""

import torch

from ..runtime.cpu_kernels import has_fast_bf16
from .settings import Recipe


def uses_gpu(recipe: Recipe) -> bool:
    return torch.cuda.is_available() and not recipe.cpu


def half_precision(recipe: Recipe) -> torch.dtype | None:
    """The type for autocast, or None for fp32. "auto" is mixed precision wherever the hardware has it."""
    if recipe.precision == "fp16" and not uses_gpu(recipe):
        raise ValueError("Training in fp16 needs a GPU. Use --precision auto.")
    if recipe.precision != "auto":
        return {"fp32": None, "fp16": torch.float16, "bf16": torch.bfloat16}[recipe.precision]
    if uses_gpu(recipe):
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if has_fast_bf16() else None
