"""The answering papers as RIS, for a reference manager, each with its quotations as notes."""

from collections.abc import Iterable, Iterator
from typing import IO

from ..results import Paper, Result


def _fields(paper: Paper, notes: Iterable[str]) -> Iterator[tuple[str, str]]:
    yield from [("TY", "JOUR"), ("TI", paper.title), *(("AU", name) for name in paper.authors)]
    yield from [("PY", paper.year), ("JO", paper.journal), ("DO", paper.doi), ("AB", paper.abstract), ("UR", paper.url)]
    yield from [("AN", paper.pmid), ("DB", paper.pmid and "PubMed"), ("M3", "; ".join(paper.publication_types))]
    standing = ["Retracted"] * paper.retracted + ["Published with an expression of concern"] * paper.concern
    yield from (("N1", note) for note in (*standing, *notes))


def write_ris(results: Iterable[Result], file: IO[str], source: str) -> None:
    notes: dict[Paper, list[str]] = {}
    for result in results:
        for answer in (*result.answers, *result.short_answers):
            said = "" if result.type in ("summary", "papers") else f" Answer: {answer.answer}"
            for quote in answer.evidence:
                place = f" ({quote.place})" if quote.place else ""
                notes.setdefault(quote.paper, []).append(f"“{quote.sentence}”{place} Question: {result.question}{said}")
    for paper, own in notes.items():
        # A line break in a text would start a field.
        file.writelines(
            f"{tag}  - {' '.join(text.split())}\r\n" for tag, text in _fields(paper, dict.fromkeys(own)) if text
        )
        file.write("ER  - \r\n\r\n")
