"""What `ask` gives back."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..data.documents import Document
from ..data.library import count

_MAIN_SHARE = 0.05  # of the best score


@dataclass(frozen=True)
class Paper:
    id: str
    pmid: str  # "" for a paper without one
    title: str
    year: str
    journal: str
    retracted: bool

    @classmethod
    def of(cls, paper: Document) -> "Paper":
        return cls(paper.id, paper.pmid, paper.title.strip(), paper.year, paper.journal, paper.retracted)

    @property
    def url(self) -> str:
        return f"https://pubmed.ncbi.nlm.nih.gov/{self.pmid}/" if self.pmid else ""


@dataclass(frozen=True)
class Evidence:
    """A quotation. Offsets are half-open and index the paper's title, one space, and its abstract."""

    paper: Paper
    sentence: str
    sentence_start: int
    start: int  # of the answer; for yes/no and summaries, of the quoted text
    end: int
    score: float

    @property
    def parts(self) -> tuple[str, str, str]:
        """The sentence before the answer, the answer, and the rest."""
        start, end = self.start - self.sentence_start, self.end - self.sentence_start
        return self.sentence[:start], self.sentence[start:end], self.sentence[end:]


@dataclass(frozen=True)
class Answer:
    answer: str
    score: float
    evidence: list[Evidence]  # strongest first

    @property
    def papers(self) -> list[Paper]:
        return list(dict.fromkeys(evidence.paper for evidence in self.evidence))


@dataclass(frozen=True)
class Result:
    """The answers to a question, best first: from the whole export, or from one `paper`."""

    question: str
    type: str
    type_inferred: bool
    answers: list[Answer] = field(default_factory=list)
    confidence: float = 0.0  # that the papers answer the question at all; under the threshold, nothing is found
    reason: str = ""  # why nothing was found
    passages_read: int = 0
    papers_read: int = 0
    papers_matching: int = 0
    papers_total: int = 0
    paper: Paper | None = None
    short_answers: list[Answer] = field(default_factory=list)  # a factoid's answers, beside an inferred summary

    @property
    def found(self) -> bool:
        return bool(self.answers)

    @property
    def answer(self) -> str | None:
        """The best answer, or for a list question all of them; None if nothing was found."""
        shown = self.answers if self.type == "list" else self.answers[:1]
        return "; ".join(answer.answer for answer in shown) or None

    @property
    def main_answers(self) -> list[Answer]:
        """Without the distant runners-up, which are mostly other cuts of the same words."""
        share = _MAIN_SHARE if self.type in ("factoid", "cloze") else 0
        return [answer for answer in self.answers if answer.score >= share * self.answers[0].score]

    @property
    def coverage(self) -> str:
        return (
            f"Read {count(self.passages_read, 'passage')} from {self.papers_read:,} of "
            f"{count(self.papers_total, 'paper')}; {self.papers_matching:,} shared a word with the question."
        )

    def to_dict(self) -> dict[str, Any]:
        return {"question": self.question, "found": self.found, "answer": self.answer} | asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Result":
        def answer(one: dict[str, Any]) -> Answer:
            evidence = [Evidence(**quote | {"paper": Paper(**quote["paper"])}) for quote in one["evidence"]]
            return Answer(one["answer"], one["score"], evidence)

        fields = {name: value for name, value in saved.items() if name not in ("found", "answer")}
        fields |= {name: list(map(answer, saved[name])) for name in ("answers", "short_answers") if name in saved}
        fields["paper"] = saved["paper"] and Paper(**saved["paper"])
        return cls(**fields)
