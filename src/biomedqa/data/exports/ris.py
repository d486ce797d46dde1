"""RIS, as reference managers and bibliographic databases write it."""

import re
from collections.abc import Iterable, Iterator

from ..documents import Document, Tally
from ..files import PathLike, open_text
from .identifiers import bare_doi, bare_pmid, is_medline, labelled_pmid, linked_doi, linked_pmid, local_id, noted_pmid
from .records import is_placeholder, make_document

# Each tag's values, in the order of the file. A value keeps its line breaks, since EndNote lists one item a line.
Record = dict[str, list[str]]

_FIELD = re.compile(r"([A-Z][A-Z0-9])(\s{1,3})[-–](?:\s+(.*)|$|(?<=\s\s-)(.*))")
_TITLE = ("TI", "T1")
_ABSTRACT = ("AB", "N2")
_AUTHORS = ("AU", "A1")
_DATE = ("PY", "Y1", "DA", "YR")
_JOURNAL = ("J2", "JA", "JO", "JF", "T2")
_LINKS = ("UR", "L1", "L2", "L3", "LK")
_COMMON = {"TY", "DO", "AN", "DB", "KW", "N1", "VL", "SP", *_TITLE, *_ABSTRACT, *_AUTHORS, *_DATE, *_JOURNAL, *_LINKS}
_MAY_HOLD_PMID = ("AN", "ID", "M1", "M2", *(f"{letter}{digit}" for letter in "CU" for digit in range(1, 9)))


def _is_wrapped_text(field: re.Match[str], record: Record, last: str, two_spaces: bool) -> bool:
    """Whether a line such as `HR - positive tumours` only looks like a field, and goes on with a title or abstract."""
    tag, spaces, value = field[1], field[2], field[3]
    if len(spaces) > 1 or not value or last not in _TITLE + _ABSTRACT or tag == "TY" and value.isupper():
        return False
    mid_sentence = last in _ABSTRACT and not record[last][-1].endswith((".", "?", "!", ")", "]"))
    return tag == "ER" or two_spaces + mid_sentence + (tag not in _COMMON) >= 2


def _records(lines: Iterable[str]) -> Iterator[Record]:
    """rispy is not used, as it drops the fields before a late `TY` and ends a record at a wrapped `ER - positive`."""
    record: Record = {}
    last, two_spaces = "", True
    for line in lines:
        line = line.replace("\ufeff", "").strip()
        if line.startswith("ER") and (seam := re.match(r"ER\s+-\s*(?=TY\s+-)", line)):  # files that were joined
            line = line[seam.end() :]
        field = _FIELD.match(line)
        if not field or _is_wrapped_text(field, record, last, two_spaces):
            if record and line:
                record[last][-1] += f"\n{line}"
            continue
        tag = field[1]
        # Without `ER`, a second type or a second title after an abstract starts the next record.
        second_title = tag in _TITLE and tag != last and tag in record and any(one in record for one in _ABSTRACT)
        if record and (tag == "ER" or tag == "TY" and "TY" in record or second_title):
            yield record
            record = {}
        if tag != "ER":
            two_spaces = two_spaces if record else len(field[2]) > 1
            record.setdefault(tag, []).append(field[3] or field[4] or "")
            last = tag
    if record:
        yield record


def _values(record: Record, *tags: str) -> list[str]:
    return [value for tag in tags for value in record.get(tag, ()) if value]


def _lines(record: Record, *tags: str) -> list[str]:
    return [line for value in _values(record, *tags) for line in value.split("\n")]


def _first(record: Record, *tags: str) -> str:
    return next(iter(_values(record, *tags)), "")


def _prose(record: Record, tags: tuple[str, ...]) -> str:
    """The first of the tags that has text. Some exporters repeat the tag for each paragraph."""
    texts = (" ".join(dict.fromkeys(_values(record, tag))) for tag in tags)
    return next((text for text in texts if not is_placeholder(text)), "")


def _pmids(record: Record, links: str) -> Iterator[str]:
    """RIS has no tag for a PMID. These are the places where databases put it, the surest first."""
    database = " ".join(_values(record, "DB", "DP")).lower()
    source = f"{database} {links.lower()}"
    yield bare_pmid(_first(record, "PM")) or labelled_pmid(_first(record, "PM"))
    if "scopus" in source:
        yield bare_pmid(_first(record, "C2"))
    if "embase" in source:
        yield bare_pmid(_first(record, "C5"))
    yield from map(labelled_pmid, _lines(record, *_MAY_HOLD_PMID))
    if is_medline(database) and "proquest" not in source:
        yield bare_pmid(_first(record, "AN"))
    yield linked_pmid(links)
    # Ovid opens a record with its database and the PMID. Reference managers use `ID` for their own record number.
    if is_medline(database) and "ovid" in database and list(record)[:3] == ["TY", "DB", "ID"]:
        yield bare_pmid(_first(record, "ID"))
    yield from map(noted_pmid, _values(record, "N1"))


def read_ris(path: PathLike, tally: Tally) -> Iterator[Document]:
    with open_text(path) as file:
        for number, record in enumerate(_records(file), 1):
            # A note that opens with a quotation mark is the paper's own words, which say nothing of its standing.
            record["N1"] = [note for note in record.get("N1", ()) if not note.startswith("“")]
            links = " ".join(_values(record, *_LINKS))
            # PsycInfo uses M3 for its subject classes, which end in a code.
            types = [kind for kind in _lines(record, "PT", "M3") if not re.search(r"\[\d+\]|^10\.\d", kind)]
            dois = (bare_doi(value) for value in _values(record, "DO", "DI", "L3", "M3"))
            yield make_document(
                next(filter(None, _pmids(record, links)), "") or local_id(path, number),
                _prose(record, (*_TITLE, "CT", "BT", "TT")),
                _prose(record, _ABSTRACT),
                date=" ".join(_values(record, *_DATE)),
                journal=_first(record, *_JOURNAL),
                volume=_first(record, "VL"),
                pages=_first(record, "SP"),
                doi=next(filter(None, dois), "") or linked_doi(links),
                authors=_lines(record, "AU") or _lines(record, "A1"),
                types=[kind for line in types for kind in line.split(";")],
                substances=[entry.partition(" (")[2][:-1] for entry in _lines(record, "RN") if entry.endswith(")")],
                keywords=_lines(record, "KW"),
                notes=[" ".join(note.split()) for note in _values(record, "N1", "CM")],
            )
