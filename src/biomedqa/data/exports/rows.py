"""A Document from a row of named fields, as tables and JSON have them."""

import re
import unicodedata
from collections.abc import Mapping

from ..documents import Document, Tally
from ..files import PathLike
from ..tables import column_key
from .identifiers import bare_doi, bare_pmid, is_medline, labelled_pmid, linked_doi, linked_pmid, local_id, noted_pmid
from .markup import plain_text
from .records import is_placeholder, make_document, mesh_heading

Row = Mapping[str, object]

# Each field's column names, as databases, reference managers and people spell them, the best first.
TITLE = (
    "title",
    "articletitle",
    "documenttitle",
    "titleprimary",
    "primarytitle",
    "papertitle",
    "studytitle",
    "ti",
    "t1",
)
ABSTRACT = ("abstract", "abstracttext", "abstractnote", "abstracts", "notesabstract", "ab", "n2", "text")
_PMID = ("pmid", "pubmedid", "medlinepmid", "idspmid", "pubmed", "pm")
_ACCESSION = ("accessionnumber", "an", "ui", "ut", "utuniquewosid", "id")
_DATABASE = ("database", "databasename", "nameofdatabase", "databaseprovider", "db")
_LINKS = ("url", "urls", "link", "links", "plink", "linkattachments", "fulltextlink", "ur", "id")
_NOTES = ("extra", "notes", "note", "comments", "cm")
_DOI = ("doi", "idsdoi", "di", "do")
_DATE: tuple[str, ...] = ("year", "publicationyear", "pubyear", "publishedyear", "yearofpublication", "py", "yr")
_DATE += ("date", "publicationdate", "pubdate", "dateofpublication")
_JOURNAL: tuple[str, ...] = ("journal", "journalbook", "journaltitle", "journalname", "sourcetitle", "publicationtitle")
_JOURNAL += (
    "periodicalfull",
    "primarylocationsourcedisplayname",
    "secondarytitle",
    "publication",
    "jn",
    "so",
    "source",
)
_AUTHORS = ("authors", "author", "authornames", "authorsprimary", "authorshipsauthordisplayname", "au")
_TYPES = ("publicationtype", "publicationtypes", "documenttype", "doctype", "type", "dt", "pt")
_MESH = ("mesh", "meshterms", "meshheadings", "mh")
_SUBSTANCES = ("substances", "chemicals")
_KEYWORDS = ("keywords", "indexkeywords", "emtreemedicalindexterms", "manualtags", "ky")
_RETRACTED = ("retracted", "isretracted")
COLUMNS = frozenset(TITLE + ABSTRACT + _PMID + _DOI + _DATE + _JOURNAL + _AUTHORS)


def _items(value: object) -> list[str]:
    """A field's texts. JSON may give a list, or an object of sections by their labels."""
    if isinstance(value, dict):
        return [f"{label}: {text}" for label, text in value.items()]
    texts = (str(item).strip() for item in (value if isinstance(value, list) else [value]))
    # EBSCO writes ="text", so that Excel leaves it alone.
    return [text[2:-1] if text.startswith('="') else text for text in texts if not is_placeholder(text)]


def _first(row: Row, names: tuple[str, ...]) -> list[str]:
    return next((items for name in names if name in row and (items := _items(row[name]))), [])


def _value(row: Row, names: tuple[str, ...]) -> str:
    return " ".join(_first(row, names))


def _all(row: Row, names: tuple[str, ...]) -> list[str]:
    return [item for name in names if name in row for item in _items(row[name])]


def _split(items: list[str], separators: str = "[;|]") -> list[str]:
    return [part.strip() for item in items for part in re.split(separators, item)]


def _split_authors(text: str) -> list[str]:
    if ";" in text or "|" in text:
        return _split([text])
    if re.search(r"\sand\s", text) and not re.search(r"\b[A-Z]{1,3}\.?, \w\w+ [A-Z]", text):
        return _split([text], r",?\sand\s")
    # A comma parts authors after initials, as in "Doe J, Roe AB" and "Doe, J., Roe, A.B.", and not in "Doe, Jo".
    names = _split([text], r"(?:(?<=[A-Z.])|(?<= Jr)),\s+(?=\S+\s|\w\w+,)")
    if len(names) == 1 and text.count(",") > 1 and all(" " in name for name in _split([text], ",")):
        return _split([text], ",")
    return [re.sub(r"(?<=[A-Z]{2})\.$", "", name) for name in names]


def _author(entry: object) -> str:
    if not isinstance(entry, dict):
        return " ".join(_items(entry))
    parts = {column_key(key): value for key, value in entry.items()}
    surname, given = _value(parts, ("family", "lastname")), _value(parts, ("given", "forename", "firstname"))
    return _value(parts, ("name", "fullname", "displayname")) or ", ".join(filter(None, (surname, given)))


def _authors(row: Row) -> list[str]:
    listed = next((value for name in _AUTHORS if isinstance(value := row.get(name), list)), None)
    names = (
        _split_authors(plain_text(_value(row, _AUTHORS))) if listed is None else [_author(entry) for entry in listed]
    )
    # RefWorks writes a missing first name as null.
    return [re.sub(r",\s*", ", ", name.removesuffix(",null")) for name in names]


def _pmid(row: Row, links: str, tally: Tally) -> str:
    given = unicodedata.normalize("NFKC", _value(row, _PMID))
    # Spreadsheets and pandas write 12345678 as 12,345,678 or 12345678.0.
    number = re.fullmatch(r"'?([0-9]+|[0-9]{1,3}(?:[,.\s'’][0-9]{3})+)(?:[.,]0{1,2})?", given)
    accessions = _all(row, _ACCESSION)
    from_medline = is_medline(" ".join(_all(row, _DATABASE)))
    candidates = [
        bare_pmid(re.sub(r"\D", "", number[1]) if number else given),
        *map(labelled_pmid, [given, *accessions]),
        bare_pmid(_value(row, _ACCESSION[:-1])) if from_medline else "",
        linked_pmid(f"{given} {links}"),
        *map(noted_pmid, _all(row, _NOTES[:3])),
    ]
    pmid = next(filter(None, candidates), "")
    if given.strip("0") and not pmid:  # Abstrackr writes 0 for none
        tally["unreadable PMIDs"] += 1
    return pmid


def row_document(fields: Row, path: PathLike, number: int, tally: Tally) -> Document:
    row = {column_key(name): value for name, value in fields.items()}
    if not any(name in row for name in TITLE + ABSTRACT):
        raise ValueError(f"{path}, record {number}: has no title or abstract, only {', '.join(row) or 'nothing'}")
    links = " ".join(_all(row, _LINKS))
    notes = [" ".join(note.split()) for note in _all(row, _NOTES)]
    if _value(row, _RETRACTED).lower() in ("true", "yes", "y", "1", "1.0", "x", "retracted"):
        notes.append("Retracted")
    return make_document(
        _pmid(row, links, tally) or local_id(path, _value(row, ("id",)) or number),
        _value(row, TITLE),
        _value(row, ABSTRACT),
        date=" ".join([*_all(row, _DATE), *re.findall(r"\((\d{4})\)", _value(row, ("source",)))]),
        journal=_value(row, _JOURNAL),
        volume=_value(row, ("volume", "bibliovolume", "vl")),
        pages=_value(row, ("pages", "firstpage", "startpage", "pagestart", "bibliofirstpage", "bp", "pg")),
        doi=bare_doi(_value(row, _DOI)) or linked_doi(links),
        authors=_authors(row),
        types=[kind for kind in _split(_all(row, _TYPES)) if len(kind) > 1],  # Web of Science has J for a journal
        mesh=[mesh_heading(entry) for entry in _split(_first(row, _MESH)) if "{" not in entry],
        substances=_split(_first(row, _SUBSTANCES)),
        keywords=_split(_all(row, _KEYWORDS), "[;|,]"),
        notes=notes,
    )
