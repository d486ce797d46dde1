"""Fit the relevance weights and the "not found" thresholds of `ask` on BioASQ 8B. Run it when a starter changes.

python benchmarks/ask_fit_confidence.py --cache FOLDER

Each question is asked of a corpus that holds its articles, of the same without them (search then finds near misses),
and of unrelated abstracts.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from ask_cache import CachedLiterature
from ask_corpus import abstracts, among_abstracts, edition, own_articles, snippet_articles
from ask_fitting import fit_best_of_bag, save_table

from biomedqa.data.bioasq import QUESTION_TYPES
from biomedqa.literature.fitted import table
from biomedqa.literature.literature import PASSAGES
from biomedqa.literature.questions import Question, make_question
from biomedqa.literature.relevance import Match, confidence, confidence_features

# The share of near misses that must be "not found". It is above the goal of 85%, to leave room for sampling error.
REFUSED = 0.865
PAPERS_REFUSED = 0.9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    folder, questions = parser.parse_args().cache, edition(8)
    literature = CachedLiterature(among_abstracts(snippet_articles(questions)), folder)
    unrelated = CachedLiterature(random.Random(0).sample(abstracts(), 50), folder)
    choose = random.Random(0).choice

    cases: dict[str, list[tuple[Question, list[Match]]]] = defaultdict(list)
    for gold in questions:
        question, own = make_question(gold.body, gold.type), own_articles(gold)
        present, near = literature.search(question, PASSAGES)[1], literature.search(question, PASSAGES, own)[1]
        cases["present"].append((question, present))
        cases["near miss"].append((question, near))
        cases["unrelated"].append((question, unrelated.search(question, 2)[1]))
        for name, matches in (("own paper", [m for m in present if m[0].paper.id in own]), ("other paper", near)):
            if papers := sorted({passage.paper.id for passage, _ in matches}):
                paper = choose(papers)
                cases[name].append((question, [match for match in matches if match[0].paper.id == paper]))
    training = [(case, name == "present") for name in ("present", "near miss", "unrelated") for case in cases[name]]

    def sentences(question: Question, matches: list[Match]) -> np.ndarray:
        logits = literature.model("relevance")(question.text, [passage.text for passage, _ in matches])
        return np.column_stack([[words for _, words in matches], logits])

    weights = fit_best_of_bag([(sentences(*case), label) for case, label in training])
    fitted = table("confidence") | {"relevance": dict(zip(("words", "cross_encoder", "bias"), weights, strict=True))}
    save_table("confidence", fitted)

    def reading(question: Question, matches: list[Match]) -> tuple[float, float] | None:
        ((relevant, answers),) = literature.read(question, [matches])
        scores = [evidence.score for answer in answers for evidence in answer.evidence]
        return (relevant[0].log_odds, max(scores)) if scores else None

    # A summary's quotations score by their relevance alone, so it has nothing more to fit.
    for kind in (kind for kind in QUESTION_TYPES if kind != "summary"):
        read = [(reading(*case), label) for case, label in training if case[0].type == kind]
        bags = [(np.array([confidence_features(*found)]), label) for found, label in read if found]
        fitted["types"][kind] = fit_best_of_bag(bags)
    save_table("confidence", fitted)

    scores = {
        name: np.array([confidence(case[0].type, *found) if (found := reading(*case)) else 0 for case in group])
        for name, group in cases.items()
    }
    fitted["thresholds"] = {
        "pooled": round(float(np.quantile(scores["near miss"], REFUSED)), 2),
        "per_paper": round(float(np.quantile(scores["other paper"], PAPERS_REFUSED)), 2),
    }
    save_table("confidence", fitted)
    print(fitted)
    for name, values in scores.items():
        least = fitted["thresholds"]["per_paper" if "paper" in name else "pooled"]
        print(f"{name}: {np.mean(values >= least):.1%} of {len(values)} answered")


if __name__ == "__main__":
    main()
