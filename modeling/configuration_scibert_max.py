"""Settings of the SciBERT-Max reader."""

from .configuration_cloze import ClozeConfig


class SciBertMaxConfig(ClozeConfig):
    model_type = "scibert-max-reader"

    mlp_size: int = 100
