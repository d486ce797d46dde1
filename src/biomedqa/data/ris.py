"""RIS, as reference managers and bibliographic databases write it."""

import re
from collections.abc import Iterable, Iterator

import rispy

from .documents import Document, Tally, find_pmid, first_year, local_id
from .files import PathLike, open_text

_FIELD = re.compile(r"([A-Z][A-Z0-9])\s{1,2}[-–](?:\s(.*)|$)")
_USED = "TY TI T1 AB N2 AN ID C2 DB DP UR L2 N1 M1 M3 DO PY Y1 DA J2 JA JO JF T2".split()  # noqa: SIM905


def _records(lines: Iterable[str]) -> Iterator[list[str]]:
    """Each record's lines without its `ER`, which people's files lack at times. This keeps memory flat."""
    record: list[str] = []
    for line in lines:
        line = line.strip().lstrip("\ufeff")
        found = _FIELD.match(line)
        tag = found[1] if found else ""
        if tag in ("TY", "ER") and record:
            yield record
            record = []
        if tag == "TY" or (record and line):
            record.append(f"{tag}  - {found[2] or ''}" if found else line)
    if record:
        yield record


def _pmid(fields: dict[str, str]) -> str:
    """RIS has no tag for a PMID. Another database's accession number would link to the wrong paper."""
    if pmid := find_pmid(" ".join(fields[tag] for tag in ("UR", "L2", "AN", "N1", "M1"))):
        return pmid
    source = f"{fields['DB']} {fields['DP']}".strip().lower()
    if re.search(r"pubmed|medline|\bnlm\b", source):
        tags = ["AN", "ID"] if "ovid" in source else ["AN"]
    else:
        tags = ["C2"] if "scopus" in source else [] if source else ["AN"]
    return next((fields[tag] for tag in tags if re.fullmatch(r"[1-9][0-9]{0,7}", fields[tag])), "")


def _first(fields: dict[str, str], *tags: str) -> str:
    return next((fields[tag] for tag in tags if fields[tag]), "")


def read_ris(path: PathLike, tally: Tally) -> Iterator[Document]:
    # Every tag is a list, since some exporters write an abstract's paragraphs as repeated AB lines.
    parser = rispy.RisParser(
        mapping={tag: tag for tag in _USED}, list_tags=_USED[1:], delimiter_tags_mapping={}, skip_unknown_tags=True
    )
    with open_text(path) as file:
        for number, lines in enumerate(_records(file), 1):
            (record,) = parser.parse_lines(iter([*lines, "ER  - "]))
            fields = {tag: " ".join(record.get(tag, [])).strip() for tag in _USED[1:]}
            yield Document(
                _pmid(fields) or local_id(path, number),
                _first(fields, "TI", "T1"),
                _first(fields, "AB", "N2"),
                retracted=bool(re.search(r"(?i)retracted publication|retraction in\b", fields["M3"] + fields["N1"])),
                year=first_year(_first(fields, "PY", "Y1", "DA")),
                journal=_first(fields, "J2", "JA", "JO", "JF", "T2"),
                doi=fields["DO"],
            )
