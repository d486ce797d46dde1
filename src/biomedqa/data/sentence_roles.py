"""Training labels for what a sentence does in its abstract, from its heading or from wording that leaves no doubt."""

import re
from functools import lru_cache

from ..modeling.paper_context import headings
from ..modeling.sentences import Sentence, split_passages
from .documents import Document

Roles = tuple[str, ...]  # those that the sentence may have; none if nothing is known

FINDING = ("result", "conclusion")
_AIM = re.compile(
    r"\b(?:aims?|aimed|purpose|objectives?|goal) (?:of|was|is|to|were)\b|\b(?:sought|designed|set out) to\b"
    r"|\b[Ww]e hypothesi[sz]e|^To (?:[^,]+$)"
    r"|\b(?:[Ww]e|study|trial) (?:\w+ )?(?:investigate|examine|evaluate|assess|explore|teste?|compare)[ds]? "
)
_PLAN = re.compile(r"\bwill be (?:randomi|assess|measur|recruit|enrol|compar|assign|includ|follow|evaluat|conduct)")
_FOUND = re.compile(
    r"\b[Ww]e (?:\w+ )?(?:show|found|find|demonstrate|observe|identif|discover|report that)|\b(?:revealed|showed) "
    r"|\b[Pp] ?[<=] ?0?\.\d"
)
_CONCLUDED = re.compile(
    r"^(?:In (?:conclusion|summary)|Taken together|Together,|Collectively|Overall,|We conclude)"
    r"|\b(?:[Tt]hese|[Oo]ur|[Tt]he present|This) (?:\w+ )?(?:results|data|findings|study|observations) "
    r"(?:\w+ )?(?:suggest|indicate|show|demonstrate|reveal|support|provide)"
)
_EARLIER = re.compile(r"(?i)\b(?:previous|earlier|prior|recent)(?:ly)?\b|\bha(?:s|ve) been (?:\w+ )?(?:shown|reported)")
_TOPIC_TITLE = re.compile(
    r"(?i)\?$|^(?:the )?(?:effects?|efficacy|impact|comparison|role|evaluation|safety) (?:of|and)"
)


@lru_cache(maxsize=1 << 16)
def labelled_sentences(paper: Document) -> list[tuple[Sentence, Roles]]:
    """The sentences of `paper.text`, the title first and without headings, each with its possible roles."""
    text, body = paper.text, len(paper.title) + 1
    sections = headings(text, body)
    labelled: list[tuple[Sentence, Roles]] = []
    if paper.title:
        labelled.append((Sentence(0, 0, body - 1, paper.title), ("aim",) if _TOPIC_TITLE.search(paper.title) else ()))
    # Snippets that were joined have no title, and a piece of a full paper has blank lines.
    is_plain = bool(paper.title) and not sections and "\n\n" not in text
    starts = [(body, ""), *((heading.end, heading.role) for heading in sections)]
    ends = [*(heading.start for heading in sections), len(text)]
    for (start, role), end in zip(starts, ends, strict=True):
        for one in split_passages([text[start:end]]):
            sentence = Sentence(0, start + one.start, start + one.end, one.text, one.number, one.siblings)
            labelled.append((sentence, _roles(sentence, role, is_plain=is_plain and one.siblings > 4)))
    return labelled


def _roles(sentence: Sentence, section: str, is_plain: bool) -> Roles:
    """`is_plain` marks a whole abstract without headings, where the first and last sentences have usual roles."""
    text = sentence.text
    found, concluded, ours = _FOUND.search(text), _CONCLUDED.search(text), re.search(r"(?i)\b(?:we|our|here)\b", text)
    if _PLAN.search(text):
        return ("method",)
    if section in (*FINDING, "method"):
        return (section,)
    if _AIM.search(text) and not found and not concluded:
        return ("aim",) if section else ("aim", "method")
    if section:
        return () if found and ours else ("background", "aim") if ours or section == "aim" else ("background",)
    if _EARLIER.search(text) and not concluded and not re.search(r"(?i)\bhere\b|\bnow\b|this study", text):
        return ("background",) if sentence.number < 4 else ()
    if concluded or found:
        return ("conclusion",) if concluded else FINDING
    if is_plain and sentence.number < 2 and not ours and not re.search(r"\bw(?:as|ere)\b", text):
        return ("background",)
    is_last = is_plain and sentence.number == sentence.siblings - 1
    return ("conclusion",) if is_last and not re.search(r"(?i)review|discuss|©|copyright", text) else ()
