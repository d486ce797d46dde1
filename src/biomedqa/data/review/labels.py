"""Corrections as training labels for the field extractor."""

import logging
from collections import Counter
from collections.abc import Sequence

from ...modeling.extraction import MAIN_FINDING
from ..files import PathLike
from ..library import read_library
from ..tables import column_key
from ..trial_labels import LabelledPaper
from .corrections import ColumnRecord
from .files import read_corrections
from .placing import answer_spans, place_corrections

logger = logging.getLogger(__name__)


def corrected_papers(path: PathLike, exports: Sequence[PathLike]) -> tuple[list[LabelledPaper], dict[str, str]]:
    """The papers, in which a cell that nobody reviewed is unknown, and each new column's question with its field."""
    corrections, papers = read_corrections(path), read_library(exports).documents
    columns = {column_key(column.name): column for column in corrections.columns}
    placed, unplaced = place_corrections(corrections.cells, papers)
    counts = Counter({"whose paper is not in the exports": len(unplaced)})
    labelled: list[LabelledPaper] = []
    questions: dict[str, str] = {}
    for place, cells in placed.items():
        paper = papers[place]
        # An abstract is read whole. Of a body, only the paragraphs that hold an answer are.
        parts = {(0, paper.body_start - 1): dict[str, list[tuple[int, int]]]()}
        for cell in cells:
            column = columns.get(column_key(cell.column)) or ColumnRecord(name=cell.column, question=cell.column)
            spans, name = answer_spans(cell, paper.text), column.field or column.name
            if column.kind in ("yes/no", "choice") or name == MAIN_FINDING:
                counts["in columns whose answers are no quoted words"] += 1
            elif cell.answer and not spans:
                counts["whose answer is not in the paper's own words"] += 1
            else:
                counts["used"] += 1
                questions |= {} if column.field else {column.question: name}
                parts[0, paper.body_start - 1][name] = []
                for start, end in spans:
                    first, last = _part(paper.text, start, paper.body_start)
                    parts.setdefault((first, last), {}).setdefault(name, []).append(
                        (start - first, min(end, last) - first)
                    )
        labelled += [LabelledPaper(paper.text[start:end], fields) for (start, end), fields in parts.items() if fields]
    logger.info(
        "Corrections: %s.", "; ".join(f"{number:,} {what}" for what, number in counts.items() if number) or "none"
    )
    return labelled, questions


def _part(text: str, offset: int, body_start: int) -> tuple[int, int]:
    if offset < body_start:
        return 0, body_start - 1
    return text.rfind("\n", 0, offset) + 1, (text + "\n").index("\n", offset)
