"""Writing a library: papers and their index in one SQLite file, which later runs add to."""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from ..data.documents import Document
from ..data.exports.stored import APPLICATION_ID, LIBRARY_VERSION, PAPER, StoredPapers, is_library
from ..data.files import PathLike, file_hash, writing
from ..data.library import Library, count, export_files, read_library
from .index import SCHEMA, Index

_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
PRAGMA user_version = {LIBRARY_VERSION};
CREATE TABLE records (place INTEGER PRIMARY KEY, paper BLOB);
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
{SCHEMA}
"""


@dataclass(frozen=True)
class Changes:
    """What a run did to a library. The lists hold papers' ids."""

    papers: int
    added: list[str]
    updated: list[str]
    retracted: list[str]
    removed: list[str]

    def __str__(self) -> str:
        if not (self.added or self.updated or self.removed):
            return f"Nothing is new. The library holds {count(self.papers, 'paper')}."
        done = (
            f"Added {count(len(self.added), 'paper')}, updated {len(self.updated):,} and removed {len(self.removed):,}."
        )
        retracted = f" Now retracted: {', '.join(self.retracted)}." if self.retracted else ""
        return f"{done}{retracted} The library holds {count(self.papers, 'paper')}."


def _changes(before: Sequence[Document], after: Sequence[Document]) -> Changes:
    old = {paper.id: paper for paper in before}
    # A paper that gains its PMID changes its id, and keeps its place.
    gone = old.keys() - {paper.id for paper in after}
    renamed = {
        new.id: one
        for one, new in zip(before, after, strict=False)
        if one.id in gone and new.id not in old and new.pmid and not one.pmid
    }
    pairs = [(old.get(paper.id) or renamed.get(paper.id), paper) for paper in after]
    return Changes(
        len(after),
        added=[paper.id for one, paper in pairs if not one],
        updated=[paper.id for one, paper in pairs if one and one != paper],
        retracted=[paper.id for one, paper in pairs if one and paper.retracted and not one.retracted],
        removed=sorted(gone - {one.id for one in renamed.values()}),
    )


def facts_of(papers: Sequence[Document]) -> dict[str, int | str]:
    """What would otherwise take a pass over every paper."""
    digest = hashlib.sha256()
    for paper in papers:
        digest.update(ascii(paper).encode())
    return {
        "papers": len(papers),
        "hash": digest.hexdigest(),
        "has_mentions": any(paper.mentions for paper in papers),
        "notices": json.dumps([place for place, paper in enumerate(papers) if paper.notice]),
    }


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0)
    try:
        with writing(path), lock:
            yield
    except Timeout:
        raise ValueError(f"{path} is being written by another run. Try again when that has finished.") from None


@contextmanager
def _new_copy(path: Path, draft: Path) -> Iterator[sqlite3.Connection]:
    """Changes go to a copy, which then takes the library's name. So no failure damages it, and readers go on."""
    try:
        if path.exists():
            shutil.copy(path, draft)
        with closing(sqlite3.connect(draft)) as database:
            database.executescript("PRAGMA journal_mode = OFF;" + ("" if path.exists() else _SCHEMA))
            yield database
            database.commit()
        with open(draft, "rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except sqlite3.OperationalError as error:
        raise ValueError(f"{path}: cannot be written: {error}") from error
    finally:
        draft.unlink(missing_ok=True)


def _store(database: sqlite3.Connection, before: Sequence[Document], after: Sequence[Document]) -> None:
    def differing(ours: Sequence[Document], theirs: Sequence[Document]) -> list[tuple[int, Document]]:
        return [(place, paper) for place, paper in enumerate(ours) if place >= len(theirs) or paper != theirs[place]]

    index, changed = Index(database, len(after)), differing(after, before)
    index.remove(differing(before, after))
    index.add(tqdm(changed, desc="Indexing", unit="paper", delay=3, disable=None, leave=False))
    database.execute("DELETE FROM records WHERE place >= ?", [len(after)])
    rows = ((place, PAPER.dump_json(paper, exclude_defaults=True)) for place, paper in changed)
    database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", rows)


def update_library(exports: PathLike | Iterable[PathLike], path: PathLike) -> tuple[Changes, Library | None]:
    """Make a library, or add to it. Also gives what was read, which is None if every file had been read before."""
    target = Path(path).resolve()
    if target.exists() and not is_library(target):
        raise ValueError(f"{path} is there already, and is no library. Name a new file.")
    with _only_writer(target):
        draft = target.with_name(f".{target.name}.tmp")
        draft.unlink(missing_ok=True)  # left by a run that was killed
        stored = StoredPapers(target) if target.exists() else None
        known = set(json.loads(stored.facts["files"]) if stored is not None else ())
        files = {_file_key(file): file for file in export_files(exports) if file.resolve() != target}
        new = [file for key, file in files.items() if key not in known]
        size, before = len(stored or ()), list(stored or ()) if new else []
        if stored is not None:
            stored.close()
        if not new:
            return Changes(size, [], [], [], []), None
        library = read_library(new, before)
        known |= {key for key, file in files.items() if file not in library.skipped}
        facts = facts_of(library.documents) | {"files": json.dumps(sorted(known)), "summary": library.holdings()}
        with _new_copy(target, draft) as database:
            _store(database, before, library.documents)
            database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts.items())
    return _changes(before, library.documents), library


def _file_key(path: Path) -> str:
    """A file is known by its content. A PDF that has moved is read again, so that its links follow it."""
    place = str(path.resolve()) if path.suffix.lower() == ".pdf" else ""
    return hashlib.sha256(f"{place}{file_hash(path)}".encode(errors="replace")).hexdigest()[:24]
