"""The quality of `ask` with its default models and thresholds.

python benchmarks/ask_quality.py --cache FOLDER [--edition 9]     answers, "not found" and question types
python benchmarks/ask_quality.py --cache FOLDER --search          search among the full abstracts of 6B
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from ask_cache import CachedLiterature
from ask_corpus import DATA, abstracts, among_abstracts, edition, holds_answer, own_articles, snippet_articles

from biomedqa.data.bioasq import QUESTION_TYPES, BioASQQuestion
from biomedqa.data.documents import Document
from biomedqa.data.files import read_json
from biomedqa.literature import Result
from biomedqa.literature.literature import PASSAGES
from biomedqa.literature.question_type import infer_type
from biomedqa.literature.questions import make_question
from biomedqa.metrics.bioasq import list_score, reciprocal_rank, yesno_label


def show(name: str, values: list) -> None:
    print(f"{name}: {100 * np.mean(values):.1f} (n = {len(values)})", flush=True)


def texts(result: Result) -> list[str]:
    return [answer.answer for answer in result.short_answers or result.answers]


def rank_score(answers: list[str], gold: BioASQQuestion) -> float:
    return reciprocal_rank(answers[:5], gold.exact_answer)


def factoids(literature: CachedLiterature, questions: list[BioASQQuestion]) -> None:
    """MRR through `ask`, as a user runs it and with parts of it taken away. "Not found" scores 0."""
    for name, ask in {
        "defaults": lambda gold: literature.ask(gold.body),
        "type given": lambda gold: literature.ask(gold.body, "factoid"),
        "type given, threshold 0": lambda gold: literature.ask(gold.body, "factoid", threshold=0),
    }.items():
        show(f"Factoid MRR through ask, {name}", [rank_score(texts(ask(gold)), gold) for gold in questions])
    without = [texts(replace(literature.ask(gold.body), short_answers=[])) for gold in questions]
    show("Factoid MRR through ask, without a summary's short answers", list(map(rank_score, without, questions)))


def answers(number: int, cache: Path) -> None:
    questions = edition(number)
    show("Question type right", [infer_type(gold.body) == gold.type for gold in questions])
    literature = CachedLiterature(among_abstracts(snippet_articles(questions)), cache)
    print(literature.summary)
    of_type = {kind: [gold for gold in questions if gold.type == kind] for kind in QUESTION_TYPES}

    given = literature.model("factoid")(
        [{"question": gold.body, "context": gold.passages} for gold in of_type["factoid"]]
    )
    ranked = [[answer["answer"] for answer in output["answers"]] for output in given]
    show("Factoid MRR with the gold snippets", list(map(rank_score, ranked, of_type["factoid"])))
    factoids(literature, of_type["factoid"])

    present = {gold.id: literature.ask(gold.body) for gold in questions}
    removed = {gold.id: literature.ask(gold.body, exclude=own_articles(gold)) for gold in questions}
    for name, group in {"all": questions, **of_type}.items():
        show(f"Answered with own articles, {name}", [present[gold.id].found for gold in group])
        show(f"Not found without them, {name}", [not removed[gold.id].found for gold in group])
    for least in (0.4, 0.5, 0.6, 0.7, 0.8):
        show(f"At threshold {least}, answered with", [result.confidence >= least for result in present.values()])
        show(f"At threshold {least}, not found without", [result.confidence < least for result in removed.values()])
    # Other papers may answer the question too, and then "not found" would be the mistake.
    anyway = [gold for gold in of_type["factoid"] if removed[gold.id].found]
    show(
        "Factoids answered without them that hold the gold answer",
        [rank_score(texts(removed[g.id]), g) > 0 for g in anyway],
    )
    unrelated = CachedLiterature(random.Random(1).sample(abstracts(), 50), cache)
    show("Not found in 50 random abstracts", [not unrelated.ask(gold.body).found for gold in questions])

    answered = {kind: [gold for gold in group if present[gold.id].found] for kind, group in of_type.items()}
    show(
        "Yes/no accuracy when answered",
        [present[g.id].answer == yesno_label(g.exact_answer) for g in answered["yesno"]],
    )
    show("List F1 when answered", [list_score(texts(present[g.id]), g.exact_answer).f1 for g in answered["list"]])


def search(cache: Path) -> None:
    """The 6B factoids come with whole abstracts, but without their PMIDs, so an abstract's text is its identity."""
    golden = {gold.id: gold for gold in edition(6)}
    ids: dict[str, str] = {}
    own: dict[str, set[str]] = {}
    for path in sorted((DATA / "bioasq" / "squad_format").glob("*.json")):
        for paragraph in read_json(path)["data"][0]["paragraphs"]:
            paper = ids.setdefault(paragraph["context"], f"6B:{len(ids)}")
            for asked in paragraph["qas"]:
                own.setdefault(asked["id"].split("_")[0], set()).add(paper)
    own = {key: papers for key, papers in own.items() if key in golden}
    literature = CachedLiterature([Document(paper, "", text) for text, paper in ids.items()] + abstracts(), cache)
    print(literature.summary)
    read = {key: literature.search(make_question(golden[key].body, "factoid"), PASSAGES)[1] for key in own}
    show(
        "Best passage is from an own abstract",
        [bool(read[key]) and read[key][0][0].paper.id in own[key] for key in own],
    )
    show("An own abstract is read", [any(passage.paper.id in own[key] for passage, _ in read[key]) for key in own])

    possible = [
        key for key in own if any(paper in own[key] and holds_answer(golden[key], text) for text, paper in ids.items())
    ]
    show(
        "The gold answer is in a passage that is read, where an own abstract has it",
        [any(holds_answer(golden[key], passage.text) for passage, _ in read[key]) for key in possible],
    )
    show("Answered", [literature.ask(golden[key].body, "factoid").found for key in own])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--edition", type=int, default=9)
    parser.add_argument("--search", action="store_true")
    args = parser.parse_args()
    search(args.cache) if args.search else answers(args.edition, args.cache)


if __name__ == "__main__":
    main()
