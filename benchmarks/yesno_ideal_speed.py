"""Speed of the yes/no and ideal-answer starters beside transformers' text-classification pipeline.

python benchmarks/yesno_ideal_speed.py

The peer gets the same weights and the same pairs of question and sentence, ready made, and keeps its best batch size.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ask_corpus import abstracts, edition
from transformers import AutoModelForSequenceClassification, pipeline

from biomedqa.hub.loading import load_pipeline
from biomedqa.modeling.claims import as_statement


def seconds(work: Callable[[], Any]) -> float:
    """The better of two runs, since the first compiles kernels."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    batch = edition(8)[:100]
    twenty = {"question": "Is warfarin associated with bleeding?", "context": [one.text for one in abstracts()[:20]]}
    for task, questions in (("yesno-qa", [one for one in batch if one.type == "yesno"]), ("ideal-answer", batch)):
        ours = load_pipeline(None, task)
        items = [{"question": question.body, "context": question.passages} for question in questions]
        pairs = []
        for item in items:
            asked = str(item["question"])
            for sentence in ours.preprocess(ours.processor.read(item)).sentences:
                texts = (sentence.text, as_statement(asked)) if task == "yesno-qa" else (asked, sentence.text)
                pairs.append(dict(zip(("text", "text_pair"), texts, strict=True)))
        # A stock network with our encoder's weights. Its head is untrained, which costs the same.
        network = AutoModelForSequenceClassification.from_config(ours.model.encoder.config).eval()
        network.base_model.load_state_dict(ours.model.encoder.base_model.state_dict())
        peer = pipeline("text-classification", network, tokenizer=ours.processor.tokenizer)
        theirs = min(seconds(partial(peer, pairs, batch_size=size)) for size in (1, 16))
        print(f"{task}: {len(items)} questions, {len(pairs)} sentences; the peer takes {theirs:.1f} s")
        for precision in ("fp32", "int8"):
            pipe = load_pipeline(None, task, precision=precision)
            taken = seconds(partial(pipe, items))
            print(f"  {precision}: {taken:.1f} s, {theirs / taken:.1f} times as fast; ", end="")
            print(f"one question on 20 abstracts {seconds(partial(pipe, twenty)):.2f} s")


if __name__ == "__main__":
    main()
