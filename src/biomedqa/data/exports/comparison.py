"""Whether two records are one paper. Losing a paper is worse than keeping it twice, so doubt keeps both."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq, Levenshtein

from ..documents import Document
from .notices import NOTICE_MARKS, RETRACTED_MARK

Verdict = str | None
TWO_PAPERS, UNSURE = None, ""

# Shares of the shorter abstract's word pairs that the longer one has too.
_SAME_ABSTRACT = 0.8
_OTHER_ABSTRACT = 0.4
DISTINCTIVE_TITLE = 25  # letters; "Editorial" and "Letter to the editor" name many papers

_GREEK = {code: f" {unicodedata.name(chr(code)).split()[-1].lower()} " for code in range(ord("α"), ord("ω") + 1)}
_LETTERS = _GREEK | str.maketrans({"ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "đ": "d", "ı": "i"})
_FILLERS = {"a", "an", "the", "and", "of", "in", "on", "for", "to", "s", "r", "tm", "sup", "sub", "inf"}
_NUMBERING = re.compile(r"\d+|[a-z]|[ivx]+|one|two|three|four|first|second|third|part|update|updated|protocol")
# What databases add after a title: its language or translation, a count of references, later errata.
_TITLE_NOTES = re.compile(
    r"(?i)(?<=.)\[(?:erratum (?:appears )?in|published (?:erratum|correction)|article in|in \w+\]|\d+ refs).*"
    r"|(?<=[.\]?])\s*(?:\[[A-Za-z ,]{4,30}\]\W*)+$|\s\[[A-Za-z]{4,12}\]\W*$|\(publication with expression.*"
    r"|; \[.*\]\W*$"
)
_NOT_A_PERSON = re.compile(r"(?i)anonymous|\b(?:group|consortium|investigators|committee|collaborat|society|study)")
_RESPONSES = {
    "erratum": re.compile(
        r"(?i)\b(?:errat(?:um|a)|corrigend(?:um|a)|addendum)\b|\(vol\.? \d+, pg"
        r"|^\W*(?:(?:author|publisher) correction|correction(?: to\b|\s*[:.\]]|$))|[:.] correction\W*$"
    ),
    "reply": re.compile(
        r"(?i)\b(?:reply|replies|rejoinder|(?:authors?\W{0,2}s?|in) response(?! to))\b|^\W*response to"
    ),
    "comment": re.compile(r"(?i)^\W*(?:re:|(?:editorial )?comment(?:ary|s)?\b|letter\b)|[:.] comment(?:ary)?\W*$"),
}


def plain_words(text: str) -> list[str]:
    """Lower-case words and numbers, whatever the accents, punctuation, Greek letters and British spellings."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", re.sub("[®™]", "", text)).casefold().translate(_LETTERS)
        text = re.sub("[\u0300-\u036f]", "", decomposed)
    text = text.lower().replace("ae", "e").replace("oe", "e").replace("our", "or").replace("iz", "is")
    return re.findall(r"[^\W\d_]+|\d+", text.replace("&", " and "))


def bare_title(title: str) -> str:
    """A title as it is compared: without the marks of a retraction or a notice, and a database's notes."""
    for mark in (RETRACTED_MARK, *NOTICE_MARKS.values(), _TITLE_NOTES):
        title = mark.sub("", title)
    # A sign is no punctuation: CD34+ cells are not CD34- cells.
    return " ".join(plain_words(re.sub(r"(?<=\w)\(?\+\)?", " plus ", title)))


class Profile:
    """What is compared of one record. The costly parts are worked out only when a comparison needs them."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.title_words = bare_title(document.title).split()
        self.title = "".join(self.title_words)
        self.year = int(document.year) if document.year.isdecimal() else 0
        self.volume = _first_number(document.volume)
        page = _first_number(document.pages)
        self.page = "" if page == "1" else page  # online journals number every paper from 1

    @cached_property
    def response(self) -> str:
        """Whether this is a notice, an erratum, a reply or a comment, which repeat the title of another paper."""
        title = _TITLE_NOTES.sub("", self.document.title)
        return self.document.notice or next((kind for kind, mark in _RESPONSES.items() if mark.search(title)), "")

    @cached_property
    def typed_as_erratum(self) -> bool:
        return any(re.search("(?i)erratum|correction", kind) for kind in self.document.publication_types)

    @cached_property
    def first_author(self) -> tuple[str, list[str]]:
        """The first person's surname, and all words of the name but the initials."""
        name = next((name for name in self.document.authors if not _NOT_A_PERSON.search(name)), "")
        name = re.sub(r"(?<=[\s,.-])(?:[A-Z]{1,3}|Jr)\b(?!,)", " ", name)
        surname, words = (
            [word.replace("ue", "u") for word in plain_words(part) if len(word) > 1]
            for part in (name.partition(",")[0], name)
        )
        return (surname or words or [""])[-1], words

    @cached_property
    def journal(self) -> list[str]:
        name = re.split(r"\s[:=]\s|: |\(", self.document.journal)[0]
        return [word for word in plain_words(name) if word not in _FILLERS]

    def abstract_words(self, characters: int = 6000) -> list[str]:
        """Without section labels and the copyright line, which differ between databases."""
        text = re.split(r"©|\bCopyright\b|\([Cc]\) (?:19|20)\d\d", self.document.abstract[:characters])[0]
        return plain_words(re.sub(r"(?:^|(?<=[.)] ))[A-Z][A-Za-z ,/&()]{2,40}: ", "", text))


def _first_number(text: str) -> str:
    found = re.match(r"[A-Za-z]{0,2}0*(\d+)(?!\d*[-/][A-Za-z]{3})", text)  # Excel turns pages 3-9 into 3-Sep
    return found[1] if found else ""


def _agree(first: object, second: object) -> bool | None:
    """None if either record does not say."""
    return first == second if first and second else None


def _same_authors(a: Profile, b: Profile) -> bool | None:
    """Whether the first authors are one person, whichever name comes first and however it was transliterated."""
    (ours, our_words), (theirs, their_words) = a.first_author, b.first_author
    if not ours or not theirs:
        return None
    return ours in their_words or theirs in our_words or fuzz.ratio(ours, theirs) >= 80


def _same_journal(a: Profile, b: Profile) -> bool | None:
    """Whether one name may abbreviate the other, as `J Clin Oncol` and `JCO` do."""
    if not a.journal or not b.journal:
        return None
    short, long = sorted((a.journal, b.journal), key=lambda words: len("".join(words)))
    if len(short) == len(long) or len(short) > 1:
        rest = iter(long)
        return all(any(full[0] == word[0] and _abbreviates(word, full) for full in rest) for word in short)
    return short[0] == "".join(word[0] for word in long) or "".join(short) == "".join(long)


def _abbreviates(short: str, full: str) -> bool:
    return LCSseq.similarity(short, full) == min(len(short), len(full))


def _title_relation(a: Profile, b: Profile) -> str:
    """`same`, `close` (a slip or cut), `longer` (by a subtitle), `numbered` (a series), `other` or `missing`."""
    if not a.title or not b.title:
        return "missing"
    if a.title == b.title:
        return "same"
    short, long = sorted((a, b), key=lambda profile: len(profile.title))
    if long.title.startswith(short.title) and len(short.title) >= DISTINCTIVE_TITLE:
        rest = long.title_words[len(short.title_words) :]
        cut_in_number = _NUMBERING.fullmatch(short.title_words[-1]) and len(rest) < 2
        if short.document.title.endswith(("...", "…")) or short.title_words[-1] not in long.title_words:
            return "numbered" if cut_in_number else "close"
        return "numbered" if cut_in_number or "part" in rest[:3] or _only_numbering(rest) else "longer"
    if fuzz.ratio(a.title, b.title) < 75:
        return "other"
    relation = "close"
    for ours, theirs in _differences(a.title_words, b.title_words):
        if "".join(ours) == "".join(theirs) or {*ours, *theirs} <= _FILLERS:
            continue
        if _only_numbering(ours) and _only_numbering(theirs) or _only_numbering(ours + theirs):
            return "numbered"
        if not _is_slip("".join(ours), "".join(theirs)):
            relation = "other"
    return relation


def _differences(ours: list[str], theirs: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each stretch in which two titles differ, as the words of each."""
    our_end = their_end = 0
    for our_start, their_start, size in LCSseq.editops(ours, theirs).as_matching_blocks():
        yield ours[our_end:our_start], theirs[their_end:their_start]
        our_end, their_end = our_start + size, their_start + size


def _is_slip(one: str, other: str) -> bool:
    """One letter in a long word. In a short one it is mostly another name, as in HBV and HCV, or RNA and mRNA."""
    if Levenshtein.distance(one, other) > 1 or re.sub(r"\D", "", one) != re.sub(r"\D", "", other):
        return False
    return min(len(one), len(other)) >= 5 or len(one) != len(other) and one[:1] == other[:1]


def _only_numbering(words: list[str]) -> bool:
    return bool(words) and all(map(_NUMBERING.fullmatch, words))


def _abstract_overlap(a: Profile, b: Profile) -> float | None:
    """The share of the shorter abstract that the other has too, or None if either is missing.

    It is 0 if each speaks of something in its own title that the other never mentions, such as another drug.
    """
    if not a.document.abstract or not b.document.abstract:
        return None
    ours, theirs = a.abstract_words(), b.abstract_words()
    if ours == theirs:
        return 1.0
    only_ours = set(a.title_words).intersection(ours).difference(b.title_words, theirs)
    only_theirs = set(b.title_words).intersection(theirs).difference(a.title_words, ours)
    if only_ours and only_theirs:
        return 0.0
    pairs, other_pairs = set(pairwise(ours)), set(pairwise(theirs))
    return len(pairs & other_pairs) / max(1, min(len(pairs), len(other_pairs)))


class Evidence(NamedTuple):
    """Which fields of two records agree. None means that one of them lacks the field."""

    title: str
    distinctive_title: bool
    translated: bool
    doi: bool | None
    authors: bool | None
    year: bool | None
    journal: bool | None
    page: bool | None
    place: bool  # volume and page
    has_page: bool  # at least one of them


def _with_same_abstract(same: Evidence, a: Profile, b: Profile) -> Verdict:
    if same.doi is False:
        # A preprint, a new edition and a meeting abstract are papers of their own. A few papers have two DOIs.
        return "title, abstract and page" if same.title == "same" and same.year and same.place else TWO_PAPERS
    if same.title == "other":
        # Only a translated or garbled title: a book's chapters may share its DOI, abstract and authors.
        alike = fuzz.token_set_ratio(" ".join(a.title_words), " ".join(b.title_words)) >= 90
        sure = same.translated or same.place or alike and same.doi
        return "abstract and authors" if sure and same.page is not False else TWO_PAPERS
    if same.title == "missing":
        return "abstract" if same.doi or a.title == b.title or len(a.document.abstract) > 200 else UNSURE
    if not same.doi and same.page is False and (same.journal is False or same.title != "same"):
        return TWO_PAPERS
    return "title and abstract" if same.doi or same.distinctive_title or same.authors is not False else TWO_PAPERS


def _by_citation(same: Evidence, overlap: float | None) -> Verdict:
    """For records whose abstracts are missing, or not the same."""
    if same.doi is False or same.authors is False or same.page is False and not (same.doi and same.distinctive_title):
        return TWO_PAPERS
    if same.title == "other":
        return "DOI, authors and page" if same.translated and same.doi and same.place else TWO_PAPERS
    if overlap is not None and overlap < _OTHER_ABSTRACT:
        # One database may have another language's abstract, or its own summary.
        sure = same.title == "same" and same.distinctive_title and same.authors and (same.doi or same.place)
        return "title, authors and DOI or page" if sure else TWO_PAPERS
    if same.title == "missing":
        return "DOI and authors" if same.doi and same.authors else UNSURE
    if same.doi:
        return "title and DOI"
    if same.place and (same.distinctive_title or same.authors):
        return "title, volume and page"
    if same.journal is False or same.title == "longer":
        return UNSURE
    if not same.distinctive_title:
        # A column keeps its title, author and journal from issue to issue, so two records without pages may be two.
        sure = same.title == "same" and same.authors and same.journal and same.year and same.has_page
        return "title, authors and journal" if sure else UNSURE
    if same.title == "close" or same.year is False or overlap is not None:
        return "title, authors and journal" if same.authors and same.journal else UNSURE
    return "title and year" if same.year else "title and authors" if same.authors else UNSURE


def compare(a: Profile, b: Profile) -> Verdict:
    """What shows that two records are one paper, or else TWO_PAPERS or UNSURE."""
    ours, theirs = a.document, b.document
    same_doi, same_volume, same_page = _agree(ours.doi, theirs.doi), _agree(a.volume, b.volume), _agree(a.page, b.page)
    same_place = bool(same_volume and same_page)
    years_apart = abs(a.year - b.year) if a.year and b.year else 0
    if not same_doi and (same_volume is False or years_apart > 1 and not same_place):
        return TWO_PAPERS
    title, same_authors = _title_relation(a, b), _same_authors(a, b)
    if title == "numbered" or title == "other" and not same_authors or title != "missing" and a.response != b.response:
        return TWO_PAPERS
    if not same_doi and not same_place and not a.response and a.typed_as_erratum != b.typed_as_erratum:
        return TWO_PAPERS
    same_year = _agree(a.year, b.year)
    evidence = Evidence(
        title=title,
        distinctive_title=min(len(a.title), len(b.title)) >= DISTINCTIVE_TITLE,
        translated=ours.title.startswith("[") or theirs.title.startswith("["),  # as PubMed marks it
        doi=same_doi,
        authors=same_authors,
        year=same_year,
        journal=True if same_volume and same_year else _same_journal(a, b),
        page=same_page,
        place=same_place,
        has_page=bool(a.page or b.page),
    )
    overlap = _abstract_overlap(a, b)
    if overlap is not None and overlap >= _SAME_ABSTRACT:
        return _with_same_abstract(evidence, a, b)
    return _by_citation(evidence, overlap)
