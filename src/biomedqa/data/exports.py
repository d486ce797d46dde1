"""Reading a literature export in any supported format. The content picks the reader, since `.txt` can be anything."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator

from .bioc import read_bioc_xml
from .document_rows import read_csv_documents
from .documents import Document, Tally
from .files import PathLike, open_text, suffix
from .json_documents import read_json_documents
from .medline import read_medline
from .plain_text import read_plain_text
from .pubmed_xml import read_pubmed_xml
from .pubtator import read_pubtator
from .ris import read_ris

Reader = Callable[[PathLike, Tally], Iterator[Document]]

_USE_PUBMED_FORMAT = 'In PubMed, choose Save and then Format "PubMed"'
_SIGNATURES: list[tuple[str, Reader]] = [
    (r"\A<(?s:.*?)(?<=<)Pubmed(?:Book)?Article|\A<Pubmed", read_pubmed_xml),
    (r"\A<(?s:.*?)(?<=<)(?:collection|document)[\s>]|\A<(?:collection|document)[\s>]", read_bioc_xml),
    (r"\A(?:\{|\[\s*[{\]])", read_json_documents),
    (r"^ *PMID- ", read_medline),
    (r"^ *TY {1,2}- ", read_ris),
    (r"^ *[^|\s]+\|[ta]\|", read_pubtator),
]
# Read as plain text, these would put many papers under one name.
_OTHER_EXPORTS = [
    (r"\A1[.:] (?s:.*?)\bPMID:\s\d+", f'PubMed\'s "Abstract (text)" or "Summary (text)" export. {_USE_PUBMED_FORMAT}'),
    (r"\A(?:\d+\s+)*\d+\s*\Z", f"a list of PMIDs, with no abstracts. Search for them in PubMed. {_USE_PUBMED_FORMAT}"),
    (r"\AFN .*\nVR |^@\w+\{.*,$|\A%0 ", "a Web of Science, BibTeX or EndNote export. Export it as RIS instead"),
    (r"\A<", "XML or HTML, but neither PubMed XML nor BioC. Export the records as RIS or in PubMed format instead"),
]
_OTHER_FILES = {
    ".pdf": "Save its text as a .txt file",
    ".doc": "Save it as a .txt file",
    ".docx": "Save it as a .txt file",
    ".rtf": "Save it as a .txt file",
    ".xls": 'Save it as "CSV UTF-8"',
    ".xlsx": 'Save it as "CSV UTF-8"',
    ".zip": "Unpack it and give the folder",
}
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_EXPORT_SUFFIXES = (".nbib", ".medline", ".ris", ".xml", ".json", ".jsonl", ".pubtator", ".bioc")
SUFFIXES = (*_TEXT_SUFFIXES[:-1], *_TABLE_SUFFIXES, *_EXPORT_SUFFIXES)


def _pick_reader(path: PathLike) -> Reader:
    extension = suffix(path)
    if extension in _OTHER_FILES:
        raise ValueError(f"{path}: {extension} files cannot be read. {_OTHER_FILES[extension]}")
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise ValueError(f"{path}: a pipe cannot be read twice, as telling its format needs. Save it to a file")
    with open_text(path) as file:
        head = file.read(1 << 16).lstrip()
    if not head:
        raise ValueError(f"{path}: the file is empty")
    if "\0" in head:
        raise ValueError(f"{path}: holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8 and try again")
    if extension in _TABLE_SUFFIXES:
        return read_csv_documents
    for pattern, reader in _SIGNATURES:
        if re.search(pattern, head, re.MULTILINE):
            return reader
    for pattern, what in _OTHER_EXPORTS:
        if re.search(pattern, head, re.MULTILINE):
            raise ValueError(f"{path}: this is {what}")
    if re.search(r'(?i)\A(?=.*[\t,;].*\n)(?:.*[\t,;])?"?(?:abstract|ab)"?(?:[\t,;]\S|\n)', head):
        return read_csv_documents
    if extension not in _TEXT_SUFFIXES:
        raise ValueError(f"{path}: not PubMed format, PubMed XML, RIS, PubTator, BioC, CSV or JSON Lines")
    return read_plain_text


def read_documents(path: PathLike, tally: Tally | None = None) -> Iterator[Document]:
    """Stream a file's documents. What was repaired or dropped is counted in `tally`."""
    yield from _pick_reader(path)(path, Counter() if tally is None else tally)
