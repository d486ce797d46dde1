"""CSV that Excel opens correctly: a row a quotation, or in per-paper mode a row a paper and question."""

import csv
from collections.abc import Iterable, Iterator
from typing import IO

from ...data.tables import as_text
from ..results import Answer, Evidence, Paper, Result
from .sections import Section

COLUMNS = """question type rank answer score pmid retracted sentence start end title year journal url paper_id note
    authors doi publication_types flags read section page link field""".split()  # noqa: SIM905
Fields = dict[str, object]


def _pooled_rows(answers: list[Answer], kind: str) -> Iterator[Fields]:
    for rank, answer in enumerate(answers, 1):
        row: Fields = {"type": kind, "rank": rank, "answer": answer.answer, "score": f"{answer.score:.2f}"}
        yield from (row | _quoted(quote) for quote in answer.evidence)


def _quoted(quote: Evidence) -> Fields:
    return {name: getattr(quote, name) for name in ("paper", "sentence", "start", "end", "section", "page", "link")}


def _paper_row(answers: list[Answer], result: Result) -> Fields:
    quotes = [evidence for answer in answers for evidence in answer.evidence[: None if result.type == "summary" else 1]]
    return {
        **(_quoted(quotes[0]) if quotes else {}),
        "rank": 1,
        "answer": answers[0].answer if result.type == "yesno" else result.answer,
        "score": f"{answers[0].score:.2f}",
        "sentence": " | ".join(dict.fromkeys(quote.sentence for quote in quotes)),
        "start": "; ".join(str(quote.start) for quote in quotes),
        "end": "; ".join(str(quote.end) for quote in quotes),
    }


def _rows(result: Result) -> Iterable[Fields]:
    related: list[Fields] = [{"answer": "no finding"} | _quoted(quote) for quote in result.related]
    if result.paper:
        return [_paper_row(result.answers, result)] if result.found else related or [{"answer": "not found"}]
    if not result.found:
        return [{"answer": "not found"}, *related]
    return [*_pooled_rows(result.answers, result.type), *_pooled_rows(result.short_answers, "short answer"), *related]


def write_csv(results: Iterable[Result], file: IO[str], source: str) -> None:
    file.write("\ufeff")  # without it Excel reads α as Î±
    writer = csv.DictWriter(file, COLUMNS, lineterminator="\r\n")
    writer.writeheader()
    for result in results:
        section = Section.of(result)
        pooled = [] if result.paper else [section.sides, result.coverage]
        note = " ".join(filter(None, [result.reason, *pooled, section.wording]))
        for row in _rows(result):
            row = {"question": result.question, "type": result.type, "note": note, "field": result.field} | row
            if isinstance(paper := row.pop("paper", result.paper), Paper):
                row |= {
                    name: getattr(paper, name) for name in ("pmid", "title", "year", "journal", "url", "doi", "read")
                }
                row |= {name: "; ".join(getattr(paper, name)) for name in ("authors", "publication_types", "flags")}
                row |= {"paper_id": paper.id, "retracted": "RETRACTED" if paper.retracted else ""}
            writer.writerow({name: as_text(value) for name, value in row.items()})
