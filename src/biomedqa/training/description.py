"""What a stage is trained from: its settings, and the content of its inputs. It holds no local path."""

import hashlib
import os
import re
from pathlib import Path, PureWindowsPath
from typing import NotRequired, TypedDict

from pydantic import JsonValue

from ..data.files import file_hash
from ..hub.loading import locate
from ..modeling.checkpoint_files import find_config
from ..registry import MODELS, TASKS
from .recipe import data_files
from .settings import LoopSettings, Recipe
from .task import task_class

# Text for the model card.
CARD_TEXT = ("data_name", "data_credit", "data_terms", "notes")
# These change how a run is carried out or described, not what it learns.
_INCIDENTAL = {
    "output",
    "push_to_hub",
    "report_to",
    "columns",
    "seeds",
    "workers",
    "save_minutes",
    "cpu",
    "compile",
    *CARD_TEXT,
}
# A model's folder may also hold a card, results and a run's own files, which play no part in training.
_LOADED_FILE = re.compile(r".*\.(safetensors|bin|model)|.*(config|token|vocab|merges).*\.(json|txt)")
_WINDOWS_FOLDERS = re.compile(r"(?:\b[A-Za-z]:[\\/]+|\\\\)(?:(?:[^\\/:\n]+\\+|[^\\/:\s]+/+)(?=[^\s\\/]))*")


class File(TypedDict):
    name: str
    sha256: str


class Stage(TypedDict):
    settings: dict[str, JsonValue]
    train: list[File]
    dev: list[File]
    # For each other setting that names files or a model: their hashes, or a hub model's commit. 0.1.0 saved none.
    contents: NotRequired[dict[str, list[str]]]
    examples: NotRequired[int]


def describe(recipe: Recipe) -> Stage:
    if not recipe.train or not recipe.dev and task_class(recipe.model).needs_dev:
        raise ValueError("Training needs data: give --train and --dev.")
    train, dev = (
        [File(name=base_name(path), sha256=_content(path)) for path in data_files(patterns)]
        for patterns in (recipe.train, recipe.dev)
    )
    settings = {key: value for key, value in recipe.settings().items() if key not in (*_INCIDENTAL, "train", "dev")}
    contents = {}
    for key, field in type(recipe.data).model_fields.items():
        # A task's settings of free text name its other data files.
        if field.annotation in (str, str | None, list[str]) and (value := getattr(recipe.data, key)):
            patterns = [value] if isinstance(value, str) else value
            contents[key] = [_content(path) for path in data_files(patterns)]
            settings[key] = base_name(value) if isinstance(value, str) else list(map(base_name, value))
    if recipe.readers:
        contents["readers"] = [_version(locate(name)) for name in recipe.readers]
        settings["readers"] = [base_name(name) if os.path.isdir(locate(name)) else name for name in recipe.readers]
    elif not recipe.member_recipes:
        key, source = "start_from" if recipe.start_from else "encoder", model_source(recipe)
        contents[key] = [_version(source, recipe.encoder_revision)]
        if os.path.isdir(source) and settings[key] != "starter":
            settings[key] = base_name(source)
    return Stage(settings=settings, train=train, dev=dev, contents=contents)


def default_settings(recipe: Recipe) -> dict[str, JsonValue]:
    """What a run's record means by leaving a setting out: it was made before there was one."""
    fields = LoopSettings.model_fields | type(recipe.data).model_fields
    return {name: field.default for name, field in fields.items() if not field.is_required()}


def model_source(recipe: Recipe) -> str:
    """The folder or hub id of the encoder, or of the checkpoint to start from."""
    if recipe.start_from == "starter":
        return str(TASKS[MODELS[recipe.model].config_class.task].starter)
    if not (source := recipe.start_from or recipe.encoder):
        raise ValueError("The recipe needs an `encoder`, or a checkpoint to `start_from`.")
    return os.path.expanduser(source)


def base_name(path: str) -> str:
    """The last part of a path, whichever system wrote it."""
    return PureWindowsPath(os.path.abspath(path) if os.path.exists(path) else path).name


def without_paths(text: str) -> str:
    """Prose with each Windows path, and each path that exists here, cut down to its last part."""

    def shortened(word: re.Match[str]) -> str:
        return base_name(word[0]) if os.path.exists(os.path.expanduser(word[0])) and word[0].strip("/") else word[0]

    text = base_name(text) if text.strip("/. ") and os.path.exists(text) else _WINDOWS_FOLDERS.sub("", text)
    return re.sub(r"""[^\s("']*[/\\][^\s)"',;]*(?<!\.)""", shortened, text)


def _content(path: str) -> str:
    return _joint_hash(sorted(Path(path).rglob("*"))) if os.path.isdir(path) else file_hash(path)


def _version(model: str, revision: str | None = None) -> str:
    folder = find_config(model, revision=revision).parent
    # The hub's cache names a model's folder for its commit.
    return _model_content(folder) if os.path.isdir(model) else folder.name


def _model_content(folder: Path) -> str:
    files = [*folder.iterdir(), *folder.glob("*_tokenizer/*")]
    return _joint_hash(sorted(file for file in files if _LOADED_FILE.fullmatch(file.name)))


def _joint_hash(paths: list[Path]) -> str:
    return hashlib.sha256("".join(file_hash(path) for path in paths if path.is_file()).encode()).hexdigest()
