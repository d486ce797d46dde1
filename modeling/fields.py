"""The fields of the items that models are asked, with their checks, and of the evidence that they give."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypedDict

import torch

from .text import Span, find_whole

MAX_CHARACTERS = 1_000_000

Item = Mapping[str, object]  # one question as a user gives it, not yet checked
Batch = dict[str, torch.Tensor]  # a network's inputs


class Evidence(TypedDict):
    passage: int
    start: int
    end: int
    score: float


class IdealAnswer(TypedDict):
    answer: str
    score: float
    generated: bool
    evidence: list[Evidence]


# One item holds a list in each of these, so a column of them is a list of lists.
_LIST_FIELDS = ("candidates", "entities_list", "weights", "titles", "sentences", "columns", "answers")


def is_list(value: object) -> bool:
    """Also true of an array, a pandas series and a `datasets` column."""
    return isinstance(value, Sequence) and not isinstance(value, str | bytes) or getattr(value, "ndim", 0) > 0


def split_columns(fields: Mapping[str, Any], count: int) -> list[Item]:
    """`count` items from fields that are lists of that length. Any other field holds for them all."""
    columns = {}
    for name, value in fields.items():
        values = list(value) if is_list(value) else None
        if values is None or name in _LIST_FIELDS and not all(one is None or is_list(one) for one in values):
            values = [value] * count
        elif len(values) != count:
            raise ValueError(f"{name!r} has {len(values)} entries for {count} items. Give it one for each.")
        columns[name] = values
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def check_size(field: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise ValueError(f"{field!r} has {characters:,} characters; the limit is {MAX_CHARACTERS:,}.")


def check_text(field: str, value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{field!r} must be text, not {repr(value)[:60]}.")
    check_size(field, len(value))
    if not value.strip():
        raise ValueError(f"{field!r} is blank.")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"{field!r} has a broken Unicode character at position {error.start}.") from None
    return value


def text_field(item: Item, field: str) -> str:
    if field not in item:
        raise ValueError(f"{field!r} is missing.")
    return check_text(field, item[field])


def weights_field(item: Item, passages: int) -> list[float]:
    """How much each passage counts: fully, unless the item has `weights`."""
    weights = item.get("weights")
    if weights is None:
        return [1.0] * passages
    values = weights.tolist() if hasattr(weights, "tolist") else weights
    if not isinstance(values, list | tuple) or len(values) != passages:
        raise ValueError(f"'weights' must be a list with one number for each of the {passages} passages.")
    if not all(isinstance(value, Real) and 0 <= float(value) <= 1 for value in values):
        raise ValueError("Each of 'weights' must be a number from 0 to 1.")
    return list(map(float, values))


def passages_field(item: Item, field: str = "context") -> list[str]:
    """A string or a list of them, as a list."""
    value = item.get(field)
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [text_field(item, field)]
    if not value:
        raise ValueError(f"{field!r} has no passages.")
    passages = [check_text(f"{field}[{index}]", passage) for index, passage in enumerate(value)]
    check_size(field, sum(map(len, passages)))
    return passages


MAX_ENTRIES = 1_000

ExactAnswer = Sequence[Sequence[str]]


def exact_answer_field(item: Item) -> list[list[str]]:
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


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def verdict_of(answer: ExactAnswer) -> str | None:
    """The exact answer if it is a yes or a no. "NO" is nitric oxide."""
    name = answer[0][0].rstrip(".") if len(answer) == 1 else ""
    return name.lower() if name in ("yes", "Yes", "YES", "no", "No") else None


def mentions_of(names: Sequence[str], text: str) -> list[Span]:
    """Where any of the names stands in the text as whole words, in any letter case."""
    return [span for name in names for span in find_whole(name, text)]


def share_named(answer: ExactAnswer, text: str) -> float:
    """The share of the exact answer's entries that the text names."""
    return sum(bool(mentions_of(names, text)) for names in answer) / max(1, len(answer))
