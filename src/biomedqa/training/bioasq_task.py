"""What the BioASQ tasks share: reading questions, keeping held-out ones out of training, and answering dev."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from ..data.abstracts import with_abstracts
from ..data.bioasq import BioASQQuestion
from ..data.corrections import apply_corrections, read_corrections
from ..data.overlap import drop_overlap
from ..data.squad import read_questions
from ..pipelines.pipeline_base import Answer, ReaderPipeline
from ..runtime.sharding import answer_sharded
from .recipe import data_files
from .settings import Settings
from .task import TrainingTask

logger = logging.getLogger(__name__)


class BioASQSettings(Settings):
    corrections: str | None = None
    abstracts: list[str] = []
    test: list[str] = []


class BioASQTask(TrainingTask):
    settings: BioASQSettings
    # None takes questions of every type.
    question_type: ClassVar[str | None] = None

    def has_gold(self, question: BioASQQuestion) -> bool:
        return bool(question.exact_answer)

    def read(self, paths: Sequence[str]) -> list[BioASQQuestion]:
        return read_questions(data_files(paths), self.question_type or "summary")

    def of_our_type(self, questions: Sequence[BioASQQuestion]) -> list[BioASQQuestion]:
        ours = [question for question in questions if self.question_type in (None, question.type)]
        exports = data_files(self.settings.abstracts)
        return with_abstracts(ours, exports) if exports and ours else ours

    @cached_property
    def dev(self) -> list[BioASQQuestion]:
        questions = [question for question in self.of_our_type(self.read(self.recipe.dev)) if self.has_gold(question)]
        if not any(question.snippets for question in questions):
            kind = f"{self.question_type} question" if self.question_type else "question"
            raise ValueError(f"{', '.join(self.recipe.dev)}: no {kind} has both snippets and a gold answer.")
        return questions

    def training_questions(self) -> list[BioASQQuestion]:
        """The training questions of our type, corrected, less those that are held out or that the model refuses."""
        settings = self.settings
        logger.info("Dev: %d questions.", len(self.dev))
        held_out = self.read([*self.recipe.dev, *settings.test])
        questions, _ = drop_overlap(self.of_our_type(self.read(self.recipe.train)), held_out)
        if settings.corrections:
            questions, counts = apply_corrections(questions, read_corrections(data_files([settings.corrections])[0]))
            logger.info("%s", counts)
        return [question for question in questions if self.fits(question)]

    def answered_questions(self) -> list[BioASQQuestion]:
        """The training questions that have both passages and a gold answer."""
        questions = self.training_questions()
        with_passages = [question for question in questions if question.snippets]
        used = [question for question in with_passages if self.has_gold(question)]
        logger.info(
            "Questions: %d of %d used; dropped %d with no passages and %d with no gold answer.",
            *(len(used), len(questions), len(questions) - len(with_passages), len(with_passages) - len(used)),
        )
        return used

    def fits(self, question: BioASQQuestion) -> bool:
        """Find out now, not in the middle of an epoch, whether the model would refuse a question."""
        processor = self.model.processor
        try:
            if question.snippets:
                processor.read({"question": question.body, "context": question.passages})
                processor.encode(processor.read({"question": question.body, "context": "A passage."}))
        except ValueError as error:
            logger.warning("Dropped question %s: %s", question.id, error)
            return False
        return True

    def dev_results(self, pipe: ReaderPipeline, **options: object) -> list[Answer]:
        """The pipeline's result for each dev question. One that can't be read gets {}, and so counts as wrong."""
        items = [{"question": question.body, "context": question.passages} for question in self.dev]
        results = answer_sharded(pipe, items, keep_going=True, **options)
        return [{} if isinstance(result, ValueError) else result for result in results]
