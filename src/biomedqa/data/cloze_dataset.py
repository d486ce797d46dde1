"""Cloze training data as a memory-mapped `datasets.Dataset`."""

import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

from datasets import Dataset, Features, Value, concatenate_datasets
from datasets.exceptions import DatasetGenerationError

from ..modeling.cloze_questions import ClozeQuestion, gold_answer, read_cloze
from .cloze_building import build_questions
from .exports import read_documents
from .files import PathLike, file_hash
from .flat_rows import Row, abstract_key, holds_cloze_rows, read_flat_rows
from .row_sources import local_path

logger = logging.getLogger(__name__)

# Rows are kept as JSON, since BioMRC's and plain ones have different fields.
_FEATURES = Features(
    row=Value("string"),
    abstract=Value("string"),
    sentence=Value("string"),
    length=Value("int64"),
    fault=Value("string"),
)


def load_cloze(paths: Sequence[PathLike], **building: Any) -> Dataset:
    """The usable questions, with columns `row` (JSON), `abstract` and `sentence` (keys) and `length`.

    Logs what is dropped. Annotated abstracts give questions through `build_questions`, which takes `building`.
    """
    return concatenate_datasets([_load_file(local_path(path), building) for path in paths])


def _load_file(path: str, building: dict[str, Any]) -> Dataset:
    # datasets keys its cache by these arguments, so they hold all that decides the rows.
    settings = None if holds_cloze_rows(path) else json.dumps(building)
    arguments: dict[str, Any] = {"path": path, "building": settings, "content": file_hash(path) + version("biomedqa")}
    if next(_records(**arguments), None) is None:
        raise ValueError(f"{path}: holds no cloze questions")
    try:
        dataset = Dataset.from_generator(_records, _FEATURES, gen_kwargs=arguments)
    except DatasetGenerationError as error:
        raise error.__cause__ or error from None
    faults = dataset.data["fault"].to_pylist()
    kept = [index for index, fault in enumerate(faults) if not fault]
    logger.info("%s: %s questions.", os.path.basename(path), f"{len(kept):,}")
    for fault, count in Counter(filter(None, faults)).most_common(5):
        logger.warning("  %s dropped, first at item %d: %s", f"{count:,}", faults.index(fault), fault)
    return dataset.select(kept).remove_columns("fault")


def _records(path: str, building: Any, content: str) -> Iterator[dict[str, Any]]:
    if building is None:
        rows: Iterator[Any] = read_flat_rows(path)
    else:
        settings = json.loads(building)
        rows = (row for document in read_documents(path) for row in build_questions(document, **settings))
    for row in rows:
        try:
            yield _record(row)
        except ValueError as error:
            yield {"row": "", "abstract": "", "sentence": "", "length": 0, "fault": str(error)}


def _record(row: Row) -> dict[str, Any]:
    if isinstance(row, ValueError):
        raise row
    question = read_cloze(row)
    if question.index_of(gold_answer(row)) is None:
        raise ValueError("the answer has no mention of its own in the context")
    keys = {"abstract": abstract_key(row), "sentence": sentence_key(question, gold_answer(row))}
    return {"row": json.dumps(row), **keys, "length": len(question.context), "fault": ""}


def sentence_key(question: ClozeQuestion, answer: str) -> str:
    """The same for questions that differ only in which of a sentence's candidates is the blank."""
    parts, read = [question.context], 0
    for (start, end), label in question.places.items():
        parts += [question.question[read:start].strip(), label or question.label_of(answer)]
        read = end
    return hashlib.sha1(json.dumps([*parts, question.question[read:].strip()]).encode()).hexdigest()[:16]
