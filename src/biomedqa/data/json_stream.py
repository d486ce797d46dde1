"""Records from a file that is either JSON Lines or one JSON value."""

import json
from collections.abc import Iterator
from typing import Any

from .files import PathLike, open_text, read_json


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
