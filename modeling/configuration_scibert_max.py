from .configuration_base import ReaderConfig


class SciBertMaxConfig(ReaderConfig):
    model_type = "scibert-max-reader"
    task = "cloze-qa"
