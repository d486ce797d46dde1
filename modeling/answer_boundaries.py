"""Where an answer may start and end: whole words and values with their signs, and no stray mark or bracket."""

import re

from .text import DASHES, NUMBER_SIGN, Span

_CLOSER = {"(": ")", "[": "]", "{": "}"}
_OPENER = {closer: opener for opener, closer in _CLOSER.items()}
_EDGE = frozenset(',;:.!?"“”‘/\\|&*=' + DASHES)
# A capital "A" stays: it may be a name, as in "A kinase anchor".
_LEADING_WORD = re.compile(r"(?:[Tt]he|[Aa]n|a|and|or)\s+(?=\S)")
_TRAILING_WORD = re.compile(r"(?<=\S)\s+(?:and|or|the|of)$")
_REACH = 12  # how far past its edge an answer may grow to close a bracket, in characters
# Parts of these mean something else than the whole, so an answer never ends inside one.
_UNBREAKABLE = re.compile(
    rf"""
    (?<![^\W_])(?=\d*[^\W\d_]) (?:[A-Z]+-(?=[A-Z]+\d*\*\d) | [cgmpr]\.(?=[A-Z\d]))? [^\W_]+  # HLA-B*57:01, c.88+1G>A
        (?: (?: \*(?=\d) | (?<=\d)[.:+_](?=\d) | (?<=[ACGT])>(?=[ACGT]\b) ) [^\W_]+ )+
    | \b[cgmpr]\.[A-Z\d][^\W_]*                                                            # p.Trp24
    | (?:[<>≤≥⩽⩾]=?\s*)? (?:{NUMBER_SIGN})? (?:(?<![\w.)])\.)?                          # ≥65, –0.41, 5-10, 10^-6
        (?<![^\W_])\d+ (?:(?:[-–.,:·/]|\^[-−–]?)\d+)* [^\W_]*
    """,
    re.VERBOSE,
)
_MINUS = "[-\u2010-\u2013−⁻]"
_FINAL_SIGN = re.compile(
    rf"""
    (?: \^?\((?:[+/]|{_MINUS}){{1,3}}\)          # CD4(+)
    | \^?(?:\+|{_MINUS})/(?:\+|{_MINUS})         # Apoe-/-
    | \^?(?:[+⁺]{{1,3}}|{_MINUS}) | (?<=\d)\*    # CD34-, p.Trp24*
    ) (?![^\W_]|{_MINUS}) | (?<=\d)\+(?=[A-Z])   # CD4+CD25+
    """,
    re.VERBOSE,
)
# The hyphen of "IL-6- and IL-8-dependent" is no sign.
_SHARED_ENDING = re.compile(
    rf"{_MINUS}(?:,|,? (?:and|or|and/or|to|but not|versus|vs\.?)| \S+{_MINUS})+ \S*\w{_MINUS}[a-z]{{3}}"
)
_LONGEST_VALUE = 30  # characters


def splits_word(text: str, position: int) -> bool:
    """Whether a cut at this position falls inside a word or a number such as 0.05."""
    if not 0 < position < len(text):
        return False
    if text[position - 1].isalnum() and text[position].isalnum():
        return True
    return text[position] == "." and text[position - 1].isdigit() and text[position + 1 : position + 2].isdigit()


def trim(text: str, start: int, end: int) -> Span | None:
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
            return _whole_values(text, start, end) if any(map(str.isalnum, text[start:end])) else None


def _whole_values(text: str, start: int, end: int) -> Span:
    """Grow a span over the signs, and the rest of any number or symbol, that it cuts off at either edge."""
    for value in _UNBREAKABLE.finditer(text, max(0, start - _LONGEST_VALUE), end + _LONGEST_VALUE):
        if value.start() < end and start < value.end():
            start, end = min(start, value.start()), max(end, value.end())
    sign = _FINAL_SIGN.match(text, end)
    if not sign or _SHARED_ENDING.match(text, end):
        return start, end
    word = text[start:end].split()[-1]
    # After a bare number, a dash opens a range and a star marks a footnote. After a plain word, a long dash is a pause.
    if not any(map(str.isalpha, word)) and "+" not in sign[0] or sign[0] == "–" and word.isalpha() and word.islower():
        return start, end
    return start, sign.end()


def _strip(text: str, start: int, end: int) -> Span:
    def loose(position: int) -> bool:
        return text[position].isspace() or text[position] in _EDGE

    while start < end and loose(start):
        start += 1
    while start < end and loose(end - 1):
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


def _closed(text: str, start: int, end: int, unmatched: list[int]) -> Span | None:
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


def _cut(text: str, start: int, end: int, bracket: int) -> Span:
    """Keep the side of a stray bracket that holds the answer."""
    if bracket == start:
        return start + 1, end
    return start, bracket
