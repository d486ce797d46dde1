"""Several exports as one set of papers, merged by PMID."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from .documents import Document, Tally
from .exports import SUFFIXES, read_documents
from .files import PathLike, suffix

logger = logging.getLogger(__name__)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class Library:
    """Papers in the order first seen, with how many `records` they came from and a `tally` of repairs."""

    documents: list[Document]
    records: int
    tally: Tally = field(default_factory=Counter)

    def summary(self) -> str:
        parts = [
            count(self.records - len(self.documents), "duplicate"),
            f"{sum(not document.abstract for document in self.documents):,} without an abstract",
            f"{sum(document.retracted for document in self.documents):,} retracted",
            *(f"{what}: {number:,}" for what, number in self.tally.items()),
        ]
        return f"Read {count(self.records, 'record')}: {count(len(self.documents), 'paper')} ({', '.join(parts)})."


def export_files(paths: PathLike | Iterable[PathLike]) -> Iterator[Path]:
    """The named files, and the exports anywhere under the named folders."""
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            yield path
            continue
        inside = (file for file in sorted(path.rglob("*")) if file.is_file())
        visible = [file for file in inside if not any(part[0] == "." for part in file.relative_to(path).parts)]
        exports = [file for file in visible if suffix(file) in SUFFIXES]
        if not exports:
            raise ValueError(f"{path}: the folder holds no export ({', '.join(SUFFIXES)})")
        if skipped := sorted(set(visible) - set(exports)):
            logger.warning(
                "%s: skipped %s of other kinds, such as %s.", path, count(len(skipped), "file"), skipped[0].name
            )
        yield from exports


def _combine(first: Document, second: Document) -> Document:
    """The fuller text, and whatever either record knows about the paper."""
    # Formats differ by a few section labels; at about the same length, the annotated text is worth more.
    text = max(first, second, key=lambda document: len(document.abstract) * (1.25 if document.mentions else 1))
    return replace(
        text,
        id=first.pmid or second.pmid or first.id,
        retracted=first.retracted or second.retracted,
        year=first.year or second.year,
        journal=first.journal or second.journal,
        doi=first.doi or second.doi,
    )


def _keys(document: Document) -> list[str | int]:
    """What identifies a paper, strongest first."""
    doi = re.search(r"10\.\d+/\S+", document.doi.lower())
    text = hash((document.title.strip(), document.abstract)) if document.abstract else 0
    return [key for key in (document.pmid, doi and doi.group(), text) if key]


def merge_documents(records: Iterable[Document], tally: Tally | None = None) -> Library:
    """Merge records of one PMID. A record without a PMID merges by DOI or by identical text."""
    documents: list[Document] = []
    places: dict[str | int, int] = {}
    names: Counter[str] = Counter()
    total = 0
    for record in records:
        total += 1
        keys = _keys(record)
        matches = (places[key] for key in keys if key in places)
        # Two PMIDs are two papers, even when they share a DOI or their text.
        place = next((at for at in matches if not record.pmid or documents[at].pmid in ("", record.pmid)), None)
        if place is None:
            place = len(documents)
            names[record.id] += 1
            repeated = names[record.id] > 1 or not record.id
            documents.append(replace(record, id=f"{record.id}#{names[record.id]}") if repeated else record)
        else:
            documents[place] = _combine(documents[place], record)
        for key in keys:
            places.setdefault(key, place)
    return Library(documents, total, Counter() if tally is None else tally)


def read_library(paths: PathLike | Iterable[PathLike]) -> Library:
    """Read and merge files, or folders of them, in any supported formats."""
    tally: Tally = Counter()

    def records() -> Iterator[Document]:
        for path in export_files(paths):
            empty = True
            for document in read_documents(path, tally):
                if document.pmid or document.text.strip():
                    empty = False
                    yield document
                else:
                    tally["empty records"] += 1
            if empty:
                raise ValueError(f"{path}: holds no records")

    return merge_documents(records(), tally)
