"""Words and names in biomedical text: the one stop list, stemmer, whole-word finder and spelling key."""

import re
from functools import lru_cache

Span = tuple[int, int]  # half-open character offsets

DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
STOP_WORDS = frozenset(
    """a about after all also an and any are as at be been being between both but by can could did do does during each
    for from had has have how if in including into is it its may might more most no not of on or other our s should so
    some such than that the their them there these they this those through to upon via was we were what when where
    whether which while who whom whose why will with within would you""".split()  # noqa: SIM905
)

_ENDING = re.compile(
    r"(?<=\w{4})(?:(?:at|iz|is)?(?:ion|ing|ed|e|ory?|ive)|ization|ment|ically|ical|ic|ally|al|ly|it[iy]|er|i|y)$"
)
_BRITISH = {
    r"[ao]e(?=\w\w|a$)": "e",
    r"(?<=\w{3})our": "or",
    r"(?<=\w\w[tb])re(?=s?$)": "er",
    r"(?<=\w{3}[iy])s(?=e[ds]?$|ing$|ation)": "z",
    "sulph": "sulf",
    "leuco": "leuko",
}
_TO_AMERICAN = [(re.compile(pattern), letters) for pattern, letters in _BRITISH.items()]
_PLAIN_SIGNS = str.maketrans(dict.fromkeys(DASHES + "⁻", "-") | {"⁺": "+"})
# A hyphen inside a word is only spelling. Between digits ("1-2") or at a word's edge ("-5", "CD4-") it has a meaning.
_SPELLING_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=\w)|(?<=\w)-(?=[^\W\d])|(?<=[^\W\d]) - (?=[^\W\d])")
_SPELLING_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_PLURAL = re.compile(r"(?:(?<=[a-z]{2}[a-hj-rtv-z])|(?<=[A-Z]{2}))s$")
# A dash before a number is its sign, unless it joins the number to a word or to the start of a range.
# Some publishers put a space after it, as in "r = - 0.41".
NUMBER_SIGN = (
    r"(?:(?<![\w)\]%])[-+\u2010-\u2013\u2212]|(?:(?<=[=(\[])|(?<=[=,;:]\s)|(?<=\b(?:of|by|to|at|is|CI)\s)"
    r"|(?<=\b(?:was|and)\s)|(?<=\b(?:were|from)\s))[-\u2013\u2212]\s)"
)
_BEFORE_PART_OF_NUMBER = re.compile(rf"(?:{NUMBER_SIGN}|\d[.·])$")
_AFTER_PART_OF_NUMBER = re.compile(r"[.·]\d")
_NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
# Only a number straight after the asking words counts, so "type 2 diabetes" and "5 alpha reductase" give none.
_COUNT = re.compile(
    r"(?:^|[.?!:,]\s+|\bplease\s+|\byou\s+)\s*"
    r"(?:list|name|give|provide|mention|identify|enumerate|state|cite|(?:which|what)(?:\s+(?:are|were))?)"
    r"(?:\s+(?:me|us))?(?:\s+all)?(?:\s+(?:of\s+)?the)?(?:\s+(?:top|first|main|major))?"
    rf"(?P<bound>\s+(?:at least|up to))?\s+(?P<number>[1-9]\d?|{'|'.join(_NUMBERS)})\s+"
    r"(?!or\b|to\b|(?:k?da|[kmµμn]?[gml]|kb|bp|nt|alpha|beta|prime|year|month|week|day|hour|dimensional)\b)(?=[^\W\d])",
    re.IGNORECASE,
)


def words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case."""
    return re.findall(r"\w+", text.lower())


def american(word: str) -> str:
    """The word in lower case and in one spelling. Some words come out as no one spells them, which does no harm."""
    word = word.lower()
    for pattern, letters in _TO_AMERICAN:
        word = pattern.sub(letters, word)
    return word


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """A light stem. Unlike Porter's, it joins inhibit, inhibitor and inhibition, and it leaves symbols alone."""
    if word.isupper() and len(word) < 7:
        return word.lower()
    if re.fullmatch(r"\w*[A-Z]s", word):  # SNPs
        return word[:-1].lower()
    word = re.sub(r"(?<=\w{3})(?:(?<=i)e|(?<=ss)e|(?<![siu]))s$", "", american(word))
    return _ENDING.sub("", word)


def stems(text: str) -> list[str]:
    return list(map(stem, words(text)))


def spelling_key(text: str) -> str:
    """A text without letter case, hyphens, spacing and a plural ending. Its signs stay, each in one form."""
    plain = " ".join(_PLURAL.sub("", text).translate(_PLAIN_SIGNS).split())
    return _SPELLING_SPACE.sub("", _SPELLING_HYPHEN.sub("", plain)).casefold()


def find_whole(name: str, text: str, loose: bool = False) -> list[Span]:
    """Where a name stands as whole words, in any letter case. With `loose`, a hyphen, a space and no gap are alike."""
    if not any(map(str.isalnum, name)):
        return []
    spans = (match.span() for match in _whole_pattern(name, loose).finditer(text))
    return [span for span in spans if not cuts_number(text, *span)]


def cuts_number(text: str, start: int, end: int) -> bool:
    """Whether a span that opens with a number leaves out its sign or decimals: the "5 mg" of "2.5 mg" or "-5 mg"."""
    return text[start].isdigit() and bool(
        _BEFORE_PART_OF_NUMBER.search(text, max(0, start - 2), start)
        or text[end - 1].isdigit()
        and _AFTER_PART_OF_NUMBER.match(text, end)
    )


@lru_cache(maxsize=4096)
def _whole_pattern(name: str, loose: bool) -> re.Pattern[str]:
    gap = rf"[\s\{DASHES}]" if loose else r"\s"
    first, *rest = parts = re.split(rf"(?<=[^\s\{DASHES}]){gap}+(?=\S)" if loose else r"\s+", name.strip())
    body = re.escape(first)
    for before, part in zip(parts, rest, strict=False):
        # Numbers keep their gap even when matched loosely, as "1-2" is not "12".
        optional = loose and not (before[-1].isdigit() and part[0].isdigit())
        body += gap + ("*" if optional else "+") + re.escape(part)
    return re.compile(rf"(?<![^\W_]){body}(?![^\W_])", re.IGNORECASE)


def asked_count(question: str) -> int | None:
    """3 for "List 3 apoE mimetics" or "What are the three subtypes?"; None where no exact count is stated."""
    if not (match := _COUNT.search(question)) or match["bound"]:
        return None
    number = match["number"].lower()
    return int(number) if number.isdigit() else _NUMBERS.index(number) + 2


def without_count(question: str) -> str:
    """The question without its "List 3" or "Name at least two", which no paper has to say."""
    return _COUNT.sub(" ", question)
