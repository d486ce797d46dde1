"""The record that every document reader gives, and the repair of its entity mentions."""

import re
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import itemgetter

Tally = Counter[str]

_UNLINKED = {"", "-", "-1", "none", "null"}
_REVIEW_TYPE = re.compile(r"(?i)(?<!book )(?<!peer )\breview\b|meta-?analysis|guideline")
_REVIEW_TITLE = re.compile(
    r"(?i)\bmeta-?\s?analys[ie]s\b|\b(?:systematic|scoping|narrative|umbrella|literature) reviews?\b|: an? review\b"
)
_PROTOCOL_TITLE = re.compile(
    r"(?i)\b(?:study|trial|review) protocol\b|(?:^|[:.?–—-] )(?:an? |the )?protocol (?:for|of) an?\b"
    r"|\brationale(?:,| and) (?:study )?design\b|\bdesign and rationale\b"
)
_SAME_TYPE = {
    "ChemicalEntity": "Chemical",
    "CompositeMention": "Disease",
    "DiseaseClass": "Disease",
    "DiseaseOrPhenotypicFeature": "Disease",
    "Modifier": "Disease",
    "SpecificDisease": "Disease",
    "GeneOrGeneProduct": "Gene",
    "OrganismTaxon": "Species",
    "SequenceVariant": "Variant",
}
# What a bare number is, by the mention's type.
_NUMBER_SPACE = {"Gene": "NCBIGene", "FamilyName": "NCBIGene", "Species": "NCBITaxon", "Disease": "OMIM"}
_SAME_SPACE = {
    "mesh": "MESH",
    "omim": "OMIM",
    "gene": "NCBIGene",
    "ncbigene": "NCBIGene",
    "tax": "NCBITaxon",
    "ncbitaxon": "NCBITaxon",
}


@dataclass(frozen=True, slots=True)
class Mention:
    """An annotated entity. `start` and `end` index `Document.text`; `identifier` is "" when it is unlinked."""

    start: int
    end: int
    text: str
    type: str
    identifier: str = ""


@dataclass(frozen=True, slots=True)
class FullText:
    """A paper's body, with a paragraph, caption or table row on each line. The offsets here index `text`."""

    text: str
    sections: tuple[tuple[int, str], ...] = ()  # where each starts, and its name, as in "Results > Safety"
    pages: tuple[tuple[int, int], ...] = ()  # where each of a PDF's starts, and its number from 1
    file: str = ""  # the PDF
    abstract_page: int = 0


@dataclass(frozen=True, slots=True)
class Document:
    """One paper. `id` is its PMID when it is all digits; readers give other papers an id that is not."""

    id: str
    title: str
    abstract: str
    mentions: tuple[Mention, ...] = ()
    retracted: bool = False
    year: str = ""
    journal: str = ""
    doi: str = ""
    authors: tuple[str, ...] = ()
    publication_types: tuple[str, ...] = ()
    mesh: tuple[str, ...] = ()  # headings, without their qualifiers
    substances: tuple[str, ...] = ()
    concern: bool = False  # an expression of concern was published about this paper
    notice: str = ""  # "retraction" or "concern" if this record is such a notice, and so no evidence for its title
    notice_of: tuple[str, ...] = ()  # the PMIDs and DOIs of the papers that a notice is about
    volume: str = ""
    pages: str = ""
    revision: tuple[int, str] | None = field(default=None, compare=False)  # PubMed's version and date of revision
    full_text: FullText | None = None

    @property
    def is_protocol(self) -> bool:
        """Whether this is the plan of a study, by its publication types or its title."""
        return any("protocol" in kind.lower() for kind in self.publication_types) or bool(
            _PROTOCOL_TITLE.search(self.title)
        )

    @property
    def is_review(self) -> bool:
        """Whether this reports other papers' findings, by its publication types or its title."""
        return any(map(_REVIEW_TYPE.search, self.publication_types)) or bool(_REVIEW_TITLE.search(self.title))

    @property
    def text(self) -> str:
        """The title, one space and the abstract; and for a whole paper, a line break and its body."""
        head = f"{self.title} {self.abstract}"
        return f"{head}\n{self.full_text.text}" if self.full_text else head

    @property
    def body_start(self) -> int:
        return len(self.title) + len(self.abstract) + 2

    @property
    def extent(self) -> str:
        """How much of the paper there is to read: "full text", "abstract" or "title"."""
        return "full text" if self.full_text else "abstract" if self.abstract else "title"

    def locate(self, offset: int) -> tuple[str, int | None]:
        """The section of a place in `text`, and its page if the paper is a PDF."""
        whole, inside = self.full_text, offset - self.body_start
        if not whole or inside < 0:
            return "Title" if offset < len(self.title) else "Abstract", whole and whole.abstract_page or None
        section, page = (
            bisect_right(starts, inside, key=itemgetter(0)) - 1 for starts in (whole.sections, whole.pages)
        )
        return whole.sections[section][1] if section >= 0 else "", whole.pages[page][1] if page >= 0 else None

    @property
    def pmid(self) -> str:
        return self.id if self.id.isascii() and self.id.isdigit() else ""


def _harmonise_one(identifier: str, kind: str) -> str:
    if identifier.isdigit():
        return f"{_NUMBER_SPACE.get(kind, kind)}:{identifier}"
    if re.fullmatch(r"[CD]\d{6,9}", identifier):
        return f"MESH:{identifier}"
    if found := re.fullmatch(r"([A-Za-z]+)[:_](\w+)", identifier):
        space, local = found.groups()
        return f"CVCL_{local}" if space == "CVCL" else f"{_SAME_SPACE.get(space.lower(), space)}:{local}"
    return identifier


@lru_cache(maxsize=1 << 16)
def harmonise(identifier: str, kind: str) -> str:
    """One spelling for a concept: `D003693` is `MESH:D003693`, and gene 9606 is not taxon 9606.

    A mention of several concepts gets their identifiers sorted and joined by commas.
    """
    identifier = identifier.strip()
    if re.search(r"(?:^|:)[a-z]?\|[A-Za-z]+\||^tmVar:|VariantGroup:", identifier):
        # A variant's description holds bars, and what follows its semicolon differs from paper to paper.
        return identifier.removeprefix("tmVar:").split(";")[0]
    parts = (part.strip(" *") for part in re.split(r"[,;|+]", re.sub(r"\(Tax:\d+\)", "", identifier)))
    linked = (part for part in parts if part.lower().removeprefix("mesh:") not in _UNLINKED)
    return ",".join(sorted({_harmonise_one(part, kind) for part in linked}))


def make_mention(start: int, end: int, text: str, kind: str, identifier: str) -> Mention:
    kind = sys.intern(_SAME_TYPE.get(kind, kind))  # a large export has millions of these
    return Mention(start, end, sys.intern(text), kind, harmonise(identifier, kind))


def anchor(mentions: Iterable[Mention], text: str, tally: Tally) -> tuple[Mention, ...]:
    """The mentions in text order, each with `text[start:end] == mention.text`.

    One with wrong offsets moves to the nearest whole-word occurrence of its text, or is dropped if there is none.
    """
    kept = set()
    for mention in mentions:
        if 0 <= mention.start < mention.end <= len(text) and text[mention.start : mention.end] == mention.text:
            kept.add(mention)
            continue
        words = r"\s+".join(map(re.escape, mention.text.split()))
        found = re.finditer(rf"(?<!\w){words}(?!\w)", text) if words else ()
        nearest = min((m.span() for m in found), key=lambda span: abs(span[0] - mention.start), default=None)
        if nearest is None:
            tally["mentions dropped (not in the text)"] += 1
        else:
            tally["mentions with repaired offsets"] += 1
            kept.add(replace(mention, start=nearest[0], end=nearest[1], text=text[nearest[0] : nearest[1]]))
    return tuple(sorted(kept, key=lambda m: (m.start, m.end, m.type, m.identifier)))
