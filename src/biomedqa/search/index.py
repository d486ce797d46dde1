"""BM25 over papers, on SQLite's full-text index with our own terms. It lives in memory, or in a library's file."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..data.documents import Document
from .terms import text_terms

# Terms arrive ready-made with spaces between them, and the ascii tokenizer leaves them as they are.
SCHEMA = """
CREATE VIRTUAL TABLE papers USING fts5(title, abstract, headings, body, content='', tokenize='ascii');
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(papers, row);
CREATE TABLE citations (place INTEGER PRIMARY KEY, id TEXT, doi TEXT, year TEXT, types TEXT);
"""
Citation = tuple[int, str, str, str, str]  # a row of that table; the types have a semicolon between them


def _terms(paper: Document) -> list[str]:
    """A paper's MeSH headings and substances count as its words."""
    headings, body = "; ".join([*paper.mesh, *paper.substances]), paper.full_text.text if paper.full_text else ""
    return [" ".join(text_terms(text)) for text in (paper.title, paper.abstract, headings, body)]


class Index:
    """Papers are known by their places, from 0 to `size`."""

    def __init__(self, database: sqlite3.Connection, size: int) -> None:
        self.database, self.size = database, size

    @classmethod
    def of(cls, papers: Sequence[Document]) -> "Index":
        index = cls(sqlite3.connect(":memory:", check_same_thread=False), len(papers))
        with index.database:
            index.database.executescript(SCHEMA)
            index.add(enumerate(papers))
        return index

    def add(self, papers: Iterable[tuple[int, Document]]) -> None:
        for place, paper in papers:
            statement = "INSERT INTO papers(rowid, title, abstract, headings, body) VALUES (?, ?, ?, ?, ?)"
            self.database.execute(statement, [place, *_terms(paper)])
            citation = place, paper.id, paper.doi, paper.year, ";".join(paper.publication_types)
            self.database.execute("INSERT INTO citations VALUES (?, ?, ?, ?, ?)", citation)

    def remove(self, papers: Iterable[tuple[int, Document]]) -> None:
        """The index keeps no text, so it is told each paper's terms again."""
        for place, paper in papers:
            statement = "INSERT INTO papers(papers, rowid, title, abstract, headings, body) VALUES (?, ?, ?, ?, ?, ?)"
            self.database.execute(statement, ["delete", place, *_terms(paper)])
            self.database.execute("DELETE FROM citations WHERE place = ?", [place])

    def citations(self) -> Iterator[Citation]:
        return self.database.execute("SELECT * FROM citations ORDER BY place")

    def scores(self, terms: Sequence[str]) -> np.ndarray:
        """Each paper's score for having all these terms close together, and 0 for the others: [papers]."""
        quoted = " ".join(f'"{term}"' for term in terms)
        # One word of the text can give two terms, so neighbours may be further apart than they look.
        match = f"NEAR({quoted}, {2 * len(terms) - 2})"
        rows = self.database.execute("SELECT rowid, -bm25(papers) FROM papers WHERE papers MATCH ?", [match])
        found = np.fromiter(rows, dtype=[("place", np.int64), ("score", np.float32)])
        scores = np.zeros(self.size, dtype=np.float32)
        scores[found["place"]] = found["score"]
        if len(terms) == 1:
            # SQLite's rarity is next to nothing for a term in half of the papers, such as the export's own subject.
            odds = (self.size - len(found) + 0.5) / (len(found) + 0.5)
            scores *= math.log1p(odds) / (math.log(odds) if odds > 1 else 1e-6)
        return scores

    def terms_from(self, letter: str) -> list[str]:
        """The indexed terms that start with this letter."""
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term < ?"
        return [term for (term,) in self.database.execute(query, [letter, chr(ord(letter) + 1)])]
