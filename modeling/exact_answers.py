"""The exact answer that an ideal answer may be given to build on."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from .validation import check_size, check_text

MAX_ENTRIES = 1_000

ExactAnswer = Sequence[Sequence[str]]


def exact_answer_field(item: Mapping[str, Any]) -> list[list[str]]:
    """A string, a list of answers, or a list of synonym lists, as the last of these. None or a blank gives []."""
    value = item.get("exact_answer")
    # A table's empty cell is NaN.
    if value is None or isinstance(value, float) and value != value:
        return []
    entries = [_as_list(entry) for entry in _as_list(value)]
    if sum(map(len, entries)) > MAX_ENTRIES:
        raise ValueError(f"'exact_answer' has {sum(map(len, entries)):,} strings; the limit is {MAX_ENTRIES:,}.")
    filled = [[name for name in entry if not isinstance(name, str) or name.strip()] for entry in entries]
    answers = [[check_text("exact_answer", name).strip() for name in entry] for entry in filled if entry]
    check_size("exact_answer", sum(len(name) for entry in answers for name in entry))
    return answers


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def verdict_of(answer: ExactAnswer) -> str | None:
    """The exact answer if it is a yes or a no. "NO" is nitric oxide."""
    name = answer[0][0].rstrip(".") if len(answer) == 1 else ""
    return name.lower() if name in ("yes", "Yes", "YES", "no", "No") else None


def mentions_of(names: Sequence[str], text: str) -> list[tuple[int, int]]:
    """Where any of the names stands in the text as whole words, in any letter case."""
    patterns = (r"(?<!\w)" + r"\s+".join(map(re.escape, name.split())) + r"(?!\w)" for name in names)
    return [match.span() for pattern in patterns for match in re.finditer(pattern, text, re.IGNORECASE)]


def share_named(answer: ExactAnswer, text: str) -> float:
    """The share of the exact answer's entries that the text names."""
    return sum(bool(mentions_of(names, text)) for names in answer) / max(1, len(answer))
