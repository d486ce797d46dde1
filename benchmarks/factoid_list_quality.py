"""Factoid MRR and list F1 on one BioASQ edition, with and without the re-ranker, and the factoid scores' calibration.

python benchmarks/factoid_list_quality.py --edition 8 [--factoid MODEL] [--list MODEL]

Figures are means over batches, as BioASQ's are. Intervals are 95%, from resampling the questions of each batch.
Lists without the re-ranker get their best threshold in hindsight, which favours them.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from ask_corpus import edition

from biomedqa.data.bioasq import BioASQQuestion
from biomedqa.hub.loading import load_pipeline
from biomedqa.metrics.bioasq import list_score, reciprocal_rank
from biomedqa.metrics.calibration import calibration_error
from biomedqa.training.factoid_task import unranked_answers
from biomedqa.training.list_task import THRESHOLDS


def with_interval(questions: Sequence[BioASQQuestion], values: np.ndarray) -> str:
    sources = np.array([question.source for question in questions])
    batches = [100 * values[sources == source] for source in np.unique(sources)]
    rng = np.random.default_rng(0)
    means = np.mean([rng.choice(batch, (2000, len(batch))).mean(1) for batch in batches], axis=0)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{np.mean([batch.mean() for batch in batches]):.1f} ({low:.1f} to {high:.1f})"


def report(kind: str, model: str | None, number: int) -> None:
    questions = [question for question in edition(number) if question.type == kind]
    pipe = load_pipeline(model, f"{kind}-qa")
    candidates = unranked_answers(pipe, questions)

    def marks(**options: float) -> tuple[np.ndarray, list[float]]:
        """Each question's figure, and the score of its first answer."""
        options |= {"min_answers": 1} if kind == "list" else {}
        rankings = [pipe.processor.select(one, **options) if one else [] for one in candidates]
        pairs = [([r.text for r in ranking], q.exact_answer) for ranking, q in zip(rankings, questions, strict=True)]
        values = [list_score(*pair).f1 if kind == "list" else reciprocal_rank(*pair) for pair in pairs]
        return np.array(values), [ranking[0].score if ranking else 0.0 for ranking in rankings]

    results = {"as saved": marks()}
    if pipe.model.config.reranker:
        pipe.model.config.reranker = None
        tries = [marks(threshold=threshold) for threshold in THRESHOLDS] if kind == "list" else [marks()]
        results["no re-ranker"] = max(tries, key=lambda tried: tried[0].mean())
    for name, (values, scores) in results.items():
        error = f"; calibration error {calibration_error(scores, values == 1):.3f}" if kind == "factoid" else ""
        print(f"{number}B {kind}, {len(questions)} questions, {name}: {with_interval(questions, values)}{error}")
    if len(results) > 1:
        print(
            f"  the re-ranker's gain: {with_interval(questions, results['as saved'][0] - results['no re-ranker'][0])}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edition", type=int, default=8)
    parser.add_argument("--factoid", metavar="MODEL")
    parser.add_argument("--list", metavar="MODEL")
    args = parser.parse_args()
    given = {kind: model for kind in ("factoid", "list") if (model := getattr(args, kind))}
    for kind, model in (given or {"factoid": None, "list": None}).items():
        report(kind, model, args.edition)


if __name__ == "__main__":
    main()
