"""PubMed's "PubMed format" (MEDLINE), saved as `.nbib` or `.txt`."""

import re
from collections.abc import Iterable, Iterator

from Bio import Medline

from ..documents import Document, Tally
from ..files import PathLike, open_text
from .identifiers import bare_pmid, local_id
from .notices import LINK_NOTES
from .records import make_document, mesh_heading

_FIELD = re.compile(r"([A-Z][A-Z\s]{3})[-–](?:\s|$)")  # a word processor changes spaces and dashes
_RECORD = re.compile(r"PMID ?[-–]\s*(\S*)\s*$")
_USED = {"TI", "BTI", "TT", "AB", "OAB", "OABL", "DP", "LR", "TA", "JT", "VI", "PG", "AID", "LID", "FAU", "AU", "CN"}
_USED |= {"PT", "MH", "RN", "NM", *LINK_NOTES}
_TAGS = {f"{tag:4}- " for tag in _USED}


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    """The fields in use, one a line, and a blank line before each record.

    Biopython would split a record at any blank line, and make two entries of a wrapped substance or citation.
    """
    field: list[str] = []
    started = False
    for line in lines:
        tag = line[:6]
        if tag == "      " and "PMID-" not in line:  # a wrapped line
            if field:
                field.append(line.strip())
            continue
        # Files that were joined may have a byte-order mark, or no line break, at the seam.
        if "PMID" in line and (record := _RECORD.search(line)):
            before = line[: record.start()].strip("\ufeff \t")
            if not before or "PMID- " in line and (tag[4:] == "- " or "\ufeff" in line):
                yield from [" ".join(field)] if field else []
                yield from [before] if before[:6] in _TAGS else []
                yield "\n"
                field, started = [f"PMID- {record[1]}"], True
                continue
        if tag not in _TAGS:
            found = _FIELD.match(line)
            if not found:
                if field and line.strip():
                    field.append(line.strip())
                continue
            tag = f"{found[1].strip():4}- "
        if field:
            yield " ".join(field)
        field = [tag + line[6:].strip()] if started and tag in _TAGS else []
    if field:
        yield " ".join(field)


def _other_abstract(record: Medline.Record) -> str:
    """A publisher's abstract, in English if there is one."""
    abstracts, languages = record.get("OAB", [""]), record.get("OABL", [])
    return abstracts[languages.index("eng") if "eng" in languages[: len(abstracts)] else 0]


def read_medline(path: PathLike, tally: Tally) -> Iterator[Document]:
    with open_text(path) as file:
        for number, record in enumerate(Medline.parse(_unwrapped(file)), 1):
            doi = re.search(r"(\S+) \[doi\]", " ".join([*record.get("AID", []), record.get("LID", "")]))
            yield make_document(
                bare_pmid(record["PMID"]) or local_id(path, number),
                record.get("TI") or " ".join(record.get("BTI", [])) or record.get("TT", ""),
                record.get("AB") or _other_abstract(record),
                date=record.get("DP", ""),
                journal=record.get("TA") or record.get("JT", ""),
                volume=record.get("VI", ""),
                pages=record.get("PG", ""),
                doi=doi[1] if doi else "",
                authors=[*(record.get("FAU") or record.get("AU", [])), *record.get("CN", [])],
                types=record.get("PT", []),
                mesh=map(mesh_heading, record.get("MH", [])),
                # A substance is written `registry number (name)`.
                substances=[entry.partition(" (")[2][:-1] for entry in record.get("RN", [])] + record.get("NM", []),
                notes=[f"{note}: {cited}" for tag, note in LINK_NOTES.items() for cited in record.get(tag, ())],
                revision=(1, record["LR"]) if "LR" in record else None,
            )
