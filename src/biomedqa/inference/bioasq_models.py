"""Which model answers which type of BioASQ question."""

from collections.abc import Sequence
from typing import Any

from ..data.bioasq import QUESTION_TYPES
from ..hub.fingerprint import model_fingerprint
from ..hub.loading import checkpoint_task, is_squad_checkpoint, load_pipeline
from ..pipelines.pipeline_base import ReaderPipeline
from ..registry import TASK_OF_TYPE

_TASKS = [task for kind, task in TASK_OF_TYPE.items() if kind in QUESTION_TYPES]
_IDEAL_OPTIONS = ("recogniser", "languagetool")


class BioASQModels:
    """The starters, less those that a given model replaces. Each loads when it is first needed."""

    def __init__(self, models: Sequence[str] = (), **options: Any) -> None:
        given: dict[str, str] = {}
        for model in [models] if isinstance(models, str) else map(str, models):
            task = _task_of(model)
            if given.setdefault(task, model) != model:
                raise ValueError(f"{given[task]} and {model} are both {task} models. Give one model for each task.")
        # A task's name stands for its starter.
        self.names = {task: given.get(task, task) for task in _TASKS}
        self._ideal_options = {name: options.pop(name) for name in _IDEAL_OPTIONS if name in options}
        self._options = options
        self._pipelines: dict[str, ReaderPipeline] = {}

    def pipeline(self, task: str) -> ReaderPipeline:
        if task not in self._pipelines:
            options = self._options | (self._ideal_options if task == "ideal-answer" else {})
            self._pipelines[task] = load_pipeline(self.names[task], task, **options)
        return self._pipelines[task]

    def fingerprint(self) -> dict[str, object]:
        return {task: model_fingerprint(name) for task, name in self.names.items()}


def _task_of(model: str) -> str:
    task = checkpoint_task(model)
    if task is None:
        if is_squad_checkpoint(model):
            return "factoid-qa"
        raise ValueError(
            f"{model} is neither a biomedqa model nor a SQuAD checkpoint, so it can't answer. Train a head on it with "
            f"`biomedqa train --recipe NAME --encoder {model}`."
        )
    if task not in _TASKS:
        raise ValueError(f"{model} is a {task} model. BioASQ questions need one for {', '.join(_TASKS)}.")
    return task
