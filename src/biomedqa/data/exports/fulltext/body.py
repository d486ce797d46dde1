"""What the readers of whole papers share: laying out the body, citation marks, and table rows with their headers."""

import re
from collections.abc import Iterable, Sequence

from ...documents import FullText

_RUN_OF_MARKS = re.compile(r"(?<=\d)\]\s?([,–-]?)\s?\[(?=\d)")
_MARK_AFTER_STOP = re.compile(r"(?<!\bal)([.,;:]) ?(\[\d[\d,–\s-]*\])")


class UnreadablePaper(ValueError):
    """One paper's file can't be read, which need not stop the others."""


def tidy_citations(text: str) -> str:
    """`mg. [3] [4] The` gives `mg [3,4]. The`, so that a mark stays with its own sentence."""
    if "[" not in text:
        return text
    text = re.sub(r"\[ \[([^\]]*)\]\]", r" [\1]", text)  # a raised mark that had its own brackets
    return _MARK_AFTER_STOP.sub(r" \2\1", _RUN_OF_MARKS.sub(lambda found: found[1] or ",", text))


def table_row(label: str, cells: Iterable[tuple[str, str]]) -> str:
    """`Nausea — Placebo: 3; Drug: 8`, from the row's label and each cell with its column's header."""
    values = "; ".join(f"{header}: {cell}" if header else cell for header, cell in cells if cell)
    return " — ".join(filter(None, (label, values)))


class Body:
    """Collects a paper's paragraphs, captions and table rows, one a line."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.sections: list[tuple[int, str]] = []
        self.pages: list[tuple[int, int]] = []
        self.length = 0

    def add(self, text: str, section: str, pages: Sequence[tuple[int, int]] = ()) -> None:
        """`pages` holds each offset into `text` at which a page starts, with its number."""
        if not text:
            return
        if not self.sections or self.sections[-1][1] != section:
            self.sections.append((self.length, section))
        for offset, page in pages:
            if not self.pages or self.pages[-1][1] != page:
                self.pages.append((self.length + offset, page))
        self.lines.append(text)
        self.length += len(text) + 1

    def full_text(self, file: str = "", abstract_page: int = 0) -> FullText | None:
        if not self.lines:
            return None
        return FullText("\n".join(self.lines), tuple(self.sections), tuple(self.pages), file, abstract_page)
