"""What every cloze reader's config holds."""

from typing import Any, ClassVar

from .configuration_base import ReaderConfig


class ClozeConfig(ReaderConfig):
    task = "cloze-qa"
    choices: ClassVar[dict[str, tuple[Any, ...]]] = {"entity_mode": ("names", "identifiers")}

    # What the encoder reads for an entity: its first name, or `@entityN`.
    entity_mode: str = "names"
    lowercase_names: bool = False
    # Divides the logits. Fitted on dev at the end of training.
    temperature: float = 1.0
