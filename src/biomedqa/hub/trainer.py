"""A Trainer for readers."""

from transformers import Trainer


class ReaderTrainer(Trainer):
    pass
