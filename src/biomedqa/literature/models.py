"""The models that answer a reviewer's questions, each loaded on first use."""

import os
from collections.abc import Mapping
from functools import cached_property

from ..data.files import PathLike
from ..hub.fingerprint import model_fingerprint
from ..hub.loading import is_language, load_pipeline
from ..language_models.chat import is_server
from ..language_models.reader import LanguageReader, losses
from ..pipelines.pipeline_base import ReaderPipeline
from ..registry import TASK_OF_TYPE

# A model's role is a question's type, or one of these two.
TASK_OF_ROLE = {**TASK_OF_TYPE, "relevance": "evidence", "extraction": "extraction"}
Given = Mapping[str, PathLike | ReaderPipeline]


class Models:
    """`given` maps a role to a checkpoint or a loaded pipeline, which replaces the starter."""

    def __init__(self, given: Given | None = None, device: str | None = None, precision: str = "auto") -> None:
        self.given, self.device, self.precision = dict(given or {}), device, precision
        if unknown := set(self.given) - set(TASK_OF_ROLE):
            raise ValueError(f"Models can be given for {', '.join(TASK_OF_ROLE)}, not for {unknown.pop()!r}.")
        self.loaded: dict[str, ReaderPipeline] = {}

    def __getitem__(self, role: str) -> ReaderPipeline:
        if role not in self.loaded:
            model = self.given.get(role)
            if model is None or isinstance(model, str | os.PathLike):
                model = load_pipeline(model, TASK_OF_ROLE[role], device=self.device, precision=self.precision)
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

    @cached_property
    def language_roles(self) -> set[str]:
        """The roles that a user's language model has."""
        given = self.given.items()
        return {role for role, one in given if (isinstance(one, LanguageReader) if callable(one) else is_language(one))}

    @property
    def unusable_replies(self) -> int:
        return losses(self.loaded.values())["unusable"]

    def fingerprint(self) -> dict[str, object]:
        names = {role: _name(one) if callable(one) else model_fingerprint(one) for role, one in self.given.items()}
        return names | {"precision": self.precision}

    def describe(self, role: str) -> str:
        """A model for a table's record, with no local path and no server's address."""
        if isinstance(pipe := self[role], LanguageReader):
            name = pipe.name.partition("#")[2] if is_server(pipe.name) else os.path.abspath(pipe.name)
            return f"the language model {os.path.basename(name)}".strip()
        origin, given = pipe.model.config.provenance, self.given.get(role)
        name = os.path.basename(os.path.abspath(given)) if isinstance(given, str | os.PathLike) else "a given model"
        return f"{name if given else 'the starter'} (recipe {origin.get('recipe')}, on {origin.get('base_model')})"


def _name(pipe: ReaderPipeline) -> str:
    return pipe.name if isinstance(pipe, LanguageReader) else pipe.model.name_or_path
