"""Other names for what a question names: from the shipped vocabulary of drugs and genes, and from a user's files."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..data.files import PathLike, open_text
from ..data.tables import split_names
from .terms import PLAIN_SPELLING

VOCABULARY = Path(__file__).with_name("vocabulary")
MOST_WORDS = 6  # in a name
_WORD = re.compile(r"[^\W_]+")
_NOT_IN_KEY = re.compile(r"[^\w;\n]+")


@dataclass(frozen=True)
class Name:
    """A stretch of a question, with its other names. `kind` is "drug", "gene", or "own" for a user's."""

    start: int
    end: int
    kind: str
    others: tuple[str, ...]


def name_key(text: str) -> str:
    """Without case, spaces or hyphens. It keeps semicolons and line ends, so a whole vocabulary takes one call."""
    return _NOT_IN_KEY.sub(
        "", (text if text.isascii() else unicodedata.normalize("NFKD", text).translate(PLAIN_SPELLING)).lower()
    )


def _by_key(text: str) -> dict[str, str]:
    """Each line, which holds one thing's names between semicolons, by the key of each name."""
    pairs = zip(text.split("\n"), name_key(text).split("\n"), strict=True)
    return {key: line for line, keys in pairs for key in keys.split(";")}


@cache
def _shipped(kind: str) -> dict[str, str]:
    with open_text(VOCABULARY / f"{kind}s.txt.gz") as file:
        return _by_key(file.read())


def _groups(path: PathLike) -> Iterator[list[str]]:
    with open_text(path) as file:
        for line in file:
            names = [] if line.lstrip().startswith("#") else split_names(re.sub(r"\t|\s=\s", ";", line))
            if len(names) > 1:
                yield names


class Names:
    def __init__(self, files: Sequence[PathLike] = ()) -> None:
        self.own: dict[str, list[str]] = {}
        for path in files:
            if not (groups := list(_groups(path))):
                raise ValueError(f"{path}: holds no names. Write a line for each thing, such as: bortezomib; Velcade")
            for names in groups:
                for name in names:
                    self.own.setdefault(name_key(name), []).extend(names)

    def find(self, question: str) -> list[Name]:
        """The longest known names, from left to right."""
        words, found, first = list(_WORD.finditer(question)), [], 0
        while first < len(words):
            start, ends = words[first].start(), [word.end() for word in words[first : first + MOST_WORDS]]
            # The "IL-6" of "IL-6-2" or the "CD4" of "CD4.1" would be another thing.
            whole = (end for end in reversed(ends) if not re.match(r"[-.]\d", question[end : end + 2]))
            name = next(filter(None, (self._name(question, start, end) for end in whole)), None)
            found += [name] if name else []
            first += ends.index(name.end) + 1 if name else 1
        return found

    def _name(self, question: str, start: int, end: int) -> Name | None:
        text = question[start:end]
        key = name_key(text)
        kind, names = "own", list(self.own.get(key, ()))
        for shipped in ("drug", "gene"):
            known = _shipped(shipped)[key].split(";") if key in _shipped(shipped) else []
            written = [name for name in known if name_key(name) == key]
            if written and _is_written_as(text, written[0]):
                kind, names = shipped, names + known
                break
        others = tuple(dict.fromkeys(name for name in names if name_key(name) != key))
        return Name(start, end, kind, others) if names else None


def _is_written_as(text: str, name: str) -> bool:
    """PrEP is no PREP, and "proteins" is no protein S. Only a number or a Greek letter may be set apart or not."""
    if name.isalpha() and name.isupper():
        return text[1:].replace("-", "") == name[1:]
    gaps = [len(re.findall(r"[^\W\d][ -]+[A-Za-z]", one)) for one in (text, name)]
    return gaps[0] == gaps[1] or "-" in text or not text.isascii()
