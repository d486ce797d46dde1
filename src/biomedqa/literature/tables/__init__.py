"""Writing an evidence table in the format that a file's name asks for."""

import json
import sys
from collections.abc import Callable
from typing import IO, Any

from ...data.files import PathLike, suffix
from ...data.outputs import write_output
from .page import write_page
from .sheets import write_csv, write_xlsx
from .table import Table
from .terminal import write_terminal


def write_jsonl(table: Table, file: IO[str]) -> None:
    """The first line also has the record of what made the table."""
    extra = {"made_with": table.record}
    for row in table.rows:
        saved = row.to_dict()
        del saved["paper"]["abstract"]
        file.write(json.dumps(saved | extra) + "\n")
        extra = {}


def write_corrections(table: Table, file: IO[str]) -> None:
    json.dump(table.corrections.as_json(), file, indent=1, ensure_ascii=False)


WRITERS: dict[str, Callable[[Table, IO[Any]], None]] = {
    "xlsx": write_xlsx,
    "csv": write_csv,
    "jsonl": write_jsonl,
    "html": write_page,
    "json": write_corrections,
    "txt": write_terminal,
}


def table_format(path: PathLike) -> str:
    if (name := "html" if suffix(path) == ".htm" else suffix(path)[1:]) not in WRITERS:
        raise ValueError(f"{path}: the table's name must end in .xlsx, .csv, .jsonl, .html or .txt")
    return name


def write_table(table: Table, path: PathLike | None, name: str = "txt") -> None:
    """With no path, it goes to standard output in the named format."""
    if path is None:
        WRITERS[name](table, sys.stdout)
        return
    name = table_format(path)
    with write_output(path, "wb" if name == "xlsx" else "w", newline=None if name == "xlsx" else "") as file:
        WRITERS[name](table, file)
