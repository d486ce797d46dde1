"""BioC in XML and JSON, including PubTator3's export. Passages after the title are joined into the abstract."""

from collections.abc import Iterator
from typing import Any

from ..documents import Document, Mention, Tally, anchor, make_mention
from ..files import PathLike
from .records import make_document
from .xml_stream import Element, stream_elements

Node = dict[str, Any]  # a document, passage, sentence or annotation, as BioC-JSON has it

_IDENTIFIER_KEYS = ("identifier", "mesh", "ncbi gene", "ncbi taxonomy", "concept_id", "omim", "tmvar")


def _infons(node: Node) -> dict[str, str]:
    return {str(key).lower(): str(value) for key, value in (node.get("infons") or {}).items() if value is not None}


def _mentions(piece: Node, start: int, tally: Tally) -> Iterator[Mention]:
    """The annotations of a passage or sentence whose text begins at `start` in the document's text."""
    shift = start - int(piece.get("offset") or 0)
    for annotation in piece.get("annotations") or ():
        infons = _infons(annotation)
        try:
            location = annotation["locations"][0]
            begin, length = int(location["offset"]) + shift, int(location["length"])
        except (LookupError, TypeError, ValueError):
            tally["mentions dropped (no location)"] += 1
            continue
        concept = next((infons[key] for key in _IDENTIFIER_KEYS if key in infons), "")
        yield make_mention(begin, begin + length, annotation.get("text") or "", infons.get("type", ""), concept)


def _pieces(passage: Node) -> list[Node]:
    """The passage itself, or its sentences when they hold the text."""
    if passage.get("text") or not passage.get("sentences"):
        return [passage]
    return list(passage["sentences"])


def _authors(record: Node, front: dict[str, str]) -> list[str]:
    """PubTator3 lists them. PMC writes `name_0`, `name_1` and so on as `surname:Doe;given-names:Jo`."""
    if isinstance(record.get("authors"), list):
        return [str(name) for name in record["authors"]]
    names = [name for key, name in front.items() if key.startswith("name_")]
    return [", ".join(part.partition(":")[2] for part in name.split(";")) for name in names] or [
        *front.get("authors", "").split(",")
    ]


def bioc_document(record: Node, tally: Tally) -> Document:
    """A Document from one BioC-JSON document."""
    passages = record["passages"]
    front = _infons(passages[0]) if passages else {}
    has_title = front.get("type", "title" if len(passages) > 1 else "").lower() in ("title", "front")
    parts = []
    mentions: list[Mention] = []
    start = 0
    for group in (passages[:has_title], passages[has_title:]):
        texts = []
        # A full text's reference list is other papers' titles, which must not be quoted as this paper's claims.
        for piece in (p for passage in group if _infons(passage).get("type") != "ref" for p in _pieces(passage)):
            mentions.extend(_mentions(piece, start, tally))
            if text := piece.get("text"):
                texts.append(text)
                start += len(text) + 1
        parts.append(" ".join(texts))
        start = len(parts[0]) + 1
    parts[1] = parts[1].rstrip()
    identifier = str(record.get("pmid") or front.get("article-id_pmid") or record.get("id") or "").strip()
    if identifier.isdigit() and identifier == front.get("article-id_pmc") != front.get("article-id_pmid"):
        identifier = f"PMC{identifier}"
    return make_document(
        identifier,
        parts[0],
        parts[1],
        mentions=anchor(mentions, " ".join(parts), tally),
        date=front.get("year") or str(record.get("date") or ""),
        journal=str(record.get("journal") or ""),
        doi=front.get("article-id_doi") or front.get("journal", ""),  # PubTator3 gives a whole citation there
        authors=_authors(record, front),
    )


def _as_json(element: Element) -> Node:
    """A BioC-XML document, passage, sentence or annotation in the shape of its JSON twin."""
    node: Node = {"infons": {}}
    for child in element:
        if child.tag == "infon":
            node["infons"][child.get("key")] = child.text
        elif child.tag == "location":
            node.setdefault("locations", []).append(dict(child.attrib))
        elif child.tag in ("passage", "sentence", "annotation"):
            node.setdefault(f"{child.tag}s", []).append(_as_json(child))
        elif child.tag in ("id", "offset", "text"):
            node[child.tag] = child.text
    return node


def read_bioc_xml(path: PathLike, tally: Tally) -> Iterator[Document]:
    for element in stream_elements(path, "document"):
        try:
            yield bioc_document({"passages": [], **_as_json(element)}, tally)
        except ValueError as error:
            raise ValueError(f"{path}, line {element.sourceline}: not a valid BioC document ({error})") from error
