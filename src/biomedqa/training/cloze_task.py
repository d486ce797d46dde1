"""Training a cloze reader."""

import json
import logging
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from accelerate.utils import send_to_device
from datasets import Dataset
from pydantic import Field, PositiveFloat, PositiveInt

from ..data.cloze_building import Filters, Form, Source
from ..data.cloze_dataset import load_cloze
from ..hub.loading import load_pipeline
from ..metrics.calibration import fit_temperature
from ..modeling.base import ReaderModel
from ..modeling.cloze import ClozeProcessor
from ..modeling.cloze_questions import gold_answer
from ..modeling.ensemble import WeightedEnsemble
from ..modeling.fields import Item
from ..modeling.mention import MentionReaderConfig
from ..pipelines.pipeline_base import ReaderPipeline
from ..runtime.sharding import answer_sharded
from .cloze_blanks import Passes, collate_shared, hiding_each_other
from .cloze_cache import cache_rows, collate_cached
from .precision import half_precision
from .recipe import data_files
from .run_folder import CACHE, WORK
from .settings import Recipe, Settings, Share
from .task import Collator, TrainingTask

logger = logging.getLogger(__name__)


class ClozeSettings(Settings):
    """docs/reference/training.md describes each setting."""

    sources: list[Source] = Field(default=["title"], min_length=1)
    filters: Filters = "none"
    forms: list[Form] = Field(default=["rows"], min_length=1)
    holdout: float = Field(default=0.0, ge=0, lt=1)
    max_dev: PositiveInt | None = None
    blanks: PositiveInt = 1
    cache_frozen: bool = True
    teacher: str | None = None
    teacher_weight: Share = 0.7
    teacher_temperature: PositiveFloat = 2.0

    def questions(self, patterns: Sequence[str], sources: Sequence[Source] = ()) -> Dataset:
        return load_cloze(data_files(patterns), sources=sources or self.sources, filters=self.filters, forms=self.forms)


def held_back(abstract: str, share: float) -> bool:
    return zlib.crc32(abstract.encode()) < share * 2**32


def _sample(dataset: Dataset, size: int | None, seed: int) -> Dataset:
    if size is None or size >= len(dataset):
        return dataset
    return dataset.select(np.sort(np.random.default_rng(seed).permutation(len(dataset))[:size]))


def _collate_rows(
    processor: ClozeProcessor, teacher: ClozeProcessor | None, is_shared: bool, items: Sequence[Item]
) -> dict[str, Any]:
    passes = [list(map(json.loads, cast(list[str], item["rows"] if is_shared else [item["row"]]))) for item in items]
    rows = [row for group in passes for row in group]
    # Both models get one reading of each question, so that their candidates are in one order.
    read = [list(map(processor.read, group)) for group in passes]
    shown = map(hiding_each_other, read, passes) if is_shared else read
    encoded = [processor.encode(question) for group in shown for question in group]
    batch = (collate_shared(processor, encoded) if is_shared else processor.collate(encoded)) | processor.labels(
        encoded, rows
    )
    if teacher is None:
        return batch
    # A teacher may never have seen several blanks, so it gets each question as it was asked.
    return batch | {"teacher": teacher.collate([teacher.encode(question) for group in read for question in group])}


class ClozeTask(TrainingTask):
    settings_class = ClozeSettings
    settings: ClozeSettings
    metric = "accuracy"

    @classmethod
    def check_recipe(cls, recipe: Recipe) -> None:
        has_several = any(cast(ClozeSettings, stage.data).blanks > 1 for stage in recipe.stages)
        if has_several and recipe.model != MentionReaderConfig.model_type:
            raise ValueError(
                f"Only a mention-reader trains on several `blanks`, and this recipe trains a {recipe.model}."
            )
        if recipe.model != WeightedEnsemble.config_class.model_type:
            return super().check_recipe(recipe)
        members = recipe.member_recipes
        if recipe.readers and not members:
            return None
        has_two = len(members) == len({one.output for one in members}) == 2
        if recipe.readers or (members or not recipe.start_from) and not has_two:
            raise ValueError(
                "An ensemble needs two `members` (cloze recipes with different names), or two trained `readers`."
            )
        if others := [member.name for member in members if not isinstance(member.data, ClozeSettings)]:
            raise ValueError(f"An ensemble's members are cloze readers, and {others[0]} does not train one.")
        shares = [cast(ClozeSettings, stage.data).holdout for stage in recipe.stages]
        unseen = [cast(ClozeSettings, stage.data).holdout for member in members for stage in member.stages]
        if not min(shares) or min(unseen, default=1) < max(shares):
            raise ValueError(
                "An ensemble is fitted on abstracts held back from its members: set `holdout` for all, say to 0.1."
            )

    @classmethod
    def check_data(cls, recipe: Recipe) -> None:
        for stage in recipe.stages if recipe.member_recipes else ():
            data = cast(ClozeSettings, stage.data)
            if not any(held_back(key, data.holdout) for key in data.questions(stage.train)["abstract"]):
                raise ValueError(f"A `holdout` of {data.holdout} holds back no abstract of these files. Raise it.")

    @property
    def is_ensemble(self) -> bool:
        return not hasattr(self.model, "encoder")

    @property
    def cached(self) -> bool:
        frozen = self.is_ensemble or self.recipe.train_layers == 0 and not self.recipe.train_embeddings
        return frozen and self.settings.cache_frozen and not self.settings.teacher and hasattr(self.model, "extract")

    def _prepared(self, dataset: Dataset) -> Dataset:
        folder = Path(self.recipe.output) / WORK / CACHE
        return (
            cache_rows(self.model, dataset, folder, half_precision(self.recipe))
            if self.cached and len(dataset)
            else dataset
        )

    @cached_property
    def dev(self) -> Dataset:
        data = self.settings
        dataset = data.questions(self.recipe.dev, sources=["title"])
        if not len(dataset):
            raise ValueError(f"No usable dev question is left in {', '.join(self.recipe.dev)}.")
        return self._prepared(_sample(dataset, data.max_dev, seed=0))

    def train_items(self) -> Dataset:
        data = self.settings
        dataset = data.questions(self.recipe.train)
        abstracts, in_dev = dataset.select_columns("abstract")[:]["abstract"], set(self.dev[:]["abstract"])
        if overlap := sum(abstract in in_dev for abstract in abstracts):
            logger.warning(
                "%s training questions share an abstract with dev, so dev figures will flatter.", f"{overlap:,}"
            )
        # An ensemble of trained readers needs no `holdout`, if its files are ones that they never saw.
        is_fitted_on_held_back = self.is_ensemble and data.holdout > 0
        kept = [index for index, key in enumerate(abstracts) if held_back(key, data.holdout) == is_fitted_on_held_back]
        if data.blanks > 1:
            return Passes(dataset.select(kept), data.blanks, self.recipe.seed)
        return self._prepared(_sample(dataset.select(kept), self.recipe.max_examples, self.recipe.seed))

    def lengths(self, items: Dataset) -> Sequence[int]:
        return items.lengths if isinstance(items, Passes) else items.select_columns("length")[:]["length"]

    @cached_property
    def teacher(self) -> ReaderModel | None:
        if not self.settings.teacher:
            return None
        [folder] = data_files([self.settings.teacher])
        return load_pipeline(folder, "cloze-qa", device=self.model.device).model

    def collator(self) -> Collator:
        if self.cached:
            return collate_cached
        return partial(
            _collate_rows, self.model.processor, self.teacher and self.teacher.processor, self.settings.blanks > 1
        )

    def loss(self, model: torch.nn.Module, batch: dict[str, Any]) -> torch.Tensor:
        output = model(**{name: value for name, value in batch.items() if name != "teacher"})
        if self.teacher is None:
            return output.loss
        half = half_precision(self.recipe)
        with torch.no_grad(), torch.autocast(self.model.device.type, half, enabled=half is not None):
            taught = self.teacher(**batch["teacher"]).logits
        softness, share = self.settings.teacher_temperature, self.settings.teacher_weight
        own = (output.logits / softness).log_softmax(1).masked_fill(~batch["candidate_mask"], 0)
        imitation = -((taught / softness).softmax(1) * own).sum(1).mean() * softness**2
        return (1 - share) * output.loss + share * imitation

    def _dev_scores(self, pipe: ReaderPipeline) -> Iterator[tuple[list[float], int]]:
        """For each dev question, its candidates' scores and the gold answer's place among them."""
        if self.cached:
            for start in range(0, len(self.dev), 256):
                batch = collate_cached(self.dev.select(range(start, min(start + 256, len(self.dev)))).to_list())
                with torch.no_grad():
                    logits = self.model(**send_to_device(batch, self.model.device)).logits
                scores = (logits / self.model.config.temperature).softmax(-1)
                yield from zip(scores.tolist(), batch["labels"].tolist(), strict=True)
            return
        rows = [json.loads(row) for row in self.dev[:]["row"]]
        for row, answer in zip(rows, answer_sharded(pipe, rows), strict=True):
            gold = self.model.processor.read(row).label_of(gold_answer(row))
            yield [one["score"] for one in answer["ranking"]], [one["answer"] for one in answer["ranking"]].index(gold)

    def score(self, pipe: ReaderPipeline) -> dict[str, float]:
        scores, gold = zip(*self._dev_scores(pipe), strict=True)
        return {
            "accuracy": float(np.mean([np.argmax(row) == index for row, index in zip(scores, gold, strict=True)])),
            "temperature": self.model.config.temperature * fit_temperature(scores, gold),
        }

    def finish(self, pipe: ReaderPipeline, scores: dict[str, float]) -> dict[str, float]:
        self.model.config.temperature = round(scores["temperature"], 4)
        return {"accuracy": scores["accuracy"]}
