"""The built-in check of generated text: repeats, brackets and unfinished sentences."""

import re
from collections.abc import Iterable

from .answer_boundaries import unmatched_brackets
from .fields import ExactAnswer, mentions_of, verdict_of
from .sentences import sentence_spans
from .text import spelling_key

Edit = tuple[int, int, str]  # start, end and what to put there

# Only lower-case words can stutter alone: "CAG CAG" and "10, 10" may be meant.
_REPEAT = re.compile(
    r"(?<![\w-])([A-Za-z][a-z]+|[^\W\d_][\w-]*(?:,? [\w-]+){1,8})((?:,?(?: and)? \1(?![\w*+−–-]|[.,:]\d|\([-+]))+)"
)
_LIST_MARK = re.compile(r"(?:^|\s)(?:\d{1,2}|[a-h]|[ivx]{1,4})$")
_FULL_STOP = re.compile(r"[.!?][\"'”’)\]]*$")
_DANGLING = re.compile(r"(?:[,;:(\[]|[a-z ]-|\b(?:the|an?|and|or|but|of|in|to|with|by|for|as|that|which|is|are))$")


def exact_spans(text: str, exact_answer: ExactAnswer) -> list[tuple[int, int]]:
    """The parts of the text that no correction may touch: where it first states each part of the exact answer."""
    return [min(spans) for names in exact_answer if (spans := mentions_of(names, text))]


def touches(edit: Edit, spans: Iterable[tuple[int, int]]) -> bool:
    return any(edit[0] < end and start < edit[1] for start, end in spans)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Of edits that overlap, only the last is made."""
    limit = len(text)
    for start, end, replacement in sorted(edits, reverse=True):
        if end <= limit:
            text, limit = text[:start] + replacement + text[end:], start
    return text


def keeps_exact_answer(before: str, after: str, exact_answer: ExactAnswer) -> bool:
    return all(mentions_of(names, after) for names in exact_answer if mentions_of(names, before))


def contradicts(text: str, exact_answer: ExactAnswer) -> bool:
    """Whether the text opens with a yes where the exact answer is no, or the reverse."""
    opening, verdict = re.match(r"(yes|no)\s*[,.:;]", text, re.IGNORECASE), verdict_of(exact_answer)
    return bool(opening and verdict and opening[1].lower() != verdict)


def check_syntax(text: str, exact_answer: ExactAnswer = (), cut_off: bool = False) -> str | None:
    """The corrected text, or None if it is past mending. `cut_off` says that the writer ran out of room."""
    text = " ".join(text.split())
    protected = exact_spans(text, exact_answer)
    repeats = [(*match.span(2), "") for match in _REPEAT.finditer(text)]
    mended = apply_edits(text, [edit for edit in repeats if not touches(edit, protected)])

    distinct: dict[str, str] = {}
    for start, end in sentence_spans(mended):
        distinct.setdefault(spelling_key(mended[start:end].rstrip(".!?").replace(", ", " ")), mended[start:end])
    sentences = [sentence for key, sentence in distinct.items() if any(map(str.isalnum, key))]
    if sentences and _unfinished(sentences[-1], cut_off):
        sentences.pop()
    mended = " ".join(sentences)
    if not mended or _has_stray_bracket(mended, exact_answer) or not keeps_exact_answer(text, mended, exact_answer):
        return None
    return mended if _FULL_STOP.search(mended) else f"{mended}."


def _unfinished(sentence: str, cut_off: bool) -> bool:
    if _FULL_STOP.search(sentence):
        # "What it binds to." and "group a." are whole.
        return bool(re.search(r"(?:[,;:]|\b(?:the|an|and|or))\.$", sentence))
    return cut_off or bool(_DANGLING.search(sentence)) or sentence.count("(") > sentence.count(")")


def _has_stray_bracket(text: str, exact_answer: ExactAnswer) -> bool:
    protected = exact_spans(text, exact_answer)
    return any(
        not touches((at, at + 1, ""), protected) and not (text[at] == ")" and _LIST_MARK.search(text[:at]))
        for at in unmatched_brackets(text, 0, len(text))
    )
