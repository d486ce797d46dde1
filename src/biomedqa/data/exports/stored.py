"""The papers of a library that `biomedqa index` wrote: one SQLite file, with each paper as JSON."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import overload

from pydantic import TypeAdapter, ValidationError

from ..documents import Document, Tally
from ..files import PathLike

APPLICATION_ID = b"BMQA"  # SQLite keeps four bytes of its header for naming a file's format
LIBRARY_VERSION = 1
PAPER = TypeAdapter(Document)


def is_library(path: PathLike) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == APPLICATION_ID


@contextmanager
def library_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, ValidationError) as error:
        raise ValueError(f"{path}: the library is damaged or cut short ({error}). Index its exports again") from error


class StoredPapers(Sequence[Document]):
    """Reads a paper only when it is asked for, so that a library of any size opens at once."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        with library_errors(path):
            # A library is replaced and never changed in place, so reading it needs no lock.
            address = f"{Path(path).resolve().as_uri()}?immutable=1"
            self.database = sqlite3.connect(address, uri=True, check_same_thread=False)
            if (version := self.database.execute("PRAGMA user_version").fetchone()[0]) > LIBRARY_VERSION:
                raise ValueError(f"{path} is a library of format {version}. Upgrade biomedqa to open it.")
            self.facts = dict(self.database.execute("SELECT name, value FROM facts"))
        self._paper = lru_cache(maxsize=512)(self._read)

    def _read(self, place: int) -> Document:
        with library_errors(self.path):
            row = self.database.execute("SELECT paper FROM records WHERE place = ?", [place]).fetchone()
            return PAPER.validate_json(row[0])

    def __len__(self) -> int:
        return int(self.facts["papers"])

    @overload
    def __getitem__(self, place: int) -> Document: ...
    @overload
    def __getitem__(self, place: slice) -> list[Document]: ...
    def __getitem__(self, place: int | slice) -> Document | list[Document]:
        chosen = range(len(self))[place]
        return self._paper(chosen) if isinstance(chosen, int) else list(map(self._paper, chosen))

    def close(self) -> None:
        self.database.close()


def read_stored(path: PathLike, tally: Tally) -> Iterator[Document]:
    with closing(StoredPapers(path)) as papers:
        yield from papers
