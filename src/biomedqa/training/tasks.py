"""Which task trains which model."""

from importlib import import_module

from ..registry import MODELS
from .task import TrainingTask

# Imported on use: a task's module can bring in large libraries that the others do without.
_TASKS = {
    "cloze-qa": ("cloze_task", "ClozeTask"),
    "factoid-qa": ("factoid_task", "FactoidTask"),
    "list-qa": ("list_task", "ListTask"),
    "yesno-qa": ("yesno_task", "YesNoTask"),
    "ideal-answer": ("ideal_task", "IdealTask"),
}


def task_class(model_type: str) -> type[TrainingTask]:
    module, name = _TASKS[MODELS[model_type].config_class.task]
    return getattr(import_module(f".{module}", __package__), name)
