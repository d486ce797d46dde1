"""Finding each correction's paper in an export, and its words in that paper."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...modeling.text import Span, find_whole
from ..documents import Document
from ..exports.comparison import DISTINCTIVE_TITLE
from .corrections import Correction, PaperKey, Quote
from .files import lookup_keys, may_be_one


def paper_key(pmid: str, doi: str, title: str, abstract: str, year: str) -> PaperKey:
    """A paper without a title is known by the opening of its abstract."""
    return PaperKey(pmid=pmid, doi=doi, title=title.strip() or abstract[:200].strip(), year=year)


def _key_of(paper: Document) -> PaperKey:
    return paper_key(paper.pmid, paper.doi, paper.title, paper.abstract, paper.year)


def _find_sentence(sentence: str, text: str) -> Span | None:
    """Whatever the spacing and punctuation, which differ between exports."""
    found = re.search(r"\W+".join(re.findall(r"\w+", sentence)) + r"[.)\]%]*", text, re.IGNORECASE)
    return found.span() if found and re.search(r"\w", sentence) else None


def _owner(key: PaperKey, cells: Sequence[Correction], candidates: dict[int, Document]) -> int | None:
    """The one paper that the corrections are about. In doubt it is none, never a guess."""
    sentences = [quote.sentence for cell in cells for quote in cell.quotes if quote.sentence]
    by_pmid = [place for place, paper in candidates.items() if key.pmid and paper.pmid == key.pmid]
    by_doi = [place for place, paper in candidates.items() if key.doi and paper.doi == key.doi]
    for identified in (by_pmid, by_doi):
        if len(identified) == 1:
            return identified[0]
    # Two papers can share a title, so there the quotations must be found, or else the years must agree.
    alike = [place for place, paper in candidates.items() if not (key.year and paper.year) or key.year == paper.year]
    if sentences:
        alike = [
            place for place, paper in candidates.items() if any(_find_sentence(one, paper.text) for one in sentences)
        ]
    elif len(key.title) < DISTINCTIVE_TITLE:
        alike = [place for place in alike if _key_of(candidates[place]) == key]
    return alike[0] if len(alike) == 1 else None


def place_corrections(
    cells: Iterable[Correction], papers: Iterable[Document]
) -> tuple[dict[int, list[Correction]], list[Correction]]:
    """The corrections of the paper at each place, and those whose paper was not found."""
    by_paper: dict[PaperKey, list[Correction]] = defaultdict(list)
    for cell in cells:
        by_paper[cell.paper].append(cell)
    wanted: dict[str, list[PaperKey]] = defaultdict(list)
    for key in by_paper:
        for name in lookup_keys(key):
            wanted[name].append(key)
    candidates: dict[PaperKey, dict[int, Document]] = defaultdict(dict)
    for place, paper in enumerate(papers if by_paper else ()):
        own = _key_of(paper)
        for key in (key for name in lookup_keys(own) for key in wanted.get(name, ()) if may_be_one(key, own)):
            candidates[key][place] = paper
    placed: dict[int, list[Correction]] = defaultdict(list)
    unplaced = []
    for key, own_cells in by_paper.items():
        if (owner := _owner(key, own_cells, candidates[key])) is None:
            unplaced += own_cells
        else:
            placed[owner] += own_cells
    return dict(placed), unplaced


def answer_spans(cell: Correction, text: str) -> list[Span]:
    """Where each item of the answer stands: in its quotation if that still holds it, or else first in the paper."""
    sentences = list(filter(None, (_find_sentence(quote.sentence, text) for quote in cell.quotes)))
    items = [quote.text for quote in cell.quotes if quote.text] or [cell.answer]
    if len(items) == 1 and not find_whole(items[0], text):
        items = list(filter(None, map(str.strip, items[0].split(";"))))
    spans = []
    for item in items:
        everywhere = find_whole(item, text, loose=True)
        quoted = [span for span in everywhere if any(start <= span[0] < end for start, end in sentences)]
        # A bare number, or a "yes", could stand anywhere by chance.
        is_sure = len(everywhere) == 1 or len(item) > 4
        spans += (quoted or (everywhere if is_sure else []))[:1]
    return spans


def quoted_spans(cell: Correction, text: str) -> list[Span]:
    """As `answer_spans`. An accepted answer that is not in the paper's words, such as a yes, keeps its sentences."""
    kept: Sequence[Quote] = cell.quotes if cell.review == "accepted" else ()
    return answer_spans(cell, text) or list(filter(None, (_find_sentence(quote.sentence, text) for quote in kept)))
