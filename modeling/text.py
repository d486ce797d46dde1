"""The number of answers that a list question asks for."""

import re

_NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
# Only a number straight after the asking words counts: "type 2 diabetes" and "at least 3" fix nothing.
_COUNT = re.compile(
    r"(?:^|[.?!:,]\s+|\bplease\s+|\byou\s+)\s*"
    r"(?:list|name|give|provide|mention|identify|enumerate|state|cite|(?:which|what)(?:\s+(?:are|were))?)"
    r"(?:\s+(?:me|us))?(?:\s+all)?(?:\s+(?:of\s+)?the)?(?:\s+(?:top|first|main|major))?"
    rf"\s+([1-9]\d?|{'|'.join(_NUMBERS)})\s+"
    r"(?!or\b|to\b|(?:k?da|[kmµμn]?[gml]|kb|bp|nt|alpha|beta|prime|year|month|week|day|hour|dimensional)\b)[^\W\d]",
    re.IGNORECASE,
)


def asked_count(question: str) -> int | None:
    """3 for "List 3 apoE mimetics" or "What are the three subtypes?"; None where no count is stated."""
    if not (match := _COUNT.search(question)):
        return None
    number = match.group(1).lower()
    return int(number) if number.isdigit() else _NUMBERS.index(number) + 2
