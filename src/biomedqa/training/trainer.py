"""One stage of a recipe on transformers' Trainer."""

import logging
import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch.utils.data import DataLoader, Subset
from transformers import EarlyStoppingCallback, TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import TrainOutput

from ..data.files import saving
from ..hub.trainer import DivergedError, ReaderTrainer
from ..modeling.fields import Batch
from ..pipelines.pipeline_base import ReaderPipeline
from ..runtime.cpu_kernels import cpu_kernels
from .parameters import body
from .precision import half_precision, uses_gpu
from .run_folder import checkpoints, delete_working_files, last_checkpoint
from .settings import Recipe
from .task import TrainingTask


def training_arguments(recipe: Recipe, folder: Path) -> TrainingArguments:
    arguments = TrainingArguments(
        output_dir=str(folder),
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.accumulation,
        lr_scheduler_type="constant_with_warmup" if recipe.schedule == "constant" else recipe.schedule,
        warmup_steps=recipe.warmup,
        max_grad_norm=recipe.clip,
        bf16=half_precision(recipe) == torch.bfloat16,
        fp16=half_precision(recipe) == torch.float16,
        use_cpu=recipe.cpu or not torch.accelerator.is_available(),
        eval_strategy="epoch",
        save_strategy="epoch",
        load_best_model_at_end=True,
        metric_for_best_model="dev",
        greater_is_better=True,
        restore_callback_states_from_checkpoint=True,
        logging_steps=100,
        ddp_find_unused_parameters=True,
        report_to=recipe.report_to or "none",
        run_name=recipe.name,
        # This would wait for the GPU at every step. ReaderTrainer stops at such a loss.
        logging_nan_inf_filter=False,
        disable_tqdm=False,
        seed=recipe.seed,
    )
    launched = int(os.environ.get("WORLD_SIZE", 1))
    if arguments.world_size != launched:
        raise ValueError(f"{launched} processes were launched, but this one sees {arguments.world_size}.")
    return arguments


def check_scores(scores: Mapping[str, object]) -> None:
    """Refuse NaN and infinity among dev figures or fitted settings, which may be nested."""
    for name, value in scores.items():
        if isinstance(value, Mapping):
            check_scores(value)
        elif isinstance(value, float) and not math.isfinite(value):
            raise DivergedError(f"{name}, as measured on dev, is {value}")


class _Checkpoints(TrainerCallback):
    """Saves within an epoch too, so that a kill costs minutes, and keeps the newest checkpoint and the best."""

    def __init__(self, minutes: float) -> None:
        self.seconds, self.last = 60 * minutes, time.monotonic()
        self.is_saving = False

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: object) -> None:
        due = [time.monotonic() - self.last > self.seconds]
        if args.world_size > 1:
            # Clocks differ, and a save that only some processes join would hang.
            torch.distributed.broadcast_object_list(due)
        # Trainer scores and saves at the end of an epoch anyway.
        control.should_save |= due[0] and not float(state.epoch).is_integer()

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: object) -> None:
        self.last, self.is_saving = time.monotonic(), False
        if args.world_size > 1:
            # Each process writes a part of the new checkpoint.
            torch.distributed.barrier()
        # Trainer's own `save_total_limit` would also delete a person's copy named checkpoint-best.
        kept = {f"checkpoint-{step}" for step in (state.global_step, state.best_global_step)}
        if args.should_save:
            delete_working_files(path for path in checkpoints(Path(args.output_dir)) if path.name not in kept)


def _not_about_frozen_weights(record: logging.LogRecord) -> bool:
    """They are missing from a run's checkpoints on purpose."""
    return not record.getMessage().startswith("There were missing keys")


def _sent(batch: dict[str, Any], device: torch.device) -> dict[str, Any]:
    """The batch on the device, without waiting for it. Lengths decide shapes, so the host keeps a copy of them."""
    sent: dict[str, Any] = {}
    for name, value in batch.items():
        sent[name] = _sent(value, device) if isinstance(value, dict) else value.to(device, non_blocking=True)
        if name.endswith("_lengths"):
            sent[name].host_copy = value.numpy()
    return sent


class RecipeTrainer(ReaderTrainer):
    control: TrainerControl

    def __init__(self, task: TrainingTask, arguments: TrainingArguments) -> None:
        self.task, self.recipe, self.folder = task, task.recipe, Path(arguments.output_dir)
        self.saver = _Checkpoints(self.recipe.save_minutes)
        # The last batch, until the weights that its step gave have been checked.
        self.unchecked: Batch | None = None
        with arguments.main_process_first():
            items = task.train_items()
        if not len(items):
            raise ValueError(f"No usable training example is left in {', '.join(self.recipe.train)}.")
        self.lengths, chosen = list(task.lengths(items)), list(range(len(items)))
        if self.recipe.max_examples and self.recipe.max_examples < len(items):
            order = torch.randperm(len(items), generator=torch.Generator().manual_seed(self.recipe.seed))
            chosen = order[: self.recipe.max_examples].tolist()
            self.lengths = [self.lengths[index] for index in chosen]
        super().__init__(
            model=task.model,
            args=arguments,
            train_dataset=Subset(items, chosen),  # type: ignore[arg-type]
            # Trainer insists on one; `evaluate` asks the task.
            eval_dataset=[{}],
            data_collator=task.collator(),
            callbacks=[EarlyStoppingCallback(self.recipe.patience), self.saver],
        )

    def train(self, resume_from_checkpoint: str | None = None) -> TrainOutput:
        trainer_log = logging.getLogger("transformers.trainer")
        trainer_log.addFilter(_not_about_frozen_weights)
        try:
            return super().train(resume_from_checkpoint)
        except DivergedError as error:
            kept = last_checkpoint(self.folder)
            where = f"The last good checkpoint is kept in {kept}, so train into another --output." if kept else ""
            raise ValueError(f"{error} {where}".strip()) from None
        except Exception:
            if not self.saver.is_saving:
                raise
            with saving(self.folder):
                raise
        finally:
            trainer_log.removeFilter(_not_about_frozen_weights)

    def get_train_dataloader(self) -> DataLoader[Batch]:
        loader = DataLoader(
            self.train_dataset,
            self.recipe.batch_size,
            sampler=_EpochSampler(self.recipe.batch_size, self.lengths, self.recipe.seed),
            collate_fn=self.data_collator,
            num_workers=self.recipe.workers,
            pin_memory=uses_gpu(self.recipe),
            persistent_workers=self.recipe.workers > 0,
        )
        return self.accelerator.prepare(loader, device_placement=[False])

    def training_step(self, model: torch.nn.Module, inputs: Batch, *args: Any, **kwargs: Any) -> torch.Tensor:
        return super().training_step(model, _sent(inputs, self.args.device), *args, **kwargs)

    def floating_point_ops(self, inputs: Batch) -> int:
        """Trainer's estimate walks through every module at each step, and nothing reads it."""
        return 0

    def create_optimizer(self, model: torch.nn.Module | None = None) -> torch.optim.Optimizer:
        pretrained = set(body(self.model).parameters())
        groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
        for parameter in self.model.parameters():
            if parameter.requires_grad:
                rate = self.recipe.encoder_lr if parameter in pretrained else self.recipe.head_lr
                groups.setdefault((rate, self.recipe.weight_decay * (parameter.dim() > 1)), []).append(parameter)
        settings = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
        self.optimizer = torch.optim.AdamW(settings, fused=True)
        return self.optimizer

    def compute_loss(self, model: torch.nn.Module, inputs: Batch, **kwargs: Any) -> torch.Tensor:
        if not self.recipe.encoder_dropout or self.recipe.train_layers == 0:
            body(self.model).eval()
        self.unchecked = inputs
        is_half = self.args.device.type == "cpu" and self.args.bf16
        with torch.autocast("cpu", enabled=is_half), cpu_kernels(self.args.device):
            return self.task.loss(model, inputs)

    @torch.no_grad()
    def check_weights(self) -> None:
        """Before they are scored or saved. Weights can be finite and yet so large that every output overflows."""
        if self.unchecked is None:
            return
        for name, weight in self.model.named_parameters():
            if weight.requires_grad and not weight.isfinite().all():
                raise DivergedError(f"{name} holds NaN or infinite weights after step {self.state.global_step}")
        self.check_losses(self.task.loss(self.model.eval(), self.unchecked))
        self.unchecked = None

    def pipeline(self) -> ReaderPipeline:
        self.model.config.trained = True
        return self.task.pipeline()

    def evaluate(self, *_: object, **__: object) -> dict[str, float]:
        """Scores dev through the pipeline, so that the figure is the one that users will see."""
        self.check_weights()
        scores = {name: float(value) for name, value in self.task.score(self.pipeline()).items()}
        check_scores(scores)
        merit = scores[self.task.metric] if self.recipe.keep == "best" else float(self.state.global_step)
        metrics = {f"eval_{name}": value for name, value in (scores | {"dev": merit}).items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def save_model(self, output_dir: str | None = None, **_: object) -> None:
        """Checkpoints within a run hold only the weights that train."""
        self.check_weights()
        self.saver.is_saving = True
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir)
            folder.mkdir(parents=True, exist_ok=True)
            weights = {
                name: value.detach().cpu() for name, value in self.model.named_parameters() if value.requires_grad
            }
            save_file(weights, folder / "model.safetensors")

    def dev_history(self) -> list[dict[str, float]]:
        return [
            {"epoch": entry["epoch"]} | {key[5:]: value for key, value in entry.items() if key.startswith("eval_")}
            for entry in self.state.log_history
            if "eval_dev" in entry
        ]


class _EpochSampler(LengthGroupedSampler):
    """Length-grouped, in an order fixed by seed and epoch: every process, and a resumed run, sees the same one."""

    def __init__(self, batch_size: int, lengths: Sequence[int], seed: int) -> None:
        super().__init__(batch_size, lengths=lengths, generator=torch.Generator())
        self.seed, self.epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        self.generator.manual_seed(self.seed * 1000 + self.epoch)
        order, size = list(super().__iter__()), self.batch_size
        # The stock order runs from long to short again and again; shuffle its whole batches.
        whole = len(order) // size
        batches = [*torch.randperm(whole, generator=self.generator).tolist(), whole]
        return (index for batch in batches for index in order[batch * size : (batch + 1) * size])
