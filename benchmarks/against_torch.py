"""`ask`, a BioASQ batch and `extract` with the default back end, beside the same models in plain fp32 torch.

python benchmarks/against_torch.py

Each side first runs on other inputs, so that its models are loaded. It also times `--help` beside importing torch.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ask_corpus import DATA, corpus, edition, json_lines

from biomedqa.data.documents import Document
from biomedqa.inference.bioasq import _answer
from biomedqa.inference.bioasq_models import BioASQModels
from biomedqa.literature import Literature
from biomedqa.pipelines.pipeline_base import ReaderPipeline


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(name: str, work: Callable[[Sequence[Any]], object], inputs: Sequence[Any]) -> None:
    warm_up, timed = inputs[: len(inputs) // 3], inputs[len(inputs) // 3 :]
    work(warm_up)
    ours = seconds(partial(work, timed))
    with patch.object(ReaderPipeline, "speed_up", nullcontext):
        work(warm_up[:2])
        plain = seconds(partial(work, timed))
    print(f"| {name}, {len(timed)} | {plain:.1f} s | {ours:.1f} s | {plain / ours:.1f}x |", flush=True)


def main() -> None:
    print("| Work | torch | Ours | Ratio |\n|---|---|---|---|")
    commands = [sys.executable, "-c", "import torch"], [Path(sys.executable).with_name("biomedqa"), "--help"]
    plain, ours = (min(seconds(partial(subprocess.check_output, one)) for _ in range(3)) for one in commands)
    print(f"| `--help`, against importing torch | {plain:.2f} s | {ours:.2f} s | {ours / plain:.2f} of its time |")
    papers, own = corpus()
    literature, readers = Literature(papers[:3404]), BioASQModels()
    questions = [one.body for one in edition(6) if one.id in own][100:130]
    compare("`ask`, later questions", lambda asked: list(map(literature.ask, asked)), questions)
    compare("BioASQ 9B questions", lambda asked: list(_answer(asked, readers)), edition(9)[100:175])
    rows = json_lines(DATA / "trials" / "trialsieve.dev.jsonl.gz")[100:145]
    trials = [Document(str(at), *row["text"].split(". ", 1)) for at, row in enumerate(rows, 1)]
    compare("`extract`, the trial template", lambda own: list(Literature(own, literature.models).extract()), trials)


if __name__ == "__main__":
    main()
