"""The quality of `ask` on whole abstracts, and of the pipelines that it is built from, with the default models.

python benchmarks/ask_quality.py [PART ...] [--edition 6]

Parts: yesno (that pipeline on papers), scifact (per-paper `ask`), bioasq (`ask` among whole abstracts), covidqa and
effects (`ask` on whole papers), and snippets (the pipelines on golden snippets). With none named, all of them run.
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from ask_corpus import DATA, corpus, edition, json_lines

from biomedqa.data.bioasq import BioASQQuestion
from biomedqa.data.documents import Document
from biomedqa.data.evidence_files import read_evidence
from biomedqa.data.evidence_questions import effect_question
from biomedqa.hub.loading import load_pipeline
from biomedqa.inference.bioasq import evaluate_bioasq
from biomedqa.literature import Literature, Result
from biomedqa.literature.models import Models
from biomedqa.metrics.bioasq import list_score, reciprocal_rank
from biomedqa.modeling.text import words
from biomedqa.training.yesno_voter_task import yesno_cases, yesno_scores

Rows = Iterator[tuple[str, float]]


def mark(result: Result, gold: BioASQQuestion) -> float:
    """Reciprocal rank, list F1, or whether the verdict is right. "Not found" and "mixed" score 0."""
    texts = [answer.answer for answer in result.short_answers or result.answers]
    if gold.type == "yesno":
        return result.answer == gold.exact_answer
    if gold.type == "list":
        return list_score(texts, gold.exact_answer).f1
    return reciprocal_rank(texts[:5], gold.exact_answer)


def through_ask(literature: Literature, own: dict[str, set[str]], questions: list[BioASQQuestion]) -> Rows:
    """Each question is asked as a user would ask it: with no type, and the default threshold."""
    results = [(literature.ask(gold.body), gold) for gold in questions]
    for kind, name in (("factoid", "factoid MRR"), ("list", "list F1"), ("yesno", "yes/no right")):
        marks = [mark(result, gold) for result, gold in results if gold.type == kind]
        yield f"Through ask, {name} ({len(marks)} questions)", np.mean(marks)
    yield "Through ask, type right", np.mean([result.type == gold.type for result, gold in results])
    yield "Through ask, answered", np.mean([result.found for result, _ in results])
    without = [literature.ask(gold.body, exclude=own[gold.id]) for gold in questions]
    yield "Through ask, not found with own abstracts left out", np.mean([not result.found for result in without])


def bioasq(models: Models, number: int) -> Rows:
    papers, own = corpus()
    yield from through_ask(Literature(papers, models), own, [gold for gold in edition(number) if gold.id in own])


def scifact(models: Models) -> Rows:
    """Each claim is put to each paper that it cites. A paper is right if it supports or contradicts as labelled."""
    rows = json_lines(DATA / "claims" / "scifact.corpus.jsonl.gz")
    papers = {row["doc_id"]: Document(f"s{row['doc_id']}", row["title"], " ".join(row["abstract"])) for row in rows}
    right = predicted = labelled = 0
    for claim in json_lines(DATA / "claims" / "scifact.dev.jsonl.gz"):
        labels = {f"s{paper}": found[0]["label"] for paper, found in claim["evidence"].items()}
        literature = Literature([papers[cited] for cited in dict.fromkeys(claim["cited_doc_ids"])], models)
        for result in literature.ask_each(claim["claim"], "yesno"):
            predicted += result.found
            right += result.paper.id in labels and result.answer == (
                "yes" if labels[result.paper.id] == "SUPPORT" else "no"
            )
        labelled += len(labels)
    yield "SciFact dev, precision", right / predicted
    yield "SciFact dev, recall", right / labelled
    yield "SciFact dev, abstract-level F1", 2 * right / (predicted + labelled)


def yesno() -> Rows:
    files = [DATA / "claims" / "pubmedqa.dev.json.gz", DATA / "effects" / "dev.jsonl.gz"]
    cases = list(yesno_cases(read_evidence(files)))
    results = load_pipeline(None, "yesno-qa")([case.item for case in cases])
    for name, value in yesno_scores(cases, [result["answer"] for result in results]).items():
        yield f"yesno-qa, {name}", value


def covidqa(models: Models) -> Rows:
    """Each question is put to its own paper, saved as a text file."""
    right, guessed = [], []
    with tempfile.TemporaryDirectory() as folder, gzip.open(DATA / "fulltext" / "covidqa.dev.json.gz") as file:
        for paper in (paper for entry in json.load(file)["data"] for paper in entry["paragraphs"]):
            (path := Path(folder, "paper.txt")).write_text(paper["context"], encoding="utf-8")
            literature = Literature(path, models)
            for asked in paper["qas"]:
                result = literature.ask(asked["question"])
                guess = result if result.found else literature.ask(asked["question"], threshold=0)
                right.append(result.found and holds(result, asked["answers"][0]["text"]))
                guessed.append(guess.found and holds(guess, asked["answers"][0]["text"]))
    yield "COVID-QA dev, the first quotation holds the answer", np.mean(right)
    yield "COVID-QA dev, the same with a threshold of 0", np.mean(guessed)


def holds(result: Result, answer: str) -> bool:
    """Whether 70% of the shorter one's words are in the other."""
    shorter, longer = sorted((words(result.evidence[0].sentence), words(answer)), key=len)
    return np.mean([word in longer for word in shorter]) >= 0.7


def effects(models: Models) -> Rows:
    """The whole paper is asked whether the outcome rose. No answer counts against the true label's recall."""
    labels, pairs = {"yes": "higher", "no": "lower", "no difference": "no difference"}, []
    for paper, own in groupby(read_evidence([DATA / "effects" / "dev.jsonl.gz"]).effects, key=lambda one: one.paper):
        literature = Literature([paper], models)
        for effect in own:
            [result] = literature.ask_each(effect_question(effect, "higher")[:400], "yesno")
            pairs.append((labels.get(result.answers[0].answer) if result.found else None, effect.label))
    said, true = (Counter(side) for side in zip(*pairs, strict=True))
    scores = [2 * pairs.count((label, label)) / (said[label] + true[label]) for label in labels.values()]
    yield "Effects dev from the whole paper, macro-F1", np.mean(scores)
    yield "Effects dev from the whole paper, answered", 1 - said[None] / len(pairs)


def snippets() -> Rows:
    for number in (8, 9):
        scores = evaluate_bioasq(sorted((DATA / "bioasq" / "golden").glob(f"{number}B*.json")))["mean"]
        for name in ("factoid_mrr", "list_f1", "yesno_macro_f1"):
            yield f"{number}B golden snippets, {name}", scores[name]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--edition", type=int, default=6, help="the starters were trained on 1B to 5B")
    args = parser.parse_args()
    models = Models()
    parts = {"yesno": yesno(), "scifact": scifact(models), "bioasq": bioasq(models, args.edition)}
    parts |= {"covidqa": covidqa(models), "effects": effects(models), "snippets": snippets()}
    if unknown := set(args.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}, not {unknown.pop()}")
    for part in args.parts or parts:
        for name, value in parts[part]:
            print(f"| {name} | {100 * value:.1f} |", flush=True)


if __name__ == "__main__":
    main()
