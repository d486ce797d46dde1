"""PubMed XML, from E-utilities or the baseline and update files."""

from collections.abc import Iterator

from ..documents import Document, Tally
from ..files import PathLike
from .notices import LINK_NOTES
from .records import Deletion, make_document
from .xml_stream import Element, inner_markup, stream_elements

_LINKS = {
    "RetractionIn": "RIN",
    "RetractedandRepublishedIn": "RRI",
    "RetractionOf": "ROF",
    "ExpressionOfConcernIn": "ECI",
    "ExpressionOfConcernFor": "ECF",
}


def _abstract(citation: Element, article: Element) -> str:
    sections = article.findall("Abstract/AbstractText")
    if not sections:
        others = citation.findall("OtherAbstract")
        english = [other for other in others if other.get("Language", "eng") == "eng"]
        sections = (english or others)[0].findall("AbstractText") if others else []
    labelled = ((section.get("Label", ""), inner_markup(section)) for section in sections)
    return " ".join(f"{label}: {text}" if label not in ("", "UNLABELLED") else text for label, text in labelled if text)


def _author(author: Element) -> str:
    parts = {child.tag: inner_markup(child) for child in author.iterchildren("LastName", "ForeName", "CollectiveName")}
    return ", ".join(filter(None, parts.values()))


def _notes(citation: Element) -> Iterator[str]:
    for link in citation.iterfind("CommentsCorrectionsList/CommentsCorrections"):
        if tag := _LINKS.get(link.get("RefType", "")):
            yield f"{LINK_NOTES[tag]}: {inner_markup(link.find('RefSource'))} PMID: {inner_markup(link.find('PMID'))}"


def _document(record: Element, citation: Element, pmid: Element) -> Document:
    article = next(citation.iterchildren("Article"), citation)
    titles = (inner_markup(article.find(tag)) for tag in ("ArticleTitle", "Book/BookTitle", "VernacularTitle"))
    date = next(article.iter("PubDate"), None)
    version = pmid.get("Version", "")
    return make_document(
        inner_markup(pmid),
        next(filter(None, titles), ""),
        _abstract(citation, article),
        date="" if date is None else " ".join(date.itertext()),
        journal=inner_markup(article.find("Journal/ISOAbbreviation")) or inner_markup(article.find("Journal/Title")),
        volume=inner_markup(article.find("Journal/JournalIssue/Volume")),
        pages=inner_markup(article.find("Pagination/MedlinePgn")),
        doi=inner_markup(record.find("PubmedData/ArticleIdList/ArticleId[@IdType='doi']"))
        or inner_markup(article.find("ELocationID[@EIdType='doi']")),
        authors=map(_author, article.iterfind("AuthorList/Author")),
        types=map(inner_markup, article.iter("PublicationType")),
        mesh=map(inner_markup, citation.iter("DescriptorName")),
        substances=map(inner_markup, citation.iter("NameOfSubstance", "SupplMeshName")),
        notes=_notes(citation),
        revision=(
            int(version) if version.isdecimal() else 1,
            "".join(map(inner_markup, citation.iterfind("DateRevised/*"))),
        ),
    )


def read_pubmed_xml(path: PathLike, tally: Tally) -> Iterator[Document | Deletion]:
    for record in stream_elements(path, "PubmedArticle", "PubmedBookArticle", "DeleteCitation", "DeleteDocument"):
        if record.tag.startswith("Delete"):
            yield from (Deletion(inner_markup(pmid)) for pmid in record.iterfind("PMID"))
            continue
        citation = next(record.iterchildren("MedlineCitation", "BookDocument"), None)
        pmid = None if citation is None else citation.find("PMID")
        if inner_markup(pmid):
            yield _document(record, citation, pmid)
        else:
            tally["records dropped (no PMID)"] += 1
