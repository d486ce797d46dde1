"""Records from an XML file of any size, with flat memory and nothing fetched."""

from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

from ..files import PathLike, open_binary
from ..record_limit import RecordLimit

Element: TypeAlias = etree._Element  # lxml's documented name for the class


def inner_markup(element: Element | None) -> str:
    """An element's content, with any markup left in for `make_document` to turn into text."""
    if element is None:
        return ""
    # An entity that is defined outside the file is left out, since nothing is fetched.
    inner = (one.tail or "" if one.tag is etree.Entity else etree.tostring(one, encoding=str) for one in element)
    return "".join([element.text or "", *inner]).strip()


def stream_elements(path: PathLike, *tags: str) -> Iterator[Element]:
    """Each element with one of these tags. It is emptied as soon as the next is asked for."""
    with open_binary(path) as file:
        limited = RecordLimit(file, path)
        elements = etree.iterparse(
            limited, tag=tags, no_network=True, load_dtd=False, resolve_entities=False, remove_comments=True
        )
        try:
            for _, element in elements:
                yield element
                limited.record_ended()
                element.clear()
                while element.getprevious() is not None and element.getparent() is not None:
                    del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise ValueError(f"{path}: not valid XML, or cut short ({error.msg})") from error
