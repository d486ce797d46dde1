from .configuration_base import ReaderConfig


class ListReaderConfig(ReaderConfig):
    model_type = "list-reader"
    task = "list-qa"
