"""Records from JSON and JSON Lines files, one at a time."""

import codecs
import json
from collections.abc import Iterator
from typing import Any

import ijson

from .files import PathLike, open_binary, open_text, read_json
from .record_limit import RecordLimit


def stream_values(path: PathLike) -> Iterator[Any]:
    """Each line's value, streamed; or, if the first line is no value by itself, the whole file's."""
    started = False
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                value = json.loads(line)
            except (json.JSONDecodeError, RecursionError) as error:
                if started:
                    raise ValueError(f"{path}, line {number}: not valid JSON, or cut short ({error})") from error
                yield read_json(path)
                return
            started = True
            yield value


def stream_items(path: PathLike, prefix: str, limited: bool = False) -> Iterator[Any]:
    """The values under an ijson prefix, such as `documents.item`, with flat memory.

    If `limited`, a value that ends more than `MAX_RECORD_BYTES` after the one before it is refused.
    """
    with open_binary(path) as file:
        file.seek(len(codecs.BOM_UTF8) if file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8 else 0)
        source = RecordLimit(file, path)
        try:
            for item in ijson.items(source if limited else file, prefix, multiple_values=True, use_float=True):
                yield item
                source.record_ended()
        except (ijson.JSONError, UnicodeDecodeError) as error:
            raise ValueError(f"{path}: not valid JSON, or cut short ({str(error).splitlines()[0]})") from error
