"""From a file of cloze questions to JSON Lines, a row for each, in order."""

import json
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import IO, Any

from tqdm import tqdm

from ..data.cloze_files import Row, local_path, read_cloze_rows
from ..data.files import Journal, PathLike, atomic_write, file_hash
from ..data.outputs import check_output
from ..hub.fingerprint import model_fingerprint
from ..hub.loading import load_pipeline
from ..runtime.sharding import answer_sharded, from_main_process, is_main_process

logger = logging.getLogger(__name__)

TASK = "cloze-qa"
# Copied from a question to its answer, so that users can join the two files.
KEPT_FIELDS = ("id", "pmid")


def answer_rows(pipe: Any, rows: Iterable[Row], first: int = 0) -> Iterator[dict[str, Any]]:
    """A record for each row: its answer, or under `error` why it has none."""
    asked, kept = tee(rows)
    answers = answer_sharded(pipe, asked, keep_going=True)
    with tqdm(initial=first, unit=" questions", disable=None if is_main_process() else True, leave=False) as progress:
        for index, (answer, row) in enumerate(zip(answers, kept, strict=True), first):
            record = {"index": index} | {key: row[key] for key in KEPT_FIELDS if isinstance(row, dict) and key in row}
            progress.update()
            yield record | ({"error": str(answer)} if isinstance(answer, ValueError) else answer)


def predict_cloze(input_path: PathLike, output_path: PathLike | None, model: str | None = None, **options: Any) -> int:
    """Write the answers, to standard output if no file is named, and return how many rows failed.

    A run that was stopped resumes. `options`, such as `device`, go to `transformers.pipeline`.
    """
    path = local_path(input_path)
    # Reads the whole file, so a cut gzip is found before any work is done.
    content = file_hash(path)
    if next(read_cloze_rows(path), None) is None:
        logger.warning("%s holds no questions.", path)
    if output_path is not None:
        check_output(output_path, [path])
    pipe = load_pipeline(model, TASK, **options)
    journal = None
    if (
        output_path is not None
        and is_main_process()
        and (os.path.isfile(output_path) or not os.path.exists(output_path))
    ):
        precision = options.get("precision", "fp32")
        journal = Journal(
            output_path, {"input": content, "model": model_fingerprint(model or TASK), "precision": precision}
        )
    done = from_main_process(journal.done if journal else 0)
    records: Iterable[dict[str, Any]] = answer_rows(pipe, islice(read_cloze_rows(path), done, None), done)
    if not is_main_process():
        for _ in records:
            pass
        return 0
    if output_path is None:
        return _write(records, sys.stdout)
    if journal:
        for record in records:
            journal.append(record)
    with atomic_write(output_path) as file:
        failed = _write(journal or records, file)
    if journal:
        journal.remove()
    return failed


def _write(records: Iterable[dict[str, Any]], file: IO[str]) -> int:
    total = failed = absent = 0
    for record in records:
        file.write(json.dumps(record) + "\n")
        total += 1
        if "error" in record:
            failed += 1
            if failed <= 5:
                logger.error("Item %d: %s", record["index"], record["error"])
        else:
            absent += record["ranking"][-1]["start"] is None
    if absent:
        logger.warning("%d questions have a candidate that never occurs in the context; those are ranked last.", absent)
    logger.info("Answered %d of %d questions.", total - failed, total)
    return failed
