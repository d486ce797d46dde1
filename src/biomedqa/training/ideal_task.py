"""Training the models of ideal answers: the sentence ranker and the answer generator."""

import logging
import random
from collections.abc import Sequence
from functools import partial

from pydantic import PositiveInt

from ..data.bioasq import BioASQQuestion
from ..data.span_examples import SpanExample, near_misses
from ..metrics.bioasq import score_bioasq
from ..metrics.rouge import rouge2
from ..modeling.fields import Item
from ..modeling.generator import AnswerGeneratorConfig
from ..pipelines.pipeline_base import ReaderPipeline
from .bioasq_task import BioASQSettings, BioASQTask
from .settings import Share

logger = logging.getLogger(__name__)

_DISTRACTORS = 3


class IdealSettings(BioASQSettings):
    """docs/reference/ideal-answers.md describes each setting."""

    max_passages: PositiveInt | None = None
    with_exact_answer: Share = 0.5
    with_distractors: Share = 0.0


class IdealTask(BioASQTask):
    settings_class = IdealSettings
    settings: IdealSettings
    metric = "rouge2_f1"

    def has_gold(self, question: BioASQQuestion) -> bool:
        return bool(question.ideal_answers)

    def train_items(self) -> list[Item]:
        questions, rng = self.answered_questions(), random.Random(self.recipe.seed)
        generates = self.recipe.model == AnswerGeneratorConfig.model_type
        items = self.triples(questions, rng) if generates else self.rankings(questions, rng)
        logger.info("Training on %d examples.", len(items))
        return items

    def item(self, question: BioASQQuestion, context: str | list[str], rng: random.Random) -> dict[str, object]:
        """Some examples go without their exact answer, since users may have none to give."""
        known = rng.random() < self.settings.with_exact_answer
        return {"question": question.body, "context": context, "exact_answer": question.exact_answer if known else None}

    def triples(self, questions: Sequence[BioASQQuestion], rng: random.Random) -> list[Item]:
        """An example a passage. Its target is the reference nearest to it, which leaves the least to invent."""
        items: list[Item] = []
        for question in questions:
            references = question.ideal_answers
            nearest = {text: max((rouge2(text, one).f1, one) for one in references) for text in question.passages}
            for passage in sorted(nearest, key=nearest.__getitem__, reverse=True)[: self.settings.max_passages]:
                items.append(self.item(question, passage, rng) | {"ideal_answer": nearest[passage][1]})
        return items

    def rankings(self, questions: Sequence[BioASQQuestion], rng: random.Random) -> list[Item]:
        """An example a question. A search brings passages that miss the point, so some examples hold such ones too."""
        settings = self.settings
        misses: dict[str, list[str]] = {}
        if settings.with_distractors:
            examples = [[SpanExample(question.body, text) for text in question.passages] for question in questions]
            for miss in near_misses(examples, _DISTRACTORS, rng):
                misses.setdefault(miss.question, []).append(miss.passage)
        items: list[Item] = []
        for question in questions:
            passages = question.passages[: settings.max_passages]
            contexts = [passages]
            if question.body in misses and rng.random() < settings.with_distractors:
                distractors = misses[question.body]
                at = rng.choice([0, rng.randint(0, len(passages))])
                contexts = [passages[:at] + distractors + passages[at:], distractors]
            rouge = partial(rouge2, references=question.ideal_answers)
            items += [self.item(question, context, rng) | {"rouge": rouge} for context in contexts]
        return items

    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        """Without exact answers: the gold ones would flatter the model."""
        pairs = zip(self.dev, self.dev_results(pipe), strict=True)
        submission = [{"id": question.id, "ideal_answer": result.get("answer")} for question, result in pairs]
        return {name: value for name, value in score_bioasq(self.dev, submission).mean.items() if "rouge" in name}
