"""What the scripts that fit the tables of `ask` share."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from biomedqa.literature.fitted import table, table_path


def save_table(name: str, value: Any) -> None:
    table_path(name).write_text(json.dumps(value, separators=(",", ":")) + "\n", encoding="utf-8")
    table.cache_clear()


def minimise(loss: Callable[[], torch.Tensor], weights: torch.Tensor) -> None:
    optimiser = torch.optim.LBFGS([weights.requires_grad_()], max_iter=200, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        value = loss()
        value.backward()
        return value

    optimiser.step(step)


def fit_best_of_bag(bags: list[tuple[np.ndarray, bool]], rising: bool = False) -> list[float]:
    """Logistic regression in which a bag of rows scores as its best row. Gives the weights, then the bias.

    With `rising`, no weight is negative.
    """
    bags = [(rows, label) for rows, label in bags if len(rows)]
    rows = torch.tensor(np.concatenate([rows for rows, _ in bags]))
    owner = torch.repeat_interleave(torch.tensor([len(rows) for rows, _ in bags]))
    labels = torch.tensor([label for _, label in bags], dtype=rows.dtype)
    weights = torch.full((rows.shape[1] + 1,), 0.1, dtype=rows.dtype)

    def slopes() -> torch.Tensor:
        return weights[:-1].square() if rising else weights[:-1]

    def loss() -> torch.Tensor:
        best = torch.full_like(labels, -99).scatter_reduce(0, owner, rows @ slopes() + weights[-1], "amax")
        return torch.nn.functional.binary_cross_entropy_with_logits(best, labels) + 1e-4 * slopes().square().sum()

    minimise(loss, weights)
    return [round(weight, 3) for weight in [*slopes().tolist(), weights[-1].item()]]
