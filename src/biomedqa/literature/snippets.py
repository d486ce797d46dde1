"""BioASQ Phase A+: the snippets of a bare question, found in the user's exports."""

from dataclasses import dataclass

from ..data.bioasq import BioASQQuestion
from ..inference.submission import MAX_SNIPPETS, SnippetEntry
from .literature import Literature
from .passages import Passage
from .questions import make_question


@dataclass(frozen=True)
class SnippetSearch:
    literature: Literature

    def fingerprint(self) -> dict[str, object]:
        return self.literature.fingerprint()

    def __call__(self, question: BioASQQuestion) -> list[SnippetEntry]:
        """The best sentences of papers that are not retracted. BioASQ has no "not found", so none is too doubtful."""
        found = self.literature.best_sentences(make_question(question.body, question.type))
        return [_entry(sentence) for sentence in found if not sentence.paper.retracted][:MAX_SNIPPETS]


def _entry(sentence: Passage) -> SnippetEntry:
    paper = sentence.paper
    section, shift = ("title", 0) if sentence.start < len(paper.title) else ("abstract", len(paper.title) + 1)
    if sentence.start >= paper.body_start:
        section, shift = "sections.0", paper.body_start  # BioASQ's name for the start of a full text
    return {
        "document": f"http://www.ncbi.nlm.nih.gov/pubmed/{paper.pmid}" if paper.pmid else paper.id,
        "text": sentence.text,
        "offsetInBeginSection": sentence.start - shift,
        "offsetInEndSection": sentence.end - shift,
        "beginSection": section,
        "endSection": section,
    }
