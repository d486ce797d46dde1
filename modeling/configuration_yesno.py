"""Settings of the yes/no classifier."""

from typing import Any, ClassVar

from .configuration_base import ReaderConfig


class YesNoConfig(ReaderConfig):
    model_type = "yesno-classifier"
    task = "yesno-qa"
    choices: ClassVar[dict[str, tuple[Any, ...]]] = {"unit": ("sentence", "passage"), "pooling": ("weighted", "mean")}

    # What the encoder reads beside the question. The paper reads whole snippets.
    unit: str = "sentence"
    # "weighted" counts a passage by how much it bears on the question; "mean" counts all alike.
    pooling: str = "weighted"
    # Give an entailment model "X is safe." less its verb, rather than "Is X safe?".
    as_statement: bool = True
    # Past this many sentences, those that share most words with the question are read, and one of every passage.
    max_sentences: int = 48
    # The order of an entailment checkpoint's labels, where its config leaves them unnamed.
    nli_labels: list[str] | None = None
    # Fitted on dev. It changes scores, never answers.
    temperature: float = 1.0
