"""PubMed XML, from E-utilities or the baseline files."""

from collections.abc import Iterator
from typing import Any

from .documents import Document, Tally, first_year
from .files import PathLike
from .xml_stream import stream_elements


def _is_exponent(element: Any) -> bool:
    if element.tag == "sup":
        return True
    return str(element.getparent().tag).endswith("}msup") and element.getprevious() is not None  # MathML


def _inner_text(element: Any) -> str:
    text = element.text or ""
    for child in element:
        inner = _inner_text(child) if isinstance(child.tag, str) else ""
        if _is_exponent(child) and any(map(str.isalnum, inner)):
            # 10<sup>6</sup> must not become 106. An isotope's number opens its word and needs no mark.
            if child.tag != "sup":
                text = f"{text.rstrip()}^"
            elif text[-1:].isalnum() or text.endswith(")"):
                text += "^"
        text += inner + (child.tail or "")
    return text


def _text(element: Any) -> str:
    return "" if element is None else " ".join(_inner_text(element).split())


def _abstract(sections: list[Any]) -> str:
    labelled = ((section.get("Label", ""), _text(section)) for section in sections)
    return " ".join(f"{label}: {text}" if label not in ("", "UNLABELLED") else text for label, text in labelled if text)


def read_pubmed_xml(path: PathLike, tally: Tally) -> Iterator[Document]:
    for record in stream_elements(path, "PubmedArticle", "PubmedBookArticle"):
        citation = next(record.iterchildren("MedlineCitation", "BookDocument"), None)
        if citation is None or not _text(citation.find("PMID")):
            tally["records dropped (no PMID)"] += 1
            continue
        article = next(citation.iterchildren("Article"), citation)
        titles = (_text(article.find(tag)) for tag in ("ArticleTitle", "Book/BookTitle", "VernacularTitle"))
        kinds = {kind.text for kind in article.iterfind("PublicationTypeList/PublicationType")}
        notice = citation.find("CommentsCorrectionsList/CommentsCorrections[@RefType='RetractionIn']")
        date = next(article.iter("PubDate"), None)
        yield Document(
            _text(citation.find("PMID")),
            next(filter(None, titles), ""),
            _abstract(article.findall("Abstract/AbstractText") or citation.findall("OtherAbstract[1]/AbstractText")),
            retracted="Retracted Publication" in kinds or notice is not None,
            year="" if date is None else first_year(" ".join(date.itertext())),
            journal=_text(article.find("Journal/ISOAbbreviation")) or _text(article.find("Journal/Title")),
            doi=_text(record.find("PubmedData/ArticleIdList/ArticleId[@IdType='doi']")),
        )
