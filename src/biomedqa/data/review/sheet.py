"""An evidence table as a spreadsheet: its headers, and the checks that tell which cells a person has edited."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ..exports.identifiers import bare_doi
from ..files import PathLike
from ..tables import column_key, named_rows
from .corrections import NO_TEXT, NOT_REPORTED, UNREAD, ColumnRecord, Correction, Corrections, PaperKey, Quote

PAPER_HEADERS = ("PMID", "DOI", "First author", "Year", "Title", "Flags", "Read")
DETAILS = ("quotation", "where", "confidence", "status")  # each column has these too, as "Dose: quotation"
CHECKS, RECORD = "Checks", "Made with"
KEY_HEADERS = ("pmid", "doi", "title")
_ACCEPTED = re.compile(r"(?i)accept|ok\b|okay|yes\b|y\b|x\b|correct$|checked|✓|✔")


def is_reserved(name: str) -> bool:
    is_detail = name.lower().endswith(tuple(f": {detail}" for detail in DETAILS))
    return is_detail or column_key(name) in ("", "abstract", *map(column_key, (*PAPER_HEADERS, CHECKS, RECORD)))


def _typed(cell: str) -> str:
    """A cell without the apostrophe that protects it from a spreadsheet."""
    return " ".join(cell.removeprefix("'").split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def _value_digest(cell: str) -> str:
    """The same for all the ways in which a spreadsheet may save an untouched number, such as 12.50% and 12,5%."""
    text = _typed(cell)
    if re.fullmatch(r"\d{1,3}(?:,\d{3})+", text):
        text = text.replace(",", "")
    if number := re.fullmatch(r"(\d*[.,]?\d+) ?(%?)", text):
        text = f"{float(number[1].replace(',', '.'))}{number[2]}"
    return _digest(text.casefold())


def checks(cells: Mapping[str, str]) -> str:
    """A short digest of each column's name with one of its cell, as written."""
    return "c " + " ".join(f"{_digest(column_key(name))}{_value_digest(text)}" for name, text in cells.items())


def _correction(paper: PaperKey, name: str, row: Mapping[str, str]) -> Correction | None:
    key = column_key(name)
    text, status = _typed(row[key]), row.get(f"{key}status", "").strip().lower()
    written = {entry[:6]: entry[6:] for entry in row.get(column_key(CHECKS), "").split()[1:]}.get(_digest(key))
    # With no check, the column or the row is a person's own, and whatever stands in it is theirs.
    edited = _value_digest(text) != written if written else bool(text)
    answer = "" if text.lower() in (NOT_REPORTED, NO_TEXT, UNREAD) else text
    if not (edited or status in ("corrected", "cleared") or _ACCEPTED.match(status)):
        return None
    is_changed = edited or status in ("corrected", "cleared")
    sentences = _typed(row.get(f"{key}quotation", "")).split(" | ") if answer else []
    return Correction(
        paper=paper,
        column=name,
        review="accepted" if not is_changed else "corrected" if answer else "cleared",
        answer=answer,
        quotes=tuple(Quote(sentence=sentence) for sentence in sentences if sentence),
    )


def read_sheet(cells: Iterator[list[str]], path: PathLike) -> Corrections:
    """`cells` starts with the row of headers."""
    header = next(cells)
    names = [_typed(name) for name in header if not is_reserved(_typed(name))]
    columns: Iterable[object] = ()
    found: list[Correction] = []
    for row in named_rows(iter([header, *cells]), path):
        with suppress(ValueError, LookupError, TypeError):
            columns = json.loads(row[column_key(RECORD)])["columns"]
        pmid = re.sub(r"[.,]0$|\D", "", row.get("pmid", ""))
        year = row.get("year", "")[:4]
        paper = PaperKey(pmid=pmid, doi=bare_doi(row.get("doi", "")), title=_typed(row.get("title", "")), year=year)
        found += filter(None, (_correction(paper, name, row) for name in names))
    return Corrections(columns=tuple(map(ColumnRecord.model_validate, columns)), cells=tuple(found))
