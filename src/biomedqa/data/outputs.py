"""Refusing, before any work is done, an output that would destroy an input or can't be written."""

import os
from collections.abc import Iterable

from .files import PathLike


def check_output(output: PathLike, inputs: Iterable[PathLike]) -> None:
    if os.path.isdir(output):
        raise ValueError(f"{output} is a folder. Give a file's name.")
    if os.path.exists(output) and any(os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        raise ValueError(f"{output} is also an input. Write to another file.")
