"""PubMed's "PubMed format" (MEDLINE), saved as `.nbib` or `.txt`."""

import re
from collections.abc import Iterable, Iterator

from Bio import Medline

from .documents import Document, Tally, first_year, local_id
from .files import PathLike, open_text

_FIELD = re.compile(r"([A-Z][A-Z\s]{3})[-–](?:\s|$)")  # a word processor changes spaces and dashes


def _tidy(lines: Iterable[str]) -> Iterator[str]:
    """Lines as Biopython needs them: one blank line before each PMID and nowhere else, wrapped lines indented."""
    started = False
    for line in lines:
        if line.lstrip("\ufeff \t").startswith("PMID-"):  # joined files have a byte-order mark at each seam
            started = True
            yield "\n"
            yield f"PMID- {line.partition('-')[2].strip()}"
        elif started and line.strip():
            yield line if _FIELD.match(line) else f"      {line.strip()}"


def read_medline(path: PathLike, tally: Tally) -> Iterator[Document]:
    with open_text(path) as file:
        for number, record in enumerate(Medline.parse(_tidy(file)), 1):
            doi = re.search(r"(\S+) \[doi\]", " ".join([*record.get("AID", []), record.get("LID", "")]))
            yield Document(
                record["PMID"] or local_id(path, number),
                record.get("TI") or " ".join(record.get("BTI", [])) or record.get("TT", ""),
                record.get("AB") or " ".join(record.get("OAB", [])),
                retracted="Retracted Publication" in record.get("PT", []) or "RIN" in record,
                year=first_year(record.get("DP", "")),
                journal=record.get("TA") or record.get("JT", ""),
                doi=doi[1] if doi else "",
            )
