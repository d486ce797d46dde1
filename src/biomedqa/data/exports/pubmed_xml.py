"""PubMed XML, from E-utilities or the baseline and update files."""

from collections.abc import Iterator

from lxml import etree

from ..documents import Document, Tally
from ..files import PathLike
from .notices import LINK_NOTES
from .records import Deletion, make_document
from .xml_stream import Element, stream_elements

_LINKS = {
    "RetractionIn": "RIN",
    "RetractedandRepublishedIn": "RRI",
    "RetractionOf": "ROF",
    "ExpressionOfConcernIn": "ECI",
    "ExpressionOfConcernFor": "ECF",
}


def _text(element: Element | None) -> str:
    """An element's content, with any markup left in for `make_document` to turn into text."""
    if element is None:
        return ""
    # An entity that is defined outside the file is left out, since nothing is fetched.
    inner = (one.tail or "" if one.tag is etree.Entity else etree.tostring(one, encoding=str) for one in element)
    return "".join([element.text or "", *inner]).strip()


def _abstract(citation: Element, article: Element) -> str:
    sections = article.findall("Abstract/AbstractText")
    if not sections:
        others = citation.findall("OtherAbstract")
        english = [other for other in others if other.get("Language", "eng") == "eng"]
        sections = (english or others)[0].findall("AbstractText") if others else []
    labelled = ((section.get("Label", ""), _text(section)) for section in sections)
    return " ".join(f"{label}: {text}" if label not in ("", "UNLABELLED") else text for label, text in labelled if text)


def _author(author: Element) -> str:
    parts = {child.tag: _text(child) for child in author.iterchildren("LastName", "ForeName", "CollectiveName")}
    return ", ".join(filter(None, parts.values()))


def _notes(citation: Element) -> Iterator[str]:
    for link in citation.iterfind("CommentsCorrectionsList/CommentsCorrections"):
        if tag := _LINKS.get(link.get("RefType", "")):
            yield f"{LINK_NOTES[tag]}: {_text(link.find('RefSource'))} PMID: {_text(link.find('PMID'))}"


def _document(record: Element, citation: Element, pmid: Element) -> Document:
    article = next(citation.iterchildren("Article"), citation)
    titles = (_text(article.find(tag)) for tag in ("ArticleTitle", "Book/BookTitle", "VernacularTitle"))
    date = next(article.iter("PubDate"), None)
    version = pmid.get("Version", "")
    return make_document(
        _text(pmid),
        next(filter(None, titles), ""),
        _abstract(citation, article),
        date="" if date is None else " ".join(date.itertext()),
        journal=_text(article.find("Journal/ISOAbbreviation")) or _text(article.find("Journal/Title")),
        volume=_text(article.find("Journal/JournalIssue/Volume")),
        pages=_text(article.find("Pagination/MedlinePgn")),
        doi=_text(record.find("PubmedData/ArticleIdList/ArticleId[@IdType='doi']"))
        or _text(article.find("ELocationID[@EIdType='doi']")),
        authors=map(_author, article.iterfind("AuthorList/Author")),
        types=map(_text, article.iter("PublicationType")),
        mesh=map(_text, citation.iter("DescriptorName")),
        substances=map(_text, citation.iter("NameOfSubstance", "SupplMeshName")),
        notes=_notes(citation),
        revision=(int(version) if version.isdecimal() else 1, "".join(map(_text, citation.iterfind("DateRevised/*")))),
    )


def read_pubmed_xml(path: PathLike, tally: Tally) -> Iterator[Document | Deletion]:
    for record in stream_elements(path, "PubmedArticle", "PubmedBookArticle", "DeleteCitation", "DeleteDocument"):
        if record.tag.startswith("Delete"):
            yield from (Deletion(_text(pmid)) for pmid in record.iterfind("PMID"))
            continue
        citation = next(record.iterchildren("MedlineCitation", "BookDocument"), None)
        pmid = None if citation is None else citation.find("PMID")
        if _text(pmid):
            yield _document(record, citation, pmid)
        else:
            tally["records dropped (no PMID)"] += 1
