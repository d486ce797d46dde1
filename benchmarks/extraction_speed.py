"""Ten trained columns against the factoid starter, on an idle machine: python benchmarks/extraction_speed.py

With --scale, it runs the command on 10,000 and 100,000 abstracts instead. That is with a tiny encoder and one column,
since the starter would take hours and its cost for a paper doesn't depend on how many there are.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ask_corpus import DATA, abstracts, json_lines
from ask_speed import write_export
from transformers import AutoTokenizer, BertConfig, BertModel

from biomedqa import FieldExtractor
from biomedqa.data.documents import Document
from biomedqa.hub.loading import load_pipeline
from biomedqa.literature import Literature

QUESTIONS = {
    "population": "Who took part?",
    "condition": "Which disease was studied?",
    "age": "How old were the patients?",
    "country": "Where was the study done?",
    "sample_size": "How many patients were enrolled?",
    "intervention": "Which treatment was tested?",
    "dose": "What dose was given?",
    "duration": "How long did treatment last?",
    "comparator": "What was the control?",
    "outcomes": "Which outcomes were measured?",
}


def seconds_each(work, texts: list[str]) -> float:
    work(texts[:1])
    start = time.perf_counter()
    work(texts)
    return (time.perf_counter() - start) / len(texts)


def ratios() -> None:
    texts = [row["text"] for row in json_lines(DATA / "trials" / "trialsieve.dev.jsonl.gz")[:24]]
    factoid, table = load_pipeline(None, "factoid-qa"), load_pipeline(None, "extraction")

    def through_literature(own: list[str]) -> None:
        papers = [Document(str(number), "", text) for number, text in enumerate(own, 1)]
        list(Literature(papers, {"extraction": table}).extract(list(QUESTIONS)))

    peer = seconds_each(
        lambda own: factoid([{"question": q, "context": text} for text in own for q in QUESTIONS.values()]), texts
    )
    print(f"The factoid starter, asked each column: {peer:.2f} s an abstract")
    ways = {
        "The pipeline": lambda own: table([{"context": text} for text in own], columns=list(QUESTIONS)),
        "Literature.extract": through_literature,
    }
    for name, work in ways.items():
        ours = seconds_each(work, texts)
        print(f"{name}: {ours:.3f} s, {peer / ours:.1f}x")


def scale() -> None:
    papers = abstracts()
    with tempfile.TemporaryDirectory() as name:
        encoder, model, export = (Path(name, part) for part in ("encoder", "model", "export.nbib"))
        BertModel(BertConfig(hidden_size=8, num_hidden_layers=0, num_attention_heads=1)).save_pretrained(encoder)
        AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L12-v2").save_pretrained(encoder)
        FieldExtractor.from_encoder(encoder, field_names=["dose"], trained=True).save_pretrained(model)
        for size in (10_000, 100_000):
            write_export(export, papers, size)
            command = ["extract", export, "--column=dose", f"--model={model}", "-o", Path(name, f"{size}.xlsx")]
            _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "biomedqa", *command]).pid, 0)
            if status:
                raise SystemExit(f"biomedqa extract failed with status {status}")
            print(
                f"{size:,}: {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss * 1024 / 1e9:.2f} GB",
                flush=True,
            )


if __name__ == "__main__":
    scale() if "--scale" in sys.argv else ratios()
