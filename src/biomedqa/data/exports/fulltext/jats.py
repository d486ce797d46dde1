"""JATS XML, as PubMed Central and publishers give it: one article, or a set."""

import re
from collections.abc import Iterator

from ...documents import Document, Tally
from ...files import PathLike
from ..identifiers import bare_pmid, local_id
from ..markup import plain_text
from ..records import make_document
from ..xml_stream import Element, inner_markup, stream_elements
from .body import Body, table_row, tidy_citations

_FLOATS = ("table-wrap", "fig", "boxed-text", "list", "def-list", "disp-quote", "supplementary-material")
_NO_EVIDENCE = ("ref-list", "title", "label", "object-id", "supplementary-material", "glossary")
_LINK_NOTES = {
    "retracted-article": "Retraction of",
    "retraction-forward": "Retraction in",
    "object-of-concern": "Expression of concern for",
    "expression-of-concern": "Expression of concern in",
}
_MOST_SPANNED = 100  # rows or columns of one cell


def _text(element: Element | None) -> str:
    return tidy_citations(plain_text(inner_markup(element)))


def _bracket_citations(article: Element) -> None:
    """Write a numbered citation or note as ` [3]`, however it was marked up, so that it never joins a number."""
    for link in list(article.iter("xref")):
        parent = link.getparent()
        if link.get("ref-type") not in ("bibr", "ref", "fn", "table-fn") or parent is None:
            continue
        mark = parent if parent.tag == "sup" else link
        text, previous = "".join(mark.itertext()).strip(), mark.getprevious()
        before = (mark.getparent().text if previous is None else previous.tail) or ""
        is_raised = mark.tag == "sup" or mark.find("sup") is not None
        is_glued = re.search(r"[\w.%)]$", before) and link.get("ref-type") != "bibr" or re.search(r"[\w.%]$", before)
        if re.fullmatch(r"[\[(]?\d[\d\s,–−-]*[\])]?", text) and (is_raised or is_glued):
            numbers = text.strip("[]()")
            mark.clear(keep_tail=True)
            mark.tag, mark.text = "xref", numbers if before.endswith(("[", "(")) else f" [{numbers}]"
    for comma in article.xpath(
        ".//sup[not(*)][preceding-sibling::*[1][self::xref]][following-sibling::*[1][self::xref]]"
    ):
        if (comma.text or "").strip() in (",", "–", "-"):
            comma.tag = "xref"


def _grid(rows: list[Element]) -> list[list[Element]]:
    """Each row's cells by column. A cell that spans several places stands in each."""
    places: list[dict[int, Element]] = [{} for _ in rows]
    for number, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in places[number]:
                column += 1
            spans = (cell.get(name, "1") for name in ("rowspan", "colspan"))
            height, width = (min(max(int(span), 1), _MOST_SPANNED) if span.isdecimal() else 1 for span in spans)
            for below in places[number : number + height]:
                below |= dict.fromkeys(range(column, column + width), cell)
    return [[row[column] for column in sorted(row)] for row in places]


def _table_rows(table: Element) -> Iterator[str]:
    rows = list(table.iter("tr"))
    heads = sum(row.getparent().tag == "thead" for row in rows) or min(1, len(rows) - 1)
    grid = _grid(rows)
    texts = {cell: _text(cell) for row in grid for cell in row}
    headers = [
        ", ".join(dict.fromkeys(filter(None, (texts[row[column]] for row in grid[:heads] if column < len(row)))))
        for column in range(max(map(len, grid), default=0))
    ]
    group = ""
    for row in filter(None, grid[heads:]):
        label = texts[row[0]]
        cells = [(headers[at], texts[cell]) for at, cell in enumerate(row) if at and cell is not row[at - 1]]
        if any(text for _, text in cells):
            yield table_row(label, cells) + (f" (under “{group}”)" if group else "")
        elif label:
            # A row with only a label heads the rows below it.
            group = label if len(label) < 80 else ""
            yield label


def _add(element: Element, section: str, body: Body) -> None:
    if element.tag in _NO_EVIDENCE or not isinstance(element.tag, str) or element.get("sec-type") == "references":
        return
    if element.tag == "p":
        # A paragraph may hold a table or a list, which must not run into its sentences.
        floats = list(element.iterchildren(*_FLOATS))
        for one in floats:
            one.addprevious(gap := element.makeelement("break"))
            gap.tail, one.tail = one.tail, None
            element.remove(one)
        body.add(_text(element), section)
        for one in floats:
            _add(one, section, body)
    elif element.tag == "table":
        for row in _table_rows(element):
            body.add(row, section)
    else:
        name = _text(element.find("label" if element.tag in ("table-wrap", "fig") else "title")).rstrip(".: ")
        name = name or {"table-wrap": "Table", "fig": "Figure", "ack": "Acknowledgements"}.get(element.tag, "")
        if element.tag == "caption":
            body.add(_text(element.find("title")), section)
        elif re.fullmatch(r"(?i)references?|bibliography", name):
            return
        elif name:
            section = f"{section} > {name}" if section else name
        for child in element:
            _add(child, section, body)


def _abstract(meta: Element) -> str:
    """The main one, not a teaser or a summary for lay readers."""
    abstracts = sorted(meta.iterfind("abstract"), key=lambda one: "abstract-type" in one.attrib)
    parts = abstracts[0].xpath(".//sec/title | .//p[not(ancestor::p)]") if abstracts else []
    return " ".join(f"{_text(one).rstrip(':. ').upper()}:" if one.tag == "title" else _text(one) for one in parts)


def _notes(meta: Element) -> Iterator[str]:
    for link in meta.iterfind("related-article"):
        if note := _LINK_NOTES.get(link.get("related-article-type", "")):
            target = link.get("{http://www.w3.org/1999/xlink}href", "")
            yield f"{note}: {'PMID: ' * (link.get('ext-link-type') == 'pubmed')}{target}"


def _document(article: Element, meta: Element, fallback_id: str) -> Document:
    _bracket_citations(article)
    body = Body()
    for part in article.iterchildren("body", "floats-group", "floats-wrap", "back"):
        _add(part, "", body)
    ids = {one.get("pub-id-type"): _text(one) for one in meta.iterfind("article-id")}
    titles = (_text(meta.find(f"title-group/{tag}")) for tag in ("article-title", "subtitle"))
    names = meta.xpath("contrib-group/contrib[not(@contrib-type) or @contrib-type='author']//name")
    return make_document(
        bare_pmid(ids.get("pmid", "")) or fallback_id,
        ": ".join(filter(None, titles)),
        _abstract(meta),
        date=min((_text(year) for year in meta.iterfind("pub-date/year")), default=""),
        journal=_text(article.find("front/journal-meta//journal-title")),
        volume=_text(meta.find("volume")),
        pages=_text(meta.find("fpage")),
        doi=ids.get("doi", ""),
        authors=(
            ", ".join(filter(None, (_text(one.find("surname")), _text(one.find("given-names"))))) for one in names
        ),
        types=[article.get("article-type", "").replace("-", " ").capitalize()],
        notes=_notes(meta),
        full_text=body.full_text(),
    )


def read_jats(path: PathLike, tally: Tally) -> Iterator[Document]:
    for number, article in enumerate(stream_elements(path, "{*}article"), 1):
        # PubMed Central's harvesting service puts the articles in a namespace.
        for element in article.iter("{*}*") if article.tag != "article" else ():
            element.tag = element.tag.rpartition("}")[2]
        if (meta := article.find("front/article-meta")) is None:
            tally["records dropped (no title page)"] += 1
        else:
            yield _document(article, meta, local_id(path, number))
