"""PubTator text: `PMID|t|title`, `PMID|a|abstract`, then one tab-separated line a mention or relation."""

import re
from collections.abc import Iterator

from ..documents import Document, Mention, Tally, anchor, make_mention
from ..files import PathLike, open_text
from .records import make_document

_TEXT_LINE = re.compile(r"[\s\ufeff]*([^|\t]+?)\|([ta])\|(.*)")


def _document(identifier: str, parts: dict[str, str], mentions: list[Mention], tally: Tally) -> Document:
    title, abstract = parts.get("t", ""), parts.get("a", "").rstrip()
    return make_document(identifier, title, abstract, mentions=anchor(mentions, f"{title} {abstract}", tally))


def read_pubtator(path: PathLike, tally: Tally) -> Iterator[Document]:
    identifier = ""
    parts: dict[str, str] = {}
    mentions: list[Mention] = []
    with open_text(path) as file:
        for line in file:
            if found := _TEXT_LINE.match(line):
                # Blank lines between records are optional, so a new id or a repeated part starts the next one.
                if parts and (found[1] != identifier or found[2] in parts):
                    yield _document(identifier, parts, mentions, tally)
                    parts, mentions = {}, []
                identifier, parts[found[2]] = found[1], found[3]
            elif line.strip():
                fields = [field.strip(" \n") for field in line.split("\t")]
                if fields[0] != identifier or len(fields) < 3:
                    tally["unreadable lines"] += 1
                elif len(fields) >= 5 and fields[1].isdecimal() and fields[2].isdecimal():
                    concept = fields[5] if len(fields) > 5 else ""
                    mentions.append(make_mention(int(fields[1]), int(fields[2]), fields[3], fields[4], concept))
                elif not fields[1][:1].isalpha():  # a relation line has its kind here
                    tally["unreadable lines"] += 1
    if parts:
        yield _document(identifier, parts, mentions, tally)
