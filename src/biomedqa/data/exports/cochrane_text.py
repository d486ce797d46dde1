"""The Cochrane Library's plain text export: `Record #1 of 2`, then a line such as `TI: title` for each field."""

import re
from collections.abc import Iterable, Iterator

from ..documents import Document, Tally
from ..files import PathLike, open_text
from .rows import row_document


def _records(lines: Iterable[str]) -> Iterator[dict[str, list[str]]]:
    record: dict[str, list[str]] | None = None
    tag = ""
    for line in map(str.strip, lines):
        if re.match(r"\ufeff?Record #\d+ of \d+", line):
            if record:
                yield record
            record, tag = {}, ""
        elif record is not None and (field := re.match(r"([A-Z]{2}|DOI):\s(.*)", line)):
            tag = field[1]
            record.setdefault(tag, []).append(field[2])
        elif record and line:
            record[tag][-1] += f" {line}"
    if record:
        yield record


def read_cochrane_text(path: PathLike, tally: Tally) -> Iterator[Document]:
    with open_text(path) as file:
        for number, record in enumerate(_records(file), 1):
            yield row_document(record, path, number, tally)
