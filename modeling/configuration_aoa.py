from .configuration_base import ReaderConfig


class AoAReaderConfig(ReaderConfig):
    model_type = "aoa-reader"
    task = "cloze-qa"
