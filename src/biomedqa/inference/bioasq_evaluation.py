"""Telling which submissions and models are rivals, and comparing them on BioASQ or SQuAD files."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..data.bioasq import read_json_sources
from ..data.squad import read_questions
from ..metrics.bioasq import Disagreement, join_submissions
from .bioasq import answer_gold, official_scores
from .bioasq_models import rival_sets
from .comparison import Comparison
from .marking import mark_entries
from .text_table import text_table

Entries = list[dict[str, Any]]
_COLUMNS = {
    "yesno_accuracy": "Y/N acc",
    "yesno_macro_f1": "Y/N F1",
    "factoid_strict_accuracy": "Strict",
    "factoid_lenient_accuracy": "Lenient",
    "factoid_mrr": "MRR",
    "list_precision": "List P",
    "list_recall": "List R",
    "list_f1": "List F1",
    "rouge2_f1": "R-2 F1",
    "rouge_su4_f1": "R-SU4 F1",
}


def _joined(paths: Sequence[str]) -> tuple[str, Entries]:
    return ", ".join(paths), join_submissions(dict(read_json_sources(paths)))


def _submissions(groups: Sequence[Sequence[str]]) -> list[tuple[str, Entries]]:
    """Files are parts of one submission unless they disagree. Rivals must then answer the same questions."""
    files = [path for group in groups for path in group]
    try:
        return [_joined(files)] if files else []
    except Disagreement:
        rivals = list(map(_joined, groups if len(groups) > 1 else [[path] for path in files]))
        if len({frozenset(entry["id"] for entry in entries) for _, entries in rivals}) > 1:
            raise
        return rivals


def compare_bioasq(
    paths: Sequence[str], predictions: Sequence[Sequence[str]], models: Sequence[str], **options: Any
) -> tuple[Comparison, list[dict[str, Any]]]:
    """The comparison, and each rival's official scores. `predictions` has a list of files for each flag."""
    if predictions and not models and options.get("abstracts"):
        raise ValueError("Give predictions to score, or abstracts to answer with, but not both.")
    gold, rivals = read_questions(paths), _submissions(predictions)
    for own in rival_sets(models) if models or not rivals else ():
        rivals.append((", ".join(own) or "starters", answer_gold(gold, own, **options)))
    scores = [official_scores(gold, entries) for _, entries in rivals]
    return Comparison([name for name, _ in rivals], [mark_entries(gold, entries) for _, entries in rivals]), scores


def score_table(scores: Mapping[str, Any], heading: str = "Batch") -> str:
    """What `evaluate_bioasq` gave, in percent, with a row for each batch and one for their mean."""
    rows = list(scores["batches"].items())
    rows += [("Mean", scores["mean"])] if len(rows) > 1 and "mean" in scores else []
    table = [[heading, *_COLUMNS.values()]]
    table += [[name, *(f"{100 * own[key]:.1f}" if key in own else "-" for key in _COLUMNS)] for name, own in rows]
    return text_table(table)
