"""A whole run: members, stages, resuming, and the finished model."""

import copy
import json
import logging
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from statistics import fmean, stdev

import torch
from safetensors.torch import load_file
from transformers import AutoModel, set_seed

from ..data.files import read_json, saving
from ..hub.adapters import save_adapter
from ..hub.export import push
from ..hub.loading import is_language, load_pipeline
from ..modeling.base import ReaderModel
from ..modeling.ensemble import WeightedEnsemble
from ..modeling.likelihood import LikelihoodReader
from ..modeling.publishing import check_repo_id
from ..registry import MODELS
from ..runtime.sharding import is_main_process
from .description import CARD_TEXT, Stage, base_name, default_settings, describe, model_source, without_paths
from .parameters import add_low_rank, body, choose_trainable, merge_low_rank, trainable_names
from .plot import plot_history
from .recipe import data_files
from .run_folder import HISTORY, WORK, claim, clean_up, last_checkpoint, write_json
from .settings import Recipe
from .task import task_class
from .trainer import RecipeTrainer, check_scores, training_arguments

logger = logging.getLogger(__name__)


def train(recipe: Recipe) -> ReaderModel:
    """Train, or resume, and return the best model. It is saved in `recipe.output`."""
    output = Path(recipe.output)
    if recipe.seeds:
        return _train_each_seed(recipe)
    recipe = recipe.changed(_with_local_data)
    if recipe.push_to_hub:
        check_repo_id(recipe.push_to_hub)
    every_stage = [stage for part in (*recipe.member_recipes, recipe) for stage in part.stages]
    for stage in every_stage:
        # Joins the other processes, and refuses a precision that this machine lacks.
        training_arguments(stage, output / WORK)
    descriptions = [describe(stage) for stage in every_stage]
    defaults = {name: value for stage in every_stage for name, value in default_settings(stage).items()}
    with claim(output, descriptions, defaults):
        if (output / HISTORY).exists():
            logger.info("%s is already trained.", output)
            model = AutoModel.from_pretrained(output)
        else:
            model = _train(recipe, descriptions[-len(recipe.stages) :])
    if recipe.push_to_hub and is_main_process():
        push(output, recipe.push_to_hub)
    return model


def _with_local_data(stage: Recipe) -> dict[str, object]:
    return {name: data_files(getattr(stage, name), stage.columns) for name in ("train", "dev")} | {"columns": []}


def _train_each_seed(recipe: Recipe) -> ReaderModel:
    """Each seed is a run of its own, in a folder of its own. The last one's model is returned."""
    scores = {}
    for seed in dict.fromkeys(recipe.seeds):
        model = train(_with_seed(recipe, seed))
        scores[seed] = model.config.provenance["scores"][0]["metrics"]
    figures = {name: [own[name] for own in scores.values() if name in own] for name in scores[seed]}
    summary = {
        name: {"mean": fmean(values), "standard_deviation": stdev(values) if len(values) > 1 else None}
        for name, values in figures.items()
    }
    if is_main_process():
        write_json(Path(recipe.output, "seeds.json"), {"dev": summary, "seeds": scores})
        logger.info("Dev over %d seeds: %s", len(scores), json.dumps(summary))
    return model


def _with_seed(recipe: Recipe, seed: int) -> Recipe:
    def change(stage: Recipe) -> dict[str, object]:
        output = Path(recipe.output, f"seed-{seed}", Path(stage.output).relative_to(recipe.output))
        # Stages that were given different seeds still differ.
        return {"seed": (seed + stage.seed - recipe.seed) % 2**32, "seeds": [], "output": str(output)}

    return recipe.changed(change)


def _train(recipe: Recipe, descriptions: list[Stage]) -> ReaderModel:
    output = Path(recipe.output)
    task_class(recipe.model).check_data(recipe)
    model = _first_model(recipe)
    trained: set[str] = set()
    history: list[list[dict[str, float]]] = []
    for number, (stage, description) in enumerate(zip(recipe.stages, descriptions, strict=True), 1):
        choose_trainable(model, stage)
        trained |= trainable_names(model)
        arguments = training_arguments(stage, output / WORK / f"stage-{number}")
        # accelerate sets a model up only once, so each stage gets its own copy. They all share the weights and config.
        task = task_class(stage.model)(stage, copy.copy(model.to(arguments.device)))
        trainer = RecipeTrainer(task, arguments)
        description["examples"] = len(trainer.train_dataset)
        history.append(_run_stage(trainer))

    tensors = merge_low_rank(model, trained) if recipe.lora_rank and hasattr(model, "encoder") else None
    best = max(history[-1], key=lambda scores: scores["dev"])
    scores = task.finish(trainer.pipeline(), {key: value for key, value in best.items() if key not in ("epoch", "dev")})
    check_scores(scores | model.config.settings())
    device = arguments.device
    text = {key: without_paths(getattr(recipe, key)) for key in CARD_TEXT}
    model.config.provenance |= text | {
        "recipe": base_name(recipe.name),
        "stages": descriptions,
        "hardware": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper(),
        "processes": arguments.world_size,
        "scores": [{"dataset": text["data_name"] or "dev data", "split": "dev", "metrics": scores}],
    }
    if is_main_process():
        with saving(output):
            model.save_pretrained(output)
            # An adapter finds its encoder again by hub id, and nothing that we save holds a local path.
            if tensors is not None and recipe.encoder and not os.path.isdir(model_source(recipe)):
                save_adapter(model, tensors, output / "adapter")
            plot_history(recipe.name, history, task.metric, output / "dev.png")
        write_json(output / HISTORY, history)
        clean_up(output, len(recipe.stages))
        logger.info("Saved the best model in %s. Dev: %s", output, json.dumps(scores))
    trainer.accelerator.wait_for_everyone()
    return model.eval()


def _first_model(recipe: Recipe) -> ReaderModel:
    if recipe.member_recipes or recipe.readers:
        first, second = map(_reader, recipe.readers) if recipe.readers else map(train, recipe.member_recipes)
        set_seed(recipe.seed)
        return WeightedEnsemble.from_members(first, second, **recipe.config)
    set_seed(recipe.seed)
    if recipe.start_from:
        model = _continued(recipe)
    else:
        model = MODELS[recipe.model].from_encoder(model_source(recipe), recipe.encoder_revision, **recipe.config)
    if recipe.lora_rank and hasattr(model, "encoder"):
        add_low_rank(model, recipe.lora_rank)
    if recipe.compile:
        body(model).compile(dynamic=True)
    return model


def _reader(name: str) -> ReaderModel:
    if is_language(name):
        return LikelihoodReader.from_encoder(name)
    return load_pipeline(name, "cloze-qa", device="cpu").model


def _continued(recipe: Recipe) -> ReaderModel:
    model = AutoModel.from_pretrained(model_source(recipe), dtype=torch.float32)
    if model.config.model_type != recipe.model:
        raise ValueError(f"{recipe.start_from} is a {model.config.model_type}, and the recipe trains a {recipe.model}.")
    model.config.update(recipe.config)
    earlier = model.config.provenance
    earlier.pop("int8_check", None)
    earlier["earlier_stages"] = earlier.get("earlier_stages", []) + earlier.get("stages", [])
    # The credit and terms of the data that it has already learnt from still hold.
    if earlier_data := {key: earlier[key] for key in ("data_credit", "data_terms") if earlier.get(key)}:
        earlier["earlier_data"] = [*earlier.get("earlier_data", []), earlier_data]
    return model


def _run_stage(trainer: RecipeTrainer) -> list[dict[str, float]]:
    """Leaves the stage's best weights in the model, and returns its dev figures by epoch."""
    done = trainer.folder / "done.json"
    if done.exists():
        record = read_json(done)
        trainer.model.load_state_dict(load_file(done.parent / record["best"] / "model.safetensors"), strict=False)
        return record["history"]
    if checkpoint := last_checkpoint(trainer.folder):
        logger.info("Resuming from %s.", checkpoint)
    # Trainer prints its progress to standard output, which is for results.
    with redirect_stdout(sys.stderr):
        trainer.train(resume_from_checkpoint=checkpoint)
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    if is_main_process():
        write_json(done, {"best": Path(trainer.state.best_model_checkpoint).name, "history": trainer.dev_history()})
    return trainer.dev_history()
