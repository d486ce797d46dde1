"""transformers' Trainer, set up for readers and for publishing them."""

import copy
import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import send_to_device
from huggingface_hub import CommitInfo
from torch.utils.data import DataLoader
from transformers import EvalPrediction, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.trainer import TRAINING_ARGS_NAME
from transformers.trainer_utils import EvalLoopOutput, HubStrategy, denumpify_detensorize

from ..modeling.base import ReaderModel
from ..modeling.fields import Batch
from ..modeling.publishing import create_repository
from .predictions import has_gold, predictions_and_gold

_STEPS_BETWEEN_CHECKS = 50


class DivergedError(ValueError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Training diverged: {cause}. Lower the learning rates, or train in fp32.")


class _PushOnSave(TrainerCallback):
    def __init__(self, push: Callable[[str], object]) -> None:
        self.push = push

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: object) -> None:
        self.push(f"Training in progress, step {state.global_step}")


class ReaderTrainer(Trainer):
    """Trains on pipeline items with gold answers, and pushes the folder that `save_pretrained` writes.

    The stock Trainer uploads all of `output_dir`, with a pickle that holds local paths, to a public repository.
    """

    def __init__(
        self,
        model: ReaderModel | None = None,
        args: TrainingArguments | None = None,
        data_collator: Callable[..., Batch] | None = None,
        *rest: Any,
        **kwargs: Any,
    ) -> None:
        args = copy.copy(args or TrainingArguments("tmp_trainer"))
        # An item's fields go to the processor, so none is unused.
        args.remove_unused_columns = False
        # DataParallel would cut a packed batch in the middle of a window, and has no public switch.
        args._n_gpu = min(args.n_gpu, 1)
        # Trainer's own pushes hold the optimiser's state, a pickle that stays on this machine.
        pushes_on_save = args.push_to_hub and args.hub_strategy != HubStrategy.END
        args.hub_strategy = HubStrategy.END
        super().__init__(model, args, data_collator, *rest, **kwargs)
        if data_collator is None:
            self.data_collator = partial(self.model.processor, with_labels=True)
        # The sum of the losses that have not been looked at yet.
        self.unseen_loss: torch.Tensor | float = 0.0
        if pushes_on_save:
            self.add_callback(_PushOnSave(self.push_to_hub))

    def check_losses(self, loss: torch.Tensor | float = 0.0) -> None:
        total, self.unseen_loss = float(self.unseen_loss + loss), 0.0
        if not math.isfinite(total):
            raise DivergedError(f"the loss is {total} after step {self.state.global_step}")

    def training_step(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        loss = super().training_step(*args, **kwargs)
        self.unseen_loss += loss.detach().sum()
        # Looking at a loss waits for the GPU, so there it is done now and then, and before anything is saved.
        is_last = self.state.global_step + 1 >= self.state.max_steps
        if loss.device.type == "cpu" or is_last or self.state.global_step % _STEPS_BETWEEN_CHECKS == 0:
            self.check_losses()
        return loss

    def evaluation_loop(
        self,
        dataloader: DataLoader[Batch],
        description: str,
        prediction_loss_only: bool | None = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> EvalLoopOutput:
        """The loss comes from the model, and predictions from its pipeline, as users will get them."""
        items = [*dataloader.dataset]  # type: ignore[misc]
        model, metrics = self.accelerator.unwrap_model(self.model), {}
        is_labelled = all(map(has_gold, items))
        if is_labelled:
            metrics = super().evaluation_loop(dataloader, description, True, ignore_keys, metric_key_prefix).metrics
        if self.args.prediction_loss_only if prediction_loss_only is None else prediction_loss_only:
            return EvalLoopOutput(None, None, metrics, len(items))
        predictions, gold = predictions_and_gold(model, items, is_labelled)
        if self.compute_metrics and is_labelled:
            measured = denumpify_detensorize(self.compute_metrics(EvalPrediction(predictions, gold)))
            prefix = f"{metric_key_prefix}_"
            metrics |= {prefix + name.removeprefix(prefix): value for name, value in measured.items()}
        return EvalLoopOutput(predictions, gold, metrics, len(items))

    def prediction_step(
        self, model: torch.nn.Module, inputs: Batch, *_: object, **__: object
    ) -> tuple[torch.Tensor, None, None]:
        """Only the loss, since a packed batch has no row for each item."""
        with torch.no_grad(), self.compute_loss_context_manager():
            return model(**send_to_device(inputs, self.args.device)).loss, None, None

    def save_model(self, output_dir: str | None = None, **kwargs: Any) -> None:
        self.check_losses()
        super().save_model(output_dir, **kwargs)
        if self.args.should_save:
            # It holds local paths, and resuming does not read it.
            Path(output_dir or self.args.output_dir, TRAINING_ARGS_NAME).unlink(missing_ok=True)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        if self.is_world_process_zero():
            name = self.args.hub_model_id or Path(self.args.output_dir).absolute().name
            private = self.args.hub_private_repo if private is None else private
            self.hub_model_id = create_repository(name, private, token or self.args.hub_token)

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        tags: list[str] | str | None = None,
    ) -> CommitInfo | Future[CommitInfo] | None:
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        if not self.is_world_process_zero():
            return None
        if self.hub_model_id is None or private is not None:
            self.init_hf_repo(token, private)
        commit = self.accelerator.unwrap_model(self.model).push_to_hub(
            self.hub_model_id,
            commit_message=commit_message,
            token=token or self.args.hub_token,
            revision=revision or self.args.hub_revision,
            private=self.args.hub_private_repo if private is None else private,
            tags=tags,
        )
        if blocking:
            return commit
        # The upload is over either way; a caller who asked not to wait expects a Future.
        done: Future[CommitInfo] = Future()
        done.set_result(commit)
        return done
