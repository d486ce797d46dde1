"""What `ask` gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from pydantic import JsonValue, TypeAdapter

from ..data.documents import Document
from ..data.library import count

_MAIN_SHARE = 0.05  # of the best score
STATED = " (stated)"  # ends the name of a yes/no side whose papers state it but did not find it


@dataclass(frozen=True)
class Paper:
    id: str
    pmid: str  # "" for a paper without one
    title: str
    year: str
    journal: str
    retracted: bool
    authors: tuple[str, ...] = ()
    doi: str = ""
    publication_types: tuple[str, ...] = ()
    concern: bool = False  # an expression of concern was published about it
    kind: str = ""  # "review", "protocol" or "notice"; "" for a paper with findings of its own
    read: str = "abstract"  # how much of it there was: "full text", "abstract" or "title"
    abstract: str = field(default="", repr=False, compare=False)

    @classmethod
    def of(cls, paper: Document) -> "Paper":
        kind = "notice" if paper.notice else "protocol" if paper.is_protocol else "review" if paper.is_review else ""
        citation = paper.id, paper.pmid, paper.title.strip(), paper.year, paper.journal
        standing = paper.retracted, paper.authors, paper.doi, paper.publication_types, paper.concern
        return cls(*citation, *standing, kind, paper.extent, paper.abstract)

    @property
    def warning(self) -> str:
        return "Retracted" if self.retracted else "Expression of concern" if self.concern else ""

    @property
    def flags(self) -> list[str]:
        """What a reader must know before trusting a quotation."""
        return list(filter(None, [self.warning, self.kind.capitalize()]))

    @property
    def byline(self) -> str:
        return "".join(self.authors[:1]) + (" et al." if self.authors[1:] else "")

    @property
    def url(self) -> str:
        if self.pmid:
            return f"https://pubmed.ncbi.nlm.nih.gov/{self.pmid}/"
        return f"https://doi.org/{quote(self.doi)}" if self.doi else ""


@dataclass(frozen=True)
class Evidence:
    """A quotation. Offsets are half-open and index the `text` of the paper's Document."""

    paper: Paper
    sentence: str
    sentence_start: int
    start: int  # of the answer; for yes/no and summaries, of the quoted text
    end: int
    score: float
    role: str = ""  # background, aim, method, result or conclusion, where the evidence model judged the sentence
    section: str = ""
    page: int | None = None  # in a PDF, from 1
    link: str = ""  # opens the PDF at that page

    @property
    def place(self) -> str:
        """Where in a whole paper it stands; "" where there was only an abstract."""
        whereabouts = [self.section, f"page {self.page}" if self.page else ""]
        return ", ".join(filter(None, whereabouts)) if self.paper.read == "full text" else ""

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
    verdict: str = ""  # of a yes/no question: yes, no or mixed
    related: list[Evidence] = field(default_factory=list)  # of a yes/no question: papers on the topic, with no finding
    papers_left: int = 0  # matching papers that were not read, if reading stopped while papers were still relevant
    matched: dict[str, list[str]] = field(default_factory=dict)  # the question's words, and the papers' own for them
    suggestions: dict[str, str] = field(default_factory=dict)  # words that no paper has, and their near spellings
    field: str = ""  # in per-paper mode, the trained field that the question went to

    @property
    def found(self) -> bool:
        return bool(self.answers)

    @property
    def answer(self) -> str | None:
        """The best answer, the verdict, or all of a list; None if nothing was found."""
        shown = self.answers if self.type in ("list", "papers") else self.answers[:1]
        return self.verdict or "; ".join(answer.answer for answer in shown) or None

    @property
    def main_answers(self) -> list[Answer]:
        """Without the distant runners-up, which are mostly other cuts of the same words."""
        share = _MAIN_SHARE if self.type in ("factoid", "cloze") else 0
        return [answer for answer in self.answers if answer.score >= share * self.answers[0].score]

    @property
    def evidence(self) -> list[Evidence]:
        """Every quotation."""
        return [*(one for answer in (*self.answers, *self.short_answers) for one in answer.evidence), *self.related]

    @property
    def coverage(self) -> str:
        read = (
            f"Read {count(self.passages_read, 'passage')} from {self.papers_read:,} of "
            f"{count(self.papers_total, 'paper')}; {self.papers_matching:,} shared a word with the question."
        )
        if self.papers_left:
            left = count(self.papers_left, "matching paper")
            return f"{read} More may be relevant, with {left} left unread: raise --passages, or use --per-paper."
        if self.found and self.type in ("list", "papers") and self.papers_read < self.papers_matching:
            return f"{read} Reading stopped when papers were no longer relevant."
        return read

    def to_dict(self) -> dict[str, JsonValue]:
        fields = _RESULT.dump_python(self, mode="json")
        return {"question": self.question, "found": self.found, "answer": self.answer, **fields}

    @classmethod
    def from_dict(cls, saved: Mapping[str, JsonValue]) -> "Result":
        return _RESULT.validate_python(saved)


_RESULT = TypeAdapter(Result)
