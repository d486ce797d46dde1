"""The dev figure by epoch, as in Lu et al.'s Figure 4."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def plot_history(name: str, stages: Sequence[Sequence[Mapping[str, float]]], metric: str, path: Path) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    epochs: list[float] = []
    for stage in stages:
        earlier = epochs[-1] if epochs else 0
        epochs += [earlier + scores["epoch"] for scores in stage]
    axes.plot(epochs, [100 * scores[metric] for stage in stages for scores in stage], marker="o", label=name)
    axes.set(xlabel="Epoch", ylabel=f"Dev {metric.replace('_', ' ')} (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)
