"""Cloze rows from files: JSON Lines, a JSON list, BioMRC's parallel lists, or a table."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

from huggingface_hub import hf_hub_download

from .files import PathLike, open_text, suffix
from .json_stream import stream_items
from .tables import find_header, read_rows

# A row that can't be read stands in the stream as its error, so that the rest can go on.
Row = dict[str, Any] | ValueError

_PARALLEL = {"abstracts": "abstract", "titles": "title", "entities_list": "entities_list", "answers": "answer"}
_TABLES = (".csv", ".tsv", ".tab")
_HUB_NAME = re.compile(r"biomrc:(large|small|tiny):([AB]):(train|val|test)")


def local_path(name: PathLike) -> str:
    """The path itself, or for `biomrc:small:A:train` that file, downloaded from the hub."""
    if not str(name).startswith("biomrc:"):
        return str(name)
    match = _HUB_NAME.fullmatch(str(name))
    if not match or match[1] == "tiny" and match[3] != "test":
        raise ValueError(f"{name}: write biomrc:SIZE:SETTING:SPLIT, as in biomrc:small:A:val or biomrc:tiny:B:test.")
    size, setting, split = match.groups()
    stem = {"large": split, "small": f"{split}_small", "tiny": "tiny"}[size] + ("_B" if setting == "B" else "")
    return hf_hub_download("nlpaueb/biomrc", f"data/biomrc_{size}/dataset_{stem}.jsonl.gz", repo_type="dataset")


def _head(path: PathLike) -> str:
    with open_text(path) as file:
        return file.read(1 << 16).lstrip()


def holds_cloze_rows(path: PathLike) -> bool:
    """False for annotated abstracts, from which questions have yet to be built."""
    head = _head(path)
    return suffix(path) in _TABLES or head[:1] in "{[" and not re.search(r'"(passages|PubTator3|documents)"\s*:', head)


def read_cloze_rows(path: PathLike) -> Iterator[Row]:
    """Streams with flat memory. Damage to the file as a whole raises a ValueError that names it."""
    head = _head(path)
    if suffix(path) in _TABLES:
        rows = _table_rows(path)
    elif not head:
        raise ValueError(f"{path}: the file is empty")
    elif re.search(r'"(abstracts|titles|answers)"\s*:\s*\[', head) and not re.search(r'"(context|abstract)"\s*:', head):
        rows = _parallel_rows(path)
    elif head.startswith("["):
        rows = stream_items(path, "item")
    elif re.match(r"\{\s*\n", head):
        rows = stream_items(path, "")
    elif re.search(r"^\s*\{", head, re.MULTILINE):
        rows = _lines(path)
    else:
        raise ValueError(
            f"{path}: not JSON Lines, JSON or CSV. For annotated abstracts, run `biomedqa build-cloze` first"
        )
    for row in rows:
        yield row if isinstance(row, dict | ValueError) else ValueError(f"expected an object, not {repr(row)[:40]}")


def _lines(path: PathLike) -> Iterator[object]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    # Files joined with `cat` keep their byte-order marks.
                    yield json.loads(line.lstrip("\ufeff"))
            except (json.JSONDecodeError, RecursionError) as error:
                if not line.endswith("\n"):
                    raise ValueError(f"{path}, line {number}: the file is cut short, or not valid JSON") from error
                yield ValueError(f"line {number} is not valid JSON: {getattr(error, 'msg', 'nested too deeply')}")


def _parallel_rows(path: PathLike) -> Iterator[object]:
    end = object()
    for number, values in enumerate(
        zip_longest(*(stream_items(path, f"{key}.item") for key in _PARALLEL), fillvalue=end)
    ):
        row = {name: value for name, value in zip(_PARALLEL.values(), values, strict=True) if value is not end}
        if not number:
            fields = set(row) | {"abstract", "title", "entities_list"}
        if set(row) != fields:
            raise ValueError(f"{path}: the lists {', '.join(_PARALLEL)} are not all of one length")
        yield row


def _table_rows(path: PathLike) -> Iterator[object]:
    header = find_header(path, {"candidates", "entitieslist"})
    if header is None:
        raise ValueError(f"{path}: no header with the columns context, question and candidates")
    for cells in read_rows(path, *header):
        row: dict[str, Any] = {("entities_list" if key == "entitieslist" else key): cell for key, cell in cells.items()}
        for key in {"candidates", "entities_list"} & row.keys():
            row[key] = _listed(row[key])
        yield row


def _listed(cell: str) -> object:
    """A cell's list, as pandas or JSON write one, or typed with | or ; between its entries."""
    if re.fullmatch(r"""\[\s*["'{].*\]""", cell, re.DOTALL):
        try:
            return ast.literal_eval(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return cell
    separator = next((mark for mark in "|\n;" if mark in cell), None)
    # Commas are no separator, since names hold them. The row is then refused as not being a list.
    return [entry.strip() for entry in cell.split(separator) if entry.strip()] if separator else cell


def abstract_key(row: Mapping[str, Any]) -> str:
    """The same for all questions on one abstract."""
    text = str(row.get("abstract") or row.get("context"))
    return str(row.get("pmid") or hashlib.sha1(text.encode(errors="replace")).hexdigest()[:16])
