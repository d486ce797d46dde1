"""Marking cloze answers against gold ones."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from ..data.cloze_files import abstract_key, local_path, read_cloze_rows
from ..data.files import PathLike
from ..hub.loading import load_pipeline
from ..metrics.cloze_baselines import baseline_credit, single_most_frequent
from ..modeling.cloze_questions import IDENTIFIER, ClozeQuestion, gold_answer, read_cloze
from .cloze import KEPT_FIELDS, TASK, answer_rows

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gold:
    row: dict[str, Any]
    # None if no reader could answer it. It still counts, as wrong.
    question: ClozeQuestion | None
    index: int | None

    @property
    def abstract(self) -> str:
        return abstract_key(self.row)

    @property
    def is_most_frequent(self) -> bool:
        return (
            self.question is not None and self.index is not None and self.index == single_most_frequent(self.question)
        )

    def baselines(self) -> dict[str, float]:
        return baseline_credit(self.question, self.index) if self.question else {}

    def accepts(self, answer: object) -> bool:
        if self.question is None or not isinstance(answer, str):
            return False
        if self.question.has_identifiers and (found := IDENTIFIER.match(answer)):
            answer = found.group()
        try:
            return self.question.label_of(answer) == self.question.label_of(gold_answer(self.row))
        except ValueError:
            return False


@dataclass(frozen=True)
class Marked:
    """One model's answers."""

    name: str
    entity_mode: str
    records: list[dict[str, Any]]
    correct: list[bool]

    @property
    def scores(self) -> list[float] | None:
        """The top answers' scores, unless the predictions came without."""
        scores = [0.0 if "error" in record else record.get("score") for record in self.records]
        return scores if all(isinstance(score, int | float) and 0 <= score <= 1 for score in scores) else None  # type: ignore[return-value]


def read_gold(paths: Sequence[PathLike]) -> list[Gold]:
    gold, faults = [], []
    for path in paths:
        for number, row in enumerate(read_cloze_rows(local_path(path))):
            try:
                if isinstance(row, ValueError):
                    raise row
                answer = gold_answer(row)
            except ValueError as error:
                raise ValueError(f"{path}, item {number}: {error} Scoring needs every gold row whole.") from None
            try:
                question = read_cloze(row)
                gold.append(Gold(row, question, question.index_of(answer)))
            except ValueError as error:
                gold.append(Gold(row, None, None))
                faults.append(f"{path}, item {number}: {error}")
    if len(faults) == len(gold):
        raise ValueError(faults[0] if faults else f"{', '.join(map(str, paths))}: no questions to score.")
    if faults:
        logger.warning("%d questions can't be answered, and count as wrong. The first is %s", len(faults), faults[0])
    return gold


def mark_model(gold: Sequence[Gold], model: str | None, **options: Any) -> Marked:
    pipe = load_pipeline(model, TASK, **options)
    records = answer_rows(pipe, (one.row for one in gold))
    return _marked(gold, model or "starter", pipe.model.config.entity_mode, records)


def mark_predictions(gold: Sequence[Gold], path: PathLike) -> Marked:
    return _marked(gold, str(path), "", _aligned(gold, path))


def _marked(gold: Sequence[Gold], name: str, entity_mode: str, records: Iterable[dict[str, Any]]) -> Marked:
    kept = [{key: value for key, value in record.items() if key != "ranking"} for record in records]
    correct = [one.accepts(record.get("answer")) for one, record in zip(gold, kept, strict=True)]
    if failed := [record for record in kept if "error" in record]:
        logger.warning(
            "%s gave no answer to %d questions, which count as wrong: %s", name, len(failed), failed[0]["error"]
        )
    return Marked(name, entity_mode, kept, correct)


def _is_not_finite(score: object) -> bool:
    """A table's scores are text."""
    return str(score).lower().lstrip("+-") in ("nan", "inf", "infinity")


def _aligned(gold: Sequence[Gold], path: PathLike) -> Iterator[dict[str, Any]]:
    """Predictions are matched by place, so any sign that they are for another file, or reordered, is an error."""
    first = 0
    for number, (one, record) in enumerate(zip_longest(gold, read_cloze_rows(path))):
        if one is None or record is None:
            raise ValueError(
                f"{path} has {'more' if one is None else 'fewer'} rows than the {len(gold)} gold questions."
            )
        if isinstance(record, ValueError) or not {"answer", "error"} & record.keys():
            raise ValueError(f"{path}, item {number}: not a prediction. It needs an 'answer'.")
        ranking = record["ranking"] if isinstance(record.get("ranking"), list) else []
        if any(_is_not_finite(entry.get("score")) for entry in (record, *ranking) if isinstance(entry, dict)):
            raise ValueError(f"{path}, item {number}: a score is NaN or infinite, so the model that gave it is broken.")
        # Predictions for several gold files, joined, each count from 0.
        first = number if record.get("index") == 0 else first
        expected = {"index": number - first} | {key: one.row[key] for key in KEPT_FIELDS if key in one.row}
        for key, value in expected.items():
            if str(record.get(key, value)) != str(value):
                raise ValueError(
                    f"{path}, item {number}: its {key} is {record[key]!r}, but the gold row's is {value!r}."
                )
        yield record
