"""Recipes: one flat YAML file of settings for the loop, the model's config and the task's data."""

import dataclasses
import glob
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_type_hints

import yaml
from pydantic import TypeAdapter, ValidationError

from ..data.cloze_files import local_path
from ..data.files import open_text
from ..modeling.base import unknown_setting
from ..registry import MODELS
from .tasks import task_class

RECIPES = Path(__file__).parent / "recipes"
_DERIVED = ("name", "config", "data", "later_stages", "member_recipes")
# Changing a key drops what an earlier recipe said in these. A card must never credit data that was not used.
_OUTDATES = {
    "train": ("data_credit", "notes"),
    "dev": ("data_name",),
    "encoder": ("encoder_revision", "start_from"),
    "start_from": ("encoder", "encoder_revision"),
}
# Fixed when the model is built, so no later stage can change them.
_WHOLE_RUN = ("model", "encoder", "encoder_revision", "start_from", "lora_rank", "precision", "cpu", "output")


@dataclass(frozen=True)
class Recipe:
    """docs/training.md describes each setting."""

    name: str
    model: str
    config: dict[str, Any]  # settings of the model's config
    data: Any  # the task's settings
    later_stages: tuple["Recipe", ...] = ()
    member_recipes: tuple["Recipe", ...] = ()

    encoder: str | None = None
    encoder_revision: str | None = None
    start_from: str | None = None
    train: list[str] = field(default_factory=list)
    dev: list[str] = field(default_factory=list)
    data_name: str = ""
    data_credit: str = ""
    notes: str = ""
    output: str = ""
    push_to_hub: str | None = None

    epochs: float = 3
    patience: int = 3
    max_examples: int | None = None
    batch_size: int = 16
    accumulation: int = 1
    encoder_lr: float = 5e-5
    head_lr: float = 1e-3
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    warmup: float = 0.06
    weight_decay: float = 0.0
    clip: float = 1.0
    train_layers: int | Literal["all"] = "all"
    train_embeddings: bool = False
    encoder_dropout: bool = True
    lora_rank: int = 0
    precision: Literal["auto", "fp32", "fp16", "bf16"] = "auto"
    compile: bool = False
    cpu: bool = False
    workers: int = 0
    save_minutes: float = 5
    seed: int = 0

    @property
    def stages(self) -> tuple["Recipe", ...]:
        return (self, *self.later_stages)

    def settings(self) -> dict[str, Any]:
        """Every setting, flat."""
        own = {name: value for name, value in vars(self).items() if name not in _DERIVED}
        return own | self.config | dataclasses.asdict(self.data)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def parse_flags(flags: Sequence[str]) -> dict[str, Any]:
    """`--head-lr 1e-3 --train a b --cpu` as settings: strings, lists of them, or True."""
    values: dict[str, list[str]] = {}
    for word in flags:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            member, dot, setting = name.rpartition(".")
            current = values[member + dot + setting.replace("-", "_")] = [value] if equals else []
        elif not values:
            raise ValueError(f"Unexpected {word!r}. Settings look like --epochs 3.")
        else:
            current.append(word)
    return {name: (words if len(words) > 1 else words[0]) if words else True for name, words in values.items()}


def load_recipe(name: str | Path, **overrides: Any) -> Recipe:
    """A shipped recipe or a YAML file. Overrides apply to every stage, and to every member that has the setting."""
    settings = _still_true(_read(name), overrides)
    members = settings.pop("members", [])
    stages = settings.pop("stages", [{}])
    settings.setdefault("output", f"runs/{Path(name).stem}")
    member_recipes: list[Recipe] = []
    own = dict(overrides)
    if members:
        member_recipes, own = _members(members, settings, overrides)
    for stage in stages:
        for key in stage:
            if key in _WHOLE_RUN or key in _model_class(settings | own).config_class.setting_names():
                raise ValueError(f"{name}: {key!r} holds for the whole run, so it can't be set in a stage.")
    first, *later = (_build(Path(name).stem, settings | stage | own) for stage in stages)
    return dataclasses.replace(first, later_stages=tuple(later), member_recipes=tuple(member_recipes))


def _members(
    names: Sequence[str], settings: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[list[Recipe], dict[str, Any]]:
    """The members' recipes, and the overrides that are left for the ensemble itself."""
    own_names = _known(settings)
    used, recipes = set(), []
    for name in names:
        stem, known = Path(name).stem, _known(_read(name))
        # Members read the ensemble's data, less the part that is held back for it.
        inherited = ("train", "dev", "data_name", "data_credit", "holdout")
        given = {key: settings[key] for key in inherited if key in settings}
        given |= {key: value for key, value in overrides.items() if key in known}
        given |= {"output": f"{overrides.get('output', settings['output'])}/members/{stem}", "push_to_hub": None}
        addressed = {key: value for key, value in overrides.items() if key.startswith(f"{stem}.")}
        given |= {key.removeprefix(f"{stem}."): value for key, value in addressed.items()}
        used |= {*known, *addressed}
        recipes.append(load_recipe(name, **given))
    return recipes, {key: value for key, value in overrides.items() if key in own_names or key not in used}


def _read(name: str | Path, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    path = RECIPES / f"{name}.yaml" if name in recipe_names() else (seen[-1].parent if seen else Path()) / name
    if not path.is_file():
        raise ValueError(f"No recipe or file is called {str(name)!r}. The recipes are: {', '.join(recipe_names())}.")
    if path.resolve() in seen:
        raise ValueError(f"{path} extends itself.")
    with open_text(path) as file:
        try:
            settings = yaml.safe_load(file)
        except yaml.YAMLError as error:
            raise ValueError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise ValueError(f"{path}: a recipe is a list of `setting: value` lines.")
    parent = settings.pop("extends", None)
    return _still_true(_read(parent, (*seen, path.resolve())) if parent else {}, settings) | settings


def _still_true(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    stale = [key for changed, keys in _OUTDATES.items() if changed in changes for key in keys]
    return {key: value for key, value in settings.items() if key not in stale}


def _model_class(settings: Mapping[str, Any]) -> Any:
    if settings.get("model") not in MODELS:
        raise ValueError(f"A recipe's `model` must be one of {', '.join(MODELS)}, not {settings.get('model')!r}.")
    return MODELS[settings["model"]]


def _known(settings: Mapping[str, Any]) -> dict[str, tuple[str, Any]]:
    """For each setting's name, the part of the recipe that it belongs to, and its type."""
    config_class = _model_class(settings).config_class
    config_types = {item.name: item.type for item in dataclasses.fields(config_class)}
    known = {name: ("config", config_types[name]) for name in config_class.setting_names()}
    known |= {
        name: ("data", kind) for name, kind in get_type_hints(task_class(settings["model"]).settings_class).items()
    }
    return known | {name: ("loop", kind) for name, kind in get_type_hints(Recipe).items() if name not in _DERIVED}


def _build(name: str, settings: Mapping[str, Any]) -> Recipe:
    known = _known(settings)
    parts: dict[str, dict[str, Any]] = {"loop": {}, "config": {}, "data": {}}
    for key, value in settings.items():
        if key not in known:
            raise unknown_setting(str(key), list(known))
        part, kind = known[key]
        parts[part][key] = _convert(key, value, kind)
    # Fail on a bad choice now, not after the encoder has been downloaded.
    _model_class(settings).config_class(**parts["config"])
    data = task_class(settings["model"]).settings_class(**parts["data"])
    recipe = Recipe(name=name, config=parts["config"], data=data, **parts["loop"])
    if recipe.encoder and recipe.start_from:
        raise ValueError("Give an `encoder` or a checkpoint to `start_from`, not both.")
    for key in ("epochs", "patience", "batch_size", "accumulation", "max_examples"):
        if (value := getattr(recipe, key)) is not None and value <= 0:
            raise ValueError(f"Setting {key!r} must be above 0, not {value}.")
    return recipe


def _convert(key: str, value: Any, kind: Any) -> Any:
    """The value as its declared type. Flags are strings, and YAML reads 1e-4 as one."""
    adapter: TypeAdapter[Any] = TypeAdapter(kind)
    readings = [None, [], value, [value]] if value in ("none", "null") else [value, [value]]
    for reading in readings:
        try:
            converted = adapter.validate_python(reading)
        except ValidationError:
            continue
        # A flag with no value is True, which is no number.
        if value is not True or converted is True:
            return converted
    raise ValueError(f"Setting {key!r} can't be {value!r}: it takes {getattr(kind, '__name__', kind)}.")


def data_files(patterns: Sequence[str]) -> list[str]:
    """Paths with environment variables and wildcards expanded, and BioMRC's hub files downloaded."""
    files = []
    for pattern in patterns:
        path = local_path(os.path.expanduser(os.path.expandvars(pattern)))
        if "$" in path and not os.path.exists(path):
            raise ValueError(
                f"{pattern} names an environment variable that is not set. Set it, or give --train and --dev."
            )
        files += [path] if os.path.exists(path) else sorted(glob.glob(path)) or [path]
    return files
