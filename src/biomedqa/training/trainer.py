"""One stage of a recipe on transformers' Trainer."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch.utils.data import Subset
from transformers import EarlyStoppingCallback, TrainerCallback, TrainingArguments
from transformers.trainer_pt_utils import LengthGroupedSampler

from ..hub.trainer import ReaderTrainer
from ..registry import TASKS
from ..runtime.cpu_kernels import cpu_kernels
from .parameters import body
from .precision import half_precision, uses_gpu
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
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="dev",
        greater_is_better=True,
        restore_callback_states_from_checkpoint=True,
        logging_steps=100,
        dataloader_num_workers=recipe.workers,
        dataloader_pin_memory=uses_gpu(recipe),
        ddp_find_unused_parameters=True,
        report_to="none",
        disable_tqdm=False,
        seed=recipe.seed,
    )
    launched = int(os.environ.get("WORLD_SIZE", 1))
    if arguments.world_size != launched:
        raise ValueError(f"{launched} processes were launched, but this one sees {arguments.world_size}.")
    return arguments


@contextmanager
def saving(folder: str | Path) -> Iterator[None]:
    """torch and safetensors each report a full disk in their own way."""
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        raise OSError(
            f"Saving in {folder} failed ({error}). If the disk is full, make room and run the same command again."
        ) from error


class SaveOnClock(TrainerCallback):
    """Saves within an epoch too, so that a kill costs minutes."""

    def __init__(self, minutes: float) -> None:
        self.seconds, self.last = 60 * minutes, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        due = [time.monotonic() - self.last > self.seconds]
        if args.world_size > 1:
            # Clocks differ, and a save that only some processes join would hang.
            torch.distributed.broadcast_object_list(due)
        # Trainer scores and saves at the end of an epoch anyway.
        control.should_save |= due[0] and not float(state.epoch).is_integer()

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.last = time.monotonic()


class RecipeTrainer(ReaderTrainer):
    control: Any

    def __init__(self, model: Any, task: TrainingTask, arguments: TrainingArguments) -> None:
        self.task, self.recipe = task, task.recipe
        with arguments.main_process_first():
            items: Any = task.train_items()
        if not len(items):
            raise ValueError(f"No usable training example is left in {', '.join(self.recipe.train)}.")
        self.lengths: Sequence[int] = list(task.lengths(items))
        if self.recipe.max_examples and self.recipe.max_examples < len(items):
            order = torch.randperm(len(items), generator=torch.Generator().manual_seed(self.recipe.seed))
            chosen = order[: self.recipe.max_examples].tolist()
            items, self.lengths = Subset(items, chosen), [self.lengths[index] for index in chosen]
        super().__init__(
            model=model,
            args=arguments,
            train_dataset=items,
            # Trainer insists on one; `evaluate` asks the task.
            eval_dataset=[{}],
            data_collator=task.collate,
            callbacks=[EarlyStoppingCallback(self.recipe.patience), SaveOnClock(self.recipe.save_minutes)],
        )

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        return _EpochSampler(self.args.train_batch_size, self.lengths, self.recipe.seed)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        pretrained = set(body(self.model).parameters())
        groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
        for parameter in self.model.parameters():
            if parameter.requires_grad:
                rate = self.recipe.encoder_lr if parameter in pretrained else self.recipe.head_lr
                groups.setdefault((rate, self.recipe.weight_decay * (parameter.dim() > 1)), []).append(parameter)
        settings = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
        self.optimizer = torch.optim.AdamW(settings, fused=True)
        return self.optimizer

    def compute_loss(self, model: Any, inputs: Any, **kwargs: Any) -> torch.Tensor:
        if not self.recipe.encoder_dropout or self.recipe.train_layers == 0:
            body(self.model).eval()
        with cpu_kernels(self.args.device):
            return model(**inputs).loss

    def pipeline(self) -> Any:
        self.model.config.trained = True
        return TASKS[self.model.config.task].pipeline(self.model.eval(), device=self.args.device)

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Scores dev through the pipeline, so that the figure is the one that users will see."""
        scores = self.task.score(self.pipeline())
        metrics = {f"eval_{name}": float(value) for name, value in (scores | {"dev": scores[self.task.metric]}).items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Checkpoints within a run hold only the weights that train."""
        if self.args.should_save:
            folder = Path(output_dir or self.args.output_dir)
            folder.mkdir(parents=True, exist_ok=True)
            weights = {
                name: value.detach().cpu() for name, value in self.model.named_parameters() if value.requires_grad
            }
            save_file(weights, folder / "model.safetensors")

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        with saving(self.args.output_dir):
            super()._save_checkpoint(*args, **kwargs)

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        """Frozen weights are missing from checkpoints on purpose."""

    def last_checkpoint(self) -> str | None:
        """The newest checkpoint that was written to the end. Trainer writes its state file last."""
        folders = Path(self.args.output_dir).glob("checkpoint-*")
        for folder in sorted(folders, key=lambda path: -int(path.name.rpartition("-")[2])):
            try:
                json.loads((folder / "trainer_state.json").read_bytes())
            except (OSError, ValueError):
                continue
            return str(folder)
        return None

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

    def __iter__(self) -> Any:
        self.generator.manual_seed(self.seed * 1000 + self.epoch)
        order, size = list(super().__iter__()), self.batch_size
        # The stock order runs from long to short again and again; shuffle its whole batches.
        whole = len(order) // size
        batches = [*torch.randperm(whole, generator=self.generator).tolist(), whole]
        return (index for batch in batches for index in order[batch * size : (batch + 1) * size])
