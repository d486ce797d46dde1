"""Flat rows as factoid, list, yes/no or summary questions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from .bioasq import BioASQQuestion, parse_question, question_type
from .files import PathLike
from .flat_rows import read_flat_rows

VERDICTS = {"yes": "yes", "no": "no", "maybe": "maybe", "true": "yes", "false": "no"}


def read_question_rows(path: PathLike, kind: str) -> Iterator[BioASQQuestion]:
    """A row with no `type` is a question of this kind, which may be "any". With no `id`, its place stands for one."""
    source = Path(path).name
    for index, row in enumerate(read_flat_rows(path)):
        if isinstance(row, ValueError):
            raise ValueError(f"{source}, row {index + 1}: {row}")
        if lacking := [name for name in ("question", "context") if name not in row]:
            raise ValueError(
                f"{source}, row {index + 1} has no {lacking[0]!r}, but {', '.join(row)}. "
                f"Say which it is with --columns {lacking[0]}=NAME."
            )
        yield _question(row, kind, source, index)


def _question(row: Mapping[str, Any], kind: str, source: str, index: int) -> BioASQQuestion:
    given = next((row[name] for name in ("answers", "answer") if row.get(name) not in (None, "")), None)
    verdict = VERDICTS.get(str(given).strip(" .").lower())
    if kind == "any" or kind == "summary" and row.get("ideal_answer") and given:
        kind = "yesno" if verdict else "factoid"
    kind = question_type(row.get("type")) or kind
    starts: list[int] = []
    if isinstance(given, dict):  # SQuAD, as the hub has it
        starts = given.get("answer_start") or []
        given = list(given.get("text") or ())
    elif kind == "list" and isinstance(given, str):
        given = [name.strip() for name in re.split(r"[|;\n]", given) if name.strip()]
    if kind == "yesno" and given is not None and not verdict:
        raise ValueError(f'{source}, row {index + 1}: its answer is {given!r}; expected "yes", "no" or "maybe".')
    item = {
        "id": f"{source}:{index}" if row.get("id") in (None, "") else row["id"],
        "type": kind,
        "body": row["question"],
        "snippets": row["context"] if isinstance(row["context"], list) else [row["context"]],
        "exact_answer": None if kind == "yesno" else given,
        "ideal_answer": row.get("ideal_answer") or (given if kind == "summary" else None),
    }
    question = parse_question(item, source, index)
    if kind == "yesno":
        return replace(question, exact_answer=verdict)
    marked = tuple(zip(given, starts, strict=False)) if starts and isinstance(given, list) else ()
    snippets = tuple(replace(snippet, marked=marked) for snippet in question.snippets)
    # An empty list says that the passage holds no answer.
    return replace(question, snippets=snippets, exact_answer=[] if given == [] else question.exact_answer)
