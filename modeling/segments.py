"""Reductions over ragged groups. `index` [items] names each item's group; an empty group gives -inf, or 0 for sums."""

import torch


def _spread(index: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    return index.view(-1, *[1] * (values.dim() - 1)).expand_as(values)


def segment_sum(values: torch.Tensor, index: torch.Tensor, groups: int) -> torch.Tensor:
    return values.new_zeros(groups, *values.shape[1:]).index_add(0, index, values)


def segment_mean(values: torch.Tensor, index: torch.Tensor, groups: int) -> torch.Tensor:
    counts = segment_sum(values.new_ones(len(values)), index, groups).clamp(min=1)
    return segment_sum(values, index, groups) / _spread(counts, values[:1].expand(groups, *values.shape[1:]))


def segment_max(values: torch.Tensor, index: torch.Tensor, groups: int) -> torch.Tensor:
    empty = values.new_full((groups, *values.shape[1:]), -torch.inf)
    return empty.scatter_reduce(0, _spread(index, values), values, "amax")


def segment_logsumexp(values: torch.Tensor, index: torch.Tensor, groups: int) -> torch.Tensor:
    """`values` must be finite."""
    peak = segment_max(values.detach(), index, groups)
    # A group's sum is at least 1, from its peak. The clamp only keeps empty groups from giving NaN gradients.
    return peak + segment_sum((values - peak[index]).exp(), index, groups).clamp(min=0.5).log()
