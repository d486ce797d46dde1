"""Measure the starters, and write their scores, licences and terms into their configs. Needs $BIOMEDQA_DATA.

python scripts/score_starters.py [cloze] [8B] [9B] [10B]

Then run scripts/render_cards.py. Scores that a starter's recipe measured on other data are kept.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from biomedqa.data.cloze_writing import write_questions
from biomedqa.hub.card_files import CardFiles
from biomedqa.inference.bioasq import evaluate_bioasq
from biomedqa.inference.cloze_evaluation import mark_model, read_gold
from biomedqa.inference.cloze_summary import model_figures
from biomedqa.registry import TASKS
from biomedqa.training.recipe import load_recipe

DATA = Path(os.environ["BIOMEDQA_DATA"])
Measured = tuple[str, str, str, dict[str, float]]  # the task, the data's name, its split, and the figures


def cloze() -> Iterator[Measured]:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "plain.jsonl")
        write_questions([DATA / "pubtator" / "test.pubtator.gz"], plain, filters="none", forms=["plain"])
        for name, split, path in (
            ("PubCloze", "dev", DATA / "pubcloze" / "val.jsonl.gz"),
            ("PubCloze", "test", DATA / "pubcloze" / "test.jsonl.gz"),
            ("Unfiltered title questions from PubTator abstracts, as plain text", "test", plain),
        ):
            gold = read_gold([path])
            yield "cloze-qa", name, split, model_figures(gold, mark_model(gold, None))


def bioasq(edition: str) -> Iterator[Measured]:
    """One submission an edition, so ideal answers build on the other starters' exact answers."""
    figures = evaluate_bioasq(sorted((DATA / "bioasq" / "golden").glob(f"{edition}*.json")))["mean"]
    for name, task in TASKS.items():
        prefix = "rouge" if task.question_type == "summary" else f"{task.question_type}_"
        if own := {key: value for key, value in figures.items() if key.startswith(prefix)}:
            yield name, f"BioASQ {edition} golden", "test" if edition == "10B" else "dev", own


def record(task: str, dataset: str, split: str, metrics: dict[str, float]) -> None:
    path = TASKS[task].starter / "config.json"
    config = json.loads(path.read_text(encoding="utf-8"))
    run = config["reader"]["provenance"]
    others = [entry for entry in run["scores"] if (entry["dataset"], entry["split"]) != (dataset, split)]
    run["scores"] = [*others, {"dataset": dataset, "split": split, "metrics": metrics}]
    run["data_terms"] = load_recipe(run["recipe"]).data_terms
    run |= CardFiles().describe_base(run["base_model"], {"revision": run["base_revision"]})
    path.write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8", newline="\n")


for part in sys.argv[1:] or ("cloze", "8B", "9B", "10B"):
    for measured in cloze() if part == "cloze" else bioasq(part):
        print(*measured, flush=True)
        record(*measured)
