"""The papers that questions are put to: from exports or a stored library, narrowed by year, type or id."""

import json
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.documents import Document
from ..data.exports.identifiers import bare_doi
from ..data.exports.stored import StoredPapers, is_library
from ..data.files import PathLike
from ..data.library import Library, count, merge_documents, read_library
from ..modeling.fields import check_text
from ..modeling.text import stems
from .index import Index
from .library_file import facts_of

Exports = PathLike | Iterable[PathLike] | Iterable[Document] | Library


@dataclass(frozen=True)
class Filter:
    """A paper must pass each part that is given. One with no year, or no type, fails that part."""

    years: tuple[int, int] | None = None  # the first and the last
    types: Sequence[str] = ()  # any of them, as whole words of one of its publication types
    ids: Collection[str] = ()  # PMIDs, DOIs, or the ids of papers that have neither

    def __bool__(self) -> bool:
        return bool(self.years or self.types or self.ids)


def _id_key(text: str) -> str:
    return bare_doi(text) or re.sub(r"(?i)^\s*PMID:?", "", unicodedata.normalize("NFKC", text)).strip()


def _as_words(text: str) -> str:
    return f" {' '.join(stems(text))} "


class Corpus:
    """`places` are those of the `papers` that pass the filter. A paper's place is its number in `index`."""

    def __init__(self, exports: Exports, only: Filter | None = None) -> None:
        given = [exports] if isinstance(exports, str | os.PathLike | Library) else list(exports)
        self.files = [one for one in given if isinstance(one, str | os.PathLike)]
        if not given:
            raise ValueError("There is nothing to read. Give an export, or a list of exports or of Documents.")
        if self.files and len(self.files) < len(given):
            raise ValueError("Give exports or Documents, not both.")
        self.library: Library | None = None
        self.papers: Sequence[Document]
        if len(self.files) == 1 and is_library(self.files[0]):
            self.papers = stored = StoredPapers(self.files[0])
            self.facts, self.index = stored.facts, Index(stored.database, len(stored))
            self.summary = f"The library holds {stored.facts['summary']}."
        else:
            documents = (one for one in given if isinstance(one, Document))
            read = exports if isinstance(exports, Library) else None
            self.library = read or (read_library(self.files) if self.files else merge_documents(documents))
            self.papers, self.summary = self.library.documents, self.library.summary()
            for paper in self.papers:
                if paper.text.strip():
                    check_text(f"paper {paper.id}", paper.text)
        self.places: Sequence[int] = self._narrow(only) if only else range(len(self.papers))

    @cached_property
    def index(self) -> Index:
        return Index.of(self.papers)

    @cached_property
    def facts(self) -> dict[str, int | str]:
        return facts_of(self.papers)

    @cached_property
    def can_answer(self) -> np.ndarray:
        """[papers]: those that pass the filter, and are no notice about another paper."""
        mask = np.zeros(len(self.papers), dtype=bool)
        mask[self.places] = True
        if self.library:
            return mask & np.array([not paper.notice for paper in self.papers], dtype=bool)
        mask[json.loads(str(self.facts["notices"]))] = False
        return mask

    def _narrow(self, only: Filter) -> list[int]:
        ids, types = {_id_key(str(one)) for one in only.ids}, list(map(_as_words, only.types))
        places, unseen, undated, untyped = [], set(ids), 0, 0
        for place, own_id, doi, year, own_types in self.index.citations():
            unseen -= {own_id, doi}
            if ids and ids.isdisjoint((own_id, doi)):
                continue
            undated, untyped = undated + (not year), untyped + (not own_types)
            if only.years and not (year.isdecimal() and only.years[0] <= int(year) <= only.years[1]):
                continue
            if not types or any(kind in _as_words(own) for own in own_types.split(";") for kind in types):
                places.append(place)
        notes = [
            f"{undated:,} with no year" * bool(only.years and undated),
            f"{untyped:,} with no publication type" * bool(types and untyped),
        ]
        kept = f"The filters keep {len(places):,} of {count(len(self.papers), 'paper')}"
        kept += f", and leave out {' and '.join(filter(None, notes))}." if any(notes) else "."
        kept += (
            f" No paper has the id {', '.join(sorted(unseen)[:10])}{', ...' * (len(unseen) > 10)}." if unseen else ""
        )
        if not places:
            raise ValueError(kept)
        self.summary += f" {kept}"
        return places
