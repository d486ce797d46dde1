"""What `ask`, `extract` and `index` share: opening the papers, and checking where the results go."""

import argparse
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ..data.files import open_text
from ..data.library import export_files
from ..data.outputs import check_output
from ..data.tables import find_header, read_rows
from ..hub.loading import checkpoint_task, is_language
from ..language_models.reader import report_losses
from ..literature import Filter, Literature
from ..literature.models import TASK_OF_ROLE
from ..registry import TASK_OF_TYPE
from ..runtime.sharding import is_main_process, join_launch

_ID_COLUMNS = ("pmid", "pubmedid", "doi")


def _models(given: list[str]) -> dict[str, str]:
    models: dict[str, str] = {}
    for text in given:
        role, equals, name = text.partition("=")
        if not equals or not role.isalpha():
            if is_language(text):
                models = dict.fromkeys(TASK_OF_TYPE, text) | models
                continue
            # A checkpoint from elsewhere can only be a SQuAD model.
            roles = {task: kind for kind, task in TASK_OF_ROLE.items()}
            name, role = text, roles.get(checkpoint_task(text) or "", "factoid")
        models[role] = name
    return models


def _ids(given: list[str]) -> list[str]:
    """From the words of the flag, or from the files that they name: a table's column of ids, or else every word."""
    ids = []
    for text in given:
        if os.path.isfile(text) and (header := find_header(text, _ID_COLUMNS)):
            cells = (next((row[name] for name in _ID_COLUMNS if row.get(name)), "") for row in read_rows(text, *header))
            # A spreadsheet may write 12345678 as 12,345,678 or 12345678.0.
            ids += [re.sub(r"\.0$|,", "", cell) if re.fullmatch(r"[\d,.]+", cell) else cell for cell in cells if cell]
            continue
        if os.path.isfile(text):
            with open_text(text) as file:
                text = file.read()
        # A DOI may hold a semicolon.
        words = (word.strip("\"',;") for word in re.findall(r"\S*10\.\d{4,}/[^\s,]+|[^\s,;]+", text))
        ids += [word for word in words if re.search(r"[\d.]", word)]
    if given and not ids:
        raise ValueError("--ids names no paper. Give PMIDs or DOIs, or a file of them.")
    return ids


def check_outputs(outputs: Sequence[str | None], exports: Sequence[str], inputs: Sequence[str | None] = ()) -> None:
    named = list(filter(None, outputs))
    if len({Path(output).resolve() for output in named}) < len(named):
        raise ValueError("Two outputs name the same file. Give each its own.")
    for output in named:
        check_output(output, [*export_files(exports), *filter(None, inputs)])
        if any(Path(output).resolve().is_relative_to(Path(export).resolve()) for export in exports):
            raise ValueError(f"{output} is among the exports, where the next run would read it. Write it elsewhere.")


def open_literature(args: argparse.Namespace, exports: Sequence[str], inputs: Sequence[str | None] = ()) -> Literature:
    if args.output and args.format:
        raise ValueError("--format is for standard output. With -o, the file's extension gives the format.")
    check_outputs([*args.output, args.merged], exports, [*inputs, *args.names, *args.ids])
    if not args.output and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # Windows would pick a code page without Greek letters
    only = Filter(args.years, args.publication_type, _ids(args.ids))
    # What is imported and indexed stays to the end, and walking it again and again takes the collector seconds.
    gc.freeze()
    device = join_launch(args.device)
    literature = Literature(exports, _models(args.model), device, args.names, only, args.precision or "auto")
    gc.freeze()
    if args.merged and not literature.corpus.library:
        raise ValueError("A library's records were merged when it was made. Give --merged to `biomedqa index`.")
    if args.merged and literature.corpus.library and is_main_process():
        literature.corpus.library.write_merged(args.merged)
    return literature


def finish(literature: Literature) -> int:
    """The exit status."""
    report_losses(literature.models.loaded.values())
    return 1 if literature.models.unusable_replies else 0
