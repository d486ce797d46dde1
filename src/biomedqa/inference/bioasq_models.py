"""Which model answers which type of BioASQ question."""

from collections.abc import Sequence
from typing import Any

from ..data.bioasq import QUESTION_TYPES
from ..hub.fingerprint import model_fingerprint
from ..hub.loading import checkpoint_task, is_language, is_squad_checkpoint, load_pipeline
from ..pipelines.pipeline_base import ReaderPipeline
from ..registry import TASK_OF_TYPE

_TASKS = [task for kind, task in TASK_OF_TYPE.items() if kind in QUESTION_TYPES]
_IDEAL_OPTIONS = ("recogniser", "languagetool")


class BioASQModels:
    """The starters, less those that a given model replaces. Each loads when it is first needed."""

    def __init__(self, models: Sequence[str] = (), **options: Any) -> None:
        given: dict[str, str] = {}
        for model in [models] if isinstance(models, str) else map(str, models):
            for task in _tasks_of(model):
                if given.setdefault(task, model) != model:
                    raise ValueError(f"{given[task]} and {model} are both {task} models. Give one model for each task.")
        self.has_language_model = any(map(is_language, given.values()))
        # A task's name stands for its starter.
        self.names = {task: given.get(task, task) for task in _TASKS}
        self._ideal_options = {name: options.pop(name) for name in _IDEAL_OPTIONS if name in options}
        self._options = options
        self.loaded: dict[str, ReaderPipeline] = {}

    def pipeline(self, task: str) -> ReaderPipeline:
        if task not in self.loaded:
            options = self._options | (self._ideal_options if task == "ideal-answer" else {})
            self.loaded[task] = load_pipeline(self.names[task], task, **options)
        return self.loaded[task]

    def fingerprint(self) -> dict[str, object]:
        return {task: model_fingerprint(name) for task, name in self.names.items()}


def rival_sets(models: Sequence[str]) -> list[list[str]]:
    """The second model for a task starts a second set, and so on. Where a task has fewer, its last one stays."""
    by_task: dict[str, list[str]] = {}
    for model in dict.fromkeys(models):
        if not is_language(model):
            by_task.setdefault(_tasks_of(model)[0], []).append(model)
    count = max(map(len, by_task.values()), default=0)
    sets = [[own[min(at, len(own) - 1)] for own in by_task.values()] for at in range(count)]
    return sets + [[model] for model in dict.fromkeys(models) if is_language(model)] or [[]]


def _tasks_of(model: str) -> list[str]:
    if is_language(model):
        return _TASKS
    task = checkpoint_task(model)
    if task is None:
        if is_squad_checkpoint(model):
            return ["factoid-qa"]
        raise ValueError(
            f"{model} is neither a biomedqa model nor a SQuAD checkpoint, so it can't answer. Train a head on it with "
            f"`biomedqa train --recipe NAME --encoder {model}`."
        )
    if task not in _TASKS:
        raise ValueError(f"{model} is a {task} model. BioASQ questions need one for {', '.join(_TASKS)}.")
    return [task]
