"""Read official BioASQ Task b files, of any edition, into typed questions."""

import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from biomedqa.data.files import read_json, read_whole

QUESTION_TYPES = ("factoid", "list", "yesno", "summary")

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
ExactAnswer = str | list[list[str]] | None


@dataclass(frozen=True)
class Snippet:
    """A passage given with a question. `marked` holds the text and stated start of answers, which only SQuAD gives."""

    text: str
    document: str = ""
    section: str = ""
    marked: tuple[tuple[str, int], ...] = ()

    @property
    def pmid(self) -> str:
        """The last part of the document's PubMed address."""
        return self.document.rstrip("/").rsplit("/", 1)[-1]


@dataclass(frozen=True)
class BioASQQuestion:
    """One question.

    `exact_answer` is "yes" or "no", a list of synonym lists, or None where the file gives none. Its strings are the
    file's own, untrimmed, because the official scorer compares them as they are. `source` names the batch's file.
    """

    id: str
    type: str
    body: str
    snippets: tuple[Snippet, ...] = ()
    exact_answer: ExactAnswer = None
    ideal_answers: tuple[str, ...] = ()
    source: str = ""

    @property
    def passages(self) -> list[str]:
        """The snippets' texts, in order, each once."""
        return list(dict.fromkeys(snippet.text for snippet in self.snippets))


def read_bioasq(paths: Paths) -> list[BioASQQuestion]:
    """Read golden, training or Phase B test files, and folders and zips of them, in order."""
    return [
        parse_question(item, source, index)
        for source, content in read_json_sources(paths)
        for index, item in enumerate(question_items(content, source))
    ]


def read_json_sources(paths: Paths) -> Iterator[tuple[str, Any]]:
    """Yield the name and content of each JSON file. Files that share a name are told apart by their paths."""
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    files = {file.resolve(): file for path in given for file in files_under(Path(path))}
    names: set[str] = set()
    for file in files.values():
        members = _zip_members(file) if file.suffix.lower() == ".zip" else [(file.name, str(file), read_json(file))]
        for name, full_name, content in members:
            yield (full_name if name in names else name), content
            names.add(name)


def question_items(content: object, source: str) -> list[Any]:
    """The unparsed questions of one file."""
    if not isinstance(content, dict) or not isinstance(content.get("questions"), list):
        raise ValueError(f'{source} is not a BioASQ file: expected {{"questions": [...]}}.')
    return content["questions"]


def question_type(value: object) -> str | None:
    """One of `QUESTION_TYPES`, however it is spelt ("Yes/No"), or None."""
    kind = re.sub(r"[\W_]", "", str(value).lower())
    return kind if kind in QUESTION_TYPES else None


def parse_question(item: object, source: str = "", index: int = 0) -> BioASQQuestion:
    """Turn one item of a file's `questions` into a record, or raise a ValueError that says where and what."""
    try:
        if not isinstance(item, dict):
            raise ValueError("expected an object with id, type and body")
        if not (kind := question_type(item.get("type"))):
            raise ValueError(f"its type is {item.get('type')!r}; expected one of {', '.join(QUESTION_TYPES)}")
        return BioASQQuestion(
            id=_required(item, "id", strip=False),
            type=kind,
            body=_required(item, "body"),
            snippets=_snippets(item.get("snippets")),
            exact_answer=_exact_answer(item.get("exact_answer"), kind),
            ideal_answers=tuple(text for text in _strings(item.get("ideal_answer"), "ideal_answer") if text.strip()),
            source=source,
        )
    except ValueError as error:
        named = f" (id {item['id']})" if isinstance(item, dict) and item.get("id") else ""
        raise ValueError(f"{source}, question {index + 1}{named}: {error}.") from None


def _is_data_file(path: PurePosixPath | Path, suffixes: tuple[str, ...]) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return not hidden and path.name.lower().endswith(suffixes)


def files_under(path: Path) -> list[Path]:
    """The file itself, or the JSON and zip files anywhere under the folder."""
    if not path.exists():
        raise ValueError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    suffixes = (".json", ".json.gz", ".zip")
    files = [file for file in sorted(path.rglob("*")) if _is_data_file(file.relative_to(path), suffixes)]
    if not files:
        raise ValueError(f"{path} holds no .json or .zip file.")
    return [file for file in files if file.is_file()]


def _zip_members(path: Path) -> Iterator[tuple[str, str, Any]]:
    where = str(path)
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in sorted(archive.namelist()) if _is_data_file(PurePosixPath(name), (".json",))]
            if not names:
                raise ValueError(f"{path} holds no .json file.")
            for name in names:
                where = f"{path}/{name}"
                with archive.open(name) as member:
                    yield PurePosixPath(name).name, where, json.loads(read_whole(member, where))
    # zipfile raises a RuntimeError for a password.
    except (zipfile.BadZipFile, zlib.error, RuntimeError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"{where} can't be read: {error}") from None


def _is_text(value: object) -> bool:
    """JSON numbers count as text, as they do for the official scorer."""
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def _required(item: dict[str, Any], field: str, strip: bool = True) -> str:
    value = item.get(field)
    if not _is_text(value) or not str(value).strip():
        raise ValueError(f"its {field!r} is missing, blank or not text")
    return str(value).strip() if strip else str(value)


def _strings(value: object, field: str) -> list[str]:
    values = value if isinstance(value, list) else [] if value is None else [value]
    if not all(_is_text(one) for one in values):
        raise ValueError(f"its {field!r} must hold text")
    return [str(one) for one in values]


def _snippets(items: object) -> tuple[Snippet, ...]:
    if items is None:
        return ()
    if not isinstance(items, list):
        raise ValueError("its 'snippets' must be a list")
    snippets = []
    for item in items:
        fields = {"text": item} if isinstance(item, str) else item
        if not isinstance(fields, dict) or not isinstance(fields.get("text", 0), str | None):
            raise ValueError("each of its snippets needs a 'text' string")
        if fields["text"] and fields["text"].strip():
            document, section = fields.get("document") or "", fields.get("beginSection") or ""
            snippets.append(Snippet(fields["text"], str(document), str(section)))
    return tuple(snippets)


def _exact_answer(value: object, kind: str) -> ExactAnswer:
    if kind == "summary" or value in (None, "", []):
        return None
    if kind == "yesno":
        # The official scorer's rule, which also covers the "Yes." of early editions.
        for label in ("yes", "no"):
            if isinstance(value, str) and label in value.lower():
                return label
        raise ValueError(f'its exact_answer is {value!r}; expected "yes" or "no"')
    entries = value if isinstance(value, list) else [value]
    if kind == "factoid" and not any(isinstance(entry, list) for entry in entries):
        return [_strings(entries, "exact_answer")]  # early editions list one answer's synonyms flat
    return [_strings(entry, "exact_answer") for entry in entries]
