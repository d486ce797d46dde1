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
from unittest.mock import patch

import numpy as np
import torch
from cloze_paper_way import PaperAoA, Row, paper_scibert_max

from biomedqa import AoAReaderForCloze, SciBertMaxReader
from biomedqa.data.flat_rows import read_flat_rows
from biomedqa.hub.loading import load_pipeline
from biomedqa.pipelines.pipeline_cloze import ClozePipeline
from biomedqa.runtime.cpu_kernels import has_fast_bf16
from biomedqa.training.recipe import load_recipe
from biomedqa.training.run import train
from biomedqa.training.trainer import RecipeTrainer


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
def matrix_rate(device: torch.device, precision: str) -> float:
    """The best of several timings of one large product, in operations a second, by the library that runs it."""
    size = 2048 if device.type == "cpu" else 8192
    if device.type == "cuda" or precision == "bf16":
        square = torch.randn(size, size, device=device, dtype=torch.bfloat16 if precision == "bf16" else None)
        return 2 * size**3 / min(seconds(lambda: torch.nn.functional.linear(square, square)) for _ in range(5))
    import onnxruntime
    from onnx import helper, numpy_helper

    left, right, result = ("uint8", "int8", "int32") if precision == "int8" else ("float32",) * 3
    ends = [
        [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), [size, size])]
        for name, kind in (("x", left), ("y", result))
    ]
    product = helper.make_node("MatMulInteger" if precision == "int8" else "MatMul", ["x", "w"], ["y"])
    graph = helper.make_graph([product], "product", *ends, [numpy_helper.from_array(np.ones((size, size), right), "w")])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])
    options, given = onnxruntime.SessionOptions(), {"x": np.ones((size, size), left)}
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return 2 * size**3 / min(seconds(lambda: session.run(None, given)) for _ in range(5))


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
    precisions = ["fp32", *["bf16"] * (device.type == "cuda" or has_fast_bf16()), *["int8"] * (device.type == "cpu")]
    peaks = {name: matrix_rate(device, name) for name in precisions}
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
    """Our side is `train`'s whole loop, with scoring dev and saving a checkpoint on the clock."""
    names, taken, loop = itertools.count(), [], RecipeTrainer.train

    def run(recipe: str, examples: list[Row], **settings: Any) -> float:
        data = {
            "train": write_rows(folder / "train.jsonl", examples),
            "dev": write_rows(folder / "dev.jsonl", rows[-8:]),
        }
        loaded = load_recipe(
            recipe, output=str(folder / f"run{next(names)}"), cpu=args.device == "cpu", **data, **settings
        )
        with patch.object(RecipeTrainer, "train", lambda *a, **k: taken.append(seconds(partial(loop, *a, **k)))):
            whole = seconds(partial(train, loaded))
        # A frozen encoder runs before the loop, so there the whole run counts.
        return len(examples) * loaded.epochs / (whole if loaded.train_layers == 0 else taken[-1])

    aoa = AoAReaderForCloze.from_encoder(load_recipe("aoa-cpu").encoder).to(args.device)
    on_gpu = args.device != "cpu"
    cut = [cut_to_one_window(aoa, row) for row in rows[: 300 if on_gpu else 2 * args.questions]]
    workers = 6 if on_gpu else 0
    # Both sides have the same precision, dropout, trained weights, batch size and workers.
    same = {"epochs": 1, "batch_size": 30, "train_embeddings": True, "encoder_dropout": True, "workers": workers}
    for precision in ("fp32", "bf16")[: 1 + (on_gpu or has_fast_bf16())]:
        run("aoa-cpu", cut[:2], precision=precision, **same)  # imports, and the GPU's first kernels
        fit = partial(PaperAoA(aoa).fit, bf16=precision == "bf16", workers=workers)
        paper = rate(fit, cut * 4 if on_gpu else cut[: args.questions])
        ours = run("aoa-cpu", cut * (20 if on_gpu else 1), precision=precision, **same)
        report(f"Training AoA, MiniLM-L6, {precision}", ours, paper)
    if args.only == "aoa":
        return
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
    parser.add_argument("--only", choices=("inference", "training", "aoa"))
    args = parser.parse_args()
    rows: list[Any] = list(read_flat_rows(Path(os.environ["BIOMEDQA_DATA"], "pubcloze", "test.jsonl.gz")))
    print("| Work | Ours, a second | Baseline | Ratio | Share of matrix rate |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for part in (inference, training):
            if {"aoa": "training"}.get(args.only, args.only) in (None, part.__name__):
                part(args, rows, Path(folder))


if __name__ == "__main__":
    main()
