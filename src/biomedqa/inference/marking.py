"""Marking each answer of the tasks other than cloze, from flat rows or from a submission."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..data.bioasq import BioASQQuestion
from ..data.trial_labels import LabelledPaper
from ..metrics import cells
from ..metrics.bioasq import score_bioasq
from ..metrics.squad import exact_match, token_f1
from ..modeling.fields import mentions_of
from ..runtime.resumable import Record
from . import submission
from .comparison import Mark

logger = logging.getLogger(__name__)

# Those of the official figures that are means over questions.
_FIGURES = ("yesno_accuracy", "factoid_mrr", "list_f1", "rouge2_f1")


def _names(answer: object) -> list[str]:
    entries = answer if isinstance(answer, list | tuple) else [answer]
    return [str(one[0] if isinstance(one, list | tuple) else one) for one in entries if one not in (None, [], "")]


def _synonyms(question: BioASQQuestion) -> list[str]:
    return (
        [name for entry in question.exact_answer for name in entry] if isinstance(question.exact_answer, list) else []
    )


def mark_entries(gold: Sequence[BioASQQuestion], entries: Iterable[Mapping[str, Any]]) -> list[Mark]:
    """A question's exact answer and its ideal answer get a mark each."""
    by_id, marks = {str(entry["id"]): entry for entry in entries}, []
    for question in gold:
        entry = by_id.get(question.id, {"id": question.id})
        said, has_gold = _names(entry.get("exact_answer")), question.exact_answer or question.ideal_answers
        scores = score_bioasq([question], [entry]).mean if has_gold else {}
        figures = {name: scores[name] for name in _FIGURES if name in scores}
        if "rouge2_f1" in figures:
            ideal, rouge = "".join(_names(entry.get("ideal_answer"))), {"rouge2_f1": figures.pop("rouge2_f1")}
            marks.append(Mark(question.body, question.ideal_answers[0], ideal, rouge, question.source))
        if question.type == "factoid" and question.exact_answer is not None:
            top, accepted = "".join(said[:1]), _synonyms(question)
            figures |= {"squad_exact_match": exact_match(top, accepted), "squad_f1": token_f1(top, accepted)}
        if figures:
            wanted = "; ".join(_names(question.exact_answer))
            marks.append(Mark(question.body, wanted, "; ".join(said), figures, question.source))
    return marks


def for_task(question: BioASQQuestion, task: str) -> BioASQQuestion:
    """Without the gold answer that this task's model was not asked for."""
    return replace(question, exact_answer=None) if task == "ideal-answer" else replace(question, ideal_answers=())


def as_entry(question: BioASQQuestion, record: Record, task: str) -> dict[str, Any]:
    """A row that `predict` wrote, or any row with an `answer`, as the entry of a submission."""
    if task == "ideal-answer" or question.type == "yesno":
        return {"id": question.id, "ideal_answer" if task == "ideal-answer" else "exact_answer": record.get("answer")}
    given = record["answers"] if isinstance(record.get("answers"), list) else _names(record.get("answer"))
    answers = [one if isinstance(one, dict) else {"answer": str(one)} for one in given]
    return {"id": question.id, "exact_answer": submission.exact_answer(question.type, {"answers": answers})}


def mark_evidence(gold: Sequence[BioASQQuestion], records: Iterable[Record]) -> list[Mark]:
    """The best sentence is right if it holds a gold answer, or for a yes/no question if it takes the gold side."""
    marks = []
    for question, record in zip(gold, records, strict=True):
        best = max(record.get("evidence") or [{}], key=lambda one: one.get("score", 0))
        text = question.snippets[best["passage"]].text[best["start"] : best["end"]] if best else ""
        if isinstance(question.exact_answer, str):
            side = {"for": "yes", "against": "no", "no difference": "no"}.get(best.get("stance", ""), "maybe")
            figures = {"stance_accuracy": float(bool(best) and side == question.exact_answer)}
        else:
            figures = {"best_sentence_accuracy": float(bool(mentions_of(_synonyms(question), text)))}
        if question.exact_answer:
            marks.append(Mark(question.body, "; ".join(_names(question.exact_answer)), text, figures))
    return marks


def mark_cells(gold: Sequence[LabelledPaper], records: Iterable[Record]) -> list[Mark]:
    """A cell is right if it agrees with a gold span, or is empty where there is none. A field not given is empty."""
    marks = []
    for paper, record in zip(gold, records, strict=True):
        row = {name: record.get(name) or None for name in paper.fields}
        row |= {
            name: {"answer": str(cell), "score": 1} for name, cell in row.items() if not isinstance(cell, dict | None)
        }
        for one in cells.mark(paper, row):
            right = float(one.right or one.score is None and not one.has_gold)
            wanted = "; ".join(paper.text[start:end] for start, end in paper.fields[one.field])
            said = (row[one.field] or {}).get("answer", "")
            figures = {"cell_accuracy": right, f"{one.field}_accuracy": right}
            marks.append(Mark(f"{one.field}: {paper.text[:80]}", wanted, said, figures))
    return marks
