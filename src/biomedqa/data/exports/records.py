"""From a record's raw fields to a Document. Every format ends here, so all are cleaned alike."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ..documents import Document, FullText, Mention
from .identifiers import bare_doi
from .markup import plain_text, strip_markup
from .notices import read_standing

_PLACEHOLDER = re.compile(
    r"(?i)\W*(?:abstract\W*)?(?:n\.?/?a|nan|none|null|nil|unknown|missing|(?:is )?(?:not |un)"
    r"(?:available|applicable|provided|required|found)|(?:no|without|this \w+ (?:has no|does not have an)) "
    r"(?:abstract|summary)(?: (?:is |was )?(?:available|provided|found|present))?(?: for this \w+)?)?\W*"
    r"|(?:©|copyright (?:©|\(c\)|\d{4})).*"
)
# What EBSCO and PsycInfo append to an abstract is no part of the paper.
_DATABASE_NOTICE = re.compile(
    r"\[ABSTRACT FROM [A-Z]+\]|Copyright of .{1,200} is the property of |\(Psyc(?:Info|INFO) Database Record"
)
_YEAR = re.compile(r"(?<!\d)((?:1[5-9]|20)\d\d)(?:[01]\d[0-3]\d)?(?!\d)")


@dataclass(frozen=True)
class Deletion:
    """PubMed's word that a record no longer exists."""

    pmid: str


def is_placeholder(text: str) -> bool:
    """Whether a field only says that it is empty, as `NA` and `[No abstract available]` do."""
    return len(text) < 120 and bool(_PLACEHOLDER.fullmatch(text))


@lru_cache(maxsize=1 << 16)
def _name(text: str) -> str:
    return sys.intern(plain_text(text))


def _names(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_name, texts))))


def mesh_heading(entry: str) -> str:
    """`*Gout/drug therapy` gives `Gout`."""
    return entry.partition("/")[0].strip("* ")


def _strip_annotated(title: str, abstract: str, mentions: Sequence[Mention]) -> tuple[str, str, list[Mention]]:
    """Remove markup, and move the mentions with their text. White space stays, as offsets may index the file."""
    start = len(title) + 1
    edges = [edge for mention in mentions for edge in (mention.start, mention.end)]
    new_title, in_title = strip_markup(title, [(edge, edge) for edge in edges])
    new_abstract, in_abstract = strip_markup(abstract, [(edge - start, edge - start) for edge in edges])
    if (new_title, new_abstract) == (title, abstract):
        return title, abstract, list(mentions)
    new_abstract = new_abstract.rstrip()
    text = f"{new_title} {new_abstract}"

    def moved(index: int, side: int) -> int:
        return in_title[index][side] if edges[index] < start else in_abstract[index][side] + len(new_title) + 1

    kept = []
    for number, mention in enumerate(mentions):
        begin = moved(2 * number, 0)
        found = text[begin : moved(2 * number + 1, 1)]
        if name := found.strip():
            begin += found.index(name)
            kept.append(replace(mention, start=begin, end=begin + len(name), text=name))
    return new_title, new_abstract, kept


def make_document(
    identifier: str,
    title: str,
    abstract: str,
    *,
    mentions: Sequence[Mention] | None = None,
    date: str = "",
    journal: str = "",
    volume: str = "",
    pages: str = "",
    doi: str = "",
    authors: Iterable[str] = (),
    types: Iterable[str] = (),
    mesh: Iterable[str] = (),
    substances: Iterable[str] = (),
    keywords: Iterable[str] = (),
    notes: Iterable[str] = (),
    revision: tuple[int, str] | None = None,
    full_text: FullText | None = None,
) -> Document:
    """`mentions` is None for a format without offsets. `keywords` and `notes` are only searched for retractions."""
    if mentions is None:
        title, abstract = plain_text(title), plain_text(abstract)
        if ("ABSTRACT FROM" in abstract or "Copyright of" in abstract or "(Psyc" in abstract) and (
            notice := _DATABASE_NOTICE.search(abstract)
        ):
            abstract = abstract[: notice.start()].rstrip()
    else:
        title, abstract, mentions = _strip_annotated(title, abstract, mentions)
    if is_placeholder(abstract):
        abstract, mentions = "", [mention for mention in mentions or () if mention.end <= len(title)]
    kinds = _names(types)
    # Embase records a retraction as a subject heading.
    headings = [word for word in keywords if word.strip("* ").lower() in ("retracted article", "retracted publication")]
    standing = read_standing(title, abstract, [*kinds, *headings], "\n".join(notes))
    year = _YEAR.search(date)
    return Document(
        identifier,
        title,
        abstract,
        tuple(mentions or ()),
        retracted=standing.retracted,
        year=year[1] if year else "",
        journal=_name(journal),
        doi=bare_doi(doi),
        authors=tuple(filter(None, map(plain_text, authors))),
        publication_types=kinds,
        mesh=_names(mesh),
        substances=_names(substances),
        concern=standing.concern,
        notice=standing.notice,
        notice_of=standing.notice_of,
        volume=volume.strip(),
        pages=pages.strip(),
        revision=revision,
        full_text=full_text,
    )
