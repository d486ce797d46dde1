"""Cloze speed through the pipeline, the command and training, each beside its baseline in the same run.

python benchmarks/cloze_speed.py [--device cuda] [--questions 60]

The questions are the first of PubCloze test. Heads are untrained unless they are the starter's: that costs the same.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from cloze_paper_way import PaperAoA, Row, paper_scibert_max

from biomedqa import AoAReaderForCloze, SciBertMaxReader
from biomedqa.data.cloze_files import read_cloze_rows
from biomedqa.hub.loading import load_pipeline
from biomedqa.pipelines.pipeline_cloze import ClozePipeline
from biomedqa.runtime.cpu_kernels import cpu_kernels, has_fast_bf16
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def rate(answer: Callable[[Sequence[Row]], Any], rows: Sequence[Row]) -> float:
    """Questions a second, after a warm-up."""
    answer(rows[: max(2, len(rows) // 30)])
    return len(rows) / seconds(lambda: answer(rows))


@torch.no_grad()
def matrix_rate(device: torch.device, dtype: torch.dtype) -> float:
    """The best of several timings of one large product, in operations a second."""
    size = 2048 if device.type == "cpu" else 8192
    square = torch.randn(size, size, device=device, dtype=dtype)
    with cpu_kernels(device):
        return 2 * size**3 / min(seconds(lambda: torch.nn.functional.linear(square, square)) for _ in range(5))


def operations(model: Any, rows: Sequence[Row]) -> float:
    """The encoder's multiplications and additions for a mean question, on real tokens alone."""
    config, lengths = model.config.text_config, model.processor(rows)["window_lengths"].double()
    weights = 4 * config.hidden_size**2 + 2 * config.hidden_size * config.intermediate_size
    return float(
        config.num_hidden_layers * (2 * weights * lengths + 4 * config.hidden_size * lengths**2).sum() / len(rows)
    )


def cut_to_one_window(model: Any, row: Row) -> Row:
    """The row less the words that a cut at 512 tokens loses, so that both sides read the same."""
    while len(model.processor([row])["window_lengths"]) > 1:
        row = row | {"abstract": row["abstract"].rsplit(" ", 3)[0]}
    return row


def report(name: str, ours: float, baseline: float, note: str = "") -> None:
    print(f"| {name} | {ours:.1f} | {baseline:.2f} | {ours / baseline:.1f}x | {note} |", flush=True)


def write_rows(path: Path, rows: Sequence[Row]) -> str:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def inference(args: argparse.Namespace, rows: list[Row], folder: Path) -> None:
    device = torch.device(args.device)
    dtypes = {"fp32": torch.float32} | ({"bf16": torch.bfloat16} if device.type == "cuda" or has_fast_bf16() else {})
    peaks = {name: matrix_rate(device, dtype) for name, dtype in dtypes.items()}
    print(f"| Matrix rate, GFLOP/s | {', '.join(f'{name} {peak / 1e9:,.0f}' for name, peak in peaks.items())} | | | |")

    def ours(name: str, model: Any, asked: list[Row], baseline: float) -> None:
        for precision, peak in peaks.items():
            speed = rate(ClozePipeline(model, device=device, precision=precision), asked)
            report(f"{name}, {precision}", speed, baseline, f"{speed * operations(model, asked) / peak:.0%}")

    few = rows[: args.questions]
    aoa = AoAReaderForCloze.from_encoder(args.encoder, trained=True).to(device)
    cut = [cut_to_one_window(aoa, row) for row in few]
    paper = rate(PaperAoA(aoa).answer, cut)
    ours("AoA", aoa, cut, paper)
    scibert = SciBertMaxReader.from_encoder(args.encoder, trained=True).to(device)
    ours("SciBERT-Max", scibert, few[: len(few) // 2], rate(partial(paper_scibert_max, scibert), few[: len(few) // 2]))
    starter = load_pipeline(args.model, "cloze-qa", device=device)
    ours("Starter", starter.model, rows[: 5 * len(few)], paper)
    report("Starter, one question a call", rate(lambda asked: list(map(starter, asked)), few), paper)
    for asked in (rows[:1], rows):
        command = [
            sys.executable,
            "-m",
            "biomedqa",
            "predict",
            write_rows(folder / "in.jsonl", asked),
            "--device",
            args.device,
        ]
        command += ["-o", str(folder / "out.jsonl"), *(["--model", args.model] if args.model else [])]
        taken = seconds(partial(subprocess.run, command, check=True, stderr=subprocess.DEVNULL))
        report(f"`predict`, {len(asked)} in {taken:.1f} s with start-up", len(asked) / taken, paper)


def training(args: argparse.Namespace, rows: list[Row], folder: Path) -> None:
    """Our side is a whole run: loading, scoring dev and saving are all on the clock."""
    names = itertools.count()

    def run(recipe: str, examples: list[Row], **settings: Any) -> float:
        data = {
            "train": write_rows(folder / "train.jsonl", examples),
            "dev": write_rows(folder / "dev.jsonl", rows[-8:]),
        }
        loaded = load_recipe(
            recipe, output=str(folder / f"run{next(names)}"), cpu=args.device == "cpu", **data, **settings
        )
        return len(examples) * loaded.epochs / seconds(partial(train, loaded))

    aoa = AoAReaderForCloze.from_encoder(load_recipe("aoa-cpu").encoder).to(args.device)
    cut = [cut_to_one_window(aoa, row) for row in rows[: 5 * args.questions]]
    run("aoa-cpu", cut[:2], epochs=1)  # imports, and the GPU's first kernels
    paper = rate(PaperAoA(aoa).fit, cut[: args.questions])
    workers = {"workers": 4} if args.device != "cpu" else {}
    report("Training AoA, MiniLM-L6", run("aoa-cpu", cut, epochs=1, batch_size=30, **workers), paper)
    for examples in (rows[: 5 * args.questions], rows[:-8]):
        frozen = partial(run, "scibert-max-cpu", examples, epochs=5, patience=5, train_layers=0)
        report(f"Frozen SciBERT-Max, 5 epochs of {len(examples)}, MiniLM-L6", frozen(), frozen(cache_frozen=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    parser.add_argument("--model", help="in place of the starter")
    parser.add_argument(
        "--questions", type=int, default=60, help="for BERT-base; the small encoder gets five times as many"
    )
    parser.add_argument("--only", choices=("inference", "training"))
    args = parser.parse_args()
    rows: list[Any] = list(read_cloze_rows(Path(os.environ["BIOMEDQA_DATA"], "pubcloze", "test.jsonl.gz")))
    print("| Work | Ours, a second | Baseline | Ratio | Share of matrix rate |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in (inference, training):
            if args.only in (None, part.__name__):
                part(args, rows, Path(folder))


if __name__ == "__main__":
    main()
