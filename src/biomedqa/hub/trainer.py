"""transformers' Trainer, set up for readers and for publishing them."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import Trainer
from transformers.trainer import TRAINING_ARGS_NAME
from transformers.trainer_utils import HubStrategy

from ..modeling.publishing import create_repository


class ReaderTrainer(Trainer):
    """Trains on pipeline items with gold answers, and pushes the folder that `save_pretrained` writes.

    The stock Trainer uploads all of `output_dir`, with a pickle that holds local paths, to a public repository.
    """

    def __init__(
        self, model: Any = None, args: Any = None, data_collator: Any = None, *rest: Any, **kwargs: Any
    ) -> None:
        if data_collator is None and model is not None:
            data_collator = partial(model.processor, with_labels=True)
        super().__init__(model, args, data_collator, *rest, **kwargs)
        # An item's fields go to the processor, so none is unused.
        self.args.remove_unused_columns = False
        # DataParallel would cut a packed batch in the middle of a window. Several GPUs need `accelerate launch`.
        self.args._n_gpu = min(self.args.n_gpu, 1)
        self._train_batch_size = self.args.train_batch_size

    def prediction_step(self, model: Any, inputs: Any, prediction_loss_only: bool, **kwargs: Any) -> Any:
        """Evaluation gives the loss. Answers come from a pipeline, since a packed batch has no row for each item."""
        with torch.no_grad(), self.compute_loss_context_manager():
            return model(**self._prepare_inputs(inputs)).loss, None, None

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        # Resuming does not read it.
        Path(output_dir or self.args.output_dir, TRAINING_ARGS_NAME).unlink(missing_ok=True)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        if self.is_world_process_zero():
            name = self.args.hub_model_id or Path(self.args.output_dir).absolute().name
            private = self.args.hub_private_repo if private is None else private
            self.hub_model_id = create_repository(name, private, token or self.args.hub_token)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Publishes the model at each save. A checkpoint's optimiser state is a pickle, and stays on this machine."""
        if self.args.hub_strategy != HubStrategy.END:
            self.push_to_hub(f"Training in progress, step {self.state.global_step}")

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        tags: list[str] | str | None = None,
    ) -> Any:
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
        done: Future[Any] = Future()
        done.set_result(commit)
        return done
