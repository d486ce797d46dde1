"""An evidence table as its writers take it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from ...data.review.corrections import ColumnRecord, Corrections, PaperKey
from ...data.review.placing import paper_key
from ..cells import Row
from ..results import Paper


@dataclass(frozen=True)
class Table:
    columns: Sequence[ColumnRecord]
    rows: Iterable[Row]  # can be read only once
    record: dict[str, JsonValue]  # the models, questions and inputs that made it
    corrections: Corrections  # all that were given, even of papers that are not here
    text_at: Callable[[int], str]  # the text of the paper in a row, by the row's number


def key_of(paper: Paper) -> PaperKey:
    return paper_key(paper.pmid, paper.doi, paper.title, paper.abstract, paper.year)


def filled_by(column: ColumnRecord) -> str:
    return f"the trained field {column.field}" if column.field else "the readers"
