from .configuration_base import ReaderConfig


class YesNoConfig(ReaderConfig):
    model_type = "yesno-classifier"
    task = "yesno-qa"
