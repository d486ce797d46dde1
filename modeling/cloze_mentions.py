"""Finding candidates' whole mentions in plain text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from .abbreviations import definitions
from .text import DASHES, Span, cuts_number

Units = tuple[str, ...]

# Matching whole words and single marks keeps IL-1 out of IL-10, and ignores how the text is spaced.
_UNIT = re.compile(r"[\w\u0300-\u036f]+|[^\w\s\u00ad\u200b\ufeff]")
_SAME_MARK = str.maketrans(dict.fromkeys(DASHES, "-") | dict.fromkeys("\u2018\u2019\u2032", "'"))


@lru_cache(maxsize=1 << 16)
def _plain(unit: str) -> str:
    return unicodedata.normalize("NFKC", unit).translate(_SAME_MARK)


def units(text: str) -> Units:
    return tuple(map(_plain, _UNIT.findall(text)))


def _folded(parts: Iterable[str]) -> Units:
    return tuple(map(str.casefold, parts))


def _same_but_for_capitals(found: Units, name: Units) -> bool:
    """Whether only first letters differ, as at the start of a sentence. In "As" and "as" even that counts."""
    return sum(map(len, name)) > 2 and all(a[1:] == b[1:] for a, b in zip(found, name, strict=True))


class _Trie:
    def __init__(self) -> None:
        self.children: dict[str, _Trie] = defaultdict(_Trie)
        self.names: list[tuple[str, Units]] = []  # the labels and spellings that end here


class MentionFinder:
    def __init__(self, text: str) -> None:
        self.text = text
        matches = list(_UNIT.finditer(text))
        self.spans = [match.span() for match in matches]
        self.units = tuple(_plain(match.group()) for match in matches)
        self.folded = _folded(self.units)
        self.taken = bytearray(len(matches))

    def claim(self, names: Mapping[str, Sequence[str]]) -> dict[str, list[Span]]:
        """Each label's mentions, by any of its names, in text that no earlier call has claimed.

        The longer of two overlapping matches wins, then the one in the exact letter case. Another case counts too,
        except beside exact matches where it looks like another word: "no" for NO.
        """
        found = []
        for (label, name), starts in self._occurrences(names).items():
            texts = [self.units[start : start + len(name)] for start in starts]
            has_exact = name in texts
            for start, text in zip(starts, texts, strict=True):
                if not has_exact or text == name or _same_but_for_capitals(text, name):
                    found.append((-len(name), text != name, start, label))
        mentions: dict[str, list[Span]] = {label: [] for label in names}
        for negative_length, _, start, label in sorted(found):
            end = start - negative_length
            span = self.spans[start][0], self.spans[end - 1][1]
            if not any(self.taken[start:end]) and not cuts_number(self.text, *span):
                self.taken[start:end] = b"\1" * (end - start)
                mentions[label].append(span)
        return {label: sorted(spans) for label, spans in mentions.items()}

    def _occurrences(self, names: Mapping[str, Sequence[str]]) -> dict[tuple[str, Units], list[int]]:
        trie = _Trie()
        for label, spellings in names.items():
            for name in filter(None, set(map(units, spellings))):
                node = trie
                for unit in _folded(name):
                    node = node.children[unit]
                node.names.append((label, name))
        occurrences = defaultdict(list)
        words = (*self.folded, "")
        for start in [at for at, word in enumerate(words) if word in trie.children]:
            node, at = trie, start
            while words[at] in node.children:
                node, at = node.children[words[at]], at + 1
                for key in node.names:
                    occurrences[key].append(start)
        return occurrences


def other_names(text: str, names: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Further names for each label: its singular or plural, and abbreviations or long forms that the text defines."""
    partners = defaultdict(list)
    for long_form, short_form in set(definitions(text)):
        partners[_folded(units(long_form))].append(short_form)
        partners[_folded(units(short_form))].append(long_form)
    result = {}
    for label, given in names.items():
        defined = [partner for name in given for partner in partners.get(_folded(units(name)), ())]
        result[label] = defined + [
            name.removesuffix("s") if name.endswith("s") else name + "s" for name in (*given, *defined) if len(name) > 2
        ]
    return result
