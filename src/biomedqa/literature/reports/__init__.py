"""Writing results in the format that a file's name asks for."""

import json
from collections.abc import Callable, Iterable
from typing import IO

from ...data.files import PathLike, suffix
from ...data.outputs import write_output
from ..results import Result
from .csv import write_csv
from .html import write_html
from .ris import write_ris
from .terminal import write_terminal

# The last argument is a sentence on what was read.
Writer = Callable[[Iterable[Result], IO[str], str], None]


def _without_abstracts(value: object) -> object:
    """A result holds its papers' abstracts for RIS, and would repeat them for every quotation."""
    if isinstance(value, dict):
        return {key: _without_abstracts(own) for key, own in value.items() if key != "abstract" or "pmid" not in value}
    return list(map(_without_abstracts, value)) if isinstance(value, list) else value


def write_jsonl(results: Iterable[Result], file: IO[str], source: str) -> None:
    for result in results:
        file.write(json.dumps(_without_abstracts(result.to_dict())) + "\n")


WRITERS: dict[str, Writer] = {
    "table": write_terminal,
    "jsonl": write_jsonl,
    "csv": write_csv,
    "html": write_html,
    "ris": write_ris,
}
_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".html": "html", ".htm": "html", ".txt": "table", ".ris": "ris"}


def writer_for(path: PathLike) -> Writer:
    if suffix(path) not in _BY_SUFFIX:
        raise ValueError(f"{path}: the output's name must end in .csv (for Excel), .jsonl, .html, .ris or .txt")
    return WRITERS[_BY_SUFFIX[suffix(path)]]


def write_report(results: Result | Iterable[Result], path: PathLike, source: str = "") -> None:
    """Write a `.csv`, `.jsonl`, `.html`, `.ris` or `.txt` file. `source` is a sentence for the top of the HTML page."""
    writer = writer_for(path)
    with write_output(path, newline="") as file:
        writer([results] if isinstance(results, Result) else results, file, source)
