"""A yes/no question as the claim that it asks about, and as the opposite claim."""

import re

_AUXILIARY = re.compile(r"^(?:is|are|was|were|do|does|did|can|could|has|have|should)\s+(?=\w)", re.IGNORECASE)
_OPPOSITE_PAIRS = """increase/decrease increase/reduce raise/lower higher/lower elevate/lower improve/worsen
improve/impair promote/inhibit activate/inhibit stimulate/inhibit enhance/suppress induce/suppress prolong/shorten
upregulate/downregulate up-regulate/down-regulate accelerate/delay cause/prevent"""
_OPPOSITES: dict[str, str] = {}
for _up, _down in (pair.split("/") for pair in _OPPOSITE_PAIRS.split()):
    _OPPOSITES.setdefault(_up, _down)
    _OPPOSITES.setdefault(_down, _up)
_PARTICIPLES = {word + ("d" if word.endswith("e") else "ed"): word for word in _OPPOSITES}
# A participle counts only where it is what is claimed: "Is X increased in Y?", but not "in reduced ejection fraction".
_DIRECTION = re.compile(
    rf"(?<![\w-])(?<!\bthe )(?<!\ba )(?<!\ball )(?P<verb>{'|'.join(_OPPOSITES)})(?P<ending>s?)(?![\w-])"
    r"(?! (?:of|limb|back|extremit|respiratory|urinary|airway|o?esophag|gastro|leg|abdom|lobe|motor))"
    rf"|(?<![\w-])(?:{'|'.join(_PARTICIPLES)})(?= (?:in|by|after|during)\b)"
    r"|(?:(?<=associated with )|(?<=associated with an )|(?<=associated with a ))(?:increased|decreased|reduced)\b"
)


def is_closed(question: str) -> bool:
    """Whether a question opens as a yes/no question does."""
    return bool(_AUXILIARY.match(question))


def as_statement(question: str) -> str:
    """Close enough to a hypothesis for an entailment model, which has seen few questions."""
    return _AUXILIARY.sub("", question).rstrip("?. ") + "."


def opposite(question: str) -> str | None:
    """The question with its first word of direction reversed, or None if it has none or is no yes/no question."""
    if question.endswith("?") and not is_closed(question) or re.search(r"\b(?:not|no|or)\b", question):
        return None
    if not (found := _DIRECTION.search(question)):
        return None
    before, after = question[: found.start()], question[found.end() :]
    if not found["verb"]:
        word = _OPPOSITES[_PARTICIPLES[found[0]]]
        return before + word + ("d" if word.endswith("e") else "ed") + after
    word = _OPPOSITES[found["verb"]]
    is_adjective = not re.match(r"(?i)do|did|can|could", before) or re.search(r"\b(?:with|have|to|in) $", before)
    if found[0] == "lower" and is_adjective:
        word = "higher"
    return before + word + (found["ending"] and ("es" if word.endswith("s") else "s")) + after
