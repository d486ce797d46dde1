"""Marking cloze answers against gold ones."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..data.files import PathLike
from ..data.flat_rows import abstract_key, read_flat_rows
from ..data.row_sources import local_path
from ..hub.loading import load_pipeline
from ..language_models.reader import LanguageReader
from ..metrics.cloze_baselines import baseline_credit, single_most_frequent
from ..modeling.cloze_questions import IDENTIFIER, ClozeQuestion, gold_answer, read_cloze
from .comparison import Comparison, Mark
from .rows import aligned, answer_rows, report_failures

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
        for number, row in enumerate(read_flat_rows(local_path(path))):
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
    pipe = load_pipeline(model, "cloze-qa", **options)
    records = answer_rows(pipe, (one.row for one in gold))
    mode = "" if isinstance(pipe, LanguageReader) else pipe.model.config.entity_mode
    return _marked(gold, model or "starter", mode, records)


def mark_predictions(gold: Sequence[Gold], path: PathLike) -> Marked:
    return _marked(gold, str(path), "", aligned([one.row for one in gold], path))


def _marked(gold: Sequence[Gold], name: str, entity_mode: str, records: Iterable[dict[str, Any]]) -> Marked:
    kept = [{key: value for key, value in record.items() if key != "ranking"} for record in records]
    correct = [one.accepts(record.get("answer")) for one, record in zip(gold, kept, strict=True)]
    report_failures(name, kept)
    return Marked(name, entity_mode, kept, correct)


def compare_cloze(gold: Sequence[Gold], models: Sequence[Marked]) -> Comparison:
    def mark(one: Gold, record: dict[str, Any], right: bool) -> Mark:
        names = {own.label: own.names[0] for own in (one.question.candidates if one.question else ()) if own.names}
        answers = (names.get(label, label) for label in (gold_answer(one.row), str(record.get("answer") or "")))
        question = (
            IDENTIFIER.sub(lambda found: names.get(found[0], found[0]), one.question.question) if one.question else ""
        )
        return Mark(question, next(answers), next(answers), {"accuracy": float(right)})

    return Comparison([one.name for one in models], [list(map(mark, gold, one.records, one.correct)) for one in models])
