"""Leaving out what is printed around a PDF's text: running heads, page numbers and line numbers."""

import re
from collections import defaultdict
from itertools import pairwise

from .pdf_lines import Line

_MARGIN = 0.12  # of a page's height, at its top and at its foot
_LINE_NUMBERS = (re.compile(r"^(\d{1,4})(?: |$)"), re.compile(r"(?:^| )(\d{1,4})$"))


def _is_at_edge(line: Line) -> bool:
    page = line.page
    share = (line.base - page.bottom) / ((page.top - page.bottom) or 1)
    return line.direction != (1, 0) or not _MARGIN < share < 1 - _MARGIN


def without_line_numbers(lines: list[Line]) -> list[Line]:
    """A manuscript's page, whose lines open or end with numbers that count up."""
    for pattern in _LINE_NUMBERS:
        numbered = [(line, found) for line in lines if (found := pattern.search(line.text))]
        steps = [pair for pair in pairwise(numbered) if int(pair[1][1][1]) - int(pair[0][1][1]) == 1]
        if len(steps) >= max(4, 0.4 * len(lines)):
            for line, found in (one for pair in steps for one in pair):
                line.text = found.string[: found.start()] + found.string[found.end() :]
            break
    return [line for line in lines if line.text]


def without_running_heads(lines: list[Line], pages: int) -> list[Line]:
    """Those lines at a page's edge that other pages repeat at the same height, numbers aside, and page numbers."""

    def key(line: Line) -> str:
        return re.sub(r"[\W\d]", "", line.text)

    alike: dict[str, list[Line]] = defaultdict(list)
    for line in filter(_is_at_edge, lines):
        alike[key(line)].append(line)

    def is_furniture(line: Line) -> bool:
        if not _is_at_edge(line):
            return False
        if not key(line):
            return line.direction == (1, 0) and bool(re.fullmatch(r"\W*\d{1,5}\W*", line.text))
        repeats = {other.page.number for other in alike[key(line)] if abs(other.base - line.base) < 8}
        return len(repeats) >= (2 if pages < 6 or len(key(line)) > 25 else 3)

    return [line for line in lines if not is_furniture(line)]
