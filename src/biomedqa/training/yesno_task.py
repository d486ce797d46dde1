"""Training the yes/no classifier on pairs of a question and a passage."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from typing import cast

from pydantic import NonNegativeFloat, PositiveInt

from ..data.span_examples import SpanExample, near_misses
from ..metrics.bioasq import score_bioasq, score_yesno
from ..metrics.calibration import fit_temperature
from ..modeling.fields import Item
from ..modeling.votes import Verdict, with_maybe
from ..pipelines.pipeline_base import Answer, ReaderPipeline
from .bioasq_task import BioASQSettings, BioASQTask

logger = logging.getLogger(__name__)

_MAYBE_WEIGHTS = [round(1.25**step, 3) for step in range(-6, 22)]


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
    maybes = [item for item in items if item["answer"] == "maybe"]
    return [item for side in sides.values() for item in rng.sample(side, size)] + maybes


def fit_maybe_weight(results: Sequence[Answer], gold: Sequence[str]) -> float:
    """The weight with the best macro-F1, or 0 if no gold answer is "maybe"."""

    def macro_f1(weight: float) -> float:
        return score_yesno([with_maybe(cast(Verdict, one), weight)["answer"] for one in results], gold)[
            "yesno_macro_f1"
        ]

    return max(_MAYBE_WEIGHTS, key=macro_f1) if "maybe" in gold else 0.0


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
        config = pipe.model.config
        config.temperature, config.maybe_weight = 1.0, 0.0
        sided = [(gold, result) for gold, result in self._answered(pipe) if gold != "maybe"]
        config.temperature = fit_temperature(
            [[result["score"], 1 - result["score"]] for _, result in sided],
            [int(result["answer"] != gold) for gold, result in sided],
        )
        if not any(question.exact_answer == "maybe" for question in self.dev):
            return scores
        gold, results = zip(*self._answered(pipe), strict=True)
        config.maybe_weight = fit_maybe_weight(results, gold)
        return self.score(pipe)

    def _answered(self, pipe: ReaderPipeline) -> list[tuple[str, Answer]]:
        pairs = zip(self.dev, self.dev_results(pipe), strict=True)
        return [(str(question.exact_answer), result) for question, result in pairs if result]


def _tally(items: Sequence[Item]) -> str:
    counts = Counter(item["answer"] for item in items)
    return ", ".join(f"{count:,} {answer}" for answer, count in counts.most_common()) or "none"
