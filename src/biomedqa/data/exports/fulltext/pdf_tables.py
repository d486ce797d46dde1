"""A PDF's table as rows, each cell with the header that stands above it."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from .body import table_row
from .pdf_lines import LINE_END_HYPHEN, Line

Cell = tuple[float, float, str]  # its left, right and text
_MOST_HEADER_ROWS = 4
_VALUE = re.compile(r"[-−–<>≤≥±(\s]*\.?\d[^A-Za-z]*$")


def _rows(lines: Sequence[Line]) -> list[list[Cell]]:
    """A PDF may store a table in any order, so its cells are gathered by height."""
    rows: list[list[Cell]] = []
    height = float("inf")
    for line in sorted(lines, key=lambda line: -line.base):
        if height - line.base > line.size / 2:
            rows.append([])
            height = line.base
        rows[-1] += [(left, right, text.replace(LINE_END_HYPHEN, "-")) for left, right, text in line.page.cells(line)]
    return [sorted(row) for row in rows]


def _header(cell: Cell, heads: Sequence[Sequence[Cell]]) -> str:
    """Only text that is right above the cell counts: no header is better than a neighbour's."""
    above = ([text for left, right, text in row if left < cell[1] and cell[0] < right] for row in heads)
    return " ".join(texts[0] for texts in above if len(texts) == 1)


def table_rows(lines: Sequence[Line]) -> Iterator[str]:
    rows = _rows(lines)
    margin = median([row[0][0] for row in rows] or [0]) + 20
    # The header ends at the first row of values, or at a label that stands alone at the left.
    is_body = [any(_VALUE.match(text) for *_, text in row[1:]) or len(row) == 1 and row[0][0] < margin for row in rows]
    count = min(next((at for at in range(1, len(rows)) if is_body[at]), 1), _MOST_HEADER_ROWS)
    for row in rows[:count]:
        yield "; ".join(text for *_, text in row)
    for first, *rest in rows[count:]:
        label, cells = (first[2], rest) if first[0] < margin else ("", [first, *rest])
        yield table_row(label, ((_header(cell, rows[:count]), cell[2]) for cell in cells))
