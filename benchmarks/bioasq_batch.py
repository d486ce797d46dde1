"""Time and peak memory of `biomedqa predict` on one 100-question batch, start-up included.

python benchmarks/bioasq_batch.py [BATCH.json] [predict's options]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from ask_corpus import DATA

from biomedqa.data.files import read_json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", nargs="?", default=DATA / "bioasq" / "golden" / "9B1_golden.json")
    args, options = parser.parse_known_args()
    hidden = ("exact_answer", "ideal_answer")
    questions = [{key: one[key] for key in one if key not in hidden} for one in read_json(args.batch)["questions"]]
    with tempfile.TemporaryDirectory() as folder:
        test_set, submission = Path(folder, "testset.json"), Path(folder, "submission.json")
        test_set.write_text(json.dumps({"questions": questions}))
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "biomedqa", "predict", test_set, "-o", submission, *options], check=True)
        seconds = time.perf_counter() - start
        entries = read_json(submission)["questions"]
    # Linux counts in kibibytes, and macOS in bytes.
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    types = ", ".join(f"{count} {kind}" for kind, count in Counter(one["type"] for one in questions).items())
    snippets = sum(len(one.get("snippets", ())) for one in questions)
    print(f"{len(entries)} of {len(questions)} questions ({types}; {snippets} snippets)")
    print(f"{seconds:.0f} s, {peak / 1e9:.2f} GB at the peak")


if __name__ == "__main__":
    main()
