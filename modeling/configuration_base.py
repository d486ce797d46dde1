"""What every reader's config holds."""

import copy
import dataclasses
import difflib
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig

from .code_files import SavedPipelines
from .publishing import Publishable

FORMAT_VERSION = 1
# Keys that transformers itself passes to a config without declaring them.
_PASSED_THROUGH = {
    "attn_implementation",
    "auto_map",
    "custom_pipelines",
    "experts_implementation",
    "model_type",
    "name_or_path",
    "num_labels",
    "output_attentions",
}


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This checkpoint has format {version}, and this biomedqa reads up to format {FORMAT_VERSION}. "
            "Upgrade biomedqa to open it."
        )


def unknown_setting(name: str, known: list[str]) -> ValueError:
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"The settings are: {', '.join(sorted(known))}."
    return ValueError(f"Unknown setting {name!r}. {hint}")


class ReaderConfig(Publishable, PreTrainedConfig):
    """Subclasses declare their settings as annotated fields, and the allowed values of any in `choices`."""

    sub_configs: ClassVar[dict[str, Any]] = {"text_config": AutoConfig}
    task: ClassVar[str] = ""
    choices: ClassVar[dict[str, tuple[Any, ...]]] = {}

    text_config: Any = None
    format_version: int = FORMAT_VERSION
    # Pipelines refuse a model whose head has never been trained.
    trained: bool = False
    # Base model, data, recipe and measured scores: what the model card is written from.
    provenance: dict[str, Any] | None = None
    window_length: int = 512
    window_overlap: int = 128
    # Whether the tokenizer lower-cases. `from_encoder` decides unless it is given, and records what it decided.
    lower_case: bool | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        # A saved config may hold keys from another release of transformers; a typed one may hold slips.
        if self.transformers_version is None:
            for name in kwargs:
                if name not in _PASSED_THROUGH and not name.startswith("_"):
                    raise unknown_setting(name, self.setting_names())
        for name, allowed in self.choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(map(str, allowed))}, not {getattr(self, name)!r}.")
        if isinstance(self.text_config, dict):
            self.text_config = AutoConfig.for_model(**self.text_config)
        else:
            # Wrapping a live encoder's own config would switch that encoder to eager attention.
            self.text_config = copy.deepcopy(self.text_config)
        self.provenance = dict(self.provenance or {})
        if "custom_pipelines" in kwargs:
            kwargs["custom_pipelines"] = SavedPipelines(kwargs["custom_pipelines"])
        super().__post_init__(**kwargs)

    def to_dict(self) -> dict[str, Any]:
        saved = super().to_dict()
        for name in self.sub_configs:
            # Where a part was loaded from is a local path, and its code is named by the whole.
            for key in ("_name_or_path", "auto_map", "custom_pipelines"):
                (saved.get(name) or {}).pop(key, None)
        return saved

    @classmethod
    def setting_names(cls) -> list[str]:
        """The fields that a user or a recipe may set."""
        reserved = {field.name for field in dataclasses.fields(PreTrainedConfig)}
        reserved |= {"format_version", "trained", "provenance", "text_config", *cls.sub_configs}
        return [field.name for field in dataclasses.fields(cls) if field.name not in reserved]

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.setting_names()}
