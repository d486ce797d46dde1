"""Training the evidence reader, and fitting its scores and its threshold for "not found"."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeInt
from scipy.optimize import minimize
from scipy.special import expit

from ..data.evidence_files import EvidenceData, LabelledQuestion, read_evidence
from ..data.evidence_questions import denial_questions, effect_questions, paper_question, title_questions
from ..data.library import Library
from ..data.sentence_roles import FINDING
from ..modeling.evidence import FEATURES
from ..pipelines.pipeline_base import ReaderPipeline
from ..runtime.sharding import answer_sharded
from ..search.corpus import Corpus
from ..search.names import Names
from ..search.query import Query
from .evidence_examples import ExampleMaker, Item
from .evidence_papers import HeldOut, all_papers
from .recipe import data_files
from .settings import Settings
from .task import TrainingTask, decoding_with

logger = logging.getLogger(__name__)

_DEV_ITEMS = 400
# The threshold is fitted on this many of the papers that a search finds, the question's own and others.
_OWN_PAPERS, _OTHER_PAPERS, _SENTENCES_A_PAPER = 2, 6, 3
_FEWEST_TO_FIT = 50  # questions


class EvidenceSettings(Settings):
    """docs/reference/evidence.md describes each setting."""

    cited_abstracts: list[str] = []
    test: list[str] = []
    paper_questions: NonNegativeInt = 300
    mix: Literal["stances", "search"] = "stances"


class EvidenceTask(TrainingTask):
    settings_class = EvidenceSettings
    settings: EvidenceSettings
    metric = "mean_accuracy"

    def read(self, patterns: Sequence[str]) -> EvidenceData:
        return read_evidence(data_files(patterns), data_files(self.settings.cited_abstracts))

    @cached_property
    def dev(self) -> EvidenceData:
        data = self.read(self.recipe.dev)
        if not data.effects and not any(cited.evidence for question in data.questions for cited in question.cited):
            raise ValueError(f"{', '.join(self.recipe.dev)}: no question has evidence to be judged against.")
        return data

    @cached_property
    def training(self) -> EvidenceData:
        given = self.read(self.recipe.train)
        kept = HeldOut(self.dev, self.read(self.settings.test)).remove_from(given)
        logger.info(
            "Dropped %d questions, %d trial results and %d papers that are in the dev or test data.",
            len(given.questions) - len(kept.questions),
            len(given.effects) - len(kept.effects),
            len(all_papers(given)) - len(all_papers(kept)),
        )
        return kept

    def questions(self, data: EvidenceData, rng: random.Random) -> Iterator[LabelledQuestion]:
        yield from data.questions
        for effect in data.effects:
            yield from effect_questions(effect, rng)
        for paper in data.papers:
            yield from title_questions(paper, rng)
            yield from denial_questions(paper)
        for paper in rng.sample(data.papers, min(len(data.papers), self.settings.paper_questions)):
            yield from paper_question(paper, rng)

    def items(self, data: EvidenceData) -> list[Item]:
        rng = random.Random(self.recipe.seed)
        maker, items, counts = ExampleMaker(data, rng, self.settings.mix), [], Counter[str]()
        for question in self.questions(data, rng):
            for item in maker.items(question):
                items.append(item)
                counts[question.source] += len(item["sentences"])
        logger.info("Sentences: %s.", ", ".join(f"{count:,} {source}" for source, count in counts.most_common()))
        return items

    def train_items(self) -> list[Item]:
        typed = [question for question in self.training.questions if question.type]
        # The way that BioASQ types its questions has drifted, so the later files count twice.
        again = [{"question": question.text, "type": question.type} for question in typed[len(typed) // 2 :]]
        return self.items(self.training) + (again if self.settings.mix == "stances" else [])

    def lengths(self, items: Sequence[Mapping[str, Any]]) -> list[int]:
        return [
            len(item["question"]) + max((one["end"] - one["start"] for one in item.get("sentences", ())), default=0)
            for item in items
        ]

    @cached_property
    def dev_items(self) -> list[Item]:
        items = [item for item in self.items(self.dev) if item["sentences"]]
        return random.Random(0).sample(items, min(len(items), _DEV_ITEMS))

    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        """How often each head is right on dev examples that are made as the training ones are."""
        right: dict[str, list[bool]] = defaultdict(list)
        for item, result in zip(self.dev_items, answer_sharded(pipe, self.dev_items), strict=True):
            for gold, said in zip(item["sentences"], result["evidence"], strict=True):
                if gold.get("relevant") is not None:
                    right["relevance"].append(gold["relevant"] == (said["score"] >= 0.5))
                if gold.get("stance") and gold.get("relevant") and "none" not in gold["stance"]:
                    right["stance"].append(max(said["stances"], key=said["stances"].get) in gold["stance"])
                if gold.get("role") and gold.get("section") == "":
                    right["finding"].append((gold["role"][0] in FINDING) == (said["finding"] >= 0.5))
        typed = [question for question in self.dev.questions if question.type]
        results = answer_sharded(pipe, ({"question": one.text} for one in typed))
        for question, result in zip(typed, results, strict=True):
            right["type"].append(question.type == result["type"])
        scores = {f"{name}_accuracy": fmean(values) for name, values in sorted(right.items())}
        return scores | {"mean_accuracy": fmean(scores.values())}

    def searches(self) -> Iterator[tuple[list[Item], list[Item]]]:
        """For dev questions that cite real abstracts, what a search finds: in their own papers, and in others."""
        cited = [(question, {one.paper.text for one in question.cited if one.whole}) for question in self.dev.questions]
        asked = [(question, own) for question, own in cited if own and question.source == "bioasq"]
        known = (one for question in (*self.dev.questions, *self.training.questions) for one in question.cited)
        papers = list(
            {
                paper.text: paper for paper in (*(one.paper for one in known if one.whole), *self.training.papers)
            }.values()
        )
        if len(asked) < _FEWEST_TO_FIT:
            return
        corpus, names = Corpus(Library(papers, len(papers))), Names()
        for question, own in asked:
            query, sides = Query(question.text, corpus, names), []
            ranking = query.ranking(needs_names=True)[:50].tolist()
            for is_own, limit in ((True, _OWN_PAPERS), (False, _OTHER_PAPERS)):
                places = [place for place in ranking if (papers[place].text in own) == is_own][:limit]
                sides.append([query.put_to(place, _SENTENCES_A_PAPER).as_item() for place in places])
            yield sides[0], sides[1]

    def finish(self, pipe: ReaderPipeline, scores: dict[str, float]) -> dict[str, float]:
        """Weigh the features so that a question's best sentence tells whether its own papers are there."""
        if not (searches := list(self.searches())):
            return scores
        processor = pipe.processor
        raw = decoding_with(
            pipe, lambda batch, output: map(processor.features, batch, processor.split_logits(batch, output))
        )
        features = answer_sharded(raw, (item for sides in searches for items in sides for item in items))
        # A search that finds nothing counts as one sentence that is surely no answer.
        nothing = np.array([[-30.0] + [0] * (len(FEATURES) - 1)])
        sides = [[np.vstack([nothing, *(next(features) for _ in items)]) for items in pair] for pair in searches]
        present, absent = [np.vstack(pair) for pair in sides], [others for _, others in sides]

        def loss(weights: np.ndarray) -> float:
            # A soft maximum over each question's sentences.
            high, low = ([np.logaddexp.reduce(3 * rows @ weights) / 3 for rows in side] for side in (present, absent))
            return np.logaddexp(0, -np.array(high)).mean() + np.logaddexp(0, low).mean() + 1e-3 * weights @ weights

        weights = minimize(loss, np.eye(len(FEATURES))[0]).x
        with_own, without = ([float(expit((rows @ weights).max())) for rows in side] for side in (present, absent))
        config = pipe.model.config
        config.relevance_weights = dict(zip(FEATURES, weights.tolist(), strict=True))
        config.threshold = balanced_threshold(with_own, without)
        answered, refused = (
            fmean(best >= config.threshold for best in with_own),
            fmean(best < config.threshold for best in without),
        )
        return scores | {"answered": answered, "not_found": refused}


def balanced_threshold(answerable: Sequence[float], unanswerable: Sequence[float]) -> float:
    """The threshold at which wrong refusals and wrong answers are rarest, judged by the commoner of the two."""
    values = sorted({0.0, 1.0, *answerable, *unanswerable})

    def errors(threshold: float) -> tuple[float, float]:
        refused = fmean(score < threshold for score in answerable)
        answered = fmean(score >= threshold for score in unanswerable)
        return max(refused, answered), refused + answered

    return min(((low + high) / 2 for low, high in zip(values, values[1:], strict=False)), key=errors)
