"""The small tables that `benchmarks/ask_fit_*.py` fit, shipped as JSON beside this file."""

import json
from functools import cache
from pathlib import Path
from typing import Any


def table_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


@cache
def table(name: str) -> Any:
    return json.loads(table_path(name).read_text(encoding="utf-8"))
