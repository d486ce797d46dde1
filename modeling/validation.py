"""Checks on the fields of a question, shared by every task."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

MAX_CHARACTERS = 1_000_000


def check_size(field: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise ValueError(f"{field!r} has {characters:,} characters; the limit is {MAX_CHARACTERS:,}.")


def check_text(field: str, value: Any) -> str:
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


def text_field(item: Mapping[str, Any], field: str) -> str:
    if field not in item:
        raise ValueError(f"{field!r} is missing.")
    return check_text(field, item[field])


def weights_field(item: Mapping[str, Any], passages: int) -> list[float]:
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


def passages_field(item: Mapping[str, Any], field: str = "context") -> list[str]:
    """A string or a list of them, as a list."""
    value = item.get(field)
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [text_field(item, field)]
    if not value:
        raise ValueError(f"{field!r} has no passages.")
    passages = [check_text(f"{field}[{index}]", passage) for index, passage in enumerate(value)]
    check_size(field, sum(map(len, passages)))
    return passages
