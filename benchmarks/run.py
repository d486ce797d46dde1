"""Every speed and scale benchmark, one after another. Needs BIOMEDQA_DATA and an idle machine.

python benchmarks/run.py [NAME ...]
"""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = (
    "cloze_speed",
    "factoid_haystack",
    "yesno_ideal_speed",
    "bioasq_batch",
    "against_torch",
    "ask_speed",
    "cloze_scale",
    "extraction_speed",
    "fulltext",
)


def main() -> int:
    failed = []
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        if subprocess.call([sys.executable, str(Path(__file__).with_name(f"{name}.py"))]):
            failed.append(name)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
