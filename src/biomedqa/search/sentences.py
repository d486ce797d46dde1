"""A paper's sentences, the ones closest to a question, and how they are put to the evidence model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from ..data.documents import Document
from ..modeling.abbreviations import definitions
from ..modeling.paper_context import heading_role
from ..modeling.sentences import Sentence, shortlist, split_passages
from ..modeling.text import stems

_TABLE = re.compile(r"(?i)(?:^|> )(?:\w+ )?table\b[^>]*$")
_CITATION = re.compile(r"\[\d[\d,–\s-]*\]|\bet al\b|[A-Za-z.,] (?:19|20)\d\d[a-z]?[);]")


def paragraphs(paper: Document) -> Iterator[tuple[int, int, str]]:
    """Each paragraph, caption and table row of a whole paper's body, as its start, its end and its section."""
    for line in re.finditer(r".*\S.*", paper.full_text.text if paper.full_text else ""):
        start = paper.body_start + line.start()
        yield start, start + len(line[0]), paper.locate(start)[0]


def section_role(section: str) -> str:
    """The role of a body's section, by its main heading."""
    main = section.partition(" > ")[0]
    return "result" if _TABLE.search(section) else "conclusion" if main == "Discussion" else heading_role(main)


def is_about_other_studies(paper: Document, sentence: Sentence) -> bool:
    """In a whole paper: a sentence of the introduction, or one that cites another paper outside the results."""
    if sentence.start < paper.body_start:
        return False
    role = section_role(paper.locate(sentence.start)[0])
    return role == "background" or role not in ("result", "method") and bool(_CITATION.search(sentence.text))


@lru_cache(maxsize=256)
def sentences(paper: Document) -> list[Sentence]:
    """The title's, the abstract's and the body's. They are split apart because a title may lack its full stop."""
    shifts = (0, len(paper.title) + 1)
    found = [
        replace(one, start=one.start + shifts[one.passage], end=one.end + shifts[one.passage])
        for one in split_passages([paper.title, paper.abstract])
    ]
    text = paper.text
    for first, last, section in paragraphs(paper):
        # A table's row stays whole, so that a cell is quoted with its headers.
        own = text[first:last]
        is_row = _TABLE.search(section) and " — " in own
        parts = [(0, len(own))] if is_row else [(one.start, one.end) for one in split_passages([own])]
        found += [Sentence(2, first + start, first + end, own[start:end]) for start, end in parts]
    return found


def closest_sentences(
    question: str, synonyms: Mapping[str, Sequence[str]], paper: Document, limit: int
) -> list[Sentence]:
    """Those that share most with the question, by any of the names that the paper uses."""
    names = [question, *(other for others in synonyms.values() for other in others)]
    asked = set(stems(" ".join(names)))
    names += [short for long, short in definitions(paper.text) if asked.issuperset(stems(long))]
    return shortlist(" ".join(names), sentences(paper), limit)


class Asked(NamedTuple):
    """A question, and the sentences of one paper that it is put to."""

    question: str
    paper: Document
    sentences: Sequence[Sentence]
    synonyms: Mapping[str, Sequence[str]] = {}

    def as_item(self) -> dict[str, Any]:
        """The abstract is a passage apart, since there a sentence's place tells its role, as a section does."""
        paper, spans = self.paper, []
        for one in self.sentences:
            span: dict[str, object] = {"passage": 0, "start": one.start, "end": one.end}
            if one.start >= paper.body_start:
                own = section_role(paper.locate(one.start)[0])
                span |= {"passage": 1, "section": "background" if is_about_other_studies(paper, one) else own}
            spans.append(span)
        head = paper.text[: paper.body_start - 1]
        context = [head if head.strip() else paper.text, paper.text][: 1 + bool(paper.full_text)]
        known = {"titles": [paper.title.strip() and paper.title] * len(context), "synonyms": self.synonyms}
        return {"question": self.question, "context": context, "sentences": spans, **known}
