"""Grouping the records of one paper, in near-linear time, and making one Document of each group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..documents import Document
from .comparison import DISTINCTIVE_TITLE, TWO_PAPERS, Profile, bare_title, compare, plain_words

# A record is compared with at most this many groups under each of its keys, and this many records of each group.
_GROUPS_PER_KEY = 8
_RECORDS_PER_GROUP = 4


class Member(NamedTuple):
    """A record's place in the input, and what it shares with the rest of its group ("" for the group's first)."""

    place: int
    reason: str


def _keys(profile: Profile) -> list[int]:
    """Records that share a key are compared. The narrow keys find a paper among thousands with its title or DOI."""
    title, doi = profile.title, profile.document.doi
    opening = "".join(profile.abstract_words(400))[:120]
    keys = [
        (title, opening, hash(profile.document.abstract), doi),
        (title, opening),
        (title, doi),
        (title, profile.first_author[0], profile.year),
        (title, profile.volume, profile.page),
        (title,),
        (doi,),
        (title[:25],),
        (title[-25:],),
        (opening[:60],),
        (profile.year, profile.volume, profile.page),
    ]
    return [hash((kind, key)) for kind, key in enumerate(keys) if all(key) or kind == 0]


def _reason_to_join(profile: Profile, group: Sequence[Profile]) -> str:
    """A record joins a group if it matches one of its records, and is surely another paper than none of them."""
    reason = ""
    for other in group:
        verdict = compare(profile, other)
        if verdict is TWO_PAPERS:
            return ""
        reason = reason or verdict or ""
    return reason


def _is_strong(reason: str) -> bool:
    return any(field in reason for field in ("DOI", "abstract", "page"))


def _gaps(record: Document) -> int:
    return 2 * (not record.abstract) + (not record.doi) + (not record.pages) + (not record.authors)


def is_bare_pdf(record: Document) -> bool:
    """Whether all that is known of a paper was read from its PDF."""
    return bool(record.full_text and record.full_text.file and not record.authors and not record.pmid)


def group_records(records: Sequence[Document]) -> list[list[Member]]:
    """The records of each paper, with the papers in the order first seen."""
    by_pmid: dict[str, list[Member]] = {}
    others: list[int] = []
    pdfs: list[int] = []
    for place, record in enumerate(records):
        if record.pmid:
            group = by_pmid.setdefault(record.pmid, [])
            group.append(Member(place, "PMID" if group else ""))
        else:
            (pdfs if is_bare_pdf(record) else others).append(place)
    groups = list(by_pmid.values())
    if others:
        _join_by_citation(records, others, groups)
    if pdfs:
        _join_pdfs(records, pdfs, groups)
    return sorted(groups, key=min)


def _join_pdfs(records: Sequence[Document], places: Sequence[int], groups: list[list[Member]]) -> None:
    """A PDF gives too little to compare, so it joins the one paper that has its DOI, or else its title."""
    holders: dict[str, dict[int, Document]] = defaultdict(dict)

    def keys(record: Document) -> list[tuple[str, str]]:
        title = bare_title(record.title).replace(" ", "")
        return [("DOI", record.doi), ("title", title if len(title) >= DISTINCTIVE_TITLE else "")]

    def add(number: int, record: Document) -> None:
        for _, key in keys(record):
            if key and not record.notice:
                holders[key].setdefault(number, record)

    def matches(pdf: Document, reason: str, other: Document) -> bool:
        if reason == "title":
            return not (pdf.doi and other.doi and pdf.doi != other.doi)
        # A first page may cite another paper's DOI, and a meeting's abstracts share one.
        title, opening = set(bare_title(other.title).split()), set(plain_words(pdf.text[:8000]))
        return other.title.startswith("[") or len(title & opening) >= 0.8 * len(title)

    for number, group in enumerate(groups):
        for member in group:
            add(number, records[member.place])
    for place in places:
        pdf, number, reason = records[place], len(groups), ""
        for field, key in keys(pdf) if not pdf.notice else ():
            if len(found := [at for at, other in holders[key].items() if matches(pdf, field, other)]) == 1:
                number, reason = found[0], field
                break
        if not reason:
            groups.append([])
        groups[number].append(Member(place, reason))
        add(number, pdf)


def _join_by_citation(records: Sequence[Document], others: Sequence[int], groups: list[list[Member]]) -> None:
    profiles: list[list[Profile]] = [[] for _ in groups]
    index: dict[int, tuple[int, ...]] = {}

    def add(number: int, profile: Profile, keys: list[int]) -> None:
        if len(profiles[number]) < _RECORDS_PER_GROUP:
            profiles[number].append(profile)
        for key in keys:
            if number not in (known := index.get(key, ())):
                index[key] = (number, *known)[:_GROUPS_PER_KEY]

    for number, group in enumerate(groups):
        # One record stands for a PMID, with all that its copies know.
        profile = Profile(combine([records[member.place] for member in group]))
        add(number, profile, _keys(profile))
    # Full records go first, so that a bare one cannot tie two different papers together.
    for place in sorted(others, key=lambda at: _gaps(records[at])):
        profile = Profile(records[place])
        keys = _keys(profile)
        candidates = dict.fromkeys(number for key in keys for number in index.get(key, ()))
        matches = ((number, _reason_to_join(profile, profiles[number])) for number in candidates)
        found = sorted((match for match in matches if match[1]), key=lambda match: not _is_strong(match[1]))
        number, reason = found[0] if found else (len(groups), "")
        if not reason:
            groups.append([])
            profiles.append([])
        groups[number].append(Member(place, reason))
        add(number, profile, keys)


def combine(records: Sequence[Document]) -> Document:
    """The fullest text of the newest version, and whatever any record knows about the paper."""
    if len(records) == 1:
        return records[0]
    newest = max((record.revision for record in records if record.revision and record.abstract), default=None)
    current = [record for record in records if not newest or record.revision in (None, newest)]
    # A database's title and abstract are surer than those read from a PDF.
    current = [one for one in current if one.abstract and not is_bare_pdf(one)] or current
    # Formats differ by section labels and copyright lines. At about the same length, PubMed's or annotated text wins.
    text = max(current, key=lambda one: len(one.abstract) * (1.3 if one.mentions else 1.2 if one.revision else 1))
    if not text.title and not text.mentions:
        text = replace(text, title=next((record.title for record in records if record.title), ""))
    known = sorted([*current, *records], key=is_bare_pdf)
    if is_bare_pdf(text) and known[0].title:
        text = replace(text, title=known[0].title)
    notice = next((record.notice for record in records if record.notice), "")
    return replace(
        text,
        id=next((record.pmid for record in records if record.pmid), min(records, key=is_bare_pdf).id),
        year=next((record.year for record in known if record.year), ""),
        journal=next((record.journal for record in known if record.journal), ""),
        doi=next((record.doi for record in known if record.doi), ""),
        volume=next((record.volume for record in known if record.volume), ""),
        pages=next((record.pages for record in known if record.pages), ""),
        authors=max((record.authors for record in known), key=len),
        publication_types=tuple(dict.fromkeys(kind for record in records for kind in record.publication_types)),
        mesh=tuple(dict.fromkeys(name for record in records for name in record.mesh)),
        substances=tuple(dict.fromkeys(name for record in records for name in record.substances)),
        retracted=not notice and any(record.retracted for record in records),
        concern=any(record.concern for record in records),
        notice=notice,
        # XML marks its sections and tables, which in a PDF have to be inferred.
        full_text=min(
            (one.full_text for one in reversed(records) if one.full_text), key=lambda one: bool(one.file), default=None
        ),
        notice_of=tuple(dict.fromkeys(name for record in records for name in record.notice_of)),
    )


def apply_notices(papers: Sequence[Document]) -> list[Document]:
    """Mark the papers that a loaded notice is about: by PMID or DOI, or else by a title that only one paper has."""
    marked = list(papers)
    notices = [paper for paper in papers if paper.notice]
    if not notices:
        return marked
    by_id: dict[str, list[int]] = defaultdict(list)
    by_title: dict[str, list[int]] = defaultdict(list)
    for place, paper in enumerate(papers):
        if not paper.notice:
            by_id[paper.pmid].append(place)
            by_id[paper.doi].append(place)
    # Titles take a while to work out, and are not needed where PMIDs settle everything.
    has_pmids = all(paper.pmid for paper in papers) and all(any(map(str.isdigit, one.notice_of)) for one in notices)
    for place, paper in enumerate(() if has_pmids else papers):
        if not paper.notice:
            by_title[bare_title(paper.title)].append(place)
    for notice in notices:
        # A DOI that several papers share names none of them.
        targets = [by_id[name][0] for name in notice.notice_of if len(by_id[name]) == 1]
        title = bare_title(notice.title.partition(" [")[0])  # Elsevier adds the paper's citation in brackets
        if not targets and len(title) >= 20 and len(by_title[title]) == 1:
            targets = [place for place in by_title[title] if not _names_another(notice, papers[place])]
        for place in targets:
            paper = marked[place]
            retracts = notice.notice == "retraction"
            marked[place] = replace(paper, retracted=True) if retracts else replace(paper, concern=True)
    return marked


def _names_another(notice: Document, paper: Document) -> bool:
    """Whether the notice's identifiers or year show that it is about another paper of this title."""
    has_pmid = any(name.isdigit() for name in notice.notice_of)
    has_doi = any(not name.isdigit() for name in notice.notice_of)
    return bool(has_pmid and paper.pmid or has_doi and paper.doi or notice.year and notice.year < paper.year)
