"""Scoring models and files of predictions against flat rows, for the tasks other than cloze."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..data.flat_rows import read_flat_rows
from ..data.squad import read_questions
from ..data.trial_labels import read_labelled
from ..hub.loading import load_pipeline
from ..metrics.bioasq import score_bioasq
from ..registry import TASKS
from .comparison import Comparison
from .marking import as_entry, for_task, mark_cells, mark_entries, mark_evidence
from .rows import aligned, answer_rows, report_failures, rows_for

Figures = dict[str, float]


def evaluate_rows(
    paths: Sequence[str], task: str, predictions: Sequence[str], models: Sequence[str | None], **options: Any
) -> tuple[Comparison, list[Figures]]:
    """The comparison, and for each model the official figures where its task has them."""
    kind = TASKS[task].question_type or "any"
    gold: list[Any]
    if task == "extraction":
        gold = [paper for path in paths for paper in read_labelled(path)]
    else:
        gold = [for_task(question, task) for question in read_questions(paths, kind)]
        if others := {one.type for one in gold} - {kind} if task in ("factoid-qa", "list-qa", "yesno-qa") else ():
            raise ValueError(f"These rows hold {min(others)} questions, which {task} does not answer.")
    rows = [row for path in paths for row in rows_for(task, read_flat_rows(path))]
    answers = [list(aligned(rows, path, needs_answer=task not in ("extraction", "evidence"))) for path in predictions]
    answers += [list(answer_rows(load_pipeline(model, task, **options), rows)) for model in models]
    names = [*predictions, *(model or "starter" for model in models)]
    for name, records in zip(names, answers, strict=True):
        report_failures(name, records)
    official: list[Figures] = []
    if task in ("extraction", "evidence"):
        marks = [(mark_cells if task == "extraction" else mark_evidence)(gold, records) for records in answers]
    else:
        # Rows may share an id, so their places stand in for their ids.
        gold = [replace(question, id=str(place)) for place, question in enumerate(gold)]
        submissions = [[as_entry(*pair, task) for pair in zip(gold, records, strict=True)] for records in answers]
        marks = [mark_entries(gold, entries) for entries in submissions]
        official = [score_bioasq(gold, entries).mean for entries in submissions] if marks[0] else []
    if not marks[0]:
        raise ValueError(f"{', '.join(paths)}: no row has a gold answer. Say where it is with --columns answer=NAME.")
    return Comparison(names, marks), official
