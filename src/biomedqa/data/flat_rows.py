"""Rows from files: JSON Lines, JSON, a table or Parquet. BioMRC's and PubMedQA's own layouts become rows too."""

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from itertools import zip_longest
from operator import getitem
from typing import Any

from .files import PathLike, open_text, read_json, suffix
from .json_stream import stream_items
from .tables import column_key, find_header, read_cells, read_rows

# A row that can't be read stands in the stream as its error, so that the rest can go on.
Row = dict[str, Any] | ValueError

_PARALLEL = {"abstracts": "abstract", "titles": "title", "entities_list": "entities_list", "answers": "answer"}
_TABLES = (".csv", ".tsv", ".tab")
ROW_SUFFIXES = (".jsonl", ".ndjson", ".parquet", *_TABLES)
# A table's header is known by these. A cell of the first kind is always a list, and one of the second may be.
_LISTS = ("candidates", "entities_list")
_MAYBE_LISTS = ("context", "answers", "ideal_answer", "exact_answer", "spans", "columns")
_COLUMNS = {column_key(name): name for name in (*_LISTS, *_MAYBE_LISTS, "question", "answer", "text")}
_BIOMRC = re.compile(r'"(abstracts|titles)"\s*:\s*\[|"answers"\s*:\s*\[\s*"@entity')
_PUBMEDQA = re.compile(r'\{\s*"\d+"\s*:\s*\{')


def _head(path: PathLike) -> str:
    with open_text(path) as file:
        return file.read(1 << 16).lstrip()


def holds_cloze_rows(path: PathLike) -> bool:
    """False for annotated abstracts, from which questions have yet to be built."""
    if suffix(path) in (".parquet", *_TABLES):
        return True
    return (head := _head(path))[:1] in "{[" and not re.search(r'"(passages|PubTator3|documents)"\s*:', head)


def holds_question_rows(path: PathLike) -> bool:
    """False for BioASQ's and SQuAD's nested files."""
    if suffix(path) != ".json" or os.path.isdir(path):
        return suffix(path) in ROW_SUFFIXES
    head = _head(path)
    is_nested = re.search(r'"(questions|data)"\s*:\s*\[', head)
    return bool(_PUBMEDQA.match(head) or not is_nested and re.search(r'"question"\s*:', head))


def read_flat_rows(path: PathLike, columns: Mapping[str, str] | None = None) -> Iterator[Row]:
    """Streams with flat memory. Damage to the file as a whole raises a ValueError that names it.

    `columns` gives the data's name for each of ours. A dot reaches into a nested field.
    """
    columns = columns or {}
    for row in _values(path, columns):
        if isinstance(row, dict):
            yield _from_pubmedqa(row | {ours: _column(row, ours, theirs, path) for ours, theirs in columns.items()})
        else:
            yield row if isinstance(row, ValueError) else ValueError(f"expected an object, not {repr(row)[:40]}")


def _column(row: dict[str, Any], ours: str, theirs: str, path: PathLike) -> object:
    if suffix(path) in _TABLES and (same := [name for name in row if column_key(name) == column_key(theirs)]):
        return _cell(ours, row[same[0]])
    try:
        return row[theirs] if theirs in row else reduce(getitem, theirs.split("."), row)
    except (KeyError, TypeError):
        if ours in row:  # another of the files may be the one that needs the name
            return row[ours]
        raise ValueError(f"{path} has no column {theirs!r}. It has {', '.join(row)}.") from None


def _from_pubmedqa(row: dict[str, Any]) -> dict[str, Any]:
    """Its context is an abstract without the conclusion, which is its long answer."""
    given = {key.lower(): value for key, value in row.items()}
    nested = given.get("context")
    if not (sections := nested.get("contexts") if isinstance(nested, dict) else given.get("contexts")):
        return row
    return {
        "id": given.get("id", given.get("pubid")),
        "question": given.get("question"),
        "context": "\n".join(map(str, sections)) if isinstance(sections, list) else sections,
        "answer": given.get("answer", given.get("final_decision")),
        "ideal_answer": given.get("long_answer"),
        "type": "yesno",
    }


def _parquet_rows(path: PathLike) -> Iterator[object]:
    from pyarrow import ArrowException, parquet  # slow to import

    try:
        for batch in parquet.ParquetFile(path).iter_batches(1024):
            yield from batch.to_pylist()
    except (ArrowException, OSError) as error:
        raise ValueError(f"{path}: not a Parquet file, or cut short ({error})") from error


def _values(path: PathLike, columns: Mapping[str, str]) -> Iterator[object]:
    if suffix(path) == ".parquet":
        return _parquet_rows(path)
    head = _head(path)
    if suffix(path) in _TABLES:
        rows = _table_rows(path, columns)
    elif _PUBMEDQA.match(head):
        rows = ({"id": key, **row} if isinstance(row, dict) else row for key, row in read_json(path).items())
    elif not head:
        raise ValueError(f"{path}: the file is empty")
    elif _BIOMRC.search(head) and not re.search(r'"(context|abstract)"\s*:', head):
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
    return rows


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


def _table_rows(path: PathLike, columns: Mapping[str, str]) -> Iterator[object]:
    header = find_header(path, {*_COLUMNS, *map(column_key, columns.values())})
    if header is None:
        raise ValueError(f"{path}: no header with the columns context and question. Name yours with --columns")
    spelt = {column_key(name): re.sub(r"\s+", "_", name.lower()) for name in next(read_cells(path, *header))} | _COLUMNS
    for cells in read_rows(path, *header):
        named = {spelt[key]: cell for key, cell in cells.items() if key}
        yield {name: _cell(name, cell) for name, cell in named.items()}


def _cell(name: str, cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return _listed(cell) if name in _LISTS else _literal(cell) if name in _MAYBE_LISTS else cell


def _literal(cell: str) -> object:
    """A list or an object, as pandas or JSON write one. Any other cell stays text."""
    if re.fullmatch(r"""\[\s*(?:["'{[].*)?\]|\{\s*["'].*\}""", cell, re.DOTALL):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    return cell


def _listed(cell: str) -> object:
    """A cell's list, as pandas or JSON write one, or typed with | or ; between its entries."""
    if re.fullmatch(r"""\[\s*["'{].*\]""", cell, re.DOTALL):
        return _literal(cell)
    separator = next((mark for mark in "|\n;" if mark in cell), None)
    # Commas are no separator, since names hold them. The row is then refused as not being a list.
    return [entry.strip() for entry in cell.split(separator) if entry.strip()] if separator else cell


def abstract_key(row: Mapping[str, Any]) -> str:
    """The same for all questions on one abstract."""
    text = str(row.get("abstract") or row.get("context"))
    return str(row.get("pmid") or hashlib.sha1(text.encode(errors="replace")).hexdigest()[:16])
