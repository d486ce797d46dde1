"""The Python files that travel with a checkpoint, so that it loads without this package."""

import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Unpack

from transformers import PreTrainedConfig, PreTrainedModel
from transformers.dynamic_module_utils import get_relative_imports
from transformers.utils import TRANSFORMERS_DYNAMIC_MODULE_NAME, cached_file

from .checkpoint_files import HubOptions, Location

logger = logging.getLogger(__name__)

# False when this file is itself running from a checkpoint, under trust_remote_code.
INSTALLED = not __name__.startswith(TRANSFORMERS_DYNAMIC_MODULE_NAME)

# Without the package, a task's pipeline is known only from a checkpoint: its class reference and its files.
_pipelines: dict[str, tuple[str, dict[str, bytes]]] = {}


def reference(cls: type) -> str:
    """A class as a checkpoint's config names it."""
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"


def _with_imports(class_reference: str, find: Callable[[str], Location]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    waiting = [class_reference.partition(".")[0]]
    while waiting:
        if (filename := f"{waiting.pop()}.py") not in files:
            path = find(filename)
            files[filename] = Path(path).read_bytes()
            waiting += get_relative_imports(path)
    return files


def _class_files(cls: type) -> dict[str, bytes]:
    return _with_imports(reference(cls), Path(inspect.getfile(cls)).with_name)


def remember_pipeline(name: Location, config: PreTrainedConfig, **hub: Unpack[HubOptions]) -> None:
    """Read, without running it, the pipeline code of a checkpoint that is being loaded, to save it again later."""
    if (
        not INSTALLED
        and config.task not in _pipelines
        and (entry := getattr(config, "custom_pipelines", {}).get(config.task))
    ):
        files = _with_imports(entry["impl"], lambda filename: cached_file(name, filename, **hub))
        _pipelines[config.task] = entry["impl"], files


def _pipeline(task: str) -> tuple[str, dict[str, bytes]] | None:
    if not INSTALLED:
        return _pipelines.get(task)
    from transformers.pipelines import PIPELINE_REGISTRY

    entry = PIPELINE_REGISTRY.supported_tasks.get(task)
    return entry and (reference(entry["impl"]), _class_files(entry["impl"]))


def save_code(model: PreTrainedModel, folder: Path) -> None:
    """Write the model's files, and point its config at them."""
    classes = {"AutoConfig": model.config_class, "AutoModel": type(model), "AutoProcessor": model.processor_class}
    if any(cls.__module__ == "__main__" for cls in classes.values()):
        logger.warning(
            "%s is saved without its code. Define it in a module for the code to travel.", type(model).__name__
        )
        return
    files = {name: code for cls in classes.values() for name, code in _class_files(cls).items()}
    model.config.auto_map = {auto_class: reference(cls) for auto_class, cls in classes.items()}
    if pipeline := _pipeline(model.config.task):
        entry = {"impl": pipeline[0], "pt": ["AutoModel"], "type": "text"}
        model.config.custom_pipelines = SavedPipelines({model.config.task: entry})
        files |= pipeline[1]
    for name, code in files.items():
        (folder / name).write_bytes(code)


class SavedPipelines(dict[str, object]):
    """A config's `custom_pipelines`.

    `pipeline()` takes a missing task's name from the keys, and demands trust_remote_code for any task that is `in`
    them. With the package installed none is, so the registered pipeline runs.
    """

    def __contains__(self, task: object) -> bool:
        return not INSTALLED and super().__contains__(task)
