"""Documents in JSON or JSON Lines: BioC collections and PubTator3 exports."""

from collections.abc import Iterator
from typing import Any

from .bioc import bioc_document
from .documents import Document, Tally
from .files import PathLike
from .json_stream import stream_values


def _records(value: Any) -> Iterator[Any]:
    """The records in a value, out of any list or collection that wraps them."""
    if isinstance(value, list):
        for item in value:
            yield from _records(item)
    elif isinstance(value, dict) and isinstance(inner := value.get("PubTator3", value.get("documents")), list):
        yield from inner
    else:
        yield value


def read_json_documents(path: PathLike, tally: Tally) -> Iterator[Document]:
    records = (record for value in stream_values(path) for record in _records(value))
    for number, record in enumerate(records, 1):
        try:
            yield bioc_document(record, tally)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"{path}, record {number}: not a valid BioC document ({error!r})") from error
