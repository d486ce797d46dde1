"""Questions, typed on the command line or read from a file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..data.bioasq import QUESTION_TYPES
from ..data.files import PathLike, open_text, suffix
from ..data.json_stream import stream_values
from ..data.tables import column_key, find_header, read_rows, split_names
from ..modeling.cloze_questions import BLANK, MAX_CANDIDATES
from ..modeling.fields import check_text

TYPES = (*QUESTION_TYPES, "papers", "cloze")
MAX_QUESTION_CHARACTERS = 400
_TEXT_COLUMNS = ("question", "questions", "body")
_RULE = re.compile(r"[-=*_~]{3,}|```\w*")  # a line between questions, or Markdown's fence around them


@dataclass(frozen=True)
class Question:
    text: str
    type: str  # "" until `Literature.check` has inferred it
    type_inferred: bool
    candidates: tuple[str, ...] = ()

    @property
    def gets_short_answers(self) -> bool:
        """The words alone can't tell whether "What is MRSA?" wants a phrase or a paragraph, so it gets both."""
        return self.type == "summary" and self.type_inferred

    @property
    def as_query(self) -> str:
        """The text for search, with a question word in place of a cloze blank."""
        return " ".join(BLANK.sub(" what ", self.text).split()) if self.type == "cloze" else self.text


def make_question(text: object, kind: object = None, candidates: Sequence[str] | None = None) -> Question:
    """A checked question. Without `kind` or a blank, its type is left to the evidence model."""
    text = " ".join(check_text("question", text).split())
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise ValueError(f"The question has {len(text):,} characters; the limit is {MAX_QUESTION_CHARACTERS}.")
    chosen = column_key(str(kind)) if kind else "cloze" if BLANK.search(text) else ""
    if kind and chosen not in TYPES:
        raise ValueError(f"The type must be one of {', '.join(TYPES)}, not {kind!r}.")
    if chosen == "cloze" and len(BLANK.findall(text)) != 1:
        raise ValueError(f"A cloze question needs exactly one blank, written XXXX or ____: {text!r}")
    if not isinstance(candidates, list | tuple | None) or len(candidates or ()) > MAX_CANDIDATES:
        raise ValueError(f"The candidates must be a list of at most {MAX_CANDIDATES:,} names.")
    if candidates and chosen != "cloze":
        raise ValueError(f"Candidates go with a cloze question, which has a blank written XXXX: {text!r}")
    return Question(text, chosen, not kind, tuple(check_text("candidates", name).strip() for name in candidates or ()))


def _rows(path: PathLike) -> Iterator[object]:
    if suffix(path) in (".json", ".jsonl"):
        for value in stream_values(path):
            inner = value.get("questions", value) if isinstance(value, dict) else value
            yield from inner if isinstance(inner, list) else [inner]
    elif suffix(path) in (".csv", ".tsv"):
        header = find_header(path, _TEXT_COLUMNS)
        if header is None:
            raise ValueError(f"{path}: needs a column named question; type and candidates are optional")
        yield from read_rows(path, *header)
    else:
        with open_text(path) as file:
            lines = (re.sub(r"^(?:Q?\d+[.):]|[-*•])\s+", "", line.strip()) for line in file)
            yield from (line for line in lines if line and not line.startswith("#"))


def read_questions(path: PathLike, kind: str | None = None, candidates: Sequence[str] | None = None) -> list[Question]:
    """One question a line, or CSV or JSON rows with `question` and perhaps `type` and `candidates`.

    `kind` serves the rows that give no type, and `candidates` the cloze questions that give none.
    """
    questions = []
    for number, item in enumerate(_rows(path), 1):
        fields: dict[str, Any] = item if isinstance(item, dict) else {"body": item}
        row = {column_key(name): value for name, value in fields.items()}
        text, own = next((row[name] for name in _TEXT_COLUMNS if name in row), None), row.get("candidates")
        if isinstance(text, str) and _RULE.fullmatch(text):
            continue
        own = split_names(own) if isinstance(own, str) else own
        try:
            question = make_question(text, row.get("type") or kind, own)
            if question.type == "cloze" and not own:
                question = make_question(text, row.get("type") or kind, candidates)
        except ValueError as error:
            raise ValueError(f"{path}, question {number}: {error}") from error
        questions.append(question)
    if not questions:
        raise ValueError(f"{path}: holds no questions")
    return questions
