"""A plain text file as one document."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...modeling.fields import MAX_CHARACTERS
from ..documents import Document, Tally
from ..files import PathLike, open_text
from .records import make_document

# A paper has one title and one abstract. A database's text export labels them, or numbers them, in every record.
_RECORD_LABEL = re.compile(
    r"^[ \t#*\"]*(?:(Title|TITLE|Abstract|ABSTRACT|title(?=\s*[:=])|abstract(?=\s*[:=]))[*\"]*[ ]*(?:[:=\t]|- |$)"
    r"|(TI|T1|AB|N2)(?: *[-:] |\t| (?=[A-Z][a-z]))|(%[TX]) |(PMID):? \d+(?: +\[.*)? *$"
    r"|(?i:(record|document|result):? #?\d+(?: of \d+)?\W*$)|(<)\d+> *$)",
    re.MULTILINE,
)


def read_text_file(path: PathLike, tally: Tally) -> Iterator[Document]:
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    labels = Counter("".join(groups) for groups in _RECORD_LABEL.findall(text))
    if max(labels.values(), default=0) > 1:
        raise ValueError(
            f"{path}: holds several records, in a text layout that cannot be read. "
            'Export them as RIS or, in PubMed, as Format "PubMed"; or give each paper a file of its own'
        )
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{path}: a plain text file is one paper, of at most {MAX_CHARACTERS:,} characters")
    # The title is the heading or first sentence. It ends at one white-space character, so offsets index the file.
    cut = re.search(r"(?<=\S)[^\S\n]*\n(?=\s*[\nA-Z])|(?<=\w{3}[.?!])\s(?=\s*[A-Z])", text)
    title, abstract = (text[: cut.end() - 1], text[cut.end() :]) if cut else (text, "")
    name = Path(path).name
    yield make_document(f"./{name}" if name.isdigit() else name, title, abstract.rstrip(), mentions=())
