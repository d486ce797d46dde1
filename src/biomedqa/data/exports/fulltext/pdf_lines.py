"""A PDF page as lines of text, with their places and sizes. pdfium is asked about few characters, for speed."""

import ctypes
import math
import re
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

# pdfium writes this for a hyphen that ends a line.
LINE_END_HYPHEN = "\ufffe"
_PIECE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?\ufffe?")
_PLAIN_WORD = re.compile(r"[a-z]{4}|[A-Za-z]{5}")
_LAST_DIGIT = re.compile(r"\d(?!\d|[,–-]\d{1,3}\b)")
_UNIT = re.compile(r"(?:\b(?:[cmkdµμn]?m|[IRrZXxs]|Chi|chi|[Tt]au)|[χτη])\s*$")
_CHARACTERS = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": "", "\r": "", "\n": ""}
    | {chr(code): " " for code in range(32) if code not in (10, 13)}
)


@dataclass(eq=False)
class Line:
    """Places are in points, along and across the line's own direction, so a table that is turned reads as any other."""

    page: "Page"
    start: int  # in the page's text
    end: int
    left: float
    right: float
    base: float  # the baseline's height
    size: float
    font: bytes  # its name
    direction: tuple[float, float]
    text: str = ""


class Page:
    def __init__(self, page: pdfium.PdfPage, number: int) -> None:
        self.number, (_, self.bottom, _, self.top) = number, page.get_bbox()
        self._textpage = page.get_textpage()
        self._raw = self._textpage.raw
        text = self._textpage.get_text_range(errors="replace").replace("\x02", LINE_END_HYPHEN)
        # pdfium counts a character outside the basic plane as two.
        self.text = re.sub("[\U00010000-\U0010ffff]", "\\g<0>\xad", text)
        self._is_shifted = len(self.text) != self._textpage.count_chars()
        self._x, self._y, self._matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
        self._name = ctypes.create_string_buffer(128)

    def _index(self, offset: int) -> int:
        return raw.FPDFText_GetCharIndexFromTextIndex(self._raw, offset) if self._is_shifted else offset

    def place(self, offset: int, direction: tuple[float, float]) -> tuple[float, float]:
        """Where a character starts: along the line, and across it."""
        raw.FPDFText_GetCharOrigin(self._raw, self._index(offset), self._x, self._y)
        (along, across), x, y = direction, self._x.value, self._y.value
        return x * along + y * across, y * along - x * across

    def _font(self, offset: int) -> bytes:
        raw.FPDFText_GetFontInfo(self._raw, self._index(offset), self._name, 128, None)
        return self._name.value

    def _piece(self, start: int, end: int) -> Line:
        # A line may open with a raised mark or a label, so a plain word near its middle stands for it.
        word = _PLAIN_WORD.search(self.text, (start + end) // 2, end) or _PLAIN_WORD.search(self.text, start, end)
        typical, matrix = word.start() if word else start, self._matrix
        raw.FPDFText_GetMatrix(self._raw, index := self._index(typical), matrix)
        scale = math.hypot(matrix.a, matrix.b) or 1
        direction = round(matrix.a / scale, 1), round(matrix.b / scale, 1)
        size = raw.FPDFText_GetFontSize(self._raw, index) * abs(matrix.a * matrix.d - matrix.b * matrix.c) / scale
        font = self._font(typical)
        left, right = self.place(start, direction)[0], self.place(end - 1, direction)[0] + size / 2
        base = self.place(typical, direction)[1]
        return Line(self, start, end, left, right, base, round(size, 1), font, direction)

    def lines(self) -> list[Line]:
        lines: list[Line] = []
        for found in _PIECE.finditer(self.text):
            piece, last = self._piece(*found.span()), lines[-1] if lines else None
            # pdfium breaks a line where it rises or sinks, as at an exponent.
            if last and _goes_on(last, piece):
                if piece.size > last.size + 1 and piece.end - piece.start > 3:
                    last.size, last.base, last.font = piece.size, piece.base, piece.font
                last.end, last.right = piece.end, piece.right
            else:
                lines.append(piece)
        for line in lines:
            line.text = self.words(line, line.start, line.end)
        return [line for line in lines if line.text]

    def is_in_one_font(self, line: Line) -> bool:
        letters = [found.start() for found in re.compile(r"\b[A-Za-z]").finditer(self.text, line.start, line.end)]
        return all(self._font(offset) == line.font for offset in letters[:1] + letters[-1:])

    def words(self, line: Line, start: int, end: int) -> str:
        """A stretch of a line as plain text. A raised number becomes an exponent, or a citation in brackets."""

        def is_raised(offset: int) -> bool:
            return self.place(offset, line.direction)[1] > line.base + 0.2 * line.size

        text, done = "", start
        for digit in _LAST_DIGIT.finditer(self.text, start, end):
            first = digit.start()
            if first < done or not is_raised(first):
                continue
            while first > done and self.text[first - 1] in "0123456789,–−- " and is_raised(first - 1):
                first -= 1
            text += self.text[done:first].translate(_CHARACTERS)
            text, done = _with_raised(text, self.text[first : digit.end()], self.text[digit.end() : end]), digit.end()
        return " ".join((text + self.text[done:end].translate(_CHARACTERS)).split())

    def cells(self, line: Line) -> list[tuple[float, float, str]]:
        """The line cut at its wide gaps: each part's left, right and text."""
        parts: list[tuple[float, float, int, int]] = []
        for word in re.compile(r"\S+").finditer(self.text, line.start, line.end):
            left = self.place(word.start(), line.direction)[0]
            right = self.place(word.end() - 1, line.direction)[0] + line.size / 2
            if parts and left - parts[-1][1] < 0.9 * line.size:
                parts[-1] = parts[-1][0], right, parts[-1][2], word.end()
            else:
                parts.append((left, right, *word.span()))
        return [(left, right, self.words(line, start, end)) for left, right, start, end in parts]


def _goes_on(line: Line, piece: Line) -> bool:
    size = max(line.size, piece.size)
    level = line.direction == piece.direction and abs(line.base - piece.base) < 0.6 * size
    return level and -size < piece.left - line.right < 1.2 * size


def _with_raised(before: str, raised: str, after: str) -> str:
    raised, after = raised.strip(), after.translate(_CHARACTERS)
    is_power = re.search(r"(?<![\d.])10\s*$", before) or raised in ("2", "3") and _UNIT.search(before)
    if is_power or raised[0] in "−–-" and before.strip():
        return f"{before.rstrip()}^{raised}"
    # An ion's charge, as in Ca2+, or an isotope, as in 18F.
    if after[:1] in ("+", "−") or after[:1].isalpha() and not before[-1:].strip(" ([-"):
        return before + raised
    return f"{before.rstrip()} [{raised.strip(', ')}]"
