"""The models that answer a reviewer's questions, each loaded on first use."""

import os
from collections.abc import Mapping

from ..data.files import PathLike
from ..hub.fingerprint import model_fingerprint
from ..hub.loading import load_pipeline
from ..pipelines.pipeline_base import ReaderPipeline
from ..registry import TASK_OF_TYPE

# A model's role is a question's type, or one of these two.
TASK_OF_ROLE = {**TASK_OF_TYPE, "relevance": "evidence", "extraction": "extraction"}
Given = Mapping[str, PathLike | ReaderPipeline]


class Models:
    """`given` maps a role to a checkpoint or a loaded pipeline, which replaces the starter."""

    def __init__(self, given: Given | None = None, device: str | None = None) -> None:
        self.given, self.device = dict(given or {}), device
        if unknown := set(self.given) - set(TASK_OF_ROLE):
            raise ValueError(f"Models can be given for {', '.join(TASK_OF_ROLE)}, not for {unknown.pop()!r}.")
        self.loaded: dict[str, ReaderPipeline] = {}

    def __getitem__(self, role: str) -> ReaderPipeline:
        if role not in self.loaded:
            model = self.given.get(role)
            if model is None or isinstance(model, str | os.PathLike):
                model = load_pipeline(model, TASK_OF_ROLE[role], device=self.device)
            self.loaded[role] = model
        return self.loaded[role]

    @property
    def threshold(self) -> float:
        """The evidence model's own, under which a sentence does not bear on the question."""
        return self["relevance"].model.config.threshold

    @property
    def one_paper_threshold(self) -> float:
        """The threshold is fitted for the best of many papers, where a near miss has many more chances."""
        return self.threshold / 2

    @property
    def prefers_fields(self) -> bool:
        """Whether a per-paper question may go to a trained field. Someone who gives only a reader wants it used."""
        return "extraction" in self.given or self.given.keys().isdisjoint(("factoid", "list"))

    def fingerprint(self) -> dict[str, object]:
        given = self.given.items()
        return {role: one.model.name_or_path if callable(one) else model_fingerprint(one) for role, one in given}

    def describe(self, role: str) -> str:
        """A model for a table's record, with no local path."""
        origin = self[role].model.config.provenance
        given = self.given.get(role)
        name = os.path.basename(os.path.abspath(given)) if isinstance(given, str | os.PathLike) else "a given model"
        return f"{name if given else 'the starter'} (recipe {origin.get('recipe')}, on {origin.get('base_model')})"
