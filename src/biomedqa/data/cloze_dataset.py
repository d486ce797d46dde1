"""Cloze training data as a memory-mapped `datasets.Dataset`."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from datasets import Dataset, Features, Value, concatenate_datasets
from datasets.exceptions import DatasetGenerationError

from ..modeling.cloze_questions import gold_answer, read_cloze
from .cloze_building import build_questions
from .cloze_files import abstract_key, holds_cloze_rows, local_path, read_cloze_rows
from .exports import read_documents
from .files import PathLike, file_hash

logger = logging.getLogger(__name__)

# Rows are kept as JSON, since BioMRC's and plain ones have different fields.
_FEATURES = Features(row=Value("string"), abstract=Value("string"), length=Value("int64"), fault=Value("string"))
_ROWS_A_PROCESS = 5_000


def load_cloze(paths: Sequence[PathLike], **building: Any) -> Dataset:
    """The usable questions, with columns `row` (JSON), `abstract` (its key) and `length`. Logs what is dropped.

    Annotated abstracts give questions through `build_questions`, which takes `building`.
    """
    return concatenate_datasets([_load_file(local_path(path), building) for path in paths])


def _load_file(path: str, building: dict[str, Any]) -> Dataset:
    # datasets keys its cache by these arguments, so they hold all that decides the rows.
    settings = None if holds_cloze_rows(path) else json.dumps(building)
    arguments = {"path": path, "building": settings, "content": file_hash(path) + version("biomedqa")}
    if next(_records(**arguments), None) is None:
        raise ValueError(f"{path}: holds no cloze questions")
    try:
        dataset = Dataset.from_generator(_records, _FEATURES, gen_kwargs=arguments)
    except DatasetGenerationError as error:
        raise error.__cause__ or error from None
    processes = min(os.cpu_count() or 1, len(dataset) // _ROWS_A_PROCESS)
    dataset = dataset.map(
        _fault, input_columns=["row", "fault"], num_proc=processes if processes > 1 else None, desc="Checking questions"
    )
    faults = dataset.data["fault"].to_pylist()
    kept = [index for index, fault in enumerate(faults) if not fault]
    logger.info("%s: %s questions.", os.path.basename(path), f"{len(kept):,}")
    for fault, count in Counter(filter(None, faults)).most_common(5):
        logger.warning("  %s dropped, first at item %d: %s", f"{count:,}", faults.index(fault), fault)
    return dataset.select(kept).remove_columns("fault")


def _records(path: str, building: Any, content: str) -> Iterator[dict[str, Any]]:
    if building is None:
        rows: Iterator[Any] = read_cloze_rows(path)
    else:
        settings = json.loads(building)
        rows = (row for document in read_documents(path) for row in build_questions(document, **settings))
    for row in rows:
        if isinstance(row, ValueError):
            yield {"row": "", "abstract": "", "length": 0, "fault": str(row)}
        else:
            length = len(str(row.get("abstract") or row.get("context")))
            yield {"row": json.dumps(row), "abstract": abstract_key(row), "length": length, "fault": ""}


def _fault(saved: str, fault: str) -> dict[str, str]:
    try:
        if not fault and read_cloze(row := json.loads(saved)).index_of(gold_answer(row)) is None:
            fault = "the answer has no mention of its own in the context"
    except ValueError as error:
        fault = str(error)
    return {"fault": fault}
