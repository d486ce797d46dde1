"""The one way that commands turn a model's name into a pipeline."""

import os
from typing import Any

from transformers import CONFIG_MAPPING, AutoModel, AutoModelForQuestionAnswering

from ..language_models.chat import is_language_model, is_server
from ..language_models.reader import LanguageReader
from ..modeling.base import check_format
from ..modeling.checkpoint_files import Location, load_errors, quiet_transformers, read_config
from ..pipelines.pipeline_base import ReaderPipeline
from ..registry import MODELS, TASKS
from .adapters import AdapterConfig


def locate(model: Location) -> str:
    """A task's name stands for its starter, unless a folder has that name."""
    name = os.path.expanduser(model)
    return str(TASKS[name].starter) if name in TASKS and not os.path.isdir(name) else name


def is_language(model: Location) -> bool:
    """Whether this is a generative checkpoint or a server."""
    return is_language_model(locate(model))


def checkpoint_task(model: Location) -> str | None:
    """The task of one of our checkpoints, read without its weights. None for another library's model."""
    if is_server(model):
        return None
    saved = read_config(locate(model))
    if saved.get("model_type") == AdapterConfig.model_type:
        saved = saved.get("reader") or {}
    check_format(saved.get("format_version", 0))
    kind = saved.get("model_type")
    if kind in MODELS:
        return MODELS[kind].config_class.task
    if kind not in CONFIG_MAPPING:
        raise ValueError(
            f"{model} is not a model that biomedqa can answer with (its model_type is {kind}). If it is an encoder, "
            f"train a head on it with `biomedqa train --recipe NAME --encoder {model}`."
        )
    return None


def load_pipeline(model: Location | None, task: str | None = None, **options: Any) -> ReaderPipeline:
    """The pipeline for a folder, a hub id or a task's name. Options, such as `device`, go to the pipeline.

    With no model it is the task's starter, and with no task the checkpoint's own. No downloaded code is ever run.
    """
    if (task is not None or model is None) and task not in TASKS:
        raise ValueError(f"The task must be one of {', '.join(TASKS)}, not {task!r}.")
    name = str(TASKS[str(task)].starter) if model is None else locate(model)
    if task and is_language_model(name):
        return LanguageReader(name, task, options.get("device"))
    own = checkpoint_task(name)
    if task is None and own is None:
        raise ValueError(
            f"{name} is not a biomedqa checkpoint, so it names no task. If it is an encoder, train a head on it with "
            f"`biomedqa train --recipe NAME --encoder {name}`."
        )
    # The model is loaded here because `transformers.pipeline` would bury the cause of a failure in tracebacks.
    loader = AutoModelForQuestionAnswering if own is None and is_squad_checkpoint(name) else AutoModel
    with quiet_transformers(), load_errors(name):
        return TASKS[str(task or own)].pipeline(loader.from_pretrained(name, trust_remote_code=False), **options)


def is_squad_checkpoint(model: Location) -> bool:
    return any(name.endswith("ForQuestionAnswering") for name in read_config(locate(model)).get("architectures") or [])
