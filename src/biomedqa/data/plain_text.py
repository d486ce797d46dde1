"""A plain text file as one document."""

import re
from collections.abc import Iterator
from pathlib import Path

from .documents import Document, Tally
from .files import PathLike, open_text

MAX_CHARACTERS = 1_000_000


def read_plain_text(path: PathLike, tally: Tally) -> Iterator[Document]:
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{path}: a plain text file is one paper, of at most {MAX_CHARACTERS:,} characters")
    # The title is the heading or first sentence. It ends at one white-space character, so offsets index the file.
    cut = re.search(r"(?<=\S)[^\S\n]*\n(?=\s*[\nA-Z])|(?<=\w{3}[.?!])\s(?=\s*[A-Z])", text)
    title, abstract = (text[: cut.end() - 1], text[cut.end() :]) if cut else (text, "")
    name = Path(path).name
    yield Document(f"./{name}" if name.isdigit() else name, title, abstract.rstrip())
