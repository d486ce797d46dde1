"""How memory and time grow with the number of rows and with a document's length.

python benchmarks/cloze_scale.py [rows] [training-data] [length]

Memory is the peak resident size of a process of its own. The rows are made up, or repeated from PubCloze.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, BertConfig, BertModel

from biomedqa import MentionReader
from biomedqa.data.flat_rows import read_flat_rows
from biomedqa.hub.loading import load_pipeline

PUBCLOZE = Path(os.environ["BIOMEDQA_DATA"], "pubcloze")
BIOMRC_LARGE = 812_000
FULL_PAPER = 50_000  # characters
LOAD = """
import sys
from biomedqa import MentionReader
from biomedqa.training.cloze_task import ClozeTask
from biomedqa.training.recipe import load_recipe
recipe = load_recipe("mention-biolinkbert", train=sys.argv[1], dev=sys.argv[2])
task = ClozeTask(recipe, MentionReader.from_pretrained(sys.argv[3]))
items = task.train_items()
assert len(task.lengths(items)) == int(sys.argv[4]) and task.collator()([items[0], items[-1]])
"""


def measure(name: str, folder: Path, *words: Any, status: int = 0) -> None:
    start = time.perf_counter()
    environment = os.environ | {"HF_DATASETS_CACHE": str(folder / "cache")}
    # Through a small launcher, since a child's peak starts at its parent's size.
    launcher = (
        "import resource as r, subprocess as s, sys; c = s.call(sys.argv[1:]); print(c, r.getrusage(-1).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, *map(str, words)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    code, kilobytes = map(int, done.stdout.split()[-2:])
    if code != status:
        raise RuntimeError(done.stderr[-2000:])
    print(f"| {name} | {time.perf_counter() - start:.0f} s | {kilobytes / 1e6:.2f} GB |", flush=True)


def write(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.writelines(line + "\n" for line in lines)
    return path


def tiny_model(folder: Path) -> Path:
    shape = BertConfig(hidden_size=8, intermediate_size=8, num_attention_heads=1, num_hidden_layers=1)
    BertModel(shape).save_pretrained(folder / "encoder")
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(folder / "encoder")
    MentionReader.from_encoder(folder / "encoder", trained=True, head_size=8).save_pretrained(folder / "model")
    return folder / "model"


def annotated(number: int) -> str:
    """An abstract that gives two questions, with entities that no other has."""
    text, names = f"g{number} binds h{number}", (f"g{number}", f"h{number}")
    starts = [(shift + text.index(name), name) for shift in (0, len(text) + 1) for name in names]
    mentions = [f"{number}\t{at}\t{at + len(name)}\t{name}\tGene\t{name}" for at, name in starts]
    return "\n".join([f"{number}|t|{text}", f"{number}|a|{text}", *mentions, ""])


def rows(folder: Path) -> None:
    model, questions = tiny_model(folder), folder / "questions.jsonl"
    for count in (10_000, 1_000_000):
        source = write(folder / "abstracts.pubtator", map(annotated, range(count // 2)))
        measure(f"`build-cloze`, {count:,} rows", folder, "-m", "biomedqa", "build-cloze", source, "-o", questions)
        predict = ["-m", "biomedqa", "predict", questions, "--model", model, "-o", folder / "answers.jsonl"]
        measure(f"`predict`, {count:,} rows", folder, *predict)


def training_data(folder: Path) -> None:
    real: Any = itertools.cycle(read_flat_rows(PUBCLOZE / "train.jsonl.gz"))
    path = write(folder / "large.jsonl", (json.dumps(next(real) | {"pmid": f"n{n}"}) for n in range(BIOMRC_LARGE)))
    name = f"Loading {BIOMRC_LARGE:,} training rows ({path.stat().st_size / 1e9:.1f} GB)"
    measure(name, folder, "-c", LOAD, path, PUBCLOZE / "val.jsonl.gz", tiny_model(folder), BIOMRC_LARGE)


def length(folder: Path) -> None:
    real: list[Any] = list(read_flat_rows(PUBCLOZE / "test.jsonl.gz"))
    text = " ".join(row["abstract"] for row in real)
    pipe = load_pipeline(None, "cloze-qa")
    pipe(real[:8])
    for size in (FULL_PAPER, 10 * FULL_PAPER, 200 * FULL_PAPER):
        row = real[0] | {"abstract": (text * 10)[:size]}
        start = time.perf_counter()
        with suppress(ValueError):
            pipe(row)
        print(f"| Pipeline, {size:,} characters | {time.perf_counter() - start:.2f} s | |", flush=True)
        if size > FULL_PAPER:
            path = write(folder / "long.jsonl", [json.dumps(row)])
            measure(
                f"`predict`, {size:,} characters", folder, "-m", "biomedqa", "predict", path, status=size > 1_000_000
            )


def main() -> None:
    parts = {"rows": rows, "training-data": training_data, "length": length}
    print("| Work | Time | Peak memory |\n|---|---|---|")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
