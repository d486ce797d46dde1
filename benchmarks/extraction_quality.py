"""Cell F1 of the extraction starter: python benchmarks/extraction_quality.py [dev|test|adapt] [--show N]

Each column is asked as a user would ask it, by its field's name and in wordings that training never saw. `adapt`
teaches a column that the starter never saw from 50 corrected papers.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import fmean

from ask_corpus import DATA, json_lines

from biomedqa.data.trial_labels import LabelledPaper, read_labelled
from biomedqa.hub.loading import load_pipeline
from biomedqa.metrics.cells import SURE, Marked, cell_f1, mark, right_when_sure
from biomedqa.modeling.extraction import agrees
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train

# Model-written, apart from those in training/wordings.yaml.
WORDINGS = {
    "sample_size": [
        "How many were signed up for the research altogether?",
        "Overall head count",
        "What number of patients did the trialists enter?",
    ],
    "population": [
        "What sort of person could join?",
        "Who was the research done on?",
        "Characteristics needed to be eligible",
    ],
    "intervention": [
        "What therapy were the researchers trying out?",
        "Agent under investigation",
        "What was the new approach being trialled?",
    ],
    "comparator": [
        "Against what was the therapy judged?",
        "What did those in the other arm get instead?",
        "Control regimen",
    ],
    "comparator_size": [
        "How many people made up the control arm?",
        "Count of patients on the comparator",
        "What number were allotted to control?",
    ],
    "age": [
        "What ages were those who took part?",
        "Age of the sample",
        "Were the participants young or old, in years?",
    ],
    "country": [
        "In which part of the world was the research carried out?",
        "Nation of the trial",
        "Where were the study sites?",
    ],
}
# These were written last, and asked only of the test split.
TEST_WORDINGS = {
    "sample_size": [
        "How many people did this research involve?",
        "Total participant number",
        "What was the size of the trial?",
    ],
    "population": ["Which patients was the trial open to?", "Study participants", "Whom did they recruit?"],
    "intervention": [
        "What was the treatment of interest?",
        "Intervention evaluated",
        "Which therapy did this trial put to the test?",
    ],
    "comparator": [
        "What was it compared against in the trial?",
        "What control did they use?",
        "What were the controls given?",
    ],
    "comparator_size": [
        "How many were there in the comparison group?",
        "Control arm sample size",
        "How many women ended up in the placebo arm?",
    ],
    "age": ["What was the patients' age?", "How old did participants have to be?", "Age of those enrolled"],
    "country": ["Which country was this done in?", "Where was the trial based?", "Trial location"],
}
OTHER_QUESTIONS = [
    "Which scale measured pain?",
    "How many patients stopped because of toxicity?",
    "What was the median progression-free survival?",
    "Who paid for the research?",
    "How many chemotherapy cycles did they complete?",
    "What fraction had a complete response?",
    "How was randomisation stratified?",
    "What was the dose of the rescue analgesic?",
    "How long were they followed up afterwards?",
    "Which biomarker predicted benefit?",
]
SETS = {
    "dev": {"pico-corpus.dev": list(WORDINGS), "trialsieve.dev": ["dose", "frequency", "duration", "sample_size"]},
    "test": {
        "pico-corpus.test": list(WORDINGS),
        "alzheimer.test": ["population", "intervention", "comparator", "outcomes"],
    },
}
NEW_FIELD, NEW_QUESTION = "cv-bin-percent", "What percentage of the control group had the outcome?"


def marks_of(papers: list[LabelledPaper], rows: list[dict], fields: list[str]) -> list[Marked]:
    return [one for paper, row in zip(papers, rows, strict=True) for one in mark(paper, row) if one.field in fields]


def in_other_wordings(pipe, papers: list[LabelledPaper], rows: list[dict], split: str) -> None:
    scores, reached = [], 0
    for name, wordings in (TEST_WORDINGS if split == "test" else WORDINGS).items():
        for wording in wordings:
            field = pipe.field_of(wording)
            reached += field == name
            if field != name:
                print(f"  {wording!r} goes to {field or 'the readers'}")
            items = [{"context": paper.text, "columns": [wording]} for paper in papers]
            cells = [row[field] for row in rows] if field in rows[0] else [row[wording] for row in pipe(items)]
            scores.append(cell_f1(marks_of(papers, [{name: cell} for cell in cells], [name]))[name])
    print(f"  In other wordings: {100 * fmean(scores):.1f}; {reached} of {len(scores)} reach their field")
    strays = [question for question in OTHER_QUESTIONS if pipe.field_of(question)]
    print(f"  Other questions that wrongly go to a field: {len(strays)} of {len(OTHER_QUESTIONS)}", *strays)


def score(split: str, show: int) -> None:
    pipe = load_pipeline(None, "extraction")
    for name, fields in SETS[split].items():
        papers = read_labelled(DATA / "trials" / f"{name}.jsonl.gz")
        rows = pipe([{"context": paper.text} for paper in papers])
        marks = marks_of(papers, rows, fields)
        scores, sure = cell_f1(marks), sum((one.score or 0) >= SURE for one in marks)
        print(
            f"{name}: {100 * fmean(scores.values()):.1f}",
            *(f"{field} {100 * f1:.0f}" for field, f1 in scores.items()),
            sep=", ",
        )
        print(f"  Right, of the {sure} cells with a confidence of {SURE} or more: {right_when_sure(marks):.1%}")
        if name.startswith("pico"):
            in_other_wordings(pipe, papers, rows, split)
        for paper, row in list(zip(papers, rows, strict=True))[:show]:
            for one in mark(paper, {field: row[field] for field in fields}):
                gold = [paper.text[start:end] for start, end in paper.fields[one.field]][:3]
                if one.score or gold:
                    print(
                        f"    {one.field}:", (row[one.field] or {}).get("answer"), f"{one.score or 0:.2f}; gold", gold
                    )


def adapt() -> None:
    def gold(row: dict) -> list[dict]:
        return [span for span in row["spans"] if span["field"] == NEW_FIELD]

    def f1(model: str | None) -> float:
        pipe, dev = load_pipeline(model, "extraction"), json_lines(DATA / "trials" / "pico-corpus.dev.jsonl.gz")
        cells = [row[NEW_QUESTION] for row in pipe([{"context": row["text"]} for row in dev], columns=[NEW_QUESTION])]
        pairs = list(zip(cells, map(gold, dev), strict=True))
        right = sum(bool(cell) and any(agrees(cell["answer"], span["text"]) for span in spans) for cell, spans in pairs)
        return 200 * right / sum(bool(cell) + bool(spans) for cell, spans in pairs)

    rows, cells = json_lines(DATA / "trials" / "pico-corpus.train.jsonl.gz")[:50], []
    for row in rows:
        # A reviewer gives one answer, by selecting it in the paper.
        quotes = [
            {"text": one["text"], "sentence": row["text"][max(0, one["start"] - 20) : one["end"] + 20]}
            for one in gold(row)[:1]
        ]
        answer = (
            {"review": "corrected", "answer": quotes[0]["text"], "quotes": quotes} if quotes else {"review": "cleared"}
        )
        cells.append({"paper": {"pmid": row["pmid"]}, "column": "Control rate", **answer})
    columns = [{"name": "Control rate", "question": NEW_QUESTION}]
    with tempfile.TemporaryDirectory() as folder:
        papers, corrections, output = (str(Path(folder, name)) for name in ("papers.jsonl", "corrections.json", "run"))
        Path(papers).write_text("\n".join(json.dumps({"pmid": row["pmid"], "abstract": row["text"]}) for row in rows))
        Path(corrections).write_text(
            json.dumps({"format": "biomedqa-corrections", "version": 1, "columns": columns, "cells": cells})
        )
        start = time.perf_counter()
        train(load_recipe("extract-adapt", train=corrections, papers=papers, output=output))
        print(
            f"Adapting took {time.perf_counter() - start:.0f} s.",
            f"Dev F1: {f1(None):.1f}, then {f1(output):.1f}",
        )
        dev = read_labelled(DATA / "trials" / "pico-corpus.dev.jsonl.gz")
        kept = load_pipeline(output)([{"context": paper.text} for paper in dev])
        print(f"The seven trained columns, afterwards: {fmean(cell_f1(marks_of(dev, kept, [*WORDINGS])).values()):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", default="dev", choices=("dev", "test", "adapt"))
    parser.add_argument("--show", type=int, default=0, metavar="N", help="print the cells of N papers")
    args = parser.parse_args()
    adapt() if args.part == "adapt" else score(args.part, args.show)
