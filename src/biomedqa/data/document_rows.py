"""Documents from rows with a title and an abstract, in CSV or JSON."""

import re
from collections.abc import Iterator
from typing import Any

from .documents import Document, Tally, find_pmid, first_year, local_id
from .files import PathLike
from .tables import column_key, find_header, read_rows

# Each field's column names, as PubMed, Scopus, Web of Science, Zotero and people spell them.
_TITLE = ("title", "articletitle", "documenttitle", "ti")
_ABSTRACT = ("abstract", "abstracttext", "abstractnote", "abstracts", "ab", "text")
_PMID = ("pmid", "pubmedid", "medlinepmid", "pubmed", "pm")
_YEAR = ("year", "publicationyear", "py", "date")
_JOURNAL = ("journal", "journalbook", "sourcetitle", "publicationtitle", "so")
_EMPTY = {"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "[no abstract available]", "no abstract available"}
DOCUMENT_COLUMNS = _TITLE + _ABSTRACT


def _value(row: dict[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        value = row.get(name)
        if isinstance(value, dict):  # sections by their labels
            value = [f"{label}: {text}" for label, text in value.items()]
        text = " ".join(" ".join(map(str, value)).split() if isinstance(value, list) else str(value).split())
        if text.lower() not in _EMPTY:
            return text
    return ""


def row_document(row: dict[str, Any], path: PathLike, number: int, tally: Tally) -> Document:
    row = {column_key(name): value for name, value in row.items()}
    if not any(name in row for name in DOCUMENT_COLUMNS):
        raise ValueError(f"{path}, record {number}: has no title or abstract, only {', '.join(row) or 'nothing'}")
    given = _value(row, _PMID)
    # Spreadsheets and pandas write 12345678 as 12,345,678 or 12345678.0.
    digits = re.fullmatch(r"'?0*([1-9][0-9]{0,2}(?:[,. '’]?[0-9]{3})*)(?:[.,]0{1,2})?", given)
    pmid = re.sub(r"\D", "", digits[1]) if digits else find_pmid(f"{given} {_value(row, ('url', 'link', 'id'))}")
    if given and not pmid:
        tally["unreadable PMIDs"] += 1
    kind = _value(row, ("publicationtype", "publicationtypes", "documenttype"))
    return Document(
        pmid or local_id(path, _value(row, ("id",)) or number),
        _value(row, _TITLE),
        _value(row, _ABSTRACT),
        retracted=_value(row, ("retracted",)).lower() in ("true", "yes", "y", "1", "x") or "retracted" in kind.lower(),
        year=first_year(_value(row, _YEAR)),
        journal=_value(row, _JOURNAL),
        doi=_value(row, ("doi", "di")),
    )


def read_csv_documents(path: PathLike, tally: Tally) -> Iterator[Document]:
    header = find_header(path, _ABSTRACT)
    if header is None:
        raise ValueError(
            f"{path}: has no column named Abstract. PubMed's CSV export holds no abstracts: "
            'in PubMed, choose Save and then Format "PubMed" instead'
        )
    for number, row in enumerate(read_rows(path, *header), 1):
        yield row_document(row, path, number, tally)
