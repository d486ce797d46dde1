"""Time and memory of `biomedqa ask` at 20,000 abstracts and on a library of 200,000, on an idle machine.

python benchmarks/ask_speed.py [SIZE ...]

The export is in PubMed format. It repeats the real abstracts under new PMIDs, and each repeat renames the words that
hold a digit, so that the vocabulary grows with the export. Download the models first, by running `ask` once.
The last size is also stored as a library, whose first answer is set against that of the 12-paper example.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import numpy as np
from ask_corpus import corpus, edition

from biomedqa.data.documents import Document
from biomedqa.literature.literature import PASSAGES

QUESTIONS = 40
EXAMPLE = Path(__file__).parents[1] / "examples" / "export.nbib"


def write_export(path: Path, papers: list[Document], size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number in range(size):
            repeat, at = divmod(number, len(papers))
            file.write(f"PMID- {number + 1}\n")
            for tag, text in (("TI", papers[at].title), ("AB", papers[at].abstract)):
                text = re.sub(r"(?<=[A-Z]\d)\b", chr(ord("a") + repeat % 26), text) if repeat else text
                lines = textwrap.wrap(text, 82, break_long_words=False, break_on_hyphens=False)
                file.write(f"{tag}  - " + "\n      ".join(lines) + "\n")
            file.write("\n")


def measure(export: Path, questions: Path) -> dict[str, float]:
    command = [
        str(Path(sys.executable).with_name("biomedqa")),
        "ask",
        "-q",
        str(questions),
        str(export),
        "--format=jsonl",
    ]
    times = [time.perf_counter()]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"})
    is_long = []
    for line in process.stdout or ():
        times.append(time.perf_counter())
        is_long.append(json.loads(line)["passages_read"] > PASSAGES["yesno"])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"biomedqa ask failed with status {status}")
    first, *rest = np.diff(times)
    if not rest:
        return {"first answer (s)": first, "peak memory (GB)": usage.ru_maxrss * 1024 / 1e9}
    later = [seconds for seconds, long in zip(rest, is_long[1:], strict=True) if not long]
    return {
        "first answer (s)": first,
        "later answers, median (s)": np.median(later),
        "later answers, slowest (s)": max(later),
        "later answers with long lists, slowest (s)": max(rest),
        "peak memory (GB)": usage.ru_maxrss * 1024 / 1e9,
    }


def show(name: str, figures: dict[str, float]) -> None:
    print(name, *(f"  {what}: {value:.2f}" for what, value in figures.items()), sep="\n", flush=True)


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [20_000, 200_000]
    papers, own = corpus()
    asked = [gold for gold in edition(6) if gold.id in own][:QUESTIONS]
    with tempfile.TemporaryDirectory() as folder:
        export, questions = Path(folder, "export.nbib"), Path(folder, "questions.txt")
        questions.write_text("\n".join(" ".join(gold.body.split()) for gold in asked), encoding="utf-8")
        for size in sizes:
            write_export(export, papers, size)
            if size == sizes[0]:
                show(f"{size:,} abstracts", measure(export, questions))
        start, library = time.perf_counter(), Path(folder, "library")
        subprocess.run([Path(sys.executable).with_name("biomedqa"), "index", export, "-o", library], check=True)
        print(f"Indexing {sizes[-1]:,}: {time.perf_counter() - start:.0f} s, {library.stat().st_size / 1e9:.2f} GB")
        questions.write_text("What is the most common mutation in polycythaemia vera?", encoding="utf-8")
        for name, path in [("The example", EXAMPLE), ("The library", library)] * 3:
            show(name, measure(path, questions))


if __name__ == "__main__":
    main()
