"""Training the field extractor, from labelled papers or from a reviewer's corrections."""

import logging
import random
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import cycle, pairwise
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import torch
import yaml
from pydantic import NonNegativeInt
from scipy.special import expit, logit
from torch.nn.functional import cross_entropy

from ..data.bioasq import read_bioasq
from ..data.review.files import is_corrections
from ..data.review.labels import corrected_papers
from ..data.trial_labels import LabelledPaper, for_training, read_labelled
from ..metrics.calibration import fit_by_group
from ..metrics.cells import Marked, cell_f1, mark, right_when_sure
from ..modeling.extraction import Cell
from ..modeling.sentences import sentence_spans
from ..modeling.text import Span, words
from ..pipelines.pipeline_base import ReaderPipeline
from ..pipelines.pipeline_extraction import ExtractionPipeline
from ..runtime.sharding import answer_sharded
from .recipe import data_files
from .settings import Settings, Share
from .task import TrainingTask

logger = logging.getLogger(__name__)

_THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_FEWEST_TO_FIT = 300  # filled dev cells; with fewer, the scores keep the calibration that they had
_CHOICE = re.compile(r"\{([^{}]*)\}")


class ExtractionSettings(Settings):
    """docs/reference/extraction.md describes each setting."""

    papers: list[str] = []
    test: list[str] = []
    other_questions: list[str] = []
    holdout: Share = 0.2
    wordings: NonNegativeInt = 0
    variants: NonNegativeInt = 0


def wordings(count: int, rng: random.Random) -> list[tuple[str, str | None]]:
    """Ways to ask for each trial field, and as many questions that look like them and that no field answers."""
    written = yaml.safe_load(Path(__file__).with_name("wordings.yaml").read_text(encoding="utf-8"))
    slots, others = written.pop("slots"), written.pop("other")
    drawn = []
    for _ in range(count):
        name = rng.choice(list(written)) if rng.random() < 0.6 else None
        text = rng.choice(written[name] if name else others)
        while choice := _CHOICE.search(text):
            text = text.replace(choice[0], rng.choice(slots.get(choice[1]) or choice[1].split("|")), 1)
        text = " ".join(text.split()).replace(" ?", "?")
        drawn.append((text.rstrip("?") if rng.random() < 0.15 else text, name))
    return drawn


def variant(paper: LabelledPaper, rng: random.Random) -> LabelledPaper:
    """With other digits, and without some sentences that hold no label. A few papers are otherwise learnt by heart."""
    labelled = [span for spans in paper.fields.values() for span in spans]
    starts = [0, *(start for start, _ in sentence_spans(paper.text)[1:])]
    text, fields = "", {name: list[Span]() for name in paper.fields}
    for first, last in pairwise([*starts, len(paper.text)]):
        if rng.random() < 0.5 or any(start < last and first < end for start, end in labelled):
            shift, text = len(text) - first, text + paper.text[first:last]
            for name, spans in paper.fields.items():
                fields[name] += [(start + shift, end + shift) for start, end in spans if first <= start < last]
    digits = str.maketrans("123456789", "".join(rng.sample("123456789", 9)))
    return LabelledPaper(text.translate(digits), fields, paper.corpus) if text else paper


def _key(paper: LabelledPaper) -> tuple[str, ...]:
    """Corpora share no ids, and space their text differently."""
    return tuple(words(paper.text)[:12])


class ExtractionTask(TrainingTask):
    settings_class = ExtractionSettings
    settings: ExtractionSettings
    metric = "cell_f1"
    needs_dev = False

    def read(self, patterns: Sequence[str]) -> list[LabelledPaper]:
        papers = []
        for path in data_files(patterns):
            if not is_corrections(path):
                papers += read_labelled(path)
                continue
            if not self.settings.papers:
                raise ValueError(f"{path} holds corrections. Name the exports of their papers with --papers.")
            corrected, questions = corrected_papers(path, data_files(self.settings.papers))
            self.model.config.known_questions = self.model.config.known_questions | questions
            papers += corrected
        return papers

    @cached_property
    def split(self) -> tuple[list[LabelledPaper], list[LabelledPaper]]:
        """The training papers and the dev papers. With no dev files, a share of the training papers is held out."""
        given, dev = self.read(self.recipe.train), self.read(self.recipe.dev)
        if not self.recipe.dev:
            dev = random.Random(self.recipe.seed).sample(given, round(self.settings.holdout * len(given)))
        if not any(spans for paper in dev for spans in paper.fields.values()):
            raise ValueError("No dev paper has a filled cell to score. Give more papers, or a --dev file.")
        held_out = set(map(_key, [*dev, *self.read(self.settings.test)]))
        kept = [paper for paper in map(for_training, given) if paper.fields and _key(paper) not in held_out]
        logger.info("Papers: %d to train on and %d for dev.", len(kept), len(dev))
        return kept, dev

    def train_items(self) -> list[dict[str, Any]]:
        rng, papers = random.Random(self.recipe.seed), self.split[0]
        papers = papers + [variant(paper, rng) for paper in papers * self.settings.variants]
        items: list[dict[str, Any]] = [
            {
                "context": one.text,
                "spans": {name: [{"start": a, "end": b} for a, b in own] for name, own in one.fields.items()},
            }
            for one in papers
        ]
        if self.model.config.trained:
            self._keep_other_fields(items)
        self.model.add_fields([name for paper in papers for name in paper.fields])
        # Each paper carries one question, so that every step trains both heads.
        for item, (text, name) in zip(items, cycle(self.questions(len(items)))):
            item |= {"question": text, "field": name}
        return items

    def questions(self, count: int) -> list[tuple[str, str | None]]:
        """Wordings, each with the field that it asks for."""
        rng = random.Random(self.recipe.seed)
        asked = [pair for pair in wordings(count, rng) if pair[1] in self.model.config.question_classes]
        if self.settings.other_questions:
            others = read_bioasq(data_files(self.settings.other_questions))
            asked += [(question.body, None) for question in rng.choices(others, k=len(asked) // 10)]
        rng.shuffle(asked)
        return asked

    def _keep_other_fields(self, items: Sequence[dict[str, Any]]) -> None:
        """Label the fields that the data leaves unknown with the model's own cells, so that it doesn't forget them."""
        rows = answer_sharded(self.pipeline(), [{"context": item["context"]} for item in items])
        for item, row in zip(items, rows, strict=True):
            own = {name: [one["evidence"][0] for one in cell["answers"]] if cell else [] for name, cell in row.items()}
            item["spans"] = own | item["spans"]

    def dev_rows(self, pipe: ReaderPipeline) -> list[dict[str, Cell | None]]:
        """With every cell filled, so that thresholds can be tried."""
        return list(answer_sharded(pipe, ({"context": paper.text} for paper in self.split[1]), threshold=0))

    def figures(self, rows: Sequence[Mapping[str, Cell | None]], threshold: float) -> dict[str, float]:
        marks: dict[str, list[Marked]] = {}
        for paper, row in zip(self.split[1], rows, strict=True):
            marks.setdefault(paper.corpus, []).extend(mark(paper, row))
        scores = {
            f"{corpus} {name} f1".strip(): value
            for corpus, own in marks.items()
            for name, value in cell_f1(own, threshold).items()
        }
        sure = right_when_sure([one for own in marks.values() for one in own])
        return {"cell_f1": fmean(scores.values()), "right_when_sure": sure, **scores}

    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        return self.figures(self.dev_rows(pipe), pipe.model.config.threshold)

    def fit_questions(self) -> None:
        """Fit the question head again, on many more wordings than the papers could carry."""
        asked, head = list(dict(self.questions(self.settings.wordings)).items()), self.model.questions
        means: list[torch.Tensor] = []
        pipe = cast(ExtractionPipeline, self.pipeline())
        with head.register_forward_pre_hook(lambda _, inputs: means.append(inputs[0].clone())):
            for first in range(0, len(asked), 256):
                pipe.match([text for text, _ in asked[first : first + 256]])
        features = torch.cat(means)
        classes = torch.tensor(
            [self.model.config.question_classes.index(name) for _, name in asked], device=features.device
        )
        optimizer = torch.optim.LBFGS(head.parameters(), max_iter=300, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            # Each class counts alike, or "no field" would win every wording that is new.
            weights = torch.bincount(classes, minlength=head.out_features).clamp(min=1) ** -0.75
            total = cross_entropy(head(features), classes, weights) + 1e-3 * head.weight.square().sum()
            total.backward()
            return total

        optimizer.step(loss)

    def finish(self, pipe: ReaderPipeline, scores: dict[str, float]) -> dict[str, float]:
        if self.settings.wordings:
            self.fit_questions()
        config, rows = pipe.model.config, self.dev_rows(pipe)
        # A cell that its corpus may simply have passed over is no sign of an error.
        marks = (one for paper, row in zip(self.split[1], rows, strict=True) for one in mark(for_training(paper), row))
        if len(filled := [one for one in marks if one.score]) < _FEWEST_TO_FIT:
            return scores
        scale, biases = config.score_scale, config.score_biases

        def log_odds(name: str, score: float | None) -> float:
            return float(logit(score) - biases.get(name, 0.0)) / scale

        config.score_scale, config.score_biases = fit_by_group(
            [log_odds(one.field, one.score) for one in filled],
            [one.field for one in filled],
            [one.right for one in filled],
        )
        for name, cell in ((name, cell) for row in rows for name, cell in row.items() if cell):
            cell["score"] = pipe.processor.calibrated(name, float(expit(log_odds(name, cell["score"]))))
        config.threshold = max(_THRESHOLDS, key=lambda least: self.figures(rows, least)["cell_f1"])
        return self.figures(rows, config.threshold)
