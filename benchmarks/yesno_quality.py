"""Yes/no figures on one BioASQ edition: both kinds of pooling, calibration, and votes on unrelated passages.

python benchmarks/yesno_quality.py 8 [--model FOLDER] [--precision bf16]
"""

import argparse
import random
from statistics import fmean, quantiles

from ask_corpus import edition

from biomedqa.hub.loading import load_pipeline
from biomedqa.metrics.bioasq import score_bioasq, score_yesno
from biomedqa.metrics.calibration import calibration_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edition", type=int)
    parser.add_argument("--model")
    parser.add_argument("--precision", default="fp32")
    arguments = parser.parse_args()
    pipe = load_pipeline(arguments.model, "yesno-qa", precision=arguments.precision)
    everything = edition(arguments.edition)
    gold = [question for question in everything if question.type == "yesno"]
    # The model runs once; pooling is a matter of decoding.
    encoded = [pipe.preprocess((question.body, question.passages)) for question in gold]
    outputs = [([one], pipe._forward([one])) for one in encoded]

    rng = random.Random(0)
    for pooling in ("mean", "weighted"):
        pipe.model.config.pooling = pooling
        results = [pipe.postprocess(output)[0] for output in outputs]
        pairs = [(result["answer"], question.exact_answer) for result, question in zip(results, gold, strict=True)]
        entries = [{"id": one.id, "exact_answer": answer} for one, (answer, _) in zip(gold, pairs, strict=True)]
        scores = score_bioasq(gold, entries)
        samples = (zip(*rng.choices(pairs, k=len(pairs)), strict=True) for _ in range(2000))
        low, *_, high = quantiles((score_yesno(*sample)["yesno_macro_f1"] for sample in samples), n=40)
        error = calibration_error([result["score"] for result in results], [said == true for said, true in pairs])
        print(f"{pooling} pooling, {len(gold)} questions")
        print(*(f"  {name} {value:.1%}" for name, value in scores.mean.items() if "yesno" in name), sep="\n")
        print("  macro-F1 by batch", *(f"{batch['yesno_macro_f1']:.1%}" for batch in scores.batches.values()))
        print(f"  95% interval of macro-F1 over all questions {low:.1%} to {high:.1%}; calibration error {error:.3f}")

    others = [passage for question in everything if question.type != "yesno" for passage in question.passages]
    unrelated = pipe([{"question": question.body, "context": rng.choice(others)} for question in gold])
    for name, answers in (("own", results), ("unrelated", unrelated)):
        share = fmean(entry["answer"] == "neither" for result in answers for entry in result["evidence"])
        print(f'"neither" among the votes of {name} passages: {share:.1%}')


if __name__ == "__main__":
    main()
