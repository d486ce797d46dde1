"""Documents in JSON or JSON Lines: BioC collections, PubTator3 exports, or rows with a title and an abstract."""

import re
from collections.abc import Iterator
from typing import Any

from .bioc import bioc_document
from .document_rows import row_document
from .documents import Document, Tally
from .files import PathLike, open_text
from .json_stream import stream_items, stream_values

_WRAPPERS = ("PubTator3", "documents", "articles", "papers", "records", "results", "data")


def _records(value: Any) -> Iterator[Any]:
    """The records in a value, out of any list or collection that wraps them."""
    for item in value if isinstance(value, list) else [value]:
        inner = [item[key] for key in _WRAPPERS if isinstance(item, dict) and isinstance(item.get(key), list)]
        yield from inner[0] if inner and "abstract" not in item else [item]


def _values(path: PathLike) -> Iterator[Any]:
    """A BioC collection is one JSON value of any size, so it is streamed a document at a time."""
    with open_text(path) as file:
        before, is_bioc, _ = file.read(1 << 16).lstrip().partition('"passages"')
    wrapper = re.search(r'"(PubTator3|documents)"\s*:\s*\[', before)
    steps = (["item"] if before.startswith("[") else []) + ([wrapper[1], "item"] if wrapper else [])
    return stream_items(path, ".".join(steps)) if is_bioc and steps else stream_values(path)


def read_json_documents(path: PathLike, tally: Tally) -> Iterator[Document]:
    records = (record for value in _values(path) for record in _records(value))
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(f"{path}, record {number}: expected an object with a title and an abstract")
        if "passages" not in record:
            yield row_document(record, path, number, tally)
            continue
        try:
            yield bioc_document(record, tally)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"{path}, record {number}: not a valid BioC document ({error!r})") from error
