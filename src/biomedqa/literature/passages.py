"""A paper's sentences, and what the evidence model says of them."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from ..data.documents import Document
from ..search.sentences import sentences
from .results import Evidence, Paper


@dataclass(frozen=True)
class Passage:
    """A sentence of a paper, or a longer part. Offsets index `paper.text`; the rest is the evidence model's."""

    paper: Document
    start: int
    end: int
    score: float = 1.0  # the chance that it bears on the question
    role: str = ""
    finding: float = 0.0  # the chance that it is a result or a conclusion
    stance: str = "none"
    stance_score: float = 0.0

    @property
    def text(self) -> str:
        return self.paper.text[self.start : self.end]

    def quote(self, start: int, end: int, score: float) -> Evidence:
        """Evidence from offsets into this passage, in the sentences that they touch."""
        paper, start, end = self.paper, self.start + start, self.start + end
        every = sentences(paper)
        touched = every[
            bisect_right(every, start, key=attrgetter("end")) : bisect_left(every, end, key=attrgetter("start"))
        ]
        first, last = min([start, *(one.start for one in touched)]), max([end, *(one.end for one in touched)])
        section, page = paper.locate(start)
        link = f"{Path(paper.full_text.file).as_uri()}#page={page}" if paper.full_text and page else ""
        return Evidence(
            Paper.of(paper), paper.text[first:last], first, start, end, score, self.role, section, page, link
        )

    def quote_all(self, score: float) -> Evidence:
        return self.quote(0, self.end - self.start, score)


def abstract_of(paper: Document) -> Passage:
    """With its title."""
    return Passage(paper, 0, paper.body_start - 1)
