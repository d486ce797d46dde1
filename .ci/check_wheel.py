"""`SOURCE WHEEL`: the wheel holds the source tree's files, no others, and a small starter for each task.

`--answers ANSWERS ROWS`: a prediction file answers every row.
"""

import json
import sys
import zipfile
from collections import Counter
from pathlib import Path

FOLDERS = {
    "src/biomedqa": "biomedqa",
    "src/biomedqa_cli": "biomedqa_cli",
    "modeling": "biomedqa/modeling",
    "pipelines": "biomedqa/pipelines",
}
STARTER_LIMIT, ALL_STARTERS_LIMIT = 8_000_000, 40_000_000


def wheel_faults(source, wheel):
    from biomedqa.registry import TASKS

    wanted = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        sizes = {item.filename: item.file_size for item in archive.infolist() if ".dist-info/" not in item.filename}
    yield from (f"{name} is not in the wheel: see [tool.setuptools]." for name in sorted(wanted - set(sizes)))
    yield from (f"{name} is in the wheel, but not in the source." for name in sorted(set(sizes) - wanted))
    starters = Counter()
    for task in TASKS:
        for name in ("config.json", "adapter.safetensors"):
            if f"biomedqa/starters/{task}/{name}" not in sizes:
                yield f"The {task} starter has no {name}."
        starters[task] = sum(size for name, size in sizes.items() if name.startswith(f"biomedqa/starters/{task}/"))
        if starters[task] > STARTER_LIMIT:
            yield f"The {task} starter is {starters[task]:,} bytes; the limit is {STARTER_LIMIT:,}."
    if starters.total() > ALL_STARTERS_LIMIT:
        yield f"The starters are {starters.total():,} bytes together; the limit is {ALL_STARTERS_LIMIT:,}."
    print(f"The wheel has {len(sizes)} files. Starters, in bytes: {dict(starters)}")


def answer_faults(answers, rows):
    answers, rows = ([json.loads(line) for line in path.read_bytes().splitlines()] for path in (answers, rows))
    if len(answers) != len(rows) or not all(answer.get("answer") for answer in answers):
        yield f"Expected an answer for each of {len(rows)} rows, and got: {answers}"


check = answer_faults if sys.argv[1] == "--answers" else wheel_faults
sys.exit("\n".join(check(*map(Path, sys.argv[-2:]))) or 0)
