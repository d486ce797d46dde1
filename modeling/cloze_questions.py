"""Cloze questions, read from BioMRC rows or from plain text."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .cloze_mentions import MentionFinder, other_names, units
from .fields import Item, check_size, check_text, text_field
from .text import Span

MAX_CANDIDATES = 1_000
MAX_NAME_CHARACTERS = 1_000
# BioMRC sometimes glues a full stop to the front of its blank.
BLANK = re.compile(r"\.?X{4,}|\[MASK\]|<mask>|@placeholder|_{3,}")
IDENTIFIER = re.compile(r"@entity\d+")
_ENTITY = re.compile(r"\s*(@entity\d+)(?:\s*::\s*\((.*?)\)\s*::\s*(\[.*\]))?\s*", re.DOTALL)
_SIMPLE_NAMES = re.compile(r"\['[^'\\]*'(?:, '[^'\\]*')*\]")


@dataclass(frozen=True)
class Candidate:
    label: str  # what is given back as the answer
    names: tuple[str, ...]
    type: str
    spans: list[Span]  # mentions in the context
    question_spans: list[Span]


@dataclass(frozen=True)
class ClozeQuestion:
    context: str
    question: str
    blank: Span
    # In order of first mention, so that nothing depends on the order in which they were given.
    candidates: list[Candidate]
    absent: list[str]  # labels of candidates with no mention in the context
    has_identifiers: bool
    # Other questions' blanks in the same sentence, when training answers several in one pass.
    hidden: tuple[Span, ...] = ()

    @property
    def places(self) -> dict[Span, str | None]:
        """The question's spans that stand for a candidate, in order, each with its label. The blank has None."""
        named = {span: one.label for one in self.candidates for span in one.question_spans}
        return dict(sorted({**named, self.blank: None}.items()))

    def label_of(self, answer: str) -> str:
        """The candidate that an answer names, allowing for spacing and then for letter case."""
        labels = [candidate.label for candidate in self.candidates] + self.absent
        for same in (str, units, lambda text: units(text.casefold())):
            for label in labels:
                if same(label) == same(answer):
                    return label
        raise ValueError(f"'answer' ({answer[:60]!r}) is not among the candidates.")

    def index_of(self, answer: str) -> int | None:
        """Where an answer stands among the candidates, or None if the context never mentions it."""
        label = self.label_of(answer)
        return next((index for index, candidate in enumerate(self.candidates) if candidate.label == label), None)


def is_biomrc_row(item: Item) -> bool:
    return item.get("entities_list") is not None


def gold_answer(item: Item) -> str:
    """For a BioMRC row, the identifier alone: the answer's own names would give it away."""
    answer = text_field(item, "answer")
    found = IDENTIFIER.match(answer.strip()) if is_biomrc_row(item) else None
    return found.group() if found else answer


def listed_labels(item: Item) -> list[str]:
    """The candidates, in the order in which the item gives them."""
    if is_biomrc_row(item):
        return [_entity(entry)[0] for entry in _entries(item, "entities_list")]
    return [_choice(entry)[0] for entry in _entries(item, "candidates")]


def read_cloze(item: Item, synonyms: bool = False) -> ClozeQuestion:
    """With `synonyms`, plurals and abbreviations that plain text defines are mentions too."""
    row = is_biomrc_row(item)
    fields = ("abstract", "title", "entities_list") if row else ("context", "question", "candidates")
    context, question = text_field(item, fields[0]), text_field(item, fields[1]).strip()
    blanks = [match.span() for match in BLANK.finditer(question)]
    if len(blanks) != 1:
        raise ValueError(
            f"{fields[1]!r} must hold exactly one blank, and has {len(blanks)}. "
            "Write it as XXXX, [MASK], <mask>, @placeholder or ____."
        )
    entries = _entries(item, fields[2])
    described = [_entity(entry) if row else _choice(entry) for entry in entries]
    check_size(fields[2], sum(len(name) for _, names, _ in described for name in names))
    names: dict[str, tuple[str, ...]] = {}
    types: dict[str, str] = {}
    repeats: dict[tuple[str, ...], str] = {}
    for label, given, kind in sorted(described):
        label = repeats.setdefault(units(label), label)
        names[label] = tuple(dict.fromkeys((*names.get(label, ()), *given)))
        types[label] = kind or types.get(label, "")

    start, end = blanks[0]
    texts = context, question[:start] + "\0" * (end - start) + question[end:]
    spans, question_spans = map(_identifier_spans, texts) if row else _name_spans(texts, names, synonyms)
    candidates = [
        Candidate(label, names[label], types[label], spans[label], question_spans[label])
        for label in names
        if spans[label]
    ]
    if not candidates:
        raise ValueError(f"None of {fields[2]!r} occurs in {fields[0]!r}.")
    absent = [label for label in names if not spans[label]]
    return ClozeQuestion(context, question, blanks[0], sorted(candidates, key=lambda one: one.spans[0]), absent, row)


def _entries(item: Item, field: str) -> Sequence[object]:
    entries = item.get(field)
    if hasattr(entries, "tolist"):  # pandas gives lists as arrays
        entries = entries.tolist()
    if isinstance(entries, str) or not isinstance(entries, Sequence) or not entries:
        raise ValueError(f"{field!r} must be a list with at least one entry, not {repr(entries)[:60]}.")
    if len(entries) > MAX_CANDIDATES:
        raise ValueError(f"{field!r} has {len(entries):,} entries; the limit is {MAX_CANDIDATES:,}.")
    return entries


def _entity(entry: object) -> tuple[str, tuple[str, ...], str]:
    """`@entity7 :: ('MESH:D1', 'Disease') :: ['name', ...]` in Setting A; `@entity7` alone in Setting B."""
    entry = check_text("entities_list", entry)
    match = _ENTITY.fullmatch(entry)
    if not match:
        raise ValueError(f"'entities_list' holds {entry[:60]!r}, which is no BioMRC entity.")
    label, concept, listed = match.groups()
    if listed is None:
        return label, (), ""
    try:
        names = listed[2:-2].split("', '") if _SIMPLE_NAMES.fullmatch(listed) else ast.literal_eval(listed)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        names = None
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"'entities_list' has names for {label} that are not a list of quoted strings.")
    return (
        label,
        tuple(_name("entities_list", name) for name in names if name.strip()),
        concept.rpartition(",")[2].strip(" '\""),
    )


def _choice(entry: object) -> tuple[str, tuple[str, ...], str]:
    """A string, or `{"text": ..., "synonyms": [...], "type": ...}`."""
    if not isinstance(entry, Mapping):
        entry = {"text": entry}
    synonyms = entry.get("synonyms") or []
    if isinstance(synonyms, str) or not isinstance(synonyms, Sequence):
        raise ValueError("'candidates' has synonyms that are not a list.")
    names = tuple(_name("candidates", name) for name in (entry.get("text"), *synonyms))
    return names[0], names, str(entry.get("type") or "")


def _name(field: str, name: object) -> str:
    name = check_text(field, name)
    if len(name) > MAX_NAME_CHARACTERS:
        raise ValueError(f"{field!r} has a name of {len(name):,} characters; the limit is {MAX_NAME_CHARACTERS:,}.")
    return name


def _identifier_spans(text: str) -> dict[str, list[Span]]:
    spans = defaultdict(list)
    for match in IDENTIFIER.finditer(text):
        spans[match.group()].append(match.span())
    return spans


def _name_spans(
    texts: tuple[str, str], names: Mapping[str, Sequence[str]], synonyms: bool
) -> list[dict[str, list[Span]]]:
    finders = [MentionFinder(text) for text in texts]
    found = [finder.claim(names) for finder in finders]
    if synonyms:
        # Claimed second, so that a guessed name never takes a mention from a given one.
        further = other_names(" ".join(texts), {label: names[label] for label in names if found[0][label]})
        for finder, spans in zip(finders, found, strict=True):
            for label, more in finder.claim(further).items():
                spans[label] = sorted(spans[label] + more)
    return found
