"""Documents in JSON or JSON Lines: BioC collections, PubTator3 exports, or rows with a title and an abstract."""

import json
import re
from collections.abc import Iterator

from ..documents import Document, Tally
from ..files import PathLike, open_text, read_json
from ..json_stream import stream_items, stream_values
from ..record_limit import MAX_RECORD_BYTES
from .bioc import bioc_document
from .rows import row_document

_WRAPPERS = ("PubTator3", "documents", "articles", "papers", "records", "results", "data")


def _records(value: object) -> Iterator[object]:
    """The records in a value, out of any list or collection that wraps them."""
    for item in value if isinstance(value, list) else [value]:
        fields = item if isinstance(item, dict) and "abstract" not in item else {}
        yield from next((fields[key] for key in _WRAPPERS if isinstance(fields.get(key), list)), [item])


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _values(path: PathLike) -> Iterator[object]:
    """A small file is loaded whole, which accepts Python's NaN. A large one is streamed a record at a time."""
    with open_text(path) as file:
        head = file.read(MAX_RECORD_BYTES + 1)
    is_large = len(head) > MAX_RECORD_BYTES
    first_line, _, rest = head.lstrip().partition("\n")
    if rest.strip() and _is_json(first_line):
        return stream_values(path)
    if not is_large:
        return iter([read_json(path)])
    before = re.split(r'(?i)"(?:passages|title|abstract)"', head[: 1 << 16].lstrip(), maxsplit=1)[0]
    wrapper = re.search(rf'"({"|".join(_WRAPPERS)})"\s*:\s*\[', before)
    steps = (["item"] if before.startswith("[") else []) + ([wrapper[1], "item"] if wrapper else [])
    return stream_items(path, ".".join(steps), limited=True)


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
