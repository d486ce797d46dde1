"""ROUGE of ideal answers on one BioASQ edition, beside that of the first snippet.

python benchmarks/ideal_quality.py 8 [--batch N] [--model FOLDER] [--exact-answers SUBMISSION] [--recogniser MODEL]
"""

import argparse
import random
from statistics import fmean, quantiles

from ask_corpus import edition

from biomedqa.data.files import read_json
from biomedqa.hub.loading import load_pipeline
from biomedqa.inference.submission import ideal_answer
from biomedqa.metrics.bioasq import score_bioasq
from biomedqa.metrics.rouge import rouge2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edition", type=int)
    parser.add_argument("--batch", type=int, help="one batch rather than all five")
    parser.add_argument("--model")
    parser.add_argument("--exact-answers", help="a submission whose exact answers the model is given")
    parser.add_argument("--recogniser")
    parser.add_argument("--precision", default="fp32")
    arguments = parser.parse_args()
    prefix = f"{arguments.edition}B{arguments.batch or ''}"
    gold = [question for question in edition(arguments.edition) if question.source.startswith(prefix)]
    submitted = read_json(arguments.exact_answers)["questions"] if arguments.exact_answers else []
    exact = {entry["id"]: entry.get("exact_answer") or [] for entry in submitted}
    items = [
        {
            "question": question.body,
            "context": question.passages,
            "exact_answer": exact.get(question.id, [])[: 1 if question.type == "factoid" else None],
        }
        for question in gold
    ]
    pipe = load_pipeline(arguments.model, "ideal-answer", precision=arguments.precision)
    results = pipe(items, recogniser=arguments.recogniser)

    rng = random.Random(0)
    for name, own in (("first snippet", [{"answer": one.passages[0]} for one in gold]), ("model", results)):
        pairs = list(zip(gold, map(ideal_answer, own), strict=True))
        scores = score_bioasq(gold, [{"id": question.id, "ideal_answer": answer} for question, answer in pairs])
        each = [rouge2(answer, question.ideal_answers).f1 for question, answer in pairs]
        low, *_, high = quantiles((fmean(rng.choices(each, k=len(each))) for _ in range(2000)), n=40)
        print(f"{name}, {len(gold)} questions, {fmean(len(answer.split()) for _, answer in pairs):.0f} words an answer")
        print(f"  ROUGE-2 F1 {scores.mean['rouge2_f1']:.1%} (95% interval {low:.1%} to {high:.1%})")
        print(f"  ROUGE-SU4 F1 {scores.mean['rouge_su4_f1']:.1%}")
        print("  ROUGE-2 F1 by batch", *(f"{batch['rouge2_f1']:.1%}" for batch in scores.batches.values()))
    print(f"Generated: {fmean(result['generated'] for result in results):.1%}")
    print(f"Mean score: {fmean(result['score'] for result in results):.2f}")


if __name__ == "__main__":
    main()
