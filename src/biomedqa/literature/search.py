"""BM25 over papers, and a paper's sentences as the passages to read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import bm25s
import numpy as np

from ..data.documents import Document
from ..modeling.sentences import sentence_spans
from .terms import text_terms

# Text with no full stops, such as a pasted table, is cut between words.
_PIECE = re.compile(r"\S(?:.{0,998}\S)?(?!\S)|\S{1000}", re.DOTALL)


@dataclass(frozen=True)
class Passage:
    """A sentence of a paper, or all of it. `start` and `end` index `paper.text`."""

    paper: Document
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.paper.text[self.start : self.end]

    def around(self, start: int, end: int) -> "Passage":
        """The sentences of this passage that a range of the paper's text touches."""
        if (self.start, self.end) != (0, len(self.paper.text)):
            return self
        touched = [one for one in passages(self.paper) if one.start < end and start < one.end]
        return Passage(
            self.paper, min([start, *(one.start for one in touched)]), max([end, *(one.end for one in touched)])
        )


@lru_cache(maxsize=64)
def passages(paper: Document) -> list[Passage]:
    """The title's sentences, then the abstract's. They are split apart because a title may lack its full stop."""
    parts = ((0, paper.title), (len(paper.title) + 1, paper.abstract))
    return [
        Passage(paper, at + piece.start(), at + piece.end())
        for at, text in parts
        for start, end in sentence_spans(text)
        for piece in _PIECE.finditer(text, start, end)
    ]


class Index:
    def __init__(self, papers: Sequence[Document]) -> None:
        self.papers = papers
        vocabulary: dict[str, int] = defaultdict(count().__next__)
        # A paper with no terms at all still needs a length.
        ids = [list(map(vocabulary.__getitem__, text_terms(paper.text) or [""])) for paper in papers]
        self._bm25 = bm25s.BM25(k1=0.9, b=0.4)
        self._bm25.index((ids, dict(vocabulary)), show_progress=False)

    def __contains__(self, term: str) -> bool:
        return term in self._bm25.vocab_dict

    def search(self, terms: Sequence[str], weights: Iterable[float]) -> np.ndarray:
        """The places of the papers that hold any of the terms, best first."""
        scores = np.zeros(len(self.papers), dtype=np.float32)
        for term, weight in zip(terms, weights, strict=True):
            if ids := self._bm25.get_tokens_ids([term]):
                scores += weight * self._bm25.get_scores_from_ids(ids)
        matching = np.flatnonzero(scores > 0)
        return matching[np.argsort(-scores[matching], kind="stable")]
