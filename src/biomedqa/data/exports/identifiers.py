"""A record's own PMID and DOI. Records also hold other papers' PMIDs and other databases' numbers."""

import re
from pathlib import Path
from urllib.parse import unquote

from ..files import PathLike

_PMID = r"0*([1-9][0-9]{0,7})(?![0-9A-Za-z]|[-.][0-9])"
_LABEL = r"(?:PMID|PubMed(?:[ -]?ID)?|MEDLINE)\s*[:=]?\s*(?:NLM)?"
_LINKS = (
    r"pubmed[.-]ncbi[.-]nlm[.-]nih[.-]gov[^/\s]*/",  # a library's proxy turns the dots into dashes
    r"/pubmed/(?:\?term=)?|pubmed\.gov/",
    r"\bdb=pubmed&\S{0,80}?\blist_uids=",
    r"europepmc\.org/(?:abstract|article)/med/",
    r"[?&]D=(?:med|mes|prem|pmnm|ppez)\w*&\S{0,80}?\bAN=",  # Ovid's MEDLINE
    r"[?&]db=(?:cmedm|mdc|mdl|mnh)&AN=",  # EBSCO's MEDLINE
    r"\bid=(?:info:)?pmid[:/]",  # OpenURL
)
_LINK = re.compile(f"(?:{'|'.join(_LINKS)}){_PMID}", re.IGNORECASE)
_CITES_ANOTHER = re.compile(
    r"(?i:\b(?:comment|errat|retract|correct|update|republi|reprint|repl[yi]|concern|summar|duplicate)[\w ]{0,20}"
    r"(?:\b(?:in|on|of|for|from|to)\b|:)|\b(?:see|cites|references?|related|original report)\b)"
    r"|\b(?:CIN|CON|EIN|EFR|RIN|ROF|UIN|UOF|ECI|ECF)\b|\b(?:19|20)\d\d[\w -]{0,12};\s?\d|\((?:19|20)\d\d\)"
)
_DOI = re.compile(r"\b10\.\d+(?:\.\d+)*/\S+")


def local_id(path: PathLike, label: object) -> str:
    """An id for a paper without a PMID: its file, and its label or place there."""
    return f"{Path(path).name}:{label}"


def bare_pmid(value: str) -> str:
    """The number in a field that is known to be for the PMID."""
    found = re.fullmatch(rf"{_PMID}(?:\s*\[.*)?", value.strip())
    return found[1] if found else ""


def labelled_pmid(value: str) -> str:
    """The PMID in a field that holds nothing else, such as `PUBMED 123`."""
    found = re.fullmatch(rf"{_LABEL}{_PMID}\.?", value.strip(), re.IGNORECASE)
    return found[1] if found else ""


def linked_pmid(links: str) -> str:
    """The PMID in a record's links, unless they lead to several papers."""
    pmids = set(_LINK.findall(unquote(links)))
    return pmids.pop() if len(pmids) == 1 else ""


def noted_pmid(note: str) -> str:
    """The PMID in a note of `Label: value` parts, unless it belongs to the citation of another paper."""
    found = re.search(rf"\b{_LABEL}{_PMID}", note, re.IGNORECASE)
    if not found:
        return ""
    before = note[: found.start()].strip()
    is_own_part = re.match(r"[\w ]{1,30}:", before) or not before.strip("<p>")
    return found[1] if is_own_part and not _CITES_ANOTHER.search(before) else ""


def is_medline(database: str) -> bool:
    """Whether a database's accession numbers are PMIDs. Embase and ProQuest name MEDLINE too, but number their own."""
    database = database.lower()
    named = re.search(r"pubmed(?! ?central)|medline|\b(?:nlm|cmedm|mdc|mnh)\b", database)
    return bool(named) and not re.search("embase|proquest", database)


def cited_ids(text: str) -> list[str]:
    """Every PMID and DOI in a citation."""
    return [*re.findall(rf"\b{_LABEL}{_PMID}", text, re.IGNORECASE), *map(bare_doi, _DOI.findall(text))]


def bare_doi(value: str) -> str:
    """The first DOI in a field, in lower case, without a resolver's address or the punctuation after it."""
    found = _DOI.search(unquote(value))
    if not found:
        return ""
    doi = found[0].lower().rstrip(".,;\"']")
    return doi.rstrip(").") if doi.count(")") > doi.count("(") else doi


def linked_doi(links: str) -> str:
    found = re.search(r"\bdoi\.org/(\S+)", links)
    return bare_doi(found[1]) if found else ""
