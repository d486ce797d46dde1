"""Reading a literature export in any supported format. The content picks the reader, since `.txt` can be anything."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from ..documents import Document, Tally
from ..files import PathLike, is_stream, open_text, suffix
from ..tables import HEADER_WITHIN, header_score
from .bioc import read_bioc_xml
from .cochrane_text import read_cochrane_text
from .fulltext.jats import read_jats
from .json_documents import read_json_documents
from .medline import read_medline
from .pubmed_xml import read_pubmed_xml
from .pubtator import read_pubtator
from .records import Deletion
from .ris import read_ris
from .rows import ABSTRACT, COLUMNS
from .spreadsheets import read_csv, read_workbook
from .stored import is_library, read_stored
from .text_file import read_text_file

Reader = Callable[[PathLike, Tally], Iterator[Document | Deletion]]

_USE_PUBMED_FORMAT = 'In PubMed, choose Save and then Format "PubMed"'
_SIGNATURES: list[tuple[str, Reader]] = [
    (r"\A<(?s:.*?)(?<=<)Pubmed(?:Book)?Article|\A<Pubmed", read_pubmed_xml),
    (r"\A<(?s:.*?)(?<=<)(?:front[\s>]|pmc-articleset)", read_jats),
    (r"\A<(?s:.*?)(?<=<)(?:collection|document)[\s>]|\A<(?:collection|document)[\s>]", read_bioc_xml),
    (r"\A(?:\{|\[\s*[{\]])", read_json_documents),
    (r"^[ \t]*PMID ?[-–]\s", read_medline),
    (r"^[ \t]*(?:TY[^\S\n]{1,3}[-–]\s*[A-Za-z]+\s*$|ER[^\S\n]{1,3}[-–]\s*$|TY  - )", read_ris),
    (r"^Record #\d+ of \d+\s+[A-Z]{2}: ", read_cochrane_text),
    (r"^ *[^|\s]+\|[ta]\|", read_pubtator),
]
# Read as plain text, these would put many papers under one name.
_OTHER_EXPORTS = [
    (r"\A1[.:] (?s:.*?)\bPMID:\s\d+", f'PubMed\'s "Abstract (text)" or "Summary (text)" export. {_USE_PUBMED_FORMAT}'),
    (r"\A(?:\d+\s+)*\d+\s*\Z", f"a list of PMIDs, with no abstracts. Search for them in PubMed. {_USE_PUBMED_FORMAT}"),
    (r"\AFN .*\nVR |^@\w+\{.*,$|\A%0 ", "a Web of Science, BibTeX or EndNote export. Export it as RIS instead"),
    (
        r"\A<(?!\d)",
        "XML or HTML, but not PubMed XML, JATS or BioC. Export the records as RIS or in PubMed format instead",
    ),
]
_OTHER_FILES = {
    ".doc": "Save it as a .txt file",
    ".docx": "Save it as a .txt file",
    ".rtf": "Save it as a .txt file",
    ".xls": "Save it as .xlsx",
    ".ods": "Save it as .xlsx",
    ".zip": "Unpack it and give the folder",
}
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_EXPORT_SUFFIXES = (".nbib", ".medline", ".ris", ".xml", ".json", ".jsonl", ".pubtator", ".bioc", ".nxml", ".pdf")
SUFFIXES = (*_TEXT_SUFFIXES[:-1], *_TABLE_SUFFIXES, *_WORKBOOK_SUFFIXES, *_EXPORT_SUFFIXES)


def _has_table_header(head: str) -> bool:
    """Whether a text is a table: its first line names a column of abstracts, or a later one names three fields."""
    rows = [re.split(r"[\t,;|]", line) for line in head.split("\n", HEADER_WITHIN)[:-1]]
    if rows and len(rows[0]) > 1 and header_score(rows[0], ABSTRACT):
        return True
    return any(header_score(row, COLUMNS) > 2 or row[0] == '"TITLE"' for row in rows)


def _pick_reader(path: PathLike) -> Reader:
    extension = suffix(path)
    if extension in _OTHER_FILES:
        raise ValueError(f"{path}: {extension} files cannot be read. {_OTHER_FILES[extension]}")
    if is_stream(path):
        raise ValueError(f"{path}: a pipe cannot be read twice, as telling its format needs. Save it to a file")
    if extension == ".pdf":
        from .fulltext.pdf import read_pdf  # only a PDF needs its large library

        return read_pdf
    if is_library(path):
        return read_stored
    if extension in _WORKBOOK_SUFFIXES:
        return read_workbook
    with open_text(path) as file:
        head = file.read(1 << 16).lstrip()
    if not head:
        raise ValueError(f"{path}: the file is empty")
    if "\0" in head:
        raise ValueError(f"{path}: holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8 and try again")
    if extension in _TABLE_SUFFIXES:
        return read_csv
    for pattern, reader in _SIGNATURES:
        if re.search(pattern, head, re.MULTILINE):
            return reader
    for pattern, what in _OTHER_EXPORTS:
        if re.search(pattern, head, re.MULTILINE):
            raise ValueError(f"{path}: this is {what}")
    if _has_table_header(head):
        return read_csv
    if extension not in _TEXT_SUFFIXES:
        raise ValueError(f"{path}: not PubMed format, PubMed XML, RIS, JATS, PubTator, BioC, CSV, Excel or JSON Lines")
    return read_text_file


def read_records(path: PathLike, tally: Tally) -> Iterator[Document | Deletion]:
    """Stream a file's documents, and the deletions that PubMed's update files hold."""
    for record in _pick_reader(path)(path, tally):
        if isinstance(record, Deletion) or record.pmid or record.text.strip():
            yield record
        else:
            tally["empty records"] += 1


def read_documents(path: PathLike, tally: Tally | None = None) -> Iterator[Document]:
    """Stream a file's documents, unmerged. What was repaired or dropped is counted in `tally`."""
    records = read_records(path, Counter() if tally is None else tally)
    return (record for record in records if isinstance(record, Document))
