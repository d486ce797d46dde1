"""A standalone HTML report on an evaluation. It runs no script and loads nothing."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from ..data.files import PathLike
from ..data.outputs import write_output
from .comparison import Comparison


def write_report(
    summary: str, comparison: Comparison, path: PathLike, sections: Sequence[Mapping[str, object]] = ()
) -> None:
    """`sections` are those that cloze readers have, one each."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    page = template.render(
        summary=summary, means=_plot_means(comparison), differing=comparison.differing(), sections=sections
    )
    with write_output(path) as file:
        file.write(page)


def as_picture(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=160)
    return base64.b64encode(picture.getvalue()).decode()


def _plot_means(comparison: Comparison) -> str:
    means, count = comparison.means, len(comparison.names)
    figure = Figure(figsize=(5, 1 + 0.3 * len(means) * max(count, 1.5)), layout="constrained")
    axes = figure.subplots()
    for at in range(count):
        mean, low, high = 100 * np.array([own[at] for own in means.values()]).T
        places = np.arange(len(means)) + (at - (count - 1) / 2) * 0.6 / count
        axes.errorbar(mean, places, xerr=np.abs([mean - low, high - mean]), fmt="o", label=f"Model {at + 1}")
    axes.set_yticks(range(len(means)), list(means), parse_math=False)
    axes.set(xlabel="Percent, with its 95% interval", ylim=(len(means) - 0.5, -0.5))
    axes.grid(alpha=0.3, axis="x")
    figure.legend(loc="outside upper center", ncols=min(count, 4))
    return as_picture(figure)
