"""Training the factoid reader from BioASQ or SQuAD files, and fitting its re-ranker."""

import logging
import random
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from ..data.bioasq import BioASQQuestion
from ..data.json_stream import stream_values
from ..data.library import read_library
from ..data.span_abstracts import abstracts_by_question, empty_sentences, locate_in_abstracts, sentences_of
from ..data.span_examples import SpanExample, locate_answers, near_misses, sample_passages
from ..metrics.bioasq import score_bioasq
from ..modeling.answer_ranking import Candidates
from ..modeling.fields import Item
from ..pipelines.pipeline_base import ReaderPipeline
from ..runtime.sharding import answer_sharded
from .bioasq_task import BioASQSettings, BioASQTask
from .recipe import data_files
from .reranker import Labelled, fit_reranker, right_forms
from .task import decoding_with

logger = logging.getLogger(__name__)

_RERANKER_PASSAGES = 15  # a question; more cost time and change little
_TIE = 0.005  # less than one question of a BioASQ edition; a tie goes to the re-ranker, whose scores are calibrated
_FEWEST_TO_FIT = 50  # questions with a right answer among their candidates


class SpanSettings(BioASQSettings):
    """docs/reference/factoid-and-list.md describes each setting."""

    normalise_answers: bool = True
    positives: PositiveInt | None = None
    negatives: NonNegativeInt = 1
    near_misses: NonNegativeFloat = 0.0
    cited_abstracts: list[str] = []
    whole_abstracts: PositiveInt = 2
    empty_sentences: NonNegativeInt = 2
    other_papers: list[str] = []
    other_sentences: NonNegativeFloat = 1.5
    other_abstracts: NonNegativeFloat = 0.3
    reranker_questions: NonNegativeInt = 0


class FactoidTask(BioASQTask):
    settings_class = SpanSettings
    settings: SpanSettings
    metric = "factoid_mrr"
    question_type: ClassVar[str] = "factoid"
    # Whether a question's answers are rivals.
    exclusive: ClassVar[bool] = True
    last_scored: tuple[dict[str, float], Sequence[Candidates | None]] = ({}, ())

    @cached_property
    def questions(self) -> list[BioASQQuestion]:
        return self.training_questions()

    def train_items(self) -> list[Item]:
        settings = self.settings
        located, report = locate_answers(self.questions, settings.normalise_answers)
        rng = random.Random(self.recipe.seed)
        examples = sample_passages(located, settings.positives, settings.negatives, rng)
        examples += near_misses(located, settings.near_misses, rng)
        examples += self.from_cited_abstracts(rng) + self.from_other_papers(located, rng)
        without = sum(not example.answers for example in examples)
        logger.info("%s\nTraining on %d passages, %d of them without an answer.", report, len(examples), without)
        return [
            {
                "question": example.question,
                "context": example.passage,
                "answers": [[{"start": start, "end": end} for start, end in spans] for spans in example.answers],
            }
            for example in examples
        ]

    def from_cited_abstracts(self, rng: random.Random) -> list[SpanExample]:
        settings = self.settings
        rows = (row for path in data_files(settings.cited_abstracts) for row in stream_values(path))
        cited = abstracts_by_question(rows, self.read([*self.recipe.dev, *settings.test]))
        located = locate_in_abstracts(self.questions, cited, settings.normalise_answers)
        whole = sample_passages(located, settings.whole_abstracts, 0, rng)
        return whole + empty_sentences(located, settings.empty_sentences, rng)

    def from_other_papers(self, located: list[list[SpanExample]], rng: random.Random) -> list[SpanExample]:
        """What a search would find for each question among papers that don't answer it."""
        settings = self.settings
        if not settings.other_papers:
            return []
        texts = [paper.text for paper in read_library(data_files(settings.other_papers)).documents]
        sentences = near_misses(located, settings.other_sentences, rng, sentences_of(texts))
        return sentences + near_misses(located, settings.other_abstracts, rng, texts)

    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        dev = unranked_answers(pipe, self.dev)
        self.last_scored = self.tuned_figures(dev), dev
        return self.last_scored[0]

    def finish(self, pipe: ReaderPipeline, scores: dict[str, float]) -> dict[str, float]:
        """Fit the re-ranker on the last training questions, and keep it unless it does clearly worse on dev."""
        config, wanted = self.model.config, self.settings.reranker_questions
        # Dev is read again only if the best epoch was not the last.
        dev = self.last_scored[1] if self.last_scored[0] == scores != {} else unranked_answers(pipe, self.dev)
        before, earlier = self.tuned_figures(dev), config.reranker
        if not wanted:
            return before
        questions = [question for question in self.questions if question.exact_answer and question.snippets][-wanted:]
        labelled = _labelled(questions, unranked_answers(pipe, questions, _RERANKER_PASSAGES))
        if (usable := sum(right_forms(*pair).any() for pair in labelled)) < _FEWEST_TO_FIT:
            logger.info("Re-ranker: not fitted; it needs %d answerable questions, not %d.", _FEWEST_TO_FIT, usable)
            return before
        weights = fit_reranker(labelled, self.exclusive)
        # The reader is surer of questions that it trained on, so the level of the scores is set on dev.
        config.reranker = fit_reranker(_labelled(self.dev, dev), self.exclusive, weights, free=["bias"])
        after = self.tuned_figures(dev)
        kept = after[self.metric] >= before[self.metric] - _TIE
        verdict = "kept" if kept else "dropped"
        logger.info(
            "Re-ranker: %s; dev %s %.4f to %.4f.", verdict, self.metric, before[self.metric], after[self.metric]
        )
        if not kept:
            config.reranker = earlier
        return self.tuned_figures(dev)

    def tuned_figures(self, dev: Sequence[Candidates | None]) -> dict[str, float]:
        """The dev figures, after setting whatever in the model's config is tuned on dev."""
        return self.figures(dev)

    def figures(self, dev: Sequence[Candidates | None], **options: Any) -> dict[str, float]:
        select = self.model.processor.select
        submission = [
            {"id": question.id, "exact_answer": [[ranked.text] for ranked in select(one, **options)] if one else []}
            for question, one in zip(self.dev, dev, strict=True)
        ]
        scores = score_bioasq(self.dev, submission).mean
        return {name: value for name, value in scores.items() if name.startswith(self.question_type)}


def unranked_answers(
    pipe: ReaderPipeline, questions: Sequence[BioASQQuestion], passages: int | None = None
) -> list[Candidates | None]:
    """Each question's candidates, to be ranked in several ways after one reading; None where the pipeline refuses."""
    unranked = decoding_with(pipe, pipe.processor.candidates)
    items = [{"question": question.body, "context": question.passages[:passages]} for question in questions]
    return [None if isinstance(one, ValueError) else one for one in answer_sharded(unranked, items, keep_going=True)]


def _labelled(questions: Sequence[BioASQQuestion], candidates: Sequence[Candidates | None]) -> list[Labelled]:
    pairs = zip(questions, candidates, strict=True)
    return [(one.forms, question.exact_answer) for question, one in pairs if one and question.exact_answer]
