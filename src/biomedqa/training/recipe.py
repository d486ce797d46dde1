"""Reading a recipe: one flat YAML file of settings for the loop, the model's config and the task's data."""

import dataclasses
import glob
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import yaml
from pydantic import ConfigDict, Field, ValidationError, create_model

from ..data.files import open_text
from ..data.row_sources import dataset_file, local_path
from ..modeling.base import unknown_setting
from ..registry import MODELS
from .settings import LoopSettings, Recipe, Settings
from .task import task_class

RECIPES = Path(__file__).parent / "recipes"
# Changing a key drops what an earlier recipe said in these. A card must never credit data that was not used.
_OUTDATES = {
    "train": ("data_credit", "data_terms", "notes", "cited_abstracts", "other_papers", "other_questions"),
    "dev": ("data_name",),
    "encoder": ("encoder_revision", "start_from"),
    "start_from": ("encoder", "encoder_revision", "readers"),
    "readers": ("members", "start_from"),
}
# Fixed when the model is built, so no later stage can change them.
_WHOLE_RUN = (
    "model",
    "encoder",
    "encoder_revision",
    "start_from",
    "readers",
    "lora_rank",
    "precision",
    "cpu",
    "output",
    "seeds",
)
# Members read the ensemble's data, less the part that is held back for it.
_SHARED_WITH_MEMBERS = ("train", "dev", "columns", "data_name", "data_credit", "data_terms", "holdout")

_SOURCES = {
    "pubcloze": "`biomedqa build-cloze`, with the PMIDs in benchmarks/pubcloze",
    "pubtator": "PubTator (https://www.ncbi.nlm.nih.gov/research/pubtator3), for the PMIDs in benchmarks/pubcloze",
    "kudmis": "Yoon et al. (https://github.com/dmis-lab/bioasq9b-dmis)",
    "bioasq": "BioASQ, after free registration (https://participants-area.bioasq.org/datasets)",
    "pubmedqa": "https://github.com/pubmedqa/pubmedqa",
    "scifact": "https://github.com/allenai/scifact",
    "effects": "https://github.com/jayded/evidence-inference",
    "covidqa": "https://github.com/deepset-ai/COVID-QA",
    "pico-corpus": "https://github.com/sociocom/PICO-Corpus",
    "trialsieve": "https://github.com/pathology-dynamics/trialsieve_final",
    "ebm-nlp": "https://github.com/BIDS-Xu-Lab/section_specific_annotation_of_PICO",
    "phee": "https://github.com/ZhaoyueSun/PHEE",
}

Values = Mapping[str, object]
Group = TypeVar("Group", bound=Settings)


class _Outline(Settings):
    """The keys of a recipe file that arrange settings, and are none themselves."""

    model_config = ConfigDict(extra="ignore")

    extends: str | None = None
    stages: list[dict[str, object]] = Field(default=[{}], min_length=1)
    members: list[str] = []


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def load_recipe(name: str | Path, /, **overrides: object) -> Recipe:
    """A shipped recipe or a YAML file. Overrides apply to every stage, and to every member that has the setting.

    `train` and `dev` may each be a `datasets.Dataset`.
    """
    for key in ("train", "dev"):
        if hasattr(given := overrides.get(key), "features"):
            overrides[key] = dataset_file(cast(Iterable[Values], given), key)
    written = _still_true(_read(name), overrides)
    outline = _validated(_Outline, written)
    settings = {"output": f"runs/{Path(name).stem}"} | {
        key: value for key, value in written.items() if key not in _Outline.model_fields
    }
    members, overrides = _members(outline.members, settings, overrides) if outline.members else ((), overrides)
    fixed = {*_WHOLE_RUN, *_groups(settings | overrides)[1].model_fields}
    if misplaced := [key for stage in outline.stages for key in stage if key in fixed]:
        raise ValueError(f"{name}: {misplaced[0]!r} holds for the whole run, so it can't be set in a stage.")
    first, *later = (_stage(Path(name).stem, settings | stage | overrides) for stage in outline.stages)
    recipe = first.model_copy(update={"later_stages": tuple(later), "member_recipes": members})
    task_class(recipe.model).check_recipe(recipe)
    return recipe


def _members(names: Sequence[str], settings: Values, overrides: Values) -> tuple[tuple[Recipe, ...], dict[str, object]]:
    """The members' recipes, and the overrides that are left for the ensemble itself."""
    taken, recipes = set(), []
    for name in names:
        stem, written = Path(name).stem, _read(name)
        if written.get("members"):
            raise ValueError(f"{name} is an ensemble itself, so it can't be a member of one.")
        known = _setting_names(written)
        addressed = [key for key in overrides if key.startswith(f"{stem}.")]
        given = {key: settings[key] for key in _SHARED_WITH_MEMBERS if key in settings}
        given |= {key: value for key, value in overrides.items() if key in known}
        given |= {"output": f"{overrides.get('output', settings['output'])}/members/{stem}", "push_to_hub": None}
        given["seeds"] = []
        for_member = {key.removeprefix(f"{stem}."): overrides[key] for key in addressed}
        recipes.append(load_recipe(name, **_still_true(given, for_member) | for_member))
        taken |= {*known, *addressed}
    only_for_members = taken - set(_setting_names(settings))
    return tuple(recipes), {key: value for key, value in overrides.items() if key not in only_for_members}


def _read(name: str | Path, children: tuple[Path, ...] = ()) -> dict[str, object]:
    """A file's settings, over those of the recipe that it extends."""
    folder = children[-1].parent if children else Path()
    path = RECIPES / f"{name}.yaml" if name in recipe_names() else folder / name
    if not path.is_file():
        raise ValueError(f"No recipe or file is called {str(name)!r}. The recipes are: {', '.join(recipe_names())}.")
    if path.resolve() in children:
        raise ValueError(f"{path} extends itself.")
    with open_text(path) as file:
        try:
            written = yaml.safe_load(text := file.read())
        except yaml.YAMLError as error:
            raise ValueError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(written, dict):
        raise ValueError(f"{path}: a recipe is a list of `setting: value` lines.")
    # PyYAML would keep the last without a word.
    keys = Counter(key.value for key, _ in cast(yaml.MappingNode, yaml.compose(text)).value)
    if repeats := [key for key, times in keys.items() if times > 1]:
        raise ValueError(f"{path}: {repeats[0]!r} is set twice.")
    settings = {str(key): value for key, value in written.items()}
    parent = _validated(_Outline, settings).extends
    return _still_true(_read(parent, (*children, path.resolve())) if parent else {}, settings) | settings


def _still_true(settings: Values, changes: Values) -> dict[str, object]:
    stale = [key for changed, keys in _OUTDATES.items() if changed in changes for key in keys]
    return {key: value for key, value in settings.items() if key not in stale}


def _groups(settings: Values) -> tuple[type[LoopSettings], type[Settings], type[Settings]]:
    """The classes that check the loop's settings, those of the model's config, and the task's."""
    model_type = str(settings.get("model"))
    if model_type not in MODELS:
        raise ValueError(f"A recipe's `model` must be one of {', '.join(MODELS)}, not {settings.get('model')!r}.")
    return LoopSettings, _config_settings(model_type), task_class(model_type).settings_class


@cache
def _config_settings(model_type: str) -> type[Settings]:
    config_class = MODELS[model_type].config_class
    types = {field.name: field.type for field in dataclasses.fields(config_class)}
    fields = {name: (types[name], None) for name in config_class.setting_names()}
    return create_model("ConfigSettings", __base__=Settings, **fields)  # type: ignore[call-overload]


def _setting_names(settings: Values) -> list[str]:
    return [name for group in _groups(settings) for name in group.model_fields]


def _stage(name: str, settings: Values) -> Recipe:
    known = _setting_names(settings)
    if unknown := [key for key in settings if key not in known]:
        raise unknown_setting(unknown[0], known)
    loop, config, data = (_validated(group, settings) for group in _groups(settings))
    given = config.model_dump(exclude_unset=True)
    recipe = Recipe(name=name, config=given, data=data, **dict(loop))
    # Fail on a bad choice now, not after the encoder has been downloaded.
    MODELS[recipe.model].config_class(**given)
    return recipe


def _validated(group: type[Group], settings: Values) -> Group:
    """The group's own settings, or a ValueError of one line about the first that is wrong."""
    try:
        return group.model_validate({key: value for key, value in settings.items() if key in group.model_fields})
    except ValidationError as error:
        fault = error.errors()[0]
        limits = fault.get("ctx", {})
        reason = f"it must be above {limits['gt']:g}" if "gt" in limits else str(limits.get("error", fault["msg"]))
        if fault["loc"]:
            key = str(fault["loc"][0])
            reason = f"Setting {key!r} can't be {settings.get(key)!r}: {reason.replace('Input', 'it', 1)}."
        raise ValueError(reason) from None


def data_files(patterns: Sequence[str], columns: Sequence[str] = ()) -> list[str]:
    """Paths with environment variables and wildcards expanded, hub data downloaded, and `columns` renamed."""
    files = []
    for pattern in patterns:
        path = os.path.expanduser(os.path.expandvars(pattern))
        found = [path] if os.path.exists(path) or path.startswith(("hub:", "biomrc:")) else sorted(glob.glob(path))
        if not found and "$BIOMEDQA_DATA" in pattern:
            raise ValueError(_where_to_get(pattern))
        if not found and "$" in path:
            raise ValueError(f"{pattern} names an environment variable that is not set.")
        files += [local_path(file, columns) for file in found] or [path]
    return files


def _where_to_get(pattern: str) -> str:
    fault = "is not there" if os.environ.get("BIOMEDQA_DATA") else "names an environment variable that is not set"
    source = next((source for word, source in _SOURCES.items() if word in pattern), "its makers")
    return (
        f"{pattern} {fault}. That data comes from {source}, and docs/reference/data.md gives the layout. "
        "Or give your own --train and --dev."
    )
