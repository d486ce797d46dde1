"""Several exports as one set of papers, with each paper once."""

import csv
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tqdm import tqdm

from .documents import Document, Tally
from .exports import SUFFIXES, read_records
from .exports.fulltext.body import UnreadablePaper
from .exports.merging import apply_notices, combine, group_records
from .exports.records import Deletion
from .files import PathLike, suffix
from .outputs import write_output
from .tables import as_text

logger = logging.getLogger(__name__)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class MergedRecord:
    """One of several records that became the paper `paper_id`. `reason` is "" for the one that the rest matched."""

    paper_id: str
    source: str
    reason: str
    record: Document


@dataclass
class Library:
    """Papers in the order first seen, with how many `records` they came from and a `tally` of repairs."""

    documents: list[Document]
    records: int
    tally: Tally = field(default_factory=Counter)
    merged: list[MergedRecord] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)  # PDFs that could not be read

    def summary(self) -> str:
        repairs = (f"{what}: {number:,}" for what, number in self.tally.items() if number)
        duplicates = count(self.records - len(self.documents), "duplicate")
        return f"Read {count(self.records, 'record')}: {self.holdings([duplicates], repairs)}."

    def holdings(self, before: Iterable[str] = (), after: Iterable[str] = ()) -> str:
        flagged = {
            "with an expression of concern": sum(document.concern for document in self.documents),
            "with their full text": sum(bool(document.full_text) for document in self.documents),
            "notices": sum(bool(document.notice) for document in self.documents),
        }
        parts = [
            *before,
            f"{sum(document.extent == 'title' for document in self.documents):,} without an abstract",
            f"{sum(document.retracted for document in self.documents):,} retracted",
            *(f"{what}: {number:,}" for what, number in flagged.items() if number),
            *after,
        ]
        return f"{count(len(self.documents), 'paper')} ({', '.join(parts)})"

    def write_merged(self, path: PathLike) -> None:
        """Write a CSV with a row for each record that was merged, a paper's records together."""
        with write_output(path, newline="") as file:
            file.write("\ufeff")  # Excel needs it to read UTF-8
            writer = csv.writer(file)
            writer.writerow(["paper_id", "source", "matched_by", "pmid", "doi", "year", "first_author", "title"])
            for one in self.merged:
                record = one.record
                cells = [one.paper_id, one.source, one.reason, record.pmid, record.doi, record.year]
                writer.writerow(map(as_text, [*cells, *(record.authors[:1] or [""]), record.title]))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # Excel keeps a file named ~$... beside an open workbook


def export_files(paths: PathLike | Iterable[PathLike]) -> Iterator[Path]:
    """The named files, and the exports anywhere under the named folders."""
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            yield path
            continue
        inside = (file for file in sorted(path.rglob("*")) if file.is_file())
        visible = [file for file in inside if not any(map(_is_hidden, file.relative_to(path).parts))]
        exports = [file for file in visible if suffix(file) in SUFFIXES]
        if not exports:
            raise ValueError(f"{path}: the folder holds no export ({', '.join(SUFFIXES)})")
        if skipped := sorted(set(visible) - set(exports)):
            logger.warning(
                "%s: skipped %s of other kinds, such as %s.", path, count(len(skipped), "file"), skipped[0].name
            )
        yield from exports


def _build(records: Sequence[Document], sources: Sequence[str], tally: Tally) -> Library:
    documents, merged = [], []
    names: Counter[str] = Counter()
    for group in group_records(records):
        paper = combine([records[place] for place, _ in sorted(group)])
        names[paper.id] += 1
        while names[paper.id] > 1 or not paper.id:
            paper = replace(paper, id=f"{paper.id}#{names[paper.id]}")
            names[paper.id] += 1
        documents.append(paper)
        if len(group) > 1:
            merged += [MergedRecord(paper.id, sources[place], reason, records[place]) for place, reason in group]
    return Library(apply_notices(documents), len(records), tally, merged)


def merge_documents(records: Iterable[Document]) -> Library:
    """Merge the records that are one paper, and mark the papers that a notice among them is about."""
    given = list(records)
    return _build(given, [f"record {number}" for number in range(1, len(given) + 1)], Counter())


def read_library(paths: PathLike | Iterable[PathLike], known: Sequence[Document] = ()) -> Library:
    """Read and merge files, or folders of them, in any supported formats. `known` papers come before them."""
    tally: Tally = Counter()
    read = [(paper, "the library") for paper in known]
    deleted_at: dict[str, int] = {}
    unreadable: dict[Path, str] = {}
    for path in tqdm(list(export_files(paths)), desc="Opening", unit="file", delay=3, disable=None, leave=False):
        number = 0
        try:
            for number, record in enumerate(read_records(path, tally), 1):
                if isinstance(record, Deletion):
                    deleted_at[record.pmid] = len(read)
                else:
                    read.append((record, f"{path}, record {number}"))
        except UnreadablePaper as error:
            unreadable[path] = str(error)
            continue
        if not number:
            raise ValueError(f"{path}: holds no records")
    if unreadable and not read:
        raise ValueError("\n".join(unreadable.values()))
    for reason in unreadable.values():
        logger.warning("Skipped %s.", reason)
    kept = [pair for place, pair in enumerate(read) if place >= deleted_at.get(pair[0].id, 0)]
    tally += Counter({"records deleted by PubMed": len(read) - len(kept), "files that were skipped": len(unreadable)})
    library = _build([record for record, _ in kept], [source for _, source in kept], tally)
    return replace(library, skipped=list(unreadable))
