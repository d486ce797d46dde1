"""Time and memory of the `biomedqa ask` command at 20,000 and 200,000 abstracts, on an idle machine.

python benchmarks/ask_speed.py [SIZE ...]

The export is in PubMed format. It repeats the real abstracts under new PMIDs, and each repeat renames the words that
hold a digit, so that the vocabulary grows with the export. Download the models first, by running `ask` once.
"""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import numpy as np
from ask_corpus import among_abstracts, edition, snippet_articles

QUESTIONS = 40


def write_export(path: Path, size: int) -> None:
    articles = snippet_articles(edition(9)[:QUESTIONS])
    papers = among_abstracts(articles)[::-1]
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
    times += [time.perf_counter() for _ in process.stdout or ()]
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"biomedqa ask failed with status {status}")
    first, *later = np.diff(times)
    return {
        "first answer (s)": first,
        "later answers, median (s)": np.median(later),
        "later answers, slowest (s)": max(later),
        "peak memory (GB)": usage.ru_maxrss * 1024 / 1e9,
    }


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [20_000, 200_000]
    with tempfile.TemporaryDirectory() as folder:
        export, questions = Path(folder, "export.nbib"), Path(folder, "questions.txt")
        questions.write_text(
            "\n".join(" ".join(gold.body.split()) for gold in edition(9)[:QUESTIONS]), encoding="utf-8"
        )
        first = None
        for size in sizes:
            write_export(export, size)
            figures = measure(export, questions)
            first = first or figures
            print(f"{size:,} abstracts ({size / sizes[0]:g} times the first size)")
            for name, value in figures.items():
                print(f"  {name}: {value:.2f} ({value / first[name]:.1f} times)", flush=True)


if __name__ == "__main__":
    main()
