"""CSV that Excel opens correctly: a row a quotation, or in per-paper mode a row a paper and question."""

import csv
from collections.abc import Iterable, Iterator
from typing import IO, Any

from ..data.tables import as_text
from .results import Answer, Result

COLUMNS = (
    "question type rank answer score pmid retracted sentence start end title year journal url paper_id note".split()  # noqa: SIM905
)


def _pooled_rows(answers: list[Answer], kind: str) -> Iterator[dict[str, Any]]:
    for rank, answer in enumerate(answers, 1):
        row = {"type": kind, "rank": rank, "answer": answer.answer, "score": f"{answer.score:.2f}"}
        for quote in answer.evidence:
            yield row | {"paper": quote.paper, "sentence": quote.sentence, "start": quote.start, "end": quote.end}


def _paper_row(answers: list[Answer], result: Result) -> dict[str, Any]:
    quotes = [evidence for answer in answers for evidence in answer.evidence[: None if result.type == "summary" else 1]]
    return {
        "rank": 1,
        "answer": result.answer,
        "score": f"{answers[0].score:.2f}",
        "sentence": " | ".join(dict.fromkeys(quote.sentence for quote in quotes)),
        "start": "; ".join(str(quote.start) for quote in quotes),
        "end": "; ".join(str(quote.end) for quote in quotes),
    }


def _rows(result: Result) -> Iterable[dict[str, Any]]:
    if not result.found:
        return [{"answer": "not found"}]
    if result.paper:
        return [_paper_row(result.answers, result)]
    return [*_pooled_rows(result.answers, result.type), *_pooled_rows(result.short_answers, "short answer")]


def write_csv(results: Iterable[Result], file: IO[str], source: str) -> None:
    file.write("\ufeff")  # without it Excel reads α as Î±
    writer = csv.DictWriter(file, COLUMNS, lineterminator="\r\n")
    writer.writeheader()
    for result in results:
        note = result.reason if result.paper else f"{result.reason} {result.coverage}".strip()
        for row in _rows(result):
            row = {"question": result.question, "type": result.type, "note": note} | row
            if paper := row.pop("paper", result.paper):
                row |= {name: getattr(paper, name) for name in ("pmid", "title", "year", "journal", "url")}
                row |= {"paper_id": paper.id, "retracted": "RETRACTED" if paper.retracted else ""}
            writer.writerow({name: as_text(value) for name, value in row.items()})
