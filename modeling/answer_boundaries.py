"""Where an answer may start and end: whole words, no stray punctuation and no unbalanced bracket."""

import re

_CLOSER = {"(": ")", "[": "]", "{": "}"}
_OPENER = {closer: opener for opener, closer in _CLOSER.items()}
_EDGE = frozenset(',;:.!?"“”‘/\\|&*=–—')
# A capital "A" stays: it may be a name, as in "A kinase anchor".
_LEADING_WORD = re.compile(r"(?:[Tt]he|[Aa]n|a|and|or)\s+(?=\S)")
_TRAILING_WORD = re.compile(r"(?<=\S)\s+(?:and|or|the|of)$")
_REACH = 12  # how far past its edge an answer may grow to close a bracket, in characters


def splits_word(text: str, position: int) -> bool:
    """Whether a cut at this position falls inside a word or a number such as 0.05."""
    if not 0 < position < len(text):
        return False
    if text[position - 1].isalnum() and text[position].isalnum():
        return True
    return text[position] == "." and text[position - 1].isdigit() and text[position + 1 : position + 2].isdigit()


def trim(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Tidy a predicted span, or give None if no answer is left of it."""
    grown = False
    while True:
        before = start, end
        start, end = _strip(text, start, end)
        if unmatched := unmatched_brackets(text, start, end):
            closed = None if grown else _closed(text, start, end, unmatched)
            grown = True
            start, end = closed or _cut(text, start, end, unmatched[0])
        elif _is_enclosed(text, start, end):
            start, end = start + 1, end - 1
        if (start, end) == before:
            return (start, end) if any(map(str.isalnum, text[start:end])) else None


def _strip(text: str, start: int, end: int) -> tuple[int, int]:
    def loose(position: int) -> bool:
        return text[position].isspace() or text[position] in _EDGE

    # A sign or a point before a digit belongs to the number, and a final hyphen to a name such as "CD4-".
    while start < end and (loose(start) or text[start] == "-"):
        if text[start] in "-." and text[start + 1 : start + 2].isdigit() and not text[start - 1 : start].isalnum():
            break
        start += 1
    while start < end and (loose(end - 1) or text[end - 1] == "-" and text[end : end + 1].isalnum()):
        end -= 1
    if leading := _LEADING_WORD.match(text, start, end):
        start = leading.end()
    if trailing := _TRAILING_WORD.search(text, start, end):
        end = trailing.start()
    return start, end


def unmatched_brackets(text: str, start: int, end: int) -> list[int]:
    """The positions of brackets that have no partner within the span."""
    stack: list[int] = []
    strays = []
    for position in range(start, end):
        character = text[position]
        if character in _CLOSER:
            stack.append(position)
        elif character in _OPENER:
            if stack and text[stack[-1]] == _OPENER[character]:
                stack.pop()
            else:
                strays.append(position)
    return sorted(strays + stack)


def _is_enclosed(text: str, start: int, end: int) -> bool:
    """Whether one pair of brackets holds the whole span."""
    ends_pair = start < end and text[end - 1] == _CLOSER.get(text[start])
    return ends_pair and not unmatched_brackets(text, start + 1, end - 1)


def _closed(text: str, start: int, end: int, unmatched: list[int]) -> tuple[int, int] | None:
    """Grow "poly(A" to "poly(A)", if the partner is near and no other word lies between."""
    if len(unmatched) > 1 or unmatched[0] in (start, end - 1):
        return None
    bracket = text[unmatched[0]]
    if bracket in _CLOSER:
        end = text.find(_CLOSER[bracket], end, end + _REACH) + 1 or end
        added = text[unmatched[0] : end]
    else:
        opener = text.rfind(_OPENER[bracket], max(0, start - _REACH), start)
        start = opener if opener >= 0 else start
        added = text[start : unmatched[0]]
    return None if unmatched_brackets(text, start, end) or len(added.split()) > 2 else (start, end)


def _cut(text: str, start: int, end: int, bracket: int) -> tuple[int, int]:
    """Keep the side of a stray bracket that holds the answer."""
    if bracket == start:
        return start + 1, end
    return start, bracket
