"""Label corrections for training questions, in the format that Yoon et al. published."""

import ast
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from biomedqa.data.bioasq import BioASQQuestion
from biomedqa.data.files import PathLike
from biomedqa.data.tables import find_header, read_rows

_EDITS = ("newquestion", "newanswer", "drop")


@dataclass(frozen=True)
class Correction:
    body: str | None = None
    answer: list[str] | list[list[str]] | None = None
    drop: bool = False


@dataclass(frozen=True)
class CorrectionCounts:
    answers: int = 0
    questions: int = 0
    dropped: int = 0
    unused: int = 0

    def __str__(self) -> str:
        return (
            f"Corrections: changed {self.answers} answers and {self.questions} questions, dropped {self.dropped}; "
            f"{self.unused} rows name no training question. Dev and test data are never corrected."
        )


def read_corrections(path: PathLike) -> dict[str, Correction]:
    """Read a table with `q_id` and any of `new_question`, `new_answer` and `drop`, by question id."""
    header = find_header(path, {"qid"})
    rows = list(read_rows(path, *header)) if header else []
    if not header or rows and not any(edit in row for row in rows for edit in _EDITS):
        raise ValueError(f"{path}: expected a header with q_id and any of new_question, new_answer and drop.")
    corrections: dict[str, Correction] = {}
    for number, row in enumerate(rows, 1):
        if not any(row.get(edit) for edit in _EDITS):
            continue
        try:
            if not row.get("qid"):
                raise ValueError("a correction with no q_id")
            correction = _correction(row)
            if corrections.setdefault(row["qid"], correction) != correction:
                raise ValueError("a second, different correction for this question")
        except ValueError as error:
            raise ValueError(f"{path}, row {number} ({row.get('qid', '')}): {error}.") from None
    return corrections


def apply_corrections(
    questions: Sequence[BioASQQuestion], corrections: Mapping[str, Correction]
) -> tuple[list[BioASQQuestion], CorrectionCounts]:
    """Correct training questions. Never call this on dev or test data: the published file also names 8B questions."""
    corrected, used = [], {}
    for question in questions:
        if correction := corrections.get(question.id):
            used[question.id] = correction
            if correction.drop:
                continue
            question = replace(question, body=correction.body or question.body)
            if correction.answer:
                question = _with_answer(question, correction.answer)
        corrected.append(question)
    kept = [correction for correction in used.values() if not correction.drop]
    return corrected, CorrectionCounts(
        answers=sum(bool(correction.answer) for correction in kept),
        questions=sum(bool(correction.body) for correction in kept),
        dropped=len(used) - len(kept),
        unused=len(corrections) - len(used),
    )


def _with_answer(question: BioASQQuestion, answer: list[str] | list[list[str]]) -> BioASQQuestion:
    entries = [[entry] if isinstance(entry, str) else entry for entry in answer]
    if question.type == "factoid":
        entries = [[synonym for entry in entries for synonym in entry]]
    snippets = tuple(replace(snippet, marked=()) for snippet in question.snippets)
    return replace(question, exact_answer=entries, snippets=snippets)


def _correction(row: dict[str, str]) -> Correction:
    body, answer, drop = (row.get(edit, "") for edit in _EDITS)
    dropped = drop.lower() in ("1", "1.0", "true", "yes", "y", "x")
    # The published file has remarks in this column, beside rows that it corrects and keeps.
    if not (dropped or body or answer or drop.lower() in ("0", "0.0", "false", "no", "n")):
        raise ValueError(f"drop is {drop!r}; write 1 to drop the question")
    return Correction(body or None, _answer(answer) if answer else None, dropped)


def _answer(cell: str) -> list[str] | list[list[str]]:
    """A Python or JSON list, parsed and never evaluated. Anything else is one answer as typed."""
    if not (cell.startswith("[") and cell[1:].lstrip()[:1] in "'\"[]‘“"):
        return [cell]
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(cell)
        except (ValueError, SyntaxError, RecursionError):
            continue
        if isinstance(value, list) and value:
            flat = [item for entry in value for item in (entry if isinstance(entry, list) else [entry])]
            if flat and all(isinstance(item, str) for item in flat):
                return value
    raise ValueError(f"new_answer is {cell}; expected a list of strings in straight quotes, such as ['formin family']")
