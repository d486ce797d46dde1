"""A PDF as one paper: its title, DOI, abstract and body."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import pypdfium2 as pdfium

from ....modeling.fields import MAX_CHARACTERS
from ...documents import Document, Tally
from ...files import PathLike, read_bytes
from ..identifiers import cited_ids
from ..records import make_document
from .body import Body, UnreadablePaper, tidy_citations
from .pdf_layout import Layout
from .pdf_lines import LINE_END_HYPHEN, Line, Page
from .pdf_margins import without_line_numbers, without_running_heads
from .pdf_tables import table_rows

MAX_PAGES = 300
_FEWEST_LETTERS = 100  # a page, on average; a scan may have a stamp or a cover in text
_DATA_DOI = re.compile(r"dryad|zenodo|figshare|/osf\.|^10\.13039/")
_YEAR = re.compile(r"(?i)(?:©|copyright|published(?: online)?:?)[^\d]{0,20}(?:\d{1,2}\D{1,12})?((?:19|20)\d\d)\b")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


class _Joiner:
    """Joins lines. A hyphen at a line's end stays if the paper writes the word with one, or its parts as words."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.words = set(re.findall(r"(?<= )[a-z]+(?:-[a-z]+)?(?=[ .,])", "\n".join(one.text for one in lines).lower()))

    def _keeps_hyphen(self, before: str, after: str) -> bool:
        head, tail = re.split(r"\W", before[-30:])[-1], re.split(r"\W", after, maxsplit=1)[0]
        if not (head[-1:].islower() and tail[:1].islower()):
            return True
        head = head.lower()
        is_two_words = len(head) > 3 and len(tail) > 3 and {head, tail} <= self.words
        return f"{head}-{tail}" in self.words or is_two_words and head + tail not in self.words

    def __call__(self, lines: Sequence[Line]) -> tuple[str, list[tuple[int, int]]]:
        """The text, and where each of its pages starts."""
        text, pages = "", []
        for page, own in groupby(lines, key=lambda line: line.page.number):
            pages.append((len(text) + bool(text) - 2 * text.endswith(LINE_END_HYPHEN), page))
            for line in own:
                if text.endswith(LINE_END_HYPHEN) or re.search(r"\w[-‐]$", text[-2:]):
                    text = text[:-1] + "-" * self._keeps_hyphen(text[:-1], line.text) + line.text
                else:
                    text += line.text if not text or re.search(r"\S[–/]$", text[-2:]) else f" {line.text}"
            text = tidy_citations(text)
        return text.replace(LINE_END_HYPHEN, "-"), pages


def _title_lines(lines: Sequence[Line], stated: str) -> list[Line]:
    """The run of lines that the file's own title names, or else the largest one that is long enough for a title."""
    upright = [line for line in lines if line.direction == (1, 0)]
    runs = [list(run) for _, run in groupby(upright, key=lambda line: (round(line.size), line.page.number))]

    def merit(run: list[Line]) -> tuple[bool, bool, float]:
        text = " ".join(line.text for line in run)
        is_stated = len(stated) > 20 and _letters(text)[:40] == stated[:40] and len(text) < 400
        is_journal = re.search(r"(?i)\bjournal (?:of|homepage)\b|www\.|https?:", text)
        return is_stated, 20 <= len(text) < 400 and len(text.split()) > 3 and not is_journal, run[0].size

    return max(runs, key=merit, default=[])


def _subtitle(title: Sequence[Line], lines: Sequence[Line]) -> list[Line]:
    last = title[-1]
    following = lines[lines.index(last) + 1 :][:1]
    is_large = [line for line in following if 0.7 * last.size < line.size and 0 < last.base - line.base < 2 * last.size]
    return [line for line in is_large if re.match(r"(?i)(?:an?|the|results?|\w+ (?:of|from)) ", line.text)]


def _doi(stated: str, lines: Sequence[Line]) -> str:
    """From the file's properties or its first page. A paper's own is the one that its other pages repeat."""
    first_page = [line.text for line in lines if line.page.number == lines[0].page.number]
    found = [doi for text in (stated, *first_page) for doi in cited_ids(text) if "/" in doi]
    everywhere = Counter(doi for line in lines if "10." in line.text for doi in cited_ids(line.text))
    return max((doi for doi in found if not _DATA_DOI.search(doi)), key=everywhere.__getitem__, default="")


def _document(path: PathLike, pdf: pdfium.PdfDocument) -> Document:
    if len(pdf) > MAX_PAGES:
        raise UnreadablePaper(f"{path}: has {len(pdf):,} pages; the limit is {MAX_PAGES}")
    printed = [line for at, page in enumerate(pdf, 1) for line in without_line_numbers(Page(page, at).lines())]
    lines = without_running_heads(printed, len(pdf))
    letters = sum(len(word) for line in lines[:600] for word in re.findall(r"[^\W\d]{3,}", line.text))
    if not lines or letters < min(_FEWEST_LETTERS * (len(pdf) - 0.8), 2000):
        raise UnreadablePaper(f"{path}: holds no text, so it is probably a scan. Run it through OCR first")
    properties = pdf.get_metadata_dict()
    opening = [line for line in printed if line.page.number == lines[0].page.number]
    title = _title_lines(opening, _letters(html.unescape(properties["Title"]))) or lines[:1]
    subtitle = _subtitle(title, opening) if title[-1] in opening else []
    # Some journals store the start of the body before the title that stands above it.
    early = [line for line in opening[: opening.index(title[0])] if line.base < title[0].base]
    lines.sort(key=lambda line: (line.page.number, line in early))
    lines = [line for line in lines if line not in title and line not in subtitle]

    join, body, abstract = _Joiner(printed), Body(), []
    for block in Layout(lines).blocks if lines else ():
        if block.section == "Abstract":
            abstract += block.lines
        elif block.is_table:
            for row in table_rows(block.lines):
                body.add(row, block.section, [(0, block.lines[0].page.number)])
        else:
            text, pages = join(block.lines)
            body.add(text, block.section, pages)
    year = _YEAR.search(" ".join(line.text for line in opening))
    return make_document(
        Path(path).name,
        ": ".join(join(part)[0].rstrip(":") for part in (title, subtitle) if part),
        join(abstract)[0],
        date=year[1] if year else "",
        doi=_doi(properties["Subject"], printed),
        full_text=body.full_text(str(Path(path).resolve()), (abstract or title)[0].page.number),
    )


def read_pdf(path: PathLike, tally: Tally) -> Iterator[Document]:
    try:
        content = read_bytes(path)
    except ValueError as error:
        raise UnreadablePaper(str(error)) from error
    try:
        with pdfium.PdfDocument(content) as pdf:
            paper = _document(path, pdf)
    except pdfium.PdfiumError as error:
        reason = "is encrypted. Save a copy without its password" if "password" in str(error) else "is a damaged PDF"
        raise UnreadablePaper(f"{path}: {reason}") from error
    if len(paper.text) > MAX_CHARACTERS:
        raise UnreadablePaper(f"{path}: has {len(paper.text):,} characters; the limit is {MAX_CHARACTERS:,}")
    yield paper
