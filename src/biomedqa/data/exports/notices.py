"""Retractions and expressions of concern: what a record says of itself, and what a notice says of another paper."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .identifiers import cited_ids

_RETRACTED_TYPE = re.compile(r"\b(?:retracted|withdrawn publication|tombstone)\b")
_RETRACTED_NOTE = re.compile(r"(?i)\b(?:retraction|retracted(?: and republished)?) in\b|^retracted\W*$", re.MULTILINE)
_CONCERN_NOTE = re.compile(r"(?i)\bexpression of concern in\b|\bwith (?:an )?expression of concern")
_RETRACTED_ABSTRACT = re.compile(r"(?i)\W*(?:this|the above) (?:article|paper|chapter) (?:has been|was) retracted\b")
RETRACTED_MARK = re.compile(
    r"^\W*(?:(?i:retracted(?: article| chapter)?|withdrawn)\s*(?:[:\])]|[-–—] )|RETRACTED\b(?=.*[a-z]))"
    r"|(?i:[(\[]retracted(?:[)\]]| article\b.*| in\b.*)|\[retraction in\b.*)"
)
# The words that a notice puts around the title of the paper that it is about.
NOTICE_MARKS = {
    "retraction": re.compile(
        r"(?i)^\W*(?:(?:notice|statement) of retraction\b(?: of| for)?|(?:editorial |partial )?retraction"
        r"(?: (?:note|notice|statement)\b(?: to| for| on| regarding)?|(?: of| to| for)?(?: the)?(?: article)?"
        r"(?=\s*(?:[:.\]\"“‘']|[-–—] |$))| for \w+ et al\b))|[(\[]retraction of\b.*|[:.] retraction\W*$"
    ),
    "concern": re.compile(
        r"(?i)^\W*(?:editorial |editor's |notice of |statement of )?expression of concern"
        r"(?: (?:to|for|on|regarding)\b|(?=\s*(?:[:.\]\"“‘'–—-]|$)))|\(expression of concern of\b.*"
        r"|[:.] expression of concern\W*$"
    ),
}
_NOTICE_TYPES = {
    "retraction": re.compile(r"\bretraction\b(?!.*as topic)"),
    "concern": re.compile("^expression of conc"),
}
_NOTICE_NOTES = {
    "retraction": re.compile(r"(?i)(?:\bretraction of\s*[:(]|\bthis retracts the article)(.*)"),
    "concern": re.compile(r"(?i)\bexpression of concern (?:for|of)\s*[:(](.*)"),
}
# PubMed's links between records, in the words that other databases copy into their notes.
LINK_NOTES = {
    "RIN": "Retraction in",
    "RRI": "Retraction in",
    "ROF": "Retraction of",
    "ECI": "Expression of concern in",
    "ECF": "Expression of concern for",
}


class Standing(NamedTuple):
    """The fields of a Document that say whether it can be trusted."""

    retracted: bool = False
    concern: bool = False
    notice: str = ""
    notice_of: tuple[str, ...] = ()


def read_standing(title: str, abstract: str, types: Sequence[str], notes: str) -> Standing:
    """`notes` has one note a line."""
    kinds = [kind.lower() for kind in types]
    opening = abstract[:200]
    everything = f"{title} {opening} {notes}".lower() + " ".join(kinds)
    if not any(word in everything for word in ("retract", "concern", "withdrawn", "tombstone")):
        return Standing()
    typed_retracted = any(map(_RETRACTED_TYPE.search, kinds))
    for notice, mark in NOTICE_MARKS.items():
        citations = _NOTICE_NOTES[notice].findall(f"{notes}\n{opening if opening.startswith('[') else ''}")
        if citations or any(map(_NOTICE_TYPES[notice].search, kinds)) or mark.search(title):
            # A line may go on to another note, about another paper.
            cited = " ".join(
                re.split(r"(?i)\b(?:comment|erratum|update) (?:in|on|for|of)\b", one)[0] for one in citations
            )
            return Standing(notice=notice, notice_of=tuple(dict.fromkeys(cited_ids(cited))))
    marked = RETRACTED_MARK.search(title) or _RETRACTED_NOTE.search(notes) or _RETRACTED_ABSTRACT.match(opening)
    return Standing(bool(typed_retracted or marked), bool(_CONCERN_NOTE.search(f"{title} {notes} {kinds}")))
