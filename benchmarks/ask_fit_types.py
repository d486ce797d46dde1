"""Fit the question-type classifier of `ask`: on BioASQ 1B-7B to print its 8B accuracy, then on 1B-8B to ship.

python benchmarks/ask_fit_types.py
"""

from collections import Counter
from pathlib import Path

import torch
from ask_corpus import edition
from ask_fitting import minimise, save_table

from biomedqa.data.bioasq import QUESTION_TYPES, BioASQQuestion
from biomedqa.literature.question_type import features, infer_type

PENALTY = 3e-4
DECAY = 0.8  # for each edition of age, since the way questions are labelled drifts


def fit(questions: list[BioASQQuestion]) -> None:
    rows = [["", *features(question.body)] for question in questions]  # "" is the bias
    names = sorted(name for name, count in Counter(name for row in rows for name in row).items() if count > 1)
    place = {name: at for at, name in enumerate(names)}
    ids = [[place[name] for name in row if name in place] for row in rows]
    flat, starts = torch.tensor([at for row in ids for at in row]), torch.tensor([0, *map(len, ids[:-1])]).cumsum(0)
    labels = torch.tensor([QUESTION_TYPES.index(question.type) for question in questions])
    recency = torch.tensor([DECAY ** -int(Path(question.source).name[0]) for question in questions])
    weights = torch.zeros(len(names), len(QUESTION_TYPES))

    def loss() -> torch.Tensor:
        scores = torch.nn.functional.embedding_bag(flat, weights, starts, mode="sum")
        losses = torch.nn.functional.cross_entropy(scores, labels, reduction="none")
        return losses @ recency / recency.sum() + PENALTY * weights.square().sum()

    minimise(loss, weights)
    rounded = [[round(100 * value) for value in row] for row in weights.tolist()]
    save_table(
        "question_types", {name: row for name, row in zip(names, rounded, strict=True) if max(row) > 2 or not name}
    )


def accuracy(questions: list[BioASQQuestion]) -> float:
    return sum(infer_type(question.body) == question.type for question in questions) / len(questions)


def main() -> None:
    train, dev = [question for number in range(1, 8) for question in edition(number)], edition(8)
    fit(train)
    print(f"8B accuracy, fitted on 1B-7B: {accuracy(dev):.1%}")
    seen_again = {question.body.lower() for question in edition(9)}
    fit([question for question in train + dev if question.body.lower() not in seen_again])


if __name__ == "__main__":
    main()
