"""Whether int8 keeps a model's answers, against fp32 on dev data.

python benchmarks/int8_check.py [MODEL ...] [--record]

It passes if it costs at most half a point and gives the same top answer to 97% of the questions. `--record` writes the
result into the model's config.json, and a model that passed then runs in int8 by default. With no MODEL, it checks
every starter.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ask_corpus import DATA, edition, json_lines

from biomedqa.data.trial_labels import read_labelled
from biomedqa.hub.loading import checkpoint_task, load_pipeline, locate
from biomedqa.metrics.bioasq import list_score, reciprocal_rank
from biomedqa.metrics.cells import cell_f1, mark
from biomedqa.metrics.rouge import rouge2
from biomedqa.modeling.cloze_questions import gold_answer
from biomedqa.registry import TASKS

# The top answers, and the score.
Outcome = tuple[list[object], float]
Pipe = Callable[..., Any]


def cloze(pipe: Pipe) -> Outcome:
    rows = json_lines(DATA / "pubcloze" / "val.jsonl.gz")
    tops = [result["answer"] for result in pipe(rows)]
    return tops, fmean(top == gold_answer(row) for top, row in zip(tops, rows, strict=True))


def on_snippets(pipe: Pipe, kind: str, **options: object) -> Sequence[tuple[Any, Any]]:
    questions = [one for one in edition(6) + edition(8) + edition(9) if one.type == kind and one.snippets]
    results = pipe([{"question": one.body, "context": one.passages} for one in questions], **options)
    return list(zip(results, questions, strict=True))


def spans(pipe: Pipe, kind: str, **options: object) -> Outcome:
    pairs = on_snippets(pipe, kind, **options)
    ranked = [([one["answer"] for one in result["answers"]], gold.exact_answer) for result, gold in pairs]
    scores = [reciprocal_rank(*pair) if kind == "factoid" else list_score(*pair).f1 for pair in ranked]
    return [answers[:1] for answers, _ in ranked], fmean(scores)


def yesno(pipe: Pipe) -> Outcome:
    pairs = on_snippets(pipe, "yesno")
    return [one["answer"] for one, _ in pairs], fmean(one["answer"] == gold.exact_answer for one, gold in pairs)


def ideal(pipe: Pipe) -> Outcome:
    pairs = on_snippets(pipe, "summary")
    scores = [rouge2(one["answer"], gold.ideal_answers).f1 for one, gold in pairs]
    return [one["answer"] for one, _ in pairs], fmean(scores)


def evidence(pipe: Pipe) -> Outcome:
    """The best sentence of each 6B question's first abstract, and whether an expert quoted it."""
    rows = reversed(json_lines(DATA / "bioasq" / "abstracts.jsonl.gz"))
    papers = {question: row["text"] for row in rows for question in row["questions"]}
    asked = [(one, papers[one.id]) for one in edition(6) if one.id in papers]
    results = pipe([{"question": one.body, "context": text} for one, text in asked])
    best = [max(result["evidence"], key=lambda one: one["score"]) for result in results]
    tops: list[Any] = [text[one["start"] : one["end"]] for one, (_, text) in zip(best, asked, strict=True)]
    return tops, fmean(top[15:55] in " ".join(one.passages) for top, (one, _) in zip(tops, asked, strict=True))


def extraction(pipe: Pipe) -> Outcome:
    """Every labelled cell counts as a question."""
    papers = [
        one for name in ("pico-corpus", "trialsieve") for one in read_labelled(DATA / f"trials/{name}.dev.jsonl.gz")
    ]
    pairs = list(zip(papers, pipe([{"context": one.text} for one in papers]), strict=True))
    tops = [row[name] and row[name]["answer"] for paper, row in pairs for name in paper.fields if name in row]
    return tops, fmean(cell_f1(one for pair in pairs for one in mark(*pair)).values())


CHECKS: dict[str | None, tuple[str, Callable[[Pipe], Outcome]]] = {
    "cloze-qa": ("PubCloze dev, accuracy", cloze),
    "factoid-qa": ("BioASQ 6B, 8B and 9B, MRR", lambda pipe: spans(pipe, "factoid")),
    "list-qa": ("BioASQ 6B, 8B and 9B, F1", lambda pipe: spans(pipe, "list", min_answers=1)),
    "yesno-qa": ("BioASQ 6B, 8B and 9B, accuracy", yesno),
    "ideal-answer": ("BioASQ 6B, 8B and 9B summaries, ROUGE-2 F1", ideal),
    "evidence": ("BioASQ 6B abstracts, best sentence quoted", evidence),
    "extraction": ("PICO-Corpus and TrialSieve dev, cell F1", extraction),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", metavar="MODEL", default=list(TASKS))
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    print("| Model | Data | Questions | fp32 | int8 | Same top answer | Passes |\n|---|---|---|---|---|---|---|")
    for model in args.models:
        data, check = CHECKS[checkpoint_task(model)]
        (exact, fp32), (fast, int8) = (check(load_pipeline(model, device="cpu", precision=p)) for p in ("fp32", "int8"))
        same = fmean(one == other for one, other in zip(exact, fast, strict=True))
        passed = same >= 0.97 and int8 >= fp32 - 0.005
        print(
            f"| {model} | {data} | {len(exact)} | {100 * fp32:.1f} | {100 * int8:.1f} | {same:.1%} | {passed} |",
            flush=True,
        )
        if args.record:
            path = Path(locate(model), "config.json")
            config = json.loads(path.read_text(encoding="utf-8"))
            result = {"data": data, "fp32": fp32, "int8": int8, "same_top_answer": same, "passed": passed}
            config.get("reader", config)["provenance"]["int8_check"] = result
            path.write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
