"""Find the abbreviations that a text defines, after Schwartz and Hearst (2003)."""

import re
from collections.abc import Iterator

_BRACKETS = re.compile(r"\s\(([^()]{2,120})\)")
_REACH = 200  # how far before its abbreviation a long form may start, in characters


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """Yield (long form, abbreviation) for each "long form (LF)" and "LF (long form)"."""
    for match in _BRACKETS.finditer(text):
        inside = re.split(r"[;,]\s", match.group(1))[0].strip()
        words = re.split(r"[()\[\];:]\s|[.!?]\s", text[max(0, match.start() - _REACH) : match.start()])[-1].split()
        if not words:
            continue
        if _is_short_form(inside):
            most = min(len(inside) + 5, 2 * len(inside))
            if long_form := _long_form(inside, " ".join(words[-most:])):
                yield long_form, inside
        elif _is_short_form(words[-1]) and _long_form(words[-1], inside) == inside:
            yield inside, words[-1]


def _is_short_form(text: str) -> bool:
    capitals = sum(map(str.isupper, text))
    return 2 <= len(text) <= 10 and len(text.split()) <= 2 and text[0].isalnum() and capitals > 0


def _long_form(short: str, before: str) -> str | None:
    """The shortest tail of `before` that holds the abbreviation's characters in order, the first starting a word."""
    letters = [character.lower() for character in short if character.isalnum()]
    position = len(before)
    for index in reversed(range(len(letters))):
        position -= 1
        while position >= 0 and (
            before[position].lower() != letters[index] or index == 0 and before[position - 1 : position].isalnum()
        ):
            position -= 1
        if position < 0:
            return None
    long_form = before[before.rfind(" ", 0, position) + 1 :]
    return long_form if len(long_form) > len(short) + 1 and short not in long_form.split() else None
