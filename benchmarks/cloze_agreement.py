"""Whether the faster paths keep a trained model's answers: each against plain torch in fp32, on PubCloze dev.

python benchmarks/cloze_agreement.py [MODEL] [--questions N]
"""

import argparse
import os
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from biomedqa.data.cloze_files import read_cloze_rows
from biomedqa.hub.loading import load_pipeline
from biomedqa.modeling.cloze_questions import gold_answer
from biomedqa.pipelines.pipeline_base import ReaderPipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--questions", type=int)
    args = parser.parse_args()
    path = Path(os.environ["BIOMEDQA_DATA"], "pubcloze", "val.jsonl.gz")
    rows: list[Any] = list(islice(read_cloze_rows(path), args.questions))
    with patch.object(ReaderPipeline, "kernels", nullcontext):
        paths = {"Plain torch": load_pipeline(args.model, "cloze-qa")(rows)}
    paths |= {name: load_pipeline(args.model, "cloze-qa", precision=name)(rows) for name in ("fp32", "bf16")}
    print("| Path | Accuracy | Same top answer | Largest change of its score |\n|---|---|---|---|")
    for name, answers in paths.items():
        pairs = list(zip(answers, paths["Plain torch"], strict=True))
        right = np.mean([answer["answer"] == gold_answer(row) for answer, row in zip(answers, rows, strict=True)])
        same = np.mean([ours["answer"] == plain["answer"] for ours, plain in pairs])
        change = max(abs(ours["score"] - plain["score"]) for ours, plain in pairs)
        print(f"| {name} | {100 * right:.1f} | {100 * same:.1f}% | {change:.1g} |")


if __name__ == "__main__":
    main()
