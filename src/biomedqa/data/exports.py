"""Reading a literature export in any supported format."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from .bioc import read_bioc_xml
from .documents import Document, Tally
from .files import PathLike, open_text
from .json_documents import read_json_documents
from .pubtator import read_pubtator

Reader = Callable[[PathLike, Tally], Iterator[Document]]


def _pick_reader(path: PathLike) -> Reader:
    with open_text(path) as file:
        head = file.read(1 << 16).lstrip()
    if head.startswith("<"):
        return read_bioc_xml
    if head.startswith(("{", "[")):
        return read_json_documents
    if re.search(r"^\s*[^|\s]+\|[ta]\|", head, re.MULTILINE):
        return read_pubtator
    raise ValueError(f"{path}: not PubTator text or BioC")


def read_documents(path: PathLike, tally: Tally | None = None) -> Iterator[Document]:
    """Stream a file's documents. What was repaired or dropped is counted in `tally`."""
    yield from _pick_reader(path)(path, Counter() if tally is None else tally)
