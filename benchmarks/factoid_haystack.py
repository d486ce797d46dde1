"""Speed of factoid-qa beside Haystack's extractive reader, on the same SQuAD checkpoint.

pip install transformers-haystack
python benchmarks/factoid_haystack.py

Haystack reads one question a call. It keeps the better of its default batch and batches of 8, and both sides use
windows of 384 tokens that overlap by 128.
"""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ask_corpus import DATA, edition

from biomedqa.data.squad import read_questions
from biomedqa.hub.loading import load_pipeline

Item = dict[str, Any]


def haystack_reader(model: str) -> Callable[[Sequence[Item], int | None], Any]:
    os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"  # read on import
    from haystack import Document
    from haystack_integrations.components.readers.transformers import TransformersExtractiveReader

    reader = TransformersExtractiveReader(model, top_k=5, no_answer=False)
    reader.warm_up()

    def answer(items: Sequence[Item], batch_size: int | None) -> Any:
        return [
            reader.run(
                item["question"], [Document(content=text) for text in item["context"]], max_batch_size=batch_size
            )
            for item in items
        ]

    return answer


def one_at_a_time(pipe: Any, items: Sequence[Item]) -> list[Any]:
    return [pipe(item) for item in items]


def timed(answer: Callable[[Sequence[Item]], Any], items: Sequence[Item]) -> tuple[float, Any]:
    answer(items[:2])
    start = time.perf_counter()
    results = answer(items)
    return time.perf_counter() - start, results


def workloads(number: int, limit: int) -> dict[str, list[Item]]:
    factoids = [question for question in edition(number) if question.type == "factoid" and question.snippets]
    abstracts: dict[str, list[str]] = {}
    for question in read_questions(DATA / "bioasq" / "squad_format"):
        abstracts.setdefault(question.body, []).extend(question.passages)
    whole = [{"question": body, "context": list(dict.fromkeys(texts))} for body, texts in abstracts.items()]
    return {
        f"{number}B snippets": [{"question": one.body, "context": one.passages} for one in factoids[:limit]],
        "6B abstracts": whole[: max(2, limit // 6)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="deepset/tinyroberta-squad2")
    parser.add_argument("--edition", type=int, default=9)
    parser.add_argument("--questions", type=int, default=60)
    args = parser.parse_args()
    peer = haystack_reader(args.model)
    exact, fast = (load_pipeline(args.model, "factoid-qa", precision=precision) for precision in ("fp32", "int8"))
    for name, items in workloads(args.edition, args.questions).items():
        theirs = min(timed(partial(peer, batch_size=size), items)[0] for size in (None, 8))
        passages = sum(len(item["context"]) for item in items)
        print(f"{name}: {len(items)} questions, {passages} passages; Haystack takes {theirs:.1f} s")
        reference = None
        for label, answer in {"fp32": exact, "int8": fast, "int8, one a call": partial(one_at_a_time, fast)}.items():
            seconds, results = timed(answer, items)
            reference = reference or results
            same = sum(one["answer"] == other["answer"] for one, other in zip(results, reference, strict=True))
            print(f"  {label}: {seconds:.1f} s, {theirs / seconds:.1f} times as fast; {same} top answers as in fp32")


if __name__ == "__main__":
    main()
