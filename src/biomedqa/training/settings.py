"""The settings of the training loop, and the base class of every group of settings."""

from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Literal, Self, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Settings(BaseModel):
    """Checked values, given as YAML or as the words of a flag."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _read_shorthand(cls, value: object, info: ValidationInfo) -> object:
        """`none` stands for no value, and one value for a list of one."""
        declared = cls.model_fields[str(info.field_name)].annotation
        kinds = get_args(declared) if get_origin(declared) in (Union, UnionType) else (declared,)
        if value is True and bool not in kinds:
            raise ValueError("it needs a value")
        is_blank = value in ("none", "null", None)
        if is_blank and NoneType in kinds:
            return None
        if is_blank and declared is str:
            return ""
        if any(get_origin(kind) in (list, tuple) for kind in kinds) and not isinstance(value, list | tuple):
            return [] if is_blank else [value]
        return value


class LoopSettings(Settings):
    """docs/reference/training.md describes each setting."""

    model: str
    encoder: str | None = None
    encoder_revision: str | None = None
    start_from: str | None = None
    readers: list[str] = []
    train: list[str] = []
    dev: list[str] = []
    columns: list[str] = []
    data_name: str = ""
    data_credit: str = ""
    data_terms: str = ""
    notes: str = ""
    output: str = Field(min_length=1)
    push_to_hub: str | None = None
    report_to: list[str] = []

    epochs: PositiveFloat = 3
    patience: PositiveInt = 3
    keep: Literal["best", "last"] = "best"
    max_examples: PositiveInt | None = None
    batch_size: PositiveInt = 16
    accumulation: PositiveInt = 1
    encoder_lr: NonNegativeFloat = 5e-5
    head_lr: NonNegativeFloat = 1e-3
    schedule: Literal["linear", "cosine", "constant"] = "linear"
    warmup: NonNegativeFloat = 0.06
    weight_decay: NonNegativeFloat = 0.0
    clip: NonNegativeFloat = 1.0
    train_layers: NonNegativeInt | Literal["all"] = "all"
    train_embeddings: bool = False
    encoder_dropout: bool = True
    lora_rank: NonNegativeInt = 0
    precision: Literal["auto", "fp32", "fp16", "bf16"] = "auto"
    compile: bool = False
    cpu: bool = False
    workers: NonNegativeInt = 0
    save_minutes: NonNegativeFloat = 5
    seed: Seed = 0
    seeds: list[Seed] = []

    @field_validator("columns", mode="before")
    @classmethod
    def _read_mapping(cls, value: object) -> object:
        return [f"{ours}={theirs}" for ours, theirs in value.items()] if isinstance(value, dict) else value

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.encoder and self.start_from:
            raise ValueError("Give an `encoder` or a checkpoint to `start_from`, not both.")
        if self.readers and (len(self.readers) != 2 or self.encoder or self.start_from):
            raise ValueError("Give two `readers`, and no `encoder` or `start_from` with them.")
        if self.seeds and self.push_to_hub:
            raise ValueError("Several `seeds` give several models. Choose one afterwards, and `biomedqa push` it.")
        return self


class Recipe(LoopSettings):
    """A run's first stage, with the stages that follow it and an ensemble's members."""

    name: str
    config: dict[str, object]  # the settings of the model's config that the recipe gives
    data: Settings  # an instance of the task's `settings_class`
    later_stages: tuple["Recipe", ...] = ()
    member_recipes: tuple["Recipe", ...] = ()

    @property
    def stages(self) -> tuple["Recipe", ...]:
        return (self, *self.later_stages)

    def changed(self, change: Callable[["Recipe"], Mapping[str, object]]) -> "Recipe":
        """With what `change` gives for each stage, of this recipe and of its members."""
        parts = {name: getattr(self, name) for name in ("later_stages", "member_recipes")}
        changed_parts = {name: tuple(one.changed(change) for one in own) for name, own in parts.items()}
        return self.model_copy(update={**change(self), **changed_parts})

    def settings(self) -> dict[str, JsonValue]:
        """Every setting of this stage, flat."""
        loop = self.model_dump(mode="json", include={*LoopSettings.model_fields, "config"})
        config = loop.pop("config")
        return loop | config | self.data.model_dump(mode="json")
