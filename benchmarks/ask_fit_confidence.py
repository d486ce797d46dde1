"""Fit the relevance weights and the "not found" thresholds of `ask` on BioASQ 8B. Run it when a starter changes.

python benchmarks/ask_fit_confidence.py --cache FOLDER

Each question is asked of a corpus that holds its articles, of the same without them (search then finds near misses),
and of unrelated abstracts.
"""

import argparse
import math
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from ask_cache import CachedLiterature
from ask_corpus import abstracts, among_abstracts, edition, own_articles, snippet_articles
from ask_fitting import fit_best_of_bag, save_table
from scipy.special import logit

from biomedqa.data.bioasq import QUESTION_TYPES, BioASQQuestion
from biomedqa.literature.fitted import table
from biomedqa.literature.literature import PASSAGES
from biomedqa.literature.query import Query
from biomedqa.literature.questions import Question, make_question
from biomedqa.literature.relevance import (
    confidence,
    firm,
    least_confidence,
    paper_features,
    pooled_features,
    rank,
    sigmoid,
    whole,
)
from biomedqa.literature.terms import text_terms

# Other papers often do answer a question, so refusing more near misses than this allows costs many right answers.
ANSWERED = 0.8  # of questions, with their articles present
# How much lower a type's pooled threshold is, in log-odds. Chosen on 6B to 8B, where at equal refusals it adds 2% to
# the factoid MRR and answers 0.7% fewer questions in all.
SLACK = {"factoid": 0.8, "list": 0.4}
PAPERS_REFUSED = 0.9  # of near-miss papers, in per-paper mode


Case = tuple[Question, list[float] | None]  # no features where the reader found nothing
Cases = dict[str, list[Case]]  # by condition


def labelled(cases: Cases) -> list[tuple[str, list[float], bool]]:
    return [(question.type, row, name == "own") for name, group in cases.items() for question, row in group if row]


def fit_together(cases: Cases) -> dict[str, list[float]]:
    """The types share the weight of relevance, which one edition is too small to fit four times."""
    one_hot = dict(zip(QUESTION_TYPES, np.eye(len(QUESTION_TYPES)), strict=True))
    bags = [
        (np.array([[relevance, *(support * one_hot[kind]), *one_hot[kind]]]), own)
        for kind, (relevance, support), own in labelled(cases)
    ]
    shared, *rest, bias = fit_best_of_bag(bags, rising=True)
    by_type = zip(QUESTION_TYPES, *np.reshape(rest, (2, -1)).tolist(), strict=True)
    return {kind: [shared, slope, round(bias + offset, 3)] for kind, slope, offset in by_type}


def fit_apart(cases: Cases) -> dict[str, list[float]]:
    return {
        kind: fit_best_of_bag([(np.array([row]), own) for of, row, own in labelled(cases) if of == kind], rising=True)
        for kind in QUESTION_TYPES
    }


def save_mode(mode: str, weights: dict[str, list[float]], group: list[Case], refused: float) -> None:
    """Save the weights, and the thresholds that refuse a share of the group."""
    save_table("confidence", table("confidence") | {mode: weights})
    slacks = dict.fromkeys(QUESTION_TYPES, 0.0) | (SLACK if mode == "pooled" else {})
    log_odds = logit(confidences(mode, group)) + [slacks[question.type] for question, _ in group]
    least = np.quantile(log_odds, refused)
    fitted = table("confidence")
    fitted["thresholds"][mode] = {
        kind: math.floor(100 * sigmoid(least - lower)) / 100 for kind, lower in slacks.items()
    }
    save_table("confidence", fitted)


def confidences(mode: str, group: list[Case]) -> np.ndarray:
    return np.array([confidence(mode, question.type, row) if row else 0 for question, row in group])


def report(mode: str, cases: Cases) -> None:
    print(mode, table("confidence")["thresholds"][mode])
    for name, group in cases.items():
        answered = confidences(mode, group) >= [least_confidence(mode, question.type) for question, _ in group]
        print(f"  {name}: {answered.mean():.1%} of {len(group)} answered")


def fit_pooled(literature: CachedLiterature, questions: list[BioASQQuestion]) -> None:
    unrelated = CachedLiterature(random.Random(0).sample(abstracts(), 50), literature.folder)
    searched = []
    for gold in questions:
        question = make_question(gold.body, gold.type)
        searched += [
            ("own", question, literature.search(question, PASSAGES)[1]),
            ("near miss", question, literature.search(question, PASSAGES, own_articles(gold))[1]),
            ("unrelated", question, unrelated.search(question, 1)[1]),
        ]
    scorer, bags = literature.model("relevance"), []
    for name, question, matches in searched:
        logits = scorer(question.text, [passage.text for passage, _ in matches])
        bags.append((np.column_stack([[words for _, words in matches], logits]), name == "own"))
    weights = dict(zip(("words", "cross_encoder", "bias"), fit_best_of_bag(bags), strict=True))
    save_table("confidence", table("confidence") | {"relevance": weights})
    cases: Cases = defaultdict(list)
    for name, question, matches in searched:
        (relevant,) = rank(question.text, [matches], scorer)
        (answers,) = literature.read(question, [relevant])
        cases[name].append((question, pooled_features(relevant, answers) if answers else None))
    save_mode("pooled", fit_together(cases), cases["own"], 1 - ANSWERED)
    report("pooled", cases)


def fit_per_paper(literature: CachedLiterature, questions: list[BioASQQuestion]) -> None:
    """Each question is put to one of its own articles, and to one of the 20 other papers that search ranks highest."""
    shown: Cases = defaultdict(list)
    cases: Cases = defaultdict(list)
    for gold in questions:
        question, query, own = make_question(gold.body, gold.type), Query.of(gold.body), own_articles(gold)
        found = [literature.papers[at] for at in literature.index.search(query.terms, query.need)[:300]]
        for name, is_own in (("own", True), ("near miss", False)):
            if papers := [paper for paper in found if (paper.id in own) == is_own][:20]:
                paper = random.Random(gold.id).choice(papers)
                terms = query.with_aliases(set(text_terms(paper.text)), paper)
                (answers,) = literature.read(question, [[] if query.is_about_another(terms) else whole(paper)])
                row = paper_features(query, terms, answers) if answers else None
                cases[name].append((question, row))
                shown[name].append(
                    (question, row if firm(question.type, answers) and not query.lacks_subject(terms) else None)
                )
    save_mode("per_paper", fit_apart(cases), cases["near miss"], PAPERS_REFUSED)
    report("per_paper", shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    questions = edition(8)
    literature = CachedLiterature(among_abstracts(snippet_articles(questions)), parser.parse_args().cache)
    fit_pooled(literature, questions)
    fit_per_paper(literature, questions)


if __name__ == "__main__":
    main()
