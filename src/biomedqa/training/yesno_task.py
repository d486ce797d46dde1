"""Training the yes/no classifier on pairs of a question and a passage."""

import logging
import random
from collections import Counter
from collections.abc import Sequence

from pydantic import NonNegativeFloat, PositiveInt

from ..data.span_examples import SpanExample, near_misses
from ..metrics.bioasq import score_bioasq
from ..metrics.calibration import fit_temperature
from ..modeling.fields import Item
from ..pipelines.pipeline_base import ReaderPipeline
from .bioasq_task import BioASQSettings, BioASQTask

logger = logging.getLogger(__name__)


class YesNoSettings(BioASQSettings):
    """docs/reference/yesno.md describes each setting."""

    downsample: bool = True
    max_passages: PositiveInt | None = None
    near_misses: NonNegativeFloat = 0.0
    unrelated: NonNegativeFloat = 0.0


def downsample(items: Sequence[Item], rng: random.Random) -> list[Item]:
    """As many "yes" as "no" pairs: all of the rarer answer, and a sample of the other (Yoon et al., Table 3)."""
    sides = {answer: [item for item in items if item["answer"] == answer] for answer in ("yes", "no")}
    size = min(map(len, sides.values()))
    if items and not size:
        raise ValueError(f"Every training answer is {items[0]['answer']!r}. Training needs both 'yes' and 'no'.")
    return [item for side in sides.values() for item in rng.sample(side, size)]


class YesNoTask(BioASQTask):
    settings_class = YesNoSettings
    settings: YesNoSettings
    metric = "yesno_macro_f1"
    question_type = "yesno"

    def train_items(self) -> list[Item]:
        settings, rng = self.settings, random.Random(self.recipe.seed)
        questions = self.answered_questions()
        items: list[Item] = [
            {"question": question.body, "context": passage, "answer": question.exact_answer}
            for question in questions
            for passage in rng.sample(question.passages, len(question.passages))[: settings.max_passages]
        ]
        logger.info("Pairs: %s.", _tally(items))
        if settings.downsample:
            items = downsample(items, rng)
        examples = [[SpanExample(question.body, passage) for passage in question.passages] for question in questions]
        misses = near_misses(examples, settings.near_misses, rng)
        for _ in range(round(settings.unrelated * len(questions))):
            asked, passage = rng.choice(questions), rng.choice(rng.choice(questions).passages)
            if passage not in asked.passages:
                misses.append(SpanExample(asked.body, passage))
        items += [{"question": miss.question, "context": miss.passage, "answer": "neither"} for miss in misses]
        logger.info("Training on %s.", _tally(items))
        return items

    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        pairs = zip(self.dev, self.dev_results(pipe), strict=True)
        submission = [{"id": question.id, "exact_answer": result.get("answer")} for question, result in pairs]
        return {name: value for name, value in score_bioasq(self.dev, submission).mean.items() if "yesno" in name}

    def finish(self, pipe: ReaderPipeline, scores: dict[str, float]) -> dict[str, float]:
        pipe.model.config.temperature = 1.0
        pairs = [pair for pair in zip(self.dev, self.dev_results(pipe), strict=True) if pair[1]]
        pipe.model.config.temperature = fit_temperature(
            [[result["score"], 1 - result["score"]] for _, result in pairs],
            [int(result["answer"] != question.exact_answer) for question, result in pairs],
        )
        return scores


def _tally(items: Sequence[Item]) -> str:
    counts = Counter(item["answer"] for item in items)
    return ", ".join(f"{count:,} {answer}" for answer, count in counts.most_common()) or "none"
