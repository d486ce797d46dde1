"""From a file of cloze questions to JSON Lines, a row for each, in order."""

import json
import logging
from collections.abc import Iterable, Iterator
from itertools import count, islice, tee
from typing import Any

from tqdm import tqdm

from ..data.cloze_files import Row, local_path, read_cloze_rows
from ..data.files import PathLike, file_hash
from ..data.outputs import write_output
from ..hub.fingerprint import model_fingerprint
from ..hub.loading import load_pipeline
from ..pipelines.pipeline_base import ReaderPipeline
from ..runtime.resumable import Record, write_run
from ..runtime.sharding import answer_sharded, is_main_process

logger = logging.getLogger(__name__)

TASK = "cloze-qa"
# Copied from a question to its answer, so that users can join the two files.
KEPT_FIELDS = ("id", "pmid")
_FAILURES_SHOWN = 5


def answer_rows(pipe: ReaderPipeline, rows: Iterable[Row], first: int = 0) -> Iterator[Record]:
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
    outputs = [] if output_path is None else [output_path]

    def produce(done: int) -> Iterator[Record]:
        return answer_rows(load_pipeline(model, TASK, **options), islice(read_cloze_rows(path), done, None), done)

    failures = count(1)

    def outcome(record: Record) -> str:
        if "error" not in record:
            return "absent" if record["ranking"][-1]["start"] is None else "answered"
        if next(failures) <= _FAILURES_SHOWN:
            logger.error("Item %d: %s", record["index"], record["error"])
        return "failed"

    precision = options.get("precision", "fp32")
    fingerprint = {"input": content, "model": model_fingerprint(model or TASK), "precision": precision}
    outcomes = write_run(outputs, produce, _write, outcome, fingerprint, [path])
    if absent := outcomes["absent"]:
        logger.warning("%d questions have a candidate that never occurs in the context; those are ranked last.", absent)
    logger.info("Answered %d of %d questions.", outcomes.total() - outcomes["failed"], outcomes.total())
    return outcomes["failed"]


def _write(records: Iterable[Record], path: PathLike | None) -> None:
    with write_output(path) as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
