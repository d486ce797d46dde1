"""A whole run: members, stages, resuming, and the finished model."""

import hashlib
import json
import logging
import os
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModel, set_seed

from ..data.files import atomic_write, file_hash, read_json
from ..hub.adapters import save_adapter
from ..registry import MODELS, TASKS
from .parameters import add_low_rank, body, choose_trainable, merge_low_rank, trainable_names
from .plot import plot_history
from .recipe import data_files
from .settings import Recipe
from .task import task_class
from .trainer import RecipeTrainer, saving, training_arguments

logger = logging.getLogger(__name__)

# These change how a run is carried out or described, not what it learns.
_INCIDENTAL = {
    "output",
    "push_to_hub",
    "workers",
    "save_minutes",
    "cpu",
    "compile",
    "notes",
    "data_credit",
    "data_terms",
    "data_name",
}


def train(recipe: Recipe) -> Any:
    """Train, or resume, and return the best model. It is saved in `recipe.output`."""
    output = Path(recipe.output)
    work = output / "checkpoints"
    arguments = training_arguments(recipe, work)
    stages = [_describe(stage) for stage in recipe.stages]
    with arguments.main_process_first():
        _claim(output, [_describe(stage) for member in recipe.member_recipes for stage in member.stages] + stages)
    if (output / "history.json").exists():
        logger.info("%s is already trained.", output)
        return _published(AutoModel.from_pretrained(output), recipe, arguments.should_save)

    members = [train(member) for member in recipe.member_recipes]
    set_seed(recipe.seed)
    model = MODELS[recipe.model].from_members(*members, **recipe.config) if members else _build_model(recipe)
    trained: set[str] = set()
    history: list[list[dict[str, float]]] = []
    for number, stage in enumerate(recipe.stages, 1):
        choose_trainable(model, stage)
        trained |= trainable_names(model)
        arguments = training_arguments(stage, work / f"stage-{number}")
        task = task_class(stage.model)(stage, model.to(arguments.device))
        trainer = RecipeTrainer(model, task, arguments)
        stages[number - 1]["examples"] = len(trainer.train_dataset)
        history.append(_run_stage(trainer))

    tensors = merge_low_rank(model, trained) if recipe.lora_rank and not recipe.member_recipes else None
    best = max(history[-1], key=lambda scores: scores["dev"])
    scores = task.finish(trainer.pipeline(), {key: value for key, value in best.items() if key not in ("epoch", "dev")})
    device = arguments.device
    model.config.provenance |= {
        "recipe": recipe.name,
        "stages": stages,
        "data_name": recipe.data_name,
        "data_credit": recipe.data_credit,
        "data_terms": recipe.data_terms,
        "notes": recipe.notes,
        "hardware": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper(),
        "processes": arguments.world_size,
        "scores": [{"dataset": recipe.data_name or "dev data", "split": "dev", "metrics": scores}],
    }
    if arguments.should_save:
        with saving(output):
            model.save_pretrained(output)
        if tensors is not None and not recipe.start_from:
            _save_adapter(model, tensors, recipe)
        plot_history({recipe.name: history}, task.metric, output / "dev.png")
        # Written last: it marks the run as finished.
        _write_json(output / "history.json", history)
        for folder in work.glob("stage-*"):
            shutil.rmtree(folder)
        logger.info("Saved the best model in %s. Dev: %s", output, json.dumps(scores))
    trainer.accelerator.wait_for_everyone()
    return _published(model, recipe, arguments.should_save)


def _published(model: Any, recipe: Recipe, main_process: bool) -> Any:
    if recipe.push_to_hub and main_process:
        model.push_to_hub(recipe.push_to_hub)
    return model


def _save_adapter(model: Any, tensors: dict[str, torch.Tensor], recipe: Recipe) -> None:
    # An adapter finds its encoder again by hub id, and nothing that we save holds a local path.
    if not os.path.isdir(recipe.encoder or ""):
        save_adapter(model, tensors, Path(recipe.output) / "adapter")


def _build_model(recipe: Recipe) -> Any:
    model_class = MODELS[recipe.model]
    if recipe.start_from:
        model = _continued(recipe, model_class)
    elif recipe.encoder:
        model = model_class.from_encoder(recipe.encoder, recipe.encoder_revision, **recipe.config)
    else:
        raise ValueError("The recipe needs an `encoder`, or a checkpoint to `start_from`.")
    if recipe.lora_rank:
        add_low_rank(model, recipe.lora_rank)
    if recipe.compile:
        body(model).compile(dynamic=True)
    return model


def _continued(recipe: Recipe, model_class: Any) -> Any:
    source = TASKS[model_class.config_class.task].starter if recipe.start_from == "starter" else recipe.start_from
    model = AutoModel.from_pretrained(source, dtype=torch.float32)
    if model.config.model_type != recipe.model:
        raise ValueError(f"{recipe.start_from} is a {model.config.model_type}, and the recipe trains a {recipe.model}.")
    model.config.update(recipe.config)
    earlier = model.config.provenance
    earlier["earlier_stages"] = earlier.get("earlier_stages", []) + earlier.get("stages", [])
    # The credit and terms of the data that it has already learnt from still hold.
    if earlier_data := {key: earlier[key] for key in ("data_credit", "data_terms") if earlier.get(key)}:
        earlier["earlier_data"] = [*earlier.get("earlier_data", []), earlier_data]
    return model


def _run_stage(trainer: RecipeTrainer) -> list[dict[str, float]]:
    """Leaves the stage's best weights in the model, and returns its dev figures by epoch."""
    done = Path(trainer.args.output_dir) / "done.json"
    if done.exists():
        record = read_json(done)
        trainer.model.load_state_dict(load_file(done.parent / record["best"] / "model.safetensors"), strict=False)
        return record["history"]
    checkpoint = trainer.last_checkpoint()
    if checkpoint:
        logger.info("Resuming from %s.", checkpoint)
    # Trainer prints its progress to standard output, which is for results.
    with redirect_stdout(sys.stderr):
        trainer.train(resume_from_checkpoint=checkpoint)
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    # Unwrapping leaves this mark, and accelerate would then run the next stage without mixed precision.
    trainer.model._is_accelerate_prepared = False
    if trainer.args.should_save:
        _write_json(done, {"best": Path(trainer.state.best_model_checkpoint).name, "history": trainer.dev_history()})
    return trainer.dev_history()


def _describe(recipe: Recipe) -> dict[str, Any]:
    """A stage's settings and the hashes of its data, with no local path."""
    if not recipe.train or not recipe.dev:
        raise ValueError("Training needs data: give --train and --dev.")
    settings = {key: _nameless(value) for key, value in recipe.settings().items() if key not in _INCIDENTAL}
    del settings["train"], settings["dev"]
    files = {
        split: [{"name": Path(path).name, "sha256": _hash(path)} for path in data_files(paths)]
        for split, paths in (("train", recipe.train), ("dev", recipe.dev))
    }
    return {"settings": settings, **files}


def _nameless(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_nameless(item) for item in value]
    local = isinstance(value, str) and "/" in value and (value[0] in "$~/." or os.path.exists(value))
    return Path(value).name if local else value


def _hash(path: str) -> str:
    if os.path.isdir(path):
        files = sorted(file for file in Path(path).rglob("*") if file.is_file())
        return hashlib.sha256("".join(map(file_hash, files)).encode()).hexdigest()
    return file_hash(path)


def _claim(output: Path, stages: list[dict[str, Any]]) -> None:
    """Make sure that the folder is new, or holds this very run."""
    record = output / "checkpoints" / "run.json"
    # A run that failed before its first checkpoint has nothing to lose.
    if record.exists() and any(output.rglob("*.safetensors")):
        before = read_json(record)
        now = json.loads(json.dumps(stages))
        if before != now:
            pairs = [(a["settings"] | a, b["settings"] | b) for a, b in zip(before, now, strict=False)]
            changed = sorted({key for a, b in pairs for key in a | b if a.get(key) != b.get(key)} - {"settings"})
            raise ValueError(
                f"{output} holds a run with other settings or data ({', '.join(changed) or 'stages'}). "
                "Choose another --output, or delete that folder."
            )
    elif (
        not record.exists()
        and output.exists()
        and any(path.name not in ("checkpoints", "members") for path in output.iterdir())
    ):
        raise ValueError(f"{output} is not empty, and holds no run to resume. Choose another --output.")
    else:
        _write_json(record, stages)


def _write_json(path: Path, value: Any) -> None:
    with atomic_write(path) as file:
        json.dump(value, file, indent=1)
