"""From a file of flat rows to JSON Lines, a row for each, in order."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, tee, zip_longest
from typing import Any

from tqdm import tqdm

from ..data.bioasq import question_type
from ..data.files import PathLike, file_hash
from ..data.flat_rows import Row, read_flat_rows
from ..data.outputs import write_output
from ..hub.fingerprint import model_fingerprint
from ..hub.loading import checkpoint_task, is_language, load_pipeline
from ..language_models.reader import report_losses
from ..modeling.cloze_questions import BLANK
from ..pipelines.pipeline_base import ReaderPipeline
from ..registry import TASK_OF_TYPE, TASKS
from ..runtime.resumable import Record, write_run
from ..runtime.sharding import answer_sharded, is_main_process

logger = logging.getLogger(__name__)

# Copied from a question to its answer, so that users can join the two files.
_KEPT_FIELDS = ("id", "pmid")
_FAILURES_SHOWN = 5


def task_of_rows(path: PathLike, models: Sequence[str], given: str | None) -> str:
    """The task that was given, or else the models' own, or else the one that the first readable row shows."""
    if given and given not in TASKS:
        raise ValueError(f"The task must be one of {', '.join(TASKS)}, not {given!r}.")
    if task := given or next(filter(None, map(checkpoint_task, models)), None):
        return task
    row = next((row for row in islice(read_flat_rows(path), 100) if isinstance(row, dict)), {})
    if task := TASK_OF_TYPE.get(question_type(row.get("type")) or ""):
        return task
    if {"candidates", "entities_list"} & row.keys() or BLANK.search(str(row.get("question"))) or not row:
        return "cloze-qa"
    if isinstance(row.get("answers"), dict) or any(not is_language(model) for model in models):
        return "factoid-qa"  # SQuAD's layout, or a SQuAD checkpoint
    raise ValueError(f"{path}: say which task these rows are for, with --task. It is one of {', '.join(TASKS)}.")


def rows_for(task: str, rows: Iterable[Row]) -> Iterator[Row]:
    """Labelled papers call their context `text`."""
    for row in rows:
        yield (
            {"context": row["text"]} | row if task == "extraction" and isinstance(row, dict) and "text" in row else row
        )


def _kept(row: Row) -> Record:
    return {key: row[key] for key in _KEPT_FIELDS if isinstance(row, dict) and key in row}


def answer_rows(pipe: ReaderPipeline, rows: Iterable[Row], first: int = 0) -> Iterator[Record]:
    """A record for each row: its answer, or under `error` why it has none."""
    asked, kept = tee(rows)
    answers = answer_sharded(pipe, asked, keep_going=True)
    with tqdm(initial=first, unit=" questions", disable=None if is_main_process() else True, leave=False) as progress:
        for index, (answer, row) in enumerate(zip(answers, kept, strict=True), first):
            record = {"index": index} | _kept(row)
            progress.update()
            yield record | ({"error": str(answer)} if isinstance(answer, ValueError) else answer)
    report_losses([pipe])


def predict_rows(
    path: PathLike, output_path: PathLike | None, task: str, model: str | None = None, **options: Any
) -> int:
    """Write the answers, to standard output if no file is named, and return how many rows failed.

    A run that was stopped resumes. `options`, such as `device`, go to `transformers.pipeline`.
    """
    # Reads the whole file, so a cut gzip is found before any work is done.
    content = file_hash(path)
    if next(read_flat_rows(path), None) is None:
        logger.warning("%s holds no questions.", path)
    outputs = [] if output_path is None else [output_path]

    def produce(done: int) -> Iterator[Record]:
        return answer_rows(
            load_pipeline(model, task, **options), rows_for(task, islice(read_flat_rows(path), done, None)), done
        )

    failures = count(1)

    def outcome(record: Record) -> str:
        if "error" not in record:
            return "absent" if any(one["start"] is None for one in record.get("ranking", ())) else "answered"
        if next(failures) <= _FAILURES_SHOWN:
            logger.error("Item %d: %s", record["index"], record["error"])
        return "failed"

    fingerprint = {"input": content, "task": task, "model": model_fingerprint(model or task)}
    fingerprint["precision"] = options.get("precision", "auto")
    outcomes = write_run(outputs, produce, _write, outcome, fingerprint, [path])
    if absent := outcomes["absent"]:
        logger.warning("%d questions have a candidate that never occurs in the context; those are ranked last.", absent)
    logger.info("Answered %d of %d questions.", outcomes.total() - outcomes["failed"], outcomes.total())
    return outcomes["failed"]


def _write(records: Iterable[Record], path: PathLike | None) -> None:
    with write_output(path) as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def report_failures(name: str, records: Sequence[Record]) -> None:
    if failed := [record["error"] for record in records if "error" in record]:
        logger.warning("%s gave no answer to %d questions, which count as wrong: %s", name, len(failed), failed[0])


def _is_not_finite(score: object) -> bool:
    """A table's scores are text."""
    return str(score).lower().lstrip("+-") in ("nan", "inf", "infinity")


def aligned(gold: Sequence[Row], path: PathLike, needs_answer: bool = True) -> Iterator[Record]:
    """Predictions are matched by place, so any sign that they are for another file, or reordered, is an error."""
    first = 0
    for number, (one, record) in enumerate(zip_longest(gold, read_flat_rows(path))):
        if one is None or record is None:
            raise ValueError(
                f"{path} has {'more' if one is None else 'fewer'} rows than the {len(gold)} gold questions."
            )
        if isinstance(record, ValueError) or needs_answer and not {"answer", "answers", "error"} & record.keys():
            raise ValueError(f"{path}, item {number}: not a prediction. It needs an 'answer'.")
        ranking = record["ranking"] if isinstance(record.get("ranking"), list) else []
        if any(_is_not_finite(entry.get("score")) for entry in (record, *ranking) if isinstance(entry, dict)):
            raise ValueError(f"{path}, item {number}: a score is NaN or infinite, so the model that gave it is broken.")
        # Predictions for several gold files, joined, each count from 0.
        first = number if record.get("index") == 0 else first
        expected = {"index": number - first} | _kept(one)
        for key, value in expected.items():
            if str(record.get(key, value)) != str(value):
                raise ValueError(
                    f"{path}, item {number}: its {key} is {record[key]!r}, but the gold row's is {value!r}."
                )
        yield record
